"""Columns that the caller should not set, and columns that they should not be sent."""

from collections.abc import Iterator

from crossguard.review.access.policy import column_name
from crossguard.review.access.rows import Access, Data, From
from crossguard.review.findings import DefectClass, Finding
from crossguard.review.flow.tables import table_name
from crossguard.review.rules.inquiry import Inquiry, inferred


def mass_assignments(inquiry: Inquiry) -> Iterator[Finding]:
    row, policy = inquiry.row, inquiry.policy
    is_staff = bool(policy.privileges(row))
    is_scoped = row.access is Access.GUARDED and (
        not is_staff or any(data.is_tied for data in inquiry.queries)
    )
    for data in inquiry.queries:
        owners = policy.owner_columns.get(data.table, set()) if is_scoped else set()
        is_account = data.table in policy.identities and not is_staff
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
                yield _assignment(
                    inquiry,
                    data,
                    column.column,
                    min(exposed & rights or exposed),
                    is_right=bool(exposed & rights),
                )
                break


def _assignment(inquiry: Inquiry, data: Data, given: str, exposed: str, *, is_right: bool) -> Finding:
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
    return inquiry.at_query(claim, data, f"{column} comes from the request", None)


def exposures(inquiry: Inquiry) -> Iterator[Finding]:
    code, policy, row = inquiry.code, inquiry.policy, inquiry.row
    parents = {(data.location.path, data.location.start): data.table for data in row.data}
    for exposure in row.exposures if row.kind != "page" else ():
        table = exposure.table
        if exposure.is_relation:
            table = parents.get((exposure.location.path, exposure.location.start), "")
            for name in exposure.table.split("."):
                table = policy.relations.get((table, name)) or table_name(name)
        secrets = policy.secrets.get(table, set()) - {column_name(name) for name in exposure.removed}
        secrets = {name for name in secrets if "password" in name or "hash" in name or not exposure.is_own}
        if not secrets or (exposure.removed and not exposure.is_relation):
            continue
        claim = inferred(
            DefectClass.AUTHZ,
            200,
            f"{row.title} sends whole {table} rows, {min(secrets)} included",
            f"The response holds every column of {table}, and {min(secrets)} is a credential.",
            "Select the columns that the caller needs.",
            is_firm=exposure.is_relation and table in policy.identities,
        )
        note = f"whole {table} rows are read"
        trace = [*code.calls(exposure.calls[1:]), code.place(exposure.location, note)]
        yield code.finding(
            claim, row, exposure.location, note, [*trace, code.place(exposure.response, "they are sent")]
        )
