"""Whether the user lets one workspace's code go to one endpoint.

Each answer is a file of its own, replaced in one step, so two editors never undo each other's answers.
"""

import hashlib
import json
import os
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from crossguard.server import home

VERSION = 1


class ConsentNotSaved(Exception):
    """The message names the cause."""


@dataclass(frozen=True)
class Answer:
    version: int
    workspace: str
    endpoint: str
    allowed: bool


def has_consent(root: Path, base_url: str) -> bool:
    answer = _read(_file(root, base_url))
    return answer is not None and answer.allowed


def has_refused(root: Path, base_url: str) -> bool:
    """The user said no, and is not to be asked again."""
    answer = _read(_file(root, base_url))
    return answer is not None and not answer.allowed


def grant_consent(root: Path, base_url: str) -> None:
    _write(root, base_url, allowed=True)


def refuse_consent(root: Path, base_url: str) -> None:
    _write(root, base_url, allowed=False)


def revoke_consent(root: Path, base_url: str | None = None) -> list[Answer]:
    """Forgets the workspace's answer for one endpoint or for all, and returns what was forgotten."""
    forgotten = [
        answer
        for answer in answers()
        if answer.workspace == _workspace(root)
        and (base_url is None or answer.endpoint == _endpoint(base_url))
    ]
    for answer in forgotten:
        try:
            _file(root, answer.endpoint).unlink(missing_ok=True)
        except OSError as error:
            raise _not_saved(error) from error
    return forgotten


def answers() -> list[Answer]:
    found = filter(None, map(_read, home.consent_folder().glob("*.json")))
    return sorted(found, key=lambda answer: (answer.workspace, answer.endpoint))


def _read(file: Path) -> Answer | None:
    """A file that is damaged, or that a later release wrote, is no answer."""
    try:
        answer = msgspec.convert(json.loads(file.read_bytes()), Answer)
    except (OSError, ValueError, msgspec.ValidationError):
        return None
    return answer if answer.version <= VERSION else None


def _write(root: Path, base_url: str, *, allowed: bool) -> None:
    file = _file(root, base_url)
    answer = Answer(VERSION, _workspace(root), _endpoint(base_url), allowed)
    draft = None
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=file.parent, suffix=".draft")
        with open(descriptor, "w", encoding="ascii") as stream:
            stream.write(json.dumps(asdict(answer), indent=2) + "\n")
        os.replace(draft, file)
    except OSError as error:
        if draft:
            with suppress(OSError):
                os.unlink(draft)
        raise _not_saved(error) from error


def _not_saved(error: OSError) -> ConsentNotSaved:
    return ConsentNotSaved(f"The answer could not be saved in {home.consent_folder()}: {error.strerror}.")


def _file(root: Path, base_url: str) -> Path:
    name = hashlib.sha256(os.fsencode(f"{_workspace(root)}\0{_endpoint(base_url)}")).hexdigest()
    return home.consent_folder() / f"{name}.json"


def _workspace(root: Path) -> str:
    return os.path.normcase(os.path.realpath(root))


def _endpoint(base_url: str) -> str:
    """Providers differ in whether their address ends in the API's version."""
    return base_url.rstrip("/").removesuffix("/v1")
