import os

import pytest
from hypothesis import settings

from tests.scripted_model import ScriptedModel

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
_OF_THE_MACHINE = ("ANTHROPIC_", "AWS_", "CROSSGUARD_", "GOOGLE_", "OPENAI_")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test may pick up a key, an endpoint or a setting from the machine."""
    for name in [name for name in os.environ if name.startswith(_OF_THE_MACHINE)]:
        monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("CROSSGUARD_HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "no-configuration"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    # Without these the clouds' libraries would read the user's sign-in, or ask a metadata server.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in (
        "AWS_CONFIG_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
        "BOTO_CONFIG",
        "GOOGLE_APPLICATION_CREDENTIALS",
    ):
        monkeypatch.setenv(name, str(folder / "absent"))
    return folder


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted
