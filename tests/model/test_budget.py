"""No cent is spent past the budget."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from crossguard.cache.ledger import Ledger, Unit
from crossguard.review.findings import Reliability
from crossguard.review.model.channel import HALT_SECONDS
from crossguard.review.model.settings import Price
from crossguard.review.report import Status
from tests.model.desk import LEAK, ONE_REVIEW, ORDERS
from tests.scripted_model import Reply, error, reports, says

USAGE = {
    "input_tokens": 1_000,
    "output_tokens": 500,
    "cache_creation_input_tokens": 2_000,
    "cache_read_input_tokens": 10_000,
}


def version(number):
    return ORDERS.replace("res.json(order)", f"res.json(order, {number})")


@pytest.mark.parametrize(
    ("settings", "dollars"),
    [
        ({}, 0.014),
        ({"model": "claude-opus-5-6-20261101"}, 0.028),
        ({"prices": {"claude-sonnet-5-6": Price(1, 1)}}, 0.005),
    ],
)
def test_what_was_used_is_settled_at_the_models_price(desk, model, settings, dollars):
    desk.restart(**settings)
    model.on_review(says({"findings": []}, usage=USAGE))
    assert desk.review().spending.dollars == desk.ledger.spent_today() == dollars


def test_the_verifiers_share_is_reserved_with_the_review(desk, model):
    def others_take_the_rest(request):
        taken = desk.ledger.total(Unit.MICRODOLLARS)
        desk.ledger.reserve(Unit.MICRODOLLARS, 2_000_000 - taken, 2_000_000)
        return says({"findings": [LEAK]}, usage={"output_tokens": request.body["max_tokens"]})

    model.on_review(others_take_the_rest)
    assert desk.review().findings[0].reliability is Reliability.CONFIRMED
    assert desk.ledger.spent_today() <= 2


def test_a_review_whose_verifier_could_not_be_paid_is_not_begun(desk, model):
    desk.restart(daily_budget=0.2)
    assert (desk.review().status, model.requests) == (Status.ERROR, [])
    assert desk.review(verifies=False).status is Status.ERROR  # The workspace has halted.
    desk.reviewer.resume()
    assert desk.review(verifies=False).status is Status.COMPLETE


@pytest.mark.parametrize(
    "reply",
    [
        Reply("{", is_cut=True),
        Reply(raw=b"<html>"),
        error(504),
        says({"findings": []}, usage={"input_tokens": None}),
    ],
)
def test_an_unknown_outcome_is_booked_at_its_worst(desk, model, reply):
    model.on_review(reply, error(400))
    desk.review()
    assert 0.16 < desk.ledger.spent_today() < 0.2


def test_replies_of_the_greatest_cost_never_pass_the_cap_across_restarts(desk, model):
    def dearest(request):
        usage = {"cache_creation_input_tokens": len(request.text.encode()), "input_tokens": 0}
        return says({"findings": []}, usage=usage | {"output_tokens": request.body["max_tokens"]})

    model.on_review(dearest)
    statuses = []
    for number in range(7):
        desk.restart(daily_budget=1)
        statuses.append(desk.review(version(number)).status)
    paid = len(model.requests)
    assert statuses == [Status.COMPLETE] * paid + [Status.ERROR] * (7 - paid)
    assert 1 - ONE_REVIEW < desk.ledger.spent_today() <= 1


def test_a_spent_budget_is_one_state_until_the_next_day(desk, model):
    days = [date(2026, 12, 1)]
    desk.ledger = Ledger(desk.folder / "ledger", lambda: days[-1])
    desk.restart()
    desk.review()
    desk.ledger.reserve(Unit.MICRODOLLARS, 1_900_000, 2_000_000)
    assert desk.review(version(1)).status is Status.ERROR
    halt = desk.reviewer.halt
    assert "$2.00" in halt.message and "daily_budget" in halt.remedy
    desk.now += HALT_SECONDS
    assert (desk.reviewer.halt, desk.review().status, len(model.requests)) == (halt, Status.COMPLETE, 1)
    days.append(days[0] + timedelta(1))
    desk.now += HALT_SECONDS
    assert (desk.reviewer.halt, desk.review(version(1)).status) == (None, Status.COMPLETE)


def test_one_file_that_is_too_dear_does_not_halt_the_rest(desk):
    desk.restart(daily_budget=ONE_REVIEW)
    report = desk.review("//- big.ts\n" + "export const a = compute(1, 2, 3);\n" * 1_000)
    assert "the most that it could cost" in report.problems[0]
    assert desk.review().status is Status.COMPLETE


def test_a_model_with_no_price_is_capped_in_tokens(desk, model):
    desk.restart(model="local", daily_tokens=60_000, daily_budget=0)
    model.on_review(says({"findings": []}, usage=USAGE))
    statuses = [desk.review(version(number)).status for number in range(3)]
    assert statuses == [Status.COMPLETE, Status.COMPLETE, Status.ERROR]
    assert (desk.ledger.total(Unit.TOKENS), desk.ledger.spent_today()) == (27_000, 0)
    assert "daily_tokens" in desk.reviewer.halt.remedy


def test_a_run_has_a_cap_of_its_own(desk, model):
    desk.restart(max_cost=ONE_REVIEW)
    model.on_review(says({"findings": []}, usage={"output_tokens": 10_000}))
    assert [desk.review(version(number)).status for number in range(2)] == [Status.COMPLETE, Status.ERROR]
    assert "--max-cost" in desk.reviewer.halt.remedy


def test_reviews_wait_for_each_others_reservations_rather_than_fail(desk, model):
    desk.restart(daily_budget=ONE_REVIEW, rolls=2)
    model.on_review(reports(LEAK))
    inspections = [desk.inspect(version(number)) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert [report.status for report in pool.map(desk.review, inspections)] == [Status.COMPLETE] * 4
