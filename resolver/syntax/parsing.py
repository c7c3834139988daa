"""Bytes to a syntax tree. It may be that of a repaired text, so take the text of a node from the bytes."""

from collections.abc import Iterator, Sequence

import tree_sitter_typescript
from tree_sitter import Language, Parser, Range, Tree

from crossguard.resolver.source import Span
from crossguard.resolver.syntax.outline import skippable_blocks
from crossguard.resolver.syntax.repairs import repaired

_PLAIN = Parser(Language(tree_sitter_typescript.language_typescript()))
_WITH_MARKUP = Parser(Language(tree_sitter_typescript.language_tsx()))


def parse(path: str, data: bytes) -> Tree:
    return _parse(path, data, [])


def parse_outline(path: str, data: bytes) -> Tree | None:
    """A tree that gives the same index facts for less work, if there is one."""
    if not (blocks := list(skippable_blocks(data))):
        return None
    tree = _parse(path, data, list(_ranges_around(blocks, data)))
    return None if tree.root_node.has_error else tree


def _parse(path: str, data: bytes, ranges: list[Range]) -> Tree:
    # `<T>x` is a cast in a `.ts` file, and JSX in any other.
    parser = _PLAIN if path.lower().endswith("ts") else _WITH_MARKUP
    parser.included_ranges = ranges
    tree = parser.parse(data)
    text = repaired(tree.root_node, data)
    return tree if text is None else parser.parse(text)


def _ranges_around(blocks: Sequence[Span], data: bytes) -> Iterator[Range]:
    """Each range keeps the line end that follows it, which may close a comment."""
    position = row = 0
    for start, end in blocks:
        last_row = row + data.count(b"\n", position, start + 1)
        yield Range((row, 0), (last_row, 0), position, start + 1)
        position, row = end, last_row + data.count(b"\n", start + 1, end)
    last_column = len(data) - data.rfind(b"\n") - 1
    yield Range((row, 0), (row + data.count(b"\n", position), last_column), position, len(data))
