"""The map of a workspace, kept current as the workspace changes."""

from collections.abc import Callable, Sequence

from crossguard.resolver.stored_facts import FactStore
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Lapse, Row
from crossguard.review.engine import Engine
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.routes.route import Route


class Analysis:
    """Every answer is of the workspace as it is now."""

    def __init__(
        self,
        workspace: Workspace,
        catalogue: Catalogue,
        checkpoint: Callable[[], None],
        store: FactStore | None = None,
    ) -> None:
        self._workspace = workspace
        self._catalogue = catalogue
        self._checkpoint = checkpoint
        self._store = store
        self._engine: tuple[int, Engine] | None = None
        self._map: tuple[int, Sequence[Row], list[Lapse]] | None = None

    def rows(self) -> Sequence[Row]:
        """The whole map. The same object for as long as the workspace is unchanged."""
        return self._current()[1]

    def start_up_lapses(self) -> list[Lapse]:
        """Those of code that runs before any request."""
        return self._current()[2]

    @property
    def routes(self) -> list[Route]:
        return self._running().routes

    @property
    def presumed(self) -> list[Route]:
        return self._running().presumed

    def row(self, route: Route) -> Row:
        return self._running().row(route)

    def _current(self) -> tuple[int, Sequence[Row], list[Lapse]]:
        if self._map is None or self._map[0] != self._workspace.revision:
            revision, engine = self._workspace.revision, self._running()
            # A checkpoint that raises leaves the evaluator half way.
            self._engine = None
            self._map = revision, engine.rows(), engine.start_up_lapses()
            self._engine = revision, engine
        return self._map

    def _running(self) -> Engine:
        if self._engine is None or self._engine[0] != self._workspace.revision:
            engine = Engine(self._workspace, self._catalogue, self._checkpoint)
            self._engine = self._workspace.revision, engine
        return self._engine[1]
