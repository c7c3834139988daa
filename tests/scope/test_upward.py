"""The callers of the target, and the guards that they apply."""

from tests.scope.library import HELPER
from tests.scope.marks import assert_marks_hold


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
        const anyone = (req, res, next) => next();
        export const routes = [
          { path: "/health", before: [anyone], handler: (req, res) => res.end() },
          { path: "/books", before: [keepers], handler: dropBook }, // +
        ];
    """)


def test_trpc_procedures_and_their_middleware(check):
    check(f"""{HELPER}
        //- router.ts
        import {{ dropBook }} from "./books";
        import {{ keeperProcedure, openProcedure, router }} from "./trpc";
        export const books = router({{
          list: openProcedure.query(() => []),
          drop: keeperProcedure.mutation(({{ input }}) => dropBook(input)), // +
        }});
        //- trpc.ts
        import {{ initTRPC }} from "@trpc/server";
        const t = initTRPC.create();
        const keepers = t.middleware(({{ ctx, next }}) => (ctx.rank ? next() : null)); // +
        export const router = t.router;
        export const openProcedure = t.procedure;
        export const keeperProcedure = t.procedure.use(keepers); // +
    """)


def test_of_very_many_callers_the_entry_points_come_first(scope_of):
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
    assert scope.slices[0].path == "web.ts"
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


def test_of_a_long_list_of_plugins_only_the_own_entry_is_shown(check):
    others = "".join(f"\n          other({number}), // -" for number in range(300))
    check(f"""
        //- plugin.ts
        export const lending = (options) => (request) => options.days + request.id;
        //- setup.ts
        import {{ lending }} from "./plugin";
        export const plugins = [{others}
          lending({{ days: 9 }}), // +
        ];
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


def test_callers_of_a_function_that_is_exported_as_a_member(check):
    check("""
        //- books.ts
        function drop(id) { return rows.delete(id); }
        export default { drop };
        //- route.ts
        import books from "./books";
        export const remove = (request) => request.isKeeper && books.drop(request.id); // +
    """)


def test_a_caller_that_takes_the_implementation_from_a_registry(check):
    kinds = "".join(
        f"""
        //- kind{number}.ts
        import type {{ Carrier }} from "./port";
        export const kind{number}: Carrier = {{ ship(job) {{ return job; }} }};"""
        for number in range(10)
    )
    check(f"""{kinds}
        //- port.ts
        export interface Carrier {{ ship(job: string): string }}
        //- registry.ts
        import {{ kind0 }} from "./kind0";
        export const carrierFor = (name) => ({{ kind0 }})[name];
        //- route.ts
        import {{ carrierFor }} from "./registry";
        export const send = (request) => request.isKeeper && carrierFor(request.name).ship(request.job); // +
    """)


def test_the_mount_of_a_handler_that_is_exported_inside_a_wrapper(check):
    check("""
        //- books.ts
        function drop(req, res) { res.end(); }
        export const dropBook = catchErrors(drop);
        //- app.ts
        import { dropBook } from "./books";
        const keepers = (req, res, next) => next(); // +
        app.delete("/books", keepers, dropBook); // +
    """)


def test_a_procedure_inside_nested_routers_up_to_its_adapter(check):
    check("""
        //- books.ts
        export const drop = procedure.mutation(({ input }) => rows.delete(input));
        //- root.ts
        import { drop } from "./books";
        export const root = router({ books: router({ drop }) }); // +
        //- app.ts
        import express from "express";
        import { root } from "./root";
        const app = express();
        app.use("/trpc", adapter({ router: root })); // +
    """)


def test_a_guard_that_wraps_the_caller(check):
    check(f"""{HELPER}
        //- pages/api/books.ts
        import {{ dropBook }} from "../../books";
        import {{ forKeepers }} from "../../wrappers";
        async function handler(req, res) {{ res.json(await dropBook(req.query.id)); }} // +
        export default forKeepers(handler); // +
        //- wrappers.ts
        export const forKeepers = (handler) => (req, res) => req.isKeeper && handler(req, res); // +
    """)
