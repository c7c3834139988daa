"""Folders, files on disk, and buffers that belong to neither."""

import os
import subprocess
from functools import partial

import pytest
from lsprotocol import types as lsp

from tests.fixture import split_files, write_files
from tests.lsp.shop import BARREL, INJECTION, QUERIES, ROUTE

ROUTE_TEXT = split_files(INJECTION)[ROUTE]


def change_folders(editor, added=(), removed=()):
    added, removed = (
        [lsp.WorkspaceFolder(each.as_uri(), each.name) for each in group] for group in (added, removed)
    )
    event = lsp.WorkspaceFoldersChangeEvent(added, removed)
    editor.workspace_did_change_workspace_folders(lsp.DidChangeWorkspaceFoldersParams(event))


async def test_changes_on_disk_are_noticed_without_any_file_event(start, root):
    editor = await start(INJECTION)
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "Checks only")
    assert editor.shown(ROUTE, "sqli")
    (root / BARREL).write_text('export { findBound as findOrders } from "./queries";')
    await editor.until(lambda: not editor.shown(ROUTE))
    (root / "src/db").rename(root / "src/data")
    await editor.until(lambda: editor.shown(ROUTE, "unresolved"))
    (root / "tsconfig.json").write_text('{"compilerOptions": {"paths": {"@db": ["./src/data"]}}}')
    await editor.until(lambda: not editor.shown(ROUTE))


async def test_file_events_are_asked_for_and_taken_in(start, root):
    """No watcher runs outside a workspace folder, so only the event can tell."""
    editor = await start(INJECTION, folders=[])
    editor.open(ROUTE)
    await editor.until(lambda: editor.shown(ROUTE, "sqli"))
    assert [each.method for each in editor.registrations] == [lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES]
    (root / QUERIES).unlink()
    deleted = lsp.FileEvent(editor.uri(QUERIES), lsp.FileChangeType.Deleted)
    editor.workspace_did_change_watched_files(lsp.DidChangeWatchedFilesParams([deleted]))
    await editor.until(lambda: editor.shown(ROUTE, "unresolved") and not editor.shown(QUERIES))


def note_resolved_paths(log):
    def noting(path, **options):
        with log.open("a") as file:
            print(path, file=file)
        return realpath(path, **options)

    realpath, os.path.realpath = os.path.realpath, noting


@pytest.mark.parametrize("folder", ["node_modules", "src/generated"])
async def test_a_flood_of_file_events_is_not_gone_through_and_hides_no_change(start, root, tmp_path, folder):
    log = tmp_path / "resolved"
    editor = await start(INJECTION, folders=[], prepare=partial(note_resolved_paths, log))
    editor.open(ROUTE)
    await editor.until(lambda: editor.shown(ROUTE, "sqli"))
    (root / BARREL).write_text('export { findBound as findOrders } from "./queries";')
    paths = [*(f"{folder}/{number}/index.js" for number in range(20_000)), BARREL]
    events = [lsp.FileEvent(editor.uri(path), lsp.FileChangeType.Changed) for path in paths]
    editor.workspace_did_change_watched_files(lsp.DidChangeWatchedFilesParams(events))
    await editor.until(lambda: not editor.shown(ROUTE))
    assert log.read_text().count(folder) == 0


async def test_folders_come_and_go_while_their_files_stay_open(start, root):
    other = root.with_name("other")
    write_files(other, INJECTION.replace("findRaw as", "findBound as"))
    editor, safe = await start(INJECTION), (other / ROUTE).as_uri()
    editor.open(ROUTE)
    editor.open(safe, ROUTE_TEXT)
    await editor.lens_says(safe, "callers not searched")

    change_folders(editor, added=[other], removed=[root])
    await editor.lens_says(ROUTE, "callers not searched")
    assert await editor.lens_says(safe, "Checks only") == "Crossguard · Checks only: no model set up"
    assert editor.shown(ROUTE, "sqli")
    assert editor.shown(safe) == []
    editor.close(ROUTE)
    await editor.until(lambda: not editor.shown(ROUTE) and not editor.shown(QUERIES))
    assert str(root) not in (await editor.run("showStatus"))["text"]


async def test_an_editor_opened_in_a_subfolder_sees_the_whole_repository(start, root):
    subprocess.run(["git", "init", "--quiet", root], check=True)
    editor = await start(INJECTION, folders=[root / "src/db"])
    editor.open(ROUTE)
    assert await editor.lens_says(ROUTE, "Checks only") == "Crossguard · Checks only: no model set up"
    assert editor.shown(ROUTE, "sqli")


async def test_uris_keep_the_editors_spelling(start, root):
    link = root.with_name("a link #1")
    link.symlink_to(root)
    editor = await start(INJECTION, folders=[link])
    route = f"{link.as_uri()}/src/(shop)/%5Bid%5D/100%25.ts"
    editor.open(route, ROUTE_TEXT)
    await editor.until(lambda: editor.shown(route, "sqli"))
    (defect,) = editor.shown((link / QUERIES).as_uri())
    assert "src/(shop)/[id]/100%.ts:7" in defect.message

    respelled = (link / QUERIES).as_uri().replace("queries", "%71ueries")
    editor.open(respelled, (root / QUERIES).read_text())
    await editor.until(lambda: editor.shown(respelled) and not editor.shown((link / QUERIES).as_uri()))


async def test_an_untitled_buffer_is_checked_as_part_of_the_first_folder(start):
    editor = await start(INJECTION)
    editor.open("untitled:Untitled-1", ROUTE_TEXT)
    await editor.until(lambda: editor.shown("untitled:Untitled-1", "sqli"))


async def test_an_untitled_buffer_is_checked_with_no_folder_open(start):
    editor = await start(folders=[])
    editor.open("untitled:Untitled-1", 'import { run } from "./run";\nrun();')
    assert [each.code for each in await editor.checked("untitled:Untitled-1")] == ["unresolved"]


async def test_the_old_side_of_a_diff_is_left_alone(start):
    editor = await start(INJECTION)
    editor.open(old := f"git:{editor.root / BARREL}?HEAD", "export const findOrders = () => [];")
    editor.open(ROUTE)
    await editor.until(lambda: editor.shown(ROUTE, "sqli"))
    assert old not in editor.diagnostics


async def test_the_project_file_applies_without_a_restart(start, root):
    editor = await start(INJECTION.replace('"@db";', '"#orders";'))
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "1 unseen")
    (root / ".crossguard.toml").write_text('aliases = { "#orders" = "src/db" }\nbase_url = "x"')
    await editor.until(lambda: editor.shown(ROUTE, "sqli"))
    assert any("base_url" in message for message in editor.told)
    (root / ".crossguard.toml").write_text('exclude = ["route.ts"]')
    await editor.lens_says(ROUTE, "Not reviewed: it is excluded")
    assert editor.shown(ROUTE) == []
