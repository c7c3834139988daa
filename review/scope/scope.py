"""A scope: what a review sees, and what it was meant to see and does not."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from crossguard.resolver.parsed import ParsedFile
from crossguard.review.findings import Place

DEFAULT_BUDGET = 64_000


@dataclass(frozen=True)
class Slice:
    """Whole lines of one file, `end` included."""

    path: str
    start: int
    end: int
    symbol: str
    why: str
    size: int
    via: tuple[Place, ...] = ()
    """The references that lead here, the first of them in the target."""
    is_upward: bool = False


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


@dataclass(frozen=True)
class Scope:
    """Complete in itself and never changed, so slow work can use it while the workspace moves on."""

    target: ParsedFile
    slices: tuple[Slice, ...]
    unseen: tuple[Unseen, ...]
    files: Mapping[str, ParsedFile]
    """The target and the file of every slice, withheld ones too."""

    @property
    def is_degraded(self) -> bool:
        return any(item.direct for item in self.unseen)
