"""What is kept of paid answers, as versioned JSON. Reliabilities are not kept: they are worked out anew."""

import msgspec
from msgspec import Struct

from crossguard.cache.store import Store
from crossguard.review.model.raised import Raised
from crossguard.review.model.replies import Verdict

_VERSION = 1


class _Record(Struct, omit_defaults=True):
    """A later release may add fields, and must go on reading these."""

    version: int
    raised: list[Raised] | None = None
    verdict: Verdict | None = None


class Records:
    """Without a store, nothing is kept. A record that cannot be read is absent."""

    def __init__(self, store: Store | None) -> None:
        self._store = store

    def raised(self, key: str) -> list[Raised] | None:
        return self._read(key).raised

    def verdict(self, key: str) -> Verdict | None:
        return self._read(key).verdict

    def keep_raised(self, key: str, raised: list[Raised]) -> None:
        self._write(key, _Record(_VERSION, raised=raised))

    def keep_verdict(self, key: str, verdict: Verdict) -> None:
        self._write(key, _Record(_VERSION, verdict=verdict))

    def _read(self, key: str) -> _Record:
        try:
            record = msgspec.json.decode((self._store and self._store.get(key)) or b"", type=_Record)
        except msgspec.DecodeError:
            return _Record(_VERSION)
        return record if record.version <= _VERSION else _Record(_VERSION)

    def _write(self, key: str, record: _Record) -> None:
        if self._store and self._store.get(key) != (encoded := msgspec.json.encode(record)):
            self._store.put(key, encoded)
