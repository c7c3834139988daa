"""Finds the findings that lie in an open file and belong to other files, open or not."""

import logging
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from crossguard.resolver.workspace import Workspace
from crossguard.review.checker import Checker
from crossguard.review.pipeline import Inspector, Skipped
from crossguard.review.project import Project
from crossguard.review.report import Outcome
from crossguard.server.lsp.events import CallersChecked, Reached
from crossguard.server.lsp.examiner import Examiner, Interrupted
from crossguard.server.lsp.snapshot import Recall, Snapshot

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Summary:
    defect_paths: frozenset[str]
    is_complete: bool


class Callers:
    """Checks the callers of one root's open files, each once for all of them.

    It gives way to a keystroke by raising `Interrupted`. Its inspector is lost then, so it has its own.
    """

    def __init__(
        self, workspace: Workspace, project: Project, checker: Checker, gives_way: Callable[[], bool]
    ) -> None:
        self._checker = checker
        self.workspace, self._project, self.gives_way = workspace, project, gives_way
        self.forget()

    def forget(self) -> None:
        self._inspector = Inspector(self.workspace, self._project, self._checkpoint, self._checker)
        self._revision = self.workspace.revision
        self._summaries: dict[str, _Summary] = {}

    def of(self, path: str) -> Sequence[str] | None:
        """None if the search failed."""
        with self._contained(path):
            return self._inspector.reaching(path) if self._checker.is_ready else ()
        return None

    def summary(self, caller: str) -> _Summary:
        if self._revision != self.workspace.revision:
            self._revision, self._summaries = self.workspace.revision, {}
        if caller not in self._summaries:
            self._summaries[caller] = self._summarise(caller)
        return self._summaries[caller]

    def _summarise(self, caller: str) -> _Summary:
        with self._contained(caller):
            checked = self._inspector.check(caller)
            if not isinstance(checked, Skipped):
                return _Summary(_defect_paths(checked.checks), not checked.checks.problems)
        return _Summary(frozenset(), is_complete=False)

    def _checkpoint(self) -> None:
        if self.gives_way():
            raise Interrupted

    @contextmanager
    def _contained(self, path: str) -> Iterator[None]:
        try:
            yield
        except Interrupted:
            self.forget()
            raise
        except Exception:
            _log.exception("Could not inspect %s", path)
            self.forget()


class CallerSearch:
    """The search for one file, a caller at a time. A step that is interrupted is taken again."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.is_checking = False
        """The checks go first, and then the stored reviews are looked up."""
        self.reaching: Sequence[str] | None = ()
        """As of the last search. None if that failed."""
        self._unchecked: deque[str] | None = None
        self._unrecalled: deque[str] = deque()
        self._incomplete: set[str] = set()
        self._edits: set[str] = set()
        self._shown: dict[str, Snapshot] = {}
        self._reviewed: set[str] = set()
        """The callers whose model review has a finding here. They stay, so that it can show as stale."""
        self._recalled: set[str] = set()
        """A look-up needs the caller's scope, which costs too much to repeat at each edit."""

    @property
    def is_due(self) -> bool:
        return self.is_checking or bool(self._unrecalled)

    def restart(self, edits: Collection[str] = ()) -> None:
        self.is_checking, self._unchecked = True, None
        self._edits.update(edits)
        self._unrecalled.clear()

    def keep(self, caller: str) -> None:
        self._reviewed.add(caller)
        self.restart()

    def depends_on(self, path: str) -> bool:
        return any(snapshot.depends_on(path) for snapshot in self._shown.values())

    def check_next(self, callers: Callers, examiner: Examiner) -> Reached | CallersChecked | None:
        if self._unchecked is None:
            self.reaching, self._incomplete = callers.of(self.path), set()
            # Those on show go first, so that a mend is seen at once.
            known = (*self._shown, *sorted(self._reviewed), *(self.reaching or ()))
            self._unchecked = deque(dict.fromkeys(known))
            self._unrecalled = deque(
                caller
                for caller in self._unchecked
                if caller in self._reviewed or caller not in self._recalled
            )
            return None
        if self._unchecked:
            reached = self._check(self._unchecked[0], callers, examiner)
            self._unchecked.popleft()
            return reached
        self.is_checking = False
        self._edits.clear()
        incomplete = None if self.reaching is None else tuple(sorted(self._incomplete & {*self.reaching}))
        return CallersChecked(self.path, frozenset(self._shown), incomplete)

    def recall_next(
        self, callers: Callers, examiner: Examiner, budget: int, recall: Recall | None
    ) -> Reached | None:
        if recall is None:
            self._unrecalled.clear()
            return None
        caller = self._unrecalled[0]
        draft = examiner.draft(caller, self._shown.get(caller))
        snapshot = examiner.complete(draft, budget, recall, callers.gives_way)
        self._recalled.add(self._unrecalled.popleft())
        if snapshot.recalled and self.path in _defect_paths(snapshot.recalled.outcome):
            self._reviewed.add(caller)
        return self._show(snapshot) if caller in self._reviewed else None

    def _check(self, caller: str, callers: Callers, examiner: Examiner) -> Reached | None:
        summary, earlier = callers.summary(caller), self._shown.get(caller)
        is_reaching = self.path in summary.defect_paths or caller in self._reviewed
        if not summary.is_complete:
            self._incomplete.add(caller)
        if not (is_reaching or earlier):
            return None
        snapshot = examiner.draft(caller, earlier, self._edits)
        if snapshot.scope and (is_reaching or snapshot.just_broken):
            # The imports tell later whether half-typed code in a barrel is what hides a finding.
            return self._show(replace(snapshot, imports=tuple(callers.workspace.imports(caller))))
        self._shown.pop(caller, None)
        self._reviewed.discard(caller)
        return Reached(self.path, caller, None)

    def _show(self, snapshot: Snapshot) -> Reached:
        self._shown[snapshot.path] = snapshot
        return Reached(self.path, snapshot.path, snapshot)


def _defect_paths(outcome: Outcome) -> frozenset[str]:
    return frozenset(finding.location.path for finding in outcome.findings)
