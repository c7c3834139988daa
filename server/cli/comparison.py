"""Reads from git the change that `--diff` or `--staged` names."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from crossguard.resolver.source import Source
from crossguard.review.change.change import Change
from crossguard.review.project import Project
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.terminal import warn
from crossguard.server.git import GitError, Repository, Snapshot
from crossguard.server.project_file import PROJECT_FILE, ProjectFiles


@dataclass(frozen=True)
class Comparison:
    base: str
    """For people: a commit, or "an empty repository"."""
    change: Change
    unlike_disk: Mapping[str, Source | None]
    """Where the reviewed version is not the one on disk."""
    tracked: Collection[str]
    """The files of both sides."""
    project: Project
    """As it is at the base, so that a change cannot exclude itself."""
    notes: tuple[str, ...]


def compare(root: Path, ref: str | None) -> Comparison:
    """The files on disk against `ref`; without one, the index against the last commit."""
    try:
        repository = Repository.at(root)
        if ref is None:
            return _comparison(repository, repository.head(), repository.index(), [])
        notes: list[str] = []
        return _comparison(repository, _base(repository, ref, notes), repository.working_tree(), notes)
    except GitError as error:
        raise Failure(str(error)) from error


def _base(repository: Repository, ref: str, notes: list[str]) -> str | None:
    """Where this branch left `ref`, so that what others did since then is not laid at its door."""
    head = repository.head()
    if head is None and ref == "HEAD":
        return None
    commit = repository.commit(ref)
    if head is not None and (fork := repository.merge_base(commit, head)):
        return fork
    cause = "This shallow clone has" if repository.is_shallow() else "There is"
    notes.append(f"{cause} no common ancestor of {ref} and HEAD, so every difference from {ref} counts.")
    return commit


def _comparison(
    repository: Repository, commit: str | None, reviewed: Snapshot, notes: list[str]
) -> Comparison:
    base = repository.tree(commit)
    differences = repository.differences(base, reviewed)
    for edited in (path for path in differences if path.rpartition("/")[2] == PROJECT_FILE):
        notes.append(f"This change edits {edited}. The review uses that file as it was before.")
    project, problems = ProjectFiles(lambda path: repository.source(base, path)).load()
    for problem in problems if PROJECT_FILE in differences else ():
        warn(f"Before this change, {problem}")
    return Comparison(
        commit or "an empty repository",
        Change(
            {path: before for path, (before, _) in differences.items()},
            {path: after for path, (_, after) in differences.items()},
        ),
        {path: source for path, (_, source) in repository.differences(repository.on_disk, reviewed).items()},
        {*base, *reviewed},
        project,
        tuple(notes),
    )
