"""Routes that look guarded and let an anonymous caller in. Each has a twin that does not."""

from tests.map.cases import express, replaced, table

ROUTE = 'app.get("/a", GUARD, (req, res) => res.json([]));'
JWT = express('import { expressjwt } from "express-jwt";' + ROUTE.replace("GUARD", "expressjwt({ OPTION })"))
PASSPORT = express(
    'import passport from "passport";' + ROUTE.replace("GUARD", "passport.authenticate(OPTION)")
)
HAPI = """import Hapi from "@hapi/hapi";
const server = Hapi.server();
server.auth.default(%s);
server.route({ method: "GET", path: "/a", options: { %s }, handler: () => ({}) });"""
NEXT = """//- package.json
{ "dependencies": { "next": "16" } }
//- middleware.ts
import { withAuth } from "next-auth/middleware";
export default withAuth(%s);
//- app/a/route.ts
export function GET() { return Response.json([]); }"""
MATCHED = """//- package.json
{ "dependencies": { "next": "16" } }
//- middleware.ts
export { default } from "next-auth/middleware";
export const config = { matcher: [%s] };
//- app/a/[id]/route.ts
export function GET() { return Response.json([]); }"""
TESTED = express("""%s
    app.get("/a", async (req, res) => { const caller = %s; caller ? res.json([]) : res.sendStatus(401); });
""")
SKIPPED = express("""
    app.use((req, res, next) => OPTION ? next() : signedIn(req, res, next));
    app.get("/a/:name", (req, res) => res.json([]));
""")
SESSION = express("""
    import session from "express-session";
    app.use(session({ secret: process.env.KEY }));
    app.post("/a", (req, res) => { if (OPTION) return res.sendStatus(403); res.json([]); });
""")

TWINS = {
    "Hono's middleware on a path without a star": (
        """import { Hono } from "hono";
        import { jwt } from "hono/jwt";
        new Hono().use(OPTION, jwt({ secret: process.env.KEY })).get("/a/b", (c) => c.json([]));""",
        '"/a"',
        '"/a/*"',
    ),
    "express-jwt without credentials": (JWT, "credentialsRequired: false", "credentialsRequired: true"),
    "Passport's anonymous strategy": (PASSPORT, '["jwt", "anonymous"]', '["jwt", "bearer"]'),
    "Passport's session strategy": (PASSPORT, '"session"', '"jwt"'),
    "Nest with Passport's anonymous strategy": (
        """import { Controller, Get, Module, UseGuards } from "@nestjs/common";
        import { NestFactory } from "@nestjs/core";
        import { AuthGuard } from "@nestjs/passport";
        @Controller("a") class Notes { @Get() @UseGuards(AuthGuard(OPTION)) list() { return []; } }
        @Module({ controllers: [Notes] }) class Root {}
        NestFactory.create(Root);""",
        '["jwt", "anonymous"]',
        '"jwt"',
    ),
    "hapi's mode of a route": (HAPI % ('"jwt"', "auth: { mode: OPTION }"), '"try"', '"required"'),
    "hapi's default mode": (HAPI % ('{ strategy: "jwt", mode: OPTION }', ""), '"optional"', '"required"'),
    "NextAuth's own callback": (
        NEXT % "{ callbacks: { authorized: ({ token }) => OPTION } }",
        "true",
        "!!token",
    ),
    "NextAuth around a function": (
        NEXT % "(req) => {}, OPTION",
        "{ callbacks: { authorized: () => true } }",
        "{}",
    ),
    "NextAuth's own pages": ((NEXT % "{}").replace("app/a/", "app/api/OPTION/"), "auth", "notes"),
    "a matcher that asks about a header": (MATCHED % "{ source: '/a/:id', OPTION }", "missing: [{}]", ""),
    "a matcher that leaves out files": (MATCHED % "OPTION", "'/((?!.*[.]).*)'", "'/((?!_next).*)'"),
    "Auth.js as middleware": (
        NEXT.replace(
            'import { withAuth } from "next-auth/middleware"', 'import NextAuth from "next-auth"'
        ).replace("withAuth(%s)", "NextAuth({ callbacks: { authorized: ({ auth }) => OPTION } }).auth"),
        "true",
        "!!auth?.user",
    ),
    "a session that is not awaited": (
        TESTED % ('import { getServerSession } from "next-auth";', "OPTION getServerSession()"),
        "",
        "await",
    ),
    "a token that is verified later": (
        express("""
            import { jwtVerify } from "jose";
            app.get("/a", async (req, res) => { OPTION jwtVerify(req.headers.authorization); res.json([]); });
        """),
        "",
        "await",
    ),
    "Clerk's object": (
        TESTED % ('import { auth } from "@clerk/nextjs/server";', "(await auth())OPTION"),
        "",
        ".userId",
    ),
    "Supabase's answer": (
        TESTED
        % ('import { createClient } from "@supabase/ssr";', "(await createClient().auth.getUser())OPTION"),
        ".data",
        ".data.user",
    ),
    "a public path that the query can name": (
        SKIPPED,
        'req.url.includes("/login")',
        'req.path.includes("/login")',
    ),
    "static files that a parameter can name": (
        SKIPPED,
        r"/\.png$/.test(req.path)",
        r"/^\/img\//.test(req.path)",
    ),
    "Express's star below a path": (
        express("app.use(OPTION, signedIn);" + ROUTE.replace("GUARD, ", "")),
        '"/a/*"',
        '"/a"',
    ),
    "Fastify's config of a route": (
        """import Fastify from "fastify";
        const app = Fastify();
        app.addHook("onRequest", async (req) => {
          if (!req.routeOptions.config.isOpen) await req.jwtVerify();
        });
        app.get("/a", { OPTION }, async () => []);""",
        "config: { isOpen: true }",
        "",
    ),
    "Fastify's bearer plugin": (
        """import Fastify from "fastify";
        import bearer from "@fastify/bearer-auth";
        Fastify().register(bearer, { OPTION }).get("/a", async () => []);""",
        "addHook: false",
        "",
    ),
    "Elysia's guard": (
        """import { Elysia } from "elysia";
        import jwt from "jsonwebtoken";
        function beforeHandle({ headers, set }) {
          try { jwt.verify(headers.authorization, process.env.KEY); } catch { set.status = 401; return "no"; }
        }
        new Elysia().guard({ beforeHandle }OPTION).get("/a", () => []);""",
        ", (app) => app",
        "",
    ),
    "Nest's metadata on the class": (
        """import { Controller, Get, Module, SetMetadata, UseGuards } from "@nestjs/common";
        import { NestFactory, Reflector } from "@nestjs/core";
        class Roles {
          constructor(private reflector: Reflector) {}
          canActivate(context) {
            const role = this.reflector.get("role", context.OPTION());
            return !role || context.switchToHttp().getRequest().user.role === role;
          }
        }
        @Controller("a") @UseGuards(Roles) @SetMetadata("role", "admin") class Notes { @Get() list() {} }
        @Module({ controllers: [Notes] }) class Root {}
        NestFactory.create(Root);""",
        "getHandler",
        "getClass",
    ),
    "SvelteKit's groups": (
        """//- src/hooks.server.ts
import { error } from "@sveltejs/kit";
export function handle({ event, resolve }) {
  if (event.route.id.startsWith(OPTION) && !event.locals.user) error(401);
  return resolve(event);
}
//- src/routes/(own)/a/+server.ts
export function GET() { return Response.json([]); }""",
        '"/a"',
        '"/(own)"',
    ),
    "h3's hooks of a handler": (
        """//- package.json
{ "dependencies": { "nuxt": "4" } }
//- server/api/a.get.ts
export default defineEventHandler({ onRequest: [OPTION], handler: () => [] });""",
        "",
        "async (event) => { await requireUserSession(event); }",
    ),
    "a comparison in constant time": (
        express("""
            import { createHmac } from "node:crypto";
            app.post("/a", (req, res) => {
              const given = req.get("x-signature"), own = createHmac("sha256", process.env.KEY).digest("hex");
              let apart = 0;
              for (let i = 0; i < own.length; i++) apart |= own.charCodeAt(i) ^ OPTION.charCodeAt(i);
              apart !== 0 ? res.sendStatus(403) : res.end();
            });"""),
        "own",
        "given",
    ),
    "a session that everyone has": (SESSION, "!req.session", "!req.session.user"),
    "a name that the session is asked for": (
        SESSION,
        '!req.session.has("cart")',
        '!req.session.has("userId")',
    ),
    "a cart in the session": (SESSION, "!req.session.cart", "!req.session.isLoggedIn"),
    "a token against forged requests": (
        SESSION,
        'req.headers["x-csrf-token"] !== req.session.csrfToken',
        'req.session.role !== "admin"',
    ),
}


@table("code, opening, closing", TWINS)
def test_an_open_route_is_not_called_guarded(application, code, opening, closing):
    def access(option):
        rows = application.routes(replaced(code, "OPTION", option))
        (found,) = (row.access for row in rows if row.kind == "http")
        return found

    assert access(opening) != "guarded"
    assert access(closing) == "guarded"


@table("guard", {verb: f'inner.{verb}("*", signedIn);' for verb in ("use", "all")})
def test_a_routers_own_star_covers_its_index(application, guard):
    code = f"""const inner = express.Router(); {guard}
    inner.get("/", (req, res) => res.json([])); app.use("/a", inner);"""
    assert [row.access for row in application.routes(express(code)) if row.path == "/a"] == ["guarded"]
