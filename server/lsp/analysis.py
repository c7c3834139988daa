"""The thread that owns one root's workspace.

It takes changes in order, inspects the files that the editor shows, and indexes in short steps when there is
nothing else to do. With nothing at all to do, it blocks.
"""

import logging
import queue
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from crossguard.resolver.source import Source
from crossguard.resolver.watcher import Watcher
from crossguard.review.pipeline import Inspector, Skipped
from crossguard.server.assembly import open_workspace
from crossguard.server.lsp.audit import Audit, Wording, audit_dismissals
from crossguard.server.lsp.snapshot import Recall, Snapshot, take_snapshot
from crossguard.server.project_file import PROJECT_FILE, load_project

_log = logging.getLogger(__name__)

_INDEX_STEP = 0.05
# Seconds from the last keystroke to an inspection of the edited file, of those that use it, and of the rest.
_EDITED_DELAY, _DEPENDANT_DELAY, _BYSTANDER_DELAY = 0.15, 0.4, 2.0


@dataclass(frozen=True)
class Inspected:
    snapshot: Snapshot
    edits: frozenset[str]
    """The files that the editor has changed since this file's last snapshot."""
    saves: frozenset[str]
    """Those that it has saved. They are held back until the index is whole."""


@dataclass(frozen=True)
class Audited:
    path: str
    unused: frozenset[Wording]


@dataclass(frozen=True)
class Indexing:
    done: int
    total: int


@dataclass(frozen=True)
class IndexingEnded:
    is_whole: bool


@dataclass(frozen=True)
class Troubled:
    """All that is wrong with the root at present."""

    problems: tuple[str, ...]


Event = Inspected | Audited | Indexing | IndexingEnded | Troubled


@dataclass
class _Subject:
    due: float | None = 0.0
    edits: set[str] = field(default_factory=set)
    saves: set[str] = field(default_factory=set)
    snapshot: Snapshot | None = None
    inputs: object = None
    """What the snapshot was taken from."""
    audit: Audit | None = None


class Analysis:
    """The public methods may be called from any thread, and return at once."""

    def __init__(self, root: Path, emit: Callable[[Event], None], budget: int, *, may_index: bool) -> None:
        self._root, self._emit, self._may_index = root, emit, may_index
        self._budget = budget
        self._recall: Recall | None = None
        self._inbox: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._buffers: dict[str, Source] = {}
        self._subjects: dict[str, _Subject] = {}
        self._is_stopped = False
        self._wants_index = may_index
        self._is_indexing = False
        self._problems: dict[str, tuple[str, ...]] = {}
        """By the part that has them."""
        self._thread = threading.Thread(target=self._run, name="analysis", daemon=True)
        self._thread.start()

    def edit(self, source: Source) -> None:
        self._inbox.put(lambda: self._edit(source))

    def save(self, path: str) -> None:
        self._inbox.put(lambda: self._save(path))

    def drop_buffer(self, path: str) -> None:
        self._inbox.put(lambda: self._drop_buffer(path))

    def refresh(self, paths: Collection[str]) -> None:
        self._inbox.put(lambda: self._refresh(paths))

    def track(self, path: str) -> None:
        """Reports a snapshot of the file now, and again whenever it may have changed."""
        self._inbox.put(lambda: self._track(path))

    def untrack(self, path: str) -> None:
        self._inbox.put(lambda: self._subjects.pop(path, None))

    def configure(self, budget: int, recall: Recall | None) -> None:
        self._inbox.put(lambda: self._configure(budget, recall))

    def stop_indexing(self) -> None:
        self._inbox.put(lambda: self._set_indexing(wanted=False))

    def resume_indexing(self) -> None:
        self._inbox.put(lambda: self._set_indexing(wanted=self._may_index))

    def stop(self) -> None:
        self._is_stopped = True
        self._inbox.put(None)

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _run(self) -> None:
        self._load_project()
        self._open_workspace()
        # An editor's own events are not enough: it may send none, or watch only a part of the root.
        watcher = Watcher(self._root, self.refresh, self._watcher_failed) if self._may_index else None
        while not self._is_stopped:
            try:
                self._step()
            except Exception as error:
                _log.exception("The analysis of %s failed", self._root)
                self._set_indexing(wanted=False)
                self._report("analysis", f"The analysis of {self._root} failed ({error!r}). See the log.")
        self._workspace.close()
        if watcher:
            watcher.close()

    def _watcher_failed(self, problem: str) -> None:
        self._inbox.put(lambda: self._report("watcher", problem))

    def _report(self, part: str, *problems: str) -> None:
        if problems != self._problems.get(part, ()):
            self._problems[part] = problems
            self._emit(Troubled(tuple(each for known in self._problems.values() for each in known)))

    def _step(self) -> None:
        if not self._inbox.empty():
            return self._receive(None)
        waiting = [(each.due, path) for path, each in self._subjects.items() if each.due is not None]
        due, path = min(waiting, key=lambda pair: pair[0], default=(None, ""))
        wait = None if due is None else due - time.monotonic()
        if wait is not None and wait <= 0:
            return self._inspect(path)
        if self._wants_index and (self._is_indexing or not self._workspace.is_indexed):
            return self._index()
        for path, subject in self._subjects.items():
            if subject.audit and due is None:
                return self._audit(path, subject, subject.audit)
        return self._receive(wait)

    def _receive(self, wait: float | None) -> None:
        try:
            change = self._inbox.get(timeout=wait)
        except queue.Empty:
            return
        if change:
            change()

    def _open_workspace(self) -> None:
        self._workspace = open_workspace(self._root, self._project)
        self._inspector = Inspector(self._workspace, self._project)
        for path, source in self._buffers.items():
            self._workspace.overlay(path, source)

    def _track(self, path: str) -> None:
        self._subjects.setdefault(path, _Subject()).due = 0.0

    def _edit(self, source: Source) -> None:
        path, now, revision = source.path, time.monotonic(), self._workspace.revision
        self._buffers[path] = source
        self._workspace.overlay(path, source)
        for other, subject in self._subjects.items():
            if other != path and self._workspace.revision == revision:
                continue
            subject.edits.add(path)
            is_dependant = subject.snapshot is not None and subject.snapshot.depends_on(path)
            delay = _EDITED_DELAY if other == path else _DEPENDANT_DELAY if is_dependant else _BYSTANDER_DELAY
            # Typing in another file must not put off the answer to this file's own last keystroke.
            if subject.due is None or (subject.due and (other == path or other not in subject.edits)):
                subject.due = now + delay

    def _save(self, path: str) -> None:
        self._refresh([path, PROJECT_FILE])
        for subject in self._subjects.values():
            subject.saves.add(path)
            if path not in self._buffers:
                subject.edits.add(path)
        self._make_all_due(first=path)
        # At once, so that the next keystroke cannot become part of what was saved.
        if path in self._subjects:
            self._inspect(path)

    def _drop_buffer(self, path: str) -> None:
        self._buffers.pop(path, None)
        self._workspace.remove_overlay(path)
        self._refresh([path])
        self._make_all_due(first=path)

    def _refresh(self, paths: Collection[str]) -> None:
        revision = self._workspace.revision
        self._workspace.refresh(paths)
        if self._workspace.revision != revision:
            self._make_all_due()
        if {PROJECT_FILE, "", "."} & set(paths):
            self._reload_project()

    def _load_project(self) -> None:
        self._project, problems = load_project(self._root)
        self._report("project", *problems)

    def _reload_project(self) -> None:
        before = self._project
        self._load_project()
        if self._project == before:
            return
        if self._project.aliases != before.aliases:
            self._workspace.close()
            self._open_workspace()
        self._inspector = Inspector(self._workspace, self._project)
        self._make_all_due()

    def _configure(self, budget: int, recall: Recall | None) -> None:
        if (budget, recall) != (self._budget, self._recall):
            self._budget, self._recall = budget, recall
            self._make_all_due()

    def _make_all_due(self, first: str | None = None) -> None:
        """The files that use `first` go before the others."""
        now = time.monotonic()
        for subject in self._subjects.values():
            is_urgent = subject.snapshot is None or (first and subject.snapshot.depends_on(first))
            subject.due = 0.0 if is_urgent or subject.due == 0.0 else now

    def _inspect(self, path: str) -> None:
        subject = self._subjects[path]
        subject.due = None
        inputs = (self._inspector, self._workspace.revision, self._budget, self._recall)
        if subject.snapshot is None or subject.inputs != inputs:
            subject.snapshot, subject.inputs = self._take_snapshot(path), inputs
            subject.audit = None
            if subject.snapshot.is_indexed or not self._may_index:
                subject.audit = audit_dismissals(
                    self._inspector, subject.snapshot, self._budget, self._recall
                )
        saves = subject.saves if subject.snapshot.is_indexed or not self._may_index else set()
        self._emit(Inspected(subject.snapshot, frozenset(subject.edits), frozenset(saves)))
        subject.edits.clear()
        saves.clear()

    def _take_snapshot(self, path: str) -> Snapshot:
        try:
            return take_snapshot(self._inspector, path, self._budget, self._recall)
        except Exception as error:
            _log.exception("Could not inspect %s", path)
            self._inspector = Inspector(self._workspace, self._project)
            skipped = Skipped(path, f"Crossguard failed on it ({type(error).__name__}); see the server's log")
            return Snapshot(path=path, inspection=skipped, is_indexed=self._workspace.is_indexed)

    def _index(self) -> None:
        counts = [(0, 0)]
        if self._workspace.index(_INDEX_STEP, lambda done, total: counts.append((done, total))):
            self._end_indexing()
        else:
            self._is_indexing = True
            self._emit(Indexing(*counts[-1]))

    def _set_indexing(self, *, wanted: bool) -> None:
        self._wants_index = wanted
        if not wanted and self._is_indexing:
            self._end_indexing()

    def _end_indexing(self) -> None:
        self._is_indexing = False
        now = time.monotonic()
        for subject in self._subjects.values():
            subject.due = now if subject.due is None else subject.due
        self._emit(IndexingEnded(self._workspace.is_indexed))

    def _audit(self, path: str, subject: _Subject, audit: Audit) -> None:
        subject.audit = None
        try:
            next(audit)
            subject.audit = audit
        except StopIteration as end:
            self._emit(Audited(path, end.value))
