"""What each command loads before it starts, with a warning for whatever is wrong in it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from crossguard.resolver.workspace import Workspace
from crossguard.review.project import Project
from crossguard.server.assembly import open_workspace
from crossguard.server.cli.terminal import progress, warn
from crossguard.server.project_file import load_project

# `crossguard graph` needs neither, and starts faster without them.
if TYPE_CHECKING:
    from crossguard.review.pipeline import Inspector
    from crossguard.server.settings import Settings

_ALLOCATIONS_PER_COLLECTION = 200_000


def user_settings() -> "Settings":
    from crossguard.server.settings import load_settings

    settings, problems = load_settings()
    for problem in problems:
        warn(problem)
    return settings


def project_at(root: Path) -> Project:
    project, problems = load_project(root)
    for problem in problems:
        warn(problem)
    return project


@contextmanager
def inspecting(root: Path) -> Iterator["Inspector"]:
    """An inspector of the workspace at `root`, fully indexed."""
    from crossguard.review.pipeline import Inspector

    project = project_at(root)
    with open_workspace(root, project) as workspace:
        index(workspace)
        yield Inspector(workspace, project)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Most of what a run allocates lives to its end, and the collector would search it again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def index(workspace: Workspace) -> None:
    with progress("Indexing") as advance:
        workspace.index(progress=advance)
