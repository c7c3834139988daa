"""Finds what a change gives to review: the files that it edits or affects, and what its routes have lost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from crossguard.resolver.paths import SOURCE_SUFFIXES, has_no_suffix, is_within
from crossguard.resolver.source import Source
from crossguard.review.change.attribution import Baseline, Losses
from crossguard.review.change.base_routes import BaseRoutes
from crossguard.review.change.change import Change
from crossguard.review.change.difference import difference
from crossguard.review.dismissals import Dismissal
from crossguard.review.judged_map import numbered
from crossguard.review.pipeline import Inspector
from crossguard.review.rules.losses import MapChange


@dataclass(frozen=True)
class Impact:
    changed: tuple[str, ...]
    """The TypeScript and JavaScript files that were edited or added."""
    affected: tuple[str, ...]
    """The untouched files whose routes read changed code, or whose findings are no longer the same."""
    baseline: Baseline
    new_dismissals: tuple[Dismissal, ...]
    routes: MapChange = field(default_factory=MapChange)
    base_routes: BaseRoutes = field(default_factory=BaseRoutes)
    """Empty unless a route has lost protection."""
    causes: Mapping[str, set[str]] = field(default_factory=dict)
    """For each target, the edited files that its routes read."""


def assess(inspector: Inspector, change: Change, places: Sequence[str] = ("",)) -> Impact:
    """The workspace is left with the change applied.

    `places` are files and folders. They keep what lies in them, and whatever their own edits reach.
    """
    if not change.after:
        return Impact((), (), Baseline(change, (), ()), ())
    own = difference(inspector, change)
    routes, lost = own.comparison.summary(), list(own.comparison.findings())
    dismissals, others = own.new_dismissals, []
    for parent in change.other_parents:
        # What one side of a merge already has is not the merge's work.
        other = difference(inspector, parent)
        others.append(Baseline(parent, other.earlier_flows, other.later_flows))
        also_lost = {finding.id for finding in other.comparison.findings()}
        lost = [finding for finding in lost if finding.id in also_lost]
        dismissals = [dismissal for dismissal in dismissals if dismissal in other.new_dismissals]

    def is_chosen(path: str) -> bool:
        return any(is_within(path, place) for place in places)

    # A barrel or a config alters a route that runs none of its code, so any edit may be the cause.
    is_any_chosen = any(map(is_chosen, change.after))
    causes = {finding.target: set[str]() for finding in lost} | dict(own.causes)
    reached = {
        path
        for path, edits in causes.items()
        if is_chosen(path) or (any(map(is_chosen, edits)) if edits else is_any_chosen)
    }
    sources = (path for path, source in change.after.items() if source and _is_code(source))
    changed = sorted(path for path in sources if is_chosen(path) or path in reached)
    affected = sorted(
        path for path in reached.difference(change.after) if not inspector.project.excludes(path)
    )
    losses = Losses(numbered(lost), inspector.files_of(lost))
    baseline = Baseline(change, own.earlier_flows, own.later_flows, others, losses)
    base_routes = own.base_routes if lost else BaseRoutes()
    return Impact(tuple(changed), tuple(affected), baseline, tuple(dismissals), routes, base_routes, causes)


def _is_code(source: Source) -> bool:
    return source.is_node_program if has_no_suffix(source.path) else source.path.endswith(SOURCE_SUFFIXES)
