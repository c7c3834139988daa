"""A lead: a reason to show a piece of code, and how strong it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from crossguard.resolver.body import Call, Member
from crossguard.resolver.linking.values import Code, Gap
from crossguard.review.findings import Place
from crossguard.review.scope.units import Unit


@dataclass(frozen=True)
class Unread:
    """A file of callers that was not read, because there are so many."""

    symbol: str
    path: str


def too_deep(site: Code, *, is_use: bool = False, is_upward: bool = False) -> "Lead":
    """In place of the leads from code that nests too deeply to be followed."""
    file, node = site
    gap = Gap.too_deep(file, node)
    return Lead(gap, 1.0, site, "", is_use=is_use, is_upward=is_upward)


Onward = Callable[[], Sequence["Lead"]]
"""The leads that open up once a piece of code is shown. Each is followed once for a scope."""


@dataclass(eq=False)
class Lead:
    to: Unit | Gap | Unread
    weight: float
    """The share of its relevance, from 0 to 1, that the code at `site` passes on."""
    site: Code
    why: str
    onward: Onward | None = None
    is_wanted: bool = True
    """Leaving it out is worth a mention. A plain type is not."""
    is_use: bool = False
    """The code at `site` runs or reads it. If that code is the target's, it is a direct item."""
    is_upward: bool = False
    """It leads to a caller, a mount or what runs before them, and not to something that these use."""
    is_header: bool = False
    """The class header of a member that is shown, which needs no merit of its own."""
    rivals: int = 1
    """How many implementations the call may run, this one among them."""

    @cached_property
    def place(self) -> Place:
        file, node = self.site
        shown = node.callee if isinstance(node, Call) else node
        start, end = shown.start, shown.end
        if file.source.line_of(start) != file.source.line_of(end):
            line_end = file.source.data.index(b"\n", start)
            start, end = (
                (end - len(shown.name.encode()), end) if isinstance(shown, Member) else (start, line_end)
            )
        return Place.of(file.source, start, end, self.why)
