"""Reads `.crossguard.toml`. It comes with the repository, so nothing in it is trusted."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from crossguard.resolver.paths import below, child, folder_of, upward
from crossguard.resolver.source import Obstacle, Source, Unreadable
from crossguard.review.libraries.declared import read_library
from crossguard.review.project import Project
from crossguard.server import baseline_file
from crossguard.server.baseline_file import BaselineError, parse_baseline
from crossguard.server.toml_file import SIZE_LIMIT, Table, closest_name, parse_table, quoted, read_source

PROJECT_FILE = ".crossguard.toml"
NOTES_LIMIT = 8_000
"""Characters. The notes are sent, and paid for, with every review."""
_NAMES = ("exclude", "aliases", "notes", "library", "baseline")
# Git takes these without a word, and they match nothing that their writer meant.
_SLIPS = {
    r"\\(?![][#! ,])|[\b\t\r]": "Separate folders with forward slashes.",
    r"(?<!\\),|\n": "Write a list with one pattern in each entry. Braces are not expanded.",
    r"^!?(\.\.|~|[A-Za-z]:)/": "Start it at the workspace's root.",
    "\ufffd": "Save the file as UTF-8.",
}


Read = Callable[[str], Source | Unreadable | None]
"""Gives the project file or the baseline at a path, if there is one."""


@dataclass(frozen=True)
class ProjectFile:
    project: Project = field(default_factory=Project)
    problems: tuple[str, ...] = ()
    """Each names one wrong entry. The others stand."""
    are_exclusions_known: bool = True
    """False if a mistake may have lost an exclusion. Until it is mended, no code below it may be sent."""


_ABSENT = ProjectFile()


class ProjectFiles:
    """The project files of one workspace or commit, each read when it is first needed.

    Of those in sub-folders, only the exclusions count.
    """

    def __init__(self, read: Read) -> None:
        self._read = read
        self._files: dict[str, ProjectFile] = {}
        self._baselines: dict[str, Source | Unreadable | None] = {}

    @classmethod
    def on_disk(cls, root: Path) -> Self:
        return cls(lambda path: _source(root / path, root, path))

    def load(self) -> tuple[Project, tuple[str, ...]]:
        """The project, and the problems of the file at the root."""
        file = self.in_folder("")
        project = replace(file.project, nested=self)
        if not (path := project.baseline):
            return project, file.problems
        self._baselines[path] = self._read(path)
        try:
            return replace(project, known=parse_baseline(path, self._baselines[path])), file.problems
        except BaselineError as error:
            return project, (*file.problems, f"{error} No finding counts as known.")

    def in_folder(self, folder: str) -> ProjectFile:
        if folder not in self._files:
            self._files[folder] = self._parsed(folder)
        return self._files[folder]

    def excludes(self, path: str) -> bool:
        folders = filter(None, upward(folder_of(path)))
        return any(self.in_folder(folder).project.excludes(below(path, folder)) for folder in folders)

    def have_changed(self) -> bool:
        if any(source != self._read(path) for path, source in self._baselines.items()):
            return True
        return any(file != self._parsed(folder) for folder, file in self._files.items())

    def _parsed(self, folder: str) -> ProjectFile:
        return parse_project(self._read(child(folder, PROJECT_FILE)))


def load_project(root: Path) -> tuple[Project, tuple[str, ...]]:
    return ProjectFiles.on_disk(root).load()


def exclusions_are_known(root: Path) -> bool:
    return file_in(root, root).are_exclusions_known


def file_in(folder: Path, root: Path) -> ProjectFile:
    """The folder may lie inside the workspace or above it."""
    file = folder / PROJECT_FILE
    return parse_project(_source(file, root if folder.is_relative_to(root) else folder, str(file)))


def parse_project(source: Source | Unreadable | None) -> ProjectFile:
    if source is None:
        return _ABSENT
    table = parse_table(source)
    unknown = [_unknown(name) for name in table.values if name not in _NAMES]
    lost: list[str] = []
    library, others = read_library(table.values.get("library", {}))
    project = Project(
        exclude=_exclusions(table.values.get("exclude", []), lost),
        aliases=_aliases(table.values.get("aliases", {}), others),
        notes=_notes(table.values.get("notes", ""), others),
        library=library,
        baseline=_baseline(table.values.get("baseline", ""), others),
    )
    problems = (*table.problems, *(f"{source.path}: {fault}" for fault in (*unknown, *lost, *others)))
    return ProjectFile(project, problems, table.is_read and not lost and not _has_misplaced_exclusions(table))


def _source(file: Path, boundary: Path, label: str) -> Source | Unreadable | None:
    if not os.path.lexists(file):
        return None
    real = Path(os.path.realpath(file))
    if not real.is_relative_to(os.path.realpath(boundary)):
        return Unreadable(label, Obstacle.MISSING, "it is a link that leads out of the workspace")
    return read_source(real, label, SIZE_LIMIT if file.name == PROJECT_FILE else baseline_file.SIZE_LIMIT)


def _has_misplaced_exclusions(table: Table) -> bool:
    names = [name for name in table.values if name != "exclude"]
    sections = [section for section in table.values.values() if isinstance(section, dict)]
    is_misspelt = any(closest_name(name, ("exclude", "exclusions", "ignore")) for name in names)
    return is_misspelt or any("exclude" in section for section in sections)


def _unknown(name: str) -> str:
    if meant := closest_name(name, _NAMES):
        return f"{quoted(name)} is ignored. Did you mean '{meant}'?"
    names = "'exclude', 'aliases', 'notes', 'library' and 'baseline'"
    return f"{quoted(name)} is ignored. A repository can set only {names}."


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


def _baseline(given: object, faults: list[str]) -> str:
    if isinstance(given, str) and given.isprintable():
        path = PureWindowsPath(given.strip())
        if not (path.anchor or ".." in path.parts):
            return "/".join(path.parts)
    faults.append("""'baseline' must be a path from the root, as in baseline = "crossguard-baseline.json".""")
    return ""


def _as_list(given: object) -> list[Any]:
    return given if isinstance(given, list) else [given]
