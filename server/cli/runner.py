"""Takes many files through the pipeline: the checks on this thread, the model's reviews beside it."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from crossguard.resolver.parsed import ParsedFile
from crossguard.review.dismissals import still_unused
from crossguard.review.model.reviewer import ModelReviewer, ReviewOptions
from crossguard.review.pipeline import Inspection, Inspector, Skipped, conclude
from crossguard.review.project import Project, is_test
from crossguard.review.report import Outcome
from crossguard.review.scope.scope import Scope
from crossguard.review.scope.views import is_pure_view
from crossguard.server.cli.run import Reviewed
from crossguard.server.cli.terminal import progress

_PRELOAD_BATCH = 64


@dataclass(frozen=True, kw_only=True)
class Plan:
    inspector: Inspector
    targets: Sequence[str]
    budget: int
    options: ReviewOptions
    named: Collection[str] = ()
    """The files that the user asked for one by one."""
    private: Project
    """Its exclusions are never sent. In a review of a change they may be newer than the inspector's."""

    def inspections(self, title: str) -> Iterator[Inspection | Skipped]:
        workspace, project = self.inspector.workspace, self.inspector.project
        with progress(title) as advance:
            for done, path in enumerate(self.targets):
                if done % _PRELOAD_BATCH == 0:
                    upcoming = self.targets[done : done + _PRELOAD_BATCH]
                    workspace.preload(each for each in upcoming if not project.excludes(each))
                advance(done, len(self.targets))
                yield self.inspector.inspect(path, self.budget)

    def needless(self, scope: Scope) -> str | None:
        """Why the model gets this file only when it is named."""
        if scope.target.path in self.named:
            return None
        if is_test(scope.target.path):
            return "it is a test"
        return "it is a view with no logic" if is_pure_view(scope.target) else None

    def forbidden(self, scope: Scope) -> str | None:
        """Why this scope may not leave the machine."""
        if self.inspector.workspace.is_ignored(scope.target.path):
            return "git ignores it"
        private = next(filter(self.private.excludes, scope.files), None)
        return private and f"this change excludes {private}, which the review would send"


def run_checks(plan: Plan) -> tuple[Reviewed, ...]:
    return _settled(plan, [_reviewed(plan, each, None) for each in plan.inspections("Checking")])


def run_with_model(plan: Plan, reviewer: ModelReviewer, concurrency: int) -> tuple[Reviewed, ...]:
    files: list[Reviewed] = []
    waiting: deque[tuple[Inspection, Future[Outcome]]] = deque()

    def collect(down_to: int) -> None:
        while len(waiting) > down_to:
            inspection, review = waiting.popleft()
            files.append(_reviewed(plan, inspection, review.result()))

    pool = ThreadPoolExecutor(concurrency)
    try:
        for inspection in plan.inspections("Reviewing"):
            if isinstance(inspection, Skipped):
                files.append(_reviewed(plan, inspection, None))
            elif reason := plan.needless(inspection.scope):
                files.append(replace(_reviewed(plan, inspection, None), kept_from_model=reason))
            elif reason := plan.forbidden(inspection.scope):
                refusal = Outcome(problems=(f"Not sent to the model: {reason}.",))
                files.append(_reviewed(plan, inspection, refusal))
            else:
                waiting.append((inspection, pool.submit(reviewer.review, inspection.scope, plan.options)))
            # The last reviews are awaited here too, so that the progress bar is still up.
            collect(0 if len(files) + len(waiting) == len(plan.targets) else 2 * concurrency)
    finally:
        plan.options.cancelled.set()
        pool.shutdown(cancel_futures=True)
    return _settled(plan, files)


def _reviewed(plan: Plan, inspection: Inspection | Skipped, model: Outcome | None) -> Reviewed:
    report = conclude(inspection, model)
    return Reviewed(
        path=report.path,
        status=report.status,
        stages=report.stages,
        findings=tuple(sorted(report.findings, key=lambda each: (each.anchor, each.location))),
        problems=report.problems,
        unseen=tuple(replace(item, withheld=(), uses=()) for item in report.unseen),
        unused_dismissals=report.unused_dismissals,
        spending=report.spending,
        is_excluded=plan.inspector.project.excludes(report.path),
    )


def _settled(plan: Plan, files: list[Reviewed]) -> tuple[Reviewed, ...]:
    """In order of path. Only now is it known whether a dismissal serves another target."""
    findings = [finding for file in files for finding in file.findings]
    settled = []
    for file in sorted(files, key=lambda each: each.path):
        if file.unused_dismissals and isinstance(
            target := plan.inspector.workspace.parsed(file.path), ParsedFile
        ):
            file = replace(file, unused_dismissals=still_unused(target, file.unused_dismissals, findings))
        settled.append(file)
    return tuple(settled)
