import os

import pytest

from tests.cli.driver import Checkout


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """An empty repository as the current folder, with none of the machine's git settings."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (root := tmp_path / "checkout").mkdir()
    monkeypatch.chdir(root)
    made = Checkout(root)
    made.git("init", "--initial-branch", "main")
    return made


@pytest.fixture
def model(model, home, monkeypatch):
    """The command line finds it in the environment."""
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    return model
