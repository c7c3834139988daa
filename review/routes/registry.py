"""Takes the calls with which start-up code declares its entry points."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from crossguard.resolver.body import Array, Function, Node
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.libraries.rows import Row
from crossguard.review.routes.paths import paths_in
from crossguard.review.routes.places import at, is_optional
from crossguard.review.routes.procedures import Procedures
from crossguard.review.routes.route import ANY, SERVES_FILES, Decoration, Role, Route, Step, has_code
from crossguard.review.routes.routers import Layer, Router
from crossguard.review.values.machine import Invocation, Machine
from crossguard.review.values.reads import Read
from crossguard.review.values.things import (
    HOLE,
    TRUE,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Closure,
    Obj,
    Opaque,
    Regex,
    Site,
    Text,
    Value,
    argument,
    closures,
    flattened,
    objects,
    one,
    slot,
    string,
    strings,
)

_METHODS = {"all": ANY, "del": "DELETE", "ws": "GET", "*": ANY}
_HOOKS = (
    "onRequest",
    "preParsing",
    "preValidation",
    "preHandler",
    "beforeHandle",
    "middleware",
    "use",
    "pre",
)
_SHARED = "shared plugin"


@dataclass(eq=False)
class Recorded:
    """A call whose meaning is worked out later: a decorator, or a setting of an application."""

    name: str
    arguments: list[Value]
    site: Site
    row: Row
    earlier: "Recorded | None" = None
    """The call that it is chained to, or the decorator factory that made it."""


def recorded(value: Value) -> list[Recorded]:
    things = [atom.thing for part in flattened([value]) for atom in part]
    return [thing.state for thing in things if type(thing) is Opaque and type(thing.state) is Recorded]


def router_in(value: Value) -> Router | None:
    return next((held.role for held in objects(value) if type(held.role) is Router), None)


class Registry:
    def __init__(self, machine: Machine, catalogue: Catalogue) -> None:
        self.routers: list[Router] = []
        self._entries: list[Route] = []
        self._serves_files = False
        self.settings: list[Recorded] = []
        self.settings_read = Read()
        self.procedures = Procedures(machine)
        self._machine = machine
        self._catalogue = catalogue
        self._untyped: dict[Node | None, Router] = {}

    def take(self, row: Row, name: str, call: Invocation) -> Value | None:
        """None unless the call is a declaration."""
        action = row.does or ""
        if action.startswith("procedure"):
            return self.procedures.take(row, call)
        if action in ("decorator", "setting"):
            return self._record(row, name, call)
        if action in ("app", "router", "mounted"):
            return self._new_router(row, call)
        if action == "static":
            self._serves_files |= not self._machine.is_serving
            return one(Opaque("Middleware"))
        if action == "shared":
            for plugin in closures(argument(call.arguments, 0)):
                plugin.role = _SHARED
            return argument(call.arguments, 0)
        if self._machine.is_serving:
            return None
        if action in ("entry", "listen"):
            self._entries += self._declared(row, name, call)
            return one(Opaque(row.returns)) if row.returns else call.this if action == "listen" else UNKNOWN
        router = router_in(call.this) or (self._presumed_router(row, call) if action == "route" else None)
        return self._register(router, row, name, call) if router else None

    def entries(self) -> list[Route]:
        """Those that hang on no router."""
        known: dict[object, Value] = {SERVES_FILES: TRUE} if self._serves_files else {}
        return [replace(route, metadata=known) if route.kind == "hook" else route for route in self._entries]

    def router(self, row: Row, site: Site, *, is_app: bool = False) -> Value:
        made = self._machine.new_object(one(Opaque(row.returns)))
        made.role = Router(row.handlers, site, is_app)
        if not self._machine.is_serving:
            self.routers.append(made.role)
        return one(made)

    def _record(self, row: Row, name: str, call: Invocation) -> Value:
        earlier = recorded((call.callee,)) or recorded(call.this)
        record = Recorded(name, call.arguments, call.site, row, earlier[0] if earlier else None)
        if row.does == "setting" and not self._machine.is_serving:
            self.settings.append(record)
            self.settings_read.shared.add(self._machine.run.read)
        return one(Opaque(row.returns or "Decorator", (), record, is_object=True))

    def _new_router(self, row: Row, call: Invocation) -> Value:
        made = self.router(row, call.site, is_app=row.does == "app")
        router = objects(made)[0].role
        if row.does == "mounted":
            self._use(router, row, call)
        else:
            router.prefix = _prefix(slot(argument(call.arguments, 0), "prefix"))
        return made

    def _presumed_router(self, row: Row, call: Invocation) -> Router | None:
        """`app.get("/x", handler)`, on an `app` that no caller was seen to pass."""
        path, handler = string(argument(call.arguments, 0)), argument(call.arguments, -1)
        if not (path and path.startswith("/") and closures(handler)):
            return None
        closure = self._machine.frame.closure
        owner = closure.node if closure else call.site.file.body.module
        if owner not in self._untyped:
            self.routers.append(self._untyped.setdefault(owner, Router(row.handlers or "express", call.site)))
        return self._untyped[owner]

    def _register(self, router: Router, row: Row, name: str, call: Invocation) -> Value | None:
        first, second = argument(call.arguments, 0), argument(call.arguments, 1)
        match row.does:
            case "route":
                self._route(router, row, name, call)
            case "use" | "mount":
                self._use(router, row, call)
            case "chain":
                return self._child(router, row, _prefix(first), call)
            case "prefix":
                router.prefix = _prefix(first)
            case "decorate":
                self._decorate(router, call)
            case "hook" if row.kind == "parameter":
                step = Step(Role.PARAMETER, second, call.site, router.handlers, name=string(first) or "")
                router.layers.insert(0, self._layer("", call, (step,)))
            case "hook" if string(first) in row.method.split():
                router.layers.append(self._layer("", call, self._steps(router, [second], call)))
            case "plugin":
                self._plugin(router, row, call)
            case "connection":
                self._connection(router, row, call)
            case _ if row.does != "hook":
                return None
        return call.this

    def _decorate(self, router: Router, call: Invocation) -> None:
        """`decorate("name", value)`, after a target or not, and `decorate({ name: value })`."""
        name, value = string(argument(call.arguments, -2)), argument(call.arguments, -1)
        if first := string(argument(call.arguments, 0)) if not name else None:
            name, value = first, argument(call.arguments, 1)
        added = {name: value} if name else {n: v for owner in objects(value) for n, v in owner.slots.items()}
        objects(call.this)[0].slots.update(added)
        router.decorations |= {Decoration(name): held for name, held in added.items()}
        router.reads.add(self._machine.run.read)

    def _layer(self, path: str | Regex, call: Invocation, steps: tuple[Step, ...] = ()) -> Layer:
        return Layer(path, call.site, self._machine.run.read, steps)

    def _steps(self, router: Router, values: list[Value], call: Invocation) -> tuple[Step, ...]:
        nodes = getattr(call.site.node, "arguments", ())
        sites = {id(v): Site(call.site.file, n) for v, n in zip(call.arguments, nodes, strict=False)}
        for value, node in zip(call.arguments, nodes, strict=False):
            if type(node) is Array and len(parts := list(flattened([value]))) == len(node.items):
                sites |= {
                    id(part): Site(call.site.file, item) for part, item in zip(parts, node.items, strict=True)
                }
        return tuple(
            Step(
                Role.MIDDLEWARE,
                part,
                sites.get(id(part)) or sites.get(id(value), call.site),
                router.handlers,
                call.this,
            )
            for value in values
            for part in flattened([value])
            if not _is_error_handler(part) and any(isinstance(a.thing, Obj | Opaque) for a in part)
        )

    def _child(self, router: Router, row: Row, prefix: str, call: Invocation) -> Value:
        made = self.router(replace_handlers(row, router.handlers), call.site)
        child = objects(made)[0]
        child.proto, child.role.is_mounted = call.this, True
        child.role.site = router.site if row.does == "chain" else call.site
        router.layers.append(replace(self._layer(prefix, call), router=child.role))
        return made

    def _use(self, router: Router, row: Row, call: Invocation) -> None:
        values, paths = call.arguments, paths_in(argument(call.arguments, 0))
        if row.guard:
            values, paths = [one(Opaque("Guard", (), row.guard))], []
        elif paths or (len(values) > 1 and row.does == "mount"):
            values, paths = values[1:], paths or [HOLE]
        elif len(values) > 1 and router_in(values[-1]) and _is_unknown_text(values[0]):
            values, paths = values[1:], [HOLE]
        for path in paths or [""]:
            for step in self._steps(router, values, call):
                if inner := router_in(step.value):
                    inner.is_mounted = True
                    router.layers.append(replace(self._layer(path, call), router=inner))
                else:
                    router.layers.append(self._layer(path, call, (step,)))

    def _route(self, router: Router, row: Row, name: str, call: Invocation) -> None:
        values = list(call.arguments)
        methods = strings(values.pop(0)) if name == "on" and values else [name]
        if name in ("route", "openapi") and values:
            for options in flattened(values[:1]):
                methods = [
                    method for part in flattened([slot(options, "method")]) for method in strings(part)
                ]
                paths = paths_in(slot(options, "url") or slot(options, "path")) or [HOLE]
                self._add(router, row, methods or [ANY], paths, [options, *values[1:]], call)
            return
        paths = paths_in(argument(values, 0))
        if paths and router.handlers == "koa" and len(values) > 2 and paths_in(values[1]):
            paths = paths_in(values.pop(1))
        if paths or (len(values) > 1 and _is_unknown_text(values[0])):
            values, paths = values[1:], paths or [HOLE]
        self._add(router, row, methods, paths or [""], values, call)

    def _add(
        self,
        router: Router,
        row: Row,
        methods: list[str],
        paths: list[str | Regex],
        values: list[Value],
        call: Invocation,
    ) -> None:
        options = [value for value in values if any(not (o.is_array or o.role) for o in objects(value))]
        options += [inner for value in options if (inner := slot(value, "options") or slot(value, "config"))]
        functions = [held for value in options for hook in _HOOKS if (held := slot(value, hook))]
        is_public = any(
            is_optional(row, [value]) or any(atom.thing is False for atom in slot(value, "auth"))
            for value in options
        )
        auths = [auth for value in options if objects(auth := slot(value, "auth")) or strings(auth)]
        for auth in () if is_public else auths:
            functions.append(one(Opaque("Guard")))
            if scope := slot(auth, "scope") or slot(slot(auth, "access"), "scope"):
                rights = tuple(text for part in flattened([scope]) for text in strings(part))
                functions.append(one(Opaque("Guard", (), rights)))
        functions += [value for value in values if value not in options]
        functions += [held for value in options if (held := slot(value, "handler"))]
        if not (steps := self._steps(router, functions, call)):
            return
        schemas = [
            Step(Role.SCHEMA, schema, call.site, router.handlers, source=source)
            for place, source in row.schemas.items()
            for value in options[:1]
            for schema in at([value], f"0.{place}")
        ]
        steps = (*steps[:-1], *schemas, replace(steps[-1], role=Role.HANDLER))
        config = next(filter(None, (slot(value, "config") for value in options)), ())
        for path in paths:
            for method in methods:
                spelled = _METHODS.get(method.lower(), method.upper())
                router.layers.append(
                    replace(
                        self._layer(path, call, steps), method=spelled, is_public=is_public, config=config
                    )
                )

    def _plugin(self, router: Router, row: Row, call: Invocation) -> None:
        prefix = _prefix(argument(call.arguments, 0)) if paths_in(argument(call.arguments, 0)) else ""
        options = argument(call.arguments, 1) if objects(argument(call.arguments, 1)) else UNKNOWN
        prefix = prefix or _prefix(slot(options, "prefix") or slot(slot(options, "routes"), "prefix"))
        # Elysia's `guard` gives its hooks to the routes of its callback, or else to all later ones.
        hooks = self._steps(router, [slot(value, "beforeHandle") for value in call.arguments], call)
        before = [self._layer("", call, hooks)] if hooks else []
        router.layers += before if not any(map(closures, call.arguments)) else []
        for value in flattened(call.arguments):
            plugin = slot(value, "plugin") or value
            if inner := router_in(plugin):
                inner.is_mounted = True
                router.layers.append(replace(self._layer(prefix, call), router=inner))
            own = self._catalogue.row(thing.type, ()) if type(thing := plugin[0].thing) is Opaque else None
            if own and own.guard and not any(atom.thing is False for atom in slot(options, "addHook")):
                self._use(router, own, call)
            if not closures(plugin) and objects(plugin) == []:
                plugin = self._machine.member(plugin, "default", call.site.node)
            for function in closures(slot(plugin, "register") or plugin):
                target = call.this if function.role == _SHARED else self._child(router, row, prefix, call)
                objects(target)[0].role.layers += before
                self._machine.call(one(function), UNDEFINED, [target, options, UNKNOWN], call.site)

    def _connection(self, router: Router, row: Row, call: Invocation) -> None:
        """The listeners that are put on a new socket are routes behind the server's middleware."""
        listener = argument(call.arguments, -1)
        if string(argument(call.arguments, 0)) not in ("connection", "connect") or not closures(listener):
            return
        before = tuple(step for layer in router.layers for step in layer.steps)
        handler = Step(Role.HANDLER, listener, call.site, router.handlers)
        self._entries.append(
            Route("socket", ANY, "connection", call.site, (*before, handler), self._machine.run.read)
        )
        known = len(self._entries)
        self._machine.maybe(
            lambda: self._machine.call(listener, UNDEFINED, [one(Opaque(row.returns)), UNKNOWN], call.site)
        )
        before += (Step(Role.MIDDLEWARE, listener, call.site, "connection"),)
        packets = [route for route in self._entries[known:] if route.steps[-1].handlers == "packet"]
        before += tuple(replace(route.steps[-1], role=Role.MIDDLEWARE) for route in packets)
        self._entries[known:] = [
            replace(route, steps=(*before, *route.steps), group=call.site.file.path)
            for route in self._entries[known:]
            if route not in packets
        ]

    def _declared(self, row: Row, name: str, call: Invocation) -> Iterator[Route]:
        title = string(argument(call.arguments, 0)) or ""
        if row.handlers == "node" and name in ("on", "addListener") and title != "request":
            return
        found = [(title, value) for value in call.arguments if has_code(value)][-1:]
        if row.method != ANY and row.method:
            found += [pair for value in call.arguments for pair in _named(value, row.method.split())]
        elif not found:
            found = [(title, handler) for value in call.arguments if (handler := slot(value, "fetch"))]
        before = [
            Step(Role.MIDDLEWARE, part, call.site, row.handlers)
            for value in call.arguments
            for part in flattened([slot(value, "use")])
            if part
        ]
        before += [
            Step(Role.SCHEMA, schema, call.site, row.handlers, source=source)
            for place, source in row.schemas.items()
            for schema in at(call.arguments, place)
        ]
        queue = next(
            (
                str(a.thing.state)
                for a in call.this
                if type(a.thing) is Opaque and isinstance(a.thing.state, str)
            ),
            "",
        )
        channel = f"{row.kind} {queue or title}" if row.does == "listen" else ""
        method = string(slot(argument(call.arguments, 1), "method")) or ANY
        for label, handler in found if row.does != "listen" or queue or title else ():
            step = Step(Role.HANDLER, handler, call.site, row.handlers or "input")
            path = "/*" if row.handlers in ("node", "fetch") else label or queue
            yield Route(
                row.kind, method, path, call.site, (*before, step), self._machine.run.read, channel=channel
            )


def replace_handlers(row: Row, handlers: str) -> Row:
    return Row(returns=row.returns, handlers=handlers)


def _named(value: Value, names: list[str], depth: int = 3) -> Iterator[tuple[str, Value]]:
    for owner in objects(value) if depth else ():
        for name, held in owner.slots.items():
            if closures(held) and (name in names or names == ["*"]):
                yield "" if name == "execute" else name, held
            elif names != ["*"]:
                yield from _named(held, names, depth - 1)


def _prefix(value: Value) -> str:
    paths = [path for path in paths_in(value) if isinstance(path, str)]
    return paths[0] if paths else HOLE if any(atom.thing is not None for atom in value) else ""


def _is_unknown_text(value: Value) -> bool:
    return all(type(a.thing) is Text or (type(a.thing) is Opaque and _is_plain(a)) for a in value)


def _is_plain(atom: Atom) -> bool:
    return type(atom.thing) is Opaque and atom.thing.state is None and atom.thing.type in ("", "Environment")


def _is_error_handler(value: Value) -> bool:
    function = value[0].thing if len(value) == 1 else None
    node: Function | None = function.node if type(function) is Closure else None
    return node is not None and len(node.parameters) - len(function.bound) == 4  # type: ignore[union-attr]
