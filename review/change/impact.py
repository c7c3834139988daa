"""Finds what a change gives to review, by inspecting the files that it may reach on both of its sides."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from crossguard.resolver.paths import SOURCE_SUFFIXES, has_no_suffix, is_within
from crossguard.resolver.source import Source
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


@dataclass(frozen=True)
class _Seen:
    """What the inspection of one file came to on one side of the change."""

    path: str
    outline: Hashable
    findings: tuple[Finding, ...]


Sharing = Callable[[Callable[[Sequence[str]], list[_Seen]], Sequence[str]], Iterable[_Seen]]
"""Applies some work to all of a list of files, perhaps in batches on several cores."""


def assess(
    inspector: Inspector,
    change: Change,
    budget: int,
    places: Sequence[str] = ("",),
    share: Sharing = lambda work, paths: work(paths),
) -> Impact:
    """The workspace is left with the change applied.

    `places` are files and folders. They keep what lies in them, and whatever their own edits reach.
    """
    workspace = inspector.workspace
    if not change.after:
        return Impact((), (), Baseline(change, (), ()), ())

    def is_chosen(path: str) -> bool:
        return any(is_within(path, place) for place in places)

    def see(paths: Sequence[str]) -> list[_Seen]:
        workspace.preload(paths)
        return [_seen(path, inspector.inspect(path, budget)) for path in paths]

    def see_if_wanted(paths: Sequence[str]) -> list[_Seen]:
        workspace.preload(paths)
        return see([path for path in paths if path in change.before or inspector.is_entry(path)])

    def is_reviewed(path: str) -> bool:
        return workspace.is_source(path) and not inspector.project.excludes(path)

    reached = _reach(workspace, change, is_chosen)
    sources = [path for path, source in change.after.items() if source and _is_code(source)]
    changed = sorted(path for path in sources if is_chosen(path) or path in reached)
    old_versions = [path for path in map(change.earlier_path, changed) if change.before[path]]
    candidates = sorted(filter(is_reviewed, (*old_versions, *reached.difference(change.after))))
    earlier = {each.path: each for each in share(see_if_wanted, candidates)}
    earlier_dismissals = Dismissals(workspace, change.before)

    change.apply(workspace)
    workspace.index()
    later = list(share(see, sorted(earlier.keys() - change.after.keys())))
    affected = sorted(each.path for each in later if each.outline != earlier[each.path].outline)
    is_merge = bool(change.other_parents)
    flawed = [
        path
        for path in changed
        if is_merge or ((seen := earlier.get(change.earlier_path(path))) and seen.findings)
    ]
    later += share(see, flawed)
    dismissals = list(Dismissals(workspace, change.after).added_since(earlier_dismissals, change))
    others = []
    for other in change.other_parents:
        other.revert(workspace)
        workspace.index()
        old_flows = _flows(share(see, sorted({other.earlier_path(flow.target) for flow in _flows(later)})))
        others.append(Baseline(other, old_flows, _flows(later)))
        old_dismissals = Dismissals(workspace, other.before)
        other.apply(workspace)
        workspace.index()
        added = set(Dismissals(workspace, other.after).added_since(old_dismissals, other))
        dismissals = [dismissal for dismissal in dismissals if dismissal in added]
    baseline = Baseline(change, _flows(earlier.values()), _flows(later), others)
    return Impact(tuple(changed), tuple(affected), baseline, tuple(dismissals))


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


def _is_code(source: Source) -> bool:
    return source.is_node_program if has_no_suffix(source.path) else source.path.endswith(SOURCE_SUFFIXES)


def _flows(files: Iterable[_Seen]) -> list[Finding]:
    return [flow for file in files for flow in file.findings]


def _seen(path: str, inspection: Inspection | Skipped) -> _Seen:
    """Two outlines are equal if a review would see the same code, in whatever place and layout."""
    if isinstance(inspection, Skipped):
        return _Seen(path, None, ())
    scope, findings = inspection.scope, inspection.checks.findings
    code = frozenset(
        hash(squeezed(scope.files[piece.path].source.lines(piece.start, piece.end))) for piece in scope.slices
    )
    gaps = frozenset((item.symbol, item.reason) for item in scope.unseen if item.direct)
    return _Seen(
        path, (code, gaps, frozenset((row.flow, row.level, row.reliability) for row in findings)), findings
    )
