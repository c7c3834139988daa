"""The state of one editor's session. Each change to it is synchronous, and made on the event loop."""

import asyncio
import os
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from crossguard.resolver.roots import find_root
from crossguard.resolver.source import Source
from crossguard.server.lsp.analysis import Analysis
from crossguard.server.lsp.client import Client
from crossguard.server.lsp.diagnostics import Publisher
from crossguard.server.lsp.events import (
    Audited,
    CallersChecked,
    Event,
    Indexing,
    IndexingEnded,
    Inspected,
    Reached,
    Troubled,
)
from crossguard.server.lsp.folder import Buffer, Folder
from crossguard.server.lsp.languages import SUFFIXES, is_code
from crossguard.server.lsp.reviews import Reviews
from crossguard.server.lsp.snapshot import Review
from crossguard.server.lsp.status import StatusLine, file_summary
from crossguard.server.lsp.target import Target
from crossguard.server.lsp.uris import path_of, untitled_name
from crossguard.server.project_file import exclusions_are_known
from crossguard.server.reviewed import Reviewed
from crossguard.server.settings import Settings, load_settings

_CLOSING_TIME = 3.0
"""Seconds that an analysis gets to store its facts."""


class Session:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.machine_settings: object = None
        self.editor_settings: object = None
        self.folders: list[Folder] = []
        self.focused: str | None = None
        self.reviews = Reviews(
            client,
            lambda: self._load_settings()[0],
            lambda: self.folders,
            self._take_review,
            self.show_states,
        )
        self.status = StatusLine(client, self.reviews, lambda: self.folders)
        self._publisher = Publisher(client)
        self._roots: dict[Path, Path] = {}
        """By the path of each workspace folder."""
        self._open: dict[str, tuple[Folder, str]] = {}
        self._setting_problems: tuple[str, ...] = ()
        self._summaries: list[str] = []

    def read_settings(self) -> None:
        settings, problems = self._load_settings()
        self._tell_new(problems, self._setting_problems)
        self._setting_problems = problems
        self.reviews.configure(settings)

    def change_folders(self, added: Iterable[str], removed: Iterable[str]) -> None:
        for path in filter(None, map(path_of, removed)):
            self._roots.pop(Path(path), None)
        for path in filter(None, map(path_of, added)):
            self._roots[Path(path)] = find_root(_real(path))
        buffers = [folder.buffers[path] for folder, path in self._open.values()]
        for folder in list(self.folders):
            if not folder.is_stray and folder.root not in self._roots.values():
                self._remove_folder(folder)
        for shown, root in self._roots.items():
            self._folder_at(root, _spelled(root, shown), is_stray=False)
        for buffer in buffers:
            if self._open.get(buffer.uri) != self._place(buffer.uri, buffer.language):
                self.close_buffer(buffer.uri)
                text = "\ufeff" * buffer.has_bom + buffer.source.text()
                self.open_buffer(buffer.uri, buffer.language, buffer.version, text)
        self.show_states()

    def open_buffer(self, uri: str, language: str, version: int, text: str) -> None:
        if (place := self._place(uri, language)) is None:
            return
        folder, path = self._open[uri] = place
        source = Source.from_text(path, text)
        folder.buffers[path] = Buffer(
            uri, version, language, source, text.startswith("\ufeff"), is_saved=True
        )
        folder.analysis.edit(source)
        if is_code(path, language):
            target = self.track(folder, path)
            # What showed while it was closed stays until its callers have been checked.
            shown = folder.overview.targets.values() if folder.overview else ()
            target.callers |= {other.path: copy(other) for other in shown if path in other.marked_paths}
        self.focus(uri)

    def edit_buffer(self, uri: str, version: int, text: str) -> None:
        if uri not in self._open:
            return
        folder, path = self._open[uri]
        source, has_bom = Source.from_text(path, text), text.startswith("\ufeff")
        before = folder.buffers[path]
        folder.buffers[path] = replace(
            before, version=version, source=source, has_bom=has_bom, is_saved=False
        )
        if target := folder.targets.get(path):
            target.is_current.clear()
        folder.analysis.edit(source)
        self.focus(uri)

    def save_buffer(self, uri: str) -> None:
        self.read_settings()
        if place := self.find(uri):
            folder, path = place
            if path in folder.buffers:
                folder.buffers[path] = replace(folder.buffers[path], is_saved=True)
            folder.analysis.save(path)
            self.focus(uri)

    def close_buffer(self, uri: str) -> None:
        if uri not in self._open:
            return
        folder, path = self._open.pop(uri)
        if other := next((each for each, place in self._open.items() if place == (folder, path)), None):
            # The file is also open under another name, through a link.
            folder.buffers[path] = replace(folder.buffers[path], uri=other)
            return
        with self._publishing(folder, path):
            del folder.buffers[path]
            if target := folder.targets.get(path):
                target.callers.clear()
        if path not in folder.kept:
            self.untrack(folder, path)
        folder.analysis.drop_buffer(path)
        if folder.is_stray and not folder.buffers:
            self._remove_folder(folder)

    def refresh(self, uris: Collection[str]) -> None:
        for folder in self.folders:
            folder.analysis.notice(uris)

    def focus(self, uri: str) -> None:
        if uri in self._open:
            folder, path = self._open[uri]
            self.focused, self.reviews.scheduler.focused = uri, folder.root / path

    def find(self, uri: str) -> tuple[Folder, str] | None:
        """The folder and path of an open buffer, or of a file in a workspace folder."""
        if uri in self._open or (path := path_of(uri)) is None:
            return self._open.get(uri)
        file = _real(path)
        holders = [each for each in self.folders if not each.is_stray and each.root in file.parents]
        folder = max(holders, key=lambda each: len(each.root.parts), default=None)
        return (folder, file.relative_to(folder.root).as_posix()) if folder else None

    def track(self, folder: Folder, path: str) -> Target:
        folder.analysis.track(path)
        target = folder.targets.setdefault(path, Target(path))
        target.is_current.clear()
        return target

    def keep(self, folder: Folder, path: str) -> Target:
        """Tracks a file whether it is open or not, until the next review of many."""
        with self._publishing(folder, path):
            folder.kept.add(path)
        return folder.targets.get(path) or self.track(folder, path)

    def publish(self, folder: Folder, paths: Iterable[str]) -> None:
        for path in dict.fromkeys(paths):
            self._publisher.publish(folder.root / path, self.folders)

    def untrack(self, folder: Folder, path: str) -> None:
        """The review of its last save still runs, and is found in the store when the file is opened again."""
        with self._publishing(folder, path):
            if target := folder.targets.pop(path, None):
                self._hand_over(folder, target)
        if target:
            target.is_current.set()
            target.are_callers_checked.set()
            folder.analysis.untrack(path)
            self.reviews.scheduler.cancel(lambda job: job.work.target is target and not job.work.saved)
            self.reviews.start_due()

    def show_states(self) -> None:
        self.status.update()
        summaries = [
            file_summary(folder, folder.targets[path], self.reviews)
            for folder, path in self._open.values()
            if path in folder.targets
        ]
        summaries += [
            f"{route.summary} {[guard.definition.place for guard in route.guards]}"
            for folder, path in self._open.values()
            if (target := folder.targets.get(path)) and target.snapshot
            for route in target.snapshot.routes.handled
        ]
        if summaries != self._summaries:
            self._summaries = summaries
            self.client.refresh_lenses()

    def close(self) -> None:
        self.reviews.scheduler.cancel(lambda _: True)
        folders, self.folders = self.folders, []
        for folder in folders:
            folder.close()
        for folder in folders:
            folder.analysis.join(_CLOSING_TIME)
        if "_nowhere" in vars(self):
            self._nowhere.cleanup()

    @cached_property
    def _nowhere(self) -> "tempfile.TemporaryDirectory[str]":
        """The root of untitled buffers in an editor that has no folder open."""
        return tempfile.TemporaryDirectory(prefix="crossguard-")

    def _load_settings(self) -> tuple[Settings, tuple[str, ...]]:
        return load_settings(self.machine_settings, self.editor_settings, self.client.setting_names)

    def _place(self, uri: str, language: str) -> tuple[Folder, str] | None:
        """Where a buffer belongs. None for one that is no file, such as the old side of a diff."""
        if name := untitled_name(uri):
            folder = next((each for each in self.folders if not each.is_stray), None)
            if folder is None:
                root = _real(self._nowhere.name)
                folder = self._folder_at(root, root, is_stray=True)
            return folder, f"({name}){SUFFIXES.get(language, '')}"
        if (path := path_of(uri)) is None:
            return None
        file = _real(path)
        holders = [root for root in self._roots.values() if root in file.parents]
        root = max(holders, key=lambda each: len(each.parts)) if holders else _root_of_stray(file)
        folder = self._folder_at(root, _spelled(root, Path(path)), is_stray=not holders)
        return folder, file.relative_to(root).as_posix()

    def _folder_at(self, root: Path, shown_root: Path, *, is_stray: bool) -> Folder:
        for folder in self.folders:
            if (folder.root, folder.is_stray) == (root, is_stray):
                return folder
        folder, loop = Folder(root, shown_root, is_stray, self.client.encoding), asyncio.get_running_loop()

        def emit(event: Event) -> None:
            loop.call_soon_threadsafe(self._receive, folder, event)

        folder.analysis = Analysis(root, emit, may_index=not is_stray)
        self.folders.append(folder)
        self.reviews.prepare(folder)
        return folder

    def _remove_folder(self, folder: Folder) -> None:
        self.folders.remove(folder)
        self._open = {uri: place for uri, place in self._open.items() if place[0] is not folder}
        for path in list(folder.targets):
            self.untrack(folder, path)
        self.reviews.cancel(lambda order: order.folder is folder)
        self.publish(folder, folder.close())
        if folder.indexing:
            folder.indexing.end()

    def _hand_over(self, folder: Folder, closed: Target) -> None:
        """Its findings stay in the open files that hold their defects."""
        closed.callers.clear()
        defect_paths = {finding.location.path for finding in closed.findings}
        for path in folder.buffers.keys() & folder.targets.keys():
            callers = folder.targets[path].callers
            if closed.report and (path in defect_paths or closed.path in callers):
                callers[closed.path] = copy(closed)
                folder.analysis.keep_caller(path, closed.path)

    def _receive(self, folder: Folder, event: Event) -> None:
        if folder not in self.folders:
            return
        match event:
            case Inspected():
                self._take_snapshot(folder, event)
            case Reached(path, caller, snapshot) if path in folder.buffers and path in folder.targets:
                folder.targets[path].take_caller(caller, snapshot)
                self._publisher.publish(folder.root / path, self.folders)
            case CallersChecked(path, callers, incomplete) if target := folder.targets.get(path):
                target.settle_callers(callers, incomplete)
                self._publisher.publish(folder.root / path, self.folders)
                self.show_states()
            case Audited(path, unused) if (
                target := folder.targets.get(path)
            ) and unused != target.unneeded_dismissals:
                with self._publishing(folder, path):
                    target.unneeded_dismissals = unused
            case Indexing(done, total):
                self._show_indexing(folder, done, total)
            case IndexingEnded(is_whole):
                if folder.indexing:
                    folder.indexing.end()
                folder.indexing, folder.is_indexed, folder.is_index_cancelled = None, is_whole, not is_whole
                if not is_whole:
                    folder.cancel_review()
                self.show_states()
            case Troubled(problems):
                self._tell_new(problems, folder.problems)
                folder.problems, folder.are_exclusions_known = problems, exclusions_are_known(folder.root)
                self.show_states()

    def _take_snapshot(self, folder: Folder, event: Inspected) -> None:
        snapshot, buffer = event.snapshot, folder.buffers.get(event.snapshot.path)
        # A file that was closed just after its save is still reviewed.
        target = folder.targets.get(snapshot.path) or Target(snapshot.path)
        target.are_callers_checked.clear()
        if snapshot.is_draft or event.buffer != (buffer and buffer.source):
            target.is_current.clear()
        else:
            target.is_current.set()
        with self._publishing(folder, target.path):
            target.take_snapshot(snapshot, event.edits)
        if not snapshot.is_draft:
            self.reviews.after_saves(folder, target, event.saves)
            self.reviews.start_due()

    def _show_indexing(self, folder: Folder, done: int, total: int) -> None:
        if folder.indexing is None:
            folder.indexing = self.client.start_progress(
                f"Indexing {folder.root.name}", folder.analysis.stop_indexing
            )
            folder.indexing.report("Finding files", 0)
            folder.is_indexed = folder.is_index_cancelled = False
            self.show_states()
        folder.indexing.count(done, total)

    def _take_review(self, folder: Folder, path: str, review: Review | None) -> None:
        if target := folder.targets.get(path):
            with self._publishing(folder, path):
                target.take_review(review)
                if folder.overview and path in folder.overview.files and review and review.outcome.findings:
                    folder.kept.add(path)
            if folder.overview and target.report:
                folder.overview.take_review(Reviewed.of(target.report, is_excluded=False, has_model=True))
        elif review:
            for holder in {
                finding.location.path for finding in review.outcome.findings
            } & folder.buffers.keys():
                folder.analysis.keep_caller(holder, path)
        self.status.read_spending()

    @contextmanager
    def _publishing(self, folder: Folder, path: str) -> Iterator[None]:
        """Afterwards publishes the file, and each file that held or now holds a defect that it reaches."""

        def reached() -> list[str]:
            # While a file has results of its own, they take the place of the overview's.
            targets = folder.targets.get(path), folder.overview and folder.overview.targets.get(path)
            return [marked for target in targets if target for marked in target.marked_paths]

        before = reached()
        yield
        self.publish(folder, (*(other for other in (*before, *reached()) if other != path), path))

    def _tell_new(self, problems: tuple[str, ...], known: tuple[str, ...]) -> None:
        if new := [problem for problem in problems if problem not in known]:
            self.client.warn(" ".join(new))


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _root_of_stray(file: Path) -> Path:
    package = next((each for each in file.parents if os.path.isfile(each / "package.json")), file.parent)
    return find_root(package)


def _spelled(root: Path, inside: Path) -> Path:
    """The root as it is spelled in a path that lies inside it."""
    return next((each for each in (inside, *inside.parents) if _real(each) == root), root)
