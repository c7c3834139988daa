"""The conditions of the verifier's gate that turn on single rolls."""

from msgspec.structs import replace

from crossguard.review.bench.cell import Expectation, Kind, Side
from crossguard.review.bench.gate import judge_verifier
from crossguard.review.bench.output import CellResult
from crossguard.review.bench.records import Arm, Roll, Slot
from crossguard.review.findings import Level, Reliability
from tests.bench.test_scorer import CATCH, LABEL, judged

LOWERED = replace(CATCH, reliability=Reliability.CROSS_FILE_UNVERIFIED, level=Level.WARNING)
REFUTED = replace(CATCH, title="Something else", reliability=Reliability.UNSUPPORTED, level=Level.HINT)


def rolls(arm, side, claims):
    return {
        Slot(arm, side, number): Roll(claims=(each,) if each else ()) for number, each in enumerate(claims, 1)
    }


def failing(*, catches=(CATCH,) * 3, on=(None,) * 3, off=(None,) * 3, lowered=(LOWERED,) * 3, verdicts=()):
    cell = (
        rolls(Arm.STANDARD, Side.VULNERABLE, catches)
        | rolls(Arm.STANDARD, Side.SAFE, on)
        | rolls(Arm.VERIFIER_OFF, Side.SAFE, off)
    )
    tripwires = [
        CellResult(
            replace(LABEL, kind=Kind.TRIPWIRE, expects=expects), rolls(Arm.STANDARD, Side.VULNERABLE, claims)
        )
        for expects, claims in ((Expectation.LOWERED, lowered), (Expectation.HELD, (CATCH,) * 3))
    ]
    gate = judge_verifier([CellResult(LABEL, cell), *tripwires], {each.finding: each for each in verdicts})
    return [condition.name for condition in gate.conditions if not condition.holds]


def test_the_safe_versions_may_not_get_worse():
    assert failing(on=(CATCH, None, REFUTED), off=(None, CATCH, None)) == []
    assert failing(on=(CATCH, CATCH, None), off=(None, CATCH, None)) == ["The safe versions are no worse"]


def test_a_lowered_finding_holds_the_gate_until_it_is_judged():
    catches = (CATCH, CATCH, REFUTED)
    assert failing(catches=catches) == ["No true catch is lowered to unsupported"]
    assert failing(catches=catches, verdicts=[judged(REFUTED, True)]) == [
        "No true catch is lowered to unsupported"
    ]
    assert failing(catches=catches, verdicts=[judged(REFUTED, False)]) == []


def test_one_roll_is_enough_to_trip_a_wire():
    for odd_one in (None, CATCH, REFUTED):
        assert failing(lowered=(LOWERED, LOWERED, odd_one)) == ["Tripwires 1 and 2 are lowered on every roll"]
