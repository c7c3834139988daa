"""A scope: what a review sees, and what it was meant to see and does not."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from typing import NamedTuple, Protocol, Self

from msgspec import Struct

from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.access.rows import Row
from crossguard.review.findings import Place
from crossguard.review.scope.lines import Lines, merged, size_of_lines, without

DEFAULT_BUDGET = 64_000
NO_ROOM = "Raise scope_budget, or context_tokens if the model has more."


class Rank(IntEnum):
    DECIDING = 1
    """A guard down to its last rule, the way of request data to a query or a sink, and their constants."""
    DIRECT = 2
    """The rest of what the target itself uses."""
    FED = 3
    """Other code that is handed request data; where no route is known, any data of the target's."""
    NEAR = 4
    """What those use, the callers, and middleware that is no guard."""
    ASIDE = 5
    """Types, views, and what goes into a log or an error."""

    @property
    def is_needed(self) -> bool:
        return self <= Rank.DIRECT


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
    rank: Rank = Rank.NEAR
    distance: int = 0

    def order(self) -> tuple[Rank, int]:
        return self.rank, self.distance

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
    """Where to tell the user of it: the import or call that leads to it, or broken code, in the target."""
    withheld: tuple[Slice, ...] = ()
    """The code itself, if it exists and may be sent: what a second look adds."""
    is_upstream: bool = False
    """It runs before the target, or leads to it: a caller, a mount or their middleware."""
    uses: tuple[Code, ...] = field(default=(), compare=False, repr=False)
    """Every reference to it in the code that is seen."""
    is_deciding: bool = False
    """It is of the first rank."""

    @property
    def degrades(self) -> bool:
        """In a model review."""
        return self.direct or self.is_deciding

    @property
    def degrades_checks(self) -> bool:
        """The budget and the ranks bind only a model."""
        return self.direct and self.reason is not UnseenReason.OVER_BUDGET


class Note(NamedTuple):
    """A line of the map, with the files that it tells of."""

    text: str
    paths: frozenset[str]


class AskKind(StrEnum):
    DEFINITION = "definition"
    CALLERS = "callers"
    IMPLEMENTATIONS = "implementations"
    ROUTE = "route"


class Ask(Struct, frozen=True):
    """Code that a reviewer wants to see."""

    kind: AskKind
    name: str
    path: str = ""


class Supplier(Protocol):
    """The way back to the workspace. Only the thread that owns the workspace may take it."""

    def supply(self, scope: "Scope", asks: Sequence[Ask]) -> "Scope": ...

    def excluding(self, is_private: Callable[[str], bool]) -> "Supplier": ...

    def rebuilt(self, scope: "Scope") -> "Scope": ...


@dataclass(frozen=True)
class Scope:
    """Never changed, so slow work can use it while the workspace moves on."""

    target: ParsedFile
    slices: tuple[Slice, ...]
    """The most relevant first. No two share a line, and none lies in the target."""
    unseen: tuple[Unseen, ...]
    """The items that degrade the file, then the others, each group with the most relevant first."""
    files: Mapping[str, ParsedFile]
    """The target and the file of every slice, withheld ones too."""
    part: tuple[Lines, ...] | None = None
    """Set if this is one of several parts of a large target."""
    parts: tuple["Scope", ...] = ()
    """If it is reviewed in parts. Each has the whole budget, and this scope holds all that they do."""
    budget: int = DEFAULT_BUDGET
    rows: tuple[Row, ...] = field(default=(), repr=False)
    """The target's routes, and some of those that run its code."""
    overview: tuple[Note, ...] = ()
    answers: tuple[tuple[Ask, str], ...] = ()
    """What a reviewer has asked for, and what came of it."""
    supplier: Supplier | None = field(default=None, compare=False, repr=False)

    @property
    def is_degraded(self) -> bool:
        return any(item.degrades for item in self.unseen)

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

    def shows_code(self, code: Code) -> bool:
        return self.shows(code.file.path, code.file.source.line_of(code.node.start))

    def holds_all(self, pieces: Sequence[Slice]) -> bool:
        lines = ((piece.path, line) for piece in pieces for line in (piece.start, piece.end))
        return bool(pieces) and all(self.shows(*line) for line in lines)

    @property
    def paths(self) -> set[str]:
        """The files that it holds or tells of."""
        return {*self.files, *(path for note in self.overview for path in note.paths)}

    def supplied_by(self, supplier: Supplier) -> Self:
        return replace(
            self, supplier=supplier, parts=tuple(part.supplied_by(supplier) for part in self.parts)
        )

    def adding(self, pieces: Iterable[Slice]) -> Self:
        """With those of their lines that it lacks."""
        slices, part = list(self.slices), self.part
        for piece in pieces:
            if piece.path != self.target.path:
                slices += self._new_lines(piece, slices)
            elif part:
                part = tuple(merged([*part, (piece.start, piece.end)]))
        return replace(self, slices=tuple(slices), part=part)

    def narrowed(self, room: int) -> Self:
        """With the best slices that `room` bytes hold. The others are withheld."""
        budget, dropped = min(room, self.budget), []
        for piece in sorted(self.slices, key=lambda piece: piece.rank):
            if piece.size <= room:
                room -= piece.size
            else:
                dropped.append(piece)
        slices = tuple(piece for piece in self.slices if piece not in dropped)
        unseen = (*(_withheld(piece, self.target.path) for piece in dropped), *self.unseen)
        return replace(self, slices=slices, unseen=unseen, budget=budget)

    def widened(self, items: Iterable[Unseen]) -> Self:
        """The scope with the withheld code of these items. An item that has none stays unseen."""
        granted = [item for item in items if item.withheld]
        names = {(item.path, item.symbol) for item in granted}
        parts = tuple(
            part.widened(item for item in part.unseen if (item.path, item.symbol) in names)
            for part in self.parts
        )
        unseen = tuple(item for item in self.unseen if item not in granted)
        wider = self.adding(piece for item in granted for piece in item.withheld)
        return replace(wider, unseen=unseen, parts=parts, budget=self.budget + wider.size - self.size)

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


def distinct(items: Iterable[Unseen], target: ParsedFile) -> tuple[Unseen, ...]:
    """Namesakes made one, and those that degrade the file first."""
    found: dict[object, Unseen] = {}
    for item in items:
        key = item.symbol, item.path, item.reason, item.remedy if item.path == target.path else ""
        known = found.setdefault(key, item)
        found[key] = replace(
            known,
            direct=known.direct or item.direct,
            is_deciding=known.is_deciding or item.is_deciding,
            place=known.place or item.place,
            withheld=tuple(
                {(piece.start, piece.end): piece for piece in item.withheld + known.withheld}.values()
            ),
            uses=tuple(dict.fromkeys(known.uses + item.uses)),
        )
    return tuple(sorted(found.values(), key=lambda item: not item.degrades))


def _withheld(piece: Slice, target: str) -> Unseen:
    is_used = any(use.file.path == target for use in piece.uses)
    return Unseen(
        piece.symbol,
        piece.path,
        UnseenReason.OVER_BUDGET,
        is_used and piece.rank.is_needed and not piece.is_upward,
        NO_ROOM,
        withheld=(piece,),
        is_upstream=piece.is_upward,
        uses=piece.uses,
        is_deciding=piece.rank is Rank.DECIDING,
    )
