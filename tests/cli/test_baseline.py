"""`--write-baseline`, `--baseline`, and the baseline that `.crossguard.toml` names."""

import json
import shutil
from pathlib import Path

import pytest

from tests.cli.driver import CALL, GUARD, SAFE, SAFE_HELPER, UNSAFE, crossguard, refusal, review
from tests.scripted_model import finding, reports

FILE = "known.json"
NAMED = f'//- .crossguard.toml\nbaseline = "{FILE}"\n'
SECOND_ROUTE = (
    'app.get("/rare", async (req, res) => res.json(await findBooks(req.query.shelf)));\napp.get("/books"'
)
OTHER = """
//- other/run.ts
import express from "express";
import { exec } from "node:child_process";
express().get("/run", (req, res) => {
  exec(req.query.program);
});
"""


@pytest.fixture
def known(checkout):
    checkout.write(UNSAFE)
    review("--write-baseline", FILE, exits=0)
    return checkout


def standings(*arguments, exits):
    rows = review("--baseline", FILE, *arguments, exits=exits)["findings"]
    return sorted((*row["routes"], row["known"], row["blocks"]) for row in rows)


def paths_in_baseline():
    return [flow["path"] for flow in json.loads(Path(FILE).read_text())["flows"]]


def test_a_known_finding_is_listed_and_does_not_block(known):
    assert standings(exits=0) == [("GET /books", True, False)]
    text = crossguard("review", "--baseline", FILE).stdout
    assert "error (known): Request data reaches raw SQL in findBooks" in text
    assert "1 of them known" in text
    review(exits=1)


def test_a_baseline_of_version_1_still_opens(checkout):
    checkout.write(UNSAFE)
    shutil.copy(Path(__file__).with_name("baseline-v1.json"), FILE)
    assert standings(exits=0) == [("GET /books", True, False)]


@pytest.mark.parametrize("renamed", [(), ("books",), ("route",), ("books", "route")])
def test_it_survives_moved_lines_and_renamed_files(known, renamed):
    known.replace("src/books.ts", "  return", "\n\n\treturn")
    known.replace("src/route.ts", "const app", "// The shelves.\nconst app")
    if "books" in renamed:
        known.replace("src/route.ts", "./books", "./new-books")
    for name in renamed:
        Path(f"src/{name}.ts").rename(f"src/new-{name}.ts")
    report = review("--baseline", FILE, exits=0)
    assert ([row["known"] for row in report["findings"]], report["mended"]) == ([True], [])


def test_a_second_route_to_a_known_defect_blocks(known):
    known.replace("src/route.ts", 'app.get("/books"', SECOND_ROUTE)
    assert standings(exits=1) == [("GET /books", True, False), ("GET /rare", False, True)]


def test_a_copy_of_a_known_line_or_file_blocks(checkout):
    checkout.write(UNSAFE + OTHER)
    review("--write-baseline", FILE)
    shutil.copy("other/run.ts", "other/walk.ts")
    checkout.replace("other/run.ts", "  exec(", "  exec(req.query.program);\n  exec(")
    rows = review("--baseline", FILE, exits=1)["findings"]
    blocking = [(row["location"]["path"], row["location"]["line"]) for row in rows if row["blocks"]]
    assert blocking == [("other/run.ts", 5), ("other/walk.ts", 4)]


def test_a_flow_whose_level_has_risen_blocks_and_is_not_mended(known):
    known.replace(FILE, '"error"', '"warning"')
    assert review("--baseline", FILE, exits=1)["mended"] == []


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_mended_finding_is_reported_and_then_dropped(known, is_deleted):
    known.write(SAFE_HELPER)
    if is_deleted:
        Path("src/route.ts").unlink()
        Path("src/books.ts").write_text("export {};")
    (mended,) = review("--baseline", FILE, exits=0)["mended"]
    assert (mended["path"], mended["route"], mended["certain"]) == ("src/books.ts", "GET /books", True)
    text = crossguard("review", "--baseline", FILE).stdout
    assert "Mended\n  Request data reaches raw SQL in findBooks (src/books.ts, GET /books)\n" in text
    review("--write-baseline", FILE)
    assert paths_in_baseline() == []


def test_what_is_only_out_of_sight_is_not_called_mended(known):
    known.replace("src/route.ts", "./books", "./gone")
    assert [row["certain"] for row in review("--baseline", FILE)["mended"]] == [False]
    assert "1 mended" not in crossguard("review", "--baseline", FILE).stdout


@pytest.mark.parametrize(
    "hide",
    [
        lambda made: made.write('//- .crossguard.toml\nexclude = ["src/route.ts"]'),
        lambda made: made.replace(
            "src/books.ts", "  return", "  // crossguard-ignore sqli: staff only\n  return"
        ),
    ],
)
def test_an_excluded_or_dismissed_finding_is_not_mended_and_leaves_the_baseline(known, hide):
    hide(known)
    assert review("--baseline", FILE, exits=0)["mended"] == []
    review("--write-baseline", FILE)
    assert paths_in_baseline() == []


def test_a_run_over_some_paths_leaves_the_other_flows_alone(known):
    known.write(OTHER)
    assert review("--baseline", FILE, "other", exits=1)["mended"] == []
    for path in ("other", "src/books.ts"):
        review("--write-baseline", FILE, path, exits=0)
        assert paths_in_baseline() == ["other/run.ts", "src/books.ts"]
    review("--baseline", FILE, exits=0)


def test_a_models_finding_is_known_too_and_outlasts_a_run_without_it(checkout, model):
    checkout.write(SAFE)
    model.on_review(reports(finding("src/route.ts", CALL)))
    gate = ("--trust", "--block-on", "model", "src/route.ts")
    review(*gate, exits=1)
    review(*gate, "--write-baseline", FILE, exits=0)
    assert review("--no-model", "--write-baseline", FILE)["mended"] == []
    assert standings(*gate, exits=0) == [(True, False)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_project_file_names_it_and_any_way_of_saving_it_will_do(known, encoding, monkeypatch):
    known.write(NAMED)
    Path(FILE).write_bytes(Path(FILE).read_text().replace("\n", "\r\n").encode(encoding))
    monkeypatch.chdir("src")
    assert [row["known"] for row in review(exits=0)["findings"]] == [True]


@pytest.mark.parametrize("naming", [NAMED, ""])
@pytest.mark.parametrize("change", [("--diff", "HEAD"), ("--staged",)])
def test_a_change_cannot_set_its_own_finding_aside(checkout, naming, change):
    checkout.write(SAFE + naming)
    review("--write-baseline", FILE)
    checkout.commit()
    checkout.replace("src/books.ts", GUARD, "")
    review("--write-baseline", FILE)
    checkout.git("add", "--all")
    report = review(*change, *(() if naming else ("--baseline", FILE)), exits=1)
    assert f"This change edits the baseline {FILE}" in " ".join(report["summary"]["notes"])


@pytest.mark.parametrize("path", ["/a", "/b", "/c", "/d"])
def test_a_new_route_cannot_take_the_place_of_a_known_one_whose_file_is_renamed(known, path):
    known.commit(NAMED)
    Path("src/books.ts").rename("src/shelves.ts")
    known.replace("src/route.ts", "./books", "./shelves")
    known.replace("src/route.ts", 'app.get("/books"', SECOND_ROUTE.replace("/rare", path))
    rows = review("--diff", "HEAD", exits=1)["findings"]
    assert {(*row["routes"], row["introduced"]) for row in rows} == {
        (f"GET {path}", True),
        ("GET /books", False),
    }


def test_a_change_reads_the_baseline_of_its_base_whatever_its_name(known):
    Path(FILE).rename("[known]")
    known.commit()
    Path("[known]").unlink()
    known.write(SAFE_HELPER)
    assert len(review("--diff", "HEAD", "--baseline", "[known]")["mended"]) == 1


def test_a_baseline_that_the_base_lacks_holds_nothing_unless_it_lies_outside(checkout, tmp_path):
    checkout.commit(SAFE)
    checkout.replace("src/books.ts", GUARD, "")
    review("--write-baseline", tmp_path / FILE)
    Path(FILE).symlink_to(tmp_path / FILE)
    notes = review("--diff", "HEAD", "--baseline", FILE, exits=1)["summary"]["notes"]
    assert f"At the base of this change: There is no baseline {FILE}." in " ".join(notes)
    review("--diff", "HEAD", "--baseline", tmp_path / FILE, exits=0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"name": "shop"}', "missing required field `crossguard_baseline`"),
        ('{"crossguard_baseline": 1, "flows": [\n<<<<<<< HEAD\n', "line 2"),
        ('{"crossguard_baseline": 1, "flows": [{"path": 3}]}', "$.flows[0].path"),
        ('{"crossguard_baseline": 2}', "a later release"),
        ("[" * 100_000, "is not a baseline"),
        (" " * 2_000_001, "larger than 2000 kB"),
    ],
    ids=["other", "conflict", "field", "later", "deep", "large"],
)
def test_a_bad_baseline_is_named_sets_nothing_aside_and_is_not_overwritten(checkout, text, cause):
    checkout.write(UNSAFE + NAMED)
    Path(FILE).write_text(text)
    assert cause in refusal("review", "--baseline", FILE)
    assert cause in refusal("review", "--write-baseline", FILE)
    assert Path(FILE).read_text() == text
    result = crossguard("review")
    assert (result.exit_code, cause in result.stderr) == (1, True)


@pytest.mark.parametrize("path", ["../known.json", "{outside}", "link.json"])
def test_a_repository_cannot_name_a_baseline_outside_itself(known, path):
    outside = Path(FILE).rename(known.root.parent / FILE)
    Path("link.json").symlink_to(outside)
    Path(".crossguard.toml").write_text(f'baseline = "{path.format(outside=outside)}"')
    result = crossguard("review")
    assert (result.exit_code, "baseline" in result.stderr) == (1, True)


def test_a_change_writes_no_baseline(known):
    assert "do not go together" in refusal("review", "--diff", "HEAD", "--write-baseline", FILE)
