"""`then`, `catch` and `finally`. A promise stands for its value."""

from crossguard.resolver.body import Node
from crossguard.review.values.machine import Catch, Machine
from crossguard.review.values.things import (
    UNDEFINED,
    UNKNOWN,
    Scope,
    Site,
    Value,
    argument,
    awaited,
    closures,
    with_facts,
)


def promise_method(machine: Machine, owner: Value, name: str, arguments: list[Value], site: Site) -> Value:
    state, value, callback = machine.state, awaited(owner), argument(arguments, 0)
    if name == "then":
        return machine.call(callback, UNDEFINED, [value], site) if callback is not UNDEFINED else value
    if name == "finally" or not closures(callback):
        return value
    mark = state.mark()
    machine.domain.caught(site.node)
    instead = machine.call(callback, UNDEFINED, [UNKNOWN], site)
    instead = with_facts(awaited(instead), state.facts - mark.facts) if state.is_alive else ()
    state.rewind(mark)
    return state.union([value, instead])


def catching(machine: Machine, promise: Node, scope: Scope, then: Value, handler: Value, site: Site) -> Value:
    """`promise.then(then, handler)` is a `try`: a check that throws in it no longer ends the request."""
    state = machine.state
    machine.run.catches.append(catch := Catch(state.mark(), promise_in=machine.frame))
    value = awaited(machine.evaluate(promise, scope))
    machine.run.catches.pop()
    if state.is_alive:
        value = promise_method(machine, value, "then", [then], site)
    if not catch.paths:
        return promise_method(machine, value, "catch", [handler], site) or UNKNOWN
    results = [(value, state.facts)] if state.is_alive else []
    paths = machine.enter_handler(catch, site.node)
    instead = machine.call(handler, UNDEFINED, [state.union([UNKNOWN, *catch.values])], site)
    results += [(awaited(instead), state.facts)] if state.is_alive else []
    state.meet(catch.mark, paths)
    return state.union([with_facts(result, facts - state.facts) for result, facts in results]) or UNKNOWN


def waiting(machine: Machine, operand: Node, scope: Scope) -> Value:
    """In `save(await check()).catch(handler)` the check throws before there is a promise to catch it."""
    catches, outer = machine.run.catches, []
    while catches and catches[-1].promise_in is machine.frame:
        outer.append(catches.pop())
    value = machine.evaluate(operand, scope)
    catches += outer[::-1]
    return awaited(value)
