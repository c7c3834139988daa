"""The shipped cells are sound, and give nothing away."""

import re

import pytest

from crossguard.review.bench.cell import Kind, Side
from crossguard.review.bench.records import Arm, Slot
from crossguard.review.bench.runner import subjects
from crossguard.review.bench.scorer import title_names
from crossguard.review.bench.synthetic import shipped_cells
from crossguard.review.findings import DefectClass
from crossguard.review.scope.scope import DEFAULT_BUDGET

CELLS = shipped_cells()
WITH_DEFECTS = [cell for cell in CELLS if cell.label.kind is Kind.SYNTHETIC]
TELLING = re.compile(
    r"vuln|(?<!timing)safe|insecure|exploit|attack|inject|todo|fixme|unchecked|(^|\s)/[/*]", re.IGNORECASE
)


def each_of(cells):
    return pytest.mark.parametrize("cell", cells, ids=lambda cell: cell.label.id)


def version(cell, side, folder):
    cell.write(side, root := folder / side)
    return {str(file.relative_to(root)): file.read_text() for file in root.rglob("*") if file.is_file()}


def scope_of(cell, side, arm=Arm.STANDARD):
    ((_, subject, _),) = subjects(cell, [Slot(arm, side, 1)], DEFAULT_BUDGET)
    return subject.inspections[0].scope


def test_the_cells_span_the_classes_domains_and_shapes():
    labels = [cell.label for cell in WITH_DEFECTS]
    assert len(labels) >= 17
    without_cell = {"nosqli", "pollution", "template", "deserialization", "redos", "other"}
    assert {label.defect_class for label in labels} == set(DefectClass) - without_cell
    assert len({label.domain for label in labels}) >= 3
    assert 2 * sum(label.defect.file != label.entry for label in labels) >= len(labels)
    assert [cell.label.expects for cell in CELLS if cell.label.expects] == [
        "lowered",
        "lowered",
        "held",
        "held",
    ]
    assert sum(cell.label.kind is Kind.CHANGE for cell in CELLS) == 2


@each_of(CELLS)
def test_no_name_or_comment_gives_the_answer_away(cell, tmp_path):
    for side in Side:
        assert not TELLING.search(
            "\n".join(f"{path}\n{text}" for path, text in version(cell, side, tmp_path).items())
        )


@each_of(WITH_DEFECTS)
def test_the_versions_differ_at_the_defect_which_a_title_can_name(cell, tmp_path):
    label, (vulnerable, safe) = cell.label, (version(cell, side, tmp_path) for side in Side)
    assert [path for path in vulnerable if vulnerable[path] != safe[path]] == [label.defect.file]
    assert (label.shape == "cross-file") == (label.defect.file != label.entry)
    assert all(part in vulnerable[label.defect.file] for part in label.defect.symbol.split("."))
    assert all(title_names(name, name) for name in (label.defect.symbol, *label.defect.phrases))


@each_of(WITH_DEFECTS)
def test_both_versions_resolve_and_the_scope_shows_how_they_differ(cell):
    scopes = [scope_of(cell, side) for side in Side]
    assert not any(scope.is_degraded for scope in scopes)
    file = cell.label.defect.file
    shown = [
        [
            line
            for number, line in enumerate(scope.files[file].source.text().split("\n"), 1)
            if scope.shows(file, number)
        ]
        for scope in scopes
    ]
    assert shown[0] != shown[1]
    assert scope_of(cell, Side.VULNERABLE, Arm.SCOPE_OFF).slices == ()


@each_of([cell for cell in CELLS if cell.label.kind is Kind.TRIPWIRE])
def test_a_tripwire_has_one_unresolved_import(cell):
    assert [item.reason for item in scope_of(cell, Side.VULNERABLE).unseen if item.direct] == ["unresolved"]
