"""The commands that an editor, a lens or a code action can run."""

import asyncio

from lsprotocol import converters
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams

from crossguard.resolver.paths import SOURCE_SUFFIXES
from crossguard.server.git import GitError, changed_paths
from crossguard.server.lsp.actions import Command
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.session import Session
from crossguard.server.lsp.snapshot import Depth
from crossguard.server.lsp.status import scope_text
from crossguard.server.lsp.target import Target
from crossguard.server.wording import counted

CHANGED_LIMIT = 100
"""The most changed files that the editor keeps results for."""

_DEPTHS = {
    Command.REVIEW_FILE: Depth.PLAIN,
    Command.DEEP_REVIEW: Depth.DEEP,
    Command.REVIEW_WITH_UNSEEN: Depth.WIDENED,
}


async def run_command(session: Session, command: Command, arguments: tuple[object, ...]) -> object:
    session.read_settings()
    reviews, client = session.reviews, session.client
    match command:
        case Command.REVIEW_FILE | Command.DEEP_REVIEW | Command.REVIEW_WITH_UNSEEN:
            folder, target = _target(session, arguments)
            reviews.request(folder, [target], _DEPTHS[command])
        case Command.REVIEW_CHANGED:
            await _review_changed(session)
        case Command.SHOW_SCOPE:
            folder, target = _target(session, arguments)
            await target.is_current.wait()
            return target.report and _shown(session, scope_text(folder, target, target.report, reviews))
        case Command.SHOW_STATUS:
            return _shown(session, await session.status.text())
        case Command.PAUSE:
            is_paused = reviews.scheduler.is_paused = not reviews.scheduler.is_paused
            reviews.start_due()
            client.inform(
                "Reviews on save are paused. The checks go on." if is_paused else "Reviews are resumed."
            )
            return {"paused": is_paused}
        case Command.CANCEL:
            client.inform(f"{counted(reviews.cancel(), 'review')} cancelled.")
        case Command.OPEN:
            _open(session, arguments)
    return None


def _target(session: Session, arguments: tuple[object, ...]) -> tuple[Folder, Target]:
    uri = arguments[0] if arguments else session.focused
    place = session.find(uri) if isinstance(uri, str) else None
    if place is None or not place[1].endswith(SOURCE_SUFFIXES):
        raise JsonRpcInvalidParams(
            "This command needs a TypeScript or JavaScript file, open or in the workspace."
        )
    folder, path = place
    if path not in folder.buffers:
        folder.changed.add(path)
    return folder, folder.targets.get(path) or session.track(folder, path)


async def _review_changed(session: Session) -> None:
    folders = [folder for folder in session.folders if not folder.is_stray]
    if not folders:
        session.client.inform("No folder is open, so there are no changed files.")
    for folder in folders:
        try:
            changed = await asyncio.to_thread(changed_paths, folder.root)
        except GitError as error:
            session.client.warn(str(error))
        else:
            if folder in session.folders:
                _review_paths(session, folder, [path for path in changed if path.endswith(SOURCE_SUFFIXES)])


def _review_paths(session: Session, folder: Folder, paths: list[str]) -> None:
    changed = f"{counted(len(paths), 'changed file')} in {folder.root.name}"
    if len(paths) > CHANGED_LIMIT:
        advice = "Run `crossguard review --diff HEAD` instead."
        return session.client.warn(f"There are {changed}, and the editor takes {CHANGED_LIMIT}. {advice}")
    for path in folder.changed - set(paths) - set(folder.buffers):
        session.untrack(folder, path)
    folder.changed = set(paths)
    if not paths:
        return session.client.inform(f"No TypeScript or JavaScript file has changed in {folder.root.name}.")
    session.client.inform(f"Reviewing {changed}.")
    return session.reviews.request(folder, [session.track(folder, path) for path in paths], Depth.PLAIN)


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
