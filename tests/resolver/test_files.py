import pytest

from tests.resolver.expectations import check

CASES = {
    ".js finds .ts, then .tsx, then .js": """
        //- a.ts
        //- a.tsx
        //- a.js
        //- b.tsx
        //- b.js
        //- c.js
        import "./a.js"; // -> a.ts
        import "./b.js"; // -> b.tsx
        import "./c.js"; // -> c.js
        import "./a.ts"; // -> a.ts
    """,
    "every kind of source file imports and is imported": """
        //- a.mts
        import "./b.cjs"; // -> b.cts
        //- b.cts
        import "./c.mjs"; // -> c.mjs
        //- c.mjs
        import "./d.cjs"; // -> d.cjs
        //- d.cjs
        require("./e"); // -> e.jsx
        //- e.jsx
        export const e = <p>{1}</p>;
        import "./f.jsx"; // -> f.tsx
        //- f.tsx
        export const f = <T,>(x: T) => <p>{x}</p>;
        import "./g"; // -> g.ts
        //- g.ts
        export const g = <number>x;
        import "./a.mjs"; // -> a.mts
    """,
    "a file beats a folder, unless a slash forces it": """
        //- a.ts
        import "./a"; // -> a.ts
        import "./a/"; // -> a/index.ts
        //- a/index.ts
        //- a/b/c.ts
        import ".."; // -> a/index.ts
    """,
    "a folder's main beats its index": """
        //- lib/package.json
        { "main": "start.js" }
        //- lib/index.ts
        //- lib/start.ts
        import "../lib"; // -> lib/start.ts
    """,
    "a dotted name gets its extension added": """
        //- u.ts
        //- u.service.ts
        //- theme.css.ts
        import "./u.service"; // -> u.service.ts
        import "./theme.css"; // -> theme.css.ts
    """,
    "an implementation beats a declaration": """
        //- a.d.ts
        export declare function f(): void;
        export interface Options {}
        //- a.js
        export function f() {}
        //- b.d.ts
        //- b/index.js
        //- only.d.ts
        //- main.ts
        import { f } from "./a"; // f = a.js:1
        import { Options } from "./a"; // Options = a.d.ts:2
        import "./b"; // -> b/index.js
        import "./only"; // -> only.d.ts
    """,
    "no extension is needed in any mode": """
        //- package.json
        { "type": "module" }
        //- tsconfig.json
        { "compilerOptions": { "module": "nodenext" } }
        //- b/index.ts
        //- a.ts
        import "./a"; // -> a.ts
        import "./b"; // -> b/index.ts
    """,
    "a literal import() is followed at any depth": """
        //- a.ts
        export const x = 1;
        //- b.ts
        export async function f(name) {
          const { x } = await import("./a"); // x = a.ts:1
          await import(`./a`); // -> a.ts
          await import(`./${name}`); // -> no import
          return "import('./a')"; // -> no import
        }
    """,
    "SvelteKit's aliases": """
        //- web/package.json
        {}
        //- web/src/lib/server/db.ts
        //- web/src/lib/index.ts
        //- web/src/routes/+page.server.ts
        import "$lib/server/db"; // -> web/src/lib/server/db.ts
        import "$lib"; // -> web/src/lib/index.ts
        import "$lib/gone"; // -> unresolved
        import "$env/static/private"; // -> external
        import "./$types"; // -> external
    """,
    "assets": """
        //- data.json
        {}
        //- a.css
        //- a.ts
        import "./a.ts?raw"; // -> asset
        import "./a.css"; // -> asset
        import "./logo.PNG"; // -> asset
        import "./data.json"; // -> asset
        import "./data"; // -> asset
        import "./a?worker"; // -> a.ts
    """,
    "an ignored file can still be imported": """
        //- .gitignore
        generated
        //- generated/client.ts
        export class Client {}
        //- a.ts
        import { Client } from "./generated/client"; // Client = generated/client.ts:1
    """,
}


@pytest.mark.parametrize("fixture", CASES.values(), ids=CASES)
def test_finds_the_file(root, fixture):
    check(root, fixture)


def test_a_project_names_its_bundler_aliases(root):
    fixture = """
        //- src/a.ts
        import "~/a"; // -> src/a.ts
        import "~/gone"; // -> unresolved
    """
    check(root, fixture, aliases={"~/*": ["src/*"]})


def test_a_file_is_its_real_path(root, indexed):
    (root / "link").symlink_to("real")
    (root / "alias.ts").symlink_to(root / "real/a.ts")
    workspace = indexed("""
        //- real/a.ts
        import "./b";
        //- real/b.ts
        //- main.ts
        import "./link/a";
        import "./alias";
    """)
    assert [found.resolution.path for found in workspace.imports("main.ts")] == ["real/a.ts"] * 2
    assert workspace.resolve("alias.ts", "./b").path == "real/b.ts"
    assert workspace.importers("link/a.ts") == ["main.ts"]
    assert workspace.paths() == ("main.ts", "real/a.ts", "real/b.ts")


@pytest.mark.parametrize(
    ("specifier", "reason", "remedy", "tried"),
    [
        ("./gone", "no file is there", "Correct the path", ("gone",)),
        ("@/gone", '"@/*" in tsconfig.json leads to no file', "Correct the path", ("src/gone",)),
        ("left-pad", "no package that is declared, locked or installed", "Declare the package", ()),
        ("../up", "it leads outside the workspace", "Open a folder", ("../up",)),
        ("", "it is not a path", "Correct the import", ()),
    ],
)
def test_an_unresolved_import_has_a_reason_and_a_remedy(indexed, specifier, reason, remedy, tried):
    workspace = indexed('//- tsconfig.json\n{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }\n')
    found = workspace.resolve("a.ts", specifier)
    assert (found.status, found.tried) == ("unresolved", tried)
    assert reason in found.reason
    assert remedy in found.remedy
