import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossguard.resolver.source import Source
from crossguard.review.findings import Place
from crossguard.server.lsp.positions import range_of
from crossguard.server.lsp.tracking import follow, has_changed
from crossguard.server.lsp.uris import path_of, untitled_name

BEFORE = "function a() {\n  run(sql);\n}\n\nfunction b() {\n  other();\n}\n"


def source(text):
    return Source.from_text("a.ts", text)


def place_of(code, text):
    start = source(text).data.index(code.encode())
    return Place.of(source(text), start, start + len(code.encode()))


@pytest.mark.parametrize(
    ("after", "code"),
    [
        (f"// one\n// two\n{BEFORE}", "run(sql)"),
        (BEFORE.replace("  run", "\t\t\trun"), "run(sql)"),
        (BEFORE.replace("run(sql)", "await run(sql)"), "run(sql)"),
        ("function b() {\n  other();\n  more();\n}\n\nfunction a() {\n  run(sql);\n}\n", "run(sql)"),
        (BEFORE.replace("run(sql)", "run(safe)"), "run(safe);"),
    ],
)
def test_a_place_follows_its_code(after, code):
    assert follow(place_of("run(sql)", BEFORE), source(BEFORE), source(after)) == place_of(code, after)


@given(*[st.lists(st.sampled_from(["", "a", "  a", "b c", "}"]), max_size=8).map("\n".join)] * 2, st.data())
def test_a_followed_place_is_always_a_range_in_the_new_text(old, new, data):
    start, end = sorted(data.draw(st.integers(0, len(old))) for _ in range(2))
    place = follow(Place.of(source(old), start, end), source(old), source(new))
    assert (1, 1) <= (place.line, place.column) <= (place.end_line, place.end_column)
    assert place.end_line <= new.count("\n") + 1


@pytest.mark.parametrize(
    ("after", "is_changed"),
    [
        (BEFORE.replace("  run", "  guard();\n  run"), True),
        (BEFORE.replace("  run(sql);\n", ""), True),
        (BEFORE.replace("  run", "\n      run"), False),
        (BEFORE.replace("other", "another"), False),
        (f"import 'x';\n{BEFORE}", False),
    ],
)
def test_only_a_change_to_the_code_of_the_lines_counts(after, is_changed):
    assert has_changed(1, 3, source(BEFORE), source(after)) == is_changed


@pytest.mark.parametrize(("encoding", "column", "bom"), [("utf-8", 8, 3), ("utf-16", 5, 1), ("utf-32", 4, 1)])
def test_columns_are_counted_in_the_clients_units(encoding, column, bom):
    text = "é😀\f run()"
    place = place_of("run", text)
    assert range_of(place, source(text), encoding).start.character == column
    assert range_of(place, source(text), encoding, has_bom=True).start.character == column + bom


@pytest.mark.parametrize(
    ("uri", "is_windows", "path"),
    [
        ("file:///app/%5Bid%5D/(group)/a%20b%23%25.ts", False, "/app/[id]/(group)/a b#%.ts"),
        ("file:///app/[id]/a#b.ts", False, "/app/[id]/a#b.ts"),
        ("file:/app/%C3%A9.ts", False, "/app/é.ts"),
        ("file://localhost/app/a.ts", False, "/app/a.ts"),
        ("file://host/app/a.ts", False, None),
        ("file:///c%3A/app/a.ts", True, "C:\\app\\a.ts"),
        ("file:///C:/app/a.ts", True, "C:\\app\\a.ts"),
        ("file://server/share/a.ts", True, "\\\\server\\share\\a.ts"),
        ("file:///a%00.ts", False, None),
        ("file://", False, None),
        ("git:/app/a.ts?ref", False, None),
    ],
)
def test_uris(uri, is_windows, path):
    assert path_of(uri, is_windows=is_windows) == path


def test_the_name_of_an_untitled_buffer_cannot_leave_its_folder():
    assert untitled_name("untitled:..%2F../a b") == "..-..-a-b"
    assert untitled_name("file:///a.ts") is None
