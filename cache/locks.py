"""Locks by key, shared by every thread and process of the user. The system frees those of a dead process."""

import threading
import time
import zlib
from collections.abc import Callable
from pathlib import Path

_FILES = 4096
"""Keys share the files, so that these need no sweeping."""
_POLL_SECONDS = 0.05


def acquire(folder: Path, key: str, seconds: float, cancelled: threading.Event) -> Callable[[], None]:
    """Returns what releases the lock, from any thread and any number of times.

    It only saves double work. So once the time is up, or if the folder cannot be written, the caller goes on.
    """
    from filelock import FileLock, Timeout

    deadline = time.monotonic() + seconds
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)
        lock = FileLock(folder / str(zlib.crc32(key.encode()) % _FILES), thread_local=False)
        while time.monotonic() < deadline:
            try:
                lock.acquire(blocking=False)
                return lock.release
            except Timeout:
                if cancelled.wait(_POLL_SECONDS):
                    break
    except OSError:
        pass
    return lambda: None
