"""The two ends of a call: the scope that its parameters make, and the value that its exits give."""

from crossguard.resolver.body import ELEMENT, Function
from crossguard.review.values.classes import is_named_expression
from crossguard.review.values.expressions import is_blank
from crossguard.review.values.machine import Frame
from crossguard.review.values.statements import Statements
from crossguard.review.values.things import (
    UNDEFINED,
    UNKNOWN,
    Closure,
    Injected,
    Scope,
    Value,
    awaited,
    objects,
    one,
    with_facts,
)

BASE = "[base]"
"""The variable that holds a method's base class."""


def opened_scope(machine: Statements, closure: Closure, this: Value, arguments: list[Value]) -> Scope:
    node, scope = closure.node, Scope(machine.state.clock, closure.scope)
    if not node.is_arrow:
        scope.slots["this"] = this if this is not UNDEFINED else UNKNOWN
        if closure.home is not None:
            scope.slots[BASE] = closure.home.base
            scope.slots["super"] = closure.home.prototype.proto or UNKNOWN
        elif node.name and not closure.is_getter and is_named_expression(closure):
            scope.slots[node.name] = one(closure)
        if not node.parameters:
            scope.slots["arguments"] = machine.new_array(arguments)
    for position, parameter in enumerate(node.parameters):
        if parameter.is_rest:
            value = machine.new_array(arguments[position:])
        else:
            value = arguments[position] if position < len(arguments) else UNDEFINED
            if parameter.default is not None:
                value = machine.defaulted(value, parameter.default, scope)
        if parameter.type is not None and is_blank(value):
            is_lazy = (
                node.name == "constructor" and len(parameter.bindings) == 1 and not parameter.bindings[0].path
            )
            injected = one(Injected(machine.site(parameter.type), scope))
            value = injected if is_lazy else machine.typed(value, parameter.type, scope)
        machine.bind(parameter, value, scope)
        for instance in objects(this) if parameter.is_field else ():
            instance.slots[parameter.bindings[0].name] = value
    return scope


def result_of(machine: Statements, frame: Frame, node: Function) -> Value:
    state, exits = machine.state, frame.exits
    if not exits:
        result = UNDEFINED
    else:
        if state.is_alive:
            exits.append((state.capture(frame.mark), UNDEFINED))
        state.rewind(frame.mark)
        state.merge(frame.mark, [path for path, _ in exits])
        # What the merge inferred from one way alone must stay with that way's value too.
        shared = state.facts.intersection(*[path.facts for path, _ in exits])
        result = state.union([with_facts(value, path.facts - shared) for path, value in exits])
    state.settle(frame.mark)
    if frame.yielded:
        result = machine.new_array([])
        objects(result)[0].slots[ELEMENT] = frame.yielded
    if node.returns is not None and frame.closure and is_blank(result):
        return machine.typed(awaited(result), node.returns, frame.closure.scope)
    return result or UNKNOWN
