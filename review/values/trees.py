"""The files that an evaluator runs."""

from collections.abc import Iterable

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.workspace import Workspace


class Trees:
    def __init__(self, workspace: Workspace) -> None:
        self.files: dict[str, ParsedFile] = {}
        self._workspace = workspace

    def get(self, path: str) -> ParsedFile | None:
        if path not in self.files and isinstance(file := self._workspace.parsed(path), ParsedFile):
            self.files[path] = self._taken(file)
        return self.files.get(path)

    def preload(self, paths: Iterable[str]) -> None:
        self._workspace.preload(path for path in paths if path not in self.files)

    def _taken(self, file: ParsedFile) -> ParsedFile:
        return file


class OwnTrees(Trees):
    """Nobody else holds these nodes, so an edit can be grafted onto them. Its owner drops stale files."""

    def _taken(self, file: ParsedFile) -> ParsedFile:
        return file.copy()
