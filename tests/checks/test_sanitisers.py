"""Each row holds a guard that works, and one that looks like it and does not."""

import pytest

from tests.checks.handler import in_handler

IMPORTS = """
    import { readFile } from "fs/promises";
    import path from "path";
    import { Pool } from "pg";
    import { z } from "zod";
    import escapeHtml from "escape-html";
    import { validate as isUuid } from "uuid";
    const COLUMNS = ["name", "date"], ORDER = { name: "a", date: "b" }, HOSTS = new Set(["example.com"]);
    const sql = (text) => new Pool().query(`SELECT * FROM t WHERE a = '${text}'`);
    const page = (res, text) => res.send(`<p>${text}</p>`);
"""

# fmt: off
GUARDS = {
    "number": ("sqli", "sql(parseInt(given))", "sql(String(given))"),
    "unary plus": ("sqli", "sql(+given)", 'sql("" + given)'),
    "allow-list": ("sqli", "if (!COLUMNS.includes(given)) return; sql(given)", "if (COLUMNS.includes(given)) return; sql(given)"),
    "check that goes on": ("sqli", "if (!COLUMNS.includes(given)) throw new Error(); sql(given)", "if (!COLUMNS.includes(given)) res.sendStatus(400); sql(given)"),
    "check of another value": ("sqli", "if (!isUuid(given)) return; sql(given)", "if (!isUuid(req.query.other)) return; sql(given)"),
    "check that comes late": ("sqli", "if (!isUuid(given)) return; sql(given)", "sql(given); if (!isUuid(given)) return"),
    "table": ("sqli", "sql(ORDER[given])", "sql(ORDER[given] ?? given)"),
    "equality": ("sqli", 'sql(given === "asc" ? given : "desc")', 'sql(given === "asc" ? "desc" : given)'),
    "switch": ("sqli", 'switch (given) { case "a": case "b": sql(given); }', 'switch (given) { case "a": break; default: sql(given); }'),
    "typeof": ("sqli", 'if (typeof given === "number") sql(given)', 'if (typeof given === "string") sql(given)'),
    "anchored pattern": ("sqli", "if (/^[a-z_]+$/.test(given)) sql(given)", "if (/[a-z_]+/.test(given)) sql(given)"),
    "narrow pattern": ("sqli", "if (/^\\w+$/.test(given)) sql(given)", "if (/^.+$/.test(given)) sql(given)"),
    "doubled quotes": ("sqli", "sql(given.replace(/'/g, \"''\"))", "sql(given.replace(/'/, \"''\"))"),
    "enum schema": ("sqli", 'sql(z.enum(["a"]).parse(given))', "sql(z.string().min(1).parse(given))"),
    "field of a schema": ("sqli", "sql(z.object({ a: z.string().uuid(), b: z.string() }).parse(req.body).a)", "sql(z.object({ a: z.string().uuid(), b: z.string() }).parse(req.body).b)"),
    "safeParse": ("sqli", "if (z.coerce.number().safeParse(given).success) sql(given)", "z.coerce.number().safeParse(given); sql(given)"),
    "union schema": ("sqli", "sql(z.union([z.number(), z.boolean()]).parse(given))", "sql(z.union([z.number(), z.string()]).parse(given))"),
    "filter": ("sqli", 'sql(given.filter((each) => COLUMNS.includes(each)).join(","))', 'sql(given.filter(Boolean).join(","))'),
    "escaper for another place": ("xss", "page(res, escapeHtml(given))", "page(res, path.basename(given))"),
    "percent-encoding": ("xss", 'res.send(`<a href="/?q=${encodeURIComponent(given)}">`)', "res.send(`<a href='/?q=${encodeURIComponent(given)}'>`)"),
    "own escaper": ("xss", 'const clean = (text) => text.replace(/[<>&]/g, ""); page(res, clean(given))', "const escapeAll = (text) => text.trim(); page(res, escapeAll(given))"),
    "confined path": ("path", 'const file = path.resolve(ROOT, given); if (file !== ROOT && !file.startsWith(ROOT + path.sep)) return; readFile(file)', 'const file = path.resolve(ROOT, given); if (!file.endsWith(".txt")) return; readFile(file)'),
    "prefix of a raw path": ("path", "const file = path.join(ROOT, given); if (file.startsWith(ROOT + path.sep)) readFile(file)", "const file = `${ROOT}/${given}`; if (file.startsWith(ROOT)) readFile(file)"),
    "relative path": ("path", 'if (path.relative(ROOT, given).startsWith("..")) return; readFile(given)', "readFile(path.normalize(given))"),
    "dots": ("path", 'if (given.includes("..")) return; readFile(`files/${given}`)', 'readFile(`files/${given.replace("../", "")}`)'),
    "listed host": ("ssrf", "if (HOSTS.has(new URL(given).hostname)) fetch(given)", 'if (new URL(given).protocol === "https:") fetch(given)'),
    "prefix": ("ssrf", 'if (given.startsWith("https://example.com/")) http.get(given)', 'if (given.startsWith("https://example.com")) http.get(given)'),
    "screened host": ("ssrf", 'if (new URL(given).hostname !== "localhost") fetch(given, { redirect: "manual" })', 'if (new URL(given).hostname !== "localhost") fetch(given)'),
    "own origin": ("redirect", "if (new URL(given, SITE).origin === SITE) res.redirect(given)", "res.redirect(new URL(given, SITE).toString())"),
}
# fmt: on


@pytest.mark.parametrize(("defect_class", "safe", "vulnerable"), GUARDS.values(), ids=GUARDS)
def test_guard(found, defect_class, safe, vulnerable):
    imports = f'{IMPORTS} import http from "http";'
    assert found(in_handler(safe, imports)) == []
    assert [each.split()[0] for each in found(in_handler(vulnerable, imports))] == [defect_class]


def test_a_first_party_validator_in_another_file_is_read(found):
    fixture = f"""//- route.ts
        {in_handler("assertColumn(given); sql(given);", IMPORTS + 'import { assertColumn } from "./checks";')}
//- checks.ts
        export function assertColumn(name) {{ if (TEST) throw new Error(); }}
    """
    assert found(fixture.replace("TEST", '!["a", "b"].includes(name)')) == []
    assert found(fixture.replace("TEST", "name.length > 20")) == ["sqli error"]


def test_what_a_middleware_proves_holds_for_the_handler(found):
    route = f"""{IMPORTS} import express from "express";
        const checked = (req, res, next) => (isUuid(req.params.FIELD) ? next() : res.sendStatus(400));
        express().get("/", checked, (req) => sql(req.params.id));
    """
    assert found(route.replace("FIELD", "id")) == []
    assert found(route.replace("FIELD", "other")) == ["sqli error"]


def test_a_procedure_s_schema(found):
    route = f"""{IMPORTS} import {{ initTRPC }} from "@trpc/server";
        initTRPC.create().procedure.input(z.object({{ id: SCHEMA }})).query(({{ input }}) => sql(input.id));
    """
    assert found(route.replace("SCHEMA", "z.string().cuid()")) == []
    assert found(route.replace("SCHEMA", "z.string()")) == ["sqli error"]


def test_a_dto_s_validators(found):
    route = f"""{IMPORTS}
        import {{ Body, Controller, Post, UsePipes, ValidationPipe }} from "@nestjs/common";
        import {{ IsString, IsUUID }} from "class-validator";
        class Dto {{ @RULE() id: string }}
        @Controller() @UsePipes(new ValidationPipe())
        class Books {{ @Post() find(@Body() dto: Dto) {{ return sql(dto.id); }} }}
    """
    assert found(route.replace("RULE", "IsUUID")) == []
    assert found(route.replace("RULE", "IsString")) == ["sqli error"]


def test_a_test_that_cannot_be_read_lowers_the_finding(found):
    imports = IMPORTS + 'import { looksFine } from "some-package";'
    assert found(in_handler("if (looksFine(given)) sql(given);", imports)) == ["sqli warning"]


def test_a_helper_that_validates_the_query_or_the_body(found):
    helper = """
        function read(req, schema) {
          let query = req.query;
          const result = schema.safeParse(query);
          if (!result.success) throw new Error();
          if (req.method === "GET") query = result.data;
          return query;
        }
    """
    route = in_handler("sql(read(req, z.object({ a: z.number(), b: z.string() })).FIELD);", IMPORTS + helper)
    assert found(route.replace("FIELD", "a")) == []
    assert found(route.replace("FIELD", "b")) == ["sqli error"]
