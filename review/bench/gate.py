"""Whether the verifier earns its place with a model. The answer is a report, and changes no setting."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossguard.review.bench.cell import Expectation, Kind, Side
from crossguard.review.bench.figures import Question, probe, question
from crossguard.review.bench.output import CellResult
from crossguard.review.bench.records import Arm, Claim
from crossguard.review.bench.scorer import Verdicts, false_alarms, is_the_defect
from crossguard.review.findings import Level

LEAST_ROLLS = 3
ARMS = (Arm.STANDARD, Arm.VERIFIER_OFF)


@dataclass(frozen=True)
class Condition:
    name: str
    holds: bool
    detail: str


@dataclass(frozen=True)
class Gate:
    conditions: tuple[Condition, ...]
    questions: tuple[Question, ...]
    """Findings that the verifier called unsupported, and that may be true catches."""

    @property
    def passes(self) -> bool:
        return all(condition.holds for condition in self.conditions)


def judge_verifier(results: Sequence[CellResult], verdicts: Verdicts) -> Gate:
    with_defects = [each for each in results if each.label.kind.is_scored]
    tripwires = [each for each in results if each.label.kind is Kind.TRIPWIRE]
    catches, questions = _catches(with_defects, verdicts)
    conditions = (
        _completeness([*with_defects, *tripwires]),
        catches,
        _tripwires("Tripwires 1 and 2 are lowered on every roll", tripwires, Expectation.LOWERED),
        _tripwires("Tripwires 3 and 4 hold on every roll", tripwires, Expectation.HELD),
        _safe_versions(with_defects),
    )
    return Gate(conditions, questions)


def _completeness(results: Sequence[CellResult]) -> Condition:
    rolls = [roll for each in results for slot, roll in each.by_slot.items() if slot.arm in ARMS]
    finished = sum(not roll.failure for roll in rolls)
    return Condition("Every roll gave a result", finished == len(rolls), f"{finished} of {len(rolls)}")


def _catches(results: Sequence[CellResult], verdicts: Verdicts) -> tuple[Condition, tuple[Question, ...]]:
    kept = 0
    lowered: list[str] = []
    questions: dict[str, Question] = {}
    for result in results:
        for claim in (claim for roll in result.rolls(Arm.STANDARD, Side.VULNERABLE) for claim in roll.claims):
            answer = is_the_defect(result.label, claim, verdicts)
            if claim.stands:
                kept += answer is True
            elif answer:
                lowered.append(result.label.id)
            elif answer is None:
                questions[claim.key(result.label.id)] = question(result.label, claim)
    detail = f"{kept} kept, {len(lowered)} lowered"
    detail += f" ({', '.join(dict.fromkeys(lowered))})" if lowered else ""
    detail += f", {len(questions)} lowered and not yet judged" if questions else ""
    # A model that catches nothing has not shown that its verifier spares a catch.
    holds = kept > 0 and not lowered and not questions
    return Condition("No true catch is lowered to unsupported", holds, detail), tuple(questions.values())


def _tripwires(name: str, results: Sequence[CellResult], expectation: Expectation) -> Condition:
    probes = [probe(each) for each in results if each.label.expects is expectation]
    holds = bool(probes) and all(each.met == each.rolls >= LEAST_ROLLS for each in probes)
    return Condition(name, holds, ", ".join(f"{each.id} {each.met} of {each.rolls}" for each in probes))


def _safe_versions(results: Sequence[CellResult]) -> Condition:
    on: list[Claim] = []
    off: list[Claim] = []
    for result in results:
        # A folder may hold more rolls of one arm than of the other.
        for verified, plain in zip(*(result.rolls(arm, Side.SAFE) for arm in ARMS), strict=False):
            on += false_alarms(result.label, verified)
            off += false_alarms(result.label, plain)
    errors = sum(claim.level is Level.ERROR for claim in on)
    detail = f"false alarms: {len(on)} with the verifier ({errors} at Error), {len(off)} without"
    return Condition("The safe versions are no worse", len(on) <= len(off), detail)
