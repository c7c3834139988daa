"""Code of any kind and in any place is checked, or named as not reviewed."""

import pytest

from crossguard.review.dismissals import dismissal_insertion
from crossguard.review.pipeline import conclude
from tests.cli.driver import GUARD, SAFE_HELPER, UNSAFE, UNSAFE_HELPER, review
from tests.fixture import inspecting

PACKAGE = '//- package.json\n{ "dependencies": { "express": "5", "pg": "8", "vue-router": "4" } }\n'
SERVER = 'require("express")().get("/", (req, res) => res.json(eval(req.query.code)));\n'
RAW_HTML = {
    "setup.vue": """<template>
          <!-- <p v-html="route.query.old" /> é -->
          <p class="a>b" v-html="route.query.note" />
          <p>{{ route.query.note }}</p>
        </template>
        <script setup lang="ts" generic="T extends Array<string>">
        import { useRoute } from "vue-router";
        const route = <any>useRoute()</script>
        <style>p { color: red }</style>""",
    "options.vue": """<script>export default { name: "Note" }</script>
        <template>
          <p
            v-html='"<b>" + $route.query.note'></p>
        </template>""",
    "page.svelte": """<script context="module">export const title = "}";</script>
        <script>const note = $page.url.searchParams.get("note");</script>
        {#if note}{@html `<b>${note}</b>` + "}"}{/if}
        <p>It's {note}</p>""",
    "page.astro": """---
        const { note } = Astro.params; if (!note) return Astro.redirect("/");
        ---<p set:html={{ note }.note} />
        <script type="application/ld+json">{ "a": 1, "b": 2 }</script>
        <script src="/a.js" />""",
}


def places(report):
    return [(row["class"], row["location"]["path"], row["location"]["line"]) for row in report["findings"]]


@pytest.mark.parametrize("name", RAW_HTML)
def test_raw_html_in_a_template_is_a_sink(checkout, name):
    checkout.commit(PACKAGE)
    checkout.write(f"//- {name}\n{RAW_HTML[name]}\n")
    for way in ([], [name], ["--diff", "HEAD"]):
        report = review(*way, exits=1)
        assert places(report) == [("xss", name, 4 if name == "options.vue" else 3)]
        assert [file["status"] for file in report["files"]] == ["complete"]


@pytest.mark.parametrize("name", RAW_HTML)
def test_a_finding_in_a_template_is_dismissed_by_a_comment_of_the_template(tmp_path, name):
    with inspecting(tmp_path, f"{PACKAGE}//- {name}\n{RAW_HTML[name]}\n") as inspector:
        (finding,) = conclude(inspector.inspect(name)).findings
        file = inspector.workspace.parsed(name)
        offset, comment = dismissal_insertion(file, finding.anchor, finding.defect_class, "staff --> only")
        data = file.source.data
        assert comment.startswith("<!--") and data[offset:].startswith((b"<p", b"{@html"))
        (tmp_path / name).write_bytes(data[:offset] + comment.encode() + data[offset:])
        inspector.workspace.refresh([name])
        assert [row.dismissal for row in conclude(inspector.inspect(name)).findings] == ["staff -> only"]


def test_an_edited_helper_reaches_the_astro_page_that_calls_it(checkout):
    page = (
        '---\nimport { findBooks } from "./books";\nawait findBooks(Astro.url.searchParams.get("a"));\n---\n'
    )
    checkout.commit(f"{PACKAGE}{SAFE_HELPER}//- src/page.astro\n{page}<p>Books</p>\n")
    checkout.replace("src/books.ts", GUARD, "")
    assert [row["target"] for row in review("--diff", "HEAD", exits=1)["findings"]] == ["src/page.astro"]


def test_a_broken_script_degrades_its_component(checkout):
    checkout.write("//- a.vue\n<template><p /></template>\n<script>const a = ((;\n")
    review("--strict", exits=3)


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("Cranes.JS", ""),
        ("cranes.Ts", "<any>0;"),
        ("CRANES.MJS", ""),
        ("bin/www", "#!/usr/bin/env node"),
        ("serve", "#!/usr/bin/env -S bun run"),
    ],
)
def test_code_is_known_by_a_suffix_in_any_case_or_by_its_first_line(checkout, name, head):
    checkout.commit(PACKAGE)
    checkout.write(f"//- {name}\n{head}\n{SERVER}//- bin/setup\n#!/bin/sh\necho node\n//- LICENSE\nWords.\n")
    checkout.git("add", "--all")
    for way in ([], [name], ["--staged"]):
        report = review(*way, exits=1)
        assert (places(report), len(report["files"])) == ([("command", name, 2)], 1)


def test_an_edited_helper_reaches_a_program_without_a_suffix(checkout):
    route = 'require("express")().get("/", (req, res) => require("../src/books").findBooks(req.query.a));'
    checkout.commit(f"{PACKAGE}{SAFE_HELPER}//- bin/www\n#!/usr/bin/env node\n{route}\n")
    checkout.write(UNSAFE_HELPER)
    assert [row["target"] for row in review("--diff", "HEAD", exits=1)["findings"]] == ["bin/www"]


def test_a_linked_folder_inside_the_workspace_is_followed(checkout):
    checkout.write(UNSAFE + "//- app/main.ts\nexport {};\n")
    (checkout.root / "app/shared").symlink_to("../src")
    (checkout.root / "src/back").symlink_to("../app")
    assert len(review("app", exits=1)["findings"]) == len(review(exits=1)["findings"]) == 1


@pytest.mark.parametrize(
    ("link", "target", "named"),
    [("routes", "../far", "routes"), ("a.js", "../far/a.js", "a.js"), ("routes", "built", "built")],
)
def test_a_link_to_code_that_is_not_read_is_named(checkout, link, target, named):
    checkout.write(f"//- main.ts\n//- ../far/a.js\n{SERVER}//- built/a.js\n{SERVER}//- .gitignore\n/built\n")
    (checkout.root / link).symlink_to(target)
    (checkout.root / "notes.md").symlink_to("../far/notes.md")
    files = review("--strict", exits=3)["files"]
    assert [file["path"] for file in files if file["status"] == "skipped"] == [named]
