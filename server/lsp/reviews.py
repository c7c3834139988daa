"""Model reviews: which ones are wanted and allowed, and running them on other threads."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from crossguard.review.model.faults import Halt
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.reviewer import ModelReviewer
from crossguard.review.report import Outcome
from crossguard.review.roles import is_test
from crossguard.review.scope.scope import DEFAULT_BUDGET, Scope
from crossguard.review.scope.views import is_pure_view
from crossguard.server.assembly import open_reviewer
from crossguard.server.consent import has_consent
from crossguard.server.lsp.analysis import Options
from crossguard.server.lsp.client import Client
from crossguard.server.lsp.consent_prompt import ConsentPrompt
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.scheduler import Job, Pace, Scheduler
from crossguard.server.lsp.snapshot import Depth, Recall, Review, Snapshot
from crossguard.server.lsp.target import Target
from crossguard.server.project_file import PROJECT_FILE, exclusions_are_known, load_project
from crossguard.server.settings import Settings

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
    folder: Folder
    target: Target
    depth: Depth = Depth.PLAIN
    saved: Snapshot | None = None
    """What a save asks to have reviewed, whatever is typed after it. Without it, the latest."""


class Reviews:
    """`reviewed` hands over a result; `changed` says that a state which the editor shows may have changed."""

    def __init__(
        self,
        client: Client,
        folders: Callable[[], list[Folder]],
        reviewed: Callable[[Folder, str, Review], None],
        changed: Callable[[], None],
    ) -> None:
        self.settings = Settings()
        self.scheduler: Scheduler[Order] = Scheduler(time.monotonic, _pace(self.settings))
        self._client, self._folders, self._reviewed, self._changed = client, folders, reviewed, changed
        self._prompt = ConsentPrompt(client, self._after_answer)
        self._reviewer: ModelReviewer | None = None
        self._recall: Recall | None = None
        self._told: Halt | None = None
        self._timer: asyncio.TimerHandle | None = None

    @property
    def has_model(self) -> bool:
        return self._reviewer is not None

    @property
    def halt(self) -> Halt | None:
        return self._reviewer.halt if self._reviewer else None

    def is_asking(self, folder: Folder) -> bool:
        return self._prompt.is_open(folder.root, self.settings.model)

    def configure(self, settings: Settings) -> None:
        before, self.settings = self.settings, settings
        self.scheduler.pace = _pace(settings)
        if (settings.model, settings.cache_megabytes) != (before.model, before.cache_megabytes):
            self._reviewer = open_reviewer(settings) if settings.model.api_key else None
            self._recall = partial(_recall, self._reviewer) if self._reviewer else None
            self._told = None
        if not self.has_model or settings.model.base_url != before.model.base_url:
            self.scheduler.cancel(lambda _: True)
        if not settings.review_on_save:
            self.scheduler.cancel(lambda job: job.is_automatic)
        for folder in self._folders():
            self.prepare(folder)
        self.start_due()

    def prepare(self, folder: Folder) -> None:
        """Reads the consent afresh, because `crossguard trust` can give it or take it back at any time."""
        folder.has_consent = self.has_model and has_consent(folder.root, self.settings.model.base_url)
        recall = self._recall if folder.has_consent else None
        reviews_saves = self.has_model and self.settings.review_on_save
        folder.analysis.configure(Options(self.settings.scope_budget, recall, reviews_saves))

    def after_saves(self, folder: Folder, target: Target, saves: frozenset[str]) -> None:
        """Queues the saved file, and an open one whose review the save has made stale."""
        snapshot = target.snapshot
        was_reviewed = bool(target.review or target.failure) and target.path in folder.buffers
        if snapshot is None or not (target.path in saves or (was_reviewed and saves & target.disturbers)):
            return
        if self.why_not_on_save(folder, snapshot):
            return
        file = folder.root / target.path
        running = self.scheduler.running_for(file)
        is_under_way = (
            running and running.work.saved and running.work.saved.fingerprint == snapshot.fingerprint
        )
        is_done = target.review and target.is_review_current and not target.review.outcome.problems
        if is_under_way or is_done:
            self.scheduler.cancel(
                lambda job: job.file == file and job.is_automatic and not (is_under_way and job is running)
            )
            return
        if not self._has_consent(folder):
            self._prompt.ask_once(folder.root, self.settings.model)
        if folder.has_consent or self.is_asking(folder):
            self.scheduler.after_save(file, Order(folder, target, saved=snapshot))

    def why_not_on_save(self, folder: Folder, snapshot: Snapshot) -> str | None:
        if not self.has_model:
            return "no model set up"
        if snapshot.scope is None or snapshot.is_private:
            return "ignored files are never sent"
        if not folder.are_exclusions_known:
            return f"nothing is sent until {PROJECT_FILE} is mended"
        if not self.settings.review_on_save:
            return "the model reviews on demand"
        if folder.is_index_cancelled:
            return "without an index, the model reviews on demand"
        if folder.is_stray:
            return "outside a workspace, the model reviews on demand"
        if is_test(snapshot.path):
            return "the model reviews tests on demand"
        if is_pure_view(snapshot.scope.target):
            return "the model reviews views on demand"
        return (
            "while some code does not parse, the model reviews on demand" if snapshot.is_half_typed else None
        )

    def request(self, folder: Folder, targets: list[Target], depth: Depth) -> None:
        if self._reviewer is None:
            return self._client.inform(
                "Only the checks ran. For a model review, set ANTHROPIC_API_KEY or api_key."
            )
        self._reviewer.resume()
        self._told = None
        folder.analysis.resume_indexing()
        if not self._has_consent(folder):
            self._prompt.ask(folder.root, self.settings.model)
        for target in targets:
            running = self.scheduler.running_for(file := folder.root / target.path)
            if not (running and not running.is_automatic and running.work.depth is depth):
                self.scheduler.on_demand(file, Order(folder, target, depth))
        return self.start_due()

    def cancel(self, chooses: Callable[[Order], bool] = lambda _: True) -> int:
        cancelled = self.scheduler.cancel(lambda job: chooses(job.work))
        self.start_due()
        return len(cancelled)

    def start_due(self) -> None:
        while jobs := self.scheduler.start_due(_is_ready):
            for job in jobs:
                self._start(job)
        if self._timer:
            self._timer.cancel()
        delay = self.scheduler.delay()
        self._timer = None if delay is None else asyncio.get_running_loop().call_later(delay, self.start_due)
        self._changed()

    def _has_consent(self, folder: Folder) -> bool:
        self.prepare(folder)
        return folder.has_consent

    def _after_answer(self) -> None:
        refused = [
            each for each in self._folders() if not self._has_consent(each) and not self.is_asking(each)
        ]
        self.cancel(lambda order: order.folder in refused)

    def _start(self, job: Job[Order]) -> None:
        order = job.work
        snapshot = order.saved or order.target.snapshot
        assert snapshot is not None and self._reviewer is not None
        obstacle = self._obstacle(order.folder, snapshot)
        if obstacle or snapshot.scope is None:
            if not job.is_automatic:
                self._client.inform(f"{snapshot.path} was not sent for review: {obstacle}.")
            return self.scheduler.finish(job)
        scope = snapshot.scope
        if order.depth is Depth.WIDENED:
            scope = scope.widened_within(max(self.settings.scope_budget, DEFAULT_BUDGET))
        options = ReviewOptions(
            notes=snapshot.notes, is_deep=order.depth is Depth.DEEP, cancelled=job.cancelled
        )
        progress = self._client.start_progress("Reviewing", lambda: self.cancel(lambda each: each is order))
        progress.report(snapshot.path)

        def finish(done: "asyncio.Future[Outcome]") -> None:
            progress.end()
            is_halted = self.halt is not None
            self._finish(job, Review(scope, snapshot.fingerprint, order.depth, done.result(), is_halted))

        running = asyncio.get_running_loop().run_in_executor(None, _review, self._reviewer, scope, options)
        return running.add_done_callback(finish)

    def _obstacle(self, folder: Folder, snapshot: Snapshot) -> str | None:
        """A job can wait for minutes, so what allowed it is checked again just before anything is sent."""
        if not self._has_consent(folder):
            return "there is no consent"
        if snapshot.is_private:
            return "it is ignored or excluded"
        if snapshot.scope is None:
            return "it was skipped"
        if not exclusions_are_known(folder.root):
            return f"a mistake in {PROJECT_FILE} may hide an exclusion"
        project, _ = load_project(folder.root)
        return (
            "part of its scope is now excluded" if any(map(project.excludes, snapshot.scope.files)) else None
        )

    def _finish(self, job: Job[Order], review: Review) -> None:
        self.scheduler.finish(job)
        if not job.cancelled.is_set():
            self._reviewed(job.work.folder, job.work.target.path, review)
            self._tell(job, review.outcome)
        self.start_due()

    def _tell(self, job: Job[Order], outcome: Outcome) -> None:
        if halt := self.halt:
            if self._told is None or self._told.remedy != halt.remedy:
                self._client.warn(f"{halt.message} {halt.remedy} The built-in checks go on.")
            self._told = halt
        elif outcome.has_failed and not job.is_automatic:
            self._client.warn(f"The review of {job.work.target.path} failed. {' '.join(outcome.problems)}")
        elif outcome.spending.requests and not outcome.has_failed:
            self._told = None


def _pace(settings: Settings) -> Pace:
    return Pace(settings.debounce, settings.review_interval, settings.concurrency)


def _is_ready(job: Job[Order]) -> bool:
    """A review before the index is whole would lack the callers, and be paid for twice."""
    folder, target = job.work.folder, job.work.target
    if not folder.has_consent or job.work.saved:
        return folder.has_consent
    snapshot = target.snapshot if target.is_current.is_set() else None
    return snapshot is not None and (snapshot.is_indexed or folder.is_stray)


def _review(reviewer: ModelReviewer, scope: Scope, options: ReviewOptions) -> Outcome:
    try:
        return reviewer.review(scope, options)
    except Exception as error:
        _log.exception("The review of %s failed", scope.target.path)
        return Outcome(
            problems=(f"Crossguard failed ({type(error).__name__}). See the log.",), has_failed=True
        )


def _recall(reviewer: ModelReviewer, scope: Scope, notes: str) -> tuple[Depth, Outcome] | None:
    if (either := reviewer.recall(scope, ReviewOptions(notes=notes))) is None:
        return None
    deep = reviewer.recall(scope, ReviewOptions(notes=notes, is_deep=True))
    return (Depth.DEEP, deep) if deep else (Depth.PLAIN, either)
