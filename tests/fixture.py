"""One string describes several files. A line `//- path` starts each."""

import re
import textwrap
from contextlib import contextmanager

from crossguard.resolver.workspace import Workspace
from crossguard.review.pipeline import Inspector
from crossguard.review.project import Project


def split_files(fixture):
    _, *parts = re.split(r"^//- (.+)\n", textwrap.dedent(fixture), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def write_files(root, fixture):
    """Returns the paths in the order given."""
    files = split_files(fixture)
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    return list(files)


@contextmanager
def inspecting(root, fixture, project=None):
    write_files(root, fixture)
    with Workspace(root) as workspace:
        workspace.index()
        yield Inspector(workspace, project or Project())
