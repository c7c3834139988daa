"""What the server says to the editor, in the forms that this editor understands."""

import asyncio
import itertools
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from crossguard.review.model.providers.editor import AskEditor
from crossguard.server.lsp.prose import unlinked

_REFRESH_DELAY = 0.05
"""Seconds over which changes to many files become one message."""


class Client:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._tokens = itertools.count(1)
        self._cancellations: dict[int | str, Callable[[], object]] = {}
        self._due: set[str] = set()

    @property
    def encoding(self) -> str:
        return self._server.workspace.position_encoding or lsp.PositionEncodingKind.Utf16

    @property
    def knows_crossguard(self) -> bool:
        """It shows the status, and the text that a command returns, by itself."""
        experimental = self._server.client_capabilities.experimental
        return isinstance(experimental, dict) and experimental.get("crossguard") is True

    @property
    def setting_names(self) -> dict[str, str]:
        """What the editor calls each setting that it offers, and can open."""
        experimental = self._server.client_capabilities.experimental
        names = experimental.get("crossguardSettings") if isinstance(experimental, dict) else None
        return {name: str(label) for name, label in names.items()} if isinstance(names, dict) else {}

    @property
    def renders_markdown(self) -> bool:
        return lsp.MarkupKind.Markdown in (self.capability("text_document.hover.content_format") or ())

    @property
    def shows_documents(self) -> bool:
        return bool(self.capability("window.show_document.support"))

    def model_access(self) -> AskEditor | None:
        """The way to the editor's own models, if it has any. It may be taken from any thread."""
        experimental = self._server.client_capabilities.experimental
        if not (isinstance(experimental, dict) and experimental.get("crossguardModels") is True):
            return None
        loop = asyncio.get_running_loop()
        return lambda *request: asyncio.run_coroutine_threadsafe(self._ask_model(*request), loop)

    def capability(self, name: str) -> Any:
        value: Any = self._server.client_capabilities
        for part in name.split("."):
            value = getattr(value, part, None)
        return value

    def inform(self, text: str) -> None:
        self._server.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Info, _message(text)))

    def warn(self, text: str) -> None:
        self._server.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Warning, _message(text)))

    def ask(
        self,
        question: str,
        choices: Sequence[str],
        then: Callable[[str | None], None],
        kind: lsp.MessageType = lsp.MessageType.Info,
    ) -> None:
        actions = [lsp.MessageActionItem(choice) for choice in choices]
        params = lsp.ShowMessageRequestParams(kind, _message(question), actions)
        self._request(
            lsp.WINDOW_SHOW_MESSAGE_REQUEST, params, lambda item: then(item.title if item else None)
        )

    def show(self, location: lsp.Location, otherwise: str) -> None:
        """Opens the place, or tells it if the editor cannot."""
        if not self.shows_documents:
            return self.inform(otherwise)

        def check(result: lsp.ShowDocumentResult | None) -> None:
            if not (result and result.success):
                self.inform(otherwise)

        params = lsp.ShowDocumentParams(location.uri, take_focus=True, selection=location.range)
        return self._request(lsp.WINDOW_SHOW_DOCUMENT, params, check)

    def edit(self, uri: str, edit: lsp.TextEdit, then: Callable[[], None]) -> None:
        """`then` is called if the editor has made the edit."""
        params = lsp.ApplyWorkspaceEditParams(lsp.WorkspaceEdit({uri: [edit]}))
        self._request(
            lsp.WORKSPACE_APPLY_EDIT, params, lambda done: then() if done and done.applied else None
        )

    def publish(self, uri: str, version: int | None, diagnostics: Sequence[lsp.Diagnostic]) -> None:
        params = lsp.PublishDiagnosticsParams(uri=uri, diagnostics=diagnostics, version=version)
        self._server.text_document_publish_diagnostics(params)

    def send_status(self, status: dict[str, object]) -> None:
        if self.knows_crossguard:
            self._server.protocol.notify("crossguard/status", status)

    def open_setting(self, name: str) -> None:
        self._server.protocol.notify("crossguard/openSetting", {"name": name})

    def refresh_lenses(self) -> None:
        if self.capability("workspace.code_lens.refresh_support"):
            self._soon("lenses", lambda: self._request(lsp.WORKSPACE_CODE_LENS_REFRESH, None))

    def refresh_findings(self) -> None:
        if self.knows_crossguard:
            self._soon("findings", lambda: self._server.protocol.notify("crossguard/findingsChanged", {}))

    def read_settings(self, then: Callable[[object], None]) -> None:
        params = lsp.ConfigurationParams([lsp.ConfigurationItem(section="crossguard")])
        self._request(lsp.WORKSPACE_CONFIGURATION, params, lambda items: then(items[0] if items else None))

    def watch_files(self, pattern: str) -> None:
        if self.capability("workspace.did_change_watched_files.dynamic_registration"):
            options = lsp.DidChangeWatchedFilesRegistrationOptions([lsp.FileSystemWatcher(pattern)])
            watch = lsp.Registration("crossguard.files", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self._request(lsp.CLIENT_REGISTER_CAPABILITY, lsp.RegistrationParams([watch]))

    def start_progress(self, title: str, cancel: Callable[[], object]) -> "Progress":
        token = f"crossguard-{next(self._tokens)}"

        def send(value: object) -> None:
            self._server.progress(lsp.ProgressParams(token, value))

        def forget() -> None:
            self._cancellations.pop(token, None)

        progress = Progress(unlinked(title), send, forget)
        if self.capability("window.work_done_progress"):
            self._cancellations[token] = cancel
            created = self._server.window_work_done_progress_create(lsp.WorkDoneProgressCreateParams(token))
            created.add_done_callback(lambda reply: progress.begin() if _has_succeeded(reply) else None)
        return progress

    @contextmanager
    def progress(self, title: str, cancel: Callable[[], object]) -> Iterator["Progress"]:
        progress = self.start_progress(title, cancel)
        try:
            yield progress
        finally:
            progress.end()

    def cancel_progress(self, token: int | str) -> None:
        if cancel := self._cancellations.get(token):
            cancel()

    def _soon(self, subject: str, send: Callable[[], None]) -> None:
        def send_now() -> None:
            self._due.remove(subject)
            send()

        if subject not in self._due:
            self._due.add(subject)
            asyncio.get_running_loop().call_later(_REFRESH_DELAY, send_now)

    async def _ask_model(self, model: str, prompt: str, limit: int) -> object:
        protocol, identity = self._server.protocol, str(uuid.uuid4())
        params = {"model": model, "prompt": prompt, "limit": limit}
        try:
            return await asyncio.wrap_future(
                protocol.send_request("crossguard/askModel", params, msg_id=identity)
            )
        except JsonRpcException as error:
            return {"failure": "Unknown", "message": error.message}
        except asyncio.CancelledError:
            protocol.notify(lsp.CANCEL_REQUEST, lsp.CancelParams(identity))
            raise

    def _request(self, method: str, params: object, then: Callable[[Any], None] = lambda _: None) -> None:
        """`then` gets None if the editor answers with an error."""

        def deliver(reply: Future[Any]) -> None:
            if not reply.cancelled():
                then(reply.result() if _has_succeeded(reply) else None)

        self._server.protocol.send_request(method, params).add_done_callback(deliver)


class Progress:
    """Silent until the editor has accepted its token, which may be never, or after the work has ended."""

    def __init__(self, title: str, send: Callable[[object], None], forget: Callable[[], None]) -> None:
        self._title, self._send, self._forget = title, send, forget
        self._has_begun = self._has_ended = False
        self._message: str | None = None
        self._percentage: int | None = None

    def begin(self) -> None:
        self._has_begun = True
        self._send(
            lsp.WorkDoneProgressBegin(
                title=self._title, cancellable=True, message=self._message, percentage=self._percentage
            )
        )
        # An editor keeps a token until it has seen its end.
        if self._has_ended:
            self.end()

    def report(self, message: str, percentage: int | None = None) -> None:
        message = unlinked(message)
        if self._has_begun and message != self._message:
            self._send(lsp.WorkDoneProgressReport(message=message, percentage=percentage))
        self._message, self._percentage = message, percentage

    def count(self, done: int, total: int) -> None:
        if total:
            self.report(f"{done:,} of {total:,} files", 100 * done // total)

    def end(self) -> None:
        self._has_ended = True
        self._forget()
        if self._has_begun:
            self._send(lsp.WorkDoneProgressEnd())


def _message(text: str) -> str:
    return f"Crossguard: {unlinked(text)}"


def _has_succeeded(reply: Future[Any]) -> bool:
    return not reply.cancelled() and not isinstance(reply.exception(), JsonRpcException)
