"""Reviews of the same code take turns, in all processes, so that the later ones find it stored."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crossguard.cache.locks import acquire
from crossguard.review.model.budget import Reservation

_holders: dict[Reservation, Callable[[], None]] = {}
_lock = threading.Lock()


@contextmanager
def turn(folder: Path, key: str, seconds: float, reservation: Reservation) -> Iterator[None]:
    """Waits at most `seconds` for another review to end."""
    release = acquire(folder, key, seconds, reservation.cancelled)
    with _lock:
        _holders[reservation] = release
    try:
        yield
    finally:
        with _lock:
            _holders.pop(reservation, lambda: None)()


def abandon_cancelled() -> None:
    """A cancelled request runs out, as it is paid for. From now on no review waits for one: it may hang."""
    with _lock:
        for reservation in [holder for holder in _holders if holder.cancelled.is_set()]:
            reservation.is_abandoned = True
            _holders.pop(reservation)()
