"""Finds what a library row means by a place in a call: `0`, `-1.where`, `*` or `0.where|0`."""

from crossguard.review.values.things import Value, objects, slot, with_facts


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


def _part(value: Value, name: str) -> Value:
    """`*` is any element."""
    if name != "*":
        return slot(value, name)
    return tuple(atom for owner in objects(value) for held in owner.slots.values() for atom in held)
