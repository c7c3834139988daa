"""What a call may return, and what a callback may be handed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from crossguard.resolver.body import (
    ELEMENT,
    REST,
    Array,
    Call,
    CallKind,
    Class,
    Function,
    Literal,
    Member,
    Name,
    Node,
    Object,
    Parameter,
    Type,
    bare,
)
from crossguard.resolver.linking.values import (
    CALLED,
    HANDED,
    Code,
    External,
    Gap,
    GapKind,
    Instance,
    Namespace,
    Value,
)
from crossguard.resolver.parsed import ParsedFile

if TYPE_CHECKING:
    from crossguard.resolver.linking.linker import Linker

_RETURN_ARGUMENTS = frozenset(
    {External("", ("Object", name)) for name in ("freeze", "assign", "seal", "values", "create")}
    | {
        External("", ("Promise", "resolve")),
        External("", ("Promise", "all")),
        External("", ("Array", "from")),
    }
    | {External("util", ("promisify",))}
)
_NEW_COLLECTIONS = frozenset({External("", ("Map",)), External("", ("Set",))})
_PICK_ONE = frozenset({"get", "find", "findLast", "at", "pop", "shift"})
_KEEP_SOME = frozenset({"filter", "values", "slice", "sort", "toSorted", "concat", "reverse", "bind"})
_VISIT_EACH = frozenset({"forEach", "map", "flatMap", "filter", "find", "some", "every"})
_CONTAINER_LOOKUPS = frozenset({"get", "resolve", "inject"})


def results(linker: Linker, file: ParsedFile, call: Call) -> Iterator[Value]:
    for callee in callees(linker, file, call):
        if isinstance(callee, External):
            yield from _external_results(linker, file, call, callee)
        elif isinstance(callee, Code) and isinstance(callee.node, Function):
            yield from _function_results(linker, file, call, callee.file, callee.node)
        else:
            yield from returned(linker, [callee])
    if isinstance(call.callee, Member) and call.callee.name in _PICK_ONE | _KEEP_SOME:
        owners = [each for each in linker.values(file, call.callee.owner) if _is_built_in(each)]
        is_pick = call.callee.name in _PICK_ONE
        yield from linker.evaluate(linker.members(owners, ELEMENT)) if is_pick else owners


def callees(linker: Linker, file: ParsedFile, call: Call) -> Iterator[Value]:
    """What a call may run. Sees through `f.call(...)` and a `require` of a function."""
    callee: Node = call.callee
    if isinstance(callee, Member) and callee.name in ("call", "apply") and not linker.values(file, callee):
        callee = callee.owner
    for each in linker.values(file, callee):
        yield from (
            linker.evaluate(linker.members([each], "default")) if isinstance(each, Namespace) else (each,)
        )


def returned(linker: Linker, functions: Iterable[Value]) -> Iterator[Value]:
    """What these give back, whoever calls them."""
    for each in functions:
        if isinstance(each, External):
            yield each.then(CALLED)
        elif isinstance(each, Gap):
            yield each
        elif isinstance(each, Code) and isinstance(each.node, Class):
            yield Instance(each, is_exact=True)
        elif isinstance(each, Code) and isinstance(each.node, Function):
            found = [
                value for result in each.file.results(each.node) for value in linker.values(each.file, result)
            ]
            yield from found
            if not any(isinstance(value, Instance) or _is_made_here(value) for value in found):
                yield from linker.values(each.file, each.node.returns)


def handed(linker: Linker, file: ParsedFile, parameter: Parameter) -> Iterator[Value]:
    """What an unannotated parameter of a callback gets from the call that the callback is written in."""
    callback = file.parent(parameter)
    call = file.parent(callback) if callback else None
    if not isinstance(callback, Function) or not isinstance(call, Call) or callback not in call.arguments:
        return
    position = callback.parameters.index(parameter)
    if isinstance(call.callee, Member) and not position and call.callee.name in _VISIT_EACH | {"then"}:
        owners = linker.values(file, call.callee.owner)
        yield from owners if call.callee.name == "then" else linker.evaluate(linker.members(owners, ELEMENT))
        return
    for callee in linker.values(file, call.callee):
        if isinstance(callee, External):
            yield callee.then(HANDED, str(position))
        elif isinstance(callee, Code) and isinstance(callee.node, Function):
            for receiver in callee.node.parameters[call.arguments.index(callback) :][:1]:
                for signature in linker.values(callee.file, receiver.type):
                    if isinstance(signature, Code) and isinstance(signature.node, Function):
                        for declared in signature.node.parameters[position:][:1]:
                            yield from linker.values(signature.file, declared.type)


def _external_results(linker: Linker, file: ParsedFile, call: Call, callee: External) -> Iterator[Value]:
    if callee in _NEW_COLLECTIONS:
        yield Code(file, call)
        return
    if callee in _RETURN_ARGUMENTS:
        yield from (value for argument in call.arguments for value in linker.values(file, argument))
        return
    yield callee.then(CALLED)
    if not call.arguments or call.kind is not CallKind.CALL:
        return
    if callee.path and callee.path[-1] in _CONTAINER_LOOKUPS and isinstance(call.arguments[0], Name):
        tokens = linker.values(file, call.arguments[0])
        yield from (Instance(each) for each in tokens if isinstance(each, Code) and _is(each, Class))
    elif len(callee.path) <= 1 and callee.package:
        # `cache(fn)` gives a function that runs `fn`, and `bindAll({ a, b })` an object of such functions.
        wrapped = linker.values(file, call.arguments[0])
        yield from (each for each in wrapped if _is(each, Function) or _holds_only_functions(linker, each))


def _holds_only_functions(linker: Linker, value: Value) -> bool:
    if not isinstance(value, Code) or not isinstance(value.node, Object) or not value.node.properties:
        return False
    return all(
        any(_is(each, Function) for each in linker.values(value.file, entry))
        for entry in value.node.properties
    )


def _function_results(
    linker: Linker, file: ParsedFile, call: Call, home: ParsedFile, function: Function
) -> Iterator[Value]:
    """Adds what the function hands back from its arguments: as they are, wrapped, or as a type parameter."""
    found = list(returned(linker, [Code(home, function)]))
    yield from found
    is_wrapper = any(_is(each, Function) for each in found)
    passed_back = {home.binding(name) for result in home.results(function) for name in _passed_back(result)}
    generic = _generic_name(function, function.returns)
    for parameter, argument in zip(function.parameters, call.arguments, strict=False):
        declared = parameter.type
        if any(binding in passed_back and not binding.path for binding in parameter.bindings):
            yield from linker.values(file, argument)
        elif generic and declared and isinstance(declared.name, Function):
            if _generic_name(function, declared.name.returns) == generic:
                yield from returned(linker, linker.values(file, argument))
        elif is_wrapper and isinstance(bare(argument), Function | Name):
            yield from filter(_may_be_wrapped, linker.values(file, argument))


def _passed_back(result: Node) -> Iterator[Name]:
    result = bare(result)
    if isinstance(result, Name):
        yield result
    elif isinstance(result, Object):
        yield from (
            each.value for each in result.properties if each.name == REST and isinstance(each.value, Name)
        )


def _generic_name(function: Function, declared: Type | None) -> str | None:
    while (
        declared
        and isinstance(declared.name, Name)
        and declared.name.name == "Promise"
        and declared.arguments
    ):
        declared = declared.arguments[0]
    name = declared.name.name if declared and isinstance(declared.name, Name) else None
    return name if any(generic.bindings[0].name == name for generic in function.generics) else None


def _is(value: Value, kind: type[Node]) -> bool:
    return isinstance(value, Code) and isinstance(value.node, kind)


def _may_be_wrapped(value: Value) -> bool:
    return _is(value, Function) or (isinstance(value, Gap) and value.kind is GapKind.UNPARSED)


def _is_made_here(value: Value) -> bool:
    return isinstance(value, Code) and not isinstance(value.node, Literal | Array)


def _is_built_in(value: Value) -> bool:
    """A collection or a function, whose methods are the language's own."""
    if isinstance(value, Instance):
        return isinstance(value.of.node, Type) and value.of.node.name is not None
    return isinstance(value, Code) and isinstance(value.node, Array | Call | Function)
