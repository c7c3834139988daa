"""The thread that owns one root's workspace.

It takes changes in order, inspects the files that the editor shows and then their callers, and indexes in
short steps when there is nothing else to do. The first map ends the indexing. With nothing to do, it blocks.
"""

import logging
import math
import queue
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from crossguard.resolver.source import Source
from crossguard.resolver.watcher import Watcher
from crossguard.review.checker import Checker
from crossguard.server.assembly import open_workspace
from crossguard.server.git_ignores import GitIgnores
from crossguard.server.lsp.agenda import Agenda, Subject
from crossguard.server.lsp.audit import Audit, audit_dismissals
from crossguard.server.lsp.base import NO_BASE, Base
from crossguard.server.lsp.callers import Callers, CallerSearch
from crossguard.server.lsp.chores import Chores, Means
from crossguard.server.lsp.errands import Errands
from crossguard.server.lsp.events import (
    Audited,
    CallersChecked,
    Event,
    Indexing,
    IndexingEnded,
    Inspected,
    Troubled,
)
from crossguard.server.lsp.examiner import Examiner, Interrupted
from crossguard.server.lsp.file_events import FileEvents
from crossguard.server.lsp.fix_search import FixSearch
from crossguard.server.lsp.route_map import ShownRoute
from crossguard.server.lsp.snapshot import Options, Snapshot
from crossguard.server.project_file import PROJECT_FILE, ProjectFiles

_log = logging.getLogger(__name__)

_INDEX_STEP = 0.05
_REMEMBERED_CLOSED_FILES = 16
"""Without a bound, browsing would in the end hold the bodies of the whole workspace in memory."""


class Analysis:
    """The public methods return at once. `edit` and `save` are for the event loop, others for any thread."""

    def __init__(self, root: Path, emit: Callable[[Event], None], *, may_index: bool) -> None:
        self._root, self._emit, self._may_index = root, emit, may_index
        self._options, self._base = Options(), NO_BASE
        self._inbox: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self.fixes = FixSearch(lambda: self._inbox.put(lambda: None))
        self.chores = Chores(lambda: self._inbox.put(lambda: None))
        self._askers: queue.SimpleQueue[Future[list[ShownRoute] | None]] = queue.SimpleQueue()
        self._edits_sent = self._edits_taken = self._closed_files = 0
        self._saves_sent = self._saves_taken = 0
        self._next_due = math.inf
        self._buffers: dict[str, Source] = {}
        self._agenda = Agenda()
        self._file_events = FileEvents(root)
        self._last_edited: str | None = None
        self._is_stopped = False
        self._wants_index = may_index
        self._is_indexing = False
        self._watcher: Watcher | None = None
        self._started_at = time.time()
        self._problems: dict[str, tuple[str, ...]] = {}
        """By the part that has them."""
        self._thread = threading.Thread(target=self._run, name="analysis", daemon=True)
        self.errands = Errands(self._thread, self._inbox.put)
        self._thread.start()

    def edit(self, source: Source) -> None:
        self._edits_sent += 1
        self._inbox.put(lambda: self._edit(source))

    def save(self, path: str) -> None:
        self._saves_sent += 1
        self._inbox.put(lambda: self._save(path))

    def drop_buffer(self, path: str) -> None:
        self._inbox.put(lambda: self._drop_buffer(path))

    def refresh(self, paths: Collection[str]) -> None:
        self._inbox.put(lambda: self._refresh(paths))

    def notice(self, uris: Collection[str]) -> None:
        """Takes in the editor's file events, which may be of any root."""
        if self._file_events.add(uris):
            self._inbox.put(lambda: self._refresh(self._file_events.take()))

    def track(self, path: str) -> None:
        """Reports a snapshot of the file now, and again whenever it may have changed."""
        self._inbox.put(lambda: self._agenda.add(path))

    def untrack(self, path: str) -> None:
        self._inbox.put(lambda: self._untrack(path))

    def keep_caller(self, path: str, caller: str) -> None:
        """Goes on reporting a closed file whose findings show in the open file `path`."""
        self._inbox.put(lambda: self._keep_caller(path, caller))

    def compare_with(self, base: Base) -> None:
        """From now on, old findings are marked, and what its routes have lost is among the findings."""
        self._inbox.put(lambda: self._compare_with(base))

    def list_routes(self) -> Future[list[ShownRoute] | None]:
        """None if there is no map yet, or will be none."""
        answer: Future[list[ShownRoute] | None] = Future()
        self._askers.put(answer)
        self._inbox.put(lambda: self._answer(self._examiner.routes))
        return answer

    def configure(self, options: Options) -> None:
        self._inbox.put(lambda: self._configure(options))

    def stop_indexing(self) -> None:
        self._inbox.put(lambda: self._set_indexing(wanted=False))

    def resume_indexing(self) -> None:
        self._inbox.put(lambda: self._set_indexing(wanted=self._may_index))

    def stop(self) -> None:
        self._is_stopped = True
        self._inbox.put(lambda: None)

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _run(self) -> None:
        self._load_project()
        self._open_workspace()
        while not self._is_stopped:
            try:
                self._step()
            except Exception as error:
                _log.exception("The analysis of %s failed", self._root)
                self._set_indexing(wanted=False)
                self._report("analysis", f"The analysis of {self._root} failed ({error!r}). See the log.")
        while not self._askers.empty():
            self._answer(lambda: None)
        self._workspace.close()
        if self._watcher:
            self._watcher.close()

    def _step(self) -> None:
        if not self._inbox.empty():
            return self._receive(None)
        subject = self._agenda.first()
        wait = subject.due - time.monotonic() if subject and subject.due is not None else None
        if subject and wait is not None and wait <= 0:
            return self._complete(subject, self._is_overtaken) if subject.is_checked else self._check(subject)
        if self._agenda.subjects or self.chores.is_watching:
            self._watch()
        if self.fixes.is_due and not subject and (self._checker.is_ready or not self._wants_index):
            return self.fixes.answer_next(self._workspace, self._project, self._checker)
        if search := self._agenda.next_search(self._last_edited):
            self._next_due = math.inf if wait is None else time.monotonic() + wait
            return self._search(search)
        if self._wants_index and (self._is_indexing or not self._checker.is_ready):
            return self._index()
        for each in () if subject else self._agenda.subjects.values():
            if each.audit:
                return self._audit(each, each.audit)
        means = Means(self._examiner, self._workspace.revision, self._options, self._is_overtaken)
        if subject is None and self._checker.is_ready and self.chores.run_next(means):
            return self._notice_drift(means.revision)
        return self._receive(wait)

    def _receive(self, wait: float | None) -> None:
        try:
            change = self._inbox.get(timeout=wait)
        except queue.Empty:
            return
        change()

    def _answer(self, find: Callable[[], list[ShownRoute] | None]) -> None:
        if (answer := self._askers.get()).set_running_or_notify_cancel():
            routes = None
            try:
                routes = find()
            finally:
                answer.set_result(routes)

    def _is_overtaken(self) -> bool:
        return self._edits_sent != self._edits_taken or self._is_stopped

    def _is_needed_elsewhere(self) -> bool:
        """One step of a search can take many seconds, if much of the workspace uses the file."""
        return (
            self._is_overtaken()
            or self._saves_sent != self._saves_taken
            or time.monotonic() >= self._next_due
        )

    def _watch(self) -> None:
        """An editor may send no events, or watch only part of the root. The first answer goes first."""
        if self._may_index and self._watcher is None:
            self._watcher = Watcher(
                self._root, self.refresh, self._watcher_failed, self._started_at, GitIgnores()
            )

    def _watcher_failed(self, problem: str) -> None:
        self._inbox.put(lambda: self._report("watcher", problem))

    def _report(self, part: str, *problems: str) -> None:
        if problems != self._problems.get(part, ()):
            self._problems[part] = problems
            self._emit(Troubled(tuple(each for known in self._problems.values() for each in known)))

    def _open_workspace(self) -> None:
        self._workspace = open_workspace(self._root, self._project)
        self._checker = Checker(self._workspace, may_wait=False, library=self._project.library)
        self._start_afresh()
        for path, source in self._buffers.items():
            self._workspace.overlay(path, source)

    def _start_afresh(self) -> None:
        if self._checker.base != self._base.routes:
            self._checker.compare_with(self._base.routes)
        self._examiner = Examiner(self._workspace, self._project, self._checker, self._base)
        self._callers = Callers(self._workspace, self._project, self._checker, self._is_needed_elsewhere)

    def _keep_caller(self, path: str, caller: str) -> None:
        if subject := self._agenda.subjects.get(path):
            subject.search.keep(caller)

    def _untrack(self, path: str) -> None:
        self._agenda.subjects.pop(path, None)
        self._closed_files += 1
        if self._closed_files % _REMEMBERED_CLOSED_FILES == 0:
            self._examiner.forget()
            self._callers.forget()

    def _edit(self, source: Source) -> None:
        self._edits_taken += 1
        path, revision = source.path, self._workspace.revision
        self._buffers[path], self._last_edited = source, path
        self._workspace.overlay(path, source)
        if self._workspace.revision != revision:
            self._agenda.after_edit(path, time.monotonic())
        elif path in self._agenda.subjects:
            self._agenda.add(path)

    def _save(self, path: str) -> None:
        self._saves_taken += 1
        self._refresh([path, PROJECT_FILE])
        subjects = self._agenda.subjects
        for subject in subjects.values():
            subject.saves.add(path)
            if path not in self._buffers:
                subject.edits.add(path)
        self._agenda.after_change(time.monotonic(), path)
        if saved := subjects.get(path):
            self._check(saved)
            # At once, so that the next keystroke cannot become part of what is reviewed.
            if saved.is_checked and self._options.reviews_saves and self._checker.is_ready:
                self._complete(saved, None)

    def _drop_buffer(self, path: str) -> None:
        self._buffers.pop(path, None)
        if subject := self._agenda.subjects.get(path):
            subject.search = CallerSearch(path)
        self._workspace.remove_overlay(path)
        self._refresh([path])
        self._agenda.after_change(time.monotonic(), path)

    def _refresh(self, paths: Collection[str]) -> None:
        revision = self._workspace.revision
        self._workspace.refresh(paths)
        if self._workspace.revision != revision:
            self._agenda.after_change(time.monotonic())
        names = {path.rpartition("/")[2] for path in paths}
        if {PROJECT_FILE, "", "."} & names or self._project.baseline in paths:
            self._reload_project()

    def _load_project(self) -> None:
        self._project_files = ProjectFiles.on_disk(self._root)
        self._project, problems = self._project_files.load()
        self._report("project", *problems)

    def _reload_project(self) -> None:
        if not self._project_files.have_changed():
            return
        before = self._project
        self._load_project()
        if (self._project.aliases, self._project.library) != (before.aliases, before.library):
            self._workspace.close()
            self._open_workspace()
        self._start_afresh()
        self._agenda.after_change(time.monotonic())

    def _compare_with(self, base: Base) -> None:
        if base is not self._base:
            self._base = base
            self._start_afresh()
            self._agenda.after_change(time.monotonic())

    def _configure(self, options: Options) -> None:
        if options != self._options:
            self._options = options
            self._agenda.after_change(time.monotonic())

    def _inputs(self) -> object:
        return self._examiner, self._workspace.revision, self._options, self._checker.is_ready

    def _check(self, subject: Subject) -> None:
        revision, snapshot = self._workspace.revision, subject.snapshot
        if snapshot is None or subject.inputs != self._inputs():
            subject.inputs, subject.audit = self._inputs(), None
            snapshot = subject.snapshot = self._examiner.draft(subject.path, snapshot, subject.edits)
        subject.is_checked = snapshot.is_draft
        if snapshot.is_draft:
            self._emit(Inspected(snapshot, self._buffers.get(subject.path)))
        else:
            self._conclude(subject, snapshot)
        self._notice_drift(revision)

    def _complete(self, subject: Subject, gives_way: Callable[[], bool] | None) -> None:
        revision, options = self._workspace.revision, self._options
        if subject.snapshot is None or subject.inputs != self._inputs():
            return self._check(subject)
        with suppress(Interrupted):
            snapshot = self._examiner.complete(subject.snapshot, options.budget, options.recall, gives_way)
            if snapshot.is_indexed or not self._may_index:
                subject.audit = audit_dismissals(
                    self._examiner, snapshot, subject.search, options.budget, options.recall
                )
            self._conclude(subject, snapshot)
        return self._notice_drift(revision)

    def _conclude(self, subject: Subject, snapshot: Snapshot) -> None:
        subject.snapshot, subject.due, subject.is_checked = snapshot, None, False
        saves = subject.saves if snapshot.is_indexed or not self._may_index else set()
        buffer = self._buffers.get(subject.path)
        self._emit(Inspected(snapshot, buffer, frozenset(subject.edits), frozenset(saves)))
        if buffer:
            subject.search.restart(subject.edits)
        else:
            self._emit(CallersChecked(subject.path, frozenset(), ()))
        subject.edits.clear()
        saves.clear()

    def _search(self, search: CallerSearch) -> None:
        revision, options = self._workspace.revision, self._options
        with suppress(Interrupted):
            if search.is_checking:
                event = search.check_next(self._callers, self._examiner)
            else:
                event = search.recall_next(self._callers, self._examiner, options.budget, options.recall)
            if event:
                self._emit(event)
        self._notice_drift(revision)

    def _notice_drift(self, revision: int) -> None:
        """A file that is read may turn out to have changed. The watcher's word of it then comes too late."""
        if self._workspace.revision != revision:
            self._agenda.after_change(time.monotonic())

    def _index(self) -> None:
        counts = [(0, 0)]
        if self._workspace.index(_INDEX_STEP, lambda done, total: counts.append((done, total))):
            with suppress(Interrupted):
                self._checker.prepare(self._give_way_to_typing)
        if self._checker.is_ready:
            self._end_indexing()
        else:
            self._is_indexing = True
            self._emit(Indexing(*counts[-1]))

    def _give_way_to_typing(self) -> None:
        if self._is_overtaken():
            raise Interrupted

    def _set_indexing(self, *, wanted: bool) -> None:
        self._wants_index = wanted
        if not wanted and self._is_indexing:
            self._end_indexing()

    def _end_indexing(self) -> None:
        self._is_indexing = False
        self._agenda.after_change(time.monotonic())
        self._emit(IndexingEnded(self._checker.is_ready))

    def _audit(self, subject: Subject, audit: Audit) -> None:
        subject.audit = None
        try:
            next(audit)
            subject.audit = audit
        except StopIteration as end:
            self._emit(Audited(subject.path, end.value))
