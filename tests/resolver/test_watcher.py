import os
import queue
import shutil
import sys

import pytest
import watchfiles

from crossguard.resolver import watcher
from crossguard.resolver.watcher import Watcher
from tests.fixture import write_files
from tests.resolver.expectations import destinations

PATIENCE = 30


@pytest.fixture
def watching(root, indexed, monkeypatch):
    """A workspace, and a function that feeds it the watcher's reports until a condition holds."""
    monkeypatch.setattr(watcher, "_QUIET_MILLISECONDS", 20)
    workspace = indexed('//- .gitignore\nout\n//- out/old.ts\n//- src/a.ts\nimport "../lib/deep/b";\n')
    reports, reported = queue.SimpleQueue(), set()
    running = Watcher(root, reports.put, pytest.fail)

    def until(condition):
        while not condition():
            reported.update(paths := reports.get(timeout=PATIENCE))
            workspace.refresh(paths)
        return reported

    yield workspace, until
    running.close()


def test_notices_edits_and_folders_that_come_and_go(root, watching):
    workspace, until = watching
    write_files(root, "//- lib/deep/b.ts\n")
    until(lambda: destinations(workspace, "src/a.ts") == ["lib/deep/b.ts"])
    for name in ("first", "second"):
        (root / "lib/deep/b.ts").write_text(f"export const {name} = 1;")
        until(lambda name=name: workspace.exported_names("lib/deep/b.ts") == [name])
    (root / "lib").rename(root / "moved")
    until(lambda: workspace.paths() == ("moved/deep/b.ts", "src/a.ts"))
    assert destinations(workspace, "src/a.ts") == ["unresolved"]


def test_a_folder_that_is_replaced_is_still_watched(root, watching):
    workspace, until = watching
    for name in ("first", "second", "third"):
        if name != "third":
            shutil.rmtree(root / "src")
        write_files(root, f"//- src/a.ts\nexport const {name} = 1;")
        until(lambda name=name: workspace.exported_names("src/a.ts") == [name])


def test_an_ignored_folder_is_silent_until_it_is_no_longer_ignored(root, watching):
    workspace, until = watching
    write_files(root, "//- out/new.ts\n//- src/seen.ts\n")
    assert "out/new.ts" not in until(lambda: "src/seen.ts" in workspace.paths())
    (root / ".gitignore").write_text("")
    until(lambda: "out/new.ts" in workspace.paths())
    (root / "out/new.ts").unlink()
    until(lambda: "out/new.ts" not in workspace.paths())


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse such names")
def test_goes_on_after_a_name_that_is_not_utf8(root, watching):
    workspace, until = watching
    for path in ["src/first.ts", os.fsdecode(b"caf\xe9.ts"), os.fsdecode(b"caf\xe9/a.ts"), "src/last.ts"]:
        write_files(root, f"//- {path}\n")
        until(lambda path=path: path in workspace.paths())


def test_says_so_when_the_system_refuses(root, monkeypatch):
    def refuse(*paths, **options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    failures = queue.SimpleQueue()
    running = Watcher(root, pytest.fail, failures.put)
    assert failures.get(timeout=PATIENCE).endswith("go unnoticed: OS file watch limit reached")
    running.close()


def test_catches_up_on_what_changed_before_it_started(root, monkeypatch):
    monkeypatch.setattr(watcher, "_QUIET_MILLISECONDS", 20)
    monkeypatch.setattr(watcher, "_CLOCK_MARGIN_SECONDS", 0)
    write_files(root, "//- early.ts\n")
    reports = queue.SimpleQueue()
    running = Watcher(root, reports.put, pytest.fail, since=1)
    assert "early.ts" in reports.get(timeout=PATIENCE)
    running.close()
