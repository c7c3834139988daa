"""The columns that the objects of a query name: in its conditions, its data and what it selects."""

from collections.abc import Iterator

from crossguard.review.flow.conditions import is_id
from crossguard.review.flow.context import Context
from crossguard.review.flow.events import Column, Query
from crossguard.review.flow.facts import passed
from crossguard.review.flow.labels import Kind
from crossguard.review.flow.sql import EXCLUDED, column_before
from crossguard.review.flow.tables import table_of
from crossguard.review.values import bounds
from crossguard.review.values.things import (
    NONE,
    PRIMITIVES,
    SERVING,
    UNDEFINED,
    Atom,
    Obj,
    Opaque,
    Value,
    flattened,
    objects,
    shape_of,
    slot,
    strings,
    truth_of,
)

_OPERATORS = frozenset(
    {"AND", "OR", "NOT", "equals", "in", "notIn", "not", "some", "every", "none", "is", "isNot", "contains"}
    | {"startsWith", "has", "hasSome", "gt", "gte", "lt", "lte", "operator", "where", "mode", "connect"}
    | {"set", "create", "increment"}
)


_PROJECTIONS = ("select", "columns", "attributes", "projection", "fields", "omit")


class Conditions(tuple[Column, ...]):
    """The state of what `eq(column, value)` gives."""


def columns(context: Context, value: Value, name: str = "", way: tuple[Obj, ...] = ()) -> Iterator[Column]:
    for atom in _overridden(value) if is_id(name.rpartition(".")[2]) else value:
        thing = atom.thing
        if type(thing) is Obj and (thing.slots or thing.proto):
            # What start-up code made holds nothing of the request, and may be a whole application.
            if thing in way or len(way) > (bounds.CONTENT_DEPTH + 1 if thing.born >= SERVING else 1):
                continue
            for key, held in thing.slots.items():
                # Prisma's `teamId_userId: { teamId, userId }` is those two columns.
                is_compound = "_" in key and any(set(key.split("_")) == o.slots.keys() for o in objects(held))
                is_operator = key in _OPERATORS or key[:1] in "$[" or thing.is_array or is_compound
                inner = tuple(Atom(a.thing, a.labels, a.facts | atom.facts) for a in held)
                own_name = name if is_operator else f"{name}.{key}".lstrip(".")
                is_negated = key in ("not", "notIn", "$ne", "$nin") and bool(name)
                yield from columns(context, inner, own_name + EXCLUDED * is_negated, (*way, thing))
            bases = tuple(base for base in thing.proto if base.labels)
            # `const { ownerId, ...rest } = body` has taken that column away from the caller.
            taken = [key for key, held in thing.slots.items() if bases and held == UNDEFINED]
            yield from (Column(key, NONE, ("undefined",)) for key in taken)
            for column in columns(context, bases, name, (*way, thing)):
                yield from (own for own in _members(column) if own.name not in thing.slots)
        elif type(thing) is Opaque and type(thing.state) is Conditions:
            yield from thing.state
        elif labels := frozenset(label for label in context.labels((atom,)) if label.kind <= Kind.MESSAGE):
            changes = context.changes(atom.labels) if not name and len(way) < bounds.CONTENT_DEPTH else {}
            for key, held in changes.items():
                is_taken = held == UNDEFINED
                yield from (
                    [Column(key, NONE, ("undefined",))] if is_taken else columns(context, held, key, way)
                )
            in_sql = (
                {label: found for label in labels if (found := column_before(label.lead)[0])}
                if not name
                else {}
            )
            yield from (Column(found, frozenset({label})) for label, found in in_sql.items())
            if rest := labels.difference(in_sql):
                found_ = (
                    _members(Column(name, rest)) if not name else [Column(name, rest, (), _is_granted(atom))]
                )
                yield from (column for column in found_ if column.name not in changes)
        elif name and thing is not None:
            yield Column(name, NONE, (shape_of(thing),) if type(thing) in PRIMITIVES and thing != "" else ())


def _overridden(value: Value) -> Value:
    """In `{ userId: me.id, ...body }` the caller decides which of the two it is."""
    chosen = (label for atom in value if not _is_granted(atom) for label in atom.labels)
    if not any(label.kind is Kind.INPUT and not (label.splice or label.doubt) for label in chosen):
        return value
    return tuple(atom for atom in value if {label.kind for label in atom.labels} != {Kind.IDENTITY})


def _members(column: Column) -> Iterator[Column]:
    """An object that a schema has described is its fields."""
    for label in column.labels:
        for name in label.shape.fields or () if label.shape else ():
            yield Column(name, frozenset(filter(None, [label.member(name)])))
        yield from (
            Column(name, NONE, ("undefined",)) for name in sorted(label.shape.omitted if label.shape else ())
        )
        if not (label.shape and label.shape.fields and not label.shape.is_open):
            yield Column(column.name, frozenset({label}))


def project(query: Query, options: Value) -> None:
    chosen = next(filter(None, (slot(options, name) for name in _PROJECTIONS)), ())
    if chosen:
        pairs = (pair for owner in objects(chosen) for pair in owner.slots.items())
        names = {name for name, held in pairs if truth_of(held[0].thing) is not False}
        query.selected = names | {text for value in flattened([chosen]) for text in strings(value)}
        query.selected = set() if slot(options, "omit") else query.selected
    query.included |= set(_included(options, "", bounds.CONTENT_DEPTH))


def members_loaded(context: Context, options: Value, way: str, depth: int) -> Iterator[Column]:
    """`include: { members: { where: { userId } } }` asks whether the caller is one of them."""
    for key in ("include", "with", "select") if depth else ():
        for name, held in (pair for owner in objects(slot(options, key)) for pair in owner.slots.items()):
            for column in columns(context, slot(held, "where"), way + name):
                if any(label.kind is Kind.IDENTITY for label in column.labels):
                    yield column
            yield from members_loaded(context, held, f"{way}{name}.", depth - 1)


def _included(options: Value, way: str, depth: int) -> Iterator[str]:
    for key in ("include", "with", "select") if depth else ():
        for name, held in (pair for owner in objects(slot(options, key)) for pair in owner.slots.items()):
            is_limited = any(slot(held, limit) for limit in ("select", "columns", "omit", "attributes"))
            if name.isdecimal():
                # Sequelize lists models.
                yield from [] if is_limited else filter(None, [table_of(slot(held, "model") or held)])
            elif (held[0].thing is True and key != "select") or (objects(held) and not is_limited):
                yield way + name
            yield from _included(held, f"{way}{name}.", depth - 1)


def _is_granted(atom: Atom) -> bool:
    return any(test.is_privilege and test.is_firm for test in passed(atom.facts))
