"""Credentials in a response."""

import re
from collections.abc import Iterator

from crossguard.review.access.policy import column_name
from crossguard.review.access.rows import Access, Exposure
from crossguard.review.findings import DefectClass, Finding
from crossguard.review.flow.labels import is_secret_name
from crossguard.review.flow.tables import table_name
from crossguard.review.rules.code import Claim
from crossguard.review.rules.inquiry import Inquiry, inferred

_GRAVE = re.compile(r"(?i)secret|password|private")


def exposures(inquiry: Inquiry) -> Iterator[Finding]:
    code, row = inquiry.code, inquiry.row
    for exposure in row.exposures if row.kind != "page" else ():
        claim = _of_row(inquiry, exposure) if exposure.table else _of_setting(inquiry, exposure)
        if claim:
            note = f"{exposure.column} is read" if exposure.column else "whole rows are read"
            trace = [*code.calls(exposure.calls[1:]), code.place(exposure.location, note)]
            trace.append(code.place(exposure.response, "this is sent"))
            yield code.finding(claim, row, exposure.location, note, trace)


def _of_setting(inquiry: Inquiry, exposure: Exposure) -> Claim | None:
    row, name = inquiry.row, exposure.column
    if inquiry.policy.privileges(row):
        return None
    return inferred(
        DefectClass.AUTHZ,
        200,
        f"{row.title} sends the setting {name}",
        f"The response holds the value of {name}, which by its name is a credential of the deployment.",
        "Send only whether it is set.",
        is_firm=row.access is Access.ANONYMOUS and _GRAVE.search(name) is not None,
    )


def _of_row(inquiry: Inquiry, exposure: Exposure) -> Claim | None:
    policy, row, table = inquiry.policy, inquiry.row, exposure.table
    if exposure.is_relation:
        start = exposure.location.path, exposure.location.start
        table = next((d.table for d in row.data if (d.location.path, d.location.start) == start), "")
        for name in exposure.table.split("."):
            table = policy.relations.get((table, name)) or table_name(name)
    is_own = exposure.is_own and not exposure.is_relation
    known = {name for name in policy.secrets[table] if "password" in name or "hash" in name or not is_own}
    # Whoever may ask for a row may be meant to see its tokens, but hardly those of what hangs on it.
    is_meant = is_own or row.verifies_secret or (row.is_signed_in and not exposure.is_relation)
    secrets = (known | (set() if is_meant else policy.tokens[table])) - set(
        map(column_name, exposure.removed)
    )
    if exposure.column:
        column = column_name(exposure.column)
        # Nobody is meant to see the password of another's account.
        is_account = table in policy.subjects or table.endswith("user")
        is_foreign = is_account and not (is_own or row.verifies_secret)
        secrets &= {column} if (is_foreign and "password" in column) or not is_meant else set()
    if not secrets or (any(map(is_secret_name, exposure.removed)) and not exposure.is_relation):
        return None
    name = exposure.column or min(secrets & known or secrets)
    return inferred(
        DefectClass.AUTHZ,
        200,
        f"{row.title} sends {name} of {table}"
        if exposure.column
        else f"{row.title} sends whole {table} rows, {name} included",
        f"The response holds {name}, which is a credential.",
        "Select the columns that the caller needs.",
        is_firm=exposure.is_relation and table in policy.identities and name in known,
    )
