"""A baseline: the flows that a team has set aside, and which of today's flows they are."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from msgspec import Struct, field

from crossguard.resolver.parsed import ParsedFile
from crossguard.review.findings import DefectClass, Finding, Level, Origin, finding_id


class KnownFlow(Struct, frozen=True, order=True):
    """It holds no line and no code. Its class, title and route are for whoever reads the file."""

    path: str
    """The file of the defect."""
    target: str
    defect_class: DefectClass = field(name="class")
    title: str
    route: str
    level: Level
    origin: Origin
    likeness: str

    @classmethod
    def of(cls, flow: Finding) -> Self:
        route = ", ".join(flow.routes)
        words = flow.defect_class, flow.title, route
        return cls(flow.location.path, flow.target, *words, flow.level, flow.origin, flow.likeness)


@dataclass(frozen=True)
class KnownFlows:
    flows: tuple[KnownFlow, ...] = ()
    gone: frozenset[str] = frozenset()
    """The files that they name and that no longer exist. Any other may be one of these, renamed."""

    def near(self, checked: Iterable[Finding], exists: Callable[[str], bool]) -> "KnownFlows":
        """Those that one of these flows may be, or one that a model has yet to report."""
        likenesses = sorted({flow.likeness for flow in checked} | self._of_models)
        flows = tuple(known for likeness in likenesses for known in self._by_likeness.get(likeness, ()))
        paths = {path for known in flows for path in (known.path, known.target)}
        return KnownFlows(flows, frozenset(path for path in paths if not exists(path)))

    def marked(self, flows: Sequence[Finding]) -> tuple[Finding, ...]:
        """The flows of one target. One whose level has risen is not known."""
        pairs = self.pairs(flows)
        return tuple(
            replace(flow, is_known=number in pairs and flow.level.rank >= pairs[number].level.rank)
            for number, flow in enumerate(flows)
        )

    def pairs(self, flows: Sequence[Finding]) -> dict[int, KnownFlow]:
        """By index, one to one: a copy of a known line is new."""
        left = {flow.likeness: list(self._by_likeness.get(flow.likeness, ())) for flow in flows}
        pairs = {}
        for number, flow in sorted(enumerate(flows), key=lambda pair: _precedence(pair[1])):
            if fitting := [known for known in left[flow.likeness] if self._fits(known, flow)]:
                pairs[number] = min(fitting, key=lambda known: known.level.rank)
                left[flow.likeness].remove(pairs[number])
        return pairs

    def _fits(self, known: KnownFlow, flow: Finding) -> bool:
        files = (known.path, flow.location.path), (known.target, flow.target)
        return all(then == now or then in self.gone for then, now in files)

    @cached_property
    def _by_likeness(self) -> Mapping[str, list[KnownFlow]]:
        groups: defaultdict[str, list[KnownFlow]] = defaultdict(list)
        for known in self.flows:
            groups[known.likeness].append(known)
        return groups

    @cached_property
    def _of_models(self) -> set[str]:
        return {known.likeness for known in self.flows if known.origin is Origin.MODEL}


def with_likeness(finding: Finding, files: Mapping[str, ParsedFile]) -> Finding:
    """A model's finding has no flow, so its class and the lines that it flags must tell it."""
    place = finding.location
    code = files[place.path].source.lines(place.line, place.end_line) if place.path in files else finding.id
    return replace(finding, likeness=finding_id(finding.defect_class, "", finding.symbol, code))


def _precedence(flow: Finding) -> tuple[bool, bool, int]:
    """Of two copies, the one that a change adds must not take the place of the older one."""
    return bool(flow.is_introduced), flow.dismissal is not None, flow.level.rank
