"""The reliability table and the second look, end to end with the checks off."""

import json

import pytest

from crossguard.review.findings import Level, Reliability
from crossguard.review.report import Stage, Status
from tests.model.desk import GUARD, IN_THE_ROUTE, LEAK, LOOKUP, ORDERS
from tests.scripted_model import Reply, error, finding, reports, says, verdict

REAL = [("orders.ts", LOOKUP)]


@pytest.mark.parametrize(
    ("reply", "reliability"),
    [
        (verdict(), "confirmed"),
        (verdict(basis="absence"), "confirmed"),
        (verdict(quotes=[("./orders.ts", "2|  db.order.findFirst({\n where:{id}})")]), "confirmed"),
        (verdict(quotes=[("orders.ts", "made up entirely"), *REAL]), "confirmed"),
        (verdict(quotes=[]), "unsupported"),
        (verdict(quotes=[("orders.ts", "db.order.findMany()")]), "unsupported"),
        (verdict(quotes=[("orders.ts", "where")]), "unsupported"),
        (verdict(quotes=[("route.ts", LOOKUP)]), "unsupported"),
        (verdict(quotes=[("", LOOKUP)]), "unsupported"),
        (verdict("refuted", quotes=[("session.ts", GUARD)]), "unsupported"),
        (verdict("refuted", quotes=[("session.ts", "assertOwner(order, user)")]), "unverified"),
        (verdict(basis="unseen", unseen="enforceTenancy"), "unverified"),
        (verdict(basis="unseen"), "unverified"),
        (verdict(basis="unseen", unseen="loadOrder"), "unverified"),
    ],
)
def test_code_sets_the_reliability(desk, model, reply, reliability):
    model.on_review(reports(LEAK))
    model.on_verify(reply)
    report = desk.review()
    assert [(each.reliability, each.hinges_on) for each in report.findings] == [(reliability, ())]
    assert report.status is Status.COMPLETE


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Looks right to me."),
        says({"verdicts": []}),
        verdict("maybe"),
        error(400),
        Reply(stop_reason="refusal"),
    ],
)
def test_a_verifier_that_fails_leaves_the_finding_unverified_and_the_file_degraded(desk, model, reply):
    model.on_review(reports(LEAK))
    model.on_verify(reply)
    report = desk.review()
    assert [each.reliability for each in report.findings] == [Reliability.UNVERIFIED]
    assert report.status is Status.DEGRADED
    assert Stage.VERIFY not in report.stages


def test_verdicts_that_contradict_each_other_are_no_answer(desk, model):
    def both(request):
        given = [json.loads(verdict(ruling)(request).text)["verdicts"][0] for ruling in ("refuted", "upheld")]
        return says({"verdicts": given})

    model.on_review(reports(LEAK))
    model.on_verify(both)
    assert desk.review().findings[0].reliability is Reliability.UNVERIFIED


def test_a_unanimous_finding_is_challenged_too(desk, model):
    desk.restart(rolls=3)
    model.on_review(reports(LEAK))
    model.on_verify(verdict("refuted", quotes=[("session.ts", GUARD)]))
    (found,) = desk.review().findings
    assert (found.rolls, found.of, found.level) == (3, 3, Level.HINT)


def test_code_that_was_not_shown_is_no_valid_quote(desk, model):
    model.on_review(reports(LEAK))
    model.on_verify(verdict("refuted", quotes=[("session.ts", "return req.user.isOwner")]))
    report = desk.review(ORDERS + "export function unused(req) {\n  return req.user.isOwner;\n}\n")
    assert report.findings[0].reliability is Reliability.UNVERIFIED


def test_many_findings_are_verified_in_batches(desk, model):
    calls = [f"db.table{number}.remove(req.body.id)" for number in range(23)]
    model.on_review(reports(*(finding("a.ts", call) for call in calls)))
    report = desk.review("//- a.ts\nexport function wipe(req) {\n" + ";\n".join(calls) + "\n}\n")
    assert [each.reliability for each in report.findings] == [Reliability.CONFIRMED] * 23
    assert [len(request.claims) for request in model.verifications] == [10, 10, 3]


@pytest.mark.parametrize(
    ("second", "reliability"),
    [
        (verdict(quotes=REAL), "confirmed"),
        (verdict("refuted", quotes=REAL), "unsupported"),
        (verdict("refuted", quotes=[]), "cross-file-unverified"),
        (error(400), "cross-file-unverified"),
    ],
)
def test_the_second_look_adds_the_named_code_and_asks_again(desk, model, second, reliability):
    model.on_review(reports(IN_THE_ROUTE))
    model.on_verify(verdict(basis="unseen", unseen="loadOrder"), second)
    (found,) = desk.review(budget=1).findings
    assert found.reliability == reliability
    assert [LOOKUP in request.text for request in model.verifications] == [False, True]
    assert GUARD not in model.verifications[1].text


def test_the_second_look_is_stored(desk, model):
    model.on_review(reports(IN_THE_ROUTE))
    model.on_verify(verdict(basis="unseen", unseen="loadOrder"), verdict(quotes=REAL))
    first, second = desk.review(budget=1), desk.review(budget=1)
    assert (second.findings, second.spending.requests) == (first.findings, 0)
    assert Stage.SECOND_LOOK in second.stages


def test_middleware_from_a_package_is_real(desk, model):
    fixture = """
    //- app.ts
    import { expressjwt } from "express-jwt";
    app.delete("/items/:id", expressjwt(options), (req, res) => db.item.delete(req.params.id));
    //- package.json
    {"dependencies": {"express-jwt": "8"}}
    """
    model.on_review(reports(finding("app.ts", "db.item.delete(req.params.id)", defect_class="authz")))
    model.on_verify(verdict(basis="unseen", unseen="expressjwt"))
    assert desk.review(fixture).findings[0].reliability is Reliability.CROSS_FILE_UNVERIFIED
