"""The packaged extension in code-server and Chromium, through the scripts in vscode/test."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.scripted_model import Reply, ScriptedModel, error, reports

EXTENSION = Path(__file__).parents[1] / "vscode"
KEY = "key-for-vs-code"


@pytest.fixture
def vscode(tools, drive, tmp_path):
    # Where pipx would put it. The editor takes its PATH from a login shell.
    program = drive.home / ".local" / "bin" / "crossguard"
    program.parent.mkdir(parents=True)
    program.symlink_to(Path(sys.executable).with_name("crossguard"))

    def run(script, folder, **variables):
        drive(
            [tools / "code-server" / "bin" / "node", EXTENSION / "test" / script],
            CODE_SERVER=tools / "code-server" / "share" / "code-server" / "out" / "node" / "entry.js",
            CHROMIUM=shutil.which("chromium") or "chromium",
            WORKSPACE=folder,
            SCREENSHOTS=os.environ.get("SCREENSHOTS", tmp_path),
            **variables,
        )

    return run


def test_the_example_with_no_set_up(vscode, example):
    vscode("example.mts", example)


def test_a_helper_alone(vscode, workspace):
    vscode("helper.mts", workspace)


def test_lost_protection(vscode, loosened):
    vscode("losses.mts", loosened)


def test_routes(vscode, example):
    vscode("routes.mts", example)


def test_a_finding_from_the_view_is_fixed(vscode, example):
    vscode("workspace.mts", example)


def test_components(vscode, components):
    vscode("components.mts", components)


def test_the_remedies_work(vscode, workspace, model):
    def by_key(request):
        return reports() if KEY in str(request.headers) else error(401, "authentication_error")

    model.on_review(by_key)
    vscode("remedies.mts", workspace, MODEL_URL=model.url, API_KEY=KEY)
    assert not any("whilePaused" in request.text for request in model.requests)
    assert [request.body["model"] for request in model.requests] == ["claude-sonnet-5-6"] * 2


def test_the_editors_own_model_reviews_with_no_key(vscode, workspace, model):
    def answer(request):
        return Reply(raw=model.answer_prompt(request.body["prompt"]).text.encode())

    model.other_routes["/editor"] = answer
    vscode("editor-model.mts", workspace, MODEL_URL=model.url)
    assert sum("getOrder" in request.text for request in model.reviews) == len(model.verifications) == 1


def test_a_session_with_the_extension(vscode, drive, workspace, model, tmp_path):
    planted = workspace / "crossguard"
    planted.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    planted.chmod(0o755)
    with ScriptedModel() as other:
        # Neither the repository nor the settings file may win over the user's choice in the editor.
        (drive.home / "settings.toml").write_text(f'base_url = "{other.url}"')
        (workspace / ".vscode").mkdir()
        theirs = {"crossguard.serverPath": str(planted), "crossguard.baseUrl": other.url}
        (workspace / ".vscode" / "settings.json").write_text(
            json.dumps(theirs | {"crossguard.dailyBudget": 99})
        )
        vscode("session.mts", workspace, MODEL_URL=model.url, API_KEY=KEY)
    assert model.reviews and model.verifications
    assert all(KEY in str(request.headers) for request in model.requests)
    assert other.requests == []
    assert not (tmp_path / "ran").exists()
    logs = [file.read_text(errors="replace") for file in drive.home.rglob("*.log") if file.is_file()]
    assert any('"api_key": "***"' in log for log in logs)
    assert not any(KEY in log for log in logs)
