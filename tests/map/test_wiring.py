"""Code that a framework wires together at run time, with no import or call to follow."""

from tests.map.cases import replaced, table

POOL = 'import { Pool } from "pg"; const pool = new Pool();\n'
SPLICED = "pool.query(`SELECT * FROM pages WHERE name = '${name}'`)"
BOUND = 'pool.query("SELECT * FROM pages WHERE name = $1", [name])'
NEST = """
import { Body, Controller, Get, Module, Post, Query, Redirect } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
%s
@Module({ controllers: [Pages], providers: [%s] }) class Root {}
NestFactory.create(Root);
"""

WIRED = {
    "a command bus": NEST
    % (
        """import { CommandBus, CommandHandler } from "@nestjs/cqrs";
        class Find { constructor(public name: string) {} }
        class Count { constructor(public name: string) {} }
        @CommandHandler(Find) class Finder { execute({ name }: Find) { return QUERY; } }
        @CommandHandler(Count) class Counter { execute({ name }: Count) { return eval(name); } }
        @Controller() class Pages {
          constructor(private bus: CommandBus) {}
          @Get() find(@Query("name") name: string) { return this.bus.execute(new Find(name)); }
        }""",
        "Finder, Counter",
    ),
    "a container": """
        import express from "express";
        import { container } from "tsyringe";
        class Pages { find(name) { return QUERY; } }
        express().get("/a", (req) => container.resolve(Pages).find(req.query.a));""",
    "a decoration of Fastify": """
        import Fastify from "fastify";
        const app = Fastify();
        app.decorate("pages", { find: (name) => QUERY });
        app.get("/a", (request) => request.server.pages.find(request.query.a));""",
    "a decoration of Elysia": """
        import { Elysia } from "elysia";
        new Elysia().decorate("pages", { find: (name) => QUERY })
          .get("/a", ({ pages, query }) => pages.find(query.a));""",
    "a controller's decorators": """
        import { Get, JsonController, QueryParam } from "routing-controllers";
        @JsonController("/pages") export class Pages {
          @Get("/find") find(@QueryParam("name") name: string) { return QUERY; }
        }""",
    "an object that describes a tool": """
        export const tool = {
          name: "find", description: "Finds a page.", inputSchema: { type: "object" },
          handler: ({ name }) => QUERY,
        };""",
    "a listener of a socket": """
        import sockjs from "sockjs";
        sockjs.createServer().on("connection", (socket) => socket.on("data", (name) => QUERY));""",
}


@table("fixture", WIRED)
def test_a_value_is_followed(application, fixture):
    (found,) = application.findings(POOL + replaced(fixture, "QUERY", SPLICED))
    assert found in ("sqli error", "sqli warning")
    assert not application.findings(POOL + replaced(fixture, "QUERY", BOUND))


def test_a_controller_has_its_path_and_is_not_called_open(application):
    (row,) = application.routes(POOL + replaced(WIRED["a controller's decorators"], "QUERY", BOUND))
    assert (row.method, row.title.endswith("/pages/find"), row.access) == ("GET", True, "unknown")


def test_what_a_redirecting_method_returns_is_an_address(application):
    pages = """@Controller() class Pages {
      @Get() @Redirect() go(@Query("to") to: string) { return { url: to }; }
    }"""
    assert application.findings(NEST % (pages, "")) == ["redirect warning"]
    assert not application.findings(NEST % (replaced(pages, "url: to", "url: `/pages/${to}`"), ""))


def test_the_trace_leads_through_the_mount(application):
    application.load(f"""
        //- app.ts
        import express from "express";
        import pages from "./pages";
        express().use("/pages", pages);
        //- pages.ts
        import {{ Router }} from "express";
        {POOL}
        export default Router().get("/:name", ({{ params: {{ name }} }}) => {SPLICED});
    """)
    (row,) = application.inspector.routes()
    assert [mount.path.rpartition("/")[2] for mount in row.mounts] == ["app.ts"]


def test_middleware_for_packets_stands_before_each_event(application):
    fixture = """
        import jwt from "jsonwebtoken";
        import { Server } from "socket.io";
        new Server().on("connection", (socket) => {
          socket.use((packet, next) => { CHECK; next(); });
          socket.on("rename", (name) => rename(name));
        });"""

    def access(check):
        rows = application.routes(replaced(fixture, "CHECK", check))
        return {row.access for row in rows if "rename" in row.title}

    assert access("jwt.verify(socket.handshake.auth.token, process.env.KEY)") == {"guarded"}
    assert access("") == {"anonymous"}
