"""The text of one file, in the single form that every other part works on."""

import codecs
import hashlib
import re
from bisect import bisect_right
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from typing import Self

Span = tuple[int, int]
"""Start and end as offsets into `Source.data`, the end excluded."""

_NODE_PROGRAM = re.compile(rb"#![^\n]*[/ ](node|nodejs|bun|deno|tsx|ts-node|zx)(\s|$)")


@dataclass(frozen=True)
class Source:
    """A file as valid UTF-8 with no BOM and only `\\n` for line ends. Lines and columns count from 1."""

    path: str
    data: bytes

    @classmethod
    def from_bytes(cls, path: str, raw: bytes) -> Self:
        if raw.isascii() and b"\r" not in raw:
            return cls(path, raw)
        is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return cls.from_text(path, raw.decode("utf-16" if is_utf16 else "utf-8", "replace"))

    @classmethod
    def from_text(cls, path: str, text: str) -> Self:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        # An editor's buffer can hold a lone surrogate.
        return cls(path, text.encode("utf-8", "replace"))

    @cached_property
    def digest(self) -> str:
        return hashlib.blake2b(self.data, digest_size=16).hexdigest()

    @property
    def is_node_program(self) -> bool:
        """Whether its first line has it run as JavaScript, as that of Express's `bin/www` does."""
        return _NODE_PROGRAM.match(self.data) is not None

    @property
    def line_count(self) -> int:
        return max(1, len(self._line_starts) - 1 - self.data.endswith(b"\n"))

    def text(self, start: int = 0, end: int | None = None) -> str:
        return self.data[start:end].decode("utf-8", "replace")

    def line_of(self, offset: int) -> int:
        return min(bisect_right(self._line_starts, offset), len(self._line_starts) - 1)

    def position(self, offset: int) -> tuple[int, int]:
        """The line, and the column in code points."""
        line = self.line_of(offset)
        return line, len(self.text(self._line_starts[line - 1], offset)) + 1

    def offset(self, line: int, column: int) -> int:
        """The inverse of `position`."""
        return self.span_of_lines(line, line)[0] + len(self.lines(line, line)[: column - 1].encode())

    def span_of_lines(self, first: int, last: int) -> Span:
        """Whole lines with their line ends, clamped to the file."""
        starts, size = self._line_starts, len(self.data)
        final = len(starts) - 1
        return min(starts[min(max(first - 1, 0), final)], size), min(starts[min(max(last, 0), final)], size)

    def lines(self, first: int, last: int) -> str:
        return self.text(*self.span_of_lines(first, last))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.data.split(b"\n"))]


class Obstacle(StrEnum):
    MISSING = "missing"
    """Absent, not a regular file, outside the workspace, or not permitted."""
    LIMIT = "limit"
    """Past the limit on size, nesting or parse time."""
    CRASH = "crash"


@dataclass(frozen=True)
class Unreadable:
    """Why a file has no facts. `detail` is a clause for people: "it is larger than 2 MB"."""

    path: str
    obstacle: Obstacle
    detail: str
