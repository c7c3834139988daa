"""Tells when two claims of a model are of one defect: across rolls, parts and reviews."""

import re
from collections.abc import Sequence

import msgspec

from crossguard.review.findings import DefectClass
from crossguard.review.merging import best_pairs
from crossguard.review.model.raised import Raised

_OFTEN_CONFUSED = {DefectClass.AUTHZ, DefectClass.TENANT}


def merge_rolls(rolls: Sequence[Sequence[Raised]], of: int) -> list[Raised]:
    """The union. What one roll reports twice in other words stays apart: it has said that these are two."""
    clusters: list[list[Raised]] = []
    for roll in rolls:
        pairs = best_pairs(
            roll, clusters, lambda one, cluster: max(_sameness(one, other) for other in cluster)
        )
        for index, raised in enumerate(roll):
            if index in pairs:
                clusters[pairs[index]].append(raised)
            else:
                clusters.append([raised])
    return [
        msgspec.structs.replace(min(cluster, key=_gravity), rolls=len(cluster), of=of) for cluster in clusters
    ]


def merge_parts(parts: Sequence[Sequence[Raised]]) -> list[Raised]:
    """Parts share code, so each may word the same defect anew. The gravest wording stands."""

    def sameness(one: Raised, other: Raised) -> int:
        # Each part counts tokens in the code that it shows, so only the statements can be compared.
        a, b = ((x.claim.defect_class, x.location.path, x.symbol, x.statement) for x in (one, other))
        return (a == b) * (1 + (_last_word(one.claim.symbol) == _last_word(other.claim.symbol)))

    kept: list[Raised] = []
    for part in parts:
        repeated = best_pairs(kept, part, sameness)
        for old, new in repeated.items():
            kept[old] = min(kept[old], part[new], key=_gravity)
        kept += (raised for index, raised in enumerate(part) if index not in repeated.values())
    return kept


def omitted(earlier: Sequence[Raised], current: Sequence[Raised]) -> list[Raised]:
    """Those of `earlier` that `current` does not repeat."""
    repeated = repetitions(earlier, current)
    return [raised for index, raised in enumerate(earlier) if index not in repeated]


def repetitions(earlier: Sequence[Raised], current: Sequence[Raised]) -> dict[int, int]:
    """From an index of `earlier` to that of `current` which repeats it, in whatever words."""

    def sameness(old: Raised, new: Raised) -> int:
        is_alike = old.claim.defect_class is new.claim.defect_class and _share_code(old, new)
        return _sameness(old, new) + is_alike

    return best_pairs(earlier, current, sameness)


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
    return raised.claim.severity.rank, not raised.is_found
