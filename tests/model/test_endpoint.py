"""Every way in which a request can fail, through the real SDK."""

import json
import socket
from dataclasses import replace

import pytest

from crossguard.review.model.channel import ATTEMPTS, HALT_SECONDS
from crossguard.review.model.exchange import TEXT_LIMIT
from crossguard.review.model.providers import http
from crossguard.review.model.replies import MOST_FINDINGS
from crossguard.review.report import Stage, Status
from tests.model.desk import KEY, LEAK, ORDERS
from tests.scripted_model import NOTHING, START, Gate, Reply, ScriptedModel, error, events, reports, says

DETAILS = {"type": "refusal", "category": "cyber", "explanation": "It reads\nlike an exploit."}
REFUSAL = {"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": DETAILS}, "usage": {}}
LIMIT = "You have reached your specified API usage limits. You will regain access on 2027-01-01."
MONTHLY_CAP = {
    "message": "The monthly cap is reached.",
    "details": {"error_code": "enforced_spend_limit_reached"},
}
OTHER = ORDERS.replace("res.json", "res.send")


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(NOTHING, "max_tokens"), "max_output_tokens"),
        (Reply(NOTHING, "refusal"), "declined"),
        (Reply(NOTHING, "model_context_window_exceeded"), "context_tokens"),
        (Reply(NOTHING, "stop_sequence"), "stop_sequence"),
        (Reply(NOTHING, "tool_use"), "tool_use"),
        (Reply(NOTHING, "pause_turn"), "pause_turn"),
        (Reply(NOTHING, None), "broke off"),
        (Reply(NOTHING, is_cut=True), "broke off"),
        (Reply(NOTHING, headers={"content-length": "99999"}, is_cut=True), "broke off"),
        (Reply(raw=b"<html>Sign in</html>", headers={"content-type": "text/html"}), "as a Messages API"),
        (Reply(raw=b"{}"), "as a Messages API"),
        (Reply(raw=b"event: message_start\ndata: {oops\n\n"), "malformed"),
        (Reply(raw=b"event: message_start\ndata: \xff\n\n"), "malformed"),
        (events(START, {"type": "content_block_delta"}), "malformed"),
        (Reply(""), "not valid JSON"),
        (Reply('{"findings": ['), "not valid JSON"),
        (Reply("I will not review this."), "not valid JSON"),
        (Reply(f'The form is {NOTHING}, so: {{"findings": [{{"title": "A"}}, '), "not valid JSON"),
        (Reply(f"<think>Perhaps {NOTHING}"), "not valid JSON"),
        (events(START, REFUSAL), "declined to answer (cyber: It reads like an exploit)."),
        (Reply("[" * 100_000), "not valid JSON"),
        (says({}), "no list of findings"),
        (says({"findings": None}), "no list of findings"),
        (says({"findings": ["SQL injection"]}), "not in the form"),
        (Reply(NOTHING + " " * TEXT_LIMIT), "too large"),
        (Reply(raw=b"x" * 1_000_000), "too large"),
        (Reply(NOTHING, usage={"input_tokens": 300}), "cut the prompt"),
        (error(400, message="prompt is too long"), "too long). Set context_tokens"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_an_error_with_its_cause_and_is_not_stored(desk, model, reply, words):
    model.on_review(reply)
    report = desk.review()
    assert (report.status, report.stages, len(model.requests)) == (Status.ERROR, (Stage.SCOPE,), 1)
    assert words in report.problems[0]
    assert desk.recall() is None


def test_an_endless_stream_is_cut_off(desk, model, monkeypatch):
    monkeypatch.setattr(http, "REPLY_LIMIT", 10_000)
    model.on_review(events(START, *[{"type": "ping"}] * 1_000))
    assert "too large" in desk.review().problems[0]


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{json.dumps({'findings': [LEAK]})}\n```",
        f"My review of {{ id }}:\n{json.dumps({'findings': [LEAK]}, indent=2)}\nMind {{that}}.",
        f'Not {NOTHING} but\n```\n{json.dumps({"note": "}", "findings": [LEAK]})}\n```\nSee {{"a": b}}.',
        f"<think>Hm.</think>\n{json.dumps({'findings': [LEAK]})}",
        json.dumps({"findings": [LEAK | {"cwe": "CWE-639", "line": "2", "severity": "High", "entry": "x"}]}),
    ],
)
def test_the_habits_of_local_models_are_understood(desk, model, text):
    model.on_review(Reply(text))
    assert [(each.cwe, each.severity) for each in desk.review().findings] == [(639, "high")]


def test_one_unreadable_finding_degrades_the_file_and_the_others_stand(desk, model):
    model.on_review(says({"findings": [LEAK, {"title": 7}]}))
    report = desk.review()
    assert (report.status, len(report.findings)) == (Status.DEGRADED, 1)


def test_a_flood_of_findings_is_bounded_and_degrades_the_file(desk, model):
    model.on_review(
        says({"findings": [{"title": str(number), "severity": "low"} for number in range(10_000)]})
    )
    report = desk.review()
    assert (report.status, len(report.findings), len(model.requests)) == (Status.DEGRADED, MOST_FINDINGS, 11)
    assert "10,000 findings" in report.problems[0]


def test_tokens_read_from_the_prompt_cache_are_not_taken_for_a_cut(desk, model):
    model.on_review(Reply(NOTHING, usage={"input_tokens": 4, "cache_read_input_tokens": 2_400}))
    assert desk.review().status is Status.COMPLETE


def test_a_prompt_of_which_a_server_read_half_is_known_to_be_cut(desk, model):
    model.on_review(lambda request: Reply(NOTHING, usage={"input_tokens": len(request.text) // 6}))
    assert "cut the prompt" in desk.review().problems[0]


def test_what_cannot_fit_the_context_is_not_sent(desk, model):
    desk.restart(context_tokens=1_500)
    assert "context_tokens" in desk.review().problems[0]
    assert model.requests == []


def test_a_time_out_is_not_tried_again_and_keeps_its_reservation(desk, model):
    desk.restart(timeout=0.5)
    model.on_review(gate := Gate(reports()))
    report = desk.review()
    gate.open()
    assert "within 0.5 seconds" in report.problems[0]
    assert (report.status, report.spending.requests, desk.reviewer.halt) == (Status.ERROR, 1, None)
    assert desk.ledger.spent_today() == report.spending.dollars > 0.16


@pytest.mark.parametrize("status", [429, 500, 503, 529])
def test_a_busy_server_is_tried_again_and_turned_away_attempts_are_free(desk, model, status):
    model.on_review(error(status), error(status), reports())
    assert (desk.review().status, len(model.requests)) == (Status.COMPLETE, 3)
    assert desk.ledger.spent_today() < 0.01


def test_an_error_in_mid_stream_is_tried_again(desk, model):
    overloaded = events(START, {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}})
    model.on_review(replace(overloaded, headers={"retry-after": "0"}), reports())
    assert (desk.review().status, len(model.requests)) == (Status.COMPLETE, 2)


@pytest.mark.parametrize(("retry_after", "attempts"), [("0", ATTEMPTS), ("3600", 1)])
def test_retries_are_bounded_and_the_halt_lapses(desk, model, retry_after, attempts):
    model.on_review(error(429, retry_after=retry_after))
    assert [desk.review().status for _ in range(2)] == [Status.ERROR] * 2
    assert len(model.requests) == attempts
    model.on_review(reports())
    desk.now += HALT_SECONDS
    assert (desk.reviewer.halt, desk.review().status) == (None, Status.COMPLETE)


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (error(401, message=f"invalid key {KEY}"), "valid key"),
        (error(403), "valid key"),
        (error(404, message="model: nope"), "Check model"),
        (error(400, message=LIMIT), "provider's console"),
        (error(400, message=LIMIT.replace("API", "workspace API")), "provider's console"),
        (Reply(status=429, raw=json.dumps({"error": MONTHLY_CAP}).encode()), "provider's console"),
        (error(400, message="anthropic-workspace-id is required"), "to headers"),
        (error(400, message="This model does not support the effort parameter"), '"none"'),
        (error(400, message="Your credit balance is too low"), "Add credit"),
    ],
)
def test_a_fault_that_every_request_would_meet_is_one_state(desk, model, reply, remedy):
    model.on_review(reports(LEAK), reply, reports())
    earlier = desk.review()
    first = desk.review(OTHER)
    desk.now += 100 * HALT_SECONDS
    assert desk.review(OTHER).problems == first.problems
    assert remedy in desk.reviewer.halt.remedy
    assert KEY not in first.problems[0]
    assert (desk.review().findings, len(model.reviews)) == (earlier.findings, 2)
    desk.reviewer.resume()
    assert desk.review(OTHER).status is Status.COMPLETE


def test_a_spending_limit_is_told_in_the_servers_words(desk, model):
    model.on_review(error(400, message=LIMIT))
    assert "You will regain access on 2027-01-01" in desk.review().problems[0]


def test_a_failure_to_enforce_the_schema_is_sent_again_within_a_bound(desk, model):
    model.on_review(failed := Reply("{", "schema_enforcement_failed"), reports(), failed)
    assert (desk.review().status, len(model.requests)) == (Status.COMPLETE, 2)
    assert "schema_enforcement_failed" in desk.review(OTHER).problems[0]
    assert len(model.requests) == 2 + ATTEMPTS


@pytest.mark.parametrize(
    ("settings", "effort"),
    [
        ({}, "medium"),
        ({"effort": "none"}, None),
        ({"model": "claude-haiku-4-5-20251001"}, None),
        ({"model": "claude-opus-4-5"}, "medium"),
    ],
)
def test_effort_is_left_out_on_request_and_for_older_models(desk, model, settings, effort):
    desk.restart(**settings)
    desk.review()
    assert model.requests[0].body["output_config"].get("effort") == effort


def test_headers_are_added_and_never_told(desk, model):
    desk.restart(headers={"anthropic-workspace-id": "wrkspc_0123", "content-length": "1"})
    model.on_review(error(400, message="No access to wrkspc_0123"))
    report = desk.review()
    assert model.requests[0].headers["anthropic-workspace-id"] == "wrkspc_0123"
    assert "No access" in report.problems[0] and "wrkspc" not in repr(report) + repr(desk.settings)


def test_a_server_that_is_down_costs_nothing(desk):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        desk.restart(base_url=f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        assert desk.review().status is Status.ERROR
        assert desk.reviewer.probe() == desk.reviewer.halt
    assert "cannot be reached" in desk.reviewer.halt.message
    assert desk.ledger.spent_today() == 0


def test_a_redirect_is_not_followed(desk, model):
    with ScriptedModel() as elsewhere:
        model.on_review(Reply(status=307, raw=b"", headers={"location": f"{elsewhere.url}/v1/messages"}))
        assert "redirects" in desk.review().problems[0]
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    ("routes", "words"),
    [
        ({"/v1/messages/count_tokens": Reply(raw=b'{"input_tokens": 8}')}, None),
        ({"/v1/models": Reply(raw=b'{"data": []}')}, None),
        ({"/v1/messages/count_tokens": error(401)}, "rejected the API key"),
        ({"/v1/messages/count_tokens": error(404, message="model: nope")}, "does not know the model"),
        (
            {"/v1/messages/count_tokens": Reply(raw=b"<p>", headers={"content-type": "text/html"})},
            "as a Messages",
        ),
    ],
)
def test_a_probe_spends_nothing(desk, model, routes, words):
    model.other_routes = routes
    halt = desk.reviewer.probe()
    assert halt is None if words is None else words in halt.message
    assert (model.requests, desk.ledger.spent_today()) == ([], 0)
