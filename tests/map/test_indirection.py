"""Flows through code that does not say what it calls, and into sinks whose harm is less certain."""

from tests.map.cases import express, handler, replaced, table

STORE = """
//- app.js
const app = require("express")();
app.get("/a", (req, res) => res.json(CALL(req.query.name)));
//- page-store.js
const { Pool } = require("pg");
const pool = new Pool();
DEFINITION
"""
QUERY = "pool.query(`SELECT * FROM pages WHERE name = '${name}'`)"
BY_NAME = {
    "a global's member": ("SITE.models.pages.find", f"exports.find = (name) => {QUERY};"),
    "what is kept on the application": (
        "req.app.locals.pageStore.find",
        f"module.exports = class {{ find(n) {{ this.run(n); }} run(name) {{ return {QUERY}; }} }};",
    ),
    "a factory's object": (
        "container.resolve('x').findByName",
        f"module.exports = () => {{ const f = (name) => {QUERY}; return {{ findByName: (n) => f(n) }} }}",
    ),
    "a mixin": ("db.findByName", f"module.exports = (db) => {{ db.findByName = (name) => {QUERY}; }};"),
}


@table("call, definition", BY_NAME)
def test_a_method_of_an_unknown_object_is_found_by_its_name(application, call, definition):
    fixture = STORE.replace("CALL", call).replace("DEFINITION", definition)
    assert application.findings(fixture) == ["sqli warning"]
    assert application.findings(replaced(fixture, "'${name}'`", "$1`, [name]")) == []


def test_a_common_name_alone_finds_nothing(application):
    fixture = STORE.replace("CALL", "SITE.cache.find").replace("DEFINITION", BY_NAME["a global's member"][1])
    assert application.findings(fixture) == []


AMBIENT = 'const s = new (require("async_hooks").AsyncLocalStorage)(); '
# A handler's body with the flow, its safe twin, and the finding.
SINKS = {
    "an option": ('cp.spawn("git", ["log", x])', 'cp.spawn("git", ["log", "--", x])', "command information"),
    "an option that is refused": (
        'cp.spawn("git", ["log", x])',
        'if (x.startsWith("-")) return; cp.spawn("git", ["log", x])',
        "command information",
    ),
    "a path with no dots that may start at the root": (
        'if (x.includes("..")) return; fs.readFileSync(x)',
        'if (x.includes("..") || path.isAbsolute(x)) return; fs.readFileSync(x)',
        "path error",
    ),
    "what was compressed": (
        'eval(require("zlib").gunzipSync(x).toString())',
        'eval(require("zlib").gunzipSync("a").toString())',
        "command error",
    ),
    "a time zone that was tried": (
        "db.query(`SELECT now() AT TIME ZONE '${x}' FROM a`)",
        "Intl.DateTimeFormat([], { timeZone: x }); db.query(`SELECT now() AT TIME ZONE '${x}' FROM a`)",
        "sqli error",
    ),
    "a schema on one way only": (
        'if (!x.startsWith("a_")) z.enum(["b"]).parse(x); eval(x)',
        'if (x) z.enum(["b"]).parse(x); eval(x)',
        "command error",
    ),
    "base64": (
        "cp.exec(`echo ${Buffer.from(x).toString()}`)",
        'cp.exec(`echo ${Buffer.from(x).toString("base64")}`)',
        "command error",
    ),
    "a line end in a command": (
        "if (/[;&|`$]/.test(x)) return; cp.exec(`ls ${x}`)",
        "if (/[;&|`$\\n]/.test(x)) return; cp.exec(`ls ${x}`)",
        "command error",
    ),
    "a quote behind a backslash": (
        "db.query(`SELECT 1 FROM a WHERE b = '${x.replace(/'/g, \"\\\\'\")}'`)",
        "db.query(`SELECT 1 FROM a WHERE b = '${x.replace(/'/g, \"''\")}'`)",
        "sqli error",
    ),
    "a command on another host": (
        'new (require("node-ssh").NodeSSH)().execCommand(`id ${x}`)',
        'new (require("node-ssh").NodeSSH)().execCommand(`id ${Number(x)}`)',
        "command error",
    ),
    "an attachment": (
        'require("nodemailer").createTransport().sendMail({ attachments: [{ path: `/a/${x}` }] })',
        'require("nodemailer").createTransport().sendMail({ attachments: [{ content: x }] })',
        "path error",
    ),
    "a key that was joined as a path": (
        'new (require("@aws-sdk/client-s3").PutObjectCommand)({ Key: path.join("a", x) })',
        'new (require("@aws-sdk/client-s3").PutObjectCommand)({ Key: `a/${x}` })',
        "path error",
    ),
    "what the caller has the server fetch": (
        "const { title } = await (await fetch(`https://a.test/${x}`)).json(); res.send(`<b>${title}</b>`)",
        "const { title } = await (await fetch(`https://a.test/b`)).json(); res.send(`<b>${title}</b>`)",
        "xss information",
    ),
    "the request's ambient state": (
        AMBIENT + "s.run({ x }, () => eval(s.getStore().x))",
        AMBIENT + "s.run({ x }, () => eval(s.getStore().y))",
        "command error",
    ),
    "what a traced piece of work gives": (
        'eval(require("@sentry/node").startSpan({}, () => x))',
        'eval(require("@sentry/node").startSpan({ x }, () => "1"))',
        "command error",
    ),
    "a member of the body that is put right": (
        "req.body.b = Number(x); eval(req.body.a)",
        "req.body.a = Number(x); eval(req.body.a)",
        "command error",
    ),
}


@table("faulty, safe, expected", SINKS)
def test_a_flow_is_found_and_its_twin_is_not(application, faulty, safe, expected):
    assert application.findings(handler(faulty)) == [expected]
    assert application.findings(handler(safe)) == []


def test_a_media_type_of_the_callers_counts_unless_the_file_is_a_download(application):
    route = 'app.get("/f", (req, res) => { res.set("Content-Type", req.query.type); res.end(req.file); });'
    assert application.findings(express(route)) == ["xss information"]
    assert application.findings(express(replaced(route, "res.end", "res.attachment().end"))) == []


def test_an_answer_that_no_link_or_form_can_ask_for_is_no_page(application):
    route = 'app.post("/a/:id", (req, res) => res.send(`<b>${req.params.id}</b>`));'
    assert application.findings(express(route)) == ["xss error"]
    assert application.findings(express(replaced(route, "post", "delete"))) == []


def test_the_trace_shows_the_test_that_was_not_enough(application):
    application.load(handler('if (!x.includes("a.test")) return;\nawait fetch(x)'))
    (finding,) = application.inspector.flows()
    assert [place.line for place in finding.trace if "not enough" in place.note] == [
        finding.location.line - 1
    ]


def test_a_cut_at_a_place_that_was_searched_for_may_be_enough(application):
    body = 'const at = x.lastIndexOf("/"); if (at !== -1) x = x.slice(at + 1); fs.readFileSync("a/" + x)'
    assert application.findings(handler(body)) == []
    assert application.findings(handler(body.replace("lastIndexOf", "indexOf"))) == ["path warning"]


def test_a_doubtful_value_that_spreads_is_one_finding(application):
    reads = ";\n".join(f'fs.readFileSync("{folder}/" + y)' for folder in "abcde")
    application.load(handler(f'const y = require("tidy")(x);\n{reads}'))
    (finding,) = application.inspector.flows()
    assert [place.line - finding.location.line for place in finding.also_at] == [1, 2, 3, 4]


ENTRIES = {
    "a resolver behind a wrapper": """
        import cp from "node:child_process";
        const logged = (work) => (...all) => work(...all);
        export const Mutation = { ping: logged((_, { host }) => cp.execSync(`ping ${host}`)) };""",
    "a Nest listener": """
        import { Body, Controller, Post } from "@nestjs/common";
        import { EventEmitter2, OnEvent } from "@nestjs/event-emitter";
        import cp from "node:child_process";
        @Controller() export class Pings {
          constructor(private events: EventEmitter2) {}
          @Post() ask(@Body("host") host) { this.events.emit("ping", { host }); }
          @OnEvent("ping") run(job) { cp.execSync(`ping ${job.host}`); }
        }""",
    "a scheduled job": express("""
        import Agenda from "agenda";
        import cp from "node:child_process";
        const agenda = new Agenda();
        agenda.define("ping", (job) => cp.execSync(`ping ${job.attrs.data.host}`));
        app.post("/a", (req, res) => res.json(agenda.now("ping", { host: req.body.host })));"""),
}


@table("fixture", ENTRIES)
def test_other_entry_points(application, fixture):
    assert application.findings(fixture) == ["command warning"]
    assert application.findings(fixture.replace("cp.execSync", "console.log")) == []


def test_a_function_that_reads_a_request_is_presumed_to_handle_one(application):
    assert application.findings("export const run = async (req) => eval((await req.json()).code);") == [
        "command error"
    ]


READ = 'function (a, b) { fs.readFile("." + a.url, (e, data) => b.end(data)); }'
SERVERS = {
    "in a function that only a user calls": f'module.exports = () => require("http").createServer({READ});',
    "with a module that is chosen": f'require(process.env.S ? "https" : "http").createServer({READ});',
    "behind variables of an outer function": """(function () {
        var http; http = require("http");
        const read = (name) => fs.readFileSync("." + name);
        module.exports = () => http.createServer((a, b) => b.end(read(a.url)));
    })();""",
    "with a path that is taken apart": """require("http").createServer((a, b) => {
        b.end(fs.readFileSync("www/" + a.url.split("/").slice(1).join("/")));
    });""",
}


@table("server", SERVERS)
def test_a_small_file_server(application, server):
    assert application.findings(f'const fs = require("fs");\n{server}') == ["path error"]


def test_what_a_failed_parse_hands_back_is_not_what_a_passed_one_does(application):
    fixture = handler("""
        const read = (raw) => {
          const result = z.object({ a: z.string() }).safeParse(raw);
          let body = raw, error;
          if (result.success) body = result.data; else error = () => res.sendStatus(400);
          return { body, error };
        };
        const { body, error } = read(req.body);
        if (error) return error();
        eval(body.FIELD)""")
    assert application.findings(replaced(fixture, "FIELD", "a")) == ["command error"]
    assert application.findings(replaced(fixture, "FIELD", "b")) == []


def test_exports_that_are_added_under_another_name(application):
    fixture = """
        //- app.js
        const run = require("./run");
        require("express")().get("/a", (req, res) => res.json(run.it(req.query.code)));
        //- run.js
        const run = module.exports;
        run.it = (code) => eval(code);
    """
    assert application.findings(fixture) == ["command error"]
