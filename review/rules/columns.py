"""Columns that the caller should not set."""

from collections.abc import Iterator

from crossguard.review.access.policy import column_name
from crossguard.review.access.rows import Condition, Data, From
from crossguard.review.findings import DefectClass, Finding
from crossguard.review.rules.inquiry import Inquiry, inferred


def mass_assignments(inquiry: Inquiry) -> Iterator[Finding]:
    row, policy = inquiry.row, inquiry.policy
    for data in inquiry.queries:
        is_staff = bool(policy.privileges(row) and data.rights)
        is_scoped = row.is_signed_in and (not is_staff or inquiry.is_scoped)
        owners = policy.owner_columns.get(data.table, set()) if is_scoped else set()
        has_password = any("password" in name for name in policy.secrets[data.table])
        is_account = (data.table in policy.identities or has_password) and not is_staff
        rights = (
            policy.rights
            & (policy.columns[data.table] | ({"role"} if data.table in policy.subjects else set()))
            if is_account
            else set()
        )
        fixed = {column_name(column.column) for column in data.written if column.origin is not From.CALLER}
        for column in (column for column in data.written if column.origin is From.CALLER):
            name = column_name(column.column)
            whole = (rights | (owners if data.operation != "create" else set())) - fixed
            if exposed := {name} & (owners | rights) if name else whole:
                inquiry.reported.add(column.key)
                yield _assignment(
                    inquiry,
                    data,
                    column,
                    min(exposed & rights or exposed),
                    is_right=bool(exposed & rights),
                )
                break


def _assignment(inquiry: Inquiry, data: Data, written: Condition, exposed: str, *, is_right: bool) -> Finding:
    given = written.column
    column = given or exposed
    how = (
        "The caller sets"
        if given
        else "An object from the request is written as it is, so the caller can set"
    )
    claim = inferred(
        DefectClass.AUTHZ,
        915,
        f"The caller can set {column} of {data.table} in {inquiry.code.symbol(data.location)}",
        f"{how} {column}, {'which a guard reads' if is_right else 'and nothing ties that to them'}.",
        "Write only the columns that the caller may choose, and check any id among them.",
        is_firm=is_right,
    )
    return inquiry.at_query(claim, data, f"{column} comes from the request", None, key=written.key)
