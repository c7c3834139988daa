import pytest

from tests.fixes.mending import check_marked, reason

CHECKS = """
//- checks.ts
import jwt from "jsonwebtoken";
export async function requireAdmin(req) {
  const user = jwt.verify(req.headers.authorization, process.env.KEY);
  if (user.role !== "admin") throw new Error("Forbidden");
}
export async function isAdmin(req) {
  return jwt.verify(req.headers.authorization, process.env.KEY).role === "admin";
}
"""
APP = """//- app.ts
import express from "express";
import { isAdmin, requireAdmin } from "./checks";
const app = express();
"""
REFUSE = "return res.sendStatus(403); res.json(1);"

MENDS = [
    """const caught = (handle) => (req, res, next) => Promise.resolve(handle(req, res)).catch(next);
app.post("/", caught(«async »(req, res) => { «await »requireAdmin(req); res.json(1); }));""",
    'app.post("/", async (req, res) => { «await »requireAdmin(req); res.json(1); });',
    'app.post("/", «async »function (req, res) { «await »requireAdmin(req); res.json(1); });',
    f'app.post("/", «async »(req, res) => {{ if (!«await »isAdmin(req)) {REFUSE} }});',
    f'app.post("/", async (req, res) => {{ const may = «await »isAdmin(req); if (!may) {REFUSE} }});',
    """export «async »function guard(req, res, next): «Promise<»void«>» { «await »requireAdmin(req); next(); }
app.post("/", guard, (req, res) => res.json(1));""",
    """import { wipe } from "./wipe";
app.post("/", «async »(req, res) => { res.json(«(await »wipe(req)«)».count); });
//- wipe.ts
import { requireAdmin } from "./checks";
export const wipe = «async »(req): «Promise<»{ count: number }«>» => { «await »requireAdmin(req); return { count: 1 }; };
//- job.ts
import * as jobs from "./wipe";
export async function nightly() { «await »jobs.wipe({}); }""",
]

DECLINED = [
    ("""const json = (handle) => (req, res) => { res.json(handle(req)); };
app.post("/", json((req) => { requireAdmin(req); return 1; }));""", "not all that calls it can be found"),
    ('app.post("/", (req, res) => { res.json([1].filter(() => isAdmin(req))); });', "`filter` does not wait"),
    ("""function wipe(req) { requireAdmin(req); return 1; }
setInterval(wipe, 1000);
app.post("/", (req, res) => { res.json(wipe(req)); });""", "hands it to other code"),
    ("""const tools = { wipe(req) { requireAdmin(req); return 1; } };
app.post("/", (req, res) => { res.json(tools.wipe(req)); });""", "not all that calls it can be found"),
]  # fmt: skip


@pytest.mark.parametrize("marked", MENDS)
def test_a_check_is_awaited(application, marked):
    check_marked(application, CHECKS + APP + marked)


@pytest.mark.parametrize(("code", "words"), DECLINED)
def test_a_function_stays_synchronous_unless_all_its_callers_can_wait(application, code, words):
    assert words in reason(application, CHECKS + APP + code)
