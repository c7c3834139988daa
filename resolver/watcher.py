"""Notices changes on disk when the editor reports none."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from crossguard.resolver.discovery import Discovery
from crossguard.resolver.files import Files
from crossguard.resolver.ignoring import AskGit
from crossguard.resolver.memo import Memo
from crossguard.resolver.paths import child, folder_of, is_unicode

_QUIET_MILLISECONDS = 250
_CLOCK_MARGIN_SECONDS = 2
_ATTEMPTS = 4
# Elsewhere the system watches a whole tree at no cost. Linux pays for each folder, ignored or not.
_IS_BY_FOLDER = sys.platform == "linux"


class Watcher:
    """Calls back, from a thread of its own, with paths for `Workspace.refresh`. Some may be unchanged.

    `on_failure` is given a sentence if the system refuses to watch, and nothing more is reported then.
    Changes are reported from the `time.time()` given as `since`, or else from now.
    """

    def __init__(
        self,
        root: Path,
        on_change: Callable[[Sequence[str]], object],
        on_failure: Callable[[str], object],
        since: float | None = None,
        ask_git: AskGit = lambda _: None,
    ) -> None:
        self._root = root.resolve()
        self._ask_git = ask_git
        self._on_change = on_change
        self._on_failure = on_failure
        self._identity = _identity_of(self._root)
        self._failed_starts = 0
        self._is_closed = threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=[since or time.time()], name="watcher", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._is_closed.set()
        self._thread.join()

    def _run(self, unwatched_since: float) -> None:
        while not self._is_closed.is_set():
            try:
                unwatched_since = self._watch(unwatched_since)
                continue
            except FileNotFoundError:
                # The root is away, or a folder went between the listing and the watching.
                pass
            except (OSError, RuntimeError, UnicodeError) as error:
                # The library also ends a watch on a name that is not UTF-8. A new one catches up on it.
                self._failed_starts += 1
                if self._failed_starts == _ATTEMPTS:
                    self._on_failure(f"Changes made outside the editor to {self._root} go unnoticed: {error}")
                    return
            self._is_closed.wait(_QUIET_MILLISECONDS / 1000)

    def _was_root_replaced(self) -> bool:
        """Reports all of it then. A watch follows a moved folder, and a moved file keeps its times."""
        before, self._identity = self._identity, _identity_of(self._root)
        if self._identity != before:
            self._on_change([""])
        return self._identity != before

    def _watch(self, unwatched_since: float) -> float:
        """Returns, with the time, once other folders must be watched."""
        self._was_root_replaced()
        files = Files(self._root, Memo())
        discovery = Discovery(files, self._ask_git)
        folders = discovery.folders()
        is_first = True
        for changed in self._events([folder for folder in folders if is_unicode(folder)]):
            received, self._failed_starts = time.time(), 0
            if self._was_root_replaced():
                return received
            paths = {path for path in changed if not discovery.is_ignored(folder_of(path))}
            if is_first:
                paths.update(_changed_since(files, folders, unwatched_since - _CLOCK_MARGIN_SECONDS))
                is_first = False
            if not paths:
                continue
            self._on_change(sorted(paths))
            files.memo.forget(files.refresh(paths).inputs())
            if discovery.ask_git_again():
                discovery.forget_git()
            files.memo.sweep([Discovery.folders.__qualname__])
            # A folder that was replaced by one of the same name has lost its watch.
            was_replaced = any(changed.get(folder) for folder in folders)
            if _IS_BY_FOLDER and (was_replaced or discovery.folders() != folders):
                return received
        return unwatched_since

    def _events(self, folders: Sequence[str]) -> Iterator[dict[str, bool]]:
        """Batches of paths, each with whether it came or went. The first, maybe empty, marks the start."""
        from watchfiles import Change, watch

        for batch in watch(
            *([self._root / folder for folder in folders] if _IS_BY_FOLDER else [self._root]),
            watch_filter=None,
            step=_QUIET_MILLISECONDS,
            stop_event=self._is_closed,
            rust_timeout=4 * _QUIET_MILLISECONDS,
            yield_on_timeout=True,
            debug=False,
            recursive=not _IS_BY_FOLDER,
            ignore_permission_denied=True,
        ):
            changed: dict[str, bool] = {}
            for change, location in batch:
                path = "/".join(Path(os.path.relpath(location, self._root)).parts)
                changed[path] = changed.get(path, False) or change is not Change.modified
            yield changed


def _identity_of(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _changed_since(files: Files, folders: Sequence[str], moment: float) -> Iterator[str]:
    """What changed while no watch was in place. A folder stands for whatever was deleted from it."""
    for folder in folders:
        for path in (folder, *(child(folder, name) for name in files.listing(folder))):
            try:
                if os.lstat(f"{files.root}/{path}").st_ctime >= moment:
                    yield path
            except OSError:
                yield path
