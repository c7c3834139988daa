"""Finds what in the map a finding was made of, and asks the mend of its kind."""

from collections.abc import Sequence

from crossguard.review.access.rows import Access, Ref, Row
from crossguard.review.findings import Finding, Origin, Place
from crossguard.review.fixes.awaiting import await_check
from crossguard.review.fixes.decisions import copy_condition, copy_guards
from crossguard.review.fixes.patch import NoFix, Proposal
from crossguard.review.fixes.shell import split_command
from crossguard.review.fixes.sql import bind_values
from crossguard.review.flow.events import Fault
from crossguard.review.libraries.rows import Hazard
from crossguard.review.rules.code import Code

_NOT_AWAITED, _NO_GUARD, _NO_OWNER = 696, 306, 639
_HAZARDS: dict[int | None, Hazard] = {89: Hazard.SQL, 78: Hazard.SHELL}
"""A finding's kind is told by its CWE."""


def may_have_fix(finding: Finding) -> bool:
    is_of_kind = finding.cwe in (*_HAZARDS, _NOT_AWAITED, _NO_GUARD, _NO_OWNER)
    return is_of_kind and finding.origin is Origin.CHECK and finding.dismissal is None


def is_decision(finding: Finding) -> bool:
    return finding.cwe in (_NO_GUARD, _NO_OWNER)


def propose(code: Code, rows: Sequence[Row], finding: Finding) -> Proposal:
    if finding.cwe in _HAZARDS:
        return _for_flow(code, rows, finding)
    if finding.cwe == _NOT_AWAITED:
        for lapse in (lapse for row in rows for lapse in row.lapses):
            if lapse.fault is Fault.NOT_AWAITED and _is_at(code, lapse.location, finding.location):
                return await_check(code, lapse, rows)
    elif finding.guard and finding.cwe == _NO_GUARD:
        own = (row for row in rows if _is_at(code, row.location, finding.location))
        guarded = (row for row in rows if row.access is Access.GUARDED)
        siblings = (row for row in guarded if _is_at(code, row.guards[-1].location, finding.guard))
        if (row := next(own, None)) and (sibling := next(siblings, None)):
            return copy_guards(code, row, sibling)
    elif finding.guard:
        uses = [(row, data) for row in rows for data in row.data]
        loose = (
            data for _, data in uses if not data.is_tied and _is_at(code, data.location, finding.location)
        )
        tied = (use for use in uses if use[1].is_tied and _is_at(code, use[1].location, finding.guard))
        if (data := next(loose, None)) and (scoped := next(tied, None)):
            return copy_condition(code, data, *scoped)
    raise NoFix("no other route shows what this one lacks")


def _for_flow(code: Code, rows: Sequence[Row], finding: Finding) -> Proposal:
    hazard = _HAZARDS[finding.cwe]
    flows = [flow for row in rows for flow in row.flows if flow.hazard is hazard]
    for flow in flows:
        is_reached = any(_is_at(code, flow.sink, place) for place in finding.places)
        if is_reached and any(
            ref and _is_at(code, ref, finding.location) for ref in (flow.sink, flow.splice)
        ):
            together = [flow, *(other for other in flows if other.sink == flow.sink)]
            return (bind_values if hazard is Hazard.SQL else split_command)(code, together)
    raise NoFix("the caller chooses more than a value. Choose it from a list of those allowed")


def _is_at(code: Code, ref: Ref, place: Place) -> bool:
    if ref.path != place.path:
        return False
    own = code.place(ref)
    return (own.line, own.column, own.end_column) == (place.line, place.column, place.end_column)
