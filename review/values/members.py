"""Reads and writes the members of a value."""

from crossguard.resolver.body import ELEMENT, Member, Name, Node
from crossguard.review.values import bounds
from crossguard.review.values.machine import Machine
from crossguard.review.values.modules import Modules
from crossguard.review.values.things import (
    NONE,
    NUMBER,
    POSITIVE,
    SERVING,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Closure,
    Constructor,
    Filtered,
    Injected,
    Namespace,
    Obj,
    Opaque,
    Text,
    Value,
    blurred,
    items,
    labels_in,
    objects,
    one,
    own_labels,
    shape_of,
    with_facts,
)

KEYS = "[keys]"
"""The slot for data that was used as a key."""


def read_member(machine: Machine, modules: Modules, owner: Value, name: str, node: Node) -> Value:
    found = []
    if len(owner) > 1 and _is_too_wide(machine, owner):
        return blurred(labels_in(owner))
    if owner == UNDEFINED and _is_optional(machine, node):
        return UNDEFINED
    for atom in owner:
        value = _of_atom(machine, modules, atom, name, node, (atom,), bounds.TYPE_DEPTH)
        # Nothing is learnt from a member of what was never seen to be given a value.
        value = value or (UNDEFINED if atom.thing is not None or len(owner) > 1 or atom.facts else UNKNOWN)
        found.append(with_facts(value, atom.facts) if atom.facts else value)
    return found[0] if len(found) == 1 else machine.state.union(found) or UNKNOWN


def _is_optional(machine: Machine, node: Node) -> bool:
    """`options?.isPublic`, of a variable."""
    if type(node) is not Member or type(node.owner) is not Name:
        return False
    return b"?." in machine.frame.file.source.data[node.owner.end : node.end]


def _is_too_wide(machine: Machine, owner: Value) -> bool:
    """Code that walks a tree by unknown keys comes to hold all of it, however small the code."""
    machine.state.work += len(owner) - 1
    if (
        len(owner) <= bounds.ALTERNATIVES
        or machine.run.spent + bounds.JOIN_BYTES * machine.state.work < bounds.WIDE_BYTES
    ):
        return False
    machine.domain.lost(labels_in(owner), "it reaches too many objects")
    return True


def resolved(machine: Machine, value: Value) -> Value:
    """With each `Injected` replaced by its instance."""
    if not any(type(atom.thing) is Injected for atom in value):
        return value
    return machine.state.union([_instance(machine, atom) for atom in value])


def _instance(machine: Machine, atom: Atom) -> Value:
    thing = atom.thing
    if type(thing) is not Injected:
        return (atom,)
    return machine.instance(thing.site.node, thing.site.file, thing.scope) or UNKNOWN  # type: ignore[arg-type]


def _of_atom(
    machine: Machine, modules: Modules, atom: Atom, name: str, node: Node, holder: Value, depth: int
) -> Value:
    """Empty if the member is absent."""
    thing = atom.thing
    if isinstance(thing, Obj):
        if (value := thing.slots.get(name)) is not None:
            return _held(machine, thing, value, holder, node)
        if thing.is_array and name == "length":
            known = items(thing) if thing.born >= SERVING or not machine.is_serving else None
            return (
                one(float(len(known)))
                if known and type(thing.role) is not Filtered
                else _length(machine, thing)
            )
        if name == "prototype" and type(thing) is not Obj:
            if type(thing) is Constructor:
                return one(thing.prototype)
            return thing.slots.setdefault(name, one(Obj(thing.born)))
        found = [thing.slots.get(ELEMENT, ())] if not thing.is_array or name.isdecimal() else []
        if found and not thing.is_array and not thing.role and own_labels(found[0]):
            # It was put there under a key that is not known, which may never be this one.
            found = [
                tuple(Atom(a.thing, frozenset(x.blurred() for x in a.labels), a.facts) for a in found[0])
            ]
        elif found and thing.is_array and own_labels(found[0]):
            found = [tuple(Atom(a.thing, frozenset(x.at(name) for x in a.labels), a.facts) for a in found[0])]
        for base in thing.proto if depth else ():
            found.append(
                with_facts(_of_atom(machine, modules, base, name, node, holder, depth - 1), base.facts)
            )
        value = machine.state.union(found) if any(found) else ()
        if len(thing.proto) > 1 and own_labels(value):
            value = tuple(UNDEFINED[0] if _is_nameless(found) else found for found in value)
        return value or (UNKNOWN if thing.is_open or (type(thing) is not Obj and name == "name") else ())
    if type(thing) is Opaque or type(thing) is Text:
        return machine.domain.member(atom, name, node, holder)
    if type(thing) is Namespace:
        return modules.exported(thing.path, name, node)
    if type(thing) is Injected:
        return read_member(machine, modules, _instance(machine, atom), name, node)
    if type(thing) is str:
        return one(float(len(thing))) if name == "length" else UNKNOWN
    return () if thing is None or thing is False else UNKNOWN


def is_unlisted(atom: Atom) -> bool:
    """It is a member of a library's object, of which nothing is known."""
    return type(atom.thing) is Opaque and bool(atom.thing.type and atom.thing.path) and not atom.labels


def _is_nameless(atom: Atom) -> bool:
    return type(atom.thing) is Opaque and bool(atom.thing.path) and not atom.labels


def _length(machine: Machine, array: Obj) -> Value:
    """`if (!rows.length)` is a test of the rows."""
    held = [atom for value in array.slots.values() for atom in value]
    if not held:
        return one(NUMBER)
    facts = machine.state.joined([atom.facts for atom in held])
    labels = machine.domain.computed([tuple(held)])
    if type(array.role) is Filtered:
        return Atom(POSITIVE, labels, machine.domain.of_some(facts, tuple(held))), Atom(
            0.0, NONE, array.role.if_empty
        )
    return Atom(NUMBER, labels, facts), Atom(0.0)


def _held(machine: Machine, owner: Obj, value: Value, holder: Value, node: Node) -> Value:
    first = value[0].thing if value else None
    if type(first) is Closure:
        return machine.call(value, holder, [], machine.site(node)) if first.is_getter else value
    if type(first) is Injected:
        return resolved(machine, value)
    if (
        owner.is_open
        and owner.born < SERVING
        and len(value) == 1
        and type(first) in (bool, float, type(None))
    ):
        return (*value, *UNKNOWN)
    return value


def read_elements(machine: Machine, modules: Modules, owner: Value, node: Node) -> Value:
    found: list[Value] = []
    if _is_too_wide(machine, owner):
        return blurred(labels_in(owner))
    for atom in resolved(machine, owner):
        thing = atom.thing
        held: list[Value] = []
        if isinstance(thing, Obj):
            held = [resolved(machine, value) for name, value in thing.slots.items() if name != KEYS]
            opaque = tuple(base for base in thing.proto if type(base.thing) is Opaque and base.labels)
            held += [read_elements(machine, modules, opaque, node)] if opaque else []
            held += [UNKNOWN] if thing.is_open else []
        elif type(thing) is Namespace:
            held = [modules.exported(thing.path, name, node) for name in modules.exported_names(thing.path)]
        elif thing is not None:
            held = [machine.domain.member(atom, ELEMENT, node, (atom,))]
        machine.state.work += sum(map(len, held))
        found += [with_facts(value, atom.facts) for value in held]
    return machine.state.union(found) if found else ()


def keys_of(key: Value) -> list[str]:
    """Empty unless every alternative is a constant."""
    things = [atom.thing for atom in key if atom.thing is not None]
    names = [thing.sample if type(thing) is Text else shape_of(thing) for thing in things]
    return [name for name in names if name] if all(name and "\0" not in name for name in names) else []


def indexed(machine: Machine, owner: Value, key: Value, node: Node) -> Value:
    if names := keys_of(key):
        return machine.state.union([machine.member(owner, name, node) for name in names])
    return machine.domain.index(owner, key, machine.elements(owner, node), node)


def assign_member(machine: Machine, owner: Value, key: Value, value: Value, node: Node) -> None:
    names = keys_of(key)
    machine.domain.assign(owner, names[0] if names else None, key, value, node)
    targets = [atom.thing for atom in owner if isinstance(atom.thing, Obj)]
    state = machine.state
    # Code that walks a tree by unknown keys would otherwise write to every object in it.
    for target in targets if names or len(targets) <= bounds.ALTERNATIVES else targets[:1]:
        if len(names) == 1 and len(targets) == 1:
            state.write(target, names[0], value)
            continue
        for name in names or [ELEMENT]:
            state.add(target, name, value)
        if not names and own_labels(key):
            state.add(target, KEYS, key)


def spread_into(machine: Machine, target: Obj, value: Value, node: Node) -> None:
    """`{ ...value }` and `Object.assign(target, value)`."""
    state = machine.state
    sources = resolved(machine, value)
    is_certain = len(sources) == 1
    for atom in sources:
        thing = atom.thing
        if isinstance(thing, Obj):
            for name, held in list(thing.slots.items()):
                is_missed = name not in target.slots and any(name not in o.slots for o in objects(sources))
                own = with_facts(held, atom.facts) + (UNDEFINED if is_missed and name[0] != "[" else ())
                (state.write if is_certain else state.add)(target, name, own)
        for base in thing.proto if isinstance(thing, Obj) else (atom,):
            if type(base.thing) in (Opaque, Namespace, Obj) and base not in target.proto:
                # `{ ownerId, ...body }` lets the body name the owner.
                own_names = thing.slots if isinstance(thing, Obj) else {}
                for name in [name for name in target.slots if base.labels and name not in own_names]:
                    given = tuple(a for a in machine.member((base,), name, node) if a.labels)
                    state.add(target, name, given)
                if base.thing is not target and len(target.proto) < bounds.ALTERNATIVES:
                    target.proto = (*target.proto, base)
