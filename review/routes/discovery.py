"""Finds the code that declares entry points, and runs as much start-up code as it takes to place them."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field

from crossguard.resolver.body import (
    Call,
    Class,
    Declare,
    DeclareKind,
    Function,
    Imported,
    Member,
    Name,
    Node,
    Property,
    children,
    walk,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.libraries.catalogue import OWN_FILE, Catalogue
from crossguard.review.libraries.rows import Convention
from crossguard.review.roles import is_auxiliary
from crossguard.review.routes.conventions import Packages, convention_routes, matching
from crossguard.review.routes.graphql import ROOT_TYPE, has_resolvers, resolver_routes
from crossguard.review.routes.nest import Nest
from crossguard.review.routes.registry import Registry
from crossguard.review.routes.route import Role, Route, Step, has_code
from crossguard.review.routes.routers import routes_of
from crossguard.review.values import bounds
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.modules import Module
from crossguard.review.values.reads import Asked, Read
from crossguard.review.values.things import UNKNOWN, Closure, Constructor, Opaque, Site, Value, one

_REGISTRATION = re.compile(
    rb"\.(?:(?:get|post|put|patch|delete|all|use|route|group)\s*(?:<[^(]*>)?\(\s*(?:\[\s*)?['\"`]/|route\(\s*[{\[]"
    rb"|(?:registerTool|setRequestHandler|addTool|addHook|openapi|methods|publish)\(|tool\(\s*['\"])"
)
_SERVER = re.compile(rb"\.(?:createServer\(|on\(\s*['\"]connection['\"])")
_RECEIVER = re.compile(
    rb"(?i)(?:^|[;{]|=>)\s*[\w.]*(?:app|router?|routes|server|fastify|api|instance|meteor|io|wss)\w*\s*\Z"
)
_LISTENER = re.compile(rb"\n(?!process|window|document|\$)\w+\.(?:on|once|process)\(")
_PROCEDURE = re.compile(rb"Procedure\b|\.procedure\b|[rR]outer\(\{|ctionClient\b")
_GRAPHQL_SERVERS = (b"@apollo/server", b"apollo-server", b"graphql-yoga", b"mercurius", b"graphql-http")
_DECLARES = frozenset({"app", "router", "entry", "listen"})


@dataclass
class Survey:
    """What the text of the files says of where routes may be."""

    declaring: list[str] = field(default_factory=list)
    conventional: list[tuple[str, Convention]] = field(default_factory=list)
    nest: list[str] = field(default_factory=list)
    contexts: list[str] = field(default_factory=list)
    resolvers: list[str] = field(default_factory=list)
    graphql: list[str] = field(default_factory=list)
    """Those that may give resolvers their context."""


def survey(
    workspace: Workspace, catalogue: Catalogue, packages: Packages, sources: Sequence[Source]
) -> Survey:
    found = Survey()
    serving = importers_of_servers(workspace, catalogue)
    for source in sources:
        path, data = source.path, source.data
        found.conventional += [(path, row) for row in matching(catalogue.conventions, source, packages)]
        if b"@nestjs/" in data and re.search(
            rb"@(Controller|Module|Resolver|WebSocketGateway|Processor|OnEvent|Cron|\w+Handler)\(", data
        ):
            found.nest.append(path)
            found.declaring += [path] if b"NestFactory" in data else []
        elif (
            (path in serving and b"@Injectable" not in data)
            or any(_registrations(data))
            or _is_procedural(source)
        ):
            found.declaring.append(path)
        if b"createContext" in data and b"trpc" in data:
            found.contexts.append(path)
        if has_resolvers(data):
            found.resolvers.append(path)
        if b"context" in data and any(name in data for name in _GRAPHQL_SERVERS):
            found.graphql.append(path)
    return found


def importers_of_servers(workspace: Workspace, catalogue: Catalogue) -> set[str]:
    found: set[str] = set()
    for name in catalogue.servers:
        if not name.startswith(OWN_FILE):
            found.update(workspace.package_importers(name), workspace.package_importers(f"node:{name}"))
        elif (path := name.removeprefix(OWN_FILE)) in workspace.paths():
            found.update([path], workspace.users(path))
    return found


def landmarks(file: ParsedFile, catalogue: Catalogue) -> Iterator[int]:
    """Each offset at which `Discovery` may look into a function that nothing has called."""
    names = [
        re.escape(binding.name.encode())
        for node in file.body.module.statements
        if type(node) is Declare
        and type(node.value) is Imported
        and node.value.specifier.removeprefix("node:") in catalogue.servers
        for binding in node.bindings
    ]
    creation = rb"|\b(?:%s)(?:\.\w+)?(?:<[^(]*>)?\(" % b"|".join(names) if names else b""
    yield from (
        match.start()
        for match in re.finditer(rb"createContext|NestFactory|context\s*[:,}]" + creation, file.source.data)
    )
    yield from _registrations(file.source.data)
    yield from (match.start() for match in ROOT_TYPE.finditer(file.source.data))


def _is_procedural(source: Source) -> bool:
    return not source.path.endswith("x") and bool(
        _PROCEDURE.search(source.data) or _LISTENER.search(source.data)
    )


def _registrations(data: bytes) -> Iterator[int]:
    """Where a line starts like `router.get("/`, or a server is made."""
    yield from (match.start() for match in _SERVER.finditer(data))
    for match in _REGISTRATION.finditer(data):
        if _RECEIVER.search(
            data[max(0, data.rfind(b"\n", 0, max(0, match.start() - 12))) : match.start()].rpartition(b"\n")[
                2
            ]
            or b"app"
        ):
            yield match.start()


class Discovery:
    def __init__(self, machine: Evaluator, registry: Registry, catalogue: Catalogue) -> None:
        self._machine = machine
        self._registry = registry
        self._catalogue = catalogue
        self._started: dict[str, Module | None] = {}
        self._unrun: dict[str, list[list[Node]]] = {}

    def routes(self, found: Survey) -> list[Route]:
        machine, registry = self._machine, self._registry
        machine.modules.trees.preload(
            [*found.declaring, *found.nest, *(path for path, _ in found.conventional)]
        )
        machine.focus.update(found.declaring)
        for path in found.declaring:
            self._start(path, has_routes=True)
        self._start_importers()
        self._run_uncalled()
        routes = list(convention_routes(machine, found.conventional))
        nest = [module for path in found.nest if (module := machine.modules.load(path))]
        if nest:
            mains = [
                p
                for p, module in self._started.items()
                if module and b"NestFactory" in module.file.source.data
            ]
            routes += Nest(machine, registry).routes(nest, mains)
        routes += registry.procedures.routes(list(self._contexts(found.contexts, "createContext")))
        routes += resolver_routes(machine, found.resolvers, list(self._contexts(found.graphql, "context")))
        routes += [*routes_of(registry.routers, self._catalogue.handlers), *registry.entries()]
        placed = {route.site.node for route in routes if not route.unseen}
        unique = {(r.kind, r.method, r.pattern, r.site.node, _handler(r)): r for r in routes}
        return [route for route in unique.values() if not route.unseen or route.site.node not in placed]

    def _start(self, path: str, *, has_routes: bool) -> None:
        """Runs the top level of a file in full, as the runtime would."""
        machine = self._machine
        if (
            path in self._started
            or (module := self._started.setdefault(path, machine.modules.load(path))) is None
        ):
            return
        machine.run.read.questions.add((Asked.DECLARATIONS, path, ""))
        for node in module.file.body.module.statements:
            if (type(node) is Declare and node.kind not in (DeclareKind.TYPE, DeclareKind.IMPORT)) and (
                not isinstance(node.value, Function | Class | Imported)
            ):
                machine.modules.value(module, node)
        if has_routes:
            offsets = [*_registrations(module.file.source.data), *self._creations(module)]
            self._unrun[path] = [chain for offset in offsets if (chain := _functions_around(module, offset))]

    def _creations(self, module: Module) -> Iterator[int]:
        """Where a function calls what a framework offers to make an application or an entry point."""
        machine, data = self._machine, module.file.source.data
        for name, declare in module.declared.items():
            value = declare.value
            if (
                type(value) is not Imported
                or value.specifier.removeprefix("node:") not in self._catalogue.servers
            ):
                continue
            for match in re.finditer(rb"\b%s(?:\.(\w+))?(?:<[^(]*>)?\(" % re.escape(name).encode(), data):
                thing = (machine.modules.name(module, name) or UNKNOWN)[0].thing
                if type(thing) is Opaque:
                    row = self._catalogue.row(
                        thing.type, (*thing.path, *([match[1].decode()] if match[1] else []))
                    )
                    if row and (row.does in _DECLARES or row.returns == "NestApp"):
                        yield match.start()

    def _pending(self) -> Iterator[tuple[str, list[Node]]]:
        entered = self._machine.entered
        return (
            (path, chain)
            for path, chains in self._unrun.items()
            for chain in chains
            if chain[-1] not in entered
        )

    def _start_importers(self) -> None:
        """Whoever calls `mount(app)`, or mounts a router, is among the importers."""
        workspace = self._machine.modules.workspace
        above: dict[str, Set[str]] = {}
        for _ in range(bounds.IMPORTER_LEVELS):
            loose = {
                r.site.file.path
                for r in self._registry.routers
                if r.layers and not (r.is_mounted or r.is_app)
            }
            loose |= {path for path, _ in self._pending()}
            for path in sorted(loose):
                asked = ((Asked.IMPORTERS, inner, "") for inner in above.get(path, {path}))
                self._machine.run.read.questions.update(asked)
                level = {user for inner in above.get(path, {path}) for user in workspace.importers(inner)}
                above[path] = level = {
                    user for user in level if not is_auxiliary(user) and not user.endswith("x")
                }
                for user in sorted(level)[: bounds.UNROLLED]:
                    self._start(user, has_routes=False)

    def _run_uncalled(self) -> None:
        """Those that create an application go first, since they may call the others."""
        machine = self._machine
        for path, chain in sorted(self._pending(), key=lambda pair: len(_parameters(pair[1]))):
            module = self._started[path]
            for position, node in enumerate(chain):
                if module and type(node) is Function and node not in machine.entered:
                    with machine.isolated(module.file, read := Read()):
                        read.shared.add(module.read)
                        this = self._owner(module, chain[:position])
                        if node not in machine.entered:
                            function = one(self._closure(module, node, read))
                            machine.call(
                                function, this, [UNKNOWN] * len(node.parameters), Site(module.file, node)
                            )

    def _closure(self, module: Module, node: Function, read: Read) -> Closure:
        """The one that start-up has made, if any, since that knows the variables around it."""
        machine = self._machine
        if (made := machine.made.get(node)) is None:
            return Closure(machine.state.clock, module.file, node, module)
        read.shared.add(machine.journal.maker(made.born).read)
        return made

    def _owner(self, module: Module, around: list[Node]) -> Value:
        for declare in module.declared.values():
            if around and declare.value is around[0]:
                made = self._machine.modules.value(module, declare)[0].thing
                return self._machine.instances.singleton(made) if type(made) is Constructor else UNKNOWN
        return UNKNOWN

    def _contexts(self, paths: Sequence[str], name: str) -> Iterator[Step]:
        machine = self._machine
        for module in filter(None, map(machine.modules.load, paths)):
            for node in walk(module.file.body.module):
                if type(node) is Property and node.name == name and node.value is not None:
                    with machine.isolated(module.file, module.read):
                        value = machine.evaluate(node.value, module)
                    if has_code(value):
                        yield Step(Role.CONTEXT, value, Site(module.file, node), "procedure-context")


def _functions_around(module: Module, offset: int) -> list[Node]:
    """The functions and classes that hold a call, the outermost first. Empty at the top level."""
    node: Node = module.file.body.module
    chain: list[Node] = []
    is_in_call = False
    while inner := [child for child in children(node) if child.start <= offset < child.end]:
        node = inner[-1]
        is_in_call |= type(node) is Call
        if isinstance(node, Function | Class):
            chain.append(node)
    return (
        chain
        if is_in_call and isinstance(node, Name | Member) and chain and type(chain[-1]) is Function
        else []
    )


def _parameters(chain: list[Node]) -> Sequence[Node]:
    return next((node.parameters for node in chain if type(node) is Function), [])


def _handler(route: Route) -> object:
    thing = route.steps[-1].value[0].thing if route.steps else None
    return thing.node if type(thing) is Closure else None
