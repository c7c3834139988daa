"""Config files as plain data. A broken one gives what can be had from it, and a sentence on the rest."""

import io
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from crossguard.resolver.limits import CONFIG_DEPTH
from crossguard.resolver.source import Source, Unreadable

_MERGE_MARKER = re.compile(r"^<{7}(?: |$)", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    content: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None


def read_json(source: Source | Unreadable) -> Document:
    """Comments and trailing commas are fine, and so is a file with nothing else."""
    if isinstance(source, Unreadable):
        return Document(problem=f"{source.path} was not read: {source.detail}.")
    try:
        content = json.loads(source.text())
    except (ValueError, RecursionError):
        return _read_loose_json(source)
    return _checked(source, content)


def read_yaml(source: Source | Unreadable) -> Document:
    if isinstance(source, Unreadable):
        return Document(problem=f"{source.path} was not read: {source.detail}.")
    import yaml

    try:
        if _is_too_deep(type(event).__name__ for event in yaml.parse(source.text(), yaml.BaseLoader)):
            return Document(problem=f"{source.path} is nested more than {CONFIG_DEPTH} levels deep.")
        # This loader builds nothing but strings, lists and tables.
        content = yaml.load(source.text(), yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        return Document(
            problem=f"{source.path} is not valid YAML{f' (line {mark.line + 1})' if mark else ''}."
        )
    return Document(content if isinstance(content, dict) else {})


def text_in(value: object) -> str | None:
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else None


def texts_in(value: object) -> tuple[str, ...]:
    """The strings of a list, or a lone string."""
    items = value if isinstance(value, list) else [value]
    return tuple(text for item in items if (text := text_in(item)) is not None)


def table_in(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _is_too_deep(events: Iterable[str]) -> bool:
    """The YAML reader slows down with each open bracket, so it is stopped early."""
    steps = (event.endswith("StartEvent") - event.endswith("EndEvent") for event in events)
    return any(depth > CONFIG_DEPTH for depth in accumulate(steps))


def _read_loose_json(source: Source) -> Document:
    import pyjson5

    text = source.text()
    # The error has no position, but the stream stops just after the character at fault.
    stream = io.StringIO(text + "\n")
    try:
        return _checked(source, pyjson5.decode_io(stream, maxdepth=CONFIG_DEPTH, some=False))
    except pyjson5.Json5Exception as error:
        partial = getattr(error, "result", None)
        if isinstance(error, pyjson5.Json5EOF) and partial is None and "{" not in text:
            return Document()
        marker = _MERGE_MARKER.search(text)
        offset = marker.start() if marker else stream.tell() - 1
        line = min(text.count("\n", 0, offset) + 1, source.line_count)
        fault = "has a merge conflict" if marker else "is not valid JSON"
        return Document(
            table_in(partial), f"{source.path} {fault} at line {line}; the rest of it is ignored."
        )


def _checked(source: Source, content: object) -> Document:
    if isinstance(content, dict):
        return Document(content)
    return Document(problem=f"{source.path} does not hold a JSON object, and is ignored.")
