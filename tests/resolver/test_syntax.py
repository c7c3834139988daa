import pytest
from msgspec.structs import replace

from crossguard.resolver.syntax.extraction import extract
from crossguard.resolver.syntax.outline import skippable_blocks
from crossguard.resolver.syntax.parsing import parse, parse_outline
from tests.resolver.expectations import check, whereabouts

TRIPS_THE_GRAMMAR = [
    'export type * from "./a";',
    'export type * as types from "./a";',
    'import defer * as later from "./a";',
    'const later = import.defer("./a");',
    'import source code from "./a";',
    'export { x } from "./a" with { type: "json" };',
    'export * from "./a" assert { type: "json" };',
    'export import a = require("./a");',
    "interface Box<in A, out B, in out C extends D> {}",
    "class Counter { static accessor count = 0; abstract = 1 }",
    'const real = await original<typeof import("./a")>();',
    'let rows: import("./a").Row<string>[] = [];',
    "const rows = sql<{ id: number; run: () => void }[]>`select ${id}`;",
    "const rows = await db.raw<\n  Array<{ id: number }> // a > b\n>`select 1`;",
    "for (using file of files) { read(file) }",
    "for (await using file of files) { read(file) }",
    "const using = make(); using(1);",
    "interface Get {\n  <K>(key: K): Value[K]\n  // Another.\n  <K extends string>(key: K): V\n}",
    "interface Mail {\n  id: string\n  in_reply_to?: string\n  in: string\n}",
    'const text = "a\0b" + String.raw`\\u{20 \\x`;',
]
TRIPS_THE_JSX_GRAMMAR = ["const p = <p>Q&A & {a && b} && more</p>;", 'const a = <a href="/?a=1&b=2">go</a>;']


@pytest.mark.parametrize(
    ("path", "code"),
    [*(("b.ts", code) for code in TRIPS_THE_GRAMMAR), *(("b.tsx", code) for code in TRIPS_THE_JSX_GRAMMAR)],
)
def test_valid_syntax_hides_nothing(indexed, path, code):
    workspace = indexed(f'//- a.ts\n//- {path}\n{code}\nimport "./a";\nexport const last = 1;\n')
    assert not parse(path, code.encode()).root_node.has_error
    assert [found.resolution.path for found in workspace.imports(path)] == ["a.ts"] * (1 + code.count("./a"))
    assert whereabouts(workspace.lookup(path, "last")) == f"{path}:{len(code.splitlines()) + 2}"
    assert not workspace.parsed(path).body.hidden


def test_repaired_exports_are_followed(root):
    check(
        root,
        """
        //- a.ts
        export type T = 1;
        //- b.ts
        export const x = 1;
        //- barrel.ts
        export type * from "./a";
        export { x } from "./b" with { type: "js" };
        export import b = require("./b");
        //- main.ts
        import { T } from "./barrel"; // T = a.ts:1
        import { x } from "./barrel"; // x = b.ts:1
        import { b } from "./barrel"; // b = b.ts:*
        f<import("./barrel").T>(); // T = a.ts:1
        """,
    )


@pytest.mark.parametrize(
    ("code", "plain"),
    [
        ("db.raw<Row>`a ${b}`", "db.raw`a ${b}`"),
        ("db.raw<Array<{ a: '>' }>>`a ${b}`", "db.raw`a ${b}`"),
        ('f<typeof import("a")>(b)', "f<typeof a>(b)"),
        ("{ await using a = b(); }", "{ const a = b(); }"),
        ("f(a<b, () => `<i>`, `<b>`)", "f(a < b, () => `i`, `b`)"),
    ],
)
def test_syntax_that_is_misread_without_an_error(code, plain):
    assert str(parse("a.ts", code.encode()).root_node) == str(parse("a.ts", plain.encode()).root_node)


def test_knows_which_imports_are_only_types(indexed):
    workspace = indexed("""
        //- a.ts
        import type { A } from "./a";
        import { type B } from "./a";
        export type * from "./a";
        f<typeof import("./a")>();
        import type from "./a";
        import { type C, d } from "./a";
    """)
    assert [found.is_type_only for found in workspace.imports("a.ts")] == [True] * 4 + [False] * 2


@pytest.mark.parametrize(
    "damage",
    [
        "function half(a, {\n  if (a",
        "export function open() {\n  if (a) {\n    run(a, b, c, d, e, f, g, h, i, j, k, l, m, n);\n}",
        "const a = ;",
        "const text = `open",
        "/* open",
        "<<<<<<< HEAD\nconst a = 1;\n=======\nconst a = 2;\n>>>>>>> other",
        "function f() {\n<<<<<<< HEAD\n  a();\n=======\n  b();\n>>>>>>> other\n}",
    ],
)
def test_broken_code_gives_a_partial_result_and_never_an_absent_name(indexed, damage):
    workspace = indexed(
        f'//- a.ts\nimport "./a";\nexport const first = 1;\n{damage}\nexport const last = 1;\n'
    )
    assert workspace.imports("a.ts")[0].resolution.path == "a.ts"
    assert whereabouts(workspace.lookup("a.ts", "first")) == "a.ts:2"
    last = workspace.lookup("a.ts", "last")
    assert last.definitions or "a syntax error hides line" in last.departures[0].resolution.reason
    assert workspace.parsed("a.ts").body.hidden


FILLER = "  aLongEnoughName,\n  toBeWorthSkipping,\n  andOneMore,\n"
OUTLINED = f"""import {{\n{FILLER}}} from "./a";
export const {{\n{FILLER}}} = make();
export const table: Table = {{\n{FILLER}}};
export const handler = async (\n{FILLER}) => {{\n  return [\n{FILLER}  ];\n}};
export const sample = `
export const inText = {{\n{FILLER}}}
`;
export function lazy() {{\n  f(\n{FILLER}  );\n  return [require("./b"), import("./c")];\n}}
export function local() {{\n  f(\n{FILLER}  );\n  class Inner extends andOneMore {{}}\n}}
export const list = [ // a comment [\n{FILLER}];
export {{\n{FILLER.replace(",", " as x,")}}};
export default class Last extends toBeWorthSkipping {{}}
""".encode()


def test_an_outline_skips_bodies_and_gives_the_same_facts():
    assert len(list(skippable_blocks(OUTLINED))) == 5
    outline, whole = parse_outline("a.ts", OUTLINED).root_node, parse("a.ts", OUTLINED).root_node
    assert outline.descendant_count < whole.descendant_count
    assert replace(extract(outline, OUTLINED), words=b"") == replace(extract(whole, OUTLINED), words=b"")


def test_a_commonjs_module_is_parsed_whole():
    assert parse_outline("a.js", f"const api = {{\n{FILLER}}};\nmodule.exports = api;\n".encode()) is None
