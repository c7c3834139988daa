"""Places, which count code points from 1, to LSP ranges, which count the client's units from 0."""

from lsprotocol import types as lsp

from crossguard.resolver.source import Source
from crossguard.review.findings import Place

_CODECS: dict[str, tuple[str, int]] = {
    lsp.PositionEncodingKind.Utf8: ("utf-8", 1),
    lsp.PositionEncodingKind.Utf16: ("utf-16-le", 2),
    lsp.PositionEncodingKind.Utf32: ("utf-32-le", 4),
}


def range_of(place: Place, source: Source | None, encoding: str, *, has_bom: bool = False) -> lsp.Range:
    """`has_bom` is for a buffer whose text starts with one: the client counts it, and a `Source` has none."""

    def position(line: int, column: int) -> lsp.Position:
        if source is None:
            return lsp.Position(line - 1, column - 1)
        before = source.lines(line, line).removesuffix("\n")[: column - 1]
        return lsp.Position(line - 1, width("\ufeff" * (has_bom and line == 1) + before, encoding))

    return lsp.Range(position(place.line, place.column), position(place.end_line, place.end_column))


def width(text: str, encoding: str) -> int:
    codec, size = _CODECS[encoding]
    return len(text.encode(codec)) // size


def overlap(first: lsp.Range, second: lsp.Range) -> bool:
    """Ends count, because a cursor can stand just after a word."""
    return first.start <= second.end and second.start <= first.end
