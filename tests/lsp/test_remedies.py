"""What stops a review in the editor is told with a remedy, and the remedy works."""

import asyncio
import subprocess

import pytest

from crossguard.server.consent import grant_consent, has_consent, revoke_consent
from crossguard.server.lsp.remedies import OPEN_SETTING
from tests.fixture import write_files
from tests.lsp.editor import full_capabilities
from tests.lsp.shop import INJECTION, LOOKUP, QUERIES, ROUTE, TENANCY, UNSCOPED
from tests.lsp.test_reviews import reviewed, settle
from tests.scripted_model import Gate, Reply, error, reports


def git(root, *arguments):
    subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)


def change_settings(editor, model, **settings):
    usual = {"api_key": "dummy", "base_url": model.url, "debounce": 0, "review_interval": 3600}
    editor.protocol.notify("crossguard/didChangeMachineSettings", usual | settings)


@pytest.mark.parametrize("rule", [".gitignore", ".git/info/exclude", "src/.crossguard.toml"])
@pytest.mark.parametrize("name", ["route.ts", "lookup.ts"])
async def test_a_queued_review_is_not_sent_once_its_code_is_private(
    start_with_model, model, root, rule, name
):
    git(root, "init")
    editor = await start_with_model(TENANCY)
    await editor.run("pause")
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Model review paused")
    (root / rule).write_text(f'exclude = "{name}"' if rule.endswith("toml") else name)
    await editor.run("pause")

    async def is_over():
        return "0 running, 0 queued" in (await editor.run("showStatus"))["text"]

    await editor.until(is_over)
    assert model.requests == []


async def test_a_tracked_file_that_an_ignore_file_matches_is_checked_and_not_sent(
    start_with_model, model, root
):
    write_files(root, f"{INJECTION}    //- .gitignore\n    orders/\n")
    git(root, "init")
    git(root, "add", "--force", ".")
    editor = await start_with_model()
    for path, words in ((QUERIES, "not sent, as it is ignored"), (ROUTE, "Reviewed with")):
        editor.open(path)
        editor.save(path)
        await editor.lens_says(path, words)
        await editor.until(lambda path=path: editor.shown(path, "sqli"))
    assert ["SELECT" in request.text.rpartition("# Target")[2] for request in model.requests] == [False]


async def test_a_packages_exclusion_takes_effect_when_it_is_written(start_with_model, model, root):
    editor = await start_with_model(TENANCY)
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "save for a model review")
    (root / "src/.crossguard.toml").write_text('exclude = "lookup.ts"')
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "1 unseen")
    await editor.lens_says(ROUTE, "Reviewed with")
    assert [UNSCOPED in request.text for request in model.requests] == [False]


async def test_a_pause_outlasts_the_editor_and_so_does_its_end(start_with_model, model):
    await (await start_with_model(TENANCY)).run("pause")
    editor = await start_with_model()
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Model review paused")
    assert model.requests == []
    assert await editor.run("pause") == {"paused": False}
    editor = await start_with_model()
    await editor.until(lambda: editor.statuses and editor.statuses[-1]["state"] == "idle")


@pytest.mark.parametrize(
    ("name", "wrong", "reply"), [("api_key", "wrong", error(401)), ("daily_budget", 0.01, reports())]
)
async def test_a_halt_names_the_editors_setting_and_a_button_opens_it(start, model, root, name, wrong, reply):
    capabilities = full_capabilities()
    capabilities.experimental["crossguardSettings"] = {name: "the setting in force"}
    grant_consent(root, model.url)
    model.on_review(reply, reports())
    editor = await start(TENANCY, capabilities=capabilities)
    change_settings(editor, model, **{name: wrong})
    editor.answer = OPEN_SETTING
    editor.open(ROUTE)
    editor.save(ROUTE)
    assert await editor.until(lambda: editor.opened_settings) == [{"name": name}]
    assert "the setting in force" in editor.questions[0]

    change_settings(editor, model)
    await editor.lens_says(ROUTE, "save for a model review")
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")


async def test_the_button_opens_the_file_if_that_is_in_force(start, model, root, home):
    capabilities = full_capabilities()
    capabilities.experimental["crossguardSettings"] = {"daily_budget": "the editor's"}
    (home / "settings.toml").write_text("daily_budget = 0")
    grant_consent(root, model.url)
    editor = await start(TENANCY, capabilities=capabilities)
    change_settings(editor, model)
    editor.answer = OPEN_SETTING
    editor.open(ROUTE)
    editor.save(ROUTE)
    (shown,) = await editor.until(lambda: editor.shown_documents)
    assert shown.uri == (home / "settings.toml").as_uri() and str(home) in editor.questions[0]


async def test_a_failures_row_goes_with_its_cause_and_the_next_save_does_not_wait(start_with_model, model):
    model.on_review(Reply("{", "max_tokens"), reports())
    editor = await start_with_model(TENANCY, review_interval=3600)
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.until(lambda: editor.shown(ROUTE, "incomplete"))
    change_settings(editor, model, max_output_tokens=32_000)
    await editor.until(lambda: not editor.shown(ROUTE))
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")


@pytest.mark.parametrize("budget", [2, 0.4])
async def test_after_a_hang_and_a_cancel_the_next_review_starts_at_once(start_with_model, model, budget):
    model.on_review(gate := Gate(reports(), patience=None), reports())
    editor = await start_with_model(TENANCY, daily_budget=budget)
    editor.open(ROUTE)
    await editor.run("reviewFile")
    await asyncio.to_thread(gate.reached.wait)
    await editor.run("cancel")
    await editor.run("reviewFile")
    await editor.lens_says(ROUTE, "Reviewed with")
    gate.open()


async def test_changed_files_that_were_not_reviewed_keep_a_mark(start_with_model, model, root):
    git(root, "init")
    model.on_review(error(429, retry_after="3600"))
    editor = await start_with_model(TENANCY)
    editor.answer = "Review"
    await editor.run("reviewChanged")

    def are_marked(words):
        return all(words in str(editor.shown(path, "incomplete")) for path in (ROUTE, LOOKUP))

    await editor.until(lambda: are_marked("429"))
    change_settings(editor, model, api_key="another")
    await editor.until(lambda: are_marked("has not reviewed"))
    model.on_review(reports())
    await editor.run("reviewChanged")
    await editor.until(lambda: not editor.shown(ROUTE) and not editor.shown(LOOKUP))


async def test_a_question_that_is_out_of_sight_is_asked_again_on_demand(start_with_model, model):
    editor = await start_with_model(TENANCY, has_consent=False)
    editor.answer = first = asyncio.Future()
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.until(lambda: editor.questions)
    editor.answer = second = asyncio.Future()
    await editor.run("reviewFile")
    await editor.until(lambda: len(editor.questions) == 2)
    first.set_result(None)
    assert "waiting for your consent" in await editor.lens(ROUTE)
    second.set_result("Allow")
    await editor.lens_says(ROUTE, "Reviewed with")


async def test_commands_give_and_withdraw_consent(start_with_model, model, root):
    editor = await start_with_model(TENANCY, has_consent=False)
    await editor.run("giveConsent")
    assert has_consent(root, model.url) and "$2.00 a day" in editor.told[0]
    await editor.run("withdrawConsent")
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "no consent")
    await settle(editor)
    assert (has_consent(root, model.url), editor.questions, model.requests) == (False, [], [])


async def test_a_review_that_lost_its_consent_midway_fails_until_that_is_back(start_with_model, model, root):
    model.on_review(lambda request: (revoke_consent(root), error(500))[1])
    editor = await start_with_model(TENANCY)
    editor.open(ROUTE)
    editor.save(ROUTE)
    (row,) = await editor.until(lambda: editor.shown(ROUTE))
    assert ("no consent" in row.message, len(model.requests)) == (True, 1)
    await editor.run("giveConsent")
    await editor.until(lambda: not editor.shown(ROUTE))


async def test_where_tokens_are_the_cap_they_are_asked_for_and_shown(start_with_model, model):
    editor = await start_with_model(TENANCY, has_consent=False, model="local")
    editor.answer = "Allow"
    editor.open(ROUTE)
    editor.save(ROUTE)
    spent = await editor.until(
        lambda: (
            editor.statuses and editor.statuses[-1]["state"] == "idle" and editor.statuses[-1]["spent_tokens"]
        )
    )
    assert "at most 2,000,000 tokens a day" in editor.questions[0]
    assert editor.statuses[-1]["token_budget"] == 2_000_000 > spent
    report = (await editor.run("showStatus"))["text"]
    assert "of 2,000,000 tokens" in report and "$" not in report


@pytest.mark.parametrize("change", [{"model": "claude-haiku-5-5"}, {"effort": "high"}])
async def test_a_review_by_another_model_is_stale(start_with_model, model, change):
    editor = await reviewed(start_with_model, model)
    editor.protocol.notify(
        "crossguard/didChangeMachineSettings", {"api_key": "dummy", "base_url": model.url} | change
    )
    await editor.lens_says(ROUTE, "Stale: the model has changed")
    assert editor.shown(ROUTE, "tenant")
    change_settings(editor, model)
    await editor.lens_says(ROUTE, "Reviewed with")
    assert len(model.reviews) == 1
