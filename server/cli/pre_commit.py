"""What a run of pre-commit asks for. It says so only by its environment and by the files that it names."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crossguard.resolver.roots import find_root
from crossguard.resolver.workspace import Workspace
from crossguard.server.cli.failure import Failure
from crossguard.server.git import GitError, Repository

_MOST_NAMED_BY_HAND = 100


@dataclass(frozen=True)
class HookRun:
    """With neither paths nor a range, it is of what is staged."""

    paths: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None

    @property
    def is_share(self) -> bool:
        """pre-commit deals `--all-files` out over several runs, so each route gets a turn of its own."""
        return len(self.paths) > _MOST_NAMED_BY_HAND


def hook_run(named: Sequence[str]) -> HookRun:
    since, until = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if since and until:
        return HookRun(since=since, until=until)
    root = find_root(Path.cwd())
    with Workspace(root) as workspace:
        paths = tuple(filter(workspace.is_source, named))
    try:
        repository = Repository.at(root)
        if not paths or repository.merged_heads():
            return HookRun()
        committed, staged = repository.tree(repository.head()), repository.index()
    except GitError as error:
        raise Failure(str(error)) from error
    return HookRun(paths if any(committed.get(path) == staged.get(path) for path in paths) else ())
