"""An agent's edit of one file, and the text that the file had before."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

_SECTION = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?(?:\*\*\* Move to: (.+)\n)?")


@dataclass(frozen=True)
class Edit:
    file: Path
    undo: Callable[[str], str | None] = lambda _: None
    """From the present text to the earlier one: empty for a new file, None if the event does not tell."""


def edits_of_patch(patch: str, folder: Path) -> list[Edit]:
    """Codex's `apply_patch`."""
    _, *parts = _SECTION.split(patch.replace("\r\n", "\n"))
    edits = []
    for action, path, moved_to, body in zip(*[iter(parts)] * 4, strict=True):
        file = folder / path.strip()
        if moved_to:
            edits += [Edit(file), Edit(folder / moved_to.strip())]
        else:
            edits.append(Edit(file, partial(_undone, body)) if action == "Update" else Edit(file))
    return edits


def _undone(body: str, text: str) -> str | None:
    """A hunk has no line numbers, so it is undone only where its result stands exactly once."""
    text = f"\n{text}\n"
    for before, after in _hunks(body):
        if text.count(after) != 1:
            return None
        text = text.replace(after, before)
    return text[1:-1]


def _hunks(body: str) -> Iterator[tuple[str, str]]:
    for hunk in re.split(r"(?m)^@@.*\n", body.partition("\n***")[0]):
        if lines := hunk.removesuffix("\n").split("\n") if hunk else []:
            before, after = ("".join(f"\n{line[1:]}" for line in lines if line[:1] != sign) for sign in "+-")
            yield f"{before}\n", f"{after}\n"
