"""A bounded store of bytes by key, shared by threads and processes. A fault is a miss, never an exception."""

# mypy: allow-untyped-calls

import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import diskcache
from diskcache.core import DBNAME, MODE_RAW

_T = TypeVar("_T")
_VERSION = b"\x01"
_SECONDS_BETWEEN_OPENINGS = 10.0
_SET_ASIDE = "damaged.db"
_FAULTS = (sqlite3.Error, diskcache.Timeout, OSError, ValueError, TypeError, KeyError)
"""The last three are how diskcache meets garbled rows in its own table of settings."""


@dataclass(frozen=True)
class StoreUsage:
    entries: int
    size: int
    """Bytes on disk."""


class Store:
    """Opens on first use. Past `size_limit` bytes, the oldest entries go."""

    def __init__(self, folder: Path, size_limit: int, lock_timeout: float = 2.0) -> None:
        self.folder = folder
        self.size_limit = size_limit
        self.problem: str | None = None
        """A sentence on the last fault, if there was one."""
        self._database = folder / DBNAME
        self._lock_timeout = lock_timeout
        self._lock = threading.RLock()
        self._cache: diskcache.Cache | None = None
        self._inode: int | None = None
        self._next_opening = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get(self, key: str) -> bytes | None:
        sealed = self._attempt(lambda cache: cache.get(key, b""))
        return _unseal(key, self._read_without_writing(key) if sealed is None else sealed)

    def put(self, key: str, value: bytes) -> bool:
        """False if the value could not be kept."""

        def write(cache: diskcache.Cache) -> bool:
            cache.set(key, _seal(key, value))
            # diskcache's own culling takes ten entries at a time, and the newest may be among them.
            for oldest in cache if cache.volume() > self.size_limit else ():
                if oldest != key and cache.delete(oldest) and cache.volume() <= self.size_limit:
                    break
            return True

        return len(value) < self.size_limit and bool(self._attempt(write))

    def usage(self) -> StoreUsage:
        return self._attempt(lambda cache: StoreUsage(len(cache), cache.volume())) or StoreUsage(0, 0)

    def clear(self) -> bool:
        """False if the store could not be emptied; `problem` then says why."""
        is_cleared = self._attempt(lambda cache: cache.clear()) is not None
        with suppress(OSError):
            (self.folder / _SET_ASIDE).unlink()
        return is_cleared

    def close(self) -> None:
        with self._lock, suppress(sqlite3.Error):
            cache, self._cache = self._cache, None
            if cache is not None:
                cache.close()

    def _attempt(self, action: Callable[[diskcache.Cache], _T]) -> _T | None:
        with self._lock:
            for _ in range(2):
                if self._cache is None and time.monotonic() < self._next_opening:
                    return None
                try:
                    return action(self._open())
                except _FAULTS as fault:
                    self.close()
                    self.problem = f"The cache in {self.folder} cannot be used: {_describe(fault)}."
                    if not (_is_damage(fault) and self._rebuild()):
                        self._next_opening = time.monotonic() + _SECONDS_BETWEEN_OPENINGS
            return None

    def _open(self) -> diskcache.Cache:
        if self._cache is not None and self._inode == _inode_of(self._database):
            return self._cache
        self.close()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # diskcache would wait a minute for a locked database, whatever its time-out.
        with closing(
            sqlite3.connect(self._database, timeout=self._lock_timeout, isolation_level=None)
        ) as probe:
            self._inode = _inode_of(self._database)
            probe.execute("PRAGMA auto_vacuum = FULL")
            probe.execute("BEGIN IMMEDIATE")
        self._cache = diskcache.Cache(
            str(self.folder),
            timeout=self._lock_timeout,
            disk=_BytesOnly,
            size_limit=self.size_limit,
            eviction_policy="least-recently-stored",
            cull_limit=0,
            sqlite_cache_size=512,
            # A mapped file that is cut short ends the process with SIGBUS.
            sqlite_mmap_size=0,
        )
        return self._cache

    def _rebuild(self) -> bool:
        """Sets the database aside and starts a new one with every entry that is still intact."""
        aside = self.folder / _SET_ASIDE
        try:
            if self._inode != _inode_of(self._database):
                return True  # Another process has done it.
            self._database.replace(aside)
            for suffix in ("-wal", "-shm"):
                with suppress(FileNotFoundError):
                    Path(f"{self._database}{suffix}").replace(f"{aside}{suffix}")
            cache = self._open()
            with cache.transact():
                for key, sealed in _salvage(aside):
                    cache.set(key, sealed)
        except _FAULTS:
            return False
        self.problem = f"The cache in {self.folder} was damaged, and was rebuilt from what could be read."
        return True

    def _read_without_writing(self, key: str) -> object:
        """diskcache writes in order to open, but a locked, full or read-only store still has its entries."""
        for access in ("mode=ro", "immutable=1"):
            address = f"{self._database.absolute().as_uri()}?{access}"
            with suppress(sqlite3.Error), closing(sqlite3.connect(address, timeout=0, uri=True)) as database:
                row = database.execute("SELECT value FROM Cache WHERE key = ?", (key,)).fetchone()
                return row and row[0]
        return None


class _BytesOnly(diskcache.Disk):
    """Keeps each value in its row, so that a write is all or nothing. Never unpickles or opens a file."""

    def store(self, value: bytes, read: bool, key: object = None) -> tuple[int, int, None, bytes]:
        return 0, MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: object, read: bool) -> object:
        return value if mode == MODE_RAW and value is not None else b""

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def remove(self, file_path: str) -> None:
        """No row of ours has a file, so a row that names one is forged."""


def _seal(key: str, value: bytes) -> bytes:
    """SQLite does not notice damage inside a value."""
    return _VERSION + zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(4) + value


def _unseal(key: str, sealed: object) -> bytes | None:
    if not isinstance(sealed, bytes):
        return None
    value = sealed[5:]
    return value if _seal(key, value) == sealed else None


def _salvage(damaged: Path) -> Iterator[tuple[str, bytes]]:
    with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(damaged)) as database:
        # A scan ends at the first bad page, so the rows are found through an index and read one by one.
        for (number,) in database.execute("SELECT rowid FROM Cache ORDER BY store_time"):
            with suppress(sqlite3.Error):
                row = database.execute("SELECT key, value FROM Cache WHERE rowid = ?", (number,)).fetchone()
                if row and isinstance(row[0], str) and _unseal(*row) is not None:
                    yield row


def _inode_of(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def _is_damage(fault: Exception) -> bool:
    if isinstance(fault, sqlite3.OperationalError):
        # The plain error code stands for a missing table or column; being locked or full has its own.
        return getattr(fault, "sqlite_errorcode", sqlite3.SQLITE_ERROR) == sqlite3.SQLITE_ERROR
    return not isinstance(fault, diskcache.Timeout | OSError)


def _describe(fault: Exception) -> str:
    return "it is locked or read-only" if isinstance(fault, diskcache.Timeout) else str(fault)
