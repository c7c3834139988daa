"""Each fixture calls `probe(...)`. The test asks what the argument may stand for."""

import pytest

from crossguard.resolver.body import Call, Function
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code, External, Gap
from crossguard.resolver.workspace import Workspace
from tests.fixture import write_files

MANIFEST = '{"dependencies": {"pg": "8", "memo": "1"}}'


def describe(value):
    match value:
        case Code(file, Function() as node):
            return f"{file.path} {file.symbol(node)}" if node.body else None
        case External(package, path):
            return f"{package}:{'.'.join(path)}"
        case Gap(kind, symbol):
            return f"{kind} {symbol}"


def linked(root, fixture):
    path, *_ = write_files(root, fixture if "//- " in fixture else f"//- a.ts\n{fixture}")
    (root / "package.json").write_text(MANIFEST)
    with Workspace(root) as workspace:
        workspace.index()
        linker = Linker(workspace)
        file = linker.file(path)
        (probe,) = (node for node in file.nodes if type(node) is Call and file.text(node.callee) == "probe")
        return [found for each in linker.values(file, probe.arguments[0]) if (found := describe(each))]


IN_ONE_FILE = {
    "shadowed name": ("function f() {} { const f = () => {}, g = 1; probe(g); }", []),
    "hoisted var": ("function g() { { var h = f; } probe(h); } function f() {}", ["a.ts f"]),
    "overload": ("function f(a: 1): 1; function f(a) {} probe(f);", ["a.ts f"]),
    "object": ("const o = { inner: { f() {} } }; probe(o.inner.f);", ["a.ts o.inner.f"]),
    "destructuring": ("const o = { f() {} }; const { f: g } = { ...o }; probe(g);", ["a.ts o.f"]),
    "static method": ("class A { static f() {} } probe(A.f);", ["a.ts A.f"]),
    "inherited method": ("class A { f() {} } class B extends A {} probe(new B().f);", ["a.ts A.f"]),
    "super": ("class A { f() {} } class B extends A { f() { probe(super.f); } }", ["a.ts A.f"]),
    "injection": (
        "class A { f() {} } class B { constructor(private a: A) { probe(this.a.f); } }",
        ["a.ts A.f"],
    ),
    "factory": ("const make = () => ({ f() {} }); probe(make().f);", ["a.ts make.f"]),
    "table": ("const t = { a() {}, b() {} }; probe(t[key]);", ["a.ts t.a", "a.ts t.b"]),
    "position": ("function f() {} function g() {} probe([f, g][1]);", ["a.ts g"]),
    "digit that is no position": ('function f() {} probe([f]["\u00b2"]);', []),
    "position past any number": (f"function f() {{}} probe([f][{'1' * 5000}]);", []),
    "registry": ("const m = new Map(); function f() {} m.set(1, f); probe(m.get(key));", ["a.ts f"]),
    "cycle": ("let a = b, b = a; function f() {} a = f; probe(b);", ["a.ts f"]),
    "package": ('import { Pool } from "pg"; probe(new Pool().query);', ["pg:Pool.().query"]),
    "package's type": (
        'import type { Pool } from "pg"; (db: Pool) => probe(db.query);',
        ["pg:Pool.().query"],
    ),
    "package's wrapper": ('import m from "memo"; function f() {} probe(m(f));', ["memo:()", "a.ts f"]),
    "global": ("probe(JSON.parse);", [":JSON.parse"]),
    "missing file": ('import { f } from "./gone"; probe(f().g);', ["unresolved f"]),
    "undeclared package": ('import { f } from "other"; probe(f);', ["other:f", "unresolved f"]),
    "no implementation": ("interface I { f(): void } (i: I) => probe(i.f);", ["no-body I.f"]),
}


@pytest.mark.parametrize(("fixture", "expected"), IN_ONE_FILE.values(), ids=IN_ONE_FILE)
def test_in_one_file(tmp_path, fixture, expected):
    assert linked(tmp_path, fixture) == expected


@pytest.mark.parametrize(
    "use",
    [
        'import { g } from "./barrel"; probe(g);',
        'import * as all from "./barrel"; probe(all.g);',
        'const { g } = require("./barrel"); probe(g);',
        'probe((await import("./barrel")).g);',
    ],
)
def test_through_a_barrel(tmp_path, use):
    fixture = f"""
        //- a.ts
        {use}
        //- barrel.ts
        export {{ f as g }} from "./b";
        //- b.ts
        export function f() {{}}
    """
    assert linked(tmp_path, fixture) == ["b.ts f"]


def test_an_interface_leads_to_implementations_that_are_never_imported(tmp_path):
    fixture = """
        //- a.ts
        import type { Store } from "./store";
        (store: Store) => probe(store.read);
        //- store.ts
        export interface Store { read(): void }
        //- disk.ts
        import type { Store } from "./store";
        export class Disk implements Store { read() {} }
        //- other.ts
        export class Unrelated { read() {} }
    """
    assert linked(tmp_path, fixture) == ["disk.ts Disk.read"]


def test_a_declaration_without_a_body_is_a_gap(tmp_path):
    fixture = """
        //- a.ts
        import { f } from "./b";
        probe(f);
        //- b.d.ts
        export declare function f(): void;
    """
    assert linked(tmp_path, fixture) == ["no-body f"]
