import pytest
from msgspec.structs import replace

from crossguard.review.bench.cell import Kind, Side
from crossguard.review.bench.figures import figures, wilson_interval
from crossguard.review.bench.output import CellResult
from crossguard.review.bench.records import Arm, Recipe, Roll, Slot
from tests.bench.test_scorer import CATCH, LABEL

ROLLS = {
    "c": Roll(claims=(CATCH,)),
    "m": Roll(),
    "o": Roll(claims=(replace(CATCH, title="Something else"),)),
    "f": Roll(failure="Cut off."),
}


def tally(*cells, kind=Kind.REAL):
    """Each cell is a letter for each roll: caught, missed, open or failed."""
    results = [
        CellResult(
            replace(LABEL, id=letters, kind=kind),
            {
                Slot(Arm.STANDARD, Side.VULNERABLE, number): ROLLS[each]
                for number, each in enumerate(letters, 1)
            },
        )
        for letters in cells
    ]
    (only,) = figures(Recipe(release="1", model="m", scope_budget=1), results, {}).tallies
    return only


@pytest.mark.parametrize(
    ("rate", "size", "expected"), [(0.5, 10, (0.237, 0.763)), (1.0, 17, (0.816, 1.0)), (0.0, 5, (0.0, 0.434))]
)
def test_the_wilson_interval(rate, size, expected):
    assert wilson_interval(rate, size) == pytest.approx(expected, abs=0.001)


def test_open_and_failed_rolls_are_neither_caught_nor_missed():
    recall = tally("cc", "cm", "oo", "mf").recall
    assert (recall.rate, recall.cells, recall.floor) == (0.5, 3, 3 / 8)
    assert tally("o").recall is None


def test_more_rolls_of_the_same_cells_do_not_narrow_the_interval():
    assert tally("ccccc", "mmmmm").recall == tally("c", "m").recall


def test_a_flaky_cell_is_both_caught_and_missed():
    assert tally("cm", "cc", "co", "mf").flaky == ("cm",)


def test_synthetic_cells_have_no_recall_rate():
    result = tally("cc", "cm", kind=Kind.SYNTHETIC)
    assert (result.recall, result.caught_in_every_roll, result.findings_per_defect) == (None, 1, 0.75)
