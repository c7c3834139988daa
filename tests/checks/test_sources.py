"""Each handler runs `exec(VALUE)`: once with what the caller sent, and once with what the server knows."""

import pytest

EXPRESS = 'import express from "express"; const app = express();'
FASTIFY = 'import Fastify from "fastify"; const app = Fastify();'
HONO = 'import { Hono } from "hono"; const app = new Hono();'
TRPC = 'import { initTRPC } from "@trpc/server"; const t = initTRPC.create();'
MCP = 'import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js"; const server = new McpServer();'
NEST = 'import { Body, Controller, Post, Req } from "@nestjs/common"; import { Caller } from "auth";'

# fmt: off
HANDLERS = {
    "express": ("a.ts", f'{EXPRESS} app.post("/", (a, b) => RUN);', "a.body.name", "a.user.id"),
    "express header": ("a.ts", f'{EXPRESS} app.use((a, b) => RUN);', 'a.get("x-name")', "b.locals.name"),
    "express by type": ("a.ts", 'import type { Request } from "express"; export const h = (a: Request) => RUN;', "a.params.id", "a.ip"),
    "express in plain JavaScript": ("a.js", "module.exports = function (req, res) { RUN };", "req.query.name", "req.session.id"),
    "fastify": ("a.ts", f'{FASTIFY} app.get("/", async (a) => RUN);', "a.query.name", "a.user.id"),
    "fastify route": ("a.ts", f'{FASTIFY} app.route({{ url: "/", handler(a) {{ RUN }} }});', "a.body.name", "a.id"),
    "koa": ("a.ts", 'import Router from "@koa/router"; new Router().get("/", (a) => RUN);', "a.request.body.name", "a.state.name"),
    "hono": ("a.ts", f'{HONO} app.get("/", async (a) => RUN);', 'a.req.query("name")', 'a.get("name")'),
    "hono body": ("a.ts", f'{HONO} app.post("/", async (a) => RUN);', "(await a.req.json()).name", "a.env.NAME"),
    "hono cookie": ("a.ts", f'{HONO} import {{ getCookie }} from "hono/cookie"; app.get("/", (a) => RUN);', 'getCookie(a, "name")', "a.var.name"),
    "elysia": ("a.ts", 'import { Elysia } from "elysia"; new Elysia().get("/", ({ query, store }) => RUN);', "query.name", "store.name"),
    "node": ("a.ts", 'import http from "node:http"; http.createServer((a) => RUN);', 'new URL(a.url, "http://x").searchParams.get("name")', "a.socket.remoteAddress"),
    "nest": ("a.ts", f'{NEST} @Controller() class C {{ @Post() m(@Body() a, @Caller() b) {{ RUN }} }}', "a.name", "b.name"),
    "nest request": ("a.ts", f'{NEST} @Controller() class C {{ @Post() m(@Req() a) {{ RUN }} }}', "a.query.name", "a.user.id"),
    "nest graphql": ("a.ts", 'import { Args, Context, Query, Resolver } from "@nestjs/graphql"; @Resolver() class R { @Query() m(@Args("a") a, @Context() b) { RUN } }', "a", "b.name"),
    "next route": ("app/api/route.ts", "export async function POST(a) { RUN }", "(await a.json()).name", "a.method"),
    "next route parameters": ("app/[id]/route.ts", "export async function GET(a, { params }) { RUN }", "(await params).id", "a.nextUrl.origin"),
    "next wrapped route": ("app/api/route.ts", 'import { wrap } from "tracing"; export const GET = wrap(async (a) => RUN);', 'a.nextUrl.searchParams.get("name")', "a.auth.id"),
    "next api route": ("pages/api/a.ts", "export default function handle(a, b) { RUN }", "a.query.name", "a.method"),
    "next server action": ("a.ts", '"use server"; IMPORT export async function act(form) { RUN }', 'form.get("name")', "process.env.NAME"),
    "next page": ("app/page.tsx", "export default async function Page({ searchParams, children }) { RUN }", "(await searchParams).name", "children"),
    "next server-side props": ("pages/a.tsx", "export async function getServerSideProps(a) { RUN }", "a.query.name", "a.locale"),
    "next headers": ("app/page.tsx", 'import { headers } from "next/headers"; export default async function Page() { RUN }', '(await headers()).get("x-name")', "process.env.NAME"),
    "next-safe-action": ("a.ts", 'import { createSafeActionClient as c } from "next-safe-action"; c().action(({ parsedInput, ctx }) => RUN);', "parsedInput.name", "ctx.name"),
    "remix": ("app/routes/a.tsx", "export async function action({ request, context }) { RUN }", '(await request.formData()).get("name")', "context.name"),
    "remix by type": ("a.ts", 'import type { LoaderFunctionArgs } from "@remix-run/node"; const l = ({ params, context }: LoaderFunctionArgs) => RUN;', "params.id", "context.id"),
    "sveltekit endpoint": ("src/routes/+server.ts", "export const GET = ({ url, locals }) => RUN;", 'url.searchParams.get("name")', "locals.name"),
    "sveltekit action": ("src/routes/+page.server.ts", "export const actions = { save: ({ params, locals }) => RUN };", "params.id", "locals.id"),
    "h3": ("a.js", 'import { getQuery } from "h3"; export default (req, res) => RUN;', "getQuery(req).name", "req.context.name"),
    "trpc": ("a.ts", f"{TRPC} t.procedure.mutation(({{ input, ctx }}) => RUN);", "input.name", "ctx.name"),
    "orpc": ("a.ts", 'import { os } from "@orpc/server"; os.handler(({ input, context }) => RUN);', "input.name", "context.name"),
    "procedure apart from its router": ("a.ts", 'import { z } from "zod"; const S = z.object({ name: z.string(), n: z.number() }); type O = { input: z.infer<typeof S> }; export const h = ({ input, ctx }: O) => RUN;', "input.name", "input.n"),
    "better-call": ("a.ts", 'import { createEndpoint } from "better-call"; createEndpoint("/", {}, (a) => RUN);', "a.body.name", "a.context.name"),
    "better-auth hook": ("a.ts", 'import { betterAuth } from "better-auth"; betterAuth({ emailAndPassword: { sendResetPassword: ({ user }) => RUN } });', "user.name", "user.id"),
    "mcp tool": ("a.ts", f'{MCP} import {{ z }} from "zod"; server.tool("t", {{ name: z.string() }}, (a, extra) => RUN);', "a.name", "extra.sessionId"),
    "mcp request": ("a.ts", f"{MCP} server.setRequestHandler(Call, (a) => RUN);", "a.params.arguments.name", "a.method"),
    "mcp server handed in": ("a.js", 'import { z } from "zod"; export const add = (server) => server.tool("t", { name: z.string() }, (a, b) => RUN);', "a.name", "b.name"),
    "ai tool": ("a.ts", 'import { tool } from "ai"; tool({ execute: (a, b) => RUN });', "a.name", "b.name"),
    "socket.io": ("a.ts", 'import { Server } from "socket.io"; new Server().on("connection", (s) => s.on("a", (a) => RUN));', "a.name", "s.id"),
    "ws": ("a.ts", 'import { WebSocketServer } from "ws"; new WebSocketServer().on("connection", (s, a) => RUN);', "a.headers.name", "s.name"),
    "fastmcp": ("a.ts", 'import { FastMCP } from "fastmcp"; new FastMCP().addTool({ execute: (a, b) => RUN });', "a.name", "b.session"),
}
# fmt: on


def handler(path, text, value):
    text = text if "IMPORT" in text else f"IMPORT {text}"
    text = text.replace("IMPORT", 'import { exec } from "node:child_process";')
    return f"//- {path}\n" + text.replace("RUN", f"exec({value})")


@pytest.mark.parametrize(("path", "text", "sent", "known"), HANDLERS.values(), ids=HANDLERS)
def test_source(found, path, text, sent, known):
    assert found(handler(path, text, sent)) == ["command error"]
    assert found(handler(path, text, known)) == []


def test_a_function_that_no_framework_calls_has_no_untrusted_parameters(found):
    assert found(handler("a.ts", "export const build = (options) => RUN;", "options.body")) == []


def test_a_procedure_whose_schema_is_not_in_sight_is_an_inference(found):
    text = "export const h = ({ input, ctx }) => RUN;"
    assert found(handler("a.ts", text, "input.name")) == ["command warning"]


@pytest.mark.parametrize(
    "path", ["a.test.ts", "tests/a.ts", "scripts/a.ts", "generated/a.ts", "fixtures/a.ts"]
)
def test_code_that_serves_no_request_is_quiet(found, path):
    assert found(handler(path, "export default (req, res) => RUN;", "req.query.name")) == []


def test_a_url_segment_does_not_make_a_route_a_script(found):
    route = handler("app/api/scripts/route.ts", "export const GET = (a, { params }) => RUN;", "params.id")
    assert found(route) == ["command error"]


def test_a_graphql_resolver_is_an_inference(found):
    text = "export const resolvers = { Mutation: { save: (_, a, context) => RUN } };"
    assert found(handler("a.ts", text, "a.name")) == ["command warning"]
    assert found(handler("a.ts", text, "context.name")) == []
