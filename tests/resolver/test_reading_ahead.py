"""Reading ahead saves time, and changes no result."""

import os

import pytest

from crossguard.cache.store import Store
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace

PATHS = [f"f{number}.ts" for number in range(80)]


@pytest.fixture
def root(tmp_path):
    for path in PATHS:
        (tmp_path / path).write_text("export const a = 1;\n")
    return tmp_path


def statements(workspace, path):
    return len(workspace.parsed(path).body.module.statements)


def test_a_file_that_changes_meanwhile_is_read_again(root):
    with Workspace(root) as workspace:
        workspace.index()
        with workspace.reading_ahead(PATHS):
            assert statements(workspace, PATHS[0]) == 1
            workspace.overlay(PATHS[1], Source(PATHS[1], b"export const a = 1; export const b = 2;"))
            assert statements(workspace, PATHS[1]) == 2


def test_a_python_without_files_in_memory_reads_on_demand(root, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    with Workspace(root) as workspace:
        workspace.index()
        with workspace.reading_ahead(PATHS):
            assert {statements(workspace, path) for path in PATHS} == {1}


def test_a_closed_workspace_holds_no_database_open(root, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store"), 10**7)
    with Workspace(root, store) as workspace:
        workspace.index()
    # SQLite removes its log when the last connection ends.
    assert [path.name for path in store.folder.iterdir()] == ["cache.db"]
