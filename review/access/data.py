"""The part of a row that is about data: its queries, the ids that it takes and what it sends."""

import re
from collections.abc import Iterable, Iterator

from crossguard.review.access.refs import calls_to, lies_in_middleware, ref
from crossguard.review.access.rows import (
    Condition,
    Data,
    Exposure,
    From,
    Id,
)
from crossguard.review.access.ties import Ties, is_among
from crossguard.review.flow.conditions import deciding, is_id, is_personal, is_self, plain, query_ties, ties
from crossguard.review.flow.events import Column, Events, Query
from crossguard.review.flow.facts import Passed, Requires, passed
from crossguard.review.flow.labels import Key, Kind, Label, Spot, is_credential_name
from crossguard.review.routes.route import Route


def _conditions(columns: Iterable[Column], tied: set[Key]) -> Iterator[Condition]:
    for column in columns:
        for label in column.labels:
            (key,) = ties(frozenset({label})) or [label.key]
            if label.kind is Kind.IDENTITY:
                yield Condition(column.name, From.IDENTITY, is_self=is_self(label))
            elif label.kind is Kind.ROW:
                is_picked = not is_among(key, tied) and label.query.is_picked
                yield Condition(
                    column.name, From.CHECKED if is_among(key, tied) else From.ROW, "row" if is_picked else ""
                )
            else:
                origin = From.CHECKED if column.is_granted or is_among(key, tied) else From.CALLER
                yield Condition(column.name, origin, ".".join(key), _safety(label))
        if not column.labels and (column.constants or is_id(column.name)):
            yield Condition(column.name, From.CONSTANT if column.constants else From.ROW)


def _safety(label: Label) -> int:
    """A list is as safe as its elements."""
    return label.safe | (label.shape.element.safe if label.shape and label.shape.element else 0)


def data_of(route: Route, events: Events, query: Query, known: Ties) -> Data:
    tied, at_last = known.when_run(query), known.in_branch_of(query)
    written = [*query.data, *query.assigned]
    return Data(
        query.table,
        query.operation,
        ref(query.end if query.end and query.end.node.start == query.spot.node.start else query.spot),
        calls_to(query.spot.frame),
        tuple(sorted(set(_conditions(deciding(query), tied)), key=repr)),
        tuple(sorted(set(_conditions(written, at_last)), key=repr)),
        is_tied=query.key in tied or (query.operation == "upsert" and not query_ties(query).isdisjoint(tied)),
        is_shared=lies_in_middleware(route, events, query.spot.frame),
        is_identity=query.is_lookup,
        is_count=query.is_count,
        is_policed=query.is_policed,
        has_holes=query.has_holes,
        is_used_up=query not in events.told,
        rights=tuple(
            sorted({_words(test) for test in passed(query.facts) if test.requires is Requires.ROLE})
        ),
    )


def foreign_key(column: str) -> str:
    """Prisma's `team: { connect: { id } }` is `teamId`."""
    return re.sub(r"\.id$", "Id", column)


def ids_of(events: Events, known: Ties) -> Iterator[Id]:
    found: dict[Key, Id] = {}

    def take(name: str, label_key: Key, spot: Spot, tied: set[Key], *, is_written: bool) -> None:
        key = plain(label_key)
        name = name if is_id(name) and name.strip("_") != "id" else key[-1]
        if key[1:] and key[0] not in ("headers", "cookies") and is_id(name) and name != "uuid":
            own = Id(name, ".".join(key), is_among(key, tied), is_written, ref(spot), calls_to(spot.frame))
            found[key] = max(found.get(key, own), own, key=lambda use: (not use.is_tied, use.is_written))

    for query in (query for query in events.queries if query.operation != "send"):
        tied = known.in_branch_of(query)
        for column in (*query.conditions, *query.data):
            is_written = column in query.data or query.operation == "upsert"
            name = foreign_key(column.name).rpartition(".")[2]
            for label in sorted(column.labels, key=lambda label: label.key):
                if label.kind is Kind.INPUT and label.splice is None:
                    take(name, label.origin, query.spot, tied, is_written=is_written)
    for origin, spot in sorted(events.uses.items(), key=lambda use: use[0]):
        take("", origin, spot, known.at_last, is_written=False)
    yield from found.values()


def exposures_of(events: Events) -> Iterator[Exposure]:
    for label, response, removed in sorted(events.sent, key=_sent_order):
        query: Query | None = label.query
        if query is None:
            source = label.source or response
            yield Exposure(
                "", ref(source), calls_to(source.frame), ref(response), False, (), False, label.field
            )
            continue
        if not query.table:
            continue
        is_own = label.kind is Kind.IDENTITY or query.operation == "create" or is_personal(query)
        place = ref(query.spot), calls_to(query.spot.frame), ref(response)
        if is_credential_name(label.field):
            yield Exposure(query.table, *place, False, (), is_own, label.field)
        if label.field not in ("", "rows") or query.is_count:
            continue
        tables = [(query.table, False)] if query.selected is None else []
        tables += [(name, True) for name in sorted(query.included) if name.partition(".")[0] not in removed]
        for table, is_relation in tables:
            yield Exposure(table, *place, is_relation, tuple(sorted(removed)), is_own)
        for name in sorted(filter(is_credential_name, (query.selected or set()) - removed)):
            yield Exposure(query.table, *place, False, (), is_own, name)


def _sent_order(sent: tuple[Label, Spot, frozenset[str]]) -> tuple[int, Key]:
    return sent[0].query.number if sent[0].query else -1, sent[0].key


def _words(test: Passed) -> tuple[str, ...]:
    return tuple(word for word in test.detail if word not in ("True", "False"))
