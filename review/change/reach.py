"""The files that a change may bear on, going by the index alone. Their scopes then tell which it does."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import cache

from crossguard.resolver.body import Call
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import SOURCE_SUFFIXES
from crossguard.resolver.workspace import Workspace
from crossguard.review.project import is_test
from crossguard.review.scope import frameworks
from crossguard.review.scope.conventions import upstream_files
from crossguard.review.scope.units import dotted

_GUARD_DEPTH = 3
"""How many imports may lie between the file that installs a guard and an edit that alters the guard."""

_HOOKS = frameworks.ORDERED_HOOKS | frameworks.UNORDERED_HOOKS | frameworks.MOUNT_METHODS | {"forRoutes"}
_NOT_HOOKS = frozenset({"Promise.all", "Promise.resolve", "path.resolve"})


def within_reach(workspace: Workspace, edited: Collection[str]) -> set[str]:
    """What uses the edited files, at any remove, and what they or their near users run before."""
    start = {path for path in edited if not is_test(path)}
    if any(path.endswith(".prisma") for path in edited):
        start.update(path for member in frameworks.PRISMA_OPERATIONS for path in workspace.mentioning(member))
    dependants = cache(lambda path: list(_dependants(workspace, path)))
    near = _closure(start, dependants, _GUARD_DEPTH)
    workspace.preload(near)
    mounts = [path for path in near if _installs_guards(workspace, path)]
    behind = {
        path
        for path in workspace.paths()
        if any(not near.isdisjoint(each.paths) for each in upstream_files(path))
    }
    return _closure(start, dependants) | _closure(mounts, lambda path: _imported(workspace, path)) | behind


def wiring(workspace: Workspace) -> dict[str, Hashable]:
    """Where each file's imports lead. An edited config alters that for files that nobody touched."""
    return {
        path: tuple(each.resolution.path for each in workspace.imports(path)) for path in workspace.paths()
    }


def _closure(start: Iterable[str], step: Callable[[str], Iterable[str]], depth: int = -1) -> set[str]:
    found = set(start)
    frontier = set(found)
    while frontier and depth != 0:
        frontier = {
            each for path in frontier for each in step(path) if each not in found and not is_test(each)
        }
        found |= frontier
        depth -= 1
    return found


def _dependants(workspace: Workspace, path: str) -> Iterator[str]:
    yield from workspace.users(path)
    # Whoever holds an interface may be calling this implementation of it.
    for each in workspace.imports(path):
        for name, lookup in each.names.items():
            for definition in lookup.definitions:
                if path in workspace.subtypes(definition.path, name):
                    yield from workspace.users(definition.path, name)


def _imported(workspace: Workspace, path: str) -> Iterator[str]:
    return (each.resolution.path for each in workspace.imports(path) if each.resolution.path)


def _installs_guards(workspace: Workspace, path: str) -> bool:
    file = workspace.parsed(path) if path.endswith(SOURCE_SUFFIXES) else None
    if not isinstance(file, ParsedFile):
        return False
    if any(not frameworks.NEST_GLOBALS.isdisjoint(each.names) for each in workspace.imports(path)):
        return True
    return any(
        isinstance(file.parent(access), Call)
        for hook in _HOOKS
        for access in file.accesses(hook)
        if dotted(access) not in _NOT_HOOKS
    )
