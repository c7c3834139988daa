"""The extension describes the server's settings a second time, so the two must agree."""

import json
import re
from pathlib import Path

import pytest

from crossguard.server.settings import Settings, load_settings

MANIFEST = json.loads((Path(__file__).parents[2] / "editors" / "vscode" / "package.json").read_text())
OFFERED = {
    re.sub("[A-Z]", r"_\g<0>", name.removeprefix("crossguard.")).lower(): description
    for name, description in MANIFEST["contributes"]["configuration"]["properties"].items()
}
PASSED_ON = sorted(OFFERED.keys() - {"server_path"})


def test_typing_review_this_file_finds_no_dearer_command():
    titles = [command["title"] for command in MANIFEST["contributes"]["commands"]]
    assert [title for title in titles if re.search("Review.*This.*File", title)] == ["Review This File"]


def test_the_defaults_are_the_servers():
    assert load_settings({name: OFFERED[name]["default"] for name in PASSED_ON}) == (Settings(), ())


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in PASSED_ON
        if name not in ("base_url", "model", "region", "cloud_project", "review_on_save")
    ],
)
def test_the_server_takes_each_end_of_a_range_and_each_choice(name):
    offered = OFFERED[name]
    for value in offered.get("enum") or [offered["minimum"], offered.get("maximum", offered["default"])]:
        settings, problems = load_settings({name: value})
        assert set(problems) <= {settings.doubt if name == "provider" else None}


@pytest.mark.parametrize(
    "name",
    [
        "server_path",
        "provider",
        "region",
        "cloud_project",
        "base_url",
        "model",
        "daily_budget",
        "daily_tokens",
    ],
)
def test_a_workspace_is_not_offered_the_command_the_endpoint_or_the_budget(name):
    assert OFFERED[name]["scope"] == "machine"
