"""Runs the checks on many files, open or not, and prices their model reviews."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from crossguard.review.model.reviewer import estimate
from crossguard.review.model.settings import ModelSettings
from crossguard.review.pipeline import conclude
from crossguard.review.report import Spending, Stage
from crossguard.server.lsp.chores import Chores, Means
from crossguard.server.lsp.snapshot import Depth, Snapshot
from crossguard.server.reviewed import Reviewed
from crossguard.server.targets import files_under, why_needless

Advance = Callable[[int, int], None]
"""Takes how many files are done, and of how many."""

_STEP_SECONDS = 0.05
_SCOPES_IN_MEMORY = 64


@dataclass(frozen=True)
class Survey:
    """Of one revision of the workspace."""

    means: Means
    paths: Sequence[str]
    files: list[Reviewed] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)
    """Of the files that have something to show."""


@dataclass
class Estimate:
    costs: dict[str, Spending] = field(default_factory=dict)
    """Of each file that the model has yet to review."""
    entries: set[str] = field(default_factory=set)
    """Those of them that handle a route."""
    cached: int = 0
    """How many need no further review."""
    stored: list[Reviewed] = field(default_factory=list)
    withheld: dict[str, str] = field(default_factory=dict)
    """Those that may not be sent, with the reason."""


async def take_survey(chores: Chores, paths: Sequence[str] | None, advance: Advance) -> Survey:
    """Of these files, or of all. It starts again if the workspace changes under it."""
    survey = None
    while survey is None or len(survey.files) < len(survey.paths):
        survey = await asyncio.wrap_future(chores.add(partial(_check_more, survey, paths)))
        advance(len(survey.files), len(survey.paths))
    return survey


async def take_estimate(
    chores: Chores, paths: Sequence[str], settings: ModelSettings, advance: Advance
) -> Estimate:
    result = Estimate()
    for done, path in enumerate(paths, 1):
        await asyncio.wrap_future(chores.add(partial(_price, result, path, settings)))
        # Each scope leaves the code that it has read in memory.
        if done % _SCOPES_IN_MEMORY == 0 or done == len(paths):
            await asyncio.wrap_future(chores.add(lambda means: means.examiner.forget()))
        advance(done, len(paths))
    return result


def _check_more(survey: Survey | None, paths: Sequence[str] | None, means: Means) -> Survey:
    examiner, deadline = means.examiner, time.monotonic() + _STEP_SECONDS
    if survey is None or survey.means != means:
        survey = Survey(means, sorted(files_under(examiner.workspace, [""])) if paths is None else paths)
    for path in survey.paths[len(survey.files) :]:
        survey.files.append(file := examiner.glance(path))
        # In a whole workspace, notes on closed files would bury the findings.
        if file.findings or (paths is not None and file.is_incomplete):
            survey.snapshots.append(examiner.without_scope(path))
        if time.monotonic() > deadline:
            break
    return survey


def _price(result: Estimate, path: str, settings: ModelSettings, means: Means) -> None:
    examiner, options = means.examiner, means.options
    draft = examiner.draft(path)
    if draft.scope is None or why_needless(draft.scope.target):
        return
    snapshot = examiner.complete(draft, options.budget, options.recall, means.gives_way)
    if snapshot.scope is None or snapshot.withheld:
        result.withheld[path] = snapshot.withheld or "its scope could not be built"
        return
    if stored := snapshot.recalled:
        report = conclude(snapshot.inspection, stored.outcome)
        result.stored.append(Reviewed.of(report, is_excluded=False, has_model=True))
        # A plain review has not seen what a change removed.
        if Stage.MODEL in report.stages and (stored.depth is not Depth.PLAIN or not examiner.base.paths):
            result.cached += 1
            return
    result.costs[path] = estimate(snapshot.scope, settings, examiner.base.options(snapshot.notes))
    result.entries.update([path] if snapshot.routes.handled else [])
