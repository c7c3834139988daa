"""Findings for the route that departs from its application's own rules."""

import re
from collections.abc import Iterator, Sequence

from crossguard.review.access.policy import Policy, Use, column_name, roles
from crossguard.review.access.rows import Access, Condition, Data, From, Row
from crossguard.review.findings import DefectClass, Finding, Place, Reliability, Severity
from crossguard.review.flow.conditions import is_id
from crossguard.review.flow.facts import Requires
from crossguard.review.flow.labels import is_secret_name
from crossguard.review.flow.queries import table_name
from crossguard.review.rules.code import Claim, Code

_INFERRED = "The rule is inferred from the application's other routes."
_VERBS = {
    "read": "read",
    "list": "read",
    "create": "add to",
    "update": "change",
    "upsert": "change",
    "delete": "delete",
}
_INBOUND = re.compile(r"(?i)web-?hook|callback")


def _claim(
    defect_class: DefectClass, cwe: int, is_sure: bool, title: str, explanation: str, remedy: str
) -> Claim:
    """Thin evidence lowers the level, since such a departure is often the feature."""
    severity = Severity.HIGH if is_sure else Severity.MEDIUM
    return Claim(defect_class, cwe, severity, title, explanation, remedy, Reliability.UNVERIFIED, _INFERRED)


def _cited(rows: Sequence[Row]) -> str:
    names = list(dict.fromkeys(row.title for row in rows))
    return ", ".join(names[:2]) + (f" and {len(names) - 2} more" if len(names) > 2 else "")


def _keys(data: Data) -> list[Condition]:
    """The conditions by which the caller picks rows."""
    return [c for c in data.conditions if c.origin is From.CALLER and is_id(c.column.rpartition(".")[2])]


def _picks(data: Data) -> list[Condition]:
    """With no id, whatever else of the caller's selects the one row."""
    chosen = [c for c in data.conditions if c.origin is From.CALLER and not is_secret_name(c.column)]
    return _keys(data) or (chosen if data.operation == "read" and len(data.conditions) == 1 else [])


def _others(uses: Sequence[Use], row: Row) -> list[Use]:
    return [use for use in uses if use.row.handler != row.handler]


def _rows(uses: Sequence[Use]) -> list[Row]:
    return list({id(use.row): use.row for use in uses}.values())


class Departures:
    def __init__(self, code: Code, policy: Policy) -> None:
        self._code = code
        self._policy = policy

    def findings(self, row: Row) -> Iterator[Finding]:
        own = [
            data for data in row.data if not (data.is_shared or data.is_policed or data.operation == "send")
        ]
        if row.access is Access.ANONYMOUS:
            yield from self._unguarded(row, own)
        elif row.access is Access.GUARDED and any(
            guard.requires is not Requires.SECRET for guard in row.guards
        ):
            yield from self._foreign_rows(row, own)
            yield from self._weaker(row, own)
        yield from self._assigned(row, own)
        yield from self._exposed(row)

    def _at_route(self, claim: Claim, row: Row, data: Data | None, sibling: Row, note: str) -> Finding:
        code = self._code
        trace = [code.place(row.location, claim.title), code.place(row.handler, "its handler")]
        if data:
            trace += [
                *code.calls(data.calls[1:]),
                code.place(data.location, f"it can {_VERBS[data.operation]} {data.table}"),
            ]
        guard = code.place(
            sibling.guards[-1].location if sibling.guards else sibling.location, f"{sibling.title} {note}"
        )
        return code.finding(
            claim, row, row.location, claim.title, trace, guard=guard, target=row.location.path
        )

    def _at_query(
        self, claim: Claim, row: Row, data: Data, note: str, guard: Place | None, more: Sequence[Data] = ()
    ) -> Finding:
        code = self._code
        trace = [*code.calls(data.calls[1:]), code.place(data.location, note)]
        for other in more:
            trace += [
                *code.calls(other.calls[1:2]),
                code.place(other.location, f"the same value selects {other.table}"),
            ]
        return code.finding(
            claim, row, data.location, note, trace, flow=[code.callee(c) for c in data.calls[1:]], guard=guard
        )

    def _unguarded(self, row: Row, own: list[Data]) -> Iterator[Finding]:
        policy = self._policy
        is_sign_in = any(
            (data.table in policy.identities and not _keys(data) and data.operation != "list")
            or any(is_secret_name(column.column) for column in data.written)
            for data in own
        )
        if row.verifies_secret or is_sign_in:
            return
        siblings = [other for other in policy.groups[row.group] if other is not row]
        guarded = [other for other in siblings if other.access is Access.GUARDED]
        is_odd = len(guarded) >= 2 and len(guarded) >= 0.75 * len(siblings)
        for data in sorted(own, key=lambda data: not data.is_write):
            users = _rows(
                _others([u for u in policy.uses[data.table] if u.data.is_write or not data.is_write], row)
            )
            strict = [other for other in users if other.access is Access.GUARDED]
            is_rule = bool(strict) and len(strict) >= 0.75 * len(users)
            is_public = any(c.origin is From.CONSTANT for c in data.conditions) or any(
                not c.is_shared for c in row.checks
            )
            if data.is_write:
                is_departure = is_rule or is_odd or (not users and self._is_usually_guarded(row))
            else:
                is_departure = (
                    not (data.is_used_up or data.is_count or is_public)
                    and is_rule
                    and (is_odd or policy.is_owned(data.table))
                )
            if is_departure or (data.is_write and _INBOUND.search(row.pattern) and row.method == "POST"):
                shown = (
                    strict
                    or guarded
                    or [other for other in policy.rows if other.access is Access.GUARDED]
                    or [row]
                )
                is_sure = (
                    (is_odd or len(strict) >= 2 or not users)
                    and (data.operation in ("update", "delete") or is_odd)
                    and not is_public
                )
                yield self._at_route(
                    self._no_guard(row, data, shown, is_sure), row, data, shown[0], "is guarded"
                )
                return
        if is_odd and len(guarded) == len(siblings) >= 3 and row.method not in ("GET", "QUERY") and not own:
            yield self._at_route(
                self._no_guard(row, None, guarded, False), row, None, guarded[0], "is guarded"
            )

    def _is_usually_guarded(self, row: Row) -> bool:
        writers = [
            other for other in self._policy.rows if other is not row and any(d.is_write for d in other.data)
        ]
        return len(writers) >= 2 and all(
            other.access is Access.GUARDED or other.verifies_secret for other in writers
        )

    def _no_guard(self, row: Row, data: Data | None, shown: list[Row], is_sure: bool) -> Claim:
        action = f"{_VERBS[data.operation]} {data.table}" if data else "call it"
        if _INBOUND.search(row.pattern):
            explanation = f"Anyone can {action} through it, as no signature or token is checked on the way."
            return _claim(
                DefectClass.WEBHOOK,
                345,
                is_sure,
                f"{row.title} acts with no signature checked",
                explanation,
                "Verify the sender's signature first.",
            )
        explanation = f"Anyone can {action}: no guard refuses an anonymous caller, unlike {_cited(shown)}."
        is_foreign = (
            data is not None and not data.is_write and bool(_keys(data)) and self._policy.is_owned(data.table)
        )
        remedy = "Put the guard of those routes on this one."
        return _claim(
            DefectClass.TENANT if is_foreign else DefectClass.AUTHN,
            306,
            is_sure,
            f"{row.title} has no guard",
            explanation,
            remedy,
        )

    def _foreign_rows(self, row: Row, own: list[Data]) -> Iterator[Finding]:
        loose = [d for d in own if not (d.is_tied or d.is_identity or d.is_count or d.operation == "create")]
        done: set[str] = set()
        for data in sorted(loose, key=lambda data: (not data.is_write, data.is_used_up)):
            keys = {key.key for key in _keys(data)}
            others = _others(self._policy.picks(data.table), row)
            if roles(row):
                # Staff may see every row, unless other routes with the same rights are scoped.
                others = [use for use in others if roles(use.row) & roles(row) or not roles(use.row)]
                others = others if any(use.data.is_tied and roles(use.row) for use in others) else []
            scoped = [use for use in others if use.data.is_tied]
            if keys & done or not self._is_foreign(row, data, keys, scoped, others):
                continue
            done |= keys
            share = len(_rows(scoped)) / max(len(_rows(others)), 1)
            is_sure = (
                bool(scoped)
                and share >= 0.5
                and (data.is_write or not data.is_used_up)
                and data.table not in self._policy.identities
            )
            more = [
                other for other in loose if other is not data and keys & {key.key for key in _keys(other)}
            ]
            yield self._foreign(row, data, scoped, is_sure, more)

    def _is_foreign(self, row: Row, data: Data, keys: set[str], scoped: list[Use], others: list[Use]) -> bool:
        policy = self._policy
        if keys:
            is_person = data.table in policy.identities and not data.is_write and data.is_used_up
            return not is_person and (
                bool(scoped) or (not roles(row) and bool(policy.owner_columns.get(data.table)))
            )
        if _picks(data) and data.table not in policy.identities and not data.is_used_up:
            return bool(scoped) and len(scoped) == len(others) and not roles(row)
        is_listing = (
            data.operation == "list"
            and not data.is_used_up
            and all(c.origin is not From.ROW and c.column != "?" for c in data.conditions)
        )
        return is_listing and len(_rows(scoped)) >= 2 and len(scoped) >= 0.8 * len(others) and not roles(row)

    def _foreign(self, row: Row, data: Data, scoped: list[Use], is_sure: bool, more: list[Data]) -> Finding:
        keys = _picks(data)
        owners = [
            c.column
            for use in scoped
            for c in use.data.conditions
            if c.origin in (From.IDENTITY, From.CHECKED)
            and column_name(c.column) in self._policy.owner_columns[data.table]
        ]
        owner = next(iter(owners), None) or min(self._policy.owner_columns.get(data.table) or ["owner"])
        how = (
            f"who knows another owner's {keys[0].column} can {_VERBS[data.operation]} that row"
            if keys
            else "is sent the rows of every owner"
        )
        rule = (
            f"{_cited(_rows(scoped))} ties it to the caller" if scoped else f"the table has a column {owner}"
        )
        claim = _claim(
            DefectClass.TENANT,
            639,
            is_sure,
            f"{self._code.symbol(data.location)} gives the caller any {data.table} row, whatever its {owner}",
            f"A signed-in caller {how}: no check of ownership was found, though {rule}.",
            f"Add {owner} to the condition, taken from the caller's identity.",
        )
        guard = self._code.place(scoped[0].data.location, f"scoped by {owner}") if scoped else None
        note = f"the row is selected by {keys[0].column} alone" if keys else "no condition names the owner"
        return self._at_query(claim, row, data, note, guard, more)

    def _weaker(self, row: Row, own: list[Data]) -> Iterator[Finding]:
        if roles(row):
            return
        policy = self._policy
        writes = [data for data in own if data.is_write and not _is_own_row(data)]
        group = [
            other for other in policy.groups[row.group] if other is not row and other.access is Access.GUARDED
        ]
        choices: list[tuple[Data | None, list[Row]]] = [
            (
                data,
                _rows(
                    _others(
                        [
                            u
                            for u in policy.uses[data.table]
                            if u.data.is_write and u.row.access is Access.GUARDED
                        ],
                        row,
                    )
                ),
            )
            for data in writes[:1]
        ]
        is_change = _is_change(row)
        if not own and not is_change:
            return
        alike = [other for other in group if _is_change(other) == is_change]
        choices.append((writes[0] if writes else None, alike if is_change else group))
        for data, siblings in choices:
            strict = [other for other in siblings if roles(other)]
            share = len(strict) / max(len(siblings), 1)
            if (
                len(strict) >= 2
                and share >= (0.6 if is_change else 0.8)
                and not any(_is_own_row(d) for d in own)
            ):
                name = next(guard.symbol for guard in strict[0].guards if guard.requires is Requires.ROLE)
                action = f"{_VERBS[data.operation]} {data.table}" if data else "call it"
                is_tested = any(guard.requires is Requires.RELATION for guard in row.guards)
                claim = _claim(
                    DefectClass.AUTHZ,
                    862,
                    data is not None and share >= 0.75 and not is_tested,
                    f"{row.title} requires no role, unlike its siblings",
                    f"Any signed-in user can {action}, while {_cited(strict)} ask for a role.",
                    "Put the same check on this route."
                    if name == "inline"
                    else f"Put {name} on this route too.",
                )
                yield self._at_route(claim, row, data, strict[0], "asks for a role")
                return

    def _assigned(self, row: Row, own: list[Data]) -> Iterator[Finding]:
        policy = self._policy
        for data in own:
            owners = policy.owner_columns.get(data.table, set())
            rights = (
                policy.rights & (policy.columns[data.table] | {"role"})
                if data.table in policy.identities
                else set()
            )
            fixed = {column_name(c.column) for c in data.written if c.origin is not From.CALLER}
            for column in (c for c in data.written if c.origin is From.CALLER):
                name = column_name(column.column)
                exposed = (
                    ((owners if data.operation != "create" else owners - fixed) | rights) - fixed
                    if not name
                    else {name} & (owners | rights)
                )
                exposed -= rights if roles(row) else set()
                is_right = bool(exposed & rights)
                if exposed and (
                    is_right
                    or (row.access is Access.GUARDED and not (roles(row) and not any(d.is_tied for d in own)))
                ):
                    yield self._assignment(
                        row,
                        data,
                        column.column or min(exposed & rights or exposed),
                        is_whole=not name,
                        is_right=is_right,
                    )
                    break

    def _assignment(self, row: Row, data: Data, column: str, *, is_whole: bool, is_right: bool) -> Finding:
        how = (
            "An object from the request is written as it is, so the caller can set"
            if is_whole
            else "The caller sets"
        )
        why = "which a guard reads" if is_right else "and nothing ties that to them"
        claim = _claim(
            DefectClass.AUTHZ,
            915,
            is_right,
            f"The caller can set {column} of {data.table} in {self._code.symbol(data.location)}",
            f"{how} {column}, {why}.",
            "Write only the columns that the caller may choose, and check any id among them.",
        )
        return self._at_query(claim, row, data, f"{column} comes from the request", None)

    def _exposed(self, row: Row) -> Iterator[Finding]:
        code, policy = self._code, self._policy
        parents = {data.location.start: data.table for data in row.data}
        for exposure in row.exposures:
            table = exposure.table
            if exposure.is_relation:
                table = parents.get(exposure.location.start, "")
                for name in exposure.table.split("."):
                    table = policy.relations.get((table, name)) or table_name(name)
            secrets = policy.secrets.get(table, set()) - {column_name(name) for name in exposure.removed}
            secrets = {
                name for name in secrets if "password" in name or "hash" in name or not exposure.is_own
            }
            if secrets and row.kind != "page" and not (exposure.removed and not exposure.is_relation):
                claim = _claim(
                    DefectClass.AUTHZ,
                    200,
                    exposure.is_relation and any("password" in name for name in secrets),
                    f"{row.title} sends whole {table} rows, {min(secrets)} included",
                    f"The response holds every column of {table}, and {min(secrets)} is a credential.",
                    "Select the columns that the caller needs.",
                )
                note = f"whole {table} rows are read"
                trace = [
                    *code.calls(exposure.calls[1:]),
                    code.place(exposure.location, note),
                    code.place(exposure.response, "they are sent"),
                ]
                yield code.finding(claim, row, exposure.location, note, trace)


def _is_change(row: Row) -> bool:
    own = [data for data in row.data if not data.is_shared]
    return any(data.is_write for data in own) or row.method in ("PUT", "PATCH", "DELETE", "MUTATION")


def _is_own_row(data: Data) -> bool:
    """Anyone may change what is theirs alone."""
    columns = (*data.conditions, *data.written)
    return (
        any(c.origin is From.IDENTITY and column_name(c.column) in ("id", "userid", "user") for c in columns)
        and data.operation != "create"
    )
