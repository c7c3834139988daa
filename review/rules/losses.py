"""Compares the two maps of a change, and finds the protection that a route has lost."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from crossguard.review.access.policy import CALLED, column_name
from crossguard.review.access.rows import Access, Check, Data, From, Ref, Row
from crossguard.review.findings import DefectClass, Finding, Reliability, Severity
from crossguard.review.flow.facts import Requires
from crossguard.review.rules.code import Claim, Code
from crossguard.review.values.things import HOLE

_NOUNS = {
    Requires.SIGN_IN: "check of who calls",
    Requires.SECRET: "check of a secret",
    Requires.ROLE: "check of a role",
    Requires.RELATION: "check that ties the caller to what they ask for",
    Requires.STATE: "check of a row",
}
_CLASSES = {
    Requires.SIGN_IN: DefectClass.AUTHN,
    Requires.SECRET: DefectClass.AUTHN,
    Requires.RELATION: DefectClass.TENANT,
}
_HIGH_RIGHT = re.compile(r"(?i)admin|owner|manage|write|edit|update|delete|create")
_REMEDY = "Put it back. If the change is meant, dismiss this finding with the reason."


@dataclass(frozen=True)
class Earlier:
    """A route at the base, with the names that only the base's text can give."""

    row: Row
    handler: tuple[str, str]
    homes: Mapping[Ref, tuple[str, str]]
    """The file and the declaration that hold each check."""


@dataclass(frozen=True)
class MapChange:
    """The titles of routes."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    opened: tuple[str, ...] = ()
    closed: tuple[str, ...] = ()


def earlier_routes(code: Code, rows: Sequence[Row]) -> list[Earlier]:
    """To be called while the workspace holds the base."""

    def home(ref: Ref) -> tuple[str, str]:
        return ref.path, code.symbol(ref)

    return [
        Earlier(row, home(row.handler), {check.definition: home(check.definition) for check in row.checks})
        for row in rows
        if row.kind in CALLED
    ]


class Comparison:
    """Both sides may be limited to the routes that the change affects."""

    def __init__(
        self, code: Code, before: Sequence[Earlier], after: Sequence[Row], moved_to: Mapping[str, str]
    ) -> None:
        self._code = code
        self._moved_to = moved_to
        self._pairs: list[tuple[Earlier, Row]] = []
        old, new = list(before), [row for row in after if row.kind in CALLED]
        for level in range(3):
            waiting: dict[object, list[Earlier]] = {}
            for earlier in old:
                path, symbol = earlier.handler
                waiting.setdefault(_key(level, earlier.row, moved_to.get(path, path), symbol), []).append(
                    earlier
                )
            unmatched = []
            for row in new:
                key = _key(level, row, row.handler.path, code.symbol(row.handler))
                if key and waiting.get(key):
                    self._pairs.append((waiting[key].pop(0), row))
                else:
                    unmatched.append(row)
            old, new = [earlier for rest in waiting.values() for earlier in rest], unmatched
        self._removed, self._added = old, new

    def summary(self) -> MapChange:
        def turned(was: Access, now: Access) -> tuple[str, ...]:
            return tuple(row.title for old, row in self._pairs if (old.row.access, row.access) == (was, now))

        def placed(rows: Iterable[Row]) -> tuple[str, ...]:
            """Middleware that is no longer used only looks like a new handler."""
            return tuple(row.title for row in rows if row.pattern != HOLE)

        return MapChange(
            placed(self._added),
            placed(earlier.row for earlier in self._removed),
            turned(Access.GUARDED, Access.ANONYMOUS),
            turned(Access.ANONYMOUS, Access.GUARDED),
        )

    def findings(self) -> Iterator[Finding]:
        """A shared guard that refuses less is one finding, which names the routes behind it."""
        shared: dict[Ref, tuple[Claim, list[Row]]] = {}
        for earlier, row in self._pairs:
            for claim, place, calls, is_shared in self._losses(earlier, row):
                if is_shared:
                    shared.setdefault(place, (claim, []))[1].append(row)
                else:
                    trace = [self._code.place(row.handler, "its handler"), *self._code.calls(calls)]
                    target = row.location.path if place == row.location else ""
                    yield self._code.finding(
                        claim, row, place, claim.title, trace, flow=["lost"], target=target
                    )
        for place, (claim, rows) in shared.items():
            names = ", ".join(row.title for row in rows[:3]) + (
                f" and {len(rows) - 3} more" if rows[3:] else ""
            )
            title = f"{self._code.symbol(place)} refuses less than before"
            whole = Claim(
                **{
                    **vars(claim),
                    "title": title,
                    "explanation": f"{claim.explanation} It stands before {names}.",
                }
            )
            trace = [self._code.place(rows[0].location, f"{rows[0].title} is behind it")]
            yield self._code.finding(whole, None, place, title, trace, flow=["lost"])

    def _losses(self, earlier: Earlier, row: Row) -> Iterator[tuple[Claim, Ref, Sequence[Ref], bool]]:
        old = earlier.row
        lost = _lost_checks(old, row)
        if old.access is Access.GUARDED and row.access is not Access.GUARDED:
            is_sure = row.access is Access.ANONYMOUS
            check = next(
                (check for check in lost if check.requires in (Requires.SIGN_IN, Requires.SECRET)), None
            )
            if is_sure or (check and not row.guards):
                explanation = (
                    f"It was behind {old.guards[0].symbol}, and now nothing refuses an anonymous caller."
                )
                claim = _claim(
                    DefectClass.AUTHN, 306, f"{row.title} has lost its guard", explanation, is_sure=is_sure
                )
                place = self._home(earlier, row, check) if check and check.is_shared else None
                yield claim, place or row.location, (), place is not None
            return
        for data, columns in _untied(old, row):
            title = f"{self._code.symbol(data.location)} no longer ties {data.table} to the caller"
            gone = f"The condition on {min(columns)}" if columns else "The check that tied it to the caller"
            explanation = f"{gone} has gone, so {row.title} reaches the rows of other owners."
            yield (
                _claim(
                    DefectClass.TENANT, 639, title, explanation, is_sure=not (data.is_tied or data.has_holes)
                ),
                data.location,
                data.calls[1:],
                False,
            )
            return
        if lost:
            check = min(lost, key=lambda check: (not _is_sure(old, row, check), not check.is_of_caller))
            place = self._home(earlier, row, check)
            named = f" ({', '.join(check.detail[:4])})" if check.detail else ""
            claim = _claim(
                _CLASSES.get(check.requires, DefectClass.AUTHZ),
                862,
                f"{row.title} requires less than before",
                f"A {_NOUNS[check.requires]}{named} has gone, and none has taken its place.",
                is_sure=_is_sure(old, row, check),
            )
            yield (
                claim,
                place or (row.location if check.is_shared else row.handler),
                (),
                bool(place) and check.is_shared,
            )

    def _home(self, earlier: Earlier, row: Row, check: Check) -> Ref | None:
        """The function that held the check, if the route still runs it."""
        path, symbol = earlier.homes[check.definition]
        path = self._moved_to.get(path, path)
        return next(
            (ref for ref in row.functions if ref.path == path and self._code.symbol(ref) == symbol), None
        )


def _key(level: int, row: Row, path: str, symbol: str) -> object:
    """By method, path and file, then by method and path, then by handler."""
    if level == 2:
        return path, symbol, row.method
    return row.path and (row.kind, row.method, re.sub(r":\w+", ":", row.path), path if level == 0 else "")


def _claim(defect_class: DefectClass, cwe: int, title: str, explanation: str, *, is_sure: bool) -> Claim:
    if is_sure:
        return Claim(
            defect_class,
            cwe,
            Severity.HIGH,
            title,
            explanation,
            _REMEDY,
            Reliability.CONFIRMED,
            "Both sides of the change were read.",
        )
    reason = "What remains may do its work, or it may have guarded nothing."
    return Claim(
        defect_class, cwe, Severity.MEDIUM, title, explanation, _REMEDY, Reliability.UNVERIFIED, reason
    )


def _lost_checks(old: Row, new: Row) -> list[Check]:
    """Less those that were moved, renamed or replaced by their like."""
    before, after = (Counter((check.requires, check.detail) for check in row.checks) for row in (old, new))
    gone, come = before - after, after - before
    if new.bounds or len(new.unseen) > len(old.unseen):
        return []
    words = {word for _, detail in after for word in detail}
    lost = []
    for check in old.checks:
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
            and not is_repeat
            and (not likes or is_weaker or (is_outnumbered and not set(check.detail) <= words))
        ):
            lost.append(check)
    return [
        check for check in lost if check.requires is not Requires.SIGN_IN or new.access is not Access.GUARDED
    ]


def _is_weaker(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """More roles are let in, or a right to change has become a right to look."""
    gone, come = set(old) - set(new), set(new) - set(old)
    return (
        bool(come)
        and not any(map(_HIGH_RIGHT.search, come))
        and (not gone or any(map(_HIGH_RIGHT.search, gone)))
    )


def _is_sure(old: Row, new: Row, check: Check) -> bool:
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
    is_lowered = check.requires is Requires.ROLE and any(
        requires is Requires.ROLE for requires, _ in now - was
    )
    return check.is_of_caller and is_same_work and is_gone and (not has_like or is_lowered)


def _owners(data: Data) -> set[str]:
    return {column_name(c.column) for c in data.conditions if c.origin in (From.IDENTITY, From.CHECKED)}


def _untied(old: Row, new: Row) -> Iterator[tuple[Data, set[str]]]:
    """The queries that an owner's condition has left, with its columns."""
    for data in sorted(new.data, key=lambda data: data.is_tied):
        is_picked = data.operation == "list" or any(c.origin is From.CALLER for c in data.conditions)
        alike = [other for other in old.data if (other.table, other.is_write) == (data.table, data.is_write)]
        if (
            data.is_identity
            or data.operation in ("create", "send")
            or not alike
            or not all(other.is_tied for other in alike)
        ):
            continue
        kept = [other for other in new.data if (other.table, other.operation) == (data.table, data.operation)]
        had = [other for other in alike if other.operation == data.operation]
        columns = set().union(*map(_owners, had)) - {
            column_name(c.column) for other in kept for c in other.conditions
        }
        is_added = len(kept) > len(had) and any(other.is_tied for other in kept)
        if (not data.is_tied and (is_picked or columns) and not is_added) or (
            data.is_tied and columns - {"id", "?", ""} and len(kept) == len(had)
        ):
            yield data, columns
