"""What a change redoes, and what it must not."""

import os
import shutil

import pytest

from crossguard.resolver import disk, library
from crossguard.resolver.source import Source
from crossguard.resolver.specifiers import Specifiers
from crossguard.resolver.workers import Backlog
from crossguard.resolver.workspace import Workspace
from tests.fixture import write_files
from tests.resolver.expectations import destinations, whereabouts

SHOP = """
    //- package.json
    { "workspaces": ["packages/*"] }
    //- tsconfig.json
    { "compilerOptions": { "paths": { "@/*": ["./app/*"] } } }
    //- packages/db/package.json
    { "name": "db", "main": "dist/index.js" }
    //- packages/db/src/index.ts
    export * from "./queries";
    //- packages/db/src/queries.ts
    export function find() {}
    //- app/route.ts
    import { find } from "db";
    import "@/session";
    import "./later";
    //- app/session.ts
    export const session = 1;
    //- tools/tsconfig.json
    {}
    //- tools/one.ts
    import "./two";
    //- tools/two.ts
"""
QUERIES = "packages/db/src/queries.ts"


class Store(dict):
    put = dict.__setitem__

    def close(self):
        pass


@pytest.fixture
def redone(monkeypatch):
    """Settles a workspace after a change. Gives the count of parses, and the files resolved again."""
    resolved, resolve_all = [], Specifiers.resolve_all

    def record(self, importer, imports):
        resolved.append(importer)
        return resolve_all(self, importer, imports)

    monkeypatch.setattr(Specifiers, "resolve_all", record)

    def settle(workspace, *changed):
        before = workspace.parse_count
        resolved.clear()
        workspace.refresh(changed)
        workspace.index()
        for path in workspace.paths():
            workspace.imports(path)
        return workspace.parse_count - before, sorted(resolved)

    return settle


def find_in_route(workspace):
    return whereabouts(workspace.imports("app/route.ts")[0].names["find"])


def test_a_save_parses_one_file_and_reaches_the_users_of_its_barrel(root, indexed, redone):
    workspace = indexed(SHOP)
    assert (workspace.parse_count, find_in_route(workspace)) == (6, f"{QUERIES}:1")
    (root / QUERIES).write_text("\nexport function find() {}")
    assert redone(workspace, QUERIES) == (1, [])
    assert find_in_route(workspace) == f"{QUERIES}:2"
    (root / QUERIES).write_text("export function lose() {}")
    assert redone(workspace, QUERIES) == (1, [])
    assert find_in_route(workspace) == "absent"


def test_an_event_without_a_change_redoes_nothing(root, indexed, redone):
    workspace = indexed(SHOP + "    //- .gitignore\n    *.log\n")
    revision = workspace.revision
    os.utime(root / QUERIES)
    (root / "app/run.log").touch()
    assert redone(workspace, QUERIES, "app/run.log", "") == (0, [])
    assert workspace.revision == revision


def test_a_new_file_redoes_only_the_imports_that_probed_for_it(root, indexed, redone):
    workspace = indexed(SHOP)
    (root / "app/unrelated.ts").touch()
    assert redone(workspace, "app/unrelated.ts") == (1, [])
    (root / "app/later.tsx").touch()
    assert redone(workspace, "app/later.tsx") == (1, ["app/route.ts"])
    assert workspace.importers("app/later.tsx") == ["app/route.ts"]


def test_deleting_and_renaming(root, indexed, redone):
    workspace = indexed(SHOP)
    (root / "app/session.ts").rename(root / "app/later.ts")
    assert redone(workspace, "app/session.ts", "app/later.ts") == (1, ["app/route.ts"])
    assert destinations(workspace, "app/route.ts")[1:] == ["unresolved", "app/later.ts"]
    shutil.rmtree(root / "packages/db/src")
    assert redone(workspace, "packages/db/src") == (0, ["app/route.ts"])
    assert destinations(workspace, "app/route.ts")[0] == "unresolved"


def test_a_tsconfig_edit_parses_nothing_and_spares_other_projects(root, indexed, redone):
    workspace = indexed(SHOP)
    (root / "tools/tsconfig.json").write_text('{ "compilerOptions": { "moduleSuffixes": [".ios"] } }')
    assert redone(workspace, "tools/tsconfig.json") == (0, ["tools/one.ts"])
    assert destinations(workspace, "tools/one.ts") == ["unresolved"]


def test_a_manifest_edit_parses_nothing_and_spares_other_projects(root, indexed, redone):
    workspace = indexed(SHOP)
    (root / "packages/db/package.json").write_text('{ "name": "db", "main": "dist/queries.js" }')
    assert redone(workspace, "packages/db/package.json") == (0, ["app/route.ts", "packages/db/src/index.ts"])
    assert destinations(workspace, "app/route.ts")[0] == QUERIES


def test_a_switch_of_branch_parses_only_what_differs(root, indexed, redone):
    workspace = indexed(SHOP)
    shutil.rmtree(root)
    write_files(root, SHOP.replace("export const session = 1", 'import "./route"'))
    assert redone(workspace, "") == (1, ["app/session.ts"])


def test_a_buffer_outranks_the_disk_until_it_is_closed(root, indexed, redone):
    workspace = indexed(SHOP)
    workspace.overlay(QUERIES, Source.from_text(QUERIES, "\n\nexport function find() {}"))
    workspace.overlay("app/later/index.ts", Source.from_text("app/later/index.ts", ""))
    (root / QUERIES).write_text("\nexport function find() {}")
    redone(workspace, QUERIES)
    assert find_in_route(workspace) == f"{QUERIES}:3"
    assert destinations(workspace, "app/route.ts")[2] == "app/later/index.ts"
    workspace.remove_overlay(QUERIES)
    workspace.remove_overlay("app/later/index.ts")
    assert find_in_route(workspace) == f"{QUERIES}:2"
    assert destinations(workspace, "app/route.ts")[2] == "unresolved"


def test_tells_an_edit_within_a_file_from_one_that_changes_the_graph(indexed):
    workspace = indexed(SHOP)
    revision = workspace.revision
    workspace.overlay(QUERIES, Source.from_text(QUERIES, "export function find() { return 1 }"))
    assert workspace.edited_since(revision) == [QUERIES]
    workspace.overlay(QUERIES, Source.from_text(QUERIES, "export function lose() {}"))
    assert workspace.edited_since(revision) is None


def test_an_edit_that_changes_an_answer_on_mentions_changes_the_graph(indexed):
    workspace = indexed(SHOP)
    revision = workspace.revision
    assert workspace.mentioning("charge") == []
    workspace.overlay(QUERIES, Source.from_text(QUERIES, "export function find() { card.charge() }"))
    assert workspace.edited_since(revision) is None


def test_a_body_that_is_still_held_is_not_parsed_again(indexed, monkeypatch):
    monkeypatch.setattr(library, "PARSED_BYTES", 0)
    workspace = indexed(SHOP)
    held = workspace.parsed(QUERIES)
    workspace.parsed("app/route.ts")
    assert workspace.parsed(QUERIES) is held
    workspace.overlay(QUERIES, Source.from_text(QUERIES, ""))
    assert workspace.parsed(QUERIES).source.data == b""


def test_the_text_and_its_facts_agree_after_a_change_that_nobody_reported(root, indexed):
    workspace = indexed(SHOP)
    (root / QUERIES).write_text("\n\nexport function find() {}")
    assert workspace.parsed(QUERIES).source.line_count == 3
    assert find_in_route(workspace) == f"{QUERIES}:3"


@pytest.mark.parametrize("settling_time", [-1, 10**18], ids=["old files", "files just written"])
def test_a_restart_parses_only_what_changed(root, indexed, monkeypatch, settling_time):
    monkeypatch.setattr(disk, "_COARSEST_CLOCK_NS", settling_time)
    store = Store()
    indexed(SHOP, store=store).close()
    assert indexed(store=store).parse_count == 0
    (root / QUERIES).write_text("\nexport function find() {}")
    restarted = indexed(store=store)
    assert (restarted.parse_count, find_in_route(restarted)) == (1, f"{QUERIES}:2")


def test_damaged_facts_are_read_again(indexed):
    store = Store()
    indexed(SHOP, store=store).close()
    restarted = indexed(store=Store({key: value[:-1] + b"?" for key, value in store.items()}))
    assert (restarted.parse_count, find_in_route(restarted)) == (6, f"{QUERIES}:1")


def test_the_open_file_is_answered_without_listing_the_tree(root, monkeypatch):
    write_files(
        root,
        SHOP.replace("packages/*", "packages/**").replace("./later", "stray")
        + '    //- far/away/package.json\n    { "name": "stray" }\n    //- far/away/index.ts\n'
        + "    //- packages/db/src/deep/down/a.ts\n",
    )
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    with Workspace(root) as workspace:
        assert find_in_route(workspace) == f"{QUERIES}:1"
        assert workspace.problems("app/route.ts") == []
        assert workspace.parse_count == 3
        assert not [path for path in listed if path.endswith(("far", "tools", "deep"))]
        workspace.index()
        assert destinations(workspace, "app/route.ts")[2] == "far/away/index.ts"


@pytest.mark.parametrize("change", ["buffer", "file", "folder"])
def test_a_change_to_a_file_that_a_worker_has_just_read_is_not_lost(root, monkeypatch, change):
    write_files(root, "//- a.ts\nexport const old = 1;")
    collect, text = Backlog.collect, "export const fresh = 1;"

    def collect_then_change(backlog, seconds):
        monkeypatch.setattr(Backlog, "collect", collect)
        finished = collect(backlog, seconds)
        if change == "buffer":
            workspace.overlay("a.ts", Source.from_text("a.ts", text))
        else:
            (root / "a.ts").write_text(text)
            workspace.refresh(["a.ts" if change == "file" else ""])
        return finished

    monkeypatch.setattr(Backlog, "collect", collect_then_change)
    with Workspace(root) as workspace:
        workspace.index()
        assert workspace.exported_names("a.ts") == ["fresh"]


def test_a_file_that_was_missed_comes_with_its_folder(root, indexed):
    workspace = indexed()
    assert workspace.exported_names("lib/a.ts") == []
    write_files(root, "//- lib/a.ts\nexport const a = 1;")
    workspace.refresh(["lib"])
    assert workspace.exported_names("lib/a.ts") == ["a"]


def test_indexing_goes_in_steps_and_takes_in_changes_between_them(root):
    write_files(root, "".join(f'//- f{n % 7}/m{n}.ts\nimport "../hub";\n' for n in range(300)))
    reports = []
    with Workspace(root) as workspace:
        assert not workspace.index(0)
        assert not workspace.is_indexed
        (root / "hub.ts").touch()
        (root / "f0/m0.ts").unlink()
        workspace.refresh(["hub.ts", "f0/m0.ts"])
        while not workspace.index(0.01, lambda done, total: reports.append((done, total))):
            pass
        assert len(workspace.importers("hub.ts")) == 299
    assert reports[-1] == (300, 300)
