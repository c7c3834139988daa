"""Two versions of some files, and the lines that really differ between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace

_RENAME_SIMILARITY = 0.5
_RENAME_COMPARISONS = 250_000
"""Beyond this many pairs, only a file whose code is unchanged is taken as renamed."""


@dataclass(frozen=True)
class Edit:
    """Lines by number, without their white space. Code that was only indented or wrapped anew is left out."""

    added: Mapping[int, str]
    removed: Mapping[int, str]
    seams: tuple[int, ...] = ()
    """The lines that now stand where others were removed, with nothing in their place."""


@dataclass(frozen=True)
class Change:
    """Both mappings have the same keys. None stands for a file that does not exist on that side."""

    before: Mapping[str, Source | None]
    after: Mapping[str, Source | None]
    other_parents: tuple["Change", ...] = ()
    """For a merge: how the same result differs from each commit that is merged in."""
    _edits: dict[str, Edit] = field(default_factory=dict, init=False, repr=False, compare=False)

    def apply(self, workspace: Workspace) -> None:
        _overlay(workspace, self.after)

    def revert(self, workspace: Workspace) -> None:
        _overlay(workspace, self.before)

    def earlier_path(self, path: str) -> str:
        return self.renames.get(path, path)

    def earlier_source(self, path: str) -> Source | None:
        """For a changed file; through a rename."""
        return self.before[self.earlier_path(path)]

    def edit(self, path: str) -> Edit:
        if path not in self.after:
            return Edit({}, {})
        if path not in self._edits:
            self._edits[path] = _compare(_lines(self.earlier_source(path)), _lines(self.after[path]))
        return self._edits[path]

    @cached_property
    def renames(self) -> Mapping[str, str]:
        """The earlier path of each file that moved: the deleted one that shares most of its lines."""
        new = {path: _line_set(self.after[path]) for path, old in self.before.items() if old is None}
        gone = {path: _line_set(self.before[path]) for path, now in self.after.items() if now is None}
        if len(new) * len(gone) > _RENAME_COMPARISONS:
            by_content = {lines: path for path, lines in gone.items()}
            pairs = [(path, by_content[lines]) for path, lines in new.items() if lines in by_content]
        else:
            pairs = [(path, old) for path in new for old in gone]
        scored = [
            (_similarity(new[path], gone[old]), _same_name(path, old), path, old) for path, old in pairs
        ]
        renames: dict[str, str] = {}
        for similarity, _, path, old in sorted(scored, reverse=True):
            if similarity >= _RENAME_SIMILARITY and path not in renames and old in gone:
                renames[path] = old
                del gone[old]
        return renames


def squeezed(text: str) -> str:
    return "".join(text.split())


def _overlay(workspace: Workspace, files: Mapping[str, Source | None]) -> None:
    for path, source in files.items():
        workspace.overlay(path, source)


def _lines(source: Source | None) -> list[tuple[int, str]]:
    lines = map(squeezed, source.text().split("\n") if source else ())
    return [(number, line) for number, line in enumerate(lines, 1) if line]


def _line_set(source: Source | None) -> frozenset[str]:
    return frozenset(line for _, line in _lines(source))


def _similarity(one: frozenset[str], other: frozenset[str]) -> float:
    """By characters, so that closing brackets count for little."""
    return sum(map(len, one & other)) / max(sum(map(len, one)), sum(map(len, other)), 1)


def _same_name(one: str, other: str) -> bool:
    return one.rpartition("/")[2] == other.rpartition("/")[2]


def _compare(old: list[tuple[int, str]], new: list[tuple[int, str]]) -> Edit:
    added: dict[int, str] = {}
    removed: dict[int, str] = {}
    seams = []
    matcher = SequenceMatcher(None, [line for _, line in old], [line for _, line in new])
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            was, now = old[old_start:old_end], new[new_start:new_end]
            added |= _absent_from(was, now)
            removed |= _absent_from(now, was)
        if tag == "delete" and new:
            seams.append(new[min(new_start, len(new) - 1)][0])
    return Edit(added, removed, tuple(seams))


def _absent_from(other_side: list[tuple[int, str]], lines: list[tuple[int, str]]) -> dict[int, str]:
    """Leaves out each run of lines that spells whole lines of the other side. Wrapping adds commas too."""
    theirs, ours = ([line.replace(",", "") for _, line in side] for side in (other_side, lines))
    text, breaks = "".join(theirs), {0, *accumulate(map(len, theirs))}
    absent = dict(lines)
    for first, line in enumerate(ours):
        for position in (start for start in breaks if text.startswith(line, start)):
            last = first
            while last < len(ours) and text.startswith(ours[last], position):
                position, last = position + len(ours[last]), last + 1
                if position in breaks:
                    for number, _ in lines[first:last]:
                        absent.pop(number, None)
                    break
    return absent
