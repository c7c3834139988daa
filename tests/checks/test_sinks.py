import pytest

from tests.checks.handler import in_handler

# fmt: off
AS_PEOPLE_WRITE_THEM = {
    "prisma": ('import { PrismaClient } from "@prisma/client"; const db = new PrismaClient();', "sqli error", "db.$queryRawUnsafe(`SELECT * FROM t WHERE a = '${given}'`)", "db.$queryRaw`SELECT * FROM t WHERE a = ${given}`"),
    "drizzle": ('import { sql } from "drizzle-orm";', "sqli error", "sql`ORDER BY ${sql.raw(given)}`", "sql`WHERE a = ${given}`"),
    "kysely": ('import { sql } from "kysely";', "sqli error", "sql.raw(given)", "sql.ref(given)"),
    "knex": ('import knex from "knex"; const db = knex({});', "sqli error", 'db("t").whereRaw("a = " + given)', 'db("t").whereRaw("a = ?", [given])'),
    "sequelize": ('import { Sequelize } from "sequelize"; const db = new Sequelize();', "sqli error", "db.query(`SELECT '${given}'`)", 'db.query("SELECT :a", { replacements: { a: given } })'),
    "typeorm": ('import { DataSource } from "typeorm"; const db = new DataSource();', "sqli error", "db.createQueryBuilder().where(`t.a = '${given}'`)", 'db.createQueryBuilder().where("t.a = :a", { a: given })'),
    "pg": ('import { Pool } from "pg"; const db = new Pool();', "sqli error", "db.query({ text: `SELECT '${given}'` })", 'db.query({ text: "SELECT $1", values: [given] })'),
    "mysql": ('import mysql from "mysql2/promise"; const db = mysql.createPool();', "sqli error", "db.execute(`SELECT '${given}'`)", "db.execute(`SELECT ${mysql.escape(given)}`)"),
    "clickhouse": ('import { createClient } from "@clickhouse/client"; const db = createClient();', "sqli error", "db.query({ query: `SELECT '${given}'` })", 'db.query({ query: "SELECT {a:String}", query_params: { a: given } })'),
    "promisified exec": ('import cp from "child_process"; import { promisify } from "util"; const run = promisify(cp.exec);', "command error", "await run(`ls ${given}`)", 'cp.execFile("ls", [given])'),
    "spawn": ('const { spawn } = require("child_process");', "command error", 'spawn("ls", [given], { shell: true })', 'spawn("ls", [given], { shell: false })'),
    "a shell as the program": ('import { spawn } from "child_process";', "command error", 'spawn("/bin/sh", ["-c", given])', 'spawn("/bin/ls", ["-c", given])'),
    "location header": ("", "redirect warning", 'res.setHeader("Location", given)', 'res.setHeader("X-Name", given)'),
    "request object": ("", "ssrf error", "fetch(new Request(given))", 'fetch(new Request("https://example.com", { body: given }))'),
    "file": ('import { readFile } from "fs/promises"; import path from "path";', "path error", 'readFile(path.join("files", given))', 'readFile(path.join("files", path.basename(given)))'),
    "sendFile": ('import path from "path";', "path error", 'res.sendFile(path.join("/files", given))', 'res.sendFile(given, { root: "/files" })'),
    "fetch": ("", "ssrf error", "fetch(given)", "fetch(`https://api.example.com/users/${given}`)"),
    "fetch with an open host": ("", "ssrf error", "fetch(`https://api.example.com${given}`)", "fetch(`${process.env.API}/users/${given}`)"),
    "axios": ('import axios from "axios";', "ssrf error", "axios({ url: given })", 'axios({ url: "https://example.com", data: given })'),
    "html": ("", "xss error", "res.send(`<h1>${given}</h1>`)", "res.json({ title: `<h1>${given}</h1>` })"),
    "other content": ("", "xss error", 'res.type("text/html").send("Hello " + given)', 'res.type("text/plain").send("Hello " + given)'),
    "template file": ('import fs from "fs";', "xss error", 'res.send(fs.readFileSync("a").replace("%", `<b>${given}</b>`))', 'res.send(fs.readFileSync("a").replace("%", `<b>${+given}</b>`))'),
    "mail": ("", "xss warning", "mailer.deliver({ to: given, html: `<p>${given}</p>` })", "mailer.deliver({ to: given, text: `<p>${given}</p>` })"),
    "own name in a mail": ("", "xss information", "mailer.deliver({ to: given, html: `<p>${req.user.name}</p>` })", "mailer.deliver({ to: given, html: `<p>${req.user.id}</p>` })"),
    "redirect": ("", "redirect warning", "res.redirect(given)", "res.redirect(`/pages/${given}`)"),
    "redirect to a segment": ("", "redirect warning", "res.redirect(`/${given}/a`)", "res.redirect(`/teams/${given}/a`)"),
    "download": ("", "xss error", "res.send(`<p>${given}</p>`)", 'res.set("Content-Disposition", "attachment; filename=a").send(`<p>${given}</p>`)'),
    "redirect after one slash": ("", "redirect warning", 'res.redirect("/" + given)', 'res.redirect("/?q=" + given)'),
}
# fmt: on


@pytest.mark.parametrize(
    ("imports", "finding", "vulnerable", "safe"), AS_PEOPLE_WRITE_THEM.values(), ids=AS_PEOPLE_WRITE_THEM
)
def test_sink(found, imports, finding, vulnerable, safe):
    assert found(in_handler(vulnerable, imports)) == [finding]
    assert found(in_handler(safe, imports)) == []


def test_a_decoded_path(found):
    route = 'import fs from "fs"; require("express")().get("/*", (req) => fs.open("files" + PATH));'
    assert found(route.replace("PATH", "decodeURIComponent(req.path)")) == ["path error"]
    assert found(route.replace("PATH", "encodeURIComponent(req.path)")) == []


def test_what_one_route_stores_and_another_shows(found):
    routes = """
        import { PrismaClient } from "@prisma/client";
        const db = new PrismaClient(), app = require("express")();
        app.post("/", (req) => db.page.create({ data: { title: req.body.title } }));
        app.get("/", async (req, res) => res.send(`<h1>${(await db.page.findFirst()).COLUMN}</h1>`));
    """
    assert found(routes.replace("COLUMN", "title")) == ["xss warning"]
    assert found(routes.replace("COLUMN", "id")) == []


def test_jsx_escapes_all_but_inner_html(found):
    page = "//- app/page.tsx\nexport default ({ searchParams: { q } }) => <p ATTRIBUTE>{q}</p>;"
    assert found(page.replace("ATTRIBUTE", "dangerouslySetInnerHTML={{ __html: q }}")) == ["xss error"]
    assert found(page.replace("ATTRIBUTE", "title={q}")) == []


def test_a_koa_body(found):
    route = 'import Koa from "koa"; new Koa().use((ctx) => { ctx.body = BODY; });'
    assert found(route.replace("BODY", "`<p>${ctx.query.q}</p>`")) == ["xss error"]
    assert found(route.replace("BODY", "{ q: ctx.query.q }")) == []


def test_a_first_party_function_with_a_sink_s_name_is_read(found):
    assert found(in_handler("exec(given);", "function exec(pattern) { return /a/.test(pattern); }")) == []


def test_a_parameter_of_the_type_function_evaluates_nothing(found):
    assert found(in_handler("apply(given);", "const apply = (text, hash: Function) => hash(text);")) == []
