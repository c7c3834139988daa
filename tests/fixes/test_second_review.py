"""Patches that no mend would propose, to show what the second review lets through."""

import pytest

from crossguard.review.fixes.mender import open_findings
from crossguard.review.fixes.patch import Edit, NoFix, Patch
from crossguard.review.fixes.second_review import SecondReview

QUERY = "db.query(`SELECT * FROM notes WHERE x = '${req.query.x}'`)"
BOUND = "db.query(`SELECT * FROM notes WHERE x = $1`, [req.query.x])"
FIXTURE = f"""
//- auth.ts
import jwt from "jsonwebtoken";
export const signedIn = (req, res, next) => {{ jwt.verify(req.headers.authorization, process.env.KEY); next(); }};
//- app.ts
import express from "express";
import {{ Pool }} from "pg";
import {{ signedIn }} from "./auth";
const app = express(), db = new Pool();
app.get("/ping", (req, res) => res.end());
app.get("/", signedIn, async (req, res) => {{
  await {QUERY};
  res.end("done");
}});
"""
MEND = {QUERY: BOUND}
FAULTS = [
    ({QUERY: QUERY.replace("x = ", "y = ")}, "the finding is still there"),
    (MEND | {'"done")': '"done"'}, "does not parse"),
    (
        MEND | {"const app": 'import { x } from "./absent";\nconst app'},
        "the import of x from ./absent does not resolve",
    ),
    (MEND | {"{ signedIn }": "{ signedIn, absent }"}, "the import of absent from ./auth does not resolve"),
    (MEND | {'res.end("done")': "res.redirect(req.query.x)"}, "it brings a new finding"),
    (MEND | {'"/", signedIn,': '"/",'}, "GET / is open to more callers"),
    (
        MEND
        | {"const app": "export const find = (x) => db.query(`SELECT * FROM t WHERE x = ${x}`);\nconst app"},
        "is covered",
    ),
    (MEND | {'app.get("/ping", (req, res) => res.end());': ""}, "GET /ping is gone"),
    ({QUERY: "null"}, "GET / no longer uses note"),
    ({"  await": "  // crossguard-ignore sqli: Known.\n  await"}, "it adds a dismissal"),
]


def review(application, replacements, fixture=FIXTURE):
    application.load(fixture)
    (finding,) = open_findings(application.inspector, [""])
    source = application.sources[finding.location.path]
    starts = {old: source.data.index(old.encode()) for old in replacements}
    edits = [Edit(source.path, start, start + len(old), replacements[old]) for old, start in starts.items()]
    try:
        SecondReview(application.inspector).require_sound(finding, [Patch.of(source, edits)])
    except NoFix as reason:
        return str(reason)
    finally:
        assert application.inspector.workspace.source(source.path) == source
        assert open_findings(application.inspector, [""]) == [finding]
    return None


def test_a_true_mend_passes(application):
    assert review(application, MEND) is None


@pytest.mark.parametrize(("replacements", "words"), FAULTS)
def test_a_patch_that_does_harm_or_no_good_fails(application, replacements, words):
    assert words in review(application, replacements)


def test_deleting_a_command_is_no_fix(application):
    command = 'require("child_process").exec(`ls ${req.query.x}`)'
    assert "it deletes the call" in review(application, {command: "null"}, FIXTURE.replace(QUERY, command))


def test_a_gap_in_another_route_that_the_mend_brings_to_light_does_not_stop_it(application):
    fixture = """
//- app.ts
import express from "express";
import jwt from "jsonwebtoken";
import { PrismaClient } from "@prisma/client";
const app = express(), prisma = new PrismaClient();
async function demand(req) { if (!jwt.verify(req.headers.authorization, process.env.KEY)) throw new Error(); }
app.put("/plans", async (req, res) => { demand(req); res.json(await prisma.plan.updateMany({ data: {} })); });
app.delete("/plans", async (req, res) => res.json(await prisma.plan.deleteMany()));
"""
    application.load(fixture.replace("{ demand", "{ await demand"))
    assert [flow.title for flow in application.inspector.flows()] == ["DELETE /plans has no guard"]
    assert review(application, {"{ demand(req)": "{ await demand(req)"}, fixture) is None
