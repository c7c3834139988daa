"""Whether the user has paused a workspace's reviews on save. It outlasts the editor."""

import hashlib
import os
from pathlib import Path

from crossguard.server import home


def is_paused(root: Path) -> bool:
    return os.path.exists(_marker(root))


def keep_pause(root: Path) -> None:
    """Raises `OSError`, as does `forget_pause`."""
    home.pause_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    _marker(root).touch()


def forget_pause(root: Path) -> None:
    _marker(root).unlink(missing_ok=True)


def _marker(root: Path) -> Path:
    return home.pause_folder() / hashlib.sha256(os.fsencode(os.path.normcase(root))).hexdigest()
