"""What was done, in words: for one file, and for the server as a whole."""

import asyncio
from collections.abc import Callable
from enum import StrEnum

from crossguard.cache.ledger import LedgerUnusable, Unit
from crossguard.review.model.budget import daily_cap
from crossguard.review.report import FileReport, Status
from crossguard.review.scope.scope import Scope
from crossguard.server.assembly import open_ledger
from crossguard.server.lsp.client import Client
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.prose import one_line, printable
from crossguard.server.lsp.reviews import Reviews
from crossguard.server.lsp.snapshot import Depth, Snapshot
from crossguard.server.lsp.target import Target
from crossguard.server.scope_tree import scope_tree
from crossguard.server.wording import counted


class State(StrEnum):
    HALTED = "halted"
    REVIEWING = "reviewing"
    INDEXING = "indexing"
    PAUSED = "paused"
    CHECKS_ONLY = "checks-only"
    IDLE = "idle"


class StatusLine:
    """Keeps the editor's status item up to date. The ledger is read on another thread: it can be locked."""

    def __init__(self, client: Client, reviews: Reviews, folders: Callable[[], list[Folder]]) -> None:
        self._client, self._reviews, self._folders = client, reviews, folders
        self._ledger = open_ledger()
        self._spent: dict[Unit, int] = {}
        self._sent: dict[str, object] = {}
        self._reading: asyncio.Task[None] | None = None
        self._is_outdated = False

    def update(self) -> None:
        state, detail = self._state()
        if (state, detail) != (self._sent.get("state"), self._sent.get("detail")):
            self.read_spending()
        model, spent = self._reviews.settings.model, self._spent
        counts_tokens = daily_cap(model).unit is Unit.TOKENS
        status = {
            "state": state.value,
            "detail": one_line(detail),
            "model": model.model,
            "has_model": self._reviews.has_model,
            "spent": spent[Unit.MICRODOLLARS] / 1e6 if spent else None,
            "budget": model.daily_budget,
            "spent_tokens": spent.get(Unit.TOKENS) if counts_tokens else None,
            "token_budget": model.daily_tokens if counts_tokens else None,
        }
        if status != self._sent:
            self._sent = dict(status)
            self._client.send_status(self._sent)

    def read_spending(self) -> None:
        self._is_outdated = True
        if self._reading is None and self._client.knows_crossguard:
            self._reading = asyncio.create_task(self._keep_reading())

    async def text(self) -> str:
        spent = await asyncio.to_thread(self._read_ledger)
        model, scheduler = self._reviews.settings.model, self._reviews.scheduler
        cap = daily_cap(model)
        state, detail = self._state()
        lines = [
            f"{state.replace('-', ' ').capitalize()}. {detail}",
            f"Model: {model.model} at {model.base_url}."
            if self._reviews.has_model
            else "Model: none set up.",
            "Spending is unknown: the ledger cannot be read."
            if not spent
            else f"Spent today: {cap.usage(spent[cap.unit])}.",
            f"Reviews: {len(scheduler.running)} running, {len(scheduler.waiting)} queued.",
        ]
        for folder in self._folders():
            consent = "consent given" if folder.has_consent else "no consent to send code"
            lines += [f"{folder.root}: {'indexed' if folder.is_indexed else 'not indexed'}, {consent}."]
            lines += folder.problems
        return printable("\n".join(lines))

    async def _keep_reading(self) -> None:
        while self._is_outdated:
            self._is_outdated = False
            self._spent = await asyncio.to_thread(self._read_ledger)
        self._reading = None
        self.update()

    def _read_ledger(self) -> dict[Unit, int]:
        try:
            return {unit: self._ledger.total(unit) for unit in Unit}
        except LedgerUnusable:
            return {}

    def _state(self) -> tuple[State, str]:
        reviews, folders = self._reviews, self._folders()
        if halt := reviews.halt:
            return State.HALTED, one_line(f"{halt.message} {halt.remedy}")
        if running := reviews.scheduler.running:
            return State.REVIEWING, one_line(
                f"Reviewing {', '.join(job.work.target.path for job in running)}."
            )
        if any(not (each.is_indexed or each.is_stray or each.is_index_cancelled) for each in folders):
            return State.INDEXING, "Callers and mounts are not known yet."
        if reviews.scheduler.is_paused:
            return State.PAUSED, "Saves start no model review. The checks go on."
        if not reviews.has_model:
            return State.CHECKS_ONLY, "No model is set up."
        if not any(each.has_consent for each in folders):
            return State.CHECKS_ONLY, "There is no consent to send code."
        if waiting := reviews.scheduler.waiting:
            return State.IDLE, f"{counted(len(waiting), 'review')} queued."
        return State.IDLE, f"The model reviews on {'save' if reviews.settings.review_on_save else 'demand'}."


def file_summary(folder: Folder, target: Target, reviews: Reviews) -> str:
    """One line that never lets an unreviewed file look reviewed."""
    report, snapshot = target.report, target.snapshot
    if report is None or snapshot is None:
        return "Not checked yet"
    if report.scope is None or (report.status is Status.SKIPPED and not _progress(folder, target, reviews)):
        return one_line(" ".join(report.problems).removesuffix("."))
    progress = _progress(folder, target, reviews)
    parts = [progress or _result(folder, target, snapshot, report.scope, reviews)]
    names_gaps = not progress and any(item.degrades for item in report.unseen)
    if report.status is Status.DEGRADED and (report.problems or not names_gaps):
        parts.append("incomplete")
    if not target.are_callers_checked.is_set():
        parts.append("checking callers")
    elif target.incomplete_callers is None:
        parts.append("the search for callers failed")
    elif target.incomplete_callers:
        parts.append(f"{counted(len(target.incomplete_callers), 'caller')} not fully checked")
    if not snapshot.is_indexed:
        is_over = folder.is_stray or folder.is_index_cancelled
        parts.append("callers not searched" if is_over else "still indexing")
    if dismissed := _dismissed_count(folder, target.path):
        parts.append(f"{dismissed} dismissed")
    return one_line(" · ".join(parts))


def scope_text(folder: Folder, target: Target, report: FileReport, reviews: Reviews) -> str:
    lines = [
        f"{target.path} · {file_summary(folder, target, reviews)}.",
        f"Status: {report.status}. Stages: {', '.join(report.stages) or 'none'}.",
        *report.problems,
        *(
            f"The check of {caller}, which may reach this file, did not finish."
            for caller in target.incomplete_callers or ()
        ),
        *(target.snapshot.config_problems if target.snapshot else ()),
    ]
    if report.scope:
        # The tree's heading is the status of the scope alone.
        lines += ["", scope_tree(report.scope).partition("\n")[2]]
    return printable("\n".join(lines))


def _dismissed_count(folder: Folder, path: str) -> int:
    """The underlines that dismissals take from this file. A defect has one, however many files reach it."""
    places = {
        (finding.id, (finding.anchor if target.path == path else finding.location).line)
        for target in folder.reporting_on(path)
        for finding in (target.report.findings if target.report else ())
        if finding.dismissal is not None and path in (target.path, finding.location.path)
    }
    return len(places)


def _progress(folder: Folder, target: Target, reviews: Reviews) -> str | None:
    file, scheduler = folder.root / target.path, reviews.scheduler
    if scheduler.running_for(file):
        return "Model review running"
    if (job := scheduler.waiting_for(file)) is None:
        return None
    if not folder.has_consent:
        return "Checks only: waiting for your consent"
    queued = "paused" if job.is_automatic and scheduler.is_paused else "queued"
    return (
        f"Stale: model review {queued}"
        if target.review and not target.is_review_current
        else f"Model review {queued}"
    )


def _result(folder: Folder, target: Target, snapshot: Snapshot, scope: Scope, reviews: Reviews) -> str:
    direct = sum(item.degrades if target.review else item.direct for item in scope.unseen)
    gaps = f" · {direct} unseen" if direct else ""
    if target.failure:
        return f"Error: the model review failed{gaps}"
    if target.review is None:
        return f"Checks only: {_why_unreviewed(folder, snapshot, reviews)}{gaps}"
    if target.review.fingerprint.model != snapshot.fingerprint.model:
        return f"Stale: the model has changed since this review{gaps}"
    if not target.is_review_current:
        return f"Stale: the code has changed since the model reviewed it{gaps}"
    if not target.review.outcome.stages:
        return f"Stale: an earlier release made this review{gaps}"
    done = "Deeply reviewed" if target.review.depth is Depth.DEEP else "Reviewed"
    counts = [counted(len({(piece.path, piece.symbol) for piece in scope.slices}), "definition")]
    counts += [f"{direct} unseen"] if direct else []
    counts += [f"{deeper} unseen further off"] if (deeper := len(scope.unseen) - direct) else []
    return f"{done} with {', '.join(counts)}"


def _why_unreviewed(folder: Folder, snapshot: Snapshot, reviews: Reviews) -> str:
    if reason := reviews.why_not_on_save(folder, snapshot):
        return reason
    if not folder.has_consent:
        return "no consent to send code"
    if reviews.halt:
        return "model reviews are halted"
    return "model reviews are paused" if reviews.scheduler.is_paused else "save for a model review"
