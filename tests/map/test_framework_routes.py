"""The full path, the access and the guards of a route, in each framework but Express."""

import textwrap

from tests.map.cases import outline, table

# Every fixture can import `userOf`, which gives the caller or null.
SESSION = """\
//- session.ts
import jwt from "jsonwebtoken";
export function userOf(token) { try { return jwt.verify(token, process.env.KEY); } catch { return null; } }
"""

SERVERS = {
    "Fastify: a hook stays in its plugin": (
        """
        import Fastify from "fastify";
        const app = Fastify();
        async function member(request) { await request.jwtVerify(); }
        app.register(async (inner) => {
          inner.addHook("onRequest", member);
          inner.register(async (deep) => { deep.get("/:id", async () => ({})); }, { prefix: "/notes" });
        }, { prefix: "/v1" });
        app.get("/health", async () => ({}));
        """,
        ["GET /health anonymous", "GET /v1/notes/:id guarded member"],
    ),
    "Fastify: options of a route": (
        """
        import Fastify from "fastify";
        async function member(request, reply) {
          if (!userOf(request.headers.authorization)) return reply.code(401).send();
        }
        Fastify().route({ method: "PUT", url: "/a", preHandler: [member], handler: async () => ({}) });
        """,
        ["PUT /a guarded member"],
    ),
    "Koa": (
        """
        import Koa from "koa";
        import Router from "@koa/router";
        async function member(ctx, next) {
          if (!userOf(ctx.get("authorization"))) ctx.throw(401);
          await next();
        }
        const open = new Router(), own = new Router({ prefix: "/own" });
        open.get("/a", (ctx) => { ctx.body = {}; });
        own.post("/:id", (ctx) => { ctx.body = {}; });
        new Koa().use(open.routes()).use(member).use(own.routes());
        """,
        ["GET /a anonymous", "POST /own/:id guarded member"],
    ),
    "Hono": (
        """
        import { Hono } from "hono";
        async function member(c, next) {
          if (!userOf(c.req.header("authorization"))) return c.json({}, 401);
          await next();
        }
        const notes = new Hono().get("/:id", (c) => c.json({}));
        const app = new Hono().basePath("/v1");
        app.get("/notes/count", (c) => c.json(0));
        app.use("/notes/*", member);
        app.route("/notes", notes);
        """,
        ["GET /v1/notes/:id guarded member", "GET /v1/notes/count anonymous"],
    ),
    "hapi": (
        """
        import Hapi from "@hapi/hapi";
        const server = Hapi.server({});
        server.route({ method: "GET", path: "/a/{id}", options: { auth: false }, handler: () => ({}) });
        """,
        ["GET /a/:id anonymous"],
    ),
    "tRPC": (
        """
        import { initTRPC, TRPCError } from "@trpc/server";
        const t = initTRPC.context().create();
        const member = t.middleware(({ ctx, next }) => {
          if (!ctx.session) throw new TRPCError({ code: "UNAUTHORIZED" });
          return next();
        });
        const notes = t.router({
          count: t.procedure.query(() => 0),
          clear: t.procedure.use(member).mutation(() => 0),
        });
        export const root = t.router({ notes });
        """,
        ["MUTATION notes.clear guarded member", "QUERY notes.count anonymous"],
    ),
}

NEST = """\
import { Controller, Get, Post, Module, Injectable, UseGuards, SetMetadata } from "@nestjs/common";
import { UnauthorizedException } from "@nestjs/common";
import { APP_GUARD, NestFactory, Reflector } from "@nestjs/core";
const Open = () => SetMetadata("open", true);
@Injectable() class Member {
  constructor(private reflector: Reflector) {}
  canActivate(context) {
    if (this.reflector.get("open", context.getHandler())) return true;
    const request = context.switchToHttp().getRequest();
    request.user = userOf(request.headers.authorization);
    return !!request.user;
  }
}
@Injectable() class Staff {
  canActivate(context) { return context.switchToHttp().getRequest().user.role === "admin"; }
}
"""
START = "async function start() { const app = await NestFactory.create(Root); %s }\nstart();"

NEST_CASES = {
    "a prefix, and guards of the class before those of the method": (
        """
        @Controller("notes") @UseGuards(Member) class Notes { @Post(":id") @UseGuards(Staff) save() {} }
        @Module({ controllers: [Notes] }) class Root {}
        """,
        'app.setGlobalPrefix("api");',
        ["POST /api/notes/:id guarded Member Staff"],
    ),
    "APP_GUARD, and opting out by metadata": (
        """
        @Controller() class Notes { @Get("a") @Open() a() {} @Get("b") b() {} }
        @Module({ controllers: [Notes] }) class Feature {}
        @Module({ imports: [Feature], providers: [{ provide: APP_GUARD, useClass: Member }] }) class Root {}
        """,
        "",
        ["GET /a anonymous", "GET /b guarded Member"],
    ),
    "forRoutes": (
        """
        class Door {
          use(req, res, next) { if (!userOf(req.cookies.t)) throw new UnauthorizedException(); next(); }
        }
        @Controller("a") class A { @Get() list() {} }
        @Controller("b") class B { @Get() list() {} }
        @Module({ controllers: [A, B] })
        class Root { configure(consumer) { consumer.apply(Door).forRoutes(B); } }
        """,
        "",
        ["GET /a anonymous", "GET /b guarded Door"],
    ),
}

NEXT_GATE = """
        //- package.json
        { "dependencies": { "next": "16" } }
        //- NAME.ts
        import { NextResponse } from "next/server";
        import { userOf } from "./session";
        export function NAME(request) {
          if (!userOf(request.cookies.get("t"))) return NextResponse.json({}, { status: 401 });
          return NextResponse.next();
        }
        export const config = { matcher: ["/api/own/:path*"] };
        //- app/api/own/[id]/route.ts
        export async function DELETE() { return Response.json({}); }
        //- app/(site)/api/news/route.ts
        export async function GET() { return Response.json([]); }
"""

BY_FILE = {
    **{
        f"Next.js: {name}.ts with a matcher": (
            NEXT_GATE.replace("NAME", name),
            ["GET /api/news anonymous", f"DELETE /api/own/:id guarded {name}"],
        )
        for name in ("middleware", "proxy")
    },
    "Next.js: the pages router": (
        """
        //- package.json
        { "dependencies": { "next": "16" } }
        //- pages/api/notes/[id].ts
        import { userOf } from "../../../session";
        const member = (handler) => (req, res) =>
          userOf(req.cookies.t) ? handler(req, res) : res.status(401).end();
        export default member((req, res) => res.json({}));
        """,
        ["ANY /api/notes/:id guarded member"],
    ),
    "Remix": (
        """
        //- package.json
        { "dependencies": { "@remix-run/node": "2" } }
        //- app/routes/notes.$id.tsx
        import { redirect } from "@remix-run/node";
        import { userOf } from "../../session";
        function member(request) { if (!userOf(request.headers.get("cookie"))) throw redirect("/login"); }
        export async function loader() { return {}; }
        export async function action({ request }) { member(request); return {}; }
        """,
        ["GET /notes/:id anonymous", "POST /notes/:id guarded member"],
    ),
    "React Router": (
        """
        //- package.json
        { "dependencies": { "react-router": "7" } }
        //- app/routes/_site.news.$slug.tsx
        export async function loader() { return {}; }
        """,
        ["GET /news/:slug anonymous"],
    ),
    "SvelteKit": (
        """
        //- package.json
        { "devDependencies": { "@sveltejs/kit": "2" } }
        //- src/hooks.server.ts
        import { error } from "@sveltejs/kit";
        import { userOf } from "../session";
        export async function handle({ event, resolve }) {
          if (event.url.pathname.startsWith("/own") && !userOf(event.cookies.get("t"))) throw error(401);
          return resolve(event);
        }
        //- src/routes/(site)/news/+server.ts
        export const GET = () => new Response("");
        //- src/routes/own/[id]/+server.ts
        export const PUT = () => new Response("");
        """,
        ["GET /news anonymous", "PUT /own/:id guarded handle"],
    ),
    "Nuxt, with auto-imports": (
        """
        //- package.json
        { "dependencies": { "nuxt": "4" } }
        //- server/utils/member.ts
        import { userOf } from "../../session";
        export function member(event) {
          if (!userOf(getCookie(event, "t"))) throw createError({ statusCode: 401 });
        }
        //- server/api/notes/[id].delete.ts
        export default defineEventHandler((event) => { member(event); return {}; });
        //- server/api/notes/index.get.ts
        export default defineEventHandler(() => []);
        """,
        ["GET /api/notes anonymous", "DELETE /api/notes/:id guarded member"],
    ),
    "Astro": (
        """
        //- package.json
        { "dependencies": { "astro": "5" } }
        //- src/pages/api/[id].ts
        import { userOf } from "../../../session";
        export const GET = () => new Response("");
        export function POST({ cookies }) {
          if (!userOf(cookies.get("t"))) return new Response("", { status: 401 });
          return new Response("");
        }
        """,
        ["GET /api/:id anonymous", "POST /api/:id guarded inline"],
    ),
}

# Entry points with no path of their own. `CHECK` stands before what they do.
PATHLESS = {
    "Node's http": (
        'import http from "node:http"; http.createServer((req, res) => { CHECK res.end("ok"); });',
        "if (!userOf(req.headers.authorization)) { res.statusCode = 401; return res.end(); }",
    ),
    "a server action": (
        '"use server"; import { cookies } from "next/headers"; export async function clear() { CHECK }',
        'if (!userOf((await cookies()).get("t"))) throw new Error("no");',
    ),
    "Socket.IO": (
        """import { Server } from "socket.io";
        const io = new Server(); CHECK
        io.on("connection", (socket) => { socket.on("clear", (id) => {}); });""",
        'io.use((socket, next) => userOf(socket.handshake.auth.token) ? next() : next(new Error("no")));',
    ),
    "Lambda": (
        """import type { APIGatewayProxyEvent } from "aws-lambda";
        export const handler = async (event: APIGatewayProxyEvent) => {
          CHECK return { statusCode: 200 };
        };""",
        "if (!userOf(event.headers.authorization)) return { statusCode: 401 };",
    ),
}


def server(code):
    return f'{SESSION}//- main.ts\n{textwrap.dedent(code)}\nimport {{ userOf }} from "./session";'


@table("code, expected", SERVERS)
def test_routes_that_are_registered(application, code, expected):
    assert list(map(outline, application.routes(server(code)))) == expected


@table("code, start, expected", NEST_CASES)
def test_routes_of_nest(application, code, start, expected):
    assert list(map(outline, application.routes(server(NEST + code + START % start)))) == expected


@table("files, expected", BY_FILE)
def test_routes_that_are_files(application, files, expected):
    assert list(map(outline, application.routes(SESSION + textwrap.dedent(files)))) == expected


@table("code, check", PATHLESS)
def test_an_entry_point_is_guarded_only_with_its_check(application, code, check):
    assert {row.access for row in application.routes(server(code.replace("CHECK", check)))} == {"guarded"}
    unchecked = {row.access for row in application.routes(server(code.replace("CHECK", "")))}
    assert unchecked - {"unknown"} == {"anonymous"}


def test_react_router_takes_paths_from_its_table(application):
    loader = "export function loader() { return null; }"
    rows = application.routes(f"""//- app/routes.ts
import {{ index, layout, prefix, route }} from "@react-router/dev/routes";
export default [
  route("teams/:id", "routes/team.tsx", [route("edit", "./edit.tsx")]),
  layout("./frame.tsx", [...prefix("shop", [index("./shop.tsx")])]),
];
//- app/routes/team.tsx
{loader}
//- app/edit.tsx
export function action() {{ return null; }}
//- app/shop.tsx
{loader}
""")
    assert sorted(row.title for row in rows) == ["GET /shop", "GET /teams/:id", "POST /teams/:id/edit"]


def test_an_inline_handler_of_adonis_is_given_its_request(application):
    code = """import router from "@adonisjs/core/services/router";
    router.get("/a", ({ request }) => eval(request.input("a")));"""
    assert application.findings(code) == ["command error"]


def test_a_processor_of_bull_is_given_the_jobs_of_its_queue(application):
    code = """import Queue from "bull";
    import express from "express";
    const queue = new Queue("reports"), other = new Queue("mails");
    queue.process((job) => eval(job.data.code));
    express().post("/a", (req) => queue.add({ code: req.body.code }));"""
    assert application.findings(code) == ["command warning"]
    assert application.findings(code.replace("queue.add", "other.add")) == []
