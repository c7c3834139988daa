import pytest

from tests.resolver.expectations import check

MONOREPO = """
        //- package.json
        { "workspaces": ["packages/*"] }
        //- tsconfig.json
        { "compilerOptions": { "moduleResolution": "bundler", "customConditions": ["source"] } }"""

CASES = {
    "exports hides main and unlisted subpaths, and null blocks": """
        //- packages/db/package.json
        { "name": "db", "main": "main.ts",
          "exports": { ".": "./start.ts", "./parts/*": "./src/*.ts", "./parts/private/*": null } }
        //- packages/db/main.ts
        //- packages/db/start.ts
        //- packages/db/src/a.ts
        //- packages/db/src/private/b.ts
        //- app.ts
        import "db"; // -> packages/db/start.ts
        import "db/main"; // -> unresolved
        import "db/parts/a"; // -> packages/db/src/a.ts
        import "db/parts/private/b"; // -> unresolved
    """,
    "the package's order decides among conditions, and a missing target falls through": """
        //- packages/db/package.json
        { "name": "db", "exports": {
          ".": { "browser": "./a.ts", "default": "./b.ts", "import": "./c.ts" },
          "./next": { "import": "./gone.ts", "default": "./c.ts" },
          "./kind": { "require": "./a.ts", "import": "./b.ts" },
          "./custom": { "source": "./a.ts", "default": "./b.ts" } } }
        //- packages/db/a.ts
        //- packages/db/b.ts
        //- packages/db/c.ts
        //- app.ts
        import "db"; // -> packages/db/b.ts
        import "db/next"; // -> packages/db/c.ts
        import "db/kind"; // -> packages/db/b.ts
        require("db/kind"); // -> packages/db/a.ts
        import "db/custom"; // -> packages/db/a.ts
    """,
    "#imports and self-reference": """
        //- solo/package.json
        { "name": "solo", "exports": { "./a": "./src/a.ts" }, "dependencies": { "pg": "8" },
          "imports": { "#lib/*": "./src/*.js", "#driver": "pg" } }
        //- solo/src/a.ts
        import "#lib/a"; // -> solo/src/a.ts
        import "#driver"; // -> external
        import "#gone"; // -> unresolved
        import "solo/a"; // -> solo/src/a.ts
    """,
    "typesVersions": """
        //- packages/db/package.json
        { "name": "db", "typesVersions": { "<4": { "*": ["old/*"] }, "*": { "*": ["new/*"] } } }
        //- packages/db/old/a.ts
        //- packages/db/new/a.ts
        //- app.ts
        import "db/a"; // -> packages/db/new/a.ts
    """,
    "an unbuilt entry maps back through outDir and rootDir": """
        //- packages/db/package.json
        { "name": "db", "main": "compiled/start.js", "types": "compiled/start.d.ts" }
        //- packages/db/tsconfig.json
        { "compilerOptions": { "outDir": "compiled", "rootDir": "code" } }
        //- packages/db/code/start.ts
        //- packages/db/code/deep/a.ts
        //- packages/db/src/start.ts
        //- app.ts
        import "db"; // -> packages/db/code/start.ts
        import "db/compiled/deep/a"; // -> packages/db/code/deep/a.ts
    """,
    "an unbuilt entry maps back to the usual src": """
        //- packages/db/package.json
        { "name": "db", "exports": { ".": "./dist/esm/index.mjs", "./*": { "types": "./dist/*.d.ts" } } }
        //- packages/db/src/index.ts
        //- packages/db/src/a.tsx
        //- app.ts
        import "db"; // -> packages/db/src/index.ts
        import "db/a"; // -> packages/db/src/a.tsx
        import "db/gone"; // -> unresolved
    """,
    "a built entry maps back too": """
        //- packages/db/package.json
        { "name": "db", "main": "dist/index.js", "types": "dist/index.d.ts" }
        //- packages/db/dist/index.js
        //- packages/db/dist/index.d.ts
        //- packages/db/src/index.ts
        //- app.ts
        import "db"; // -> packages/db/src/index.ts
        import "./packages/db/dist/index.js"; // -> packages/db/src/index.ts
    """,
    "a workspace package is never external": """
        //- packages/empty/package.json
        { "name": "empty", "main": "dist/index.js" }
        //- packages/db/package.json
        { "name": "db" }
        //- packages/db/index.ts
        //- vendor/stray/package.json
        { "name": "stray" }
        //- vendor/stray/index.ts
        //- packages/app/package.json
        { "dependencies": { "empty": "^1", "db": "npm:db", "alias": "workspace:db@*", "gone": "workspace:*",
          "near": "file:../../vendor/stray", "published": "npm:db@1" } }
        //- packages/app/a.ts
        import "empty"; // -> unresolved
        import "db"; // -> packages/db/index.ts
        import "alias"; // -> packages/db/index.ts
        import "gone"; // -> unresolved
        import "near"; // -> vendor/stray/index.ts
        import "stray"; // -> vendor/stray/index.ts
        import "published"; // -> external
    """,
    "only what is known is external": """
        //- packages/app/package.json
        { "name": "app", "dependencies": { "declared": "1" }, "devDependencies": { "@types/s__typed": "1" } }
        //- node_modules/installed/index.js
        //- packages/app/a.ts
        import "fs/promises"; // -> external
        import "bun:sqlite"; // -> external
        import "virtual:routes"; // -> external
        import "declared/deep"; // -> external
        import "@s/typed"; // -> external
        import "installed"; // -> external
        import "components/Button"; // -> unresolved
        import "@/db"; // -> unresolved
    """,
}


@pytest.mark.parametrize("fixture", CASES.values(), ids=CASES)
def test_finds_the_package(root, fixture):
    check(root, MONOREPO + fixture)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("package.json", '{ "workspaces": ["libs/**", "!libs/old"] }'),
        ("package.json", '{ "workspaces": { "packages": ["./{apps,libs}/*/*/"] } }'),
        ("pnpm-workspace.yaml", "packages:\n  # all\n  - 'libs/**'\n  - '!libs/old'"),
        ("lerna.json", '{ "packages": ["libs/data/db"] }'),
    ],
)
def test_reads_each_list_of_workspace_packages(root, file, text):
    (root / file).write_text(text)
    check(
        root,
        """
        //- libs/data/db/package.json
        { "name": "db" }
        //- libs/data/db/index.ts
        //- libs/old/package.json
        { "name": "old" }
        //- libs/old/index.ts
        //- app/package.json
        { "dependencies": { "db": "1", "old": "1" } }
        //- app/a.ts
        import "db"; // -> libs/data/db/index.ts
        import "old"; // -> external
        """,
    )


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("package-lock.json", '{ "packages": { "node_modules/a/node_modules/@s/locked": {} } }'),
        ("pnpm-lock.yaml", "packages:\n\n  '@s/locked@1.0.0':\n    resolution: {}"),
        ("pnpm-lock.yaml", "packages:\n  /@s/locked/1.0.0:\n    dev: true"),
        ("yarn.lock", '"@s/locked@^1":\n  version "1.0.0"\n"other@workspace:other":\n'),
        ("bun.lock", '{ "packages": { "@s/locked": ["@s/locked@1.0.0", ""], } }'),
    ],
)
def test_a_locked_package_is_external(root, file, text):
    (root / file).write_text(text)
    check(root, '//- a.ts\nimport "@s/locked"; // -> external\nimport "other"; // -> unresolved\n')


def test_first_party_is_decided_after_following_links(root):
    (root / "node_modules").mkdir()
    (root / "node_modules/own").symlink_to("../libs/own")
    (root / "node_modules/theirs").symlink_to(".pnpm/theirs@1/node_modules/theirs")
    (root / "vendor").symlink_to("node_modules/theirs")
    check(
        root,
        """
        //- libs/own/index.ts
        //- node_modules/.pnpm/theirs@1/node_modules/theirs/index.js
        //- a.ts
        import "own"; // -> libs/own/index.ts
        import "theirs"; // -> external
        import "./vendor"; // -> external
        """,
    )


def test_a_broken_list_of_packages_does_not_make_them_external(root):
    check(
        root,
        """
        //- pnpm-workspace.yaml
        packages: [libs/*
        //- libs/db/package.json
        { "name": "db" }
        //- libs/db/index.ts
        //- app/package.json
        { "dependencies": { "db": "*" } }
        //- app/a.ts
        import "db"; // -> libs/db/index.ts
        """,
    )
