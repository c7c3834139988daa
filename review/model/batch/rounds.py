"""Reviews many scopes in rounds: each goes as far as the answers allow, and asks again in the next batch.

The rolls come first, again whenever they ask for code, then the verifier and any second look. The
examination is the one that the editor runs, so it fills the same store.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from crossguard.cache.journal import Journal
from crossguard.cache.ledger import Ledger
from crossguard.cache.store import Store
from crossguard.review.model.batch.dispatch import BatchStopped, Dispatcher, Watch
from crossguard.review.model.budget import Budget
from crossguard.review.model.examination import Examination
from crossguard.review.model.exchange import Exchange
from crossguard.review.model.faults import Deferred, NoAnswer
from crossguard.review.model.fitting import fit, with_gaps
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.prices import at_batch_price, price_of
from crossguard.review.model.question import Question
from crossguard.review.model.records import Records
from crossguard.review.model.replies import VERIFY_SCHEMA
from crossguard.review.model.settings import ModelSettings
from crossguard.review.report import Outcome, Spending
from crossguard.review.scope.scope import Scope

ATTEMPTS = 2


def review_in_batches(
    scopes: Sequence[Scope],
    options: ReviewOptions,
    *,
    settings: ModelSettings,
    store: Store,
    ledger: Ledger,
    journal: Journal,
    max_cost: float | None,
    watch: Watch,
) -> list[Outcome]:
    """One outcome for each scope. Raises `BatchStopped`; the same call then goes on where this one ended."""
    settings, records = at_batch_price(settings), Records(store)
    dispatcher = Dispatcher(settings, Budget(settings, ledger, max_cost), journal, watch)
    answers: dict[str, Exchange] = {}
    attempts: Counter[str] = Counter()
    conversations = [_Conversation(settings, answers) for _ in scopes]
    outcomes: dict[int, Outcome] = {}
    while True:
        wanted: dict[str, Question] = {}
        for index, (scope, conversation) in enumerate(zip(scopes, conversations, strict=True)):
            if index not in outcomes:
                parts = fit(scope, settings, options)
                outcome = Examination(settings, options, records, conversation).run(parts)
                if questions := conversation.take_questions():
                    wanted |= questions
                else:
                    outcomes[index] = with_gaps(conversation.with_spending(outcome), scope, parts)
        if not records.is_saved:
            raise BatchStopped(store.problem or "The answers could not be stored.")
        dispatcher.mark_read(answers.keys())
        if not wanted:
            return [outcomes[index] for index in range(len(scopes))]
        arrived = _round(dispatcher, wanted, options)
        attempts.update(arrived.keys())
        again = {key for key, exchange in arrived.items() if exchange.may_retry and attempts[key] < ATTEMPTS}
        dispatcher.mark_read(again)
        answers |= {key: exchange for key, exchange in arrived.items() if key not in again}


def _round(
    dispatcher: Dispatcher, wanted: Mapping[str, Question], options: ReviewOptions
) -> dict[str, Exchange]:
    # A tight budget should finish the reviews that it has begun.
    ranked = sorted(wanted, key=lambda key: wanted[key].schema is not VERIFY_SCHEMA)
    try:
        dispatcher.send(
            {key: wanted[key] for key in ranked if not dispatcher.is_sent(key)}, options.objection
        )
    except NoAnswer as fault:
        # Most of a reservation comes back, so the rest may fit once those under way are settled.
        if not any(map(dispatcher.is_sent, wanted)):
            return dict.fromkeys(wanted, Exchange(is_free=True, fault=fault))
    return dispatcher.collect(wanted.keys())


class _Conversation:
    """Gives one review the answers that have come, and notes the questions that have none."""

    def __init__(self, settings: ModelSettings, answers: Mapping[str, Exchange]) -> None:
        self.spending = Spending()
        self._settings, self._answers = settings, answers
        self._questions: dict[str, Question] = {}
        self._paid: set[str] = set()

    def ask(self, question: Question, then: Question | None = None) -> str:
        question.require_room(self._settings)
        key = question.key(self._settings, question.code, question.task, question.roll)
        if (exchange := self._answers.get(key)) is None:
            self._questions[key] = question
            raise Deferred
        if key not in self._paid and not exchange.is_free:
            self._paid.add(key)
            self.spending += exchange.billable(question.worst_usage).as_request(price_of(self._settings))
        if exchange.fault:
            raise exchange.fault
        return exchange.text

    def take_questions(self) -> dict[str, Question]:
        questions, self._questions = self._questions, {}
        return questions

    def with_spending(self, outcome: Outcome) -> Outcome:
        """What an earlier round has stored looks like a hit of the cache, yet was paid for in this run."""
        return replace(outcome, spending=self.spending) if self._paid else outcome
