"""The figures of a bench run, worked out from its stored rolls and verdicts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from crossguard.review.bench.cell import Kind, Label, Side
from crossguard.review.bench.output import CellResult
from crossguard.review.bench.records import Arm, Claim, Recipe, Roll
from crossguard.review.bench.scorer import (
    Score,
    Verdicts,
    false_alarms,
    is_the_defect,
    meets_expectation,
    score,
)

_Z_95 = 1.96


@dataclass(frozen=True, kw_only=True)
class CellFigures:
    """One cell with a defect, in one arm."""

    id: str
    kind: Kind
    defect_class: str
    shape: str
    arm: Arm
    scores: tuple[Score, ...]
    findings: int
    """Above a hint, in all rolls of the vulnerable version."""
    safe_rolls: int
    """Those that gave a result."""
    false_alarms: int

    @property
    def is_flaky(self) -> bool:
        return {Score.CAUGHT, Score.MISSED} <= set(self.scores)


@dataclass(frozen=True)
class Recall:
    """Each cell counts once, whatever its number of rolls: rolls of one cell are not independent."""

    rate: float
    low: float
    high: float
    """`low` and `high` bound the 95% Wilson interval."""
    cells: int
    """Those with a roll that was caught or missed."""
    floor: float
    """The rate over all cells if every open or failed roll is a miss."""


@dataclass(frozen=True, kw_only=True)
class Tally:
    """All cells of one kind in one arm."""

    kind: Kind
    arm: Arm
    cells: int
    scores: dict[Score, int]
    caught_in_every_roll: int
    recall: Recall | None
    """Only for real cells."""
    false_alarms: int
    safe_rolls: int
    findings_per_defect: float | None
    flaky: tuple[str, ...]


@dataclass(frozen=True)
class Probe:
    """A tripwire or a clean change."""

    id: str
    kind: Kind
    expectation: str
    met: int
    failed: int
    rolls: int


@dataclass(frozen=True)
class Question:
    """A finding that waits for a verdict."""

    key: str
    cell: str
    defect: str
    claim: Claim


@dataclass(frozen=True, kw_only=True)
class Figures:
    recipe: Recipe
    rolls: int
    cells: tuple[CellFigures, ...]
    tallies: tuple[Tally, ...]
    probes: tuple[Probe, ...]
    questions: tuple[Question, ...]
    judges: tuple[str, ...]
    failures: tuple[str, ...]
    """One for each roll that gave no result."""
    dollars: float
    tokens: int
    seconds: float
    """Added up over the rolls, some of which ran side by side."""


def figures(recipe: Recipe, results: Sequence[CellResult], verdicts: Verdicts) -> Figures:
    with_defects = [each for each in results if each.label.kind.is_scored]
    cells = [
        _cell(each, arm, verdicts) for each in with_defects for arm in Arm if each.rolls(arm, Side.VULNERABLE)
    ]
    groups = [
        [cell for cell in cells if (cell.kind, cell.arm) == (kind, arm)] for kind in Kind for arm in Arm
    ]
    rolls = [roll for each in results for roll in each.by_slot.values()]
    questions = {question.key: question for each in with_defects for question in _questions(each, verdicts)}
    return Figures(
        recipe=recipe,
        rolls=max((slot.number for each in results for slot in each.by_slot), default=0),
        cells=tuple(cells),
        tallies=tuple(_tally(group) for group in groups if group),
        probes=tuple(probe(each) for each in results if each not in with_defects),
        questions=tuple(questions.values()),
        judges=tuple(sorted({verdict.judge for verdict in verdicts.values()})),
        failures=tuple(roll.failure for roll in rolls if roll.failure),
        dollars=sum(roll.dollars for roll in rolls),
        tokens=sum(roll.tokens for roll in rolls),
        seconds=sum(roll.seconds for roll in rolls),
    )


def probe(result: CellResult) -> Probe:
    label, rolls = result.label, list(result.by_slot.values())
    if label.expects:
        met = sum(meets_expectation(label, roll) for roll in rolls)
    else:
        met = sum(not roll.failure and not false_alarms(label, roll) for roll in rolls)
    failed = len(rolls) - len(_whole(rolls))
    return Probe(label.id, label.kind, label.expects or "nothing introduced", met, failed, len(rolls))


def question(label: Label, claim: Claim) -> Question:
    defect = f"{label.defect.symbol} in {label.defect.file}: {label.defect.why}" if label.defect else ""
    return Question(claim.key(label.id), label.id, defect, claim)


def wilson_interval(rate: float, size: int) -> tuple[float, float]:
    spread = _Z_95**2 / size
    centre = (rate + spread / 2) / (1 + spread)
    margin = _Z_95 * math.sqrt(rate * (1 - rate) / size + spread / (4 * size)) / (1 + spread)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)


def _cell(result: CellResult, arm: Arm, verdicts: Verdicts) -> CellFigures:
    label, vulnerable, safe = (
        result.label,
        result.rolls(arm, Side.VULNERABLE),
        _whole(result.rolls(arm, Side.SAFE)),
    )
    return CellFigures(
        id=label.id,
        kind=label.kind,
        defect_class=label.defect_class or "",
        shape=label.shape,
        arm=arm,
        scores=tuple(score(label, roll, verdicts) for roll in vulnerable),
        findings=sum(claim.stands for roll in _whole(vulnerable) for claim in roll.claims),
        safe_rolls=len(safe),
        false_alarms=sum(len(false_alarms(label, roll)) for roll in safe),
    )


def _whole(rolls: list[Roll]) -> list[Roll]:
    return [roll for roll in rolls if not roll.failure]


def _tally(cells: Sequence[CellFigures]) -> Tally:
    scores = {each: sum(cell.scores.count(each) for cell in cells) for each in Score}
    finished = sum(scores.values()) - scores[Score.FAILED]
    return Tally(
        kind=cells[0].kind,
        arm=cells[0].arm,
        cells=len(cells),
        scores=scores,
        caught_in_every_roll=sum(set(cell.scores) == {Score.CAUGHT} for cell in cells),
        recall=_recall(cells) if cells[0].kind is Kind.REAL else None,
        false_alarms=sum(cell.false_alarms for cell in cells),
        safe_rolls=sum(cell.safe_rolls for cell in cells),
        findings_per_defect=sum(cell.findings for cell in cells) / finished if finished else None,
        flaky=tuple(cell.id for cell in cells if cell.is_flaky),
    )


def _recall(cells: Sequence[CellFigures]) -> Recall | None:
    counts = [(cell.scores.count(Score.CAUGHT), cell.scores.count(Score.MISSED)) for cell in cells]
    rates = [caught / (caught + missed) for caught, missed in counts if caught + missed]
    if not rates:
        return None
    floor = fmean(cell.scores.count(Score.CAUGHT) / len(cell.scores) for cell in cells)
    return Recall(fmean(rates), *wilson_interval(fmean(rates), len(rates)), len(rates), floor)


def _questions(result: CellResult, verdicts: Verdicts) -> Iterator[Question]:
    for slot, roll in result.by_slot.items():
        if slot.side is Side.VULNERABLE and score(result.label, roll, verdicts) is Score.OPEN:
            for claim in roll.claims:
                if claim.stands and is_the_defect(result.label, claim, verdicts) is None:
                    yield question(result.label, claim)
