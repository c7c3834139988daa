import os

import pytest
from hypothesis import settings

from tests.scripted_model import ScriptedModel

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test may pick up a key, an endpoint or a setting from the machine."""
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "CROSSGUARD_"))]:
        monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("CROSSGUARD_HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "no-configuration"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    return folder


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted
