"""What one route had before a change, and lacks after it."""

from collections import Counter
from collections.abc import Iterator

from crossguard.review.access.data import foreign_key
from crossguard.review.access.policy import HIGH_RIGHT, column_name
from crossguard.review.access.rows import Access, Check, Condition, Data, Exposure, Flow, From, Guard, Row
from crossguard.review.flow.conditions import is_id
from crossguard.review.flow.facts import BY_TABLE, Requires
from crossguard.review.flow.labels import is_credential_name
from crossguard.review.flow.safety import HARMLESS


def lost_checks(old: Row, new: Row) -> list[Check]:
    """Less those that were moved, renamed or replaced by their like."""
    before, after = (Counter((check.requires, check.detail) for check in row.checks) for row in (old, new))
    gone, come = before - after, after - before
    if (new.bounds and not old.bounds) or len(new.unseen) > len(old.unseen):
        return []
    words = {word for _, detail in after for word in detail}
    is_tightened = any(check.is_of_caller and (check.requires, check.detail) in come for check in new.checks)
    moved = {column for _, column in _conditioned(new) - _conditioned(old)}
    lost = []
    # A test that may guard nothing is not missed where a real guard has come.
    for check in (check for check in old.checks if check.is_of_caller or not is_tightened):
        own = check.requires, check.detail
        likes = [detail for requires, detail in come.elements() if requires is check.requires]
        is_repeat = own in after and (check.requires is Requires.SIGN_IN and new.access is Access.GUARDED)
        is_outnumbered = len(likes) < sum(
            count for (requires, _), count in gone.items() if requires is check.requires
        )
        is_weaker = check.requires is Requires.ROLE and all(
            _is_weaker(check.detail, detail) for detail in likes
        )
        if (
            own in gone
            and not (check.requires is Requires.RELATION and _compared_by(check) & moved)
            and not is_repeat
            and (not likes or is_weaker or (is_outnumbered and not set(check.detail) <= words))
        ):
            lost.append(check)
    return [
        check for check in lost if check.requires is not Requires.SIGN_IN or new.access is not Access.GUARDED
    ]


def _conditioned(row: Row) -> set[tuple[str, str]]:
    """The owners' columns in its queries, with their tables."""
    return {(data.table, column) for data in row.data if not data.is_identity for column in _owners(data)}


def _compared(row: Row) -> set[str]:
    """The columns that it holds against the caller once a row is loaded."""
    checks = (check for check in row.checks if check.requires is Requires.RELATION and check.is_of_caller)
    return set[str]().union(*map(_compared_by, checks))


def _compared_by(check: Check) -> set[str]:
    return set(map(column_name, check.detail)) - {"id"}


def lost_gates(old: Row, new: Row) -> list[Check]:
    """The tests of a role that are gone with no other in their place, while the route reads what it did."""
    before, after = (
        {(c.detail, c.is_shared) for c in (*row.checks, *row.gates) if c.requires is Requires.ROLE}
        for row in (old, new)
    )
    is_same_work = {data.table for data in old.data} <= {data.table for data in new.data}
    if after - before or not is_same_work or new.bounds:
        return []
    return [gate for gate in old.gates if (gate.detail, gate.is_shared) not in after]


def loosened(old: Row, new: Row) -> list[Guard]:
    """The guards that stood on every way through the route, and now stand on some."""
    firm, was = ({(g.requires, g.detail) for g in row.guards if not g.is_partial} for row in (new, old))
    # After `role !== "admin"` has gained `&& role !== "editor"`, neither test stands on every way.
    words = {word for requires, detail in was - firm if requires is Requires.ROLE for word in detail}
    return [
        g
        for g in new.guards
        if g.is_partial
        and g.requires is Requires.ROLE
        and ((g.requires, g.detail) in was - firm or not words.isdisjoint(g.detail))
    ]


def _is_weaker(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """More roles are let in, or a right to change has become a right to look."""
    gone, come = set(old) - set(new), set(new) - set(old)
    if come and not gone and any("role" in word.lower() for word in old):
        return True
    return (
        bool(come)
        and not any(map(HIGH_RIGHT.search, come))
        and (not gone or any(map(HIGH_RIGHT.search, gone)))
    )


def is_surely_lost(old: Row, new: Row, check: Check) -> bool:
    """The route does all that it did, and the check's whole kind has gone from its guards."""
    was, now = (
        {(guard.requires, guard.detail) for guard in row.guards if not guard.is_partial} for row in (old, new)
    )
    is_same_work = {(d.table, d.operation) for d in old.data if d.is_write} <= {
        (d.table, d.operation) for d in new.data
    }
    is_gone = any(requires is check.requires for requires, _ in was - now)
    has_like = any(
        other.requires is check.requires and other.is_of_caller and other.is_shared == check.is_shared
        for other in new.checks
    )
    come = [detail for requires, detail in now - was if requires is check.requires is Requires.ROLE]
    # The name of a role cannot be held against a rank or a right that a table gives.
    is_alike = all((BY_TABLE in detail) == (BY_TABLE in check.detail) for detail in come)
    return check.is_of_caller and is_same_work and is_gone and is_alike and (not has_like or bool(come))


def _owners(data: Data) -> set[str]:
    return {_column(c) for c in data.conditions if c.origin in (From.IDENTITY, From.CHECKED)}


def _column(condition: Condition) -> str:
    return column_name(foreign_key(condition.column))


def _written(data: Data) -> set[str]:
    return {column.column for column in data.written}


def untied(old: Row, new: Row) -> Iterator[tuple[Data, set[str]]]:
    """The queries that an owner's condition has left, with its columns."""
    compared = _compared(new) - _compared(old)
    for data in sorted(new.data, key=lambda data: data.is_tied):
        is_picked = data.operation == "list" or any(c.origin is From.CALLER for c in data.conditions)
        alike = [other for other in old.data if (other.table, other.is_write) == (data.table, data.is_write)]
        # A handler with many actions writes one table in several ways.
        alike = [other for other in alike if data.written and _written(other) == _written(data)] or alike
        if (
            data.is_identity
            or data.operation in ("create", "send")
            or not alike
            or not all(other.is_tied for other in alike)
        ):
            continue
        kept = [other for other in new.data if (other.table, other.operation) == (data.table, data.operation)]
        kept = [other for other in kept if data.written and _written(other) == _written(data)] or kept
        had = [other for other in alike if other.operation == data.operation]
        columns = set().union(*map(_owners, had)) - {_column(c) for other in kept for c in other.conditions}
        columns -= compared if data.is_tied else set()
        is_added = len(kept) > len(had) and any(other.is_tied for other in kept)
        if (not data.is_tied and (is_picked or columns) and not is_added) or (
            data.is_tied and columns - {"id", "?", ""} and len(kept) <= len(had)
        ):
            yield data, columns


def less_narrow(old: Row, new: Row) -> Iterator[tuple[Data, str]]:
    """The queries that the caller picks rows with, and from which a condition on another id has gone."""

    def ids(row: Row, like: Data) -> list[set[str]]:
        alike = (d for d in row.data if (d.table, d.operation) == (like.table, like.operation))
        return [{c.column for c in d.conditions if is_id(c.column)} for d in alike]

    compared = _compared(new) - _compared(old)
    for data in new.data:
        before, after = ids(old, data), ids(new, data)
        gone = set[str]().union(*before).difference(*after)
        gone = {name for name in gone if column_name(name) not in compared}
        come = set[str]().union(*after).difference(*before)
        if gone and not come and len(before) == len(after) and any(c.key for c in data.conditions):
            yield data, min(gone)
            return


def more_told(old: Row, new: Row) -> Iterator[tuple[Exposure, str]]:
    """The credentials that its response holds now, out of a table that it read before."""
    read = {data.table for data in old.data}
    for exposure in (e for e in new.exposures if e.table in read or e.is_relation):
        alike = [other for other in old.exposures if other.table == exposure.table]
        whole = [set(other.removed) for other in alike if not other.column]
        if exposure.column:
            is_new = all(exposure.column in removed for removed in whole)
            names = {exposure.column} if is_new else set()
        else:
            names = set.intersection(*whole).difference(exposure.removed) if whole else set()
        names -= {other.column for other in alike}
        # Signing in hands callers their own tokens.
        is_handed = exposure.is_own or new.verifies_secret
        for name in sorted(filter(is_credential_name, names)):
            if not (is_handed and name.lower().endswith("token")):
                yield exposure, name
                return


def more_written(old: Row, new: Row) -> Iterator[Data]:
    """The writes that took the columns which they named, and now take the caller's whole object."""

    def is_open(data: Data) -> bool:
        return any(not column.column and column.origin is From.CALLER for column in data.written)

    for data in filter(is_open, new.data):
        alike = [
            other for other in old.data if (other.table, other.operation) == (data.table, data.operation)
        ]
        if any(other.written for other in alike) and not any(map(is_open, alike)):
            yield data
            return


def less_defended(old: Row, new: Row) -> Iterator[Flow]:
    """The flows that were there already, and of whose value less is known now."""
    for flow in (flow for flow in new.flows if not flow.table):
        alike = [
            f for f in old.flows if (f.hazard, f.key, f.sink.path) == (flow.hazard, flow.key, flow.sink.path)
        ]
        if alike and all(
            f.safe & ~flow.safe & HARMLESS or len(f.defences) > len(flow.defences) for f in alike
        ):
            yield flow
