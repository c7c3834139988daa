"""Statements that strain a parser or an analysis. Each leaves the request's `given` in `value`."""


def repeated(text, count, separator=""):
    """In `text`, `#` stands for the round and `@` for the next."""
    return separator.join(text.replace("#", str(n)).replace("@", str(n + 1)) for n in range(count))


def nested(opening, core, closing, depth):
    return opening * depth + core + closing * depth


def beside(code):
    return f"{code}; const value = given;"


def replaced(pattern):
    return f"const value = given.replace(/{pattern}b/g, '');"


FOLLOWED = {
    "brackets": f"const value = {nested('(', 'given', ')', 450)};",
    "a sum": f"const value = given{' + 1' * 10_000};",
    "a chain of else-if": "let value;" + repeated("if (is#()) value = given;", 200, " else "),
    "an array": f"const value = [{repeated('given.a#', 5000, ',')}].join();",
    "a template": f"const value = `{'<a ' * 20_000}{repeated('${given.a#}', 500)}`;",
    "a text that doubles": "let value = given;" + "value = value + value;" * 60,
    "a huge pattern": beside(f"/^({repeated('a#', 10_000, '|')})$/.test(given)"),
    "a pattern of empty choices": replaced(f"({'|' * 20})" * 12),
    "a pattern of counted choices": replaced("(((|||||||){9}){9})"),
    "a pattern of nested repeats": replaced(nested("(", "a?" * 150, ")+", 12)),
    "a schema that backtracks": "const value = z.string().regex(/^((.*)*)*(||||){9}/).optional() && given;",
    "schemas that share their parts": "const a0 = z.object({ a: z.string() }), b0 = a0.partial();"
    + repeated("const a@ = z.object({ a: a#, b: b# }), b@ = z.object({ a: b#, b: a# });", 40)
    + "const value = z.union([a40, b40]).parse(given).a;",
    "queries in queries": beside(nested("db.book.findFirst({ where: { id: ", "given", " } })", 40)),
    "a query in its own condition": beside("const where = { OR: [where], id: db.book.findFirst({ where }) }"),
    "conditions that double": beside(
        "const w0 = { id: given };"
        + repeated("const w@ = { OR: [w#, w#] };", 50)
        + "db.book.findFirst({ where: w50 })"
    ),
}

PAST_A_LIMIT = {
    "brackets": (f"const value = {nested('(', 'given', ')', 10_000)};", "500 levels"),
    "a chain of else-if": ("let value;" + repeated("if (a#) value = given;", 2000, " else "), "500 levels"),
    "callbacks": (beside(nested("given.map(() => {", "", "})", 100)), "nested too deep"),
    "size": (beside(f"/*{' ' * 2_000_000}*/"), "2 MB"),
}

_IMPORTS = """
import express from "express";
import { Pool } from "pg";
import { z } from "zod";
const app = express(), pool = new Pool();
"""


def route(code="const value = given;", preamble=""):
    body = f"const given = req.query.shelf;\n{code}\nawait pool.query('SELECT ' + value);"
    return f"{_IMPORTS}{preamble}\napp.get('/books', async (req, res) => {{\n{body}\n}});\n"


def workspace(**sources):
    manifest = '//- package.json\n{ "dependencies": { "express": "5", "pg": "8", "zod": "4" } }\n'
    return manifest + "".join(f"//- {name}.ts\n{text}\n" for name, text in sources.items())
