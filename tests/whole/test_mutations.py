"""Half-typed code, made by cutting and splicing the bench's cells. `FUZZ_ROUNDS` asks for more."""

import os
import random
import re

import pytest

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.bench.cell import Side
from crossguard.review.bench.synthetic import shipped_cells
from crossguard.review.pipeline import Inspector, conclude
from crossguard.review.project import Project
from crossguard.review.report import Status

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 40))
CELLS = {cell.label.id: cell for cell in shipped_cells()[::3]}


def mutated(text, donor, chance):
    tokens, spare = (re.findall(r"\w+|\s+|.", each) for each in (text, donor))
    for _ in range(chance.randint(1, 4)):
        at, origin = chance.randint(0, len(tokens)), chance.randrange(len(spare))
        cut = chance.choice([0, 1, 1, 2, 4, len(tokens)])
        tokens[at : at + cut] = spare[origin : origin + chance.choice([0, 0, 1, 8])]
    return "".join(tokens)


@pytest.mark.parametrize("name", CELLS)
def test_no_edit_faults_the_scope_or_the_checks_or_hides_code_unnoticed(root, caplog, name):
    cell, chance = CELLS[name], random.Random(name)
    cell.write(Side.VULNERABLE, root)
    statuses = set()
    with Workspace(root) as workspace:
        workspace.index()
        inspector = Inspector(workspace, Project())
        texts = {path: (root / path).read_text() for path in workspace.paths()}
        for _ in range(ROUNDS):
            path = chance.choice([cell.label.entry, chance.choice(list(texts))])
            text = mutated(texts[path], chance.choice(list(texts.values())), chance)
            workspace.overlay(path, Source.from_text(path, text))
            inspector.inspect(cell.label.entry)
            report = conclude(inspector.inspect(path))
            assert not caplog.records and not report.problems, text
            assert report.status is Status.DEGRADED or not workspace.parsed(path).body.hidden, text
            statuses.add(report.status)
            workspace.remove_overlay(path)
    assert statuses == {Status.COMPLETE, Status.DEGRADED}
