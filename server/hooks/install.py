"""Adds the hook to an agent's configuration, and keeps what is there."""

import json
import os
import shutil
from pathlib import Path

from crossguard.server.cli.failure import Failure
from crossguard.server.hooks.agents import Agent, command_of, configuration


def install(agent: Agent, root: Path) -> tuple[Path, bool]:
    """The file, and whether it had to be changed."""
    wanted = configuration(agent)
    file = Path(os.path.realpath(root / wanted.path))
    if not file.is_relative_to(root):
        raise Failure(f"{wanted.path} is a link that leads outside the workspace, so it is left as it is.")
    try:
        document = json.loads(file.read_bytes().strip() or b"{}") if file.exists() else {}
    except ValueError as error:
        raise Failure(f"{file} is not valid JSON, so it is left as it is: {error}.") from None
    hooks = document.setdefault("hooks", {}) if isinstance(document, dict) else None
    if not (isinstance(hooks, dict) and all(isinstance(hooks.get(name, []), list) for name in wanted.hooks)):
        raise Failure(f"{file} does not hold a list of hooks for each event, so it is left as it is.")
    absent = [name for name in wanted.hooks if command_of(agent) not in json.dumps(hooks.get(name))]
    for name in absent:
        hooks.setdefault(name, []).append(wanted.hooks[name])
    if absent:
        _replace(file, json.dumps({**wanted.defaults, **document}, indent=2, ensure_ascii=False) + "\n")
    return file, bool(absent)


def _replace(file: Path, text: str) -> None:
    """In one step, so that a full disk cannot cost the user their settings."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f"{file.name}.{os.getpid()}.draft")
    try:
        with draft.open("x", encoding="utf-8", errors="backslashreplace") as stream:
            stream.write(text)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
