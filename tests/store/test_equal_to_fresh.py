"""After any series of changes, the map in memory and the map from the store equal a fresh one."""

import os
import random
import re

import pytest

from crossguard.resolver.workspace import Workspace
from crossguard.review.analysis import Analysis
from crossguard.review.libraries.catalogue import built_in
from tests.fixture import split_files, write_files
from tests.store.application import APPLICATION, DictStore, fresh_map, map_of

SEEDS = int(os.environ.get("PROPERTY_SEEDS", "6"))
STEPS = 25
ORIGINAL = split_files(APPLICATION)
NEW_FILES = split_files("""
//- api/web.ts
import { Archive } from "./archive";
export class Web implements Archive {
  open(name: string) {
    return fetch(name);
  }
}
//- middleware.ts
import { getToken } from "next-auth/jwt";
export async function middleware(req) {
  if (!(await getToken({ req }))) return new Response("no", { status: 401 });
}
//- second.ts
import { orders } from "./routes/orders";
import { plugins } from "./lib/plugins";
import express from "express";
const open = express();
plugins.render = (text) => eval(text);
open.use("/open", orders);
//- rpc/context.ts
import { createHTTPServer } from "@trpc/server/adapters/standalone";
import jwt from "jsonwebtoken";
createHTTPServer({ createContext: ({ req }) => ({ user: jwt.verify(req.headers.authorization, "k") }) });
//- lib/orders.js
export function findOrder(id) {
  return eval(id);
}
//- scripts/tasks.ts
export function task(req, res) {
  res.send(req.query.task);
}
//- loose/uses.ts
import "../scripts/tasks";
""")
SWAPS = [
    ('"lib/*"', '"safe/*", "lib/*"'),
    ('"next": "15"', '"other": "15"'),
    ('{ findOrder, listOrders } from "./', '{ findSafely as findOrder, listOrders } from "./'),
    (" implements Archive", " /* implements nothing */"),
    ('requireRole("admin")', "requireRole( 'admin' )"),
    ('"admin"', '"owner"'),
    ("module.exports = refunds", "module.exports = (req, res) => eval(req.body.order)"),
    ("refunds.post(", "refunds.use("),
    ('"v1"', '"v2"'),
    ("let isStrict = false", "let isStrict = true"),
    ("return value + 1", "isStrict = value"),
    ("const name", "var name"),
    ("(req, res) {", "(first, second) {"),
    ("exec(command)", "console.log(command)"),
    ("${id}", "${Number(id)}"),
    ("req.query", "req?.query"),
    ('console.log("request")', "if (!req.session.user) return res.status(401).end()"),
    ('{ prefix: "ping " }', '{ prefix: "echo " }'),
    ("findOrder", "fetchOrder"),
    ("`<b>${text}</b>`", "Number(text)"),
    ("process.env.KEY", 'process.env.KEY || "development"'),
]
LINES = [
    "// A remark that is long enough to carry a small function over any threshold. " * 8,
    "",
    "const added = 1;",
    "function Number(value) { return value; }",
    "function later(req, res) { res.send(req.body.text); }",
    'app.get("/added", (req, res) => res.send(req.query.text));',
    'orders.use(requireRole("clerk"));',
    "refunds.use((req, res, next) => (req.user.isAdmin ? next() : res.sendStatus(403)));",
    'require("../lib/shell").settings.prefix = "dig ";',
    "eval(req.query.code);",
    "if (!req.user.isAdmin) throw new Error();",
    "[1, 2].map((item) => item + 1);",
    'import { unused } from "@lib/orders";',
    'import { exec } from "child_process";',
    'import express from "express";',
    "return;",
    "} (",
]


def change(files, chance):
    """Alters `files` in place."""
    path = chance.choice(sorted(files))
    lines = files[path].split("\n")
    action = chance.choice(
        ["swap"] * 5 + ["insert"] * 5 + ["cut", "indent", "delete", "move", "create", "undo"]
    )
    if action == "swap":
        old, new = chance.sample(chance.choice(SWAPS), 2)
        if holders := [holder for holder in sorted(files) if old in files[holder]]:
            path = chance.choice(holders)
            files[path] = files[path].replace(old, new)
    elif action == "insert":
        lines.insert(chance.randrange(len(lines)), chance.choice(LINES))
        files[path] = "\n".join(lines)
    elif action == "cut":
        del lines[chance.randrange(len(lines))]
        files[path] = "\n".join(lines) + "\n"
    elif action == "indent":
        files[path] = re.sub(r"(?m)^ +", "\t" * chance.randrange(30), files[path]).replace(";\n", "\n")
    elif action == "delete":
        del files[path]
    elif action == "move":
        files[re.sub(r"(\w+)\.(\w+)$", r"\1/index.\2", path)] = files.pop(path)
    elif action == "create":
        files.update(chance.sample(sorted(NEW_FILES.items()), 2))
    else:
        files.update(chance.sample(sorted(ORIGINAL.items()), 8))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_kept_map_equals_a_fresh_one(tmp_path, seed):
    chance, files, store = random.Random(seed), dict(ORIGINAL), DictStore()
    write_files(tmp_path, APPLICATION)
    with Workspace(tmp_path) as workspace:
        workspace.index()
        kept = Analysis(workspace, built_in(), lambda: None)
        assert len(kept.rows()) > 8
        for step in range(STEPS):
            before = dict(files)
            for _ in range(chance.choice([1, 1, 1, 3])):
                change(files, chance)
            changed = [path for path in {*before, *files} if before.get(path) != files.get(path)]
            for path in changed:
                (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / path).write_text(files[path]) if path in files else (tmp_path / path).unlink()
            workspace.refresh(changed)
            expected = fresh_map(tmp_path)
            assert map_of(kept) == expected, (step, changed)
            with Workspace(tmp_path) as other:
                other.index()
                assert map_of(Analysis(other, built_in(), lambda: None, store)) == expected, (step, changed)
