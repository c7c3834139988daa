"""What the rules about access share: one route, held against its application's policy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from crossguard.review.access.policy import Policy, Use
from crossguard.review.access.rows import Condition, Data, From, Row
from crossguard.review.findings import DefectClass, Finding, Place, Reliability, Severity
from crossguard.review.flow.conditions import is_id
from crossguard.review.rules.code import Claim, Code

_INFERRED = "The rule is inferred from the application's other routes."
_OF_COLUMNS = (200, 915)
_FEWEST_SIBLINGS = 3
_CHANGES = ("PUT", "PATCH", "DELETE", "MUTATION")
VERBS = {
    "read": "read",
    "list": "read",
    "create": "add to",
    "update": "change",
    "upsert": "change",
    "delete": "delete",
}


def inferred(
    defect_class: DefectClass, cwe: int, title: str, explanation: str, remedy: str, *, is_firm: bool
) -> Claim:
    """Thin evidence lowers the level, since such a departure is often the feature."""
    severity = Severity.HIGH if is_firm else Severity.MEDIUM
    return Claim(defect_class, cwe, severity, title, explanation, remedy, Reliability.UNVERIFIED, _INFERRED)


def is_by_example(finding: Finding) -> bool:
    """Whether it rests on how other routes are guarded. A new column, in contrast, can make a new defect."""
    return finding.reliability_reason == _INFERRED and finding.cwe not in _OF_COLUMNS


def cited(rows: Sequence[Row]) -> str:
    names = list(dict.fromkeys(row.title for row in rows))
    return ", ".join(names[:2]) + (f" and {len(names) - 2} more" if len(names) > 2 else "")


def is_change(row: Row) -> bool:
    writes = [data for data in row.data if data.is_write and not data.is_shared]
    # Tidying up on the way to an answer is no change that the caller makes.
    is_steered = any(c.key for data in writes for c in (*data.conditions, *data.written))
    return (bool(writes) and (is_steered or row.method not in ("GET", "QUERY"))) or row.method in _CHANGES


def rows_of(uses: Iterable[Use]) -> list[Row]:
    return list({id(use.row): use.row for use in uses}.values())


@dataclass(frozen=True)
class Inquiry:
    code: Code
    policy: Policy
    row: Row
    reported: set[str] = field(default_factory=set)
    """The caller's values that a finding is about already."""

    @cached_property
    def queries(self) -> list[Data]:
        """The route's own, which the database does not police."""
        return [d for d in self.row.data if not (d.is_shared or d.is_policed or d.operation == "send")]

    @cached_property
    def is_scoped(self) -> bool:
        """Whether it ties anything to the caller, besides looking up who they are."""
        return any(
            data.is_tied
            and (data.is_write or not all(c.is_self and c.column.strip("_") == "id" for c in data.conditions))
            for data in self.queries
        )

    def others(self, uses: Iterable[Use]) -> list[Use]:
        return [use for use in uses if use.row.handler != self.row.handler]

    def siblings(self) -> list[Row]:
        """Those of its router. If that has few, those under the longest start of its path that has more."""
        found = self.group()
        segments = (self.row.path or "").split("/")[:-1] if self.row.kind == "http" else []
        while len(found) < _FEWEST_SIBLINGS and len(segments) > 1:
            start = "/".join(segments) + "/"
            below = (
                other
                for other in self.policy.rows
                if other.kind == "http" and other.pattern.startswith(start)
            )
            wider = [other for other in below if other.handler != self.row.handler]
            found, segments = max(found, wider, key=len), segments[:-1]
        return found

    def group(self) -> list[Row]:
        return [other for other in self.policy.groups[self.row.group] if other.handler != self.row.handler]

    def keys(self, data: Data) -> list[Condition]:
        """The conditions by which the caller picks rows: ids, or the one thing that names a row."""
        chosen = [condition for condition in data.conditions if condition.origin is From.CALLER]
        is_single = (
            len(data.conditions) == 1
            and data.operation != "list"
            and data.table not in self.policy.identities
        )
        is_changed = any(
            other.is_write and other.operation != "create" and other.table == data.table
            for other in self.queries
        )
        return [
            c
            for c in chosen
            if is_id(c.column.rpartition(".")[2]) or (is_single and is_changed and c.column.strip("?"))
        ]

    def at_route(self, claim: Claim, data: Data | None, sibling: Row, note: str) -> Finding:
        code, row = self.code, self.row
        trace = [
            code.place(row.location, claim.title),
            code.place(row.handler, "its handler"),
            *self._own_guards(),
        ]
        trace[:0] = [code.place(mount, "its router is mounted") for mount in row.mounts if not row.guards]
        first = next((d for d in self.queries if any(c.origin is From.CALLER for c in d.conditions)), data)
        if data and first and first is not data:
            trace += [
                *code.calls(first.calls[1:]),
                code.place(first.location, f"the caller picks a {first.table}"),
            ]
        if data:
            trace += [
                *code.calls(data.calls[1:]),
                code.place(data.location, f"it can {VERBS[data.operation]} {data.table}"),
            ]
        guard = code.place(
            sibling.guards[-1].location if sibling.guards else sibling.location, f"{sibling.title} {note}"
        )
        return code.finding(
            claim, row, row.location, claim.title, trace, guard=guard, target=row.location.path
        )

    def at_query(
        self,
        claim: Claim,
        data: Data,
        note: str,
        guard: Place | None,
        more: Sequence[Data] = (),
        key: str = "",
    ) -> Finding:
        code = self.code
        trace = [*code.calls(data.calls[1:]), code.place(data.location, note)]
        for other in more:
            trace += [
                *code.calls(other.calls[1:2]),
                code.place(other.location, f"the same value selects {other.table}"),
            ]
        callees = [code.callee(call) for call in data.calls[1:]]
        return code.finding(
            claim, self.row, data.location, note, trace, flow=[*callees, key] if key else callees, guard=guard
        )

    def _own_guards(self) -> list[Place]:
        handler = self.row.handler
        inside = {
            guard.location
            for guard in self.row.guards
            if guard.location.path == handler.path and handler.start <= guard.location.start < handler.end
        }
        return [self.code.place(location, "this is all that it asks") for location in sorted(inside)]
