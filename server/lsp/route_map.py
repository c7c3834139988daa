"""The part of the map that the editor shows. It is frozen, and holds the text that its places refer to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crossguard.resolver.body import Function
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Access, Guard, Ref, Row
from crossguard.review.findings import Place
from crossguard.review.listing import data_summary, listed

_OPEN = {Access.ANONYMOUS: "no sign-in", Access.UNKNOWN: "access unknown"}


@dataclass(frozen=True)
class Line:
    """The first line of some code, from where that code starts."""

    place: Place
    source: Source | None


@dataclass(frozen=True)
class ShownGuard:
    symbol: str
    requires: str
    is_partial: bool
    definition: Line


@dataclass(frozen=True)
class ShownRoute:
    title: str
    access: Access
    unseen: tuple[str, ...]
    guards: tuple[ShownGuard, ...]
    data: str
    handler: Line

    @property
    def detail(self) -> str:
        """As in `JwtAuthGuard › canEdit · writes page`."""
        always = {guard.symbol for guard in self.guards if not guard.is_partial}
        symbols = dict.fromkeys(guard.symbol for guard in self.guards)
        chain = " › ".join(symbol if symbol in always else f"{symbol} (on some ways)" for symbol in symbols)
        return " · ".join(filter(None, (_OPEN.get(self.access), chain, self.data)))

    @property
    def summary(self) -> str:
        return " · ".join(filter(None, (self.title, self.detail)))


@dataclass(frozen=True)
class GuardUse:
    symbol: str
    requires: tuple[str, ...]
    lines: tuple[Line, ...]
    """Where this file applies or defines it."""
    routes: tuple[str, ...]
    """The titles of all that are behind it, in any file."""


@dataclass(frozen=True)
class FileRoutes:
    handled: tuple[ShownRoute, ...] = ()
    guards: tuple[GuardUse, ...] = ()


def all_routes(workspace: Workspace, rows: Sequence[Row]) -> list[ShownRoute]:
    return [_shown(workspace, row) for row in listed(rows)]


def routes_in(workspace: Workspace, rows: Sequence[Row], file: ParsedFile) -> FileRoutes:
    if not any(_touches(row, file.path) for row in rows):
        return FileRoutes()
    routes = listed(rows)
    handled = tuple(_shown(workspace, row) for row in routes if row.handler.path == file.path)
    return FileRoutes(handled, tuple(_guard_uses(workspace, routes, file)))


def _touches(row: Row, path: str) -> bool:
    return row.handler.path == path or any(
        path in (guard.location.path, guard.definition.path) for guard in row.guards
    )


def _guard_uses(workspace: Workspace, routes: Sequence[Row], file: ParsedFile) -> Iterator[GuardUse]:
    uses: defaultdict[object, list[tuple[Row, Guard]]] = defaultdict(list)
    for row in routes:
        for guard in row.guards:
            # One function may refuse on several lines, while each test in a handler is a guard of its own.
            is_inline = guard.location == guard.definition
            uses[guard.symbol, guard.definition if is_inline else guard.definition.path].append((row, guard))
    for behind in uses.values():
        refs = {ref for row, guard in behind for ref in _mentions(guard, row, file)}
        if refs:
            always = {id(row) for row, guard in behind if not guard.is_partial}
            titles = {
                id(row): row.title + ("" if id(row) in always else " (on some ways)") for row, _ in behind
            }
            yield GuardUse(
                behind[0][1].symbol,
                tuple(dict.fromkeys(guard.requires for _, guard in behind)),
                tuple(_line(workspace, ref) for ref in sorted(refs)),
                tuple(titles.values()),
            )


def _mentions(guard: Guard, row: Row, file: ParsedFile) -> Iterator[Ref]:
    """Where it is applied, the line that refuses, and the head of the function around that line."""
    yield from (ref for ref in (guard.location, guard.definition) if ref.path == file.path)
    if guard.definition.path == file.path and guard.definition != guard.location:
        function = file.enclosing(file.node_at(guard.definition.start), Function)
        if function and (head := Ref(file.path, function.start, function.end)) != row.handler:
            yield head


def _shown(workspace: Workspace, row: Row) -> ShownRoute:
    guards = tuple(
        ShownGuard(guard.symbol, guard.requires, guard.is_partial, _line(workspace, guard.definition))
        for guard in row.guards
    )
    return ShownRoute(
        row.title, row.access, row.unseen, guards, data_summary(row), _line(workspace, row.handler)
    )


def _line(workspace: Workspace, ref: Ref) -> Line:
    if not isinstance(source := workspace.source(ref.path), Source):
        return Line(Place.start_of(ref.path), None)
    end = source.data.find(b"\n", ref.start, ref.end)
    return Line(Place.of(source, ref.start, ref.end if end < 0 else end), source)
