"""Splits a target that is too large for one request into parts, at declarations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from crossguard.resolver.body import Declare, Name, Node, children, walk
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.findings import Place
from crossguard.review.scope.lines import Lines, merged, size_of_lines
from crossguard.review.scope.scope import Scope, Slice, Unseen, UnseenReason

_SHARED = 0.25
"""Of each part, this much is kept for the imports and helpers that its code names."""


def split_target(scope: Scope, limit: int) -> tuple[Scope, ...]:
    """Parts that each show at most `limit` bytes of the target, and together all of it.

    Each keeps the slices that its own code leads to. A single line past the limit is left unseen.
    """
    target = scope.target
    whole = (1, target.source.line_count)
    if _size(target, [whole]) <= limit:
        return (scope,)
    pieces = list(_pieces(target, target.body.module, whole, int(limit * (1 - _SHARED))))
    too_long = tuple(_too_long(target, lines) for lines in pieces if _size(target, [lines]) > limit)
    groups = _packed(target, [lines for lines in pieces if _size(target, [lines]) <= limit], limit)
    scope = replace(scope, unseen=too_long + scope.unseen)
    return tuple(_part(scope, _with_context(target, own, limit)) for own in groups or [[]])


def _pieces(file: ParsedFile, node: Node, lines: Lines, limit: int) -> Iterator[Lines]:
    """Cuts after the last line of each child, and goes into a child only if that is still too large."""
    first, last = lines
    if first == last or _size(file, [lines]) <= limit:
        yield lines
        return
    inner = [child for child in children(node) if file.lines(child)[1] >= first]
    if not inner:
        yield from ((line, line) for line in range(first, last + 1))
        return
    for child in inner:
        end = last if child is inner[-1] else min(file.lines(child)[1], last)
        if end >= first:
            yield from _pieces(file, child, (first, end), limit)
            first = end + 1


def _packed(file: ParsedFile, pieces: Sequence[Lines], limit: int) -> list[list[Lines]]:
    groups: list[list[Lines]] = []
    room = 0.0
    for lines in pieces:
        size = _size(file, [lines])
        if size > room:
            groups.append([])
            room = limit * (1 - _SHARED)
        groups[-1].append(lines)
        room -= size
    return [merged(group) for group in groups]


def _with_context(file: ParsedFile, own: list[Lines], limit: int) -> list[Lines]:
    """Adds, while there is room, the headers around it and the declarations that it names."""
    shown = own
    for lines in dict.fromkeys(_context(file, own)):
        if _size(file, wider := merged([*shown, lines])) <= limit:
            shown = wider
    return shown


def _context(file: ParsedFile, own: list[Lines]) -> Iterator[Lines]:
    spans = [file.source.span_of_lines(*lines) for lines in own]
    for start, _ in spans:
        for outer in [*file.ancestors(file.node_at(start)), file.node_at(start)]:
            opening = getattr(outer, "header_end", None) or getattr(
                getattr(outer, "body", None), "start", None
            )
            if opening is not None and outer.start < start:
                yield file.source.line_of(outer.start), file.source.line_of(opening)
    pending: list[Node] = [
        node for node in file.nodes if any(start <= node.start < end for start, end in spans)
    ]
    named: set[Node] = set()
    for node in pending:
        binding = file.binding(node) if isinstance(node, Name) else None
        declare = file.parent(binding) if binding else None
        if isinstance(declare, Declare) and declare not in named:
            named.add(declare)
            yield file.lines(declare)
            pending += walk(declare)


def _part(scope: Scope, shown: list[Lines]) -> Scope:
    part = replace(scope, part=tuple(shown) or ((1, 0),))
    kept: list[Slice] = [piece for piece in scope.slices if piece.is_upward or not piece.uses]

    def is_used(uses: Sequence[Code]) -> bool:
        view = replace(part, slices=tuple(kept))
        return any(view.shows(file.path, file.source.line_of(node.start)) for file, node in uses)

    while more := [piece for piece in scope.slices if piece not in kept and is_used(piece.uses)]:
        kept += more
    unseen = tuple(item for item in scope.unseen if item.is_upstream or not item.uses or is_used(item.uses))
    return replace(part, slices=tuple(piece for piece in scope.slices if piece in kept), unseen=unseen)


def _too_long(file: ParsedFile, lines: Lines) -> Unseen:
    start, _ = file.source.span_of_lines(*lines)
    remedy = "One line is larger than a whole request. Format the file, or exclude it if it is generated."
    place = Place.of(file.source, start, start)
    return Unseen(file.symbol(file.node_at(start)), file.path, UnseenReason.OVER_BUDGET, True, remedy, place)


def _size(file: ParsedFile, ranges: Sequence[Lines]) -> int:
    return sum(size_of_lines(file.source, *lines) for lines in ranges)
