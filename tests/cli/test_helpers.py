"""Naming a helper, or running in its folder, shows the findings that lie in it."""

import json

import pytest

from tests.cli.driver import UNSAFE, crossguard, review

LAYERED = UNSAFE.replace("src/books.ts", "src/db/books.ts").replace('"./books"', '"./db/books"')


def rows(report):
    return [(row["target"], row["location"]["path"]) for row in report["findings"]]


@pytest.mark.parametrize(
    "paths",
    [["src/db/books.ts"], ["src/db"], ["src/db/books.ts", "src/route.ts"], ["src/db", "src"], ["."]],
)
def test_a_helper_shows_its_defect_once(checkout, paths):
    checkout.write(LAYERED)
    assert rows(review(*paths, exits=1)) == [("src/route.ts", "src/db/books.ts")]
    assert (
        len(json.loads(crossguard("review", "--format", "sarif", *paths).stdout)["runs"][0]["results"]) == 1
    )


def test_a_run_in_the_helpers_folder_shows_it_too(checkout, monkeypatch):
    checkout.write(LAYERED)
    monkeypatch.chdir("src/db")
    text = crossguard("review").stdout
    assert "--> src/route.ts:6" in text and "--> src/db/books.ts:6" in text


def test_the_callers_other_defects_are_left_out(checkout):
    checkout.write(LAYERED)
    checkout.replace("src/route.ts", "  res.json", "  eval(req.query.code);\n  res.json")
    report = review("src/db", exits=1)
    assert rows(report) == [("src/route.ts", "src/db/books.ts")]
    assert [file["path"] for file in report["files"]] == ["src/db/books.ts"]


def test_a_dismissal_in_the_helper_is_seen_to_be_used(checkout):
    checkout.write(LAYERED.replace("  return", "  // crossguard-ignore sqli: only numbers\n  return"))
    report = review("src/db", exits=0)
    assert [row["dismissal"] for row in report["findings"]] == ["only numbers"]
    assert report["files"][0]["unused_dismissals"] == []


def test_a_handler_is_not_reported_again_for_the_file_that_mounts_it(checkout):
    checkout.write("""
        //- handler.ts
        export const handler = (req, res) => res.json(eval(req.query.code));
        //- app.ts
        import express from "express";
        import { handler } from "./handler";
        express().get("/", handler);
    """)
    assert rows(review("handler.ts", exits=1)) == [("handler.ts", "handler.ts")]


def test_a_caller_whose_checks_did_not_finish_degrades_the_helper(checkout):
    chain = "".join(f"function f{n}(x) {{ return f{n + 1}(x); }}\n" for n in range(200))
    checkout.write(LAYERED)
    checkout.replace("src/route.ts", "await findBooks", "await f0")
    checkout.replace(
        "src/route.ts", "const app", chain + "function f200(x) { return findBooks(x); }\nconst app"
    )
    report = review("--strict", "src/db")
    assert report["summary"]["exit_code"] in (1, 3)
    assert report["findings"] or "src/route.ts" in " ".join(report["files"][0]["problems"])


def test_callers_cost_no_model_review(checkout, model):
    checkout.write(LAYERED)
    report = review("--trust", "src/db", exits=1)
    assert [file["path"] for file in report["files"] if "model" in file["stages"]] == ["src/db/books.ts"]
