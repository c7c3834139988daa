"""Patterns as in `.gitignore`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crossguard.resolver.globs import compile_globs
from crossguard.resolver.paths import below, folder_of, upward

_TRAILING_SPACE = re.compile(r"(?<![\\ ]) +$")
_ANY_FOLDERS = re.compile(r"(?<![^/])\*{3,}(?![^/])")


@dataclass(frozen=True)
class GitState:
    """What decides in one repository, beside its `.gitignore` files."""

    excludes: tuple[str, ...] = ()
    """The lines of `core.excludesFile`, then those of `info/exclude`."""
    ignores_case: bool = False
    tracked: frozenset[str] = frozenset()
    """The files and submodules in the index, and the folders that lead to them."""


AskGit = Callable[[Path], GitState | None]
"""Takes a folder that holds `.git`. None if git cannot say."""


class IgnoreRules:
    """The lines of one ignore file that stands in `folder`. Any line is accepted, as git does."""

    def __init__(self, lines: Iterable[str], folder: str = "", *, ignores_case: bool = False) -> None:
        flags = re.IGNORECASE | re.ASCII if ignores_case else 0
        self._folder = folder
        self._rules = [rule for line in lines if (rule := _read_rule(line, flags))][::-1]
        self._any_name = compile_globs((rule.glob for rule in self._rules if not rule.is_anchored), flags)
        self._any_path = compile_globs((rule.glob for rule in self._rules if rule.is_anchored), flags)

    def excludes(self, path: str) -> bool:
        """Whether a file is ignored, itself or by a folder above it."""
        folders = (above for above in upward(folder_of(path)) if len(above) > len(self._folder))
        return self.verdict(path, False) or any(self.verdict(above, True) for above in folders)

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the last rule that fits ignores this very path; None if no rule fits."""
        path = below(path, self._folder) + "/"
        name = path[path.rfind("/", 0, -1) + 1 :]
        if not self._any_name.match(name) and not self._any_path.match(path):
            return None
        for rule in self._rules:
            is_for_kind = is_folder or not rule.is_for_folders
            if is_for_kind and rule.pattern.match(path if rule.is_anchored else name):
                return not rule.is_negated
        return None


@dataclass(frozen=True)
class FolderRules:
    """All that decides which entries of one folder are ignored."""

    files: tuple[IgnoreRules, ...] = ()
    """The nearest first."""
    is_matched: bool = False
    """A rule matches the folder itself, so nothing in it can be let in again, unless it is tracked."""
    repository: str = ""
    """The folder that holds the nearest `.git`."""
    ignores_case: bool = False

    def matches(self, path: str, is_folder: bool) -> bool:
        if self.is_matched:
            return True
        for file in self.files:
            if (verdict := file.verdict(path, is_folder)) is not None:
                return verdict
        return False


@dataclass(frozen=True)
class _Rule:
    glob: str
    is_anchored: bool
    is_negated: bool
    is_for_folders: bool
    flags: int

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return compile_globs([self.glob], self.flags)


def _read_rule(line: str, flags: int) -> _Rule | None:
    line = _TRAILING_SPACE.sub("", line)
    glob = _ANY_FOLDERS.sub("**", line.removeprefix("!").removesuffix("/"))
    if not glob or line.startswith("#"):
        return None
    if glob.startswith("**/") and glob.count("/") == 1:
        glob = glob[3:]
    is_anchored = "/" in glob
    # `a/**` is everything inside `a`, but not `a` itself.
    glob = glob + "/*" if glob.endswith("/**") else glob
    return _Rule(glob.removeprefix("/"), is_anchored, line.startswith("!"), line.endswith("/"), flags)
