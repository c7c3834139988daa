"""What is kept from one edit to the next must never change an answer."""

import random
from itertools import count

import pytest

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.project import Project
from crossguard.review.scope.scope import DEFAULT_BUDGET
from crossguard.server.lsp.examiner import Examiner, Interrupted
from tests.fixture import write_files
from tests.lsp.shop import BARREL, INJECTION, QUERIES, ROUTE

SERVICE, JOB = "src/service.ts", "src/job.ts"
FILES = f"""{INJECTION}
    //- src/service.ts
    import {{ findOrders }} from "@db";

    export class Service {{
      search(term) {{ return findOrders(term); }}
    }}
    export const service = new Service();
    //- src/job.ts
    import {{ service }} from "./service";

    export function handle(req, res) {{
      res.json(service.other(req.query.term));
    }}
"""
CHANGES = [
    (ROUTE, "req.query.name", "Number(req.query.age)"),
    (ROUTE, "export const", "\nexport  const"),
    (BARREL, "findRaw", "findBound"),
    (QUERIES, "'${name}'", "'anyone'"),
    (QUERIES, "const pool", "\nconst  pool"),
    (SERVICE, "findOrders(term)", "findOrders(1)"),
    (JOB, "service.other", "service.search"),
    (JOB, "req.query.term", '"fixed"'),
]


@pytest.fixture
def workspace(root):
    write_files(root, FILES)
    with Workspace(root) as opened:
        opened.index()
        yield opened


def swap(workspace, path, one, other):
    text = workspace.source(path).text()
    workspace.overlay(
        path, Source.from_text(path, text.replace(*((one, other) if one in text else (other, one))))
    )


def answer(examiner, path, gives_way=None):
    snapshot = examiner.complete(examiner.draft(path), DEFAULT_BUDGET, None, gives_way)
    return snapshot.inspection.checks, snapshot.scope.slices, snapshot.scope.unseen, snapshot.fingerprint


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_answers_equal_fresh_ones(workspace, seed):
    chance, examiner = random.Random(seed), Examiner(workspace, Project())
    for _ in range(60):
        swap(workspace, *chance.choice(CHANGES))
        for path in chance.sample([ROUTE, QUERIES, SERVICE, JOB], chance.randint(0, 2)):
            assert answer(examiner, path) == answer(Examiner(workspace, Project()), path)


def test_a_file_that_comes_to_call_a_method_joins_its_scope(workspace):
    examiner = Examiner(workspace, Project())
    assert JOB not in {piece.path for piece in answer(examiner, SERVICE)[1]}
    swap(workspace, JOB, "service.other", "service.search")
    assert JOB in {piece.path for piece in answer(examiner, SERVICE)[1]}


def test_a_draft_follows_edits_of_the_file_and_of_the_code_below_it(workspace):
    examiner = Examiner(workspace, Project())
    answer(examiner, ROUTE)
    swap(workspace, ROUTE, "export const", "\nexport const")
    assert [row.anchor.line for row in examiner.draft(ROUTE).inspection.checks.findings] == [8]
    swap(workspace, QUERIES, "'${name}'", "'anyone'")
    assert examiner.draft(ROUTE).inspection.checks.findings == ()


def test_an_interrupted_scope_leaves_nothing_half_done(workspace):
    expected, calls = answer(Examiner(workspace, Project()), QUERIES), count()
    answer(Examiner(workspace, Project()), QUERIES, lambda: next(calls) < 0)
    moments = range(next(calls))
    assert moments
    for moment in moments:
        examiner, verdicts = Examiner(workspace, Project()), iter([False] * moment + [True])
        with pytest.raises(Interrupted):
            answer(examiner, QUERIES, verdicts.__next__)
        assert answer(examiner, QUERIES) == expected
