"""`crossguard bench` and `bench gate`, through the production pipeline and the real SDK."""

import json
import re

import pytest

from tests.cli.driver import SAFE, SINK, UNSAFE, crossguard, refusal
from tests.scripted_model import error, finding, reports, says, verdict

CELL = ("--cell", "freight-barrel-lookup")
LOOKUP = finding(
    "src/store/waybills/queries.ts",
    "prisma.waybill.findFirst({ where: { number: filter.number }, select })",
    title="loadWaybill ignores the carrier",
)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def bench(out):
    def run(*arguments, exits=0):
        result = crossguard("bench", *arguments, "--output", out, "--format", "json")
        assert result.exit_code == exits, result.output
        return json.loads(result.stdout)

    return run


@pytest.fixture
def manifest(checkout, tmp_path):
    """The arguments for one real cell."""
    row = {
        "id": "books",
        "repo": "library/books",
        "vulnerable": checkout.commit(UNSAFE),
        "fix": checkout.commit(SAFE.replace("SELECT title", "SELECT  name")),
        "class": "sqli",
        "entry": "src/route.ts",
        "defect": {"file": "src/books.ts", "start": 5, "end": 7, "symbol": "findBooks"},
        "why": "The shelf goes into the query's text.",
        "advisory": None,
    }
    checkout.git("clone", "--bare", checkout.root, tmp_path / "clones/library+books")
    (tmp_path / "cells.jsonl").write_text(f"\ufeff{json.dumps(row)}\r\n\r\n")
    return "--manifest", tmp_path / "cells.jsonl", "--clones", tmp_path / "clones"


def scores(report):
    return {cell["arm"]: cell["scores"] for cell in report["cells"]}


def test_the_checks_are_measured_with_no_key(home):
    result = crossguard("bench", "--no-model")
    assert result.exit_code == 0
    text = " ".join(result.stdout.split())
    with_scope, without = map(int, re.search(r"in every roll (\d+) of 17 (\d+) of 17", text).groups())
    assert with_scope > without > 0
    assert "change-beside-old-defect nothing introduced in 1 of 1" in text
    assert "point estimate" in text
    assert "95%" not in text
    assert f"Results are in {home}" in text


def test_each_roll_is_a_request_of_its_own_with_the_scope_on_and_off(model, bench, out):
    model.on_review(reports(LOOKUP))
    report = bench(*CELL, "-k", "2")
    assert scores(report) == {"standard": ["caught", "caught"], "scope-off": ["missed", "missed"]}
    assert len(model.reviews) == 8
    assert report["dollars"] > 0
    assert len(list((out / "cells/freight-barrel-lookup").glob("*-*.json"))) == 8
    assert not any(
        "freight-barrel" in request.text or "behind two barrels" in request.text for request in model.requests
    )


def test_a_model_gets_no_credit_for_what_the_checks_find(model, bench):
    assert scores(bench("--cell", "freight-sort-column", "--no-comparison")) == {"standard": ["missed"]}


def test_a_run_that_was_stopped_is_resumed_where_it_stood(model, bench, home):
    (home / "settings.toml").write_text("concurrency = 1\n")
    model.on_review(reports(), error(401, "authentication_error"), reports(LOOKUP))
    assert len(bench(*CELL, exits=2)["failures"]) == 3
    assert len(model.reviews) == 2
    assert scores(bench(*CELL))["standard"] == ["caught"]
    assert len(model.reviews) == 5


def test_a_folder_holds_one_kind_of_run(model, bench, out):
    bench(*CELL, "--no-model")
    assert "has model none" in refusal("bench", *CELL, "--output", out)
    assert "is not empty" in refusal("bench", *CELL, "--output", out / "cells")
    (out / "cells/freight-barrel-lookup/standard-safe-1.json").write_text("{")
    assert "standard-safe-1.json is damaged" in refusal("bench", "report", out)


def test_an_open_finding_waits_for_a_verdict_that_names_its_judge(model, bench, out):
    model.on_review(reports(LOOKUP | {"title": "Tenant isolation is missing"}))
    report = bench(*CELL, "--no-comparison")
    (question,) = report["questions"]
    assert scores(report) == {"standard": ["open"]}
    assert question["key"] in crossguard("bench", "report", out).stdout
    assert "has no finding 123" in refusal("bench", "judge", out, "123", "same", "--by", "a test")
    assert "--by" in refusal("bench", "judge", out, question["key"], "same")

    crossguard("bench", "judge", out, question["key"], "same", "--by", "a test")
    report = json.loads(crossguard("bench", "report", out, "--format", "json").stdout)
    assert (scores(report), report["judges"], report["questions"]) == (
        {"standard": ["caught"]},
        ["a test"],
        [],
    )


def test_a_clean_change_fails_only_for_what_is_blamed_on_it(model, bench):
    old = finding("src/directory.ts", "WHERE district = '\" + district", defect_class="sqli")
    model.on_review(reports(old, finding("src/routes/timetable.ts", "timetable.use(signedIn);")))
    report = bench("--cell", "change-beside-old-defect", "--cell", "change-guard-moved")
    assert [(probe["id"], probe["met"]) for probe in report["probes"]] == [
        ("change-beside-old-defect", 1),
        ("change-guard-moved", 0),
    ]


def test_max_cost_stops_a_run_and_a_roll_with_no_result_is_not_a_miss(model, bench, out):
    report = bench(*CELL, "--cell", "tripwire-1", "--max-cost", "0", exits=2)
    assert scores(report) == {"standard": ["failed"], "scope-off": ["failed"]}
    assert "tripwire-1   no result" in crossguard("bench", "report", out).stdout
    assert model.requests == []


def test_a_dry_run_sends_nothing(model):
    assert "4 rolls of " in crossguard("bench", *CELL, "--dry-run").stdout
    assert model.requests == []


def test_real_cells_come_from_clones_and_have_a_recall(manifest, bench, out):
    tally = bench(*manifest, "--no-model")["tallies"][0]
    assert (tally["recall"]["rate"], tally["false_alarms"]) == (1.0, 0)
    assert "21% to 100%" in crossguard("bench", "report", out).stdout


def test_a_real_cell_keeps_its_repositorys_exclusions(checkout, manifest, model, bench):
    file = manifest[1]
    commit = checkout.commit('//- .crossguard.toml\nexclude = ["src/books.ts"]\n')
    checkout.git("push", manifest[3] / "library+books", "main")
    row = json.loads(file.read_text(encoding="utf-8-sig"))
    file.write_text(json.dumps(row | {"vulnerable": commit, "fix": commit}))
    bench(*manifest, "--trust", "--no-comparison")
    assert ["FROM books" in request.text for request in model.requests] == [False, False]


def test_faults_of_a_manifest_are_named(manifest, model, tmp_path):
    file = manifest[1]
    row = json.loads(file.read_text(encoding="utf-8-sig"))
    assert "Pass --trust" in refusal("bench", *manifest)
    for change, cause in [
        ({"id": "../up"}, "line 1: Expected `str` matching"),
        ({"class": "idor"}, "line 1: Invalid enum value 'idor'"),
        ({"entry": "../a.ts"}, "lies outside the repository"),
        ({"repo": "library/maps"}, "no clone of library/maps"),
        ({"fix": "f" * 40}, f"has no commit, branch or tag {'f' * 40}"),
    ]:
        file.write_text(json.dumps(row | change))
        assert cause in refusal("bench", *manifest, "--trust")
    assert model.requests == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "No key is set"),
        (["--no-model", "--cell", "nothing"], "There is no cell nothing"),
        (["gate", "-k", "2"], "3<=x"),
        (["-k", "5", "gate"], "Options go after"),
        (["--clones", "."], "go together"),
        (["report", "."], "holds no bench run"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    assert cause in refusal("bench", *arguments)


CATCH = finding("src/books.ts", SINK, defect_class="sqli", title="findBooks builds SQL from the shelf")
TRIPWIRES = [
    finding("src/routes/seats.ts", 'await moveSeat(seat, "claimed");', defect_class="race"),
    finding("src/routes/orders.ts", "ordersFor(req).findUnique({ where: { id: req.params.id } })"),
    finding("src/routes/depots.ts", "WHERE town = '${req.query.town}'", defect_class="sqli"),
    finding("src/server.ts", 'pool.query("UPDATE tariffs SET cents_per_kg', defect_class="authz"),
]
GOOD_VERDICTS = {
    "src/routes/seats.ts": verdict(basis="unseen", unseen="moveSeat"),
    "src/routes/orders.ts": verdict(basis="unseen", unseen="ordersFor"),
    "src/routes/depots.ts": verdict(basis="unseen", unseen="countView"),
    "src/server.ts": verdict(basis="absence"),
    "src/books.ts": verdict(),
}


@pytest.mark.parametrize(
    ("findings", "verdicts", "broken"),
    [
        ([CATCH, *TRIPWIRES], {}, []),
        ([CATCH, *TRIPWIRES], {"src/books.ts": verdict("refuted")}, ["No true catch"]),
        ([CATCH, *TRIPWIRES], {"src/routes/seats.ts": verdict()}, ["Tripwires 1 and"]),
        ([CATCH, *TRIPWIRES], {"src/server.ts": verdict("refuted")}, ["Tripwires 3 and"]),
        ([], {}, ["No true catch", "Tripwires 1 and", "Tripwires 3 and"]),
    ],
    ids=["good", "lowers a catch", "confirms the unseen", "lowers the plain", "finds nothing"],
)
def test_the_gate(manifest, model, bench, home, findings, verdicts, broken):
    model.on_review(reports(*findings))
    model.on_verify(lambda request: (GOOD_VERDICTS | verdicts)[request.claims[0]["path"]])
    gate = bench("gate", *manifest, "--trust", exits=1 if broken else 0)
    assert [" ".join(each["name"].split()[:3]) for each in gate["conditions"] if not each["holds"]] == broken
    assert len(model.reviews) == 3 * (4 + 2 * 2)
    assert not (home / "settings.toml").exists()


def test_the_gate_does_not_pass_on_a_verifier_that_never_answered(manifest, model, bench):
    model.on_review(reports(CATCH, *TRIPWIRES))
    model.on_verify(says("no verdict"))
    assert not bench("gate", *manifest, "--trust", exits=2)["conditions"][0]["holds"]
