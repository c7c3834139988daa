"""A repository gets nothing read outside it, and nothing run."""

import shutil
import subprocess

import pytest

from crossguard.resolver import workers
from crossguard.resolver.source import Source, Unreadable
from crossguard.resolver.workspace import Workspace
from tests.cli.driver import PROGRAM
from tests.fixture import write_files
from tests.resolver.expectations import destinations


@pytest.fixture
def outside(root):
    folder = root.with_name("repository-private")
    write_files(
        folder,
        """
        //- secret.ts
        export const secret = 1;
        //- package.json
        { "name": "private", "main": "secret.ts" }
        //- tsconfig.json
        { "compilerOptions": { "paths": { "planted": ["${configDir}/a.ts"] } } }
        //- .gitignore
        *
        """,
    )
    return folder


@pytest.mark.parametrize("spelling", ["../repository-private", "{}", "link", "absolute-link", "a/../link"])
def test_nothing_leads_outside(root, outside, indexed, spelling):
    (root / "link").symlink_to("../repository-private")
    (root / "absolute-link").symlink_to(outside)
    way = spelling.format(outside)
    relative = way if way.startswith("/") else f"./{way}"
    workspace = indexed(f"""
        //- package.json
        {{ "workspaces": ["{way}"], "dependencies": {{ "linked": "file:{way}" }},
           "imports": {{ "#secret": "{relative}/secret.ts" }} }}
        //- tsconfig.json
        {{ "extends": "{relative}/tsconfig.json", "references": [{{ "path": "{way}" }}] }}
        //- a.ts
        import "planted";
        //- lib/package.json
        {{ "main": "../{way}/secret.ts" }}
        //- b.ts
        import "{relative}/secret";
        import "./lib";
        import "#secret";
        import "private";
        import "linked";
        import "aliased/secret";
        //- src/tsconfig.json
        {{ "compilerOptions": {{ "baseUrl": "../{way}", "rootDirs": [".", "../{way}"],
           "paths": {{ "@/*": ["./*", "{outside}/*"] }} }} }}
        //- src/c.ts
        import "secret";
        import "./secret";
        import "@/secret";
    """, aliases={"aliased/*": [f"{way}/*"]})  # fmt: skip
    assert workspace.paths() == ("a.ts", "b.ts", "src/c.ts")
    assert {to for path in workspace.paths() for to in destinations(workspace, path)} == {"unresolved"}
    assert "lies outside the workspace" in workspace.problems()[0]
    assert workspace.source(f"{way}/secret.ts").detail == "it lies outside the workspace"
    assert workspace.exported_names(f"{way}/secret.ts") == []


def test_linked_files_are_not_read(root, outside, indexed):
    for name in ("secret.ts", "tsconfig.json", ".gitignore"):
        (root / name).symlink_to(outside / name)
    workspace = indexed('//- a.ts\nimport "./secret";\nimport "planted";\n')
    assert workspace.paths() == ("a.ts",)
    assert destinations(workspace, "a.ts") == ["unresolved", "unresolved"]
    assert isinstance(workspace.parsed("secret.ts"), Unreadable)


def test_a_folder_that_becomes_a_link_after_it_was_listed(root, outside):
    write_files(root, "//- src/secret.ts\n")
    with Workspace(root) as workspace:
        assert workspace.paths() == ("src/secret.ts",)
        shutil.rmtree(root / "src")
        (root / "src").symlink_to(outside)
        assert workspace.exported_names("src/secret.ts") == []
        assert not isinstance(workspace.source("src/secret.ts"), Source)


def plant_modules(root):
    trap = f"open({str(root / 'ran')!r}, 'w')"
    for name in ("msgspec", "tree_sitter", "json", "signal", "yaml", "sitecustomize", "crossguard/__init__"):
        write_files(root, f"//- {name}.py\n{trap}")
    write_files(root, "//- a.ts\nexport const a = 1;\n//- pnpm-workspace.yaml\n")


def test_workers_import_nothing_from_the_working_folder(root, monkeypatch):
    plant_modules(root)
    workers.stop_spare_workers()
    with monkeypatch.context() as patch, Workspace(root) as workspace:
        patch.chdir(root)
        patch.setenv("PYTHONPATH", f".:{root}")
        patch.setattr("sys.path", ["", ".", str(root), *workers.sys.path])
        assert workspace.exported_names("a.ts") == ["a"]
    assert not (root / "ran").exists()


def test_the_program_imports_nothing_from_the_working_folder(root):
    plant_modules(root)
    assert b"1 file" in subprocess.check_output([PROGRAM, "graph"], cwd=root)
    assert not (root / "ran").exists()


def test_yaml_builds_no_object(root, indexed):
    workspace = indexed(f"//- pnpm-workspace.yaml\npackages: !!python/object/apply:os.mkdir ['{root}/ran']\n")
    assert workspace.configs() == ["pnpm-workspace.yaml"]
    assert not (root / "ran").exists()
