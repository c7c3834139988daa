"""Reviews a whole root or its change, keeps the results current, and brings them back after a restart."""

import asyncio
import logging
from collections.abc import Coroutine, Iterable
from functools import partial

from crossguard.review.report import Status
from crossguard.server.git_process import GitError
from crossguard.server.lsp.base import NO_BASE, Base, read_base
from crossguard.server.lsp.changes import verdict
from crossguard.server.lsp.comparison import Comparison, ComparisonError, compare_with_head
from crossguard.server.lsp.finding_list import summary_of
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.model_pass import ModelPass
from crossguard.server.lsp.overview import Overview, Record, read_record, write_record
from crossguard.server.lsp.prose import one_line
from crossguard.server.lsp.session import Session
from crossguard.server.lsp.survey import Survey, take_survey

_log = logging.getLogger(__name__)


async def review_roots(session: Session, *, is_of_change: bool) -> None:
    """Returns once each has told how it ended."""
    folders = [folder for folder in session.folders if not folder.is_stray]
    if not folders:
        return session.client.inform("No folder is open, so there is nothing to review.")
    tasks = [_start(folder, _review(session, folder, is_of_change)) for folder in folders]
    await asyncio.gather(*tasks, return_exceptions=True)
    return None


def restore(session: Session) -> None:
    """For each root that is new to the session. It sends nothing and asks nothing."""
    for folder in session.folders:
        if not (folder.is_stray or folder.review) and (record := read_record(folder.root)):
            _start(folder, _restore(session, folder, record))


def clear(session: Session) -> None:
    for folder in session.folders:
        folder.cancel_review()
        _reset(session, folder, NO_BASE)
        _save(session, folder)


def _start(folder: Folder, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
    folder.cancel_review()
    folder.review = asyncio.create_task(work)
    folder.review.add_done_callback(_log_failure)
    return folder.review


async def _review(session: Session, folder: Folder, is_of_change: bool) -> None:
    name, comparison, overview = folder.root.name, None, None
    try:
        comparison, base = await _compare(session, folder) if is_of_change else (None, NO_BASE)
        overview = await _check(session, folder, comparison, base)
        _save(session, folder)
        if overview and session.reviews.has_model:
            await ModelPass(session, folder, overview, partial(_save, session, folder)).run()
    except (ComparisonError, GitError) as error:
        return session.client.warn(one_line(f"{name} was not compared with HEAD. {error}"))
    except asyncio.CancelledError:
        if folder.review is asyncio.current_task() and folder in session.folders:
            _save(session, folder)
            _tell(session, folder, [f"The review of {name} was cancelled."], overview, is_pressing=False)
        raise
    except Exception as error:
        session.client.warn(f"The review of {name} failed ({type(error).__name__}). See the log.")
        raise
    # The findings of a stored review show once their file has been looked at.
    for target in [folder.targets[path] for path in folder.kept & folder.targets.keys()]:
        await target.is_current.wait()
    blocks = comparison is not None and any(finding.blocks for finding in comparison.findings)
    return _tell(
        session, folder, verdict(name, comparison) if comparison else [], overview, is_pressing=blocks
    )


async def _restore(session: Session, folder: Folder, record: Record) -> None:
    try:
        comparison, base = await _compare(session, folder) if record.is_of_change else (None, NO_BASE)
    except (ComparisonError, GitError) as error:
        return session.client.warn(
            one_line(f"The changes in {folder.root.name} are no longer shown. {error}")
        )
    if (overview := await _check(session, folder, comparison, base)) is None:
        return _save(session, folder)
    overview.model_summary = record.model_summary and f"Before the restart, {record.model_summary}"
    for path in overview.files.keys() & record.kept if session.reviews.has_model else ():
        session.keep(folder, path)
    return None


async def _compare(session: Session, folder: Folder) -> tuple[Comparison, Base]:
    with session.client.progress(f"Comparing {folder.root.name} with HEAD", folder.cancel_review):
        comparison = await compare_with_head(folder.root)
        return comparison, await asyncio.to_thread(
            read_base, folder.root, comparison
        ) if comparison.files else NO_BASE


async def _check(
    session: Session, folder: Folder, comparison: Comparison | None, base: Base
) -> Overview | None:
    """None if there is a change, and it is empty."""
    _reset(session, folder, base)
    if comparison and not comparison.files:
        return None
    paths = (
        tuple(file.path for file in comparison.files if file.status != Status.SKIPPED) if comparison else None
    )
    # The watcher may lag behind the disk, or not run yet.
    folder.analysis.refresh([""])
    folder.analysis.resume_indexing()
    with session.client.progress(f"Checking {folder.root.name}", folder.cancel_review) as bar:
        survey = await take_survey(folder.analysis.chores, paths, bar.count)
    overview = folder.overview = Overview(paths)
    _publish(session, folder, overview.take(survey))
    overview.upkeep = asyncio.create_task(_keep_current(session, folder, overview, survey))
    overview.upkeep.add_done_callback(_log_failure)
    return overview


async def _keep_current(session: Session, folder: Folder, overview: Overview, survey: Survey) -> None:
    chores = folder.analysis.chores
    while True:
        await asyncio.wrap_future(chores.after_change(survey.means))
        survey = await take_survey(chores, overview.paths, lambda done, total: None)
        _publish(session, folder, overview.take(survey))


def _reset(session: Session, folder: Folder, base: Base) -> None:
    overview, folder.overview = folder.overview, None
    kept, folder.kept = folder.kept, set()
    for path in kept - folder.buffers.keys():
        session.untrack(folder, path)
    _publish(session, folder, overview.close() if overview else ())
    folder.base = base
    folder.analysis.compare_with(base)


def _publish(session: Session, folder: Folder, paths: Iterable[str]) -> None:
    session.publish(folder, paths)
    session.client.refresh_findings()


def _save(session: Session, folder: Folder) -> None:
    record = None
    if overview := folder.overview:
        record = Record(overview.paths is not None, tuple(sorted(folder.kept)), overview.model_summary)
    session.client.refresh_findings()
    try:
        write_record(folder.root, record)
    except OSError as error:
        _log.warning("The results will not outlast a restart: %s", error)


def _tell(
    session: Session, folder: Folder, lead: list[str], overview: Overview | None, *, is_pressing: bool
) -> None:
    text = one_line(" ".join([*lead, summary_of(folder, overview)] if overview else lead))
    (session.client.warn if is_pressing else session.client.inform)(text)
    session.client.refresh_findings()


def _log_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        _log.error("A review of many files failed", exc_info=error)
