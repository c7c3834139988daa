"""Reserves the most that a request can cost before it is made, and settles what it did cost."""

import math
import threading
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate

from crossguard.cache.ledger import Entry, Ledger, LedgerUnusable, OverBudget, Unit
from crossguard.review.model.faults import Cancelled, Halt, Halted, NoAnswer
from crossguard.review.model.prices import Usage, price_of
from crossguard.review.model.question import Question, output_limit
from crossguard.review.model.settings import ModelSettings

_LEDGER_REMEDY = "Nothing is spent until it is mended or removed, or the day ends. The checks go on."
_SMALLEST_PROMPT = 10_000
_SHORTEST_REPLY = 2_000
"""Tokens. With a lower limit, most replies would be cut and paid for in vain."""


@dataclass(frozen=True)
class DailyCap:
    unit: Unit
    amount: int
    setting: str

    def words(self, amount: float) -> str:
        return f"{amount:,.0f} tokens" if self.unit is Unit.TOKENS else f"${amount / 1e6:,.2f}"

    def usage(self, spent: int) -> str:
        """As in "$0.10 of $2.00"."""
        return f"{self.words(spent).removesuffix(' tokens')} of {self}"

    def __str__(self) -> str:
        return self.words(self.amount)


def daily_cap(settings: ModelSettings) -> DailyCap:
    if price_of(settings):
        return DailyCap(Unit.MICRODOLLARS, round(settings.daily_budget * 1e6), "daily_budget")
    return DailyCap(Unit.TOKENS, settings.daily_tokens, "daily_tokens")


@dataclass(eq=False)
class Reservation:
    """One review's entry in the ledger, which stands at `spent + held`."""

    cancelled: threading.Event
    entry: Entry | None = None
    spent: int = 0
    held: int = 0
    is_waiting: bool = False
    is_abandoned: bool = False
    """Its request may hang, so nobody waits for it."""


class Budget:
    """Amounts are in the unit of the daily cap. For use from several threads."""

    def __init__(self, settings: ModelSettings, ledger: Ledger, max_cost: float | None) -> None:
        self.price = price_of(settings)
        self._ledger = ledger
        self._cap = daily_cap(settings)
        self._label = settings.label(self._cap.setting)
        self._run_cap = round(max_cost * 1e6) if self.price and max_cost is not None else math.inf
        self._run_total = 0
        self._holders: set[Reservation] = set()
        self._changed = threading.Condition()
        reply = min(output_limit(settings), _SHORTEST_REPLY)
        self._smallest_review = self.amount(Usage(output=reply, cache_written=_SMALLEST_PROMPT))

    @property
    def tighter_limit(self) -> str:
        """Of the run's limit and the day's, the one with less left."""
        with suppress(LedgerUnusable):
            if self._run_left < self._cap.amount - self._ledger.total(self._cap.unit):
                return "--max-cost"
        return self._label

    def amount(self, usage: Usage) -> int:
        return usage.microdollars(self.price) if self.price else usage.total

    def reserve(self, reservation: Reservation, question: Question, share: int) -> Question:
        """The question with a limit on its reply that the budget covers; else raises `NoAnswer`.

        `share` is held for the next request, as far as there is room.
        """
        worst = question.worst_usage

        def cost(reply: int) -> int:
            return self.amount(replace(worst, output=reply))

        with self._changed:
            least = cost(min(question.max_tokens, _SHORTEST_REPLY))
            self._hold(reservation, least, cost(question.max_tokens) + share)
            covered = bisect_right(range(question.max_tokens + 1), reservation.held, key=cost) - 1
        return replace(question, max_tokens=covered)

    def reserve_first(self, reservation: Reservation, questions: Sequence[Question]) -> int:
        """Holds the most that the first questions can cost, for as many as fit; else raises `NoAnswer`."""
        totals = list(accumulate(self.amount(question.worst_usage) for question in questions))
        count = len(totals)
        with self._changed:
            while True:
                try:
                    self._write(reservation, totals[count - 1])
                    return count
                except LedgerUnusable as fault:
                    raise Halted(Halt(str(fault), _LEDGER_REMEDY), lapses=True) from None
                except OverBudget as shortfall:
                    if not (count := bisect_right(totals, shortfall.room)):
                        raise self._refusal(reservation, totals[0], shortfall.room) from None

    def words(self, amount: int) -> str:
        return self._cap.words(amount)

    def settle(self, reservation: Reservation, cost: int, keep: int = 0) -> None:
        """Books `cost`, and gives back all that is held but `keep`."""
        with self._changed:
            self._book(reservation, reservation.spent + cost, max(0, min(keep, reservation.held - cost)))
            if reservation.entry:
                # If this fails the reservation stands, which errs on the safe side.
                with suppress(LedgerUnusable):
                    self._ledger.revise(reservation.entry, reservation.spent + reservation.held)
            self._changed.notify_all()

    def halt(self) -> Halt | None:
        """Why not even the smallest review could be paid for now."""
        cap, least = self._cap, self._smallest_review
        try:
            left = cap.amount - self._ledger.total(cap.unit)
        except LedgerUnusable as fault:
            return Halt(str(fault), _LEDGER_REMEDY)
        too_small = f"is too small: a review needs room for at least {self._rounded_up(least)}."
        spent = "is spent: the rest covers no review."
        if self._run_cap - self._run_total < least:
            state = too_small if self._run_cap < least else spent
            return Halt(f"This run's limit of {cap.words(self._run_cap)} {state}", "Raise --max-cost.")
        if cap.amount < least:
            return Halt(f"The daily budget of {cap} {too_small}", f"Raise {self._label}.", cap.setting)
        if left < least:
            remedy = f"It renews at midnight UTC; or raise {self._label}."
            return Halt(f"Today's budget of {cap} {spent}", remedy, cap.setting)
        return None

    def _hold(self, reservation: Reservation, least: int, wanted: int) -> None:
        """Most of a reservation comes back, so it waits for those of others before it makes do with less."""
        while True:
            try:
                return self._write(reservation, wanted)
            except LedgerUnusable as fault:
                raise Halted(Halt(str(fault), _LEDGER_REMEDY), lapses=True) from None
            except OverBudget as shortfall:
                room = max(shortfall.room - reservation.spent, reservation.held)
            if self._may_get_back(reservation):
                reservation.is_waiting = True
                self._changed.wait(1)
                reservation.is_waiting = False
                if reservation.cancelled.is_set():
                    raise Cancelled
            elif (wanted := room) < least:
                raise self._refusal(reservation, least, room)

    def _may_get_back(self, reservation: Reservation) -> bool:
        """Two that both hold something must not wait for each other."""
        others = (other for other in self._holders - {reservation} if not other.is_abandoned)
        return any(not (reservation.held and other.is_waiting) for other in others)

    def _write(self, reservation: Reservation, amount: int) -> None:
        """What is held already is written again, so that a ledger which has failed since is noticed."""
        amount = max(amount, reservation.held)
        is_more = amount > reservation.held
        if is_more and amount > (room := self._run_left + reservation.held):
            raise OverBudget(int(room) + reservation.spent)
        if reservation.entry:
            cap = self._cap.amount if is_more else None
            self._ledger.revise(reservation.entry, reservation.spent + amount, cap)
        else:
            reservation.entry = self._ledger.reserve(self._cap.unit, amount, self._cap.amount)
        self._book(reservation, reservation.spent, amount)

    def _book(self, reservation: Reservation, spent: int, held: int) -> None:
        self._run_total += spent + held - reservation.spent - reservation.held
        reservation.spent, reservation.held = spent, held
        (self._holders.add if held else self._holders.discard)(reservation)

    def _refusal(self, reservation: Reservation, least: int, room: int) -> NoAnswer:
        """One large file must not stop the reviews of small ones."""
        if not reservation.held and (halt := self.halt()):
            return Halted(halt, lapses=True)
        return NoAnswer(
            f"The {self._cap.words(room)} left of the budget is too small for this file: the request needs"
            f" room for {self._rounded_up(least)}, several times its likely cost. Raise {self.tighter_limit}."
        )

    @property
    def _run_left(self) -> float:
        return self._run_cap - self._run_total

    def _rounded_up(self, amount: int) -> str:
        return self._cap.words(math.ceil(amount / 10_000) * 10_000 if self.price else amount)
