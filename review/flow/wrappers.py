"""Tells a route's handler from the wrappers around it."""

from crossguard.resolver.body import Name
from crossguard.review.values.machine import Frame, Machine
from crossguard.review.values.things import (
    SERVING,
    Site,
)


def is_wrapped(machine: Machine, frame: Frame, outer: Site | None) -> bool:
    """Whether a wrapper is calling the function that start-up code gave it."""
    closure, caller = frame.closure, frame.parent and frame.parent.closure
    if closure is None or closure.born >= SERVING or closure.node not in machine.passed or not caller:
        return False
    is_inside = (
        outer is not None
        and caller.file is outer.file
        and outer.node.start <= caller.node.start < outer.node.end
    )
    is_smaller = (
        outer is not None
        and outer.node in machine.passed
        and closure.file.size(closure.node) < outer.file.size(outer.node)
    )
    return (
        is_inside
        and not is_smaller
        and frame.call is not None
        and type(getattr(frame.call.node, "callee", None)) is Name
    )
