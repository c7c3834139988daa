"""Reviews by a model of the editor: the server sends its request to the client."""

import asyncio

import pytest
from pygls.exceptions import JsonRpcException

from crossguard.server.consent import grant_consent
from tests.lsp.editor import full_capabilities
from tests.lsp.shop import ROUTE, TENANCY, unscoped_lookup
from tests.scripted_model import NOTHING, reports


@pytest.fixture
def reviewing(start, root):
    async def review(reply, has_consent=True, **settings):
        if has_consent:
            grant_consent(root, "editor://copilot")
        capabilities = full_capabilities()
        capabilities.experimental["crossguardModels"] = True
        settings = {"provider": "editor", "model": "copilot/claude-sonnet-5-6"} | settings
        editor = await start(TENANCY, settings=settings, capabilities=capabilities)
        editor.model = reply
        editor.open(ROUTE)
        await editor.run("reviewFile", editor.uri(ROUTE))
        return editor

    return review


def told(editor, words):
    return editor.until(lambda: [shown for shown in editor.messages if words in shown.message])


async def test_a_review_is_verified_and_counted_in_tokens(reviewing, model):
    model.on_review(reports(unscoped_lookup()))
    editor = await reviewing(lambda prompt: {"text": model.answer_prompt(prompt).text})
    await editor.lens_says(ROUTE, "Reviewed with")
    assert [shown.code for shown in editor.shown(ROUTE)] == ["tenant"]
    assert (len(model.reviews), len(model.verifications)) == (1, 1)
    await editor.until(lambda: editor.statuses[-1]["spent_tokens"])
    assert editor.statuses[-1]["spent"] == 0


async def test_it_needs_consent_too(reviewing):
    editor = await reviewing(lambda _: {"text": NOTHING}, has_consent=False)
    await editor.until(lambda: editor.questions)
    assert "editor://copilot" in editor.questions[0] and editor.prompts == []


async def test_the_token_cap_holds(reviewing):
    editor = await reviewing(lambda _: {"text": NOTHING}, daily_tokens=100)
    await told(editor, "100 tokens is too small")
    assert editor.prompts == []


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ({"failure": "NotFound"}, "Choose a Model"),
        ({"failure": "NoPermissions"}, "does not let Crossguard use"),
        ({"failure": "Blocked", "message": "Quota used up"}, "(Quota used up)"),
        ({"text": NOTHING, "failure": "Unknown", "message": "Too long"}, "ended in an error: Too long"),
        ({"text": "Sorry, I can't assist with that."}, "not valid JSON"),
        ({"text": NOTHING + " " * 600_000}, "too large"),
        ({"text": NOTHING + " " * 48_000}, "cut at the limit on output"),
        ({"text": 7}, "malformed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_failure_is_told_and_is_no_review(reviewing, reply, words):
    editor = await reviewing(lambda _: reply)
    await told(editor, words)
    assert "Reviewed with" not in await editor.lens(ROUTE) and len(editor.prompts) == 1


async def test_an_error_of_the_protocol_is_told(reviewing):
    def fail(_):
        raise JsonRpcException("No handler", -32000)

    assert await told(await reviewing(fail), "ended in an error: No handler")


async def test_a_cancelled_review_cancels_the_request(reviewing):
    reply = asyncio.Future()
    editor = await reviewing(lambda _: reply)
    await editor.until(lambda: editor.prompts)
    await editor.run("cancel")
    await asyncio.wait([reply], timeout=60)
    assert reply.cancelled()


async def test_an_editor_without_models_says_so(start):
    editor = await start(TENANCY, settings={"provider": "editor", "model": "copilot/m"})
    editor.open(ROUTE)
    await editor.run("reviewFile", editor.uri(ROUTE))
    assert await told(editor, "only reviews in VS Code")
