"""Classes whose decorators declare routes, as routing-controllers, tsoa and many a project's own do."""

import re
from collections.abc import Iterator

from crossguard.resolver.body import Call, Class, Declare, Function, Member, Name, Node, Parameter, Property
from crossguard.review.libraries.rows import SourceKind
from crossguard.review.routes.paths import joined, paths_in
from crossguard.review.routes.route import ANY, Argument, Role, Route, Step, has_code, is_guard_name
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.modules import Module
from crossguard.review.values.reads import Read
from crossguard.review.values.things import HOLE, UNDEFINED, Constructor, Site, Value, flattened, slot

_DECORATED = re.compile(rb"@(?:http)?(?:Get|Post|Put|Patch|Delete)\(")
_VERB = re.compile(r"(?:http)?(Get|Post|Put|Patch|Delete|All)")
_PREFIX = re.compile(r"\w*[cC]ontroller|Route")
_BEFORE = ("UseBefore", "Middleware", "Middlewares", "Use", "withMiddleware", "ClassMiddleware")
_ARGUMENTS: dict[str, str] = {
    **dict.fromkeys(("body", "bodyparam", "bodyparams", "bodyprop", "requestbody"), SourceKind.BODY),
    **dict.fromkeys(("query", "queries", "queryparam", "queryparams"), SourceKind.QUERY),
    **dict.fromkeys(("param", "params", "path", "pathparams", "requestparam"), SourceKind.PARAMS),
    **dict.fromkeys(("header", "headers", "headerparam", "headerparams"), SourceKind.HEADERS),
    **dict.fromkeys(("req", "request"), "ExpressRequest"),
    **dict.fromkeys(("res", "response"), "ExpressResponse"),
}
_UNSEEN = "the code that mounts its controller"


def has_controllers(data: bytes) -> bool:
    return _DECORATED.search(data) is not None and b"@nestjs/" not in data


def controller_routes(machine: Evaluator, module: Module) -> Iterator[Route]:
    for declare in module.declared.values():
        if type(node := declare.value) is Class:
            for member in node.members:
                verbs = [(d, found[1]) for d in member.decorators if (found := _VERB.fullmatch(_name(d)))]
                if verbs and type(member.value) is Function:
                    yield from _route(machine, module, declare, member, *verbs[0])


def _route(
    machine: Evaluator, module: Module, declare: Declare, member: Property, verb: Node, method: str
) -> Iterator[Route]:
    file, node, function = module.file, declare.value, member.value
    assert type(node) is Class and type(function) is Function

    def given(decorator: Node) -> list[Value]:
        return [machine.evaluate(part, module) for part in getattr(decorator, "arguments", ())]

    with machine.isolated(file, read := Read()):
        read.shared.add(module.read)
        if type(made := machine.modules.value(module, declare)[0].thing) is not Constructor:
            return
        this, decorators = machine.instances.singleton(made), [*node.decorators, *member.decorators]
        placing = [*(d for d in node.decorators if _PREFIX.fullmatch(_name(d))), verb]
        paths = [path for d in placing for first in given(d)[:1] for path in paths_in(first)[:1]]
        steps = [
            Step(Role.MIDDLEWARE, part, Site(file, decorator), "express")
            for decorator in decorators
            if decorator in placing or _name(decorator) in _BEFORE
            for value in given(decorator)
            for part in flattened([slot(value, "middlewares") or value])
            if has_code(part)
        ]
        arguments = tuple(_argument(machine, module, parameter) for parameter in function.parameters)
    handler = made.prototype.slots.get(member.name or "", UNDEFINED)
    steps.append(Step(Role.HANDLER, handler, Site(file, member), "controller", this, arguments=arguments))
    unseen = [f"@{name}" for name in map(_name, decorators) if is_guard_name(name)]
    yield Route(
        "http",
        ANY if method == "All" else method.upper(),
        joined(HOLE, *(path if isinstance(path, str) else HOLE for path in paths)),
        Site(file, verb),
        tuple(steps),
        read,
        (_UNSEEN, *unseen),
        f"{file.path}:{node.name}",
    )


def _name(decorator: Node) -> str:
    named = decorator.callee if type(decorator) is Call else decorator
    return named.name if isinstance(named, Name | Member) else ""


def _argument(machine: Evaluator, module: Module, parameter: Parameter) -> Argument:
    """These frameworks hold a value against its declared type."""
    given = (part for decorator in parameter.decorators for part in getattr(decorator, "arguments", ()))
    named = parameter.type.name if parameter.type and parameter.decorators else None
    return Argument(
        Site(module.file, parameter),
        _kind(parameter),
        tuple(machine.evaluate(part, module) for part in given),
        machine.evaluate(named, module) if named else UNDEFINED,
    )


def _kind(parameter: Parameter) -> str:
    if parameter.decorators:
        return _ARGUMENTS.get(_name(parameter.decorators[0]).lower(), "-")
    name = parameter.bindings[0].name.lstrip("_") if len(parameter.bindings) == 1 else ""
    return _ARGUMENTS[name] if name in ("req", "request", "res", "response") else "-"
