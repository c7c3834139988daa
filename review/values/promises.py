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


def catching(machine: Machine, promise: Node, scope: Scope, arguments: list[Value], site: Site) -> Value:
    """`promise.catch(handler)` is a `try`: a check that throws in the promise no longer ends the request."""
    state, handler = machine.state, argument(arguments, 0)
    if not closures(handler):
        return awaited(machine.evaluate(promise, scope)) or UNKNOWN
    machine.run.catches.append(catch := Catch(state.mark()))
    value = awaited(machine.evaluate(promise, scope))
    machine.run.catches.pop()
    if not catch.paths:
        return promise_method(machine, value, "catch", arguments, site) or UNKNOWN
    results = [(value, state.facts)] if state.is_alive else []
    paths = machine.enter_handler(catch, site.node)
    instead = machine.call(handler, UNDEFINED, [state.union([UNKNOWN, *catch.values])], site)
    results += [(awaited(instead), state.facts)] if state.is_alive else []
    state.meet(catch.mark, paths)
    return state.union([with_facts(result, facts - state.facts) for result, facts in results]) or UNKNOWN
