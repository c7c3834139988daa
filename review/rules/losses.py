"""Compares the two maps of a change, and finds the protection that a route has lost."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from crossguard.review.access.policy import CALLED
from crossguard.review.access.rows import Access, Check, Ref, Row
from crossguard.review.findings import DefectClass, Finding, Reliability, Severity
from crossguard.review.flow.facts import DENIAL, Requires
from crossguard.review.routes.route import is_guard_name
from crossguard.review.rules.code import Claim, Code
from crossguard.review.rules.differences import (
    is_surely_lost,
    less_defended,
    less_narrow,
    loosened,
    lost_checks,
    lost_gates,
    more_told,
    more_written,
    untied,
)
from crossguard.review.rules.wording import WORDINGS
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
_Loss = tuple[Claim, Ref, Sequence[Ref], bool]
"""With its place, the calls that lead there, and whether all routes behind a guard share it."""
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
        Earlier(row, home(row.handler), {c.definition: home(c.definition) for c in (*row.checks, *row.gates)})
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
        self._removed, self.added = old, new

    def pairs(self) -> list[tuple[Row, Row]]:
        return [(earlier.row, row) for earlier, row in self._pairs]

    def summary(self) -> MapChange:
        def turned(was: Access, now: Access) -> tuple[str, ...]:
            return tuple(row.title for old, row in self._pairs if (old.row.access, row.access) == (was, now))

        def placed(rows: Iterable[Row]) -> tuple[str, ...]:
            """Middleware that is no longer used only looks like a new handler."""
            return tuple(row.title for row in rows if row.pattern != HOLE)

        return MapChange(
            placed(self.added),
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

    def _losses(self, earlier: Earlier, row: Row) -> Iterator[_Loss]:
        old = earlier.row
        lost = lost_checks(old, row)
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
            elif row.path and not (row.guards or row.bounds) and (come := set(row.unseen) - set(old.unseen)):
                explanation = f"It was behind {old.guards[0].symbol}. Not read in its place: {min(come)}."
                title = f"{row.title} may have lost its guard"
                yield (
                    _claim(DefectClass.AUTHN, 306, title, explanation, is_sure=False),
                    row.location,
                    (),
                    False,
                )
            return
        for data, columns in untied(old, row):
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
        yield from self._weakenings(old, row, has_lost_check=bool(lost))
        yield from self._widenings(old, row)
        if lost:
            check = min(lost, key=lambda check: (not is_surely_lost(old, row, check), not check.is_of_caller))
            place = self._home(earlier, row, check)
            named = f" ({', '.join(check.detail[:4])})" if check.detail else ""
            noun = "check that denies access" if check.detail == (DENIAL,) else _NOUNS[check.requires] + named
            claim = _claim(
                _CLASSES.get(check.requires, DefectClass.AUTHZ),
                862,
                f"{row.title} requires less than before",
                f"A {noun} has gone, and none has taken its place.",
                is_sure=is_surely_lost(old, row, check),
            )
            yield (
                claim,
                place or (row.location if check.is_shared else row.handler),
                (),
                bool(place) and check.is_shared,
            )
        else:
            yield from self._of_roles(earlier, row)

    def _of_roles(self, earlier: Earlier, row: Row) -> Iterator[_Loss]:
        title = f"{row.title} requires less than before"
        for guard in loosened(earlier.row, row)[:1]:
            explanation = f"Some requests now go around the check of a role in {guard.symbol}."
            is_shared = guard.location in row.steps
            yield (
                _claim(DefectClass.AUTHZ, 863, title, explanation, is_sure=False),
                guard.definition,
                (),
                is_shared,
            )
        for gate in lost_gates(earlier.row, row)[:1]:
            if place := self._home(earlier, row, gate):
                explanation = (
                    f"What depended on a test of a role ({', '.join(gate.detail[:4])}) no longer does."
                )
                yield (
                    _claim(DefectClass.AUTHZ, 863, title, explanation, is_sure=False),
                    place,
                    (),
                    gate.is_shared,
                )

    def _weakenings(self, old: Row, row: Row, *, has_lost_check: bool) -> Iterator[_Loss]:
        """What may be a loss, where nothing that is surely a guard has gone."""
        for flow in less_defended(old, row):
            wording = WORDINGS[flow.hazard]
            title = f"A test of {flow.key} has gone from its way to {wording.sink}"
            explanation = f"{row.title} lets more through to it than before."
            claim = _claim(wording.defect_class, wording.cwe, title, explanation, is_sure=False)
            yield claim, flow.sink, flow.calls, False
        gone = [name for name in old.unseen if is_guard_name(name) and name not in row.unseen]
        if gone and len(row.unseen) < len(old.unseen) and len(row.guards) <= len(old.guards):
            explanation = "It could not be read, and by its name was a guard."
            title = f"{row.title} is no longer behind {gone[0]}"
            yield _claim(DefectClass.AUTHZ, 862, title, explanation, is_sure=False), row.location, (), False
        for data, column in () if has_lost_check else less_narrow(old, row):
            title = f"{self._code.symbol(data.location)} no longer selects {data.table} by {column}"
            explanation = f"{row.title} finds the row that the caller names, whichever {column} it has."
            yield (
                _claim(DefectClass.TENANT, 639, title, explanation, is_sure=False),
                data.location,
                data.calls[1:],
                False,
            )

    def _widenings(self, old: Row, row: Row) -> Iterator[_Loss]:
        for exposure, name in more_told(old, row):
            title = f"{row.title} now sends {name} of {exposure.table}"
            explanation = f"By its name {name} is a credential, and the response did not hold it before."
            yield (
                _claim(DefectClass.AUTHZ, 200, title, explanation, is_sure=False),
                exposure.response,
                (),
                False,
            )
        for data in more_written(old, row):
            title = f"{row.title} now lets the caller set any column of {data.table}"
            explanation = "It named the columns, and now writes an object from the request as it is."
            claim = _claim(DefectClass.AUTHZ, 915, title, explanation, is_sure=False)
            yield claim, data.location, data.calls[1:], False

    def _home(self, earlier: Earlier, row: Row, check: Check) -> Ref | None:
        """The function that held the check, if the route still runs it."""
        path, symbol = earlier.homes[check.definition]
        path = self._moved_to.get(path, path)
        # A guard that is made in the route's own call has the symbol of its handler.
        homes = (ref for ref in row.functions if not (check.is_shared and ref == row.handler))
        return next((ref for ref in homes if ref.path == path and self._code.symbol(ref) == symbol), None)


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
