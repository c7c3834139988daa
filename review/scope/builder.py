"""Builds the scope of one file."""

from functools import cache

from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.project import Project
from crossguard.review.scope.blind_spots import blind_spots
from crossguard.review.scope.downward import Downward
from crossguard.review.scope.prisma_models import PrismaModels
from crossguard.review.scope.scope import Scope
from crossguard.review.scope.search import Search
from crossguard.review.scope.selection import Selection
from crossguard.review.scope.units import Units
from crossguard.review.scope.upward import Upward


class ScopeBuilder:
    """Serves one revision of the workspace, and shares what it learns between targets."""

    def __init__(self, linker: Linker, project: Project) -> None:
        self._workspace = workspace = linker.workspace
        self._is_excluded = cache(lambda path: project.excludes(path) or workspace.is_ignored(path))
        self._units = Units()
        self._downward = Downward(linker, self._units, PrismaModels(workspace, self._units))
        self._upward = Upward(linker, self._units, self._downward)

    def build(self, target: ParsedFile, budget: int) -> Scope:
        selection = Selection(target, budget)
        Search(selection, self._is_excluded).run(self._downward.of_target(target), self._upward.leads(target))
        return selection.scope(blind_spots(self._workspace, target))
