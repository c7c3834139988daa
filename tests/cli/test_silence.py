"""No name and no bound lets code pass for reviewed."""

import pytest

from tests.cli.driver import GUARD, ROUTE, SAFE, UNSAFE, crossguard, review

PACKAGE = '//- package.json\n{ "dependencies": { "express": "5", "pg": "8" } }\n'
ROUTER = """
import { Router } from "express";
export const cranes = Router().get("/", (req, res) => res.json(eval(req.query.code)));
"""
ODD_NAMES = [
    "vendor/cranes", ".server/cranes", "load-test", "crane-stories", "scripts/cranes", "migrations/cranes",
    "cranes.generated", "fixtures/cranes", "cranes.spec",
]  # fmt: skip


def statuses(report):
    return {file["path"]: file["status"] for file in report["files"]}


def loading(name):
    return f'//- src/app.ts\nimport {{ cranes }} from "./{name}";\nrequire("express")().use(cranes);\n'


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_route_that_the_application_loads_is_checked_whatever_its_name(checkout, name):
    checkout.commit(PACKAGE + loading(name))
    checkout.write(f"//- src/{name}.ts{ROUTER}")
    for way in ([], ["--diff", "HEAD"]):
        assert f"src/{name}.ts" in [row["location"]["path"] for row in review(*way, exits=1)["findings"]]


def test_it_may_be_loaded_by_another_oddly_named_file(checkout):
    barrel = '//- src/vendor/index.ts\nexport * from "./cranes";\n'
    checkout.write(PACKAGE + loading("vendor") + barrel + f"//- src/vendor/cranes.ts{ROUTER}")
    review(exits=1)


@pytest.mark.parametrize(
    "field", ['"main": "scripts/serve"', '"scripts": {"start": "tsx ./scripts/serve.ts"}']
)
def test_it_may_be_what_the_package_starts(checkout, field):
    checkout.write(PACKAGE.replace("{ ", f"{{ {field}, ", 1) + f"//- scripts/serve.ts{ROUTER}")
    review(exits=1)


@pytest.mark.parametrize("path", ["pages/api/load-test.ts", "pages/api/vendor/crane-stories.ts"])
def test_a_framework_may_load_it_by_its_path(checkout, path):
    checkout.write(f"//- {path}\nexport default (req, res) => res.json(eval(req.query.code));\n")
    review(exits=1)


def test_a_change_that_starts_to_load_a_route_introduces_its_defect(checkout):
    checkout.commit(PACKAGE + f"//- src/vendor/cranes.ts{ROUTER}")
    checkout.write(loading("vendor/cranes"))
    review("--diff", "HEAD", exits=1)


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_sink_that_a_route_calls_is_checked_wherever_it_lies(checkout, name):
    checkout.commit(SAFE.replace("src/books", f"src/{name}").replace("./books", f"./{name}"))
    checkout.replace(f"src/{name}.ts", GUARD, "")
    for way in ([], ["--diff", "HEAD"], [f"src/{name}.ts"]):
        assert [row["location"]["path"] for row in review(*way, exits=1)["findings"]] == [f"src/{name}.ts"]


def test_what_only_tests_and_tools_load_is_named_as_skipped(checkout):
    users = "".join(f'//- {path}\nimport "./tests/server";\n' for path in ("a.test.ts", "vitest.config.ts"))
    checkout.write(PACKAGE + users + f"//- tests/server.ts{ROUTER}")
    report = review("--strict", exits=0)
    assert statuses(report) == {
        "a.test.ts": "skipped",
        "tests/server.ts": "skipped",
        "vitest.config.ts": "complete",
    }
    assert "does not load" in report["files"][1]["problems"][0]


@pytest.mark.parametrize("count", [3, 12, 45, 140])
@pytest.mark.parametrize(
    "base", ["class Crane { lift(load) {} }", "abstract class Crane { abstract lift(load); }"]
)
def test_each_override_is_reported_or_the_file_is_degraded(checkout, base, count):
    heirs = "".join(
        f'//- crane{n}.ts\nimport {{ Crane }} from "./crane";\n'
        f"export class Crane{n} extends Crane {{ lift(load) {{ eval(load); }} }}\n"
        for n in range(count)
    )
    route = 'import { Crane } from "./crane";\n'
    route += "export const lift = (crane: Crane) => (req, res) => crane.lift(req.body);"
    checkout.write(f"//- crane.ts\nexport {base}\n//- route.ts\n{route}\n{heirs}")
    report = review("--strict", "route.ts")
    assert len(report["findings"]) == count or statuses(report) == {"route.ts": "degraded"}
    assert report["summary"]["exit_code"] != 0


def test_many_overrides_that_get_no_request_data_degrade_nothing(checkout):
    heirs = "".join(f"class Crane{n} extends Crane {{ lift(load) {{ eval(load); }} }}\n" for n in range(12))
    route = "export const lift = (crane: Crane) => (req, res) => crane.lift(Number(req.body));"
    checkout.write(f"//- route.ts\nclass Crane {{ lift(load) {{}} }}\n{heirs}{route}\n")
    review("--strict", exits=0)


IMPORTS = 'import { Pool } from "pg"; import { exec } from "node:child_process"; const pool = new Pool();\n'
QUERY = "pool.query(`SELECT 1 FROM books WHERE shelf = ${shelf}`)"
BUILDERS = {
    "a function": (f"export function find(shelf) {{ return {QUERY}; }}", "books.find"),
    "an arrow": ('export const find = ({ shelf }) => exec("ls " + shelf);', "books.find"),
    "a method": (
        f"export class Books {{ find(shelf) {{ return {QUERY}; }} other() {{}} }}", "new books.Books().find"
    ),
    "an object": (f"export const all = {{ find: (shelf) => {QUERY}, other() {{}} }};", "books.all.find"),
    "CommonJS": (f"exports.find = function (shelf) {{ return {QUERY}; }};", "books.find"),
    "an inner helper": (
        f"const inner = (shelf) => {QUERY}; export const find = (shelf) => inner(shelf);", "books.find"
    ),
    "a wrapper": (
        "const run = (sql) => pool.query(sql); "
        "export const find = (id) => run('SELECT 1 FROM a WHERE b = ' + id);",
        "books.find",
    ),
}  # fmt: skip


def calling(callee):
    handler = f'export default (req, res) => res.json({callee}("a"));'
    return f'//- route.ts\nimport * as books from "./books";\n{handler}\n'


@pytest.mark.parametrize("form", BUILDERS)
def test_a_text_built_from_a_parameter_is_listed_until_an_entry_point_reaches_it(checkout, form):
    code, callee = BUILDERS[form]
    checkout.write(f"{PACKAGE}//- books.ts\n{IMPORTS}{code}\n")
    if "other" in code:
        checkout.write(calling(callee.replace("find", "other")))
    (problem,) = review("--strict", exits=3)["files"][0]["problems"]
    assert problem.startswith("Not traced") and "line 2" in problem
    assert "Not traced" in crossguard("review").stdout
    checkout.write(calling(callee))
    review("--strict", exits=0)


@pytest.mark.parametrize(
    "code",
    [
        'export const find = (shelf) => pool.query("SELECT 1 FROM books WHERE shelf = $1", [shelf]);',
        "export const find = (shelf) => pool.query(`SELECT 1 FROM books WHERE shelf = ${Number(shelf)}`);",
        f"export const find = (shelf) => {QUERY}; // crossguard-ignore sqli: only a job calls it",
    ],
)  # fmt: skip
def test_a_safe_or_dismissed_text_is_not_listed(checkout, code):
    checkout.write(f"{PACKAGE}//- books.ts\n{IMPORTS}{code}\n")
    assert review("--strict", exits=0)["files"][0]["unused_dismissals"] == []


def test_the_models_budget_does_not_bind_the_checks(checkout):
    table = "export function findBooks(shelf) {\n" + "  shelf = shelf.trim();\n" * 4000 + "}\n"
    checkout.write(f"{ROUTE}//- src/books.ts\n{table}")
    report = review("--strict", "--no-model", exits=0)
    assert [(file["stages"], file["unseen"]) for file in report["files"]] == [(["checks"], [])] * 2


def test_a_defect_in_an_excluded_file_blocks_the_route_that_reaches_it(checkout):
    checkout.write(UNSAFE + '//- .crossguard.toml\nexclude = ["src/books.ts"]\n')
    report = review(exits=1)
    assert statuses(report)["src/books.ts"] == "skipped"
    assert [row["location"]["path"] for row in report["findings"]] == ["src/books.ts"]
