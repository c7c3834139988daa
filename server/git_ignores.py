"""Asks git for what it ignores beyond the `.gitignore` files."""

import os
from dataclasses import dataclass
from pathlib import Path

from crossguard.resolver.disk import Stamp, stamp_of
from crossguard.resolver.ignoring import GitState
from crossguard.resolver.paths import upward
from crossguard.resolver.source import Source
from crossguard.server.git import GitError, Repository


@dataclass(frozen=True)
class _Answer:
    state: GitState
    stamps: dict[Path, Stamp | None]
    """Of the files that it came from."""


class GitIgnores:
    """An `AskGit` that asks again only once a file behind its answer has changed."""

    def __init__(self) -> None:
        self.faults: dict[Path, str] = {}
        """For each repository on which git gave no answer, a sentence."""
        self._answers: dict[Path, _Answer] = {}

    def __call__(self, folder: Path) -> GitState | None:
        self.faults.pop(folder, None)
        if not (os.path.isfile(folder / ".git") or os.path.isdir(folder / ".git" / "objects")):
            return None
        known = self._answers.get(folder)
        if known is None or known.stamps != _stamps(list(known.stamps)):
            try:
                known = self._answers[folder] = _ask(folder)
            except (GitError, OSError) as error:
                self.faults[folder] = str(error)
                return None
        return known.state


def _ask(folder: Path) -> _Answer:
    repository = Repository.at(folder)
    home = Path(os.path.expanduser("~"))
    user_folder = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git")
    user_config = Path(os.environ.get("GIT_CONFIG_GLOBAL") or home / ".gitconfig")
    exclude, config, index = repository.own_files("info/exclude", "config", "index")
    stamps = _stamps([exclude, config, index, user_config, user_folder / "config"])
    chosen = repository.setting("core.excludesFile", "path")
    user_exclude = user_folder / "ignore" if chosen is None else folder / chosen
    stamps |= _stamps([user_exclude])
    files = repository.indexed_paths()
    folders = {above for parent in {file.rpartition("/")[0] for file in files} for above in upward(parent)}
    state = GitState(
        excludes=(*_lines(user_exclude), *_lines(exclude)),
        ignores_case=repository.setting("core.ignoreCase", "bool") == "true",
        tracked=frozenset((*files, *folders)) - {""},
    )
    return _Answer(state, stamps)


def _lines(file: Path) -> list[str]:
    return Source.from_bytes(file.name, file.read_bytes()).text().split("\n") if file.is_file() else []


def _stamps(files: list[Path]) -> dict[Path, Stamp | None]:
    return {file: stamp_of(*os.path.split(os.path.realpath(file))) for file in files}
