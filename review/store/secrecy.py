"""Which rows may not reach the disk. A row holds some constants: paths, and what guards test."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec import json

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Check, Guard, Row
from crossguard.review.secrets.literals import looks_like_secret
from crossguard.review.secrets.names import is_named_as_secret

_TEXT = re.compile(rb'"(?:[^"\\]|\\.)*"')
_QUOTES = bytes.maketrans(b"'`", b'""')
_NAME_BEFORE = re.compile(rb"([\w$]+)(?:\s*:\s*string)?[^\w$;]*\Z")
_COMPARED = re.compile(rb"([\w$]+)\s*[!=]==?|[!=]==?\s*(?:[\w$]+\??\.)*([\w$]+)")
_WORD = re.compile(rb"[\w$]+")
_NEAR = 80
_COMMON = 3
"""A word that so many files use as a member, as they do `.password`, is no secret."""


class Secrecy:
    def __init__(self, workspace: Workspace, rows: Sequence[Row], paths: Iterable[str]) -> None:
        """`paths` are the files that the rows have read."""
        self._paths = frozenset(workspace.paths())
        self._texts: dict[str, bool] = {}
        self._members: dict[str, bool] = {}
        self._spelled: dict[bytes, bool] = {}
        sources = (workspace.source(path) for path in paths if path)
        self._files = {source.path: source.data for source in sources if isinstance(source, Source)}
        self._given_to = self._names_of(
            {text for row in rows for test in _tests(row) for text in test.detail}
        )

    def _is_secret(self, text: str) -> bool:
        if text not in self._texts:
            self._texts[text] = text not in self._paths and looks_like_secret(text)
        return self._texts[text]

    def is_told_by(self, row: Row) -> bool:
        for spelled in set(_TEXT.findall(json.encode(row))):
            if spelled not in self._spelled:
                self._spelled[spelled] = self._is_secret(json.decode(spelled))
            if self._spelled[spelled]:
                return True
        return any(self._is_named(text, test) for test in _tests(row) for text in test.detail)

    def _is_named(self, text: str, test: Check | Guard) -> bool:
        """`const PASSWORD = "..."`, or `const EXPECTED = "..."` with `user.password === EXPECTED`."""
        if not (names := self._given_to.get(text)):
            return False
        code = self._files.get(test.definition.path, b"")[test.definition.start : test.definition.end]
        for comparison in re.split(rb"&&|\|\|", code):
            if text.encode() in comparison or not names.isdisjoint(_WORD.findall(comparison)):
                names = names.union(*_COMPARED.findall(comparison))
        return any(is_named_as_secret(text, name.decode()) for name in names) and not self._is_member(text)

    def _is_member(self, text: str) -> bool:
        if text not in self._members:
            access = f".{text}".encode()
            self._members[text] = (
                text.isidentifier() and sum(access in d for d in self._files.values()) >= _COMMON
            )
        return self._members[text]

    def _names_of(self, texts: set[str]) -> dict[str, set[bytes]]:
        """The names that stand before each of these where it is quoted. Most are members, and never are."""
        wanted, found = {text.encode() for text in texts}, dict[str, set[bytes]]()
        for data in self._files.values():
            parts = data.translate(_QUOTES).split(b'"')
            for before, part in () if wanted.isdisjoint(parts) else pairwise(parts):
                if part in wanted:
                    match = _NAME_BEFORE.search(before[-_NEAR:])
                    found.setdefault(part.decode(), set()).add(match[1] if match else b"")
        return found


def _tests(row: Row) -> list[Check | Guard]:
    return [*row.checks, *row.guards]
