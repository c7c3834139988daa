"""Looks for fixes on the thread that owns the workspace, and remembers them until that changes."""

import queue
from collections.abc import Callable
from concurrent.futures import Future

from crossguard.resolver.workspace import Workspace
from crossguard.review.checker import Checker
from crossguard.review.findings import Finding
from crossguard.review.fixes.mender import Declined, Fix, fix_for
from crossguard.review.pipeline import Inspector
from crossguard.review.project import Project

Answer = Fix | Declined | None
"""None if the finding is gone, or there is no map to review a fix with."""


class FixSearch:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._questions: queue.SimpleQueue[tuple[Finding, Future[Answer]]] = queue.SimpleQueue()
        self._known: dict[Finding, Answer] = {}
        self._inputs: object = None

    @property
    def is_due(self) -> bool:
        return not self._questions.empty()

    def ask(self, finding: Finding) -> Future[Answer]:
        """From any thread."""
        answer: Future[Answer] = Future()
        self._questions.put((finding, answer))
        self._wake()
        return answer

    def answer_next(self, workspace: Workspace, project: Project, checker: Checker) -> None:
        shown, answer = self._questions.get()
        if not answer.set_running_or_notify_cancel():
            return
        found = None
        try:
            if checker.is_ready:
                found = self._find(Inspector(workspace, project, checker=checker), shown)
        finally:
            answer.set_result(found)

    def _find(self, inspector: Inspector, shown: Finding) -> Answer:
        workspace = inspector.workspace
        if self._inputs != (workspace, workspace.revision, inspector.project):
            self._known.clear()
        alike = [flow for flow in inspector.checker.map.findings(shown.target) if _is_alike(flow, shown)]
        # The editor may show a finding of text that has been edited since.
        finding = min(alike, key=lambda flow: abs(flow.location.line - shown.location.line), default=None)
        if finding and finding not in self._known:
            self._known[finding] = fix_for(inspector, finding)
        # A second review raises the revision, and leaves every file as it was.
        self._inputs = workspace, workspace.revision, inspector.project
        return self._known[finding] if finding else None


def _is_alike(flow: Finding, shown: Finding) -> bool:
    """A row with `also_at` gives its id to each of those places."""
    is_same_place = (flow.location.path, flow.location.line) == (shown.location.path, shown.location.line)
    return flow.cwe == shown.cwe and (flow.id == shown.id or is_same_place)
