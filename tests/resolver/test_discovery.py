import os
import random
import subprocess

import pytest

from crossguard.resolver.ignoring import IgnoreRules
from crossguard.resolver.roots import find_root
from crossguard.resolver.workspace import Workspace
from tests.fixture import write_files
from tests.resolver.expectations import destinations

NAMES = ["a", "b", "ab", "[id]", "a b"]
PATTERN_PARTS = [*NAMES, "*", "**", "a*", "?", "*.ts", "a.ts", "[ab]", "[!a]*", r"\[id\]", "[a-b].ts", "#"]


def test_obeys_nested_ignore_files(indexed):
    workspace = indexed("""
        //- .gitignore
        *.gen.ts
        /out
        //- .git/info/exclude
        mine.ts
        //- src/.gitignore
        !kept.gen.ts
        //- mine.ts
        //- a.gen.ts
        //- out/a.ts
        //- node_modules/a/index.js
        //- src/kept.gen.ts
        //- src/out/a.ts
        //- src/schema.prisma
    """)
    assert workspace.paths() == ("src/kept.gen.ts", "src/out/a.ts")
    assert workspace.other_paths(".prisma") == ("src/schema.prisma",)
    assert workspace.is_ignored("out/new.ts")
    assert not workspace.is_ignored("src/new.ts")


def test_ignores_what_git_ignores(root):
    chance = random.Random(0)
    subprocess.run(["git", "init", "-q", root], check=True)
    paths = ["/".join(chance.choices(NAMES, k=chance.randint(1, 4))) + ".ts" for _ in range(120)]
    write_files(root, "".join(f"//- {path}\n" for path in [*paths, "a/.gitignore"]))

    def pattern():
        middle = "/".join(chance.choices(PATTERN_PARTS, k=chance.choice([1, 1, 2, 3])))
        return chance.choice(["", "", "/", "!", "!/"]) + middle + chance.choice(["", "", "/", " "])

    for _ in range(100):
        rules = {folder: "\n".join(pattern() for _ in range(3)) for folder in (".", "a")}
        for folder, text in rules.items():
            (root / folder / ".gitignore").write_text(text)
        command = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore", "*.ts"]
        listed = subprocess.check_output(command, cwd=root, text=True).split("\0")[:-1]
        assert list(Workspace(root).paths()) == sorted(listed), rules


def test_no_pattern_backtracks_without_end():
    rules = IgnoreRules(["*a" * 40 + "b", "**/a/" * 40 + "b", "old/"])
    assert not rules.excludes("a" * 200)
    assert not rules.excludes("a/" * 90 + "a")
    assert rules.excludes("src/old/a.ts")


@pytest.mark.parametrize(
    ("marker", "text"),
    [
        (".git", ""),
        ("pnpm-workspace.yaml", "packages: [apps/*]"),
        ("package.json", '{"workspaces": ["apps/*"]}'),
    ],
)
def test_an_editor_in_one_package_finds_the_others(root, marker, text):
    write_files(
        root,
        f"""
        //- {marker}
        {text}
        //- apps/db/package.json
        {{ "name": "db" }}
        //- apps/db/index.ts
        //- apps/api/package.json
        {{ "dependencies": {{ "db": "workspace:*" }} }}
        //- apps/api/a.ts
        import "db";
        """,
    )
    assert find_root(root / "apps/api") == find_root(root / "apps/api/a.ts") == root
    with Workspace(root) as workspace:
        workspace.index()
        assert destinations(workspace, "apps/api/a.ts") == ["apps/db/index.ts"]


def test_workspaces_share_workers_and_nothing_else(tmp_path):
    write_files(tmp_path, "//- one/a.ts\nexport const one = 1;\n//- two/a.ts\nexport const two = 2;\n")
    with Workspace(tmp_path / "one") as one:
        with Workspace(tmp_path / "two") as two:
            assert two.exported_names("a.ts") == ["two"]
        assert one.exported_names("a.ts") == ["one"]


@pytest.mark.skipif(os.name != "posix" or os.uname().sysname != "Linux", reason="others refuse such names")
def test_a_name_that_is_not_utf8_is_reported_and_stops_nothing(tmp_path):
    root = tmp_path / os.fsdecode(b"r\xe9sum\xe9")
    odd = os.fsdecode(b"caf\xe9/a.ts")
    write_files(root, f'//- {odd}\n//- a.ts\nimport "./a";\n')
    with Workspace(root) as workspace:
        workspace.index()
        assert destinations(workspace, "a.ts") == ["a.ts"]
        assert workspace.obstacle(odd).detail == workspace.parsed(odd).detail == "its name is not valid UTF-8"
