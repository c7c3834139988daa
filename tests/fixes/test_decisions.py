import pytest

from tests.fixes.mending import check_marked, reason

SHARED = """
//- auth.ts
import jwt from "jsonwebtoken";
export function signedIn(req, res, next) {
  req.user = jwt.verify(req.headers.authorization, process.env.KEY);
  next();
}
export async function userOf(req) {
  return jwt.verify(req.headers.authorization, process.env.KEY);
}
//- db.ts
import { PrismaClient } from "@prisma/client";
import knex from "knex";
export const db = new PrismaClient();
export const sql = knex({});
"""
APP = """//- app.ts
import express from "express";
import { signedIn, userOf } from "./auth";
import { db, sql } from "./db";
export const app = express();
"""
WRITE = "res.json(await db.setting.updateMany({ data: { on: true } }));"
OWN = (
    'app.get("/notes/:id", signedIn, async (req, res) => { const me = req.user.id; res.json(await %s); });\n'
)
OTHER = 'app.delete("/notes/:id", signedIn, async (req, res) => { res.json(await %s); });\n'

PREVIEWS = [
    f"""app.post("/a", signedIn, async (req, res) => {{ {WRITE} }});
app.post("/b", signedIn, async (req, res) => {{ {WRITE} }});
app.post("/c", «signedIn, »async (req, res) => {{ {WRITE} }});""",
    f"""import {{ more }} from "./more/routes";
app.post("/a", signedIn, async (req, res) => {{ {WRITE} }});
app.post("/b", signedIn, async (req, res) => {{ {WRITE} }});
app.use(more);
//- more/routes.ts
import {{ Router }} from 'express'
import {{ db }} from '../db'«
import {{ signedIn }} from '../auth'»
export const more = Router()
more.post('/c', «signedIn, »async (req, res) => {{ {WRITE} }})""",
    f"""app.post("/a", async (req, res) => {{ await userOf(req); {WRITE} }});
app.post("/b", async (req, res) => {{ await userOf(req); {WRITE} }});
app.post("/c", async (req, res) => {{
  «await userOf(req);
  »{WRITE}
}});""",
    f"""//- settings.ts
import {{ Controller, Injectable, Module, Post, UseGuards }} from "@nestjs/common";
import {{ NestFactory }} from "@nestjs/core";
import {{ AuthGuard }} from "@nestjs/passport";
import {{ db }} from "./db";
@Controller("settings")
class Settings {{
  @UseGuards(AuthGuard("jwt")) @Post("a") async a(res) {{ {WRITE} }}
  @UseGuards(AuthGuard("jwt")) @Post("b") async b(res) {{ {WRITE} }}
  «@UseGuards(AuthGuard("jwt"))
  »@Post("c")
  async c(res) {{ {WRITE} }}
}}
@Module({{ controllers: [Settings] }})
class Root {{}}
NestFactory.create(Root);""",
    OWN % "db.note.findFirst({ where: { id: req.params.id, ownerId: me } })"
    + OTHER % "db.note.deleteMany({ where: { id: req.params.id«, ownerId: req.user.id» } })",
    OWN % 'sql("notes").where("id", req.params.id).where("owner_id", req.user.id)'
    + OTHER % 'sql("notes").where("id", req.params.id)«.where("owner_id", req.user.id)».del()',
]


@pytest.mark.parametrize("marked", PREVIEWS)
def test_what_the_siblings_have_is_offered_as_a_decision(application, marked):
    check_marked(application, SHARED + APP + marked, is_decision=True)


def test_a_query_that_is_not_told_who_calls_gets_no_condition(application):
    code = (
        OWN % "db.note.findFirst({ where: { id: req.params.id, ownerId: req.user.id } })"
        + OTHER % "remove(req.params.id)"
    )
    helper = "const remove = (id) => db.note.deleteMany({ where: { id } });"
    assert (
        reason(application, SHARED + APP + code + helper)
        == "`req`, which the other route uses, is not at hand here"
    )
