"""Runs the built-in checks: keeps the map current, and tells what it means for one file."""

import logging
from collections.abc import Callable

from msgspec.structs import replace

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.workspace import Workspace
from crossguard.review.analysis import Analysis
from crossguard.review.change.base_routes import BaseRoutes
from crossguard.review.engine import Engine
from crossguard.review.judged_map import JudgedMap
from crossguard.review.libraries.catalogue import with_library
from crossguard.review.libraries.rows import LibraryFile
from crossguard.review.report import Outcome, Stage
from crossguard.review.rules.code import Code
from crossguard.review.untraced import UntracedSearch

_log = logging.getLogger(__name__)


class Checker:
    def __init__(
        self,
        workspace: Workspace,
        checkpoint: Callable[[], None] = lambda: None,
        *,
        may_wait: bool = True,
        library: LibraryFile | None = None,
    ) -> None:
        """If it may not wait for the first map, it checks each file alone until `prepare` is done."""
        self._workspace = workspace
        self._checkpoint = checkpoint
        self._may_wait = may_wait
        self.base = BaseRoutes()
        self._catalogue = with_library(library)
        self._analysis = Analysis(workspace, self._catalogue, lambda: self._checkpoint(), workspace.store)
        self._current: tuple[int, JudgedMap, UntracedSearch] | None = None

    @property
    def is_ready(self) -> bool:
        """Whether its answers come from the whole map."""
        return self._may_wait and self._workspace.is_indexed

    def prepare(self, checkpoint: Callable[[], None]) -> None:
        """Builds the first map. If `checkpoint` raises, this may be called again."""
        usual, self._checkpoint = self._checkpoint, checkpoint
        try:
            self._caught_up()
            self._may_wait = True
        finally:
            self._checkpoint = usual

    @property
    def map(self) -> JudgedMap:
        """Of the workspace as it is now."""
        return self._caught_up()[1]

    def compare_with(self, base: BaseRoutes) -> None:
        """Makes findings of what these routes have lost."""
        self.base, self._current = base, None

    def check(self, target: ParsedFile) -> Outcome:
        try:
            if self.is_ready:
                _, judged, search = self._caught_up()
                untraced = search.within(target, judged.functions_run(target.path))
            else:
                judged, untraced = self._alone(target.path), ()
            findings = judged.findings(target.path)
        except RecursionError:
            return self._failed("its code is nested too deep")
        except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError):
            _log.exception("The checks failed on %s", target.path)
            return self._failed("a fault in Crossguard")
        bounds = sorted({bound for row in judged.handled_in(target.path) for bound in row.bounds})
        return Outcome((Stage.CHECKS,), findings, tuple(map(_unfinished, bounds)), untraced=untraced)

    def _alone(self, path: str) -> JudgedMap:
        """Only flows and lapses: the rules on queries need every route of the application."""
        engine = Engine(self._workspace, self._catalogue, self._checkpoint, only=path)
        rows = [replace(row, data=(), exposures=()) for row in engine.rows()]
        return JudgedMap(self._workspace, rows, engine.start_up_lapses())

    def _failed(self, cause: str) -> Outcome:
        """One file must not end a whole run. What was under way is lost, so nothing of it is kept."""
        if self._current:
            self._current = (*self._current[:2], self._new_search())
        return Outcome(problems=(_unfinished(cause),))

    def _caught_up(self) -> tuple[int, JudgedMap, UntracedSearch]:
        workspace = self._workspace
        # A file that is read may turn out to have changed, which makes another revision.
        while self._current is None or self._current[0] != workspace.revision:
            revision, rows = workspace.revision, self._analysis.rows()
            lost = list(self.base.losses(Code(workspace), rows))
            judged = JudgedMap(workspace, rows, self._analysis.start_up_lapses(), lost)
            self._current = revision, judged, self._new_search()
        return self._current

    def _new_search(self) -> UntracedSearch:
        return UntracedSearch(self._workspace, self._catalogue, lambda: self._checkpoint())


def _unfinished(cause: str) -> str:
    return f"The checks did not finish: {cause}."
