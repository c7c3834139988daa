"""Reads `.crossguard.toml`. It comes with the repository, so nothing in it is trusted."""

import os
import re
from pathlib import Path
from typing import Any

from crossguard.resolver.source import Obstacle, Source, Unreadable
from crossguard.review.project import Project
from crossguard.server.toml_file import Table, closest_name, parse_table, quoted, read_source

PROJECT_FILE = ".crossguard.toml"
NOTES_LIMIT = 8_000
"""Characters. The notes are sent, and paid for, with every review."""
_NAMES = ("exclude", "aliases", "notes")
# Git takes these without a word, and they match nothing that their writer meant.
_SLIPS = {
    r"\\(?![][#! ,])|[\b\t\r]": "Separate folders with forward slashes.",
    r"(?<!\\),|\n": "Write a list with one pattern in each entry. Braces are not expanded.",
    r"^!?(\.\.|~|[A-Za-z]:)/": "Start it at the workspace's root.",
    "\ufffd": "Save the file as UTF-8.",
}


def load_project(root: Path) -> tuple[Project, tuple[str, ...]]:
    return read_project(_source_in(root))


def read_project(source: Source | Unreadable | None) -> tuple[Project, tuple[str, ...]]:
    """Each problem names one wrong entry. The others stand."""
    table = parse_table(source)
    faults = [_unknown(name) for name in table.values if name not in _NAMES]
    project = Project(
        exclude=_exclusions(table.values.get("exclude", []), faults),
        aliases=_aliases(table.values.get("aliases", {}), faults),
        notes=_notes(table.values.get("notes", ""), faults),
    )
    return project, (*table.problems, *(f"{PROJECT_FILE}: {fault}" for fault in faults))


def exclusions_are_known(root: Path) -> bool:
    """False if a mistake in the file may have lost an exclusion. Until it is mended, no code may be sent."""
    table = parse_table(_source_in(root))
    faults: list[str] = []
    _exclusions(table.values.get("exclude", []), faults)
    return table.lost == frozenset() and not faults and not _has_misplaced_exclusions(table)


def _source_in(root: Path) -> Source | Unreadable | None:
    file = Path(os.path.realpath(root / PROJECT_FILE))
    if not file.is_relative_to(os.path.realpath(root)):
        return Unreadable(PROJECT_FILE, Obstacle.MISSING, "it is a link that leads out of the workspace")
    return read_source(file, PROJECT_FILE)


def _has_misplaced_exclusions(table: Table) -> bool:
    names = [name for name in table.values if name != "exclude"]
    sections = [section for section in table.values.values() if isinstance(section, dict)]
    is_misspelt = any(closest_name(name, ("exclude", "exclusions", "ignore")) for name in names)
    return is_misspelt or any("exclude" in section for section in sections)


def _unknown(name: str) -> str:
    if meant := closest_name(name, _NAMES):
        return f"{quoted(name)} is ignored. Did you mean '{meant}'?"
    return f"{quoted(name)} is ignored. A repository can set only 'exclude', 'aliases' and 'notes'."


def _exclusions(given: object, faults: list[str]) -> tuple[str, ...]:
    patterns: list[str] = []
    for entry in _as_list(given):
        if not isinstance(entry, str):
            faults.append(f"{quoted(entry)} in 'exclude' is not a pattern as in .gitignore.")
        elif remedy := next((remedy for slip, remedy in _SLIPS.items() if re.search(slip, entry)), None):
            faults.append(f"{quoted(entry)} in 'exclude' is not a pattern as in .gitignore. {remedy}")
        else:
            # `./generated` is how people write it, and matches nothing in this syntax.
            pattern = re.sub(r"^(!?)\./", r"\1/", entry.lstrip())
            # `[id]` is more often a route's folder than a set of letters, so it counts as both.
            patterns.extend(dict.fromkeys([pattern, re.sub(r"(?<!\\)\[", r"\\[", pattern)]))
    return tuple(patterns)


def _aliases(given: object, faults: list[str]) -> dict[str, tuple[str, ...]]:
    if not isinstance(given, dict):
        faults.append("""'aliases' must be a table, as in aliases = { "@/*" = ["src/*"] }.""")
        return {}
    aliases = {}
    for alias, value in given.items():
        targets = _as_list(value)
        if alias in _NAMES:
            faults.append(f"'{alias}' stands under [aliases]. Move it above that heading.")
        elif targets and all(isinstance(target, str) for target in targets):
            aliases[alias] = tuple(targets)
        else:
            faults.append(f"the alias {quoted(alias)} must lead to a path or a list of paths.")
    return aliases


def _notes(given: object, faults: list[str]) -> str:
    paragraphs = _as_list(given)
    if not all(isinstance(paragraph, str) for paragraph in paragraphs):
        faults.append("'notes' must be text.")
        return ""
    notes = "\n".join(paragraphs).strip()
    if len(notes) > NOTES_LIMIT:
        faults.append(f"only the first {NOTES_LIMIT:,} characters of 'notes' are used.")
    return notes[:NOTES_LIMIT]


def _as_list(given: object) -> list[Any]:
    return given if isinstance(given, list) else [given]
