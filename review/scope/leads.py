"""A lead: a reason to show a piece of code, and how it ranks."""

from dataclasses import dataclass, replace

from crossguard.resolver.body import Call, Member
from crossguard.resolver.linking.values import Code, Gap
from crossguard.review.findings import Place
from crossguard.review.scope.references import Manner
from crossguard.review.scope.scope import Rank
from crossguard.review.scope.units import Unit


@dataclass(frozen=True)
class Link:
    """From a reference to the code behind it. It is the same for every target."""

    to: Unit | Gap
    site: Code
    manner: Manner
    why: str
    is_sure: bool = True
    """The code at `site` runs or reads it. A guess, a receiver or one of many implementations is not sure."""


@dataclass(frozen=True)
class Lead:
    """A link, as one scope comes to it."""

    link: Link
    rank: Rank
    distance: int
    via: tuple[Link, ...] = ()
    """The links before it."""
    is_upward: bool = False
    """It is, or is used by, something that runs before the target."""
    is_upstream: bool = False
    """It is itself a caller, a middleware or the place where one is applied."""

    def then(self, link: Link, rank: Rank, step: int) -> "Lead":
        via = (*self.via, self.link)
        return replace(self, link=link, rank=rank, distance=self.distance + step, via=via, is_upstream=False)

    @property
    def places(self) -> tuple[Place, ...]:
        return tuple(dict.fromkeys(map(place_of, (*self.via, self.link))))


def place_of(link: Link) -> Place:
    """Within one line."""
    file, node = link.site
    shown = node.callee if isinstance(node, Call) else node
    start, end = shown.start, shown.end
    if file.source.line_of(start) != file.source.line_of(end):
        line_end = file.source.data.index(b"\n", start)
        start, end = (end - len(shown.name.encode()), end) if isinstance(shown, Member) else (start, line_end)
    return Place.of(file.source, start, end, link.why)
