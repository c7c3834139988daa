"""Which folder a workspace starts at."""

import os
from pathlib import Path

from crossguard.resolver.configs.documents import read_json
from crossguard.resolver.configs.manifest import Manifest
from crossguard.resolver.configs.packages import WORKSPACE_FILES
from crossguard.resolver.disk import read_file


def find_root(start: Path) -> Path:
    """The enclosing git root; without one, the enclosing monorepo, else `start` itself."""
    start = start.resolve()
    start = start.parent if start.is_file() else start
    folders = [start, *start.parents]
    for is_root in (is_git_root, _is_monorepo):
        if root := next(filter(is_root, folders), None):
            return root
    return start


def is_git_root(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _is_monorepo(folder: Path) -> bool:
    if any(os.path.isfile(folder / name) for name in WORKSPACE_FILES):
        return True
    return bool(Manifest("", read_json(read_file(str(folder), "package.json")[0]).content).workspace_globs)
