"""After any sequence of edits, a workspace answers as one built afresh does."""

import json
import os
import random
import shutil

import pytest

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace

FOLDERS = ["", "src", "src/a", "lib", "packages/p", "packages/p/src", "packages/q", "node_modules/p"]
FILES = ["a.ts", "a.js", "b.tsx", "index.ts", "index.js", "a.d.ts"]
SPECIFIERS = [
    "./a",
    "./a.js",
    "./b",
    ".",
    "..",
    "../lib",
    "./src/a",
    "@/a",
    "a",
    "p",
    "p/a",
    "q",
    "#a",
    "./link/a",
]
STATEMENTS = [
    'import {{ x, y }} from "{}";',
    'import z from "{}"; export {{ z as y }};',
    'import {{ X }} from "{}"; class Sub extends X {{}}',
    'export * from "{}";',
    'export * from "{}";',
    'export {{ y as x }} from "{}";',
    'export * as y from "{}";',
    'module.exports = require("{}");',
    "export const x = 1;",
    "export type y = 1;",
    "export class X {{}}",
    "export default 1;",
    "function broken( {{",
]
CONFIGS = {
    "tsconfig.json": [
        {"compilerOptions": {"paths": {"@/*": ["./src/*", "./*"]}}},
        {"compilerOptions": {"baseUrl": ".", "outDir": "lib"}, "include": ["src"]},
        {"compilerOptions": {"rootDirs": ["src", "lib"]}, "references": [{"path": "./packages/p"}]},
        {"extends": ["../base.json", "./base", "p/base.json"]},
    ],
    "base.json": [{"compilerOptions": {"baseUrl": "src"}}, {"extends": "./tsconfig.json"}, []],
    "package.json": [
        {"workspaces": ["packages/*"], "imports": {"#a": "./a.js"}},
        {"workspaces": ["**"], "dependencies": {"q": "1"}},
        {"name": "p", "main": "dist/index.js"},
        {"name": "p", "exports": {".": "./a.js", "./*": "./src/*.js"}},
        {"name": "q", "dependencies": {"p": "workspace:*"}},
    ],
    "pnpm-workspace.yaml": [{"packages": ["packages/*"]}, {"packages": ["lib"]}],
    "package-lock.json": [{"node_modules/a": {}}, {}],
}
SEEDS = int(os.environ.get("PROPERTY_SEEDS", "12"))


class Editing:
    def __init__(self, root, seed):
        self.root, self.random, self.buffers = root, random.Random(seed), {}
        self.workspace = Workspace(root)

    def pick(self, names):
        return os.path.join(self.random.choice(FOLDERS), self.random.choice(names))

    def content(self):
        choose = self.random.choice
        if (roll := self.random.random()) < 0.05:
            return self.pick([".gitignore"]), choose(["a*", "src/", "*.js\n!index.js", "packages/q", ""])
        if roll < 0.35:
            name = choose([*CONFIGS, "package.json", "tsconfig.json"])
            return self.pick([name]), json.dumps(choose(CONFIGS[name]))
        lines = [choose(STATEMENTS).format(choose(SPECIFIERS)) for _ in range(self.random.randrange(5))]
        return self.pick(FILES), "\n".join(lines)

    def clear(self, path):
        """Makes room for a new entry."""
        for above in reversed((self.root / path).parents):
            if above.is_symlink():
                above.unlink()
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        if (self.root / path).is_dir() and not (self.root / path).is_symlink():
            shutil.rmtree(self.root / path)
        (self.root / path).unlink(missing_ok=True)
        return path

    def save(self):
        path, text = self.content()
        (self.root / self.clear(path)).write_text(text)
        return [path]

    def delete(self):
        return [self.clear(self.pick([*FILES, *CONFIGS, "a", "src", "link"]))]

    def rename(self):
        names = self.random.choice([FILES, ["a", "src", "lib", "link"]])
        old, new = self.pick(names), self.pick(names)
        if f"{old}/".startswith(f"{new}/") or new.startswith(f"{old}/"):
            return []
        self.clear(new)
        if os.path.realpath(self.root / old) == str(self.root / old) and (self.root / old).exists():
            (self.root / old).rename(self.root / new)
        return [old, new]

    def link(self):
        path = self.random.choice([self.pick(["link"]), "node_modules/p", "node_modules/q"])
        (self.root / self.clear(path)).symlink_to(self.random.choice(["../packages/p", "src", "..", "link"]))
        return [path]

    def switch_branch(self):
        for _ in range(8):
            self.random.choice([self.save, self.save, self.delete])()
        return [""]

    def type(self):
        path, text = self.content()
        if not path.startswith("node_modules"):
            self.buffers[path] = None if self.random.random() < 0.2 else Source.from_text(path, text)
            self.workspace.overlay(path, self.buffers[path])
        return []

    def close_buffer(self):
        if self.buffers:
            del self.buffers[path := self.random.choice(list(self.buffers))]
            self.workspace.remove_overlay(path)
        return []

    def step(self):
        edits = [self.delete, self.rename, self.link, self.switch_branch, self.type, self.close_buffer]
        self.workspace.refresh(self.random.choice([*edits, self.save, self.save, self.save])())
        # Questions in between leave answers behind that a later edit must clear.
        if (roll := self.random.random()) < 0.5:
            self.workspace.imports(self.pick(FILES))
        elif roll < 0.7:
            self.workspace.parsed(self.pick(FILES))
        elif roll < 0.9:
            self.workspace.index(0)


def answers(workspace):
    workspace.index()
    found = {"problems": workspace.problems(), "configs": workspace.configs()}
    found["mentioning"], found["packages"] = workspace.mentioning("x"), workspace.package_importers("q")
    for path in workspace.paths():
        found[f"text of {path}"] = workspace.source(path)
        found[f"imports of {path}"] = workspace.imports(path)
        found[f"exports of {path}"] = workspace.exported_names(path)
        found[f"importers of {path}"] = workspace.importers(path)
        found[f"users of {path}"] = workspace.users(path, "x"), workspace.subtypes(path, "X")
    return found


@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_sequence_of_edits(root, seed):
    editing = Editing(root, seed)
    for _ in range(60):
        editing.save()
    with editing.workspace:
        for _ in range(15):
            for _ in range(4):
                editing.step()
            with Workspace(root) as afresh:
                for path, content in editing.buffers.items():
                    afresh.overlay(path, content)
                assert answers(editing.workspace) == answers(afresh)
