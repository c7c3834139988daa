"""The value of each kind of expression."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from crossguard.resolver.body import (
    ELEMENT,
    REST,
    Array,
    Assign,
    Binary,
    Block,
    Call,
    Cast,
    Conditional,
    Function,
    Index,
    Literal,
    LiteralKind,
    Markup,
    Member,
    Name,
    Node,
    Object,
    Property,
    Template,
    Unary,
    bare,
)
from crossguard.resolver.linking.values import Code
from crossguard.review.checks.catalogue.sinks import Sink
from crossguard.review.checks.flow import calls, conditions, sinks
from crossguard.review.checks.flow.data import (
    NO_PROOF,
    NOTHING,
    PLAIN,
    Closure,
    Taint,
    Value,
    bounded,
    flattened,
    holding,
    is_inert,
    joined,
    listing,
    member,
    proving,
    with_member,
)
from crossguard.review.checks.flow.texts import composed
from crossguard.review.checks.marks import HARMLESS, Hazard

if TYPE_CHECKING:
    from crossguard.review.checks.flow.interpreter import Interpreter

_INNER_HTML = Sink(Hazard.HTML, fields=("__html",))


def evaluate(run: Interpreter, node: Node) -> Value:
    rule = _RULES.get(type(node))
    return Value(code=Code(run.file, node)) if rule is None else rule(run, node)


def store(run: Interpreter, target: Node, value: Value) -> None:
    """Gives a variable, or a member of one, a new value."""
    target = bare(target)
    if isinstance(target, Name):
        run.variables[run.file.binding(target) or target.name] = value
    elif isinstance(target, Member | Index) and _is_variable(target.owner):
        owner = evaluate(run, target.owner)
        if isinstance(target, Member):
            store(run, target.owner, with_member(owner, target.name, value))
        else:
            store(run, target.owner, with_member(owner, ELEMENT, joined([member(owner, ELEMENT), value])))
    elif isinstance(target, Object):
        for each in target.properties:
            if each.value:
                store(run, each.value, member(value, each.name or ELEMENT))
    elif isinstance(target, Array):
        for position, item in enumerate(target.items):
            store(run, item, member(value, str(position)))


def _is_variable(node: Node) -> bool:
    while isinstance(node := bare(node), Member | Index):
        node = node.owner
    return isinstance(node, Name)


def _name(run: Interpreter, node: Name) -> Value:
    value = run.variables.get(run.file.binding(node) or node.name)
    return Value(code=Code(run.file, node)) if value is None or value is PLAIN else value


def _literal(run: Interpreter, node: Literal) -> Value:
    is_falsy = node.kind is LiteralKind.NULLISH or node.text in (
        ("",) if node.kind is LiteralKind.STRING else ("false", "0")
    )
    return Value(
        code=Code(run.file, node),
        text=node.text,
        is_constant=True,
        if_true=None if is_falsy else NO_PROOF,
        if_false=NO_PROOF if is_falsy else None,
    )


def _template(run: Interpreter, node: Template) -> Value:
    return composed(run.file, [(part, evaluate(run, part)) for part in node.parts])


def _member(run: Interpreter, node: Member) -> Value:
    owner = evaluate(run, node.owner)
    found = run.member(owner, node.name, node)
    if found is PLAIN and owner.fields and node.name not in owner.fields and not is_inert(owner):
        found = calls.through_getter(run, node, owner) or found
    return Value(code=Code(run.file, node)) if found is PLAIN else found


def _index(run: Interpreter, node: Index) -> Value:
    owner, key = evaluate(run, node.owner), evaluate(run, node.key)
    if is_inert(owner):
        # A key that finds something in the program's own table is one of that table's.
        return Value(code=Code(run.file, node), if_true=proving(key.taints, HARMLESS))
    return run.member(owner, ELEMENT, node)


def _unary(run: Interpreter, node: Unary) -> Value:
    operand = evaluate(run, node.operand)
    if node.operator in ("await", "yield"):
        return operand
    if node.operator == "!":
        return conditions.negated(operand)
    if node.operator == REST:
        return member(operand, ELEMENT)
    if operand.is_constant:
        return Value(text=node.operator + (operand.text or ""), is_constant=True)
    return flattened([operand], HARMLESS) if node.operator == "+" else PLAIN


def _binary(run: Interpreter, node: Binary) -> Value:
    operator = node.operator
    if operator == "+":
        return composed(run.file, [(part, evaluate(run, part)) for part in _summands(node)])
    if operator in ("&&", "||", "??"):
        return _logical(run, operator, evaluate(run, node.left), node.right)
    if operator in conditions.EQUALITIES:
        is_equal = _equality(run, node)
        return conditions.negated(is_equal) if operator.startswith("!") else is_equal
    left, right = evaluate(run, node.left), evaluate(run, node.right)
    if operator == "in" and is_inert(right):
        return conditions.answer(proving(left.taints, HARMLESS))
    if right.text in ("0", "-1") and not left.taints:
        return (
            conditions.negated(left)
            if operator in ("<", "<=")
            else conditions.answer(left.if_true, left.if_false)
        )
    return PLAIN


def _summands(node: Node) -> Iterator[Node]:
    if isinstance(node, Binary) and node.operator == "+":
        yield from _summands(node.left)
        yield from _summands(node.right)
    else:
        yield from node.parts if isinstance(node, Template) else (node,)


def _logical(run: Interpreter, operator: str, left: Value, right: Node) -> Value:
    if_true, if_false = conditions.outcomes(left)
    if operator == "&&":
        stops = Value(is_constant=True, if_true=None, if_false=if_false)
        return joined(run.branch(left, partial(evaluate, run, right), lambda: stops))
    truthy = replace(left, if_true=if_true, if_false=None)
    return joined(run.branch(left, lambda: truthy, partial(evaluate, run, right)))


def _equality(run: Interpreter, node: Binary) -> Value:
    right = evaluate(run, node.right)
    if isinstance(node.left, Unary) and node.left.operator == "typeof":
        return conditions.type_test(evaluate(run, node.left.operand), right.text)
    left = evaluate(run, node.left)
    if not _is_enum_member(node.left) and not _is_enum_member(node.right):
        run.events.vouched.update(conditions.held_against_others([left, right]))
    return conditions.equal(left, right)


def _is_enum_member(node: Node) -> bool:
    return isinstance(node, Member) and isinstance(node.owner, Name) and node.owner.name[:1].isupper()


def _conditional(run: Interpreter, node: Conditional) -> Value:
    sides = partial(evaluate, run, node.then), partial(evaluate, run, node.otherwise)
    return joined(run.branch(evaluate(run, node.test), *sides))


def _assign(run: Interpreter, node: Assign) -> Value:
    value = evaluate(run, node.value)
    if node.operator == "+=":
        value = composed(run.file, [(node.target, evaluate(run, node.target)), (node.value, value)])
    elif node.operator != "=":
        value = joined([evaluate(run, node.target), value])
    if isinstance(node.target, Member) and node.target.name == "body" and not is_inert(value):
        sinks.at_response(run, node, evaluate(run, node.target.owner), "body", [value])
    store(run, node.target, value)
    return value


def _object(run: Interpreter, node: Object) -> Value:
    return replace(_with_properties(run, node.properties), code=Code(run.file, node))


def _with_properties(run: Interpreter, properties: list[Property]) -> Value:
    fields: dict[str, Value] = {}
    spread: list[Taint] = []
    for each in properties:
        value = evaluate(run, each.value) if each.value else PLAIN
        if each.name == REST:
            spread += value.taints
            fields.update(value.fields)
        else:
            fields[each.name or ELEMENT] = value
    return bounded(Value(holding(spread).taints, fields, if_false=None))


def _array(run: Interpreter, node: Array) -> Value:
    items = [evaluate(run, item) for item in node.items]
    if all(item.is_constant for item in items):
        return Value(is_constant=bool(items), if_false=None)
    if len(items) > 16 or any(isinstance(item, Unary) and item.operator == REST for item in node.items):
        return listing(joined(items))
    return bounded(Value(fields={str(position): item for position, item in enumerate(items)}, if_false=None))


def _markup(run: Interpreter, node: Markup) -> Value:
    """JSX escapes what it is given, with one exception."""
    attributes = _with_properties(run, node.attributes)
    if inner := attributes.fields.get("dangerouslySetInnerHTML"):
        sinks.at_sink(run, node, _INNER_HTML, [inner])
    for child in node.children:
        evaluate(run, child)
    return PLAIN


def _function(run: Interpreter, node: Function) -> Value:
    return Value(closures=(Closure(run.file, node),), if_false=None)


def _sequence(run: Interpreter, node: Block) -> Value:
    return [NOTHING, *(evaluate(run, part) for part in node.statements)][-1]


_RULES: dict[type[Node], Callable[[Interpreter, Any], Value]] = {
    Name: _name,
    Literal: _literal,
    Template: _template,
    Member: _member,
    Index: _index,
    Call: lambda run, node: calls.evaluate(run, node),
    Unary: _unary,
    Binary: _binary,
    Conditional: _conditional,
    Assign: _assign,
    Cast: lambda run, node: evaluate(run, node.value),
    Object: _object,
    Array: _array,
    Markup: _markup,
    Block: _sequence,
    Function: _function,
}
