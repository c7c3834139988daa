"""What a repository may say about its own review."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from crossguard.resolver.ignoring import IgnoreRules
from crossguard.review.known import KnownFlows
from crossguard.review.libraries.rows import LibraryFile


class Exclusions(Protocol):
    def excludes(self, path: str) -> bool: ...


@dataclass(frozen=True)
class Project:
    """The content of `.crossguard.toml`."""

    exclude: tuple[str, ...] = ()
    """Patterns as in `.gitignore`."""
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    notes: str = ""
    library: LibraryFile = field(default_factory=LibraryFile)
    baseline: str = ""
    """The path of the file that `known` comes from."""
    known: KnownFlows = field(default_factory=KnownFlows)
    nested: Exclusions | None = field(default=None, compare=False)
    """Those of the project files in sub-folders, such as a package's own."""

    def excludes(self, path: str) -> bool:
        is_excluded = bool(self.exclude) and self._exclusions.excludes(path)
        return is_excluded or (self.nested is not None and self.nested.excludes(path))

    @cached_property
    def _exclusions(self) -> IgnoreRules:
        return IgnoreRules(self.exclude)
