"""Finds what a change gives to review, by inspecting the files that it may reach on both of its sides."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass

from crossguard.resolver.paths import SOURCE_SUFFIXES, is_within
from crossguard.resolver.workspace import Workspace
from crossguard.review.change.attribution import Baseline, Dismissals
from crossguard.review.change.change import Change, squeezed
from crossguard.review.change.parts import Parts, parts_of
from crossguard.review.change.reach import wiring, within_reach
from crossguard.review.dismissals import Dismissal
from crossguard.review.findings import Finding
from crossguard.review.pipeline import Inspection, Inspector, Skipped

_CONFIGS = (".json", ".jsonc", ".yaml")


@dataclass(frozen=True)
class Impact:
    changed: tuple[str, ...]
    """The TypeScript and JavaScript files that were edited or added."""
    affected: tuple[str, ...]
    """The untouched entry points whose scope, or whose findings by the checks, are no longer the same."""
    baseline: Baseline
    new_dismissals: tuple[Dismissal, ...]


def assess(
    inspector: Inspector,
    change: Change,
    budget: int,
    places: Sequence[str] = ("",),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Impact:
    """The workspace is left with the change applied.

    `places` are files and folders. They keep what lies in them, and whatever their own edits reach.
    """
    workspace = inspector.workspace
    if not change.after:
        return Impact((), (), Baseline(change, ()), ())

    def is_chosen(path: str) -> bool:
        return any(is_within(path, place) for place in places)

    sources = [path for path, source in change.after.items() if source and path.endswith(SOURCE_SUFFIXES)]
    reached = _reach(workspace, change, is_chosen)
    changed = sorted(path for path in sources if is_chosen(path) or path in reached)
    entries = _entry_points(inspector, sorted(reached - change.after.keys()))
    earlier_dismissals = Dismissals(workspace, change.before)
    earlier_findings: list[Finding] = []
    earlier_outlines = {}
    old_versions = [path for path in map(change.earlier_path, changed) if change.before[path]]
    total = len(old_versions) + 2 * len(entries)
    for done, path in enumerate((*old_versions, *entries), 1):
        inspection = inspector.inspect(path, budget)
        earlier_outlines[path] = _outline(inspection)
        earlier_findings += inspection.checks.findings if isinstance(inspection, Inspection) else ()
        progress(done, total)

    change.apply(workspace)
    workspace.index()
    affected = []
    for done, path in enumerate(entries, total - len(entries) + 1):
        if _outline(inspector.inspect(path, budget)) != earlier_outlines[path]:
            affected.append(path)
        progress(done, total)
    dismissals = Dismissals(workspace, change.after).added_since(earlier_dismissals, change)
    return Impact(tuple(changed), tuple(affected), Baseline(change, earlier_findings), tuple(dismissals))


def _reach(workspace: Workspace, change: Change, is_chosen: Callable[[str], bool]) -> set[str]:
    """On both sides of the change. The workspace is left at the earlier one."""
    edits_config = any(path.endswith(_CONFIGS) for path in change.after)

    def reach(edited: Mapping[str, Parts]) -> set[str]:
        chosen = {path: parts for path, parts in edited.items() if is_chosen(path)}
        others = within_reach(workspace, edited) if len(chosen) < len(edited) else ()
        return within_reach(workspace, chosen).union(filter(is_chosen, others))

    def parts() -> dict[str, Parts]:
        workspace.preload(path for path in change.after if path.endswith(SOURCE_SUFFIXES))
        return {path: parts_of(workspace, path) for path in change.after}

    change.revert(workspace)
    earlier_parts = parts()

    change.apply(workspace)
    workspace.index()
    reached = reach({path: earlier_parts[path] for path, source in change.after.items() if source})
    later_parts, later_wiring = parts(), wiring(workspace) if edits_config else {}

    change.revert(workspace)
    workspace.index()
    edited = {path: later_parts[path] for path, source in change.before.items() if source}
    for path, links in wiring(workspace).items() if edits_config else ():
        if later_wiring.get(path, links) != links:
            edited[path] = frozenset()
    return reached | reach(edited)


def _entry_points(inspector: Inspector, paths: Collection[str]) -> list[str]:
    wanted = [
        path for path in paths if path.endswith(SOURCE_SUFFIXES) and not inspector.project.excludes(path)
    ]
    inspector.workspace.preload(wanted)
    return list(filter(inspector.is_entry, wanted))


def _outline(inspection: Inspection | Skipped) -> Hashable:
    """Equal on both sides if a review would see the same code, in whatever place and layout."""
    if isinstance(inspection, Skipped):
        return None
    scope = inspection.scope
    code = frozenset(
        hash(squeezed(scope.files[piece.path].source.lines(piece.start, piece.end))) for piece in scope.slices
    )
    gaps = frozenset((item.symbol, item.reason) for item in scope.unseen if item.direct)
    findings = frozenset((each.id, each.reliability) for each in inspection.checks.findings)
    return code, gaps, findings
