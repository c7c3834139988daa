import pytest

from tests.resolver.expectations import check, destinations

CASES = {
    "comments, trailing commas, a BOM and any letter case": """
        //- tsconfig.json
        \ufeff{ // a comment
          "compilerOptions": { /* another */ "moduleResolution": "NodeNext",
            "paths": { "@/*": ["./src/*",], "b/*/": ["./b/*/"] }, }, }
        //- package.json
        { "name": "app", "exports": { "./e": { "node": "./src/a.ts", "default": "./src/b.ts" } } }
        //- src/a.ts
        //- src/b.ts
        import "@/a"; // -> src/a.ts
        import "app/e"; // -> src/a.ts
    """,
    "the later of an array of bases wins, and .json is appended": """
        //- tsconfig.json
        { "extends": ["./one", "./two.json"] }
        //- one.json
        { "compilerOptions": { "baseUrl": "src", "paths": { "x": ["one"] } } }
        //- two.json
        { "compilerOptions": { "paths": { "x": ["two"] } } }
        //- src/one.ts
        //- src/two.ts
        //- a.ts
        import "x"; // -> src/two.ts
    """,
    "an installed base is resolved like a module": """
        //- tsconfig.json
        { "extends": "preset/strict" }
        //- node_modules/preset/package.json
        { "exports": { "./strict": "./configs/s.json" } }
        //- node_modules/preset/configs/s.json
        { "compilerOptions": { "paths": { "@/*": ["${configDir}/src/*"] } } }
        //- src/a.ts
        import "@/a"; // -> src/a.ts
    """,
    "a base in a workspace package needs no install": """
        //- pnpm-workspace.yaml
        packages: [apps/*, tooling/*]
        //- tooling/ts/package.json
        { "name": "@acme/tsconfig" }
        //- tooling/ts/base.json
        { "compilerOptions": { "paths": { "here/*": ["./*"], "@/*": ["${configDir}/src/*"] } } }
        //- tooling/ts/a.ts
        //- apps/web/tsconfig.json
        { "extends": "@acme/tsconfig/base.json" }
        //- apps/web/src/a.ts
        import "@/a"; // -> apps/web/src/a.ts
        import "here/a"; // -> tooling/ts/a.ts
    """,
    "a missing or circular base leaves the rest in force": """
        //- tsconfig.json
        { "extends": ["./gone.json", "./loop.json"] }
        //- loop.json
        { "extends": "./tsconfig.json", "compilerOptions": { "baseUrl": "src" } }
        //- src/a.ts
        import "a"; // -> src/a.ts
    """,
    "a child's paths replace the parent's whole": """
        //- base.json
        { "compilerOptions": { "paths": { "old": ["./old.ts"] } } }
        //- old.ts
        //- app/tsconfig.json
        { "extends": "../base.json", "compilerOptions": { "paths": { "new": ["./a.ts"] } } }
        //- app/a.ts
        import "new"; // -> app/a.ts
        import "old"; // -> unresolved
    """,
    "inherited targets start at the child's baseUrl": """
        //- base.json
        { "compilerOptions": { "paths": { "x": ["./a.ts"] } } }
        //- a.ts
        //- app/tsconfig.json
        { "extends": "../base.json", "compilerOptions": { "baseUrl": "." } }
        //- app/a.ts
        import "x"; // -> app/a.ts
    """,
    "the exact key wins, else the longest prefix, and its targets go in order": """
        //- tsconfig.json
        { "compilerOptions": { "paths": {
          "@/*": ["./short/*"], "@/db/*": ["./gone/*", "./first/*", "./second/*"], "@/db/x": ["./exact"] } } }
        //- short/db/y.ts
        //- first/x.ts
        //- first/y.ts
        //- second/y.ts
        //- exact.ts
        import "@/db/x"; // -> exact.ts
        import "@/db/y"; // -> first/y.ts
    """,
    "after the targets come packages, never a shorter pattern or baseUrl": """
        //- package.json
        { "dependencies": { "lib": "1" } }
        //- tsconfig.json
        { "compilerOptions": { "baseUrl": ".",
          "paths": { "*": ["short/*"], "lib/*": ["gone/*"], "own/*": ["gone/*"] } } }
        //- short/own/a.ts
        //- own/a.ts
        //- lib/a.ts
        import "lib/a"; // -> external
        import "own/a"; // -> unresolved
    """,
    "baseUrl finds local files first": """
        //- jsconfig.json
        { "compilerOptions": { "baseUrl": "src" } }
        //- src/crypto.js
        import "crypto"; // -> src/crypto.js
        import "node:crypto"; // -> external
        import "fs"; // -> external
    """,
    "a referenced config governs the files that it includes": """
        //- tsconfig.json
        { "files": [], "references": [{ "path": "./tsconfig.app.json" }, { "path": "./tools" }] }
        //- tsconfig.app.json
        { "include": ["src"], "compilerOptions": { "paths": { "x": ["./src/a"] } } }
        //- tools/tsconfig.json
        { "include": ["../*.config.ts"], "compilerOptions": { "paths": { "x": ["./b"] } } }
        //- tools/b.ts
        //- src/a.ts
        import "x"; // -> src/a.ts
        //- vite.config.ts
        import "x"; // -> tools/b.ts
    """,
    "a file that the nearest config leaves out goes on upward": """
        //- tsconfig.json
        { "compilerOptions": { "paths": { "x": ["./outer"] } } }
        //- outer.ts
        //- app/tsconfig.json
        { "exclude": ["**/*.test.ts"], "compilerOptions": { "paths": { "x": ["./inner"] } } }
        //- app/inner.ts
        import "x"; // -> app/inner.ts
        //- app/deep/inner.test.ts
        import "x"; // -> outer.ts
    """,
    "relative imports search every root": """
        //- tsconfig.json
        { "compilerOptions": { "rootDirs": ["src", "generated"] } }
        //- generated/views/b.ts
        //- src/views/a.ts
        import "./b"; // -> generated/views/b.ts
    """,
    "suffixes go in order": """
        //- tsconfig.json
        { "compilerOptions": { "moduleSuffixes": [".ios", ".native", ""] } }
        //- a.ts
        //- a.native.ts
        //- b.native.ts
        //- b.ios.ts
        //- c.ts
        import "./a"; // -> a.native.ts
        import "./b"; // -> b.ios.ts
        import "./c"; // -> c.ts
    """,
}


@pytest.mark.parametrize("fixture", CASES.values(), ids=CASES)
def test_agrees_with_the_compiler(root, fixture):
    check(root, fixture)


def test_options_start_at_the_real_path_of_a_linked_base(root):
    (root / "node_modules").mkdir()
    (root / "node_modules/preset").symlink_to("../tooling/preset")
    check(
        root,
        """
        //- tooling/preset/tsconfig.json
        { "compilerOptions": { "baseUrl": "../common" } }
        //- tooling/common/b.ts
        //- tsconfig.json
        { "extends": "preset" }
        //- a.ts
        import "b"; // -> tooling/common/b.ts
        """,
    )


@pytest.mark.parametrize(
    ("rest", "problem"),
    [
        (',\n  "include": [oops] }', "tsconfig.json is not valid JSON at line 2"),
        (',\n<<<<<<< HEAD\n  "a": 1\n=======\n  "a": 2\n>>>>>>> other\n}', "has a merge conflict at line 2"),
        (',\n  "include": [', "tsconfig.json is not valid JSON at line 2"),
        (',\n  "include": [\n    "a",\n    "b"', "tsconfig.json is not valid JSON at line 4"),
        (', "é😀": tru\n\n}', "tsconfig.json is not valid JSON at line 1"),
        ("}\n\n}\n\n", "tsconfig.json is not valid JSON at line 3"),
        (', "extends": "./gone" }', 'extends "./gone", which was not found'),
        (', "extends": "./tsconfig.json" }', "leads round in a circle"),
    ],
)
def test_a_broken_config_names_the_cause_and_keeps_what_came_before(root, indexed, rest, problem):
    (root / "tsconfig.json").write_text('{ "compilerOptions": { "paths": { "@/*": ["./*"] } }' + rest)
    workspace = indexed('//- a.ts\nimport "@/a";\nimport "~/a";\n')
    assert destinations(workspace, "a.ts") == ["a.ts", "unresolved"]
    assert workspace.problems("a.ts") == workspace.problems()
    assert problem in workspace.problems()[0]
    assert problem in workspace.resolve("a.ts", "~/a").remedy


def test_a_base_that_only_an_install_would_bring_is_no_problem(indexed):
    workspace = indexed("""
        //- package.json
        { "devDependencies": { "@tsconfig/node22": "22" } }
        //- tsconfig.json
        { "extends": ["@tsconfig/node22/tsconfig.json", "./.svelte-kit/tsconfig.json"] }
    """)
    assert workspace.problems() == []
    assert workspace.configs() == ["tsconfig.json"]
