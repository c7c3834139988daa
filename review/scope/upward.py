"""Follows a target to what runs before it: its callers, their guards, and each mount up to the app."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from crossguard.resolver.body import (
    Assign,
    Block,
    Call,
    Class,
    Declare,
    DeclareKind,
    Function,
    Literal,
    Loop,
    Member,
    Name,
    Node,
    Object,
    Parameter,
    Property,
    Return,
    children,
    walk,
    walk_own,
)
from crossguard.resolver.linking.calls import callees
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope import ranking
from crossguard.review.scope.apps import Apps
from crossguard.review.scope.conventions import Upstream, matcher_config, matcher_skips, upstream_files
from crossguard.review.scope.downward import Downward
from crossguard.review.scope.holders import Holder, holder_of
from crossguard.review.scope.hooks import hooks_before, hooks_on, host_of
from crossguard.review.scope.leads import Lead, Onward, Unread, too_deep
from crossguard.review.scope.nest import Nest
from crossguard.review.scope.references import Reference, import_behind
from crossguard.review.scope.routes import is_registration, method_of, registers, serves_path
from crossguard.review.scope.units import Unit, Units, value_of
from crossguard.review.scope.users import Users, exported_names

_MOST_UNREAD = 20


class Upward:
    """Every step is worked out once, when a scope first takes it."""

    def __init__(self, linker: Linker, units: Units, downward: Downward) -> None:
        self._linker = linker
        self._units = units
        self._downward = downward
        self._users = Users(linker)
        self._nest = Nest(linker)
        self._apps = Apps(linker)
        self._steps: dict[tuple[object, ...], Onward] = {}

    def leads(self, target: ParsedFile) -> Sequence[Lead]:
        return _within_depth(self._of_target, target)

    def _of_target(self, target: ParsedFile) -> list[Lead]:
        leads = list(self._step(self._by_convention, target)())
        for route in self._users.passing_on(target):
            origin = Code(target, target.body.module)
            leads += (replace(lead, site=origin) for lead in self._step(self._by_convention, route)())
        for node in target.nodes:
            if type(node) is Call and is_registration(node):
                leads += self._above_host(target, node, host_of(node))
            elif type(node) is Class:
                leads += self._step(self._before_controller, target, node)()
        callers = [
            lead for each in self._offered(target) for lead in self._step(self._callers, target, each)()
        ]
        share = ranking.share_among(len(callers))
        return [*dict.fromkeys(leads), *(replace(lead, weight=lead.weight * share) for lead in callers)]

    def _step(self, find: Callable[..., Iterable[Lead]], file: ParsedFile, *arguments: object) -> Onward:
        key = (find, file, *arguments)
        if key not in self._steps:
            self._steps[key] = cache(lambda: _within_depth(find, file, *arguments))
        return self._steps[key]

    def _offered(self, target: ParsedFile) -> Iterator[Node]:
        """The exports that run code, and their methods. Who reads a constant or draws decides nothing."""
        if any(
            isinstance(each, Literal) and each.text == "use server" for each in target.body.module.statements
        ):
            # Anyone can call a server action, so what its callers check protects nothing.
            return
        for statement in target.body.module.statements:
            unit = self._units.at(target, statement)
            is_type = isinstance(statement, Declare) and statement.kind is DeclareKind.TYPE
            if is_type or import_behind(statement) or not isinstance(statement, Declare | Assign):
                continue
            methods = [
                each for each in unit.members if isinstance(each, Property) and each.name != "constructor"
            ]
            yield from (each for each in methods if self._runs(target, each))
            if not isinstance(unit.value, Class) and _is_handed_out(target, statement):
                yield from [statement] if methods or self._runs(target, statement) else ()
            if isinstance(unit.value, Object) and isinstance(statement, Assign):
                yield from (each for each in unit.value.properties if isinstance(value_of(each), Call))

    def _runs(self, file: ParsedFile, declaration: Node) -> bool:
        reading = self._units.at(file, declaration).reading
        return reading.has_function and not reading.renders

    def _callers(self, file: ParsedFile, declaration: Node) -> Iterator[Lead]:
        uses, subject = self._users.of(file, declaration), self._units.at(file, declaration)
        holders: dict[Node, tuple[Holder, Code]] = {}
        for site in uses.sites:
            if not (site.file is file and declaration.start <= site.node.start < declaration.end):
                holder = holder_of(site)
                if not _is_mere_receiver(site, holder, subject):
                    holders.setdefault(holder.node, (holder, site))
        ranked = sorted(holders.values(), key=lambda pair: self._rank(*pair))
        origin = Code(file, _label(declaration))
        for position, (holder, site) in enumerate(ranked):
            weight = ranking.weight_of_caller(position, calls=holder.calls, is_entry=holder.is_entry)
            yield self._lead_to_holder(holder, site, origin, weight, subject.symbol)
        for path in uses.unread[:_MOST_UNREAD]:
            yield Lead(Unread(f"callers of {subject.symbol}", path), 0, origin, "", is_upward=True)
        if uses.unread[_MOST_UNREAD:]:
            yield Lead(
                Unread(f"further callers of {subject.symbol}", file.path), 0, origin, "", is_upward=True
            )

    def _rank(self, holder: Holder, site: Code) -> tuple[bool, int]:
        return not holder.is_entry, self._unit(site.file, holder.node).reading.bulk

    def _unit(self, file: ParsedFile, node: Node) -> Unit:
        """Of a chain of registrations, only the one link."""
        return self._units.link(file, node) if registers(node) else self._units.at(file, node)

    def _lead_to_holder(self, holder: Holder, site: Code, origin: Code, weight: float, symbol: str) -> Lead:
        verb = "calls" if holder.calls else "mounts" if holder.is_entry else "lists"
        onward = self._step(self._around, site.file, holder, site)
        return Lead(
            self._unit(site.file, holder.node), weight, origin, f"{verb} {symbol}", onward, is_upward=True
        )

    def _around(self, file: ParsedFile, holder: Holder, site: Code) -> Iterator[Lead]:
        """What stands between a request and `site`: in the holder itself, and then above it."""
        node, unit = holder.node, self._unit(file, holder.node)
        references = _as_middleware(unit) if isinstance(node, Object) else unit.reading.references
        weights = [
            (each, ranking.weight_as_guard(each, site.node, calls=holder.calls)) for each in references
        ]
        yield from self._downward.follow_all(unit, weights)
        for mount in _mounts_in_loop(site):
            yield self._lead_to_holder(Holder(mount, False, True), Code(file, mount), site, 1.0, "each entry")
        if registers(node):
            yield from self._mounted(file, node, host_of(node))
        elif isinstance(call := file.parent(site.node), Call) and not isinstance(file.parent(call), Return):
            yield from self._handed_a_router(file, call) if call.callee is site.node else ()
        if owner := file.enclosing(node, Class):
            yield from self._class_of(unit, owner)
        yield from self._step(self._by_convention, file)()
        if not registers(node):
            yield from self._above(file, node)

    def _handed_a_router(self, file: ParsedFile, call: Call) -> Iterator[Lead]:
        """In `addRoutes(app)` the call itself is the mount."""
        for argument in call.arguments:
            binding = file.binding(argument) if isinstance(argument, Name) else None
            if binding and self._adds_routes(file, call):
                yield from self._mounted(file, call, argument)

    def _adds_routes(self, file: ParsedFile, call: Call) -> bool:
        return any(
            isinstance(each, Code) and any(map(registers, walk(each.node)))
            for each in callees(self._linker, file, call)
        )

    def _class_of(self, unit: Unit, owner: Class) -> Iterator[Lead]:
        if header := self._units.header_of(unit):
            why = f"the class of {unit.symbol}"
            onward = self._downward.onward(header) if owner.decorators else None
            yield Lead(header, 1.0, Code(unit.file, unit.node), why, onward, is_wanted=False, is_header=True)
        yield from self._step(self._before_controller, unit.file, owner)()

    def _above(self, file: ParsedFile, node: Node) -> Iterator[Lead]:
        """The users of what holds `node`: of the method or function itself, and of the table around it."""
        for outer in (node, *file.ancestors(node)):
            if isinstance(outer, Call) and node.start >= outer.callee.end and is_registration(outer):
                site = Code(file, node)
                yield self._lead_to_holder(Holder(outer, False, True), site, site, ranking.MOUNT, "a plugin")
                return
            is_method = isinstance(outer, Property) and isinstance(value_of(outer), Function)
            if is_method or isinstance(outer, Declare | Assign):
                yield from self._step(self._callers, file, outer)()
                if not is_method or isinstance(file.parent(outer), Class):
                    return

    def _mounted(self, file: ParsedFile, mount: Call, host: Node) -> Iterator[Lead]:
        for hook in hooks_before(self._linker, file, mount, host):
            yield self._lead_to_hook(hook, Code(file, mount), "runs before it")
        yield from self._above_host(file, mount, host)

    def _above_host(self, file: ParsedFile, mount: Call, host: Node) -> Iterator[Lead]:
        """Goes on from a router to wherever that is mounted in turn, or else to the hooks of its app."""
        leads = list(self._mounts_of(file, mount, host))
        if serves_path(mount) and not self._is_mounted(file, host, leads):
            leads += self._step(self._likely_hooks, file)()
        yield from leads

    def _is_mounted(self, file: ParsedFile, host: Node, leads: list[Lead]) -> bool:
        """A router that is handed in is mounted by the call. Any other needs more than a place in a list."""
        binding = file.binding(host) if isinstance(host, Name) else None
        if binding and isinstance(file.parent(binding), Parameter):
            return bool(leads)
        holders = (lead.to.node for lead in leads if isinstance(lead.to, Unit))
        return self._apps.is_app(file, host) or any(any(map(registers, walk(each))) for each in holders)

    def _likely_hooks(self, file: ParsedFile) -> Iterator[Lead]:
        for hook in self._apps.hooks_around(file.path):
            lead = self._lead_to_hook(
                hook, Code(file, file.body.module), "a hook of the app, which may run before it"
            )
            yield replace(lead, weight=ranking.LIKELY_HOOK)

    def _mounts_of(self, file: ParsedFile, mount: Call, host: Node) -> Iterator[Lead]:
        if not isinstance(host, Name | Member):
            yield from self._above(file, mount)
            return
        for home in self._linker.declarations(file, host):
            if not isinstance(home, Code):
                continue
            if home.file is not file:
                for hook in hooks_on(self._linker, *home, mount):
                    yield self._lead_to_hook(hook, Code(file, mount), "runs before it")
            function = home.file.enclosing(home.node, Function)
            if not isinstance(home.node, Parameter):
                yield from self._step(self._callers, *home)()
            if function is not None:
                yield from self._step(self._above, home.file, function)()
            if owner := home.file.enclosing(home.node, Class):
                yield from self._step(self._above, home.file, owner)()

    def _lead_to_hook(self, hook: Code, origin: Code, why: str) -> Lead:
        unit = self._unit(*hook)
        return Lead(
            unit, ranking.HOOK, origin, why, self._step(self._applied_in, hook.file, unit), is_upward=True
        )

    def _applied_in(self, _file: ParsedFile, hook: Unit) -> list[Lead]:
        references = hook.reading.references if registers(hook.node) else _as_middleware(hook)
        return self._downward.follow_all(hook, [(each, ranking.weight_in_hook(each)) for each in references])

    def _before_controller(self, file: ParsedFile, owner: Class) -> Iterator[Lead]:
        origin = Code(file, owner.decorators[0] if owner.decorators else owner)
        for (home, node), why in self._nest.before(file, owner):
            is_binding = isinstance(node, Call) and not is_registration(node)
            method = home.enclosing(node, Property) if is_binding else None
            lead = self._lead_to_hook(Code(home, node), origin, why)
            yield replace(lead, to=self._units.at(home, method)) if method else lead

    def _by_convention(self, file: ParsedFile) -> Iterator[Lead]:
        origin = Code(file, file.body.module)
        for upstream in upstream_files(file.path):
            if (home := self._loaded(upstream)) and home is not file:
                yield from self._framework_file(home, upstream, origin)

    def _loaded(self, upstream: Upstream) -> ParsedFile | None:
        files = map(self._linker.file, upstream.paths)
        return next((file for file in files if isinstance(file, ParsedFile)), None)

    def _framework_file(self, home: ParsedFile, upstream: Upstream, origin: Code) -> Iterator[Lead]:
        weight = ranking.LAYOUT if upstream.is_layout else ranking.HOOK
        if upstream.url is not None and (config := matcher_config(home)):
            why = "says which requests the middleware sees"
            yield Lead(self._units.at(home, config), weight, origin, why, is_upward=True, is_header=True)
            if matcher_skips(home, upstream.url):
                return
        for statement in home.body.module.statements:
            names = exported_names(home, statement)
            if names and (not upstream.exports or not set(names).isdisjoint(upstream.exports)):
                unit = self._units.at(home, statement)
                if not upstream.is_layout or unit.reading.has_gate:
                    yield Lead(
                        unit,
                        weight,
                        origin,
                        upstream.why,
                        self._step(self._applied_in, home, unit),
                        is_upward=True,
                    )


def _is_handed_out(file: ParsedFile, statement: Node) -> bool:
    """It is exported, or is a function that goes into an object or a wrapper which may be."""
    if exported_names(file, statement):
        return True
    bindings = (
        statement.bindings if isinstance(statement, Declare) and isinstance(statement.value, Function) else ()
    )
    return any(_is_wrapped(file, use) for binding in bindings for use in file.uses(binding))


def _is_wrapped(file: ParsedFile, use: Node) -> bool:
    user = file.parent(use)
    is_argument = isinstance(user, Call) and user.callee is not use and not is_registration(user)
    return isinstance(user, Property) or (is_argument and file.enclosing(use, Function) is None)


def _within_depth(find: Callable[..., Iterable[Lead]], file: ParsedFile, *arguments: object) -> list[Lead]:
    try:
        return list(find(file, *arguments))
    except RecursionError:
        return [too_deep(Code(file, file.body.module), is_upward=True)]


def _is_mere_receiver(site: Code, holder: Holder, subject: Unit) -> bool:
    """`app.listen()` and `service.find()` use an object, but mount it nowhere. `router.routes()` does."""
    if isinstance(subject.value, Function) or isinstance(subject.node, Property):
        return False
    if isinstance(site.file.parent(site.node), Return):
        return site.file is subject.file
    is_argument = isinstance(holder.node, Call) and site.node.start >= holder.node.callee.end
    is_mounted = (is_argument and holder.is_entry and not holder.calls) or any(_mounts_in_loop(site))
    return isinstance(site.file.parent(site.node), Member) and not is_mounted


def _mounts_in_loop(site: Code) -> Iterator[Call]:
    """The `app.use(each)` in a `for` or `forEach` over the list at `site`."""
    for outer in site.file.ancestors(site.node):
        if isinstance(outer, Block):
            return
        is_visited = isinstance(outer, Call) and method_of(outer) in ("forEach", "map")
        if isinstance(outer, Loop) or (is_visited and site.node.start < children(outer)[0].end):
            yield from filter(registers, walk(outer))
            return


def _as_middleware(unit: Unit) -> list[Reference]:
    """What a hook or an entry of a route table names outside its functions is the middleware itself."""
    outside = set(walk_own(unit.node))
    return [each.as_middleware() if each.node in outside else each for each in unit.reading.references]


def _label(declaration: Node) -> Node:
    bindings = getattr(declaration, "bindings", None)
    return bindings[0] if bindings else declaration
