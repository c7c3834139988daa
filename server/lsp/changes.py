"""Review Changed Files: shows the files that `crossguard review --diff HEAD` takes, and its verdict."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from crossguard.review.report import Status
from crossguard.server.git_process import GitError
from crossguard.server.lsp.base import read_base
from crossguard.server.lsp.comparison import Comparison, ComparisonError, read_comparison, start_comparison
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.prose import one_line
from crossguard.server.lsp.session import Session
from crossguard.server.lsp.snapshot import Depth
from crossguard.server.wording import counted

CHANGED_LIMIT = 100
"""The most changed and affected files that the editor keeps results for."""
_NAMED = 3


async def review_changed(session: Session) -> None:
    folders = [folder for folder in session.folders if not folder.is_stray]
    if not folders:
        session.client.inform("No folder is open, so there are no changed files.")
    for folder in folders:
        try:
            comparison = await _compare(session, folder)
        except (ComparisonError, GitError, OSError) as error:
            session.client.warn(one_line(f"{folder.root.name} was not compared with HEAD. {error}"))
        else:
            if comparison and folder in session.folders:
                _show(session, folder, comparison)


async def _compare(session: Session, folder: Folder) -> Comparison | None:
    """None if it was cancelled, or a later one took its place."""
    process, cancelled = await start_comparison(folder.root), asyncio.Event()

    def cancel() -> None:
        cancelled.set()
        with suppress(ProcessLookupError):
            process.kill()

    folder.cancel_comparison()
    folder.cancel_comparison = cancel
    progress = session.client.start_progress(f"Comparing {folder.root.name} with HEAD", cancel)
    try:
        comparison = await read_comparison(process)
        if session.reviews.has_model:
            folder.base = await asyncio.to_thread(read_base, folder.root)
        return None if cancelled.is_set() else comparison
    except ComparisonError:
        if cancelled.is_set():
            return None
        raise
    finally:
        cancel()
        progress.end()


def _show(session: Session, folder: Folder, comparison: Comparison) -> None:
    ranked = _ranked(comparison)
    paths = ranked[:CHANGED_LIMIT]
    for path in folder.changed - set(paths) - set(folder.buffers):
        session.untrack(folder, path)
    folder.changed = set(paths)
    folder.analysis.compare_with(comparison.base_routes)
    sentences = _verdict(folder, comparison)
    if len(ranked) > len(paths):
        sentences.append(
            f"The editor shows {len(paths)} of the files. Run `crossguard review --diff HEAD` for the rest."
        )
    is_pressing = len(ranked) > len(paths) or any(finding.blocks for finding in comparison.findings)
    (session.client.warn if is_pressing else session.client.inform)(one_line(" ".join(sentences)))
    if paths:
        # The comparison has read the disk as it is now, and the watcher may lag behind.
        folder.analysis.refresh([""])
        session.reviews.request(folder, [session.track(folder, path) for path in paths], Depth.CHANGE)


def _ranked(comparison: Comparison) -> list[str]:
    """The files with a new finding go first, and then the edited ones."""
    faulty = {finding.target for finding in comparison.findings if finding.introduced}
    affected = set(comparison.change.affected)
    paths = (file.path for file in comparison.files if file.status != Status.SKIPPED)
    return sorted(paths, key=lambda path: (path not in faulty, path in affected, path))


def _verdict(folder: Folder, comparison: Comparison) -> list[str]:
    if not comparison.files:
        return [
            f"There is no changed or affected file to review in {folder.root.name}.",
            *comparison.summary.notes,
        ]
    affected = len(comparison.change.affected)
    new = [finding for finding in comparison.findings if finding.introduced and finding.dismissal is None]
    files = f"{counted(len(comparison.files) - affected, 'changed file')} and {affected:,} affected"
    lists = {
        "Blocking": [
            f"{finding.title.rstrip('.')} ({finding.location.path}:{finding.location.line})"
            for finding in new
            if finding.blocks
        ],
        **{f"Routes {verb}": titles for verb, titles in comparison.change.routes.items()},
        "New dismissals": [f"{place.path}:{place.line}" for place in comparison.change.new_dismissals],
        "Not reviewed": [file.path for file in comparison.files if file.status == Status.SKIPPED],
    }
    return [
        f"{files} in {folder.root.name}, with {counted(len(new), 'new finding')} of the checks.",
        *(f"{heading}: {_listed(names)}." for heading, names in lists.items() if names),
        *comparison.summary.notes,
    ]


def _listed(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _NAMED:,} more" if len(distinct) > _NAMED else ""
    return ", ".join(distinct[:_NAMED]) + more
