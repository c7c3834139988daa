"""The tables that a route touches, and where the values of its conditions come from."""

import pytest

from tests.map.cases import express, table

# How each client is made, then a read by `owner`, then a deletion by `id`.
CLIENTS = {
    "Prisma": (
        "",
        "prisma.note.findFirst({ where: { owner } })",
        "prisma.note.delete({ where: { id } })",
    ),
    "Drizzle": (
        """import { drizzle } from "drizzle-orm/node-postgres";
        import { pgTable, text } from "drizzle-orm/pg-core";
        import { eq } from "drizzle-orm";
        const db = drizzle(""), note = pgTable("note", { id: text(), owner: text() });""",
        "db.query.note.findFirst({ where: eq(note.owner, owner) })",
        "db.delete(note).where(eq(note.id, id))",
    ),
    "Kysely": (
        'import { Kysely } from "kysely"; const db = new Kysely({});',
        'db.selectFrom("note").where("owner", "=", owner).executeTakeFirst()',
        'db.deleteFrom("note").where("id", "=", id).execute()',
    ),
    "Knex": (
        'import knex from "knex"; const db = knex({});',
        'db("note").where({ owner }).first()',
        'db("note").where("id", id).del()',
    ),
    "TypeORM": (
        """import { DataSource } from "typeorm";
        class Note {} const notes = new DataSource({}).getRepository(Note);""",
        "notes.findOneBy({ owner })",
        "notes.delete(id)",
    ),
    "Sequelize": (
        'import { Model } from "sequelize"; class Note extends Model {}',
        "Note.findOne({ where: { owner } })",
        "Note.destroy({ where: { id } })",
    ),
    "MikroORM": (
        'import { MikroORM } from "@mikro-orm/core"; class Note {} const { em } = await MikroORM.init();',
        "em.findOne(Note, { owner })",
        "em.nativeDelete(Note, { id })",
    ),
    "Mongoose": (
        'import mongoose from "mongoose"; const Note = mongoose.model("Note", new mongoose.Schema({}));',
        "Note.findOne({ owner })",
        "Note.findByIdAndDelete(id)",
    ),
    "MongoDB": (
        'import { MongoClient } from "mongodb"; const notes = new MongoClient("").db().collection("note");',
        "notes.findOne({ owner })",
        "notes.deleteOne({ id })",
    ),
    "Supabase": (
        'import { createClient } from "@supabase/supabase-js"; const db = createClient("", "");',
        'db.from("note").select().eq("owner", owner).single()',
        'db.from("note").delete().eq("id", id)',
    ),
    "SQL": (
        'import { Pool } from "pg"; const db = new Pool();',
        'db.query("SELECT * FROM note WHERE owner = $1", [owner])',
        'db.query("DELETE FROM note WHERE id = $1", [id])',
    ),
}


def only_query(application, setup, query):
    route = f"""
        app.post("/notes/:id", signedIn, async (req, res) => {{
          const id = req.params.id, owner = req.user.id;
          res.json(await {query});
        }});"""
    (row,) = application.routes(express(setup + route))
    (data,) = row.data
    return data


def origins(conditions):
    return {condition.column.rpartition(".")[2]: condition.origin for condition in conditions}


@table("setup, read, deletion", CLIENTS)
def test_a_scoped_read_and_a_loose_deletion(application, setup, read, deletion):
    scoped = only_query(application, setup, read)
    assert (scoped.table, scoped.is_write, scoped.is_tied) == ("note", False, True)
    assert origins(scoped.conditions) == {"owner": "identity"}
    loose = only_query(application, setup, deletion)
    assert (loose.table, loose.operation, loose.is_tied) == ("note", "delete", False)
    assert origins(loose.conditions) == {"id": "caller"}


@pytest.mark.parametrize(
    "query",
    [
        "prisma.note.create({ data: { title: req.body.title, owner } })",
        'db.query("INSERT INTO note (title, owner) VALUES ($1, $2)", [req.body.title, owner])',
    ],
)
def test_written_columns(application, query):
    data = only_query(application, CLIENTS["SQL"][0], query)
    assert (data.operation, origins(data.written)) == ("create", {"title": "caller", "owner": "identity"})


def test_a_schema_of_an_object_lets_no_rebuilt_array_through(application):
    (route,) = application.routes(
        express("""
        import { z } from "zod";
        const trim = (value) => Array.isArray(value) ? value.map((item) => item) : value;
        app.put("/me", async (req, res) => {
          const data = z.object({ city: z.string() }).parse(trim(req.body));
          res.json(await prisma.profile.updateMany({ data }));
        });""")
    )
    assert {column.column for column in route.data[0].written} == {"city"}
