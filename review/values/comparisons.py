"""What a comparison answers, and what a test leaves of the variables in it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from crossguard.resolver.body import Assign, Binary, Block, Cast, If, Literal, Member, Name, Node, Unary
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.values.machine import Machine
from crossguard.review.values.things import (
    HOLE,
    NONE,
    POSITIVE,
    PRIMITIVES,
    Atom,
    Closure,
    Constructor,
    Facts,
    Obj,
    Opaque,
    Regex,
    Scope,
    Text,
    Thing,
    Value,
    boolean,
    one,
    own_labels,
    truth_of,
)

COMPARISONS = frozenset({"===", "==", "!==", "!=", "<", "<=", ">", ">=", "in", "instanceof"})
FOUND_AT = "found at"
"""The type of what `indexOf` gives. Its state is a `Search`."""
_OPPOSITES = {"!==": "===", "!=": "=="}


class Search(NamedTuple):
    is_found: Value
    at_start: Facts = NONE
    """What follows from a match at 0."""
    is_from: Callable[[int], Value] | None = None
    """For a known list, such as one of ranks: whether it is found at a position or later."""


def compare(machine: Machine, operator: str, left: Value, right: Value, node: Node) -> Value:
    is_negated = operator in _OPPOSITES
    operator = _OPPOSITES.get(operator, operator)
    if operator in ("===", "==") and _is_constant(left):
        left, right = right, left
    constant = right[0].thing if len(right) == 1 else ""
    if len(left) == 1 and type(left[0].thing) is Opaque and left[0].thing.type == FOUND_AT:
        ways = _against_position(operator, left[0].thing.state, constant)
    elif operator in ("===", "==") and (constant is None or type(constant) is bool):
        ways = _against_truth(machine, left, right[0].thing, node)
    else:
        is_type = len(left) == 1 and type(left[0].thing) is Opaque and left[0].thing.type == "typeof"
        if is_type:
            operator, left = "typeof", left[0].thing.state  # type: ignore[union-attr]
        if_true, if_false = machine.domain.compare(operator, left, right, node)
        ways = {True: [], False: []}
        for atom in left:
            for other in right:
                answer = _answer(operator, atom.thing, other.thing)
                if answer is not False:
                    ways[True].append(atom.facts | other.facts | if_true)
                if answer is not True:
                    ways[False].append(atom.facts | other.facts | if_false)
    return tuple(
        Atom(truth != is_negated, NONE, machine.state.joined(facts)) for truth, facts in ways.items() if facts
    )


def _against_position(operator: str, search: Search, position: Thing) -> dict[bool, list[Facts]]:
    """`list.indexOf(x) !== -1` is `list.includes(x)`, and `text.indexOf(x) === 0` is `text.startsWith(x)`."""
    is_found, at_start, is_from = search
    if is_from and operator[0] in "<>" and type(position) is float and position >= 0:
        is_found = is_from(int(position) + (operator in (">", "<=")))
    if operator[0] == "=" and position == 0:
        return {True: [at_start], False: [NONE]}
    means_found = operator[0] == ">" or (operator[0] == "=" and position != -1)
    return {
        truth: [a.facts for a in is_found if a.thing is (truth == means_found)] for truth in (True, False)
    }


def last_found(positions: list[Value]) -> Value | None:
    """`Math.max(text.lastIndexOf("/"), text.lastIndexOf("."))` is -1 only if neither is found."""
    things = [atom.thing for position in positions for atom in position]
    searches = [thing.state for thing in things if type(thing) is Opaque and thing.type == FOUND_AT]
    if not searches or len(searches) < len(things):
        return None
    missing = NONE.union(
        *[atom.facts for search in searches for atom in search.is_found if atom.thing is False]
    )
    return one(Opaque(FOUND_AT, (), Search(boolean(NONE, missing))), NONE.union(*map(own_labels, positions)))


def _against_truth(machine: Machine, value: Value, constant: Thing, node: Node) -> dict[bool, list[Facts]]:
    """`x === null` says of an unknown `x` what `!x` does."""
    ways: dict[bool, list[Facts]] = {True: [], False: []}
    for atom in value:
        if type(atom.thing) in PRIMITIVES or (truth_of(atom.thing) and not atom.pending):
            ways[atom.thing == constant].append(atom.facts)
            # Null and undefined are one thing here, and `===` tells them apart.
            if (atom.thing is None is constant and type(node) is Binary and len(value) == 1) and (
                len(node.operator) == 3 and "null" in machine.frame.file.text(node)
            ):
                ways[False].append(atom.facts)
            continue
        truthy, falsy = machine.split((atom,), node)
        ways[constant is True] += [way.facts for way in truthy]
        ways[constant is not True] += [way.facts for way in falsy]
    return ways


def _is_constant(value: Value) -> bool:
    return len(value) == 1 and type(value[0].thing) in PRIMITIVES


def _answer(operator: str, left: Thing, right: Thing) -> bool | None:
    if operator == "typeof":
        name = _type_name(left)
        return None if name is None or type(right) is not str else name == right
    if type(left) is Text and left.sample is not None:
        left = left.sample
    if type(right) is Text and right.sample is not None:
        right = right.sample
    if left == POSITIVE and type(right) is float and operator[0] in "<>=":
        answers = {_answer(operator, count, right) for count in (1.0, max(right, 1.0), max(right, 1.0) + 1)}
        return answers.pop() if len(answers) == 1 else None
    if operator in ("===", "=="):
        return _equal(left, right, is_strict=operator == "===")
    if type(left) is float and type(right) is float and operator[0] in "<>":
        return {"<": left < right, "<=": left <= right, ">": left > right, ">=": left >= right}[operator]
    if operator == "in" and type(left) is str and isinstance(right, Obj):
        return True if left in right.slots else None if right.proto or right.is_open else False
    if operator == "instanceof":
        if type(left) is Regex:
            return True
        return False if type(left) in PRIMITIVES else _is_instance(left, right)
    return None


def _equal(left: Thing, right: Thing, *, is_strict: bool) -> bool | None:
    if type(left) in PRIMITIVES and type(right) in PRIMITIVES:
        return left == right if is_strict or type(left) is type(right) else None
    if type(left) is Text and type(right) is str:
        return None if right.startswith(left.shape.partition(HOLE)[0]) else False
    if isinstance(left, Obj | Regex) and type(right) in PRIMITIVES:
        return False
    return None


def _is_instance(thing: Thing, kind: Thing) -> bool | None:
    if type(thing) is Opaque and type(kind) is Opaque and thing.state == "response":
        return True if kind.path[-1:] in (("Response",), ("NextResponse",)) else None
    if type(thing) is not Obj:
        return None
    if type(kind) is Constructor and any(atom.thing is kind.prototype for atom in thing.proto):
        return True
    return None if thing.proto or thing.is_array or thing.role else False


def _type_name(thing: Thing) -> str | None:
    if type(thing) in (Closure, Constructor):
        return "function"
    return {
        str: "string",
        Text: "string",
        float: "number",
        bool: "boolean",
        Obj: "object",
        Regex: "object",
    }.get(type(thing))


def narrow(machine: Machine, test: Node, scope: Scope, truth: bool) -> None:
    """After `if (!result.ok) return`, `result` is only those alternatives that have an `ok`."""
    if type(test) is Name:
        _keep(machine, test, scope, None, truth)
    elif type(test) is Member:
        if type(test.owner) is Name:
            _keep(machine, test.owner, scope, test, truth)
        elif truth:
            narrow(machine, test.owner, scope, True)
    elif type(test) is Unary and test.operator == "!":
        narrow(machine, test.operand, scope, not truth)
    elif type(test) is Cast:
        narrow(machine, test.value, scope, truth)
    elif type(test) is Assign:
        narrow(machine, test.target, scope, truth)
    elif type(test) is Binary:
        if test.operator == ("&&" if truth else "||"):
            narrow(machine, test.left, scope, truth)
            narrow(machine, test.right, scope, truth)
        elif test.operator in ("&&", "||") and _is_path(test.left):
            # If `a` is surely true, then `a && b` is false only because `b` is.
            if not machine.split(machine.evaluate(test.left, scope), test.left)[not truth]:
                narrow(machine, test.right, scope, truth)
        elif test.operator in ("==", "===", "!=", "!==") and type(test.right) is Literal:
            is_equal = truth == (test.operator[0] == "=")
            if test.right.text in ("null", "undefined") and not is_equal:
                _drop_nullish(machine, test.left, scope)


def deleted_if_present(file: ParsedFile, node: If) -> Unary | None:
    """After `if (user.password) delete user.password` there is none on either way."""
    statements = node.then.statements if type(node.then) is Block else (node.then,)
    for each in statements if node.otherwise is None else ():
        if type(each) is Unary and each.operator == "delete" and type(member := each.operand) is Member:
            path, owner = (re.escape(file.code(part.start, part.end)) for part in (member, member.owner))
            name = re.escape(member.name.encode())
            is_there = rb"%s|(typeof)?%s!==?(undefined|null)|%sin%s" % (path, path, name, owner)
            test = file.code(node.test.start, node.test.end).replace(b"?.", b".")
            if _is_path(member) and re.fullmatch(is_there, test):
                return each
    return None


def _is_path(node: Node) -> bool:
    """Evaluating it again does nothing."""
    if type(node) is Unary and node.operator == "!":
        return _is_path(node.operand)
    return _is_path(node.owner) if type(node) is Member else type(node) is Name


def _holder(name: Name, scope: Scope) -> Scope | None:
    while scope.parent is not None:
        if name.name in scope.slots:
            return scope
        scope = scope.parent
    return None


def _drop_nullish(machine: Machine, node: Node, scope: Scope) -> None:
    if type(node) is Name and (holder := _holder(node, scope)):
        value = holder.slots[node.name]
        if (kept := tuple(atom for atom in value if atom.thing is not None)) and len(kept) < len(value):
            machine.state.write(holder, node.name, kept)


def _keep(machine: Machine, name: Name, scope: Scope, member: Member | None, truth: bool) -> None:
    if (holder := _holder(name, scope)) is None or len(value := holder.slots[name.name]) == 1:
        return
    kept = tuple(atom for atom in value if _truth_of_part(atom.thing, member) in (truth, None))
    if kept and len(kept) < len(value):
        machine.state.write(holder, name.name, kept)


def _truth_of_part(thing: Thing, member: Member | None) -> bool | None:
    if member is None or thing is None:
        return truth_of(thing)
    if type(thing) is not Obj or thing.is_open or thing.is_array:
        return None
    if (held := thing.slots.get(member.name)) is None:
        return None if thing.proto or thing.role else False
    truths = {truth_of(atom.thing) for atom in held}
    return truths.pop() if len(truths) == 1 else None
