"""An open file shows the findings that lie in it, though the routes that reach it are closed."""

import random
import time
from functools import partial
from textwrap import indent

import pytest
from lsprotocol import types as lsp

from crossguard.review.pipeline import Inspector
from tests.fixture import split_files, write_files
from tests.lsp.shop import BARREL, INJECTION, LOOKUP, QUERIES, ROUTE, TENANCY, unscoped_lookup
from tests.scripted_model import reports

HELPER = "src/helper.ts"
ROUTE_TEXT = split_files(INJECTION)[ROUTE]
TWO_ROUTES = f"{INJECTION}\n    //- src/second.ts\n{indent(ROUTE_TEXT, '    ')}"
BOUND, SPLICED = (
    '"SELECT * FROM cranes WHERE name = $1", [name]',
    '"SELECT * FROM cranes WHERE name = " + name',
)
POOL = 'import { Pool } from "pg"; const pool = new Pool();'
FUNCTION = f"{POOL} export function find(name) {{ return pool.query({BOUND}); }}"
APP = 'import express from "express"; const app = express();'

WAYS = {
    "a direct call": f"""
        //- src/helper.ts
        {FUNCTION}
        //- src/app.ts
        {APP} import {{ find }} from "./helper";
        app.get("/", (req, res) => res.json(find(req.query.name)));
    """,
    "a service and a barrel": f"""
        //- src/helper.ts
        {FUNCTION}
        //- src/index.ts
        export * as cranes from "./helper";
        //- src/service.ts
        import {{ cranes }} from "./index";
        export const search = (term) => cranes.find(term);
        //- src/app.ts
        {APP} import {{ search }} from "./service";
        app.get("/", (req, res) => res.json(search(req.query.name)));
    """,
    "require": f"""
        //- src/helper.ts
        {POOL} module.exports = {{ find: (name) => pool.query({BOUND}) }};
        //- src/app.js
        const app = require("express")(), cranes = require("./helper");
        app.get("/", (req, res) => res.json(cranes.find(req.query.name)));
    """,
    "an injected interface": f"""
        //- src/port.ts
        export interface Cranes {{ find(name: string): unknown }}
        //- src/helper.ts
        {POOL} import type {{ Cranes }} from "./port";
        export class Stored implements Cranes {{ find(name: string) {{ return pool.query({BOUND}); }} }}
        //- src/controller.ts
        import {{ Controller, Get, Query }} from "@nestjs/common";
        import type {{ Cranes }} from "./port";
        @Controller("cranes")
        export class Search {{
          constructor(private readonly cranes: Cranes) {{}}
          @Get() search(@Query("name") name: string) {{ return this.cranes.find(name); }}
        }}
    """,
    "a route by convention": f"""
        //- src/helper.ts
        {FUNCTION}
        //- src/app/cranes/route.ts
        import {{ find }} from "../../helper";
        export async function POST(request: Request) {{
          return Response.json(await find((await request.json()).name));
        }}
    """,
}
MANIFEST = """
        //- package.json
        {"dependencies": {"express": "5", "pg": "8", "@nestjs/common": "11", "next": "15"}}"""


async def helper_alone(start, fixture=INJECTION, file=QUERIES, **options):
    editor = await start(fixture, **options)
    editor.open(file)
    await editor.lens_says(file, "Checks only")
    return editor


def history(editor, file):
    sent = [params.diagnostics for params in editor.published if params.uri == editor.uri(file)]
    return [[diagnostic.code for diagnostic in diagnostics] for diagnostics in sent]


@pytest.mark.parametrize("way", WAYS)
async def test_an_injection_saved_in_a_helper_shows_and_goes_with_its_mend(start, way):
    editor = await helper_alone(start, MANIFEST + WAYS[way], HELPER)
    assert editor.shown(HELPER) == []
    editor.edit(HELPER, BOUND, SPLICED)
    editor.save(HELPER)
    (defect,) = await editor.checked(HELPER)
    assert (defect.code, defect.severity) == ("sqli", lsp.DiagnosticSeverity.Error)
    assert "reached from src/" in defect.message
    assert list(editor.diagnostics) == [editor.uri(HELPER)]
    editor.edit(HELPER, SPLICED, BOUND)
    assert await editor.checked(HELPER) == []


async def test_the_finding_is_explained_leads_to_its_route_and_goes_with_the_file(start):
    editor = await helper_alone(start)
    (defect,) = editor.shown(QUERIES)
    assert "CWE-89" in await editor.hover(QUERIES, editor.underlined(QUERIES, defect.range))
    await editor.act(QUERIES, "pool.query(`", "Open the call")
    (shown,) = await editor.until(lambda: editor.shown_documents)
    assert (shown.uri, shown.selection.start.line) == (editor.uri(ROUTE), 6)
    editor.close(QUERIES)
    await editor.until(lambda: not editor.shown(QUERIES))


@pytest.mark.parametrize("closes_first", [True, False])
async def test_a_preview_tab_that_closes_the_route_leaves_the_finding(start, closes_first):
    editor = await helper_alone(start, file=ROUTE)
    steps = [partial(editor.close, ROUTE), partial(editor.open, QUERIES)]
    for step in steps if closes_first else reversed(steps):
        step()
    assert [diagnostic.code for diagnostic in await editor.checked(QUERIES)] == ["sqli"]
    assert closes_first or [] not in history(editor, QUERIES)
    editor.edit(QUERIES, "'${name}'", "'anyone'")
    assert await editor.checked(QUERIES) == []


async def test_closed_routes_are_followed_on_disk(start, root):
    editor = await helper_alone(start)
    (root / "src/second.ts").write_text(ROUTE_TEXT)
    await editor.until(lambda: "and 1 other" in editor.shown(QUERIES)[0].message)
    (root / ROUTE).unlink()
    await editor.until(lambda: editor.shown(QUERIES)[0].message.endswith("from src/second.ts:7)"))
    write_files(root, '//- .crossguard.toml\nexclude = ["second.ts"]')
    await editor.until(lambda: not editor.shown(QUERIES))
    assert await editor.lens(QUERIES) == "Crossguard · Checks only: no model set up"


async def test_a_route_that_is_opened_counts_once_and_its_buffer_outranks_the_disk(start):
    editor = await helper_alone(start)
    editor.open(ROUTE)
    await editor.checked(ROUTE)
    assert editor.shown(QUERIES)[0].message.endswith(f"(reached from {ROUTE}:7)")
    editor.edit(ROUTE, "req.query.name", '"anyone"')
    await editor.until(lambda: not editor.shown(QUERIES))
    editor.close(ROUTE)
    await editor.until(lambda: editor.shown(QUERIES, "sqli"))


@pytest.mark.parametrize(
    ("file", "whole", "broken"),
    [(QUERIES, "findRaw(name) {", "findRaw(name { if ("), (BARREL, "findOrders }", "")],
)
async def test_the_finding_outlasts_half_typed_code(start, file, whole, broken):
    editor = await helper_alone(start)
    editor.open(BARREL)
    await editor.checked(BARREL)
    editor.published.clear()
    text = editor.texts[file]
    editor.edit(file, whole, broken)
    await editor.until(lambda: "[stale]" in editor.shown(QUERIES, "sqli")[0].message)
    editor.edit(file, editor.texts[file], text)
    await editor.until(lambda: "[stale]" not in editor.shown(QUERIES, "sqli")[0].message)
    assert all("sqli" in codes for codes in history(editor, QUERIES))


async def test_a_dismissal_at_the_defect_hides_the_finding_and_is_counted_once(start):
    editor = await helper_alone(start, TWO_ROUTES)
    assert "and 1 other" in editor.shown(QUERIES)[0].message
    editor.edit(QUERIES, "  return pool", "  // crossguard-ignore sqli: admins only\n  return pool")
    assert await editor.checked(QUERIES) == []
    assert (await editor.lens(QUERIES)).endswith("1 dismissed")


async def test_no_bound_hides_the_last_of_many_routes(start):
    editor = await start(INJECTION.replace("req.query.name", '"anyone"'))
    for number in range(120):
        (editor.root / f"src/route{number:03}.ts").write_text(
            ROUTE_TEXT.replace("req.query.name", str(number))
        )
    (editor.root / "src/zone.ts").write_text(ROUTE_TEXT)
    editor.open(QUERIES)
    (defect,) = await editor.until(lambda: editor.shown(QUERIES))
    assert defect.message.endswith("(reached from src/zone.ts:7)")


def hold_search_back(release):
    def create(self, workspace, project, checkpoint=lambda: None, checker=None):
        initialise(self, workspace, project, checkpoint, checker)
        self.given_checkpoint = checkpoint

    def reaching(self, *paths):
        while QUERIES in paths and not release.exists():
            self.given_checkpoint()
            time.sleep(0.01)
        return search(self, *paths)

    initialise, Inspector.__init__ = Inspector.__init__, create
    search, Inspector.reaching = Inspector.reaching, reaching


async def test_a_long_search_is_told_in_the_lens_and_holds_up_no_other_file(start, tmp_path):
    editor = await start(INJECTION, prepare=partial(hold_search_back, tmp_path / "release"))
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "Checks only")
    editor.open(QUERIES)
    assert (await editor.present_lens(QUERIES)).endswith("checking callers")
    editor.edit(QUERIES, "'${name}'", "'anyone'")
    await editor.until(lambda: not editor.shown(ROUTE))
    (tmp_path / "release").touch()
    assert await editor.lens(QUERIES) == "Crossguard · Checks only: no model set up"


def break_method(name, path):
    method = getattr(Inspector, name)
    setattr(Inspector, name, lambda self, asked: 1 / 0 if asked == path else method(self, asked))


@pytest.mark.parametrize(
    ("method", "path", "words"),
    [("check", ROUTE, "1 caller not fully checked"), ("reaching", QUERIES, "the search for callers failed")],
)
async def test_the_lens_says_when_callers_were_not_checked(start, method, path, words):
    editor = await helper_alone(start, prepare=partial(break_method, method, path))
    assert (await editor.lens(QUERIES)).endswith(words)


@pytest.mark.parametrize("closes_first", [True, False])
async def test_a_models_finding_stays_when_its_route_is_closed(start_with_model, model, closes_first):
    model.on_review(reports(unscoped_lookup()))
    editor = await helper_alone(start_with_model, TENANCY, ROUTE)
    editor.save(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")
    steps = [partial(editor.close, ROUTE), partial(editor.open, LOOKUP)]
    for step in steps if closes_first else reversed(steps):
        step()
    await editor.checked(LOOKUP)
    await editor.until(lambda: editor.shown(LOOKUP, "tenant"))
    editor.edit(LOOKUP, "{ id }", "{ id, open: true }")
    await editor.until(lambda: editor.shown(LOOKUP)[0].message.endswith("[stale]"))
    assert len(model.reviews) == 1


async def test_a_review_that_ends_after_its_route_was_closed_shows_in_the_helper(start_with_model, model):
    model.on_review(reports(unscoped_lookup()))
    editor = await helper_alone(start_with_model, TENANCY, LOOKUP)
    editor.open(ROUTE)
    editor.save(ROUTE)
    editor.close(ROUTE)
    await editor.until(lambda: editor.shown(LOOKUP, "tenant"))
    assert editor.shown(ROUTE) == []


async def test_a_dismissal_that_serves_a_route_behind_an_interface_is_not_called_unused(start):
    fixture = WAYS["an injected interface"].replace(BOUND, SPLICED)
    editor = await helper_alone(start, MANIFEST + fixture, HELPER)
    comments = "// crossguard-ignore xss: left over\n// crossguard-ignore sqli: admins only"
    editor.edit(HELPER, "export class", f"{comments}\nexport class")
    (unused,) = await editor.until(lambda: editor.shown(HELPER, "unused-dismissal"))
    assert "xss" in unused.message


SECOND = "src/second.ts"
TOGGLES = {
    ROUTE: ("req.query.name", '"anyone"'),
    SECOND: ("req.query.name", '"anyone"'),
    BARREL: ("findRaw", "findBound"),
    QUERIES: ("'${name}'", "'anyone'"),
}


@pytest.mark.parametrize("seed", range(3))
async def test_after_any_opening_typing_and_closing_the_helper_shows_what_is_there(start, root, seed):
    editor, chance, opened = await start(TWO_ROUTES), random.Random(seed), set()

    def is_faulty(file):
        return TOGGLES[file][0] in (editor.texts[file] if file in opened else (root / file).read_text())

    async def is_right():
        routes = sum(map(is_faulty, (ROUTE, SECOND))) if is_faulty(BARREL) and is_faulty(QUERIES) else 0
        await editor.checked(QUERIES)
        shown = [1 + ("and 1 other" in defect.message) for defect in editor.shown(QUERIES, "sqli")]
        return shown == ([routes] if routes else [])

    for _ in range(6):
        for file in chance.choices(list(TOGGLES), k=6):
            if file not in opened or chance.random() < 0.3:
                (editor.close if file in opened else editor.open)(file)
                opened ^= {file}
                continue
            editor.edit(file, *TOGGLES[file][:: 1 if is_faulty(file) else -1])
            if chance.random() < 0.3:
                editor.save(file)
        if QUERIES not in opened:
            editor.open(QUERIES)
            opened.add(QUERIES)
        await editor.until(is_right)
