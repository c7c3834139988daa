"""What is unseen whatever the budget: the target's broken code, imports and configuration."""

from collections.abc import Iterable, Iterator

from crossguard.resolver.body import Declare, Imported, Name, Node, Type
from crossguard.resolver.imports import Import, ImportStatus, Lookup
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Row
from crossguard.review.findings import Place
from crossguard.review.scope.references import import_behind
from crossguard.review.scope.scope import Rank, Scope, Unseen, UnseenReason

UNPARSED_REMEDY = "Part of it could not be parsed. If the code is valid, write that part another way."


def blind_spots(workspace: Workspace, target: ParsedFile) -> Iterator[Unseen]:
    yield from _hidden_code(target)
    for problem in workspace.problems(target.path):
        start = Place.start_of(target.path)
        yield Unseen("the configuration", target.path, UnseenReason.UNPARSED, True, problem, start)
    for each in workspace.imports(target.path):
        if each.resolution.status is ImportStatus.UNRESOLVED:
            yield from _unresolved(target, each)
    if not workspace.is_indexed:
        remedy = "The workspace is still being indexed. Review the file again when that is done."
        yield Unseen(
            "its callers and Prisma models",
            target.path,
            UnseenReason.UNRESOLVED,
            False,
            remedy,
            is_upstream=True,
        )


def cut_short(target: ParsedFile, rows: Iterable[Row]) -> Iterator[Unseen]:
    """Where the map lost a route's data at a bound, what decides that route is not known."""
    for row in (row for row in rows if row.bounds):
        start = next(ref.start for ref in (row.location, row.handler) if ref.path == target.path)
        symbol = f"the rest of the way through {target.symbol(target.node_at(start))}"
        remedy = f"The map did not follow it to its end: {row.bounds[0]}."
        place = Place.of(target.source, start, start)
        yield Unseen(symbol, target.path, UnseenReason.OVER_BUDGET, False, remedy, place, is_deciding=True)


def unranked(scope: Scope) -> Iterator[Unseen]:
    """Without a route, any code that is handed the target's data may be of the first rank."""
    cut = (item for item in scope.unseen if any(piece.rank is Rank.FED for piece in item.withheld))
    if not any(row.path for row in scope.rows) and (first := next(cut, None)):
        remedy = "No known route reaches the file, so what decides it is not known. Raise scope_budget."
        symbol = f"the way of its data from {first.symbol} on"
        yield Unseen(
            symbol, first.path, UnseenReason.OVER_BUDGET, False, remedy, first.place, is_deciding=True
        )


def unread_imports(workspace: Workspace, target: ParsedFile) -> Iterator[Unseen]:
    """The names that the target takes from the workspace, and whose code is missing or does not parse."""
    for statement in workspace.imports(target.path):
        if statement.resolution.status is not ImportStatus.SOURCE or statement.is_type_only:
            continue
        place = Place.of(target.source, statement.start, statement.end)
        for name, lookup in statement.names.items():
            lost = [way for way in lookup.departures if way.resolution.status is ImportStatus.UNRESOLVED]
            home = lookup.definitions[0].path if lookup.definitions else statement.resolution.path or ""
            if lost and not lookup.definitions:
                remedy = lost[0].resolution.remedy or lost[0].resolution.reason or ""
                yield Unseen(name, lost[0].specifier, UnseenReason.UNRESOLVED, True, remedy, place)
            elif _is_unparsed(workspace, home, lookup):
                yield Unseen(name, home, UnseenReason.UNPARSED, True, _remedy(workspace, home), place)


def _remedy(workspace: Workspace, path: str) -> str:
    file = workspace.parsed(path)
    return UNPARSED_REMEDY if isinstance(file, ParsedFile) else f"It was not read: {file.detail}."


def _is_unparsed(workspace: Workspace, path: str, lookup: Lookup) -> bool:
    if not lookup.definitions:
        return not lookup.departures and bool(workspace.obstacle(path) or workspace.damaged_line(path))
    if workspace.is_intact(path):
        return False
    file, offset = workspace.parsed(path), lookup.definitions[0].offset
    if not isinstance(file, ParsedFile):
        return True
    if offset is None or not file.body.hidden:
        return False
    holders = (node for node in file.body.module.statements if node.start <= offset < node.end)
    return any(node.start <= start <= node.end for node in holders for start, _ in file.body.hidden)


def import_place(target: ParsedFile, use: Node) -> Place | None:
    """The name in the import through which the target reaches the code at `use`."""
    while not isinstance(use, Name):
        inner = getattr(use, "owner", None) or getattr(use, "callee", None)
        if inner is None:
            return None
        use = inner
    binding = target.binding(use)
    if binding is None or import_behind(target.parent(binding)) is None:
        return None
    return Place.of(target.source, binding.start, binding.end)


def _hidden_code(target: ParsedFile) -> Iterator[Unseen]:
    first_errors: dict[str, Place] = {}
    for start, end in target.hidden:
        # A token that is missing has no width, and belongs to the code before it.
        broken = target.node_at(start if start < end else max(start - 1, 0))
        first_errors.setdefault(target.symbol(broken), Place.of(target.source, start, end))
    for symbol, place in first_errors.items():
        yield Unseen(symbol, target.path, UnseenReason.UNPARSED, True, UNPARSED_REMEDY, place)


def _unresolved(target: ParsedFile, statement: Import) -> Iterator[Unseen]:
    """One item for each name. An import of types alone leaves nothing out that runs, so it is not direct."""
    place = Place.of(target.source, statement.start, statement.end)
    remedy = statement.resolution.remedy or statement.resolution.reason or ""
    names = dict(_imported_names(target, statement)) or {statement.specifier: []}
    for name, uses in names.items():
        is_type = statement.is_type_only or (bool(uses) and all(_is_erased(target, use) for use in uses))
        sites = tuple(Code(target, use) for use in uses)
        yield Unseen(
            name, statement.specifier, UnseenReason.UNRESOLVED, not is_type, remedy, place, uses=sites
        )


def _imported_names(target: ParsedFile, statement: Import) -> Iterator[tuple[str, list[Node]]]:
    for node in target.nodes:
        if type(node) is not Imported or node.specifier != statement.specifier:
            continue
        declare = target.enclosing(node, Declare)
        if declare is None or import_behind(declare) is not node:
            if node.start <= statement.start < node.end:
                yield statement.specifier, [node]
        elif declare.start <= statement.start < declare.end:
            for binding in declare.bindings:
                yield (
                    binding.name if node.name in (None, "default") else node.name or "",
                    [*target.uses(binding)],
                )


def _is_erased(target: ParsedFile, use: Node) -> bool:
    """It stands in a type, and not in that of a decorated parameter or field, which is read at run time."""
    if target.enclosing(use, Type) is None:
        return False
    holder = next(outer for outer in target.ancestors(use) if target.enclosing(outer, Type) is None)
    return not getattr(target.parent(holder), "decorators", None)
