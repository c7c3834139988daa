"""A route that reads another owner's rows, where its siblings show the rule."""

import pytest

FIXTURE = """
    //- route.ts
    import express from "express";
    import { load, other } from "./store";
    const signedIn = (req, res, next) => (req.user ? next() : res.sendStatus(401));
    const app = express().use(signedIn);
    app.post("/books/:bookId", BEFORE async (req, res) => {
      const { shelfId } = req.user;
      const book = await load(req.params.bookId, shelfId);
      AFTER
      res.json(book);
    });
    app.put("/books/:bookId", async (req, res) => res.json(await other(req.params.bookId, req.user.shelfId)));
    //- store.ts
    SETUP
    export const load = (id, shelfId) => QUERY;
    export const other = (id, shelfId) => SIBLING;
"""

# fmt: off
QUERIES = {
    "prisma": ('import { PrismaClient } from "@prisma/client"; const db = new PrismaClient();', "db.book.findUnique({ where: { id } })", "db.book.findFirst({ where: { id, shelfId } })"),
    "drizzle": ('import { and, eq } from "drizzle-orm"; import { drizzle } from "drizzle-orm/node-postgres"; import { pgTable, text } from "drizzle-orm/pg-core"; const db = drizzle(), books = pgTable("books", { id: text(), shelfId: text() });', "db.select().from(books).where(eq(books.id, id))", "db.select().from(books).where(and(eq(books.id, id), eq(books.shelfId, shelfId)))"),
    "kysely": ('import { Kysely } from "kysely"; const db = new Kysely();', 'db.selectFrom("books").where("id", "=", id).execute()', 'db.selectFrom("books").where("id", "=", id).where("shelfId", "=", shelfId).execute()'),
    "knex": ('import knex from "knex"; const db = knex({});', 'db("books").where({ id }).first()', 'db("books").where({ id, shelfId }).first()'),
    "sequelize": ('import { Sequelize } from "sequelize"; const Book = new Sequelize().define("Book", {});', "Book.findByPk(id)", "Book.findOne({ where: { id, shelfId } })"),
    "mongoose": ('import mongoose from "mongoose"; const Book = mongoose.model("Book", new mongoose.Schema({}));', "Book.deleteOne({ _id: id })", "Book.deleteOne({ _id: id, shelfId })"),
    "sql": ('import { Pool } from "pg"; const db = new Pool();', 'db.query("DELETE FROM books WHERE id = $1", [id])', 'db.query("DELETE FROM books WHERE id = $1 AND shelf_id = $2", [id, shelfId])'),
    "tagged sql": ('import postgres from "postgres"; const sql = postgres();', "sql`SELECT * FROM books WHERE id = ${id}`", "sql`SELECT * FROM books WHERE id = ${id} AND shelf_id = ${shelfId}`"),
}
# fmt: on
PRISMA, UNSCOPED, SCOPED = QUERIES["prisma"]


def books(setup=PRISMA, query=UNSCOPED, sibling=SCOPED, before="", after=""):
    parts = {"SETUP": setup, "QUERY": query, "SIBLING": sibling, "BEFORE": before, "AFTER": after}
    text = FIXTURE
    for name, code in parts.items():
        text = text.replace(name, code)
    return text


@pytest.mark.parametrize(("setup", "unscoped", "scoped"), QUERIES.values(), ids=QUERIES)
def test_a_query_unlike_its_sibling(check, found, setup, unscoped, scoped):
    (finding,) = check(books(setup, unscoped, scoped)).findings
    assert (finding.defect_class, finding.reliability) == ("tenant", "unverified")
    assert (finding.anchor.line, finding.location.line, finding.guard.line) == (7, 2, 3)
    assert found(books(setup, scoped, scoped)) == []


def test_a_list_shows_the_rule_too(found):
    assert found(books(sibling="db.book.findMany({ where: { shelfId } })")) == ["tenant warning"]


def test_without_a_rule_in_the_code_nothing_is_reported(found):
    assert found(books(sibling="db.shelf.findFirst({ where: { id, shelfId } })")) == []


def test_an_ignored_owner_counts_for_any_key(found):
    assert found(books(query="db.book.findFirst({ where: { number: id } })")) == ["tenant warning"]


def test_a_helper_that_only_hands_the_options_on(found):
    helper = "function find(options) { return db.book.findUnique(options); }"
    assert found(books(PRISMA + helper, "find({ where: { id } })")) == ["tenant warning"]


def test_a_check_after_the_query(found):
    assert found(books(after="if (book.shelfId !== shelfId) return res.sendStatus(404);")) == []
    assert found(books(after="if (!book) return res.sendStatus(404);")) == ["tenant warning"]


def test_a_check_of_another_id_does_not_count(found):
    after = "if (!(await other(req.query.otherId, shelfId))) return res.sendStatus(404);"
    assert found(books(after=after)) == ["tenant warning"]


def test_a_check_upstream(found):
    owns = (
        "async (req, res, next) => ((await req.user.holds(req.params.NAME)) ? next() : res.sendStatus(403)),"
    )
    assert found(books(before=owns.replace("NAME", "bookId"))) == []
    assert found(books(before=owns.replace("NAME", "loanId"))) == ["tenant warning"]


def test_a_route_for_administrators_is_known_by_its_check_and_not_by_a_name(found):
    guard = "function requireAdmin(req, res, next) { TEST next(); },"
    assert (
        found(books(before=guard.replace("TEST", 'if (req.user.role !== "admin") throw new Error();'))) == []
    )
    assert found(books(before=guard.replace("TEST", ""))) == ["tenant warning"]


def test_a_nest_guard_that_names_the_id(found):
    controller = f"""{PRISMA}
        import {{ Controller, Get, Param, Req, UseGuards }} from "@nestjs/common";
        const requestOf = (context) => context.switchToHttp().getRequest();
        class SignedIn {{ canActivate(context) {{ return !!requestOf(context).user; }} }}
        class Owns {{ canActivate(context) {{ const {{ user, params }} = requestOf(context); return user.holds(params.NAME); }} }}
        @Controller() @UseGuards(SignedIn) class Books {{
          @Get() list(@Req() req) {{ return db.book.findMany({{ where: {{ userId: req.user.id }} }}); }}
          @Get(":id") @UseGuards(Owns) find(@Param("id") id) {{ return db.book.findUnique({{ where: {{ id }} }}); }}
        }}
    """
    assert found(controller.replace("NAME", "id")) == []
    assert found(controller.replace("NAME", "other")) == ["tenant warning"]
