"""Builds the scope of one file."""

from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.project import Project
from crossguard.review.scope.scope import Scope


class ScopeBuilder:
    def __init__(self, linker: Linker, project: Project) -> None:
        self._linker = linker
        self._project = project

    def build(self, target: ParsedFile, budget: int) -> Scope:
        return Scope(target, (), (), {target.path: target})
