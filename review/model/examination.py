"""One review of one scope, from the rolls to the second look."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import msgspec

from crossguard.review.findings import Finding, Reliability
from crossguard.review.model.faults import Deferred, NoAnswer
from crossguard.review.model.material import Material, digest
from crossguard.review.model.merging import merge_parts, merge_rolls, omitted, repetitions
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.question import Question, put_to_verifier, review_questions, verify_question
from crossguard.review.model.raised import Raised, relocate, to_findings
from crossguard.review.model.records import Records
from crossguard.review.model.reliability import Judgement, judge
from crossguard.review.model.replies import Claim, Verdict, read_verdicts
from crossguard.review.model.rolls import Rolls
from crossguard.review.model.settings import ModelSettings
from crossguard.review.report import Outcome, Spending, Stage
from crossguard.review.scope.scope import Ask, AskKind

_CLAIMS_PER_REQUEST = 10
_LONGEST_HISTORY = 200


class Answers(Protocol):
    spending: Spending

    def ask(self, question: Question, then: Question | None = None) -> str: ...


class Examination:
    """Without a conversation it answers from the records alone, and leaves them as they are."""

    def __init__(
        self,
        settings: ModelSettings,
        options: ReviewOptions,
        records: Records,
        conversation: Answers | None,
    ) -> None:
        self._settings, self._options = settings, options
        self._records, self._conversation = records, conversation
        self._stages: set[Stage] = set()
        self._problems: list[str] = []
        self._part = ""
        self._cache_hits = 0
        self._is_deferred = False

    def run(self, parts: Sequence[Material]) -> Outcome:
        history = self._history(parts)
        findings: list[Finding] = []
        by_part: list[list[Raised]] = []
        placed: set[Claim] = set()
        examined = []
        for number, part in enumerate(parts, 1):
            self._part = f"Part {number} of {len(parts)}: " if len(parts) > 1 else ""
            rolls = self._rolls(part)
            earlier = [moved for past in history if (moved := relocate(past, rolls.material))]
            of_part = self._examine(rolls, earlier)
            findings += (found for _, found in of_part)
            left = omitted(earlier, [raised for raised, _ in of_part])
            by_part.append([_marked(raised, part) for raised in (*left, *_standing(of_part))])
            placed.update(past.claim for past in earlier)
            examined.append(rolls)
        self._part = ""
        standing = merge_parts(by_part)
        for rolls in examined:
            beyond = self._beyond([past for past in history if past.claim not in placed], rolls)
            findings += (found for _, found in beyond)
            standing += _standing(beyond)
            placed.update(raised.claim for raised, _ in beyond)
        if Stage.MODEL in self._stages and self._may_write:
            # Code that is gone may come back with a branch, or belong to another project's namesake.
            standing += (_marked(past, None) for past in history if past.claim not in placed)
            distinct = list({kept.claim: kept for kept in standing}.values())
            self._records.keep_raised(self._history_key(parts), distinct[:_LONGEST_HISTORY])
        spending = self._conversation.spending if self._conversation else Spending()
        return Outcome(
            stages=tuple(stage for stage in Stage if stage in self._stages),
            findings=_distinct(findings),
            problems=tuple(dict.fromkeys(self._problems)),
            has_failed=Stage.MODEL not in self._stages,
            spending=spending + Spending(cache_hits=self._cache_hits),
        )

    def is_of_earlier_release(self, parts: Sequence[Material]) -> bool:
        """Whether the target's last review was made with other prompts, and from another scope."""
        return any(past.is_asked_for is None for past in self._history(parts))

    def _history(self, parts: Sequence[Material]) -> list[Raised]:
        return self._records.raised(self._history_key(parts)) or []

    def _history_key(self, parts: Sequence[Material]) -> str:
        return digest(
            "history", self._settings.base_url, parts[0].scope.target.path, bool(self._options.before)
        )

    @property
    def _may_write(self) -> bool:
        is_unfinished = self._is_deferred or self._options.cancelled.is_set()
        return self._conversation is not None and not is_unfinished

    def _rolls(self, material: Material) -> Rolls:
        rolls = Rolls(self._settings, self._options, self._records, self._ask, material)
        rolls.run()
        self._cache_hits += rolls.cache_hits
        self._is_deferred |= rolls.is_deferred
        self._stages.update([Stage.MODEL] if rolls.raised else [])
        for problem in rolls.problems:
            self._complain(problem)
        return rolls

    def _examine(self, rolls: Rolls, earlier: list[Raised]) -> list[tuple[Raised, Finding]]:
        material = rolls.material
        questions = review_questions(material, self._settings, self._options.is_deep)
        current = merge_rolls(rolls.raised, len(questions))

        # What was raised on exactly this code is fixed once it is reviewed, so that an undo costs nothing.
        version_key = questions[0].key(self._settings, "raised", material.digest)
        known = self._records.raised(version_key)
        candidates = [
            *(known or ()),
            *(omitted(earlier, known or ()) if known is None or rolls.has_new_roll else ()),
        ]
        all_raised = [*current, *omitted(candidates, current)]
        findings = to_findings(all_raised, material)
        verifies = bool(rolls.raised) and self._options.verifies
        verified = self._verify(material, all_raised, findings) if verifies else {}
        judged = [
            (raised, verified.get(index) or replace(findings[index], is_stale=index >= len(current)))
            for index, raised in enumerate(all_raised)
        ]
        if verifies and not self._is_deferred:
            replaced = {new: candidates[old] for old, new in repetitions(candidates, current).items()}
            self._restore(material, judged, replaced)
        if rolls.raised and self._may_write:
            self._records.keep_raised(version_key, [raised for raised, _ in judged])
        return judged

    def _restore(
        self, material: Material, judged: list[tuple[Raised, Finding]], replaced: dict[int, Raised]
    ) -> None:
        """Puts an earlier claim back where its repetition is weaker and it still holds.

        The reviewer reads strings and names, so one could otherwise talk it into a milder or hedged version.
        """
        rivals = {index: old for index, old in replaced.items() if _may_outrank(old, *judged[index])}
        findings = to_findings(list(rivals.values()), material)
        verified = self._verify(material, list(rivals.values()), findings)
        for number, (index, old) in enumerate(rivals.items()):
            finding = verified.get(number) or replace(findings[number], is_stale=True)
            if finding.level.rank < judged[index][1].level.rank:
                judged[index] = old, replace(finding, id=judged[index][1].id)

    def _beyond(self, earlier: Sequence[Raised], rolls: Rolls) -> list[tuple[Raised, Finding]]:
        """Earlier findings in code that the target still leads to, but that is not shown now.

        Those that the budget has pushed out are stale. Those in code that was asked for, or that an earlier
        release showed, are put to the verifier again with that code.
        """
        material, scope = rolls.material, rolls.material.scope
        paths = {past.location.path for past in earlier}
        items = [item for item in scope.unseen if any(piece.path in paths for piece in item.withheld)]
        asks = [
            Ask(AskKind.DEFINITION, past.symbol, past.location.path)
            for past in earlier
            if past.is_asked_for is not False and _may_lead_to(material, past)
        ]
        if not (items or asks):
            return []
        shown = material.of(self._options.supplied(scope, asks)) if asks else material
        fetched = [moved for past in earlier if (moved := relocate(past, shown))]
        findings = to_findings(fetched, shown)
        verified = self._verify(shown, fetched, findings) if rolls.raised and self._options.verifies else {}
        wider = material.of(scope.widened(items))
        rest = [moved for past in earlier if not relocate(past, shown) and (moved := relocate(past, wider))]
        stale = (replace(found, is_stale=True) for found in (*findings, *to_findings(rest, wider)))
        return [
            (msgspec.structs.replace(raised, is_asked_for=index < len(fetched)), verified.get(index, found))
            for index, (raised, found) in enumerate(zip((*fetched, *rest), stale, strict=True))
        ]

    def _verify(
        self, material: Material, all_raised: Sequence[Raised], findings: Sequence[Finding]
    ) -> dict[int, Finding]:
        """By index, the findings that got a verdict."""
        first = self._verdicts(material, material, dict(enumerate(all_raised)), Stage.VERIFY)
        judged = {index: judge(findings[index], verdict, material) for index, verdict in first.items()}
        doubted = {index: all_raised[index] for index in sorted(judged) if judged[index].wanted}
        if doubted and not self._is_deferred:
            wanted = dict.fromkeys(item for index in doubted for item in judged[index].wanted)
            wider = material.of(material.scope.widened(tuple(wanted)))
            for index, verdict in self._verdicts(wider, material, doubted, Stage.SECOND_LOOK).items():
                judged[index] = _better(judged[index], judge(findings[index], verdict, wider))
        return {index: judgement.finding for index, judgement in judged.items()}

    def _verdicts(
        self, shown: Material, origin: Material, claims: dict[int, Raised], stage: Stage
    ) -> dict[int, Verdict]:
        """The claims' marks belong to `origin`. Each verdict is stored by itself."""
        blank = verify_question(shown, self._settings, ())
        keys = {
            index: blank.key(
                self._settings, "verdict", shown.code_digest, origin.code_digest, *_recipe(raised)
            )
            for index, raised in claims.items()
        }
        verdicts = {index: stored for index in claims if (stored := self._records.verdict(keys[index]))}
        self._cache_hits += bool(verdicts)
        reason = "The reply held no usable verdict."
        for batch in _batches([index for index in claims if index not in verdicts]):
            lines = [put_to_verifier(number, claims[index], origin) for number, index in enumerate(batch, 1)]
            try:
                answers = read_verdicts(self._ask(verify_question(shown, self._settings, lines)))
            except Deferred:
                self._is_deferred = True
                continue
            except NoAnswer as fault:
                reason = str(fault)
                break
            for number, index in enumerate(batch, 1):
                if number in answers:
                    verdicts[index] = answers[number]
                    self._records.keep_verdict(keys[index], answers[number])
        if verdicts:
            self._stages.add(stage)
        if len(verdicts) < len(claims):
            who = "The verifier" if stage is Stage.VERIFY else "The second look"
            self._complain(f"{who} did not finish ({len(verdicts)} of {len(claims)} findings). {reason}")
        return verdicts

    def _complain(self, problem: str) -> None:
        self._problems.append(self._part + problem)

    def _ask(self, question: Question, then: Question | None = None) -> str:
        if self._conversation is None:
            raise NoAnswer("No answer is stored; the next review asks again.")
        return self._conversation.ask(question, then)


def _may_outrank(old: Raised, new: Raised, finding: Finding) -> bool:
    is_graver = old.claim.severity.rank < new.claim.severity.rank
    return old.claim != new.claim and (is_graver or finding.reliability is Reliability.UNSUPPORTED)


def _standing(judged: Sequence[tuple[Raised, Finding]]) -> list[Raised]:
    return [raised for raised, found in judged if found.reliability is not Reliability.UNSUPPORTED]


def _marked(raised: Raised, unasked: Material | None) -> Raised:
    """For the history. Without a material, its code was not found at all."""
    is_asked_for = relocate(raised, unasked) is None if unasked else bool(raised.is_asked_for)
    return msgspec.structs.replace(raised, is_asked_for=is_asked_for)


def _may_lead_to(material: Material, past: Raised) -> bool:
    entry = past.claim.entry
    return entry is None or bool(material.find(material.scope.target.path, entry.code))


def _distinct(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Parts share slices, so two of them can report one defect. Its highest level stands."""
    highest_last = sorted(findings, key=lambda found: -found.level.rank)
    distinct = {(found.id, found.location): found for found in highest_last}
    return tuple(sorted(distinct.values(), key=lambda found: (found.anchor, found.location, found.id)))


def _recipe(raised: Raised) -> tuple[object, ...]:
    claim, mark = raised.claim, raised.location
    words = claim.defect_class, claim.symbol, claim.code, claim.title, claim.explanation
    return *words, mark.path, mark.first, mark.last, mark.is_removed


def _batches(indices: list[int]) -> Iterator[list[int]]:
    for start in range(0, len(indices), _CLAIMS_PER_REQUEST):
        yield indices[start : start + _CLAIMS_PER_REQUEST]


def _better(first: Judgement, second: Judgement) -> Judgement:
    """A second look that decides nothing leaves the first verdict standing."""
    return first if second.finding.reliability is Reliability.UNVERIFIED else second
