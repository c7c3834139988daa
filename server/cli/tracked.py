"""Git never ignores a tracked file. Nor does a review, or a line in `.gitignore` would open the gate."""

import re
from collections import defaultdict
from collections.abc import Iterable

from crossguard.resolver.paths import child, folder_of, upward
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace


def admit(workspace: Workspace, tracked: Iterable[str]) -> frozenset[str]:
    """Overlays ignore files that let in these files and no others. Returns those that had been ignored."""
    ignored = frozenset(filter(workspace.is_ignored, tracked))
    entries: defaultdict[str, set[str]] = defaultdict(set)
    for entry in {each for path in ignored for each in upward(path) if each}:
        entries[folder_of(entry)].add(entry.rpartition("/")[2])
    texts = {}
    for folder, names in entries.items():
        file = child(folder, ".gitignore")
        source = workspace.source(file)
        rules = "/*" if workspace.is_ignored(folder) else source.text() if isinstance(source, Source) else ""
        texts[file] = "\n".join((rules, *map(_exception_for, sorted(names))))
    for file, text in texts.items():
        workspace.overlay(file, Source.from_text(file, text))
    return ignored


def _exception_for(name: str) -> str:
    return "!/" + re.sub(r"[\\\[*? ]", r"\\\g<0>", name)
