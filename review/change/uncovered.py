"""The old defects that a change only brings to light, by protecting other routes."""

from collections.abc import Iterable, Iterator, Sequence

from crossguard.review.access.rows import Access, Check, Data, From, Guard, Row
from crossguard.review.findings import Finding
from crossguard.review.rules.inquiry import is_by_example
from crossguard.review.rules.losses import Comparison


def uncovered(
    flows: Iterable[Finding], comparison: Comparison, before: Sequence[Row], after: Sequence[Row]
) -> Iterator[Finding]:
    """Held against today's routes, the base would have had these too."""
    blamed = {row.title for row in comparison.added}
    blamed.update(new.title for old, new in comparison.pairs() if _is_looser(old, new))
    # Whoever gives a table its owners must scope every route to it.
    newly_owned = _owned(after) - _owned(before)
    blamed.update(row.title for row in after if any(data.table in newly_owned for data in row.data))
    return (flow for flow in flows if is_by_example(flow) and blamed.isdisjoint(flow.routes))


def _owned(rows: Sequence[Row]) -> set[str]:
    made = (data for row in rows for data in row.data if data.operation == "create")
    return {data.table for data in made if any(column.origin is From.IDENTITY for column in data.written)}


def _is_looser(old: Row, new: Row) -> bool:
    is_opened = old.access is not new.access and new.access is not Access.GUARDED
    return is_opened or not (_demands(old) <= _demands(new) and _offers(new) <= _offers(old, is_bound=True))


def _demands(row: Row) -> set[object]:
    tests: list[Guard | Check] = [*row.guards, *row.checks]
    firm = ((guard.requires, guard.detail, "firm") for guard in row.guards if not guard.is_partial)
    return {*firm, *((test.requires, test.detail) for test in tests), *row.unseen}


def _offers(row: Row, *, is_bound: bool = False) -> set[object]:
    """What it does for the caller. With `is_bound`, also each of those things done more narrowly."""

    def ways(data: Data) -> Iterator[object]:
        columns = frozenset(column.column for column in data.written)
        for is_tied in {data.is_tied, data.is_tied or is_bound}:
            yield data.table, data.operation, columns, is_tied, data.is_used_up and not data.is_write

    # A lookup that only serves a check is tied to the caller, and is not sent.
    done = (data for data in row.data if data.is_write or not (data.is_tied and data.is_used_up))
    return {*(way for data in done for way in ways(data)), *(own.key for own in row.ids if not own.is_tied)}
