"""The one pipeline behind the editor, the command line and the bench.

`Inspector.inspect` does the part that needs the workspace: the scope and the checks. A model can then take
its time over the inspection's scope, on any thread, and `conclude` puts the two together.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Gap
from crossguard.resolver.parsed import DeferredFile, ParsedFile
from crossguard.resolver.source import Obstacle, Unreadable
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Row
from crossguard.review.change.attribution import Baseline, Losses
from crossguard.review.checker import Checker
from crossguard.review.dismissals import apply_dismissals, undismissed
from crossguard.review.findings import Finding
from crossguard.review.known import KnownFlows, with_likeness
from crossguard.review.merging import grouped_by_call, grouped_by_cause, merge_with_checks
from crossguard.review.project import Project
from crossguard.review.report import FileReport, Outcome, Stage, Status
from crossguard.review.roles import is_left_alone
from crossguard.review.scope.asking import WorkspaceSupplier
from crossguard.review.scope.blind_spots import blind_spots, unread_imports
from crossguard.review.scope.builder import ScopeBuilder
from crossguard.review.scope.overview import Routes
from crossguard.review.scope.scope import DEFAULT_BUDGET, Scope

LEFT_ALONE = "Not checked: it is a test, a script or generated code that the application does not load."


@dataclass(frozen=True)
class Checked:
    target: ParsedFile
    checks: Outcome
    files: Mapping[str, ParsedFile]
    """Those that the findings point into."""
    known: KnownFlows = field(default_factory=KnownFlows)

    def within(self, scope: Scope) -> "Inspection":
        return Inspection(scope, self.checks, {**self.files, **scope.files}, known=self.known)


@dataclass(frozen=True)
class Inspection:
    scope: Scope
    checks: Outcome
    files: Mapping[str, ParsedFile]
    """Those of the scope, and those that the checks' findings point into."""
    is_scoped: bool = True
    """If not, the scope has no slices, and only names what the checks could not read."""
    known: KnownFlows = field(default_factory=KnownFlows)


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


class Inspector:
    """Shares the work on one file with the next, and keeps it through edits that it does not depend on."""

    def __init__(
        self,
        workspace: Workspace,
        project: Project,
        checkpoint: Callable[[], None] = lambda: None,
        checker: Checker | None = None,
    ) -> None:
        """`checkpoint` is called often. If it raises, this inspector must be dropped.

        Inspectors of one workspace may share a `checker`, and with it the map.
        """
        self.workspace = workspace
        self.project = project
        self._checkpoint = checkpoint
        self._revision = workspace.revision
        self.checker = checker or Checker(workspace, checkpoint, library=project.library)
        self._known_routes = Routes((), lambda _: ())
        self._start_afresh()

    def scope(self, path: str, budget: int = DEFAULT_BUDGET) -> Scope | Skipped:
        target = self._target(path)
        return target if isinstance(target, Skipped) else self._scope(target, budget)

    def check(self, path: str) -> Checked | Skipped:
        target = self._target(path)
        return target if isinstance(target, Skipped) else self._checked(target)

    def _checked(self, target: ParsedFile) -> Checked:
        checks = Outcome() if is_left_alone(self.workspace, target.path) else self.checker.check(target)
        known = self.project.known.near(checks.findings, self.exists)
        return Checked(target, checks, self.files_of(checks.findings), known)

    def exists(self, path: str) -> bool:
        source = self.workspace.source(path)
        return not (isinstance(source, Unreadable) and source.obstacle is Obstacle.MISSING)

    def flows(self) -> list[Finding]:
        """Those of every file that is checked."""
        judged = self.checker.map
        targets = sorted(filter(self._is_checked, judged.targets()))
        return [flow for target in targets for flow in judged.findings(target)]

    def files_of(self, findings: Iterable[Finding]) -> dict[str, ParsedFile]:
        named = {place.path for row in findings for place in (*row.places, row.guard) if place}
        return {path: file for path in named if isinstance(file := self.workspace.parsed(path), ParsedFile)}

    def inspect(self, path: str, budget: int = DEFAULT_BUDGET) -> Inspection | Skipped:
        checked = self.check(path)
        if isinstance(checked, Skipped):
            return checked
        return checked.within(self._scope(checked.target, budget))

    def inspect_without_scope(self, path: str) -> Inspection | Skipped:
        """For a run that shows no code to a model."""
        glance = None if self._is_private(path) else self.workspace.glance(path)
        checked = self._checked(glance) if isinstance(glance, DeferredFile) else self.check(path)
        if isinstance(checked, Skipped):
            return checked
        target = checked.target
        unseen = (*blind_spots(self.workspace, target), *unread_imports(self.workspace, target))
        return replace(checked.within(Scope(target, (), unseen, {path: target})), is_scoped=False)

    def routes(self) -> Sequence[Row]:
        """The map, without the routes whose handlers are excluded."""
        return [row for row in self.checker.map.rows if not self.project.excludes(row.handler.path)]

    def is_entry(self, path: str) -> bool:
        """Whether the file defines a handler of requests, a tool or an action."""
        return bool(self.checker.map.handled_in(path))

    def reaching(self, *paths: str) -> Sequence[str]:
        """The other files whose routes are declared in these or run code of them, sorted.

        Their findings are the ones that can lie there. Files that are not reviewed are left out.
        """
        targets = self.checker.map.targets_through(set(paths)).difference(paths)
        return sorted(target for target in targets if not self.project.excludes(target))

    def _scope(self, target: ParsedFile, budget: int) -> Scope:
        supplier = WorkspaceSupplier(self.workspace, self._routes, self._is_private)
        return self._scopes.build(target, self._routes(), budget).supplied_by(supplier)

    def _routes(self) -> Routes:
        """None until the first map is made, which the editor does not wait for."""
        if not self.checker.is_ready:
            return Routes((), lambda _: ())
        if (judged := self.checker.map).rows is not self._known_routes.rows:
            self._known_routes = Routes(judged.rows, judged.touching)
        return self._known_routes

    def _is_private(self, path: str) -> bool:
        return self.project.excludes(path) or self.workspace.is_ignored(path)

    def _is_checked(self, path: str) -> bool:
        return not self.project.excludes(path) and not is_left_alone(self.workspace, path)

    def _target(self, path: str) -> ParsedFile | Skipped:
        self._catch_up()
        if self.project.excludes(path):
            return Skipped(path, "it is excluded in .crossguard.toml")
        if self.workspace.is_ignored(path):
            return Skipped(path, "it is ignored by git")
        target = self._linker.target(path)
        return Skipped(path, target.detail) if isinstance(target, Gap) else target

    def _catch_up(self) -> None:
        if self._revision != self.workspace.revision:
            edited = self.workspace.edited_since(self._revision)
            self._revision = self.workspace.revision
            if edited is None or not self._linker.outlives(edited):
                self._start_afresh()

    def _start_afresh(self) -> None:
        self._linker: Linker = Linker(self.workspace, self._checkpoint)
        self._scopes = ScopeBuilder(self._linker, self._is_private)


def conclude(
    inspection: Inspection | Skipped, model: Outcome | None = None, baseline: Baseline | None = None
) -> FileReport:
    """`model` is None if no model review was asked for, and `baseline` outside a change.

    Each flow is held against the dismissals, the base and the known flows before flows are grouped.
    """
    if isinstance(inspection, Skipped):
        return FileReport(inspection.path, Status.SKIPPED, problems=(f"Not reviewed: {inspection.reason}.",))
    has_model = model is not None
    scope, checks, model = inspection.scope, inspection.checks, model or Outcome()
    losses = baseline.losses if baseline else Losses((), {})
    flows = (*checks.findings, *(lost for lost in losses.findings if lost.target == scope.target.path))
    judged, unused = apply_dismissals(
        (*flows, *(with_likeness(row, inspection.files) for row in model.findings)),
        scope.target,
        {**losses.files, **inspection.files},
        has_model=Stage.MODEL in model.stages,
    )
    if baseline:
        judged = tuple(replace(row, is_introduced=baseline.is_introduced(row)) for row in judged)
    judged = inspection.known.marked(judged)
    findings = grouped_by_cause(
        merge_with_checks(grouped_by_call(judged[: len(flows)]), judged[len(flows) :])
    )
    untraced, unused = undismissed(checks.untraced, scope.target, unused)
    problems = (*checks.problems, *(item.problem for item in untraced), *model.problems)
    is_alone = not checks.stages and not checks.problems
    is_blind = any(item.degrades if has_model else item.degrades_checks for item in scope.unseen)
    if is_alone and not has_model:
        status, problems = Status.SKIPPED, (LEFT_ALONE,)
    elif model.has_failed:
        status = Status.ERROR
    elif is_blind or problems or any(finding.hinges_on for finding in findings):
        status = Status.DEGRADED
    else:
        status = Status.COMPLETE
    stages = (*([Stage.SCOPE] if inspection.is_scoped else []), *checks.stages, *model.stages)
    return FileReport(
        scope.target.path, status, stages, findings, problems, scope, unused, model.spending, is_alone, judged
    )
