"""Runs the built-in checks: keeps the map current, and tells what it means for one file."""

import logging
from collections.abc import Callable

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.workspace import Workspace
from crossguard.review.analysis import Analysis
from crossguard.review.judged_map import JudgedMap
from crossguard.review.libraries.catalogue import built_in
from crossguard.review.report import Outcome, Stage
from crossguard.review.untraced import UntracedSearch

_log = logging.getLogger(__name__)


class Checker:
    def __init__(self, workspace: Workspace, checkpoint: Callable[[], None]) -> None:
        self._workspace = workspace
        self._checkpoint = checkpoint
        self._analysis: Analysis | None = None
        self._current: tuple[int, JudgedMap, UntracedSearch] | None = None

    @property
    def map(self) -> JudgedMap:
        """Of the workspace as it is now."""
        return self._caught_up()[1]

    def check(self, target: ParsedFile) -> Outcome:
        _, judged, search = self._caught_up()
        try:
            findings = judged.findings(target.path)
            untraced = search.within(target, judged.functions_run(target.path))
        except RecursionError:
            return self._failed("its code is nested too deep")
        except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError):
            _log.exception("The checks failed on %s", target.path)
            return self._failed("a fault in Crossguard")
        bounds = sorted({bound for row in judged.handled_in(target.path) for bound in row.bounds})
        return Outcome((Stage.CHECKS,), findings, tuple(map(_unfinished, bounds)), untraced=untraced)

    def _failed(self, cause: str) -> Outcome:
        """One file must not end a whole run. What was under way is lost, so nothing of it is kept."""
        if self._current:
            self._current = (*self._current[:2], self._new_search())
        return Outcome(problems=(_unfinished(cause),))

    def _caught_up(self) -> tuple[int, JudgedMap, UntracedSearch]:
        workspace = self._workspace
        # A file that is read may turn out to have changed, which makes another revision.
        while self._current is None or self._current[0] != workspace.revision:
            self._analysis = self._analysis or Analysis(workspace, built_in(), self._checkpoint)
            revision, rows = workspace.revision, self._analysis.rows()
            judged = JudgedMap(workspace, rows, self._analysis.start_up_lapses())
            self._current = revision, judged, self._new_search()
        return self._current

    def _new_search(self) -> UntracedSearch:
        return UntracedSearch(self._workspace, built_in(), self._checkpoint)


def _unfinished(cause: str) -> str:
    return f"The checks did not finish: {cause}."
