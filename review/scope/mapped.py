"""What the map says of some routes, as leads: their guards, and the way of their data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from crossguard.resolver.body import Declare, Function, If, Name, Node, Object, Return, Switch, walk
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.access.rows import Handover, Ref, Row
from crossguard.review.flow.facts import Requires
from crossguard.review.scope.leads import Lead, Link
from crossguard.review.scope.links import Links
from crossguard.review.scope.references import Manner
from crossguard.review.scope.scope import Rank
from crossguard.review.scope.units import Unit, Units
from crossguard.review.values.machine import Interest

_ASIDE = (Manner.TYPE, Manner.RENDERED, Manner.REPORTED)
_RULE_DEPTH = {Requires.ROLE: 5, Requires.RELATION: 5}
_CREDENTIAL_DEPTH = 2
"""How many calls below a test its rules may lie. Those on rights go deeper than a token's check."""


class Mapped:
    """The rows of one scope. `target` is the path from which their ways are told."""

    def __init__(self, linker: Linker, units: Units, links: Links, target: str, rows: Sequence[Row]) -> None:
        self._linker, self._units, self._links, self._target = linker, units, links, target
        self._ran: defaultdict[str, set[Ref]] = defaultdict(set)
        self._handovers: defaultdict[str, set[Handover]] = defaultdict(set)
        for row in rows:
            for function in row.functions:
                self._ran[function.path].add(function)
            for handover in row.handovers:
                self._handovers[handover.call.path].add(handover)

    def has_run(self, unit: Unit) -> bool:
        return any(unit.holds(function.start) for function in self._ran.get(unit.file.path, ()))

    def handed(self, unit: Unit) -> Iterator[tuple[Link, Interest]]:
        """The functions that the unit's calls gave something to, as the routes' runs resolved them."""
        for handover in sorted(self._handovers.get(unit.file.path, ())):
            if unit.holds(handover.call.start) and (link := self._link(handover.call, handover.function)):
                what = "request data" if handover.interest is Interest.UNTRUSTED else "checked or stored data"
                why = f"given {what} in {link.site.file.symbol(link.site.node)}"
                yield replace(link, why=why), handover.interest

    def of_own_route(self, row: Row) -> Iterator[Lead]:
        yield from self._guards(row)
        yield from self._ways(_data_ways(row), is_upward=False)
        yield from self._way([row.location, row.handler], "handles the route", is_upward=False)
        if step := self._step(row.location, Rank.DECIDING):
            yield step
        yield from self._middleware(row)

    def of_calling_route(self, row: Row) -> Iterator[Lead]:
        """For a route of another file: how it gets to the target, and what the target's code goes on to."""
        reached = [function for function in row.functions if function.path == self._target]
        for calls in ([row.handler], *(_calls_to(row, function) for function in reached)):
            for number, call in enumerate(reversed(calls)):
                if call.path != self._target and (link := self._link(call, call)):
                    link = replace(link, why="leads to the target")
                    yield Lead(link, Rank.DECIDING, number + 1, is_upward=True, is_upstream=True)
        yield from self._guards(row)
        passing = [(way, why) for way, why in _data_ways(row) if any(ref.path == self._target for ref in way)]
        yield from self._ways(passing, is_upward=False)
        yield from self._middleware(row)

    def of_likely_middleware(self, row: Row) -> Iterator[Lead]:
        for lead in (*self._applied(row.location, Rank.FED), *self._applied(row.handler, Rank.FED)):
            yield replace(lead, link=replace(lead.link, why="may run before it"))

    def of_listener(self, row: Row, sender: Ref) -> Iterator[Lead]:
        for lead in self._way([sender, row.handler], "takes the message", is_upward=False):
            yield replace(lead, rank=Rank.FED)

    def _guards(self, row: Row) -> Iterator[Lead]:
        tests = [
            ((*check.calls, check.definition), check.requires) for check in row.checks if check.is_of_caller
        ]
        for guard in row.guards:
            if guard.location not in row.steps:
                tests.append(((guard.location, guard.definition), guard.requires))
            elif (step := self._step(guard.location, Rank.DECIDING)) and (
                link := self._link(guard.location, guard.definition)
            ):
                yield step
                yield replace(step.then(replace(link, why="is a guard"), Rank.DECIDING, 1), is_upstream=True)
        for way, requires in dict.fromkeys(tests):
            is_upward = not any(ref.path == self._target for ref in way)
            leads = list(self._way(way, "leads to a test of the caller", is_upward=is_upward))
            yield from leads
            if test := self._code(way[-1]):
                link = Link(self._units.around(*test), test, Manner.CALLED, "tests the caller")
                start = leads[-1] if leads else Lead(link, Rank.DECIDING, 0, is_upward=is_upward)
                yield from self._rules(
                    start,
                    _tested(test.file, [test.node]),
                    set(),
                    _RULE_DEPTH.get(requires, _CREDENTIAL_DEPTH),
                )

    def _rules(self, lead: Lead, tested: Sequence[Node], seen: set[Unit], depth: int) -> Iterator[Lead]:
        """What a test asks, and all that runs to answer it."""
        if not isinstance(unit := lead.link.to, Unit) or not depth:
            return
        for link in (*(link for link, _ in self.handed(unit)), *self._links.of(unit)):
            to, site = link.to, link.site.node
            if not isinstance(to, Unit) or to in seen or link.manner in _ASIDE:
                continue
            is_asked = any(node.start <= site.start and site.end <= node.end for node in tested)
            if is_asked and (self.has_run(to) if to.is_code else link.is_sure and not to.is_large):
                seen.add(to)
                rule = lead.then(replace(link, why=f"decides a guard, {link.why}"), Rank.DECIDING, 1)
                yield rule
                yield from self._rules(rule, _outcomes(to), seen, depth - 1) if to.is_code else ()

    def _middleware(self, row: Row) -> Iterator[Lead]:
        """The steps that refuse nobody by who they are: schemas, loaders, and those of packages."""
        return (lead for site in reversed(row.steps) for lead in self._applied(site, Rank.NEAR))

    def _applied(self, site: Ref, rank: Rank) -> Iterator[Lead]:
        """A framework that finds middleware as an export reads the constants beside it, such as a matcher."""
        if step := self._step(site, rank):
            yield step
            file, node = step.link.site
            for other in file.body.module.statements if isinstance(node, Declare) else ():
                is_exported = isinstance(other, Declare) and other.exported_as is not None
                if is_exported and isinstance((unit := self._units.at(file, other)).value, Object):
                    yield replace(step, link=replace(step.link, to=unit, why="configures its middleware"))

    def _step(self, site: Ref, rank: Rank) -> Lead | None:
        if (code := self._code(site)) is None:
            return None
        link = Link(self._units.applying(*code), code, Manner.APPLIED, "runs before the handler")
        return Lead(link, rank, 1, is_upward=site.path != self._target, is_upstream=True)

    def _ways(self, ways: Iterable[tuple[Sequence[Ref], str]], *, is_upward: bool) -> Iterator[Lead]:
        for way, why in dict(ways).items():
            yield from self._way(way, why, is_upward=is_upward)

    def _way(self, refs: Sequence[Ref], why: str, *, is_upward: bool) -> Iterator[Lead]:
        """The code around each place of a chain of calls, from where it leaves the target."""
        own = [number for number, ref in enumerate(refs) if ref.path == self._target]
        refs = refs[own[0] :] if own and not is_upward else refs
        lead = None
        for call, reached in zip((refs[0], *refs), refs, strict=False):
            if reached.path == self._target:
                lead = None
            elif link := self._link(call, reached):
                link = replace(link, why=why)
                first = Lead(link, Rank.DECIDING, 1, is_upward=is_upward or not own, is_upstream=is_upward)
                if lead is None or lead.link.to is not link.to:
                    yield (lead := lead.then(link, Rank.DECIDING, 1) if lead else first)

    def _link(self, call: Ref, reached: Ref) -> Link | None:
        site, code = self._code(call), self._code(reached)
        if site is None or code is None:
            return None
        callee = getattr(site.node, "callee", site.node)
        return Link(self._units.around(*code), Code(site.file, callee), Manner.GIVEN, "", is_sure=False)

    def _code(self, ref: Ref) -> Code | None:
        file = self._linker.target(ref.path) if ref.path == self._target else self._linker.file(ref.path)
        if not isinstance(file, ParsedFile):
            return None
        inner = file.node_at(ref.start)
        node = next((node for node in (inner, *file.ancestors(inner)) if node.end >= ref.end), inner)
        return None if node is file.body.module else Code(file, node)


def _data_ways(row: Row) -> Iterator[tuple[tuple[Ref, ...], str]]:
    """What middleware looks up counts where a guard rests on it."""
    for flow in row.flows:
        if not flow.is_shared:
            places = (*flow.calls, *filter(None, (flow.splice, flow.joined)), flow.sink)
            yield places, "on the way of request data to a sink"
    for lapse in row.lapses:
        yield (*lapse.calls, lapse.location), "on the way to a test of the caller"
    for data in row.data:
        if not data.is_shared and any(own.origin != "constant" for own in (*data.conditions, *data.written)):
            yield (*data.calls, data.location), "on the way of request data to a query"
    for exposure in row.exposures:
        yield (*exposure.calls, exposure.location), "reads a row that is sent"


def _calls_to(row: Row, function: Ref) -> list[Ref]:
    """A chain of calls that hands data down to the function."""
    calls: list[Ref] = []
    while callers := [
        handover.call
        for handover in row.handovers
        if _holds(handover.function, function) and not _holds(handover.function, handover.call)
        if handover.call not in calls and handover.call not in row.steps
    ]:
        calls.insert(0, function := callers[0])
    return calls


def _holds(outer: Ref, inner: Ref) -> bool:
    return outer.path == inner.path and outer.start <= inner.start and inner.end <= outer.end


def _outcomes(unit: Unit) -> list[Node]:
    """What a function returns and what it branches on, unlike what it only does on the side."""
    return _tested(unit.file, [node for node in walk(unit.node) if isinstance(node, Return | If | Switch)])


def _tested(file: ParsedFile, tests: Iterable[Node]) -> list[Node]:
    """The conditions, and what gives their variables their values."""
    found = [
        test.test if isinstance(test, If) else test.value if isinstance(test, Switch) else test
        for test in tests
    ]
    for part in found:
        for name in (node for node in walk(part) if type(node) is Name):
            binding = file.binding(name)
            declare = file.parent(binding) if binding and file.enclosing(binding, Function) else None
            if binding and isinstance(declare, Declare) and declare not in found:
                found += [declare, *(assign.value for assign in file.assignments(binding))]
    return found
