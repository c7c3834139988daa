import json

import pytest

from tests.cli.driver import crossguard, refusal
from tests.fixture import write_files


@pytest.fixture(autouse=True)
def project(root, monkeypatch):
    write_files(
        root,
        """
        //- .git/HEAD
        //- .crossguard.toml
        [aliases]
        "~/*" = ["lib/*"]
        //- lib/index.ts
        export * from "./find";
        export * from "./gone";
        //- lib/find.ts
        export function find() {}
        //- app/route.ts
        import { find, lose } from "~/index";
        import "node:fs";
        import "./a\x1b.css";
        """,
    )
    monkeypatch.chdir(root)


def test_text():
    assert crossguard("graph", "app").stdout.splitlines() == [
        "app/route.ts",
        "    1  ~/index -> lib/index.ts",
        "         find: lib/find.ts:1",
        "         lose: unknown, as ./gone is unresolved: no file is there",
        "    2  node:fs  external",
        "    3  ./a\\x1b.css  asset",
        "",
        "3 imports in 1 file: 1 source, 1 external, 1 asset, 0 unresolved.",
    ]


def test_json_is_the_same_cold_and_warm_and_from_any_folder(root, monkeypatch):
    cold = crossguard("graph", "--format", "json").stdout
    monkeypatch.chdir(root / "app")
    assert crossguard("graph", "..", "--format", "json").stdout == cold
    first, *_, last = json.loads(cold)["imports"]
    assert first == {
        "file": "app/route.ts",
        "line": 1,
        "specifier": "~/index",
        "status": "source",
        "path": "lib/index.ts",
        "reason": None,
        "names": {"find": {"path": "lib/find.ts", "line": 1}},
    }
    assert (last["status"], last["reason"]) == ("unresolved", "no file is there")


def test_names_what_could_not_be_read(root):
    (root / "tsconfig.json").write_text("{ oops")
    (root / "bundle.js").write_text(" " * 3_000_000)
    (root / "half.ts").write_text('f(`\nimport "./lib";\n')
    result = crossguard("graph", "--format", "json")
    problems = json.loads(result.stdout)["problems"]
    assert [problem.split()[0] for problem in problems] == ["tsconfig.json", "bundle.js", "half.ts"]
    assert all(problem in result.stderr for problem in problems)


def test_refuses_a_folder_that_is_not_there():
    assert "There is no file or folder gone" in refusal("graph", "gone")
