"""Links an import to the declaration behind it, or says why there is none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from crossguard.resolver.body import (
    Assign,
    Binding,
    Block,
    Declare,
    DeclareKind,
    Function,
    Imported,
    Member,
    Node,
    Parameter,
    Property,
)
from crossguard.resolver.imports import Definition, ImportStatus, Resolution
from crossguard.resolver.linking.values import Code, External, Gap, GapKind, Namespace, Value
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import DECLARATION_SUFFIXES
from crossguard.resolver.source import Unreadable
from crossguard.resolver.workspace import Workspace

if TYPE_CHECKING:
    from crossguard.resolver.linking.linker import Linker

_DECLARATIONS = (Declare, Parameter, Property, Assign)
_PACKAGE = re.compile(r"@?[a-z0-9]")


def read(workspace: Workspace, path: str) -> ParsedFile | Gap:
    file = workspace.parsed(path)
    if isinstance(file, Unreadable):
        return Gap(GapKind.UNPARSED, path, path, None, file.detail, f"{path} was not read: {file.detail}.")
    return file


def imported(linker: Linker, file: ParsedFile, node: Imported) -> Iterator[Value]:
    resolution = linker.workspace.resolve(file.path, node.specifier)
    if resolution.status is not ImportStatus.SOURCE or resolution.path is None:
        declare = file.parent(node)
        local = (
            declare.bindings[0].name if isinstance(declare, Declare) and declare.bindings else node.specifier
        )
        yield from _outside(file.path, node.specifier, node.name, local, resolution)
    elif node.name is None:
        yield Namespace(resolution.path)
    elif found := list(exported(linker, resolution.path, node.name)):
        yield from found
    elif node.name == "default":
        yield Namespace(resolution.path)
    else:
        yield from linker.members([Namespace(resolution.path)], node.name) or [
            _absent(linker, resolution.path, node.name, node.specifier)
        ]


def exported(linker: Linker, path: str, name: str) -> Iterator[Value]:
    lookup = linker.workspace.lookup(path, name)
    for definition in lookup.definitions:
        yield _defined(linker, definition, name)
    for departure in lookup.departures:
        yield from _outside(departure.path, departure.specifier, departure.name, name, departure.resolution)


def sibling(value: Value, *, as_type: bool) -> Value:
    """A module may export a type and a value under one name."""
    if isinstance(value, Code) and isinstance(value.node, Binding):
        return Code(value.file, value.file.sibling(value.node, as_type=as_type))
    return value


def declaration_around(code: Code) -> Code:
    file, node = code
    outward = chain([node], file.ancestors(node))
    return Code(file, next((each for each in outward if isinstance(each, _DECLARATIONS)), node))


def _outside(
    importer: str, specifier: str, name: str | None, local: str, resolution: Resolution
) -> Iterator[Value]:
    is_whole = name in (None, "default")
    is_unresolved = resolution.status is ImportStatus.UNRESOLVED
    # A package that nothing declares, as in a file outside any project, is most likely still that package.
    if resolution.status is ImportStatus.EXTERNAL or (is_unresolved and _PACKAGE.match(specifier)):
        yield External(specifier.removeprefix("node:"), () if is_whole or name is None else (name,))
    if is_unresolved:
        symbol = local if is_whole or name is None else name
        yield Gap(
            GapKind.UNRESOLVED, symbol, importer, specifier, resolution.reason or "", resolution.remedy or ""
        )


def _absent(linker: Linker, path: str, name: str, specifier: str) -> Gap:
    file = linker.file(path)
    if isinstance(file, Gap):
        return Gap(file.kind, name, path, specifier, file.detail, file.remedy)
    if file.body.hidden:
        line = file.source.line_of(file.body.hidden[0][0])
        return Gap(GapKind.UNPARSED, name, path, specifier, "it could not be parsed", f"See {path}:{line}.")
    detail = f"{path} has no export of that name"
    return Gap(GapKind.NO_BODY, name, path, specifier, detail, f"Correct the name, or export it from {path}.")


def _defined(linker: Linker, definition: Definition, name: str) -> Value:
    if definition.offset is None:
        return Namespace(definition.path)
    file = linker.file(definition.path)
    if isinstance(file, Gap):
        return Gap(file.kind, name, file.path, None, file.detail, file.remedy)
    node = _starting_at(file, definition.offset)
    if isinstance(node, Binding):
        node = file.sibling(node, as_type=False)
    # The name of a function or class lies inside its value, so `node` may be either.
    declare = file.parent(node)
    if isinstance(declare, Declare) and declare.bindings:
        declare = file.parent(file.sibling(declare.bindings[0], as_type=False))
    if _is_only_declared(file, declare):
        remedy = f"Add the source of {name} to the workspace, or an alias to it in .crossguard.toml."
        return Gap(GapKind.NO_BODY, name, file.path, None, "it is declared without a body", remedy)
    return Code(file, node)


def _is_only_declared(file: ParsedFile, declare: Node | None) -> bool:
    if not isinstance(declare, Declare):
        return False
    if isinstance(declare.value, Function):
        return declare.value.body is None
    is_ambient = file.path.endswith(DECLARATION_SUFFIXES)
    return is_ambient and (declare.value is None or declare.kind is DeclareKind.CLASS)


def _starting_at(file: ParsedFile, offset: int) -> Node:
    node = file.node_at(offset)
    while (parent := file.parent(node)) is not None and not isinstance(node, Binding):
        is_assigned = isinstance(node, Member) and isinstance(parent, Assign) and parent.target is node
        if isinstance(parent, Block) or (parent.start < offset and not is_assigned):
            break
        node = parent
    return node.bindings[0] if isinstance(node, Declare) and node.bindings else node
