"""A mend as edits to the text of files."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from crossguard.resolver.source import Source


class NoFix(Exception):
    """The message says why none is offered, as a clause: "it is in ORDER BY, where ..."."""


@dataclass(frozen=True, order=True)
class Edit:
    path: str
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Proposal:
    """A mend that has not been reviewed yet."""

    title: str
    edits: tuple[Edit, ...]
    notes: tuple[str, ...] = ()
    """What the user should know before taking it."""
    is_decision: bool = False
    """It changes who may do what, so only a person applies it."""


@dataclass(frozen=True)
class Patch:
    """The edits to one file, in order."""

    before: Source
    edits: tuple[Edit, ...]

    @classmethod
    def of(cls, before: Source, edits: Iterable[Edit]) -> "Patch":
        """Insertions at one offset keep the order in which they are given."""
        own = sorted(
            dict.fromkeys(edit for edit in edits if edit.path == before.path),
            key=lambda edit: (edit.start, edit.end),
        )
        if any(first.end > second.start for first, second in pairwise(own)):
            raise NoFix("its edits would overlap")
        return cls(before, tuple(own))

    @property
    def path(self) -> str:
        return self.before.path

    @cached_property
    def after(self) -> Source:
        parts, position = [], 0
        for edit in self.edits:
            parts += [self.before.data[position : edit.start], edit.text.encode()]
            position = edit.end
        return Source(self.path, b"".join([*parts, self.before.data[position:]]))

    def moved(self, offset: int) -> int:
        """Where the code at `offset` stands afterwards. Code that is replaced stands at its replacement."""
        shift = 0
        for edit in self.edits:
            if edit.end > offset:
                return min(offset, edit.start) + shift
            shift += len(edit.text.encode()) - (edit.end - edit.start)
        return offset + shift
