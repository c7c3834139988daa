"""Runs statements."""

from collections.abc import Sequence

from crossguard.resolver.body import (
    ELEMENT,
    REST,
    Binding,
    Block,
    Call,
    Declare,
    DeclareKind,
    Function,
    If,
    Jump,
    Loop,
    Node,
    Parameter,
    Property,
    Return,
    Switch,
    Throw,
    Try,
    Type,
    Unary,
)
from crossguard.review.values import bounds
from crossguard.review.values.comparisons import compare, deleted_if_present
from crossguard.review.values.expressions import Expressions, Rule, is_blank
from crossguard.review.values.machine import Before, Catch, Machine, Side
from crossguard.review.values.members import spread_into
from crossguard.review.values.state import Path
from crossguard.review.values.things import (
    SOME_TEXT,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Obj,
    Opaque,
    Regex,
    Scope,
    Value,
    awaited,
    blurred,
    items,
    objects,
    one,
    own_labels,
    with_facts,
)


class Statements(Expressions):
    def rules(self) -> dict[type[Node], Rule]:
        return {
            **super().rules(),
            **dict.fromkeys((Type, Property, Binding, Parameter), lambda *_: UNKNOWN),
            Block: self._block,
            Declare: self._declare,
            If: self._if,
            Switch: self._switch,
            Loop: self._loop,
            Try: self._try,
            Return: self._return,
            Throw: self._throw,
            Jump: self._jump,
        }

    def execute(self, statements: Sequence[Node], scope: Scope) -> None:
        state, rules = self.state, self._rules
        for node in statements:
            if type(node) is Declare and node.kind is DeclareKind.FUNCTION:
                self._declare(node, scope)
        for node in statements:
            if not state.is_alive:
                return
            if type(node) is Call:
                before = Before(state.facts, len(state.trail), self.run.spent)
                if (
                    (value := self.call_node(node, scope))
                    and state.is_alive
                    and (value[0].pending or _is_answer(value))
                ):
                    self.domain.dropped(self.site(node), value, before)
            elif type(node) is Unary and node.operator == "await" and type(node.operand) is Call:
                before = Before(state.facts, len(state.trail), self.run.spent)
                if _is_answer(value := awaited(self.call_node(node.operand, scope))) and state.is_alive:
                    self.domain.dropped(self.site(node.operand), value, before)
            elif type(node) is not Declare or node.kind is not DeclareKind.FUNCTION:
                rules[type(node)](node, scope)

    def bind(self, node: Node, value: Value, scope: Scope) -> None:
        assert isinstance(node, Declare | Parameter)
        for binding in node.bindings:
            part = value
            for depth, step in enumerate(binding.path):
                if step == ELEMENT:
                    part = self.elements(part, binding) or UNKNOWN
                elif step == REST:
                    taken = [b.path[depth] for b in node.bindings if b.path[:depth] == binding.path[:depth]]
                    part = self._rest(part, taken, binding)
                else:
                    part = self.member(part, step, binding)
            scope.slots[binding.name] = (
                self.defaulted(part, binding.default, scope) if binding.default else part
            )

    def defaulted(self, value: Value, default: Node, scope: Scope) -> Value:
        given = tuple(atom for atom in value if atom.thing is not None)
        if len(given) == len(value) and all(type(atom.thing) is not Opaque for atom in given):
            return value
        fallback = self.evaluate(default, scope)
        if given and given[0].labels:
            given = self.domain.defaulted(given, fallback, default)
        return self.state.union([given, fallback])

    def typed(self, value: Value, declared: Type | None, scope: Scope) -> Value:
        if declared is None or not is_blank(value):
            return value
        return self.instance(declared, self.frame.file, scope) or value

    def _rest(self, value: Value, taken: list[str], node: Node) -> Value:
        if any(array.is_array for array in objects(value)):
            return value
        rest = Obj(self.state.clock)
        spread_into(self, rest, value, node)
        rest.slots.update({name: UNDEFINED for name in taken if name != REST})
        return one(rest)

    def _block(self, node: Block, scope: Scope) -> Value:
        statements = node.statements
        if (
            statements
            and type(statements[0]) is not Declare
            and self.frame.file.source.data[node.start] != 123
        ):
            # Syntax that is not modelled, such as `(a, b)`, is worth its last part.
            return [self.evaluate(part, scope) for part in statements][-1]
        inner = Scope(self.state.clock, scope)
        self.execute(statements, inner)
        for part in statements:
            if type(part) is Declare and self.frame.file.source.data.startswith(b"var ", part.start):
                for name in (binding.name for binding in part.bindings if binding.name in inner.slots):
                    self.state.write(scope, name, inner.slots[name])
        return one(_namespace(inner)) if scope.parent is None and not self.is_serving else UNDEFINED

    def _declare(self, node: Declare, scope: Scope) -> Value:
        value = node.value
        if node.kind is not DeclareKind.TYPE and not (type(value) is Function and value.body is None):
            self.bind(
                node, self.typed(self.evaluate(value, scope), node.type, scope) if value else UNDEFINED, scope
            )
        return UNDEFINED

    def _if(self, node: If, scope: Scope) -> Value:
        def side(statement: Node | None) -> Value:
            self.execute([statement] if statement else [], scope)
            return ()

        self.branch(node.test, scope, lambda: side(node.then), lambda: side(node.otherwise))
        if self.state.is_alive and (gone := deleted_if_present(self.frame.file, node)):
            self.store(gone.operand, UNDEFINED, scope, gone)
        return UNDEFINED

    def _switch(self, node: Switch, scope: Scope) -> Value:
        state, value = self.state, self.evaluate(node.value, scope)
        if not state.is_alive:
            return UNDEFINED
        self.run.breaks.append(ends := Catch(state.mark()))
        mark, inner = ends.mark, Scope(state.clock, scope)
        entries: dict[Node | None, list[Path]] = {}
        missed: frozenset[object] | None = mark.facts
        for case in node.cases:
            if case.test is not None and missed is not None:
                answers = compare(self, "===", value, self.evaluate(case.test, inner), case.test)
                hit, miss = self.split(answers, case.test)
                entries[case.test] = [Path({}, missed | atom.facts) for atom in hit]
                missed = missed | miss[0].facts if miss else None
        entries[None] = [] if missed is None else [Path({}, missed)]
        falling: list[Path] = []
        sides: dict[Node | None, Side] = (
            {None: Side(missed - mark.facts, missed, True, None)} if missed is not None else {}
        )
        for case in node.cases:
            ways, falling = falling + entries.pop(case.test, []), []
            if ways:
                state.merge(mark, ways)
                given, exits, jumps = state.facts - mark.facts, len(self.frame.exits), len(ends.paths)
                self.execute(case.body.statements, inner)
                last = len(self.frame.exits) - 1 if exits < len(self.frame.exits) else None
                if case.body.statements:
                    sides[case.test] = Side(
                        given, state.facts, state.is_alive or jumps < len(ends.paths), last
                    )
                state.end(mark, falling)
        self.run.breaks.pop()
        state.merge(mark, ends.paths + falling + entries.get(None, []))
        for test, side in sides.items():
            if test is not None and None in sides:
                self.domain.branched(test, mark.facts, [side, sides[None]])
        return UNDEFINED

    def _loop(self, node: Loop, scope: Scope) -> Value:
        head = node.head[0] if node.head else None
        if type(head) is Declare and head.value and head.bindings and head.bindings[0].path[:1] == (ELEMENT,):
            collection = self.evaluate(head.value, scope)
            is_keys = self.frame.file.source.data[head.start : head.value.start].split()[-1:] == [b"in"]
            rounds, is_exact = rounds_of(self, keys(self, collection, node) if is_keys else collection, node)
            for element in rounds:
                inner = Scope(self.state.clock, scope)
                self.bind(head, self.new_array([element]), inner)
                self._round(node.body, inner, is_certain=is_exact)
            return UNDEFINED
        inner = Scope(self.state.clock, scope)
        self.execute(node.head, inner)
        self._round(node.body, inner, is_certain=False)
        return UNDEFINED

    def _round(self, body: Node, scope: Scope, *, is_certain: bool) -> None:
        def once() -> Value:
            self.run.breaks.append(ends := Catch(self.state.mark()))
            self.execute([body], scope)
            self.run.breaks.pop()
            self.state.meet(ends.mark, ends.paths)
            return ()

        if self.state.is_alive and is_certain:
            once()
        elif self.state.is_alive:
            position = len(self.state.trail)
            self.maybe(once)
            # `node = node[key]` matters only in the next round.
            is_carried = any(type(cell) is Scope for cell, _, _ in self.state.trail[position:])
            if is_carried and self.is_serving and self.frame.file.size(body) < bounds.REPEATED_BYTES:
                self.maybe(once)

    def _try(self, node: Try, scope: Scope) -> Value:
        state = self.state
        if node.handler is None:
            self._block(node.body, scope)
        else:
            self.run.catches.append(catch := Catch(state.mark()))
            self._block(node.body, scope)
            self.run.catches.pop()
            paths = self.enter_handler(catch, node.handler)
            inner, statements = Scope(state.clock, scope), node.handler.statements
            if statements and type(first := statements[0]) is Declare and first.value is None:
                self.bind(first, state.union([UNKNOWN, *catch.values]), inner)
                statements = statements[1:]
            self.execute(statements, inner)
            state.meet(catch.mark, paths)
        if node.finalizer is not None and state.is_alive:
            self._block(node.finalizer, scope)
        return UNDEFINED

    def _return(self, node: Return, scope: Scope) -> Value:
        state, frame = self.state, self.frame
        value = UNDEFINED if node.value is None else self.evaluate(node.value, scope)
        if state.is_alive:
            frame.exits.append((state.capture(frame.mark), value))
        state.is_alive = False
        return UNDEFINED

    def _throw(self, node: Throw, scope: Scope) -> Value:
        self.throw(self.evaluate(node.value, scope))
        return UNDEFINED

    def _jump(self, node: Jump, scope: Scope) -> Value:
        if self.run.breaks:
            ends = self.run.breaks[-1]
            ends.paths.append(self.state.capture(ends.mark))
            self.state.is_alive = False
        return UNDEFINED


def rounds_of(machine: Machine, collection: Value, node: Node) -> tuple[list[Value], bool]:
    """What a loop is run with, and whether those are exactly the elements."""
    thing = collection[0].thing if len(collection) == 1 else None
    known = items(thing) if type(thing) is Obj else None
    if known is not None and len(known) <= bounds.UNROLLED:
        is_constant = all(type(atom.thing) in (str, float, Regex) for value in known for atom in value)
        if not machine.is_serving or len(known) <= bounds.UNROLLED_IN_ROUTE * (10 if is_constant else 1):
            return [with_facts(value, collection[0].facts) for value in known], True
    return [machine.elements(collection, node) or UNKNOWN], False


def keys(machine: Machine, value: Value, node: Node) -> Value:
    """`Object.keys(value)`."""
    names: list[Value] = []
    others: list[Value] = []
    for atom in value:
        thing = atom.thing
        if isinstance(thing, Obj):
            names += [one(name) for name in thing.slots if not name.startswith("[")]
            others += [blurred(own_labels(thing.slots.get("[keys]", ())))] if ELEMENT in thing.slots else []
            others += [one(SOME_TEXT)] if thing.is_open else []
            bases = tuple(base for base in thing.proto if type(base.thing) is Opaque)
        else:
            bases = () if thing is None else (atom,)
        for base in bases:
            labels = (
                own_labels(machine.domain.member(base, "[keys]", node, (base,)))
                if base.labels
                else base.labels
            )
            others.append((Atom(SOME_TEXT, labels, base.facts),))
    array = machine.new_array(names)
    if others:
        objects(array)[0].slots[ELEMENT] = machine.state.union(others)
    return array


def _is_answer(value: Value) -> bool:
    return len(value) > 1 or any(atom.labels or type(atom.thing) is Obj for atom in value)


def _namespace(scope: Scope) -> Obj:
    made = Obj(scope.born)
    made.slots.update(scope.slots)
    return made
