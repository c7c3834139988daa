"""A query that gives the caller another owner's rows."""

import re
from collections import Counter
from collections.abc import Iterator

from crossguard.review.access.policy import Use, column_name
from crossguard.review.access.rows import Access, Data, From
from crossguard.review.findings import DefectClass, Finding
from crossguard.review.flow.conditions import is_id
from crossguard.review.flow.labels import is_secret_name
from crossguard.review.rules.inquiry import VERBS, Inquiry, cited, inferred, rows_of

_STAFF = re.compile(r"(?i)admin|super|staff|root")


def foreign_rows(inquiry: Inquiry) -> Iterator[Finding]:
    row, policy = inquiry.row, inquiry.policy
    picked = [d for d in inquiry.queries if not (d.is_identity or d.is_count or d.operation == "create")]
    loose = [data for data in picked if not (data.is_tied or _reads_back(inquiry, data))]
    done = inquiry.reported
    for data in sorted(loose, key=lambda data: (not data.is_write, data.is_used_up)):
        keys = {key.key for key in inquiry.keys(data)}
        others = _peers(inquiry, data)
        scoped = [use for use in others if use.data.is_tied]
        if keys & done or not _is_foreign(inquiry, data, scoped, others):
            continue
        done |= keys
        is_rule = bool(scoped) and len(rows_of(scoped)) >= 0.5 * len(rows_of(others))
        # That only its author may delete a post says nothing of who may read it.
        is_private = not data.is_used_up and any(not use.data.is_write for use in scoped)
        is_harmful = (data.is_write or is_private) and data.table not in policy.identities
        # A right that is asked for on the way may be one to every owner's rows.
        rights = set(data.rights) & policy.privileges(row)
        is_plain = not data.has_holes and not any(_STAFF.search(word) for right in rights for word in right)
        more = [
            other for other in loose if other is not data and keys & {key.key for key in inquiry.keys(other)}
        ]
        yield _finding(
            inquiry,
            data,
            scoped,
            more,
            is_firm=is_rule and is_harmful and is_plain and row.access is Access.GUARDED,
        )
    if not done and row.is_signed_in:
        yield from _widely_scoped(inquiry, [data for data in picked if data.is_tied])


def _reads_back(inquiry: Inquiry, data: Data) -> bool:
    """It looks for the row that the route makes: to refuse a double, or to answer with it."""
    made = (other for other in inquiry.queries if (other.operation, other.table) == ("create", data.table))
    keys = {column.key for other in made for column in other.written if column.key}
    return not data.is_write and any(c.key in keys and not is_id(c.column) for c in data.conditions)


def _peers(inquiry: Inquiry, data: Data) -> list[Use]:
    """Staff may see every row, unless other routes that ask for a right are scoped."""
    policy = inquiry.policy
    others = inquiry.others(policy.picks(data.table))
    if not policy.privileges(inquiry.row) or inquiry.is_scoped:
        return others
    return others if any(use.data.is_tied and policy.privileges(use.row) for use in others) else []


def _is_foreign(inquiry: Inquiry, data: Data, scoped: list[Use], others: list[Use]) -> bool:
    row, policy = inquiry.row, inquiry.policy
    is_staff = bool(policy.privileges(row)) and not inquiry.is_scoped
    if not row.is_signed_in:
        is_public = any(c.origin is From.CONSTANT for c in data.conditions) or any(
            not c.is_shared for c in row.checks
        )
        is_felt = data.is_write or not data.is_used_up
        return bool(inquiry.keys(data) and scoped) and is_felt and not (is_public or row.verifies_secret)
    if inquiry.keys(data):
        is_person = data.table in policy.identities and not data.is_write and data.is_used_up
        return not is_person and (
            bool(scoped) or (not is_staff and bool(policy.owner_columns.get(data.table)))
        )
    names = [c.column for c in data.conditions if c.origin is From.CALLER and not is_secret_name(c.column)]
    if data.operation == "read" and len(names) == 1 == len(data.conditions):
        # A slug or a name picks a row too, but is often meant to be public.
        is_told = not (data.is_used_up or is_staff or data.table in policy.identities)
        return is_told and 0 < len(scoped) == len(others)
    is_derived = any(c.origin is From.ROW or c.column == "?" for c in data.conditions)
    is_listing = data.operation == "list" and not (data.is_used_up or is_derived or is_staff)
    return is_listing and len(rows_of(scoped)) >= 2 and len(scoped) >= 0.8 * len(others)


def _personal(inquiry: Inquiry, data: Data) -> set[str]:
    names = {column_name(c.column) for c in data.conditions if c.origin is From.IDENTITY}
    return names & inquiry.policy.owner_columns[data.table]


def _widely_scoped(inquiry: Inquiry, tied: list[Data]) -> Iterator[Finding]:
    """It is tied to the caller's team, where the other routes tie the table to the caller themselves."""
    for data in tied:
        is_picked = any(c.origin is From.CHECKED and c.key and c.column == "id" for c in data.conditions)
        parents = [c for c in data.conditions if c.origin is From.CHECKED and c.column != "id"]
        if not is_picked or not parents or _personal(inquiry, data) or inquiry.policy.privileges(inquiry.row):
            continue
        others = [use for use in inquiry.others(inquiry.policy.picks(data.table)) if use.data.is_tied]
        counts = Counter(name for use in others for name in _personal(inquiry, use.data))
        for name, count in counts.most_common(1):
            if count >= max(2, 0.4 * len(others)) and name not in {column_name(c.column) for c in parents}:
                scoped = [use for use in others if name in _personal(inquiry, use.data)]
                yield _finding(inquiry, data, scoped, [], is_firm=False)
                return


def _finding(inquiry: Inquiry, data: Data, scoped: list[Use], more: list[Data], *, is_firm: bool) -> Finding:
    code, known = inquiry.code, inquiry.policy.owner_columns[data.table]
    conditions = sorted(
        (c for use in scoped for c in use.data.conditions), key=lambda c: c.origin is not From.IDENTITY
    )
    owners = [
        c.column
        for c in conditions
        if c.origin in (From.IDENTITY, From.CHECKED) and column_name(c.column) in known
    ]
    owner = next(iter(owners), None) or min(known or ["owner"])
    key = next((c.column for c in (*inquiry.keys(data), *data.conditions) if c.key), None)
    how = (
        f"who knows another owner's {key} can {VERBS[data.operation]} that row"
        if key
        else "is sent every owner's rows"
    )
    rule = f"{cited(rows_of(scoped))} ties it to the caller" if scoped else f"the table has a column {owner}"
    who = "A signed-in caller" if inquiry.row.is_signed_in else "A caller"
    claim = inferred(
        DefectClass.TENANT,
        639,
        f"{code.symbol(data.location)} gives the caller any {data.table} row, whatever its {owner}",
        f"{who} {how}: no check of ownership was found, though {rule}.",
        f"Add {owner} to the condition, taken from the caller's identity.",
        is_firm=is_firm,
    )
    guard = code.place(scoped[0].data.location, f"scoped by {owner}") if scoped else None
    note = (
        f"the row is selected by {key} alone" if key and not data.is_tied else "no condition names the owner"
    )
    return inquiry.at_query(claim, data, note, guard, more)
