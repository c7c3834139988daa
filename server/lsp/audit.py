"""Finds the dismissals that match nothing. One at a defect may serve any file that leads there."""

from collections import deque
from collections.abc import Generator

from crossguard.review.dismissals import dismissals_in, still_unused
from crossguard.review.pipeline import conclude
from crossguard.server.lsp.callers import CallerSearch
from crossguard.server.lsp.events import Wording
from crossguard.server.lsp.examiner import Examiner
from crossguard.server.lsp.snapshot import Recall, Snapshot

USERS_LIMIT = 100
"""With more direct and indirect users than this, a dismissal gets the benefit of the doubt."""

Audit = Generator[None, None, frozenset[Wording]]


def audit_dismissals(
    examiner: Examiner, snapshot: Snapshot, search: CallerSearch, budget: int, recall: Recall | None
) -> Audit:
    """Pauses after each file that it inspects, and returns the dismissals that no other file needs."""
    if snapshot.scope is None:
        return frozenset()
    target = snapshot.scope.target
    unused = conclude(snapshot.inspection).unused_dismissals
    seen, pending = {snapshot.path}, deque([snapshot.path])
    while unused and pending:
        # A route that calls through an interface imports nothing of this file.
        for user in (*(search.reaching or ()), *examiner.workspace.users(pending.popleft())):
            if user in seen or not unused:
                continue
            if len(seen) > USERS_LIMIT:
                return frozenset()
            seen.add(user)
            pending.append(user)
            other = examiner.draft(user)
            if recall:
                other = examiner.complete(other, budget, recall)
            report = conclude(other.inspection, other.recalled.outcome if other.recalled else None)
            unused = still_unused(target, unused, report.findings)
            yield
    lines = {place.line for place in unused}
    return frozenset((each.name, each.reason) for each in dismissals_in(target) if each.place.line in lines)
