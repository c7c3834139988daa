"""Reads one file from disk, whatever has been put in its place."""

import os
import stat
import time
from contextlib import suppress

from crossguard.resolver.limits import FILE_BYTES
from crossguard.resolver.source import Obstacle, Source, Unreadable

Stamp = tuple[int, int, int]
"""The size and the two times of change. While they stay the same, so does the content."""

# Without O_NONBLOCK, opening a FIFO waits for a writer.
_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NONBLOCK", "O_NOFOLLOW", "O_BINARY"))
_COARSEST_CLOCK_NS = 2_000_000_000


def read_file(root: str, path: str, limit: int = FILE_BYTES) -> tuple[Source | Unreadable, Stamp | None]:
    """Takes a real path. A file that has only just changed has no stamp: it could change again unseen."""
    location = f"{root}/{path}"
    try:
        with open(os.open(location, _FLAGS), "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            # A folder on the way may have become a link since it was listed.
            if not stat.S_ISREG(status.st_mode) or not _is_at(file.fileno(), location):
                return Unreadable(path, Obstacle.MISSING, "it is not a regular file"), None
            if status.st_size > limit:
                return too_large(path, limit), None
            source = Source.from_bytes(path, file.readall())
    except OSError as error:
        return Unreadable(path, Obstacle.MISSING, f"it cannot be read ({error.strerror})"), None
    is_settled = time.time_ns() - status.st_ctime_ns > _COARSEST_CLOCK_NS
    return source, (status.st_size, status.st_mtime_ns, status.st_ctime_ns) if is_settled else None


def stamp_of(root: str, path: str) -> Stamp | None:
    try:
        status = os.lstat(f"{root}/{path}")
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest_of(content: Source | Unreadable) -> str:
    return content.digest if isinstance(content, Source) else content.detail


def too_large(path: str, limit: int = FILE_BYTES) -> Unreadable:
    return Unreadable(path, Obstacle.LIMIT, f"it is larger than {limit / 1_000_000:g} MB")


def badly_named(path: str) -> Unreadable:
    return Unreadable(path, Obstacle.LIMIT, "its name is not valid UTF-8")


def _is_at(descriptor: int, location: str) -> bool:
    """Whether an open file was reached through no link. Linux can tell in a single call."""
    with suppress(OSError):
        if os.readlink(f"/proc/self/fd/{descriptor}") == location:
            return True
    folder = os.path.dirname(location)
    return os.path.realpath(folder) == os.path.normpath(folder)
