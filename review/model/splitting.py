"""Splits a scope further where the model's context cannot hold its lines of the target."""

from collections.abc import Sequence
from dataclasses import replace

from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.findings import Place
from crossguard.review.scope.lines import Lines, merged
from crossguard.review.scope.parts import context, pieces, size_of
from crossguard.review.scope.scope import Scope, Unseen, UnseenReason

_SHARED = 0.25
"""Of each part, this much is kept for the imports and helpers that its code names."""


def split_target(scope: Scope, limit: int) -> tuple[Scope, ...]:
    """Parts that each show at most `limit` bytes of the target, and together all that the scope does.

    Each keeps the slices that its own code leads to. A single line past the limit is left unseen.
    """
    target = scope.target
    if size_of(target, scope.target_lines) <= limit:
        return (scope,)
    every, room = (1, target.source.line_count), limit * (1 - _SHARED)
    cut = pieces(target, target.body.module, every, lambda piece: size_of(target, [piece.lines]) > room)
    shown = [piece.lines for piece in cut if any(_overlap(piece.lines, own) for own in scope.target_lines)]
    too_long = tuple(_too_long(target, lines) for lines in shown if size_of(target, [lines]) > limit)
    groups = _packed(target, [lines for lines in shown if size_of(target, [lines]) <= limit], limit)
    scope = replace(scope, unseen=too_long + scope.unseen)
    return tuple(_part(scope, _with_context(target, own, limit)) for own in groups or [[]])


def _overlap(one: Lines, other: Lines) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _packed(file: ParsedFile, ranges: Sequence[Lines], limit: int) -> list[list[Lines]]:
    groups: list[list[Lines]] = []
    room = 0.0
    for lines in ranges:
        size = size_of(file, [lines])
        if size > room:
            groups.append([])
            room = limit * (1 - _SHARED)
        groups[-1].append(lines)
        room -= size
    return [merged(group) for group in groups]


def _with_context(file: ParsedFile, own: list[Lines], limit: int) -> list[Lines]:
    shown = own
    for lines in dict.fromkeys(context(file, own)):
        if size_of(file, wider := merged([*shown, lines])) <= limit:
            shown = wider
    return shown


def _part(scope: Scope, shown: list[Lines]) -> Scope:
    part = replace(scope, part=tuple(shown) or ((1, 0),))
    kept = [piece for piece in scope.slices if piece.is_upward or not piece.uses]

    def is_used(uses: Sequence[Code]) -> bool:
        return any(map(replace(part, slices=tuple(kept)).shows_code, uses))

    while more := [piece for piece in scope.slices if piece not in kept and is_used(piece.uses)]:
        kept += more
    unseen = tuple(item for item in scope.unseen if item.is_upstream or not item.uses or is_used(item.uses))
    return replace(part, slices=tuple(piece for piece in scope.slices if piece in kept), unseen=unseen)


def _too_long(file: ParsedFile, lines: Lines) -> Unseen:
    start, _ = file.source.span_of_lines(*lines)
    remedy = "One line is larger than a whole request. Format the file, or exclude it if it is generated."
    place = Place.of(file.source, start, start)
    return Unseen(file.symbol(file.node_at(start)), file.path, UnseenReason.OVER_BUDGET, True, remedy, place)
