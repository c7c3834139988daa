"""What a change did to the lines of a file that a model is shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from crossguard.resolver.source import Source
from crossguard.review.model.listing import Listing


@dataclass(frozen=True)
class Difference:
    added: frozenset[int] = frozenset()
    removed_before: Mapping[int, range] = field(default_factory=dict)
    """By a line of the new text, the lines of the old text that stood just before it."""
    removed: Listing | None = None

    def line_in_place_of(self, removed_line: int) -> int:
        return next(line for line, removed in self.removed_before.items() if removed_line in removed)


def compare(before: Source | None, shown: Listing, key: str | None) -> Difference:
    """A line whose white space alone differs is unchanged."""
    if before is None:
        return Difference(frozenset(range(1, shown.source.line_count + 1)))
    added: set[int] = set()
    removed_before: dict[int, range] = {}
    matcher = SequenceMatcher(None, _bare_lines(before), _bare_lines(shown.source))
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation == "equal":
            continue
        added.update(range(new_start + 1, new_end + 1))
        # A removal just above or below a slice may have been its decorator or its guard.
        touched = (
            max(first, new_start + 1)
            for first, last in shown.ranges
            if new_start <= last and first <= new_end + 1
        )
        if old_start < old_end and (line := next(touched, None)):
            earlier = removed_before.get(line, range(old_start + 1, 0))
            removed_before[line] = range(earlier.start, old_end + 1)
    ranges = [(lines[0], lines[-1]) for lines in removed_before.values()]
    return Difference(
        frozenset(added), removed_before, Listing.of_text(before, ranges, key) if ranges else None
    )


def _bare_lines(source: Source) -> list[bytes]:
    return [b"".join(line.split()) for line in source.data.split(b"\n")]
