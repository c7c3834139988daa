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
    "a session that everyone has": (SESSION, "!req.session", "!req.session.user"),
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
