"""What must not be run again, and what a store may hold and cost."""

import os
import zlib
from contextlib import contextmanager
from dataclasses import replace

import pytest

from crossguard.cache.store import Store
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.analysis import Analysis, Effort
from crossguard.review.engine import Engine
from crossguard.review.libraries.catalogue import built_in
from crossguard.review.store import forks
from crossguard.review.store.recorder import Recorder
from tests.fixture import write_files
from tests.store.application import APPLICATION, DictStore, fresh_map, map_of

NOTHING = Effort(start_ups=0, rows=0)


@contextmanager
def analysing(root, store=None, checkpoint=lambda: None):
    with Workspace(root) as workspace:
        workspace.index()
        yield workspace, Analysis(workspace, built_in(), checkpoint, store)


def edit(root, path, old, new):
    text = (root / path).read_text()
    assert old in text
    (root / path).write_text(text.replace(old, new))


def effort_from(root, store):
    with analysing(root, store) as (_, analysis):
        assert map_of(analysis) == fresh_map(root)
        return analysis.effort


def refusing(test):
    return f'app.get("/a", (req, res) => {{ if ({test}) return res.sendStatus(403); res.end(); }})'


@pytest.fixture
def root(tmp_path):
    write_files(tmp_path / "shop", APPLICATION)
    return tmp_path / "shop"


@pytest.fixture
def forking(monkeypatch):
    monkeypatch.setattr(forks, "process_count", lambda jobs: min(jobs, 3))


EDITS = {
    "moved lines": ("lib/orders.ts", "import", "\n\nconst added = 1;\nimport", 0),
    "a comment": ("lib/auth.ts", "  next();", f"  // {'Goes on. ' * 100}\n  next();", 0),
    "reformatting": ("lib/auth.ts", "(req, res, next)", "(\n  req,\n  res,\n  next,\n)", 0),
    "a comment in start-up code": ("server.ts", "app.use(logged);", "/* First. */ app.use(logged)", 0),
    "a function that nothing calls": ("lib/orders.ts", "value + 1", "value + 2", 0),
    "a helper of one route": ("lib/orders.ts", "+ sort", "+ Number(sort)", 1),
    "a helper of two routes": ("lib/orders.ts", "${id}", "${Number(id)}", 2),
    "an inline handler": ("routes/orders.ts", "req.query.sort", '"id"', 1),
    "an injected service": ("api/disk.ts", "+ name", "+ Number(name)", 1),
    "a presumed handler": ("loose/handlers.ts", "req.query.next", '"/"', 1),
}


@pytest.mark.parametrize(("path", "old", "new", "rows"), EDITS.values(), ids=EDITS)
def test_an_edit_runs_only_the_routes_that_reach_it(root, path, old, new, rows):
    with analysing(root, store := DictStore()) as (workspace, analysis):
        analysis.rows()
        before, analysis.effort = DictStore(store), Effort()
        edit(root, path, old, new)
        workspace.refresh([path])
        assert map_of(analysis) == fresh_map(root)
        assert analysis.effort == Effort(start_ups=0, rows=rows)
    assert effort_from(root, before) == Effort(start_ups=min(rows, 1), rows=rows)


def test_a_new_route_leaves_the_rows_of_others_standing(root):
    effort_from(root, store := DictStore())
    write_files(root, "//- app/api/new/route.ts\nexport const POST = (request) => fetch(request.url);\n")
    assert effort_from(root, store) == Effort(start_ups=1, rows=1)


REGISTRATIONS = {
    "in a module": ("routes/orders.ts", 'requireRole("admin"), ', "", 3),
    "in CommonJS": ("routes/refunds.js", '"/",', '"/new",', 1),
}


@pytest.mark.parametrize(("path", "old", "new", "rows"), REGISTRATIONS.values(), ids=REGISTRATIONS)
def test_an_edited_router_leaves_the_rows_of_other_routers_standing(root, path, old, new, rows):
    """The module has two routes, and a wrapper whose inner function looks like a handler."""
    effort_from(root, store := DictStore())
    edit(root, path, old, new)
    assert effort_from(root, store) == Effort(start_ups=1, rows=rows)


REACHING_OUT = {
    "it becomes middleware": ("= refunds;", "= (req, res) => eval(req.query.code);"),
    "it changes what others read": ("module.", 'require("../lib/shell").settings.prefix = "dig "; module.'),
}


@pytest.mark.parametrize(("old", "new"), REACHING_OUT.values(), ids=REACHING_OUT)
def test_a_router_that_does_more_than_route_is_noticed(root, old, new):
    effort_from(root, store := DictStore())
    edit(root, "routes/refunds.js", old, new)
    assert effort_from(root, store).rows > 1


def test_a_second_checkout_parses_no_body_and_runs_nothing(root, tmp_path):
    effort_from(root, store := DictStore())
    write_files(tmp_path / "other", APPLICATION)
    with analysing(tmp_path / "other", store) as (workspace, analysis):
        parses = workspace.parse_count
        assert map_of(analysis) == fresh_map(root)
        assert (workspace.parse_count, analysis.effort) == (parses, NOTHING)
    edit(tmp_path / "other", "lib/orders.ts", "value + 1", "value + 2")
    assert effort_from(tmp_path / "other", store) == NOTHING


def test_a_change_takes_its_base_from_the_store(root):
    effort_from(root, store := DictStore())
    base, expected = Source("server.ts", (root / "server.ts").read_bytes()), fresh_map(root)
    edit(root, "server.ts", "app.use(authenticate);", "")
    effort_from(root, store)
    with analysing(root, store) as (workspace, analysis):
        workspace.overlay("server.ts", base)
        assert (map_of(analysis), analysis.effort) == (expected, NOTHING)


def test_a_change_takes_its_head_from_the_store_though_its_base_was_run(root):
    base = Source("server.ts", (root / "server.ts").read_bytes())
    edit(root, "server.ts", "app.use(authenticate);", "")
    effort_from(root, store := DictStore())
    with analysing(root, store) as (workspace, analysis):
        workspace.overlay("server.ts", base)
        analysis.rows()
        spent = replace(analysis.effort)
        workspace.overlay("server.ts", Source("server.ts", (root / "server.ts").read_bytes()))
        assert (map_of(analysis), analysis.effort) == (fresh_map(root), spent)


@pytest.mark.parametrize(
    "damage", [lambda value: value[:-9], lambda _: b"\xff", lambda _: zlib.compress(b"\x90")]
)
def test_a_damaged_store_costs_only_time(root, damage):
    cold = effort_from(root, store := DictStore())
    assert effort_from(root, DictStore({key: damage(value) for key, value in store.items()})) == cold


def test_a_store_that_is_full_or_cannot_be_written_costs_only_time(root, tmp_path):
    (tmp_path / "file").write_text("in the way")
    for store in (Store(tmp_path / "small", 100), Store(tmp_path / "file" / "cache", 10**9)):
        with store:
            assert effort_from(root, store) == effort_from(root, store) != NOTHING


@pytest.mark.parametrize(
    "code",
    [
        'app.get("/hooks/SECRET", (req, res) => res.end())',
        refusing('req.user.tag !== "SECRET"'),
        refusing('"hunter22" !== req.user.password'),
        'const ADMIN_PASSWORD = "hunter22";' + refusing("req.user.pin !== ADMIN_PASSWORD"),
        'const EXPECTED = "hunter22";' + refusing("req.user.password !== EXPECTED"),
    ],
)
def test_no_secret_is_stored(root, code):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    edit(root, "server.ts", "app.listen", code.replace("SECRET", token) + ";\napp.listen")
    secret = token if "SECRET" in code else "hunter22"
    assert secret in repr(fresh_map(root))
    cold = effort_from(root, store := DictStore())
    stored = zlib.decompress(max(store.values(), key=len))
    assert b"/health" in stored
    assert secret.encode() not in stored
    assert 0 < effort_from(root, store).rows < cold.rows


def test_an_interrupted_map_keeps_its_finished_rows(root):
    def checkpoint():
        if analysis.effort.rows == 4 and not stops:
            stops.append(True)
            raise KeyboardInterrupt

    stops = []
    with analysing(root, checkpoint=checkpoint) as (_, analysis):
        with pytest.raises(KeyboardInterrupt):
            analysis.rows()
        assert map_of(analysis) == fresh_map(root)
        assert analysis.effort == effort_from(root, None)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.usefixtures("forking")
class TestForks:
    @pytest.fixture(autouse=True)
    def _leave_the_work_to_forks(self, monkeypatch):
        share = forks._share
        monkeypatch.setattr(
            forks, "_share", lambda taken, n, count: share(taken, n, count) if n else iter(())
        )

    def test_their_rows_are_kept_with_what_they_read(self, root):
        effort_from(root, store := DictStore())
        assert effort_from(root, store) == NOTHING
        edit(root, "lib/orders.ts", "${id}", "${Number(id)}")
        assert effort_from(root, store).rows == 2

    def test_the_routes_of_a_lost_one_are_run_here(self, root, monkeypatch):
        parent, result = os.getpid(), Recorder.result
        monkeypatch.setattr(
            Recorder, "result", lambda *a: result(*a) if os.getpid() == parent else os._exit(9)
        )
        assert effort_from(root, None).rows >= len(fresh_map(root)[0])


def test_a_row_does_not_depend_on_the_routes_run_before_it(tmp_path):
    write_files(
        tmp_path,
        """
        //- server.ts
        import express from "express";
        import { hooks } from "./hooks";
        import { name } from "./plugin";
        const app = express();
        app.get("/first", (req, res) => res.send(name));
        app.get("/second", (req, res) => res.send(hooks.render(req.query.text)));
        //- hooks.ts
        export const hooks = { render: (text) => "nothing" };
        //- plugin.ts
        import { hooks } from "./hooks";
        hooks.render = (text) => text;
        export const name = "plugin";
        """,
    )
    with analysing(tmp_path) as (workspace, _):
        forward, backward = (Engine(workspace, built_in(), lambda: None) for _ in range(2))
        rows = [forward.row(route) for route in forward.routes]
        assert len(rows) == 2
        assert rows[::-1] == [backward.row(route) for route in backward.routes[::-1]]
