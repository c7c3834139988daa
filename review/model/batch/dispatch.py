"""Sends questions as batches and collects their answers, with each step written down before it is taken."""

import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from crossguard.cache.journal import Journal
from crossguard.cache.ledger import Entry, Unit
from crossguard.review.model.budget import Budget, Reservation
from crossguard.review.model.exchange import Exchange
from crossguard.review.model.faults import NoAnswer
from crossguard.review.model.prices import Usage
from crossguard.review.model.providers import batches
from crossguard.review.model.providers.batches import CallFailed
from crossguard.review.model.question import Question
from crossguard.review.model.settings import ModelSettings

MOST_REQUESTS = 10_000
MOST_BYTES = 100_000_000
"""Of text. The API takes 256 MB of JSON."""

_T = TypeVar("_T")
_VERSION = 1
_POLL_SECONDS = 30.0
_FAILURES_IN_A_ROW = 10
_RESULTS_KEPT_SECONDS = 29 * 86_400
_CLOCK_MARGIN_SECONDS = 3_600


class BatchStopped(Exception):
    """The message names the cause. What was sent stays in the journal."""


@dataclass(frozen=True)
class Watch:
    """How a front follows a run."""

    sent: Callable[[int, int, str], object]
    """The requests that were sent, those that wait for room in the budget, and what is reserved."""
    waiting: Callable[[str, int], object]
    """A batch's id, and how many of its requests are unanswered."""
    wait: Callable[[float], object] = time.sleep


class _Batch(msgspec.Struct, kw_only=True):
    """It holds no code and no reply: the API keeps those."""

    version: int = _VERSION
    name: str
    sent_at: float
    worst: dict[str, Usage]
    """The most that each request can use, by its key."""
    unread: set[str]
    """The keys whose answers have not reached the store."""
    entry: tuple[str, int, Unit]
    """Its reservation in the ledger."""
    id: str | None = None
    """None while it is not known whether the batch arrived."""


class Dispatcher:
    def __init__(self, settings: ModelSettings, budget: Budget, journal: Journal, watch: Watch) -> None:
        self._settings, self._budget, self._journal, self._watch = settings, budget, journal, watch
        self._batches = {name: self._decoded(name, record) for name, record in journal.read().items()}
        self._reservations: dict[str, Reservation] = {}
        for batch in list(self._batches.values()):
            if time.time() - batch.sent_at > _RESULTS_KEPT_SECONDS:
                self._drop(batch)

    def is_sent(self, key: str) -> bool:
        return any(key in batch.unread for batch in self._batches.values())

    def send(
        self, questions: Mapping[str, Question], objection: Callable[[Collection[str]], str | None]
    ) -> None:
        """As many of the first questions as the budget covers. Raises `NoAnswer` if any are left."""
        left = dict(questions)
        while left:
            chosen = dict(_within_limits(left))
            reservation = Reservation(threading.Event())
            covered = self._budget.reserve_first(reservation, list(chosen.values()))
            chosen = dict(list(chosen.items())[:covered])
            if words := objection({path for question in chosen.values() for path in question.paths}):
                self._budget.settle(reservation, 0)
                raise NoAnswer(words)
            self._create(chosen, reservation)
            left = {key: question for key, question in left.items() if key not in chosen}
            self._watch.sent(len(chosen), len(left), self._budget.words(reservation.held))

    def collect(self, keys: Collection[str]) -> dict[str, Exchange]:
        """Waits for the batches that hold these keys. A key that is absent was never received."""
        answers: dict[str, Exchange] = {}
        for batch in [batch for batch in self._batches.values() if not batch.unread.isdisjoint(keys)]:
            results = self._results(batch)
            used = sum(self._budget.amount(results[key].billable(batch.worst[key])) for key in results)
            self._budget.settle(self._reservations.pop(batch.name, _reservation_of(batch)), used)
            answers |= {key: results[key] for key in batch.unread & results.keys() if key in keys}
            if not results:
                self._drop(batch)
        return answers

    def mark_read(self, keys: Collection[str]) -> None:
        for batch in [batch for batch in self._batches.values() if not batch.unread.isdisjoint(keys)]:
            batch.unread.difference_update(keys)
            (self._keep if batch.unread else self._drop)(batch)

    def _create(self, questions: Mapping[str, Question], reservation: Reservation) -> None:
        entry = reservation.entry
        assert entry is not None
        batch = _Batch(
            name=uuid.uuid4().hex,
            sent_at=time.time(),
            worst={key: question.worst_usage for key, question in questions.items()},
            unread=set(questions),
            entry=(str(entry.file), entry.id, entry.unit),
        )
        try:
            self._keep(batch)
            batch.id = batches.create(self._settings, questions)
        except OSError:
            self._budget.settle(reservation, 0)
            raise
        except CallFailed as failure:
            if not failure.was_turned_away:
                raise BatchStopped(f"It is not known whether the batch arrived. {failure}") from None
            self._budget.settle(reservation, 0)
            self._drop(batch)
            unknown = f"{self._settings.host} has no Message Batches API. Review without --batch."
            raise NoAnswer(unknown if failure.is_not_found else str(failure)) from None
        self._reservations[batch.name] = reservation
        self._keep(batch)

    def _results(self, batch: _Batch) -> dict[str, Exchange]:
        """One for each key, or none if the batch never arrived."""
        if batch.id:
            return _completed(self._awaited(batch.id), batch)
        # The process died as it sent the batch. Requests have their keys, so its results tell it from others.
        since = batch.sent_at - _CLOCK_MARGIN_SECONDS
        try:
            candidates = self._patiently(
                partial(batches.created_since, self._settings, since, len(batch.worst))
            )
        except CallFailed as failure:
            raise BatchStopped(str(failure)) from None
        for candidate in candidates:
            if (results := self._awaited(candidate)).keys() == batch.worst.keys():
                batch.id = candidate
                self._keep(batch)
                return results
        return {}

    def _awaited(self, identity: str) -> dict[str, Exchange]:
        """Empty if the endpoint does not know the batch."""
        try:
            while (
                left := self._patiently(partial(batches.unfinished, self._settings, identity))
            ) is not None:
                self._watch.waiting(identity, left)
                self._watch.wait(_POLL_SECONDS)
            return self._patiently(partial(batches.results, self._settings, identity))
        except CallFailed:
            return {}

    def _patiently(self, call: Callable[[], _T]) -> _T:
        """A run lasts for hours, so it sits out a short loss of the network. Raises `CallFailed` on a 404."""
        failures = 0
        while True:
            try:
                return call()
            except CallFailed as failure:
                if failure.is_not_found:
                    raise
                if not failure.may_pass or (failures := failures + 1) == _FAILURES_IN_A_ROW:
                    raise BatchStopped(str(failure)) from None
            self._watch.wait(_POLL_SECONDS)

    def _keep(self, batch: _Batch) -> None:
        self._journal.write(batch.name, msgspec.json.encode(batch))
        self._batches[batch.name] = batch

    def _drop(self, batch: _Batch) -> None:
        self._journal.remove(batch.name)
        del self._batches[batch.name]

    def _decoded(self, name: str, record: bytes) -> _Batch:
        with suppress(msgspec.DecodeError):
            if (batch := msgspec.json.decode(record, type=_Batch)).version <= _VERSION:
                return batch
        raise BatchStopped(
            f"The record of an earlier batch, {self._journal.file(name)}, is damaged or from a later release."
            " If you delete it, its requests are paid for again."
        )


def _reservation_of(batch: _Batch) -> Reservation:
    """The one that an earlier process made."""
    file, row, unit = batch.entry
    return Reservation(threading.Event(), Entry(Path(file), row, unit))


def _within_limits(questions: Mapping[str, Question]) -> Iterator[tuple[str, Question]]:
    size = 0
    for count, (key, question) in enumerate(questions.items()):
        size += len(question.text.encode())
        if count and (count == MOST_REQUESTS or size > MOST_BYTES):
            return
        yield key, question


def _completed(results: Mapping[str, Exchange], batch: _Batch) -> dict[str, Exchange]:
    """A request whose result is lost may have been billed."""
    lost = Exchange(fault=NoAnswer(f"The endpoint has no result for it in the batch {batch.id}."))
    return {key: results.get(key, lost) for key in batch.worst}
