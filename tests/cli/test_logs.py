"""What a report prints ends in CI logs: no secret, and nothing that a runner obeys."""

import json
import re
from itertools import pairwise

import pytest

from tests.cli.driver import SINK, UNSAFE, crossguard
from tests.scripted_model import Reply

SECRET = "quince-marmalade"
SIGNING = """
//- package.json
{ "dependencies": { "express": "5", "jsonwebtoken": "9" } }
//- app.ts
import express from "express";
import jwt from "jsonwebtoken";
import { seal } from "./config";
express().post("/in", (req, res) => res.json(jwt.sign({}, seal)));
//- config.ts
"""
LOG_COMMAND = re.compile(r"(?m)^\s*::|##\w*\[")


@pytest.mark.parametrize(
    "fixture",
    [
        f'{SIGNING}export const seal = process.env.JWT_SECRET || "{SECRET}";\n',
        f"{SIGNING}export const seal = process.env.SEAL ?? '{SECRET}';\n",
        UNSAFE.replace(SINK, f'(use({{ password: "{SECRET}" }}), {SINK})'),
        UNSAFE.replace("  return pool", f'  // const signingSecretLive = "{SECRET}";\n  return pool'),
    ],
    ids=["flagged", "flagged under a plain name", "beside the defect", "in a comment above it"],
)
def test_a_report_prints_no_secret(checkout, fixture):
    checkout.write(fixture)
    text, *others = (crossguard("review", "--format", form).stdout for form in ("text", "json", "sarif"))
    assert "*" * len(SECRET) in text
    assert SECRET not in "".join((text, *others))


def test_the_carets_stand_under_code_that_follows_a_secret(checkout):
    checkout.write(UNSAFE.replace(SINK, f'(use({{ password: "äöü-é" }}), {SINK})'))
    lines = crossguard("review").stdout.split("\n")
    code, carets = next(pair for pair in pairwise(lines) if "*****" in pair[0])
    assert code[carets.index("^") :].startswith(("pool.query", "`SELECT"))


@pytest.mark.parametrize(
    "name", ["::error title=x::y", " ::stop-commands::a", "##[error]a", "a###vso[task.complete]"]
)
@pytest.mark.parametrize(
    "command",
    [["review"], ["review", "--format", "json"], ["review", "--format", "sarif"], ["graph"], ["doctor"]],
)
def test_no_name_or_comment_becomes_a_workflow_command(checkout, name, command):
    checkout.write(UNSAFE.replace("  return pool", f"  // {name}\n  return pool") + 'import "./gone";\n')
    (checkout.root / "src").rename(checkout.root / name)
    result = crossguard(*command)
    assert "books.ts" in result.stdout
    assert not LOG_COMMAND.search(result.stdout + result.stderr)
    if command[-1] == "json":
        assert json.loads(result.stdout)["files"][0]["path"] == f"{name}/books.ts"


def test_nor_does_one_in_a_message(checkout):
    result = crossguard("review", "##[error]gone\n::error::.ts")
    assert "gone" in result.stderr and not LOG_COMMAND.search(result.stderr)


def test_a_failed_review_does_not_make_github_reject_the_alerts(checkout, model):
    checkout.write(UNSAFE)
    model.on_review(Reply(stop_reason="refusal"))
    (run,) = json.loads(crossguard("review", "--trust", "--format", "sarif").stdout)["runs"]
    (invocation,) = run["invocations"]
    assert invocation["executionSuccessful"] and run["results"]
    assert "error" in {note["level"] for note in invocation["toolExecutionNotifications"]}
