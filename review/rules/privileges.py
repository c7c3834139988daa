"""A route that asks for no right, where its siblings do."""

import re
from collections import defaultdict
from collections.abc import Iterator

from crossguard.review.access.policy import HIGH_RIGHT, rights_of, role_tests
from crossguard.review.access.rows import Access, Data, From, Row
from crossguard.review.findings import DefectClass, Finding
from crossguard.review.flow.conditions import is_id
from crossguard.review.flow.facts import Requires
from crossguard.review.rules.inquiry import VERBS, Inquiry, cited, inferred, is_change, rows_of

_LOOKING = re.compile(r"(?i)\b(read|view|list)\b")
_MANY = 6
"""So many routes must ask for a right, before all that change data are expected to."""


def weaker_guard(inquiry: Inquiry) -> Iterator[Finding]:
    row, changes = inquiry.row, is_change(inquiry.row)
    yield from _weaker_branches(inquiry)
    if any(_is_personal(data) for data in inquiry.queries):
        return
    own = rights_of(row)
    for touched, found, fewest, least_share in _circles(inquiry):
        siblings = [other for other in found if other.is_signed_in and _entrance(other) & _entrance(row)]
        # What this route shares with all of them, such as a test that the account is active, sets none apart.
        special = (own - own.intersection(*map(rights_of, siblings))) if siblings else own
        special -= inquiry.policy.universal
        if not siblings or (
            special and not (changes and all(_is_to_look(right, inquiry) for right in special))
        ):
            continue
        strict = _sharing_a_check(siblings, own)
        share = len(strict) / len(siblings)
        if len(strict) >= fewest and share >= least_share:
            is_tested = bool(own - inquiry.policy.universal) or _tests_relation(row)
            is_close = fewest < _MANY and row.access is Access.GUARDED
            is_clear = changes and touched is not None and len(strict) >= 2 and share >= 0.75
            yield _finding(inquiry, touched, strict, is_firm=is_close and is_clear and not is_tested)
            return


def _tests_relation(row: Row) -> bool:
    """One that middleware tests for only some callers is not this route's own."""
    relations = (guard for guard in row.guards if guard.requires is Requires.RELATION)
    is_tested = any(not (guard.is_partial and guard.location in row.steps) for guard in relations)
    # An id that is tied with no owner in the write's own condition was tied by a test.
    writes = [data for data in row.data if data.is_write and data.is_tied and not data.is_shared]
    return is_tested or any(all(c.origin is not From.IDENTITY for c in data.conditions) for data in writes)


def _is_to_look(right: tuple[str, ...], inquiry: Inquiry) -> bool:
    """By its words, or because the other routes that ask for it only read."""
    if any(map(HIGH_RIGHT.search, right)):
        return False
    others = [other for other in inquiry.group() if right in rights_of(other)]
    return any(map(_LOOKING.search, right)) or (len(others) >= 2 and not any(map(is_change, others)))


def _sharing_a_check(siblings: list[Row], own: frozenset[tuple[str, ...]]) -> list[Row]:
    """The most of them that go through one piece of code, or ask for one right, which this route lacks."""
    sharing: defaultdict[object, dict[int, Row]] = defaultdict(dict)
    for other in siblings:
        for test in (test for test in role_tests(other) if test.detail not in own):
            for mark in (test.definition, *test.detail):
                sharing[mark][id(other)] = other
    return list(max(sharing.values(), key=len, default={}).values())


def _circles(inquiry: Inquiry) -> Iterator[tuple[Data | None, list[Row], int, float]]:
    """The routes that it may be held against, nearest first, with how many of them make a rule."""
    writes = [data for data in inquiry.queries if data.is_write]
    row = inquiry.row
    yield (
        None,
        [
            other
            for other in inquiry.policy.groups[row.group]
            if other.handler == row.handler and other is not row
        ],
        1,
        1,
    )
    if not is_change(row):
        shown = next((data for data in inquiry.queries if not data.is_used_up), None)
        readers = [other for other in inquiry.siblings() if not is_change(other)]
        yield shown, readers, 2, 0.8 if inquiry.queries else 1
        return
    shown = writes[0] if writes else None
    group = [other for other in inquiry.siblings() if is_change(other)]
    writers = rows_of(
        u for d in writes[:1] for u in inquiry.others(inquiry.policy.uses[d.table]) if u.data.is_write
    )
    for circle in (writers, group):
        yield shown, circle, 2, 0.5
        yield shown, circle, 1, 1
    if writes:
        yield shown, [other for other in inquiry.policy.writers if other is not inquiry.row], _MANY, 0.5


def _finding(inquiry: Inquiry, data: Data | None, strict: list[Row], *, is_firm: bool) -> Finding:
    own = rights_of(inquiry.row)
    names = (g.symbol for g in strict[0].guards if g.requires is Requires.ROLE and g.detail not in own)
    name = next(names, "inline")
    action = f"{VERBS[data.operation]} {data.table}" if data else "call it"
    lack = "less than" if own - inquiry.policy.universal else "no role, unlike"
    claim = inferred(
        DefectClass.AUTHZ,
        862,
        f"{inquiry.row.title} requires {lack} its siblings",
        f"Any signed-in user can {action}, while {cited(strict)} ask for a role.",
        "Put the same check on this route." if name == "inline" else f"Put {name} on this route too.",
        is_firm=is_firm,
    )
    return inquiry.at_route(claim, data, strict[0], "asks for a role")


def _entrance(row: Row) -> set[str]:
    """Routes for an API key and routes for a session have different callers."""
    first = next((guard for guard in row.guards if not guard.is_partial), None)
    return {first.definition.path, first.symbol} - {"inline"} if first else {""}


def _is_personal(data: Data) -> bool:
    """Anyone may change what is theirs alone, and make something for themselves alone."""
    owners = [c for c in data.written if is_id(c.column) and c.origin is not From.CONSTANT]
    is_made = data.operation == "create" and bool(owners) and all(column.is_self for column in owners)
    wider = {c.column for c in data.conditions if c.origin is From.IDENTITY and not c.is_self}
    is_own = any(c.is_self and "." not in c.column and c.column not in wider for c in data.conditions)
    return data.is_write and (is_made or is_own)


def _weaker_branches(inquiry: Inquiry) -> Iterator[Finding]:
    """One handler that picks its work by an `action`, and asks for a role before most of its writes."""
    writes = {data.calls[:2] or (data.location,): data for data in inquiry.queries if data.is_write}
    shared = set.intersection(*(set(data.rights) for data in writes.values())) if writes else set()
    weak = [data for data in writes.values() if shared.issuperset(data.rights)]
    if len(writes) - len(weak) < max(_MANY, 2 * len(weak)):
        return
    for data in (data for data in weak if not _is_personal(data)):
        claim = inferred(
            DefectClass.AUTHZ,
            862,
            f"One branch of {inquiry.row.title} requires no role, unlike the others",
            f"Any signed-in user can {VERBS[data.operation]} {data.table} through it.",
            "Put the check of the other branches on this one.",
            is_firm=False,
        )
        yield inquiry.at_query(claim, data, "no role was asked for on the way here", None)
