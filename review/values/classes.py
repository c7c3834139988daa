"""Classes: making one, and running its initialisers."""

from crossguard.resolver.body import (
    Class,
    Function,
)
from crossguard.review.values import bounds
from crossguard.review.values.expressions import is_blank
from crossguard.review.values.machine import Frame, Invocation, Machine
from crossguard.review.values.things import (
    ANYTHING,
    UNDEFINED,
    Atom,
    Closure,
    Constructor,
    Injected,
    Opaque,
    Scope,
    Site,
    Value,
    objects,
    one,
)

_NEW = "[new]"


def make_class(machine: Machine, node: Class, scope: Scope) -> Value:
    file, clock = machine.frame.file, machine.state.clock
    base = machine.evaluate(node.extends, scope) if node.extends else ()
    made = Constructor(clock, file, node, inner := Scope(clock, scope), base)
    inner.slots.update({node.name or "this": one(made), "this": one(made)})
    made.is_open = True
    for atom in base:
        is_outside = type(atom.thing) is Opaque
        inherited = (
            machine.domain.instance(atom, []) if is_outside else machine.member((atom,), "prototype", node)
        )
        made.prototype.proto += inherited or one(ANYTHING)
    made.prototype.slots["constructor"] = one(made)
    for member in node.members:
        if member.name and type(member.value) is Function and not member.value.is_arrow:
            holder = made if member.is_static else made.prototype
            is_setter = len(member.value.parameters) == 1 and file.source.data.startswith(
                b"set ", member.start
            )
            if member.value.body is not None and not is_setter:
                method = Closure(clock, file, member.value, inner)
                method.home, method.is_getter = made, member.is_getter
                holder.slots[_NEW if member.name == "constructor" else member.name] = one(method)
    for member in node.members:
        if member.is_static and member.name and member.name not in made.slots:
            made.slots[member.name] = machine.evaluate(member.value, inner) if member.value else UNDEFINED
    return one(made)


def initialise(machine: Machine, atom: Atom, this: Value, arguments: list[Value], site: Site) -> None:
    """Runs the field initialisers and the constructor of one class on a new object."""
    made = atom.thing
    if type(made) is not Constructor:
        machine.domain.call(Invocation(atom, this, arguments, site, is_new=True)) if type(
            made
        ) is Opaque else None
        return
    if (identity := (made.node, None)) in machine.run.running:
        return
    machine.run.spent += bounds.FIELD_BYTES * len(made.node.members)
    is_dear = machine.run.spent > (
        bounds.THRIFT_BYTES[1] if machine.is_serving else bounds.START_UP_THRIFT_BYTES
    )
    if is_dear and not arguments and made.file.path not in machine.focus:
        # With its fields left out it is an object of which anything may be read.
        for instance in objects(this):
            instance.is_open = True
        return
    machine.run.running.add(identity)
    own = made.prototype.slots.get(_NEW)
    for base in () if own else made.base:
        initialise(machine, base, this, arguments, site)
    outer, scope = machine.frame, Scope(machine.state.clock, made.scope)
    machine.frame = Frame(made.file, None, site, outer, machine.state.mark())
    scope.slots["this"] = this
    for member in made.node.members:
        is_method = type(member.value) is Function and not member.value.is_arrow
        if member.name and not member.is_static and not is_method and (member.value or member.type):
            value = machine.evaluate(member.value, scope) if member.value else ()
            if member.type and (not value or is_blank(value)):
                value = one(Injected(Site(made.file, member.type), scope))
            for instance in objects(this):
                instance.slots[member.name] = value
    machine.frame = outer
    if own:
        machine.call(own, this, arguments, site)
    machine.run.running.discard(identity)


def is_named_expression(closure: Closure) -> bool:
    """`function walk() {}` can call itself by name, which a method of that name cannot."""
    head = closure.file.source.data[closure.node.start : closure.node.start + 15]
    return b"function" in head and closure.scope.parent is not None
