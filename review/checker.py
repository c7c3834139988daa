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
        self._current: tuple[int, JudgedMap] | None = None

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
            judged = self.map if self.is_ready else self._alone(target.path)
            findings, untraced = judged.findings(target.path), judged.untraced(target.path)
        except RecursionError:
            return _failed("its code is nested too deep")
        except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError):
            _log.exception("The checks failed on %s", target.path)
            return _failed("a fault in Crossguard")
        bounds = sorted({bound for row in judged.handled_in(target.path) for bound in row.bounds})
        return Outcome((Stage.CHECKS,), findings, tuple(map(_unfinished, bounds)), untraced=untraced)

    def _alone(self, path: str) -> JudgedMap:
        """Only flows and lapses: the rules on queries need every route of the application."""
        engine = Engine(self._workspace, self._catalogue, self._checkpoint, only=path)
        rows = [replace(row, data=(), exposures=()) for row in engine.rows()]
        return JudgedMap(self._workspace, rows, engine.start_up_lapses())

    def _caught_up(self) -> tuple[int, JudgedMap]:
        workspace = self._workspace
        # A file that is read may turn out to have changed, which makes another revision.
        while self._current is None or self._current[0] != workspace.revision:
            revision, rows = workspace.revision, self._analysis.rows()
            lost = list(self.base.losses(Code(workspace), rows))
            lapses, unreached = self._analysis.start_up_lapses(), self._analysis.unreached()
            self._current = revision, JudgedMap(workspace, rows, lapses, lost, unreached)
        return self._current


def _failed(cause: str) -> Outcome:
    """One file must not end a whole run."""
    return Outcome(problems=(_unfinished(cause),))


def _unfinished(cause: str) -> str:
    return f"The checks did not finish: {cause}."
