"""Builds the scope of one file, from the map and the resolver."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from crossguard.resolver.body import Block, Call, CallKind, Declare, Function, Literal
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.access.rows import Access, Ref, Row
from crossguard.review.scope.blind_spots import blind_spots, cut_short, unranked
from crossguard.review.scope.callers import callers
from crossguard.review.scope.leads import Lead, Link
from crossguard.review.scope.lines import Lines
from crossguard.review.scope.links import Links
from crossguard.review.scope.mapped import Mapped
from crossguard.review.scope.overview import Routes, overview
from crossguard.review.scope.parts import in_parts
from crossguard.review.scope.references import import_behind
from crossguard.review.scope.scope import Rank, Scope, distinct
from crossguard.review.scope.search import Search
from crossguard.review.scope.selection import Selection
from crossguard.review.scope.units import Unit, Units

_MOST_CALLING_ROUTES = 8
_DECIDING_CALLING_ROUTES = 2
"""Of the routes that run a helper, the least guarded ones tell the worst that can reach it."""
_FARTHEST_GUARD = {Rank.DECIDING: 5, Rank.FED: 2}
"""The depths of another file's guards belong to the review of that file."""
_MOST_CALLERS = 4
_CALLER_LEVELS = 3
_FARTHEST_CALLER = 5

_FindCallers = Callable[[Unit], dict[Unit, Lead]]


class ScopeBuilder:
    """Lives as long as its linker, and shares what it learns between targets."""

    def __init__(self, linker: Linker, is_excluded: Callable[[str], bool]) -> None:
        self.linker = linker
        self.is_excluded = cache(is_excluded)
        self.units = Units()
        self.links = Links(linker, self.units)

    def build(self, target: ParsedFile, routes: Routes, budget: int) -> Scope:
        spots = tuple(blind_spots(self.linker.workspace, target))
        whole = Scope(target, (), spots, {target.path: target}, budget=budget)
        places = (
            row.handler if row.handler.path == target.path else row.location
            for row in routes.touching(target.path)
        )
        entries = {_line(target, place) for place in places if place.path == target.path}
        # This linker would not outlive an edit to any caller that it has read.
        find_callers = cache(partial(self.callers, self.linker.apart()))
        return in_parts(whole, entries, partial(self._scope, whole, routes, find_callers))

    def callers(self, linker: Linker, unit: Unit) -> dict[Unit, Lead]:
        found = callers(linker, self.units, unit)
        return {caller: Lead(link, Rank.NEAR, 1, is_upward=True, is_upstream=True) for caller, link in found}

    def search(self, scope: Scope, room: int, rows: Sequence[Row]) -> tuple[Search, Selection, Mapped]:
        selection = Selection(scope, room)
        mapped = Mapped(self.linker, self.units, self.links, scope.target.path, rows)
        return Search(selection, self.units, self.links, mapped, self.is_excluded), selection, mapped

    def _scope(
        self,
        whole: Scope,
        routes: Routes,
        find_callers: _FindCallers,
        own: Sequence[Lines],
        shown: tuple[Lines, ...] | None,
    ) -> Scope:
        """Of the entry points in the `own` lines. `shown` adds what they name; None for a whole file."""
        target = whole.target

        def is_own(ref: Ref) -> bool:
            return ref.path == target.path and any(first <= _line(target, ref) <= last for first, last in own)

        touching = routes.touching(target.path)
        rows = [row for row in touching if is_own(row.handler) or is_own(row.location)]
        # The map knows all that runs before a route only if it knows where the route is mounted.
        placed = [row for row in rows if row.path is not None or row.steps]
        known = {ref for row in placed for ref in (*row.functions, row.location) if is_own(ref)}
        loose = [
            unit
            for unit in self._exported(target)
            if is_own(_ref(unit)) and (unit.is_code or (not placed and (rows or _is_wrapped(unit))))
            if not any(unit.holds(ref.start) for ref in known)
        ]
        upward = dict(user for unit in loose for user in self._upward(unit, routes, find_callers))
        reached = list(map(_ref, (*loose, *upward)))
        calling = _calling([ref for ref in reached if not self.is_excluded(ref.path)], routes, rows)
        base = replace(whole, part=shown, rows=(*rows, *calling))
        spots = [item for item in whole.unseen if not item.uses or any(map(base.shows_code, item.uses))]
        base = replace(base, unseen=(*spots, *cut_short(target, rows)))
        listeners = routes.listeners(rows)
        is_orphan = not (placed or upward or self.linker.workspace.importers(target.path))
        is_unsure = any(not row.steps and row.access is Access.UNKNOWN and row.pattern for row in base.rows)
        neighbours = routes.above(target.path) if is_orphan or is_unsure else []
        related = [*base.rows, *neighbours, *(row for row, _ in listeners)]
        search, selection, mapped = self.search(base, whole.budget, related)
        leads = [*search.from_target(self.units.at(target, target.body.module)), *upward.values()]
        leads += (lead for row in rows for lead in mapped.of_own_route(row))
        leads += (lead for row, sender in listeners for lead in mapped.of_listener(row, sender))
        leads += (lead for row in neighbours for lead in mapped.of_likely_middleware(row))
        for number, row in enumerate(calling):
            least = Rank.DECIDING if number < _DECIDING_CALLING_ROUTES else Rank.FED
            for lead in mapped.of_calling_route(row):
                is_far = lead.is_upward and lead.distance > _FARTHEST_GUARD[least]
                leads.append(replace(lead, rank=max(lead.rank, Rank.NEAR if is_far else least)))
        search.run(leads)
        scope = selection.scope()
        unseen = distinct((*scope.unseen, *unranked(scope)), target)
        return replace(scope, unseen=unseen, overview=overview(routes, rows, calling, self.is_excluded))

    def _exported(self, target: ParsedFile) -> Iterator[Unit]:
        """What other files may call. Anyone can call a server action, so its callers guard nothing."""
        statements = target.body.module.statements
        if statements and isinstance(statements[0], Literal) and statements[0].text == "use server":
            return
        is_commonjs = self.linker.workspace.is_commonjs(target.path)
        pending = [self.units.at(target, node) for node in statements if not isinstance(node, Block)]
        for unit in pending:
            pending += (self.units.at(target, member) for member in unit.members)
            is_private = isinstance(unit.node, Declare) and unit.node.exported_as is None
            is_named = not is_private or is_commonjs or isinstance(unit.value, Function)
            is_leaf = not (unit.members or unit.is_type or import_behind(unit.node))
            if is_named and is_leaf and unit.own_name not in ("", "constructor"):
                yield unit

    def _upward(self, unit: Unit, routes: Routes, find: _FindCallers) -> Iterator[tuple[Unit, Lead]]:
        """Its callers, and theirs, up to code that a route is known to run."""
        level: list[tuple[Unit, tuple[Link, ...]]] = [(unit, ())]
        seen = {unit}
        for distance in range(1, _CALLER_LEVELS + 1):
            found = []
            for callee, via in level:
                users = sorted(find(callee).items(), key=lambda user: not routes.running(_ref(user[0])))
                for number, (caller, lead) in enumerate(user for user in users if user[0] not in seen):
                    yield caller, replace(lead, distance=min(distance + number, _FARTHEST_CALLER), via=via)
                    seen.add(caller)
                    if not routes.running(_ref(caller)) and not self.is_excluded(caller.file.path):
                        found.append((caller, (*via, lead.link)))
            level = found[:_MOST_CALLERS]


def _calling(reached: Sequence[Ref], routes: Routes, own: Sequence[Row]) -> list[Row]:
    """For each place the least guarded route that runs it, and then the next one."""
    choices = [sorted(routes.running(ref), key=_protection)[:2] for ref in reached]
    rows = [row for turn in (0, 1) for rows in choices for row in rows[turn : turn + 1]]
    taken = {id(row) for row in own}
    chosen = list({id(row): row for row in rows if id(row) not in taken}.values())[:_MOST_CALLING_ROUTES]
    return sorted(chosen, key=_protection)


def _is_wrapped(unit: Unit) -> bool:
    """`export const drop = guarded(handler)`, unlike a value or an instance."""
    return isinstance(unit.value, Call) and unit.value.kind is CallKind.CALL


def _protection(row: Row) -> tuple[bool, bool, int]:
    return row.path is None, row.access is Access.GUARDED, len(row.guards)


def _ref(unit: Unit) -> Ref:
    return Ref(unit.file.path, unit.node.start, unit.node.end)


def _line(file: ParsedFile, ref: Ref) -> int:
    return file.source.line_of(ref.start)
