"""A scope: what a review sees, and what it was meant to see and does not."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.findings import Place
from crossguard.review.scope.lines import Lines, size_of_lines, without

DEFAULT_BUDGET = 64_000


@dataclass(frozen=True)
class Slice:
    """Whole lines of one file, `end` included. `symbol` and `why` hold no line numbers."""

    path: str
    start: int
    end: int
    symbol: str
    why: str
    size: int
    via: tuple[Place, ...] = ()
    """The references that lead here, the first of them in the target."""
    is_upward: bool = False
    uses: tuple[Code, ...] = field(default=(), compare=False, repr=False)
    """Every reference to it in the code that is seen."""

    def holds(self, path: str, line: int) -> bool:
        return self.path == path and self.start <= line <= self.end


class UnseenReason(StrEnum):
    OVER_BUDGET = "over-budget"
    UNRESOLVED = "unresolved"
    NO_BODY = "no-body"
    UNPARSED = "unparsed"
    EXCLUDED = "excluded"


@dataclass(frozen=True)
class Unseen:
    symbol: str
    path: str
    """The file that holds it; for an unresolved import, the specifier."""
    reason: UnseenReason
    direct: bool
    remedy: str
    place: Place | None = None
    """Where to tell the user of a direct item: its import, or the broken code, in the target."""
    withheld: tuple[Slice, ...] = ()
    """The code itself, if it exists and may be sent: what a second look adds."""
    is_upstream: bool = False
    """It runs before the target, or leads to it: a caller, a mount or their middleware."""
    uses: tuple[Code, ...] = field(default=(), compare=False, repr=False)
    """Every reference to it in the code that is seen."""


@dataclass(frozen=True)
class Scope:
    """Complete in itself and never changed, so slow work can use it while the workspace moves on."""

    target: ParsedFile
    slices: tuple[Slice, ...]
    """The most relevant first. No two share a line, and none lies in the target."""
    unseen: tuple[Unseen, ...]
    """The direct items, then the others, each group with the most relevant first."""
    files: Mapping[str, ParsedFile]
    """The target and the file of every slice, withheld ones too."""
    part: tuple[Lines, ...] | None = None
    """Set if this is one of several parts of a large target."""

    @property
    def is_degraded(self) -> bool:
        return any(item.direct for item in self.unseen)

    @property
    def size(self) -> int:
        """The bytes of the slices: what the budget limits."""
        return sum(piece.size for piece in self.slices)

    @property
    def target_lines(self) -> tuple[Lines, ...]:
        return self.part or ((1, self.target.source.line_count),)

    def shows(self, path: str, line: int) -> bool:
        if path == self.target.path:
            return any(first <= line <= last for first, last in self.target_lines)
        return any(piece.holds(path, line) for piece in self.slices)

    def widened(self, items: Iterable[Unseen]) -> Self:
        """The scope with the withheld code of these items. An item that has none stays unseen."""
        granted = [item for item in items if item.withheld]
        slices = list(self.slices)
        for piece in (piece for item in granted for piece in item.withheld):
            slices += self._new_lines(piece, slices)
        unseen = tuple(item for item in self.unseen if item not in granted)
        return replace(self, slices=tuple(slices), unseen=unseen)

    def widened_within(self, allowance: int) -> Self:
        """The scope with as much of the withheld code as `allowance` more bytes hold, the best first."""
        granted = []
        for item in self.unseen:
            if (size := sum(piece.size for piece in item.withheld)) <= allowance:
                granted.append(item)
                allowance -= size
        return self.widened(granted)

    def _new_lines(self, piece: Slice, shown: list[Slice]) -> list[Slice]:
        source = self.files[piece.path].source
        taken = [(other.start, other.end) for other in shown if other.path == piece.path]
        return [
            replace(piece, start=first, end=last, size=size_of_lines(source, first, last))
            for first, last in without((piece.start, piece.end), taken)
        ]
