"""Finds and moves the places in a row, whatever its fields are."""

from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from crossguard.review.access.rows import Ref, Row

_Data = TypeVar("_Data")
_COLLECTIONS = (tuple, list, frozenset)


def refs_in(data: object) -> set[Ref]:
    found, pending = set(), [data]
    while pending:
        part = pending.pop()
        if type(part) is Ref:
            found.add(part)
        elif isinstance(part, _COLLECTIONS):
            pending += part
        elif isinstance(part, Struct):
            pending += astuple(part)
    return found


def moved(data: _Data, moves: Mapping[Ref, Ref]) -> _Data:
    def move(part: Any) -> Any:
        kind = type(part)
        if kind is Ref:
            return moves.get(part, part)
        if kind in _COLLECTIONS:
            return kind(map(move, part)) if part else part
        return _in_order(kind(*map(move, astuple(part)))) if isinstance(part, Struct) else part

    result: _Data = move(data)
    return result


def _in_order(part: Struct) -> Struct:
    """These are sorted by their places."""
    if type(part) is not Row:
        return part
    return replace(
        part,
        flows=tuple(sorted(part.flows, key=repr)),
        functions=tuple(sorted(part.functions)),
        handovers=tuple(sorted(part.handovers)),
    )
