"""Documents that are not plain TypeScript or JavaScript files."""

import pytest

from tests.lsp.shop import COMPONENTS, INJECTION, QUERIES

SERVER = 'require("express")().get("/", (req, res) => res.json(eval(req.query.code)));'


@pytest.mark.parametrize("language", COMPONENTS)
@pytest.mark.parametrize("file", ["src/Note.{}", "untitled:Untitled-1"])
async def test_a_finding_in_a_component_shows_and_is_dismissed(start, language, file):
    editor, file = await start(INJECTION), file.format(language)
    editor.open(file, COMPONENTS[language], language)
    (finding,) = await editor.checked(file)
    line = COMPONENTS[language].split("\n")[finding.range.start.line]
    assert (finding.code, "html" in line) == ("xss", True)
    await editor.act(file, line, "Dismiss")
    assert "xss" in [diagnostic.code for diagnostic in await editor.checked(file)]
    editor.edit(file, "<!-- crossguard-ignore xss: ", "<!-- crossguard-ignore xss: staff only")
    assert await editor.checked(file) == []


async def test_a_helper_shows_what_a_closed_astro_page_sends_it(start, root):
    editor = await start(INJECTION.replace("req.query.name", '"anyone"'))
    page = '---\nimport { findOrders } from "@db";\nawait findOrders(Astro.params.name);\n---\n<p>Orders</p>'
    (root / "src/page.astro").write_text(page)
    editor.open(QUERIES)
    (defect,) = await editor.until(lambda: editor.shown(QUERIES, "sqli"))
    assert defect.message.endswith("(reached from src/page.astro:3)")


@pytest.mark.parametrize(("file", "language"), [("bin/www", "javascript"), ("Cranes.JS", "plaintext")])
async def test_code_is_known_by_its_language_or_by_its_name(start, file, language):
    editor = await start(INJECTION)
    editor.open(file, f"#!/usr/bin/env node\n{SERVER}", language)
    assert [diagnostic.code for diagnostic in await editor.checked(file)] == ["command"]
    assert file in (await editor.run("showScope", editor.uri(file)))["text"]
