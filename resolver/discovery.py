"""Which files belong to the workspace: all that git would not ignore."""

from collections.abc import Iterator, Sequence

from crossguard.resolver.files import Files, Kind
from crossguard.resolver.ignoring import IgnoreRules
from crossguard.resolver.limits import FOLDER_DEPTH
from crossguard.resolver.memo import remembered
from crossguard.resolver.paths import SOURCE_SUFFIXES, child, is_outside
from crossguard.resolver.source import Source

_NEVER_ENTERED = frozenset({".git", ".hg", ".jj", ".svn", "node_modules"})
_WALK_INPUT = "walk"


class Discovery:
    """Symbolic links are passed over: what they lead to inside the workspace is found by its real path."""

    def __init__(self, files: Files) -> None:
        self.memo = files.memo
        self._files = files
        self._is_walked = False
        self._was_asked = False

    @property
    def is_walked(self) -> bool:
        """Whether the index has listed every folder. Until then, no import is worth the wait for that."""
        if not self._is_walked:
            self._was_asked = True
            self.memo.reading.append(_WALK_INPUT)
        return self._is_walked

    def finish_walk(self) -> None:
        self._is_walked = True
        if self._was_asked:
            self.memo.forget([_WALK_INPUT])

    def walk(self) -> Iterator[str]:
        """Each folder that is not ignored, parents first."""
        pending = [""]
        while pending:
            yield (folder := pending.pop())
            pending += reversed(self.folders_in(folder))

    @remembered
    def folders(self) -> Sequence[str]:
        return tuple(self.walk())

    @remembered
    def sources(self) -> Sequence[str]:
        return tuple(sorted(path for folder in self.folders() for path in self.sources_in(folder)))

    @remembered
    def ending_with(self, suffix: str) -> Sequence[str]:
        return tuple(sorted(path for folder in self.folders() for path in self._files_in(folder, (suffix,))))

    @remembered
    def folders_in(self, folder: str) -> Sequence[str]:
        if (rules := self._rules(folder)) is None:
            return ()
        names = sorted(name for name in self._files.subfolders(folder) if name not in _NEVER_ENTERED)
        return tuple(path for name in names if not _ignores(rules, path := child(folder, name), True))

    @remembered
    def sources_in(self, folder: str) -> Sequence[str]:
        return self._files_in(folder, SOURCE_SUFFIXES)

    def is_ignored(self, path: str) -> bool:
        if not path:
            return False
        if is_outside(path) or path.count("/") >= FOLDER_DEPTH:
            return True
        folder, _, name = path.rpartition("/")
        if name in _NEVER_ENTERED or (rules := self._rules(folder)) is None:
            return True
        return _ignores(rules, path, self._files.locate(path) == (path, Kind.FOLDER))

    def _files_in(self, folder: str, suffixes: tuple[str, ...]) -> Sequence[str]:
        if (rules := self._rules(folder)) is None:
            return ()
        listing = self._files.listing(folder)
        names = [name for name in listing if name.endswith(suffixes) and listing[name] is Kind.FILE]
        return tuple(path for name in names if not _ignores(rules, path := child(folder, name), False))

    @remembered
    def _rules(self, folder: str) -> tuple[IgnoreRules, ...] | None:
        """The ignore files in force in a folder, the nearest first; None if the folder itself is ignored."""
        if not folder:
            return self._read("", ".gitignore") + self._read("", ".git/info/exclude")
        above, _, name = folder.rpartition("/")
        if folder.count("/") + 1 >= FOLDER_DEPTH or name in _NEVER_ENTERED:
            return None
        if (outer := self._rules(above)) is None or _ignores(outer, folder, True):
            return None
        return self._read(folder, ".gitignore") + outer

    def _read(self, folder: str, name: str) -> tuple[IgnoreRules, ...]:
        path = self._files.find(child(folder, name))
        source = path and self._files.read(path)
        return (IgnoreRules(source.text().split("\n"), folder),) if isinstance(source, Source) else ()


def _ignores(rules: tuple[IgnoreRules, ...], path: str, is_folder: bool) -> bool:
    for file in rules:
        if (verdict := file.verdict(path, is_folder)) is not None:
            return verdict
    return False
