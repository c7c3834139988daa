"""Which calls a request need not enter: those that nothing of interest goes into, and repeats."""

from crossguard.review.values import bounds
from crossguard.review.values.machine import Interest, Machine
from crossguard.review.values.things import (
    SERVING,
    Closure,
    Labels,
    Obj,
    Value,
)


def is_idle(machine: Machine, closure: Closure, arguments: list[Value], interest: Interest) -> bool:
    """Whether a request may pass over this call, which nothing that it follows goes into."""
    node = closure.node
    if interest is Interest.UNTRUSTED or closure.scope.born >= SERVING or machine.frame.depth == 0:
        return False
    if any(type(atom.thing) is Closure for value in arguments for atom in value) or node in machine.passed:
        return False
    first, second = bounds.THRIFT_BYTES
    # What the handler itself does with a row comes last, after its lookups have spent the most.
    if machine.frame.depth == 1 and interest is not Interest.NONE:
        return machine.run.spent > 2 * second
    if closure.file.size(node) <= bounds.SMALL_BYTES or interest is Interest.CALLER:
        return machine.run.spent > (second if interest is Interest.CALLER else 2 * second)
    is_far = machine.frame.plain >= (1 if machine.domain.knows_caller() else bounds.PLAIN_DEPTH)
    return machine.run.spent > first or (interest is Interest.NONE and is_far)


def is_aside(machine: Machine, closure: Closure, values: list[Value]) -> bool:
    """Whether start-up code, which has done much already, may pass over this call."""
    if machine.run.spent <= bounds.START_UP_THRIFT_BYTES or closure.file.path in machine.focus:
        return False
    # What a file of routes calls for itself may well make its middleware.
    most = bounds.CHECK_BYTES if machine.frame.file.path in machine.focus else bounds.SMALL_BYTES
    is_small = closure.file.size(closure.node) <= most and closure.node.name != "constructor"
    things = [atom.thing for value in values for atom in value]
    return not is_small and not any(
        isinstance(thing, Obj) and (thing.role or type(thing) is Closure) for thing in things
    )


def reuse_key(
    machine: Machine, closure: Closure, this: Value, arguments: list[Value], labels: Labels
) -> tuple[object, ...] | None:
    """What a call shares with the earlier ones whose result will do for it."""
    run, node = machine.run, closure.node
    if not machine.is_serving or closure.scope.born >= SERVING:
        return None
    if any(type(atom.thing) is Closure for value in arguments for atom in value):
        return None
    count = run.counts[node] = run.counts.get(node, 0) + 1
    untrusted = machine.domain.matters(labels)
    is_often = count > bounds.PLAIN_RUNS and (not untrusted or run.spent > bounds.THRIFT_BYTES[0])
    if run.spent > bounds.THRIFT_BYTES[1] or (is_often and closure.file.size(node) > bounds.SMALL_BYTES):
        return node, untrusted
    return closure, this, machine.state.facts, *arguments
