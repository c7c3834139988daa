"""The installed program as a process: signals, pipes, terminals, start-up and the commit hook."""

import os
import pty
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from crossguard.server.cli.main import COMMANDS
from tests.cli.driver import PROGRAM, SAFE, UNSAFE, crossguard, refusal, review
from tests.scripted_model import Gate, reports


def test_ctrl_c_ends_a_run_and_the_next_resumes_from_the_cache(checkout, model, home):
    checkout.write(SAFE)
    (home / "settings.toml").write_text("concurrency = 1\n")
    held = Gate(reports())
    model.on_review(reports(), held, reports())
    with subprocess.Popen(
        [PROGRAM, "review", "--trust"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert held.reached.wait(60)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    held.open()
    assert process.returncode == 130
    assert "in the cache" in errors
    assert "Traceback" not in errors
    spending = review("--trust")["summary"]["spending"]
    assert (spending["cache_hits"], spending["requests"]) == (1, 1)


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_closed_pipe_is_quiet_and_is_not_taken_for_a_finding(checkout, form):
    checkout.write(SAFE)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([PROGRAM, "review", "--format", form], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_named(checkout):
    checkout.write(SAFE)
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, "review"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: No space left on device.\n")


def test_a_closed_stdout_is_named(checkout):
    done = subprocess.run([PROGRAM, "review"], stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1))
    assert (done.returncode, done.stderr) == (2, b"Error: There is nowhere to print: stdout is closed.\n")


def test_a_crash_is_one_short_line_and_is_not_taken_for_a_finding(checkout, monkeypatch):
    def crash(depth):
        return crash(depth - 1) if depth else {}["\x1b[2J\n" * 10_000]

    checkout.write(SAFE)
    monkeypatch.setattr("crossguard.server.cli.review.run_checks", lambda plan: crash(100))
    (line,) = refusal("review").splitlines()
    assert line.startswith("Error: This is a bug in Crossguard: KeyError")
    assert "cli/test_process.py:" in line
    assert len(line) < 400


def test_progress_goes_to_a_terminal_and_never_to_stdout(checkout):
    checkout.write(SAFE)
    ours, theirs = pty.openpty()
    command, shown = [PROGRAM, "review", "--format", "json"], b""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
        assert process.stdout.read().startswith(b'{"version":1')
    os.close(ours)
    assert b"Checking" in shown


def test_text_that_the_terminal_cannot_encode_is_spelled_out(checkout):
    checkout.write(UNSAFE.replace("src/", "本/"))
    done = subprocess.run(
        [PROGRAM, "review"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "latin-1"}
    )
    assert done.returncode == 1
    assert rb"\u672c/route.ts" in done.stdout


def test_the_checks_start_without_the_slow_libraries_or_a_module_of_the_repository(checkout):
    planted = "".join(
        f"//- {name}.py\nopen('ran', 'w')\n" for name in ("click", "msgspec", "json", "sitecustomize")
    )
    checkout.write(UNSAFE + planted)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", PROGRAM, "review"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 1
    assert "click" in imported
    assert imported.isdisjoint({"anthropic", "pygls", "lsprotocol", "rich.console"})
    assert not (checkout.root / "ran").exists()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name):
    assert crossguard(name, "--help").stdout.startswith(f"Usage: main {name}")


def test_the_hook_stops_a_commit_without_a_model(checkout, model):
    hook = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())[0]
    checkout.commit(SAFE)
    crossguard("trust")
    (checkout.root / ".git/hooks").mkdir(exist_ok=True)
    script = checkout.root / ".git/hooks/pre-commit"
    script.write_text(f"#!/bin/sh\n{shlex.join([PROGRAM, *hook['entry'].split()[1:], *hook['args']])}\n")
    script.chmod(0o755)

    checkout.write(UNSAFE)
    with pytest.raises(subprocess.CalledProcessError) as stopped:
        checkout.git("commit", "--all", "--message", "Drop the guard")
    assert "blocked by 1 error" in stopped.value.stderr
    checkout.commit(SAFE.replace("title", "author"))
    assert model.requests == []
