"""A few lines of code with one range marked."""

from collections.abc import Iterator

from click import style
from rich.cells import cell_len

from crossguard.resolver.source import Source
from crossguard.review.findings import Place
from crossguard.server.cli.terminal import printable

_MOST_LINES = 4
_WIDTH = 120
_TAB = "    "


def code_frame(source: Source, place: Place, colour: str) -> Iterator[str]:
    """The line before the place, and its first lines, each with carets under the place's part."""
    last = min(place.end_line, place.line + _MOST_LINES - 1)
    gutter = len(str(last))
    for number in range(max(place.line - 1, 1), last + 1):
        line = source.lines(number, number).removesuffix("\n")
        start = place.column - 1 if number == place.line else len(line) - len(line.lstrip())
        end = place.end_column - 1 if number == place.end_line else len(line)
        before, marked, after = _window(line, start, end)
        if line.strip():
            yield f"{style(f'{number:>{gutter}} |', dim=True)} {before}{marked}{after}"
        if number >= place.line and marked:
            carets = style("^" * cell_len(marked), fg=colour)
            yield f"{style(' ' * gutter + ' |', dim=True)} {' ' * cell_len(before)}{carets}"


def _window(line: str, start: int, end: int) -> tuple[str, str, str]:
    """The line in three parts, cut to the marked one's surroundings if it is long."""
    left = max(start - _WIDTH // 4, 0) if len(line) > _WIDTH and end > _WIDTH else 0
    right = left + _WIDTH
    end = max(start, min(end, right))
    return (
        ("..." if left else "") + _shown(line[left:start]),
        _shown(line[start:end]),
        _shown(line[end:right]) + ("..." if len(line) > right else ""),
    )


def _shown(text: str) -> str:
    return printable(text).replace("\t", _TAB)
