"""What each session of an agent has been told, so that it hears each finding once."""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from crossguard.cache.journal import Journal
from crossguard.review.findings import digest
from crossguard.server import home
from crossguard.server.cli.terminal import one_line
from crossguard.server.hooks.agents import Event
from crossguard.server.hooks.review import News

MOST_FINDINGS = 10
_KEPT_SECONDS = 30 * 86_400
_TO_AGENT = "Crossguard's security checks found this in your edit. Mend it, and dismiss nothing unasked."


class _Session(msgspec.Struct):
    told: set[str] = msgspec.field(default_factory=set)
    for_user: list[str] = msgspec.field(default_factory=list)
    """What waits for an event that can reach the user."""


def tell(event: Event, news: Iterable[News]) -> tuple[str, str]:
    """What to say to the agent, and to the user. Either may be empty."""
    items = {digest(item.key): item for item in news}
    journal = Journal(home.hooks_folder() / digest(event.session))
    if not (items or journal.folder.exists()):
        return "", ""
    # An agent makes edits side by side, and each runs the hook.
    with journal.locked(seconds=10):
        session = _read(journal)
        fresh = [item for key, item in items.items() if key not in session.told]
        for_user = [*session.for_user, *(item.text for item in fresh if item.is_for_user)]
        kept = _Session(session.told | items.keys(), [] if event.may_tell_user else for_user)
        journal.write("session", msgspec.json.encode(kept))
    _forget_old_sessions()
    to_user = [f"Crossguard: {one_line(text)}" for text in for_user if event.may_tell_user]
    return _listed([item.text for item in fresh if not item.is_for_user]), "\n".join(to_user)


def _read(journal: Journal) -> _Session:
    """At worst, a finding is told twice."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(journal.read().get("session", b""), type=_Session)
    return _Session()


def _listed(findings: list[str]) -> str:
    lines = [f"- {one_line(text)}" for text in dict.fromkeys(findings)]
    if (rest := len(lines) - MOST_FINDINGS) > 0:
        lines[MOST_FINDINGS:] = [f"`crossguard review --diff HEAD --no-model` lists {rest:,} more."]
    return "\n".join((_TO_AGENT, *lines)) if lines else ""


def _forget_old_sessions() -> None:
    for folder in home.hooks_folder().iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(folder)
