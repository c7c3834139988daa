"""`crossguard routes`: the map."""

from collections import Counter
from collections.abc import Iterator, Sequence

import click

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Access, Row
from crossguard.review.listing import data_summary, listed, routes_json
from crossguard.server.cli.opening import collecting_rarely, inspecting
from crossguard.server.cli.paths import locate
from crossguard.server.cli.terminal import one_line, print_json, say
from crossguard.server.wording import counted

_HEADINGS = ("ROUTE", "ACCESS", "GUARDS", "DATA", "HANDLER")
_WIDEST_COLUMN = 48


@click.command("routes")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="How to print.")
@click.option("--open", "only_open", is_flag=True, help="List only the routes not known to need a sign-in.")
def command(paths: tuple[str, ...], form: str, only_open: bool) -> None:
    """List each route with its guards and its data.

    With PATHs, only the routes that are declared or handled there.
    """
    root, places = locate(paths)
    with collecting_rarely(), inspecting(root) as inspector:
        rows = listed(inspector.routes(), places)
        if only_open:
            rows = [row for row in rows if row.access is not Access.GUARDED]
        if form == "json":
            print_json(routes_json(inspector.workspace, rows))
        else:
            for line in (*_table(inspector.workspace, rows), summary(rows)):
                say(line)


def _table(workspace: Workspace, rows: Sequence[Row]) -> Iterator[str]:
    if not rows:
        return
    lines = [_HEADINGS, *(tuple(map(one_line, cells(workspace, row))) for row in rows)]
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*lines, strict=True)]
    for row, line in zip((None, *rows), lines, strict=True):
        yield "  ".join(map(str.ljust, line, widths)).rstrip()
        if row and row.access is Access.UNKNOWN:
            yield f"  not seen: {one_line('; '.join(row.unseen))}"
    yield ""


def cells(workspace: Workspace, row: Row) -> tuple[str, str, str, str, str]:
    guards = dict.fromkeys(
        f"{guard.symbol} ({guard.requires}{', on some ways' if guard.is_partial else ''})"
        for guard in row.guards
    )
    source = workspace.source(row.handler.path)
    line = source.line_of(row.handler.start) if isinstance(source, Source) else 1
    return (
        row.title,
        row.access,
        " > ".join(guards) or "-",
        data_summary(row) or "-",
        f"{row.handler.path}:{line}",
    )


def summary(rows: Sequence[Row]) -> str:
    counts = Counter(row.access for row in rows)
    parts = ", ".join(f"{counts[access]:,} {access}" for access in Access if counts[access])
    return f"{counted(len(rows), 'route')}: {parts}" if rows else "No such route was found."
