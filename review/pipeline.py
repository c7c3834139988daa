"""The one pipeline behind the editor, the command line and the bench.

`Inspector.inspect` does the part that needs the workspace: the scope and the checks. A model can then take
its time over the inspection's scope, on any thread, and `conclude` puts the two together.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Gap
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.workspace import Workspace
from crossguard.review.change.attribution import Baseline
from crossguard.review.change.reach import dependents
from crossguard.review.checks.checker import Checker
from crossguard.review.dismissals import apply_dismissals, undismissed
from crossguard.review.merging import grouped_by_call, merge_with_checks
from crossguard.review.project import Project
from crossguard.review.report import FileReport, Outcome, Stage, Status
from crossguard.review.roles import is_left_alone
from crossguard.review.scope.builder import ScopeBuilder
from crossguard.review.scope.scope import DEFAULT_BUDGET, Scope, UnseenReason

LEFT_ALONE = "Not checked: it is a test, a script or generated code that the application does not load."


@dataclass(frozen=True)
class Checked:
    target: ParsedFile
    checks: Outcome
    files: Mapping[str, ParsedFile]
    """Those that the findings point into."""

    def within(self, scope: Scope) -> "Inspection":
        return Inspection(scope, self.checks, {**self.files, **scope.files})


@dataclass(frozen=True)
class Inspection:
    scope: Scope
    checks: Outcome
    files: Mapping[str, ParsedFile]
    """Those of the scope, and those that the checks' findings point into."""


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


class Inspector:
    """Shares the work on one file with the next, and keeps it through edits that it does not depend on."""

    def __init__(
        self, workspace: Workspace, project: Project, checkpoint: Callable[[], None] = lambda: None
    ) -> None:
        """`checkpoint` is called often. If it raises, this inspector must be dropped."""
        self.workspace = workspace
        self.project = project
        self._checkpoint = checkpoint
        self._revision = workspace.revision
        self._start_afresh()

    def scope(self, path: str, budget: int = DEFAULT_BUDGET) -> Scope | Skipped:
        target = self._target(path)
        return target if isinstance(target, Skipped) else self._scopes.build(target, budget)

    def check(self, path: str) -> Checked | Skipped:
        target = self._target(path)
        if isinstance(target, Skipped):
            return target
        checks = Outcome() if is_left_alone(self.workspace, path) else self._checker.check(target)
        named = {
            place.path
            for each in checks.findings
            for place in (each.location, each.guard, *each.trace)
            if place
        }
        files = {path: file for path in named if isinstance(file := self._linker.target(path), ParsedFile)}
        return Checked(target, checks, files)

    def inspect(self, path: str, budget: int = DEFAULT_BUDGET) -> Inspection | Skipped:
        checked = self.check(path)
        if isinstance(checked, Skipped):
            return checked
        return checked.within(self._scopes.build(checked.target, budget))

    def survey(self, path: str, budget: int = DEFAULT_BUDGET) -> Inspection | Skipped:
        """A quicker `inspect` for the checks alone: it has no slices, and only the direct unseen items."""
        checked = self.check(path)
        if isinstance(checked, Skipped):
            return checked
        return checked.within(self._scopes.survey(checked.target, budget))

    def is_entry(self, path: str) -> bool:
        """Whether the file defines a handler of requests, a tool or an action."""
        self._catch_up()
        file = self._linker.target(path)
        return isinstance(file, ParsedFile) and bool(self._checker.entries(file))

    def reaching(self, *paths: str) -> Sequence[str]:
        """The other files whose entry points may reach code in these, sorted. It answers from the index.

        Their findings are the ones that can lie there. Files that are not reviewed are left out.
        """
        self._catch_up()
        users = dependents(self._linker.apart(), paths)
        return sorted(user for user in users if not self.project.excludes(user) and self.is_entry(user))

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
        self._scopes = ScopeBuilder(self._linker, self.project)
        self._checker = Checker(self._linker)


def conclude(
    inspection: Inspection | Skipped, model: Outcome | None = None, baseline: Baseline | None = None
) -> FileReport:
    """`model` is None if no model review was asked for, and `baseline` outside a change.

    Each flow is held against the dismissals and the baseline before flows are grouped.
    """
    if isinstance(inspection, Skipped):
        return FileReport(inspection.path, Status.SKIPPED, problems=(f"Not reviewed: {inspection.reason}.",))
    has_model = model is not None
    scope, checks, model = inspection.scope, inspection.checks, model or Outcome()
    judged, unused = apply_dismissals(
        (*checks.findings, *model.findings),
        scope.target,
        inspection.files,
        has_model=Stage.MODEL in model.stages,
    )
    if baseline:
        judged = tuple(replace(row, is_introduced=baseline.is_introduced(row)) for row in judged)
    flows = len(checks.findings)
    findings = merge_with_checks(grouped_by_call(judged[:flows]), judged[flows:])
    untraced, unused = undismissed(checks.untraced, scope.target, unused)
    problems = (*checks.problems, *(item.problem for item in untraced), *model.problems)
    is_alone = not checks.stages and not checks.problems
    # The budget binds only a model.
    is_blind = any(
        item.direct and (has_model or item.reason is not UnseenReason.OVER_BUDGET) for item in scope.unseen
    )
    if is_alone and not has_model:
        status, problems = Status.SKIPPED, (LEFT_ALONE,)
    elif model.has_failed:
        status = Status.ERROR
    elif is_blind or problems or any(finding.hinges_on for finding in findings):
        status = Status.DEGRADED
    else:
        status = Status.COMPLETE
    stages = (Stage.SCOPE, *checks.stages, *model.stages)
    return FileReport(
        scope.target.path, status, stages, findings, problems, scope, unused, model.spending, is_alone
    )
