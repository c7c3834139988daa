"""Gives a reviewer the code that it names. A name is looked up; a path only chooses among namesakes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Row
from crossguard.review.scope.builder import ScopeBuilder
from crossguard.review.scope.leads import Lead, Link
from crossguard.review.scope.overview import Routes
from crossguard.review.scope.references import Manner
from crossguard.review.scope.scope import Ask, AskKind, Rank, Scope, Slice
from crossguard.review.scope.units import Unit
from crossguard.review.scope.way import ends_alike, words_of

_SHARE_PER_ROUND = 0.25
_MOST = {AskKind.DEFINITION: 3, AskKind.IMPLEMENTATIONS: 12, AskKind.CALLERS: 6, AskKind.ROUTE: 2}


@dataclass(frozen=True)
class WorkspaceSupplier:
    """Reads the workspace as it is now, so only the thread that owns it may call."""

    workspace: Workspace
    routes: Callable[[], Routes]
    is_excluded: Callable[[str], bool]

    def excluding(self, is_private: Callable[[str], bool]) -> "WorkspaceSupplier":
        return replace(self, is_excluded=lambda path: self.is_excluded(path) or is_private(path))

    def rebuilt(self, scope: Scope) -> Scope:
        return self._builder().build(scope.target, self.routes(), scope.budget).supplied_by(self)

    def supply(self, scope: Scope, asks: Sequence[Ask]) -> Scope:
        """Room is made by withholding the code of the lowest ranks."""
        builder = self._builder()
        wanted = {ask: self._rows(ask) for ask in asks}
        rows = [row for found in wanted.values() for row in found]
        kept = sum(piece.size for piece in scope.slices if piece.rank.is_needed)
        room = min(int(scope.budget * _SHARE_PER_ROUND), scope.budget - kept)
        search, selection, mapped = builder.search(scope, room, rows)
        leads: dict[Ask, list[Lead]] = {}
        for ask, found in wanted.items():
            of_routes = (
                lead for row in found for lead in mapped.of_own_route(row) if lead.rank is Rank.DECIDING
            )
            named = of_routes if ask.kind is AskKind.ROUTE else _named(builder, scope, ask)
            leads[ask] = list(named)
        search.run((lead for found in leads.values() for lead in found), Rank.DECIDING)
        wider = selection.scope()
        answers = tuple((ask, self._answer(wider, found)) for ask, found in leads.items())
        given = [piece for found in leads.values() for lead in found for piece in _slices_of(wider, lead)]
        slices = [replace(piece, rank=Rank.DECIDING) if piece in given else piece for piece in wider.slices]
        return replace(wider, slices=tuple(slices), answers=scope.answers + answers).narrowed(scope.budget)

    def _builder(self) -> ScopeBuilder:
        return ScopeBuilder(Linker(self.workspace), self.is_excluded)

    def _rows(self, ask: Ask) -> list[Row]:
        if ask.kind is not AskKind.ROUTE:
            return []
        name = " ".join(ask.name.split())
        rows = (row for row in self.routes().rows if name in (row.title, row.path))
        return [row for row in rows if not self.is_excluded(row.location.path)][: _MOST[ask.kind]]

    def _answer(self, scope: Scope, leads: Sequence[Lead]) -> str:
        """An excluded file gives the same answer as none, which tells nothing of its content."""
        units = [lead.link.to for lead in leads if isinstance(lead.link.to, Unit)]
        units = [unit for unit in units if not self.is_excluded(unit.file.path)]
        shown = [all(scope.shows(unit.file.path, first) for first, _ in unit.ranges) for unit in units]
        if not units:
            return "not found"
        return (
            "shown" if all(shown) else "shown in part, for lack of room" if any(shown) else "no room for it"
        )


def _named(builder: ScopeBuilder, scope: Scope, ask: Ask) -> Iterator[Lead]:
    units = _definitions(builder, scope, ask)
    if ask.kind is AskKind.CALLERS:
        found = [lead for unit in list(units)[:3] for lead in builder.callers(builder.linker, unit).values()]
        found.sort(key=lambda lead: scope.shows_code(lead.link.site))
        yield from (replace(lead, rank=Rank.DECIDING) for lead in found[: _MOST[ask.kind]])
        return
    for unit, site in list(units.items())[: _MOST[ask.kind]]:
        members = (builder.units.at(unit.file, member) for member in unit.members)
        for distance, part in enumerate((unit, *members)):
            yield Lead(Link(part, site, Manner.CALLED, "asked for", is_sure=False), Rank.DECIDING, distance)


def _definitions(builder: ScopeBuilder, scope: Scope, ask: Ask) -> dict[Unit, Code]:
    """Each with the place that names it. What the shown code means by the name beats its namesakes."""
    listed = dict(_listed(builder, scope, ask))
    if not (words := words_of(ask.name)) or (listed and ask.kind is not AskKind.IMPLEMENTATIONS):
        return listed
    found: dict[Unit, Code] = {}
    for path in dict.fromkeys((scope.target.path, *(piece.path for piece in scope.slices))):
        file = scope.files[path]
        for link in builder.links.named(file, words[-1]):
            if isinstance(link.to, Unit) and scope.shows_code(link.site):
                found.setdefault(link.to, link.site)
    is_pinned = not ask.path or any(unit.file.path == ask.path for unit in found)
    if not (found and is_pinned) or ask.kind is AskKind.IMPLEMENTATIONS:
        for unit in builder.links.namesakes.declared(words[-1]):
            found.setdefault(unit, Code(unit.file, unit.node))
    found = {unit: site for unit, site in found.items() if not builder.is_excluded(unit.file.path)}
    if ask.kind is AskKind.IMPLEMENTATIONS:
        return found
    found = {unit: site for unit, site in found.items() if unit.file.path == ask.path} or found
    return {unit: site for unit, site in found.items() if ends_alike(unit.symbol, words)} or found


def _listed(builder: ScopeBuilder, scope: Scope, ask: Ask) -> Iterator[tuple[Unit, Code]]:
    """The unseen list also has symbols that are no names, such as `module.exports` or `app.get("/")`."""
    items = [item for item in scope.unseen if item.symbol == ask.name.strip()]
    for item in [item for item in items if item.path == ask.path] or items:
        for piece in item.withheld:
            file = scope.files[piece.path]
            start, end = file.source.span_of_lines(piece.start, piece.end)
            nodes = (node for node in file.nodes if node is not file.body.module)
            if node := next((node for node in nodes if start <= node.start < end), None):
                yield builder.units.around(file, node), next(iter(item.uses), Code(file, node))


def _slices_of(scope: Scope, lead: Lead) -> Iterator[Slice]:
    if isinstance(unit := lead.link.to, Unit):
        for first, _ in unit.ranges:
            yield from (piece for piece in scope.slices if piece.holds(unit.file.path, first))
