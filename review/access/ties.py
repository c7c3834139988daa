"""Which of the caller's values a request has tied to the identity, by tests and by queries."""

from collections.abc import Iterable

from crossguard.review.access.branches import Branches
from crossguard.review.flow.conditions import deciding, is_id, ties
from crossguard.review.flow.events import Events, Query
from crossguard.review.flow.facts import passed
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


class Ties:
    """Of one request."""

    def __init__(self, events: Events) -> None:
        self._events = events
        self._branches = Branches()
        self.at_last = self._until(len(events.queries), len(events.queries), None)

    def when_run(self, query: Query) -> set[Key]:
        """What is read may still be tested afterwards, and what is written may not."""
        queries, last = self._events.queries, query.number
        if query.operation in ("read", "list"):
            writes = (q.number for q in queries[last + 1 :] if q.operation in ("update", "delete", "upsert"))
            last = next(writes, len(queries))
        return self._until(query.number, last, query)

    def in_branch_of(self, query: Query) -> set[Key]:
        """As `at_last`, without what only the handler's other branches tie."""
        count = len(self._events.queries)
        return self._until(count, count, query) if self._branches.has_any(query.spot) else self.at_last

    def _until(self, position: int, last: int, query: Query | None) -> set[Key]:
        events = self._events
        found = [(keys, spot) for before, keys, spot in events.relations if before <= last]
        for other in events.queries[: last + 1]:
            own = links_of(other)
            is_early = other.number <= position or ME not in own or other.operation in ("read", "list")
            if is_early and (other is query or not other.is_unheeded):
                found.append((own, other.spot))
        # A branch for staff needs none of what the other branch asks.
        if query is None or any(test.is_privilege for test in passed(query.facts)):
            return _closure(keys for keys, _ in found)
        return _closure(keys for keys, spot in found if not self._branches.are_apart(spot, query.spot))


def _closure(links: Iterable[frozenset[Key]]) -> set[Key]:
    tied, waiting = {ME}, set(links)
    while reached := [link for link in waiting if any(is_among(key, tied) for key in link)]:
        tied.update(*reached)
        waiting.difference_update(reached)
    return tied


def is_among(key: Key, tied: set[Key]) -> bool:
    return any(key[:length] in tied for length in range(1, len(key) + 1))
