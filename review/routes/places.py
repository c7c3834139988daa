"""Finds what a library row means by a place in a call: `0`, `-1.where`, `*` or `0.where|0`."""

from crossguard.review.libraries.rows import Row
from crossguard.review.values.things import PRIMITIVES, Value, flattened, objects, shape_of, slot, with_facts


def at(arguments: list[Value], place: str) -> list[Value]:
    """Empty if nothing is there. Of places parted by `|`, the first that holds something counts."""
    for choice in place.split("|"):
        position, *names = choice.split(".")
        if position == "*":
            found = list(arguments)
        else:
            index = int(position)
            found = [arguments[index]] if -len(arguments) <= index < len(arguments) else []
        for name in names:
            found = [
                tuple(a for atom in value for a in with_facts(_part((atom,), name), atom.facts))
                for value in found
            ]
        if found := [value for value in found if value]:
            return found
    return []


def is_optional(row: Row, arguments: list[Value]) -> bool:
    """Whether a guard is told to let anonymous callers through, on any way."""
    return any(
        type(atom.thing) in PRIMITIVES and shape_of(atom.thing) in constants.split()
        for place, constants in row.optional.items()
        for value in flattened(at(arguments, place))
        for atom in value
    )


def _part(value: Value, name: str) -> Value:
    """`*` is any element."""
    if name != "*":
        return slot(value, name)
    return tuple(atom for owner in objects(value) for held in owner.slots.values() for atom in held)
