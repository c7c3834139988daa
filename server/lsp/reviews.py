"""Model reviews: which ones are wanted and allowed, and running them on other threads."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from crossguard.review.model.channel import HALT_SECONDS
from crossguard.review.model.faults import Halt
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.turns import abandon_cancelled
from crossguard.review.report import Outcome
from crossguard.review.roles import is_test
from crossguard.review.scope.scope import DEFAULT_BUDGET, Scope
from crossguard.review.scope.views import is_pure_view
from crossguard.server.lsp.base import NO_BASE, Base
from crossguard.server.lsp.client import Client
from crossguard.server.lsp.consent_prompt import ConsentPrompt
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.remedies import tell_halt
from crossguard.server.lsp.scheduler import Job, Pace, Scheduler
from crossguard.server.lsp.snapshot import Depth, Options, Recall, Review, Snapshot
from crossguard.server.lsp.target import Target
from crossguard.server.pause import forget_pause, is_paused, keep_pause
from crossguard.server.privacy import Privacy
from crossguard.server.project_file import PROJECT_FILE
from crossguard.server.service import Service
from crossguard.server.settings import Settings

_UNREVIEWED = "The model has not reviewed this file. Ask for its review again."

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
    folder: Folder
    target: Target
    depth: Depth = Depth.PLAIN
    saved: Snapshot | None = None
    """What a save asks to have reviewed, whatever is typed after it. Without it, the latest."""
    result: "asyncio.Future[Outcome] | None" = None
    """For one of many, whose progress and faults are told together."""


class Reviews:
    """`reviewed` hands over a result; `changed` says that a state which the editor shows may have changed."""

    def __init__(
        self,
        client: Client,
        read_settings: Callable[[], Settings],
        folders: Callable[[], list[Folder]],
        reviewed: Callable[[Folder, str, Review | None], None],
        changed: Callable[[], None],
    ) -> None:
        self.settings = Settings()
        self.scheduler: Scheduler[Order] = Scheduler(time.monotonic, _pace(self.settings))
        self.prompt = ConsentPrompt(client, self._after_answer)
        self._client, self._folders, self._reviewed, self._changed = client, folders, reviewed, changed
        self._read_settings = read_settings
        self._service = Service(self.settings, read_settings)
        self._recall: Recall | None = None
        self._told: Halt | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._was_halted = False
        self._turn = asyncio.Event()

    @property
    def has_model(self) -> bool:
        return self._service.has_model

    @property
    def halt(self) -> Halt | None:
        return self._service.halt

    def is_asking(self, folder: Folder) -> bool:
        return self.prompt.is_open(folder.root, self.settings.model)

    def configure(self, settings: Settings) -> None:
        before, self.settings = self.settings, settings
        self.scheduler.pace = _pace(settings)
        if _of_service(settings) != _of_service(before):
            service = self._service = Service(
                settings, self._read_settings, ask_editor=self._client.model_access()
            )
            self._recall = (
                Recall(_identity(settings), partial(_recall, service)) if service.has_model else None
            )
            self._told = None
            self._forget_failures(self._folders(), lambda _: True)
        if not self.has_model or settings.model.base_url != before.model.base_url:
            self.scheduler.cancel(lambda _: True)
        if not settings.review_on_save:
            self.scheduler.cancel(lambda job: job.is_automatic)
        for folder in self._folders():
            self.prepare(folder)
        self.start_due()

    def prepare(self, folder: Folder) -> None:
        """Reads consent and pause afresh, as a terminal or another window can change them at any time."""
        had_consent = folder.has_consent
        folder.has_consent = self.has_model and self._service.has_consent(folder.root)
        if folder.has_consent and not had_consent:
            self._forget_failures([folder], lambda _: True)
        self.scheduler.is_paused |= is_paused(folder.root)
        reviews_saves = self.has_model and self.settings.review_on_save
        folder.analysis.configure(Options(self.settings.scope_budget, self._recall, reviews_saves))

    def toggle_pause(self) -> bool:
        self.scheduler.is_paused = not self.scheduler.is_paused
        try:
            for folder in self._folders():
                (keep_pause if self.scheduler.is_paused else forget_pause)(folder.root)
        except OSError as error:
            self._client.warn(
                f"This could not be saved in {error.filename}, so it will not last: {error.strerror}."
            )
        self.start_due()
        return self.scheduler.is_paused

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
            self.prompt.ask_once(folder.root, self.settings.model)
        if folder.has_consent or self.is_asking(folder):
            self.scheduler.after_save(file, Order(folder, target, saved=snapshot))

    def why_not_on_save(self, folder: Folder, snapshot: Snapshot) -> str | None:
        if not self.has_model:
            return "no model set up"
        if snapshot.scope is None or snapshot.is_private:
            return "ignored files are never sent"
        if not folder.are_exclusions_known:
            return f"nothing is sent until {PROJECT_FILE} is mended"
        if snapshot.withheld:
            return f"not sent, as {snapshot.withheld}"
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

    def request(self, folder: Folder, target: Target, depth: Depth) -> None:
        if not self.has_model:
            remedy = (
                f"For a model review, put a key in {self.settings.model.label('api_key')}."
                " `crossguard doctor` lists the other ways, some of which need none."
            )
            return self._client.inform(f"Only the checks ran. {self._service.why_no_model or remedy}")
        self.begin(folder)
        running = self.scheduler.running_for(file := folder.root / target.path)
        if not (running and not running.is_automatic and running.work.depth is depth):
            self.scheduler.on_demand(file, Order(folder, target, depth))
        return self.start_due()

    def begin(self, folder: Folder) -> None:
        """The user has asked for reviews, which is a reason to try again whatever had stopped them."""
        self._service.resume()
        self._told = None
        folder.analysis.resume_indexing()
        if not self._has_consent(folder):
            self.prompt.ask(folder.root, self.settings.model)

    async def review(self, folder: Folder, target: Target, depth: Depth) -> Outcome | None:
        """One of many, after `begin`. None if it was cancelled, or could not be sent."""
        result: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        order, scheduler = Order(folder, target, depth, result=result), self.scheduler
        scheduler.on_demand(folder.root / target.path, order)
        try:
            self.start_due()
            while any(job.work is order for job in (*scheduler.waiting, *scheduler.running)):
                self._turn.clear()
                await self._turn.wait()
        finally:
            self.cancel(lambda other: other is order)
        return result.result() if result.done() else None

    def cancel(self, chooses: Callable[[Order], bool] = lambda _: True) -> int:
        cancelled = self.scheduler.cancel(lambda job: chooses(job.work))
        abandon_cancelled()
        self.start_due()
        return len(cancelled)

    def start_due(self) -> None:
        was_halted, self._was_halted = self._was_halted, self.halt is not None
        if was_halted and not self._was_halted:
            self._forget_failures(self._folders(), lambda failure: failure.is_halted)
        while jobs := self.scheduler.start_due(_is_ready):
            for job in jobs:
                self._start(job)
        if self._timer:
            self._timer.cancel()
        # A halt can lapse with nobody asking.
        delay = min(filter(None, (self.scheduler.delay(), self._was_halted and HALT_SECONDS)), default=None)
        self._timer = None if delay is None else asyncio.get_running_loop().call_later(delay, self.start_due)
        self._turn.set()
        self._changed()

    def _has_consent(self, folder: Folder) -> bool:
        self.prepare(folder)
        return folder.has_consent

    def _after_answer(self) -> None:
        refused = [
            folder
            for folder in self._folders()
            if not self._has_consent(folder) and not self.is_asking(folder)
        ]
        self.cancel(lambda order: order.folder in refused)

    def _start(self, job: Job[Order]) -> None:
        order = job.work
        snapshot = order.saved or order.target.snapshot
        assert snapshot is not None
        obstacle = self._obstacle(order.folder, snapshot)
        if obstacle or snapshot.scope is None:
            if not (job.is_automatic or order.result):
                self._client.inform(f"{snapshot.path} was not sent for review: {obstacle}.")
            return self.scheduler.finish(job)
        scope, fingerprint = snapshot.scope, replace(snapshot.fingerprint, model=_identity(self.settings))
        if order.depth is Depth.WIDENED:
            scope = scope.widened_within(max(self.settings.scope_budget, DEFAULT_BUDGET))
        base = order.folder.base if order.depth is Depth.CHANGE else NO_BASE
        options = replace(
            base.options(snapshot.notes),
            is_deep=order.depth is Depth.DEEP,
            cancelled=job.cancelled,
            at_workspace=order.folder.analysis.errands.run,
        )
        stop = partial(self.cancel, lambda other: other is order)
        if progress := None if order.result else self._client.start_progress("Reviewing", stop):
            progress.report(snapshot.path)

        def finish(done: "asyncio.Future[Outcome]") -> None:
            if progress:
                progress.end()
            outcome = base.marked(done.result())
            self._finish(job, Review(scope, fingerprint, order.depth, outcome, self.halt is not None))

        review = partial(_review, self._service, order.folder.root, scope, options, base)
        return asyncio.get_running_loop().run_in_executor(None, review).add_done_callback(finish)

    def _obstacle(self, folder: Folder, snapshot: Snapshot) -> str | None:
        """What is known without a wait. The service has the last word, before each request."""
        if not self._has_consent(folder):
            return "there is no consent"
        if snapshot.scope is None:
            return "it is ignored or excluded" if snapshot.is_private else "it was skipped"
        return snapshot.withheld and Privacy(folder.root).reason(snapshot.path)

    def _finish(self, job: Job[Order], review: Review) -> None:
        self.scheduler.finish(job)
        if review.outcome.has_failed and review.is_halted:
            self.scheduler.waive_interval(job.file)
        if not job.cancelled.is_set():
            self._reviewed(job.work.folder, job.work.target.path, review)
            self._tell(job, review.outcome)
            if job.work.result:
                job.work.result.set_result(review.outcome)
        self.start_due()

    def _forget_failures(self, folders: list[Folder], has_lost_its_cause: Callable[[Review], bool]) -> None:
        """A closed file has no lens to say that it is still unreviewed, so it keeps a row for that."""
        for folder in folders:
            for path, target in list(folder.targets.items()):
                if (failure := target.failure) and has_lost_its_cause(failure):
                    self.scheduler.waive_interval(folder.root / path)
                    pending = replace(failure, outcome=replace(failure.outcome, problems=(_UNREVIEWED,)))
                    self._reviewed(folder, path, None if path in folder.buffers else pending)

    def _tell(self, job: Job[Order], outcome: Outcome) -> None:
        if halt := self.halt:
            if self._told is None or self._told.remedy != halt.remedy:
                tell_halt(self._client, halt, self.settings)
            self._told = halt
        elif outcome.has_failed and not (job.is_automatic or job.work.result):
            self._client.warn(f"The review of {job.work.target.path} failed. {' '.join(outcome.problems)}")
        elif outcome.spending.requests and not outcome.has_failed:
            self._told = None


def _of_service(settings: Settings) -> object:
    return (
        settings.model,
        settings.doubt,
        settings.has_model and settings.model.labels,
        settings.cache_megabytes,
    )


def _identity(settings: Settings) -> str:
    return f"{settings.model.base_url} {settings.model.model} {settings.model.effort}"


def _pace(settings: Settings) -> Pace:
    return Pace(settings.debounce, settings.review_interval, settings.concurrency)


def _is_ready(job: Job[Order]) -> bool:
    """A review before the index is whole would lack the callers, and be paid for twice."""
    folder, target = job.work.folder, job.work.target
    if not folder.has_consent or job.work.saved:
        return folder.has_consent
    snapshot = target.snapshot if target.is_current.is_set() else None
    return snapshot is not None and (snapshot.is_indexed or folder.is_stray)


def _review(service: Service, root: Path, scope: Scope, options: ReviewOptions, base: Base) -> Outcome:
    try:
        return service.review(root, scope, options, base.project)
    except Exception as error:
        _log.exception("The review of %s failed", scope.target.path)
        return Outcome(
            problems=(f"Crossguard failed ({type(error).__name__}). See the log.",), has_failed=True
        )


def _recall(service: Service, scope: Scope, notes: str, base: Base) -> tuple[Depth, Outcome] | None:
    either = service.recall(scope, ReviewOptions(notes=notes))
    if either and (deep := service.recall(scope, ReviewOptions(notes=notes, is_deep=True))):
        return Depth.DEEP, deep
    if scope.target.path in base.paths and (of_change := service.recall(scope, base.options(notes))):
        return Depth.CHANGE, base.marked(of_change)
    return (Depth.PLAIN, either) if either else None
