"""Which files belong to the workspace: all that git would not ignore."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from crossguard.resolver.files import Files, Kind
from crossguard.resolver.globs import compile_globs
from crossguard.resolver.memo import remembered
from crossguard.resolver.paths import SOURCE_SUFFIXES, below, child, folder_of, is_outside
from crossguard.resolver.source import Source

_NEVER_ENTERED = frozenset({".git", ".hg", ".jj", ".svn", "node_modules"})
_TRAILING_SPACE = re.compile(r"(?<![\\ ]) +$")
_DEEPEST_FOLDER = 100


@dataclass(frozen=True)
class _Rule:
    glob: str
    is_anchored: bool
    is_negated: bool
    is_for_folders: bool

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return compile_globs([self.glob])


class _IgnoreFile:
    def __init__(self, folder: str, text: str) -> None:
        self._folder = folder
        self._rules = [rule for line in reversed(text.split("\n")) if (rule := _read_rule(line))]
        self._any_name = compile_globs(rule.glob for rule in self._rules if not rule.is_anchored)
        self._any_path = compile_globs(rule.glob for rule in self._rules if rule.is_anchored)

    def verdict(self, path: str, name: str, is_folder: bool) -> bool | None:
        """Whether the last rule that fits ignores the path; None if no rule fits."""
        name, path = name + "/", below(path, self._folder) + "/"
        if not self._any_name.match(name) and not self._any_path.match(path):
            return None
        for rule in self._rules:
            if (is_folder or not rule.is_for_folders) and rule.pattern.match(
                path if rule.is_anchored else name
            ):
                return not rule.is_negated
        return None


class Discovery:
    """Symbolic links are passed over: what they lead to inside the workspace is found by its real path."""

    def __init__(self, files: Files) -> None:
        self.memo = files.memo
        self._files = files

    def walk(self) -> Iterator[tuple[str, Sequence[str]]]:
        """Each folder that is not ignored, with the source files in it."""
        pending = [""]
        while pending:
            folder = pending.pop()
            folders, sources = self.contents(folder)
            pending += folders
            yield folder, sources

    @remembered
    def sources(self) -> Sequence[str]:
        return tuple(sorted(path for _, sources in self.walk() for path in sources))

    @remembered
    def ending_with(self, suffix: str) -> Sequence[str]:
        found = (
            child(folder, name)
            for folder, _ in self.walk()
            for name, entry in self._files.listing(folder).items()
            if name.endswith(suffix) and entry is Kind.FILE
        )
        return tuple(sorted(path for path in found if not self.is_ignored(path)))

    @remembered
    def contents(self, folder: str) -> tuple[Sequence[str], Sequence[str]]:
        """The folders and the source files directly in a folder, less those that are ignored."""
        rules = self._rules(folder)
        if rules is None:
            return (), ()
        folders, sources = [], []
        for name, entry in self._files.listing(folder).items():
            if entry is Kind.FOLDER:
                if not _ignores(rules, path := child(folder, name), name, is_folder=True):
                    folders.append(path)
            elif entry is Kind.FILE and name.endswith(SOURCE_SUFFIXES):
                if not _ignores(rules, path := child(folder, name), name, is_folder=False):
                    sources.append(path)
        return sorted(folders), sorted(sources)

    def is_ignored(self, path: str) -> bool:
        if not path:
            return False
        if is_outside(path) or path.count("/") > _DEEPEST_FOLDER:
            return True
        folder, _, name = path.rpartition("/")
        rules = self._rules(folder)
        return rules is None or _ignores(rules, path, name, self._files.locate(path) == (path, Kind.FOLDER))

    @remembered
    def _rules(self, folder: str) -> tuple[_IgnoreFile, ...] | None:
        """The ignore files in force in a folder, the nearest first; None if the folder itself is ignored."""
        if not folder:
            return self._read("", ".gitignore") + self._read("", ".git/info/exclude")
        if folder.count("/") >= _DEEPEST_FOLDER or (outer := self._rules(folder_of(folder))) is None:
            return None
        if _ignores(outer, folder, folder.rpartition("/")[2], is_folder=True):
            return None
        return self._read(folder, ".gitignore") + outer

    def _read(self, folder: str, name: str) -> tuple[_IgnoreFile, ...]:
        path = self._files.find(child(folder, name))
        source = path and self._files.read(path)
        return (_IgnoreFile(folder, source.text()),) if isinstance(source, Source) else ()


def _ignores(rules: tuple[_IgnoreFile, ...], path: str, name: str, is_folder: bool) -> bool:
    if name in _NEVER_ENTERED:
        return True
    for file in rules:
        if (verdict := file.verdict(path, name, is_folder)) is not None:
            return verdict
    return False


def _read_rule(line: str) -> _Rule | None:
    line = _TRAILING_SPACE.sub("", line)
    glob = line.removeprefix("!").removesuffix("/")
    if not glob or line.startswith("#"):
        return None
    if glob.startswith("**/") and glob.count("/") == 1:
        glob = glob[3:]
    is_anchored = "/" in glob
    # `a/**` is everything inside `a`, but not `a` itself.
    glob = glob + "/*" if glob.endswith("/**") else glob
    return _Rule(glob.removeprefix("/"), is_anchored, line.startswith("!"), line.endswith("/"))
