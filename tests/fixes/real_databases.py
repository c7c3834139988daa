"""Runs each library's queries before and after `crossguard fix`. Only `make test-libraries` runs it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cli.driver import crossguard
from tests.fixes.databases import running_databases

PACKAGES = """
    express@5.3.0 pg@8.23.1 pg-promise@12.7.1 postgres@4.4.0 mysql@2.18.1 mysql2@3.27.0 mariadb@3.5.5
    better-sqlite3@12.11.1 sqlite3@6.0.1 @libsql/client@0.18.0 knex@3.3.0 objection@4.4.3 sequelize@6.37.8
    typeorm@1.1.4 kysely@0.28.21 drizzle-orm@0.45.4 @mikro-orm/core@6.6.17 @mikro-orm/postgresql@6.6.17
    prisma@6.19.3 @prisma/client@6.19.3 @prisma/adapter-pg@6.19.3
"""
SCHEMA = """
generator client {
  provider = "prisma-client-js"
  engineType = "client"
}
datasource db {
  provider = "postgresql"
  url = env("UNUSED")
}
"""
SET_UP = """
import Database from "better-sqlite3";
import mysql from "mysql2/promise";
import pg from "pg";
const rows = `CREATE TABLE books (id INTEGER, title VARCHAR(40), pages INTEGER);
  INSERT INTO books VALUES (1, 'Tides', 90), (2, 'Tide tables', 300), (3, 'Why? $1 :a', 20), (4, 'O''Hare', 450)`;
new Database("books.db").exec(rows);
await new pg.Pool().query(rows);
const connection = await mysql.createConnection({ socketPath: process.env.MYSQL, user: "root", multipleStatements: true });
await connection.query(`CREATE DATABASE shop; USE shop; ${rows}`);
process.exit();
"""
CALLER = """
const { app } = await import(process.argv[1]);
const server = app.listen(0, "127.0.0.1");
await new Promise((listening) => server.once("listening", listening));
const answers = [];
for (const [path, a] of JSON.parse(process.argv[2])) {
  const response = await fetch(`http://127.0.0.1:${server.address().port}/${path}?${new URLSearchParams({ a })}`);
  answers.push(response.ok ? await response.json() : await response.text());
}
process.stdout.write(JSON.stringify(answers), () => process.exit());
"""

MYSQL = '{ socketPath: process.env.MYSQL, user: "root", database: "shop" }'
PG = 'import pg from "pg"; const db = new pg.Pool();'
MYSQL2 = f'import mysql from "mysql2/promise"; const db = mysql.createPool({MYSQL});'
LIBSQL = 'import { createClient } from "@libsql/client"; const db = createClient({ url: "file:books.db" });'
KNEX = 'import knex from "knex"; const db = knex({ client: "pg", connection: {} });'
KNEX_SQLITE = 'import knex from "knex"; const db = knex({ client: "better-sqlite3", connection: { filename: "books.db" } });'
SEQUELIZE = 'import { Sequelize } from "sequelize"; const db = new Sequelize({ logging: false, %s });'
ON_PG = 'dialect: "postgres", host: process.env.PGHOST, username: "postgres"'
TYPEORM = 'import { DataSource } from "typeorm"; const db = new DataSource({ type: "postgres" }); await db.initialize();'
PRISMA = """import { PrismaClient } from "@prisma/client"; import { PrismaPg } from "@prisma/adapter-pg";
const db = new PrismaClient({ adapter: new PrismaPg({}) });"""
KYSELY = """import { CompiledQuery, Kysely, PostgresDialect, sql } from "kysely"; import pg from "pg";
const db = new Kysely({ dialect: new PostgresDialect({ pool: new pg.Pool() }) });"""
CALLBACK = (
    "await new Promise((give, fail) => db.%s(SQL, (error, rows) => (error ? fail(error) : give(rows))))"
)

# How each connects, and an expression for the rows of a whole statement (SQL) or of a condition (WHERE).
LIBRARIES = {
    "pg": (PG, "(await db.query(SQL)).rows"),
    "pg-config": (PG, "(await db.query({ text: SQL })).rows"),
    "pg-promise": ('import connect from "pg-promise"; const db = connect()({});', "await db.any(SQL)"),
    "postgres": ('import postgres from "postgres"; const db = postgres();', "await db.unsafe(SQL)"),
    "mysql": (f'import mysql from "mysql"; const db = mysql.createPool({MYSQL});', CALLBACK % "query"),
    "mysql2": (MYSQL2, "(await db.query(SQL))[0]"),
    "mysql2-config": (MYSQL2, "(await db.query({ sql: SQL }))[0]"),
    "mysql2-execute": (MYSQL2, "(await db.execute(SQL))[0]"),
    "mariadb": (f'import * as mariadb from "mariadb"; const db = await mariadb.createConnection({MYSQL});', "await db.query(SQL)"),
    "better-sqlite3": ('import Database from "better-sqlite3"; const db = new Database("books.db");', "db.prepare(SQL).all()"),
    "sqlite3": ('import sqlite3 from "sqlite3"; const db = new sqlite3.Database("books.db");', CALLBACK % "all"),
    "libsql": (LIBSQL, "(await db.execute(SQL)).rows"),
    "libsql-config": (LIBSQL, "(await db.execute({ sql: SQL, args: [] })).rows"),
    "knex": (KNEX, "(await db.raw(SQL)).rows"),
    "knex-builder": (KNEX_SQLITE, 'await db("books").whereRaw(WHERE).orderBy("id")'),
    "objection": (f'import {{ raw }} from "objection"; {KNEX}', "(await raw(SQL).toKnexRaw({ knex: () => db })).rows"),
    "sequelize-sqlite": (SEQUELIZE % 'dialect: "sqlite", storage: "books.db"', "(await db.query(SQL))[0]"),
    "sequelize-pg": (SEQUELIZE % ON_PG, 'await db.query(SQL, { type: "SELECT" })'),
    "sequelize-replacements": (SEQUELIZE % ON_PG, "(await db.query(SQL, { replacements: { unused: 1 } }))[0]"),
    "typeorm": (TYPEORM, "await db.query(SQL)"),
    "typeorm-builder": (TYPEORM, 'await db.createQueryBuilder().select("id").from("books", "b").where(WHERE).orderBy("id").getRawMany()'),
    "prisma": (PRISMA, "await db.$queryRawUnsafe(SQL)"),
    "kysely": (KYSELY, "(await sql.raw(SQL).execute(db)).rows"),
    "kysely-compiled": (KYSELY, "(await db.executeQuery(CompiledQuery.raw(SQL))).rows"),
    "drizzle": ('import { sql } from "drizzle-orm"; import { drizzle } from "drizzle-orm/node-postgres"; const db = drizzle({ connection: {} });', "(await db.execute(sql.raw(SQL))).rows"),
    "mikro-orm": ("""import { MikroORM } from "@mikro-orm/postgresql";
const db = await MikroORM.init({ host: process.env.PGHOST, dbName: "postgres", discovery: { warnWhenNoEntities: false } });""", "await db.em.execute(SQL)"),
}  # fmt: skip

SELECT = "SELECT id FROM books WHERE"
# By route: a condition, a harmless input, and the ids that it gives.
CONDITIONS = {
    "equal": ("title = '${a}'", "Tides", [1]),
    "like": ("title LIKE '%${a}%' OR title LIKE '${a}%'", "Tide", [1, 2]),
    "id": ("id = ${a}", "3", [3]),
    "quotedId": ("id = '${a}'", "3", [3]),
    "sum": ("pages + 10 > ${a}", "100", [2, 4]),
}
# What broke or changed the query, and is now only a title.
AWKWARD = {"O'Hare": [4], "Why? $1 :a": [3], "' OR '1'='1": []}
GROWING = f"""let sql = "{SELECT} pages > 50";
  if (a) sql += " AND title = '" + a + "'";
  sql += " ORDER BY id";"""
CANNOT_GROW = ("drizzle", "kysely", "sequelize-replacements")


def routes_of(name):
    """By path: the handler's code, the input and the ids."""
    rows = LIBRARIES[name][1]
    if "WHERE" in rows:
        return {
            path: (f"res.json({rows.replace('WHERE', f'`{text}`')});", *rest)
            for path, (text, *rest) in CONDITIONS.items()
        }
    texts = {path: (f"`{SELECT} {text} ORDER BY id`", *rest) for path, (text, *rest) in CONDITIONS.items()}
    texts["limit"] = ('"SELECT id FROM books ORDER BY id LIMIT " + a', "2", [1, 2])
    routes = {
        path: (f"res.json({rows.replace('SQL', text)});", *rest) for path, (text, *rest) in texts.items()
    }
    if name not in CANNOT_GROW:
        routes["growing"] = (f"{GROWING}\n  res.json({rows.replace('SQL', 'sql')});", "Tides", [1])
    return routes


def application(name):
    handlers = (
        f'app.get("/{path}", async (req, res) => {{\n  const {{ a }} = req.query;\n  {code}\n}});\n'
        for path, (code, _, _) in routes_of(name).items()
    )
    return f'import express from "express";\n{LIBRARIES[name][0]}\nexport const app = express();\n{"".join(handlers)}'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    options = ["--no-package-lock", "--no-audit", "--no-fund", "--prefix", str(folder)]
    subprocess.run(["npm", "install", "--ignore-scripts", *options, *PACKAGES.split()], check=True)
    # These two would download their binaries. Without optimisation they build several times sooner.
    node = Path(shutil.which("node")).resolve().parents[1]
    build = {
        "npm_config_build_from_source": "true",
        "npm_config_nodedir": str(node),
        "JOBS": "max",
        "CFLAGS": "-O0",
        "CXXFLAGS": "-O0",
    }
    subprocess.run(
        ["npm", "rebuild", "better-sqlite3", "sqlite3"], cwd=folder, env=os.environ | build, check=True
    )
    (folder / "schema.prisma").write_text(SCHEMA)
    # Generating a client needs no schema engine, and Prisma would download one.
    offline = {"CHECKPOINT_DISABLE": "1", "PRISMA_SCHEMA_ENGINE_BINARY": shutil.which("true")}
    subprocess.run(["node_modules/.bin/prisma", "generate"], cwd=folder, env=os.environ | offline, check=True)
    return folder


@pytest.fixture(scope="module")
def node(project):
    with running_databases() as sockets:
        own = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        own |= {"PGHOST": str(sockets), "PGUSER": "postgres", "MYSQL": str(sockets / "mysql.sock")}

        def run(script, *arguments):
            command = ["node", "--input-type=module", "--eval", script, *arguments]
            return subprocess.check_output(command, cwd=project, env=own, text=True)

        run(SET_UP)
        yield run


@pytest.mark.parametrize("name", LIBRARIES)
def test_the_mended_query_gives_the_same_rows_and_takes_any_text_as_a_value(project, node, name, monkeypatch):
    def ids(version, requests):
        output = node(CALLER, f"./{name}/{version}.mjs", json.dumps(requests)).splitlines()[-1]
        return [rows if isinstance(rows, str) else [row["id"] for row in rows] for rows in json.loads(output)]

    (folder := project / name).mkdir()
    monkeypatch.chdir(folder)
    (folder / "package.json").write_text('{ "dependencies": { "express": "5", "pg": "8" } }')
    (folder / "schema.prisma").write_text(SCHEMA)
    (folder / "after.mjs").write_text(application(name))
    routes = routes_of(name)
    assert f"Wrote {len(routes)} fixes" in crossguard("fix", "--no-model", "--apply").stdout
    (folder / "before.mjs").write_text(application(name))
    harmless = [(path, given) for path, (_, given, _) in routes.items()]
    expected = [found for _, _, found in routes.values()]
    assert ids("before", [*harmless, ("equal", "' OR '1'='1")]) == [*expected, [1, 2, 3, 4]]
    assert ids("after", [*harmless, *(("equal", text) for text in AWKWARD)]) == [*expected, *AWKWARD.values()]
