"""One suite for every provider that has an SDK, each through its own client and wire format."""

import json
import socket
import subprocess
import sys

import pytest
from google.oauth2.credentials import Credentials

from crossguard.review.findings import Reliability
from crossguard.review.model.channel import ATTEMPTS
from crossguard.review.model.exchange import TEXT_LIMIT
from crossguard.review.model.providers import credentials
from crossguard.review.model.settings import Price, Provider
from crossguard.review.report import Stage, Status
from tests.model.desk import KEY, LEAK, ORDERS
from tests.scripted_model import NOTHING, Gate, Reply, ScriptedModel, error, events, reports, verdict

PATHS = {
    Provider.ANTHROPIC: "/v1/messages",
    Provider.BEDROCK: "/model/some-model/invoke-with-response-stream",
    Provider.VERTEX: "/v1/projects/a/locations/r-1/publishers/anthropic/models/some-model:streamRawPredict",
    Provider.FOUNDRY: "/v1/messages",
    Provider.OPENAI: "/v1/chat/completions",
}
OTHER = ORDERS.replace("res.json", "res.send")


def only(*providers):
    return pytest.mark.parametrize("use", providers, indirect=True)


@pytest.fixture(params=PATHS)
def use(request, desk, model):
    """Points the desk at one provider, and gives the way to do so again with other settings."""

    def restart(url=model.url, **settings):
        desk.restart(
            provider=request.param,
            base_url=f"{url}/v1" if request.param is Provider.OPENAI else url,
            model="some-model",
            region="r-1",
            cloud_project="a",
            prices={"some-model": Price(2, 10)},
            **settings,
        )

    restart()
    return restart


def test_a_review_is_verified_booked_and_stored(use, desk, model):
    model.on_review(reports(LEAK))
    report = desk.review()
    assert [found.reliability for found in report.findings] == [Reliability.CONFIRMED]
    assert [request.path for request in model.requests] == [PATHS[desk.settings.provider]] * 2
    assert 0 < report.spending.dollars == pytest.approx(desk.ledger.spent_today())
    assert report.spending.dollars < 0.02
    assert (desk.review().findings, len(model.requests)) == (report.findings, 2)


def test_a_quote_that_does_not_exist_confirms_nothing(use, desk, model):
    model.on_review(reports(LEAK))
    model.on_verify(verdict(quotes=[("orders.ts", "db.order.deleteEverything()")]))
    assert [found.reliability for found in desk.review().findings] == [Reliability.UNSUPPORTED]


def test_secrets_and_comments_are_not_sent(use, desk, model):
    desk.review(ORDERS.replace("  res.json(order);", '  // aside\n  const password = "hunter2-hunter2";'))
    sent = model.requests[-1].text
    assert 'password = "<masked>"' in sent and "hunter2" not in sent and "// aside" not in sent


def test_nothing_is_sent_past_an_objection_or_the_budget(use, desk, model):
    assert "No consent" in desk.review(objection=lambda _: "No consent.").problems[0]
    use(daily_budget=0.01)
    assert "too small" in desk.review().problems[0]
    assert (model.requests, desk.ledger.spent_today()) == ([], 0)


def test_the_environment_adds_no_header_key_or_address(use, desk, model, monkeypatch):
    with ScriptedModel() as elsewhere:
        for maker in ("ANTHROPIC", "ANTHROPIC_BEDROCK", "ANTHROPIC_VERTEX", "ANTHROPIC_FOUNDRY", "OPENAI"):
            monkeypatch.setenv(f"{maker}_CUSTOM_HEADERS", "Authorization: ambient\nX-Extra: ambient")
            monkeypatch.setenv(f"{maker}_API_KEY", "ambient")
            monkeypatch.setenv(f"{maker}_BASE_URL", elsewhere.url)
        monkeypatch.setenv("OPENAI_ORG_ID", "ambient")
        desk.review()
    (request,) = model.requests
    is_foundry = desk.settings.provider is Provider.FOUNDRY
    assert request.headers["x-api-key" if is_foundry else "authorization"].removeprefix("Bearer ") == KEY
    assert "ambient" not in str(request.headers) and elsewhere.requests == []


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(NOTHING, "max_tokens"), "max_output_tokens"),
        (Reply(NOTHING, "refusal"), "declined"),
        (Reply(NOTHING, "tool_use"), "tool_use"),
        (Reply(NOTHING, None), "broke off"),
        (Reply(NOTHING, is_cut=True), "broke off"),
        (Reply(NOTHING, headers={"content-length": "99999"}, is_cut=True), "broke off"),
        (Reply(raw=b"<p>Sign in", headers={"content-type": "text/html"}), "did not answer as a"),
        (Reply(raw=b"{}"), "did not answer as a"),
        (Reply(raw=b"event: message_start\ndata: {oops\n\n"), "malformed"),
        (Reply("I will not review this."), "not valid JSON"),
        (Reply(NOTHING + " " * TEXT_LIMIT), "too large"),
        (Reply(NOTHING, usage={"input_tokens": 300}), "cut the prompt"),
        (error(400, message="prompt is too long"), "Set context_tokens"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_an_error_with_its_cause_and_is_not_stored(use, desk, model, reply, words):
    model.on_review(reply)
    report = desk.review()
    assert (report.status, report.stages, len(model.requests)) == (Status.ERROR, (Stage.SCOPE,), 1)
    assert words in report.problems[0]
    assert desk.recall() is None


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_busy_server_is_tried_again_within_a_bound_and_for_free(use, desk, model, status):
    model.on_review(error(status))
    assert "busy" in desk.review().problems[0]
    assert (len(model.requests), desk.ledger.spent_today()) == (ATTEMPTS, 0)


def test_an_error_in_mid_stream_is_tried_again(use, desk, model):
    model.on_review(Reply("{", breaks_with="Busy", headers={"retry-after": "0"}), reports())
    assert (desk.review().status, len(model.requests)) == (Status.COMPLETE, 2)


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (error(401, message=f"invalid key {KEY}"), "valid key"),
        (error(404, message="model: nope"), "Check model"),
        (error(402), "Add credit"),
        (error(400, message="Unsupported parameter: reasoning_effort"), '"none"'),
        (Reply(status=400, raw=b'[{"error": {"message": "API key not valid."}}]'), "valid key"),
        (Reply(status=400, raw=b'{"message": "The provided model identifier is invalid."}'), "Check model"),
        (Reply(status=429, raw=b'{"error": {"code": "insufficient_quota"}}'), "Add credit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_that_every_request_would_meet_halts_and_the_probe_finds_it(use, desk, model, reply, remedy):
    model.on_review(reply)
    model.other_routes["/v1/messages/count_tokens"] = reply
    assert remedy in desk.reviewer.probe().remedy
    model.requests.clear()
    problems = desk.review().problems + desk.review(OTHER).problems
    assert remedy in desk.reviewer.halt.remedy and KEY not in str(problems)
    assert (len(model.requests), desk.ledger.spent_today()) == (1, 0)


def test_a_time_out_keeps_its_reservation(use, desk, model):
    use(timeout=0.5)
    model.on_review(gate := Gate(reports()))
    report = desk.review()
    gate.open()
    assert "within 0.5 seconds" in report.problems[0]
    assert desk.ledger.spent_today() == report.spending.dollars > 0.16


def test_a_server_that_is_down_costs_nothing(use, desk):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        use(f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        assert "cannot be reached" in desk.review().problems[0]
    assert desk.ledger.spent_today() == 0


def test_a_redirect_is_not_followed(use, desk, model):
    with ScriptedModel() as elsewhere:
        model.on_review(Reply(status=307, raw=b"", headers={"location": f"{elsewhere.url}/v1/messages"}))
        assert "redirects" in desk.review().problems[0]
    assert elsewhere.requests == []


def test_the_probe_has_the_options_of_a_review_and_no_code(use, desk, model):
    def count(request):
        model.requests.append(request)
        return Reply(raw=b'{"input_tokens": 1}')

    model.other_routes["/v1/messages/count_tokens"] = count
    model.on_review(Reply("{", "max_tokens"))
    assert desk.reviewer.probe() is None
    assert desk.ledger.spent_today() < 0.001
    desk.review()
    probe, review = (request.body for request in model.requests)
    for option in ("model", "output_config", "response_format", "reasoning_effort"):
        assert probe.get(option) == review.get(option)
    assert "loadOrder" not in json.dumps(probe)


@only(Provider.OPENAI)
def test_thinking_that_only_the_total_counts_is_booked(use, desk, model):
    model.on_review(Reply(NOTHING, usage={"input_tokens": 3_000, "total_tokens": 9_000}))
    assert desk.review().spending.tokens == 9_000


@only(Provider.OPENAI)
def test_a_refusal_in_words_is_no_review(use, desk, model):
    model.on_review(events({"choices": [{"delta": {"refusal": "Not this."}, "finish_reason": "stop"}]}))
    assert "declined to answer (Not this)" in desk.review().problems[0]


@only(Provider.BEDROCK)
def test_without_a_key_bedrock_is_signed_with_the_users_credentials(use, desk, model, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "DUMMY")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "dummy-token")
    use(api_key=None)
    assert desk.review().status is Status.COMPLETE
    headers = model.requests[0].headers
    assert headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=DUMMY/")
    assert "/r-1/bedrock/aws4_request" in headers["authorization"]
    assert headers["x-amz-security-token"] == "dummy-token"


@only(Provider.VERTEX)
def test_without_a_key_vertex_gets_the_token_of_the_users_sign_in(use, desk, model, monkeypatch):
    monkeypatch.setattr(credentials, "_google_credentials", lambda: Credentials("dummy-token"))
    use(api_key=None)
    assert desk.review().status is Status.COMPLETE
    assert model.requests[0].headers["authorization"] == "Bearer dummy-token"


@only(Provider.BEDROCK, Provider.VERTEX)
def test_without_a_sign_in_nothing_is_sent(use, desk, model):
    use(api_key=None)
    assert "There are no credentials" in desk.review().problems[0]
    assert (model.requests, desk.ledger.spent_today()) == ([], 0)


@only(Provider.BEDROCK, Provider.VERTEX)
def test_a_missing_extra_is_named(use, desk, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore", None)
    monkeypatch.setitem(sys.modules, "google.auth.transport.requests", None)
    use(api_key=None)
    assert f"'.[{desk.settings.provider}]'" in desk.review().problems[0]


def test_no_sdk_is_loaded_before_it_is_used():
    program = (
        "import sys, crossguard.server.cli.review; print({'anthropic', 'openai', 'mcp'} & {*sys.modules})"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).stdout.strip() == b"set()"
