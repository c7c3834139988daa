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


@pytest.mark.parametrize("error", [OSError, RuntimeError])
def test_says_so_when_the_system_refuses(root, monkeypatch, error):
    def refuse(*paths, **options):
        raise error("OS file watch limit reached")

    monkeypatch.setattr(watcher, "_QUIET_MILLISECONDS", 20)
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


@pytest.mark.parametrize("way", ["moved back", "made anew", "swapped"])
def test_goes_on_after_the_root_was_away(root, watching, way):
    workspace, until = watching
    write_files(root, "//- src/seen.ts\n")
    until(lambda: "src/seen.ts" in workspace.paths())
    away = root.rename(root.with_name("away"))
    if way != "swapped":
        until(lambda: not workspace.paths())
    if way == "moved back":
        away.rename(root)
    for name in ("first", "second"):
        write_files(root, f"//- src/a.ts\nexport const {name} = 1;")
        until(lambda name=name: workspace.exported_names("src/a.ts") == [name])


@pytest.mark.parametrize("words", ["Unable to decode path", "any other words"])
def test_a_watch_that_breaks_off_is_renewed(root, monkeypatch, words):
    def break_off(*paths, **options):
        monkeypatch.setattr(watchfiles, "watch", watch)
        raise RuntimeError(words)

    watch, reports = watchfiles.watch, queue.SimpleQueue()
    monkeypatch.setattr(watcher, "_QUIET_MILLISECONDS", 20)
    monkeypatch.setattr(watchfiles, "watch", break_off)
    write_files(root, "//- a.ts\n")
    running = Watcher(root, reports.put, reports.put)
    assert "a.ts" in list(reports.get(timeout=PATIENCE))
    running.close()


def test_polls_where_the_library_chooses_to(root, monkeypatch):
    def start(paths, is_debugging, is_polling, *others):
        choices.put(is_polling)
        return notifier(paths, is_debugging, is_polling, *others)

    notifier, choices = watchfiles.main.RustNotify, queue.SimpleQueue()
    monkeypatch.setenv("WATCHFILES_FORCE_POLLING", "true")
    monkeypatch.setattr(watchfiles.main, "RustNotify", start)
    running = Watcher(root, len, pytest.fail)
    assert choices.get(timeout=PATIENCE) is True
    running.close()
