"""How the answers of several rolls become findings."""

from dataclasses import replace

import pytest

from crossguard.review.findings import Level, Origin, Reliability
from crossguard.review.merging import merge_with_checks
from crossguard.review.report import Stage, Status
from tests.model.desk import GUARD, LEAK, LOOKUP, ORDERS
from tests.scripted_model import Reply, finding, reports, says

TWO_ON_A_LINE = """
//- a.ts
export function list(req) {
  return pool.query(`SELECT * FROM t WHERE name = '${req.query.name}' ORDER BY ${req.query.sort}`);
}
"""


def injection(symbol, code="pool.query(`SELECT", **fields):
    words = {"title": f"SQL injection through {symbol}", "explanation": "It is put into the query as it is."}
    return finding("a.ts", code, symbol=symbol, defect_class="sqli", **words | fields)


def test_a_defect_in_another_file_has_a_trace_from_the_target(desk, model):
    model.on_review(reports(LEAK | {"guard": {"path": "session.ts", "line": 2, "code": GUARD}}))
    report = desk.review()
    (found,) = report.findings
    assert [(place.path, place.line) for place in found.trace] == [("route.ts", 6), ("orders.ts", 2)]
    assert (found.anchor.line, found.symbol, found.guard.path) == (6, "loadOrder", "session.ts")
    assert report.stages == (Stage.SCOPE, Stage.MODEL, Stage.VERIFY)


def test_the_call_that_the_model_names_is_the_anchor(desk, model):
    fixture = ORDERS.replace("  res.json(order);", "  res.json(await loadOrder(req.query.other));")
    entry = {"path": "route.ts", "line": 7, "code": "loadOrder(req.query.other)"}
    model.on_review(reports(LEAK | {"entry": entry}))
    assert desk.review(fixture).findings[0].anchor.line == 7


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"line": 40}, ("orders.ts", 2)),
        ({"path": "src/wrong.ts"}, ("orders.ts", 2)),
        ({"code": "not what it says"}, ("orders.ts", 2)),
        ({"path": "../../etc/passwd", "code": "nowhere", "line": -3}, ("route.ts", 1)),
    ],
)
def test_a_claim_that_points_wrong_is_placed_as_well_as_can_be(desk, model, fields, place):
    model.on_review(says({"findings": [LEAK | fields]}))
    (found,) = desk.review().findings
    assert (found.location.path, found.location.line) == place


def test_the_id_does_not_depend_on_wording_or_on_how_much_is_quoted(desk, model):
    model.on_review(reports(LEAK), reports(LEAK | {"code": "where: { id }", "title": "No owner"}))
    (first,) = desk.review().findings
    (second,) = desk.review(notes="Other notes.").findings
    assert (second.id, second.title) == (first.id, "No owner")


@pytest.mark.parametrize(
    ("rolls", "expected"),
    [
        ([[injection("name")], [injection("req.query.name", "${req.query.name}")], []], [2]),
        ([[injection("name")], [injection("sort")]], [1, 1]),
        ([[injection("name"), injection("sort")], [injection("sort"), injection("name")]], [2, 2]),
        ([[injection("name")], [injection("query", explanation="The name is not escaped.")]], [2]),
        ([[injection("name")], [injection("name") | {"class": "tenant"}]], [1, 1]),
        ([[injection("name"), injection("name")]], [1]),
    ],
)
def test_rolls_are_merged_as_a_union(desk, model, rolls, expected):
    desk.restart(rolls=len(rolls))
    model.on_review(*(reports(*roll) for roll in rolls))
    findings = desk.review(TWO_ON_A_LINE).findings
    assert [(each.rolls, each.of) for each in findings] == [(count, len(rolls)) for count in expected]
    assert len({each.id for each in findings}) == len(expected)


def test_a_cluster_keeps_its_gravest_claim_whole(desk, model):
    desk.restart(rolls=2)
    model.on_review(reports(LEAK | {"severity": "low"}), reports(LEAK | {"title": "Worse"}))
    assert [(each.title, each.severity) for each in desk.review().findings] == [("Worse", "high")]


def test_a_failed_roll_degrades_the_file_and_is_the_only_one_asked_again(desk, model):
    desk.restart(rolls=3)
    model.on_review(reports(LEAK), Reply("{"), reports(LEAK))
    report = desk.review()
    assert (report.status, report.findings[0].rolls, report.findings[0].of) == (Status.DEGRADED, 2, 3)
    assert report.problems == ("1 of 3 rolls failed. The model's reply is not valid JSON.",)
    assert (desk.review().status, len(model.reviews)) == (Status.COMPLETE, 4)


def test_a_deep_review_asks_four_lenses_that_share_a_cached_prefix(desk, model):
    model.on_review(reports(), reports(LEAK), reports())
    assert [(each.rolls, each.of) for each in desk.review(is_deep=True).findings] == [(1, 4)]
    materials, tasks = zip(
        *(request.body["messages"][0]["content"] for request in model.reviews), strict=True
    )
    assert len({task["text"] for task in tasks}) == 4
    assert all(each == materials[0] and "cache_control" in each for each in materials)
    assert len(desk.recall().findings) == 1


@pytest.mark.parametrize("text", ["", "// Nothing yet.", "\n\n"])
def test_a_file_without_code_can_still_hold_a_finding(desk, model, text):
    model.on_review(says({"findings": [LEAK]}))
    (found,) = desk.review(f"//- empty.ts\n{text}").findings
    assert (found.location.path, found.level) == ("empty.ts", Level.HINT)


@pytest.mark.parametrize(
    ("of_check", "of_model", "origin", "level"),
    [
        ("confirmed", "unsupported", Origin.CHECK, Level.ERROR),
        ("confirmed", "confirmed", Origin.CHECK, Level.ERROR),
        ("unverified", "unsupported", Origin.CHECK, Level.WARNING),
        ("unverified", "confirmed", Origin.MODEL, Level.ERROR),
    ],
)
def test_a_defect_that_a_check_reports_too_is_one_row_that_keeps_both(
    desk, model, of_check, of_model, origin, level
):
    model.on_review(reports(LEAK))
    (found,) = desk.review().findings
    check = replace(
        found, id="check", title="No tenant", origin=Origin.CHECK, reliability=Reliability(of_check)
    )
    (merged,) = merge_with_checks([check], [replace(found, reliability=Reliability(of_model))])
    assert (merged.id, merged.origin, merged.level) == ("check", origin, level)
    assert all(title in merged.title + merged.reliability_reason for title in (check.title, found.title))


def test_other_defects_stay_beside_a_check(desk, model):
    elsewhere = finding("route.ts", "res.json(order)")
    model.on_review(reports(LEAK, elsewhere, finding("orders.ts", LOOKUP, defect_class="sqli")))
    findings = desk.review().findings
    (leak,) = (each for each in findings if (each.defect_class, each.symbol) == ("tenant", "loadOrder"))
    check = replace(leak, origin=Origin.CHECK)
    others = [each for each in findings if each is not leak]
    assert merge_with_checks([check], others) == (check, *others)
