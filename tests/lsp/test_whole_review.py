"""Review the Workspace: closed files, the list, the summary, the model's part, and a restart."""

import asyncio
import subprocess

import pytest
from lsprotocol import types as lsp

from tests.lsp.editor import SERVER
from tests.lsp.shop import BARREL, INJECTION, LOOKUP, QUERIES, ROUTE, TENANCY, unscoped_lookup
from tests.scripted_model import Gate, error, reports, says

REDIRECT = """
    //- src/away.ts
    import express from "express";
    express().get("/away", (req, res) => res.redirect(req.query.next));
"""
UNSEEN = """
    //- src/a.ts
    import { b } from "./gone"; b();
    //- src/a.test.ts
"""
MORE_FILES = "".join(
    f"    //- src/fee{n}.ts\n    export const fee = (weight) => weight * {n};\n" for n in range(6)
)


def rewrite(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def by_route(request):
    return reports(unscoped_lookup()) if "/orders/:id" in request.text else reports()


async def test_closed_files_get_their_findings_a_list_and_a_summary(start):
    editor = await start(INJECTION + REDIRECT + UNSEEN)
    listed = await editor.run("reviewWorkspace")
    assert (
        editor.shown(ROUTE, "sqli")
        and editor.shown(QUERIES, "sqli")
        and editor.shown("src/away.ts", "redirect")
    )
    assert editor.shown("src/a.ts") == []
    assert listed["summary"] == (
        "Checked 6 files of shop: 1 error, 1 warning. Not seen in full: 1 file (src/a.ts)."
        " Left out as tests, scripts or excluded: 1 file. Only the checks ran, at no cost."
    )
    assert editor.told == [f"Crossguard: {listed['summary']}"]
    rows = [
        (row["level"], row["place"], [(call["route"], call["place"]) for call in row["calls"]])
        for row in listed["findings"]
    ]
    assert rows == [
        ("error", f"{QUERIES}:6", [("GET …/orders", f"{ROUTE}:7")]),
        ("warning", "src/away.ts:2", [("GET /away", "src/away.ts:2")]),
    ]
    ((place,),) = [group["places"] for group in listed["unseen"]]
    assert (place["place"], place["names"]) == ("src/a.ts:1", "b (./gone)")
    assert await editor.run("listFindings") == listed


async def test_the_findings_follow_the_disk_with_no_file_open(start, root):
    editor = await start(INJECTION)
    await editor.run("reviewWorkspace")
    rewrite(root / BARREL, "findRaw", "findBound")
    await editor.until(lambda: not editor.shown(ROUTE) and not editor.shown(QUERIES))
    (root / "new.ts").write_text(REDIRECT.partition(".ts\n")[2])
    await editor.until(lambda: editor.shown("new.ts", "redirect"))
    (root / "new.ts").unlink()
    await editor.until(lambda: not editor.shown("new.ts"))


async def test_a_finding_stays_as_its_file_opens_and_follows_unsaved_text(start):
    editor = await start(INJECTION)
    await editor.run("reviewWorkspace")
    editor.open(QUERIES)
    await editor.lens(QUERIES)
    assert all(sent.diagnostics for sent in editor.published if sent.uri == editor.uri(QUERIES))
    editor.edit(QUERIES, "${name}", "${Number(name)}")
    await editor.until(lambda: not editor.shown(ROUTE) and not editor.shown(QUERIES))
    editor.close(QUERIES)
    await editor.until(lambda: editor.shown(ROUTE, "sqli") and editor.shown(QUERIES, "sqli"))


async def test_an_excluded_file_stays_out_and_a_dismissal_is_counted(start):
    dismissed = INJECTION.replace(
        "      res.json", "      // crossguard-ignore sqli: staff only\n      res.json"
    )
    editor = await start(f'{dismissed}{REDIRECT}    //- .crossguard.toml\n    exclude = ["away.ts"]')
    listed = await editor.run("reviewWorkspace")
    assert listed["findings"] == []
    assert (
        "no finding, besides 1 dismissed. Left out as tests, scripts or excluded: 1 file" in listed["summary"]
    )


async def test_the_baseline_makes_hints_of_known_findings_as_soon_as_it_is_written(start, root):
    editor = await start(f'{INJECTION}    //- .crossguard.toml\n    baseline = "known.json"')
    editor.open(ROUTE)
    await editor.until(
        lambda: editor.shown(ROUTE, "sqli") and "There is no baseline known.json" in str(editor.told)
    )
    command = [SERVER[0], "review", "--no-model", "--write-baseline", "known.json"]
    await asyncio.to_thread(subprocess.run, command, cwd=root, check=True, capture_output=True)
    (known,) = await editor.until(
        lambda: [row for row in editor.shown(ROUTE) if "[known error]" in row.message]
    )
    assert known.severity == lsp.DiagnosticSeverity.Hint
    (root / "new.ts").write_text(REDIRECT.partition(".ts\n")[2])
    listed = await editor.run("reviewWorkspace")
    assert [(row["level"], row["standing"]) for row in listed["findings"]] == [
        ("warning", "open"),
        ("error", "known"),
    ]
    assert "1 warning, besides 1 known." in listed["summary"]


async def test_many_notes_of_one_cause_become_one(start):
    imports = "".join(f'import {{ a{n} }} from "./gone{n}"; a{n}();\n' for n in range(9))
    editor = await start(f"//- a.ts\n{imports}")
    editor.open("a.ts")
    (note,) = await editor.checked("a.ts")
    assert note.message.startswith("Not seen: a0") and note.message.endswith("8 more like it.")
    assert [other.location.range.start.line for other in note.related_information] == list(range(1, 9))


async def test_the_results_outlast_a_restart_until_they_are_cleared(start_with_model, model):
    model.on_review(by_route)
    first = await start_with_model(TENANCY + REDIRECT)
    first.answer = "Review"
    await first.run("reviewWorkspace")
    await first.quit()
    paid = len(model.requests)

    second = await start_with_model()
    await second.until(lambda: second.shown(LOOKUP, "tenant") and second.shown("src/away.ts", "redirect"))
    assert (
        "Before the restart, claude-sonnet-5-6 reviewed 3 of 3"
        in (await second.run("listFindings"))["summary"]
    )
    assert (len(model.requests), second.questions, second.told) == (paid, [], [])
    await second.run("clearFindings")
    assert not any(second.diagnostics.values())
    await second.quit()

    third = await start_with_model()
    assert await third.run("listFindings") == {
        "summary": None,
        "running": False,
        "findings": [],
        "unseen": [],
    }


@pytest.mark.parametrize("answer", ["Checks Only", None])
async def test_nothing_is_sent_unless_the_estimate_is_accepted(start_with_model, model, answer):
    editor = await start_with_model(f"{INJECTION}    //- src/a.test.ts\n    run();")
    editor.answer = answer
    listed = await editor.run("reviewWorkspace")
    (question,) = editor.questions
    assert "Shall claude-sonnet-5-6 review 2 files, for about $0." in question
    assert (model.requests, len(listed["findings"])) == ([], 1)
    assert listed["summary"].endswith("Only the checks ran, at no cost.")


async def test_accepting_the_estimate_is_no_consent(start_with_model, model):
    editor = await start_with_model(TENANCY + MORE_FILES, has_consent=False)
    editor.answer = "Review"
    listed = await editor.run("reviewWorkspace")
    assert (model.requests, len(editor.questions)) == ([], 2)
    assert [(group["cause"], len(group["places"])) for group in listed["unseen"]] == [
        ("Not reviewed by the model. There is no consent to send code.", 8)
    ]


async def test_the_model_reviews_each_file_once_and_the_summary_has_the_cost(start_with_model, model):
    model.on_review(by_route)
    editor = await start_with_model(TENANCY + MORE_FILES)
    editor.answer = "Review"
    listed = await editor.run("reviewWorkspace")
    assert [row["place"] for row in listed["findings"]] == [f"{LOOKUP}:4"]
    assert "reviewed 8 of 8 files, 0 of them from the cache, for $0." in listed["summary"]
    assert "$0.00." not in listed["summary"]
    again = await editor.run("reviewWorkspace")
    assert (len(model.reviews), len(editor.questions), again["findings"]) == (8, 1, listed["findings"])
    assert again["summary"].endswith("8 of them from the cache, for $0.00.")


async def test_a_halt_ends_the_review_and_the_rest_is_listed_once(start_with_model, model):
    model.on_review(error(401, "authentication_error"))
    editor = await start_with_model(TENANCY + MORE_FILES, concurrency=1)
    editor.answer = "Review"
    listed = await editor.run("reviewWorkspace")
    assert "Not seen in full: 8 files" in listed["summary"] and "reviewed 0 of 8 files" in listed["summary"]
    assert [len(group["places"]) for group in listed["unseen"]] == [1, 7]
    assert len(model.requests) == 1 and "/orders/:id" in model.requests[0].text
    assert len(editor.told) == 2


async def test_files_that_fail_one_by_one_are_listed_and_get_no_note_each(start_with_model, model):
    model.on_review(says("no JSON"))
    editor = await start_with_model(TENANCY + MORE_FILES)
    editor.answer = "Review"
    listed = await editor.run("reviewWorkspace")
    assert [len(group["places"]) for group in listed["unseen"]] == [8]
    assert (any(editor.diagnostics.values()), len(editor.told)) == (False, 1)


async def test_what_a_later_save_finds_stays_once_its_file_is_closed(start_with_model, model):
    model.on_review(by_route)
    editor = await start_with_model(TENANCY)
    await editor.run("reviewWorkspace")
    editor.open(ROUTE)
    editor.save(ROUTE)
    await editor.until(lambda: editor.shown(LOOKUP, "tenant"))
    editor.close(ROUTE)
    assert [row["class"] for row in (await editor.run("listFindings"))["findings"]] == ["tenant"]


@pytest.mark.parametrize("by_command", [True, False])
async def test_cancelling_keeps_the_checks_and_says_what_was_left(start_with_model, model, by_command):
    model.on_review(gate := Gate(reports()))
    editor = await start_with_model(INJECTION + MORE_FILES, concurrency=1)
    editor.answer = "Review"
    command = asyncio.create_task(editor.run("reviewWorkspace"))
    await asyncio.to_thread(gate.reached.wait)

    def reviewing():
        return [
            token
            for token, sent in editor.progress_reports.items()
            if sent and sent[0].title == "Reviewing shop"
        ]

    (token,) = await editor.until(reviewing)
    if by_command:
        await editor.run("cancel")
    else:
        editor.window_work_done_progress_cancel(lsp.WorkDoneProgressCancelParams(token))
    listed = await command
    gate.open()
    assert (
        "The review of shop was cancelled. Checked 10 files of shop: 1 error. Not seen in full: 8"
        in editor.told[-1]
    )
    assert [group["cause"] for group in listed["unseen"]] == ["Not reviewed by the model. It was cancelled."]
    assert (len(model.reviews), editor.progress_reports[token][-1].kind) == (1, "end")


async def test_without_a_review_the_list_holds_what_the_open_files_show(start):
    editor = await start(INJECTION + REDIRECT)
    editor.open(QUERIES)
    await editor.until(lambda: editor.shown(QUERIES, "sqli"))
    listed = await editor.run("listFindings")
    assert (listed["summary"], [row["class"] for row in listed["findings"]]) == (None, ["sqli"])
