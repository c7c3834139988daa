"""What the editor gets before the index is whole."""

import time
from functools import partial

import pytest
from lsprotocol import types as lsp

from crossguard.resolver.workspace import Workspace
from tests.lsp.shop import INJECTION, ROUTE


def hold_index_back(release):
    index = Workspace.index
    Workspace.index = lambda *given: index(*given) if release.exists() else time.sleep(0.01)


@pytest.fixture
def release(tmp_path):
    """The index makes no progress until this file exists."""
    return tmp_path / "release"


@pytest.fixture
async def editor(start_with_model, release):
    editor = await start_with_model(INJECTION, prepare=partial(hold_index_back, release))
    editor.open(ROUTE)
    await editor.until(lambda: any(editor.progress_reports.values()))
    return editor


async def test_the_open_file_is_answered_at_once_and_its_review_waits(editor, model, release):
    editor.save(ROUTE)
    assert [each.code for each in await editor.checked(ROUTE)] == ["sqli"]
    assert "queries.ts:5" in await editor.hover(ROUTE, '"@db"')
    assert (await editor.lens(ROUTE)).endswith("still indexing")
    assert (editor.statuses[-1]["state"], model.requests) == ("indexing", [])
    release.touch()
    await editor.lens_says(ROUTE, "Reviewed with")


async def test_indexing_can_be_cancelled_and_resumes_for_a_review(editor, release):
    ((token, reports),) = editor.progress_reports.items()
    assert (reports[0].title, reports[0].cancellable) == ("Indexing shop", True)
    editor.window_work_done_progress_cancel(lsp.WorkDoneProgressCancelParams(token))
    lens = await editor.lens_says(ROUTE, "callers not searched")
    assert ("on demand" in lens, reports[-1].kind) == (True, "end")
    release.touch()
    await editor.run("reviewFile")
    assert "callers" not in await editor.lens_says(ROUTE, "Reviewed with")
