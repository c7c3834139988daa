"""A defence counts for what it proves. Each row has one that falls short, and one that holds."""

from tests.map.cases import express, handler, replaced, table

READ = "fs.readFileSync(path.join('/srv', x))"
SORT = "db.query(`SELECT * FROM a ORDER BY ${x}`)"
ATTRIBUTE = 'res.send(`<a title="${x}">a</a>`)'
RESOLVED = "x = path.resolve('/srv', x);"

DEFENCES = {
    "removing ../ once": ("x = x.replace(/\\.\\.\\//g, '')", "x = x.replace(/[^a-z]/g, '')", READ),
    "path.relative in a helper": (
        f"const inside = (p) => {{ if (!path.relative('/srv', p)) return false; return true; }};"
        f"{RESOLVED} if (!inside(x)) return",
        "const inside = (p) => { if (path.relative('/srv', p).startsWith('..')) return false; return true; };"
        f"{RESOLVED} if (!inside(x)) return",
        "fs.readFileSync(x)",
    ),
    "a helper that rejects separators": (
        "const plain = (n) => { if (n.includes(' ')) throw new Error(); }; plain(x)",
        "const plain = (n) => { if (/[/\\\\]/.test(n) || n.includes('..')) throw new Error(); }; plain(x)",
        READ,
    ),
    "basename lets .. through": (
        "x = path.basename(x)",
        "x = path.basename(x) + '.d'",
        "fs.rmSync(path.join('/srv', x), { recursive: true })",
    ),
    "brackets in an attribute": ("x = x.replace(/[<>]/g, '')", "x = _.escape(x)", ATTRIBUTE),
    "sanitize-html in an attribute": (
        "x = require('sanitize-html')(x)",
        "x = require('escape-html')(x)",
        ATTRIBUTE,
    ),
    "an escaper in name and comment": (
        "const escapeHtml = (s) => { /* &lt; */ return s.trim(); }; x = escapeHtml(x)",
        "const tidy = (s) => s.replace(/&/g, '&amp;').replace(/</g, '&lt;'); x = tidy(x)",
        "res.send(`<p>${x}</p>`)",
    ),
    "a content type that is only mentioned": (
        "console.log('application/json')",
        "res.type('application/json')",
        "res.send(`<p>${x}</p>`)",
    ),
    "a slash before a redirect": (
        "if (!x.startsWith('/')) return",
        "if (!x.startsWith('/') || x.startsWith('//') || x.includes('\\\\')) return",
        "res.redirect(x)",
    ),
    "a second slash, but no backslash": (
        "if (!x.startsWith('/') || x.startsWith('//')) return",
        "x = '/notes/' + x",
        "res.redirect(x)",
    ),
    "encoding in a host": (
        "x = `https://${encodeURIComponent(x)}/a`",
        "x = `https://example.com/${encodeURIComponent(x)}`",
        "fetch(x)",
    ),
    "a multiline pattern": ("if (!/^\\d+$/m.test(x)) return", "if (!/^\\d+$/.test(x)) return", SORT),
    "a loose alternative": ("if (!/^asc|desc$/.test(x)) return", "if (!/^(asc|desc)$/.test(x)) return", SORT),
    "a number at the start": ("if (isNaN(parseInt(x))) return", "x = parseInt(x)", SORT),
    "a test that is only logged": (
        "if (!['a', 'b'].includes(x)) console.warn('odd')",
        "if (!['a', 'b'].includes(x)) return",
        SORT,
    ),
    "a constant map": ("x = { a: 'name' }[x] ?? x", "x = { a: 'name' }[x] ?? 'id'", SORT),
    "an object named params": (
        "const params = new Map(); params.set('a', x); x = params.get('a')",
        "const params = new Set(['a']); if (!params.has(x)) return",
        SORT,
    ),
    "an escape for another sink": (
        "x = require('shell-quote').quote([x])",
        "x = db.escapeIdentifier(x)",
        SORT,
    ),
    "a refinement": (
        "x = z.string().refine((v) => v.length < 99).parse(x)",
        "x = z.string().refine((v) => ['a', 'b'].includes(v)).parse(x)",
        SORT,
    ),
    "a derived schema": (
        "x = z.object({ a: z.enum(['a']) }).extend({ a: z.string() }).parse(x).a",
        "x = z.object({ a: z.enum(['a']), b: z.string() }).pick({ a: true }).parse(x).a",
        SORT,
    ),
    "a parsing wrapper": (
        "const read = (s, v) => { s.safeParse(v); return v; }; x = read(z.enum(['a']), x)",
        "const read = (s, v) => s.parse(v); x = read(z.enum(['a']), x)",
        SORT,
    ),
}

POOL = 'import { Pool } from "pg"; const db = new Pool();\n'

# An application that is safe, and the edit that takes its validation away.
VALIDATION = {
    "express-validator": (
        express("""
        import { query, validationResult } from "express-validator";
        app.get("/a", query("n").isInt(), (req, res) => {
          if (!validationResult(req).isEmpty()) return res.sendStatus(400);
          db.query("SELECT * FROM a WHERE n = " + req.query.n);
        });"""),
        ("if (!validationResult(req).isEmpty()) return res.sendStatus(400);", ""),
    ),
    "Fastify's schema": (
        """import Fastify from "fastify";
        const schema = { querystring: { type: "object", properties: { n: { type: "integer" } } } };
        Fastify().get("/a", { schema }, (request) =>
          db.query("SELECT * FROM a WHERE n = " + request.query.n));""",
        ('"integer"', '"string"'),
    ),
    "Nest's pipe": (
        """import { Controller, Get, Param, ParseIntPipe } from "@nestjs/common";
        @Controller() export class A {
          @Get(":n") one(@Param("n", ParseIntPipe) n) { return db.query("SELECT * FROM a WHERE n = " + n); }
        }""",
        ('"n", ParseIntPipe', '"n"'),
    ),
    "Nest's validators": (
        """import { Body, Controller, Module, Post, ValidationPipe } from "@nestjs/common";
        import { NestFactory } from "@nestjs/core";
        import { IsUUID } from "class-validator";
        class Form { @IsUUID() n: string; }
        @Controller() class A { @Post() one(@Body() form: Form) {
          return db.query("SELECT * FROM a WHERE n = " + form.n);
        } }
        @Module({ controllers: [A] }) class Root {}
        const app = await NestFactory.create(Root);
        app.useGlobalPipes(new ValidationPipe());""",
        ("app.useGlobalPipes(new ValidationPipe());", ""),
    ),
}


@table("weak, sound, sink", DEFENCES)
def test_a_defence_counts_for_what_it_proves(application, weak, sound, sink):
    undefended = application.findings(handler(sink))
    assert len(undefended) == 1
    assert application.findings(handler(f"{weak}; {sink}")) == undefended
    assert application.findings(handler(f"{sound}; {sink}")) == []


@table("code, edit", VALIDATION)
def test_validation_counts_where_it_is_enforced(application, code, edit):
    assert application.findings(POOL + code) == []
    assert application.findings(POOL + replaced(code, *edit)) == ["sqli error"]


def test_a_prefix_confines_a_path_only_with_its_separator(application):
    code = handler(f"{RESOLVED} if (!x.startsWith('/srv' + path.sep)) return; fs.readFileSync(x)")
    assert application.findings(code) == []
    (verdict,) = application.findings(replaced(code, " + path.sep", ""))
    assert verdict.startswith("path ")


def test_a_returned_string_is_a_page_only_if_a_header_says_so(application):
    code = """import Fastify from "fastify";
    Fastify().get("/a", (request, reply) => { reply.type("text/html"); return `<p>${request.query.n}`; });"""
    assert application.findings(code) == ["xss error"]
    assert application.findings(replaced(code, 'reply.type("text/html");', "")) == []


def test_a_validator_hands_on_only_the_fields_that_its_schema_keeps(application):
    code = """import { Hono } from "hono";
    import { jwt } from "hono/jwt";
    import { zValidator } from "@hono/zod-validator";
    import { PrismaClient } from "@prisma/client";
    import { z } from "zod";
    const prisma = new PrismaClient(), app = new Hono().use(jwt({ secret: process.env.KEY }));
    app.get("/staff", async (c) => {
      const me = await prisma.user.findUnique({ where: { id: c.get("jwtPayload").sub } });
      return me.role === "admin" ? c.json([]) : c.json({}, 403);
    });
    app.put("/me", zValidator("json", z.object({ bio: z.string() })), async (c) => {
      await prisma.user.update({ where: { id: c.get("jwtPayload").sub }, data: c.req.valid("json") });
      return c.json({});
    });"""
    assert application.findings(code) == []
    assert application.findings(replaced(code, "z.string() })", "z.string() }).passthrough()")) == [
        "authz warning"
    ]


def test_matched_data_holds_the_fields_that_were_accepted(application):
    code = express("""
        import { matchedData, query } from "express-validator";
        app.get("/a", query("page.size").isInt(), query("name").trim(), (req, res) => {
          const { page, name } = matchedData(req);
          return prisma.$queryRawUnsafe(`SELECT * FROM a LIMIT ${page.size}`);
        });""")
    assert application.findings(code) == []
    assert application.findings(replaced(code, "${page.size}", "${name}")) == ["sqli error"]
    assert application.findings(replaced(code, "${page.size}", "${req.query.page.size}")) == ["sqli error"]


BY_POSITION = {
    "a redirect": (
        "x[0] !== '/'",
        "x[0] !== '/' || x[1] === '/' || x.charAt(1) === '\\\\'",
        "res.redirect(x)",
    ),
    "an option": ("x[0] === '-'", "x.charAt(0) === '-'", "cp.execFile('git', ['clone', x])"),
}


@table("short, enough, sink", BY_POSITION)
def test_a_text_may_be_tested_by_its_first_characters(application, short, enough, sink):
    assert application.findings(handler(f"if ({short}) return; {sink}"))
    assert not application.findings(handler(f"if ({enough}) return; {sink}"))


ESCAPED = {
    "a link": ('<a href="${x}">a</a>', '<a href="/go/${x}">a</a>'),
    "an event's attribute": ("<a onclick=\"go('${x}')\">a</a>", "<a title=\"go('${x}')\">a</a>"),
    "a script": ("<script>let page = ${x};</script>", '<script>let page = "${x}";</script>'),
}


@table("running, inert", ESCAPED)
def test_escaping_is_in_doubt_where_a_text_is_run(application, running, inert):
    assert application.findings(handler(f"x = _.escape(x); res.send(`{running}`)")) == ["xss warning"]
    assert not application.findings(handler(f"x = _.escape(x); res.send(`{inert}`)"))


IN_LIST = "db.query(`SELECT * FROM a WHERE id IN (${x.join()})`)"
OF_KEYS = "db.query(`SELECT ${Object.keys(x).join()} FROM a`)"
STRICT = "z.object({ a: z.string() })%s.parse(x)"
WHOLES = {
    "each element": (
        "if (!x.some(Number.isInteger)) return",
        "if (!x.every(Number.isInteger)) return",
        IN_LIST,
    ),
    "the names that are not allowed": (
        "if (Object.keys(x).filter((k) => !['a'].includes(k)).length > 1) return",
        "if (Object.keys(x).filter((k) => !['a'].includes(k)).length > 0) return",
        OF_KEYS,
    ),
    "a difference": (
        "if (!_.difference(x, ['a']).length) return",
        "if (_.difference(x, ['a']).length) return",
        IN_LIST,
    ),
    "an intersection": ("x = _.intersection(x, req.body.y)", "x = _.intersection(['a'], x)", IN_LIST),
    "a strict schema": (STRICT % "", STRICT % ".strict()", OF_KEYS),
    "a count": ("x = [...x]; if (!(x.length > 0)) return", "x = x.map(Number)", IN_LIST),
    "a range": ("if (x <= 0 || x > 100) return", "if (!(x > 0 && x <= 100)) return", SORT),
}


@table("short, enough, sink", WHOLES)
def test_a_test_may_hold_for_a_whole_list_or_range(application, short, enough, sink):
    assert application.findings(handler(f"{short}; {sink}"))
    assert not application.findings(handler(f"{enough}; {sink}"))


PLACES = {
    "resolve takes an absolute path": (
        "if (x.includes('..')) return; fs.readFileSync(path.%s('/srv', x))",
        "resolve",
        "join",
    ),
    "the root of sendFile": ("res.sendFile('a', { root: '/srv/' + %s })", "x", "Number(x)"),
    "an upload that is moved": ("req.files.a.mv('/srv/' + %s)", "x", "Number(x)"),
    "pieces that are put together again": (
        "fs.readFileSync(['/srv'].concat(%s).join('/'))",
        "x.split('/')",
        "['a']",
    ),
    "a promisified module": ("require('bluebird').promisifyAll(fs).readFileAsync(%s)", "x", "'a'"),
    "parseurl": ("fs.readFileSync('/srv/' + %s)", "require('parseurl')(req).query", "'a'"),
    "busboy's name of a file": (
        "require('busboy')({}).on('file', (a, b, info) => fs.createWriteStream('/srv/' + info.%s))",
        "filename",
        "size",
    ),
    "sharp": ("require('sharp')(%s).resize(9)", "'/srv/' + x", "x"),
    "a proxy's target": (
        "require('http-proxy').createProxyServer().web(req, res, { %s: x })",
        "target",
        "auth",
    ),
    "needle's method first": ("require('needle')(%s)", "'get', x", "x, '/a'"),
    "tedious": ("new (require('tedious').Request)('SELECT ' + %s)", "x", "Number(x)"),
}


@table("code, faulty, safe", PLACES)
def test_a_value_is_followed_to_its_place(application, code, faulty, safe):
    assert application.findings(handler(code % faulty))
    assert not application.findings(handler(code % safe))


def test_a_router_may_hold_a_parameter_against_a_pattern(application):
    code = express('app.get("/a/:id([0-9]+)", (req) => prisma.$queryRawUnsafe("SELECT " + req.params.id));')
    assert application.findings(code) == []
    assert application.findings(replaced(code, "[0-9]+", ".+")) == ["sqli error"]


@table(
    "fields",
    {"a form": "await request.formData()", "a query": "new URL(request.url).searchParams"},
)
def test_a_flat_field_holds_no_operator(application, fields):
    code = """import mongoose from "mongoose";
    export async function POST(request) {
      const { email } = Object.fromEntries(FIELDS);
      await mongoose.model("User").exists({ email });
    }"""
    assert application.findings(replaced(code, "FIELDS", fields)) == []
    assert application.findings(replaced(code, "Object.fromEntries(FIELDS)", "await request.json()"))


@table(
    "chain, read",
    {
        "the whole body": ("body().isObject()", "matchedData(req).b"),
        "an element": ("body('b[0]').notEmpty()", "matchedData(req).b[0]"),
        "what was refused": ("body('b').isInt()", "matchedData(req, { onlyValidData: false }).b"),
    },
)
def test_matched_data_loses_no_field(application, chain, read):
    code = f"""import {{ body, matchedData }} from "express-validator";
    app.post("/a", body("a").isInt(), {chain}, (req) => eval({read}));"""
    assert application.findings(express(code)) == ["command error"]


def test_the_separator_is_part_of_what_is_joined(application):
    code = "if (!x.every(Number.isInteger)) return; eval(x.join(req.body.y))"
    assert application.findings(handler(code)) == ["command error"]
