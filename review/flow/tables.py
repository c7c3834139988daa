"""Which table a query is of."""

import re

from crossguard.resolver.body import Call, Member, Name, Node
from crossguard.review.flow.context import Context
from crossguard.review.libraries.rows import Row
from crossguard.review.values.machine import Invocation
from crossguard.review.values.things import (
    UNKNOWN,
    Constructor,
    Obj,
    Opaque,
    Value,
    argument,
    objects,
    one,
    slot,
)


class Table(str):
    """The state of a library's object for one table."""


def table_name(name: str) -> str:
    """One spelling for `OrderLine`, `order_lines` and `public.order_lines as o`."""
    word = re.sub(r"[^a-z0-9]", "", name.split(" ")[0].rpartition(".")[2].lower())
    word = re.sub(r"(?<=...)(model|entity|table|repository|repo|collection)$", "", word)
    return re.sub(r"ies$", "y", word).removesuffix("s") if not word.endswith("ss") else word


def table_of(value: Value, node: Node | None = None) -> str:
    for atom in value:
        thing = atom.thing
        while type(thing) is Obj and thing.proto:
            thing = thing.proto[0].thing
        if type(thing) is Constructor:
            return thing.node.name or ""
        if type(thing) is str or (type(thing) is Opaque and type(thing.state) is Table):
            return str(thing if type(thing) is str else thing.state)  # type: ignore[union-attr]
    return node.name if isinstance(node, Name | Member) else ""


def declared_table(row: Row, call: Invocation) -> Value:
    name = table_of(argument(call.arguments, 0), next(iter(getattr(call.site.node, "arguments", ())), None))
    return one(Opaque(row.returns, (), Table(name), is_object=True))


def named_table(row: Row, call: Invocation) -> str:
    node = call.site.node
    if row.table == "member":
        path = call.callee.thing.path if type(call.callee.thing) is Opaque else ()
        return path[-2] if len(path) > 1 else ""
    if row.table == "this":
        return table_of(
            call.this or (call.callee,), getattr(getattr(node, "callee", None), "owner", None)
        ) or table_of((call.callee,))
    nodes = node.arguments if type(node) is Call else []
    return table_of(argument(call.arguments, 0), nodes[0] if nodes else None) if row.table else ""


def model(context: Context, row: Row, call: Invocation) -> Value:
    """Mongoose's schema, whose `statics` become the model's own methods."""
    machine = context.machine
    if not row.returns:
        return one(machine.new_object(UNKNOWN, statics=one(machine.new_object())))
    made = machine.new_object(declared_table(row, call))
    for statics in objects(slot(argument(call.arguments, 1), "statics")):
        made.slots.update(statics.slots)
    return one(made)
