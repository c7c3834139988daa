"""What a change did to the lines of a file that a model is shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.resolver.standalone import parse_alone
from crossguard.review.model.listing import Listing, blanked


@dataclass(frozen=True)
class Difference:
    added: frozenset[int] = frozenset()
    removed_before: Mapping[int, range] = field(default_factory=dict)
    """By a line of the new text, the lines of the old text that stood just before it."""
    removed: Listing | None = None

    def line_in_place_of(self, removed_line: int) -> int:
        return next(line for line, removed in self.removed_before.items() if removed_line in removed)


def compare(before: Source | None, shown: Listing, key: str | None) -> Difference:
    """A line whose white space or comments alone differ is unchanged. An unreadable text counts as none."""
    earlier = before and parse_alone(before)
    if not isinstance(earlier, ParsedFile):
        return Difference(frozenset(range(1, shown.source.line_count + 1)))
    added, hunks = _changes(earlier, shown.file)
    removed_before: dict[int, range] = {}
    for old, new in hunks:
        # A removal just above or below a slice may have been its decorator or its guard.
        touched = (
            max(first, new.start)
            for first, last in shown.ranges
            if new.start - 1 <= last and first <= new.stop
        )
        if line := next(touched, None):
            removed_before[line] = range(removed_before.get(line, old).start, old.stop)
    ranges = [(lines[0], lines[-1]) for lines in removed_before.values()]
    return Difference(added, removed_before, Listing(earlier, ranges, key) if ranges else None)


@lru_cache(maxsize=16)
def _changes(before: ParsedFile, after: ParsedFile) -> tuple[frozenset[int], Sequence[tuple[range, range]]]:
    """The added lines, and each run of removed lines with the new lines in its place.

    difflib takes quadratic time on a table, whose rows are much alike.
    """
    from rapidfuzz.distance import Levenshtein

    codes: dict[bytes, int] = {}
    old, new = (
        {number: codes.setdefault(text, len(codes)) for number, text in _code_lines(file).items()}
        for file in (before, after)
    )
    old_numbers, new_numbers = list(old), [0, *new]
    added: set[int] = set()
    hunks: list[tuple[range, range]] = []
    old_start = new_start = 0
    edits = Levenshtein.editops(list(old.values()), list(new.values()), score_hint=64)
    for block in edits.as_matching_blocks():
        put_in = new_numbers[new_start + 1 : block.b + 1]
        added.update(put_in)
        if taken_out := old_numbers[old_start : block.a]:
            first = put_in[0] if put_in else new_numbers[new_start] + 1
            hunks.append(
                (range(taken_out[0], taken_out[-1] + 1), range(first, max(put_in, default=first - 1) + 1))
            )
        old_start, new_start = block.a + block.size, block.b + block.size
    return frozenset(added), hunks


def _code_lines(file: ParsedFile) -> dict[int, bytes]:
    lines = enumerate(blanked(file.source.data, file.body.comments).split(b"\n"), 1)
    return {number: code for number, line in lines if (code := b"".join(line.split()))}
