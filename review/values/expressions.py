"""Evaluates expressions other than calls."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from crossguard.resolver.body import (
    ELEMENT,
    REST,
    Array,
    Assign,
    Binary,
    Cast,
    Conditional,
    Function,
    Imported,
    Index,
    Literal,
    LiteralKind,
    Markup,
    Member,
    Name,
    Node,
    Object,
    Template,
    Unary,
)
from crossguard.review.values import bounds
from crossguard.review.values.comparisons import COMPARISONS, compare, narrow
from crossguard.review.values.machine import Machine, Side
from crossguard.review.values.members import KEYS, assign_member, indexed, keys_of, spread_into
from crossguard.review.values.modules import Module, Modules
from crossguard.review.values.promises import waiting
from crossguard.review.values.state import Path
from crossguard.review.values.things import (
    GLOBAL,
    HOLE,
    NONE,
    NUMBER,
    SERVING,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Closure,
    Obj,
    Opaque,
    Regex,
    Scope,
    Text,
    Value,
    closures,
    items,
    labels_in,
    objects,
    one,
    own_labels,
    shape_of,
    with_facts,
)

Rule = Callable[[Any, Scope], Value]
_GLOBAL = Atom(Opaque(GLOBAL))
TYPE_OF = "typeof"
_LOGICAL = frozenset({"&&", "||", "??"})
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_CONTROL = {"n": "\n", "r": "\r", "t": "\t", "0": "\1", "\n": ""}


class Expressions(Machine):
    modules: Modules

    def evaluate(self, node: Node, scope: Scope) -> Value:
        return self._rules[type(node)](node, scope)

    def rules(self) -> dict[type[Node], Rule]:
        return {
            Name: self._name,
            Literal: lambda node, _: _constant(node.kind, node.text),
            Template: lambda node, scope: self.compose([(self.evaluate(p, scope), p) for p in node.parts]),
            Imported: lambda node, _: self.modules.imported(self.frame.file, node),
            Member: lambda node, scope: self.member(self.evaluate(node.owner, scope), node.name, node),
            Index: self._index,
            Unary: self._unary,
            Binary: self._binary,
            Conditional: self._conditional,
            Assign: self._assign,
            Cast: self._cast,
            Object: self._object,
            Array: self._array,
            Markup: self._markup,
            Function: self._function,
        }

    @cached_property
    def _rules(self) -> dict[type[Node], Rule]:
        return self.rules()

    def compose(self, parts: Sequence[tuple[Value, Node]]) -> Value:
        shapes = [max([shape_of(atom.thing) for atom in part], key=len, default=HOLE) for part, _ in parts]
        if len(varying := [i for i, (part, _) in enumerate(parts) if len(part) > 1]) == 1:
            choices, node = parts[varying[0]]
            if (
                len(choices) <= bounds.ALTERNATIVES // 3
                and any(type(a.thing) is str for a in choices)
                and not (self.is_serving and labels_in(choices))
            ):
                before, after = parts[: varying[0]], parts[varying[0] + 1 :]
                return self.state.union([self.compose([*before, ((a,), node), *after]) for a in choices])
        labels = NONE
        for position, (part, node) in enumerate(parts):
            if len(part) > 1:
                shapes[position] = HOLE if " " not in shapes[position] else HOLE + shapes[position]
            if labels_in(part):
                after_part = shapes[position + 1] if position + 1 < len(parts) else ""
                labels |= self.domain.splice(part, "".join(shapes[:position]), after_part, node)
        shape = "".join(shapes)
        if len(shape) > bounds.TEXT_LENGTH:
            shape = shape[: bounds.TEXT_LENGTH // 2] + HOLE + shape[-bounds.TEXT_LENGTH // 2 :]
        return one(Text(shape) if labels or HOLE in shape else shape, labels)

    def branch(
        self, test: Node, scope: Scope, then: Callable[[], Value], other: Callable[[], Value]
    ) -> Value:
        """Runs each side that the test allows, and goes on from where they meet."""
        state = self.state
        truthy, falsy = self.split(self.evaluate(test, scope), test)
        if not state.is_alive:
            return UNKNOWN
        if not (truthy and falsy):
            state.learn(state.joined([atom.facts for atom in truthy or falsy or UNKNOWN]))
            return then() if truthy else other()
        mark = state.mark()
        paths: list[Path] = []
        results, taken = [], []
        for atoms, truth, side in ((truthy, True, then), (falsy, False, other)):
            state.learn(given := state.joined([atom.facts for atom in atoms]))
            narrow(self, test, scope, truth)
            exits, jumps = len(self.frame.exits), sum(len(ends.paths) for ends in self.run.breaks)
            result = side()
            has_jumped = jumps < sum(len(ends.paths) for ends in self.run.breaks)
            last = len(self.frame.exits) - 1 if exits < len(self.frame.exits) else None
            facts = with_facts(result, state.facts)[0].facts if len(result) == 1 else state.facts
            taken.append(Side(given, facts, state.is_alive or has_jumped, last))
            if state.is_alive:
                results.append((result, state.facts))
            if truth or paths:
                state.end(mark, paths)
        if paths:
            state.merge(mark, paths)
        self.domain.branched(test, mark.facts, taken)
        return state.union([with_facts(result, facts - state.facts) for result, facts in results])

    def store(self, target: Node, value: Value, scope: Scope, node: Node) -> None:
        """Assigns to a variable, a member or a pattern."""
        if type(target) is Name:
            holder: Scope | None = scope
            while holder is not None and target.name not in holder.slots and type(holder) is not Module:
                holder = holder.parent
            if type(holder) is Module:
                self.modules.name(holder, target.name)
            self.state.write(holder or scope, target.name, value)
        elif type(target) is Member:
            assign_member(self, self.evaluate(target.owner, scope), one(target.name), value, node)
        elif type(target) is Index:
            owner = self.evaluate(target.owner, scope)
            assign_member(self, owner, self.evaluate(target.key, scope), value, node)
        elif type(target) is Cast:
            self.store(target.value, value, scope, node)
        elif type(target) is Object:
            for part in target.properties:
                inner = self.member(value, part.name, part) if part.name and part.name != REST else value
                self.store(part.value or part, inner, scope, node)
        elif type(target) is Array:
            for position, item in enumerate(target.items):
                self.store(item, self.member(value, str(position), item), scope, node)

    def _name(self, node: Name, scope: Scope) -> Value:
        name = node.name
        while (parent := scope.parent) is not None:
            if (value := scope.slots.get(name)) is not None:
                return value
            scope = parent
        assert type(scope) is Module
        if (value := self.modules.name(scope, name)) is not None:
            return value
        # Svelte's `$store` is the value of `store`.
        if (
            name[:1] == "$"
            and scope.file.path.endswith(".svelte")
            and (value := self.modules.name(scope, name[1:]))
        ):
            return value
        if name in ("globalThis", "global", "window"):
            return (_GLOBAL,)
        return UNKNOWN if name == "this" else self.domain.member(_GLOBAL, name, node, UNKNOWN)

    def _function(self, node: Function, scope: Scope) -> Value:
        closure = Closure(self.state.clock, self.frame.file, node, scope)
        if closure.born < SERVING and scope.parent is not None and closure.file.path in self.focus:
            self.made[node] = closure
        return one(closure)

    def _index(self, node: Index, scope: Scope) -> Value:
        return indexed(self, self.evaluate(node.owner, scope), self.evaluate(node.key, scope), node)

    def _cast(self, node: Cast, scope: Scope) -> Value:
        value = self.evaluate(node.value, scope)
        return (self.instance(node.type, self.frame.file, scope) or value) if is_blank(value) else value

    def _unary(self, node: Unary, scope: Scope) -> Value:
        if node.operator == "await":
            return waiting(self, node.operand, scope)
        operator, value = node.operator, self.evaluate(node.operand, scope)
        if operator == "!":
            truthy, falsy = self.split(value, node.operand)
            sides = ((True, falsy), (False, truthy))
            return tuple(
                Atom(truth, NONE, self.state.joined([atom.facts for atom in atoms]))
                for truth, atoms in sides
                if atoms
            )
        if operator == "typeof":
            return one(Opaque(TYPE_OF, (), value))
        if operator == "yield":
            self.frame.yielded = self.state.union([self.frame.yielded, value])
            return UNKNOWN
        if operator == "delete" and type(node.operand) is Member:
            self.store(node.operand, UNDEFINED, scope, node)
        elif operator in ("++", "--"):
            self.store(node.operand, one(NUMBER), scope, node)
        elif operator == "-" and len(value) == 1 and type(value[0].thing) is float:
            return one(-value[0].thing)
        return value if operator == REST else UNDEFINED if operator == "void" else self._number([value])

    def _number(self, operands: Sequence[Value]) -> Value:
        return one(NUMBER, self.domain.computed(operands))

    def _binary(self, node: Binary, scope: Scope) -> Value:
        operator = node.operator
        if operator in _LOGICAL:
            return self._logical(operator, node.left, scope, lambda: self.evaluate(node.right, scope))
        if operator == "+":
            operands: list[Node] = [node.right]
            left: Node = node.left
            while type(left) is Binary and left.operator == "+":
                operands.append(left.right)
                left = left.left
            return self._sum([(self.evaluate(part, scope), part) for part in [left, *reversed(operands)]])
        first, second = self.evaluate(node.left, scope), self.evaluate(node.right, scope)
        if operator in COMPARISONS:
            return compare(self, operator, first, second, node)
        return self._number([first, second])

    def _sum(self, parts: list[tuple[Value, Node]]) -> Value:
        if all(type(atom.thing) is float or atom.thing == NUMBER for part, _ in parts for atom in part):
            return self._number([part for part, _ in parts])
        return self.compose(parts)

    def _logical(self, operator: str, left: Node, scope: Scope, right: Callable[[], Value]) -> Value:
        state, value = self.state, self.evaluate(left, scope)
        if operator == "??":
            kept = tuple(atom for atom in value if atom.thing is not None)
            _, going_on = self.split(
                tuple(a for a in value if a.thing is None or type(a.thing) is Opaque), left
            )
            kept = tuple(
                a for atom in kept for a in (self.split((atom,), left)[0] if atom.labels else ()) or (atom,)
            )
        elif operator == "&&":
            going_on, kept = self.split(value, left)
        else:
            kept, going_on = self.split(value, left)
        if not going_on or not state.is_alive:
            return kept or UNKNOWN
        mark = state.mark()
        state.learn(state.joined([atom.facts for atom in going_on]))
        narrow(self, left, scope, operator == "&&")
        position = len(state.trail)
        result = right()
        if not kept:
            return result
        if operator != "&&" and kept[0].labels:
            kept = self.domain.defaulted(kept, result, left)
        result = with_facts(result, state.facts - mark.facts) if state.is_alive else ()
        if state.is_alive and position == len(state.trail) and mark.facts <= state.facts:
            state.rewind(mark)
        else:
            state.meet(mark, [Path({}, mark.facts | state.joined([atom.facts for atom in kept]))])
        return state.union([kept, result])

    def _conditional(self, node: Conditional, scope: Scope) -> Value:
        then, other = lambda: self.evaluate(node.then, scope), lambda: self.evaluate(node.otherwise, scope)
        return self.branch(node.test, scope, then, other) or UNKNOWN

    def _assign(self, node: Assign, scope: Scope) -> Value:
        operator = node.operator[:-1]
        if not operator:
            value = self.evaluate(node.value, scope)
        elif operator in _LOGICAL:
            value = self._logical(operator, node.target, scope, lambda: self.evaluate(node.value, scope))
        else:
            parts: list[tuple[Value, Node]] = [
                (self.evaluate(p, scope), p) for p in (node.target, node.value)
            ]
            value = self._sum(parts) if operator == "+" else self._number([part for part, _ in parts])
        self.store(node.target, value, scope, node)
        return value

    def _object(self, node: Object, scope: Scope) -> Value:
        made = Obj(self.state.clock)
        for part in node.properties:
            value = one(part.name) if part.value is None else self.evaluate(part.value, scope)
            if part.name == REST:
                spread_into(self, made, value, part)
            elif part.name is not None:
                for getter in closures(value) if part.is_getter else ():
                    getter.is_getter = True
                made.slots[part.name] = value
            elif part.key is not None:
                key = self.evaluate(part.key, scope)
                for name in keys_of(key) or [ELEMENT]:
                    made.slots[name] = self.state.union([made.slots.get(name, ()), value])
                if own_labels(key):
                    made.slots[KEYS] = self.state.union([made.slots.get(KEYS, ()), key])
        return one(made)

    def _array(self, node: Array, scope: Scope) -> Value:
        known, rest = self.spread(node.items, scope)
        array = self.new_array(known)
        if rest:
            objects(array)[0].slots[ELEMENT] = rest
        return array

    def spread(self, nodes: Sequence[Node], scope: Scope) -> tuple[list[Value], Value]:
        """The values in a list, and what a spread of unknown length adds to them."""
        known: list[Value] = []
        rest: Value = ()
        for node in nodes:
            value = self.evaluate(node, scope)
            if type(node) is not Unary or node.operator != REST:
                known.append(value)
            elif (
                len(value) == 1
                and type(value[0].thing) is Obj
                and (all_ := items(value[0].thing)) is not None
            ):
                known += all_
            else:
                rest = self.state.union([rest, self.elements(value, node)])
        return known, rest

    def _markup(self, node: Markup, scope: Scope) -> Value:
        if not self.is_serving:
            return UNKNOWN
        attributes = self._object(Object(node.start, node.end, node.attributes), scope)
        for child in node.children:
            self.evaluate(child, scope)
        if node.tag is None or type(node.tag) is Literal:
            self.domain.markup(attributes, node)
        elif self.domain.matters(labels_in(attributes)):
            components = tuple(Atom(closure) for closure in closures(self.evaluate(node.tag, scope)))
            if components:
                self.maybe(lambda: self.call(components, UNDEFINED, [attributes], self.site(node)))
        return UNKNOWN


def is_blank(value: Value) -> bool:
    """Nothing is known of it, so its declared type may say more."""
    for atom in value:
        thing = atom.thing
        if atom.labels or not (thing is None or (type(thing) is Opaque and not (thing.type or thing.state))):
            return False
    return value != UNDEFINED


@lru_cache(maxsize=1 << 16)
def _constant(kind: LiteralKind, text: str) -> Value:
    if kind is LiteralKind.STRING:
        return one(_ESCAPE.sub(_unescaped, text).replace(HOLE, "\1"))
    if kind is LiteralKind.REGEX:
        source, _, flags = text[1:].rpartition("/")
        return one(Regex(source, flags))
    if kind is LiteralKind.NUMBER:
        return one(float(text) if text.replace(".", "", 1).isdecimal() else NUMBER)
    return one(text == "true") if kind is LiteralKind.BOOLEAN else UNDEFINED


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    is_plain = len(code) == 1 or 0xD800 <= int(code[1:], 16) <= 0xDFFF
    return _CONTROL.get(code, code) if is_plain else chr(int(code[1:], 16))
