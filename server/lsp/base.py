"""What a model needs of `HEAD` to review a change."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from crossguard.resolver.source import Source
from crossguard.review.project import Project
from crossguard.server.comparison import compare, earlier_texts
from crossguard.server.privacy import Privacy


@dataclass(frozen=True)
class Base:
    project: Project | None = None
    """Its exclusions still hold."""
    texts: Mapping[str, Source | None] = field(default_factory=dict)
    """The earlier text of each changed file, where that may be sent."""


def read_base(root: Path) -> Base:
    """It waits for git, so it is not for the event loop. Raises `GitError`."""
    comparison = compare(root, "HEAD")
    return Base(comparison.project, earlier_texts(comparison.change, Privacy(root, comparison.project)))
