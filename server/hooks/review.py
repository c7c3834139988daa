"""Runs the checks on both sides of an agent's edit. No model is asked."""

import os
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from crossguard.resolver.roots import find_root, is_git_root
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.change.change import Change
from crossguard.review.findings import Finding, Place
from crossguard.review.scope.scope import DEFAULT_BUDGET
from crossguard.server.cli.plan import planned
from crossguard.server.cli.run import Run
from crossguard.server.cli.runner import run_checks
from crossguard.server.comparison import Comparison
from crossguard.server.git import Repository
from crossguard.server.hooks.agents import Event
from crossguard.server.hooks.edits import Edit
from crossguard.server.project_file import PROJECT_FILE, load_project


@dataclass(frozen=True)
class News:
    key: str
    """The same for the same news, wherever its lines have moved."""
    text: str
    is_for_user: bool = False


def news_of(event: Event) -> Iterator[News]:
    for root, edits in _by_root(event).items():
        for path in (path for path in edits if path.rpartition("/")[2] == PROJECT_FILE):
            text = f"The agent edited {path}, which can exclude files from review."
            yield News(uuid.uuid4().hex, text, is_for_user=True)
        if (change := _change(root, edits)).after:
            yield from _news(root, _run(root, change))


def _by_root(event: Event) -> dict[Path, dict[str, Edit]]:
    """An agent may work in a worktree of its own, which is another workspace than the one it started in."""
    edits: dict[Path, dict[str, Edit]] = {}
    for edit in event.edits:
        file = Path(os.path.realpath(edit.file))
        root = nearest if is_git_root(nearest := find_root(file.parent)) else find_root(event.folder)
        if file.is_relative_to(root):
            edits.setdefault(root, {})[file.relative_to(root).as_posix()] = edit
    return edits


def _change(root: Path, edits: Mapping[str, Edit]) -> Change:
    """Where the event does not tell what a file held, `HEAD` stands in."""

    @cache
    def committed() -> Mapping[str, Source]:
        if not is_git_root(root):
            return {}
        repository = Repository(root)
        return repository.sources(repository.tree(repository.head()), edits)

    before: dict[str, Source | None] = {}
    after: dict[str, Source | None] = {}
    with Workspace(root) as workspace:
        for path in filter(workspace.is_source, edits):
            now = after[path] = source if isinstance(source := workspace.source(path), Source) else None
            if (earlier := edits[path].undo(now.text() if now else "")) is None:
                before[path] = committed().get(path)
            else:
                before[path] = Source.from_text(path, earlier) if earlier else None
    differing = [path for path in after if before[path] != after[path]]
    return Change({path: before[path] for path in differing}, {path: after[path] for path in differing})


def _run(root: Path, change: Change) -> Run:
    comparison = Comparison("before the edit", change, {}, (), load_project(root)[0], (), {}, ())
    with planned(root, [""], comparison, DEFAULT_BUDGET, is_deep=False) as plan:
        return Run(files=run_checks(plan), model=None, impact=plan.impact)


def _news(root: Path, run: Run) -> Iterator[News]:
    for finding in sorted(run.findings, key=lambda row: row.level.rank):
        if finding.is_introduced and finding.dismissal is None:
            yield News(f"{root} {finding.id} {finding.target} {finding.flow} {finding.level}", _told(finding))
    for new in run.new_dismissals:
        what = f"added a flow at {_at(new.new_flow)} under" if new.new_flow else "added"
        text = f"The agent {what} a dismissal of {new.defect_class} at {_at(new.comment)}: {new.reason}"
        yield News(f"{root} {text}", text, is_for_user=True)


def _told(finding: Finding) -> str:
    call = "" if finding.anchor.path == finding.location.path else f", reached from {_at(finding.anchor)}"
    where = f"{finding.level}, {finding.defect_class}, at {_at(finding.location)}{call}"
    return f"{finding.title.rstrip('.')} ({where}). {finding.explanation} Remedy: {finding.remedy}"


def _at(place: Place) -> str:
    return f"{place.path}:{place.line}"
