"""Finds the route that departs from its application's own rules."""

from collections.abc import Iterator

from crossguard.review.access.policy import Policy
from crossguard.review.access.rows import Access, Row
from crossguard.review.findings import Finding
from crossguard.review.flow.facts import Requires
from crossguard.review.rules.code import Code
from crossguard.review.rules.columns import exposures, mass_assignments
from crossguard.review.rules.inquiry import Inquiry
from crossguard.review.rules.ownership import foreign_rows
from crossguard.review.rules.privileges import weaker_guard
from crossguard.review.rules.unguarded import unguarded


class Departures:
    def __init__(self, code: Code, policy: Policy) -> None:
        self._code = code
        self._policy = policy

    def findings(self, row: Row) -> Iterator[Finding]:
        inquiry = Inquiry(self._code, self._policy, row)
        # Whoever holds a machine's secret acts for every owner.
        is_machine = bool(row.guards) and all(guard.requires is Requires.SECRET for guard in row.guards)
        if row.access is Access.ANONYMOUS:
            yield from unguarded(inquiry)
        if not is_machine:
            yield from foreign_rows(inquiry)
        if row.access is Access.GUARDED and not is_machine:
            yield from weaker_guard(inquiry)
        yield from mass_assignments(inquiry)
        yield from exposures(inquiry)
