"""`crossguard graph`: every import, and where it leads."""

import gc
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from crossguard.resolver.imports import Departure, Import, ImportStatus, Lookup
from crossguard.resolver.workspace import Workspace
from crossguard.server.assembly import open_workspace
from crossguard.server.cli.opening import index, project_at
from crossguard.server.cli.paths import locate, source_files
from crossguard.server.cli.terminal import one_line, print_json, say, warn
from crossguard.server.wording import counted

_VERSION = 1


@click.command("graph")
@click.argument("root", required=False, default=".", type=click.Path(path_type=Path))
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
def command(root: Path, output_format: str) -> None:
    """Lists every import under ROOT, and where it leads."""
    workspace_root, places = locate([root])
    # Nearly all that is allocated here lives to the end, so the collector would only search it in vain.
    gc.disable()
    try:
        with open_workspace(workspace_root, project_at(workspace_root)) as workspace:
            index(workspace)
            _report(workspace, source_files(workspace, places), output_format)
    finally:
        gc.freeze()
        gc.enable()


def _report(workspace: Workspace, paths: list[str], output_format: str) -> None:
    problems = [*workspace.problems(), *_unread(workspace, paths)]
    for problem in problems:
        warn(one_line(problem))
    if output_format == "json":
        rows = [_row(path, one) for path in paths for one in workspace.imports(path)]
        print_json({"version": _VERSION, "imports": rows, "problems": problems})
    else:
        _print_text(workspace, paths)


def _unread(workspace: Workspace, paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        if obstacle := workspace.obstacle(path):
            yield f"{path} was not read: {obstacle.detail}."
        elif line := workspace.damaged_line(path):
            yield f"{path} was read in part: a syntax error hides line {line}."


def _row(path: str, found: Import) -> dict[str, object]:
    resolution = found.resolution
    return {
        "file": path,
        "line": found.line,
        "specifier": found.specifier,
        "status": resolution.status.value,
        "path": resolution.path,
        "reason": resolution.reason,
        "names": {
            name: {"path": lookup.definitions[0].path, "line": lookup.definitions[0].line}
            for name, lookup in found.names.items()
            if lookup.definitions
        },
    }


def _print_text(workspace: Workspace, paths: list[str]) -> None:
    counts: Counter[ImportStatus] = Counter()
    for path in paths:
        imports = workspace.imports(path)
        counts.update(found.resolution.status for found in imports)
        if imports:
            say("\n".join(map(one_line, [path, *(line for found in imports for line in _lines(found))])))
    statuses = ", ".join(f"{counts[status]:,} {status}" for status in ImportStatus)
    say(f"\n{counted(counts.total(), 'import')} in {counted(len(paths), 'file')}: {statuses}.")


def _lines(found: Import) -> Iterator[str]:
    resolution, head = found.resolution, f"{found.line:>5}  {found.specifier}"
    if resolution.status is ImportStatus.UNRESOLVED:
        yield f"{head}  unresolved: {resolution.reason}. {resolution.remedy}"
    elif resolution.status is ImportStatus.SOURCE:
        yield f"{head} -> {resolution.path}"
        yield from (f"         {name}: {_whereabouts(lookup)}" for name, lookup in found.names.items())
    else:
        yield f"{head}  {resolution.status}"


def _whereabouts(lookup: Lookup) -> str:
    if lookup.definitions:
        return ", also ".join(f"{definition.path}:{definition.line}" for definition in lookup.definitions)
    if not lookup.departures:
        return "not exported"
    return " or ".join(map(_origin, lookup.departures))


def _origin(departure: Departure) -> str:
    specifier, resolution = departure.specifier, departure.resolution
    if resolution.reason is None:
        return f"from {specifier}"
    # With a path, the file was found and the reason names it.
    cause = resolution.reason if resolution.path else f"{specifier} is unresolved: {resolution.reason}"
    return f"unknown, as {cause}"
