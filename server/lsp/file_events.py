"""The editor's word of changes on disk, gathered so that a flood costs no more than one look at the root."""

import os
import threading
from collections.abc import Collection
from pathlib import Path

from crossguard.server.lsp.uris import path_of

_FLOOD = 500
"""With more files than this, it is quicker to look again at all that was read."""


class FileEvents:
    """The event loop adds, and the analysis takes."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._uris: set[str] = set()

    def add(self, uris: Collection[str]) -> bool:
        """Whether these are the first since the last `take`."""
        with self._lock:
            is_first = not self._uris
            if len(self._uris) <= _FLOOD:
                self._uris.update(uris)
        return is_first

    def take(self) -> list[str]:
        """Paths for `Workspace.refresh`."""
        with self._lock:
            uris, self._uris = self._uris, set()
        if len(uris) > _FLOOD:
            return [""]
        files = (
            Path(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
            for path in filter(None, map(path_of, uris))
        )
        return [file.relative_to(self._root).as_posix() for file in files if file.is_relative_to(self._root)]
