"""A scope is a cache key: only the code that it shows may change it."""

import itertools
import os
import re
import subprocess
import sys

import pytest

from crossguard.review.pipeline import Inspector
from crossguard.review.project import Project
from crossguard.review.scope.scope import DEFAULT_BUDGET
from tests.fixture import inspecting, write_files
from tests.scope.library import LIBRARY, OWN_NAMES

TARGET = "src/loans.ts"


def content(scope):
    """What is sent, without line numbers."""
    return (
        [
            (
                piece.path,
                piece.symbol,
                piece.why,
                scope.files[piece.path].source.lines(piece.start, piece.end),
            )
            for piece in scope.slices
        ],
        [(item.symbol, item.path, item.reason, item.direct) for item in scope.unseen],
    )


def backwards(name):
    """Turns the alphabet around, and with it every order by name. Sizes stay as they are."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    return name.translate(str.maketrans(letters + letters.upper(), letters[::-1] + letters[::-1].upper()))


def renamed(text):
    return re.sub(r"\w+", lambda word: backwards(word[0]) if word[0] in OWN_NAMES else word[0], text)


@pytest.mark.parametrize("budget", [DEFAULT_BUDGET, 700, 450, 200])
def test_renaming_every_identifier_and_file_gives_the_same_scope(scope_of, budget):
    before = scope_of(LIBRARY, budget, target=TARGET)
    after = scope_of(renamed(LIBRARY), budget, target=renamed(TARGET))
    assert before.slices
    assert bool(before.unseen) == (budget < DEFAULT_BUDGET)
    assert set(before.files).isdisjoint(after.files)
    assert [(renamed(piece.path), piece.start, piece.end) for piece in before.slices] == [
        (piece.path, piece.start, piece.end) for piece in after.slices
    ]
    assert [(renamed(item.symbol), item.direct) for item in before.unseen] == [
        (item.symbol, item.direct) for item in after.unseen
    ]


def test_the_order_of_the_targets_changes_no_scope(tmp_path):
    with inspecting(tmp_path, LIBRARY) as inspector:
        workspace = inspector.workspace
        alone = {path: content(Inspector(workspace, Project()).scope(path)) for path in workspace.paths()}
        for order in itertools.islice(itertools.permutations(alone), 0, None, 60):
            shared = Inspector(workspace, Project())
            assert {path: content(shared.scope(path)) for path in order} == alone


def test_another_process_with_other_hashes_gives_the_same_scope(tmp_path):
    write_files(tmp_path, LIBRARY)
    program = "from crossguard.server.cli.main import main; main()"
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program, "scope", TARGET, "--budget", "700", "--format", "json"],
            cwd=tmp_path,
            env={**os.environ, "PYTHONHASHSEED": seed},
        )
        for seed in ("1", "2")
    )
    assert b"mayBorrow" in first
    assert first == second


@pytest.mark.parametrize("budget", [DEFAULT_BUDGET, 450])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "return member.fines === 0;",
            "if (member.fines) throw new Error('403');\n  return mayBorrow(member);",
        ),
        ("const LIMITS", "export function added(member) {\n  return LIMITS;\n}\nconst LIMITS"),
        ('return "dusted";', 'const cloth = dueDate(1);\n    return "dusted" + cloth;'),
        ("class Shelf {\n", "class Shelf {\n  count() {\n    return 0;\n  }\n\n"),
    ],
)
def test_an_edit_to_an_unrelated_function_changes_nothing(scope_of, budget, old, new):
    assert old in LIBRARY
    edited = scope_of(LIBRARY.replace(old, new), budget, target=TARGET)
    assert content(edited) == content(scope_of(LIBRARY, budget, target=TARGET))


def test_an_edit_to_a_guard_reaches_the_next_scope(tmp_path):
    with inspecting(tmp_path, LIBRARY) as inspector:
        before = content(inspector.scope(TARGET))
        guard = tmp_path / "src/card.ts"
        guard.write_text(guard.read_text().replace("!readCard(req.headers)", "false"))
        inspector.workspace.refresh(["src/card.ts"])
        after = content(inspector.scope(TARGET))
    symbols_before, symbols_after = ({piece[1] for piece in slices} for slices, _ in (before, after))
    assert symbols_before - symbols_after == {"readCard"}


def test_comments_and_layout_do_not_move_the_cut_of_a_low_rank(scope_of):
    def chosen(body):
        helpers = "".join(f"function aside{number}() {{{body}}}\n" for number in range(40))
        calls = " ".join(f"aside{number}();" for number in range(40))
        route = 'import { find } from "./find";\nexport const GET = (request) => find(request.id);\n'
        fixture = f"//- route.ts\n{route}//- find.ts\nexport function find(id) {{ {calls} }}\n{helpers}"
        return [piece.symbol for piece in scope_of(fixture, 4_000).slices]

    plain = chosen(" return compute(first, second, third); ")
    assert 1 < len(plain) < 40
    assert chosen("\n  // The usual.\n  return compute(first,\n    second, third);\n") == plain
