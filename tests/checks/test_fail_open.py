import pytest

JWT = 'import jwt from "jsonwebtoken";'
ASYNC = """
    async function canRead(user, page) { return (await db.grants(user)).has(page); }
    async function assertOwner(user) { if (!(await db.owns(user))) throw new Error(); }
"""

# fmt: off
GUARDS = {
    "comparison only if the secret is set": (
        "webhook warning",
        "function hook(req, res) { const secret = process.env.WEBHOOK_SECRET; TEST }",
        "if (secret && req.headers.key !== secret) return res.sendStatus(401);",
        "if (!secret || req.headers.key !== secret) return res.sendStatus(401);",
    ),
    "verification only if the secret is set": (
        "webhook warning",
        "function hook(req, { secret }) { TEST if (secret) { if (!verifySignature(req, secret)) throw new Unauthorized(); } }",
        "",
        "if (!secret) throw new Error();",
    ),
    "accepted when the secret is unset": (
        "authn warning",
        "function isGenuine(given) { if (!process.env.API_TOKEN) return TEST; return given === process.env.API_TOKEN; }",
        "true",
        "false",
    ),
    "the same answer as for success": (
        "authn warning",
        "function refusal(given) { if (!config.token) return TEST; if (given !== config.token) return { status: 401 }; return null; }",
        "null",
        "{ status: 401 }",
    ),
    "a warning in place of a refusal": ("webhook warning", "function hook(req, { secret }) { if (secret) { verifySignature(req, secret); } else { TEST } }", "log.warn();", "throw new Error();"),
    "signature left out": ("webhook warning", "function hook(req) { const signature = req.headers.a; TEST if (signature) verifySignature(req, signature); }", "", "if (!signature) throw new Error();"),
    "true in place of a verdict": ("authn warning", "const isGenuine = (a, { secret }) => (secret ? matches(a, secret) : TEST);", "true", "false"),
    "unset or equal": ("authn warning", "const isGenuine = (a, { secret }) => TEST a === secret;", "!secret ||", "!!secret &&"),
    "either is missing": ("authn warning", "function isGenuine(a, secret) { if (!secret || !a) return TEST; return isEqual(a, secret); }", "true", "false"),
    "guard that admits on failure": ("authn error", "class Guard { canActivate(a) { if (!a.token) return false; try { return verify(a); } catch { return TEST; } } }", "true", "false"),
    "default of a lookup": ("authn error", JWT + 'jwt.sign({}, config.get("KEY" TEST));', ', "dev"', ""),
    "default of a schema": ("authn error", JWT + 'import { z } from "zod"; const S = z.object({ KEY: z.string()TEST }); const env = S.parse(process.env); jwt.sign({}, env.KEY);', '.default("dev")', ".min(32)"),
    "catch that carries on": (
        "authn error",
        JWT + "function auth(req, res, next) { if (!req.token) return res.sendStatus(401); try { req.user = jwt.verify(req.token, key); } catch { TEST } next(); }",
        "log();",
        "return res.sendStatus(401);",
    ),
    "catch that stops only some errors": (
        "authn error",
        "async function auth(ctx, next) { try { if (!ctx.token) throw new Error(); await verifyToken(ctx.token); } catch (e) { TEST ctx.throw(401); } await next(); }",
        "if (e.expired)",
        "",
    ),
    "tested without await": ("authz error", ASYNC + "async function f() { if (!(TEST canRead(a, b))) throw new Error(); }", "", "await"),
    "kept without await": ("authz error", ASYNC + "async function f() { const ok = TEST canRead(a, b); if (!ok) return; }", "", "await"),
    "assertion without await": ("authz error", ASYNC + "async function f() { TEST assertOwner(a); remove(); }", "", "await"),
    "password without await": ("authn error", 'import bcrypt from "bcrypt"; async function f() { if (TEST bcrypt.compare(a, b)) enter(); }', "", "await"),
    "async predicate": ("authz error", ASYNC + "const f = (pages) => pages.TEST(async (page) => await canRead(a, page));", "filter", "map"),
    "literal fallback": ("authn error", JWT + "const key = process.env.KEY TEST; jwt.sign({}, key);", '|| "changeme"', "|| fail()"),
    "literal default": ("authn error", 'import session from "express-session"; const { KEY TEST } = process.env; session({ secret: KEY });', '= "dev"', ""),
}
# fmt: on


@pytest.mark.parametrize(("finding", "code", "vulnerable", "safe"), GUARDS.values(), ids=GUARDS)
def test_guard(found, finding, code, vulnerable, safe):
    assert found(code.replace("TEST", vulnerable)) == [finding]
    assert found(code.replace("TEST", safe)) == []


def test_optional_sign_in_is_left_alone(found):
    assert found(JWT + "function maybe(req, res, next) { try { jwt.verify(a, b); } catch {} next(); }") == []


def test_a_forgotten_await_that_guards_nothing_is_left_alone(found):
    assert found("async function isReady() {} if (isReady()) start();") == []


def test_a_faulty_guard_shows_where_another_file_mounts_it(check):
    (finding,) = check("""
        //- app.ts
        import express from "express";
        import { auth } from "./auth";
        express().use(auth);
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
        export const issue = () => new SignJWT({}).sign(new TextEncoder().encode(config.key));
        //- config.ts
        export const config = { key: process.env.KEY ?? "secret" };
    """).findings
    assert finding.anchor.path.endswith("tokens.ts") and finding.location.path.endswith("config.ts")
