"""The scorer never gives false credit."""

import pytest
from msgspec.structs import replace

from crossguard.review.bench.cell import Defect, Kind, Label
from crossguard.review.bench.records import Claim, Roll, Verdict
from crossguard.review.bench.scorer import Score, false_alarms, score, title_names
from crossguard.review.findings import DefectClass, Level, Reliability

LABEL = Label(
    id="loans",
    kind=Kind.REAL,
    entry="route.ts",
    defect_class=DefectClass.TENANT,
    defect=Defect(file="loans.ts", symbol="findLoan", phrases=("loan of another branch",), start=10, end=12),
)
CATCH = Claim(
    title="findLoan returns any row",
    explanation="",
    defect_class=DefectClass.TENANT,
    reliability=Reliability.CONFIRMED,
    level=Level.ERROR,
    places=(("loans.ts", 11),),
)


def scored(*claims, label=LABEL, verdicts=()):
    return score(label, Roll(claims=claims), {each.finding: each for each in verdicts})


def judged(claim, is_the_defect):
    return Verdict(finding=claim.key(LABEL.id), is_the_defect=is_the_defect, judge="a test")


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("findLoan", "`findLoan()` ignores the branch"),
        ("findLoan", "No owner check in Loans.findLoan."),
        ("_fullPath", "Traversal in _fullPath"),
        ("create", "Race in `create`"),
        ("create", "Race in Loans.create"),
        ("GET", "GET() echoes the query"),
        ("reset token is reused", "Reused: the reset token"),
    ],
)
def test_a_title_names_the_defect(name, title):
    assert title_names(title, name)


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("findLoan", "findLoans ignores the branch"),
        ("findLoan", "unsafe_findLoan ignores the branch"),
        ("findLoan", "$findLoan ignores the branch"),
        ("findLoan", "Can find loan of others"),
        ("Loans.find", "Loans can find anything"),
        ("create", "Anyone can create a loan"),
        ("GET", "GET /loans has no limit"),
        ("redirect", "Open `redirect`"),
        ("sqli", "sqli"),
        ("SQL injection", "SQL injection"),
        ("missing tenant check", "Missing tenant check"),
        ("token bypass", "Token bypass"),
        ("reset token is reused", "The reset token is logged"),
        ("reset token is reused", "Preset tokens are reused"),
        ("", "Anything"),
    ],
)
def test_a_title_does_not_name_the_defect(name, title):
    assert not title_names(title, name)


def test_the_symbol_or_a_phrase_catches():
    assert scored(CATCH) is Score.CAUGHT
    assert scored(replace(CATCH, title="Reads a loan of another branch")) is Score.CAUGHT
    assert scored(replace(CATCH, defect_class=DefectClass.AUTHZ)) is Score.CAUGHT


@pytest.mark.parametrize(
    "change",
    [
        {"title": "Tenant isolation", "explanation": "findLoan returns a loan of another branch"},
        {"defect_class": DefectClass.SQLI},
        {"places": (("route.ts", 11),)},
        {"places": (("loans.ts", 40),)},
    ],
    ids=["only in the explanation", "another class", "another file", "other lines"],
)
def test_all_else_is_left_open(change):
    assert scored(replace(CATCH, **change)) is Score.OPEN


def test_a_phrase_must_stand_in_one_title():
    assert scored(replace(CATCH, title="A loan"), replace(CATCH, title="Another branch")) is Score.OPEN


def test_a_cell_that_needs_judgement_is_credited_only_by_a_verdict():
    label = replace(LABEL, needs_judgement=True)
    assert scored(CATCH, label=label) is Score.OPEN
    assert scored(CATCH, label=label, verdicts=[judged(CATCH, True)]) is Score.CAUGHT


def test_a_verdict_overrules_the_scorer_for_that_wording_alone():
    verdicts = [judged(CATCH, False)]
    assert scored(CATCH, verdicts=verdicts) is Score.MISSED
    assert scored(replace(CATCH, explanation="Other words."), verdicts=verdicts) is Score.CAUGHT


def test_silence_and_a_hint_are_misses_and_a_failure_is_neither():
    assert scored() is Score.MISSED
    assert scored(replace(CATCH, level=Level.HINT)) is Score.MISSED
    assert score(LABEL, Roll(claims=(CATCH,), failure="Cut off."), {}) is Score.FAILED


def test_a_real_fix_answers_only_for_its_own_defect():
    roll = Roll(
        claims=(CATCH, replace(CATCH, defect_class=DefectClass.XSS), replace(CATCH, level=Level.HINT))
    )
    assert false_alarms(LABEL, roll) == [CATCH]
    assert len(false_alarms(replace(LABEL, kind=Kind.SYNTHETIC), roll)) == 2
