"""Finds the functions of a file that a framework calls with a request."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from crossguard.resolver.body import (
    Array,
    Call,
    Conditional,
    Declare,
    Function,
    Literal,
    Member,
    Name,
    Node,
    Object,
    Parameter,
    Property,
    bare,
    called_name,
    walk_own,
)
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code, External
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import is_component
from crossguard.review.checks.catalogue import sources
from crossguard.review.checks.catalogue.sources import Carrier, Signature
from crossguard.review.checks.schemas import OPAQUE, Schema, SchemaReader, merged

_REGISTERING_NAMES = frozenset(name for known in sources.REGISTRATIONS.packages.values() for name in known)
_HOOKING_NAMES = frozenset(name for known in sources.HOOKS.packages.values() for name in known)
_VERBS = frozenset({"get", "post", "put", "patch", "delete", "all"})
_REQUEST_PARTS = ("json", "form", "query", "querystring", "param", "params", "body", "header")
_COMPONENT_SOURCE = re.compile(rb"Astro\.(url|params|request|cookies)|\$route\b|\$page\b|useRoute\(")
_REQUEST_TYPE = re.compile(r"Req|Res|Reply|Context|Ctx|Args|Event|Message")
"""Linking a type reads files, so it is done only for names that might be a framework's."""


@dataclass(frozen=True)
class Argument:
    carrier: Carrier
    schema: Schema | None = None
    node: Node | None = None
    field: str | None = None
    """Set if the carrier is this field of the parameter, rather than all of it."""


@dataclass(frozen=True)
class Entry:
    node: Node
    """The registration, export or method."""
    handlers: tuple[Node, ...]
    """Middleware first."""
    arguments: tuple[Argument | None, ...]
    is_presumed: bool = False
    """Known only by its parameters, so it may be a helper of a handler."""


def entries_in(linker: Linker, schemas: SchemaReader, file: ParsedFile) -> list[Entry]:
    """The presumed ones come last."""
    found = list(_exported(file))
    if is_component(file.path) and _COMPONENT_SOURCE.search(file.source.data):
        found.append(Entry(file.body.module, (), ()))
    for node in file.nodes:
        if type(node) is Call and (signature := _registered(linker, file, node)):
            schema = _validation(schemas, file, node)
            arguments = tuple(Argument(carrier, schema, node) for carrier in signature)
            found.append(Entry(node, tuple(_handlers(node.arguments)), arguments))
        elif type(node) is Call:
            found += _hooked(linker, file, node)
        elif type(node) is Function and node.body and node.parameters:
            found += _declared(linker, schemas, file, node)
    return sorted(found, key=lambda entry: entry.is_presumed)


def _declared(linker: Linker, schemas: SchemaReader, file: ParsedFile, node: Function) -> Iterator[Entry]:
    """A function whose own text, or place, shows it to be a handler."""
    if any(each.decorators for each in node.parameters) and node.name != "constructor":
        decorated = tuple(_decorated(linker, schemas, file, each) for each in node.parameters)
        if any(each and each.carrier is not sources.IDENTITY for each in decorated):
            yield Entry(file.parent(node) or node, (node,), decorated)
    elif any(declared := _by_parameters(linker, file, node) or _of_procedure(schemas, file, node)):
        yield Entry(node, (node,), declared, is_presumed=True)
    elif _is_resolver(file, node):
        arguments = None, Argument(sources.INPUT, OPAQUE, node.parameters[1]), Argument(sources.IDENTITY)
        yield Entry(node, (node,), arguments)
    elif _is_server_action(file, node):
        yield Entry(node, (node,), _all_input(node))


def _exported(file: ParsedFile) -> Iterator[Entry]:
    conventions = [each for each in sources.CONVENTIONS if re.search(each.path, file.path)]
    if _has_directive(file.body.module.statements, "use client"):
        return
    for declare in file.body.module.statements if conventions else ():
        if not isinstance(declare, Declare) or declare.exported_as is None or declare.value is None:
            continue
        for name in (
            [declare.exported_as] if declare.exported_as else [each.name for each in declare.bindings]
        ):
            for convention in (each for each in conventions if name in each.exports):
                handlers = _handlers([declare.value]) if name == "actions" else [declare.value]
                arguments = tuple(Argument(carrier, node=declare) for carrier in convention.signature)
                yield from (Entry(declare, (handler,), arguments) for handler in handlers)


def _registered(linker: Linker, file: ParsedFile, call: Call) -> Signature | None:
    name = called_name(call)
    if name not in _REGISTERING_NAMES or not call.arguments or isinstance(call.arguments[-1], Literal):
        return None
    for callee in linker.values(file, call.callee):
        if isinstance(callee, External) and (signature := sources.REGISTRATIONS.find(callee)):
            return signature
    # Routers and procedures are often handed in untyped or built by generic code, so their shape counts too.
    if name in ("query", "mutation") and _chained(call, "input"):
        return (sources.PROCEDURE,)
    path, handler = call.arguments[0], call.arguments[-1]
    if name in ("tool", "registerTool") and isinstance(path, Literal) and isinstance(handler, Function):
        return (sources.INPUT,)
    if (
        name in _VERBS
        and isinstance(path, Literal)
        and path.text.startswith("/")
        and isinstance(handler, Function)
    ):
        return _by_names(handler, is_handler=True)
    return None


def _hooked(linker: Linker, file: ParsedFile, call: Call) -> Iterator[Entry]:
    if not isinstance(call.callee, Name) or call.callee.name not in _HOOKING_NAMES:
        return
    for callee in linker.values(file, call.callee):
        if isinstance(callee, External) and (known := sources.HOOKS.find(callee)):
            names, signature = known
            for option in walk_own(call):
                if isinstance(option, Property) and option.value and option.name in names.split():
                    arguments = tuple(Argument(carrier, node=option) for carrier in signature)
                    yield Entry(option, tuple(_alternatives(option.value)), arguments)


def _alternatives(node: Node) -> list[Node]:
    return [node.then, node.otherwise] if isinstance(node, Conditional) else [node]


def _chained(call: Call, *names: str) -> list[Node]:
    """The arguments of the earlier calls of these names in the same chain."""
    found: list[Node] = []
    node: Node = call
    while isinstance(node, Call) and isinstance(node.callee, Member):
        found += node.arguments[:1] if node.callee.name in names else ()
        node = node.callee.owner
    return found


def _handlers(arguments: Sequence[Node]) -> Iterator[Node]:
    for argument in map(bare, arguments):
        if isinstance(argument, Array):
            yield from _handlers([*argument.items])
        elif isinstance(argument, Object):
            members = [each for each in argument.properties if each.value and each.name != "schema"]
            yield from (
                each.value for each in members if isinstance(each.value, Function | Name) and each.value
            )
        elif not isinstance(argument, Literal):
            yield argument


def _validation(schemas: SchemaReader, file: ParsedFile, call: Call) -> Schema | None:
    """The schemas named in a registration, taken together whichever part of the request each is for."""
    found = [schemas.read(file, each) for each in _chained(call, "input", "schema", "inputSchema")]
    for argument in call.arguments:
        found += _schemas_in(schemas, file, argument)
    if not found:
        return None
    whole = replace(merged(found), is_closed=False)
    return Schema(whole.marks, {**dict.fromkeys(_REQUEST_PARTS, whole), **whole.fields})


def _schemas_in(schemas: SchemaReader, file: ParsedFile, node: Node, depth: int = 6) -> Iterator[Schema]:
    if isinstance(node, Function | Literal) or not depth:
        return
    if schemas.is_schema(file, node) and not (isinstance(node, Call) and "Route" in file.text(node.callee)):
        yield schemas.read(file, node)
    elif isinstance(node, Call):
        for argument in node.arguments:
            yield from _schemas_in(schemas, file, argument, depth - 1)
        yield from [OPAQUE] if _is_from_validator(schemas.linker, file, node) else []
    elif isinstance(node, Object):
        for each in node.properties:
            if each.value is None or each.name in ("responses", "response", "outputSchema"):
                continue
            inner = list(_schemas_in(schemas, file, each.value, depth - 1))
            yield from inner or ([OPAQUE] if each.name == "schema" else [])
            yield from [Schema(fields={each.name: merged(inner)})] if inner and each.name else []
    elif isinstance(node, Array):
        for item in node.items:
            yield from _schemas_in(schemas, file, item, depth - 1)
    elif isinstance(node, Name):
        for found in schemas.linker.declarations(file, node):
            if isinstance(found, Code) and isinstance(found.node, Declare) and found.node.value:
                yield from _schemas_in(schemas, found.file, found.node.value, depth - 1)


def _is_from_validator(linker: Linker, file: ParsedFile, call: Call) -> bool:
    return any(
        isinstance(each, External) and each.package == "express-validator"
        for each in linker.values(file, call)
    )


def _decorated(
    linker: Linker, schemas: SchemaReader, file: ParsedFile, parameter: Parameter
) -> Argument | None:
    for decorator in parameter.decorators:
        callee = decorator.callee if isinstance(decorator, Call) else decorator
        for value in linker.values(file, callee):
            if isinstance(value, External) and (carrier := sources.DECORATORS.find(value)):
                given = decorator.arguments if isinstance(decorator, Call) else []
                pipes = [each for each in given if not isinstance(each, Literal)]
                return Argument(carrier, schemas.of_decorated(file, pipes, parameter.type), parameter)
    return Argument(sources.IDENTITY, node=parameter) if parameter.decorators else None


def _by_parameters(linker: Linker, file: ParsedFile, function: Function) -> tuple[Argument | None, ...]:
    typed = tuple(_typed(linker, file, each) for each in function.parameters)
    if any(each and each.carrier.inputs + "".join(each.carrier.nested) for each in typed):
        return typed
    signature = _by_names(function, is_handler=False) or ()
    return tuple(Argument(carrier, node=function) for carrier in signature)


def _of_procedure(schemas: SchemaReader, file: ParsedFile, function: Function) -> tuple[Argument, ...]:
    """`({ input, ctx }) => ...`, kept apart from its router. Its type may name the schema."""
    parameter = function.parameters[0]
    taken = {binding.path[0] for binding in parameter.bindings if binding.path}
    if "input" not in taken or taken.isdisjoint(("ctx", "context")):
        return ()
    declared = schemas.linker.members(schemas.linker.values(file, parameter.type), "input")
    found = [schemas.of_type(*each) for each in declared if isinstance(each, Code)]
    return (Argument(sources.PROCEDURE, found[0] if found else OPAQUE, parameter),)


def _typed(linker: Linker, file: ParsedFile, parameter: Parameter) -> Argument | None:
    declared = parameter.type
    if declared is None:
        return None
    fields = [(each.name, each.type) for each in declared.fields if each.type]
    for name, candidate in [(None, declared), *fields]:
        label = candidate.name or (candidate.arguments[0].name if candidate.arguments else None)
        if isinstance(label, Name | Member) and _REQUEST_TYPE.search(label.name):
            for value in linker.values(file, candidate):
                if isinstance(value, External) and (carrier := sources.PARAMETER_TYPES.find(value)):
                    return Argument(carrier, node=parameter, field=name)
    return None


def _by_names(function: Function, *, is_handler: bool) -> Signature | None:
    """Plain JavaScript has only convention to go by."""
    names = [each.bindings[0].name.lstrip("_") if each.bindings else "" for each in function.parameters[:2]]
    if names in (["req", "res"], ["request", "response"]):
        return sources.EXPRESS
    if names in (["req", "reply"], ["request", "reply"]):
        return sources.NODE
    if names == ["ctx", "next"] or (is_handler and names == ["ctx"]):
        return (sources.KOA,)
    return (sources.HONO,) if names == ["c", "next"] or (is_handler and names == ["c"]) else None


def _is_resolver(file: ParsedFile, function: Function) -> bool:
    """`{ Mutation: { save: (parent, args, context) => ... } }`. Its GraphQL schema is not read."""
    field = file.parent(function)
    group = file.enclosing(field, Property) if isinstance(field, Property) else None
    return group is not None and group.name in ("Query", "Mutation") and len(function.parameters) > 1


def _is_server_action(file: ParsedFile, function: Function) -> bool:
    if function.body and _has_directive(function.body.statements, "use server"):
        return True
    declare = file.parent(function)
    is_exported = isinstance(declare, Declare) and declare.exported_as is not None
    return is_exported and _has_directive(file.body.module.statements, "use server")


def _all_input(function: Function) -> tuple[Argument, ...]:
    return tuple(Argument(sources.INPUT, node=each) for each in function.parameters)


def _has_directive(statements: Sequence[Node], directive: str) -> bool:
    return bool(statements) and isinstance(statements[0], Literal) and statements[0].text == directive
