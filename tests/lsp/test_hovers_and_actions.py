import pytest
from lsprotocol import types as lsp

from tests.lsp.editor import full_capabilities
from tests.lsp.shop import BARREL, INJECTION, LOOKUP, QUERIES, ROUTE, TENANCY, UNSCOPED, unscoped_lookup
from tests.scripted_model import finding, reports, verdict

CALL = "findOrders(req.query.name)"


async def checked(start, fixture=INJECTION, **options):
    editor = await start(fixture, **options)
    editor.open(ROUTE)
    await editor.checked(ROUTE)
    return editor


async def test_a_hover_on_an_import_shows_the_barrels_and_the_scope(start):
    editor = await checked(start)
    chain = f"- `findOrders`: `src/db/index.ts` → `{BARREL}` → `{QUERIES}:5`, in scope"
    assert chain in await editor.hover(ROUTE, '"@db"')
    assert chain in await editor.hover(ROUTE, "findOrders }")
    assert "package" in await editor.hover(ROUTE, '"express"')
    assert await editor.hover(ROUTE, "router =") is None


async def test_a_hover_says_when_the_budget_left_a_definition_out(start):
    editor = await checked(start, settings={"scope_budget": 0})
    assert "unseen (over-budget)" in await editor.hover(ROUTE, '"@db"')


async def test_an_unresolved_import_tells_what_was_tried_and_opens_its_config(start):
    editor = await checked(start, INJECTION.replace("./src/db/index.ts", "./store/db"))
    hover = await editor.hover(ROUTE, '"@db"')
    assert "`@db` is unresolved" in hover
    assert "- `store/db" in hover
    await editor.act(ROUTE, '"@db"', "Open the configuration")
    assert editor.shown_documents[0].uri == editor.uri("tsconfig.json")


async def test_a_finding_is_explained_and_its_defect_opened(start):
    editor = await checked(start)
    flagged = editor.underlined(ROUTE, editor.shown(ROUTE)[0].range)
    hover = await editor.hover(ROUTE, flagged)
    assert all(words in hover for words in ("CWE-89", "built-in check", "Reliability: confirmed", "SELECT"))
    await editor.act(ROUTE, CALL, "Open the defect")
    (shown,) = await editor.until(lambda: editor.shown_documents)
    assert (shown.uri, shown.selection.start.line) == (editor.uri(QUERIES), 5)
    assert not await editor.actions(ROUTE, "router =")


async def test_a_client_with_no_capabilities_is_told_in_plain_words(start):
    editor = await checked(start, capabilities=lsp.ClientCapabilities())
    assert "**" not in await editor.hover(ROUTE, editor.underlined(ROUTE, editor.shown(ROUTE)[0].range))
    await editor.act(ROUTE, CALL, "Open the defect")
    scope, status = await editor.run("showScope"), await editor.run("showStatus")
    assert editor.told == [
        f"Crossguard: {text}" for text in (f"See the defect at {QUERIES}:6.", scope["text"], status["text"])
    ]
    assert "findRaw" in scope["text"]
    assert "Spent today: $0.00 of $2.00" in status["text"]
    assert editor.statuses == editor.registrations == editor.shown_documents == []


async def test_the_guard_of_a_models_finding_is_opened_in_its_file(start_with_model, model):
    guard = {"path": LOOKUP, "line": 4, "code": UNSCOPED}
    model.on_review(reports(finding(ROUTE, "getOrder(req.params.id)", guard=guard)))
    editor = await checked(start_with_model, TENANCY)
    editor.save(ROUTE)
    (shown,) = await editor.until(lambda: editor.shown(ROUTE))
    assert [each.message for each in shown.related_information] == ["the guard"]
    await editor.act(ROUTE, "getOrder(req", "Open the guard")
    (opened,) = await editor.until(lambda: editor.shown_documents)
    assert (opened.uri, opened.selection.start.line) == (editor.uri(LOOKUP), 3)


async def test_a_lowered_finding_names_the_import_that_it_hinges_on(start_with_model, model):
    model.on_review(reports(finding(ROUTE, "getOrder(req.params.id)")))
    model.on_verify(verdict(basis="unseen", unseen="getOrder"))
    editor = await checked(start_with_model, TENANCY.replace('"./lookup"', '"./gone"'))
    editor.save(ROUTE)
    (shown,) = await editor.until(lambda: editor.shown(ROUTE, "tenant"))
    assert shown.severity == lsp.DiagnosticSeverity.Warning
    assert shown.message.endswith("[cross-file-unverified: getOrder not seen]")
    hover = await editor.hover(ROUTE, "getOrder(req")
    assert all(words in hover for words in ("one roll", "`getOrder` from `./gone` (unresolved)", "Evidence"))
    await editor.act(ROUTE, "getOrder(req", "Open the unresolved import")
    assert (await editor.until(lambda: editor.shown_documents))[0].selection.start.line == 1


async def test_a_review_can_be_repeated_with_the_unseen_code(start_with_model, model):
    model.on_review(reports(unscoped_lookup()))
    editor = await checked(start_with_model, TENANCY, scope_budget=0)
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with 0 definitions, 1 unseen")
    await editor.act(ROUTE, '"./lookup"', "Review again with the unseen code")
    await editor.lens_says(ROUTE, "Reviewed with 1 definition")
    editor.edit(ROUTE, "export const", "\nexport const")
    assert [each.code for each in await editor.checked(ROUTE)] == ["tenant"]


async def test_a_models_words_stay_text(start_with_model, model):
    bait = "[fix](command:evil) ![x](https://example.com/x.png) <img src=x>\x1b[2J"
    model.on_review(
        reports(finding(ROUTE, "getOrder(req.params.id)", title=bait, explanation=bait, remedy=bait))
    )
    editor = await checked(start_with_model, TENANCY)
    editor.save(ROUTE)
    (shown,) = await editor.until(lambda: editor.shown(ROUTE))
    hover = await editor.hover(ROUTE, "getOrder(req")
    assert hover.count("\\[fix\\](command:evil)") == hover.count("\\<img") == 3
    assert "\x1b" not in hover + shown.message


async def test_the_lens_of_a_degraded_file_says_so_though_it_uses_nothing_unseen_itself(start):
    cleaned = INJECTION.replace("'${name}'", "'${clean(name)}'")
    editor = await checked(start, cleaned.replace("const pool", 'import { clean } from "./gone"; const pool'))
    lens = await editor.lens_says(ROUTE, "Checks only")
    assert "Status: degraded" in (await editor.run("showScope", editor.uri(ROUTE)))["text"]
    assert lens == "Crossguard · Checks only: no model set up · incomplete"


async def test_the_lens_of_a_degraded_file_says_so_while_its_review_is_queued(start_with_model):
    editor = await checked(start_with_model, TENANCY.replace('"./lookup"', '"./gone"'), debounce=600)
    editor.save(ROUTE)
    assert (await editor.lens_says(ROUTE, "queued")).endswith("incomplete")


@pytest.mark.parametrize("takes_literals", [True, False])
@pytest.mark.parametrize(
    ("file", "code", "fixture"),
    [
        (ROUTE, CALL, INJECTION),
        (QUERIES, "pool.query(`", INJECTION),
        (ROUTE, CALL, INJECTION.replace("res.json(", "log(`\n    `); res.json(")),
    ],
    ids=["at the call", "at the defect", "within a line"],
)
async def test_a_dismissal_holds_only_once_its_reason_is_typed(start, takes_literals, file, code, fixture):
    capabilities = full_capabilities()
    if not takes_literals:
        capabilities.text_document.code_action = None
    editor = await start(fixture, capabilities=capabilities)
    editor.open(file)
    await editor.lens_says(file, "Checks only")
    kinds = {type(action) for action in await editor.actions(file, code)}
    assert kinds == {lsp.CodeAction if takes_literals else lsp.Command}
    await editor.act(file, code, "Dismiss")
    cursor = (await editor.until(lambda: editor.shown_documents))[0].selection.start
    assert {diagnostic.code for diagnostic in await editor.checked(file)} == {"sqli", "unused-dismissal"}
    assert "needs a reason" in editor.shown(file, "unused-dismissal")[0].message

    before = editor.texts[file].split("\n")[cursor.line][: cursor.character]
    assert before.endswith("crossguard-ignore sqli: ")
    editor.edit(file, before, f"{before}admins only")
    assert await editor.checked(file) == []


async def test_a_client_that_can_make_no_edit_is_offered_none(start):
    editor = await checked(start, capabilities=lsp.ClientCapabilities())
    (offer,) = await editor.actions(ROUTE, CALL)
    assert (type(offer), offer.command) == (lsp.Command, "crossguard.open")
