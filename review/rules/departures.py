"""Finds the route that departs from its application's own rules."""

from collections.abc import Iterator

from crossguard.review.access.rows import Access
from crossguard.review.findings import Finding
from crossguard.review.flow.facts import Requires
from crossguard.review.rules.columns import mass_assignments
from crossguard.review.rules.exposures import exposures
from crossguard.review.rules.ids import unchecked_ids
from crossguard.review.rules.inquiry import Inquiry
from crossguard.review.rules.ownership import foreign_rows
from crossguard.review.rules.privileges import weaker_guard
from crossguard.review.rules.unguarded import is_left_open, lacking_step, unguarded


def departures(inquiry: Inquiry) -> Iterator[Finding]:
    row = inquiry.row
    # Whoever holds a machine's secret acts for every owner.
    is_machine = bool(row.guards) and all(guard.requires is Requires.SECRET for guard in row.guards)
    found = list(unguarded(inquiry)) if row.access is Access.ANONYMOUS or is_left_open(inquiry) else []
    yield from found or lacking_step(inquiry)
    yield from mass_assignments(inquiry)
    if not is_machine:
        yield from foreign_rows(inquiry)
        yield from unchecked_ids(inquiry, inquiry.reported)
    if row.is_signed_in and not is_machine:
        yield from weaker_guard(inquiry)
    yield from exposures(inquiry)
