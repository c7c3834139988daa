"""Follows places from one version of a file to another."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import lru_cache

from crossguard.resolver.source import Source
from crossguard.review.findings import Finding, Place

_COMPARED_PAIRS = 4_000_000
"""Past this many pairs of lines, all between the first and the last change counts as one change."""


def follow(place: Place, old: Source | None, new: Source | None) -> Place:
    """Where the code stands now. If it is gone, the line that took its place."""
    if old is None or new is None or old == new:
        return place
    return _compare(old, new).follow(place)


def follow_finding(finding: Finding, old: Mapping[str, Source], new: Mapping[str, Source]) -> Finding:
    def moved(place: Place) -> Place:
        return follow(place, old.get(place.path), new.get(place.path))

    return replace(
        finding,
        location=moved(finding.location),
        also_at=tuple(map(moved, finding.also_at)),
        anchor=moved(finding.anchor),
        trace=tuple(map(moved, finding.trace)),
        guard=finding.guard and moved(finding.guard),
        evidence=tuple(replace(quote, place=moved(quote.place)) for quote in finding.evidence),
    )


def has_changed(first: int, last: int, old: Source, new: Source) -> bool:
    """Whether these lines of `old` differ in more than their position, indentation and blank lines."""
    return old != new and _compare(old, new).has_changed(first, last)


def places_of(finding: Finding) -> list[Place]:
    guards = [finding.guard] if finding.guard else []
    return [*finding.places, *guards, *(q.place for q in finding.evidence)]


@dataclass(frozen=True)
class _Stretch:
    """Old lines and the new ones that stand for them, counted from 0."""

    old: range
    new: range
    is_equal: bool


class _Comparison:
    def __init__(self, old: Source, new: Source) -> None:
        self._old, self._new = old.text().split("\n"), new.text().split("\n")
        self._stretches = _stretches(
            [line.strip() for line in self._old], [line.strip() for line in self._new]
        )

    def follow(self, place: Place) -> Place:
        start, end = self._point(place.line, place.column), self._point(place.end_line, place.end_column)
        if not (start and end):
            start, end = self._nearest(place)
        return replace(place, line=start[0], column=start[1], end_line=end[0], end_column=end[1])

    def has_changed(self, first: int, last: int) -> bool:
        return any(
            "".join(self._old[stretch.old.start : stretch.old.stop]).strip()
            or "".join(self._new[stretch.new.start : stretch.new.stop]).strip()
            for stretch in self._stretches
            if not stretch.is_equal and stretch.old.start < last and stretch.old.stop >= first
        )

    def _stretch_at(self, index: int) -> _Stretch:
        return self._stretches[bisect_right(self._stretches, index, key=lambda each: each.old.start) - 1]

    def _point(self, line: int, column: int) -> tuple[int, int] | None:
        stretch = self._stretch_at(line - 1)
        if not stretch.is_equal or line - 1 not in stretch.old:
            return None
        index = stretch.new.start + line - 1 - stretch.old.start
        return index + 1, max(1, column + _indent(self._new[index]) - _indent(self._old[line - 1]))

    def _nearest(self, place: Place) -> tuple[tuple[int, int], tuple[int, int]]:
        old_index = min(place.line, len(self._old)) - 1
        stretch = self._stretch_at(old_index)
        expected = stretch.new.start + min(old_index - stretch.old.start, max(len(stretch.new) - 1, 0))
        expected = min(expected, len(self._new) - 1)
        end = place.end_column - 1 if place.end_line == place.line else None
        code = self._old[old_index][place.column - 1 : end].strip()
        edited = (index for each in self._stretches if not each.is_equal for index in each.new)
        holders = [index for index in (expected, *edited) if code and code in self._new[index]]
        index = min(holders, key=lambda each: abs(each - expected), default=expected)
        text = self._new[index]
        code = code if holders else text.strip()
        column = text.find(code) + 1
        return (index + 1, column), (index + 1, column + len(code))


@lru_cache(maxsize=16)
def _compare(old: Source, new: Source) -> _Comparison:
    return _Comparison(old, new)


def _stretches(old: list[str], new: list[str]) -> list[_Stretch]:
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = [_Stretch(range(head, old_end), range(head, new_end), is_equal=False)]
    if (old_end - head) * (new_end - head) <= _COMPARED_PAIRS:
        steps = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_opcodes()
        middle = [
            _Stretch(range(head + a, head + b), range(head + c, head + d), is_equal=kind == "equal")
            for kind, a, b, c, d in steps
        ]
    start = _Stretch(range(head), range(head), is_equal=True)
    end = _Stretch(range(old_end, len(old)), range(new_end, len(new)), is_equal=True)
    return [start, *middle, end]


def _common_length(old: list[str], new: list[str]) -> int:
    shortest = min(len(old), len(new))
    return next((index for index in range(shortest) if old[index] != new[index]), shortest)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
