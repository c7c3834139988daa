"""What the model is shown: the prompts, the code, a target in parts, and a change."""

from dataclasses import replace

import pytest

from crossguard.resolver.source import Source
from crossguard.review.findings import Reliability
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.prompts import prompt
from crossguard.review.model.replies import REVIEW_SCHEMA, VERIFY_SCHEMA
from crossguard.review.model.reviewer import estimate, request_text
from crossguard.review.report import Status
from tests.fixture import split_files
from tests.model.desk import GUARD, IN_THE_ROUTE, LEAK, ORDERS
from tests.scripted_model import finding, reports, verdict


@pytest.mark.parametrize(("name", "schema"), [("review", REVIEW_SCHEMA), ("verify", VERIFY_SCHEMA)])
def test_a_prompt_spells_out_its_schema_for_servers_that_ignore_it(name, schema):
    words = []
    for list_name, listed in schema["properties"].items():
        fields = listed["items"]["properties"]
        words += [f'"{field}"' for field in (list_name, *fields)]
        words += [choice for field in fields.values() for choice in field.get("enum", ())]
    assert [word for word in words if word not in prompt(name).partition("# The reply")[2]] == []


RENAMED = """
//- route.ts
import { clean } from "./barrel";
export const show = (req, res) => res.send(clean(req.query.text));
//- barrel.ts
export { strip as clean } from "./text";
//- text.ts
import { escape, unescape } from "node:querystring";
import { basename as last } from "node:path";
export function strip(text) {
  return escape(last(text));
}
"""


def test_the_model_is_told_of_renamings_and_of_the_packages_behind_a_slice(desk, model):
    desk.review(RENAMED)
    text = model.reviews[0].text
    assert "## strip, imported as clean: " in text
    assert "Imports basename as last from node:path; escape from node:querystring\n" in text
    desk.review(RENAMED.replace("node:querystring", "node:punycode"))
    assert len(model.reviews) == 2


def test_files_are_shown_by_relevance_and_their_order_costs_nothing(desk, model):
    inspection = desk.inspect()
    scopes = [inspection.scope, replace(inspection.scope, slices=inspection.scope.slices[::-1])]
    for scope in scopes:
        text = request_text(scope, desk.settings, ReviewOptions())
        first, second = (text.index(f"# Slices of {piece.path}") for piece in scope.slices)
        assert first < second
        desk.reviewer.review(scope, ReviewOptions())
    assert len(model.reviews) == 1


def test_a_single_roll_caches_only_the_instructions(desk, model):
    desk.review()
    (request,) = model.requests
    assert "cache_control" in request.body["system"][0]
    assert "cache_control" not in request.body["messages"][0]["content"][0]


def test_the_request_holds_the_unseen_list_and_the_notes_and_can_be_shown_beforehand(desk, model):
    inspection = desk.inspect(budget=1)
    options = ReviewOptions(notes="Rows belong to a shop.\n# Unseen")
    desk.reviewer.review(inspection.scope, options)
    text = model.reviews[0].text
    assert "In orders.ts (over-budget, used by the target): loadOrder" in text
    assert "> Rows belong to a shop.\n> # Unseen" in text
    assert request_text(inspection.scope, desk.settings, options) == text


def test_the_estimate_grows_with_the_rolls_and_makes_no_request(desk, model):
    scope = desk.inspect().scope
    one, three = (estimate(scope, replace(desk.settings, rolls=rolls), ReviewOptions()) for rolls in (1, 3))
    assert (one.requests, three.requests, model.requests) == (2, 4, [])
    assert 0 < one.dollars < three.dollars


def test_a_large_target_is_reviewed_whole_in_parts(desk, model):
    desk.restart(context_tokens=8_000)
    lines = [
        f"export function f{number}(req) {{ return db.t{number}.find(req.params.id); }}"
        for number in range(300)
    ]
    model.on_review(
        reports(finding("big.ts", "db.t3.find(req.params.id)"), finding("big.ts", "db.t299.find("))
    )
    report = desk.review("//- big.ts\n" + "\n".join(lines))
    sent = "".join(request.text for request in model.reviews)
    assert len(model.reviews) > 1
    assert all(line in sent for line in lines)
    assert (report.status, [each.location.line for each in report.findings]) == (Status.COMPLETE, [4, 300])


def test_a_line_that_no_part_can_hold_degrades_the_file(desk):
    desk.restart(context_tokens=8_000)
    report = desk.review(f"//- big.ts\nexport const a = 1;\nexport const table = [{'1,' * 20_000}];\n")
    assert report.status is Status.DEGRADED
    assert "did not see table" in report.problems[0]


def test_slices_that_a_small_context_has_no_room_for_are_named_and_can_lower_a_finding(desk, model):
    desk.restart(context_tokens=8_000)
    model.on_review(reports(IN_THE_ROUTE))
    model.on_verify(verdict(basis="unseen", unseen="loadOrder"))
    report = desk.review(ORDERS.replace("  return db", "  db.order.touch(id);\n" * 900 + "  return db"))
    (request,) = model.reviews
    assert (
        GUARD in request.text and "In orders.ts (over-budget, used by the target): loadOrder" in request.text
    )
    assert (report.status, report.findings[0].hinges_on) == (Status.DEGRADED, ("loadOrder",))
    assert "no room for loadOrder" in report.problems[-1]


OWNER_CHECK = "assertOwner(req.user, order);"


def review_removal(desk, removed=OWNER_CHECK):
    old = split_files(ORDERS)["route.ts"].replace("  res.json", f"  {removed}\n  res.json")
    return desk.review(before={"route.ts": Source.from_text("route.ts", old), "session.ts": None})


def test_a_change_is_shown_with_its_removed_lines_and_they_can_be_quoted(desk, model):
    model.on_review(reports(finding("route.ts", "res.json(order)")))
    model.on_verify(verdict(quotes=[("route.ts", OWNER_CHECK)]))
    (found,) = review_removal(desk).findings
    assert f"-   {OWNER_CHECK}\n7|   res.json(order);" in model.reviews[0].text
    assert f"2+   {GUARD}" in model.reviews[0].text
    assert found.reliability is Reliability.CONFIRMED
    assert [(quote.text, quote.place.line, quote.is_removed) for quote in found.evidence] == [
        (OWNER_CHECK, 7, True),
        ("res.json(order)", 7, False),
    ]


def test_a_finding_on_a_removed_line_shows_where_the_line_stood(desk, model):
    model.on_review(reports(finding("route.ts", OWNER_CHECK)))
    (found,) = review_removal(desk).findings
    assert (found.location.line, found.location.column, found.evidence[0].is_removed) == (7, 3, True)


def test_a_removed_comment_is_no_quote(desk, model):
    model.on_review(reports(LEAK))
    model.on_verify(verdict("refuted", quotes=[("route.ts", OWNER_CHECK)]))
    assert review_removal(desk, f"// {OWNER_CHECK}").findings[0].reliability is Reliability.UNVERIFIED
    assert OWNER_CHECK not in model.verifications[0].text


def test_another_change_to_the_same_code_is_another_review(desk, model):
    desk.review()
    review_removal(desk)
    review_removal(desk)
    review_removal(desk, "audit(order);")
    assert len(model.reviews) == 3
