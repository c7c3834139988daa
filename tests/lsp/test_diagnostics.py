"""The checks' findings in an editor."""

import pytest
from lsprotocol import types as lsp

from tests.lsp.editor import SERVER, full_capabilities
from tests.lsp.shop import BARREL, INJECTION, QUERIES, ROUTE

CALL = "findOrders(req.query.name)"


async def opened(start, *files, fixture=INJECTION, **options):
    editor = await start(fixture, **options)
    for file in files:
        editor.open(file)
    await editor.until(lambda: editor.shown(ROUTE, "sqli"))
    return editor


async def test_a_finding_behind_an_alias_and_two_barrels_goes_when_a_barrel_is_repointed(start):
    editor = await opened(start, ROUTE, BARREL, command=SERVER)
    (call,) = editor.shown(ROUTE)
    assert (call.severity, call.source) == (lsp.DiagnosticSeverity.Error, "crossguard")
    assert editor.underlined(ROUTE, call.range) in CALL
    assert call.message.endswith(f"({QUERIES}:6)")
    assert call.related_information[-1].location.uri == editor.uri(QUERIES)
    (defect,) = editor.shown(QUERIES)
    assert defect.message.endswith(f"(reached from {ROUTE}:7)")

    editor.edit(BARREL, "findRaw", "findBound")
    editor.save(BARREL)
    await editor.until(lambda: not editor.shown(ROUTE) and not editor.shown(QUERIES))
    assert editor.versions[ROUTE] == 1


async def test_a_buffer_outranks_the_disk_until_it_is_closed(start):
    editor = await opened(start, ROUTE, BARREL)
    editor.edit(BARREL, "findRaw", "findBound")
    await editor.until(lambda: not editor.shown(ROUTE))
    editor.close(BARREL)
    await editor.until(lambda: editor.shown(ROUTE, "sqli"))


async def test_a_defect_that_two_open_files_reach_is_listed_once(start, root):
    editor = await opened(start, ROUTE)
    editor.open("src/second.ts", editor.texts[ROUTE])
    await editor.until(lambda: editor.shown("src/second.ts", "sqli"))
    (defect,) = editor.shown(QUERIES)
    assert defect.message.endswith(f"(reached from {ROUTE}:7 and 1 other)")

    editor.close(ROUTE)
    await editor.until(lambda: not editor.shown(ROUTE) and "second.ts:7)" in editor.shown(QUERIES)[0].message)
    editor.close("src/second.ts")
    await editor.until(lambda: not editor.shown(QUERIES))


async def test_a_finding_follows_edits_and_outlasts_half_typed_code_without_a_flicker(start):
    editor = await opened(start, ROUTE)
    editor.edit(ROUTE, "export const", "\n\nexport const")
    assert [each.range.start.line for each in await editor.checked(ROUTE)] == [8]

    editor.edit(ROUTE, "async (req, res) => {", "async (req, res => { if (")
    await editor.checked(ROUTE)
    await editor.lens_says(ROUTE, "unseen")
    editor.edit(ROUTE, "async (req, res => { if (", "async (req, res) => {")
    await editor.checked(ROUTE)
    await editor.until(lambda: "stale" not in editor.shown(ROUTE)[0].message)
    history = [each.diagnostics for each in editor.published if each.uri == editor.uri(ROUTE)]
    assert all([each.code for each in diagnostics] == ["sqli"] for diagnostics in history)
    assert any(diagnostics[0].message.endswith("[stale]") for diagnostics in history)


@pytest.mark.parametrize(
    ("file", "whole", "broken"),
    [(QUERIES, "findRaw(name) {", "findRaw(name { if ("), (BARREL, "findOrders }", "")],
)
async def test_a_finding_outlasts_half_typed_code_in_another_file(start, file, whole, broken):
    editor = await opened(start, ROUTE, file)
    await editor.lens_says(ROUTE, "Checks only")
    text = editor.texts[file]
    editor.edit(file, whole, broken)
    await editor.until(lambda: any("[stale]" in each.message for each in editor.shown(ROUTE)))
    await editor.checked(ROUTE)
    editor.edit(file, editor.texts[file], text)
    await editor.until(lambda: ["[stale]" in each.message for each in editor.shown(ROUTE)] == [False])
    history = [each.diagnostics for each in editor.published if each.uri == editor.uri(ROUTE)]
    assert all("sqli" in [each.code for each in diagnostics] for diagnostics in history)


async def test_a_gap_stays_on_show_while_its_file_is_edited(start):
    editor = await start(INJECTION.replace('"@db";', '"./missing";'))
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "1 unseen")
    editor.published.clear()
    editor.edit(ROUTE, "import", "\nimport")
    await editor.checked(ROUTE)
    assert {tuple(each.range.start.line for each in sent.diagnostics) for sent in editor.published} == {(2,)}


async def test_a_file_that_is_saved_broken_says_what_was_not_seen(start):
    editor = await opened(start, ROUTE)
    editor.edit(ROUTE, "export const router", "function broken( { if\nexport const router")
    editor.save(ROUTE)
    await editor.until(lambda: editor.shown(ROUTE, "unparsed"))
    assert "Status: degraded" in (await editor.run("showScope"))["text"]


async def test_an_unresolved_import_is_told_with_its_remedy(start):
    editor = await start(INJECTION.replace('"@db";', '"./missing";'))
    editor.open(ROUTE)
    (gap,) = await editor.checked(ROUTE)
    assert (gap.code, gap.severity) == ("unresolved", lsp.DiagnosticSeverity.Information)
    assert gap.message.startswith("Not seen: findOrders (unresolved). ")
    assert editor.underlined(ROUTE, gap.range) == '"./missing"'
    assert await editor.lens_says(ROUTE, "Checks") == "Crossguard · Checks only: no model set up · 1 unseen"


async def test_a_file_past_a_limit_says_so_while_others_are_served(start):
    editor = await opened(start, ROUTE)
    editor.open("src/deep.ts", "x = " + "[" * 10_000 + "]" * 10_000)
    (note,) = await editor.checked("src/deep.ts")
    assert note.code == "incomplete"
    assert note.message.startswith("Not reviewed: ")
    assert editor.shown(ROUTE, "sqli")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_positions_hold_with_emoji_crlf_a_bom_and_a_form_feed(start, root, encoding):
    capabilities = full_capabilities()
    capabilities.general.position_encodings = [encoding]
    editor = await opened(start, ROUTE, capabilities=capabilities)
    expected = editor.underlined(ROUTE, editor.shown(ROUTE)[0].range)
    text = editor.texts[ROUTE]
    for dressed in (
        text.replace("res.json", "/* 😀é\f\u2028 */ res.json").replace("\n", "\r\n"),
        "\ufeff/* 😀 */ " + text.replace("\n", " "),
    ):
        editor.edit(ROUTE, editor.texts[ROUTE], dressed)
        (call,) = await editor.checked(ROUTE)
        assert editor.underlined(ROUTE, call.range) == expected
        assert "Reliability" in await editor.hover(ROUTE, expected)
    assert editor.encoding == encoding


async def test_a_lone_surrogate_does_no_harm(start):
    editor = await opened(start, ROUTE)
    editor.edit(ROUTE, "export const", "// \ud83d\nexport const")
    assert [each.range.start.line for each in await editor.checked(ROUTE)] == [7]


async def test_a_dismissal_hides_the_finding_is_counted_and_is_reported_once_it_matches_nothing(start):
    editor = await opened(start, ROUTE, BARREL)
    await editor.act(ROUTE, CALL, "Dismiss")
    editor.edit(ROUTE, "sqli: \n  res.json", "sqli: admins only\n  res.json")
    await editor.lens_says(ROUTE, "1 dismissed")
    assert editor.shown(ROUTE) == editor.shown(QUERIES) == []

    editor.edit(BARREL, "findRaw", "findBound")
    editor.save(BARREL)
    (unused,) = await editor.until(lambda: editor.shown(ROUTE))
    assert unused.code == "unused-dismissal"


async def test_a_dismissal_at_a_defect_is_not_called_unused_while_a_closed_file_needs_it(start):
    needed, idle = "// crossguard-ignore sqli: admins only", "// crossguard-ignore sqli: left over"
    fixture = INJECTION.replace("return pool.query(`", f"{needed}\n      return pool.query(`")
    fixture = fixture.replace("[name]);", f"[name]); {idle}")
    editor = await start(fixture)
    editor.open(QUERIES)
    (unused,) = await editor.until(lambda: editor.shown(QUERIES))
    assert editor.underlined(QUERIES, unused.range) == idle


async def test_a_test_that_is_left_alone_says_so_in_its_lens_and_has_no_underline(start):
    editor = await start(INJECTION)
    editor.open("src/route.test.ts", "export const answer = 42;")
    await editor.lens_says("src/route.test.ts", "Not checked: it is a test")
    assert editor.shown("src/route.test.ts") == []
