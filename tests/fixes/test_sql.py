"""What a mended query looks like. `real_databases.py` runs them."""

import pytest

from tests.fixes.mending import mended, outcomes, reason, route

PG = 'import { Pool } from "pg";\nconst db = new Pool();'
MYSQL = 'import mysql from "mysql2";\nconst db = mysql.createPool({});'
SQLITE = 'import Database from "better-sqlite3";\nconst db = new Database("x");'
SEQUELIZE = 'import { Sequelize } from "sequelize";\nconst db = new Sequelize();'
TYPEORM = 'import { DataSource } from "typeorm";\nconst db = new DataSource({});'
PRISMA = 'import { PrismaClient } from "@prisma/client";\nconst db = new PrismaClient();'
KNEX = 'import knex from "knex";\nconst db = knex({});'
Q = "SELECT * FROM t WHERE"

MENDS = [
    (PG, f"db.query(`{Q} x = '${{a}}'`);", f"db.query(`{Q} x = $1`, [String(a)]);"),
    (PG, f"db.query(`{Q} x LIKE '%${{a}}%' OR y = ${{b}}`);", f"db.query(`{Q} x LIKE $1 OR y = $2`, [`%${{a}}%`, String(b)]);"),
    (PG, f'db.query("{Q} x = \'" + a + "\' AND y = " + b);', f'db.query("{Q} x = $1 AND y = $2", [String(a), String(b)]);'),
    (PG, f'db.query("{Q} y = " + (a || (1)) + " LIMIT 1");', f'db.query("{Q} y = $1 LIMIT 1", [String(a || (1))]);'),
    (PG, f'db.query("{Q} y = " + a +\n  " LIMIT 1");', f'db.query("{Q} y = $1" +\n  " LIMIT 1", [String(a)]);'),
    (PG, f"db.query('{Q} x = \\'' + a + \"'\");", f"db.query('{Q} x = $1' + \"\", [String(a)]);"),
    (PG, f"db.query(`{Q} x = 'é''s ${{a}}'`);", f"db.query(`{Q} x = $1`, [`é's ${{a}}`]);"),
    (PG, f"db.query(`{Q} x = '${{a}}' AND y = $1`, [b]);", f"db.query(`{Q} x = $2 AND y = $1`, [b, String(a)]);"),
    (PG, f"db.query(`{Q} x = '${{a}}'`, (error, rows) => res.json(rows));", f"db.query(`{Q} x = $1`, [String(a)], (error, rows) => res.json(rows));"),
    (PG, f"db.query({{ text: `{Q} x = '${{a}}'` }});", f"db.query({{ text: `{Q} x = $1`, values: [String(a)] }});"),
    (PG, f"db.query(\n\t`{Q} x = '${{a}}'`, // Why.\n);", f"db.query(\n\t`{Q} x = $1`,\n\t[String(a)], // Why.\n);"),
    (PG, f"const sql = `{Q} x = '${{a}}'`;\nconsole.log(sql);\ndb.query(sql);", f"const sql = `{Q} x = $1`;\nconsole.log(sql);\ndb.query(sql, [String(a)]);"),
    (PG, f"const like = `%${{a}}%`;\ndb.query(`{Q} x LIKE '${{like}}'`);", f"const like = `%${{a}}%`;\ndb.query(`{Q} x LIKE $1`, [String(like)]);"),
    (PG, f"db.query(`{Q} x = '${{a.replace(/'/g, \"''\")}}' AND y = '${{b}}'`);", f"db.query(`{Q} x = $1 AND y = $2`, [String(a), String(b)]);"),
    (PG, "db.query(`INSERT INTO t (x, y) VALUES (lower('${a}'), ${b})`);", "db.query(`INSERT INTO t (x, y) VALUES (lower($1), $2)`, [String(a), String(b)]);"),
    (PG, "db.query(`SELECT * FROM ${process.env.TABLE} WHERE y BETWEEN ${a} AND ${b}`);", "db.query(`SELECT * FROM ${process.env.TABLE} WHERE y BETWEEN $1 AND $2`, [String(a), String(b)]);"),
    (MYSQL, f"db.query(`{Q} x = ? AND y = \"${{a}}\" AND z = ?`, [1, 2]);", f"db.query(`{Q} x = ? AND y = ? AND z = ?`, [1, String(a), 2]);"),
    (MYSQL, f"db.query(`{Q} id = ${{a}} LIMIT ${{b}}`);", f"db.query(`{Q} id = ? LIMIT ?`, [String(a), Number(b)]);"),
    (SQLITE, f"db.prepare(`{Q} x = '${{a}}' AND y = ?`).all(b);", f"db.prepare(`{Q} x = ? AND y = ?`).all(String(a), b);"),
    (SQLITE, f"const query = db.prepare(`{Q} length(x) = ${{a}}`);\nquery.get();", f"const query = db.prepare(`{Q} length(x) = ?`);\nquery.get(Number(a));"),
    (SEQUELIZE, f"db.query(`{Q} x = '${{a}}'`, {{ plain: true }});", f"db.query(`{Q} x = $1`, {{ plain: true, bind: [String(a)] }});"),
    (SEQUELIZE, f"db.query(`{Q} x = '${{a}}' AND y = ?`, {{ replacements: [b] }});", f"db.query(`{Q} x = ? AND y = ?`, {{ replacements: [String(a), b] }});"),
    (SEQUELIZE, f"db.query(`{Q} x = '${{a}}' AND y = :b`, {{ replacements: {{ b }} }});", f"db.query(`{Q} x = :a AND y = :b`, {{ replacements: {{ b, a: String(a) }} }});"),
    (TYPEORM, "db.createQueryBuilder().where('x = :a', { a }).andWhere(`y = '${a}'`);", "db.createQueryBuilder().where('x = :a', { a }).andWhere(`y = :a2`, { a2: String(a) });"),
    (PRISMA, f"db.$queryRawUnsafe<Row[]>(\"{Q} x = '\" + a + \"' AND y = \" + b);", f"db.$queryRaw<Row[]>`{Q} x = ${{String(a)}} AND y = ${{Number(b)}}`;"),
    (KNEX, "db('t').whereRaw(`x = '${a}'`);", "db('t').whereRaw(`x = ?`, [String(a)]);"),
    ("", f"req.app.db.query(`{Q} x = $1 AND y = '${{a}}'`, [b]);", f"req.app.db.query(`{Q} x = $1 AND y = $2`, [b, String(a)]);"),
    (PG, f"let sql = '{Q} true';\nif (a) sql += ` AND x = '${{a}}'`;\nif (b) sql += ' AND y = ' + b;\ndb.query(sql);",
     f"const values: Array<string | number> = [];\nlet sql = '{Q} true';\nif (a) sql += ` AND x = $${{values.push(String(a))}}`;\nif (b) sql += ' AND y = $' + values.push(String(b));\ndb.query(sql, values);"),
    (MYSQL, f"const given = [b];\nlet sql = '{Q} y = ?';\nif (a) sql += ` AND x = '${{a}}'`;\ndb.query(sql, given);",
     f"const given = [b];\nlet sql = '{Q} y = ?';\nif (a) {{ given.push(String(a)); sql += ` AND x = ?`; }}\ndb.query(sql, given);"),
]  # fmt: skip

DECLINED = [
    (PG, "db.query(`SELECT * FROM t ORDER BY ${a}`);", "`a` stands in ORDER BY"),
    (PG, f"db.query(`{Q} x = '${{a}}' ORDER BY x ${{b}}`);", "`b` stands in ORDER BY"),
    (PG, "db.query(`SELECT * FROM ${a}`);", "a name or a piece of SQL"),
    (PG, "db.query(`SELECT sum(${a}) FROM t`);", "a name or a piece of SQL"),
    (PG, f'db.query(`{Q} x = "${{a}}"`);', "a name or a piece of SQL"),
    (PG, f"db.query(`{Q} at > now() - INTERVAL '${{a}} days'`);", "a name or a piece of SQL"),
    (PG, f"db.query(`{Q} x IN (${{a}})`);", "stands for a list"),
    (PG, f"db.query(`{Q} x IN ('${{a.join(\"','\")}}')`);", "quoted or escaped by hand"),
    (PG, f"db.query(`{Q} x = ${{a || 'NULL'}}`);", "a piece of SQL rather than a value"),
    (PG, f"db.query(`{Q} x = 1 -- ${{a}}`);", "comment"),
    (PG, f"db.query(`DELETE FROM u; {Q} x = '${{a}}'`);", "a single query"),
    (PG, "db.query(`ALTER USER u SET x = '${a}'`);", "a single query"),
    (PG, "db.query(`SELECT * ${a}`);", "a name or a piece of SQL"),
    (PG, "db.query(`SELECT * FROM t OFFSET ${a} * ${b}`);", "a name or a piece of SQL"),
    (PG, "db.query(`SELECT count(*) FROM t GROUP BY date_trunc('${a}', at)`);", "GROUP BY"),
    (PG, f"let sql = '{Q} x = ';\nif (b) sql += a;\ndb.query(sql);", "out of step"),
    (PG, "db.query(a);", "the whole text"),
    (PG, f"db.query(`{Q} x = '${{a}}' AND y = $1`, b);", "out of step"),
    (PG, f"db.query(`{Q} x = '${{a}}' ${{process.env.MORE}}`, [1]);", "do not match"),
    (PG, f"let v = a;\nconst sql = `{Q} x = '${{v}}'`;\nv = 1;\ndb.query(sql);", "`v` may be something else"),
    (PG, f"const sql = `{Q} x = '${{a}}'`;\n[1].map((a) => db.query(sql));", "`a` may be something else"),
    (PG, f"const sql = `{Q} x = '${{a}}'`;\nremember(sql);\ndb.query(sql);", "other uses"),
    (MYSQL, f"db.query(`{Q} x = ${{db.escape(b)}} AND y = '${{a}}'`);", "taken for a placeholder"),
    (MYSQL, f"db.query(`{Q} x = 'why?' AND y = '${{a}}'`);", "taken for a placeholder"),
    (MYSQL, f"const given = [b];\nlet sql = `{Q} x = '${{a}}'`;\nsql += ' AND y = ?';\ndb.query(sql, given);", "out of step"),
    (SQLITE, "db.exec(`DELETE FROM t WHERE x = '${a}'`);", "knows no way"),
    (TYPEORM, f"db.query(`{Q} x = '${{a}}'`);", "depends on the database"),
    (TYPEORM, "const query = db.createQueryBuilder();\nfor (const v of a) query.orWhere(`x = '${v}'`);", "more than once"),
    ("", f"req.app.db.query(`{Q} x = '${{a}}'`);", "which library"),
]  # fmt: skip


@pytest.mark.parametrize(("head", "before", "after"), MENDS)
def test_a_value_is_bound(application, head, before, after):
    assert mended(application, route(before, head)) == {"app.ts": route(after, head)}


@pytest.mark.parametrize(("head", "body", "words"), DECLINED)
def test_what_is_not_mechanical_is_explained(application, head, body, words):
    assert words in reason(application, route(body, head))


@pytest.mark.parametrize(("driver", "placeholder"), [("pg", "$1"), ("mysql2", "?")])
def test_the_driver_of_an_orm_chooses_the_placeholder(application, driver, placeholder):
    manifest = f'//- package.json\n{{ "dependencies": {{ "typeorm": "1", "{driver}": "1" }} }}\n//- app.ts\n'
    before, after = f"db.query(`{Q} x = '${{a}}'`);", f"db.query(`{Q} x = {placeholder}`, [String(a)]);"
    assert mended(application, manifest + route(before, TYPEORM)) == {"app.ts": route(after, TYPEORM)}


def through(wrapper, call):
    return f"//- db.ts\n{PG}\nexport const run = {wrapper};\n//- app.ts\n" + route(
        call, 'import { run } from "./db";'
    )


@pytest.mark.parametrize(
    "wrapper", ["(text, values) => db.query(text, values)", "(...given) => db.query(...given)"]
)
def test_the_call_of_a_wrapper_is_mended(application, wrapper):
    files = mended(application, through(wrapper, f"run(`{Q} x = '${{a}}'`);"))
    assert files == {"app.ts": route(f"run(`{Q} x = $1`, [String(a)]);", 'import { run } from "./db";')}


def test_a_wrapper_that_would_drop_the_values_is_named(application):
    fixture = through("(text) => db.query(text)", f"run(`{Q} x = '${{a}}'`);")
    assert reason(application, fixture) == "run takes only the text, and must first pass values on"


def test_each_fix_builds_on_those_before_it(application):
    before = f"db.query(\n  `{Q} x = '${{a}}'`,\n);\ndb.query(`{Q} y = '${{b}}'`);"
    after = f"db.query(\n  `{Q} x = $1`,\n  [String(a)],\n);\ndb.query(`{Q} y = $1`, [String(b)]);"
    assert mended(application, route(before, PG)) == {"app.ts": route(after, PG)}


def test_a_dismissed_finding_is_left_alone(application):
    body = f"// crossguard-ignore sqli: It is a console.\ndb.query(`{Q} x = '${{a}}'`);"
    assert outcomes(application, route(body, PG)) == []
