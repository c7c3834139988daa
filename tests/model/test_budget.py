"""No cent is spent past the budget."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta
from typing import get_args

import anthropic
import pytest

from crossguard.cache.ledger import Ledger, Unit
from crossguard.review.findings import Reliability
from crossguard.review.model.channel import HALT_SECONDS
from crossguard.review.model.prices import DEAREST, known_price, price_of
from crossguard.review.model.settings import ModelSettings, Price
from crossguard.review.report import Status
from tests.model.desk import LEAK, ONE_REVIEW, ORDERS
from tests.scripted_model import START, Reply, error, events, reports, says

USAGE = {
    "input_tokens": 1_000,
    "output_tokens": 500,
    "cache_creation_input_tokens": 2_000,
    "cache_read_input_tokens": 10_000,
}


def dearest(request):
    usage = {"cache_creation_input_tokens": len(request.text.encode()), "input_tokens": 0}
    return says({"findings": []}, usage=usage | {"output_tokens": request.body["max_tokens"]})


def version(number):
    return ORDERS.replace("res.json(order)", f"res.json(order, {number})")


@pytest.mark.parametrize(
    ("settings", "dollars"),
    [
        ({}, 0.014),
        ({"model": "claude-opus-5-6-20261101"}, 0.028),
        ({"model": "claude-fable-5-2"}, 0.056),
        ({"model": "claude-next"}, 0.105),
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


@pytest.mark.parametrize("dollars", [0.25, 0.1, 0.06])
@pytest.mark.parametrize("cap", ["daily_budget", "max_cost"])
def test_the_limit_on_a_reply_is_lowered_to_fit_a_small_cap(desk, model, cap, dollars):
    desk.restart(**{cap: dollars})
    model.on_review(reports(LEAK), dearest)
    assert desk.review().findings[0].reliability is Reliability.CONFIRMED
    for number in range(3):
        desk.review(version(number))
    assert desk.ledger.spent_today() <= dollars


@pytest.mark.parametrize(("cap", "remedy"), [("daily_budget", "daily_budget"), ("max_cost", "--max-cost")])
def test_a_cap_that_covers_no_review_is_called_too_small(desk, model, cap, remedy):
    desk.restart(**{cap: 0.02})
    (problem,) = desk.review().problems
    assert f"$0.02 is too small: a review needs room for at least $0.05. Raise {remedy}." in problem
    assert model.requests == []


@pytest.mark.parametrize(("cap", "remedy"), [("daily_budget", "daily_budget"), ("max_cost", "--max-cost")])
def test_a_reply_that_is_cut_at_a_lowered_limit_blames_the_budget(desk, model, cap, remedy):
    desk.restart(**{cap: 0.1})
    model.on_review(Reply("{", "max_tokens"))
    assert f"too small for more. Raise {remedy}." in desk.review().problems[0]


@pytest.mark.parametrize(
    ("sent", "dollars"),
    [
        ([], 0),
        ([START], 0.01),
        ([START, {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "x" * 100}}], 0.011),
    ],
)
def test_an_error_inside_a_stream_is_booked_at_what_was_reported_and_sent(desk, model, sent, dollars):
    overloaded = events(*sent, {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}})
    model.on_review(replace(overloaded, headers={"retry-after": "0"}))
    assert desk.review().status is Status.ERROR
    assert desk.ledger.spent_today() == pytest.approx(len(model.requests) * dollars)


@pytest.mark.parametrize(("tokens", "dollars"), [(5_000, 0.01), (0, 0)])
def test_a_refusal_with_no_output_is_booked_as_reported(desk, model, tokens, dollars):
    start = {"type": "message_start", "message": {"usage": {"input_tokens": tokens, "output_tokens": 0}}}
    end = {"type": "message_delta", "delta": {"stop_reason": "refusal"}, "usage": {"output_tokens": 0}}
    model.on_review(events(start, end))
    assert desk.review().spending.dollars == desk.ledger.spent_today() == dollars


def test_every_model_that_the_sdk_lists_has_a_price():
    listed = get_args(get_args(anthropic.types.Model)[0])
    assert listed and [name for name in listed if not known_price(ModelSettings(model=name))] == []


@pytest.mark.parametrize(
    ("settings", "price"),
    [
        ({"model": "claude-next"}, DEAREST),
        ({"model": "theirs", "base_url": "https://gateway.example"}, DEAREST),
        ({"model": "claude-next", "base_url": "http://127.0.0.1:4000"}, DEAREST),
        ({"model": "anthropic/claude-opus-4.5"}, Price(5, 25)),
        ({"model": "us.anthropic.claude-haiku-4-5-20251001-v1:0"}, Price(1, 5)),
        ({"model": "mine", "base_url": "http://localhost:8080"}, None),
        ({"model": "mine", "base_url": "http://box.example", "prices": {"mine": Price(0, 0)}}, None),
    ],
)
def test_a_hosted_model_is_never_taken_for_free(settings, price):
    assert price_of(ModelSettings(**settings)) == price


@pytest.mark.parametrize(("tokens", "dollars"), [(100_000, 0.0105), (100_002, 0.052501)])
def test_a_price_can_rise_with_the_prompt(desk, model, tokens, dollars):
    desk.restart(model="claude-haiku-5-5")
    model.on_review(says({"findings": []}, usage={"input_tokens": tokens, "output_tokens": 1_000}))
    assert desk.review().spending.dollars == dollars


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
    desk.ledger.reserve(Unit.MICRODOLLARS, 1_960_000, 2_000_000)
    assert desk.review(version(1)).status is Status.ERROR
    halt = desk.reviewer.halt
    assert "$2.00" in halt.message and "daily_budget" in halt.remedy
    desk.now += HALT_SECONDS
    assert (desk.reviewer.halt, desk.review().status, len(model.requests)) == (halt, Status.COMPLETE, 1)
    days.append(days[0] + timedelta(1))
    desk.now += HALT_SECONDS
    assert (desk.reviewer.halt, desk.review(version(1)).status) == (None, Status.COMPLETE)


def test_one_file_that_is_too_dear_does_not_halt_the_rest(desk):
    desk.restart(daily_budget=0.1)
    report = desk.review(
        "//- big.ts\nfunction all() {\n" + "  total += compute(1, 2, 3, total);\n" * 1_000 + "}\n"
    )
    assert "$0.10 left of the budget is too small for this file" in report.problems[0]
    assert desk.review().status is Status.COMPLETE


def test_a_model_with_no_price_is_capped_in_tokens(desk, model):
    desk.restart(model="local", daily_tokens=35_000, daily_budget=0)
    model.on_review(says({"findings": []}, usage=USAGE))
    statuses = [desk.review(version(number)).status for number in range(3)]
    assert statuses == [Status.COMPLETE, Status.COMPLETE, Status.ERROR]
    assert (desk.ledger.total(Unit.TOKENS), desk.ledger.spent_today()) == (27_000, 0)
    assert "daily_tokens" in desk.reviewer.halt.remedy


def test_a_run_has_a_cap_of_its_own(desk, model):
    desk.restart(max_cost=0.14)
    model.on_review(says({"findings": []}, usage={"output_tokens": 10_000}))
    assert [desk.review(version(number)).status for number in range(2)] == [Status.COMPLETE, Status.ERROR]
    assert "--max-cost" in desk.reviewer.halt.remedy


def test_reviews_wait_for_each_others_reservations_rather_than_fail(desk, model):
    desk.restart(daily_budget=ONE_REVIEW, rolls=2)
    model.on_review(reports(LEAK))
    inspections = [desk.inspect(version(number)) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert [report.status for report in pool.map(desk.review, inspections)] == [Status.COMPLETE] * 4
