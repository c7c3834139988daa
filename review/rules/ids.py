"""An id that a route acts on unchecked, though it names something that has an owner."""

from collections.abc import Collection, Iterator

from crossguard.review.access.policy import column_name
from crossguard.review.access.rows import From, Id, Row
from crossguard.review.findings import DefectClass, Finding
from crossguard.review.rules.inquiry import Inquiry, cited, inferred

_SHARE = 0.6


def unchecked_ids(inquiry: Inquiry, reported: Collection[str]) -> Iterator[Finding]:
    """`reported` are the caller's values that another finding is about already."""
    row, policy = inquiry.row, inquiry.policy
    is_staff = bool(policy.privileges(row)) and not any(own.is_tied for own in row.ids)
    if is_staff and not inquiry.is_scoped:
        return
    for own in row.ids if row.is_signed_in or not row.verifies_secret else ():
        if own.is_tied or own.key in reported:
            continue
        others = [(r, id_) for r, id_ in policy.ids[column_name(own.name)] if r.handler != row.handler]
        checking = [other for other, id_ in others if id_.is_tied]
        is_rule = len(checking) >= 2 and len(checking) >= _SHARE * len(others)
        table = policy.table_of(own.name)
        is_foreign = bool(table) and policy.is_owned(table) and _is_felt(inquiry, own)
        if (is_rule and column_name(own.name) != "id") or is_foreign:
            yield _finding(inquiry, own, checking, table)


def _is_felt(inquiry: Inquiry, own: Id) -> bool:
    """It is stored, or selects rows that the caller is sent and that nothing marks as public."""
    row = inquiry.row
    if own.is_written:
        return row.is_signed_in
    selected = [data for data in inquiry.queries if any(c.key == own.key for c in data.conditions)]
    is_public = any(not check.is_shared for check in row.checks) or any(
        c.origin is From.CONSTANT for data in selected for c in data.conditions
    )
    is_told = any(not (data.is_used_up or data.is_count) for data in selected)
    return is_told and not is_public and inquiry.policy.table_of(own.name) not in inquiry.policy.subjects


def _finding(inquiry: Inquiry, own: Id, checking: list[Row], table: str) -> Finding:
    code, row = inquiry.code, inquiry.row
    rule = f"{cited(checking)} ties it to the caller" if checking else f"the rows of {table} have owners"
    claim = inferred(
        DefectClass.TENANT,
        639,
        f"{row.title} takes any {own.name} that the caller sends",
        f"The caller can name what belongs to another owner: nothing checks {own.key}, though {rule}.",
        f"Look {own.name} up together with the caller's identity first, and refuse if nothing is found.",
        is_firm=False,
    )
    note = f"{own.name} is {'stored' if own.is_written else 'used'} unchecked"
    trace = [*code.calls(own.calls[1:]), code.place(own.location, note)]
    guard = code.place(checking[0].location, f"{checking[0].title} checks it") if checking else None
    return code.finding(claim, row, own.location, note, trace, flow=[own.name], guard=guard)
