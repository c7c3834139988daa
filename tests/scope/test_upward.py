"""What runs before the target, though it imports none of it."""

import pytest

from tests.scope.marks import assert_marks_hold

HELPER = """
        //- books.ts
        export function dropBook(id) { return rows.delete(id); }
"""


def test_a_caller_and_the_guard_that_it_applies(check):
    scope = check(f"""{HELPER}
        //- app/api/books/route.ts
        import {{ dropBook }} from "../../../books";
        import {{ mayDrop }} from "../../../rights";
        export async function DELETE(request) {{ // +
          if (!(await mayDrop(request))) return null; // +
          return dropBook(request.id); // +
        }}
        export function GET() {{ return []; }} // -
        //- rights.ts
        export async function mayDrop(request) {{ return isKeeper(request.who); }} // +
        function isKeeper(who) {{ return who.rank > 2; }} // +
        //- books.test.ts
        import {{ dropBook }} from "./books";
        test("drops", () => dropBook(1)); // -
    """)
    assert all(piece.is_upward for piece in scope.slices)


def test_callers_of_callers_up_to_the_route(check):
    check(f"""{HELPER}
        //- shelf.ts
        import {{ dropBook }} from "./books";
        export const clear = (ids) => ids.map((id) => dropBook(id)); // +
        //- app.ts
        import express from "express";
        import {{ clear }} from "./shelf";
        function keepers(req, res, next) {{ next(); }} // +
        const app = express();
        app.get("/health", (req, res) => res.end()); // -
        app.delete("/shelf", keepers, (req, res) => res.json(clear(req.body))); // +
    """)


def test_callers_of_an_injected_method(check):
    check("""
        //- books.service.ts
        export class Books {
          drop(id: string) { return id; }
        }
        //- books.controller.ts
        import { Controller, Delete, Get, UseGuards } from "@nestjs/common";
        import { Books } from "./books.service";
        class Keepers {
          canActivate(context) { return context.isKeeper; } // +
        }
        @UseGuards(Keepers) // +
        @Controller("books")
        export class BooksController {
          constructor(private books: Books) {}
          @Delete() drop(id: string) { return this.books.drop(id); } // +
          @Get() list() { return []; } // -
        }
    """)


def test_a_route_table(check):
    check("""
        //- handlers.ts
        export function dropBook(req, res) { res.end(); }
        //- routes.ts
        import { dropBook } from "./handlers";
        const keepers = (req, res, next) => next(); // +
        const anyone = (req, res, next) => next(); // -
        export const routes = [
          { path: "/health", before: [anyone], handler: (req, res) => res.end() }, // -
          { path: "/books", before: [keepers], handler: dropBook }, // +
        ];
    """)


def test_express_mounts_up_to_the_app(check):
    check("""
        //- books.ts
        import { Router } from "express";
        export const books = Router();
        books.delete("/:id", (req, res) => res.end());
        //- api.ts
        import { Router } from "express";
        import { books } from "./books";
        import { keepers, late } from "./guards";
        export const api = Router();
        api.use("/books", keepers, books); // +
        api.use(late); // -
        //- app.ts
        import express from "express";
        import { api } from "./api";
        import { session, elsewhere } from "./guards";
        const app = express();
        app.use(session); // +
        app.use("/admin", elsewhere); // -
        app.use("/api", api); // +
        //- guards.ts
        export function session(req, res, next) { next(); } // +
        export function keepers(req, res, next) { next(); } // +
        export function late(req, res, next) { next(); } // -
        export function elsewhere(req, res, next) { next(); } // -
    """)


def test_express_in_commonjs_with_a_function_that_is_handed_the_app(check):
    check("""
        //- books.js
        module.exports = function (app) {
          app.delete("/books/:id", (req, res) => res.end());
        };
        //- security.js
        exports.install = (app) => {
          app.use(session); // +
        };
        function session(req, res, next) { next(); } // +
        //- app.js
        const app = require("express")();
        require("./security").install(app);
        require("./books")(app); // +
    """)


def test_a_handler_made_by_a_factory_behind_earlier_middleware_of_its_path(check):
    check("""
        //- basket.ts
        export function showBasket() { return (req, res) => res.json(req.params.id); }
        //- server.ts
        import express from "express";
        import { showBasket } from "./basket";
        const signedIn = () => (req, res, next) => next(); // +
        const app = express();
        export async function start() {
          app.use("/basket", signedIn()); // +
          app.use("/other", (req, res, next) => next()); // -
          app.get("/basket/:id", showBasket()); // +
        }
    """)


def test_a_router_that_a_factory_or_a_class_makes(check):
    check("""
        //- books.ts
        import { Router } from "express";
        export class Books {
          router = Router();
          constructor() { this.router.delete("/:id", (req, res) => res.end()); }
        }
        //- api.ts
        import { Router } from "express";
        import { Books } from "./books";
        export function makeApi() {
          const api = Router();
          api.use("/books", new Books().router); // +
          return api;
        }
        //- app.ts
        import express from "express";
        import { makeApi } from "./api";
        const session = (req, res, next) => next(); // +
        const app = express();
        app.use(session); // +
        app.use(makeApi()); // +
    """)


def test_routers_that_are_mounted_from_a_list(check):
    check("""
        //- books.ts
        import { Router } from "express";
        const router = Router();
        router.delete("/:id", (req, res) => res.end());
        export default router;
        //- app.ts
        import express from "express";
        import books from "./books";
        const session = (req, res, next) => next(); // +
        const mounts = [{ path: "/books", router: books }]; // +
        const app = express();
        app.use(session); // +
        mounts.forEach((each) => app.use(each.path, each.router)); // +
    """)


def test_fastify_plugins_and_hooks(check):
    check("""
        //- books.ts
        export async function books(app) {
          app.delete("/:id", async (request) => request.params.id);
        }
        //- session.ts
        import plugin from "fastify-plugin";
        export default plugin(async (app) => {
          app.addHook("onRequest", async (request) => request.jwtVerify()); // +
        });
        //- app.ts
        import Fastify from "fastify";
        import session from "./session";
        import { books } from "./books";
        async function keepers(request) { return request.rank; } // +
        const app = Fastify();
        app.register(session); // +
        app.register(async (open) => {
          open.addHook("onRequest", async () => {}); // -
          open.get("/health", async () => "up");
        });
        app.register(async (inner) => {
          inner.register(books, { prefix: "/books" }); // +
          inner.addHook("preHandler", keepers); // +
        });
    """)


def test_a_fastify_decorator_that_a_route_names(check):
    check("""
        //- books.ts
        export default async function (app) {
          app.delete("/:id", { onRequest: [app.requireKeeper] }, async (request) => request.params.id);
        }
        //- plugin.ts
        import plugin from "fastify-plugin";
        export default plugin(async (app) => {
          app.decorate("requireKeeper", async (request) => request.jwtVerify()); // +
          app.decorate("other", async () => {}); // -
        });
    """)


def test_hono_apps_inside_apps(check):
    check("""
        //- drop.ts
        export function addDrop(api) { return api.delete("/:id", (c) => c.text("gone")); }
        //- books.ts
        import { Hono } from "hono";
        import { addDrop } from "./drop";
        export const books = new Hono();
        addDrop(books); // +
        //- app.ts
        import { Hono } from "hono";
        import { books } from "./books";
        const key = async (c, next) => next(); // +
        export default new Hono()
          .get("/health", (c) => c.text("up")) // -
          .use("/*", key) // +
          .route("/books", books); // +
    """)


def test_koa_routers(check):
    check("""
        //- books.ts
        import Router from "@koa/router";
        const books = new Router({ prefix: "/books" });
        books.delete("/:id", async (ctx) => { ctx.body = "gone"; });
        export default books;
        //- app.ts
        import Koa from "koa";
        import Router from "@koa/router";
        import books from "./books";
        async function session(ctx, next) { await next(); } // +
        const other = new Router();
        const app = new Koa();
        app.use(session); // +
        app.use(other.routes()); // -
        app.use(books.routes()); // +
    """)


def test_trpc_procedures_and_their_middleware(check):
    check(f"""{HELPER}
        //- router.ts
        import {{ dropBook }} from "./books";
        import {{ keeperProcedure, openProcedure, router }} from "./trpc";
        export const books = router({{
          list: openProcedure.query(() => []), // -
          drop: keeperProcedure.mutation(({{ input }}) => dropBook(input)), // +
        }});
        //- trpc.ts
        import {{ initTRPC }} from "@trpc/server";
        const t = initTRPC.create();
        const keepers = t.middleware(({{ ctx, next }}) => (ctx.rank ? next() : null)); // +
        export const router = t.router;
        export const openProcedure = t.procedure; // -
        export const keeperProcedure = t.procedure.use(keepers); // +
    """)


NEST = """
        //- src/books.controller.ts
        import { Controller, Delete } from "@nestjs/common";
        @Controller("books")
        export class Books {
          @Delete() drop() {}
        }
"""


def test_nest_global_guards(check):
    check(f"""{NEST}
        //- src/app.module.ts
        import {{ Module }} from "@nestjs/common";
        import {{ APP_GUARD }} from "@nestjs/core";
        import {{ Session }} from "./guards";
        @Module({{
          providers: [
            {{ provide: APP_GUARD, useClass: Session }}, // +
          ],
        }})
        export class App {{}}
        //- src/main.ts
        import {{ NestFactory }} from "@nestjs/core";
        import {{ Keepers }} from "./guards";
        const app = await NestFactory.create(App);
        app.useGlobalGuards(new Keepers()); // +
        //- src/guards.ts
        export class Session {{
          canActivate(context) {{ return context.who; }} // +
        }}
        export class Keepers {{
          canActivate(context) {{ return context.rank; }} // +
        }}
        export class Unused {{
          canActivate(context) {{ return true; }} // -
        }}
    """)


@pytest.mark.parametrize(
    ("routes", "mark"), [("...guarded", "+"), ('"books"', "+"), ('{ path: "*" }', "+"), ('"loans"', "-")]
)
def test_nest_module_middleware(check, routes, mark):
    check(f"""{NEST}
        //- src/app.module.ts
        import {{ Books }} from "./books.controller";
        import {{ Session }} from "./session";
        const guarded = [Books];
        export class App {{
          configure(consumer) {{
            consumer.apply(Session).forRoutes({routes}); // {mark}
          }}
        }}
        //- src/session.ts
        export class Session {{
          use(req, res, next) {{ next(); }} // {mark}
        }}
    """)


def test_a_passport_strategy_behind_a_nest_guard(check):
    check("""
        //- src/books.controller.ts
        import { Controller, Delete, UseGuards } from "@nestjs/common";
        import { AuthGuard } from "@nestjs/passport";
        @Controller("books")
        export class Books {
          @UseGuards(AuthGuard("card")) @Delete() drop() {}
        }
        //- src/strategies.ts
        import { PassportStrategy } from "@nestjs/passport";
        export class Card extends PassportStrategy(Strategy, "card") {
          validate(payload) { return payload.sub; } // +
        }
        export class Badge extends PassportStrategy(Strategy, "badge") {
          validate(payload) { return payload.sub; } // -
        }
    """)


@pytest.mark.parametrize("name", ["middleware", "proxy"])
@pytest.mark.parametrize(
    ("matcher", "mark"),
    [("/api/:path*", "+"), ("/((?!static).*)", "+"), ("/shop/:path*", "-"), ("/((?!api|static).*)", "-")],
)
def test_next_middleware_and_its_matcher(check, name, matcher, mark):
    check(f"""
        //- src/app/(staff)/api/books/route.ts
        export function DELETE(request) {{ return null; }}
        //- src/{name}.ts
        import {{ whoIs }} from "./who";
        export function {name}(request) {{ return whoIs(request) ? null : 401; }} // {mark}
        export const config = {{ matcher: ["{matcher}"] }}; // +
        //- src/who.ts
        export const whoIs = (request) => request.cookies; // {mark}
    """)


@pytest.mark.parametrize(
    "statement",
    ['export { gate as middleware } from "./gate";', 'import { gate } from "./gate"; export default gate;'],
)
def test_next_middleware_that_is_only_passed_on(check, statement):
    check(f"""
        //- pages/api/books.ts
        export default function handler(req, res) {{ res.end(); }}
        //- middleware.ts
        {statement}
        //- gate.ts
        export function gate(request) {{ return request.cookies; }} // +
    """)


def test_next_middleware_before_the_caller_of_a_helper(check):
    check(f"""{HELPER}
        //- app/api/books/route.ts
        import {{ dropBook }} from "../../../books";
        export const DELETE = (request) => dropBook(request.id); // +
        //- middleware.ts
        export default function (request) {{ return request.cookies; }} // +
    """)


def test_sveltekit_hooks(check):
    check("""
        //- src/routes/books/+server.ts
        export function DELETE({ params }) { return params.id; }
        //- src/hooks.server.ts
        import { sequence } from "@sveltejs/kit/hooks";
        const session = ({ event, resolve }) => resolve(event); // +
        export const handle = sequence(session); // +
        export const handleError = () => {}; // -
    """)


def test_of_very_many_callers_the_entry_points_are_shown_and_the_rest_listed(scope_of):
    jobs = "".join(
        f"""
        //- jobs/job{number}.ts
        import {{ dropBook }} from "../books";
        export function job{number}(id) {{ return dropBook(id); }}"""
        for number in range(15)
    )
    fixture = f"""{HELPER}{jobs}
        //- web.ts
        import express from "express";
        import {{ dropBook }} from "./books";
        express().delete("/books", (req) => dropBook(req.id)); // +
    """
    scope = scope_of(fixture)
    assert_marks_hold(scope, fixture)
    shown, listed = {piece.path for piece in scope.slices}, {item.path for item in scope.unseen}
    assert scope.slices[0].path == "web.ts"
    assert listed == {f"jobs/job{number}.ts" for number in range(15)} - shown != set()
    assert not scope.is_degraded


def test_the_callers_of_a_server_action_guard_nothing(check):
    check("""
        //- actions.ts
        "use server";
        export async function dropBook(id) { return rows.delete(id); }
        //- button.ts
        import { dropBook } from "./actions";
        export const click = (who, id) => who.isKeeper && dropBook(id); // -
    """)


def test_routes_that_are_loaded_from_a_folder_get_the_hooks_of_their_own_app(check):
    check("""
        //- shop/routes/books.js
        const router = require("express").Router();
        router.delete("/:id", (req, res) => res.end());
        module.exports = router;
        //- shop/package.json
        { "dependencies": { "express": "5" } }
        //- shop/app.js
        const app = require("express")();
        const session = (req, res, next) => next(); // +
        app.use(session); // +
        for (const name of names) app.use(`/${name}`, require(`./routes/${name}`));
        //- office/package.json
        { "dependencies": { "express": "5" } }
        //- office/app.js
        require("express")().use((req, res, next) => next()); // -
    """)


def test_fastify_autoload_with_its_plugins_and_folder_hooks(check):
    check("""
        //- routes/books/index.js
        export default async function (app) {
          app.delete("/:id", async (request) => request.params.id);
        }
        //- routes/autohooks.js
        export default async function (app) {
          app.addHook("preHandler", async (request) => request.rank); // +
        }
        //- plugins/session.js
        import plugin from "fastify-plugin";
        export default plugin(async (app) => {
          app.addHook("onRequest", async (request) => request.jwtVerify()); // +
        });
    """)


def test_a_passport_strategy_behind_an_express_mount(check):
    check("""
        //- books.js
        export const books = require("express").Router();
        books.delete("/:id", (req, res) => res.end());
        //- app.js
        import passport from "passport";
        import { books } from "./books.js";
        require("express")().use("/books", passport.authenticate("jwt"), books); // +
        //- strategies.js
        import passport from "passport";
        import { Strategy as Token } from "passport-jwt";
        import { Strategy as Form } from "passport-local";
        passport.use(new Token({}, (payload, done) => done(null, payload))); // +
        passport.use(new Form((name, word, done) => done(null, name))); // -
    """)


def test_the_middleware_file_of_a_route_folder_without_the_tables_of_all_others(scope_of):
    names = [f"table{number}" for number in range(60)]
    rows = ", ".join(["{ path: 1, before: [2, 3] }"] * 12)
    tables = "".join(f"\n        export const {name} = [{rows}];" for name in names)
    fixture = f"""
        //- src/api/books/route.ts
        export const DELETE = (req, res) => res.end();
        //- src/api/books/middlewares.ts
        const keepers = (req, res, next) => next(); // +
        export const rules = [{{ matcher: "/books", middlewares: [keepers] }}]; // +
        //- src/api/middlewares.ts
        import * as all from "./tables";
        export default [{", ".join(f"...all.{name}" for name in names)}];
        //- src/api/tables.ts{tables}
    """
    scope = scope_of(fixture)
    assert_marks_hold(scope, fixture)
    assert len(scope.slices) < len(names) / 3


def test_of_a_long_list_of_plugins_only_the_own_entry_is_shown(check):
    others = "".join(f"\n          other({number}), // -" for number in range(8))
    check(f"""
        //- plugin.ts
        export const lending = (options) => (request) => options.days + request.id;
        //- setup.ts
        import {{ lending }} from "./plugin";
        export const plugins = [{others}
          lending({{ days: 9 }}), // +
        ];
    """)


def test_routes_in_classes_that_the_app_is_handed(check):
    check("""
        //- src/routes/books.ts
        import { Router } from "express";
        export class Books {
          router = Router();
          constructor() { this.router.delete("/books/:id", (req, res) => res.end()); }
        }
        //- src/app.ts
        import express from "express";
        const session = (req, res, next) => next(); // +
        export class App {
          app = express();
          constructor(routes) {
            this.app.use(session); // +
            routes.forEach((route) => this.app.use("/", route.router));
          }
        }
        //- src/server.ts
        import { App } from "./app";
        import { Books } from "./routes/books";
        new App([new Books()]);
    """)


def test_a_handler_that_a_route_file_only_passes_on(check):
    check("""
        //- lib/books.ts
        export function DELETE(request) { return null; }
        //- app/api/books/route.ts
        export { DELETE } from "../../../lib/books";
        //- middleware.ts
        export default (request) => request.cookies; // +
    """)


def test_a_handler_that_is_imported_on_demand(check):
    check(f"""{HELPER}
        //- router.ts
        import {{ keeperProcedure }} from "./trpc";
        export const drop = keeperProcedure.mutation(async ({{ input }}) => {{ // +
          const {{ dropBook }} = await import("./books");
          return dropBook(input);
        }});
        //- trpc.ts
        export const keeperProcedure = base.use(({{ ctx, next }}) => ctx.rank && next()); // +
    """)


def test_a_caller_that_knows_only_the_interface(check):
    check("""
        //- sql.ts
        import type { Books } from "./port";
        export class SqlBooks implements Books {
          drop(id) { return id; }
        }
        //- port.ts
        export interface Books { drop(id: string): string }
        //- route.ts
        import type { Books } from "./port";
        const mayDrop = (request) => request.rank > 2; // +
        export function remove(books: Books, request) {
          if (!mayDrop(request)) return; // +
          books.drop(request.id);
        }
    """)


def test_a_commonjs_controller_behind_a_route_chain(check):
    check("""
        //- controller.js
        const drop = catchErrors(async (req, res) => res.end());
        module.exports = { drop };
        //- routes.js
        const controller = require("./controller");
        const needs = require("./needs");
        const router = require("express").Router();
        router
          .route("/:id")
          .get(needs("read"), (req, res) => res.end())
          .delete(needs("write"), controller.drop); // +
        //- needs.js
        module.exports = (right) => (req, res, next) => next(); // +
    """)


def test_a_hono_app_behind_a_base_path_with_a_guard_on_a_pattern(check):
    check("""
        //- books.ts
        import { Hono } from "hono";
        export default new Hono().delete("/:id", (c) => c.text("gone"));
        //- app.ts
        import { Hono } from "hono";
        import books from "./books";
        const key = async (c, next) => next(); // +
        const app = new Hono().basePath("/v1");
        app.use("/books/*", key); // +
        const routes = app.route("/books", books); // +
    """)
