"""Finds the middleware and hooks that a router runs before something that is attached to it."""

from collections.abc import Iterator, Sequence

from crossguard.resolver.body import Assign, Call, Declare, Function, Member, Name, Node, Property, bare, walk
from crossguard.resolver.linking.calls import callees
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code, External
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope.frameworks import (
    ORDERED_HOOKS,
    ROUTE_METHODS,
    ROUTER_EXPORTS,
    ROUTER_FACTORIES,
    ROUTER_PACKAGES,
    UNORDERED_HOOKS,
)
from crossguard.review.scope.routes import is_registration, method_of, path_of, paths_can_meet, registers


def host_of(call: Call) -> Node:
    """What a chain of calls starts from: the `app` of `app.use(a).get(b)`, or `new Hono()`."""
    *_, first = call, *_chain_below(call)
    return bare(first.callee.owner) if isinstance(first.callee, Member) else first


def hooks_before(linker: Linker, file: ParsedFile, mount: Call, host: Node) -> Iterator[Code]:
    """The calls on `host` that can run before `mount`, the nearest first."""
    own = [*_chain_below(mount), *_calls_on(file, _aliases(file, host))]
    for call in sorted(dict.fromkeys(own), key=lambda each: -each.end):
        is_earlier = call.end <= mount.callee.end or method_of(call) in UNORDERED_HOOKS
        if call is not mount and is_earlier and _can_precede(linker, file, call, mount):
            yield Code(file, call)
    for use in _aliases(file, host):
        setup = file.parent(use)
        if isinstance(setup, Call) and use in setup.arguments and setup.end <= mount.start:
            yield from _installed_by(linker, file, setup, setup.arguments.index(use), mount)


def hooks_on(linker: Linker, file: ParsedFile, host: Node, mount: Call) -> Iterator[Code]:
    """The hooks of a router that is declared in one file and given routes in another."""
    for call in _calls_on(file, _uses_of(file, host)):
        if _can_precede(linker, file, call, mount):
            yield Code(file, call)


def is_general_hook(linker: Linker, file: ParsedFile, call: Call) -> bool:
    """It attaches middleware, and not routes."""
    return is_registration(call) and not _mounts_routes(linker, file, call)


def _installed_by(
    linker: Linker, file: ParsedFile, setup: Call, position: int, mount: Call
) -> Iterator[Code]:
    """`installSecurity(app)` adds hooks to the app that it is handed."""
    for callee in () if is_registration(setup) else callees(linker, file, setup):
        if isinstance(callee, Code) and isinstance(callee.node, Function):
            for parameter in callee.node.parameters[position : position + 1]:
                yield from hooks_on(linker, callee.file, parameter, mount)


def _can_precede(linker: Linker, file: ParsedFile, call: Call, mount: Call) -> bool:
    method, path = method_of(call), path_of(call)
    if not is_registration(call):
        return False
    if method in UNORDERED_HOOKS:
        return True
    if method in ROUTE_METHODS and method != "all":
        # In Express an earlier handler of the same route is middleware for the later ones.
        return method == method_of(mount) and path is not None and path == path_of(mount)
    if method not in ORDERED_HOOKS or not paths_can_meet(path, path_of(mount)):
        return False
    return not _mounts_routes(linker, file, call)


def _mounts_routes(linker: Linker, file: ParsedFile, call: Call) -> bool:
    """It attaches a sibling router or a plugin of routes, which guards nothing but itself."""
    if method_of(call) == "register":
        plugins = [each for each in linker.values(file, call.arguments[0]) if isinstance(each, Code)]
        methods = {method_of(node) for each in plugins for node in walk(each.node) if registers(node)}
        return methods.isdisjoint(UNORDERED_HOOKS) or not methods.isdisjoint(ROUTE_METHODS)
    for argument in map(bare, call.arguments):
        if isinstance(argument, Call) and method_of(argument) in ROUTER_EXPORTS:
            return True
        if not isinstance(argument, Function) and any(map(_is_router, linker.values(file, argument))):
            return True
    return False


def _is_router(value: object) -> bool:
    if not isinstance(value, External):
        return False
    return value.package in ROUTER_PACKAGES and not ROUTER_FACTORIES.isdisjoint(value.path)


def _aliases(file: ParsedFile, host: Node) -> Sequence[Node]:
    """Every expression in the file that stands for the same router."""
    if isinstance(host, Name) and (binding := file.binding(host)) and (declare := file.parent(binding)):
        return _uses_of(file, declare)
    if isinstance(host, Member):
        return [each for each in file.accesses(host.name) if file.text(each) == file.text(host)]
    return ()


def _uses_of(file: ParsedFile, declaration: Node) -> list[Node]:
    uses: list[Node] = [use for each in getattr(declaration, "bindings", ()) for use in file.uses(each)]
    made = (
        bare(declaration.value)
        if isinstance(declaration, Declare | Property | Assign) and declaration.value
        else None
    )
    if isinstance(made, Call):
        uses.append(host_of(made))
    return uses


def _calls_on(file: ParsedFile, hosts: Sequence[Node]) -> Iterator[Call]:
    for node in hosts:
        while isinstance(access := file.parent(node), Member):
            call = file.parent(access)
            if not isinstance(call, Call) or call.callee is not access:
                break
            yield (node := call)


def _chain_below(call: Call) -> Iterator[Call]:
    while isinstance(call.callee, Member) and isinstance(owner := bare(call.callee.owner), Call):
        yield (call := owner)
