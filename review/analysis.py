"""Runs the analysis of one workspace: finds its routes, and gives each its row of the map."""

from collections.abc import Callable
from functools import cached_property

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.reading import lapse_row, row_of
from crossguard.review.access.rows import Lapse, Row
from crossguard.review.flow.runner import Runner
from crossguard.review.flow.tracker import Tracker
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.roles import is_auxiliary, is_test
from crossguard.review.routes.conventions import Packages
from crossguard.review.routes.discovery import Discovery, survey
from crossguard.review.routes.route import Route
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.reads import Read


class Analysis:
    def __init__(self, workspace: Workspace, catalogue: Catalogue, checkpoint: Callable[[], None]) -> None:
        self._workspace = workspace
        self._catalogue = catalogue
        self._packages = Packages(workspace, catalogue)
        self.machine = Evaluator(
            workspace,
            lambda machine: Tracker(machine, catalogue),
            self._packages.auto_import,
            is_test,
            checkpoint,
        )
        assert isinstance(self.machine.domain, Tracker)
        self._tracker = self.machine.domain
        self._runner = Runner(self.machine, self._tracker.context)

    @cached_property
    def routes(self) -> list[Route]:
        workspace = self._workspace
        sources = [workspace.source(path) for path in workspace.paths() if not is_auxiliary(path)]
        found = survey(
            workspace, self._catalogue, self._packages, [s for s in sources if isinstance(s, Source)]
        )
        return Discovery(self.machine, self._tracker.registry, self._catalogue).routes(found)

    def row(self, route: Route) -> Row:
        read = Read()
        read.shared.add(route.read)
        return row_of(route, self._runner.run(route, read), read)

    def start_up_lapses(self) -> list[Lapse]:
        return [lapse_row(lapse, is_shared=True) for lapse in self._tracker.context.start_up.lapses]
