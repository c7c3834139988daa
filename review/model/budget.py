"""Reserves the most that a request can cost before it is made, and settles what it did cost."""

import math
import threading
from contextlib import suppress
from dataclasses import dataclass

from crossguard.cache.ledger import Entry, Ledger, LedgerUnusable, OverBudget, Unit
from crossguard.review.model.faults import Cancelled, Halt, Halted, NoAnswer
from crossguard.review.model.prices import Usage, price_of
from crossguard.review.model.question import output_limit
from crossguard.review.model.settings import ModelSettings

_LEDGER_REMEDY = "Nothing is spent until it is mended or removed, or the day ends. The checks go on."
_TOO_DEAR = (
    "The budget cannot cover the most that it could cost, which is several times the likely cost."
    " Raise the budget, or lower max_output_tokens."
)
_SMALLEST_PROMPT = 10_000


@dataclass(eq=False)
class Purse:
    """One review's entry in the ledger, which stands at `spent + held`."""

    cancelled: threading.Event
    entry: Entry | None = None
    spent: int = 0
    held: int = 0
    is_waiting: bool = False


class Budget:
    """Amounts are microdollars, or tokens for a model with no known price. For use from several threads."""

    def __init__(self, settings: ModelSettings, ledger: Ledger, max_cost: float | None) -> None:
        self.price = price_of(settings)
        self._ledger = ledger
        self._unit = Unit.MICRODOLLARS if self.price else Unit.TOKENS
        self._daily_cap = round(settings.daily_budget * 1e6) if self.price else settings.daily_tokens
        self._run_cap = round(max_cost * 1e6) if self.price and max_cost is not None else math.inf
        self._run_total = 0
        self._holders: set[Purse] = set()
        self._changed = threading.Condition()
        smallest = Usage(output=output_limit(settings) * 3 // 2, cache_written=2 * _SMALLEST_PROMPT)
        self._smallest_review = self.amount(smallest)

    def amount(self, usage: Usage) -> int:
        return usage.microdollars(self.price) if self.price else usage.total

    def hold(self, purse: Purse, amount: int) -> None:
        """Raises `NoAnswer`. Most of a reservation comes back, so it first waits for those of others."""
        with self._changed:
            while True:
                try:
                    return self._reserve(purse, amount)
                except LedgerUnusable as fault:
                    raise Halted(Halt(str(fault), _LEDGER_REMEDY), lapses=True) from None
                except OverBudget:
                    others = self._holders - {purse}
                    if not any(not (purse.held and other.is_waiting) for other in others):
                        raise self._refusal(purse) from None
                purse.is_waiting = True
                self._changed.wait(1)
                purse.is_waiting = False
                if purse.cancelled.is_set():
                    raise Cancelled

    def settle(self, purse: Purse, cost: int, keep: int = 0) -> None:
        """Books `cost`, and gives back all that is held but `keep`."""
        with self._changed:
            self._book(purse, purse.spent + cost, max(0, min(keep, purse.held - cost)))
            if purse.entry:
                # If this fails the reservation stands, which errs on the safe side.
                with suppress(LedgerUnusable):
                    self._ledger.revise(purse.entry, purse.spent + purse.held)
            self._changed.notify_all()

    def halt(self) -> Halt | None:
        """Why not even the smallest review could be paid for now."""
        try:
            left = self._daily_cap - self._ledger.total(self._unit)
        except LedgerUnusable as fault:
            return Halt(str(fault), _LEDGER_REMEDY)
        if self._run_cap - self._run_total < self._smallest_review:
            message = f"What is left of this run's limit of {self._words(self._run_cap)} covers no review."
            return Halt(message, "Raise --max-cost.")
        if left < self._smallest_review:
            message = f"Today's budget of {self._words(self._daily_cap)} is spent: the rest covers no review."
            return Halt(message, f"It renews at midnight; or raise {self._setting}.")
        return None

    def _reserve(self, purse: Purse, amount: int) -> None:
        """What is held already is written again, so that a ledger which has failed since is noticed."""
        amount = max(amount, purse.held)
        if amount > purse.held and self._run_total - purse.held + amount > self._run_cap:
            raise OverBudget
        if purse.entry:
            cap = self._daily_cap if amount > purse.held else None
            self._ledger.revise(purse.entry, purse.spent + amount, cap)
        else:
            purse.entry = self._ledger.reserve(self._unit, amount, self._daily_cap)
        self._book(purse, purse.spent, amount)

    def _book(self, purse: Purse, spent: int, held: int) -> None:
        self._run_total += spent + held - purse.spent - purse.held
        purse.spent, purse.held = spent, held
        (self._holders.add if held else self._holders.discard)(purse)

    def _refusal(self, purse: Purse) -> NoAnswer:
        """One large file must not stop the reviews of small ones."""
        if not purse.held and (halt := self.halt()):
            return Halted(halt, lapses=True)
        return NoAnswer(_TOO_DEAR)

    @property
    def _setting(self) -> str:
        return "daily_budget" if self.price else "daily_tokens"

    def _words(self, amount: float) -> str:
        return f"${amount / 1e6:.2f}" if self.price else f"{amount:,} tokens"
