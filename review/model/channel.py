"""The way to the model: each attempt within the budget, retries within a bound, and one halt for all."""

import itertools
import math
import random
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass

from crossguard.review.model.budget import Budget, Reservation
from crossguard.review.model.exchange import Exchange
from crossguard.review.model.faults import Cancelled, Halt, Halted, NoAnswer
from crossguard.review.model.providers.choice import sender
from crossguard.review.model.providers.editor import AskEditor
from crossguard.review.model.question import Question
from crossguard.review.model.settings import ModelSettings
from crossguard.review.report import Spending

ATTEMPTS = 3
HALT_SECONDS = 60.0


@dataclass(frozen=True)
class Patience:
    """How long a front waits for a busy endpoint."""

    longest_wait: float = 30.0
    attempts_when_rate_limited: int = ATTEMPTS
    wait: Callable[[threading.Event, float], object] = threading.Event.wait
    """Waits for the seconds, or until the review is cancelled."""


@dataclass(frozen=True)
class _Standstill:
    halt: Halt
    until: float
    is_of_budget: bool


class Channel:
    """Shared by all the reviews of one reviewer, from any thread."""

    def __init__(
        self,
        settings: ModelSettings,
        budget: Budget,
        clock: Callable[[], float],
        patience: Patience,
        ask_editor: AskEditor | None,
    ) -> None:
        self.ask_editor = ask_editor
        self.patience = patience
        self.settings = settings
        self.budget = budget
        self._clock = clock
        self._standstill: _Standstill | None = None

    @property
    def halt(self) -> Halt | None:
        standstill = self._standstill
        if standstill and self._clock() >= standstill.until:
            halt = self.budget.halt() if standstill.is_of_budget else None
            standstill = self._standstill = (
                _Standstill(halt, self._clock() + HALT_SECONDS, True) if halt else None
            )
        return standstill.halt if standstill else None

    def resume(self) -> None:
        self._standstill = None

    def stop(self, fault: NoAnswer, *, is_of_budget: bool = False) -> None:
        if isinstance(fault, Halted):
            until = self._clock() + HALT_SECONDS if fault.lapses else math.inf
            self._standstill = _Standstill(fault.halt, until, is_of_budget)

    def require_open(self, reservation: Reservation) -> None:
        """A review that holds its verifier's share may spend it, though the budget has halted the others."""
        standstill = self._standstill if self.halt else None
        if standstill and not (standstill.is_of_budget and reservation.held):
            raise Halted(standstill.halt)


class Conversation:
    """The requests of one review, one after another, and what they cost."""

    def __init__(
        self, channel: Channel, reservation: Reservation, objection: Callable[[Collection[str]], str | None]
    ) -> None:
        self.spending = Spending()
        self._channel = channel
        self._budget = channel.budget
        self._reservation = reservation
        self._objection = objection

    def ask(self, question: Question, then: Question | None = None) -> str:
        """The text of a whole reply; else raises `NoAnswer`. The cost of `then` is reserved along with it."""
        settings, patience = self._channel.settings, self._channel.patience
        question.require_room(settings)
        share = self._budget.amount(then.worst_usage) if then else 0
        exchange = self._attempt(question, share)
        for made in itertools.count(1):
            allowed = patience.attempts_when_rate_limited if exchange.is_rate_limited else ATTEMPTS
            backoff = 2**made * random.uniform(0.5, 0.75)
            seconds = backoff if exchange.retry_after is None else exchange.retry_after
            if not exchange.may_retry or made >= allowed or seconds > patience.longest_wait:
                break
            patience.wait(self._reservation.cancelled, seconds)
            exchange = self._attempt(question, share)
        if exchange.fault:
            self._channel.stop(exchange.fault)
            raise exchange.fault
        if exchange.usage and exchange.usage.prompt < question.fewest_tokens:
            raise NoAnswer(
                f"The server read only {exchange.usage.prompt:,} of about {question.likely_tokens:,} tokens,"
                f" so it cut the prompt. Give it a larger context, and set {settings.label('context_tokens')}"
                " to match."
            )
        return exchange.text

    def probe(self, question: Question) -> NoAnswer | None:
        """One attempt. A model that answers at all has taken the options, however its reply ends."""
        try:
            exchange = self._attempt(question, 0)
        except NoAnswer as fault:
            return fault
        return None if exchange.stop_reason else exchange.fault

    def close(self) -> None:
        if self._reservation.held:
            self._budget.settle(self._reservation, 0)

    def _attempt(self, question: Question, share: int) -> Exchange:
        cancelled = self._reservation.cancelled
        if cancelled.is_set():
            raise Cancelled
        self._channel.require_open(self._reservation)
        send = sender(self._channel.settings, self._channel.ask_editor)

        try:
            full_limit, question = (
                question.max_tokens,
                self._budget.reserve(self._reservation, question, share),
            )
        except NoAnswer as fault:
            self._channel.stop(fault, is_of_budget=True)
            raise
        # The import and the wait for the budget both take time, so this is the last thing before the request.
        if objection := self._objection(question.paths):
            raise NoAnswer(objection)
        if cancelled.is_set():
            raise Cancelled
        self._channel.require_open(self._reservation)

        # A paid request that is broken off must be booked at its worst. Left to run out, it costs what it
        # used, and its answer is kept. A free one would only hold up the server.
        abort = threading.Event() if self._budget.price else cancelled
        usage = question.worst_usage
        try:
            exchange = send(self._channel.settings, question, abort)
            usage = exchange.billable(usage)
        finally:
            self._budget.settle(
                self._reservation, self._budget.amount(usage), keep=share or self._reservation.held
            )
            self.spending += usage.as_request(self._budget.price)
        if exchange.stop_reason == "max_tokens" and question.max_tokens < full_limit:
            exchange.fault = NoAnswer(
                f"The reply was cut at {question.max_tokens:,} tokens, as the budget was too small for more."
                f" Raise {self._budget.tighter_limit}."
            )
        return exchange
