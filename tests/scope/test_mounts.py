"""The middleware and hooks that the map puts before a route, however it is mounted."""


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
        app.use("/api", api);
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
        require("./books")(app);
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
          app.use("/other", (req, res, next) => next());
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
          api.use("/books", new Books().router);
          return api;
        }
        //- app.ts
        import express from "express";
        import { makeApi } from "./api";
        const session = (req, res, next) => next(); // +
        const app = express();
        app.use(session); // +
        app.use(makeApi());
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
        const mounts = [{ path: "/books", router: books }];
        const app = express();
        app.use(session); // +
        mounts.forEach((each) => app.use(each.path, each.router));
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
        app.register(session);
        app.register(async (open) => {
          open.addHook("onRequest", async () => {}); // -
          open.get("/health", async () => "up");
        });
        app.register(async (inner) => {
          inner.register(books, { prefix: "/books" });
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
        addDrop(books);
        //- app.ts
        import { Hono } from "hono";
        import { books } from "./books";
        const key = async (c, next) => next(); // +
        export default new Hono()
          .get("/health", (c) => c.text("up"))
          .use("/*", key) // +
          .route("/books", books);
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
        app.use(books.routes());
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
        const routes = app.route("/books", books);
    """)
