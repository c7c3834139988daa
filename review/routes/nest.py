"""NestJS, whose routes, guards and pipes are declared by decorators and by its modules."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from crossguard.resolver.body import Class, Function, Node, Parameter, Property
from crossguard.review.libraries.rows import SourceKind
from crossguard.review.routes.paths import covers, joined, paths_in
from crossguard.review.routes.procedures import shared_folders
from crossguard.review.routes.registry import Recorded, Registry, recorded
from crossguard.review.routes.route import ANY, REDIRECTS, Argument, Role, Route, Step
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.modules import Module
from crossguard.review.values.reads import Read
from crossguard.review.values.things import (
    HOLE,
    TRUE,
    UNDEFINED,
    Atom,
    Constructor,
    Opaque,
    Site,
    Value,
    argument,
    closures,
    flattened,
    one,
    slot,
    string,
)

_HTTP = {name: name.upper() for name in ("Get", "Post", "Put", "Patch", "Delete", "Head", "Options")}
_METHODS = {
    "Controller": {**_HTTP, "All": ANY, "Sse": "GET"},
    "Resolver": {"Query": "QUERY", "Mutation": "MUTATION"},
    "WebSocketGateway": {"SubscribeMessage": ANY},
}
_LISTENS = re.compile(r"@?(OnEvent|Process|Cron|Interval)\(")
_HANDLES = ("CommandHandler", "QueryHandler", "EventsHandler")
_KINDS = {"Controller": "http", "Resolver": "resolver", "WebSocketGateway": "socket"}
_ARGUMENTS = {
    **dict.fromkeys(("Body", "Args", "MessageBody"), SourceKind.BODY),
    **dict.fromkeys(("UploadedFile", "UploadedFiles"), SourceKind.FILES),
    **dict.fromkeys(("Req", "Request"), "NestRequest"),
    **dict.fromkeys(("Res", "Response"), "NestResponse"),
    "Query": SourceKind.QUERY,
    "Param": SourceKind.PARAMS,
    "Headers": SourceKind.HEADERS,
}


@dataclass
class _App:
    main: str
    prefix: str = ""
    unprefixed: list[str] = field(default_factory=list)
    version: str | None = None
    middleware: list[tuple[Recorded | None, Step]] = field(default_factory=list)
    """With the `forRoutes` that limits each."""
    guards: list[tuple[Value, Site]] = field(default_factory=list)
    pipes: list[Value] = field(default_factory=list)


class Nest:
    def __init__(self, machine: Evaluator, registry: Registry) -> None:
        self._machine = machine
        self._registry = registry
        self._apps: list[_App] = []
        self._handlers: dict[object, Value] = {}
        """By the class of the messages that they take."""
        self._read = Read()
        self._read.shared.add(registry.settings_read)

    def routes(self, modules: Sequence[Module], mains: Sequence[str]) -> Iterator[Route]:
        """`modules` import NestJS, and `mains` create an application."""
        self._apps = [_App(main) for main in mains] or [_App("")]
        classes = []
        for module in modules:
            with self._machine.isolated(module.file, self._read):
                classes += [(made, self._decorators(made.node, made)) for made in self._classes(module)]
        for made, decorators in classes:
            for options in _arguments_of(decorators, "Module"):
                with self._machine.isolated(made.file, self._read):
                    self._module(made, options)
            for message in (value for name in _HANDLES for value in _arguments_of(decorators, name)):
                self._handlers[message[0].thing] = (*self._handlers.get(message[0].thing, ()), Atom(made))
        for setting in list(self._registry.settings):
            with self._machine.isolated(setting.site.file, self._read):
                self._apply(setting)
        for made, decorators in classes:
            yield from self._listeners(made, decorators)
            for own in (decorator for decorator in decorators if decorator.name in _METHODS):
                yield from self._controller(made, own, decorators, is_mounted=bool(mains))

    def _classes(self, module: Module) -> Iterator[Constructor]:
        for declare in module.file.body.module.statements:
            if type(node := getattr(declare, "value", None)) is Class and node.decorators:
                value = self._machine.modules.value(module, declare)  # type: ignore[arg-type]
                yield from (atom.thing for atom in value if type(atom.thing) is Constructor)

    def _decorators(self, node: Class | Property | Parameter, owner: Constructor) -> list[Recorded]:
        return [found for d in node.decorators for found in recorded(self._machine.evaluate(d, owner.scope))]

    def _app(self, path: str) -> _App:
        return max(self._apps, key=lambda app: len(shared_folders(app.main, path)))

    def _module(self, made: Constructor, options: Value) -> None:
        app, site = self._app(made.file.path), Site(made.file, made.node)
        for provider in flattened([slot(options, "providers")]):
            given = slot(provider, "useClass") or slot(provider, "useValue") or slot(provider, "useExisting")
            if string(slot(provider, "provide")) == "APP_GUARD":
                app.guards.append((given, site))
            elif string(slot(provider, "provide")) == "APP_PIPE":
                app.pipes.append(given or slot(provider, "useFactory"))
        if configure := made.prototype.slots.get("configure"):
            self._machine.call(configure, self._instance(one(made)), [one(Opaque("NestConsumer"))], site)

    def _apply(self, setting: Recorded) -> None:
        app, first = self._app(setting.site.file.path), argument(setting.arguments, 0)
        match setting.name:
            case "setGlobalPrefix":
                app.prefix = next((path for path in paths_in(first) if isinstance(path, str)), HOLE)
                app.unprefixed = [
                    path for path, _ in _targets([slot(argument(setting.arguments, 1), "exclude")])
                ]
            case "enableVersioning":
                app.version = string(slot(first, "defaultVersion")) or ""
            case "useGlobalGuards":
                app.guards += [(guard, setting.site) for guard in setting.arguments]
            case "useGlobalPipes":
                app.pipes += setting.arguments
            case "use" if not paths_in(first):
                app.middleware += [
                    (None, self._middleware(value, setting.site)) for value in setting.arguments
                ]
            case "forRoutes":
                applied = setting.earlier
                while applied and applied.name != "apply":
                    applied = applied.earlier
                values = flattened(applied.arguments) if applied else ()
                app.middleware += [(setting, self._middleware(value, setting.site)) for value in values]

    def _instance(self, value: Value) -> Value:
        made = [atom.thing for atom in value if type(atom.thing) is Constructor]
        return self._machine.instances.singleton(made[0]) if made else value

    def _middleware(self, value: Value, site: Site) -> Step:
        instance = self._instance(value)
        function = value if instance is value else self._machine.member(instance, "use", site.node)
        return Step(Role.MIDDLEWARE, function, site, "nest-middleware", instance, name=_class_name(value))

    def _guard(self, value: Value, site: Site) -> Step:
        instance = self._instance(value)
        is_passed_over = any(type(a.thing) is Opaque and a.thing.type == "Middleware" for a in instance)
        function = instance if is_passed_over else self._machine.member(instance, "canActivate", site.node)
        return Step(Role.MIDDLEWARE, function, site, "nest-guard", instance, name=_class_name(value))

    def _controller(
        self, made: Constructor, own: Recorded, outer: list[Recorded], *, is_mounted: bool
    ) -> Iterator[Route]:
        app, first = self._app(made.file.path), argument(own.arguments, 0)
        prefixes = [path for path in paths_in(slot(first, "path") or first) if isinstance(path, str)] or [""]
        version = string(slot(first, "version")) or app.version
        unseen = () if is_mounted else ("the application that serves its controller",)
        for owner, member in _methods(made):
            with self._machine.isolated(owner.file, read := Read()):
                read.shared.add(self._read)
                decorators = self._decorators(member, owner)
                verb = next((d for d in decorators if d.name in _METHODS[own.name]), None)
                if verb is None:
                    continue
                both = [*outer, *decorators]
                guards = [
                    (value, d.site) for d in both if d.name == "UseGuards" for value in flattened(d.arguments)
                ]
                steps = [self._guard(*guard) for guard in (*app.guards, *guards)]
                steps.append(
                    self._handler(made, owner, member, [*app.pipes, *_arguments_of(both, "UsePipes")])
                )
            method, site = _METHODS[own.name][verb.name], Site(owner.file, verb.site.node)
            metadata: dict[object, Value] = {}
            for target, given in (("getClass", outer), ("getHandler", decorators)):
                for d in (d for d in given if _key(d) is not None and d.arguments):
                    metadata[_key(d)] = metadata[_key(d), target] = d.arguments[-1]
            metadata |= self._handlers
            if any(d.name == "Redirect" for d in decorators):
                metadata[REDIRECTS] = TRUE
            headers = tuple(value for d in both if d.name == "Header" for value in d.arguments)
            for prefix in prefixes:
                for suffix in [p for p in paths_in(argument(verb.arguments, 0)) if isinstance(p, str)] or [
                    ""
                ]:
                    local = joined(
                        f"v{version}" if version and app.version is not None else "", prefix, suffix
                    )
                    is_bare = any(covers(path, local, is_whole=True) for path in app.unprefixed)
                    path = (
                        joined("" if is_bare else app.prefix, local) if own.name == "Controller" else suffix
                    )
                    before = [step for limit, step in app.middleware if _applies(limit, made, method, local)]
                    whole, group = (*before, *steps), f"{made.file.path}:{made.node.name}"
                    path = path or member.name or ""
                    yield Route(
                        _KINDS[own.name], method, path, site, whole, read, unseen, group, metadata, headers
                    )

    def _listeners(self, made: Constructor, outer: list[Recorded]) -> Iterator[Route]:
        """The methods that an event, a queue or a clock calls."""
        queue = next(map(string, _arguments_of(outer, "Processor")), None)
        for member in (member for member in made.node.members if type(member.value) is Function):
            is_worker = bool(queue) and member.name == "process"
            if not (is_worker or any(_LISTENS.match(made.file.text(d)) for d in member.decorators)):
                continue
            with self._machine.isolated(made.file, read := Read()):
                read.shared.add(self._read)
                event = next(map(string, _arguments_of(self._decorators(member, made), "OnEvent")), None)
                this = self._machine.instances.singleton(made)
            kind, name, site = "event" if event else "job", event or queue, Site(made.file, member)
            method = made.prototype.slots.get(member.name or "", UNDEFINED)
            step = Step(Role.HANDLER, method, site, "input" if name else "timer", this)
            yield Route(kind, ANY, name or "", site, (step,), read, channel=f"{kind} {name}" if name else "")

    def _handler(self, made: Constructor, owner: Constructor, member: Property, pipes: list[Value]) -> Step:
        assert type(member.value) is Function
        arguments = []
        for parameter in member.value.parameters:
            decorator = next(iter(self._decorators(parameter, owner)), None)
            values = tuple(decorator.arguments) if decorator else ()
            if decorator and decorator.earlier:
                values = (argument(decorator.earlier.arguments, 0), argument(decorator.arguments, 0))
            is_validated = any(_is_validating(pipe) for pipe in (*pipes, *values))
            named = parameter.type.name if parameter.type and is_validated else None
            declared = self._machine.evaluate(named, owner.scope) if isinstance(named, Node) else UNDEFINED
            kind = _ARGUMENTS.get(decorator.name, "" if decorator.earlier else "-") if decorator else "-"
            options = (d.arguments[0] for p in (*pipes, *values) for d in recorded(p) if d.arguments)
            strips = any(atom.thing is True for given in options for atom in slot(given, "whitelist"))
            arguments.append(Argument(Site(owner.file, parameter), kind, values, declared, strips))
        instance = self._machine.instances.singleton(made)
        function = owner.prototype.slots.get(member.name or "") or self._machine.member(
            instance, member.name or "", member
        )
        return Step(
            Role.HANDLER, function, Site(owner.file, member), "nest", instance, arguments=tuple(arguments)
        )


def _class_name(value: Value) -> str:
    return next((atom.thing.node.name or "" for atom in value if type(atom.thing) is Constructor), "")


def _methods(made: Constructor) -> Iterator[tuple[Constructor, Property]]:
    yield from (
        (made, member) for member in made.node.members if member.decorators and type(member.value) is Function
    )
    for base in made.base:
        if type(base.thing) is Constructor:
            yield from _methods(base.thing)


def _arguments_of(decorators: Sequence[Recorded], name: str) -> list[Value]:
    return [value for decorator in decorators if decorator.name == name for value in decorator.arguments]


def _key(decorator: Recorded) -> object:
    """What a `Reflector` finds the decorator's value by."""
    return string(argument(decorator.arguments, 0)) if decorator.name == "SetMetadata" else decorator.earlier


def _is_validating(pipe: Value) -> bool:
    things = [atom.thing for atom in pipe]
    names = [d.name for d in recorded(pipe)] + [t.path[-1] for t in things if type(t) is Opaque and t.path]
    is_own = closures(pipe) or any(type(thing) is Constructor for thing in things)
    return bool(is_own) or any("Validation" in name for name in names)


def _targets(values: Sequence[Value]) -> Iterator[tuple[str, str]]:
    for value in flattened(values):
        for path in paths_in(slot(value, "path") or value):
            if isinstance(path, str):
                yield path, string(slot(value, "method")) or "ALL"


def _applies(limit: Recorded | None, controller: Constructor, method: str, path: str) -> bool:
    if limit is None:
        return True
    excluded = limit.earlier.arguments if limit.earlier and limit.earlier.name == "exclude" else []
    if any(verb in ("ALL", method) and covers(own, path, is_whole=True) for own, verb in _targets(excluded)):
        return False
    is_named = any(atom.thing is controller for value in flattened(limit.arguments) for atom in value)
    return is_named or any(
        verb in ("ALL", method) and covers(own, path) for own, verb in _targets(limit.arguments)
    )
