"""The order in which the budget is spent, and what it leaves unseen."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossguard.review.pipeline import conclude
from crossguard.review.report import Outcome, Status
from crossguard.review.scope.scope import DEFAULT_BUDGET, Rank
from tests.fixture import inspecting
from tests.scope.library import LIBRARY
from tests.scope.marks import PACKAGE


def padding(lines):
    return "".join(f"\n          total += {number};" for number in range(lines))


APP = """
        //- route.ts
        import express from "express";
        import { note, title, find, signedIn } from "./parts";
        express().get("/books/:id", signedIn, async (req, res) => {
          console.log(note());
          res.json([title(), await find(req.params.id)]);
        });
        //- parts.ts
        import jwt from "jsonwebtoken";
        import { Pool } from "pg";
        const pool = new Pool();
        const RIGHTS = { keeper: true };
        const SELECT = "SELECT * FROM books WHERE id = ";
        export function note() { return 1; }
        export function title() { return heading(); }
        function heading() { return "Books"; }
        export function find(id) { return query(tidy(id)); }
        function tidy(id) { return id.trim(); }
        function query(id) { return pool.query(SELECT + id); }
        function mayRead(user) { return RIGHTS[user.role]; }
        export function signedIn(req, res, next) {
          const user = jwt.verify(req.headers.authorization, process.env.KEY);
          if (!user || !mayRead(user)) return res.sendStatus(403);
          next();
        }
"""


def test_guards_and_the_way_to_a_sink_come_first_and_loggers_last_of_what_is_used(scope_of):
    scope = scope_of(APP)
    ranks = {piece.symbol: piece.rank for piece in scope.slices}
    first = {symbol for symbol, rank in ranks.items() if rank is Rank.DECIDING}
    assert first >= {"signedIn", "mayRead", "RIGHTS", "find", "query", "SELECT"}
    assert [symbol for symbol in ranks if symbol not in first and symbol != "tidy"] == [
        "title",
        "note",
        "heading",
    ]
    assert ranks["tidy"] <= Rank.FED


def test_code_of_the_first_rank_that_does_not_fit_degrades_the_file_by_name(tmp_path):
    fixture = APP.replace("function query(id) {", f"function query(id) {{ let total;{padding(200)}")
    (tmp_path / "package.json").write_text(PACKAGE)
    with inspecting(tmp_path, fixture) as inspector:
        inspection = inspector.inspect("route.ts", 2_000)
    (item,) = (item for item in inspection.scope.unseen if item.degrades)
    assert (item.symbol, item.direct, item.place.path) == ("query", False, "route.ts")
    assert conclude(inspection, Outcome()).status is Status.DEGRADED
    assert conclude(inspection).status is Status.COMPLETE


def test_a_route_that_the_map_did_not_follow_to_its_end_degrades_the_file(scope_of):
    steps = "".join(f"\n        function step{n}(id) {{ return step{n + 1}(id); }}" for n in range(60))
    scope = scope_of(APP.replace("return id.trim();", "return step0(id);") + steps)
    (item,) = (item for item in scope.unseen if item.degrades)
    assert item.symbol.startswith("the rest of the way through") and "nested too deep" in item.remedy


def test_without_a_route_the_nearest_code_comes_first_and_a_cut_in_its_data_degrades(scope_of):
    fixture = f"""
        //- job.ts
        import {{ start }} from "./parts";
        export const run = (job) => start(job);
        //- parts.ts
        export function start(job) {{ return [setting(), near(job)]; }}
        function setting() {{ return 1; }}
        function near(job) {{ return far(job); }}
        function far(total) {{{padding(40)}
        }}
    """
    scope = scope_of(fixture)
    assert ([piece.symbol for piece in scope.slices], scope.is_degraded) == (
        ["start", "near", "far", "setting"],
        False,
    )
    assert [item.symbol for item in scope_of(fixture, 500).unseen if item.degrades] == [
        "the way of its data from far on"
    ]


def test_the_budget_is_not_filled_with_code_of_a_low_rank(scope_of):
    helpers = "".join(f"\n        function aside{n}(total) {{{padding(40)}\n        }}" for n in range(90))
    calls = " ".join(f"aside{number}();" for number in range(90))
    scope = scope_of(f"""
        //- route.ts
        import {{ find }} from "./find";
        export const GET = (request) => find(request.id);
        //- find.ts
        export function find(id) {{ {calls} return id; }}{helpers}
    """)
    assert scope.size < DEFAULT_BUDGET / 2
    assert len(scope.slices) + len(scope.unseen) == 91
    assert not scope.is_degraded


OVER_BUDGET = f"""
        //- route.ts
        import {{ settle }} from "./settle";
        export const POST = (request) => settle(request.id);
        //- settle.ts
        export function settle(total) {{{padding(DEFAULT_BUDGET // 12)}
        }}
"""


def test_a_direct_import_past_the_budget_degrades_a_model_review(tmp_path):
    with inspecting(tmp_path, OVER_BUDGET) as inspector:
        reports = [
            conclude(inspector.inspect("route.ts", budget), Outcome())
            for budget in (0, 1_000, DEFAULT_BUDGET)
        ]
    for report in reports:
        (item,) = report.unseen
        assert report.status is Status.DEGRADED
        assert (item.symbol, item.path, item.reason, item.direct) == (
            "settle",
            "settle.ts",
            "over-budget",
            True,
        )
        assert "scope_budget" in item.remedy
        assert (item.place.path, item.place.line) == ("route.ts", 1)


def test_a_second_look_adds_the_withheld_code(scope_of):
    scope = scope_of(OVER_BUDGET)
    assert scope.widened_within(1_000) == scope
    wider = scope.widened(scope.unseen)
    assert wider.shows("settle.ts", 1)
    assert wider.unseen == ()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with inspecting(tmp_path_factory.mktemp("library"), LIBRARY) as inspector:
        yield inspector


@given(budget=st.integers(0, 1_500))
def test_any_budget_is_kept_and_whatever_direct_it_drops_is_named(library, budget):
    whole, scope = library.scope("src/loans.ts"), library.scope("src/loans.ts", budget)
    lines = [(piece.path, line) for piece in scope.slices for line in range(piece.start, piece.end + 1)]
    assert len(lines) == len(set(lines))
    assert scope.size == sum(len(scope.files[path].source.lines(n, n).rstrip("\n")) + 1 for path, n in lines)
    assert scope.size <= budget
    named = {item.symbol for item in scope.unseen if item.direct}
    for piece in whole.slices:
        if piece.symbol in ("mayBorrow", "Shelf.lend", "LoanRequest", "note"):
            assert scope.shows(piece.path, piece.start) != (piece.symbol in named)
