"""The lines that a change added and removed."""

import cProfile
import pstats

from hypothesis import given, settings
from hypothesis import strategies as st

from crossguard.resolver.source import Source
from crossguard.resolver.standalone import parse_alone
from crossguard.review.model.difference import compare
from crossguard.review.model.listing import Listing
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.reviewer import estimate

LINES = st.lists(st.sampled_from(["a();", "b();", "c(); // Note.", "", "// Note."]), max_size=12)


@settings(max_examples=150)
@given(LINES, LINES)
def test_what_is_neither_added_nor_removed_is_the_same_on_both_sides(old, new):
    before, after = (Source.from_text("a.ts", "\n".join(lines) + "\n") for lines in (old, new))
    change = compare(before, Listing.of_file(parse_alone(after), [(1, after.line_count)], None), None)
    removed = {line for lines in change.removed_before.values() for line in lines}

    def kept(lines, changed):
        return [text[0] for number, text in enumerate(lines, 1) if number not in changed and "(" in text]

    assert kept(old, removed) == kept(new, change.added)
    assert all(1 <= line <= after.line_count + 1 for line in change.removed_before)


def test_the_work_on_an_edited_table_grows_with_its_size(desk):
    def table(rows, edit):
        lines = (f'  {{ code: "c{row}", rate: {row + edit * (row % 3 == 0)} }},\n' for row in range(rows))
        return f"export const rates = [\n{''.join(lines)}];\n"

    def calls(rows):
        scope = desk.inspect(f"//- a.ts\n{table(rows, 1)}").scope
        options = ReviewOptions(before={"a.ts": Source.from_text("a.ts", table(rows, 0))})
        with cProfile.Profile() as profile:
            estimate(scope, desk.settings, options)
        return pstats.Stats(profile).total_calls

    calls(10)
    assert calls(1_500) < 11 * calls(150)
