"""Runs one revision of a workspace: finds its routes, and gives each its row of the map."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.reading import lapse_row, ref, row_of
from crossguard.review.access.rows import Access, Lapse, Row
from crossguard.review.flow.runner import Runner
from crossguard.review.flow.tracker import Tracker
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.roles import is_left_alone, is_test
from crossguard.review.routes.conventions import Packages
from crossguard.review.routes.discovery import Discovery, survey
from crossguard.review.routes.presumed import may_hold_handlers, presumed_routes
from crossguard.review.routes.route import Route
from crossguard.review.store.forks import collector_paused, share_out
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.reads import Read

_log = logging.getLogger(__name__)
_Reply = tuple[dict[int, Row], list[Lapse]]


class Engine:
    """Of no use once the workspace has changed."""

    def __init__(
        self, workspace: Workspace, catalogue: Catalogue, checkpoint: Callable[[], None], only: str = ""
    ) -> None:
        """With `only`, routes are looked for in that file alone, which needs no index."""
        self._only = only
        self._workspace = workspace
        self._catalogue = catalogue
        self._checkpoint = checkpoint
        self._packages = Packages(workspace, catalogue)
        self._machine = Evaluator(
            workspace,
            lambda machine: Tracker(machine, catalogue),
            self._packages.auto_import,
            is_test,
            lambda: self._checkpoint(),
        )
        assert isinstance(self._machine.domain, Tracker)
        self._tracker = self._machine.domain
        self._forks_lapses: list[Lapse] = []
        self._runner = Runner(self._machine, self._tracker.context)

    def rows(self) -> Sequence[Row]:
        """The whole map."""
        with collector_paused():
            routes, presumed = self.routes, self.presumed
            placed = self._rows(routes)
            reached = {function for row in placed for function in row.functions}
            loose = self._rows([route for route in presumed if ref(route.site) not in reached])
        # A helper that a handler was seen to call is not a handler, and would lack what that one proved.
        runs = Counter(function for row in loose for function in row.functions)
        return [*placed, *(row for row in loose if runs[row.location] <= 1)]

    def start_up_lapses(self) -> list[Lapse]:
        """Those of code that runs before any request. Ask after `rows`."""
        own = [lapse_row(lapse, is_shared=True) for lapse in self._tracker.context.start_up.lapses]
        return sorted({*own, *self._forks_lapses}, key=repr)

    @cached_property
    def routes(self) -> list[Route]:
        found = survey(self._workspace, self._catalogue, self._packages, self._sources)
        return Discovery(self._machine, self._tracker.registry, self._catalogue).routes(found)

    @cached_property
    def presumed(self) -> list[Route]:
        paths = [source.path for source in self._sources if may_hold_handlers(source)]
        self._machine.modules.trees.preload(paths)
        modules = filter(None, map(self._machine.modules.load, paths))
        return [
            route for module in modules for route in presumed_routes(self._machine, self._catalogue, module)
        ]

    def row(self, route: Route) -> Row:
        read = Read()
        read.shared.add(route.read)
        try:
            return row_of(route, self._runner.run(route, read), read)
        except RecursionError:
            cause = "its code is nested too deep"
        except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError):
            # One route must not end a whole run.
            _log.exception("The checks failed on a route of %s", route.site.file.path)
            cause = "a fault in Crossguard"
        place = ref(route.site)
        return Row(
            route.kind,
            route.method,
            route.path,
            route.pattern,
            route.group,
            place,
            place,
            Access.UNKNOWN,
            (cause,),
            bounds=(cause,),
        )

    def _rows(self, routes: Sequence[Route]) -> list[Row]:
        rows: dict[int, Row] = {}
        lapses = self._tracker.context.start_up.lapses

        def here(jobs: Iterator[int]) -> None:
            rows.update((job, self.row(routes[job])) for job in jobs)

        def in_fork(jobs: Iterator[int]) -> tuple[dict[int, Row], list[Lapse]]:
            self._checkpoint = lambda: None
            self._workspace.leave_store()
            here(jobs)
            return rows, [lapse_row(lapse, is_shared=True) for lapse in lapses]

        for theirs, found in share_out(len(routes), here, in_fork, _Reply, self._checkpoint):
            rows.update(theirs)
            self._forks_lapses += found
        return [rows.get(job) or self.row(route) for job, route in enumerate(routes)]

    @cached_property
    def _sources(self) -> list[Source]:
        workspace = self._workspace
        paths = [self._only] if self._only else workspace.paths()
        sources = (workspace.source(path) for path in paths if not is_left_alone(workspace, path))
        return [source for source in sources if isinstance(source, Source)]
