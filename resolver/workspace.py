"""The incremental import graph of one root folder."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from crossguard.resolver.imports import Import, Lookup, Resolution
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source, Unreadable


class FactStore(Protocol):
    """Keeps facts between runs. Losing any of it costs only time."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes) -> object: ...


def find_root(start: Path) -> Path:
    """The enclosing git root; without one, the enclosing monorepo, else `start` itself."""
    raise NotImplementedError


class Workspace:
    """Paths are relative to `root`, with forward slashes. For use by one thread at a time.

    Questions that look downward (`imports`, `lookup`, `parsed`) read just the files they need and never wait
    for the index. Those that look upward (`importers`, `users`, `subtypes`) answer from what is indexed.
    """

    root: Path
    revision: int
    """Rises whenever any answer may have changed."""

    def __init__(self, root: Path, store: FactStore | None = None, aliases: Mapping[str, Sequence[str]] = {}) -> None:
        """Reads nothing yet. `aliases` are extra `paths` entries whose targets start at `root`."""

    def close(self) -> None:
        """Ends the workers and saves the facts. Also a context manager."""

    def index(self, seconds: float | None = None, progress: Callable[[int, int], None] | None = None) -> bool:
        """Indexes for about `seconds`, or to the end. Workers go on between calls. True once nothing is left."""
        raise NotImplementedError

    @property
    def is_indexed(self) -> bool:
        raise NotImplementedError

    def overlay(self, path: str, content: Source | None) -> None:
        """Puts a buffer, or another revision's content, over the disk. None hides the file. Configs too."""

    def remove_overlay(self, path: str) -> None: ...

    def refresh(self, paths: Iterable[str]) -> None:
        """Takes in that these files or folders were created, changed or deleted on disk."""

    def edited_since(self, revision: int) -> Collection[str] | None:
        """The files whose content changed. None if an import, export or heritage may lead elsewhere now."""

    def paths(self) -> Sequence[str]:
        """Every TypeScript and JavaScript file that is not ignored, sorted."""
        raise NotImplementedError

    def other_paths(self, suffix: str) -> Sequence[str]:
        """Files of another kind that are not ignored, sorted: `.prisma`, `package.json`."""
        raise NotImplementedError

    def is_ignored(self, path: str) -> bool:
        raise NotImplementedError

    def source(self, path: str) -> Source | Unreadable:
        """The text of any file inside the workspace."""
        raise NotImplementedError

    def parsed(self, path: str) -> ParsedFile | Unreadable:
        """The same object for as long as the file is unchanged and recently used."""
        raise NotImplementedError

    def preload(self, paths: Iterable[str]) -> None:
        """Reads the body facts of many files side by side, ahead of `parsed`."""

    def resolve(self, importer: str, specifier: str) -> Resolution:
        raise NotImplementedError

    def lookup(self, path: str, name: str) -> Lookup:
        """What `path` exports as `name`. `module.exports = x` and `export = x` count as `default`."""
        raise NotImplementedError

    def exported_names(self, path: str) -> Sequence[str]:
        """Through stars too."""
        raise NotImplementedError

    def imports(self, path: str) -> Sequence[Import]:
        raise NotImplementedError

    def importers(self, path: str) -> Sequence[str]:
        """The files with an import that resolves to `path`, sorted."""
        raise NotImplementedError

    def users(self, path: str, name: str | None = None) -> Sequence[str]:
        """The files that import what `path` exports as `name` (or anything of it), through any barrels, sorted.

        Those that take a whole namespace holding it count. Barrels that only pass it on do not.
        """
        raise NotImplementedError

    def subtypes(self, path: str, name: str) -> Sequence[str]:
        """The files whose heritage names the class or type declared as `name` in `path`, sorted.

        Heritage is `extends` and `implements`, and the annotation or `satisfies` of a top-level constant.
        """
        raise NotImplementedError

    def mentioning(self, member: str) -> Sequence[str]:
        """The files that may define or use a member of this name, sorted. A superset is allowed."""
        raise NotImplementedError

    def configs(self) -> Sequence[str]:
        """The tsconfig, jsconfig and workspace files that were read."""
        raise NotImplementedError

    def problems(self, path: str | None = None) -> Sequence[str]:
        """Sentences on broken configs: those that bear on `path`, or all."""
        raise NotImplementedError
