"""Code that hands a value on unchanged neither hides a flow nor makes one."""

import os
import random

import pytest

from tests.map.cases import handler, table

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 12)))

# Each declares OUT with the value of IN.
REWRITES = {
    "a template": "const OUT = `${IN}`",
    "a nested member": "const { a: [OUT] } = { a: [IN] }",
    "a spread": "const OUT = { ...{ a: IN }, b: 1 }.a",
    "a rest parameter": "const OUT = ((...all) => all[1])(0, IN)",
    "a default": "const { OUT = IN } = {}",
    "a closure": "const OUT = ((v) => () => v)(IN)()",
    "a changed argument": "const OUTs = []; ((a, v) => a.push(v))(OUTs, IN); const OUT = OUTs.join('')",
    "Object.assign": "const OUTs = {}; Object.assign(OUTs, { a: IN }); const OUT = OUTs.a",
    "a promise": "const OUT = await new Promise((resolve) => resolve(IN))",
    "then": "const OUT = await Promise.resolve(IN).then((v) => v)",
    "Promise.all": "const [, OUT] = await Promise.all([0, IN])",
    "call": "const OUT = (function () { return this.a; }).call({ a: IN })",
    "apply": "const OUT = ((v) => v).apply(null, [IN])",
    "a bound argument": "const OUT = ((v, w) => v).bind(null, IN)(0)",
    "a getter": "const OUT = { get a() { return IN; } }.a",
    "a generator": "const [OUT] = [...(function* () { yield IN; })()]",
    "an error's message": "let OUT; try { throw new Error(IN); } catch (e) { OUT = e.message; }",
    "a class": "class OUTs { constructor(v) { this.v = v; } } const OUT = new OUTs(IN).v",
    "a Map": "const OUT = new Map([['a', IN]]).get('a')",
    "a loop": "let OUT = ''; for (const v of [IN]) OUT += v",
    "map": "const OUT = [IN].map((v) => v)[0]",
    "reduce": "const OUT = [IN].reduce((all, v) => all + v, '')",
    "entries": "const OUT = Object.fromEntries(Object.entries({ a: IN })).a",
    "JSON": "const OUT = JSON.parse(JSON.stringify({ a: IN })).a",
    "a switch": "let OUT; switch (1) { case 1: OUT = IN; break; default: OUT = ''; }",
    "recursion": "const OUTs = (v, n) => n ? OUTs(v, n - 1) : v; const OUT = OUTs(IN, 2)",
}


def assert_keeps_meaning(application, rewrites):
    steps = [code.replace("IN", f"v{n}").replace("OUT", f"v{n + 1}") for n, code in enumerate(rewrites)]
    body = ";\n".join([*steps, f"cp.exec('ls ' + v{len(steps)})"])
    assert application.findings(handler(f"const v0 = req.params.x;\n{body}")) == ["command error"], body
    assert application.findings(handler(f"const v0 = 'docs';\n{body}")) == [], body


@table("rewrite", REWRITES)
def test_one_rewrite(application, rewrite):
    assert_keeps_meaning(application, [rewrite])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_chain_of_rewrites(application, seed):
    assert_keeps_meaning(application, random.Random(seed).choices(list(REWRITES.values()), k=6))
