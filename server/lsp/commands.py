"""The commands that an editor, a lens or a code action can run."""

from lsprotocol import converters
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams

from crossguard.server.lsp.actions import REASON_PROMPT, Command
from crossguard.server.lsp.finding_list import list_findings
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.languages import is_code
from crossguard.server.lsp.routes import list_routes, open_guard
from crossguard.server.lsp.session import Session
from crossguard.server.lsp.snapshot import Depth
from crossguard.server.lsp.status import scope_text
from crossguard.server.lsp.target import Target
from crossguard.server.lsp.whole_review import clear, review_roots
from crossguard.server.wording import counted

_DEPTHS = {
    Command.REVIEW_FILE: Depth.PLAIN,
    Command.DEEP_REVIEW: Depth.DEEP,
    Command.REVIEW_WITH_UNSEEN: Depth.WIDENED,
}


async def run_command(session: Session, command: Command, arguments: tuple[object, ...]) -> object:
    # A view asks for the list often.
    if command is Command.LIST_FINDINGS:
        return list_findings(session.folders)
    session.read_settings()
    reviews, client = session.reviews, session.client
    match command:
        case Command.REVIEW_FILE | Command.DEEP_REVIEW | Command.REVIEW_WITH_UNSEEN:
            folder, target = _target(session, arguments)
            reviews.request(folder, target, _DEPTHS[command])
        case Command.REVIEW_WORKSPACE | Command.REVIEW_CHANGED:
            await review_roots(session, is_of_change=command is Command.REVIEW_CHANGED)
            return list_findings(session.folders)
        case Command.CLEAR_FINDINGS:
            clear(session)
        case Command.SHOW_SCOPE:
            folder, target = _target(session, arguments)
            await target.is_current.wait()
            return target.report and _shown(session, scope_text(folder, target, target.report, reviews))
        case Command.SHOW_STATUS:
            return _shown(session, await session.status.text())
        case Command.PAUSE:
            is_paused = reviews.toggle_pause()
            client.inform(
                "Reviews on save are paused. The checks go on." if is_paused else "Reviews are resumed."
            )
            return {"paused": is_paused}
        case Command.CANCEL:
            _cancel(session)
        case Command.GIVE_CONSENT:
            reviews.prompt.give(_folder(session, arguments).root, reviews.settings.model)
        case Command.WITHDRAW_CONSENT:
            for root in dict.fromkeys(folder.root for folder in session.folders):
                reviews.prompt.withdraw(root, reviews.settings.model)
        case Command.LIST_ROUTES:
            return await list_routes(session.folders)
        case Command.OPEN | Command.OPEN_GUARD | Command.DISMISS:
            _EDITOR_ACTIONS[command](session, arguments)
    return None


def _cancel(session: Session) -> None:
    """A review of many files tells for itself how it ended."""
    of_many = [folder for folder in session.folders if folder.cancel_review()]
    if (count := session.reviews.cancel()) or not of_many:
        session.client.inform(f"{counted(count, 'review')} cancelled.")


def _target(session: Session, arguments: tuple[object, ...]) -> tuple[Folder, Target]:
    uri = arguments[0] if arguments else session.focused
    place = session.find(uri) if isinstance(uri, str) else None
    if place is None or not (place[1] in place[0].targets or is_code(place[1])):
        raise JsonRpcInvalidParams(
            "This command needs a TypeScript or JavaScript file, open or in the workspace."
        )
    folder, path = place
    if path not in folder.buffers:
        return folder, session.keep(folder, path)
    return folder, folder.targets.get(path) or session.track(folder, path)


def _folder(session: Session, arguments: tuple[object, ...]) -> Folder:
    """That of the named or the focused file, or else the only one."""
    uri = arguments[0] if arguments else session.focused
    if place := session.find(uri) if isinstance(uri, str) else None:
        return place[0]
    if len(session.folders) != 1:
        raise JsonRpcInvalidParams("Open a file of the workspace that the consent is for.")
    return session.folders[0]


def _shown(session: Session, text: str) -> dict[str, str]:
    if not session.client.knows_crossguard:
        session.client.inform(text)
    return {"text": text}


def _open(session: Session, arguments: tuple[object, ...]) -> None:
    try:
        where, otherwise = arguments
        location = converters.get_converter().structure(where, lsp.Location)
    except Exception:
        raise JsonRpcInvalidParams("This command needs a location and a message.") from None
    if session.find(location.uri) is None and not location.uri.startswith("file:///"):
        raise JsonRpcInvalidParams("This command opens only files.")
    session.client.show(location, str(otherwise))


def _dismiss(session: Session, arguments: tuple[object, ...]) -> None:
    try:
        edit, cursor = converters.get_converter().structure(arguments, tuple[lsp.TextEdit, lsp.Location])
    except Exception:
        raise JsonRpcInvalidParams("This command needs an edit and a location.") from None
    session.client.edit(cursor.uri, edit, lambda: session.client.show(cursor, REASON_PROMPT))


_EDITOR_ACTIONS = {Command.OPEN: _open, Command.OPEN_GUARD: open_guard, Command.DISMISS: _dismiss}
