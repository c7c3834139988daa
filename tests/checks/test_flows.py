import pytest

from crossguard.review.values import bounds
from tests.checks.handler import in_handler
from tests.fixture import inspecting

# fmt: off
WAYS = {
    "assignment": ("let a; a = given; eval(a)", 'let a = given; a = "1"; eval(a)'),
    "branch": ('let a = "1"; if (req.query.b) a = given; eval(a)', 'let a = given; if (req.query.b) a = "1"; else a = "2"; eval(a)'),
    "destructuring": ("const { a: [b] } = { a: [given] }; eval(b)", 'const { a: [b] } = { a: ["1", given] }; eval(b)'),
    "field": ("const a = {}; a.b = given; eval(a.b)", "const a = {}; a.b = given; eval(a.c)"),
    "spread": ("eval({ ...req.body }.a)", 'eval({ ...req.body, a: "1" }.a)'),
    "array": ('const a = []; a.push(given); eval(a.join(""))', "const a = []; a.push(given); eval(a.length)"),
    "loop": ('let a = ""; for (const b of given) a += b; eval(a)', 'let a = ""; for (const b of given) a += "1"; eval(a)'),
    "keys": ("for (const [key] of Object.entries(given)) eval(key)", "for (const [key] of Object.entries({ a: given })) eval(key)"),
    "callback": ("given.forEach((each) => eval(each))", "given.forEach((each, index) => eval(index))"),
    "map": ("eval(given.map((each) => `${each}`).join())", 'eval(given.map(() => "?").join())'),
    "promise": ("Promise.resolve(given).then((each) => eval(each))", "Promise.resolve(1).then((each) => eval(each))"),
    "return": ("const same = (a) => a; eval(same(given))", 'const same = (a) => a; same(given); eval(same("1"))'),
    "closure": ("const later = (a) => () => eval(a); later(given)()", 'const later = (a) => () => eval(a); later("1")(given)'),
    "catch": ('let a = given; try { risky(); a = "1"; } catch { a = given; } eval(a)', 'let a = given; try { a = "1"; } catch { return; } eval(a)'),
    "builder": ("const a = new Text(); a.add(given); eval(a.text)", "const a = new Text(), b = new Text(); a.add(given); eval(b.text)"),
    "getter": ("const a = new Text(); a.add(given); eval(a.whole)", "const a = new Text(); a.add(given); eval(a.size)"),
    "recursion": ("eval(deepest(given))", 'eval(deepest("1", given))'),
}
# fmt: on

HELPERS = """
    class Text {
      text = "";
      add(more) { this.text += more; }
      get whole() { return this.text; }
      get size() { return this.text.length; }
    }
    function deepest(node, other) { return node.next ? deepest(node.next) : node.value; }
"""


@pytest.mark.parametrize(("vulnerable", "safe"), WAYS.values(), ids=WAYS)
def test_way(found, vulnerable, safe):
    assert found(in_handler(vulnerable, HELPERS)) == ["command error"]
    assert found(in_handler(safe, HELPERS)) == []


ACROSS_FILES = """
    //- route.ts
    import express from "express";
    import { search } from "./store";
    express().get("/", (req, res) => {
      const filter = { name: req.query.name };
      res.json(search(filter));
    });
    //- store/index.ts
    export * from "./search";
    //- store/search.ts
    import { run } from "./run";
    export function search({ name }) {
      return run(`SELECT * FROM t WHERE name = '${name}'`);
    }
    //- store/run.ts
    import { Pool } from "pg";
    export const run = (text) => new Pool().query(text);
"""


def where(place):
    return f"{place.path.partition('/')[2]}:{place.line}"


def test_a_finding_lies_where_the_text_is_put_together_and_shows_at_the_call(check):
    (finding,) = check(ACROSS_FILES).findings
    assert finding.title == "Request data reaches raw SQL in search"
    assert (where(finding.anchor), where(finding.location)) == ("route.ts:5", "store/search.ts:3")
    assert [*map(where, finding.trace)] == ["route.ts:4", "route.ts:5", "store/search.ts:3", "store/run.ts:2"]
    assert finding.explanation.startswith("Anyone can") and finding.remedy


def test_an_injected_service_and_the_implementations_of_its_interface(found):
    fixture = """
        //- controller.ts
        import { Controller, Get, Param } from "@nestjs/common";
        import { Driver } from "./driver";
        @Controller() class Files {
          constructor(private driver: Driver) {}
          @Get(":name") get(@Param("name") name: string) { return this.driver.read(name); }
        }
        //- driver.ts
        export interface Driver { read(name: string): unknown }
        //- disk.ts
        import fs from "fs";
        import { Driver } from "./driver";
        export class Disk implements Driver { read(name) { return fs.readFileSync(name); } }
    """
    assert found(fixture) == ["path error"]


def test_a_first_party_wrapper_hands_on_what_it_parsed(found):
    fixture = """
        //- app/route.ts
        import { withBody } from "../wrap";
        export const POST = withBody(({ body, user }) => eval(VALUE));
        //- wrap.ts
        export const withBody = (handle) => async (request) => handle({ body: await request.json(), user: {} });
    """
    assert found(fixture.replace("VALUE", "body.a")) == ["command error"]
    assert found(fixture.replace("VALUE", "user.a")) == []


def test_a_flow_through_unseen_code_is_lowered_and_names_it(check):
    (finding,) = check(in_handler("eval(tidy(given));", 'import { tidy } from "./missing";')).findings
    assert (finding.reliability, finding.hinges_on) == ("cross-file-unverified", ("tidy",))


def test_unseen_code_off_the_way_lowers_nothing(found):
    assert found(in_handler("log(given); eval(given);", 'import { log } from "./missing";')) == [
        "command error"
    ]


def test_calls_that_are_nested_too_deep_are_a_problem(check):
    depth = bounds.CALL_DEPTH + 1
    chain = "".join(f"function f{n}(a) {{ return f{n + 1}(a); }}" for n in range(depth))
    (problem,) = check(in_handler("f0(given);", chain)).problems
    assert "nested" in problem


def test_too_much_code_is_a_problem_for_that_file_alone(check, found, monkeypatch):
    monkeypatch.setattr(bounds, "ROUTE_BYTES", 1000)
    (problem,) = check(in_handler("f(given);", f"function f(a) {{ {'a = a.trim();' * 200} }}")).problems
    assert "too much code" in problem
    assert found(in_handler("eval(given);")) == ["command error"]


def test_a_value_that_doubles_at_each_step_stays_small(found):
    doubling = "let a = { given };" + "a = req.query.b ? { left: a, right: a } : [a, a];" * 60
    assert found(in_handler(f"{doubling} eval(a{'.left' * 12} + given);")) == ["command error"]


def test_what_an_earlier_file_left_behind_changes_no_result(tmp_path, monkeypatch):
    fixture = """
        //- small.ts
        import { first } from "./helpers";
        export default (req, res) => first(req.query.a);
        //- large.ts
        import { first, second } from "./helpers";
        export default (req, res) => second(first(req.query.a));
        //- helpers.ts
        export function first(a) { return a; PADDING }
        export function second(a) { eval(a); PADDING }
    """.replace("PADDING", "log(1);" * 140)
    monkeypatch.setattr(bounds, "ROUTE_BYTES", 1500)
    with inspecting(tmp_path, fixture) as inspector:
        assert not inspector.check("small.ts").checks.problems
        after = inspector.check("large.ts").checks
    with inspecting(tmp_path, fixture) as inspector:
        assert after.problems and after == inspector.check("large.ts").checks
