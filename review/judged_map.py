"""The map of one revision of a workspace, judged a route at a time as files are asked for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from crossguard.resolver.body import Function
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Lapse, Row
from crossguard.review.findings import Finding, Place, Reliability, digest
from crossguard.review.roles import is_unloaded_test
from crossguard.review.rules.judging import Judge
from crossguard.review.rules.untraced import Untraced, untraced


class JudgedMap:
    def __init__(
        self,
        workspace: Workspace,
        rows: Sequence[Row],
        start_up: Sequence[Lapse],
        lost: Sequence[Finding] = (),
        unreached: Sequence[Row] = (),
    ) -> None:
        self._lost = lost
        self.rows = rows
        self._workspace = workspace
        self._start_up = start_up
        self._findings: dict[int, list[Finding]] = {}
        self._touching: defaultdict[str, list[int]] = defaultdict(list)
        self._all = [*rows, *unreached]
        for number, row in enumerate(self._all):
            for path in files_of(row):
                self._touching[path].append(number)

    def touching(self, path: str) -> list[Row]:
        return [self.rows[number] for number in self._touching.get(path, ()) if number < len(self.rows)]

    def handled_in(self, path: str) -> list[Row]:
        return [row for row in self.touching(path) if row.handler.path == path]

    def untraced(self, path: str) -> tuple[Untraced, ...]:
        rows = (self._all[number] for number in self._touching.get(path, ()) if number >= len(self.rows))
        found = {
            item.place.line: item
            for row in rows
            if row.handler.path == path
            for item in untraced(self._judge.code, row)
        }
        return tuple(found[line] for line in sorted(found))

    def findings(self, target: str) -> tuple[Finding, ...]:
        """One for each flow."""
        return numbered(finding for finding in self._around([target]) if finding.target == target)

    def targets(self) -> set[str]:
        """The files that have findings."""
        return {finding.target for finding in self._around(self._touching)}

    def targets_through(self, paths: Collection[str]) -> set[str]:
        """The files that handle a route which touches these, or that have a finding which passes them."""
        handlers = {row.handler.path for path in paths for row in self.touching(path)}
        # A route that was cut short may have been on its way to what its files import.
        if cut_short := [row for row in self.rows if row.bounds]:
            users = {user for path in paths for user in self._workspace.users(path)}
            handlers.update(row.handler.path for row in cut_short if users & files_of(row))
        return handlers | {
            finding.target
            for finding in self._around(paths)
            if any(place.path in paths for place in finding.places)
        }

    def _numbers(self, paths: Iterable[str]) -> list[int]:
        return sorted({number for path in paths for number in self._touching.get(path, ())})

    def _around(self, paths: Iterable[str]) -> Iterator[Finding]:
        for number in self._numbers(paths):
            if number not in self._findings:
                self._findings[number] = self._in_application(self._judge.of_route(self._all[number]))
            yield from self._findings[number]
        yield from self._of_start_up
        yield from self._lost

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self._workspace, self.rows)

    @cached_property
    def _of_start_up(self) -> list[Finding]:
        return self._in_application(self._judge.of_start_up(self._start_up)) if self._start_up else []

    def _in_application(self, findings: Iterable[Finding]) -> list[Finding]:
        """A call through an interface leads to its test doubles too."""
        return [
            replace(finding, function=self._function_at(finding.location))
            for finding in findings
            if not is_unloaded_test(self._workspace, finding.location.path)
        ]

    def _function_at(self, place: Place) -> Place | None:
        if not isinstance(file := self._workspace.parsed(place.path), ParsedFile):
            return None
        function = file.enclosing(file.node_at(file.source.offset(place.line, place.column)), Function)
        return Place.of(file.source, function.start, function.end) if function else None


def files_of(row: Row) -> set[str]:
    """Those that declare the route, guard it, or hold code that it runs."""
    refs = [row.location, row.handler, *row.functions, *(guard.location for guard in row.guards)]
    for flow in row.flows:
        refs += [flow.source, *flow.calls, flow.sink]
    for lapse in row.lapses:
        refs += [lapse.location, *lapse.calls]
    return {ref.path for ref in refs}


def numbered(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """In order of place, each with a key of its own: a copied line repeats all that a key is made of.

    Routes that share a flow give it once, at its highest level.
    """
    distinct: dict[object, Finding] = {}
    for finding in sorted(findings, key=_pressing):
        distinct.setdefault((finding.flow, *finding.places), finding)
    copies: Counter[str] = Counter()
    rows = []
    for finding in sorted(distinct.values(), key=lambda row: (row.anchor, row.location, row.id, row.flow)):
        copies[finding.flow] += 1
        rows.append(replace(finding, flow=digest(finding.flow, str(copies[finding.flow]))))
    return tuple(rows)


def _pressing(finding: Finding) -> tuple[int, int, int]:
    return finding.level.rank, list(Reliability).index(finding.reliability), finding.severity.rank
