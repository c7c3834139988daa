"""A few lines of code with one range marked."""

from collections.abc import Iterator
from typing import NamedTuple

from click import style
from rich.cells import cell_len

from crossguard.resolver.source import Source
from crossguard.review.findings import Place
from crossguard.server.cli.terminal import printable

_MOST_LINES = 4
_WIDTH = 120
_TAB = "    "


class FrameLine(NamedTuple):
    number: int
    before: str
    marked: str
    after: str

    @property
    def text(self) -> str:
        return f"{self.before}{self.marked}{self.after}"


def frame_lines(source: Source, place: Place, width: int = _WIDTH) -> Iterator[FrameLine]:
    """The line before the place, and its first lines. All are printable, and none is blank."""
    for number in range(max(place.line - 1, 1), _last_line(place) + 1):
        line = source.lines(number, number).removesuffix("\n")
        start = place.column - 1 if number == place.line else len(line) - len(line.lstrip())
        end = place.end_column - 1 if number == place.end_line else len(line)
        if line.strip():
            yield FrameLine(number, *_window(line, start, end if number >= place.line else start, width))


def code_frame(source: Source, place: Place, colour: str) -> Iterator[str]:
    """With carets under the place's part of each line."""
    gutter = len(str(_last_line(place)))
    for line in frame_lines(source, place):
        yield f"{style(f'{line.number:>{gutter}} |', dim=True)} {line.text}"
        if line.marked:
            carets = style("^" * cell_len(line.marked), fg=colour)
            yield f"{style(' ' * gutter + ' |', dim=True)} {' ' * cell_len(line.before)}{carets}"


def _last_line(place: Place) -> int:
    return min(place.end_line, place.line + _MOST_LINES - 1)


def _window(line: str, start: int, end: int, width: int) -> tuple[str, str, str]:
    """The line in three parts, cut to the marked one's surroundings if it is long."""
    left = max(start - width // 4, 0) if len(line) > width and end > width else 0
    right = left + width
    end = max(start, min(end, right))
    return (
        ("..." if left else "") + _shown(line[left:start]),
        _shown(line[start:end]),
        _shown(line[end:right]) + ("..." if len(line) > right else ""),
    )


def _shown(text: str) -> str:
    return printable(text).replace("\t", _TAB)
