"""Procedures that are built by a chain of calls, as in tRPC: `procedure.use(f).input(schema).query(g)`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from crossguard.resolver.body import Property, walk_own
from crossguard.review.libraries.rows import Row, SourceKind
from crossguard.review.routes.route import Role, Route, Step
from crossguard.review.values import bounds
from crossguard.review.values.machine import Invocation, Machine
from crossguard.review.values.reads import Read
from crossguard.review.values.things import (
    UNKNOWN,
    Obj,
    Opaque,
    Site,
    Value,
    argument,
    flattened,
    objects,
    one,
)


@dataclass(eq=False)
class Chain:
    handlers: str = ""
    kind: str = ""
    steps: tuple[Step, ...] = ()
    metadata: dict[object, Value] = field(default_factory=dict)


@dataclass(eq=False)
class Finished:
    route: Route


def _state(value: Value, kind: type) -> list:  # type: ignore[type-arg]
    return [a.thing.state for a in value if type(a.thing) is Opaque and type(a.thing.state) is kind]


class Procedures:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._finished: list[Finished] = []
        self._routers: dict[Obj, tuple[Site, Read]] = {}

    def take(self, row: Row, call: Invocation) -> Value:
        if row.does == "procedure-router":
            return self._router(call)
        chain: Chain = next(iter(_state(call.this, Chain)), Chain())
        chain = replace(chain, handlers=chain.handlers or row.handlers)
        first = argument(call.arguments, 0)
        if row.does == "procedure-use":
            for part in flattened([first]):
                inner = [step for other in _state(part, Chain) for step in other.steps]
                chain.steps += tuple(inner) or (Step(Role.MIDDLEWARE, part, call.site, chain.handlers),)
        elif row.does == "procedure-input":
            chain.steps += (Step(Role.SCHEMA, first, call.site, chain.handlers, source=SourceKind.INPUT),)
        elif row.kind == "meta":
            chain.metadata = {"meta": first}
        elif row.does == "procedure":
            chain.kind = row.kind
        else:
            steps = (*chain.steps, Step(Role.HANDLER, first, call.site, chain.handlers))
            read = self._machine.run.read
            route = Route(
                chain.kind or row.kind, row.method, "", call.site, steps, read, metadata=chain.metadata
            )
            if not self._machine.is_serving:
                self._finished.append(finished := Finished(route))
                return one(Opaque("Nothing", (), finished, is_object=True))
            return UNKNOWN
        own = call.callee.thing
        return one(
            Opaque(row.returns or (own.type if type(own) is Opaque else ""), (), chain, is_object=True)
        )

    def routes(self, contexts: Sequence[Step]) -> Iterator[Route]:
        """`contexts` are the workspace's `createContext` functions."""
        nested = {inner for router in self._routers for inner in self._nested(router, bounds.MOUNT_DEPTH)}
        named: set[Finished] = set()
        for root in self._routers:
            for finished, route in (
                () if root in nested else self._named(root, (), self._routers[root], set())
            ):
                named.add(finished)
                yield _with_context(route, contexts)
        yield from (_with_context(f.route, contexts) for f in self._finished if f not in named)

    def _router(self, call: Invocation) -> Value:
        made = self._machine.new_object()
        for part in (owner for value in call.arguments for owner in objects(value)):
            made.slots.update(part.slots)
            if part in self._routers:
                made.role = (*(made.role or ()), part)
        made.proto = one(Opaque("Nothing"))
        self._routers[made] = call.site, self._machine.run.read
        return one(made)

    def _nested(self, router: Obj, depth: int) -> Iterator[Obj]:
        yield from router.role if type(router.role) is tuple else ()
        for inner in (held for value in router.slots.values() for held in objects(value)) if depth else ():
            yield inner
            yield from () if inner in self._routers else self._nested(inner, depth - 1)

    def _named(
        self, router: Obj, names: tuple[str, ...], home: tuple[Site, Read], reads: set[Read]
    ) -> Iterator[tuple[Finished, Route]]:
        site, read = home = self._routers.get(router, home)
        properties = {node.name: node for node in walk_own(site.node) if type(node) is Property}
        for name, value in router.slots.items() if len(names) < bounds.TYPE_DEPTH else ():
            for finished in _state(value, Finished):
                whole = Read()
                whole.shared |= {*reads, read, finished.route.read}
                place = Site(site.file, properties[name]) if name in properties else finished.route.site
                path, group = ".".join((*names, name)), ".".join(names) or site.file.path
                yield finished, replace(finished.route, pattern=path, site=place, read=whole, group=group)
            for inner in objects(value):
                yield from self._named(inner, (*names, name), home, {*reads, read})


def _with_context(route: Route, contexts: Sequence[Step]) -> Route:
    before = nearest_context(contexts, route.site) if route.kind == "procedure" else []
    return replace(route, steps=(*before, *route.steps))


def nearest_context(contexts: Sequence[Step], site: Site) -> list[Step]:
    """Of a monorepo's servers, that which lies nearest. Empty if there is none."""
    return sorted(contexts, key=lambda step: -len(shared_folders(step.site.file.path, site.file.path)))[:1]


def shared_folders(one_path: str, other: str) -> list[str]:
    shared = []
    for mine, theirs in zip(one_path.split("/")[:-1], other.split("/")[:-1], strict=False):
        if mine != theirs:
            break
        shared.append(mine)
    return shared
