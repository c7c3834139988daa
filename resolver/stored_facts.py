"""Keeps index facts between runs, many files to an entry, since a write per file would be too slow."""

import hashlib
import re
import zlib
from collections.abc import Container
from functools import cache
from pathlib import Path
from typing import Protocol

from msgspec import DecodeError, msgpack

from crossguard.resolver.jobs import Outcome
from crossguard.resolver.paths import folder_of

_SHARDS = 64
_INTACT = _SHARDS
"""The number of the entry that lists the files whose bodies hid nothing."""
_SHARD = msgpack.Decoder(dict[str, Outcome])
ADDRESS_WITH_CREDENTIALS = re.compile(r"://.*[?@]")
_RECIPE_FILES = ("facts.py", "jobs.py", "limits.py", "source.py", "syntax/*.py")


class FactStore(Protocol):
    """Keeps facts between runs. Losing any of it costs only time."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes) -> object: ...

    def close(self) -> None:
        """It opens again on the next use."""


class StoredFacts:
    """The facts last read from each file on disk. Whether they still hold is for the caller to check."""

    def __init__(self, root: str, store: FactStore | None) -> None:
        self._root = root
        self._store = store
        self._shards: dict[int, dict[str, Outcome]] = {}
        self._unsaved: set[int] = set()

    def get(self, path: str) -> Outcome | None:
        return self._shard(_shard_of(path)).get(path)

    def put(self, path: str, outcome: Outcome) -> None:
        """Specifiers are the only literals in the facts, and an address among them can hold a password."""
        imports = outcome.facts.imports if outcome.facts else ()
        if any(ADDRESS_WITH_CREDENTIALS.search(fact.specifier) for fact in imports):
            return
        self._shard(number := _shard_of(path))[path] = outcome
        self._unsaved.add(number)

    def is_intact(self, path: str, digest: str) -> bool:
        """Whether this content is known to give body facts in which no syntax error hides anything."""
        known = self._shard(_INTACT).get(path)
        return known is not None and known.digest == digest

    def put_intact(self, path: str, digest: str) -> None:
        if self._store is not None and not self.is_intact(path, digest):
            self._shard(_INTACT)[path] = Outcome(None, digest)
            self._unsaved.add(_INTACT)

    def keep_only(self, paths: Container[str]) -> None:
        for number, shard in self._shards.items():
            for path in [path for path in shard if path not in paths]:
                del shard[path]
                self._unsaved.add(number)

    def close(self) -> None:
        while self.save_some():
            pass
        if self._store is not None:
            self._store.close()

    def leave_store(self) -> None:
        self._store = None

    def save_some(self) -> bool:
        """Writes one entry. False if nothing was left to write."""
        if self._store is None or not self._unsaved:
            return False
        number = self._unsaved.pop()
        payload = msgpack.encode(self._shards[number])
        self._store.put(self._key(number), _checksum(payload) + payload)
        return True

    def _shard(self, number: int) -> dict[str, Outcome]:
        if number not in self._shards:
            self._shards[number] = _decode(self._store.get(self._key(number)) if self._store else None)
        return self._shards[number]

    def _key(self, number: int) -> str:
        return hashlib.blake2b(f"{_recipe()} {self._root!a} {number}".encode(), digest_size=16).hexdigest()


def _decode(stored: bytes | None) -> dict[str, Outcome]:
    if not stored or stored[:4] != _checksum(payload := memoryview(stored)[4:]):
        return {}
    try:
        return _SHARD.decode(payload)
    except DecodeError:
        return {}


def _checksum(payload: bytes | memoryview) -> bytes:
    return zlib.crc32(payload).to_bytes(4)


def _shard_of(path: str) -> int:
    return zlib.crc32(folder_of(path).encode()) % _SHARDS


@cache
def _recipe() -> str:
    """Facts made by other code are never taken for ours, with no version number to forget."""
    files = sorted(file for pattern in _RECIPE_FILES for file in Path(__file__).parent.glob(pattern))
    return hashlib.blake2b(b"".join(file.read_bytes() for file in files)).hexdigest()
