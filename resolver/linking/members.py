"""Finds the members of objects, classes, interfaces and modules, and the elements of collections."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from crossguard.resolver.body import (
    ELEMENT,
    REST,
    Array,
    Assign,
    Binding,
    Block,
    Call,
    Class,
    Declare,
    Function,
    Index,
    Literal,
    Member,
    Name,
    Node,
    Object,
    Property,
    Type,
    Unary,
    bare,
)
from crossguard.resolver.linking import modules, types
from crossguard.resolver.linking.values import Code, External, Gap, GapKind, Instance, Namespace, Value
from crossguard.resolver.parsed import ParsedFile

if TYPE_CHECKING:
    from crossguard.resolver.linking.linker import Linker

_MOST_OVERRIDES = 8
"""A method that has a body and more overrides than this is a hook, and which one runs cannot be told."""

_MOST_HEIRS = 40
"""The same holds for a class that this many files extend, which would all have to be read."""

_POSITION = re.compile(r"[0-9]{1,9}")
_INSERTIONS = ("push", "unshift", "add", "set")


def find(linker: Linker, owner: Value, name: str) -> Iterable[Value]:
    if isinstance(owner, Gap):
        return (owner,)
    if name == ELEMENT or (
        name.isdigit() and not (isinstance(owner, Code) and isinstance(owner.node, Array))
    ):
        return elements(linker, [owner])
    if isinstance(owner, Namespace):
        return list(modules.exported(linker, owner.path, name)) or linker.members(whole(linker, owner), name)
    if isinstance(owner, Instance):
        return _of_instance(linker, owner, name)
    return _of_code(linker, owner, name) if isinstance(owner, Code) else ()


def whole(linker: Linker, namespace: Namespace) -> Iterator[Value]:
    """What `require` gives for a module that sets `module.exports`."""
    found = linker.evaluate(modules.exported(linker, namespace.path, "default"))
    return (value for value in found if value != namespace)


def elements(linker: Linker, owners: Iterable[Value]) -> Iterator[Value]:
    """What an unknown key or index may select."""
    return _elements(linker, owners, set())


def _elements(linker: Linker, owners: Iterable[Value], seen: set[Value]) -> Iterator[Value]:
    """After `tide = { ...tide, high: 1 }` an object spreads itself, so each owner is read once."""
    for owner in owners:
        if owner in seen:
            continue
        seen.add(owner)
        if isinstance(owner, Gap):
            yield owner
        elif isinstance(owner, External):
            yield owner.then(ELEMENT)
        elif isinstance(owner, Namespace):
            for name in linker.workspace.exported_names(owner.path):
                yield from linker.evaluate(linker.members([owner], name))
        elif isinstance(owner, Instance):
            yield from types.elements(linker, owner.of)
        else:
            yield from _contents(linker, *owner, seen)
            for inserted in _inserted(*owner):
                yield from linker.values(owner.file, inserted)


def _contents(linker: Linker, file: ParsedFile, node: Node, seen: set[Value]) -> Iterator[Value]:
    if isinstance(node, Object):
        for entry in node.properties:
            found = linker.values(file, entry)
            yield from _elements(linker, found, seen) if entry.name == REST else found
    elif isinstance(node, Array):
        for item in node.items:
            if isinstance(item, Unary) and item.operator == REST:
                yield from linker.evaluate(linker.members(linker.values(file, item.operand), ELEMENT))
            else:
                yield from linker.values(file, item)
    elif isinstance(node, Call) and node.arguments:
        entries = linker.members(linker.values(file, node.arguments[0]), ELEMENT)
        is_map = isinstance(node.callee, Name) and node.callee.name == "Map"
        yield from linker.evaluate(linker.members(entries, "1") if is_map else entries)


def _inserted(file: ParsedFile, collection: Node) -> Iterator[Node]:
    """The `value` of each `items.push(value)`, `items.set(key, value)` and `items[key] = value`."""
    for use in _uses_of_holder(file, collection):
        access = file.parent(use)
        action = file.parent(access) if access else None
        if isinstance(access, Index) and isinstance(action, Assign) and action.target is access:
            yield action.value
        elif isinstance(access, Member) and access.name in _INSERTIONS and isinstance(action, Call):
            yield from action.arguments[-1:] if action.callee is access else ()


def _uses_of_holder(file: ParsedFile, value: Node) -> Iterable[Node]:
    """The uses, in its own file, of the variable or field that starts out with this value."""
    holder = next((outer for outer in file.ancestors(value) if bare(outer) is not value), None)
    if isinstance(holder, Declare) and holder.bindings and not holder.bindings[0].path:
        return file.uses(holder.bindings[0])
    if isinstance(holder, Property) and holder.name and isinstance(file.parent(holder), Class):
        return file.accesses(holder.name)
    if isinstance(holder, Assign) and isinstance(holder.target, Member):
        return file.accesses(holder.target.name)
    return ()


def _of_code(linker: Linker, owner: Code, name: str) -> Iterator[Value]:
    file, node = owner
    if isinstance(node, Literal):
        return
    if isinstance(node, Array):
        is_position = _POSITION.fullmatch(name) and int(name) < len(node.items)
        yield from linker.values(file, node.items[int(name)]) if is_position else ()
    elif isinstance(node, Object):
        yield from _of_object(linker, file, node, name)
    elif isinstance(node, Class):
        yield from _of_class(linker, file, node, name, is_static=True)
    elif isinstance(node, Block):
        declared = (each for each in node.statements if isinstance(each, Declare))
        yield from (
            Code(file, binding) for each in declared for binding in each.bindings if binding.name == name
        )
    for use in _uses_of_holder(file, node):
        if isinstance(access := file.parent(use), Member) and access.name == name:
            yield from _assignment(file, access)


def _of_object(linker: Linker, file: ParsedFile, node: Object, name: str) -> Iterator[Value]:
    for each in reversed(node.properties):
        if each.name == name:
            yield Code(file, each)
            return
        if each.name == REST:
            yield from linker.members(linker.values(file, each.value), name)


def cuts_overrides(linker: Linker, owner: Value, name: str) -> bool:
    """Whether `find` leaves out overrides of this method, as there are too many."""
    if not isinstance(owner, Instance) or owner.is_exact or not isinstance(owner.of.node, Class):
        return False
    own = list(_of_class(linker, owner.of.file, owner.of.node, name, is_static=False))
    return bool(_methods(own)) and _overrides(linker, owner, name, own) is None


def _of_instance(linker: Linker, owner: Instance, name: str) -> Iterator[Value]:
    file, node = owner.of
    if isinstance(node, Class):
        own = list(_of_class(linker, file, node, name, is_static=False))
    elif isinstance(node, Type):
        own = [Code(file, each) for each in node.fields if each.name == name]
        yield from () if own or not types.is_table(node) else types.elements(linker, owner.of)
    else:
        return
    yield from own
    if owner.is_exact or not (methods := _methods(own)):
        return
    yield from (implementations := _overrides(linker, owner, name, own) or ())
    is_abstract = all(_is_signature(method.node) for method in methods)
    if is_abstract and not implementations and types.is_contract(linker, methods[0]):
        symbol, path = methods[0].file.symbol(methods[0].node), methods[0].file.path
        remedy = f"Name this type where {name} is implemented: with `implements`, or as an annotation."
        yield Gap(GapKind.NO_BODY, symbol, path, None, "no implementation was found", remedy)


def _methods(members: Iterable[Value]) -> list[Code]:
    return [member for member in members if isinstance(member, Code) and _is_method(member.node)]


def _overrides(linker: Linker, owner: Instance, name: str, own: list[Value]) -> list[Value] | None:
    """None if there are too many to tell which one runs."""
    is_abstract = all(_is_signature(method.node) for method in _methods(own))
    if not is_abstract and types.count_heirs(linker, owner.of) > _MOST_HEIRS:
        return None if types.count_heirs(linker, owner.of, name) else []
    found = [member for member in linker.members(linker.subtypes(owner.of, name), name) if member not in own]
    return found if is_abstract or len(found) <= _MOST_OVERRIDES else None


def _of_class(
    linker: Linker, file: ParsedFile, node: Class, name: str, *, is_static: bool
) -> Iterator[Value]:
    declared = [each for each in node.members if each.name == name and each.is_static == is_static]
    found: list[Node] = [each for each in declared if not _is_signature(each)] or [*declared]
    if not is_static:
        found += _field_parameters(node, name)
    if not any(_is_method(each) and not _is_signature(each) for each in found):
        for access in file.accesses(name):
            is_own = isinstance(access.owner, Name) and access.owner.name in ("this", node.name)
            if is_own and node.start <= access.start < node.end:
                found += [each.node for each in _assignment(file, access)]
    yield from (Code(file, each) for each in found)
    if not found:
        bases = linker.values(file, node.extends)
        yield from linker.members(bases if is_static else types.instances(bases, is_exact=True), name)


def _field_parameters(node: Class, name: str) -> Iterator[Binding]:
    for member in node.members:
        if member.name == "constructor" and isinstance(member.value, Function):
            for parameter in member.value.parameters:
                yield from (each for each in parameter.bindings if parameter.is_field and each.name == name)


def _assignment(file: ParsedFile, access: Member) -> Iterator[Code]:
    if isinstance(assign := file.parent(access), Assign) and assign.target is access:
        yield Code(file, assign)


def _function_of(node: Node) -> Function | None:
    if not isinstance(node, Property):
        return None
    function = node.value or (node.type.name if node.type else None)
    return function if isinstance(function, Function) else None


def _is_method(node: Node) -> bool:
    return _function_of(node) is not None


def _is_signature(node: Node) -> bool:
    return (function := _function_of(node)) is not None and function.body is None
