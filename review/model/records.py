"""What is kept of paid answers, as versioned JSON. Reliabilities are not kept: they are worked out anew."""

import logging
import threading
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from crossguard.cache.store import Store
from crossguard.review.model.raised import Raised
from crossguard.review.model.replies import Verdict
from crossguard.review.scope.scope import Ask

_VERSION = 1
_MOST_UNSAVED = 1_000

_log = logging.getLogger(__name__)


class _Record(Struct, omit_defaults=True):
    """A later release may add fields, and must go on reading these."""

    version: int
    raised: list[Raised] | None = None
    verdict: Verdict | None = None
    asks: list[Ask] = []


class Records:
    """Without a store, nothing is kept. A record that cannot be read is absent.

    What the store cannot take is held in memory, so that this process does not pay for it twice.
    """

    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._unsaved: dict[str, bytes] = {}
        self._lock = threading.Lock()

    @property
    def is_saved(self) -> bool:
        """All that was kept will outlast this process."""
        return not self._unsaved

    def raised(self, key: str) -> list[Raised] | None:
        return self._read(key).raised

    def asks(self, key: str) -> list[Ask]:
        return self._read(key).asks

    def verdict(self, key: str) -> Verdict | None:
        return self._read(key).verdict

    def keep_raised(self, key: str, raised: list[Raised], asks: Sequence[Ask] = ()) -> None:
        self._write(key, _Record(_VERSION, raised=raised, asks=list(asks)))

    def keep_verdict(self, key: str, verdict: Verdict) -> None:
        self._write(key, _Record(_VERSION, verdict=verdict))

    def _read(self, key: str) -> _Record:
        encoded = self._unsaved.get(key) or (self._store and self._store.get(key)) or b""
        try:
            record = msgspec.json.decode(encoded, type=_Record)
        except msgspec.DecodeError:
            return _Record(_VERSION)
        return record if record.version <= _VERSION else _Record(_VERSION)

    def _write(self, key: str, record: _Record) -> None:
        if self._store is None:
            return
        encoded = msgspec.json.encode(record)
        with self._lock:
            if self._store.get(key) == encoded or self._store.put(key, encoded):
                self._unsaved.pop(key, None)
                return
            if not self._unsaved:
                cause = self._store.problem or "A review is larger than the cache."
                _log.warning("%s Reviews that are paid for now will not outlast this process.", cause)
            self._unsaved[key] = encoded
            if len(self._unsaved) > _MOST_UNSAVED:
                del self._unsaved[next(iter(self._unsaved))]
