"""What has a given type, and what implements it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from crossguard.resolver.body import (
    Binding,
    Cast,
    Class,
    Declare,
    DeclareKind,
    Function,
    Member,
    Name,
    Node,
    Object,
    Property,
    Type,
)
from crossguard.resolver.linking import calls
from crossguard.resolver.linking.values import CALLED, Code, External, Gap, Instance, Value
from crossguard.resolver.parsed import ParsedFile

if TYPE_CHECKING:
    from crossguard.resolver.linking.linker import Linker

_TRANSPARENT = frozenset(
    {"Promise", "PromiseLike", "Awaited", "Partial", "Required", "Readonly", "NonNullable", "Pick", "Omit"}
    | {"Exclude", "Extract"}
)
_COLLECTIONS = frozenset(
    {"Array", "ReadonlyArray", "Set", "ReadonlySet", "Map", "ReadonlyMap", "Record", "Iterable"}
)
_HERITAGES: WeakKeyDictionary[ParsedFile, list[tuple[Node, list[Name | Member]]]] = WeakKeyDictionary()
_FEW_FILES = 12
"""Up to this many files are simply read; of more, only those that mention the member."""


def inhabitants(linker: Linker, file: ParsedFile, node: Type) -> Iterator[Value]:
    name = node.name
    if name is None:
        if node.fields or isinstance(file.parent(node), Declare):
            yield Instance(Code(file, node))
        for argument in node.arguments:
            yield from linker.values(file, argument)
    elif node.is_query or isinstance(name, Function):
        yield from linker.values(file, name)
    elif isinstance(name, Name) and file.binding(name) is None:
        yield from _built_in(linker, file, node, name.name)
    elif isinstance(name, Name | Member):
        for referent in linker.referents(file, name):
            yield from _declared(linker, referent)


def instances(classes: Iterable[Value], *, is_exact: bool) -> Iterator[Value]:
    for each in classes:
        if isinstance(each, Code) and isinstance(each.node, Class):
            yield Instance(each, is_exact)
        elif isinstance(each, External):
            yield each.then(CALLED)
        elif isinstance(each, Gap):
            yield each


def is_table(node: Type) -> bool:
    """Whether any name at all selects a value of it."""
    return (isinstance(node.name, Name) and node.name.name == "Record") or any(
        not each.name for each in node.fields
    )


def elements(linker: Linker, collection: Code) -> Iterator[Value]:
    file, node = collection
    if isinstance(node, Type):
        for holder in node.arguments[-1:] if node.name else [each for each in node.fields if not each.name]:
            yield from linker.values(file, holder)


def is_contract(linker: Linker, signature: Code) -> bool:
    """A method of a named type promises an implementation. A function-typed field is mostly a callback."""
    file, node = signature
    owner = file.parent(node)
    if not isinstance(node, Property) or node.value is None or owner is None:
        return False
    declare = _declaration_of(Code(file, owner))
    if declare is None or file.path.endswith(".d.ts"):
        return False
    # A type that builds on a package's type only describes that package's object more closely.
    return not any(isinstance(each, External) and each.package for each in linker.values(file, declare.value))


def count_heirs(linker: Linker, base: Code, member: str | None = None) -> int:
    """How many files extend or implement it, and mention the member, by the index alone."""
    declare = _declaration_of(base)
    paths = linker.workspace.subtypes(base.file.path, declare.bindings[0].name) if declare else ()
    return len(paths if member is None else set(paths).intersection(linker.workspace.mentioning(member)))


def subtypes(linker: Linker, base: Code, member: str) -> Iterator[Value]:
    declare = _declaration_of(base)
    if declare is None:
        return
    workspace, path, name = linker.workspace, base.file.path, declare.bindings[0].name
    paths = list(workspace.subtypes(path, name))
    is_class = isinstance(base.node, Class)
    if not paths and not is_class:
        # A factory names the interface only as its return type, which is no heritage.
        users = workspace.users(path, "default" if declare.exported_as == "default" else name)
        mentioning = set(workspace.mentioning(member) if users else ())
        paths = [each for each in users if each in mentioning][:_FEW_FILES]
    elif len(paths) > _FEW_FILES:
        mentioning = set(workspace.mentioning(member))
        paths = [each for each in paths if each in mentioning]
    workspace.preload(paths)
    for file in (base.file, *(linker.file(each) for each in paths if each != path)):
        if isinstance(file, ParsedFile):
            yield from _subtypes_in(linker, file, Code(base.file, declare), member)


def _subtypes_in(linker: Linker, file: ParsedFile, base: Code, member: str) -> Iterator[Value]:
    own_name = base.node.bindings[0].name if isinstance(base.node, Declare) else None
    for node, names in _heritages(file):
        # In its own file a type goes by its own name, which spares linking all the others.
        spelled = (name for name in names if file is not base.file or name.name == own_name)
        if not any(base in linker.declarations(file, name) for name in spelled):
            continue
        if isinstance(node, Class):
            yield Instance(Code(file, node), is_exact=True)
            yield from linker.subtypes(Code(file, node), member)
        elif isinstance(node, Declare) and node.kind is DeclareKind.TYPE and node.value:
            yield from linker.subtypes(Code(file, node.value), member)
        else:
            is_factory = isinstance(node, Function)
            made = calls.returned(linker, [Code(file, node)]) if is_factory else linker.values(file, node)
            yield from (each for each in made if _is_concrete(each))


def _heritages(file: ParsedFile) -> list[tuple[Node, list[Name | Member]]]:
    """Each heir in the file with the names that it takes its type from, but for built-in ones."""
    if file not in _HERITAGES:
        named = (
            (node, [each for each in _heritage(node) if _is_declared(file, each)]) for node in file.heirs
        )
        _HERITAGES[file] = [(node, names) for node, names in named if names]
    return _HERITAGES[file]


def _is_declared(file: ParsedFile, name: Name | Member) -> bool:
    return isinstance(name, Member) or file.binding(name) is not None


def _is_concrete(value: Value) -> bool:
    if isinstance(value, Instance):
        return value.is_exact
    return isinstance(value, Code) and isinstance(value.node, Object)


def _heritage(node: Node) -> Iterator[Name | Member]:
    pending: list[Node | None] = []
    if isinstance(node, Class):
        pending = [node.extends, *node.implements]
    elif isinstance(node, Declare):
        pending = [node.value if node.kind is DeclareKind.TYPE else node.type]
    elif isinstance(node, Function | Cast):
        pending = [node.returns if isinstance(node, Function) else node.type]
    while pending:
        each = pending.pop()
        if isinstance(each, Name | Member):
            yield each
        elif isinstance(each, Type) and not each.is_query:
            is_transparent = isinstance(each.name, Name) and each.name.name in _TRANSPARENT
            pending += each.arguments if each.name is None or is_transparent else [each.name]


def _declaration_of(code: Code) -> Declare | None:
    holder = next((outer for outer in code.file.ancestors(code.node) if not isinstance(outer, Type)), None)
    is_named = isinstance(holder, Declare) and holder.kind in (DeclareKind.TYPE, DeclareKind.CLASS)
    return holder if isinstance(holder, Declare) and is_named and holder.bindings else None


def _built_in(linker: Linker, file: ParsedFile, node: Type, name: str) -> Iterable[Value]:
    first = node.arguments[0] if node.arguments else None
    if name in _TRANSPARENT:
        return linker.values(file, first)
    if name in _COLLECTIONS:
        return (Instance(Code(file, node)),)
    if name == "ReturnType":
        return calls.returned(linker, linker.values(file, first))
    if name == "InstanceType":
        return instances(linker.values(file, first), is_exact=False)
    return (External("", (name, CALLED)),) if name[:1].isupper() else ()


def _declared(linker: Linker, referent: Value) -> Iterable[Value]:
    if not isinstance(referent, Code):
        return instances([referent], is_exact=False)
    file, node = referent
    declare = file.parent(node) if isinstance(node, Binding) else None
    if isinstance(declare, Declare) and declare.kind is DeclareKind.TYPE:
        return linker.values(file, declare.value)
    return instances(linker.values(file, node), is_exact=False)
