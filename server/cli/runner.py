"""Takes many files through the pipeline: the checks alone, or with the model's reviews."""

import gc
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import is_within
from crossguard.review.dismissals import still_unused
from crossguard.review.libraries.declared import quieting
from crossguard.review.pipeline import Inspection, Skipped
from crossguard.review.report import Outcome
from crossguard.review.scope.scope import Scope
from crossguard.review.store.forks import collector_paused
from crossguard.server.cli.callers import with_callers
from crossguard.server.cli.plan import Plan
from crossguard.server.cli.run import Run
from crossguard.server.cli.terminal import progress
from crossguard.server.comparison import Comparison
from crossguard.server.project_file import PROJECT_FILE
from crossguard.server.reviewed import Reviewed, reviewed
from crossguard.server.service import Service
from crossguard.server.wording import counted


def run_checks(plan: Plan) -> tuple[Reviewed, ...]:
    if plan.targets:
        # The progress bar has a thread, and a process that has threads cannot fork safely.
        with collector_paused():
            plan.inspector.routes()
            # The map lives to the end, so the collector would only search it in vain.
            gc.freeze()
    files = []
    with progress("Checking") as advance:
        advance(0, len(plan.targets))
        for inspection in plan.checks(plan.targets):
            files.append(reviewed_in(plan, inspection, None))
            advance(len(files), len(plan.targets))
    return settled(plan, files)


def run_with_model(plan: Plan, service: Service) -> tuple[Reviewed, ...]:
    root, concurrency = plan.inspector.workspace.root, service.settings.concurrency
    files: list[Reviewed] = []
    waiting: deque[tuple[Inspection, Future[Outcome]]] = deque()
    # This thread has the workspace, except while it waits. Then a reviewer can be given what it asks for.
    turn = threading.Lock()

    def at_workspace(work: Callable[[], Scope]) -> Scope:
        with turn:
            return work()

    options = replace(plan.options, at_workspace=at_workspace)

    def collect(down_to: int) -> None:
        advance(len(files), len(plan.targets))
        while len(waiting) > down_to:
            inspection, review = waiting.popleft()
            turn.release()
            try:
                wait([review])
            finally:
                turn.acquire()
            files.append(reviewed_in(plan, inspection, review.result()))
            advance(len(files), len(plan.targets))

    with progress("Reviewing") as advance, ThreadPoolExecutor(concurrency) as pool, turn:
        try:
            for inspection in plan.inspections(plan.targets):
                if isinstance(sent := for_model(plan, inspection), Inspection):
                    waiting.append((sent, pool.submit(service.review, root, sent.scope, options, plan.base)))
                else:
                    files.append(sent)
                collect(2 * concurrency)
            collect(0)
        finally:
            plan.options.cancelled.set()
            pool.shutdown(cancel_futures=True)
    return settled(plan, files)


def with_declarations(run: Run, plan: Plan) -> Run:
    """Like a dismissal, what the repository says of its own code is shown to whoever reads the report."""
    if not (declared := quieting(plan.inspector.project.library)):
        return run
    count = counted(len(declared), "declaration")
    return replace(
        run, notes=(*run.notes, f"{count} in {PROJECT_FILE} can quiet findings: {', '.join(declared)}.")
    )


def with_change(run: Run, plan: Plan, comparison: Comparison) -> Run:
    """Adds what the change was compared with, and the parts of it that could not be read."""
    reasons = dict.fromkeys(
        comparison.absent, "it lies outside the sparse checkout, and this clone lacks its content"
    )
    reasons |= {
        path: why
        for path, why in comparison.unread.items()
        if any(is_within(path, place) for place in plan.named)
    }
    unread = [reviewed(comparison.project, Skipped(path, reason)) for path, reason in reasons.items()]
    files = tuple(sorted((*run.files, *unread), key=lambda file: file.path))
    notes = (*comparison.notes, *run.notes)
    return replace(run, files=files, base=comparison.base, impact=plan.impact, notes=notes)


def for_model(plan: Plan, inspection: Inspection | Skipped) -> Inspection | Reviewed:
    """What may be sent of it, or else its report."""
    if isinstance(inspection, Skipped):
        return reviewed_in(plan, inspection, None)
    if reason := plan.needless(inspection.scope):
        return replace(reviewed_in(plan, inspection, None), kept_from_model=reason)
    if isinstance(sent := plan.sendable(inspection), Skipped):
        return reviewed_in(plan, inspection, Outcome(problems=(f"Not sent to the model: {sent.reason}.",)))
    return sent


def reviewed_in(plan: Plan, inspection: Inspection | Skipped, model: Outcome | None) -> Reviewed:
    return reviewed(plan.inspector.project, inspection, model, plan.impact.baseline if plan.impact else None)


def settled(plan: Plan, files: list[Reviewed]) -> tuple[Reviewed, ...]:
    """In order of path. Only now is it known whether a dismissal serves another target."""
    files, others = with_callers(plan, files)
    findings = [*others, *(finding for file in files for finding in file.findings)]
    done = []
    for file in sorted(files, key=lambda each: each.path):
        if file.unused_dismissals and isinstance(
            target := plan.inspector.workspace.parsed(file.path), ParsedFile
        ):
            file = replace(file, unused_dismissals=still_unused(target, file.unused_dismissals, findings))
        done.append(file)
    return tuple(done)
