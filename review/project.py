"""What a repository may say about its own review."""

from dataclasses import dataclass, field
from functools import cached_property

from crossguard.resolver.ignoring import IgnoreRules


@dataclass(frozen=True)
class Project:
    """The content of `.crossguard.toml`."""

    exclude: tuple[str, ...] = ()
    """Patterns as in `.gitignore`."""
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    notes: str = ""

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and self._exclusions.excludes(path)

    @cached_property
    def _exclusions(self) -> IgnoreRules:
        return IgnoreRules(self.exclude)
