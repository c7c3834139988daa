"""The one pipeline behind the editor, the command line and the bench.

`Inspector.inspect` does the part that needs the workspace: the scope and the checks. A model can then take
its time over the inspection's scope, on any thread, and `conclude` puts the two together.
"""

from dataclasses import dataclass

from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.source import Unreadable
from crossguard.resolver.workspace import Workspace
from crossguard.review.checks.checker import Checker
from crossguard.review.project import Project
from crossguard.review.report import FileReport, Outcome, Stage, Status
from crossguard.review.scope.builder import ScopeBuilder
from crossguard.review.scope.scope import DEFAULT_BUDGET, Scope


@dataclass(frozen=True)
class Inspection:
    scope: Scope
    checks: Outcome


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


class Inspector:
    """Shares the work on one file with the next, for as long as the workspace stays as it is."""

    def __init__(self, workspace: Workspace, project: Project) -> None:
        self.workspace = workspace
        self.project = project
        self._start_afresh()

    def scope(self, path: str, budget: int = DEFAULT_BUDGET) -> Scope | Skipped:
        if self._revision != self.workspace.revision:
            self._start_afresh()
        if self.project.excludes(path):
            return Skipped(path, "it is excluded in .crossguard.toml")
        target = self.workspace.parsed(path)
        if isinstance(target, Unreadable):
            return Skipped(path, target.detail)
        return self._scopes.build(target, budget)

    def inspect(self, path: str, budget: int = DEFAULT_BUDGET) -> Inspection | Skipped:
        scope = self.scope(path, budget)
        if isinstance(scope, Skipped):
            return scope
        return Inspection(scope, self._checker.check(scope.target))

    def _start_afresh(self) -> None:
        self._revision = self.workspace.revision
        linker = Linker(self.workspace)
        self._scopes = ScopeBuilder(linker, self.project)
        self._checker = Checker(linker)


def conclude(inspection: Inspection | Skipped, model: Outcome | None = None) -> FileReport:
    """`model` is None if no model review was asked for."""
    if isinstance(inspection, Skipped):
        return FileReport(inspection.path, Status.SKIPPED, problems=(f"Not reviewed: {inspection.reason}.",))
    scope, checks, model = inspection.scope, inspection.checks, model or Outcome()
    findings = (*checks.findings, *model.findings)
    problems = (*checks.problems, *model.problems)
    if model.has_failed:
        status = Status.ERROR
    elif scope.is_degraded or problems or any(finding.hinges_on for finding in findings):
        status = Status.DEGRADED
    else:
        status = Status.COMPLETE
    stages = (Stage.SCOPE, *checks.stages, *model.stages)
    return FileReport(scope.target.path, status, stages, findings, problems, scope, spending=model.spending)
