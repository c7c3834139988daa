"""`crossguard review --batch`, through the real SDK."""

import json
import signal
import subprocess
from dataclasses import replace

import pytest

from crossguard.server.assembly import open_ledger
from crossguard.server.cli import batch
from crossguard.server.consent import grant_consent, revoke_consent
from tests.cli.driver import CALL, PROGRAM, SAFE, SINK, crossguard, refusal, review
from tests.scripted_batches import CANCELLED, EXPIRED, ROUTE, ScriptedBatches, errored
from tests.scripted_model import NOTHING, Gate, Reply, ScriptedModel, error, finding, reports, verdict

LEAK = finding("src/books.ts", SINK)
BATCH = ("--batch", "--trust")


@pytest.fixture
def api(checkout, model, monkeypatch):
    checkout.write(SAFE)
    model.on_review(reports(LEAK))
    scripted, watch = ScriptedBatches(model), batch._watch
    scripted.waits = []
    monkeypatch.setattr(batch, "_watch", lambda: replace(watch(), wait=scripted.waits.append))
    return scripted


def statuses(report):
    return [file["status"] for file in report["files"]]


def spent(report):
    return report["summary"]["spending"]["dollars"]


def test_the_verifier_is_a_second_batch_and_the_cache_is_filled(api, model, home):
    api.polls_until_ended = 2
    result = crossguard("review", "--format", "json", *BATCH)
    report = json.loads(result.stdout)
    assert (api.sizes, len(api.waits), statuses(report)) == ([2, 2], 2, ["complete"] * 2)
    assert [found["reliability"] for found in report["findings"]] == ["confirmed"] * 2
    assert result.stderr.index("for about $") < result.stderr.index("reserved")
    assert open_ledger().spent_today() == pytest.approx(spent(report))
    assert review("--trust")["findings"] == review(*BATCH)["findings"] == report["findings"]
    assert (len(model.requests), list(home.rglob("batches/*/*.json"))) == (4, [])


def test_it_costs_half(api):
    estimates = [
        json.loads(crossguard("review", "--dry-run", "--format", "json", *flags).stdout)["estimate"][
            "dollars"
        ]
        for flags in ((), ("--batch",))
    ]
    half = spent(review(*BATCH))
    crossguard("cache", "clear")
    assert half == pytest.approx(spent(review("--trust")) / 2, rel=0.01)
    assert estimates[1] == pytest.approx(estimates[0] / 2, rel=0.01)


def test_a_second_look_is_a_third_batch(api, model, home):
    (home / "settings.toml").write_text("scope_budget = 0")
    model.on_review(reports(finding("src/route.ts", CALL)))
    model.on_verify(verdict(basis="unseen", unseen="findBooks"), verdict())
    report = review(*BATCH, "src/route.ts")
    assert (api.sizes, report["findings"][0]["reliability"]) == ([1, 1, 1], "confirmed")
    assert SINK in model.requests[-1].text


def test_each_roll_is_a_request_of_its_own(api, home):
    (home / "settings.toml").write_text("rolls = 2")
    assert [found["rolls"] for found in review(*BATCH)["findings"]] == [2, 2]
    assert api.sizes == [4, 2]


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize(("moment", "round_"), [("on_create", 1), ("on_poll", 1), ("on_poll", 2)])
def test_a_run_that_was_killed_resumes_and_pays_once(api, model, moment, round_, end):
    gate = Gate(None)
    setattr(api, moment, lambda request: gate(request) if len(api.batches) == round_ else None)
    with subprocess.Popen([PROGRAM, "review", *BATCH], stderr=subprocess.PIPE, text=True) as process:
        assert gate.reached.wait(120)
        assert "Another `crossguard review --batch`" in refusal("review", *BATCH)
        process.send_signal(end)
        assert ("sends nothing twice" in process.communicate()[1]) == (end == signal.SIGINT)
    gate.open()
    assert open_ledger().spent_today() > 0.08
    report = review(*BATCH)
    assert (api.sizes, len(model.requests), statuses(report)) == ([2, 2], 4, ["complete"] * 2)
    assert 0 < open_ledger().spent_today() < 0.02


def test_a_batch_that_never_arrived_is_sent_again(api, model):
    create, model.other_routes[ROUTE] = model.other_routes[ROUTE], error(504)
    assert "not known whether the batch arrived" in refusal("review", *BATCH)
    model.other_routes[ROUTE] = create
    report = review(*BATCH)
    assert (api.sizes, open_ledger().spent_today()) == ([2, 2], pytest.approx(spent(report)))


@pytest.mark.parametrize("result", [EXPIRED, errored("overloaded_error")])
def test_a_request_that_expired_or_met_a_passing_fault_is_sent_once_more(api, model, result):
    model.on_review(result, reports())
    assert (statuses(review(*BATCH)), api.sizes) == (["complete"] * 2, [2, 1])


@pytest.mark.parametrize(
    ("result", "words", "sizes"),
    [
        (EXPIRED, "expired", [2, 2]),
        (CANCELLED, "cancelled", [2]),
        (errored("invalid_request_error", "No such option"), "No such option", [2]),
        (Reply(NOTHING, "max_tokens"), "max_output_tokens", [2]),
        (Reply("No."), "not valid JSON", [2]),
    ],
)
def test_a_failed_request_is_an_error_and_the_next_run_asks_again(api, model, result, words, sizes):
    model.on_review(result)
    report = review(*BATCH)
    assert (statuses(report), api.sizes) == (["error"] * 2, sizes)
    assert words in report["files"][0]["problems"][0]
    assert (open_ledger().spent_today() > 0) == isinstance(result, Reply)
    model.on_review(reports())
    assert statuses(review(*BATCH)) == ["complete"] * 2


def test_a_small_budget_sends_in_waves_and_is_never_passed(api, home):
    reserved = []
    api.on_create = lambda _: reserved.append(open_ledger().spent_today())
    assert statuses(review(*BATCH, "--max-cost", "0.12")) == ["complete"] * 2
    assert api.sizes == [1] * 4 and 0.08 < max(reserved) <= 0.12


def test_a_budget_that_covers_no_request_sends_nothing(api):
    report = review(*BATCH, "--max-cost", "0.05")
    assert (api.sizes, statuses(report)) == ([], ["error"] * 2)
    assert "--max-cost" in report["files"][0]["problems"][0]


def test_consent_is_asked_again_before_the_second_batch(api, model, checkout):
    assert "no consent" in refusal("review", "--batch")
    grant_consent(checkout.root, model.url)
    api.on_create = lambda _: revoke_consent(checkout.root) and None
    report = review("--batch")
    assert (api.sizes, statuses(report)) == ([2], ["degraded"] * 2)
    assert open_ledger().spent_today() == pytest.approx(spent(report))


def test_a_short_outage_is_sat_out_and_a_long_one_loses_nothing(api):
    api.on_poll = lambda _: error(503)
    assert "sends nothing twice" in refusal("review", *BATCH)
    outage = [error(503)] * 3
    api.on_poll = lambda _: outage.pop() if outage else None
    assert (statuses(review(*BATCH)), api.sizes) == (["complete"] * 2, [2, 2])


def test_a_batch_that_the_endpoint_has_lost_keeps_its_reservation(api):
    api.on_poll = lambda _: error(404)
    assert "no result" in review(*BATCH)["files"][0]["problems"][0]
    assert open_ledger().spent_today() > 0.16


def test_the_key_does_not_follow_the_results_to_another_host(api):
    with ScriptedModel() as elsewhere:
        seen = []
        elsewhere.other_routes[f"{ROUTE}/msgbatch_1/results"] = seen.append
        api.results_host = elsewhere.url
        assert "another host" in refusal("review", *BATCH)
    assert seen == []


def test_an_endpoint_without_batches_is_named(api, model, home):
    del model.other_routes[ROUTE]
    assert "no Message Batches API" in review(*BATCH)["files"][0]["problems"][0]
    assert open_ledger().spent_today() == 0
    (home / "settings.toml").write_text('provider = "openai"\nmodel = "m"\napi_key = "dummy"')
    assert "provider is openai" in refusal("review", "--batch")


def test_a_damaged_record_stops_the_run_rather_than_pay_again(api, home):
    api.on_poll = lambda _: error(401)
    refusal("review", *BATCH)
    (record,) = home.rglob("batches/*/*.json")
    assert "books" not in record.read_text()
    record.write_text("{")
    assert str(record) in refusal("review", *BATCH) and api.sizes == [2]


def test_each_round_of_asking_is_a_batch(api, model, checkout):
    checkout.write("//- lib/stamp.ts\nexport const stamp = () => 'a stamp';\n")
    model.on_review(reports(LEAK, asks=[("definition", "stamp")]))
    assert statuses(review(*BATCH, "src")) == ["complete"] * 2
    assert api.sizes == [2, 2, 2]
