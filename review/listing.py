"""The map as people and tools read it: by lines, and without the rows that are no route."""

from collections.abc import Iterable, Sequence
from functools import cache

from crossguard.resolver.paths import is_within
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Ref, Row

VERSION = 1
_MOST_TABLES = 3


def listed(rows: Sequence[Row], places: Iterable[str] = ("",)) -> list[Row]:
    """The routes that are declared or handled in these files and folders, in order of path."""
    places, routed = list(places), {function for row in rows if _is_route(row) for function in row.functions}
    chosen = (
        row
        for row in rows
        if _is_route(row) or _answers_alone(row, routed)
        if any(is_within(ref.path, place) for ref in (row.location, row.handler) for place in places)
    )
    return sorted(chosen, key=lambda row: (row.path is None, row.path or "", row.method, row.location))


def routes_json(workspace: Workspace, rows: Sequence[Row]) -> dict[str, object]:
    source_of = cache(workspace.source)

    def place(ref: Ref) -> dict[str, object]:
        source = source_of(ref.path)
        return {"path": ref.path, "line": source.line_of(ref.start) if isinstance(source, Source) else 1}

    def route(row: Row) -> dict[str, object]:
        guards = [
            {
                "symbol": guard.symbol,
                "requires": guard.requires,
                "partial": guard.is_partial,
                "location": place(guard.location),
                "definition": place(guard.definition),
            }
            for guard in row.guards
        ]
        queries = dict.fromkeys(
            (
                data.table,
                data.operation,
                data.location,
                tuple(dict.fromkeys((own.column, own.origin) for own in data.conditions)),
            )
            for data in row.data
        )
        return {
            "kind": row.kind,
            "method": row.method,
            "path": row.path,
            "location": place(row.location),
            "handler": place(row.handler),
            "access": row.access,
            "unseen": row.unseen,
            "guards": guards,
            "data": [
                {
                    "table": table,
                    "operation": operation,
                    "location": place(location),
                    "conditions": [{"column": column, "from": origin} for column, origin in conditions],
                }
                for table, operation, location, conditions in queries
            ],
        }

    return {"version": VERSION, "routes": list(map(route, rows))}


def data_summary(row: Row) -> str:
    """What its middleware looks up is the same for every route, and is left to the JSON."""
    own = [data for data in row.data if not data.is_shared]
    written = dict.fromkeys(data.table for data in own if data.is_write)
    sent = dict.fromkeys(data.table for data in own if data.operation == "send")
    read = dict.fromkeys(data.table for data in own if data.table not in written | sent)
    parts = {"writes": list(written), "reads": list(read), "sends": list(sent)}
    return "; ".join(
        f"{verb} {', '.join(tables[:_MOST_TABLES])}"
        + (f" and {len(tables) - _MOST_TABLES} more" if tables[_MOST_TABLES:] else "")
        for verb, tables in parts.items()
        if tables
    )


def _is_route(row: Row) -> bool:
    return row.kind not in ("middleware", "component")


def _answers_alone(row: Row, routed: set[Ref]) -> bool:
    """`app.use("/export", handler)` is a route if the handler is the project's own and stands before none."""
    return row.kind == "middleware" and row.handler in row.functions and row.handler not in routed
