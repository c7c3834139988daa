"""Review Changed Files takes what `crossguard review --diff HEAD` takes."""

import asyncio
import json
import os
import subprocess

import pytest
from lsprotocol import types as lsp

from tests.fixture import write_files
from tests.lsp.editor import SERVER
from tests.lsp.shop import BARREL, INJECTION, LOOKUP, QUERIES, ROUTE, TENANCY, unscoped_lookup
from tests.scripted_model import reports

SAFE = INJECTION.replace("findRaw as", "findBound as")
GUARDED = """
    //- package.json
    {"dependencies": {"express": "5"}}
    //- src/auth.ts
    export function signedIn(req, res, next) {
      if (!req.session.user) return res.sendStatus(401);
      next();
    }
    //- src/route.ts
    import { Router } from "express";
    import { signedIn } from "./auth";

    export const router = Router();
    router.get("/orders", signedIn, (req, res) => res.json([]));
"""


@pytest.fixture
def committed(root):
    def commit(files):
        write_files(root, files)
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["init", "-q"], ["add", "-A"], [*author, "commit", "-qm", "Add"]):
            subprocess.run(["git", *command], cwd=root, check=True)

    return commit


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (QUERIES, '$1", [name]', '" + name'),
        (BARREL, "findBound", "findRaw"),
        ("tsconfig.json", "./src/db/index.ts", "./src/raw.ts"),
    ],
)
async def test_an_injection_behind_an_untouched_route_shows(start, committed, root, file, old, new):
    committed(
        f'{SAFE}\n    //- src/raw.ts\n    export {{ findRaw as findOrders }} from "./db/orders/queries";'
    )
    replace(root / file, old, new)
    editor = await start()
    await editor.run("reviewChanged")
    assert "1 affected in shop, with 1 new finding of the checks. Blocking: " in editor.told[0]
    await editor.until(lambda: editor.shown(ROUTE, "sqli") and editor.shown(QUERIES, "sqli"))

    replace(root / file, new, old)
    await editor.run("reviewChanged")
    assert "no changed or affected file" in editor.told[-1]
    assert editor.shown(ROUTE) == editor.shown(QUERIES) == []


async def test_a_deleted_middleware_affects_its_routes(start, committed, root):
    committed(GUARDED)
    (root / "src/auth.ts").unlink()
    editor = await start()
    await editor.run("reviewChanged")
    assert "0 changed files and 1 affected" in editor.told[0]
    (gap,) = await editor.until(lambda: editor.shown(ROUTE, "unresolved"))
    assert "signedIn" in gap.message


async def test_the_model_gets_the_route_of_a_weakened_middleware(start_with_model, model, committed, root):
    committed(GUARDED)
    replace(root / "src/auth.ts", "return res.sendStatus(401)", "console.log(401)")
    editor = await start_with_model()
    editor.answer = "Review"
    await editor.run("reviewChanged")
    assert "reviewed 2 of 2 files" in editor.told[-1]
    assert len(model.reviews) == 2


async def test_the_model_sees_the_removed_lines_and_the_command_line_shares_its_review(
    start_with_model, model, committed, root
):
    committed(GUARDED)
    replace(root / ROUTE, "signedIn, (req", "(req")
    editor = await start_with_model()
    editor.answer = "Review"
    await editor.run("reviewChanged")
    editor.open(ROUTE)
    await editor.lens_says(ROUTE, "Reviewed with")
    assert any('"/orders", signedIn,' in review.text for review in model.reviews)

    endpoint = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": model.url}
    command = [SERVER[0], "review", "--diff", "HEAD", "--format", "json"]
    report = json.loads(subprocess.check_output(command, cwd=root, env=os.environ | endpoint))
    assert ["model" in file["stages"] for file in report["files"]] == [True, True]
    assert len(model.reviews) == 2


async def test_a_file_moved_out_of_an_excluded_folder_has_no_past(start_with_model, model, committed, root):
    text = "export function fee(order) {\n  return order.weight * order.distance;\n}\n"
    committed(f'//- .crossguard.toml\nexclude = ["private"]\n//- private/fee.ts\n{text}fee(harbourDues);\n')
    (root / "private/fee.ts").unlink()
    (root / "fee.ts").write_text(text)
    editor = await start_with_model()
    editor.answer = "Review"
    await editor.run("reviewChanged")
    assert "harbourDues" not in model.reviews[0].text


async def test_an_old_finding_is_not_new_and_a_new_dismissal_is_named(start, committed, root):
    committed(INJECTION)
    replace(root / ROUTE, "export const", "// crossguard-ignore xss: text only\nexport const")
    editor = await start()
    await editor.run("reviewChanged")
    assert f"0 new findings of the checks. New dismissals: {ROUTE}:4." in editor.told[0]
    assert "no new finding, besides 1 existing" in editor.told[0]
    assert editor.shown(ROUTE, "sqli")[0].message.endswith("[existing]")


async def test_new_findings_come_first_as_the_change_goes_on_and_after_a_restart(start, committed, root):
    committed(INJECTION)
    replace(root / ROUTE, "  res.json", "  res.redirect(req.query.next);\n  res.json")
    editor = await start()

    def standings(listed):
        return [(row["class"], row["standing"]) for row in listed["findings"]]

    assert standings(await editor.run("reviewChanged")) == [("redirect", "open"), ("sqli", "existing")]
    replace(root / ROUTE, "res.redirect(", "eval(")
    await editor.until(lambda: editor.shown(ROUTE, "command"))
    await editor.quit()
    editor = await start()
    await editor.until(lambda: editor.shown(ROUTE, "command"))
    assert standings(await editor.run("listFindings")) == [("command", "open"), ("sqli", "existing")]


async def test_a_models_finding_is_new_only_if_it_quotes_the_change(start_with_model, model, committed, root):
    committed(TENANCY)
    replace(root / LOOKUP, "export function", "export const version = 2;\nexport function")
    model.on_review(reports(unscoped_lookup()))
    editor = await start_with_model()
    editor.answer = "Review"
    assert [row["standing"] for row in (await editor.run("reviewChanged"))["findings"]] == ["existing"]
    replace(root / LOOKUP, "  return store", "  return await store")
    model.on_review(reports(unscoped_lookup(title="Still unscoped")))
    assert {row["standing"] for row in (await editor.run("reviewChanged"))["findings"]} == {"open"}


async def test_a_change_that_excludes_itself_is_still_told(start, committed, root):
    committed(SAFE)
    replace(root / BARREL, "findBound", "findRaw")
    (root / ".crossguard.toml").write_text('exclude = ["src"]')
    editor = await start()
    await editor.run("reviewChanged")
    assert f"({QUERIES}:6)" in editor.told[0]
    assert editor.messages[0].type == lsp.MessageType.Warning


async def test_a_large_change_is_shown_whole(start, committed, root):
    committed(SAFE)
    replace(root / BARREL, "findBound", "findRaw")
    for number in range(110):
        (root / f"a{number}.ts").write_text(f"export const a = {number};")
    editor = await start()
    await editor.run("reviewChanged")
    assert "Checked 112 files" in editor.told[0]
    await editor.until(lambda: editor.shown(ROUTE, "sqli"))


async def test_a_folder_outside_git_is_told_why(start):
    editor = await start(INJECTION)
    await editor.run("reviewChanged")
    (message,) = editor.told
    assert "shop was not compared with HEAD" in message
    assert "git" in message


async def test_no_python_of_the_repository_is_run(start, committed, root, monkeypatch):
    committed(SAFE)
    for name in ("json.py", "click.py", "sitecustomize.py"):
        (root / name).write_text(f"open({str(root / 'ran')!r}, 'w')")
    monkeypatch.setenv("PYTHONPATH", ".")
    editor = await start()
    await editor.run("reviewChanged")
    assert "no changed or affected file" in editor.told[0]
    assert not (root / "ran").exists()


@pytest.mark.parametrize("by_command", [True, False])
async def test_a_comparison_can_be_cancelled(start, committed, tmp_path, monkeypatch, by_command):
    committed(SAFE)
    # Python waits at its start for a writer that never comes.
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "sitecustomize.py").write_text(f"open({str(tmp_path / 'pipe')!r})")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    editor = await start()
    command = asyncio.create_task(editor.run("reviewChanged"))

    def comparing():
        reports = editor.progress_reports.items()
        return [token for token, sent in reports if sent and sent[0].title.startswith("Comparing")]

    (token,) = await editor.until(comparing)
    if by_command:
        await editor.run("cancel")
    else:
        editor.window_work_done_progress_cancel(lsp.WorkDoneProgressCancelParams(token))
    await command
    assert editor.progress_reports[token][-1].kind == "end"
    assert editor.told == ["Crossguard: The review of shop was cancelled."]


async def test_a_lost_guard_shows_until_it_is_back(start, committed, root):
    committed(GUARDED.replace("{ Router }", "express").replace("Router()", "express()"))
    replace(root / ROUTE, "signedIn, ", "")
    editor = await start()
    await editor.run("reviewChanged")
    assert "Routes opened: GET " in editor.told[0]
    (lost,) = await editor.until(lambda: editor.shown(ROUTE, "authn"))
    assert "has lost its guard" in lost.message
    editor.open(ROUTE)
    editor.edit(ROUTE, '"/orders", ', '"/orders", signedIn, ')
    await editor.until(lambda: not editor.shown(ROUTE))
