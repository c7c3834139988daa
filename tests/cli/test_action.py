"""The scripts of action.yml, run as a runner would, in a shallow clone. editors/test lints the file."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.cli.driver import GUARD, SAFE, UNSAFE, Checkout

ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())
STEPS = {step.get("id"): step for step in ACTION["runs"]["steps"]}
OLD_DEFECT = """
//- old.ts
import express from "express";
express().get("/run", (req, res) => eval(req.query.code));
"""


@pytest.fixture
def run_action(checkout, tmp_path):
    temporary, clone = tmp_path / "runner temp", Checkout(tmp_path / "clone")
    (temporary / "crossguard").mkdir(parents=True)
    (temporary / "crossguard" / "venv").symlink_to(Path(sys.executable).parents[1])

    def run(ref, event_base="", **inputs):
        clone.root.mkdir()
        clone.git("init")
        clone.git("remote", "add", "origin", checkout.root.as_uri())
        clone.git("fetch", "--depth=1", "origin", "HEAD")
        clone.git("checkout", "FETCH_HEAD")
        values = {
            f"inputs.{name}": inputs.get(name, own["default"]) for name, own in ACTION["inputs"].items()
        }
        values["github.event.pull_request.base.sha || github.event.merge_group.base_sha"] = event_base
        runner = {
            "GITHUB_REF": ref,
            "GITHUB_SHA": clone.git("rev-parse", "HEAD"),
            "GITHUB_OUTPUT": temporary / "output",
            "GITHUB_STEP_SUMMARY": temporary / "summary",
            "RUNNER_TEMP": temporary,
        }
        for name in ("base", "review"):
            own = {key: values[value.strip("${ }")] for key, value in STEPS[name]["env"].items()}
            command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
            done = subprocess.run(
                command, cwd=clone.root, env=os.environ | runner | own, capture_output=True, text=True
            )
            assert name == "review" or done.returncode == 0, done.stderr
            done.outputs = dict(
                line.split("=", 1) for line in (temporary / "output").read_text().splitlines()
            )
            values["steps.base.outputs.commit"] = done.outputs["commit"]
        done.summary = temporary / "summary"
        return done

    return run


def test_a_pull_request_is_blocked_by_its_own_finding_alone(checkout, run_action):
    fork = checkout.commit(SAFE)
    checkout.git("switch", "--create", "topic")
    checkout.replace("src/books.ts", GUARD, "")
    checkout.commit()
    checkout.git("switch", "main")
    checkout.commit(OLD_DEFECT)
    checkout.git("merge", "--no-edit", "topic")
    done = run_action("refs/pull/7/merge", event_base=fork)
    assert (done.returncode, done.outputs["exit-code"]) == (1, "1")
    (annotation,) = [line for line in done.stdout.split("\n") if line.startswith("::")]
    assert annotation.startswith("::error file=src/books.ts,line=6,")
    assert "### Introduced by this change (1)" in done.summary.read_text()
    sarif = json.loads(Path(done.outputs["reports"], "report.sarif").read_text())
    assert [result["ruleId"] for result in sarif["runs"][0]["results"]] == ["sqli"]


def test_a_merge_queue_is_compared_with_the_base_of_its_event(checkout, run_action):
    base = checkout.commit(UNSAFE)
    checkout.commit("//- a.ts\nexport const a = 1;")
    done = run_action("refs/heads/gh-readonly-queue/main/pr-7", event_base=base)
    assert (done.returncode, done.outputs["commit"]) == (0, base)


def test_a_push_reviews_everything_and_a_key_brings_in_the_model(checkout, run_action, model):
    checkout.commit(UNSAFE)
    done = run_action("refs/heads/main", **{"anthropic-api-key": "dummy", "block-on": "model, warning"})
    assert done.returncode == 1, done.stderr
    assert "### Findings (1)" in done.summary.read_text()
    assert len(model.reviews) == 2


def test_a_review_that_cannot_run_fails_the_job_and_no_input_is_run(checkout, run_action):
    checkout.commit(SAFE)
    done = run_action("refs/heads/main", base="$(touch ran)")
    assert (done.returncode, "reports" in done.outputs) == (2, False)
    assert "no commit $(touch ran)" in done.stderr
