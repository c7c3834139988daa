"""The checks on several processes."""

import os
import signal
import subprocess
import sys

import pytest

from crossguard.server.cli import parallel
from tests.cli.driver import ROUTE, SAFE, UNSAFE, refusal, review

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
    pytest.mark.filterwarnings("ignore:.*use of fork"),
]


@pytest.fixture
def many_files(checkout):
    routes = (ROUTE.replace("route.ts", f"route{number}.ts") for number in range(12))
    checkout.commit(SAFE + "".join(routes) + "//- a.ts\nimport { a } from './gone';\na();\n")
    checkout.write(UNSAFE)


@pytest.fixture
def in_three(monkeypatch):
    monkeypatch.setattr(parallel, "BATCH", 2)
    monkeypatch.setattr(parallel, "process_count", lambda files: 3)


@pytest.mark.parametrize("arguments", [(), ("--diff", "HEAD")])
def test_several_processes_give_the_report_of_one(many_files, request, arguments):
    alone = review(*arguments, exits=1)
    request.getfixturevalue("in_three")
    assert review(*arguments, exits=1) == alone


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda *_: 1 / 0, "This is a bug in Crossguard: ZeroDivisionError"),
        (lambda *_: os.kill(os.getpid(), signal.SIGKILL), "was killed"),
    ],
    ids=["crash", "killed"],
)
def test_a_fault_in_one_process_ends_the_run(many_files, in_three, monkeypatch, fault, cause):
    monkeypatch.setattr("crossguard.server.cli.runner.conclude", fault)
    assert cause in refusal("review")


def test_no_process_outlives_a_parent_that_is_killed():
    script = """if True:
        import os, signal
        from crossguard.server.cli import parallel
        parallel.process_count = lambda files: 3
        parent = os.getpid()
        parallel.in_batches("", lambda paths: os.kill(parent, signal.SIGKILL) or [], ["a.ts"])
    """
    # The pipes close, and `run` returns, only when every process that shares them has ended.
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (-signal.SIGKILL, b"")


def test_a_small_run_stays_in_one_process():
    assert parallel.process_count(parallel.FILES_PER_PROCESS) == 1
