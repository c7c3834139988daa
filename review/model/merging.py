"""Tells when two reports are of one defect: across rolls, across reviews, and between a model and a check."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import msgspec

from crossguard.review.findings import DefectClass, Finding, Place, Severity
from crossguard.review.model.raised import Raised

_A = TypeVar("_A")
_B = TypeVar("_B")
_OFTEN_CONFUSED = {DefectClass.AUTHZ, DefectClass.TENANT}


def merge_rolls(rolls: Sequence[Sequence[Raised]], of: int) -> list[Raised]:
    """The union. What one roll reports twice in other words stays apart: it has said that these are two."""
    clusters: list[list[Raised]] = []
    for roll in rolls:
        pairs = _pair(roll, clusters, lambda one, cluster: max(_sameness(one, each) for each in cluster))
        for index, raised in enumerate(roll):
            if index in pairs:
                clusters[pairs[index]].append(raised)
            else:
                clusters.append([raised])
    return [msgspec.structs.replace(min(each, key=_gravity), rolls=len(each), of=of) for each in clusters]


def omitted(earlier: Sequence[Raised], current: Sequence[Raised]) -> list[Raised]:
    """Those of `earlier` that `current` does not repeat."""
    repeated = repetitions(earlier, current)
    return [raised for index, raised in enumerate(earlier) if index not in repeated]


def repetitions(earlier: Sequence[Raised], current: Sequence[Raised]) -> dict[int, int]:
    """From an index of `earlier` to that of `current` which repeats it, in whatever words."""

    def sameness(old: Raised, new: Raised) -> int:
        is_alike = old.claim.defect_class is new.claim.defect_class and _share_code(old, new)
        return _sameness(old, new) + is_alike

    return _pair(earlier, current, sameness)


def merge_with_checks(checks: Sequence[Finding], model: Sequence[Finding]) -> tuple[Finding, ...]:
    """One row for a defect that both report: the one at the higher level, and the check's if they are equal.

    It has the check's id, and its `reliability_reason` keeps the other's words.
    """
    pairs = _pair(checks, model, _repetition)
    merged = [
        _fold(check, model[pairs[index]]) if index in pairs else check for index, check in enumerate(checks)
    ]
    return (*merged, *(finding for index, finding in enumerate(model) if index not in pairs.values()))


def _pair(left: Sequence[_A], right: Sequence[_B], score: Callable[[_A, _B], int]) -> dict[int, int]:
    """Indices, one to one and the best first. A score of 0 rules a pair out."""
    scored = ((-score(a, b), i, j) for i, a in enumerate(left) for j, b in enumerate(right))
    pairs: dict[int, int] = {}
    for _, i, j in sorted(each for each in scored if each[0]):
        if i not in pairs and j not in pairs.values():
            pairs[i] = j
    return pairs


def _sameness(one: Raised, other: Raised) -> int:
    if not _share_code(one, other):
        return 0
    a, b = one.claim, other.claim
    has_same_symbol = _last_word(a.symbol) == _last_word(b.symbol)
    if a.defect_class is not b.defect_class:
        return int(has_same_symbol and {a.defect_class, b.defect_class} == _OFTEN_CONFUSED)
    if has_same_symbol:
        return 3 + (one.location == other.location)
    return 2 * (_mentions(one, other) or _mentions(other, one))


def _share_code(one: Raised, other: Raised) -> bool:
    a, b = one.location, other.location
    if (a.path, a.is_removed) != (b.path, b.is_removed):
        return False
    overlap = a.first <= b.last and b.first <= a.last
    is_close = max(a.first - b.last, b.first - a.last) < len(one.statement)
    return overlap or (is_close and (one.symbol, one.statement) == (other.symbol, other.statement))


def _mentions(one: Raised, other: Raised) -> bool:
    words = re.findall(r"\w+", f"{one.claim.symbol} {one.claim.title} {one.claim.explanation}")
    return _last_word(other.claim.symbol) in words


def _last_word(symbol: str) -> str:
    return ["", *re.findall(r"\w+", symbol)][-1]


def _gravity(raised: Raised) -> tuple[int, bool]:
    return list(Severity).index(raised.claim.severity), not raised.is_found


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
        reliability_reason=f"{kept.reliability_reason} {echo}".strip(),
        guard=kept.guard or other.guard,
        evidence=(*kept.evidence, *other.evidence),
    )
