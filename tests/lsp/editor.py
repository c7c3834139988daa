"""An editor for the end-to-end tests: pytest-lsp's client on a real `crossguard serve`."""

import asyncio
import inspect
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from lsprotocol import converters
from lsprotocol import types as lsp
from pytest_lsp import LanguageClient, client_capabilities
from pytest_lsp.client import register_lsp_features

from crossguard.server.lsp.positions import width
from tests.lsp.forks import fork_server

SERVER = [str(Path(sys.executable).with_name("crossguard")), "serve", "--stdio"]
PATIENCE = 60
"""Seconds after which a test gives up waiting. No passing test waits for it."""


def full_capabilities():
    capabilities = client_capabilities("neovim@v0.11.0")
    capabilities.general.position_encodings = ["utf-16"]
    capabilities.experimental = {"crossguard": True}
    capabilities.workspace.code_lens = lsp.CodeLensWorkspaceClientCapabilities(refresh_support=True)
    capabilities.workspace.did_change_watched_files.dynamic_registration = True
    return capabilities


@cache
def _converter():
    """lsprotocol takes every code action that has a command for a bare command."""

    def structure(action, _):
        is_bare = isinstance(action.get("command"), str)
        return converter.structure(action, lsp.Command if is_bare else lsp.CodeAction)

    converter = converters.get_converter()
    converter.register_structure_hook(lsp.Command | lsp.CodeAction, structure)
    return converter


class Editor(LanguageClient):
    """Files are named by their path under `root`, or by a URI."""

    def __init__(self, root):
        super().__init__(converter_factory=_converter)
        self.root = root
        self.texts, self.versions = {}, {}
        self.published, self.statuses, self.questions, self.registrations = [], [], [], []
        self.opened_settings = []
        self.answer = None
        """The title that the user picks when asked, or a future of it."""
        self.prompts, self.model = [], None
        """The editor's own model: a function from a prompt to the reply, or to a future of it."""
        self._news = asyncio.Event()

        async def ask_model(params):
            self.prompts.append(params["prompt"])
            self._news.set()
            reply = self.model(params["prompt"])
            return await reply if inspect.isawaitable(reply) else reply

        async def choose(params):
            return await self._choose(params)

        handlers = {
            lsp.CLIENT_REGISTER_CAPABILITY: lambda params: self.registrations.extend(params.registrations),
            lsp.WORKSPACE_CODE_LENS_REFRESH: lambda _: None,
            lsp.WINDOW_SHOW_MESSAGE_REQUEST: choose,
            lsp.WORKSPACE_APPLY_EDIT: lambda params: self._apply(params.edit),
            "crossguard/askModel": ask_model,
            "crossguard/findingsChanged": lambda _: None,
            "crossguard/openSetting": lambda params: self.opened_settings.append(params),
            "crossguard/status": lambda params: self.statuses.append(params),
        }
        register_lsp_features(self)
        register_lsp_features(self, handlers)
        handle = self.protocol.handle_message

        def handle_and_wake(message):
            handle(message)
            if getattr(message, "method", None) == lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS:
                self.published.append(message.params)
            if hasattr(message, "method"):
                self._news.set()

        self.protocol.handle_message = handle_and_wake

    async def start(self, settings=None, capabilities=None, folders=None, command=None, prepare=None):
        """Without a command the server is forked."""
        if command:
            await self.start_io(*command)
            self.process = self._server
        else:
            self.process, address = fork_server(prepare)
            await self.start_tcp(*address)
        folders = [self.root] if folders is None else folders
        result = await self.initialize_session(
            lsp.InitializeParams(
                capabilities=capabilities or full_capabilities(),
                workspace_folders=[lsp.WorkspaceFolder(each.as_uri(), each.name) for each in folders],
                initialization_options=settings,
            )
        )
        self.encoding = result.capabilities.position_encoding

    async def quit(self):
        if not self.stopped:
            await asyncio.wait_for(self.shutdown_session(), PATIENCE)
            # A socket, unlike a pipe, is reset if the server ends before it has read everything.
            with suppress(ConnectionError):
                await self.stop()
            self.protocol.writer.close()

    def uri(self, file):
        return file if file.startswith(("file:", "untitled:", "git:")) else (self.root / file).as_uri()

    def open(self, file, text=None, language="typescript"):
        text = self.texts[file] = (self.root / file).read_bytes().decode() if text is None else text
        version = self.versions[file] = self.versions.get(file, 0) + 1
        document = lsp.TextDocumentItem(self.uri(file), language, version, text)
        self.text_document_did_open(lsp.DidOpenTextDocumentParams(document))

    def edit(self, file, old, new):
        assert old in self.texts[file]
        self.texts[file] = self.texts[file].replace(old, new, 1)
        self.versions[file] += 1
        document = lsp.VersionedTextDocumentIdentifier(self.versions[file], self.uri(file))
        change = lsp.TextDocumentContentChangeWholeDocument(self.texts[file])
        self.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    def save(self, file):
        (self.root / file).write_bytes(self.texts[file].encode())
        self.announce_save(file)

    def announce_save(self, file):
        self.text_document_did_save(lsp.DidSaveTextDocumentParams(self._document(file)))

    def close(self, file):
        self.text_document_did_close(lsp.DidCloseTextDocumentParams(self._document(file)))

    async def until(self, condition):
        """Returns the first truthy value of `condition`, which is asked again after each message."""
        try:
            async with asyncio.timeout(PATIENCE):
                while True:
                    self._news.clear()
                    value = condition()
                    if value := await value if inspect.isawaitable(value) else value:
                        return value
                    await self._news.wait()
        except TimeoutError:
            shown = {uri: [each.message for each in found] for uri, found in self.diagnostics.items()}
            raise AssertionError(f"Still waiting. {shown} {self.told} {self.statuses[-1:]}") from None

    async def checked(self, file):
        """The file's diagnostics for its latest version, which come before its lens."""
        await self.lens(file)
        return self.shown(file)

    async def lens_says(self, file, words):
        async def matching():
            title = await self.lens(file)
            return title if words in title and "still indexing" not in title else None

        return await self.until(matching)

    def shown(self, file, code=None):
        return [each for each in self.diagnostics.get(self.uri(file), ()) if code in (None, each.code)]

    @property
    def told(self):
        return [each.message for each in self.messages]

    def position(self, file, code):
        *lines, before = self.texts[file].partition(code)[0].split("\n")
        return lsp.Position(len(lines), width(before, self.encoding))

    def underlined(self, file, where):
        line = self.texts[file].split("\n")[where.start.line]
        columns = [width(line[:index], self.encoding) for index in range(len(line) + 1)]
        return line[columns.index(where.start.character) : columns.index(where.end.character)]

    async def lens(self, file):
        async def settled():
            title = await self.present_lens(file)
            return None if "checking callers" in title else title

        return await self.until(settled)

    async def present_lens(self, file):
        async with asyncio.timeout(PATIENCE):
            lens, *_ = await self.text_document_code_lens_async(lsp.CodeLensParams(self._document(file)))
        return lens.command.title

    async def hover(self, file, code):
        params = lsp.HoverParams(self._document(file), self.position(file, code))
        result = await self.text_document_hover_async(params)
        return result and result.contents.value

    async def actions(self, file, code):
        cursor = lsp.Range(self.position(file, code), self.position(file, code))
        params = lsp.CodeActionParams(self._document(file), cursor, lsp.CodeActionContext([]))
        return await self.text_document_code_action_async(params)

    async def act(self, file, code, title):
        (action,) = [each for each in await self.actions(file, code) if each.title.startswith(title)]
        if isinstance(action, lsp.CodeAction) and action.edit:
            self._apply(action.edit)
        command = action.command if isinstance(action, lsp.CodeAction) else action
        await self.run(command.command.removeprefix("crossguard."), *command.arguments)

    async def run(self, command, *arguments):
        params = lsp.ExecuteCommandParams(f"crossguard.{command}", list(arguments))
        return await self.workspace_execute_command_async(params)

    def _apply(self, edit):
        for file in self.texts:
            for change in edit.changes.get(self.uri(file), ()):
                lines = self.texts[file].split("\n")
                line, column = change.range.start.line, change.range.start.character
                lines[line] = lines[line][:column] + change.new_text + lines[line][column:]
                self.edit(file, self.texts[file], "\n".join(lines))
        return lsp.ApplyWorkspaceEditResult(applied=True)

    def _document(self, file):
        return lsp.TextDocumentIdentifier(self.uri(file))

    async def _choose(self, params):
        self.questions.append(params.message)
        self._news.set()
        title = await self.answer if asyncio.isfuture(self.answer) else self.answer
        return lsp.MessageActionItem(title) if title else None
