"""Where each provider sends code, and that no key reaches a provider for which it was not meant."""

import pytest

from crossguard.server.consent import grant_consent, has_consent
from crossguard.server.endpoints import plain_endpoint
from crossguard.server.service import Service
from crossguard.server.settings import load_settings

OPENAI = {"provider": "OpenAI", "model": "m"}
VERTEX = {"provider": "vertex", "cloud_project": "shop"}


@pytest.mark.parametrize(
    ("given", "address"),
    [
        (OPENAI, "https://api.openai.com/v1"),
        (OPENAI | {"base_url": "http://localhost:11434"}, "http://localhost:11434/v1"),
        (OPENAI | {"base_url": "https://a.example/api/v1/chat/completions"}, "https://a.example/api/v1"),
        (OPENAI | {"base_url": "https://a.example/v1beta/openai/"}, "https://a.example/v1beta/openai"),
        (
            {"provider": "bedrock", "region": "eu-west-1", "model": "m"},
            "https://bedrock-runtime.eu-west-1.amazonaws.com",
        ),
        (VERTEX | {"region": "global"}, "https://aiplatform.googleapis.com"),
        (VERTEX | {"region": "eu"}, "https://aiplatform.eu.rep.googleapis.com"),
        (VERTEX | {"region": "us-east5"}, "https://us-east5-aiplatform.googleapis.com"),
        (
            {"provider": "foundry", "base_url": "https://a.example/anthropic/v1/messages"},
            "https://a.example/anthropic",
        ),
        ({"provider": "editor", "model": "copilot/m", "base_url": "https://a.example"}, "editor://copilot"),
    ],
)
def test_the_address(given, address):
    settings, problems = load_settings(given)
    assert (settings.model.base_url, problems) == (address, ())


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"provider": "openai"}, "set 'model'"),
        ({"provider": "bedrock"}, "set 'model' and 'region'"),
        (VERTEX | {"region": "a.example/"}, "set 'region'"),
        ({"provider": "foundry"}, "set 'base_url'"),
        ({"provider": "editor"}, "Choose a Model"),
        ({"provider": "opena"}, "which 'provider' you mean"),
        ({"provder": "openai"}, "which 'provider' you mean"),
        (VERTEX | {"region": "eu", "daily_budget": "lots"}, "which 'daily_budget' you mean"),
    ],
)
def test_what_is_missing_or_unclear_turns_the_model_off(given, words):
    settings, _ = load_settings(given | {"api_key": "dummy"})
    assert words in settings.doubt and not settings.has_model


def test_a_key_in_the_environment_goes_only_to_its_maker(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "for-anthropic")
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    elsewhere = OPENAI | {"base_url": "https://a.example"}
    choices = ({}, OPENAI, elsewhere, VERTEX | {"region": "eu"})
    keys = [load_settings(given)[0].model.api_key for given in choices]
    assert keys == ["for-anthropic", "for-openai", None, None]
    monkeypatch.setenv("OPENAI_BASE_URL", "https://a.example")
    assert load_settings(OPENAI)[0].model.api_key is None
    monkeypatch.setenv("CROSSGUARD_API_KEY", "for-any")
    assert load_settings(elsewhere)[0].model.api_key == "for-any"


def test_another_provider_in_the_editor_inherits_no_key_or_address_from_the_file(home):
    (home / "settings.toml").write_text('api_key = "dummy"\nbase_url = "https://a.example"\nrolls = 2')
    model = load_settings(OPENAI)[0].model
    assert (model.api_key, model.host, model.rolls) == (None, "api.openai.com", 2)


def test_a_workspace_cannot_choose_the_provider():
    settings, (problem,) = load_settings(editor={"provider": "editor"})
    assert settings.model.provider == "anthropic" and "not for a workspace" in problem


def test_consent_for_a_named_endpoint_holds_for_chat_completions(tmp_path):
    grant_consent(tmp_path, plain_endpoint("https://a.example/v1"))
    assert has_consent(tmp_path, load_settings(OPENAI | {"base_url": "https://a.example"})[0].model.base_url)


def test_the_editors_model_is_out_of_reach_elsewhere(tmp_path):
    settings, _ = load_settings({"provider": "editor", "model": "copilot/m"})
    assert "only reviews in VS Code" in Service(settings, lambda: settings, is_trusted=True).obstacle(
        tmp_path
    )
