"""Fixes as code actions: one edit across files, which the editor previews and one undo takes back."""

import asyncio
import itertools
from collections.abc import Sequence
from contextlib import suppress

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from crossguard.review.findings import Place
from crossguard.review.fixes.mender import Declined, Fix
from crossguard.review.fixes.patch import Patch
from crossguard.review.fixes.proposals import may_have_fix
from crossguard.server.lsp.client import Client
from crossguard.server.lsp.diagnostics import finding_diagnostic
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.marks import marks_in
from crossguard.server.lsp.prose import one_line
from crossguard.server.saved_files import Refused, SavedFile

_PATIENCE, _PATIENCE_WHILE_INDEXING = 10, 1
"""Seconds after which the other actions are given alone. A search that has begun goes on."""
_REMEMBERED = 64
_ANNOTATION = "crossguard.fix"


class QuickFixes:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._numbers = itertools.count(1)
        self._offered: dict[int, tuple[Folder, Fix]] = {}

    async def actions(self, folder: Folder, path: str, selection: lsp.Range) -> list[lsp.CodeAction]:
        marks = [
            mark
            for mark in marks_in(folder, path)
            if may_have_fix(mark.finding)
            and mark.range.start.line <= selection.end.line
            and selection.start.line <= mark.range.end.line
        ]
        diagnostics = [finding_diagnostic(folder, mark) for mark in marks]
        answers = [asyncio.wrap_future(folder.analysis.fixes.ask(mark.finding)) for mark in marks]
        # If the editor cancels the request, as it does at each keystroke, this cancels the searches too.
        with suppress(TimeoutError):
            await asyncio.wait_for(
                asyncio.gather(*answers), _PATIENCE if folder.is_indexed else _PATIENCE_WHILE_INDEXING
            )
        found: dict[object, lsp.CodeAction] = {}
        for diagnostic, answer in zip(diagnostics, answers, strict=True):
            outcome = None if answer.cancelled() else answer.result()
            if outcome and (action := self._action(folder, outcome)):
                action.diagnostics = [diagnostic]
                found.setdefault(outcome.patches if isinstance(outcome, Fix) else outcome.reason, action)
        return list(found.values())

    def resolve(self, action: lsp.CodeAction) -> lsp.CodeAction:
        """The edit is made up only now, so that one for text which has changed since is refused."""
        number = action.data.get("fix") if isinstance(action.data, dict) else None
        if not isinstance(number, int):
            return action
        try:
            if number not in self._offered:
                raise Refused("This fix is no longer on offer.")
            action.edit = self._edit(*self._offered[number])
        except Refused as refusal:
            self._client.warn(message := f"{refusal} Ask for the fix again.")
            raise JsonRpcException(message, lsp.LSPErrorCodes.ContentModified) from None
        return action

    def _action(self, folder: Folder, outcome: Fix | Declined) -> lsp.CodeAction | None:
        supports = self._client.capability("text_document.code_action")
        if isinstance(outcome, Declined):
            reason = lsp.CodeActionDisabled(one_line(f"No fix: {outcome.reason}."))
            action = lsp.CodeAction("Fix this finding", lsp.CodeActionKind.QuickFix, disabled=reason)
            return action if supports.disabled_support else None
        label = "Preview" if outcome.is_decision else "Fix"
        title = one_line(f"{label}: {outcome.title} (reviewed again, no test run)")
        action = lsp.CodeAction(title, lsp.CodeActionKind.QuickFix)
        try:
            edit = self._edit(folder, outcome)
        except Refused:
            return None
        if (
            supports.data_support
            and supports.resolve_support
            and "edit" in supports.resolve_support.properties
        ):
            action.data = {"fix": (number := next(self._numbers))}
            self._offered[number] = folder, outcome
            self._offered.pop(number - _REMEMBERED, None)
        else:
            action.edit = edit
        return action

    def _edit(self, folder: Folder, fix: Fix) -> lsp.WorkspaceEdit:
        supports = self._client.capability("workspace.workspace_edit")
        edits = {patch.path: _text_edits(folder, patch) for patch in fix.patches}
        if not (supports and supports.document_changes):
            return lsp.WorkspaceEdit({folder.uri_of(path): own for path, own in edits.items()})
        is_previewed = supports.change_annotation_support is not None
        changes = [
            lsp.TextDocumentEdit(
                lsp.OptionalVersionedTextDocumentIdentifier(
                    folder.uri_of(path), buffer.version if (buffer := folder.buffers.get(path)) else None
                ),
                _annotated(own) if is_previewed else own,
            )
            for path, own in edits.items()
        ]
        description = one_line(" ".join(["It passed a second review. No test was run.", *fix.notes]))
        annotation = lsp.ChangeAnnotation(
            one_line(fix.title), needs_confirmation=True, description=description
        )
        return lsp.WorkspaceEdit(
            document_changes=changes, change_annotations={_ANNOTATION: annotation} if is_previewed else None
        )


def _text_edits(folder: Folder, patch: Patch) -> list[lsp.TextEdit]:
    buffer, line_end, source = folder.buffers.get(patch.path), "\n", None
    with suppress(Refused):
        saved = SavedFile.read(folder.root, patch.path)
        line_end, source = saved.line_end(), saved.source
    if (buffer.source if buffer else source) != patch.before:
        raise Refused(f"{patch.path} has changed since the fix was reviewed.")
    return [
        lsp.TextEdit(
            folder.locate(Place.of(patch.before, edit.start, edit.end), {patch.path: patch.before}).range,
            edit.text.replace("\n", line_end),
        )
        for edit in patch.edits
    ]


def _annotated(edits: Sequence[lsp.TextEdit]) -> list[lsp.AnnotatedTextEdit]:
    return [
        lsp.AnnotatedTextEdit(annotation_id=_ANNOTATION, range=edit.range, new_text=edit.new_text)
        for edit in edits
    ]
