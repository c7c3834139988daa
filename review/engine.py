"""Runs one revision of a workspace: finds its routes, and gives each its row of the map."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.reading import lapse_row, row_of
from crossguard.review.access.refs import ref
from crossguard.review.access.rows import Access, Lapse, Ref, Row
from crossguard.review.flow.runner import Runner
from crossguard.review.flow.tracker import Tracker
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.roles import is_left_alone, is_test
from crossguard.review.routes.conventions import Packages
from crossguard.review.routes.discovery import Discovery, Survey, survey
from crossguard.review.routes.presumed import may_hold_handlers, presumed_routes
from crossguard.review.routes.route import UNREACHED, Route
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.reads import Read
from crossguard.review.values.trees import Trees

_log = logging.getLogger(__name__)


class Engine:
    """Of no use once the workspace has changed, unless the change has been grafted onto its trees."""

    def __init__(
        self, workspace: Workspace, catalogue: Catalogue, checkpoint: Callable[[], None], only: str = ""
    ) -> None:
        """With `only`, routes are looked for in that file alone, which needs no index."""
        self._paths: Collection[str] | None = [only] if only else None
        self.workspace = workspace
        self._catalogue = catalogue
        self.checkpoint = checkpoint
        self._packages = Packages(workspace, catalogue)
        self.machine = Evaluator(
            workspace,
            lambda machine: Tracker(machine, catalogue),
            lambda path, name: self._packages.auto_import(path, name),
            is_test,
            lambda: self.checkpoint(),
        )
        assert isinstance(self.machine.domain, Tracker)
        self._tracker = self.machine.domain
        self._runner = Runner(self.machine, self._tracker.context)

    def reuse(self, trees: Trees, surveyed: Collection[str] | None) -> None:
        """What earlier engines have parsed, and the only files in which the survey can find anything."""
        self.machine.modules.trees = trees
        self._paths = (
            None if surveyed is None else [path for path in self.workspace.paths() if path in surveyed]
        )

    def take_graft(self, path: str) -> None:
        if module := self.machine.modules.loaded.get(path):
            module.list_declarations()

    def catch_up(self) -> None:
        """An edit may have changed which middleware is idle, and which names are imported unasked."""
        self._packages = Packages(self.workspace, self._catalogue)
        self._runner = Runner(self.machine, self._tracker.context)

    def likely_files(self) -> list[str]:
        """What the files of routes import at any remove, the nearest first. Views are seldom needed."""
        found = self.survey
        first = [*found.declaring, *found.nest, *(path for path, _ in found.conventional)]
        paths, seen = [*first], set(first)
        for path in paths:
            inner = (one for one in self.workspace.imported_paths(path) if not one.endswith(("x", ".d.ts")))
            paths += (new := [one for one in dict.fromkeys(inner) if one not in seen])
            seen.update(new)
        return [*paths[len(first) :], *(path for path in self.with_handlers if path not in seen)]

    def rows(self) -> Sequence[Row]:
        """The whole map, in this process and from nothing."""
        routes, presumed = self.routes, self.presumed
        placed = [self.row(route) for route in routes]
        reached = functions_run(placed)
        loose = [route for route in presumed if ref(route.site) not in reached and route.kind != UNREACHED]
        return [*placed, *without_helpers([self.row(route) for route in loose])]

    def start_up_lapses(self) -> list[Lapse]:
        """Those of all code so far that runs before any request."""
        lapses = self._tracker.context.start_up.lapses
        return sorted({lapse_row(lapse, is_shared=True) for lapse in lapses}, key=repr)

    @property
    def survey(self) -> Survey:
        return self._surveyed[0]

    @property
    def with_handlers(self) -> list[str]:
        return self._surveyed[1]

    @cached_property
    def routes(self) -> list[Route]:
        return Discovery(self.machine, self._tracker.registry, self._catalogue).routes(self.survey)

    @cached_property
    def presumed(self) -> list[Route]:
        paths = self.with_handlers
        self.machine.modules.trees.preload(paths)
        modules = filter(None, map(self.machine.modules.load, paths))
        return [
            route for module in modules for route in presumed_routes(self.machine, self._catalogue, module)
        ]

    def row(self, route: Route) -> Row:
        return self._row(route, Read())

    def run(self, route: Route, read: Read) -> tuple[Row, tuple[Lapse, ...]]:
        """With the lapses of the start-up code that it needs, whichever route was the first to need it."""
        lapses, journal = self._tracker.context.start_up.lapses, self.machine.journal
        known = len(lapses)
        row = self._row(route, read)
        used = set(read.closure()) if known else ()
        earlier = [
            x for x in lapses[:known] if journal.maker(x.spot.frame.stack()[0].mark.clock).read in used
        ]
        return row, tuple({lapse_row(lapse, is_shared=True): None for lapse in (*earlier, *lapses[known:])})

    def _row(self, route: Route, read: Read) -> Row:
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

    @cached_property
    def _surveyed(self) -> tuple[Survey, list[str]]:
        workspace = self.workspace
        paths = workspace.paths() if self._paths is None else self._paths
        texts = (workspace.source(path) for path in paths if not is_left_alone(workspace, path))
        sources = [source for source in texts if isinstance(source, Source)]
        found = survey(workspace, self._catalogue, self._packages, sources)
        return found, [source.path for source in sources if may_hold_handlers(source)]


def functions_run(rows: Iterable[Row]) -> set[Ref]:
    return set[Ref]().union(*(row.functions for row in rows))


def without_helpers(presumed: Sequence[Row]) -> list[Row]:
    """A helper that a handler was seen to call is not a handler, and would lack what that one proved."""
    handlers = [row for row in presumed if row.kind != UNREACHED]
    runs = Counter(function for row in handlers for function in row.functions)
    return [row for row in handlers if runs[row.location] <= 1]


def unreached(presumed: Sequence[Row]) -> list[Row]:
    """The functions that not even a presumed handler has run."""
    reached = functions_run(row for row in presumed if row.kind != UNREACHED)
    return [row for row in presumed if row.kind == UNREACHED and row.location not in reached]
