"""Decides whether code that a verifier names is real, and whether it lies on the way of a finding."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crossguard.resolver.body import Class, Declare, Function, Imported, Member, Name, Node, Property
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.access.rows import Ref, Row
from crossguard.review.findings import DefectClass, Finding, Place
from crossguard.review.scope.influence import Operation, influences, is_report
from crossguard.review.scope.references import import_behind, links_of
from crossguard.review.scope.scope import Scope, Slice, Unseen

_DOTTED_NAME = re.compile(r"(?:[#$\w]+\.)*[#$\w]+")


@dataclass(frozen=True)
class Named:
    """Something real. With no `unseen` items it is code in the scope, or comes from a package."""

    symbol: str
    unseen: tuple[Unseen, ...]
    is_seen: bool
    uses: tuple[Code, ...]
    slices: tuple[Slice, ...] = ()
    """Its own code, shown or withheld."""


def identify(scope: Scope, name: str, path: str | None = None) -> Named | None:
    """What `name` stands for, or None if it is nothing real. `path` only chooses among namesakes.

    The name may be a symbol, the last part of one, a call as the code spells it, or an import's specifier.
    """
    text = name.strip().strip("`'\"")
    if items := [item for item in scope.unseen if text == item.symbol]:
        return _of_unseen(items, path)
    if items := [item for item in scope.unseen if text == item.path != scope.target.path]:
        return _of_unseen(items, path)
    if not (words := words_of(text)):
        return _of_import(scope, text)
    if items := [item for item in scope.unseen if ends_alike(item.symbol, words)]:
        return _of_unseen(items, path)
    if pieces := [piece for piece in scope.slices if ends_alike(piece.symbol, words)]:
        uses = tuple(use for piece in pieces for use in piece.uses)
        return Named(pieces[0].symbol, (), True, uses, tuple(pieces))
    return _of_reference(scope, words, path) or _of_import(scope, text)


def words_of(name: str) -> list[str]:
    """`orders` and `find` for `this.orders.find(id)`. None for what is no name."""
    text = name.strip().strip("`'\"").partition("(")[0].removeprefix("@").removeprefix("this.")
    return text.split(".") if _DOTTED_NAME.fullmatch(text) else []


def lies_on_way(scope: Scope, named: Named, finding: Finding) -> bool:
    """Whether the named code can change the verdict on the finding, as opposed to merely being called."""
    places = [finding.location, *finding.trace, finding.anchor]
    if any(item.is_upstream for item in named.unseen):
        return True
    if any(piece.holds(place.path, place.line) for piece in named.slices for place in places):
        return True
    if any(_is_broken_at(scope, item, finding.location) for item in named.unseen):
        return True
    operations = list(_operations(scope, finding))
    if any(_is_on_mapped_way(row, use, operations) for row in scope.rows for use in named.uses):
        return True
    return any(_leads_to_way(scope, use, operations, set()) for use in named.uses)


def _operations(scope: Scope, finding: Finding) -> Iterator[Operation]:
    """The flagged code, and each call that leads from the target to it."""
    defect = finding.location
    leading = [
        place for piece in scope.slices if piece.holds(defect.path, defect.line) for place in piece.via
    ]
    spans_statements = finding.defect_class is DefectClass.RACE
    is_exposure = finding.defect_class in (DefectClass.TENANT, DefectClass.AUTHZ)
    for place in dict.fromkeys([defect, finding.anchor, *leading, *finding.trace]):
        if file := scope.files.get(place.path):
            yield Operation(file, *_span(file, place), spans_statements, is_exposure)


def _is_on_mapped_way(row: Row, use: Code, operations: list[Operation]) -> bool:
    """In a route that runs the operation it is middleware or a test, or it carries data to that operation."""

    def is_flagged(ref: Ref) -> bool:
        return any(
            ref.path == own.file.path and ref.start < own.end and own.start < ref.end for own in operations
        )

    if not any(map(is_flagged, (row.location, *row.functions))):
        return False
    places = [*row.steps, *(guard.location for guard in row.guards)]
    for flow in row.flows:
        places += flow.calls if is_flagged(flow.sink) else ()
    for data in row.data:
        places += data.calls if is_flagged(data.location) else ()
    # A call's span holds its arguments, and so any handler among them.
    return any(ref.path == use.file.path and ref.start == use.node.start for ref in places)


def _leads_to_way(scope: Scope, use: Code, operations: list[Operation], visited: set[Node]) -> bool:
    """Code inside a helper lies on the way if the helper does, unless all it does there is to log."""
    file, node = use
    if node in visited or is_report(use):
        return False
    visited.add(node)
    local = [operation for operation in operations if operation.file.path == file.path]
    if any(influences(node, operation) for operation in local):
        return True
    if any(operation.shares_function_with(node) for operation in local):
        return False
    line = file.source.line_of(node.start)
    holders = [each for each in scope.slices if each.holds(file.path, line)]
    if any(holder.is_upward for holder in holders):
        return True
    callers = [caller for holder in holders for caller in holder.uses] or _uses_in_own_file(use)
    return any(_leads_to_way(scope, caller, operations, visited) for caller in callers)


def _uses_in_own_file(use: Code) -> list[Code]:
    """The references to the declarations around `use`."""
    file, found = use.file, list[Node]()
    for outer in file.ancestors(use.node):
        if isinstance(outer, Declare):
            found += (name for binding in outer.bindings for name in file.uses(binding))
        elif isinstance(outer, Property) and outer.name and not file.enclosing(outer, Function):
            found += file.accesses(outer.name)
            if isinstance(file.parent(outer), Class):
                break
    return [Code(file, node) for node in found]


def _of_unseen(items: list[Unseen], path: str | None) -> Named:
    items = [item for item in items if item.path == path] or items
    uses = tuple(use for item in items for use in item.uses)
    withheld = tuple(piece for item in items for piece in item.withheld)
    return Named(items[0].symbol, tuple(items), False, uses, withheld)


def _of_reference(scope: Scope, words: list[str], path: str | None) -> Named | None:
    """A name as the seen code spells it: an alias or member of something imported, or a declaration."""
    uses = [use for use in _seen_references(scope, words[-1]) if ends_alike(_spelling(use.node), words)]
    roots = {use: _root_of(use) for use in uses}
    chain = {link for use in uses for link in links_of(use.node)}
    if items := [item for item in scope.unseen if any(use.node in chain for use in item.uses)]:
        return _of_unseen(items, path)
    if imported := [use for use, root in roots.items() if import_behind(root)]:
        return Named(".".join(words), (), False, tuple(imported))
    declared = [use for use, root in roots.items() if isinstance(root, Declare) or _is_own_member(use)]
    return Named(".".join(words), (), True, tuple(declared)) if declared else None


def _of_import(scope: Scope, specifier: str) -> Named | None:
    uses = [
        Code(file, use)
        for file in _seen_files(scope)
        for node in file.nodes
        if isinstance(node, Declare) and (source := import_behind(node)) and source.specifier == specifier
        for binding in node.bindings
        for use in file.uses(binding)
        if scope.shows(file.path, file.source.line_of(use.start))
    ]
    return Named(specifier, (), False, tuple(uses)) if uses else None


def _seen_references(scope: Scope, word: str) -> Iterator[Code]:
    for file in _seen_files(scope):
        for node in file.nodes if word.encode() in file.source.data else ():
            if isinstance(node, Name | Member) and node.name == word:
                yield from (
                    [Code(file, node)] if scope.shows(file.path, file.source.line_of(node.start)) else ()
                )


def _seen_files(scope: Scope) -> list[ParsedFile]:
    return [
        scope.files[path]
        for path in dict.fromkeys([scope.target.path, *(each.path for each in scope.slices)])
    ]


def _spelling(node: Node) -> str:
    return ".".join(link.name for link in reversed([*links_of(node)]) if isinstance(link, Name | Member))


def _root_of(use: Code) -> Node | None:
    """The declaration of the first name in a chain."""
    *_, root = links_of(use.node)
    if isinstance(root, Imported):
        return use.file.enclosing(root, Declare)
    binding = use.file.binding(root) if isinstance(root, Name) else None
    return use.file.parent(binding) if binding else None


def _is_own_member(use: Code) -> bool:
    return _spelling(use.node).startswith("this.")


def ends_alike(symbol: str, words: list[str]) -> bool:
    """`find` and `orders.find` both name `Orders.find`."""
    own = symbol.split(".")[-len(words) :]
    return own[-1] == words[-1] and [word.lower() for word in own] == [word.lower() for word in words]


def _is_broken_at(scope: Scope, item: Unseen, location: Place) -> bool:
    """The flagged code stands in the very declaration that could not be parsed."""
    file = scope.files.get(location.path)
    if file is None or item.path != location.path:
        return False
    return file.symbol(file.node_at(file.source.offset(location.line, location.column))) == item.symbol


def _span(file: ParsedFile, place: Place) -> tuple[int, int]:
    return file.source.offset(place.line, place.column), file.source.offset(place.end_line, place.end_column)
