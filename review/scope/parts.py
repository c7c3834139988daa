"""Splits a target into parts of a few entry points each, so that an edit to one route pays for one part."""

import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from crossguard.resolver.body import Class, Declare, Function, Member, Name, Node, Object, children, walk
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope.lines import Lines, merged, size_of_lines, without
from crossguard.review.scope.references import import_behind
from crossguard.review.scope.scope import Scope, Slice, distinct

_LARGE_TARGET = 16_000
_LARGEST_PART = 48_000
_HALVINGS_OF_LARGE = 2
_MOST_HALVINGS = 4
_TABLE_ENTRIES = 4
_WORTH_SPLITTING = 0.8
"""Halves that each need more than this share of the whole's code would mostly repeat each other."""

Build = Callable[[Sequence[Lines], tuple[Lines, ...] | None], Scope]


class Piece(NamedTuple):
    lines: Lines
    node: Node


def in_parts(whole: Scope, entries: Collection[int], build: Build) -> Scope:
    """`entries` holds a line for each route."""
    target, every = whole.target, whole.target_lines
    scope, size = build(every, None), size_of(target, every)
    # Not by the size of each part, or an edit to one route would move the cuts.
    fixed_halvings = _HALVINGS_OF_LARGE if size > _LARGE_TARGET else 0
    if not fixed_halvings and not _overflows(scope):
        return scope

    def is_cut(piece: Piece) -> bool:
        """One function is never cut, unless it holds several routes or a table of functions."""
        if routes := sum(_within(line, [piece.lines]) for line in entries):
            return routes > 1
        return size_of(target, [piece.lines]) > _LARGE_TARGET // 2 and any(map(_is_table, walk(piece.node)))

    cut = list(pieces(target, target.body.module, every[0], is_cut))
    routes = [
        piece.lines for piece in cut if any(piece.lines[0] <= line <= piece.lines[1] for line in entries)
    ]

    def shown(group: Sequence[Piece]) -> tuple[Lines, ...]:
        own = [piece.lines for piece in group]
        named = (
            lines for lines in context(target, own) if not _within(lines[1], routes) or lines[0] == lines[1]
        )
        return tuple(merged([*own, *named]))

    def is_weighty(piece: Piece) -> bool:
        """It is worth a request of its own."""
        if piece.lines in routes:
            return True
        has_code = any(type(node) is Function for node in walk(piece.node))
        return has_code and (len(routes) < 2 or size_of(target, [piece.lines]) > _LARGE_TARGET // 8)

    def split(group: Sequence[Piece], scope: Scope, halvings: int) -> list[Scope]:
        is_large = halvings < fixed_halvings or size_of(target, scope.target_lines) > _LARGEST_PART
        weighty = [at for at, piece in enumerate(group) if is_weighty(piece)]
        if len(weighty) < 2 or halvings == _MOST_HALVINGS or not (is_large or _overflows(scope)):
            return [scope]
        middle = _middle(target, group, weighty)
        halves = group[:middle], group[middle:]
        built = [build([piece.lines for piece in half], shown(half)) for half in halves]
        if min(map(_needed, built)) > _WORTH_SPLITTING * _needed(scope):
            return [scope]
        return [
            part for half, own in zip(halves, built, strict=True) for part in split(half, own, halvings + 1)
        ]

    # A helper is reviewed with the code that uses it.
    leading = [piece for piece in cut if piece.lines in routes or not _is_helper(target, piece.node)]
    covered = merged(lines for piece in leading for lines in shown([piece]))
    leading = [piece for piece in cut if piece in leading or _lacks_code(target, piece, covered)]
    parts = split(leading, scope, 0)
    return scope if len(parts) == 1 else _joined(scope, parts)


def pieces(file: ParsedFile, node: Node, lines: Lines, is_cut: Callable[[Piece], bool]) -> Iterator[Piece]:
    """Cuts after the last line of each child, and goes into those that `is_cut` chooses."""
    first, last = lines
    inner = [child for child in children(node) if file.lines(child)[1] >= first]
    if first == last or not (node is file.body.module or is_cut(Piece(lines, node))):
        yield Piece(lines, node)
    elif not inner:
        yield from (Piece((line, line), node) for line in range(first, last + 1))
    else:
        for child in inner:
            end = last if child is inner[-1] else min(file.lines(child)[1], last)
            if end >= first:
                yield from pieces(file, child, (first, end), is_cut)
                first = end + 1


def context(file: ParsedFile, own: Sequence[Lines]) -> Iterator[Lines]:
    """The headers around these lines, and the declarations and members of their class that they name."""
    spans = [file.source.span_of_lines(*lines) for lines in own]
    pending: list[Node] = [
        node for node in file.nodes if any(start <= node.start < end for start, end in spans)
    ]
    named: set[Node] = set()
    for node in pending:
        for outer in file.ancestors(node):
            if outer in named or not any(outer.start < start <= node.start for start, _ in spans):
                continue
            named.add(outer)
            opening = getattr(outer, "header_end", None) or getattr(
                getattr(outer, "body", None), "start", None
            )
            if outer is not file.body.module:
                yield file.source.line_of(outer.start), file.source.line_of(opening or outer.start)
                pending += (inner for part in getattr(outer, "decorators", ()) for inner in walk(part))
        for declaration in _declarations(file, node):
            if declaration not in named and declaration.end - declaration.start <= _LARGE_TARGET:
                named.add(declaration)
                yield file.lines(declaration)
                pending += walk(declaration)


def size_of(file: ParsedFile, ranges: Sequence[Lines]) -> int:
    return sum(size_of_lines(file.source, *lines) for lines in ranges)


def _declarations(file: ParsedFile, node: Node) -> Iterator[Node]:
    binding = file.binding(node) if isinstance(node, Name) else None
    if binding and isinstance(declare := file.parent(binding), Declare):
        yield declare
    owner = file.enclosing(node, Class) if isinstance(node, Member) else None
    if owner and isinstance(node, Member) and getattr(node.owner, "name", "") in ("this", owner.name):
        yield from (member for member in owner.members if member.name in (node.name, "constructor"))


def _is_table(node: Node) -> bool:
    entries = node.members if isinstance(node, Class) else node.properties if isinstance(node, Object) else []
    return sum(any(type(inner) is Function for inner in walk(entry)) for entry in entries) >= _TABLE_ENTRIES


def _is_helper(file: ParsedFile, node: Node) -> bool:
    if isinstance(node, Declare):
        return node.exported_as is None and (bool(import_behind(node)) or any(map(file.uses, node.bindings)))
    is_private = file.source.data.startswith((b"private ", b"#", b"constructor"), node.start)
    return is_private and isinstance(file.parent(node), Class)


def _lacks_code(file: ParsedFile, piece: Piece, covered: Sequence[Lines]) -> bool:
    """An import that nothing uses decides nothing."""
    return bool(without(file.lines(piece.node), covered)) and not import_behind(piece.node)


def _middle(file: ParsedFile, group: Sequence[Piece], weighty: Sequence[int]) -> int:
    """Chosen by name, near the middle, so that the cut stays where it is when routes grow, come or go."""
    margin = max(1, len(weighty) // 3)
    positions = weighty[margin : len(weighty) - margin + 1]
    return min(positions, key=lambda at: zlib.crc32(ascii(file.symbol(group[at].node)).encode()))


def _within(line: int, ranges: Sequence[Lines]) -> bool:
    return any(first <= line <= last for first, last in ranges)


def _overflows(scope: Scope) -> bool:
    return bool(scope.slices) and any(item.degrades and item.withheld for item in scope.unseen)


def _needed(scope: Scope) -> int:
    lacking = (piece.size for item in scope.unseen if item.degrades for piece in item.withheld)
    deciding = (piece.size for piece in scope.slices if piece.rank.is_needed)
    return size_of(scope.target, scope.target_lines) + sum(deciding) + sum(lacking)


def _joined(whole: Scope, parts: Sequence[Scope]) -> Scope:
    """All that any part is shown, and all that one of them lacks."""
    files = {path: file for part in parts for path, file in part.files.items()}
    overview = tuple(dict.fromkeys(note for part in parts for note in part.overview))
    scope = replace(whole, slices=(), files=files, overview=overview, parts=tuple(parts))
    scope = scope.adding(sorted((piece for part in parts for piece in part.slices), key=Slice.order))
    unseen = [
        item for part in parts for item in part.unseen if item.degrades or not scope.holds_all(item.withheld)
    ]
    return replace(scope, unseen=distinct(unseen, whole.target))
