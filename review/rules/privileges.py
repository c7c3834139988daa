"""A route that asks for no right, where its siblings do."""

from collections.abc import Iterator

from crossguard.review.access.policy import column_name, rights_of
from crossguard.review.access.rows import Access, Data, From, Row
from crossguard.review.findings import DefectClass, Finding
from crossguard.review.flow.facts import Requires
from crossguard.review.rules.inquiry import VERBS, Inquiry, cited, inferred, rows_of


def weaker_guard(inquiry: Inquiry) -> Iterator[Finding]:
    row, is_change = inquiry.row, _is_change(inquiry.row)
    if any(map(_is_own_row, inquiry.queries)) or not (inquiry.queries or is_change):
        return
    writes = [data for data in inquiry.queries if data.is_write]
    group = [other for other in inquiry.siblings() if other.access is Access.GUARDED]
    choices: list[tuple[Data | None, list[Row]]] = []
    for data in writes[:1]:
        uses = inquiry.others(inquiry.policy.uses[data.table])
        choices.append(
            (data, rows_of(use for use in uses if use.data.is_write and use.row.access is Access.GUARDED))
        )
    shown = writes[0] if writes else next((data for data in inquiry.queries if not data.is_used_up), None)
    choices.append((shown, [other for other in group if _is_change(other) or not is_change]))
    for touched, found in choices:
        # What this route shares with all of them, such as a test that the account is active, sets none apart.
        own = rights_of(row)
        siblings = [other for other in found if _entrance(other) == _entrance(row)]
        if not siblings or own - own.intersection(*map(rights_of, siblings)) & inquiry.policy.privileges(row):
            continue
        strict = [other for other in siblings if rights_of(other) - own]
        share = len(strict) / len(siblings)
        if (len(strict) >= 2 and share >= (0.5 if is_change else 0.8)) or (is_change and share == 1):
            is_tested = any(
                guard.requires is Requires.RELATION and not guard.is_partial for guard in row.guards
            )
            is_firm = (
                is_change and touched is not None and len(strict) >= 2 and share >= 0.75 and not is_tested
            )
            yield _finding(inquiry, touched, strict, is_firm=is_firm)
            return


def _finding(inquiry: Inquiry, data: Data | None, strict: list[Row], *, is_firm: bool) -> Finding:
    own = rights_of(inquiry.row)
    name = next(g.symbol for g in strict[0].guards if g.requires is Requires.ROLE and g.detail not in own)
    action = f"{VERBS[data.operation]} {data.table}" if data else "call it"
    claim = inferred(
        DefectClass.AUTHZ,
        862,
        f"{inquiry.row.title} requires no role, unlike its siblings",
        f"Any signed-in user can {action}, while {cited(strict)} ask for a role.",
        "Put the same check on this route." if name == "inline" else f"Put {name} on this route too.",
        is_firm=is_firm,
    )
    return inquiry.at_route(claim, data, strict[0], "asks for a role")


def _entrance(row: Row) -> str:
    """Routes for an API key and routes for a session have different callers."""
    return next((guard.definition.path for guard in row.guards if not guard.is_partial), "")


def _is_change(row: Row) -> bool:
    is_writing = any(data.is_write and not data.is_shared for data in row.data)
    return is_writing or row.method in ("PUT", "PATCH", "DELETE", "MUTATION")


def _is_own_row(data: Data) -> bool:
    """Anyone may change what is theirs alone."""
    names = {column_name(c.column) for c in data.conditions if c.origin is From.IDENTITY}
    return data.is_write and not names.isdisjoint(("id", "userid", "user"))
