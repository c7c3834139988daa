"""Routes in the editor: a lens on each handler, a hover on each guard, and the list of them all."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lsprotocol import converters
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams

from crossguard.server.lsp.actions import Command
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.positions import overlap
from crossguard.server.lsp.prose import Prose, one_line
from crossguard.server.lsp.route_map import FileRoutes, Line, ShownRoute
from crossguard.server.lsp.session import Session
from crossguard.server.wording import counted

_MOST_LENSES_OF_A_HANDLER = 3
_MOST_ROUTES_IN_A_HOVER = 20
_CONVERTER = converters.get_converter()


def route_lenses(folder: Folder, path: str) -> Iterator[lsp.CodeLens]:
    by_handler: defaultdict[Line, list[ShownRoute]] = defaultdict(list)
    for route in _routes_of(folder, path).handled:
        by_handler[route.handler].append(route)
    for handler, routes in sorted(by_handler.items(), key=lambda pair: pair[0].place):
        start = _locate(folder, handler).range.start
        shown, hidden = routes[:_MOST_LENSES_OF_A_HANDLER], routes[_MOST_LENSES_OF_A_HANDLER:]
        lenses = [(route.summary, [route]) for route in shown]
        lenses += [(f"and {counted(len(hidden), 'more route')}", hidden)] if hidden else []
        for title, covered in lenses:
            guards = {
                f"{one_line(guard.symbol)} ({guard.requires})": _locate(folder, guard.definition)
                for route in covered
                for guard in route.guards
            }
            # VS Code draws `$(name)` as an icon.
            text = one_line(title).replace("$(", "$ (")
            command = lsp.Command(text, Command.OPEN_GUARD, arguments=[list(guards.items())])
            yield lsp.CodeLens(lsp.Range(start, start), command)


def open_guard(session: Session, arguments: tuple[object, ...]) -> None:
    """Asks which, if there are several."""
    try:
        (pairs,) = _CONVERTER.structure(arguments, tuple[list[tuple[str, lsp.Location]]])
    except Exception:
        raise JsonRpcInvalidParams("This command needs a list of names, each with its location.") from None
    guards, client = dict(pairs), session.client
    if not all(location.uri.startswith(("file:///", "untitled:")) for location in guards.values()):
        raise JsonRpcInvalidParams("This command opens only files.")

    def show(name: str | None) -> None:
        if location := guards.get(name or ""):
            client.show(location, f"{name} refuses in {location.uri}, line {location.range.start.line + 1}.")

    if not guards:
        client.inform("No guard was found on this route.")
    elif len(guards) == 1:
        show(next(iter(guards)))
    else:
        client.ask("Which guard do you want to open?", list(guards), show)


def describe_guards(prose: Prose, folder: Folder, path: str, cursor: lsp.Range) -> list[lsp.Range]:
    """Gives the ranges of the guards at the cursor."""
    ranges = []
    for guard in _routes_of(folder, path).guards:
        places = (_locate(folder, line).range for line in guard.lines)
        if (found := next((place for place in places if overlap(place, cursor)), None)) is None:
            continue
        ranges.append(found)
        prose.rule()
        prose.heading(f"`{guard.symbol}` guards {counted(len(guard.routes), 'route')}")
        prose.paragraph(f"Requires: {', '.join(guard.requires)}.")
        for title in guard.routes[:_MOST_ROUTES_IN_A_HOVER]:
            prose.item(title)
        if rest := guard.routes[_MOST_ROUTES_IN_A_HOVER:]:
            prose.item(f"and {len(rest):,} more")
    return ranges


async def list_routes(folders: Sequence[Folder]) -> dict[str, object]:
    asked = [(folder, folder.analysis.list_routes()) for folder in folders if not folder.is_stray]
    answers = [(folder, await asyncio.wrap_future(answer)) for folder, answer in asked]
    return {
        "routes": [_entry(folder, route) for folder, routes in answers for route in routes or ()],
        "complete": all(routes is not None for _, routes in answers),
    }


def _entry(folder: Folder, route: ShownRoute) -> dict[str, object]:
    guards = [
        {
            "symbol": one_line(guard.symbol),
            "requires": guard.requires,
            "partial": guard.is_partial,
            "location": _CONVERTER.unstructure(_locate(folder, guard.definition)),
        }
        for guard in route.guards
    ]
    return {
        "title": one_line(route.title),
        "detail": one_line(route.detail),
        "access": route.access,
        "unseen": list(map(one_line, route.unseen)),
        "location": _CONVERTER.unstructure(_locate(folder, route.handler)),
        "guards": guards,
    }


def _routes_of(folder: Folder, path: str) -> FileRoutes:
    target = folder.targets.get(path)
    return target.snapshot.routes if target and target.snapshot else FileRoutes()


def _locate(folder: Folder, line: Line) -> lsp.Location:
    return folder.locate(line.place, {line.place.path: line.source} if line.source else {})
