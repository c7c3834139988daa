"""Seeded damage to configs and code: every question still gets an answer, with positions inside the file."""

import json
import os
import random

import pytest

from crossguard.resolver.source import Obstacle, Source, Unreadable
from crossguard.resolver.workspace import Workspace
from tests.resolver import test_names, test_syntax

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "300"))
TEXTS = [
    *(
        "",
        ".",
        "..",
        "../..",
        "/",
        "*",
        "**",
        "./*",
        "./*/*",
        "p",
        "p/*",
        "#a",
        "#*",
        "./a.ts",
        "./dist/*.js",
    ),
    *(
        "packages/*",
        "!",
        "[",
        "[z-a]",
        "{,}",
        "\\",
        "\0",
        "\ud800",
        "${configDir}",
        "workspace:",
        "file:",
        "npm:",
    ),
    *("bundler", "./tsconfig.json", "packages/p", "a/" * 600, "./", "workspace:p@", "link:..", "@", "@/*"),
]
OPTIONS = [
    *("baseUrl", "paths", "rootDirs", "rootDir", "outDir"),
    *("moduleSuffixes", "moduleResolution", "module", "customConditions"),
]
FIELDS = [
    *("name", "main", "types", "exports", "imports", "typesVersions", "workspaces", "dependencies"),
    *("tsconfig", "packages", "extends", "references", "files", "include", "exclude"),
]
SPECIFIERS = ["p", "p/a", "#a", "@/a", "./a", "./packages/p", "./dist/a", "..", "@", "a\0", "//", "p/../.."]
CODE = [*test_names.CASES.values(), *test_syntax.TRIPS_THE_GRAMMAR, test_syntax.OUTLINED.decode()]
SPLINTERS = [
    *"{}()[]<>`'\"\\,;=.*&\n\0é",
    "/*",
    "${",
    "export ",
    "import ",
    "exports",
    "require(",
    " from ",
    "=>",
]


def value(chance, depth=0):
    roll = chance.random()
    if roll < 0.5 or depth > 2:
        return chance.choice([*TEXTS, None, 1, True])
    items = [value(chance, depth + 1) for _ in range(chance.randrange(4))]
    return items if roll < 0.7 else {chance.choice([*TEXTS, "path", "default"]): item for item in items}


def damaged(chance, text):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(text) + 1)
        text = text[:start] + chance.choice(["", *SPLINTERS]) + text[start + chance.choice([0, 0, 1, 9]) :]
    return text


def config(chance, **usual):
    options = {name: value(chance) for name in chance.sample(OPTIONS, 4)}
    fields = {name: value(chance) for name in chance.sample(FIELDS, 5)}
    text = json.dumps({**usual, **fields, "compilerOptions": options})
    return damaged(chance, text) if chance.random() < 0.2 else text


def test_configs(root):
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        texts = {
            "package.json": config(chance, workspaces=["packages/*"]),
            "packages/p/package.json": config(chance, name="p"),
            "packages/p/tsconfig.json": config(chance),
            "tsconfig.json": config(chance),
            "pnpm-workspace.yaml": config(chance),
            ".gitignore": "\n".join(damaged(chance, chance.choice(TEXTS)) for _ in range(3)),
            "packages/p/a.ts": "",
        }
        with Workspace(root) as workspace:
            for path, text in texts.items():
                workspace.overlay(path, Source.from_text(path, text))
            assert all(problem.endswith(".") for problem in workspace.problems()), seed
            for importer in ("main.ts", "packages/p/b.js"):
                for specifier in SPECIFIERS:
                    found = workspace.resolve(importer, specifier)
                    assert found.path in (None, *texts), seed
                    assert (found.status == "unresolved") == bool(found.reason and found.remedy), seed


@pytest.mark.parametrize("path", ["a.ts", "a.jsx"])
def test_code(root, path):
    with Workspace(root) as workspace:
        for seed in range(ROUNDS):
            chance = random.Random(seed)
            source = Source.from_text(path, damaged(chance, chance.choice(CODE)))
            workspace.overlay(path, source)
            parsed = workspace.parsed(path)
            assert not (isinstance(parsed, Unreadable) and parsed.obstacle is Obstacle.CRASH), source
            for found in workspace.imports(path):
                assert found.line == source.line_of(found.start), source
                assert found.start <= found.end <= len(source.data), source
            for name in workspace.exported_names(path):
                for one in workspace.lookup(path, name).definitions:
                    assert one.offset is None or one.line == source.line_of(one.offset), source
