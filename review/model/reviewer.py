"""The model's part of the pipeline: rolls, merging, verification and the second look."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import replace
from queue import Empty, SimpleQueue

from crossguard.cache.ledger import Ledger
from crossguard.cache.store import Store
from crossguard.review.model.budget import Budget, Reservation
from crossguard.review.model.channel import Channel, Conversation, Patience
from crossguard.review.model.examination import Examination
from crossguard.review.model.faults import Halt, Halted
from crossguard.review.model.fitting import fit, with_gaps
from crossguard.review.model.material import Material, digest
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.prices import Usage, price_of
from crossguard.review.model.providers.editor import AskEditor
from crossguard.review.model.question import probe_question, review_questions, verify_question
from crossguard.review.model.records import Records
from crossguard.review.model.settings import ModelSettings, Provider
from crossguard.review.model.turns import turn
from crossguard.review.report import Outcome, Spending
from crossguard.review.scope.scope import Scope

_LIKELY_OUTPUT_TOKENS = 2_000
_REQUESTS_WAITED_FOR = 3
_CANCELLED = Outcome(problems=("The model review was cancelled.",), has_failed=True)
_OF_EARLIER_RELEASE = "An earlier release made this review, from another scope. Review the file again."

_log = logging.getLogger(__name__)


class ModelReviewer:
    """May be used from several threads. Imports the SDK on first use."""

    def __init__(
        self,
        settings: ModelSettings,
        store: Store | None,
        ledger: Ledger,
        max_cost: float | None = None,
        clock: Callable[[], float] = time.monotonic,
        patience: Patience | None = None,
        ask_editor: AskEditor | None = None,
    ) -> None:
        """Without a store nothing is cached. `max_cost` caps this reviewer, within the daily budget."""
        self._settings = settings
        self._records = Records(store)
        budget = Budget(settings, ledger, max_cost)
        self._channel = Channel(settings, budget, clock, patience or Patience(), ask_editor)
        self._locks = store and store.folder / "locks"

    @property
    def halt(self) -> Halt | None:
        """While this is set, `review` serves the cache and fails the rest without a request. It can lapse."""
        return self._channel.halt

    def resume(self) -> None:
        """Forgets the halt, for a user who asks again."""
        self._channel.resume()

    def review(self, scope: Scope, options: ReviewOptions) -> Outcome:
        """Blocks until done or cancelled. A failure is an outcome, not an exception.

        A failed review holds the earlier findings whose code still stands, as stale. A cancelled one makes no
        further request, but a paid request that is under way runs out in the background, and is stored.
        """
        result: SimpleQueue[Outcome] = SimpleQueue()
        threading.Thread(target=lambda: result.put(self._review(scope, options)), daemon=True).start()
        while not options.cancelled.is_set():
            with suppress(Empty):
                return result.get(timeout=0.05)
        return _CANCELLED

    def recall(self, scope: Scope, options: ReviewOptions) -> Outcome | None:
        """The stored review of exactly this code, if any; a deep one serves too. Never makes a request.

        Of a review by an earlier release, the findings whose code still stands are given as stale.
        """
        parts = fit(scope, self._settings, options)
        for is_deep in dict.fromkeys((options.is_deep, True)):
            examination = Examination(self._settings, replace(options, is_deep=is_deep), self._records, None)
            outcome = examination.run(parts)
            if not outcome.has_failed:
                return with_gaps(outcome, scope, parts)
        if outcome.findings and examination.is_of_earlier_release(parts):
            return Outcome(findings=outcome.findings, problems=(_OF_EARLIER_RELEASE,))
        return None

    def probe(self) -> Halt | None:
        """Whether the endpoint takes the key, the model and the options of a review. Sends no code.

        Only Anthropic has a free way to ask. Any other provider gets one short request, within the budget.
        """
        if self._settings.provider is Provider.ANTHROPIC:
            from crossguard.review.model.providers.messages import count_tokens

            fault = count_tokens(self._settings, probe_question())
        else:
            with closing(Conversation(self._channel, Reservation(threading.Event()), lambda _: None)) as talk:
                fault = talk.probe(probe_question())
        if isinstance(fault, Halted):
            return fault.halt
        remedy = f"Check {self._settings.label('base_url')} and {self._settings.label('model')}."
        return Halt(str(fault), remedy, "base_url") if fault else None

    def _review(self, scope: Scope, options: ReviewOptions) -> Outcome:
        try:
            parts = fit(scope, self._settings, options)
            reservation = Reservation(options.cancelled)
            conversation = Conversation(self._channel, reservation, options.objection)
            with self._turn(parts[0], reservation), closing(conversation):
                outcome = Examination(self._settings, options, self._records, conversation).run(parts)
            return with_gaps(outcome, scope, parts)
        except Exception as error:
            _log.exception("The model review of %s crashed", scope.target.path)
            problem = f"The model review failed on a fault in Crossguard ({type(error).__name__})."
            return Outcome(problems=(problem,), has_failed=True)

    def _turn(self, material: Material, reservation: Reservation) -> AbstractContextManager[None]:
        settings = self._settings
        key = digest(settings.base_url, settings.model, settings.effort, material.digest)
        seconds = settings.timeout * _REQUESTS_WAITED_FOR
        return turn(self._locks, key, seconds, reservation) if self._locks else nullcontext()


def estimate(scope: Scope, settings: ModelSettings, options: ReviewOptions) -> Spending:
    """What a review would likely cost, if it has findings to verify and asks for nothing."""
    price, total = price_of(settings), Spending()
    for part in fit(scope, settings, options):
        questions = review_questions(part, settings, options.is_deep)
        questions += [verify_question(part, settings, ())] if options.verifies else []
        for number, question in enumerate(questions):
            tokens, output = question.likely_tokens, min(question.max_tokens, _LIKELY_OUTPUT_TOKENS)
            if not question.is_repeated:
                usage = Usage(tokens, output)
            elif number:
                usage = Usage(output=output, cache_read=tokens)
            else:
                usage = Usage(output=output, cache_written=tokens)
            total += usage.as_request(price)
    return total


def request_text(scope: Scope, settings: ModelSettings, options: ReviewOptions) -> str:
    """The exact text that a review would send. Requests that are alike are given once."""
    parts = fit(scope, settings, options)
    questions = (question for part in parts for question in review_questions(part, settings, options.is_deep))
    return "\n".join(dict.fromkeys(question.text for question in questions))
