"""Odd code where the checks run on it. A regression here tends to show as a test that never ends."""

import json
import os

import pytest

from tests.cli.driver import crossguard, review
from tests.whole.odd_code import FOLLOWED, PAST_A_LIMIT, nested, repeated, route, workspace

IMPORTER = route("const value = pass(given);", "import { pass } from './odd';")


def reviewed(*paths):
    """Each file's status and classes of findings, and all that was said of its coverage."""
    report = review("--no-model", *paths)
    outcomes = {
        file["path"]: (
            file["status"],
            [each["class"] for each in report["findings"] if each["target"] == file["path"]],
        )
        for file in report["files"]
    }
    return outcomes, json.dumps(report["files"])


@pytest.mark.parametrize("code", FOLLOWED.values(), ids=FOLLOWED)
def test_a_flow_is_found_past_odd_code(checkout, code):
    checkout.write(workspace(odd=route(code)))
    assert reviewed("odd.ts")[0] == {"odd.ts": ("complete", ["sqli"])}


@pytest.mark.parametrize(("code", "limit"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_a_limit_is_named_to_the_file_and_its_importer_and_others_are_served(checkout, code, limit):
    helper = f"export function pass(given) {{ {code} return value; }}"
    checkout.write(workspace(own=route(code), odd=helper, importer=IMPORTER, plain=route()))
    for path in ("own.ts", "importer.ts"):
        outcomes, said = reviewed(path, "plain.ts")
        assert outcomes[path][0] in ("degraded", "skipped")
        assert limit in said
        assert outcomes["plain.ts"] == ("complete", ["sqli"])
    assert crossguard("scope", "importer.ts").exit_code == 0
    assert "odd.ts" in crossguard("graph").stdout


@pytest.mark.parametrize(
    "chain",
    [
        "const f0 = (x) => x;" + repeated("const f@ = f#;", 200) + "export const pass = f200;",
        "class C0 { m(x) { return x; } }"
        + repeated("class C@ extends C# {}", 200)
        + "export const pass = (x) => new C200().m(x);",
    ],
    ids=["aliases", "classes"],
)
def test_a_long_chain_is_followed(checkout, chain):
    checkout.write(workspace(odd=chain, importer=IMPORTER))
    assert reviewed("importer.ts")[0] == {"importer.ts": ("complete", ["sqli"])}


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: os.symlink(path, path)], ids=["a FIFO", "a loop"])
def test_an_import_of_what_is_no_file(checkout, make):
    checkout.write(workspace(importer=IMPORTER))
    make("odd.ts")
    outcomes, said = reviewed("importer.ts")
    assert outcomes == {"importer.ts": ("degraded", ["sqli"])}
    assert "regular, readable file" in said


def test_a_folder_that_may_not_be_listed_is_named(checkout, monkeypatch):
    """The refusal is staged, since permissions do not bind a test that runs as root."""
    checkout.write(workspace(**{"plain": "", "closed/route": route()}))
    scan = os.scandir
    monkeypatch.setattr(
        os, "scandir", lambda path: _refuse() if str(path).endswith("/closed") else scan(path)
    )
    assert "closed was not read: it is a folder that may not be listed" in crossguard("graph").stderr
    report = review("--no-model", "--strict", exits=3)
    assert {file["path"]: file["status"] for file in report["files"]}["closed"] == "skipped"


def _refuse():
    raise PermissionError


async def test_the_deepest_stack_does_not_end_the_server(start):
    """The analysis has a thread of its own, whose stack must hold what the recursion limit allows."""
    step = f"function f@(x) {{ return {nested('g ? ', 'f#(x)', ' : 1', 240)}; }}"
    deep = route("const value = f38(given);", repeated(step, 38))
    editor = await start(workspace(deep=deep, plain=route()))
    editor.open("deep.ts")
    assert any("nested too deep" in each.message for each in await editor.checked("deep.ts"))
    editor.open("plain.ts")
    assert [each.code for each in await editor.checked("plain.ts")] == ["sqli"]


def test_a_chain_of_too_many_wrappers_is_not_complete(checkout):
    chain = "const wrap = (f) => (x) => f(x); const f0 = (x) => x;" + repeated("const f@ = wrap(f#);", 100)
    checkout.write(workspace(odd=chain + "export const pass = f100;", importer=IMPORTER))
    outcomes, said = reviewed("importer.ts")
    assert outcomes["importer.ts"][0] == "degraded" and "did not finish" in said
