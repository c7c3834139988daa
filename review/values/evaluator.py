"""Calls, and the evaluator as a whole."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from crossguard.resolver.body import (
    Call,
    CallKind,
    Class,
    Function,
    Index,
    Member,
    Name,
    Node,
    Template,
    Type,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.workspace import Workspace
from crossguard.review.values import bounds
from crossguard.review.values.builtins import call_global, call_method
from crossguard.review.values.classes import initialise, make_class
from crossguard.review.values.expressions import Rule
from crossguard.review.values.frames import BASE, opened_scope, result_of
from crossguard.review.values.instances import Instances
from crossguard.review.values.journal import Journal, Maker, SharedState
from crossguard.review.values.machine import Domain, Frame, Interest, Invocation, Machine, Run
from crossguard.review.values.members import (
    indexed,
    is_unlisted,
    keys_of,
    read_elements,
    read_member,
    resolved,
)
from crossguard.review.values.modules import AutoImports, Modules
from crossguard.review.values.namesakes import Namesakes
from crossguard.review.values.promises import catching, promise_method
from crossguard.review.values.reads import Read
from crossguard.review.values.state import Path, State
from crossguard.review.values.statements import Statements
from crossguard.review.values.things import (
    GLOBAL,
    NONE,
    PRIMITIVES,
    SERVING,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Closure,
    Constructor,
    Injected,
    Obj,
    Opaque,
    Scope,
    Site,
    Value,
    blurred,
    closures,
    labels_in,
    objects,
    one,
    with_facts,
)
from crossguard.review.values.thrift import is_aside, is_idle, reuse_key
from crossguard.review.values.truth import split


class Evaluator(Statements):
    def __init__(
        self,
        workspace: Workspace,
        make_domain: Callable[[Machine], Domain],
        auto_imports: AutoImports,
        is_test: Callable[[str], bool],
        checkpoint: Callable[[], None],
    ) -> None:
        self.modules = Modules(self, workspace, auto_imports, is_test)
        self.instances = Instances(self, self.modules)
        self._namesakes = Namesakes(self, self.modules, self.instances)
        self.domain = make_domain(self)
        self.entered: set[Function] = set()
        """The functions that start-up code has run."""
        self._checkpoint = checkpoint
        self.journal = Journal()
        self.passed = set()
        self.focus = set()
        self.made = {}
        self._start_up_clock = 1
        self.state = State(self.domain.join, self._inherited, self._start_up_clock)
        self.run = Run(self.state, Read(), bounds.START_UP_BYTES)

    def rules(self) -> dict[type[Node], Rule]:
        return {**super().rules(), Call: self.call_node, Class: partial(make_class, self)}

    @contextmanager
    def isolated(self, file: ParsedFile, read: Read) -> Iterator[None]:
        journal, outer, own = self.journal, self.journal.current, Maker(file.path, read)
        start = max(self._start_up_clock, 0 if self.is_serving else self.state.clock) + 1
        state = SharedState(self.domain.join, self._inherited, start)
        journal.resume(own, start)
        try:
            with self._running(file, Run(state, read, bounds.START_UP_BYTES)):
                yield
        finally:
            journal.finish(own, state, start)
            self._start_up_clock = max(self._start_up_clock, state.clock) + 1
            journal.resume(outer, self._start_up_clock)
            self.state.clock = max(self.state.clock, self._start_up_clock)

    @contextmanager
    def serving(self, file: ParsedFile, read: Read) -> Iterator[None]:
        """For one request. All that it writes is taken back."""
        state = State(self.domain.join, self._inherited, SERVING)
        mark = state.mark()
        read.is_request = self.journal.is_late = True
        try:
            with self._running(file, Run(state, read, bounds.ROUTE_BYTES)):
                yield
        finally:
            self.journal.is_late = False
            state.rewind(mark)

    def member(self, owner: Value, name: str, node: Node) -> Value:
        return read_member(self, self.modules, owner, name, node)

    def elements(self, owner: Value, node: Node) -> Value:
        return read_elements(self, self.modules, owner, node)

    def instance(self, declared: Type, file: ParsedFile, scope: Scope) -> Value:
        return self.instances.of(declared, file, scope)

    def singleton(self, constructor: Constructor) -> Value:
        return self.instances.singleton(constructor)

    def namesakes(self, owner: str, name: str) -> Value:
        return self._namesakes.of(owner, name)

    def split(self, value: Value, node: Node) -> tuple[Value, Value]:
        return split(self.domain, value, node)

    def call_node(self, node: Call, scope: Scope) -> Value:
        callee, site = node.callee, Site(self.frame.file, node)
        if type(callee) is Member and _HANDLED.get(callee.name) == len(node.arguments) and self.is_serving:
            then, handler = [UNDEFINED, UNDEFINED, *self._arguments(node, scope)][-2:]
            return catching(self, callee.owner, scope, then, handler, site)
        if type(callee) is Member or type(callee) is Index:
            owner = self.evaluate(callee.owner, scope)
            this = (
                self.evaluate(_THIS, scope)
                if type(callee.owner) is Name and callee.owner.name == "super"
                else owner
            )
            key = one(callee.name) if type(callee) is Member else self.evaluate(callee.key, scope)  # type: ignore[union-attr]
            if node.kind is CallKind.CALL and len(names := keys_of(key)) == 1:
                return self._method(owner, this, names[0], self._arguments(node, scope), site)
            function = indexed(self, owner, key, callee)
        else:
            this, function = UNDEFINED, self.evaluate(callee, scope)
            if function == UNKNOWN and type(callee) is Name:
                function = one(Opaque("", (callee.name,)))
        if node.kind is CallKind.TAG and type(node.arguments[0]) is Template:
            return self._tag(function, this, node.arguments[0], scope, site)
        arguments = self._arguments(node, scope)
        if type(callee) is Name and callee.name == "super":
            for base in self.evaluate(_BASE, scope):
                initialise(self, base, self.evaluate(_THIS, scope), arguments, site)
            return UNDEFINED
        if node.kind is CallKind.NEW:
            return self.construct(function, arguments, site)
        return self.call(function, this, arguments, site)

    def call(self, callee: Value, this: Value, arguments: list[Value], site: Site) -> Value:
        callable_ = [atom for atom in callee if atom.thing is not None] or list(UNKNOWN)
        if len(callable_) == 1:
            return self._call_atom(callable_[0], this, arguments, site)
        return self._either(callable_, lambda atom: self._call_atom(atom, this, arguments, site))

    def construct(self, callee: Value, arguments: list[Value], site: Site) -> Value:
        def build(atom: Atom) -> Value:
            thing = atom.thing
            if type(thing) is Constructor:
                made = Obj(self.state.clock, one(thing.prototype))
                made.is_open = not self.is_serving
                initialise(self, atom, one(made), arguments, site)
                return one(made)
            if type(thing) is Closure:
                this = one(Obj(self.state.clock, self.member((atom,), "prototype", site.node)))
                result = self._enter(thing, this, arguments, site)
                return result if objects(result) else this
            while type(atom.thing) is Obj and atom.thing.proto:
                atom = atom.thing.proto[0]
            atom = atom if type(atom.thing) is Opaque else UNKNOWN[0]
            return self._outside(Invocation(atom, UNDEFINED, arguments, site, is_new=True))

        return self._either([atom for atom in callee if atom.thing is not None] or list(UNKNOWN), build)

    @contextmanager
    def _running(self, file: ParsedFile, run: Run) -> Iterator[None]:
        self._checkpoint()
        outer = self.run, self.state, getattr(self, "frame", None)
        self.run, self.state = run, run.state
        self.frame = Frame(file, None, None, None, run.state.mark())
        try:
            yield
        finally:
            self.run, self.state, self.frame = outer  # type: ignore[assignment]

    def _inherited(self, owner: Obj, name: str) -> Value:
        found = self.member(owner.proto, name, self.frame.call.node if self.frame.call else _THIS)
        # What the workspace's own code puts on a library's object is not there until it does.
        return UNDEFINED if all(map(is_unlisted, found)) else found

    def _either(self, atoms: list[Atom], action: Callable[[Atom], Value]) -> Value:
        state = self.state
        if len(atoms) == 1 or not state.is_alive:
            return action(atoms[0])
        mark = state.mark()
        paths: list[Path] = []
        results = []
        for atom in atoms:
            result = action(atom)
            if state.is_alive:
                results.append((result, state.facts))
            state.end(mark, paths)
        state.merge(mark, paths)
        return state.union([with_facts(result, facts - state.facts) for result, facts in results]) or UNKNOWN

    def _arguments(self, node: Call, scope: Scope) -> list[Value]:
        known, rest = self.spread(node.arguments, scope)
        return [*known, rest, rest] if rest else known

    def _method(self, owner: Value, this: Value, name: str, arguments: list[Value], site: Site) -> Value:
        if name in ("then", "catch", "finally"):
            return promise_method(self, owner, name, arguments, site) or UNKNOWN

        def on(atom: Atom) -> Value:
            if type(atom.thing) is Injected:
                instance = resolved(self, (atom,))
                return self._method(instance, instance, name, arguments, site)
            if (result := call_method(self, atom, name, arguments, site)) is not None:
                return with_facts(result, atom.facts)
            receiver = (atom,) if this is owner else this
            return self.call(self.member((atom,), name, site.node), receiver, arguments, site)

        present = [atom for atom in owner if atom.thing is not None]
        receiver_node = getattr(getattr(site.node, "callee", None), "owner", None)
        if present in ([], list(UNKNOWN)) and isinstance(receiver_node, Name | Member):
            # Nothing is known of `db` in `db.select()` but its name.
            present = [Atom(Opaque("", (receiver_node.name,)))]
        if len(present) > 1 and all(type(atom.thing) in PRIMITIVES for atom in present):
            result = self.state.union([on(atom) for atom in present])
        else:
            result = self._either(present or list(UNKNOWN), on)
        absent = tuple(atom for atom in owner if atom.thing is None and present)
        is_optional = absent and b"?." in site.file.source.data[site.node.start : site.node.end]
        return self.state.union([result, absent]) if is_optional else result

    def _tag(self, function: Value, this: Value, template: Template, scope: Scope, site: Site) -> Value:
        parts: list[tuple[Value, Node]] = [(self.evaluate(part, scope), part) for part in template.parts]
        is_text = [site.file.source.data[node.start - 2 : node.start] != b"${" for _, node in parts]
        texts = [
            value
            for (value, _), fixed in zip(parts, is_text, strict=True)
            if fixed and type(value[0].thing) is str
        ]
        values = [value for value, _ in parts if value not in texts]

        def apply(atom: Atom) -> Value:
            if type(atom.thing) is Closure:
                return self._call_atom(atom, this, [self.new_array(texts), *values], site)
            return self.domain.tag(Invocation(atom, this, values, site), parts)

        return self._either([atom for atom in function if atom.thing is not None] or list(UNKNOWN), apply)

    def _call_atom(self, atom: Atom, this: Value, arguments: list[Value], site: Site) -> Value:
        thing = atom.thing
        if not self.state.is_alive:
            return UNKNOWN
        if type(thing) is Closure:
            return self._enter(thing, thing.this or this, [*thing.bound, *arguments], site)
        if type(thing) is Obj and thing.proto and type(thing.proto[0].thing) in (Opaque, Closure):
            return self._call_atom(thing.proto[0], (atom,), arguments, site)
        return self._outside(Invocation(atom if type(thing) is Opaque else UNKNOWN[0], this, arguments, site))

    def _outside(self, invocation: Invocation) -> Value:
        thing = invocation.callee.thing
        if (type(thing) is Opaque and thing.type == GLOBAL) and (
            (result := call_global(self, self.modules, ".".join(thing.path), invocation)) is not None
        ):
            return result
        return self.domain.call(invocation) or UNKNOWN

    def _enter(self, closure: Closure, this: Value, arguments: list[Value], site: Site) -> Value:
        node, run, state = closure.node, self.run, self.state
        labels = NONE.union(*map(labels_in, arguments), labels_in(this))
        identity: tuple[object, ...] = node, closure.scope
        size, run.read.called[node] = closure.file.size(node), closure.file
        if labels and identity in run.running and size < bounds.REPEATED_BYTES:
            identity = node, closure.scope, "again"
        if node.body is None or identity in run.running:
            return blurred(labels)
        if interest := self.domain.interest(labels):
            edge = site, Site(closure.file, node)
            run.read.handed[edge] = max(interest, run.read.handed.get(edge, 0))
        if state.clock >= SERVING and is_idle(self, closure, arguments, interest):
            returned = (
                self.instance(node.returns, closure.file, closure.scope)
                if node.returns and not labels
                else ()
            )
            return returned or self.domain.passed_over(labels, site)
        if state.clock < SERVING and is_aside(self, closure, arguments):
            return UNKNOWN
        key = reuse_key(self, closure, this, arguments, labels)
        if key is not None and (known := run.results.get(key)) is not None:
            return known
        run.spent += size if state.clock >= SERVING else closure.file.own_size(node)
        run.spent += bounds.JOIN_BYTES * state.work + bounds.LABEL_BYTES * len(labels)
        state.work = 0
        if run.spent > run.budget or self.frame.depth >= bounds.CALL_DEPTH:
            is_deep = run.spent <= run.budget
            self.domain.lost(
                labels, "its calls are nested too deep" if is_deep else "it reaches too much code"
            )
            return blurred(labels)
        run.read.functions.add(Site(closure.file, node))
        if state.clock < SERVING:
            self.entered.add(node)
            self.passed.update(self.journal.hand_over((f for v in arguments for f in closures(v)), site))
        outer, breaks, effects = self.frame, run.breaks, self.domain.effects()
        frame = self.frame = Frame(closure.file, closure, site, outer, state.mark())
        if state.clock >= SERVING:
            is_plain = (
                interest is Interest.NONE
                and outer.depth
                and closure.scope.born < SERVING
                and node not in self.passed
            )
            frame.plain = outer.plain + (size > bounds.SMALL_BYTES) if is_plain else 0
            self.domain.entered(frame)
        run.running.add(identity)
        run.breaks = []
        self.execute(node.body.statements, opened_scope(self, closure, this, arguments))
        run.running.discard(identity)
        self.domain.left(frame)
        result = result_of(self, frame, node)
        self.frame, run.breaks = outer, breaks
        if node.is_async:
            result = tuple([Atom(atom.thing, atom.labels, atom.facts, site) for atom in result])
        is_repeatable = effects == self.domain.effects() and len(state.trail) == frame.mark.position
        if key is not None and state.is_alive and (is_repeatable or len(key) == 2):
            run.results[key] = result
        return result


_HANDLED = {"catch": 1, "then": 2}
"""With so many arguments, the last one takes a promise's rejection."""
_THIS = Name(0, 0, "this")
_BASE = Name(0, 0, BASE)
