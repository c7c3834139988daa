"""Patterns as in `.gitignore`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from crossguard.resolver.globs import compile_globs
from crossguard.resolver.paths import below, folder_of, upward

_TRAILING_SPACE = re.compile(r"(?<![\\ ]) +$")


class IgnoreRules:
    """The lines of one ignore file that stands in `folder`. Any line is accepted, as git does."""

    def __init__(self, lines: Iterable[str], folder: str = "") -> None:
        self._folder = folder
        self._rules = [rule for line in lines if (rule := _read_rule(line))][::-1]
        self._any_name = compile_globs(rule.glob for rule in self._rules if not rule.is_anchored)
        self._any_path = compile_globs(rule.glob for rule in self._rules if rule.is_anchored)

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
class _Rule:
    glob: str
    is_anchored: bool
    is_negated: bool
    is_for_folders: bool

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return compile_globs([self.glob])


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
