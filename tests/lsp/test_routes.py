"""Lenses on handlers, hovers on guards, and the list of routes."""

import asyncio

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams

APP, GUARDS = "src/app.ts", "src/guards.ts"
PAGES = """
    //- package.json
    {"dependencies": {"express": "5", "jsonwebtoken": "9", "pg": "8"}}
    //- src/guards.ts
    import jwt from "jsonwebtoken";

    export function signedIn(req, res, next) {
      req.user = jwt.verify(req.headers.authorization, process.env.KEY);
      next();
    }

    export function isEditor(req, res, next) {
      if (req.user.role !== "editor") return res.sendStatus(403);
      next();
    }
    //- src/app.ts
    import express from "express";
    import { Pool } from "pg";
    import { isEditor, signedIn } from "./guards";

    const app = express(), pool = new Pool();
    app.get("/health", (req, res) => res.json({}));
    app.get("/pages", signedIn, (req, res) => res.json([]));
    app.post("/pages/:id", signedIn, isEditor, async (req, res) => {
      await pool.query("UPDATE page SET seen = true WHERE id = $1", [req.params.id]);
      res.json({});
    });
"""
WRITE = "POST /pages/:id · signedIn › isEditor · writes page"


async def lenses(editor, containing="GET /health"):
    async def of_routes():
        params = lsp.CodeLensParams(lsp.TextDocumentIdentifier(editor.uri(APP)))
        found = (await editor.text_document_code_lens_async(params))[1:]
        return found if any(containing in lens.command.title for lens in found) else None

    return await editor.until(of_routes)


@pytest.fixture
async def editor(start):
    started = await start(PAGES)
    started.open(APP)
    await lenses(started)
    return started


async def test_each_handler_has_a_lens(editor):
    assert [(lens.range.start.line, lens.command.title) for lens in await lenses(editor)] == [
        (5, "GET /health · no sign-in"),
        (6, "GET /pages · signedIn"),
        (7, WRITE),
    ]


@pytest.mark.parametrize(("number", "answer", "line"), [(1, None, 3), (2, "isEditor (role)", 8)])
async def test_a_lens_opens_its_guards(editor, number, answer, line):
    editor.answer = answer
    await editor.run("openGuard", *(await lenses(editor))[number].command.arguments)
    (shown,) = await editor.until(lambda: editor.shown_documents)
    assert (shown.uri, shown.selection.start.line) == (editor.uri(GUARDS), line)
    assert len(editor.questions) == bool(answer)


async def test_a_lens_follows_an_edit_of_its_guard(editor):
    editor.open(GUARDS)
    editor.edit(GUARDS, 'if (req.user.role !== "editor") return res.sendStatus(403);', "")
    assert len(await lenses(editor, "POST /pages/:id · signedIn · writes page")) == 3


async def test_a_hover_on_a_guard_lists_the_routes_behind_it(editor):
    applied = await editor.hover(APP, "signedIn, (req")
    assert "guards 2 routes" in applied
    assert "- GET /pages\n- POST /pages/:id" in applied
    editor.open(GUARDS)
    await editor.lens(GUARDS)
    assert await editor.hover(GUARDS, "signedIn") == applied
    assert await editor.hover(APP, "res.json({})") is None


async def test_a_path_stays_text(editor):
    editor.edit(APP, '"/pages"', r'"/$(bug)\n[a](command:b)<img>"')
    titles = [lens.command.title for lens in await lenses(editor, "bug")]
    assert not any("$(" in title or "\n" in title for title in titles)
    hover = await editor.hover(APP, "signedIn, (req")
    assert "[a]" not in hover and "<img>" not in hover and "img" in hover


async def test_the_list_has_every_route_with_its_places(editor):
    listing = await editor.run("listRoutes")
    assert listing["complete"]
    assert [route["access"] for route in listing["routes"]] == ["anonymous", "guarded", "guarded"]
    route = listing["routes"][-1]
    assert f"{route['title']} · {route['detail']}" == WRITE
    assert (route["location"]["uri"], route["location"]["range"]["start"]["line"]) == (editor.uri(APP), 7)
    assert [guard["location"]["uri"] for guard in route["guards"]] == [editor.uri(GUARDS)] * 2


async def test_a_new_declaration_takes_effect_on_the_next_save(editor, root):
    declaration = """
        library.packages."./src/guards.ts" = "Own"
        library.types.Own.isEditor = { gives = "Middleware" }
    """
    await asyncio.to_thread((root / ".crossguard.toml").write_text, declaration)
    editor.save(APP)
    assert len(await lenses(editor, "POST /pages/:id · signedIn · writes page")) == 3


async def test_only_a_file_opens_as_a_guard(editor):
    nowhere = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 0}}
    for arguments in ([], [[["name", {"uri": "command:quit", "range": nowhere}]]]):
        with pytest.raises(JsonRpcInvalidParams):
            await editor.run("openGuard", *arguments)
    assert editor.shown_documents == []
    # Each refusal is logged after its reply.
    await editor.until(lambda: len(editor.log_messages) == 2)
    editor.log_messages.clear()
