"""Guards that let through what they are meant to refuse. Each stands on a route."""

import pytest

JWT = 'import jwt from "jsonwebtoken";'
SIGNATURE = """
    import { createHmac } from "crypto";
    const secret = process.env.WEBHOOK_SECRET;
    function verifySignature(req, key) {
      if (req.headers["x-signature"] !== createHmac("sha256", key).update(req.body).digest("hex")) throw new Error();
    }
"""
ASYNC = """
    async function canRead(user, page) { return user.id === (await db.page.findUnique({ where: { id: page } })).ownerId; }
    async function assertAdmin(user) { if (user.role !== "admin") throw new Error(); }
"""
NEST = 'import { Controller, Post, UseGuards } from "@nestjs/common";'


def route(body, declarations=""):
    return f"""{declarations}
        require("express")().post("/", async (req, res) => {{ {body} res.json(work()); }});
    """


def asking(declarations):
    return route('if (!isGenuine(req.headers["x-api-key"])) return res.sendStatus(401);', declarations)


def behind(declarations):
    return f'{declarations} require("express")().post("/", auth, (req, res) => res.json(work()));'


# fmt: off
GUARDS = {
    "comparison only if the secret is set": ("webhook warning", route("if (TEST req.headers.key !== secret) return res.sendStatus(401);", SIGNATURE), "secret &&", "!secret ||"),
    "verification only if the secret is set": ("webhook warning", route("TEST if (secret) verifySignature(req, secret);", SIGNATURE), "", "if (!secret) throw new Error();"),
    "a warning in place of a refusal": ("webhook warning", route("if (secret) { verifySignature(req, secret); } else { TEST }", SIGNATURE), "log.warn();", "throw new Error();"),
    "signature left out": ("webhook warning", route('const signature = req.headers["x-signature"]; TEST if (signature) verifySignature(req, secret);', SIGNATURE), "", "if (!signature) throw new Error();"),
    "accepted when the secret is unset": ("webhook warning", asking("function isGenuine(given) { if (!process.env.API_TOKEN) return TEST; return given === process.env.API_TOKEN; }"), "true", "false"),
    "the same answer as for success": ("webhook warning", route("if (refusal(req.headers.authorization)) return res.sendStatus(401);", "function refusal(given) { if (!process.env.TOKEN) return TEST; if (given !== process.env.TOKEN) return { status: 401 }; return null; }"), "null", "{ status: 401 }"),
    "true in place of a verdict": ("webhook warning", asking(SIGNATURE + "const isGenuine = (a) => (secret ? a === secret : TEST);"), "true", "false"),
    "unset or equal": ("webhook warning", asking(SIGNATURE + "const isGenuine = (a) => TEST a === secret;"), "!secret ||", "!!secret &&"),
    "either is missing": ("webhook warning", asking(SIGNATURE + "function isGenuine(a) { if (!secret || !a) return TEST; return a === secret; }"), "true", "false"),
    "guard that admits on failure": ("authn error", JWT + NEST + "class Guard { canActivate(context) { const token = context.switchToHttp().getRequest().headers.authorization; if (!token) return false; try { jwt.verify(token, key); return true; } catch { return TEST; } } } @Controller() class C { @Post() @UseGuards(Guard) m() { return work(); } }", "true", "false"),
    "catch that carries on": ("authn error", behind(JWT + "function auth(req, res, next) { const { token } = req.cookies; if (!token) return res.sendStatus(401); try { req.user = jwt.verify(token, key); } catch { TEST } next(); }"), "log();", "return res.sendStatus(401);"),
    "catch that stops only some errors": ("authn error", behind(JWT + "function auth(req, res, next) { try { if (!req.cookies.token) throw new Error(); jwt.verify(req.cookies.token, key); } catch (e) { TEST return res.sendStatus(401); } next(); }"), "if (e.expired)", ""),
    "tested without await": ("authz error", route("if (!(TEST canRead(req.user, req.body.id))) throw new Error();", ASYNC), "", "await"),
    "kept without await": ("authz error", route("const ok = TEST canRead(req.user, req.body.id); if (!ok) return res.sendStatus(403);", ASYNC), "", "await"),
    "assertion without await": ("authz error", route("TEST assertAdmin(req.user);", ASYNC), "", "await"),
    "password without await": ("authn error", route("const user = await db.user.findUnique({ where: { email: req.body.email } }); if (!(TEST bcrypt.compare(req.body.password, user.password))) return res.sendStatus(401);", 'import bcrypt from "bcrypt";'), "", "await"),
    "async predicate": ("authz error", route("res.locals.pages = req.body.pages.TEST(async (page) => await canRead(req.user, page));", ASYNC), "filter", "map"),
    "literal fallback": ("authn error", route("jwt.sign({}, key);", JWT + "const key = process.env.KEY TEST;"), '|| "changeme"', "|| fail()"),
    "literal default": ("authn error", 'import express from "express"; import session from "express-session"; const { KEY TEST } = process.env; express().use(session({ secret: KEY }));', '= "dev"', ""),
    "default of a lookup": ("authn error", route('jwt.sign({}, config.get("KEY" TEST));', JWT + 'import { ConfigService } from "@nestjs/config"; const config = new ConfigService();'), ', "dev"', ""),
    "default of a schema": ("authn error", route("jwt.sign({}, env.KEY);", JWT + 'import { z } from "zod"; const S = z.object({ KEY: z.string()TEST }); const env = S.parse(process.env);'), '.default("dev")', ".min(32)"),
}
# fmt: on


@pytest.mark.parametrize(("finding", "code", "vulnerable", "safe"), GUARDS.values(), ids=GUARDS)
def test_guard(found, finding, code, vulnerable, safe):
    assert found(code.replace("TEST", vulnerable)) == [finding]
    assert found(code.replace("TEST", safe)) == []


def test_optional_sign_in_is_left_alone(found):
    auth = "function auth(req, res, next) { try { jwt.verify(req.cookies.token, key); } catch {} next(); }"
    assert found(behind(JWT + auth)) == []


def test_a_forgotten_await_that_guards_nothing_is_left_alone(found):
    assert found(route("if (isReady()) start();", "async function isReady() {}")) == []


def test_a_faulty_guard_shows_where_another_file_mounts_it(check):
    (finding,) = check("""
        //- app.ts
        import express from "express";
        import { auth } from "./auth";
        express().use(auth).get("/", (req, res) => res.json(work()));
        //- auth.ts
        export function auth(req, res, next) {
          if (process.env.TOKEN && req.headers.token !== process.env.TOKEN) return res.sendStatus(401);
          next();
        }
    """).findings
    assert finding.anchor.path.endswith("app.ts") and finding.anchor.line == 3
    assert finding.location.path.endswith("auth.ts") and finding.location.line == 2


def test_a_fallback_in_another_file(check):
    (finding,) = check("""
        //- tokens.ts
        import { SignJWT } from "jose";
        import { config } from "./config";
        export const issue = (req, res) => new SignJWT({}).sign(new TextEncoder().encode(config.key));
        //- config.ts
        export const config = { key: process.env.KEY ?? "secret" };
    """).findings
    assert finding.anchor.path.endswith("tokens.ts") and finding.location.path.endswith("config.ts")
