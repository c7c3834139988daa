"""Dismissals and the base of a change judge each flow: one source of one route, by one call to one sink."""

import json

import pytest

from tests.cli.driver import UNSAFE_HELPER, crossguard, review

PACKAGE = '//- package.json\n{ "dependencies": { "express": "5", "pg": "8" } }\n'
IGNORE = "// crossguard-ignore sqli: the gateway lets only numbers through"
WRAPPER = """
//- src/run.ts
import { Pool } from "pg";
export const run = (sql) => new Pool().query(sql);
"""
HEAD = """
//- src/app.ts
import express from "express"; import { Pool } from "pg";
import { findBooks } from "./books"; import { run } from "./run"; import * as more from "./more";
const app = express(), pool = new Pool();
"""
LOCAL = "function local(shelf) { return pool.query(`SELECT 1 FROM books WHERE shelf = ${shelf}`); }"


def app(*lines, more="export {};"):
    """The first of the lines is line 4."""
    return PACKAGE + UNSAFE_HELPER + WRAPPER + f"//- src/more.ts\n{more}\n" + HEAD + "\n".join(lines) + "\n"


def route(path, *body):
    return "\n".join((f'app.get("{path}", async (req, res) => {{', *body, "});"))


def twice(first, second=None):
    """Lines 5 and 6."""
    return route("/a", f"{first} FIRST", second or first).replace("=> {", "=> { const { a } = req.query;", 1)


PAIRS = {
    "two routes": app(
        'app.get("/a", (req, res) =>', "findBooks(req.query.a)); FIRST",
        'app.get("/b", (req, res) => findBooks(req.query.a));',
    ),
    "two routes and a helper in their file": app(
        'app.get("/a", (req, res) =>', "local(req.query.a)); FIRST",
        'app.get("/b", (req, res) => local(req.query.a));', LOCAL,
    ),
    "two calls": app(twice("findBooks(a);")),
    "two sources": app(twice("findBooks(a);", "findBooks(req.body.b);")),
    "two calls after one conversion": app(
        'app.get("/a", (req, res) => { const a = tidy(req.query.a);',
        "findBooks(a); FIRST", "findBooks(a);", "});",
        "function tidy(text) { return text.trim(); }",
    ),
    "two queries through a wrapper": app(
        twice("run(`SELECT 1 FROM books WHERE a = ${a}`);", "run(`DELETE FROM loans WHERE a = ${a}`);")
    ),
    "two queries through a wrapper in the handler": app(
        'app.get("/a", (req, res) => { const a = req.query.a, ask = (sql) => pool.query(sql);',
        "ask(`SELECT 1 FROM books WHERE a = ${a}`); FIRST", "ask(`DELETE FROM loans WHERE a = ${a}`);", "});",
    ),
    "a copied line": app(twice("pool.query(`SELECT 1 FROM books WHERE a = ${a}`);")),
}  # fmt: skip


def calls(report, *fields):
    return [(row["anchor"]["line"], *(row[field] for field in fields)) for row in report["findings"]]


@pytest.mark.parametrize("pair", PAIRS)
def test_each_call_is_named_and_each_row_has_a_fingerprint(checkout, pair):
    checkout.write(PAIRS[pair].replace("FIRST", ""))
    rows = review("src/app.ts", exits=1)["findings"]
    named = [(place["line"], row["blocks"]) for row in rows for place in (row["anchor"], *row["also_at"])]
    assert named == [(5, True), (6, True)]
    (run,) = json.loads(crossguard("review", "--format", "sarif").stdout)["runs"]
    assert len({result["partialFingerprints"]["crossguard/v2"] for result in run["results"]}) == len(rows)


@pytest.mark.parametrize("pair", PAIRS)
def test_a_dismissal_of_one_call_leaves_the_other(checkout, pair):
    checkout.write(PAIRS[pair].replace("FIRST", IGNORE))
    assert calls(review(exits=1), "blocks") == [(5, False), (6, True)]


@pytest.mark.parametrize("pair", PAIRS)
def test_a_second_way_to_an_old_defect_is_introduced(checkout, pair):
    both = PAIRS[pair].replace("FIRST", "")
    checkout.write(both)
    lines = (checkout.root / "src/app.ts").read_text().splitlines(keepends=True)
    checkout.commit("//- src/app.ts\n" + "".join(lines[:5] + lines[6:]))
    checkout.write(both)
    assert calls(review("--diff", "HEAD", exits=1), "introduced") == [(5, False), (6, True)]


@pytest.mark.parametrize(
    "line",
    [
        "run(`SELECT 1 FROM books WHERE a = ${a}`);",
        "new Pool().query(`SELECT 1 FROM books WHERE a = ${a}`);",
        "findBooks(a);",
    ],
)
def test_a_dismissal_in_a_helper_leaves_its_copied_line(checkout, line):
    imports = 'import { Pool } from "pg"; import { run } from "./run"; import { findBooks } from "./books";'
    helper = f"{imports}\nexport function both(a) {{\n{line} {IGNORE}\n{line}\n}}"
    checkout.write(app(route("/a", "more.both(req.query.a);"), more=helper))
    (live,) = (row for row in review(exits=1)["findings"] if row["blocks"])
    assert ("src/more.ts", 4) in [(step["path"], step["line"]) for step in live["trace"]]


def test_the_values_in_one_query_make_one_row(checkout):
    checkout.write(
        app(route("/a", "run(`SELECT 1 FROM books WHERE a = ${req.query.a} OR b = ${req.query.b}`);"))
    )
    assert calls(review(exits=1)) == [(5,)]


def test_a_route_that_is_put_before_an_old_one_is_the_new_one(checkout):
    old = route("/a", "findBooks(req.query.a);")
    checkout.commit(app(old))
    checkout.write(app(old.replace("/a", "/b"), old))
    assert calls(review("--diff", "HEAD", exits=1), "introduced") == [(5, True), (8, False)]


@pytest.mark.parametrize("run", ["pool.query(sql);", "run(sql);"])
def test_a_new_parameter_in_an_old_query_is_introduced(checkout, run):
    start, more = (
        'let sql = "SELECT 1 FROM books WHERE a = " + req.query.a;',
        'sql += " AND b = " + req.query.b;',
    )
    checkout.commit(app(route("/a", start, run)))
    checkout.write(app(route("/a", start, more, run)))
    rows = review("--diff", "HEAD", exits=1)["findings"]
    assert sorted((row["introduced"], row["trace"][0]["line"]) for row in rows) == [(False, 5), (True, 6)]


def test_a_flow_is_introduced_when_its_level_rises_and_not_when_it_falls(checkout):
    test = 'if (!require("shelf-rules").accepts(req.query.a)) return;'
    tested, bare = (app(route("/a", line, "findBooks(req.query.a);")) for line in (test, ""))
    tested, bare = (text.replace('"pg": "8"', '"pg": "8", "shelf-rules": "1"') for text in (tested, bare))
    checkout.commit(tested)
    checkout.write(bare)
    assert calls(review("--diff", "HEAD", exits=1), "level", "introduced") == [(6, "error", True)]
    checkout.commit()
    checkout.write(tested)
    assert calls(review("--diff", "HEAD", exits=0), "level", "introduced") == [(6, "warning", False)]


@pytest.mark.parametrize(
    ("old", "new"), [("/a", "/renamed"), ("req", "request"), ("findBooks(req", "\n\nawait findBooks(\nreq")]
)
def test_an_old_flow_stays_old_when_it_is_renamed_or_moved(checkout, old, new):
    text = route("/a", "findBooks(req.query.a);")
    checkout.commit(app(text))
    checkout.write(app(text.replace(old, new)))
    assert [row["introduced"] for row in review("--diff", "HEAD", exits=0)["findings"]] == [False]


@pytest.mark.parametrize(
    ("definition", "mount"),
    [("() => (req, res) =>", "more.handler()"), ("(req, res) =>", "more.handler")],
)
def test_a_dismissal_in_a_handler_holds_where_it_is_mounted(checkout, definition, mount):
    body = f"{{\n{IGNORE}\nfindBooks(req.query.a);\n}}"
    handler = f'import {{ findBooks }} from "./books";\nexport const handler = {definition} {body};'
    checkout.write(app(f'app.get("/a", {mount});', more=handler))
    report = review(exits=0)
    assert [(row["target"], bool(row["dismissal"])) for row in report["findings"]] == [("src/more.ts", True)]
    assert not any(file["unused_dismissals"] for file in report["files"])


def test_a_new_flow_under_an_old_dismissal_is_listed(checkout):
    old = route("/a", "findBooks(req.query.a);")
    checkout.write(app(old))
    checkout.replace("src/books.ts", "  return", f"{IGNORE}\n  return")
    checkout.commit()
    checkout.replace("src/app.ts", old, f"{old}\n{old.replace('/a', '/b')}")
    (listed,) = review("--diff", "HEAD", exits=0)["change"]["new_dismissals"]
    assert (listed["path"], listed["line"], listed["new_flow"]["line"]) == ("src/books.ts", 6, 8)
    assert "also covers the new flow at src/app.ts:8" in crossguard("review", "--diff", "HEAD").stdout
    assert "New flow under an older" in crossguard("review", "--diff", "HEAD", "--format", "sarif").stdout
