"""A route that anyone may call, where its like are guarded."""

import re
from collections.abc import Iterator

from crossguard.review.access.policy import column_name
from crossguard.review.access.rows import Access, Data, From, Row
from crossguard.review.findings import DefectClass, Finding
from crossguard.review.rules.code import Claim
from crossguard.review.rules.inquiry import VERBS, Inquiry, cited, inferred, rows_of

_INBOUND = re.compile(r"(?i)web-?hook")


def unguarded(inquiry: Inquiry) -> Iterator[Finding]:
    row, policy = inquiry.row, inquiry.policy
    if row.verifies_secret or _signs_in(inquiry):
        return
    siblings = inquiry.siblings()
    guarded = _guarded(siblings)
    is_odd = len(guarded) >= 2 and len(guarded) >= 0.75 * len(siblings)
    is_near = len(siblings) == len(inquiry.group())
    for data in sorted(inquiry.queries, key=lambda data: not data.is_write):
        users = rows_of(
            inquiry.others(use for use in policy.uses[data.table] if use.data.is_write or not data.is_write)
        )
        strict = _guarded(users)
        is_rule = bool(strict) and len(strict) >= 0.75 * len(users)
        # `where: { isPublished: true }`, or a test of the row, is how a public route is meant to look.
        is_public = any(c.origin is From.CONSTANT for c in data.conditions) or any(
            not c.is_shared for c in row.checks
        )
        if data.is_write:
            is_inbound = _INBOUND.search(row.pattern) is not None
            is_departure = (
                is_rule
                or is_odd
                or is_inbound
                or _names_owner(inquiry, data)
                or (data.operation != "create" and bool(inquiry.keys(data) and _guarded(policy.rows)))
                or (not users and _writers_are_guarded(inquiry))
            )
        else:
            is_told = data.operation != "create" and not (data.is_used_up or data.is_count or is_public)
            is_departure = is_told and is_rule and (is_odd or policy.is_owned(data.table))
        if is_departure:
            shown = strict or guarded or _guarded(policy.rows) or [row]
            is_common = (is_odd and is_near) or (is_rule and len(strict) >= 2) or not users
            is_firm = (
                is_common
                and not is_public
                and (data.operation in ("update", "delete") or (is_odd and is_near and data.is_write))
            )
            yield inquiry.at_route(
                _claim(inquiry, data, shown, is_firm=is_firm), data, shown[0], "is guarded"
            )
            return
    if is_odd and len(guarded) >= 3 and row.method not in ("GET", "QUERY") and not inquiry.queries:
        yield inquiry.at_route(_claim(inquiry, None, guarded, is_firm=False), None, guarded[0], "is guarded")


def _guarded(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.is_signed_in]


def _signs_in(inquiry: Inquiry) -> bool:
    """It finds or makes an account by something other than its id, as signing up and resetting do."""
    return any(
        (data.table in inquiry.policy.identities and not inquiry.keys(data) and data.operation != "list")
        or any("password" in column_name(column.column) for column in data.written)
        for data in inquiry.queries
    )


def _names_owner(inquiry: Inquiry, data: Data) -> bool:
    owners = inquiry.policy.personal_columns
    return any(
        column.origin is From.CALLER and column_name(column.column) in owners for column in data.written
    )


def _writers_are_guarded(inquiry: Inquiry) -> bool:
    writers = [row for row in inquiry.policy.writers if row is not inquiry.row]
    return len(writers) >= 2 and all(row.access is Access.GUARDED or row.verifies_secret for row in writers)


def _claim(inquiry: Inquiry, data: Data | None, shown: list[Row], *, is_firm: bool) -> Claim:
    title, action = inquiry.row.title, f"{VERBS[data.operation]} {data.table}" if data else "call it"
    if _INBOUND.search(inquiry.row.pattern):
        explanation = f"Anyone can {action} through it, as no signature or token is checked on the way."
        remedy = "Verify the sender's signature first."
        return inferred(
            DefectClass.WEBHOOK,
            345,
            f"{title} acts with no signature checked",
            explanation,
            remedy,
            is_firm=is_firm,
        )
    explanation = f"Anyone can {action}: no guard refuses an anonymous caller, unlike {cited(shown)}."
    remedy = "Put the guard of those routes on this one."
    return inferred(DefectClass.AUTHN, 306, f"{title} has no guard", explanation, remedy, is_firm=is_firm)
