"""Each file past a limit gets a clear answer, and the others are still served."""

import os
import signal
import subprocess
import sys

import pytest

from crossguard.resolver import workers
from crossguard.resolver.limits import BARREL_DEPTH, FILE_BYTES
from crossguard.resolver.source import Obstacle, Source
from crossguard.resolver.workspace import Workspace
from tests.fixture import write_files
from tests.resolver.expectations import destinations, whereabouts

OTHERS = '//- main.ts\nimport { x } from "./x";\nimport { y } from "./y";\n//- y.ts\nexport const y = 1;\n'


def assert_others_are_served(workspace):
    assert whereabouts(workspace.imports("main.ts")[1].names["y"]) == "y.ts:1"
    assert workspace.parsed("y.ts").body.module


@pytest.mark.parametrize(
    ("code", "detail"),
    [
        ("var a=1;" * (FILE_BYTES // 8 + 1), "larger than 2 MB"),
        ("/* " * 100_000, "takes more than 2 seconds"),
    ],
    ids=["a huge bundle", "comment openers"],
)
def test_a_file_that_is_not_read(root, indexed, code, detail):
    (root / "x.ts").write_text(code)
    workspace = indexed(OTHERS)
    assert workspace.obstacle("x.ts") == workspace.parsed("x.ts")
    assert workspace.obstacle("x.ts").obstacle is Obstacle.LIMIT
    assert detail in workspace.imports("main.ts")[0].names["x"].departures[0].resolution.reason
    assert_others_are_served(workspace)


def test_a_minified_bundle_within_the_limit_is_read(root, indexed):
    (root / "x.ts").write_text(
        "".join(f"function f{n}(a){{return a?[{n}]:0}}" for n in range(5_000)) + "export{f7 as x}"
    )
    workspace = indexed(OTHERS)
    assert whereabouts(workspace.lookup("x.ts", "x")) == "x.ts:1"
    assert workspace.parsed("x.ts").body.hidden == []


@pytest.mark.parametrize(
    "code",
    [
        "const a = " + "[" * 10_000 + "]" * 10_000,
        "const a = " + "f(" * 10_000 + ")" * 10_000,
        "{" * 10_000 + "}" * 10_000,
        "const " + "[" * 10_000 + "a" + "]" * 10_000 + " = b",
        "type A = " + "B<" * 10_000 + "C" + ">" * 10_000,
        "module.exports = " + "{...(" * 5_000 + "a" + ")}" * 5_000,
    ],
    ids=["arrays", "calls", "blocks", "patterns", "types", "spreads"],
)
def test_deep_nesting_leaves_the_exports_readable(root, indexed, code):
    (root / "x.ts").write_text(f"export const x = 1;\n{code}")
    workspace = indexed(OTHERS)
    assert whereabouts(workspace.lookup("x.ts", "x")) == "x.ts:1"
    assert "nested" in workspace.parsed("x.ts").detail
    assert_others_are_served(workspace)


@pytest.mark.parametrize("clause", ["*", "{ x }"])
def test_a_chain_of_barrels(root, indexed, clause):
    length = 5_000
    for number in range(length):
        (root / f"b{number}.ts").write_text(f'export {clause} from "./b{number + 1}";')
    workspace = indexed(f"{OTHERS}//- b{length}.ts\nexport const x = 1;\n")
    (departure,) = workspace.lookup("b0.ts", "x").departures
    assert f"more than {BARREL_DEPTH} files" in departure.resolution.reason
    assert whereabouts(workspace.lookup(f"b{length - BARREL_DEPTH}.ts", "x")) == f"b{length}.ts:1"
    assert workspace.users(f"b{length}.ts", "x") == []
    assert_others_are_served(workspace)


def test_barrels_that_all_export_each_other(indexed):
    stars = "".join(f'export * from "./b{number}";\n' for number in range(40))
    workspace = indexed("".join(f"//- b{number}.ts\n{stars}" for number in range(40)) + "export const x = 1;")
    assert whereabouts(workspace.lookup("b0.ts", "x")) == "b39.ts:41"
    assert whereabouts(workspace.lookup("b0.ts", "y")) == "absent"


def test_a_fifo_is_never_waited_for(root, indexed):
    for name in ("x.ts", "tsconfig.json", "package.json", ".gitignore"):
        os.mkfifo(root / name)
    workspace = indexed(OTHERS)
    assert workspace.resolve("main.ts", "./x").reason == "x.ts cannot be read: it is not a regular file"
    assert workspace.parsed("x.ts").detail == "it is not a regular file"
    assert_others_are_served(workspace)


def test_a_file_that_turns_into_a_fifo_after_it_was_listed(root):
    write_files(root, "//- x.ts\n")
    with Workspace(root) as workspace:
        assert workspace.paths() == ("x.ts",)
        (root / "x.ts").unlink()
        os.mkfifo(root / "x.ts")
        assert workspace.obstacle("x.ts").detail == "it is not a regular file"


def test_symbolic_links_in_a_loop(root, indexed):
    (root / "x.ts").symlink_to("back.ts")
    (root / "back.ts").symlink_to("x.ts")
    (root / "again").symlink_to(".")
    workspace = indexed(OTHERS)
    assert workspace.paths() == ("main.ts", "y.ts")
    assert "its symbolic links form a loop" in workspace.resolve("main.ts", "./x").reason
    assert workspace.resolve("main.ts", "./again/again/y").path == "y.ts"
    assert_others_are_served(workspace)


@pytest.mark.parametrize("name", ["tsconfig.json", "package.json", "pnpm-workspace.yaml"])
def test_a_config_nested_too_deeply(root, indexed, name):
    (root / name).write_text("[" * 10_000 + "]" * 10_000)
    workspace = indexed(OTHERS)
    assert name in workspace.problems()[0]
    assert_others_are_served(workspace)


def test_a_chain_of_configs(root, indexed):
    for number in range(1_000):
        (root / f"c{number}.json").write_text(f'{{ "extends": ["./c{number + 1}", "./c{number + 1}"] }}')
    workspace = indexed(OTHERS + '//- tsconfig.json\n{ "extends": "./c0" }')
    assert "too deep" in workspace.problems()[0]
    assert_others_are_served(workspace)


@pytest.fixture
def started(monkeypatch):
    """The worker processes that this test has started."""
    workers.stop_spare_workers()
    processes, start = [], workers.start_process
    monkeypatch.setattr(workers, "start_process", lambda nice: processes.append(start(nice)) or processes[-1])
    return processes


def test_a_worker_killed_while_idle_is_replaced(indexed, started):
    workspace = indexed(OTHERS)
    started[0].kill()
    started[0].wait()
    assert_others_are_served(workspace)
    assert len(started) == 2


def test_workers_killed_while_indexing_lose_no_file(root, started):
    write_files(root, "//- hub.ts\n" + "".join(f'//- m{n}.ts\nimport "./hub";\n' for n in range(200)))
    with Workspace(root) as workspace:
        while not started:
            workspace.index(0)
        started[0].kill()
        workspace.index()
        assert started[0].wait() == -signal.SIGKILL
        assert len(workspace.importers("hub.ts")) == 200


def test_a_file_is_tried_again_once_workers_can_start(root, monkeypatch):
    write_files(root, OTHERS)
    workers.stop_spare_workers()
    with Workspace(root) as workspace:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "executable", str(root / "gone"))
            assert "the parser could not be run" in workspace.obstacle("main.ts").detail
        workspace.overlay("main.ts", Source.from_text("main.ts", 'import "./y";'))
        assert destinations(workspace, "main.ts") == ["y.ts"]


def test_no_worker_outlives_its_parent(root):
    write_files(root, OTHERS)
    # The worker inherits the output pipe as its error stream, so the pipe closes only when both have ended.
    program = """if True:
        import os, pathlib, subprocess, sys
        from crossguard.resolver.workspace import Workspace
        subprocess.DEVNULL = sys.stdout.fileno()
        print(Workspace(pathlib.Path(sys.argv[1])).exported_names("y.ts"), flush=True)
        os._exit(0)
    """
    assert subprocess.check_output([sys.executable, "-c", program, root], timeout=60) == b"['y']\n"
