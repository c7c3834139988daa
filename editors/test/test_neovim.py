"""Headless Neovim, through the scripts in nvim/test."""

import os
import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
KEY = "key-for-neovim"


@pytest.fixture(params=["nvim-0.11", "nvim-0.12"])
def neovim(request, tools, drive):
    def run(script, folder, **variables):
        program, scripts = tools / request.param / "bin" / "nvim", CHECKOUT / "editors" / "nvim" / "test"
        options = ["--clean", "-n", "--headless", "--cmd", f"set runtimepath+={scripts}"]
        drive([program, *options, "-l", scripts / script], WORKSPACE=folder, **variables)

    return run


@pytest.fixture
def snippet(tmp_path):
    """What the README tells a new user to put in init.lua."""
    block = re.search(r"```lua\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.DOTALL)
    assert block, "The README has no lua block."
    (tmp_path / "init.lua").write_text(block[1])
    return tmp_path / "init.lua"


def test_a_session_with_the_plugin(neovim, workspace, model):
    neovim("session.lua", workspace, ANTHROPIC_BASE_URL=model.url, ANTHROPIC_API_KEY=KEY)
    assert model.reviews and model.verifications
    assert all(KEY in str(request.headers) for request in model.requests)


def test_a_helper_alone(neovim, workspace):
    neovim("helper.lua", workspace)


def test_lost_protection(neovim, loosened):
    neovim("losses.lua", loosened)


def test_routes(neovim, example):
    neovim("routes.lua", example)


def test_a_finding_from_the_list_is_fixed_and_the_list_outlasts_a_restart(neovim, example):
    neovim("workspace.lua", example)
    neovim("restart.lua", example)


def test_components(neovim, components):
    neovim("components.lua", components)


def test_the_plugin_without_a_server(neovim, workspace):
    neovim("no_server.lua", workspace)


def test_the_readme_snippet_on_the_example(neovim, snippet, example):
    neovim("snippet.lua", example, SNIPPET=snippet, INJECTIONS="src/routes/invoices.ts")


@pytest.mark.skipif(
    "JUICE_SHOP" not in os.environ, reason="JUICE_SHOP does not name a checkout of juice-shop"
)
def test_the_readme_snippet_on_juice_shop(neovim, snippet):
    neovim(
        "snippet.lua",
        os.environ["JUICE_SHOP"],
        SNIPPET=snippet,
        INJECTIONS="routes/login.ts routes/search.ts",
    )
