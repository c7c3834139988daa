"""What each tool does, on one workspace that stays indexed between calls."""

import os
import threading
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from crossguard.resolver.source import Source, Unreadable
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Access
from crossguard.review.listing import listed
from crossguard.review.model.material import Material
from crossguard.review.pipeline import Inspector, Skipped
from crossguard.review.project import Project
from crossguard.server.assembly import open_workspace
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.plan import plan_for
from crossguard.server.cli.redaction import without_secrets
from crossguard.server.cli.run import Run
from crossguard.server.cli.runner import run_checks, run_with_model, with_change, with_declarations
from crossguard.server.comparison import Comparison, compare
from crossguard.server.mcp import answers
from crossguard.server.mcp.answers import DecidingCode, Explanation, Review
from crossguard.server.mcp.routes import Routes, routes_of
from crossguard.server.privacy import Privacy
from crossguard.server.project_file import load_project
from crossguard.server.service import Service
from crossguard.server.settings import load_settings


class Tools:
    """For one thread at a time. What cannot be done raises `Failure` or `GitError`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._kept: Inspector | None = None
        self._explanations: dict[str, Explanation] = {}

    def close(self) -> None:
        if self._kept:
            self._kept.workspace.close()
        self._kept = None

    def review_changes(self, base: str, with_model: bool, cancelled: threading.Event) -> Review:
        comparison = compare(self._root, base)
        try:
            return self._review([""], comparison, with_model, cancelled)
        finally:
            # The comparison lays its versions over the disk, where they would hide the agent's next edit.
            changes = (comparison.change, *comparison.change.other_parents)
            for path in {*comparison.unlike_disk, *(path for change in changes for path in change.after)}:
                if self._kept:
                    self._kept.workspace.remove_overlay(path)

    def review_file(self, path: str, with_model: bool, cancelled: threading.Event) -> Review:
        return self._review([self._file(path)], None, with_model, cancelled)

    def routes(self, path: str, only_open: bool, offset: int) -> Routes:
        place, inspector = self._place(path), self._inspector(load_project(self._root)[0])
        rows = listed(inspector.routes(), [place])
        rows = [row for row in rows if not (only_open and row.access is Access.GUARDED)]
        return routes_of(inspector.workspace, rows, offset)

    def explain_finding(self, finding_id: str) -> Explanation:
        if finding_id not in self._explanations:
            raise Failure("No review has listed that id. Call review_changes or review_file first.")
        return self._explanations[finding_id]

    def scope(self, path: str, budget: int) -> DecidingCode:
        """The agent's model gets what a reviewing model would: nothing private, no secret and no comment."""
        path, privacy = self._file(path), Privacy(self._root)
        if obstacle := privacy.obstacle():
            raise Failure(obstacle)
        inspector = self._inspector(load_project(self._root)[0])
        if not isinstance(scope := inspector.scope(path, budget), Skipped):
            scope = privacy.sendable(scope)
        if isinstance(scope, Skipped):
            raise Failure(f"Nothing of {path} is handed over: {scope.reason}.")
        material = Material(scope, inspector.project.notes, {}, load_settings()[0].model.api_key)
        return DecidingCode(
            material.reviewer_text, answers.unseen_of(item for item in scope.unseen if item.degrades)
        )

    def _review(
        self, places: list[str], comparison: Comparison | None, with_model: bool, cancelled: threading.Event
    ) -> Review:
        settings, problems = load_settings()
        service = Service(settings, lambda: load_settings()[0])
        if with_model and (obstacle := self._obstacle(service)):
            raise Failure(f"{obstacle} Call again without with_model, and call scope to review it yourself.")
        current, project_problems = load_project(self._root)
        project = comparison.project if comparison else current
        plan = plan_for(self._inspector(project), places, comparison, settings.scope_budget, is_deep=False)
        workspace = plan.inspector.workspace
        plan = replace(plan, options=replace(plan.options, cancelled=cancelled))
        files = run_with_model(plan, service) if with_model else run_checks(plan)
        notes = (*problems, *project_problems)
        run = Run(files=files, model=settings.model.model if with_model else None, notes=notes)
        run = with_declarations(run, plan)
        run = with_change(run, plan, comparison) if comparison else run

        @cache
        def read(path: str) -> Source | Unreadable | None:
            return None if plan.privacy.excludes(path) else without_secrets(workspace, run.findings, path)

        # Now, as the agent's next edit will move the lines.
        for finding_id, rows in list(answers.open_findings(run).items())[: answers.MOST_ROWS]:
            self._explanations[finding_id] = answers.explanation_of(rows[0], read)
        return answers.review_of(run)

    def _obstacle(self, service: Service) -> str | None:
        """The usual remedy is a command, which an agent would run in the user's place."""
        if service.has_model and not service.has_consent(self._root):
            return (
                f"The user has not consented to reviews by {service.settings.model.host}, and only they can."
            )
        return service.obstacle(self._root)

    def _inspector(self, project: Project) -> Inspector:
        """An agent asks right after it writes, sooner than a watcher would tell. So the disk is looked at."""
        if self._kept and self._kept.project.aliases != project.aliases:
            self.close()
        workspace = self._kept.workspace if self._kept else open_workspace(self._root, project)
        workspace.refresh([""])
        if self._kept is None or not _are_alike(self._kept.project, project, workspace.paths()):
            self._kept = Inspector(workspace, project)
        workspace.index()
        return self._kept

    def _file(self, given: str) -> str:
        if not os.path.isfile(self._root / (path := self._place(given))):
            raise Failure(f"There is no file {given} in {self._root}.")
        with Workspace(self._root) as workspace:
            if not workspace.is_source(path):
                raise Failure(f"{path} is not a TypeScript or JavaScript file.")
        return path

    def _place(self, given: str) -> str:
        try:
            real = Path(os.path.realpath(self._root / given))
        except ValueError:
            raise Failure(f"{given!r} is not a path.") from None
        if not real.is_relative_to(self._root):
            raise Failure(f"{given} lies outside the workspace, {self._root}.")
        if not os.path.exists(real):
            raise Failure(f"There is no file or folder {given} in {self._root}.")
        return "/".join(real.relative_to(self._root).parts)


def _are_alike(one: Project, other: Project, paths: Iterable[str]) -> bool:
    """Equal projects may still differ in the project files of their sub-folders."""
    return one == other and all(one.excludes(path) == other.excludes(path) for path in paths)
