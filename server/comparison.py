"""Reads from git the change that `--diff` or `--staged` names."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crossguard.resolver.paths import SOURCE_SUFFIXES, upward
from crossguard.resolver.source import Source
from crossguard.review.change.change import Change
from crossguard.review.known import KnownFlows
from crossguard.review.libraries.declared import quieting
from crossguard.review.project import Project
from crossguard.server.baseline_file import BaselineError, parse_baseline
from crossguard.server.differences import Differences, differences
from crossguard.server.git import GitError, Repository, Snapshot
from crossguard.server.privacy import Privacy
from crossguard.server.project_file import PROJECT_FILE, ProjectFiles, parse_project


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
    unread: Mapping[str, str]
    """The links and submodules of the change that were not compared, each with the reason."""
    absent: Sequence[str]
    """The folders and files outside a sparse checkout whose code the clone lacks."""
    problems: tuple[str, ...] = ()
    """What was wrong at the base with a project file that the change edits."""


def compare(root: Path, ref: str | None, until: str | None = None, baseline: str | None = None) -> Comparison:
    """The files on disk, or the commit `until`, against `ref`; without one, the index against HEAD.

    `baseline` takes the place of the one that the project file names. Raises `GitError`.
    """
    repository = Repository.at(root)
    notes: list[str] = []
    if ref is None:
        bases, reviewed = [repository.head(), *repository.merged_heads()], repository.index()
    elif until is not None:
        tip = repository.commit(until)
        bases, reviewed = [_base(repository, ref, tip, notes)], repository.tree(tip)
    else:
        bases = [_base(repository, ref, repository.head(), notes), *_merged_bases(repository, ref)]
        reviewed = repository.working_tree()
    return _with_baseline(
        _comparison(root, repository, bases, reviewed, notes), repository, bases[0], baseline
    )


def earlier_texts(change: Change, privacy: Privacy) -> dict[str, Source | None]:
    """A file that was moved out of an excluded folder is new to the model."""
    return {
        path: None if privacy.excludes(change.earlier_path(path)) else change.earlier_source(path)
        for path in change.after
    }


def _with_baseline(
    comparison: Comparison, repository: Repository, base: str | None, named: str | None
) -> Comparison:
    """It is read from the base, so that a change cannot set its own findings aside."""
    if not (path := named or comparison.project.baseline):
        return comparison
    notes = list(comparison.notes)
    if path in comparison.change.after:
        notes.append(f"This change edits the baseline {path}. The review uses that file as it was before.")
    try:
        known = parse_baseline(path, repository.file_at(base, path))
    except BaselineError as error:
        known = KnownFlows()
        notes.append(f"At the base of this change: {error} No finding counts as known.")
    project = replace(comparison.project, baseline=path, known=known)
    return replace(comparison, project=project, notes=tuple(notes))


def _base(repository: Repository, ref: str, tip: str | None, notes: list[str]) -> str | None:
    """Where this branch left `ref`, so that what others did since then is not laid at its door."""
    if tip is None and ref == "HEAD":
        return None
    commit = repository.commit(ref)
    if tip is not None and (fork := repository.merge_base(commit, tip)):
        return fork
    cause = "This shallow clone has" if repository.is_shallow() else "There is"
    notes.append(f"{cause} no common ancestor of {ref} and HEAD, so every difference from {ref} counts.")
    return commit


def _merged_bases(repository: Repository, ref: str) -> list[str]:
    """In the middle of a merge: as much of what is merged in as `ref` already has."""
    heads = repository.merged_heads()
    if ref == "HEAD":
        return heads
    return list(filter(None, (repository.merge_base(repository.commit(ref), head) for head in heads)))


def _comparison(
    root: Path, repository: Repository, bases: Sequence[str | None], reviewed: Snapshot, notes: list[str]
) -> Comparison:
    # It comes first, since a file on disk can stand in for a blob that is filtered or that the clone lacks.
    disk = differences(repository, repository.on_disk, reviewed)
    plain = {path: source for path in disk.filtered if (source := disk.before[path])}
    trees = [repository.tree(commit) for commit in bases]
    first, *others = (differences(repository, tree, reviewed) for tree in trees)
    for edited in (path for path in first.after if path.rpartition("/")[2] == PROJECT_FILE):
        notes.append(f"This change edits {edited}. The review uses that file as it was before.")
    if first.filtered:
        names = ", ".join(first.filtered)
        notes.append(f"Git's filter is not run for {names}: what is on disk is reviewed, and counts as new.")
    files = ProjectFiles(lambda path: repository.sources(trees[0], [path]).get(path))
    project, problems = replace(files.in_folder("").project, nested=files), files.in_folder("").problems
    if PROJECT_FILE in first.after:
        later = parse_project(first.after[PROJECT_FILE]).project.library
        earlier = quieting(project.library)
        if added := [name for name in quieting(later) if name not in earlier]:
            notes.append(f"This change adds declarations that will quiet findings: {', '.join(added)}.")
    absent = {_outermost_absent(root, path) for path in disk.lacking if path.endswith(SOURCE_SUFFIXES)}
    return Comparison(
        bases[0] or "an empty repository",
        replace(_change(first, plain), other_parents=tuple(_change(other, plain) for other in others)),
        {path: source for path, source in disk.after.items() if path not in plain},
        first.tracked,
        project,
        (*notes, *first.notes),
        first.unread,
        sorted(absent) if first.after else [],
        tuple(f"Before this change, {problem}" for problem in problems if PROJECT_FILE in first.after),
    )


def _change(found: Differences, plain: Mapping[str, Source]) -> Change:
    if found.lacking:
        raise GitError(
            f"This clone lacks the content of {found.lacking[0]}, and Crossguard never fetches. "
            "Clone without --filter, or run git fetch --refetch --no-filter."
        )
    return Change(
        found.before, {path: source and plain.get(path, source) for path, source in found.after.items()}
    )


def _outermost_absent(root: Path, path: str) -> str:
    return next((entry for entry in reversed(list(upward(path))) if not (root / entry).exists()), path)
