"""Every walk over values ends, on programs whose objects, arrays, classes and types refer to themselves."""

import os
import random
import re
import sys
from contextlib import contextmanager
from itertools import count

import pytest

from crossguard.review.pipeline import conclude
from crossguard.review.report import Status
from tests.fixture import inspecting

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", 12)))
MOST_CALLS = 5_000_000
"""Work is counted, not timed."""

VALUES = [
    "{ ...V, high: V }", "{ ...V, ...V }", "{ [key]: V, next: V.next }", "[...V, V]", "[V, ...V[key]]",
    "V[key]", "V.next", "V ?? V", "key ? V : V", "Object.assign({}, V, V)", "new Map(V)", "new Set([...V])",
    "V.get(key)", "V.concat(V)", "V.map((item) => ({ ...item, ...V }))", "() => V", "V()", "F(V)", "F",
    "new C(V)", "new C().next", "new C().run(V)", "V as T", "await V", "z.object({ next: V }).extend(V)",
    "z.array(V).or(V)", "Router().use(V)", "`${V}` + V", "other.V", "{ ...other }", "V.bind(V)",
    "{ get next() { return this.next ?? V; }, run() { return { ...this }; } }",
]  # fmt: skip
TYPES = [
    "T", "T[]", "T | T", "T & { next: T }", "Record<string, T>", "{ [key: string]: T }", "Promise<T>",
    "typeof V", "ReturnType<typeof F>", "InstanceType<typeof C>", "C", "() => T", "T['next']", "other.T",
]  # fmt: skip
USES = [
    "V[req.query.day].toFixed();", "V.next.run(req.body);", "V(req.body);", "V.parse(req.body);",
    "for (const item of V) item(req.body);", "if (V.includes(req.query.day)) return;", "V.push(V, req.body);",
    "V[req.query.day] = V;", "new C(req.body).run(req.query);", "F(req.body).next[0].run(req.body);",
    "{ const { next, ...rest } = V; rest[req.query.day](next); }", "(V as T).run(req.body);",
]  # fmt: skip


def module(chance, name, other):
    def filled(template):
        """`V`, `F`, `C` and `T` stand for any variable, function, class and type."""
        return re.sub(r"\b[VFCT]\b", lambda slot: f"{slot[0].lower()}{chance.randrange(3)}", template)

    def value():
        return filled(chance.choice(VALUES))

    def kind():
        return filled(chance.choice(TYPES))

    lines = [f'import * as other from "./{other}"; export * from "./{other}";']
    lines.append('import { Router } from "express"; import { z } from "zod";')
    for n in range(3):
        lines.append(f"export let v{n}{chance.choice(['', f': {kind()}'])} = {value()};")
        lines += [f"if (key) v{n} = {value()};" for _ in range(chance.randrange(4))]
        lines.append(
            f"export function f{n}(given: {kind()}): {kind()} {{ return key ? given : ({value()}); }}"
        )
        members = f"next: {kind()} = {value()}; run(given) {{ return this.next.run({value()}, given); }}"
        lines.append(filled(f"export class c{n} extends C implements T {{ ") + members + " }")
        interface = filled(f"interface t{n} extends T {{ run(given: T): T; next: ") + kind() + " }"
        lines.append("export " + chance.choice([f"type t{n} = {kind()};", interface]))
    uses = " ".join(filled(chance.choice(USES)) for _ in range(5))
    lines.append(filled('Router().get("/", V, (req, res) => { eval(req.query.code); ') + uses + " });")
    return f"//- {name}.ts\n" + "\n".join(lines) + "\n"


@contextmanager
def bounded_work():
    calls = count()

    def note(*_):
        if next(calls) > MOST_CALLS:
            pytest.fail("The review does not end.")

    sys.setprofile(note)
    try:
        yield
    finally:
        sys.setprofile(None)


def reviewed(root, fixture):
    manifest = '//- package.json\n{ "dependencies": { "express": "5", "zod": "4" } }\n'
    with inspecting(root, manifest + fixture) as inspector, bounded_work():
        inspector.reaching("a.ts")
        return conclude(inspector.inspect("a.ts"))


@pytest.mark.parametrize("spreads", [1, 2, 6])
@pytest.mark.parametrize("again", ["{ ...tide, high: 1 }", "[...tide, 1]", "{ ...tide, ...tide }"])
def test_a_value_that_spreads_itself_is_reviewed_in_full(tmp_path, again, spreads):
    body = "let tide = { high: 0 };" + f"if (req.query.a) tide = {again};" * spreads
    use = "tide[String(req.query.day)].toFixed(); eval(req.query.code);"
    report = reviewed(tmp_path, f"//- a.ts\nexport default (req, res) => {{ {body} {use} }};\n")
    assert (report.status, len(report.findings)) == (Status.COMPLETE, 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_review_of_a_tangled_program_ends_and_keeps_its_finding(tmp_path, caplog, seed):
    chance = random.Random(seed)
    fixture = module(chance, "a", "b") + module(chance, "b", "a")
    report = reviewed(tmp_path, fixture)
    assert not report.scope.target.body.hidden, fixture
    assert "command" in [finding.defect_class for finding in report.findings], fixture
    assert not caplog.records, fixture
