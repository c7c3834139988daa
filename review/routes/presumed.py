"""Functions that look like handlers, though no route was seen to lead to them."""

import re
from collections.abc import Iterator

from crossguard.resolver.body import (
    Assign,
    Class,
    Declare,
    Function,
    Literal,
    Name,
    Node,
    Parameter,
    Property,
    Type,
    children,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.libraries.rows import SourceKind
from crossguard.review.routes.controllers import controller_routes, has_controllers
from crossguard.review.routes.route import ANY, UNREACHED, Argument, Role, Route, Step
from crossguard.review.routes.tools import has_tools, tool_routes
from crossguard.review.routes.unreached import builds_command, may_build_command, parameters_as_input
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.modules import Module
from crossguard.review.values.reads import Read
from crossguard.review.values.things import (
    HOLE,
    UNDEFINED,
    UNKNOWN,
    Closure,
    Constructor,
    Opaque,
    Scope,
    Site,
    one,
)

_SIGNATURES = [
    re.compile(pattern)
    for pattern in (
        rb"req(?:uest)?\b[^()]{0,200}?,\s*_?(?:res|response|reply)\b",
        rb"args\b[^()]{0,200}?,\s*(?:ctx|context)\b",
        rb"\(\s*\{\s*(?:input\s*,\s*ctx|ctx\s*,\s*input)\b",
        rb"export (?:const|(?:async )?function) (?:GET|POST|PUT|PATCH|DELETE)\b",
        rb": ?(?:\w+\.)?\w*(?:Request|Context|IncomingMessage|FunctionArgs|\wEvent)\s*[,)<]",
    )
]
"""Each starts with fixed text, which is found many times sooner than one of several."""
_USES = {
    "fetch": re.compile(rb"\b(?:req|request)\.(?:json|formData)\(\)"),
    "express": re.compile(rb"\b(?:req|request)\.(?:body|query|params)\b"),
    "koa": re.compile(rb"\bctx\.(?:request\.body|query|params)\b"),
    "hono": re.compile(rb"\bc\.req\.(?:json|query|param|valid)\("),
}
"""What gives away the framework of a function that is handed only a request or a context."""
_ONLY_REQUEST = re.compile(rb"\((?:req|request|ctx|c)(?:, *next)?\) *(?:=>|\{)")
_REQUESTS = ("req", "request")
_RESPONSES = ("res", "response", "reply")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_UNSEEN = ("the route that leads to it",)


def may_hold_handlers(source: Source) -> bool:
    data = source.data
    if _ONLY_REQUEST.search(data) and any(use.search(data) for use in _USES.values()):
        return True
    is_declared = has_controllers(data) or has_tools(data)
    return is_declared or any(one.search(data) for one in _SIGNATURES) or may_build_command(data, data)


def presumed_routes(machine: Evaluator, catalogue: Catalogue, module: Module) -> Iterator[Route]:
    file = module.file
    yield from controller_routes(machine, module) if has_controllers(file.source.data) else ()
    yield from (tools := list(tool_routes(machine, module)) if has_tools(file.source.data) else [])
    has_commands = may_build_command(file.source.data, file.source.data)
    for function, owner, name, is_named in _functions(file.body.module, None, "", is_named=False):
        if any(tool.site.node is function for tool in tools):
            continue
        with machine.isolated(file, read := Read()):
            read.shared.add(module.read)
            handlers, arguments = _signature(machine, catalogue, module, function)
            if not handlers and name in _METHODS:
                handlers = "next-route" if _name(function.parameters[0]) in _REQUESTS else "event"
            handlers = handlers or ("procedure" if _is_procedure(function) else "")
            kind = handlers if handlers in ("resolver", "procedure") else "http"
            if not handlers and has_commands and is_named and builds_command(file, function):
                kind, handlers, arguments = UNREACHED, "express", parameters_as_input(file, function)
            if not handlers:
                continue
            made = machine.modules.value(module, owner)[0].thing if owner else None
            this = machine.instances.singleton(made) if type(made) is Constructor else UNKNOWN
            scope = made.scope if type(made) is Constructor else _scope(machine, module, function)
            closure = Closure(machine.state.clock, module.file, function, scope)
            declared = function.parameters[0].type if handlers == "procedure" else None
            schema = machine.instances.schema_of(declared, module, "input") if declared else ()
        site = Site(module.file, function)
        before = (Step(Role.SCHEMA, schema, site, handlers, source=SourceKind.INPUT),) if schema else ()
        step = Step(Role.HANDLER, one(closure), site, handlers, this, arguments=arguments)
        yield Route(
            kind,
            name if name in _METHODS else ANY,
            HOLE,
            site,
            (*before, step),
            read,
            _UNSEEN,
            module.file.path,
            is_schema_unseen=kind not in ("http", UNREACHED) and not schema,
        )


def _functions(
    node: Node, owner: Declare | None, name: str, *, is_named: bool
) -> Iterator[tuple[Function, Declare | None, str, bool]]:
    """Each with the declaration of its class, the name that it is declared under, and if it has one."""
    if type(node) is Declare:
        owner = node if type(node.value) is Class else owner
        name = node.bindings[0].name if node.bindings else ""
    if type(node) is Function and node.body is not None and node.parameters:
        yield node, owner, name, is_named
        name = ""
    is_naming = isinstance(node, Declare | Assign | Property)
    for child in children(node):
        if type(child) not in (Name, Literal, Type):
            yield from _functions(child, owner, name, is_named=is_naming)


def _scope(machine: Evaluator, module: Module, function: Function) -> Scope:
    """`(store: Store) => (req, res) => …` is handed a store, though its caller was not seen."""
    scope, file = Scope(machine.state.clock, module), module.file
    outer = file.enclosing(function, Function) if function not in _top_level(module) else None
    for parameter in outer.parameters if outer else ():
        typed = machine.instance(parameter.type, file, module) if parameter.type else ()
        machine.bind(parameter, typed or UNKNOWN, scope)
    return scope if outer else module


def _top_level(module: Module) -> list[Node | None]:
    return [declare.value for declare in module.declared.values()]


def _is_procedure(function: Function) -> bool:
    """One that lies apart from its router."""
    return {binding.name for binding in function.parameters[0].bindings if binding.path} == {"input", "ctx"}


def _name(parameter: Parameter) -> str:
    return parameter.bindings[0].name.lstrip("_") if len(parameter.bindings) == 1 else ""


def _signature(
    machine: Evaluator, catalogue: Catalogue, module: Module, function: Function
) -> tuple[str, tuple[Argument, ...] | None]:
    parameters = function.parameters
    names = [_name(parameter) for parameter in parameters]
    if any(parameter.decorators for parameter in parameters) or len(parameters) > 4:
        return "", None
    types = [_library_type(machine, module, parameter) for parameter in parameters]
    rows = (row for name in catalogue.lineage(types[0]) for row in catalogue.types.get(name, {}).values())
    if types[0] and any(row.source or row.part for row in rows):
        given = [
            Argument(Site(module.file, p), own or "-", (), UNDEFINED)
            for p, own in zip(parameters, types, strict=True)
        ]
        return "express", tuple(given)
    if names[0] in _REQUESTS and names[1:] and names[1] in _RESPONSES:
        return "fastify" if names[1] == "reply" else "express", None
    is_resolver = names[1:3] in (["args", "ctx"], ["args", "context"]) and names[0] in (
        "",
        "parent",
        "root",
        "obj",
    )
    return "resolver" if is_resolver else style_by_use(module.file, function), None


def style_by_use(file: ParsedFile, function: Function) -> str:
    first, *rest = map(_name, function.parameters)
    if first not in (*_REQUESTS, "ctx", "c") or rest not in ([], ["next"]):
        return ""
    uses = (
        (style, use.search(file.source.data, function.start, function.end)) for style, use in _USES.items()
    )
    return next((style for style, found in uses if found and found[0].startswith(f"{first}.".encode())), "")


def _library_type(machine: Evaluator, module: Module, parameter: Parameter) -> str:
    name = module.file.text(parameter.type).partition("<")[0] if parameter.type else ""
    if not parameter.type or not name.endswith(
        ("Request", "Response", "Reply", "Context", "Message", "Args", "Event")
    ):
        return ""
    things = [atom.thing for atom in machine.instance(parameter.type, module.file, module)]
    return next((thing.type for thing in things if type(thing) is Opaque and not thing.path), "")
