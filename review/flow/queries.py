"""Reads the table, the conditions and the data out of a query, whichever library it is made with."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from crossguard.resolver.body import ELEMENT, Call, Node
from crossguard.review.flow import safety
from crossguard.review.flow.columns import Conditions, columns, members_loaded, project
from crossguard.review.flow.conditions import assume, is_self, query_ties
from crossguard.review.flow.context import Context
from crossguard.review.flow.events import Column, Query
from crossguard.review.flow.facts import passed
from crossguard.review.flow.labels import BEARER, ME, Kind, Label, is_secret_name
from crossguard.review.flow.sql import column_before, placeholders, read_statement
from crossguard.review.flow.tables import Table, named_table, table_name
from crossguard.review.libraries.rows import Row
from crossguard.review.routes.places import at
from crossguard.review.values import bounds
from crossguard.review.values.machine import Invocation
from crossguard.review.values.things import (
    HOLE,
    NONE,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Labels,
    Opaque,
    Text,
    Value,
    argument,
    closures,
    flattened,
    objects,
    one,
    own_labels,
    shape_of,
    slot,
    string,
    strings,
)

PLAIN = Row()
_WRITES = ("create", "update", "upsert", "delete")


def _where(context: Context, row: Row, call: Invocation) -> Iterator[Column]:
    for place in row.where:
        if place == "*":
            yield from _comparison(context, call)
            continue
        for choice in place.split("|"):
            name, _, plain = choice.rpartition("=")
            if found := at(call.arguments, plain):
                value = _called(context, found[0], call)
                yield from columns(
                    context, value, "" if any(not o.is_array for o in objects(value)) else name
                )
                break


def _called(context: Context, value: Value, call: Invocation) -> Value:
    """Drizzle's `where: (table, { eq }) => eq(table.id, id)`."""
    if not closures(value):
        return value
    tools = [one(Opaque("DrizzleTable", (), Table(""))), one(Opaque("Drizzle"))]
    return context.machine.call(value, UNDEFINED, tools, call.site)


def _comparison(context: Context, call: Invocation) -> Iterator[Column]:
    """`where("a", "=", x)`, `where("a = :x", { x })`, `where({ a: x })` or `where(eq(a, x))`."""
    first, rest = argument(call.arguments, 0), call.arguments[1:]
    text = max((shape_of(atom.thing) for atom in first), key=len)
    if closures(first) or not text.strip(HOLE):
        builder = call.this if type(call.this[0].thing) is Opaque and call.this[0].thing.type else UNKNOWN
        for value in call.arguments:
            given = context.machine.call(value, builder, [builder], call.site) if closures(value) else value
            yield from (
                c
                for c in columns(context, given)
                if not any(x.kind is Kind.ROW and x.query is _query(call.this) for x in c.labels)
            )
    elif " " in text.strip() or "=" in text:
        yield from (column for column, _ in _bound(context, first, rest))
    elif rest:
        yield from columns(context, rest[-1], text.rpartition(".")[2])


def condition(context: Context, call: Invocation) -> Value:
    first = argument(call.arguments, 0)[0].thing
    is_column = (
        type(first) is Opaque
        and bool(first.path)
        and len(call.arguments) == 2
        and type(first.state) is not Conditions
    )
    if is_column and not context.labels(call.arguments[0]):
        assert type(first) is Opaque
        table = f"{table_name(first.state)}." if type(first.state) is Table and first.state else ""
        found = columns(context, call.arguments[1], table + first.path[-1])
    else:
        found = (column for value in call.arguments for column in columns(context, value))
    own = Conditions(found)
    return one(Opaque("", (), own, is_object=True), NONE.union(*[column.labels for column in own]))


def _begin(context: Context, table: str, operation: str, node: Node) -> Query:
    events = context.events
    query = Query(len(events.queries), table_name(table), operation, context.spot(node))
    if context.machine.is_serving and context.machine.state.is_alive:
        events.queries.append(query)
    return query


def _query(value: Value) -> Query | None:
    return next(
        (a.thing.state for a in value if type(a.thing) is Opaque and type(a.thing.state) is Query), None
    )


def _result(context: Context, query: Query, type_: str, node: Node, *, throws: bool = False) -> Value:
    """A row that is found by a secret which the caller presents, or by their identity alone, is theirs."""
    is_write = query.operation in _WRITES
    if is_write:
        context.act(node, is_weighty=True)
    query.ties = None
    query.facts, query.end = context.machine.state.facts, context.spot(node)
    picks = [(column, label) for column in query.conditions for label in column.labels]
    label = Label(Kind.ROW, query.key, query.spot, query=query)
    presented = [
        x for column, x in picks if x.kind is Kind.INPUT and (x.is_credential or is_secret_name(column.name))
    ]
    known = [x.key[:1] for _, x in picks if x.kind is Kind.IDENTITY]
    query.is_lookup = bool(presented) and not known
    query.is_self = query.is_lookup or any(is_self(x) for _, x in picks)
    context.events.secrets |= {
        (query.table, c.name) for c, x in picks if x in presented and is_secret_name(c.name)
    }
    if query.is_lookup or query_ties(query) == {ME}:
        is_me = any(x.is_credential for x in presented) or ME in known
        label = replace(label, kind=Kind.IDENTITY, key=(*(ME if is_me else BEARER), f"#{query.table}"))
    atom = Atom(Opaque(type_, (), query), frozenset({label}))
    if throws:
        context.machine.state.learn(facts := assume(context, atom, True, node))
        context.acted_on(passed(facts), context.spot(node), is_refusal=True)
    return (atom,)


def run_query(context: Context, row: Row, call: Invocation) -> Value:
    """One call that holds the whole query."""
    query = _begin(context, named_table(row, call), row.query or "read", call.site.node)
    query.is_count = row.kind == "count"
    query.selected = set() if row.kind == "counted" else None
    _extend(context, query, row, call)
    for read in _rows_in(query)[:1] if row.kind == "save" else ():
        query.operation, query.conditions = (
            "update",
            [*read.conditions, Column("id", _labels_of(read, query))],
        )
        query.data, read.assigned = query.data + read.assigned, []
    for options in at(call.arguments, row.select) if row.select else ():
        project(query, options)
        query.conditions += members_loaded(context, options, "", bounds.CONTENT_DEPTH)
    return _result(context, query, row.returns, call.site.node, throws=row.throws)


def _rows_in(query: Query) -> list[Query]:
    """The queries that read the whole rows which this one writes."""
    whole = (x for column in query.data if not column.name for x in column.labels if x.query and not x.field)
    return sorted({label.query for label in whole}, key=lambda read: read.number)


def _labels_of(read: Query, query: Query) -> Labels:
    return frozenset(x for column in query.data if not column.name for x in column.labels if x.query is read)


def write_row(context: Context, name: str, call: Invocation) -> Value:
    """`row.update(data)` or `row.remove()`, on a row that was read before. Empty for any other call."""
    row = context.catalogue.row("Record", (name,))
    reads = (
        label.query for label in own_labels(call.this) if label.query and not (label.field or label.doubt)
    )
    read = min(reads, key=lambda query: query.number, default=None)
    receiver = getattr(getattr(call.site.node, "callee", None), "owner", None)
    is_builder = any(
        type(atom.thing) is Opaque and atom.thing.type.endswith(("Builder", "SupabaseQuery"))
        for atom in call.this
    )
    if row is None or read is None or is_builder or type(receiver) is Call:
        return ()
    query = _begin(context, read.table, row.query or "update", call.site.node)
    query.table, query.conditions = read.table, [*read.conditions, Column("id", own_labels(call.this))]
    query.data, read.assigned = read.assigned, []
    _extend(context, query, row, call)
    _result(context, query, "", call.site.node)
    return call.this


def build(context: Context, row: Row, call: Invocation) -> Value:
    """One call of a chain."""
    receiver = call.callee.thing
    query = _query(call.this) or _begin(context, "", row.query or "list", call.site.node)
    query.table = query.table or table_name(named_table(row, call))
    query.operation = row.query or (
        "read" if row.kind == "one" and query.operation == "list" else query.operation
    )
    query.is_policed |= row.kind == "policed"
    _extend(context, query, row, call)
    if row.query in _WRITES or (row.select and query.operation in _WRITES):
        # It gives a count, unless it is told to give rows back.
        query.selected = set() if row.query or call.arguments else None
    if row.select and call.arguments:
        names = [
            word
            for value in flattened(call.arguments)
            for text in strings(value)
            for word in re.findall(r"(?<![\w-])[\w*]+", text)
        ]
        names += [name for owner in objects(call.arguments[0]) if not owner.is_array for name in owner.slots]
        query.selected = None if "*" in names else {*(query.selected or ()), *names}
    for position, callback in enumerate(call.arguments if row.calls else ()):
        if closures(callback):
            context.machine.call(callback, call.this, [call.this, *call.arguments[position + 1 :]], call.site)
    own = receiver.type if type(receiver) is Opaque else ""
    return _result(context, query, row.returns or own, call.site.node, throws=row.throws)


def _extend(context: Context, query: Query, row: Row, call: Invocation) -> None:
    query.conditions += [
        column._replace(name=column.name.removeprefix(f"{query.table}."))
        for column in _where(context, row, call)
        if column.labels or row.kind != "join"
    ]
    for value in (value for place in row.data for value in at(call.arguments, place)):
        name = string(value) if len(call.arguments) > 1 else None
        query.data += columns(context, call.arguments[1], name) if name else columns(context, value)
        _limited(query, call)


def _limited(query: Query, call: Invocation) -> None:
    """Sequelize's `update(data, { fields })`."""
    if names := [
        text for value in flattened([slot(argument(call.arguments, 1), "fields")]) for text in strings(value)
    ]:
        query.data = [
            column._replace(name=name) for column in query.data for name in names if column.name in ("", name)
        ]


def _bound(context: Context, text: Value, parameters: list[Value]) -> Iterator[tuple[Column, bool]]:
    """Each value in a piece of SQL with its column, and whether it is data rather than a condition."""
    shape = max((shape_of(atom.thing) for atom in text), key=len)
    pairs = [(label.lead, frozenset({label})) for label in context.labels(text) if label.kind <= Kind.MESSAGE]
    holders = [owner for value in parameters for owner in objects(value)]
    holders += [
        o
        for owner in holders
        for name in ("replacements", "bind", "values", "query_params")
        for o in objects(owner.slots.get(name, ()))
    ]
    for lead, name in placeholders(shape):
        found = [owner.slots[name] for owner in holders if name in owner.slots]
        if not found and name.isdecimal() and not any(owner.is_array for owner in holders):
            found = parameters[int(name) : int(name) + 1]
        found = found or [owner.slots[ELEMENT] for owner in holders if ELEMENT in owner.slots]
        pairs.append((lead, frozenset(x for x in context.labels(*found) if x.kind <= Kind.MESSAGE)))
    for lead, labels in pairs:
        name, is_data = column_before(lead)
        if labels:
            yield Column(name or ("?" if not is_data else ""), labels), is_data


def _inserted(name: str, names: tuple[str, ...]) -> str:
    """A value in `VALUES (…)` has its position for a name."""
    return (
        name
        if not name.isdecimal() and name
        else names[int(name)]
        if name and int(name) < len(names)
        else "?"
    )


def run_sql(context: Context, row: Row, call: Invocation, text: Value, parameters: list[Value]) -> Value:
    shape = max((shape_of(atom.thing) for atom in text), key=len)
    statement = read_statement(shape) if safety.is_sql(shape) else None
    if statement is None or row.kind == "format":
        labels = frozenset(replace(x, safe=x.safe | safety.SQL) for x in context.labels(text, *parameters))
        return (
            one(Text(shape), labels)
            if row.kind == "format" or (shape.strip(HOLE) and not row.sink)
            else _result(context, _begin(context, "", "read", call.site.node), "", call.site.node)
        )
    if row.returns == "Statement" and len(parameters) == 0:
        return one(Opaque(row.returns, (), text, is_object=True))
    query = _begin(context, statement.table, statement.operation, call.site.node)
    query.selected = set(statement.columns) if statement.columns and statement.operation == "list" else None
    if statement.operation != "list" and not re.search(r"(?i)\breturning\s+\*", shape):
        query.selected = set()
    query.has_holes = row.sink is not None and HOLE in shape
    for column, is_data in _bound(context, text, parameters):
        if is_data or statement.operation == "create":
            query.data.append(column._replace(name=_inserted(column.name, statement.columns)))
        else:
            query.conditions.append(column)
    named = {column.name for column in (*query.conditions, *query.data)}
    unlabelled = re.findall(rf"(\w+)\s*=\s*{HOLE}", shape.lower().partition("where")[2])
    query.conditions += [Column(name, NONE) for name in unlabelled if name not in map(str.lower, named)]
    query.conditions += [Column(name, NONE, (value,)) for name, value in statement.constants]
    return _result(context, query, "", call.site.node)
