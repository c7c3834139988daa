"""The map as a model is told it: the target's routes, and how the others on their tables are guarded."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from crossguard.review.access.rows import Access, Data, Ref, Row
from crossguard.review.scope.scope import Note
from crossguard.review.secrets.literals import looks_like_secret

_MOST_TABLES = 6
_MOST_PEERS = 4
_MOST_QUERIES = 6
_NAME = re.compile(r"[\w$.]*")


class Routes:
    """The rows of one revision, by what they touch."""

    def __init__(self, rows: Sequence[Row], touching: Callable[[str], Sequence[Row]]) -> None:
        self.rows = rows
        self.touching = touching

    def running(self, place: Ref) -> list[Row]:
        """Those that run a function in this span, or are declared in it."""
        return [
            row
            for row in self.touching(place.path)
            if any(
                ref.path == place.path and place.start <= ref.start < place.end
                for ref in (row.location, *row.functions)
            )
        ]

    def above(self, path: str) -> list[Row]:
        """The middleware for every address that is declared in the nearest folder above the file."""
        folder = path
        while folder:
            folder = posixpath.dirname(folder)
            if found := self._middleware.get(folder):
                return [row for row in found if row.location.path != path]
        return []

    @cached_property
    def _middleware(self) -> dict[str, list[Row]]:
        by_folder = defaultdict(list)
        for row in self.rows:
            if row.kind == "middleware" and row.path in (None, "/", "/*"):
                by_folder[posixpath.dirname(row.location.path)].append(row)
        return by_folder

    def listeners(self, rows: Iterable[Row]) -> list[tuple[Row, Ref]]:
        """The jobs and events that these routes send a message to, each with the place that sends it."""
        sent = {data.table: data.location for row in rows for data in row.data if data.operation == "send"}
        return [
            (row, sender)
            for channel, sender in sent.items()
            for row in self.rows
            if f"{row.kind} {row.pattern}" == channel or any(flow.table == channel for flow in row.flows)
        ]

    @cached_property
    def by_table(self) -> dict[str, list[tuple[Row, Data]]]:
        uses = defaultdict(list)
        for row in self.rows:
            for data in _own_queries(row):
                uses[data.table].append((row, data))
        return uses


def overview(
    routes: Routes, own: Sequence[Row], calling: Sequence[Row], is_excluded: Callable[[str], bool]
) -> tuple[Note, ...]:
    """Nothing in it depends on a line number. A route that touches an excluded file is left out."""

    def note(lead: str, row: Row, queries: Sequence[Data]) -> Note:
        places = [row.location, row.handler, *(data.location for data in queries), *row.steps]
        places += (ref for guard in row.guards for ref in (guard.location, guard.definition))
        told = list(dict.fromkeys(map(_query, queries)))[:_MOST_QUERIES]
        title = "/".join("…" if looks_like_secret(part) else part for part in row.title.split("/"))
        text = "; ".join([f"{lead}{title}: {_guards(row)}", *told])
        return Note(text, frozenset(ref.path for ref in places))

    notes = [note("", row, _own_queries(row)) for row in own]
    notes += (note("Reached from ", row, _own_queries(row)) for row in calling)
    told = {(row.location, row.title) for row in (*own, *calling)}
    tables = dict.fromkeys(data.table for row in own for data in _own_queries(row))
    for table in list(tables)[:_MOST_TABLES]:
        # One route stands for all that are guarded and scoped alike.
        alike: defaultdict[tuple[str, str], dict[str, Note]] = defaultdict(dict)
        for row, data in routes.by_table[table]:
            if (row.location, row.title) not in told:
                peer = note("Elsewhere, ", row, [data])
                if not any(map(is_excluded, peer.paths)):
                    alike[_guards(row), _query(data)].setdefault(row.title, peer)
        commonest = sorted(alike.items(), key=lambda group: (-len(group[1]), group[0]))[:_MOST_PEERS]
        notes += (peers[min(peers)] for _, peers in commonest)
    return tuple(dict.fromkeys(note for note in notes if not any(map(is_excluded, note.paths))))


def _own_queries(row: Row) -> list[Data]:
    return [data for data in row.data if not data.is_shared and not data.is_identity]


def _guards(row: Row) -> str:
    """Names only: the arguments of a guard, and the constants that it tests, may be secrets."""
    guards = dict.fromkeys(
        f"{_name(guard.symbol)} ({guard.requires}{', on some ways only' * guard.is_partial})"
        for guard in row.guards
    )
    doubt = ", though not all that runs before it is known" * (row.access is Access.UNKNOWN)
    return f"{'guarded by ' + ', '.join(guards) if guards else 'no guard found'}{doubt}"


def _name(symbol: str) -> str:
    match = _NAME.match(symbol.removeprefix("new ").lstrip("@[."))
    return (match and match[0]) or "inline"


def _query(data: Data) -> str:
    conditions = sorted({f"{own.column or '?'} from {own.origin}" for own in data.conditions})
    return f"{data.operation} {data.table}" + (f" where {', '.join(conditions)}" if conditions else "")
