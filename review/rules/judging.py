"""Applies every rule to the map."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.policy import CALLED, Policy
from crossguard.review.access.rows import Lapse, Row
from crossguard.review.findings import Finding
from crossguard.review.flow.labels import FOREIGN
from crossguard.review.routes.route import UNREACHED
from crossguard.review.rules.code import Code
from crossguard.review.rules.departures import departures
from crossguard.review.rules.flows import Flows
from crossguard.review.rules.inquiry import Inquiry
from crossguard.review.rules.lapses import lapse_finding


class Judge:
    def __init__(self, workspace: Workspace, rows: Sequence[Row]) -> None:
        schemas = (workspace.source(path) for path in workspace.other_paths(".prisma"))
        self.code = Code(workspace)
        self._flows = Flows(self.code, rows)
        self._policy = Policy(rows, [schema for schema in schemas if isinstance(schema, Source)])

    def of_route(self, row: Row) -> Iterator[Finding]:
        if row.kind == UNREACHED:
            # Nothing is known of its parameters, while what it reads from a table is still stored data.
            stored = tuple(flow for flow in row.flows if flow.table and flow.table != FOREIGN[0])
            yield from self._flows.findings(replace(row, flows=stored))
            return
        yield from self._flows.findings(row)
        yield from (lapse_finding(self.code, row, lapse) for lapse in row.lapses)
        if row.kind in CALLED:
            yield from departures(Inquiry(self.code, self._policy, row))

    def of_start_up(self, lapses: Sequence[Lapse]) -> Iterator[Finding]:
        return (lapse_finding(self.code, None, lapse) for lapse in lapses)
