"""Arithmetic on ranges of whole lines."""

from collections.abc import Iterable

from crossguard.resolver.source import Source

Lines = tuple[int, int]
"""A first and a last line, both included."""


def size_of_lines(source: Source, first: int, last: int) -> int:
    """In bytes, with a line end for each line, even where the file lacks its last one."""
    start, end = source.span_of_lines(first, last)
    return end - start + (not source.data.endswith(b"\n", start, end))


def without(lines: Lines, taken: Iterable[Lines]) -> list[Lines]:
    """The stretches of `lines` that no range in `taken` covers."""
    first, last = lines
    left = []
    for start, end in sorted(taken):
        if end < first or start > last:
            continue
        if start > first:
            left.append((first, start - 1))
        first = end + 1
    return [*left, (first, last)] if first <= last else left


def merged(ranges: Iterable[Lines]) -> list[Lines]:
    """In order, with ranges that touch or overlap made one."""
    joined: list[Lines] = []
    for first, last in sorted(ranges):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        else:
            joined.append((first, last))
    return joined
