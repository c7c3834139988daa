"""Builds the server: each LSP method, and what it does to the session."""

from collections.abc import Awaitable, Callable, Sequence
from importlib.metadata import version
from typing import Any

from lsprotocol import converters
from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from crossguard.server.lsp.actions import Command, actions, as_commands
from crossguard.server.lsp.client import Client
from crossguard.server.lsp.commands import run_command
from crossguard.server.lsp.connection import Connection
from crossguard.server.lsp.hover import hover
from crossguard.server.lsp.quick_fixes import QuickFixes
from crossguard.server.lsp.routes import route_lenses
from crossguard.server.lsp.session import Session
from crossguard.server.lsp.status import file_summary
from crossguard.server.lsp.whole_review import restore

_WATCHED = "**/*"
"""A pattern of suffixes would miss renamed folders, and Neovim would not descend into any."""
_ACTION_OPTIONS = lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix], resolve_provider=True)


class _Server(LanguageServer):
    def report_server_error(self, error: Exception, source: object) -> None:
        """To the editor's log. pygls would make a pop-up of it."""
        trace = "".join((getattr(error, "data", None) or {}).get("traceback", ()))
        self.window_log_message(lsp.LogMessageParams(lsp.MessageType.Error, f"{trace}{error}"))


def create_server() -> tuple[LanguageServer, Session]:
    server = _Server(
        "crossguard",
        version("crossguard"),
        # pygls counts a form feed as a line end, which would corrupt incremental changes.
        lsp.TextDocumentSyncKind.Full,
        protocol_cls=Connection,
        converter_factory=converters.get_converter,
    )
    session = Session(Client(server))
    _handle_lifecycle(server, session)
    _handle_changes(server, session)
    _handle_questions(server, session)
    for command in Command:
        server.command(command.value)(_runner(session, command))
    return server, session


def _handle_lifecycle(server: LanguageServer, session: Session) -> None:
    client = session.client

    def take_editor_settings(settings: object) -> None:
        session.editor_settings = settings
        session.read_settings()

    @server.feature(lsp.INITIALIZE)
    def initialize(params: lsp.InitializeParams) -> None:
        session.machine_settings = params.initialization_options
        if params.process_id and isinstance(server.protocol, Connection):
            server.protocol.end_with(params.process_id)

    @server.feature(lsp.INITIALIZED)
    def initialized(_: lsp.InitializedParams) -> None:
        folders = [folder.uri for folder in server.workspace.folders.values()]
        session.change_folders(folders or filter(None, [server.workspace.root_uri]), [])
        session.read_settings()
        restore(session)
        client.watch_files(_WATCHED)
        if client.capability("workspace.configuration"):
            client.read_settings(take_editor_settings)

    @server.feature(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def change_configuration(params: lsp.DidChangeConfigurationParams) -> None:
        if client.capability("workspace.configuration"):
            client.read_settings(take_editor_settings)
        else:
            take_editor_settings(
                params.settings.get("crossguard") if isinstance(params.settings, dict) else None
            )

    @server.feature("crossguard/didChangeMachineSettings")
    def change_machine_settings(settings: dict[str, object] | None) -> None:
        session.machine_settings = settings
        session.read_settings()

    @server.feature(lsp.WINDOW_WORK_DONE_PROGRESS_CANCEL)
    def cancel_progress(params: lsp.WorkDoneProgressCancelParams) -> None:
        client.cancel_progress(params.token)

    @server.feature(lsp.SHUTDOWN)
    def shutdown(_: None) -> None:
        session.close()


def _handle_changes(server: LanguageServer, session: Session) -> None:
    @server.feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def change_folders(params: lsp.DidChangeWorkspaceFoldersParams) -> None:
        event = params.event
        session.change_folders((each.uri for each in event.added), (each.uri for each in event.removed))
        restore(session)

    @server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def change_files(params: lsp.DidChangeWatchedFilesParams) -> None:
        session.refresh([change.uri for change in params.changes])

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    def open_document(params: lsp.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        session.open_buffer(document.uri, document.language_id, document.version, document.text)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def change_document(params: lsp.DidChangeTextDocumentParams) -> None:
        for change in params.content_changes[-1:]:
            session.edit_buffer(params.text_document.uri, params.text_document.version, change.text)

    @server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
    def save_document(params: lsp.DidSaveTextDocumentParams) -> None:
        session.save_buffer(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def close_document(params: lsp.DidCloseTextDocumentParams) -> None:
        session.close_buffer(params.text_document.uri)


def _handle_questions(server: LanguageServer, session: Session) -> None:
    client, reviews = session.client, session.reviews
    fixes = QuickFixes(client)

    @server.feature(lsp.TEXT_DOCUMENT_HOVER)
    def answer_hover(params: lsp.HoverParams) -> lsp.Hover | None:
        session.focus(params.text_document.uri)
        place = session.find(params.text_document.uri)
        return hover(*place, params.position, is_markdown=client.renders_markdown) if place else None

    @server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, _ACTION_OPTIONS)
    async def answer_actions(params: lsp.CodeActionParams) -> Sequence[lsp.CodeAction | lsp.Command]:
        session.focus(params.text_document.uri)
        place, only = session.find(params.text_document.uri), params.context.only
        if place is None or (only and lsp.CodeActionKind.QuickFix not in only):
            return []
        offers = actions(*place, params.range, has_model=reviews.has_model)
        if client.capability("text_document.code_action.code_action_literal_support"):
            return [*await fixes.actions(*place, params.range), *offers]
        return as_commands(offers, can_edit=bool(client.capability("workspace.apply_edit")))

    @server.feature(lsp.CODE_ACTION_RESOLVE)
    def resolve_action(action: lsp.CodeAction) -> lsp.CodeAction:
        return fixes.resolve(action)

    @server.feature(lsp.TEXT_DOCUMENT_CODE_LENS)
    async def answer_lenses(params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
        uri = params.text_document.uri
        place = session.find(uri)
        if place is None or (target := place[0].targets.get(place[1])) is None:
            return []
        # Not every editor asks again when told to.
        await target.settled()
        title = f"Crossguard · {file_summary(place[0], target, reviews)}"
        top = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
        return [
            lsp.CodeLens(top, lsp.Command(title, Command.SHOW_SCOPE, arguments=[uri])),
            *route_lenses(*place),
        ]


def _runner(session: Session, command: Command) -> Callable[..., Awaitable[object]]:
    # pygls passes the server as well to a handler whose first parameter is annotated as `object`.
    async def run(*arguments: Any) -> object:
        return await run_command(session, command, arguments)

    return run
