"""What the target uses, symbol by symbol."""


def test_a_call_through_barrels_takes_the_function_and_not_its_file(check):
    check("""
        //- route.ts
        import { findBook } from "./db";
        export const GET = (request) => findBook(request.id);
        //- db/index.ts
        export * from "./books"; // -
        //- db/books/index.ts
        export { find as findBook } from "./queries"; // -
        //- db/books/queries.ts
        export function find(id) { // +
          return rows[id]; // +
        } // +
        export function count() { return 0; } // -
    """)


def test_helpers_and_constants_are_followed_to_any_depth(check):
    steps = "".join(f"\n        function step{n}(id) {{ return step{n + 1}(id); }} // +" for n in range(12))
    check(f"""
        //- route.ts
        import {{ start }} from "./steps";
        export const GET = (request) => start(request.id);
        //- steps.ts
        export function start(id) {{ return step0(id); }} // +{steps}
        function step12(id) {{ return TABLE + id; }} // +
        const TABLE = "books"; // +
        const OTHER = "shelves"; // -
    """)


def test_middleware_wrappers_and_handlers_that_are_only_passed(check):
    check("""
        //- route.ts
        import express from "express";
        import { signedIn, logged, list } from "./parts";
        express().get("/books", signedIn, logged(list));
        //- parts.ts
        export function signedIn(req, res, next) { next(); } // +
        export const logged = (handler) => (req, res) => handler(req, res); // +
        export function list(req, res) { res.json([]); } // +
        export function unused(req, res) {} // -
    """)


def test_decorators_and_the_guards_they_name(check):
    check("""
        //- books.controller.ts
        import { Controller, Get, UseGuards } from "@nestjs/common";
        import { Staff, StaffGuard } from "./staff";
        @Controller("books")
        export class Books {
          @Get() @Staff() @UseGuards(StaffGuard)
          list() { return []; }
        }
        //- staff.ts
        import { SetMetadata } from "@nestjs/common";
        export const Staff = () => SetMetadata("staff", true); // +
        export class StaffGuard { // +
          canActivate(context) { return this.decide(context); } // +
          decide(context) { return context.isStaff; } // +
          describe() { return "staff"; }
        }
    """)


def test_members_of_namespaces(check):
    check("""
        //- route.ts
        import * as books from "./books";
        import { Shelves, loans } from "./more";
        export const GET = (request) => [books.find(request), Shelves.find(request), loans.find(request)];
        //- books.ts
        export const find = (id) => id; // +
        export const drop = (id) => id; // -
        //- more.ts
        export * as loans from "./loans";
        export namespace Shelves {
          export function find(id) { return id; } // +
          export function drop(id) { return id; } // -
        }
        //- loans.ts
        export const find = (id) => id; // +
        export const drop = (id) => id; // -
    """)


def test_commonjs_and_dynamic_imports(check):
    check("""
        //- route.js
        const books = require("./books");
        const { lend } = require("./loans");
        module.exports = async (req) => {
          const { print } = await import("./labels.mjs");
          return [books.find(req.id), lend(req.id), require("./audit")(req), print(req.id)];
        };
        //- books.js
        exports.find = function (id) { return id; }; // +
        exports.drop = function (id) { return id; }; // -
        //- loans.js
        function lend(id) { return id; } // +
        function renew(id) { return id; } // -
        module.exports = { lend, renew };
        //- audit.js
        module.exports = (req) => req.ip; // +
        //- labels.mjs
        export const print = (id) => id; // +
        export const burn = (id) => id; // -
    """)


def test_constructor_and_property_injection_take_the_method_without_its_class(check):
    check("""
        //- books.controller.ts
        import { Inject } from "@nestjs/common";
        import { Books, Loans } from "./services";
        export class Controller {
          @Inject() private loans: Loans;
          constructor(private readonly books: Books) {}
          show(id: string) { return [this.books.find(id), this.loans.of(id)]; }
        }
        //- services.ts
        export class Books {
          find(id: string) { return this.fetch(id); } // +
          private fetch(id: string) { return id; } // +
          drop(id: string) { return id; } // -
        }
        export class Loans {
          of(id: string) { return id; } // +
          end(id: string) { return id; } // -
        }
    """)


def test_a_service_that_is_handed_in_without_a_type(check):
    check("""
        //- controller.js
        export class Controller {
          constructor(books) { this.books = books; }
          show(req) { return this.books.findByBarcode(req.params.id); }
        }
        //- books.js
        export class Books {
          findByBarcode(id) { return id; } // +
          drop(id) { return id; } // -
        }
        //- main.js
        import { Controller } from "./controller.js";
        import { Books } from "./books.js";
        export const controller = new Controller(new Books());
    """)


def test_static_methods_instances_and_object_literals(check):
    check("""
        //- route.ts
        import shelves, { Books, loans } from "./store";
        export const GET = ({ id }) => [Books.find(id), shelves.find(id), loans.open.find(id)];
        //- store.ts
        export class Books {
          static find(id) { return id; } // +
          static drop(id) { return id; } // -
        }
        class Shelves {
          find(id) { return id; } // +
          drop(id) { return id; } // -
        }
        export default new Shelves();
        export const loans = {
          open: {
            find: (id) => id, // +
            drop: (id) => id, // -
          },
          end(id) { return id; }, // -
        };
    """)


def test_results_of_factories(check):
    check("""
        //- route.ts
        import { makeBooks, type Loans } from "./store";
        export const GET = ({ id }, loans: Loans) => [makeBooks().find(id), loans.lend(id)];
        //- store.ts
        import { bindAll } from "binder";
        export function makeBooks() {
          function find(id) { return id; } // +
          function drop(id) { return id; } // -
          return { find, drop };
        }
        export type Loans = ReturnType<typeof makeLoans>;
        const makeLoans = (db) => bindAll({ lend, renew }, { db });
        function lend(id) { return id; } // +
    """)


def test_inherited_methods_and_super(check):
    check("""
        //- route.ts
        import { books } from "./books";
        export const GET = ({ id }) => [books.find(id), books.save(id)];
        //- books.ts
        import { Table } from "./table";
        class Books extends Table {
          save(row) { return super.save(row); } // +
        }
        export const books = new Books();
        //- table.ts
        export class Table {
          find(id) { return id; } // +
          save(row) { return row; } // +
          drop(id) { return id; } // -
        }
    """)


def test_dispatch_from_an_interface_and_an_abstract_class(check):
    check("""
        //- route.ts
        import type { Disk, Mailer } from "./ports";
        export const send = (disk: Disk, mailer: Mailer, name: string) => mailer.post(disk.read(name));
        //- ports.ts
        export interface Disk { read(name: string): string; wipe(): void }
        export abstract class Mailer { abstract post(text: string): void }
        //- local.ts
        import { Disk, Mailer } from "./ports";
        export class Local implements Disk {
          read(name) { return name; } // +
          wipe() {} // -
        }
        export class Smtp extends Mailer {
          post(text) { return text; } // +
        }
        //- remote.ts
        import type { Disk } from "./ports";
        export const remote: Disk = {
          read: (name) => name, // +
          wipe() {}, // -
        };
        //- stranger.ts
        export class Stranger {
          read(name) { return name; } // -
        }
    """)


def test_dispatch_from_a_registry_and_a_factory(check):
    check("""
        //- route.ts
        import { carriers, printerFor } from "./registry";
        export const POST = (job) => carriers[job.name].verify(job) && printerFor(job.kind).print(job);
        //- registry.ts
        import { rail, road, Laser, Ink } from "./kinds";
        export const carriers = { rail, road }; // +
        export function printerFor(kind) { return kind ? new Laser() : new Ink(); } // +
        //- kinds.ts
        export const rail = {
          verify(request) { return request.a; }, // +
          quote() { return 1; }, // -
        };
        export const road = {
          verify(request) { return request.b; }, // +
        };
        export class Laser {
          print(job) { return job; } // +
          clean() {} // -
        }
        export class Ink {
          print(job) { return job; } // +
        }
    """)


def test_a_service_on_the_context_of_a_procedure(check):
    check("""
        //- router.ts
        import { procedure } from "./trpc";
        export const show = procedure.query(({ ctx, input }) => ctx.books.findByBarcode(input));
        //- trpc.ts
        import { initTRPC } from "@trpc/server";
        import { Books } from "./books";
        export const procedure = initTRPC.context<{ books: Books }>().create().procedure; // +
        //- books.ts
        export class Books {
          findByBarcode(code) { return code; } // +
          drop(id) { return id; } // -
        }
    """)


def test_a_handler_that_the_route_file_only_passes_on(check):
    check("""
        //- app/api/books/route.ts
        export { drop as DELETE, label } from "../../../books";
        //- books.ts
        export function drop(request) { return request.id; } // +
        export const label = () => "books"; // -
    """)


def test_a_name_that_many_methods_share_points_to_none_of_them(check):
    classes = "".join(
        f"\n        export class Store{n} {{ fetchRow(id) {{ return id; }} }} // -" for n in range(4)
    )
    check(f"""
        //- controller.js
        export const show = (req) => req.services.books.fetchRow(req.params.id);
        //- stores.js{classes}
    """)


def test_a_service_that_a_container_hands_out(check):
    check("""
        //- route.ts
        import { container } from "tsyringe";
        import { Books, type Loans } from "./services";
        export const GET = (req) => {
          const loans: Loans = req.scope.resolve("loans");
          req.scope.resolve<Loans>("loans").renew(req.id);
          return [container.resolve(Books).find(req.id), loans.end(req.id)];
        };
        //- services.ts
        export class Books {
          find(id) { return id; } // +
        }
        export class Loans {
          end(id) { return id; } // +
          renew(id) { return id; } // +
          count() { return 0; } // -
        }
    """)


def test_singletons_prototypes_and_models_with_added_methods(check):
    check("""
        //- route.js
        const { Books, Shelf, Loan } = require("./store");
        exports.show = (id) => [Books.instance().find(id), new Shelf().fill(id), Loan.overdueFor(id)];
        //- store.js
        class Books {
          static instance() { return (Books.only ??= new Books()); }
          find(id) { return id; } // +
        }
        function Shelf() {}
        Shelf.prototype.fill = function (id) { return id; }; // +
        Shelf.prototype.empty = function () {}; // -
        const schema = new mongoose.Schema({});
        schema.statics.overdueFor = function (id) { return id; }; // +
        module.exports = { Books, Shelf, Loan: mongoose.model("Loan", schema) };
    """)


def test_members_that_commonjs_adds_to_an_alias_of_its_exports(check):
    others = "".join(
        f"\n        export class Store{n} {{ search(id) {{ return id; }} }} // -" for n in range(4)
    )
    check(f"""
        //- controller.js
        const api = require("./api");
        exports.show = (id) => [api.books.search(id), api.books.drop(id)];
        //- api/index.js
        module.exports = {{ books: require("./books") }};
        //- api/books.js
        const Books = module.exports;
        Books.search = (id) => id; // +
        require("./drop")(Books);
        //- api/drop.js
        module.exports = function (Books) {{
          Books.drop = (id) => id; // +
        }};
        //- stores.js{others}
    """)


def test_a_command_or_an_event_that_is_registered_under_a_key(check):
    check("""
        //- route.ts
        export const PUT = makeRoute({ command: "books.update", after: () => bus.emit("books:changed") });
        //- commands.ts
        register({
          id: "books.update",
          execute(input) { return input; }, // +
        });
        register({
          id: "books.drop",
          execute(input) { return input; }, // -
        });
        bus.on("books:changed", (book) => book); // +
    """)


def test_the_worker_of_a_queue_that_a_route_sends_to(check):
    check("""
        //- route.ts
        import express from "express";
        import { Queue } from "bullmq";
        const covers = new Queue("covers");
        express().post("/covers", (req, res) => covers.add("fetch", { url: req.body.url }));
        //- worker.ts
        import { Worker } from "bullmq";
        new Worker("covers", (job) => fetch(job.data.url)); // +
        new Worker("loans", (job) => fetch(job.data.url)); // -
    """)


def test_dispatch_as_the_run_of_the_route_resolved_it(check):
    check("""
        //- route.ts
        import express from "express";
        import { call } from "./registry";
        express().get("/books/:id", (req, res) => res.json(call("find", req.params.id)));
        //- registry.ts
        const known = {};
        const offer = (name, handler) => { known[name] = handler; };
        export const call = (name, value) => known[name](value); // +
        function find(id) { return id; } // +
        function drop(id) { return id; } // -
        offer("find", find);
        offer("drop", drop);
    """)
