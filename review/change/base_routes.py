"""The routes that a change has altered, as they were, in a form that one process can hand another."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from msgspec import Struct

from crossguard.review.access.rows import Ref, Row
from crossguard.review.findings import Finding
from crossguard.review.rules.code import Code
from crossguard.review.rules.losses import Comparison, Earlier

_Home = tuple[str, str]


class BaseRoutes(Struct, frozen=True):
    routes: tuple[tuple[Row, _Home, tuple[tuple[Ref, _Home], ...]], ...] = ()
    moved_to: dict[str, str] = {}

    @classmethod
    def of(cls, routes: Sequence[Earlier], moved_to: Mapping[str, str]) -> Self:
        return cls(tuple((old.row, old.handler, tuple(old.homes.items())) for old in routes), dict(moved_to))

    def losses(self, code: Code, rows: Sequence[Row]) -> Iterator[Finding]:
        """`rows` are the whole map as it is now."""
        before = [Earlier(row, handler, dict(homes)) for row, handler, homes in self.routes]
        titles = {old.row.title for old in before}
        files = {self.moved_to.get(old.row.handler.path, old.row.handler.path) for old in before}
        after = [row for row in rows if row.title in titles or row.handler.path in files]
        return Comparison(code, before, after, self.moved_to).findings()
