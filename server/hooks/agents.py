"""What differs between coding agents: their events, their replies and their configuration."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import msgspec

from crossguard.server.hooks.edits import Edit, edits_of_patch

_TIMEOUT_SECONDS = 60


class Agent(StrEnum):
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    CURSOR = "cursor"


@dataclass(frozen=True)
class Event:
    session: str
    folder: Path
    edits: list[Edit]
    may_tell_user: bool
    """Cursor shows the user nothing of a hook until the agent stops."""


@dataclass(frozen=True)
class Configuration:
    path: str
    """From the workspace's root."""
    defaults: Mapping[str, object]
    hooks: Mapping[str, object]
    """The entry to add to the list of each event."""


class _Payload(msgspec.Struct):
    hook_event_name: str
    session_id: str | None = None
    conversation_id: str | None = None
    cwd: str | None = None
    workspace_roots: tuple[str, ...] = ()
    tool_input: Any = None
    tool_response: Any = None


def read_event(agent: Agent, data: bytes) -> Event:
    """Raises `msgspec.DecodeError`."""
    payload = msgspec.json.decode(data, type=_Payload)
    folder = Path(payload.cwd or next(iter(payload.workspace_roots), ".")).absolute()
    is_after_tool = payload.hook_event_name.lower() == "posttooluse"
    return Event(
        payload.conversation_id or payload.session_id or "",
        folder,
        _edits(payload, folder) if is_after_tool else [],
        may_tell_user=agent is not Agent.CURSOR or payload.hook_event_name == "stop",
    )


def reply(agent: Agent, to_agent: str, to_user: str) -> dict[str, object]:
    fields: dict[str, object]
    if agent is Agent.CURSOR:
        follow_up = to_user and f"{to_user}\nTell me why, and change nothing more."
        fields = {"additional_context": to_agent, "followup_message": follow_up}
    else:
        context = to_agent and {"hookEventName": "PostToolUse", "additionalContext": to_agent}
        fields = {"hookSpecificOutput": context, "systemMessage": to_user}
    return {name: value for name, value in fields.items() if value}


def command_of(agent: Agent) -> str:
    return f"crossguard hook {agent}"


def configuration(agent: Agent) -> Configuration:
    call = {"command": command_of(agent), "timeout": _TIMEOUT_SECONDS}
    if agent is Agent.CURSOR:
        hooks = {"postToolUse": call | {"matcher": "Write"}, "stop": call}
        return Configuration(".cursor/hooks.json", {"version": 1}, hooks)
    is_codex = agent is Agent.CODEX
    group = {
        "matcher": "apply_patch" if is_codex else "Edit|MultiEdit|Write",
        "hooks": [{"type": "command"} | call],
    }
    return Configuration(
        ".codex/hooks.json" if is_codex else ".claude/settings.json", {}, {"PostToolUse": group}
    )


def _edits(payload: _Payload, folder: Path) -> list[Edit]:
    match payload.tool_input, payload.tool_response:
        case {"file_path": str(path)}, {"originalFile": str(original)}:
            return [Edit(folder / path, lambda _: original)]
        case {"file_path": str(path)}, {"type": "create"}:
            return [Edit(folder / path, lambda _: "")]
        case {"file_path": str(path)}, _:
            return [Edit(folder / path)]
        case {"command": str(patch)}, _:
            return edits_of_patch(patch, folder)
    return []
