"""The files that differ between two versions of a repository, those of its submodules included."""

from dataclasses import dataclass, field

from crossguard.resolver.paths import child, has_no_suffix
from crossguard.resolver.source import Source
from crossguard.server.git import LINK, ON_DISK, SUBMODULE, UNTRACKED, Repository, Snapshot, Stored


@dataclass
class Differences:
    before: dict[str, Source | None] = field(default_factory=dict)
    after: dict[str, Source | None] = field(default_factory=dict)
    """Both have the same keys: the files that differ in more than their encoding or line ends."""
    lacking: list[str] = field(default_factory=list)
    """The files that differ, and of which a partial clone lacks a version."""
    filtered: list[str] = field(default_factory=list)
    """The files that differ, and that git stores through a filter."""
    unread: dict[str, str] = field(default_factory=dict)
    """The links and submodules that differ and were not compared, each with the reason."""
    notes: list[str] = field(default_factory=list)
    tracked: set[str] = field(default_factory=set)
    """The files of both sides."""


def differences(repository: Repository, old: Snapshot, new: Snapshot) -> Differences:
    found = Differences()
    _compare(repository, "", old, new, found)
    return found


def _compare(repository: Repository, folder: str, old: Snapshot, new: Snapshot, found: Differences) -> None:
    found.tracked.update(child(folder, path) for path in (*old, *new))
    paths = sorted(path for path in {*old, *new} if _object(old.get(path)) != _object(new.get(path)))
    before, after = repository.sources(old, paths), repository.sources(new, paths)
    edited = []
    for path in paths:
        whole = child(folder, path)
        if any(
            path in side and side[path].is_file and path not in read
            for side, read in ((old, before), (new, after))
        ):
            found.lacking.append(whole)
        elif _differs(path, before.get(path), after.get(path)):
            edited.append(path)
            found.before[whole] = Source(whole, before[path].data) if path in before else None
            found.after[whole] = Source(whole, after[path].data) if path in after else None
        if path in new and new[path].mode == LINK:
            found.unread[whole] = "it is a symbolic link that was added or now leads elsewhere"
        commits = _commit(old.get(path)), _commit(new.get(path))
        if UNTRACKED in commits:
            found.unread[whole] = "it is a repository of its own, and no submodule"
        elif any(commits):
            _compare_submodule(repository.submodule(path), whole, *commits, found)
    found.filtered += (child(folder, path) for path in repository.filtered(edited))


def _compare_submodule(
    submodule: Repository | None, path: str, old: str | None, new: str | None, found: Differences
) -> None:
    later = _version(submodule, new) if submodule else None
    if submodule is None or later is None:
        found.unread.update({path: "it is a submodule whose new commit is not in this clone"} if new else {})
        return
    if (earlier := _version(submodule, old)) is None:
        found.notes.append(
            f"This clone lacks the earlier commit of {path}, so all of its code counts as new."
        )
    _compare(submodule, path, earlier or {}, later, found)


def _version(submodule: Repository, commit: str | None) -> Snapshot | None:
    """None if the clone lacks it."""
    if commit == ON_DISK:
        return submodule.working_tree()
    return submodule.tree(commit) if commit is None or submodule.find(commit) else None


def _differs(path: str, before: Source | None, after: Source | None) -> bool:
    is_code = not has_no_suffix(path) or any(side and side.is_node_program for side in (before, after))
    return is_code and before != after


def _object(stored: Stored | None) -> str | None:
    return stored.object if stored else None


def _commit(stored: Stored | None) -> str | None:
    return stored.object if stored and stored.mode == SUBMODULE else None
