import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from crossguard.server.lsp.positions import width
from tests.cli.driver import CALL, UNSAFE
from tests.lsp.editor import full_capabilities

BOUND = "pool.query(`SELECT title FROM books WHERE shelf = $1`, [String(shelf)])"


def previewing():
    capabilities = full_capabilities()
    capabilities.text_document.code_action.disabled_support = True
    capabilities.workspace.workspace_edit = lsp.WorkspaceEditClientCapabilities(
        document_changes=True, change_annotation_support=lsp.ChangeAnnotationsSupportOptions()
    )
    return capabilities


async def offer(editor, file, code):
    """A search that takes long is left out of one answer, and is in a later one."""
    await editor.until(lambda: editor.shown(file))
    await editor.lens_says(file, "Crossguard")
    for _ in range(10):
        if found := [action for action in await editor.actions(file, code) if action.title.startswith("Fix")]:
            (action,) = found
            return action
    raise AssertionError("No fix is offered.")


def applied(text, edits):
    def offset(position):
        *before, line = text.split("\n")[: position.line + 1]
        column = next(n for n in range(len(line) + 1) if width(line[:n], "utf-16") == position.character)
        return sum(len(earlier) + 1 for earlier in before) + column

    for edit in reversed(edits):
        text = text[: offset(edit.range.start)] + edit.new_text + text[offset(edit.range.end) :]
    return text


async def test_the_fix_at_a_call_previews_an_edit_of_the_closed_file_that_holds_the_defect(start, root):
    editor = await start(UNSAFE, capabilities=previewing())
    saved = (root / "src/books.ts").read_text()
    editor.open("src/route.ts")
    action = await offer(editor, "src/route.ts", CALL)
    assert action.title == "Fix: Bind the value in the query (reviewed again, no test run)"
    edit = (await editor.code_action_resolve_async(action)).edit
    (change,) = edit.document_changes
    assert (change.text_document.uri, change.text_document.version) == (editor.uri("src/books.ts"), None)
    (annotation,) = (edit.change_annotations[name] for name in {own.annotation_id for own in change.edits})
    assert annotation.needs_confirmation
    assert "No test was run" in annotation.description
    assert BOUND in applied(saved, change.edits)
    assert (root / "src/books.ts").read_text() == saved
    assert await editor.checked("src/route.ts")

    editor.open("src/books.ts", applied(saved, change.edits))
    await editor.until(lambda: not editor.shown("src/route.ts"))


async def test_an_unsaved_buffer_is_what_is_mended_and_stays_what_is_reviewed(start, root):
    editor = await start(UNSAFE, capabilities=previewing())
    typed = "\ufeff" + (root / "src/books.ts").read_text().replace("  return", "\n  /* 😀 */ return")
    editor.open("src/books.ts", typed := typed.replace("\n", "\r\n"))
    action = await offer(editor, "src/books.ts", "pool.query")
    (change,) = (await editor.code_action_resolve_async(action)).edit.document_changes
    assert change.text_document.version == 1
    assert f"\r\n  /* 😀 */ return {BOUND};\r\n" in applied(typed, change.edits)
    assert (await offer(editor, "src/books.ts", "pool.query")).title == action.title


@pytest.mark.parametrize("is_open", [True, False])
async def test_a_fix_for_text_that_has_changed_since_is_refused(start, root, is_open):
    editor = await start(UNSAFE, capabilities=previewing())
    editor.open("src/route.ts")
    action = await offer(editor, "src/route.ts", CALL)
    changed = "\n" + (root / "src/books.ts").read_text()
    editor.open("src/books.ts", changed) if is_open else (root / "src/books.ts").write_text(changed)
    with pytest.raises(JsonRpcException, match=r"src/books\.ts has changed since the fix was reviewed"):
        await editor.code_action_resolve_async(action)
    await editor.until(lambda: editor.told and editor.log_messages)
    assert editor.told[0].endswith(editor.log_messages.pop().message)


async def test_a_plain_client_gets_the_edit_at_once(start, root):
    capabilities = full_capabilities()
    capabilities.text_document.code_action.resolve_support = None
    capabilities.workspace.workspace_edit = None
    editor = await start(UNSAFE, capabilities=capabilities)
    editor.open("src/route.ts")
    edits = (await offer(editor, "src/route.ts", CALL)).edit.changes[editor.uri("src/books.ts")]
    assert BOUND in applied((root / "src/books.ts").read_text(), edits)


async def test_a_mend_that_needs_a_decision_is_explained(start):
    editor = await start(UNSAFE.replace("WHERE shelf =", "ORDER BY"), capabilities=previewing())
    editor.open("src/route.ts")
    action = await offer(editor, "src/route.ts", CALL)
    assert (action.edit, action.data) == (None, None)
    assert action.disabled.reason.startswith("No fix: `shelf` stands in ORDER BY")
