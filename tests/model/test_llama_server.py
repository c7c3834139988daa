"""The wire against a real llama-server, which the tests start. Any instruction-tuned model will do:

    LLAMA_GGUF=model.gguf pytest -s tests/model/test_llama_server.py

They say nothing of how well the model reviews.
"""

import os
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from crossguard.cache.ledger import Unit
from crossguard.review.findings import Reliability
from crossguard.review.model.settings import Provider
from crossguard.review.report import Stage, Status
from tests.model.desk import ORDERS

GGUF = os.environ.get("LLAMA_GGUF")
CONTEXT = 8_192
EITHER_REPLY = r"""
root ::= "{\"findings\":[" finding "],\"verdicts\":[" verdict "]}"
finding ::= "{\"severity\":\"high\",\"title\":" text "}"
verdict ::= "{\"id\":1,\"basis\":\"shown\",\"verdict\":\"upheld\",\"quotes\":[" quote "]}"
quote ::= "{\"path\":\"orders.ts\",\"code\":" text "}"
text ::= "\"" [a-zA-Z] [a-zA-Z .:(){}]{11,30} "\""
"""
"""A tiny model cannot keep to a form. This makes it, and leaves it the title and the quote."""

pytestmark = pytest.mark.skipif(not GGUF, reason="needs LLAMA_GGUF, and llama-server on the PATH")


either_api = pytest.mark.parametrize("provider", [Provider.ANTHROPIC, Provider.OPENAI])


@contextmanager
def llama_server(desk, *arguments, provider=Provider.ANTHROPIC, context=CONTEXT, rolls=1, output=150):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "--model", GGUF, "--host", "127.0.0.1", "--port", str(port), "--offline"]
    command += ["--ctx-size", str(context), "--parallel", "1", "--threads", "1", "--seed", "1", *arguments]
    desk.restart(
        provider=provider,
        base_url=f"http://127.0.0.1:{port}{'/v1' if provider is Provider.OPENAI else ''}",
        model="local",
        context_tokens=CONTEXT,
        rolls=rolls,
        max_output_tokens=output,
        timeout=900,
    )
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 120
            while halt := desk.reviewer.probe():
                assert server.poll() is None and time.monotonic() < deadline, halt
                time.sleep(0.5)
            desk.probed = desk.ledger.total(Unit.TOKENS)
            yield
        finally:
            server.kill()


@either_api
def test_a_free_reply_is_a_review_or_an_error_and_its_tokens_are_booked(desk, provider):
    with llama_server(desk, provider=provider):
        reports = [desk.review(ORDERS), desk.review(ORDERS.replace("res.json", "res.send"))]
    for report in reports:
        print(report.status, report.problems, report.spending)
        assert report.spending.tokens > 1_000
        assert (report.status is Status.ERROR) == (Stage.MODEL not in report.stages)
        assert all("reply" in problem for problem in report.problems)
    assert desk.ledger.total(Unit.TOKENS) == desk.probed + sum(report.spending.tokens for report in reports)


def test_a_whole_review_runs_and_a_quote_counts_only_if_it_is_real(desk):
    with llama_server(desk, "--grammar", EITHER_REPLY, rolls=2, output=500):
        report = desk.review()
    (found,) = report.findings
    print(
        report.status, report.problems, report.spending, found.title, found.reliability_reason, found.evidence
    )
    assert (report.status, report.spending.requests, found.rolls) == (Status.COMPLETE, 3, 2)
    assert found.reliability is (Reliability.CONFIRMED if found.evidence else Reliability.UNSUPPORTED)
    assert all(quote.text in ORDERS for quote in found.evidence)
    assert desk.recall().findings == report.findings


def test_chat_completions_hold_the_model_to_the_schema_and_its_quotes_are_checked(desk):
    with llama_server(desk, provider=Provider.OPENAI, output=500):
        report = desk.review()
    print(report.status, report.problems, [(found.title, found.reliability) for found in report.findings])
    assert report.findings and Stage.MODEL in report.stages
    for found in report.findings:
        assert found.evidence or found.reliability is not Reliability.CONFIRMED
        assert all(quote.text in ORDERS for quote in found.evidence)


@either_api
def test_a_context_that_is_smaller_than_was_set_is_an_error_that_says_so(desk, provider):
    with llama_server(desk, provider=provider, context=1_024):
        report = desk.review()
    print(report.problems)
    assert report.status is Status.ERROR
    assert "context_tokens" in report.problems[0]
