"""The reviewer's rolls on one part, with the rounds in which they ask for code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from crossguard.review.model.faults import Deferred, NoAnswer
from crossguard.review.model.material import Material
from crossguard.review.model.merging import omitted
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.question import Question, review_questions, verify_question
from crossguard.review.model.raised import Raised, carried, locate
from crossguard.review.model.records import Records
from crossguard.review.model.replies import read_asks, read_claims
from crossguard.review.model.settings import ModelSettings
from crossguard.review.scope.scope import Ask

MOST_ROUNDS = 3
_ROOM_FOR_CLAIMS = " " * 6_000


@dataclass
class Rolls:
    """Filled in by `run`."""

    settings: ModelSettings
    options: ReviewOptions
    records: Records
    ask: Callable[[Question, Question | None], str]
    material: Material
    """With all that was asked for."""
    raised: list[list[Raised]] = field(default_factory=list)
    """For each roll that answered. Empty while one is deferred, as the verifier needs them all."""
    problems: list[str] = field(default_factory=list)
    cache_hits: int = 0
    has_new_roll: bool = False
    is_deferred: bool = False

    def run(self) -> None:
        """The rolls share what any of them asks for, so that all their claims point into one material."""
        count = len(self._questions(may_ask=True))
        replies: list[tuple[Material, dict[int, list[Raised]]]] = []
        due: Sequence[int] = range(count)
        for done in range(MOST_ROUNDS + 1):
            claims, asks = self._round(due, done)
            replies.append((self.material, claims))
            if self.is_deferred:
                return
            due = [roll for roll in asks if asks[roll]]
            if done == MOST_ROUNDS or not self._supply([ask for roll in due for ask in asks[roll]]):
                break
        for roll in replies[0][1]:
            # What a roll takes back on seeing more code is for the verifier to refute.
            kept: list[Raised] = []
            for seen, claims in reversed(replies):
                kept += omitted(
                    [carried(raised, seen, self.material) for raised in claims.get(roll, ())], kept
                )
            self.raised.append(kept)

    def _round(self, due: Sequence[int], done: int) -> tuple[dict[int, list[Raised]], dict[int, list[Ask]]]:
        questions = self._questions(may_ask=done < MOST_ROUNDS)
        claims, asks, faults = {}, {}, []
        for roll in due:
            try:
                claims[roll], asks[roll] = self._roll(questions[roll])
            except Deferred:
                self.is_deferred = True
            except NoAnswer as fault:
                faults.append(str(fault))
        if faults and not self.is_deferred:
            lead = f"{len(faults)} of {len(due)} rolls failed." if claims else "The model review failed."
            lead = "The reviewer did not get the code that it asked for." if done else lead
            self.problems.append(" ".join((lead, *dict.fromkeys(faults))))
        return claims, asks

    def _questions(self, *, may_ask: bool) -> list[Question]:
        return review_questions(self.material, self.settings, self.options.is_deep, may_ask=may_ask)

    def _roll(self, question: Question) -> tuple[list[Raised], list[Ask]]:
        material = self.material
        key = question.key(self.settings, "roll", material.digest, question.task, question.roll)
        if (stored := self.records.raised(key)) is not None:
            self.cache_hits += 1
            return stored, self.records.asks(key)
        verifies = self.options.verifies
        reply = self.ask(
            question, verify_question(material, self.settings, [_ROOM_FOR_CLAIMS]) if verifies else None
        )
        (claims, problem), asks = read_claims(reply), read_asks(reply)
        raised, self.has_new_roll = [locate(claim, material) for claim in claims], True
        if problem:
            self.problems.append(problem)
        else:
            self.records.keep_raised(key, raised, asks)
        return raised, asks

    def _supply(self, asks: Sequence[Ask]) -> bool:
        """Whether any code came of it. Without, another round would be paid for nothing."""
        scope = self.material.scope
        answered = {ask for ask, _ in scope.answers}
        if not (new := [ask for ask in dict.fromkeys(asks) if ask not in answered]):
            return False
        wider = self.options.supplied(scope, new)
        if wider.target_lines == scope.target_lines and scope.holds_all(wider.slices) == bool(wider.slices):
            return False
        self.material = self.material.of(wider)
        return True
