"""From the paths that a user types to a root and the files in it."""

import os
from collections.abc import Sequence
from pathlib import Path

from crossguard.resolver.roots import find_root, is_git_root
from crossguard.resolver.workspace import Workspace
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.terminal import one_line, warn
from crossguard.server.targets import files_under


def locate(arguments: Sequence[str | Path]) -> tuple[Path, list[str]]:
    """The root, and each argument relative to it. No argument means the current folder; the root is empty."""
    try:
        places = [Path(os.path.normpath(Path.cwd() / each)) for each in arguments or ["."]]
    except FileNotFoundError:
        raise Failure("The current folder has been deleted.") from None
    for argument, place in zip(arguments, places, strict=False):
        try:
            place.stat()
        except (FileNotFoundError, NotADirectoryError):
            raise Failure(f"There is no file or folder {argument}.") from None
        except OSError as error:
            raise Failure(f"{argument} cannot be read ({error.strerror}).") from None
    root = _root_of(places)
    return root, [_inside(root, place) for place in places]


def locate_file(argument: str | Path) -> tuple[Path, str]:
    """For a command that takes one TypeScript or JavaScript file."""
    root, (path,) = locate([argument])
    if (root / path).is_dir():
        raise Failure(f"{argument} is a folder. Name one file.")
    with Workspace(root) as workspace:
        _require_source(workspace, path)
    return root, path


def source_files(workspace: Workspace, paths: Sequence[str]) -> list[str]:
    """The files that are named, and those in the folders that are not ignored."""
    folders = [path for path in paths if (workspace.root / path).is_dir()]
    named = sorted(set(paths).difference(folders))
    files = {path for path in named if workspace.is_source(path)}
    if named and not files and not folders:
        _require_source(workspace, named[0])
    # A shell's `src/*` brings in files of every kind.
    if others := [path for path in named if path not in files]:
        warn(f"Not TypeScript or JavaScript, and so passed over: {one_line(', '.join(others))}.")
    return sorted(files | files_under(workspace, folders))


def _root_of(places: Sequence[Path]) -> Path:
    here = find_root(Path.cwd())
    common = Path(os.path.commonpath(places))
    is_below = common.is_relative_to(here)
    # A link in a repository must not lead the review into another folder.
    if is_below and is_git_root(here) and not common.resolve().is_relative_to(here):
        return here
    found = find_root(common)
    if is_git_root(found):
        return found
    if len(places) > 1 and any(is_git_root(find_root(place)) for place in places):
        raise Failure("The paths are not all in one repository. Review each in a run of its own.")
    if is_below:
        return here
    # Code that lies elsewhere, and in no repository, still belongs to its package.
    return next((each for each in (found, *found.parents) if (each / "package.json").is_file()), found)


def _inside(root: Path, place: Path) -> str:
    real = place.resolve()
    if not real.is_relative_to(root):
        raise Failure(f"{place} leads outside the workspace, {root}.")
    return "/".join(real.relative_to(root).parts)


def _require_source(workspace: Workspace, path: str) -> None:
    if not workspace.is_source(path):
        raise Failure(f"{path} is not a TypeScript or JavaScript file.")
