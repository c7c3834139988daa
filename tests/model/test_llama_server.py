"""The wire against a real llama-server, which the tests start. Any instruction-tuned model will do:

    LLAMA_GGUF=model.gguf pytest -s tests/model/test_llama_server.py

They say nothing of how well the model reviews.
"""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from crossguard.cache.ledger import Unit
from crossguard.review.findings import Reliability
from crossguard.review.model.replies import REVIEW_SCHEMA
from crossguard.review.report import Stage, Status
from tests.model.desk import ORDERS

GGUF = os.environ.get("LLAMA_GGUF")
CONTEXT = 8_192

pytestmark = pytest.mark.skipif(not GGUF, reason="needs LLAMA_GGUF, and llama-server on the PATH")


@contextmanager
def llama_server(desk, *arguments, context=CONTEXT, output=100):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "--model", GGUF, "--host", "127.0.0.1", "--port", str(port), "--offline"]
    command += ["--ctx-size", str(context), "--parallel", "1", "--threads", "1", "--seed", "1", *arguments]
    desk.restart(
        base_url=f"http://127.0.0.1:{port}",
        model="local",
        context_tokens=CONTEXT,
        max_output_tokens=output,
        timeout=900,
    )
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 120
            while halt := desk.reviewer.probe():
                assert server.poll() is None and time.monotonic() < deadline, halt
                time.sleep(0.5)
            yield
        finally:
            server.kill()


def test_a_reply_is_read_and_counted_and_a_cached_prefix_is_not_taken_for_a_cut(desk):
    with llama_server(desk):
        reports = [desk.review(ORDERS), desk.review(ORDERS.replace("res.json", "res.send"))]
    for report in reports:
        print(report.status, report.problems, report.spending)
        assert report.spending.tokens > 1_000
        assert (report.status is Status.ERROR) == (Stage.MODEL not in report.stages)
        assert all("reply" in problem for problem in report.problems)
    assert desk.ledger.total(Unit.TOKENS) == sum(report.spending.tokens for report in reports)


def test_a_finding_is_kept_when_the_verifier_answers_beside_the_point(desk):
    """The server forces every reply, the verifier's too, into the form of a review with one finding."""
    schema = json.loads(
        json.dumps(REVIEW_SCHEMA).replace('"string"}', '"string", "minLength": 5, "maxLength": 20}')
    )
    schema["properties"]["findings"] |= {"minItems": 1, "maxItems": 1}
    with llama_server(desk, "--json-schema", json.dumps(schema), output=500):
        report = desk.review()
    print(report.status, report.problems, report.findings)
    assert [each.reliability for each in report.findings] == [Reliability.UNVERIFIED]
    assert (report.status, report.spending.requests) == (Status.DEGRADED, 2)
    assert desk.recall().findings == report.findings


def test_a_context_that_is_smaller_than_was_set_is_an_error_that_says_so(desk):
    with llama_server(desk, context=1_024):
        report = desk.review()
    print(report.problems)
    assert report.status is Status.ERROR
    assert "context_tokens" in report.problems[0]
