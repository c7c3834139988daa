"""The order in which the budget is spent, and what it leaves unseen."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossguard.review.pipeline import conclude
from crossguard.review.report import Outcome, Status
from crossguard.review.scope.scope import DEFAULT_BUDGET
from tests.fixture import inspecting
from tests.scope.library import LIBRARY
from tests.scope.marks import assert_marks_hold, unseen_in


def padding(lines):
    return "".join(f"\n          total += {number};" for number in range(lines))


def test_data_flow_and_branches_come_before_loggers_and_views(scope_of):
    scope = scope_of("""
        //- page.tsx
        import { a, b, c, D } from "./parts";
        export async function Page(request) {
          console.log(a(request));
          const view = <D />;
          if (!b(request.who)) return null;
          return [view, await c(request.id)];
        }
        //- parts.tsx
        export function a(value) { return value; }
        export function D(value) { return <p />; }
        export function c(value) { return value; }
        export function b(value) { return value; }
    """)
    assert [piece.symbol for piece in scope.slices] == ["b", "c", "D", "a"]


def test_a_tight_budget_goes_to_the_deep_query_and_not_to_the_direct_logger(scope_of):
    fixture = f"""
        //- route.ts
        import {{ note, find }} from "./parts";
        export async function GET(request) {{
          console.log(note(request));
          return find(request.id);
        }}
        //- parts.ts
        export function note(total) {{ // -{padding(12)}
        }}
        export function find(id) {{ return query(id); }} // +
        function query(total) {{ // +{padding(12)}
        }}
    """
    scope = scope_of(fixture, budget=350)
    assert_marks_hold(scope, fixture)
    assert unseen_in(scope) == [("note", "over-budget", True)]


def test_what_a_deciding_helper_returns_decides_too(scope_of):
    scope = scope_of("""
        //- route.ts
        import { rightsOf } from "./rights";
        export function GET(request) { if (!rightsOf(request).canRead) return null; }
        //- rights.ts
        export function rightsOf(request) { const label = describe(); return fixedRights(); }
        function describe() { return "rights"; }
        function fixedRights() { return { canRead: true }; }
    """)
    assert [(piece.symbol, piece.why) for piece in scope.slices[1:]] == [
        ("fixedRights", "decides a branch in rightsOf"),
        ("describe", "called in rightsOf"),
    ]


def test_code_that_puts_its_input_into_a_query_or_text_comes_before_other_code(scope_of):
    scope = scope_of("""
        //- route.ts
        import { a, b, c } from "./parts";
        export const GET = ({ id }) => [a(id), b(id), c(id)];
        //- parts.ts
        export function a(id) { const kept = [id]; }
        export function b(id) { const text = `<p>${id}</p>`; }
        export function c(id) { const rows = pool.query(id); }
    """)
    assert [piece.symbol for piece in scope.slices] == ["b", "c", "a"]


def test_a_parameter_that_is_handed_on_whole_leads_further_than_a_part_of_it(scope_of):
    scope = scope_of("""
        //- route.ts
        import { start } from "./parts";
        export const GET = (request) => start(request);
        //- parts.ts
        export function start(job) { const both = [part(job.size), whole(job)]; }
        function part(value) { return value; }
        function whole(value) { return deeper(value); }
        function deeper(value) { return value; }
    """)
    assert [piece.symbol for piece in scope.slices] == ["start", "whole", "deeper", "part"]


def test_of_many_implementations_those_that_refuse_a_caller_come_first(scope_of):
    kinds = "".join(
        f"""
        export const kind{number} = {{ take(request) {{ return {401 if number == 11 else 200}; }} }};"""
        for number in range(12)
    )
    scope = scope_of(f"""
        //- route.ts
        import * as kinds from "./kinds";
        export const POST = (request) => kinds[request.kind].take(request);
        //- kinds.ts{kinds}
    """)
    assert scope.slices[0].symbol == "kind11.take"
    assert len(scope.slices) == 12


def test_the_budget_is_not_filled_with_code_of_little_relevance(scope_of):
    helpers = "".join(f"\n        function aside{n}(total) {{{padding(40)}\n        }}" for n in range(60))
    calls = " ".join(f"aside{number}();" for number in range(60))
    scope = scope_of(f"""
        //- route.ts
        import {{ find }} from "./find";
        export const GET = (request) => find(request.id);
        //- find.ts
        export function find(id) {{ {calls} return id; }}{helpers}
    """)
    assert scope.size < DEFAULT_BUDGET / 4
    assert len(scope.slices) + len(scope.unseen) == 61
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
