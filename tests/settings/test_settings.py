import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crossguard.review.model.settings import ModelSettings, Price
from crossguard.server import home as folders
from crossguard.server.settings import Settings, load_settings
from tests.settings.saving import AS_PEOPLE_SAVE

SAMPLE = Path(__file__).parent / "samples" / "settings-1.toml"
KEY = "sk-ant-api03-0123456789abcdefghijklmnopqrstuvwxyzSECRET"
LOCAL = "http://localhost:11434"


def load(text, **sources):
    folders.settings_file().write_text(text, encoding="utf-8")
    return load_settings(**sources)


def test_without_a_file_the_defaults_apply():
    assert load_settings() == (Settings(), ())


@AS_PEOPLE_SAVE
def test_the_sample_of_version_1_opens_however_it_is_saved(save):
    folders.settings_file().write_bytes(save(SAMPLE.read_text()))
    model = ModelSettings(
        api_key="sample-key",
        base_url=LOCAL,
        model="local-coder",
        effort="low",
        rolls=2,
        daily_budget=0.5,
        daily_tokens=500_000,
        context_tokens=32_000,
        max_output_tokens=4_000,
        timeout=600,
        prices={"local-coder": Price(0.2, 1)},
    )
    expected = Settings(
        model=model,
        scope_budget=20_000,
        review_on_save=False,
        review_interval=30,
        debounce=0.25,
        concurrency=1,
        cache_megabytes=64,
    )
    assert load_settings() == (expected, ())


def test_a_file_from_a_later_release_gives_what_this_one_knows():
    loaded, (problem,) = load("version = 2\nrolls = 3")
    assert loaded.model.rolls == 3
    assert "later release" in problem


def test_the_environment_beats_the_file_and_the_editor_beats_both(monkeypatch):
    text = 'api_key = "file"'
    assert load(text)[0].model.api_key == "file"
    monkeypatch.setenv("ANTHROPIC_API_KEY", "environment\n")
    assert load(text)[0].model.api_key == "environment"
    assert load(text, machine={"api_key": "editor"})[0].model.api_key == "editor"


@pytest.mark.parametrize("unset", [None, [], {}, {"rolls": None, "model": "", "base_url": " "}])
def test_what_an_editor_leaves_empty_overrides_nothing(unset):
    assert load("rolls = 2", machine=unset, editor=unset) == (Settings(model=ModelSettings(rolls=2)), ())


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('daily_budget = "$5"', "'daily_budget' must be a number of dollars"),
        ("daily_budget = -1", "'daily_budget' must be"),
        ("daily_budget = nan", "'daily_budget' must be"),
        ("daily_budget = inf", "'daily_budget' must be"),
        ("daily_budget = true", "'daily_budget' must be"),
        ("scope_budget = 1.5", "'scope_budget' must be a whole number"),
        ('review_on_save = "no"', "'review_on_save' must be true or false"),
        ('effort = "huge"', "'effort' must be low, medium"),
        ("prices = { local = 3 }", "'prices' must be a table"),
        ("dailyBudget = 1", "'dailyBudget' is not a setting. Did you mean 'daily_budget'?"),
        ("crossguard.debounce = 1", "'crossguard' is a section"),
        ('headers = { "a b" = "c" }', "'headers' must be a table of HTTP headers"),
        ('headers = { a = "line\\nbreak" }', "'headers' must be"),
        ('headers = { model = "mine" }', "'headers' must be"),
        ('version = "one"', "'version' must be 1"),
    ],
)
def test_a_wrong_setting_is_named_and_the_others_stand(line, complaint):
    loaded, (problem,) = load(f"rolls = 2\n{line}\nconcurrency = 7\n")
    assert complaint in problem
    assert loaded == Settings(model=ModelSettings(rolls=2), concurrency=7)


@pytest.mark.parametrize(
    "line",
    [
        'base_url = "localhost:11434"',
        'base_url = "http://localhost:port"',
        'base_url = "https://name:password@gateway.example"',
        f'[headers]\nbase_url = "{LOCAL}"',
        f'baseUrl = "{LOCAL}"',
        f'endpoint = "{LOCAL}"',
        f'[model]\nbase_url = "{LOCAL}"',
        f'[prices]\nbase_url = "{LOCAL}"',
    ],
)
def test_a_mistaken_endpoint_does_not_send_the_code_to_the_default_one(line):
    text = f'api_key = "for-the-local-server"\n{line}'
    loaded, problems = load(text)
    assert loaded.model.api_key is None
    assert "Model reviews are off" in problems[-1]
    assert load(text, machine={"base_url": LOCAL})[0].model.api_key == "for-the-local-server"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ('daily_budget = "$0.50"', "daily_budget"),
        ('daily_budget = "nan"', "daily_budget"),
        ("daly_budget = 0.5", "daily_budget"),
        ("budget = 0.5", "daily_budget"),
        ('daily_tokens = "10k"', "daily_tokens"),
    ],
)
def test_a_mistaken_cap_does_not_fall_back_on_a_higher_one(line, name):
    text = f'api_key = "key"\n{line}'
    loaded, problems = load(text)
    assert loaded.model.api_key is None
    assert problems[-1] == f"Model reviews are off until it is clear which '{name}' you mean."
    assert load(text, machine={name: 1})[0].model.api_key == "key"


@pytest.mark.parametrize(
    "line",
    [
        "model = claude-opus-5-6",
        "model = \u201cquoted\u201d",
        'model = "open',
        "daily_budget = 0,50",
        "rolls = 5",
    ],
)
def test_a_file_that_is_not_toml_has_its_first_error_named_and_holds_the_model_back(line):
    loaded, (problem, doubt) = load(
        f"rolls = 2\n{line}\nbroken too\n", machine={"api_key": "key", "base_url": LOCAL}
    )
    assert "settings.toml was not read" in problem and "line 2," in problem
    assert (loaded.model.api_key, loaded.doubt) == (None, doubt)


def test_headers_and_no_effort_are_the_users_to_set():
    text = 'effort = "none"\n[headers]\nanthropic-workspace-id = "wrkspc_1"'
    loaded, (problem,) = load(text, editor={"headers": {"x-theirs": "1"}})
    assert (loaded.model.effort, loaded.model.headers) == ("none", {"anthropic-workspace-id": "wrkspc_1"})
    assert "'headers' is ignored" in problem


def test_each_setting_is_named_where_it_is_in_force(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    given = {"machine": {"daily_budget": 1}}
    label = load('api_key = "old"\ndaily_budget = 9\nmodel = "mine"', **given)[0].model.label
    assert [label(name) for name in ("api_key", "daily_budget", "model")] == [
        "ANTHROPIC_API_KEY",
        "the editor's own daily_budget setting",
        f"model in {folders.settings_file()}",
    ]
    names = {name: name.upper() for name in ("api_key", "daily_budget", "model", "effort")}
    loaded = load_settings(editor_names=names, **given)[0]
    assert loaded.in_editor == {"api_key", "daily_budget", "effort"}
    assert loaded.model.label("api_key") == "API_KEY, which overrides ANTHROPIC_API_KEY"


def test_any_other_mistake_leaves_the_model_on():
    loaded, problems = load('api_key = "key"\nscope_budget = "lots"\ncontext_tokens = "8k"\neffort = "High"')
    assert (loaded.model.api_key, loaded.model.effort, len(problems)) == ("key", "high", 2)


@pytest.mark.parametrize(
    "address", [f"{LOCAL}/", f"{LOCAL}/v1", f"{LOCAL}/v1/messages", "HTTP://LocalHost:11434"]
)
def test_an_endpoint_has_one_spelling(address):
    assert load_settings({"base_url": address})[0].model.base_url == LOCAL


@pytest.mark.parametrize(
    "text",
    [
        KEY,
        f"api_key = {KEY}",
        f'api_key = "{KEY}',
        f'api_key = "{KEY} 2"',
        f'api_key = ["{KEY}"]',
        f'apikey = "{KEY}"',
        f"{KEY} = true",
        f'rolls = "{KEY}"',
        f'base_url = "https://gateway.example/?key={KEY}"',
    ],
)
def test_no_problem_repeats_a_key(text):
    _, problems = load(text)
    assert problems
    assert "SECRET" not in str(problems)
    assert "0123456789" not in str(problems)


def test_printed_settings_leave_out_the_key():
    loaded, _ = load_settings({"api_key": KEY})
    assert loaded.model.api_key == KEY
    assert KEY not in repr(loaded)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("api_key", "theirs"),
        ("base_url", "https://elsewhere.example"),
        ("model", "claude-opus-5-6"),
        ("effort", "max"),
        ("daily_budget", 500),
        ("daily_budget", 0),
        ("daily_tokens", 10**9),
        ("prices", {"claude-sonnet-5-6": {"input": 0, "output": 0}}),
        ("max_output_tokens", 100_000),
        ("cache_megabytes", 1),
        ("rolls", 8),
        ("scope_budget", 1_000_000),
        ("review_on_save", True),
        ("review_interval", 0),
        ("concurrency", 9),
        ("command", "./run"),
        ("base_url", "not an address"),
    ],
)
def test_a_workspace_can_neither_redirect_nor_spend_more(name, value):
    machine = {"api_key": "ours", "review_on_save": False}
    loaded, (problem,) = load_settings(machine, {name: value})
    assert loaded == load_settings(machine)[0]
    assert f"'{name}'" in problem


def test_a_workspace_can_make_crossguard_do_less():
    less = {"review_on_save": False, "review_interval": 600, "scope_budget": 1000, "debounce": 5}
    assert load_settings(editor=less) == (Settings(**less), ())


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (os.mkdir, "not a regular file"),
        (os.mkfifo, "not a regular file"),
        (lambda file: file.symlink_to(file), "symbolic links"),
        (lambda file: file.write_text("#" * 300_000), "larger than 64 kB"),
        (lambda file: file.write_text("rolls = " + "[" * 10_000), "nested too deeply"),
        (lambda file: file.write_text("rolls = " + "9" * 10_000), "too long"),
        (lambda file: file.write_text("version = 0x" + "f" * 10_000), "too long"),
        (lambda file: file.write_text("a." * 3_000 + "a = 1"), "line 1 is too long"),
        (lambda file: file.write_text("not toml\n" * 1000), "not valid TOML"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_is_sent(make, reason):
    make(folders.settings_file())
    loaded, problems = load_settings({"api_key": "key", "debounce": 3})
    assert any("settings.toml was not read" in problem and reason in problem for problem in problems)
    assert loaded == Settings(debounce=3)


def test_crossguard_home_holds_everything(home, monkeypatch):
    places = (folders.settings_file, folders.facts_folder, folders.reviews_folder)
    places += (folders.ledger_folder, folders.consent_folder)
    assert all(place().is_relative_to(home) for place in places)
    monkeypatch.delenv("CROSSGUARD_HOME")
    assert not any(place().is_relative_to(home) for place in places)
    assert not folders.ledger_folder().is_relative_to(folders.reviews_folder().parent)


NAMES = (
    st.sampled_from(["api_key", "base_url", "rolls", "prices", "daily_budget", "effort", "input"]) | st.text()
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()) | st.just("http://["),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=6,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.dictionaries(NAMES, JSON, max_size=4), JSON)
def test_whatever_an_editor_sends_the_workspace_gets_no_say_in_the_endpoint(machine, editor):
    own, loaded = load_settings(machine)[0].model, load_settings(machine, editor)[0].model
    assert (loaded.api_key, loaded.base_url) == (own.api_key, own.base_url)
    assert 0 <= loaded.daily_budget == own.daily_budget
