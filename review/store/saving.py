"""Keeps memories between runs. Whether one still holds is for the caller to check, so any will do."""

import hashlib
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import msgspec
from msgspec import msgpack

from crossguard.resolver import body
from crossguard.resolver.source import Source
from crossguard.resolver.stored_facts import ADDRESS_WITH_CREDENTIALS, FactStore
from crossguard.resolver.workspace import Workspace
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.secrets.literals import looks_like_secret
from crossguard.review.store.codec import Packed, pack, unpack
from crossguard.review.store.memory import Memory
from crossguard.review.store.questions import OF_RESOLVER, Question
from crossguard.review.store.secrecy import Secrecy
from crossguard.review.store.units import digest

_ENGINE = ("access", "flow", "libraries", "routes", "secrets", "store", "values")
_PACKAGE_NAME = re.compile(rb'"name"\s*:\s*"[^"]*"')


class SavedMaps:
    def __init__(self, store: FactStore, workspace: Workspace, catalogue: Catalogue) -> None:
        self._store = store
        self._workspace = workspace
        self._recipe = recipe(catalogue)

    def exact(self, digests: Mapping[str, str]) -> Memory | None:
        """Of just these files, such as the base of a change."""
        return self._load(self._key(digests))

    def latest(self) -> Memory | None:
        """Of this folder, or else of another checkout of the project."""
        keys = (self._store.get(name) for name in self._names())
        return next(filter(None, (self._load(key.decode("ascii", "replace")) for key in keys if key)), None)

    def save(self, memory: Memory, digests: Mapping[str, str]) -> None:
        rows = [slot.result.row for slot in memory.slots if slot.result]
        secrecy = Secrecy(self._workspace, rows, {path for _, path, _ in memory.answers})
        slots = [
            replace(slot, result=None) if slot.result and secrecy.is_told_by(slot.result.row) else slot
            for slot in memory.slots
        ]
        packed = pack(memory, slots, memory.start_up)
        if not _is_plain(packed.questions):
            return
        # A file's name need not be valid UTF-8.
        with suppress(UnicodeError):
            self._store.put(key := self._key(digests), zlib.compress(msgpack.encode(packed), 1))
            for name in self._names():
                self._store.put(name, key.encode())

    def _load(self, key: str) -> Memory | None:
        if (stored := self._store.get(key)) is None:
            return None
        try:
            return unpack(msgpack.decode(zlib.decompress(stored), type=Packed))
        except (zlib.error, msgspec.DecodeError, IndexError, ValueError):
            return None

    def _key(self, digests: Mapping[str, str]) -> str:
        return digest(self._recipe, json.dumps(digests))

    def _names(self) -> Iterator[str]:
        workspace = self._workspace
        yield digest(self._recipe, str(workspace.root))
        manifest = workspace.source("package.json")
        name = _PACKAGE_NAME.search(manifest.data) if isinstance(manifest, Source) else None
        folders = {path.partition("/")[0] for path in workspace.paths() if "/" in path}
        yield digest(self._recipe, name and name[0], sorted(folders))


def _is_plain(questions: Iterable[Question]) -> bool:
    """Whether no secret is among their names. A specifier is a string, and so may a member be."""
    names = {name for kind, _, name in questions if kind in OF_RESOLVER and not name.isidentifier()}
    return not any(map(_is_secret, names))


@lru_cache(maxsize=1 << 14)
def _is_secret(name: str) -> bool:
    return bool(ADDRESS_WITH_CREDENTIALS.search(name)) or looks_like_secret(name)


@lru_cache(maxsize=4)
def recipe(catalogue: Catalogue) -> str:
    libraries = msgpack.encode(catalogue.libraries, order="deterministic")
    return hashlib.blake2b(_source_digest() + libraries).hexdigest()


@cache
def _source_digest() -> bytes:
    """Rows made by other code are never taken for ours, with no version number to forget."""
    review, resolver = Path(__file__).parent.parent, Path(body.__file__).parent
    files = [
        file for folder in (resolver, *(review / part for part in _ENGINE)) for file in folder.rglob("*.py")
    ]
    files += [review / name for name in ("analysis.py", "engine.py", "roles.py")]
    return hashlib.blake2b(b"".join(file.read_bytes() for file in sorted(files))).digest()
