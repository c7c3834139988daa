"""Which of the caller's values a request has tied to the identity, by tests and by queries."""

from collections.abc import Iterable

from crossguard.review.flow.conditions import deciding, is_id, ties
from crossguard.review.flow.events import Events, Query
from crossguard.review.flow.labels import ME, Key
from crossguard.review.flow.sql import EXCLUDED


def links_of(query: Query) -> frozenset[Key]:
    """A row that is found by several ids ties them together. A filter such as a status ties nothing."""
    if query.links is not None:
        return query.links
    picks = [column for column in deciding(query) if column.labels and not column.name.endswith(EXCLUDED)]
    if query.operation == "upsert" and len(picks) > 1:
        # It makes the row that it does not find, so it proves nothing of the ids in it.
        picks = []
    keys = [column for column in picks if is_id(column.name.rpartition(".")[2]) or ME in ties(column.labels)]
    chosen = picks if len(picks) - len(keys) == 1 and query.operation != "list" else keys or picks[:1]
    query.links = frozenset({query.key}).union(*[ties(column.labels) for column in chosen])
    return query.links


def tied_to_caller(events: Events, query: Query | None) -> set[Key]:
    """When `query` runs. What is read may still be tested afterwards, and what is written may not."""
    position = len(events.queries) if query is None else query.number
    is_open = query is None or query.operation in ("read", "list")
    writes = (
        q.number for q in events.queries[position + 1 :] if q.operation in ("update", "delete", "upsert")
    )
    last = next(writes, len(events.queries)) if is_open else position
    links = [keys for before, keys in events.relations if before <= last]
    for other in events.queries[: last + 1]:
        own = links_of(other)
        if other.number <= position or (is_open and (ME not in own or other.operation in ("read", "list"))):
            links.append(own)
    return _closure(links)


def _closure(links: Iterable[frozenset[Key]]) -> set[Key]:
    tied, waiting = {ME}, set(links)
    while reached := [link for link in waiting if any(is_among(key, tied) for key in link)]:
        tied.update(*reached)
        waiting.difference_update(reached)
    return tied


def is_among(key: Key, tied: set[Key]) -> bool:
    return any(key[:length] in tied for length in range(1, len(key) + 1))
