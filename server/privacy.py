"""Which files must stay on this machine."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from crossguard.resolver.discovery import Discovery
from crossguard.resolver.files import Files
from crossguard.resolver.memo import Memo
from crossguard.resolver.roots import is_git_root
from crossguard.review.pipeline import Skipped
from crossguard.review.project import Project
from crossguard.review.scope.scope import Scope
from crossguard.server.git_ignores import GitIgnores
from crossguard.server.project_file import PROJECT_FILE, ProjectFile, file_in


class Privacy:
    """It keeps what it has read, so a new one tells the present state of the disk. For one thread."""

    def __init__(self, root: Path, also: Project | None = None, git: GitIgnores | None = None) -> None:
        """The exclusions of `also`, such as those at the base of a change, hold as well."""
        self._root, self._also, self._git = root, also, git or GitIgnores()
        self._files: dict[Path, ProjectFile] = {}
        self._reasons: dict[str, str | None] = {}

    def obstacle(self) -> str | None:
        """A sentence, if it cannot be known for any file of the workspace whether it is private."""
        for folder in (self._root, *self._root.parents):
            if not self._file_in(folder).are_exclusions_known:
                name = self._name(folder)
                return f"No code is sent until {name} is mended, as an exclusion may have been lost."
        self._git(self._root)
        fault = self._git.faults.get(self._root)
        return fault and f"No code is sent until git can say what it ignores. {fault}"

    def reason(self, path: str) -> str | None:
        """A clause on why the file is never sent."""
        if path not in self._reasons:
            self._reasons[path] = next(self._objections(path), None)
        return self._reasons[path]

    def sendable(self, scope: Scope) -> Scope | Skipped:
        """The scope, or one that is built without its private files. Skipped if the target is private."""
        path = scope.target.path
        if reason := self.reason(path):
            return Skipped(path, reason)
        assert scope.supplier
        supplier = scope.supplier.excluding(self.excludes)
        return supplier.rebuilt(scope) if any(map(self.reason, scope.paths)) else scope.supplied_by(supplier)

    def excludes(self, path: str) -> bool:
        return self.reason(path) is not None

    def _objections(self, path: str) -> Iterator[str]:
        """Every project file above it has a say, up to the top of the disk: the root may lie anywhere."""
        file = self._root / path
        for folder in file.parents:
            project_file = self._file_in(folder)
            if not project_file.are_exclusions_known:
                yield f"a mistake in {self._name(folder)} may hide an exclusion"
            if project_file.project.excludes(file.relative_to(folder).as_posix()):
                yield f"it is excluded in {self._name(folder)}"
        if self._also and self._also.excludes(path):
            yield "it was excluded before this change"
        if self._discovery.is_matched(file.relative_to(self._top).as_posix()):
            yield "it is ignored by git's rules"
        for folder in self._git.faults.keys() & set(file.parents):
            yield f"git cannot say what it ignores in {folder}"

    @cached_property
    def _top(self) -> Path:
        """Without git, the root may be a sub-folder, with the project's ignore file above it."""
        if is_git_root(self._root):
            return self._root
        marked = (
            folder
            for folder in reversed(self._root.parents[:-1])
            if os.path.isfile(folder / "package.json") or os.path.isfile(folder / PROJECT_FILE)
        )
        return next(marked, self._root)

    @cached_property
    def _discovery(self) -> Discovery:
        return Discovery(Files(self._top, Memo()), self._git)

    def _file_in(self, folder: Path) -> ProjectFile:
        if folder not in self._files:
            self._files[folder] = file_in(folder, self._root)
        return self._files[folder]

    def _name(self, folder: Path) -> str:
        file = folder / PROJECT_FILE
        return (file.relative_to(self._root) if folder.is_relative_to(self._root) else file).as_posix()
