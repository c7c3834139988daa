"""Which files a run of `crossguard review` takes, and what of them may go to a model."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path

from crossguard.review.change.blame import blamed_place
from crossguard.review.change.change import Change
from crossguard.review.change.impact import Impact, assess
from crossguard.review.findings import Finding, Place
from crossguard.review.known import KnownFlows
from crossguard.review.model.options import ReviewOptions
from crossguard.review.pipeline import Inspection, Inspector, Skipped
from crossguard.review.project import Project
from crossguard.review.scope.scope import Scope
from crossguard.server.assembly import open_workspace
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.opening import collecting_rarely, index, project_at
from crossguard.server.cli.paths import source_files
from crossguard.server.comparison import Comparison, earlier_texts
from crossguard.server.privacy import Privacy
from crossguard.server.targets import why_needless

_PRELOAD_BATCH = 64


@dataclass(frozen=True, kw_only=True)
class Plan:
    inspector: Inspector
    privacy: Privacy
    """It may keep more from the model than the `inspector` excludes."""
    base: Project | None
    """The project before the change under review."""
    targets: Sequence[str]
    budget: int
    options: ReviewOptions
    named: Collection[str]
    """The paths that the user gave."""
    change: Change | None
    impact: Impact | None

    def inspections(self, paths: Sequence[str]) -> Iterator[Inspection | Skipped]:
        return (self.inspector.inspect(path, self.budget) for path in self._preloaded(paths))

    def checks(self, paths: Sequence[str]) -> Iterator[Inspection | Skipped]:
        """With no scopes."""
        self.inspector.workspace.find_intact(filterfalse(self.inspector.project.excludes, paths))
        return map(self.inspector.inspect_without_scope, self._preloaded(paths))

    def _preloaded(self, paths: Sequence[str]) -> Iterator[str]:
        workspace, project = self.inspector.workspace, self.inspector.project
        for done, path in enumerate(paths):
            if done % _PRELOAD_BATCH == 0:
                upcoming = paths[done : done + _PRELOAD_BATCH]
                wanted = (coming for coming in upcoming if not project.excludes(coming))
                workspace.preload(coming for coming in wanted if not workspace.is_intact(coming))
            yield path

    def shown_at(self, finding: Finding) -> Place:
        """At its call, or if a change has introduced it, at a line of that change."""
        if not (finding.is_introduced and self.change and self.impact):
            return finding.anchor
        read = self.impact.causes.get(finding.target, ())
        return blamed_place(finding, self.change, self.inspector.workspace, read)

    def needless(self, scope: Scope) -> str | None:
        """Why the model gets this file only when it is named."""
        return None if scope.target.path in self.named else why_needless(scope.target)

    def sendable(self, inspection: Inspection) -> Inspection | Skipped:
        """With a scope that holds nothing private. Skipped if the target itself is."""
        scope = self.privacy.sendable(inspection.scope)
        if isinstance(scope, Skipped):
            return scope
        return replace(inspection, scope=scope, files={**inspection.files, **scope.files})


@contextmanager
def planned(
    root: Path,
    places: Sequence[str],
    comparison: Comparison | None,
    budget: int,
    *,
    is_deep: bool,
    known: KnownFlows | None = None,
) -> Iterator[Plan]:
    """`known` takes the place of the project's baseline."""
    current = project_at(root)
    project = comparison.project if comparison else current
    project = project if known is None else replace(project, known=known)
    with collecting_rarely(), open_workspace(root, project) as workspace:
        yield plan_for(Inspector(workspace, project), places, comparison, budget, is_deep=is_deep)


def plan_for(
    inspector: Inspector, places: Sequence[str], comparison: Comparison | None, budget: int, *, is_deep: bool
) -> Plan:
    """A comparison stays laid over the workspace."""
    workspace, root = inspector.workspace, inspector.workspace.root
    options = ReviewOptions(notes=inspector.project.notes, is_deep=is_deep)
    workspace.admit(comparison.tracked if comparison else ())
    base = comparison.project if comparison else None
    privacy = Privacy(root, base)
    if comparison is None:
        impact, targets = None, source_files(workspace, places)
        if not targets:
            where = ", ".join(str(root / place) for place in places)
            raise Failure(f"No TypeScript or JavaScript file in {where}, ignored ones aside.")
        index(workspace)
    else:
        for path, source in comparison.unlike_disk.items():
            workspace.overlay(path, source)
        if comparison.change.after:
            index(workspace)
        impact = assess(inspector, comparison.change, places)
        targets = sorted((*impact.changed, *impact.affected))
        options = replace(options, before=earlier_texts(comparison.change, privacy))
    return Plan(
        inspector=inspector,
        privacy=privacy,
        base=base,
        targets=targets,
        budget=budget,
        options=options,
        named=places,
        change=comparison.change if comparison else None,
        impact=impact,
    )
