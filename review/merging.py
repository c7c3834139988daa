"""Joins the flows of the checks into rows, and those rows with the findings of a model."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from crossguard.review.findings import Finding, Place, Reliability

_A = TypeVar("_A")
_B = TypeVar("_B")


def grouped_by_call(flows: Iterable[Finding]) -> tuple[Finding, ...]:
    """One row for each call that reaches a defect, told by its surest flow.

    Flows that were judged differently stay apart: a dismissed or old one must not speak for a new one.
    """
    groups: dict[Hashable, list[Finding]] = {}
    for flow in flows:
        places = (replace(place, note="") for place in (flow.anchor, flow.location))
        standing = flow.dismissed_at, flow.is_introduced, flow.is_known
        groups.setdefault((flow.id, *places, standing), []).append(flow)
    return tuple(map(_row, groups.values()))


def grouped_by_cause(rows: Sequence[Finding]) -> tuple[Finding, ...]:
    """Defects of one kind in one function, which one call reaches, are one row with `also_at`.

    Rows that were judged differently stay apart, and so does one that a model has added its words to.
    """
    groups: dict[Hashable, list[Finding]] = {}
    for number, row in enumerate(rows):
        is_own = row.anchor.path == row.location.path and _meets(row.anchor, filter(None, [row.function]))
        way = None if is_own else replace(row.anchor, note="")
        verdict = (
            row.severity,
            row.reliability,
            row.hinges_on,
            row.dismissed_at,
            row.is_introduced,
            row.is_known,
            row.is_stale,
        )
        cause = row.function, row.defect_class, row.cwe, way, verdict
        groups.setdefault(cause if row.function else number, []).append(row)
    return tuple(row for group in groups.values() for row in _folded(group))


def merge_with_checks(checks: Sequence[Finding], model: Sequence[Finding]) -> tuple[Finding, ...]:
    """One row for a defect that both report: the one at the higher level, and the check's if they are equal.

    It has the check's id, and its `reliability_reason` keeps the other's words.
    """
    pairs = best_pairs(checks, model, _fit)
    merged = [
        _fold(check, model[pairs[index]]) if index in pairs else check for index, check in enumerate(checks)
    ]
    return (*merged, *(finding for index, finding in enumerate(model) if index not in pairs.values()))


def best_pairs(left: Sequence[_A], right: Sequence[_B], score: Callable[[_A, _B], int]) -> dict[int, int]:
    """Indices, one to one and the best first. A score of 0 rules a pair out."""
    scored = ((-score(a, b), i, j) for i, a in enumerate(left) for j, b in enumerate(right))
    pairs: dict[int, int] = {}
    for _, i, j in sorted(each for each in scored if each[0]):
        if i not in pairs and j not in pairs.values():
            pairs[i] = j
    return pairs


def _row(flows: list[Finding]) -> Finding:
    """Its trace also shows where the other values enter the flawed code, as they need the same mending."""
    surest = min(flows, key=lambda flow: (flow.level.rank, list(Reliability).index(flow.reliability)))
    shown = {(place.path, place.line) for place in surest.trace}
    others = {
        (place.path, place.line): place
        for flow in flows
        if flow.reliability is surest.reliability
        for place in flow.trace[-2:-1]
        if place.path == surest.location.path and (place.path, place.line) not in shown
    }
    trace = (*surest.trace[:-1], *others.values(), *surest.trace[-1:])
    return replace(surest, trace=trace, routes=_routes_of(flows))


def _folded(rows: list[Finding]) -> list[Finding]:
    """Several calls to one place, as to a helper inside the handler, keep a row each."""
    if len({row.location for row in rows}) < len(rows):
        return rows
    first = min(rows, key=lambda row: row.location)
    others = {place for row in rows for place in (row.location, *row.also_at)} - {first.location}
    return [replace(first, also_at=tuple(sorted(others)), routes=_routes_of(rows))]


def _routes_of(rows: list[Finding]) -> tuple[str, ...]:
    return tuple(sorted({title for row in rows for title in row.routes}))


def _fit(check: Finding, model: Finding) -> int:
    """Of several calls to one defect, the model's words go to the one that it names, else to a live one."""
    repetition = _repetition(check, model)
    return repetition and 4 * repetition + 2 * _meets(model.anchor, [check.anchor]) + (not check.dismissal)


def _repetition(check: Finding, model: Finding) -> int:
    if check.defect_class is not model.defect_class:
        return 0
    if _meets(model.location, [check.location]):
        return 2
    # A model often flags where a query is built, and a check where it is run.
    if (model.location.path, model.symbol) != (check.location.path, check.symbol):
        return 0
    quoted = (quote.place for quote in model.evidence if not quote.is_removed)
    return int(_meets(model.location, check.trace) or _meets(check.location, quoted))


def _meets(place: Place, others: Iterable[Place]) -> bool:
    return any(
        other.path == place.path and other.line <= place.end_line and place.line <= other.end_line
        for other in others
    )


def _fold(check: Finding, model: Finding) -> Finding:
    kept, other, who = (
        (model, check, "A check") if model.level.rank < check.level.rank else (check, model, "The model")
    )
    words = f"{other.title.rstrip('.')}. {other.explanation}"
    echo = f"{who} reports it too ({other.severity}, {other.reliability}): {words}"
    return replace(
        kept,
        id=check.id,
        flow=check.flow,
        routes=check.routes,
        function=None,
        dismissal=check.dismissal,
        dismissed_at=check.dismissed_at,
        reliability_reason=f"{kept.reliability_reason} {echo}".strip(),
        guard=kept.guard or other.guard,
        evidence=(*kept.evidence, *other.evidence),
    )
