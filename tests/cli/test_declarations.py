"""A repository's own library, in `.crossguard.toml`."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from crossguard.review.libraries.declared import read_library
from crossguard.review.libraries.patterns import LONGEST_PATH, bounded
from crossguard.server.project_file import load_project
from tests.cli.driver import UNSAFE, crossguard, review

MANUAL = re.findall(
    r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/libraries.md").read_text(), re.S
)[0]
PLATFORM = """
//- package.json
{ "dependencies": { "@acme/platform": "1" } }
//- src/http.ts
export function endpoint(...parts) { globalThis.host.register(parts); }
//- src/index.ts
export { endpoint as define } from "./http";
//- src/notes.ts
import * as platform from "@acme/platform";
import { define } from "./index";

define("/note", { method: "GET", use: [platform.requireUser] }, (req, res) => {
  res.json(platform.findOne("note", { id: req.query.id }));
});
define("/admin", { method: "POST", use: [platform.requireRole("admin")] }, (req, res) => res.json({}));
define("/hook", { method: "POST" }, (req, res) => { platform.assertSigned(req); res.json({}); });
define("/raw", { method: "POST" }, () => platform.runReport(`SELECT ${platform.formField("a")}`));
define("/safe", { method: "POST" }, (req) => platform.runReport(`SELECT ${platform.quote(req.body.a)}`));
"""
SANITISER = """
[library.packages]
"./src/clean.js" = "Clean"
[library.types.Clean]
clean = { passes = "text", makes = ["harmless"] }
"""
APP = """
//- package.json
{ "dependencies": { "express": "5", "pg": "8" } }
//- src/app.js
%s
const app = require("express")();
const pool = new (require("pg").Pool)();
app.get("/a", (req, res) => pool.query(`SELECT * FROM a WHERE b = ${clean(req.query.b)}`));
//- src/clean.js
%s
"""
NAMED = APP % ('import { clean } from "./clean";', "export const clean = (text) => text;")


def declare(checkout, text):
    (checkout.root / ".crossguard.toml").write_text(text)


def routes():
    return {row["path"]: row for row in json.loads(crossguard("routes", "--format", "json").stdout)["routes"]}


def test_the_example_in_the_manual(checkout):
    checkout.write(PLATFORM)
    assert "/note" not in routes()
    declare(checkout, MANUAL)
    found = routes()
    assert {path: [guard["requires"] for guard in row["guards"]] for path, row in found.items()} == {
        "/note": ["sign-in"],
        "/admin": ["role"],
        "/hook": ["secret"],
        "/raw": [],
        "/safe": [],
    }
    (query,) = found["/note"]["data"]
    assert (query["table"], query["conditions"]) == ("note", [{"column": "id", "from": "caller"}])
    findings = review("--no-model")["findings"]
    assert [row["location"]["line"] for row in findings if row["class"] == "sqli"] == [9]


@pytest.mark.parametrize(
    ("name", "importing", "exporting"),
    [
        ("clean", 'import { clean } from "./clean";', "export const clean = (text) => text;"),
        ("()", 'import clean from "./clean";', "export default (text) => text;"),
        ("clean", 'const { clean } = require("./clean");', "exports.clean = (text) => text;"),
        (
            "clean",
            'const all = require("./clean"), clean = all.clean;',
            "module.exports = { clean: t => t };",
        ),
        ("()", 'const clean = require("./clean");', "module.exports = (text) => text;"),
    ],
)
def test_a_sanitiser_in_an_own_file_quiets_a_finding_and_is_listed(checkout, name, importing, exporting):
    checkout.write(APP % (importing, exporting))
    review("--no-model", exits=1)
    declare(checkout, SANITISER.replace("clean =", f'"{name}" ='))
    report = review("--no-model", exits=0)
    assert report["findings"] == []
    assert report["summary"]["notes"] == [
        f"1 declaration in .crossguard.toml can quiet findings: Clean.{name} (sanitiser)."
    ]


def test_the_rest_of_a_declared_file_is_still_read(checkout):
    checkout.write(UNSAFE)
    declare(checkout, SANITISER.replace("clean.js", "books.ts"))
    review("--no-model", exits=1)


def test_a_change_cannot_vouch_for_itself(checkout):
    checkout.commit()
    checkout.write(NAMED)
    declare(checkout, SANITISER)
    notes = review("--no-model", "--diff", "HEAD", exits=1)["summary"]["notes"]
    assert any(
        "adds declarations that will quiet findings: Clean.clean (sanitiser)" in note for note in notes
    )


def test_declarations_tell_projects_apart(checkout):
    declare(checkout, SANITISER)
    before = load_project(checkout.root)[0]
    assert before == load_project(checkout.root)[0]
    declare(checkout, SANITISER.replace("harmless", "html"))
    assert before != load_project(checkout.root)[0]


def test_routes_by_their_files(checkout):
    checkout.write("//- api/books.ts\nexport const get = (req, res) => res.json([]);")
    row = r"pattern = 'api(?P<path>/.*)\.ts$', exports = { get = 'GET' }, handlers = 'express'"
    declare(checkout, f"library.files = [{{ {row} }}]")
    assert routes()["/books"]["method"] == "GET"


@pytest.mark.parametrize(
    ("wrong", "problem"),
    [
        ('types.A.bad = { sink = "sequel" }', "types.A.bad is ignored: Invalid enum value 'sequel'"),
        ('types.A.bad = { snik = "sql" }', "unknown field `snik`"),
        ('types.A.bad = { sink = "sql", at = ["first"] }', "'first' is not a place"),
        ('types.A.bad = { passes = "same", at = [] }', "'at' is empty"),
        ('types.A.bad = { returns = "B" }', "there is no type B"),
        ('types.A.bad = { does = "entry" }', "it needs 'handlers'"),
        ('types.A.bad = { does = "check" }', "'does' must be one of"),
        ('packages."./../x.ts" = "A"', "a file is named from the workspace's root"),
        ("sinks = 3", "library.sinks is ignored"),
        ("files = [{ pattern = '(a+)+$', exports = {}, handlers = 'express' }]", "files[1] is ignored"),
    ],
)
def test_a_wrong_declaration_is_named_and_the_rest_stand(wrong, problem):
    sound = 'types.A.good = { sink = "sql" }\n'
    library, (named,) = read_library(tomllib.loads(sound + wrong))
    assert problem in named
    assert library == read_library(tomllib.loads(sound))[0]


@pytest.mark.parametrize(
    "pattern",
    ["(a|a)*b", "(?:a*)+?b", ".*.*.*b", "a?" * 7, "(a|a){30}", r"(a*)\1", "(?x)(a+) +", "a)|(b", "[]](a+)+]"],
)
def test_a_costly_pattern_is_refused(pattern):
    with pytest.raises(ValueError, match="pattern"):
        bounded(pattern)


def test_a_pattern_matches_from_the_start_and_no_long_path():
    pattern = re.compile(bounded(r"a[*+]?.*\.ts"))
    assert pattern.search("a/b.ts")
    assert not pattern.search("b/a.ts")
    assert not pattern.search("a" * LONGEST_PATH + ".ts")
