"""The reviewer asks for code: what it gets, what it never gets, and what that costs."""

import pytest

from crossguard.review.findings import Level
from crossguard.review.project import Project
from crossguard.review.report import Status
from tests.scripted_model import Reply, error, finding, reports, says, verdict

SHOP = """
//- route.ts
import express from "express";
const app = express();
app.get("/orders/:id", (req, res) => res.json(run("order.load", req.params.id)));
export function label(order) { return order.title; }
//- commands.ts
export function loadOrder(id) {
  return pool.query(`SELECT * FROM orders WHERE id = ${id}`);
}
export const paidBy = { card() { return "by card"; } };
export function signIn() { return connect({ password: "hunter2-Xk29fj3Lq8z" }); } // Never read this.
export function one() { return 1; }
export function two() { return 2; }
export function three() { return 3; }
export function four() { return 4; }
//- cash.ts
export class Cash { card() { return "no card"; } }
//- refunds.ts
import express from "express";
const app = express();
app.post("/refunds", (req, res) => res.json(refundEverything(req.body)));
//- private/keys.ts
export function readKeys() { return "from the safe"; }
//- package.json
{"dependencies": {"express": "5"}}
//- notes.txt
function notes() { return "in the notes"; }
"""
QUERY = "pool.query(`SELECT * FROM orders WHERE id = ${id}`)"
INJECTION = finding("commands.ts", QUERY, defect_class="sqli")
LOAD = ("definition", "loadOrder")


@pytest.mark.parametrize(
    ("ask", "given"),
    [
        (LOAD, [QUERY]),
        (("definition", "`commands.loadOrder(id)`", "commands.ts"), [QUERY]),
        (("implementations", "method.card"), ["by card", "no card"]),
        (("route", "POST /refunds"), ["refundEverything(req.body)"]),
    ],
    ids=str,
)
def test_what_is_named_is_shown_in_the_next_round(desk, model, ask, given):
    model.on_review(reports(asks=[ask]), reports())
    assert desk.review(SHOP).status is Status.COMPLETE
    first, second = (request.text for request in model.reviews)
    assert [(code in first, code in second) for code in given] == [(False, True)] * len(given)
    assert f"{ask[1]}: shown" in second


def test_callers_can_be_asked_for(desk, model):
    fixture = """
    //- route.ts
    import { find } from "./orders";
    export const show = (req) => find(req.params.id);
    //- orders.ts
    export const find = (id) => rows[id];
    //- report.ts
    import { find } from "./orders";
    export const monthly = (owner) => find(owner.lastOrder);
    """
    model.on_review(reports(asks=[("callers", "find")]), reports())
    desk.review(fixture)
    assert ["owner.lastOrder" in request.text for request in model.reviews] == [False, True]


def test_a_finding_in_the_given_code_is_verified_with_it_and_all_is_stored(desk, model):
    model.on_review(reports(asks=[LOAD]), reports(INJECTION))
    (found,) = desk.review(SHOP).findings
    assert (found.level, found.location.path, found.anchor.path) == (Level.ERROR, "commands.ts", "route.ts")
    assert QUERY in model.verifications[0].text.partition("# The findings to check")[0]
    assert (desk.recall(SHOP).findings, desk.review(SHOP).spending.requests) == ((found,), 0)


def test_an_edit_to_the_given_code_pays_for_the_rounds_that_saw_it(desk, model):
    model.on_review(reports(asks=[LOAD]), reports(INJECTION))
    desk.review(SHOP)
    mended = SHOP.replace(QUERY, "pool.query(BY_ID, [id])")
    report = desk.review(mended)
    assert (report.findings, report.spending.requests) == ((), 1)


def test_a_finding_in_code_that_a_later_review_does_not_ask_for_is_verified_again(desk, model):
    model.on_review(reports(asks=[LOAD]), reports(INJECTION), reports())
    desk.review(SHOP)
    (found,) = desk.review(SHOP.replace("order.title", "order.name")).findings
    assert (found.level, found.is_stale, len(model.verifications)) == (Level.ERROR, False, 2)


def test_there_are_at_most_three_rounds_and_the_last_says_so(desk, model):
    model.on_review(*(reports(asks=[("definition", name)]) for name in ("one", "two", "three", "four")))
    assert desk.review(SHOP).status is Status.COMPLETE
    assert ["No more code can be given" in request.text for request in model.reviews] == [False] * 3 + [True]
    assert "return 3" in model.reviews[-1].text


@pytest.mark.parametrize(
    "ask",
    [
        ("definition", "readKeys", "private/keys.ts"),
        ("implementations", "readKeys"),
        ("definition", "private/keys.ts"),
        ("definition", "", "commands.ts"),
        ("definition", "notes", "notes.txt"),
        ("definition", "../../etc/hosts", "../../etc/hosts"),
        ("definition", "label"),
        ("route", "GET /nowhere"),
        ("run", "ls"),
    ],
    ids=str,
)
def test_what_is_excluded_unknown_or_shown_already_costs_no_round(desk, model, ask):
    model.on_review(reports(asks=[ask]))
    report = desk.review(SHOP, project=Project(exclude=("private/",)))
    assert (report.status, len(model.requests)) == (Status.COMPLETE, 1)


def test_given_code_has_no_secret_and_no_comment_and_an_excluded_name_is_not_found(desk, model):
    model.on_review(reports(asks=[("definition", "signIn"), ("definition", "readKeys")]), reports())
    desk.review(SHOP, project=Project(exclude=("private/",)))
    text = model.reviews[1].text
    assert 'password: "<masked>"' in text and "readKeys: not found" in text
    assert [word for word in ("hunter2", "Never read", "from the safe", "private/") if word in text] == []


def test_consent_is_asked_for_the_given_files_before_they_are_sent(desk, model):
    model.on_review(reports(asks=[LOAD]))
    report = desk.review(SHOP, objection=lambda paths: "Kept back." if "commands.ts" in paths else None)
    assert (report.status, len(model.requests)) == (Status.DEGRADED, 1)
    assert report.problems == ("The reviewer did not get the code that it asked for. Kept back.",)


def test_the_budget_holds_for_what_is_asked_for(desk, model):
    model.on_review(reports(asks=[LOAD, ("definition", "one")]), reports())
    desk.review(SHOP, budget=200)
    text = model.reviews[1].text
    assert (QUERY in text, "loadOrder: no room" in text, "return 1" in text) == (False, True, True)


@pytest.mark.parametrize(
    "second", [error(400), Reply("No JSON."), reports()], ids=["fails", "is cut", "omits"]
)
def test_a_finding_of_an_earlier_round_is_never_dropped(desk, model, second):
    early = finding("route.ts", 'run("order.load", req.params.id)')
    model.on_review(reports(early, asks=[LOAD]), second)
    model.on_verify(verdict("refuted", quotes=[("commands.ts", QUERY)]))
    assert [found.level for found in desk.review(SHOP).findings] == [Level.HINT]


def test_rolls_share_what_one_of_them_asked_for(desk, model):
    desk.restart(rolls=2)
    own = finding("route.ts", 'run("order.load", req.params.id)')
    model.on_review(reports(own), reports(asks=[LOAD]), reports(own, INJECTION))
    findings = desk.review(SHOP).findings
    assert sorted((found.location.path, found.rolls) for found in findings) == [
        ("commands.ts", 1),
        ("route.ts", 2),
    ]
    assert len(model.reviews) == 3


@pytest.mark.parametrize("asks", [None, "loadOrder", [7, {"kind": "definition"}, {"name": []}]], ids=str)
def test_asks_that_cannot_be_read_are_none(desk, model, asks):
    model.on_review(says({"findings": [], "asks": asks}))
    assert (desk.review(SHOP).status, len(model.requests)) == (Status.COMPLETE, 1)


def test_what_the_unseen_list_names_can_be_asked_for(desk, model):
    helpers = "".join(
        f"function aside{number}() {{ return [{number}, {'0, ' * 30}]; }}\n" for number in range(20)
    )
    calls = " ".join(f"aside{number}();" for number in range(20))
    fixture = (
        '//- route.js\nconst { find } = require("./find");\nexports.show = (req) => find(req.params.id);\n'
        '//- find.js\nconst last = require("./last");\n'
        f"exports.find = () => {{ {calls} last(); }};\n{helpers}"
        f"//- last.js\nmodule.exports = () => ['the last one', {'0, ' * 40}];\n"
    )
    model.on_review(reports(asks=[("definition", "module.exports", "last.js")]), reports())
    desk.review(fixture, budget=2_000)
    first, second = (request.text for request in model.reviews)
    assert "In last.js (over-budget): module.exports" in first
    assert ("the last one" in first, "the last one" in second) == (False, True)
