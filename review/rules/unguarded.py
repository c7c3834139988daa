"""A route that anyone may call, where its like are guarded."""

import re
from collections import Counter
from collections.abc import Iterator

from crossguard.review.access.policy import column_name
from crossguard.review.access.rows import Access, Data, From, Row
from crossguard.review.findings import DefectClass, Finding
from crossguard.review.routes.route import is_guard_name
from crossguard.review.rules.code import Claim
from crossguard.review.rules.inquiry import VERBS, Inquiry, cited, inferred, is_change, rows_of

_INBOUND = re.compile(r"(?i)web-?hook")


def unguarded(inquiry: Inquiry) -> Iterator[Finding]:
    row, policy = inquiry.row, inquiry.policy
    if row.verifies_secret or (_signs_in(inquiry) and not _INBOUND.search(row.pattern)):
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
            is_for_staff = all(use.data.rights for use in inquiry.others(policy.uses[data.table]))
            is_alone = strict == users and any(other in strict for other in inquiry.group())
            is_private = is_odd or is_alone or is_for_staff or policy.is_owned(data.table)
            is_departure = is_told and is_rule and is_private
        if is_departure:
            shown = strict or guarded or _guarded(policy.rows) or [row]
            is_common = (is_odd and is_near) or (is_rule and len(strict) >= 2) or not users
            is_firm = (
                is_common
                and row.access is Access.ANONYMOUS
                and not is_public
                and (data.operation in ("update", "delete") or (is_odd and is_near and data.is_write))
            )
            yield inquiry.at_route(
                _claim(inquiry, data, shown, is_firm=is_firm), data, shown[0], "is guarded"
            )
            return
    if is_odd and len(guarded) >= 3 and row.method not in ("GET", "QUERY") and not inquiry.queries:
        yield inquiry.at_route(_claim(inquiry, None, guarded, is_firm=False), None, guarded[0], "is guarded")


def is_left_open(inquiry: Inquiry) -> bool:
    """What was not seen before it stands before its siblings too, and they have a guard besides."""
    row, group = inquiry.row, inquiry.group()
    if (
        row.access is not Access.UNKNOWN
        or row.is_signed_in
        or row.bounds
        or not all(c.is_shared for c in row.checks)
    ):
        return False
    alike = [
        other for other in group if other.access is Access.GUARDED and set(row.unseen) <= set(other.unseen)
    ]
    return len(alike) >= max(2, 0.75 * len(group))


def lacking_step(inquiry: Inquiry) -> Iterator[Finding]:
    """Its siblings are behind something that could not be read, and it is not."""
    row = inquiry.row
    group = [other for other in inquiry.group() if is_change(other) or not is_change(row)]
    counts = Counter(name for other in group for name in other.unseen if is_guard_name(name))
    if any(map(is_guard_name, row.unseen)) or row.verifies_secret or inquiry.policy.privileges(row):
        return
    for name, count in counts.most_common(1):
        if count >= max(2, 0.75 * len(group)) and not _signs_in(inquiry):
            behind = [other for other in group if name in other.unseen]
            claim = inferred(
                DefectClass.AUTHN if row.access is Access.ANONYMOUS else DefectClass.AUTHZ,
                862,
                f"{row.title} lacks {name}, unlike its siblings",
                f"It stands before {cited(behind)}. It could not be read, and by its name is a guard.",
                f"Put {name} on this route too.",
                is_firm=False,
            )
            yield inquiry.at_route(claim, next(iter(inquiry.queries), None), behind[0], f"has {name}")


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
    if inquiry.row.access is Access.UNKNOWN:
        explanation += f" Not seen: {inquiry.row.unseen[0]}."
    remedy = "Put the guard of those routes on this one."
    return inferred(DefectClass.AUTHN, 306, f"{title} has no guard", explanation, remedy, is_firm=is_firm)
