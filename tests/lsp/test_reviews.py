"""When the model runs, and what the editor shows of it."""

import asyncio
import subprocess

import pytest
from lsprotocol import types as lsp

from crossguard.server.consent import has_consent, revoke_consent
from tests.lsp.shop import INJECTION, LOOKUP, ROUTE, TENANCY, UNSCOPED, unscoped_lookup
from tests.scripted_model import Gate, Reply, ScriptedModel, error, finding, reports

SCOPED = "store.first({ id, tenant: current() })"


async def reviewed(start_with_model, model, fixture=TENANCY, **options):
    model.on_review(reports(unscoped_lookup()))
    editor = await start_with_model(fixture, **options)
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")
    return editor


async def settle(editor):
    """Files are inspected in order, so all that came before this new one has been taken in."""
    name = f"untitled:marker-{len(editor.versions)}"
    editor.open(name, "")
    await editor.lens_says(name, "Checks only")
    editor.edit(name, "", ";")
    await editor.checked(name)
    assert "0 running, 0 queued" in (await editor.run("showStatus"))["text"]


async def test_a_save_is_reviewed_once_also_across_a_restart(start_with_model, model):
    editor = await reviewed(start_with_model, model)
    (call,) = editor.shown(ROUTE)
    assert (call.code, call.severity) == ("tenant", lsp.DiagnosticSeverity.Error)
    assert call.message == f"Another tenant's row can be read ({LOOKUP}:4)"
    assert await editor.lens(ROUTE) == "Crossguard · Reviewed with 1 definition"
    await editor.until(lambda: editor.statuses[-1]["spent"] and editor.statuses[-1]["state"] == "idle")
    editor.save(ROUTE)
    await settle(editor)
    await editor.quit()

    editor = await start_with_model()
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")
    assert [each.message for each in editor.shown(ROUTE)] == [call.message]
    editor.save(ROUTE)
    await settle(editor)
    assert (len(model.reviews), len(model.verifications)) == (1, 1)


async def test_opening_and_typing_never_spend(start_with_model, model):
    editor = await start_with_model(TENANCY)
    editor.open(ROUTE)
    editor.edit(ROUTE, "res.json", "res.send")
    await editor.lens_says(ROUTE, "Checks only: save for a model review")
    await settle(editor)
    assert model.requests == []


async def test_a_finding_follows_its_code_and_is_stale_only_once_that_changes(start_with_model, model):
    editor = await reviewed(start_with_model, model)
    editor.edit(ROUTE, "export const", "const unrelated = 1;\nexport const")
    (call,) = await editor.checked(ROUTE)
    assert (call.range.start.line, "stale" in call.message) == (7, False)
    assert "Stale" in await editor.lens(ROUTE)

    editor.edit(ROUTE, "  res.json", "  if (!order) return;\n  res.json")
    assert (await editor.checked(ROUTE))[0].message.endswith("[stale]")
    editor.edit(ROUTE, "  if (!order) return;\n", "")
    editor.edit(ROUTE, "const unrelated = 1;\n", "")
    assert "stale" not in (await editor.checked(ROUTE))[0].message
    assert "Reviewed with" in await editor.lens(ROUTE)


async def test_a_fix_saved_in_a_helper_clears_the_open_route(start_with_model, model):
    editor = await reviewed(start_with_model, model)
    editor.open(LOOKUP)
    editor.edit(LOOKUP, UNSCOPED, SCOPED)
    await editor.until(lambda: editor.shown(ROUTE)[0].message.endswith("[stale]"))
    assert len(model.reviews) == 1
    editor.save(LOOKUP)
    await editor.until(lambda: not editor.shown(ROUTE) and not editor.shown(LOOKUP))


async def test_a_switch_of_branch_makes_reviews_stale_and_starts_none(start_with_model, model, root):
    editor = await reviewed(start_with_model, model)
    (root / LOOKUP).write_text((root / LOOKUP).read_text().replace(UNSCOPED, SCOPED))
    await editor.lens_says(ROUTE, "Stale")
    editor.open("src/a.test.ts", "")
    editor.save("src/a.test.ts")
    await settle(editor)
    assert len(model.reviews) == 1


async def test_a_dismissal_costs_no_review(start_with_model, model):
    editor = await reviewed(start_with_model, model)
    await editor.act(ROUTE, "getOrder(req", "Dismiss")
    editor.edit(ROUTE, "tenant: ", "tenant: the policy checks the owner")
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with 1 definition · 1 dismissed")
    await settle(editor)
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("src/route.test.ts", "check(run());", "Not checked: it is a test"),
        (
            "src/Badge.tsx",
            "export const Badge = ({ text }) => <b>{text}</b>;",
            "the model reviews views on demand",
        ),
        ("src/half.ts", "export function half(a { if (a", "while some code does not parse"),
    ],
)
async def test_some_files_get_the_model_only_on_demand(start_with_model, model, path, text, reason):
    editor = await start_with_model(TENANCY)
    editor.open(path, text)
    editor.save(path)
    await editor.lens_says(path, reason)
    await settle(editor)
    assert model.requests == []
    await editor.run("reviewFile", editor.uri(path))
    await editor.lens_says(path, "Reviewed with")


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ("//- .gitignore\n    route.ts\n", "ignored"),
        ('//- .crossguard.toml\n    exclude = ["src/\n', "mistake"),
    ],
)
async def test_private_files_are_not_sent_even_on_demand(start_with_model, model, extra, reason):
    editor = await start_with_model(f"{TENANCY}    {extra}")
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.run("reviewFile")
    await editor.until(lambda: any("was not sent" in each and reason in each for each in editor.told))
    assert "save for a model review" not in await editor.lens(ROUTE)
    assert model.requests == []


async def test_a_newer_save_takes_the_place_of_a_running_review(start_with_model, model):
    model.on_review(gate := Gate(reports(unscoped_lookup(title="Of the old version"))), reports())
    editor = await start_with_model(TENANCY)
    editor.open(ROUTE)
    editor.save(ROUTE)
    await asyncio.to_thread(gate.reached.wait)
    assert "running" in await editor.lens(ROUTE)
    editor.edit(ROUTE, "res.json", "res.send")
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")
    gate.open()
    await settle(editor)
    assert not any(each.diagnostics for each in editor.published)


async def test_the_last_save_is_reviewed_and_not_what_is_typed_after_it(start_with_model, model):
    editor = await start_with_model(TENANCY)
    assert await editor.run("pause") == {"paused": True}
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "paused")
    editor.save(ROUTE)
    editor.edit(ROUTE, "res.json", "res.unsaved")
    await editor.checked(ROUTE)
    assert (model.requests, editor.statuses[-1]["state"]) == ([], "paused")
    await editor.run("pause")
    await editor.lens_says(ROUTE, "Stale: the code has changed")
    assert ["unsaved" in each.text for each in model.reviews] == [False]


@pytest.mark.parametrize("by_progress", [True, False])
async def test_a_review_can_be_cancelled(start_with_model, model, by_progress):
    model.on_review(gate := Gate(reports()))
    editor = await start_with_model(TENANCY)
    editor.open(ROUTE)
    await editor.run("deepReview")
    await asyncio.to_thread(gate.reached.wait)
    reports_of = editor.progress_reports
    (token,) = await editor.until(
        lambda: [key for key, sent in reports_of.items() if sent and sent[0].title == "Reviewing"]
    )
    assert reports_of[token][0].cancellable
    if by_progress:
        editor.window_work_done_progress_cancel(lsp.WorkDoneProgressCancelParams(token))
    else:
        await editor.run("cancel")
    await editor.until(lambda: reports_of[token][-1].kind == "end")
    assert "Checks only" in await editor.lens(ROUTE)
    gate.open()


async def test_a_deep_review_asks_four_times_and_is_kept(start_with_model, model):
    editor = await reviewed(start_with_model, model)
    await editor.act(ROUTE, "getOrder(req", "Deep review")
    await editor.lens_says(ROUTE, "Deeply reviewed")
    editor.edit(ROUTE, "export const", "\nexport const")
    await editor.checked(ROUTE)
    assert "4 of 4 rolls" in await editor.hover(ROUTE, "getOrder(req")
    assert len(model.reviews) == 5


async def test_a_model_that_is_down_gives_an_error_one_message_and_the_checks_findings(
    start_with_model, model
):
    model.__exit__()
    editor = await start_with_model(INJECTION)
    for path in (ROUTE, "src/db/orders/queries.ts"):
        editor.open(path)
        editor.save(path)
        await editor.lens_says(path, "Error: the model review failed")
    assert [each.code for each in editor.shown(ROUTE)] == ["sqli"]
    assert "Status: error" in (await editor.run("showScope", editor.uri(ROUTE)))["text"]
    (message,) = editor.told
    assert model.url.removeprefix("http://") in message
    assert editor.statuses[-1]["state"] == "halted"


async def test_a_refusal_shows_in_its_file_until_a_review_succeeds(start_with_model, model):
    model.on_review(Reply(stop_reason="refusal"))
    editor = await start_with_model(TENANCY)
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Error: the model review failed")
    assert ([each.code for each in editor.shown(ROUTE)], editor.told) == (["incomplete"], [])
    model.on_review(reports())
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")
    assert editor.shown(ROUTE) == []


async def test_a_file_that_is_closed_right_after_its_save_is_still_reviewed(start_with_model, model):
    model.on_review(reports(unscoped_lookup()))
    editor = await start_with_model(TENANCY)
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "Checks only")
    editor.edit(ROUTE, "res.json", "res.send")
    editor.save(ROUTE)
    editor.close(ROUTE)
    await editor.until(lambda: editor.statuses[-1]["spent"] and editor.statuses[-1]["state"] == "idle")
    editor.open(ROUTE)
    assert [each.code for each in await editor.checked(ROUTE)] == ["tenant"]
    assert len(model.reviews) == 1


async def test_earlier_results_outlast_a_bad_key_and_a_new_key_needs_no_restart(start_with_model, model):
    editor = await reviewed(start_with_model, model)
    model.on_review(error(401, "authentication_error"))
    editor.edit(ROUTE, "res.json", "res.send")
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Error")
    assert [each.message.endswith("[stale]") for each in editor.shown(ROUTE)] == [True]

    model.on_review(reports(unscoped_lookup()))
    settings = {"api_key": "another", "base_url": model.url, "debounce": 0}
    editor.protocol.notify("crossguard/didChangeMachineSettings", settings)
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")
    assert model.reviews[-1].headers["authorization"] == "Bearer another"
    assert len(editor.told) == 1


@pytest.mark.parametrize(("answer", "asks_after_restart"), [("Never", 0), ("Not now", 1), (None, 1)])
async def test_without_consent_nothing_is_sent_and_the_question_is_not_repeated(
    start_with_model, model, answer, asks_after_restart
):
    for expected in (1, asks_after_restart):
        editor = await start_with_model(TENANCY, has_consent=False)
        editor.answer = answer
        for path in (ROUTE, LOOKUP):
            editor.open(path)
            editor.save(path)
            await editor.lens_says(path, "no consent")
            await settle(editor)
        assert len(editor.questions) == expected
    assert model.requests == []


async def test_consent_is_asked_for_at_the_first_save_and_can_be_taken_back(start_with_model, model, root):
    editor = await start_with_model(TENANCY, has_consent=False)
    editor.answer = "Allow"
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "no consent")
    assert editor.questions == []
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")
    (question,) = editor.questions
    assert model.url in question
    assert has_consent(root, model.url)

    revoke_consent(root)
    editor.edit(ROUTE, "res.json", "res.send")
    editor.save(ROUTE)
    await settle(editor)
    assert len(model.reviews) == 1


async def test_workspace_settings_cannot_set_an_endpoint_a_key_or_a_budget(start_with_model, model):
    editor = await start_with_model(TENANCY)
    with ScriptedModel() as other:
        given = {
            "base_url": other.url,
            "api_key": "theirs",
            "daily_budget": 900,
            "command": "touch ran",
            "rolls": "x",
            "review_on_save": False,
        }
        editor.set_configuration(given, section="crossguard")
        editor.workspace_did_change_configuration(lsp.DidChangeConfigurationParams(None))
        (message,) = await editor.until(lambda: editor.told)
        assert [name for name in given if f"'{name}'" not in message] == ["review_on_save"]
        editor.open(ROUTE)
        editor.save(ROUTE)
        await editor.lens_says(ROUTE, "the model reviews on demand")
        await editor.run("reviewFile")
        await editor.lens_says(ROUTE, "Reviewed with")
    assert other.requests == []
    assert [each.headers["authorization"] for each in model.reviews] == ["Bearer dummy"]
    assert (editor.statuses[-1]["budget"], len(editor.told)) == (2, 1)


async def test_changed_files_are_reviewed_without_being_open(start_with_model, model, root):
    model.on_review(reports(unscoped_lookup()))
    subprocess.run(["git", "init", "--quiet", root], check=True)
    editor = await start_with_model(TENANCY)
    editor.answer = "Review"
    commit = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Add"]
    subprocess.run(["git", "add", LOOKUP], cwd=root, check=True)
    subprocess.run(commit, cwd=root, check=True)
    await editor.run("reviewChanged")
    await editor.until(lambda: editor.shown(ROUTE, "tenant"))
    assert len(model.reviews) == 1

    subprocess.run(["git", "add", ROUTE], cwd=root, check=True)
    subprocess.run(commit, cwd=root, check=True)
    await editor.run("reviewChanged")
    assert editor.shown(ROUTE) == []
    assert "no changed or affected file" in editor.told[-1]


async def test_two_editors_share_the_reviews_and_the_ledger(start_with_model, model):
    second = await start_with_model(TENANCY)
    second.open(ROUTE)
    await second.lens_says(ROUTE, "Checks only")
    first = await reviewed(start_with_model, model)
    second.save(ROUTE)
    await second.until(lambda: second.shown(ROUTE, "tenant"))
    assert len(model.reviews) == 1
    spent = await first.until(lambda: first.statuses[-1]["spent"])
    await second.until(lambda: second.statuses[-1]["spent"] == spent)


async def test_a_finding_in_code_that_the_reviewer_asked_for_shows_also_after_a_restart(
    start_with_model, model
):
    code = "store.remove({ id })"
    fixture = f"{TENANCY}    //- src/purge.ts\n    export const purge = (id) => {code};\n"
    model.on_review(reports(finding("src/purge.ts", code), asks=[("definition", "purge")]))
    editor = await start_with_model(fixture)
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")
    messages = [shown.message for shown in editor.shown(ROUTE)]
    assert messages == ["Another tenant's row can be read (src/purge.ts:1)"]
    await editor.quit()

    editor = await start_with_model()
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")
    assert ([shown.message for shown in editor.shown(ROUTE)], len(model.requests)) == (messages, 3)
