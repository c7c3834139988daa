from dataclasses import replace

import pytest

from crossguard.resolver.source import Source
from crossguard.review.findings import Reliability, Severity
from crossguard.review.judged_map import JudgedMap
from crossguard.review.pipeline import conclude
from crossguard.review.project import Project
from crossguard.review.report import Outcome
from tests.fixture import inspecting, split_files

FIXTURE = """
    //- route.ts
    import { calculate } from "./calculator";
    export default (req, res) => res.json(calculate(req.query.formula));
    //- calculator.ts
    export const calculate = (formula) => eval(formula);
"""
FILES = split_files(FIXTURE)


def edit(inspector, path, text):
    inspector.workspace.overlay(path, Source(path, text.encode()))


def review(inspector, model=None):
    return conclude(inspector.inspect("route.ts"), model)


@pytest.fixture
def inspector(tmp_path):
    with inspecting(tmp_path, FIXTURE) as inspector:
        yield inspector


def test_a_report_says_which_stages_ran(inspector):
    report = review(inspector)
    assert (report.status, report.stages, len(report.findings)) == ("complete", ("scope", "checks"), 1)


def test_a_failed_model_leaves_the_checks_findings(inspector):
    report = review(inspector, Outcome(problems=("It refused.",), has_failed=True))
    assert (report.status, report.problems, len(report.findings)) == ("error", ("It refused.",), 1)


def test_a_check_that_fails_degrades_that_file_alone(inspector, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(JudgedMap, "findings", lambda *_: {}["missing"])
        report = review(inspector)
    assert (report.status, report.stages) == ("degraded", ("scope",))
    assert "did not finish" in report.problems[0]
    assert review(inspector).status == "complete"


def test_an_excluded_file_is_skipped_with_the_reason(tmp_path):
    with inspecting(tmp_path, FIXTURE, Project(exclude=("route.*",))) as inspector:
        report = review(inspector)
    assert report.status == "skipped" and "excluded" in report.problems[0]


@pytest.mark.parametrize(
    ("path", "old", "new"), [("route.ts", "req.query.formula", '"1"'), ("calculator.ts", "eval", "Number")]
)
def test_nothing_remembered_outlives_an_edit_that_it_depends_on(inspector, path, old, new):
    assert review(inspector).findings
    edit(inspector, path, FILES[path].replace(old, new))
    assert not review(inspector).findings
    edit(inspector, path, FILES[path])
    assert review(inspector).findings


def test_an_id_survives_layout_but_not_a_change_of_the_flagged_code(inspector):
    def id_with(text):
        edit(inspector, "calculator.ts", text)
        return review(inspector).findings[0].id

    text = FILES["calculator.ts"]
    assert id_with(text) == id_with("\n\n" + text.replace("eval(", "eval(\n  "))
    assert id_with(text) != id_with(text.replace("formula", "sum"))


@pytest.mark.parametrize(
    ("reliability", "levels"),
    [
        (Reliability.CONFIRMED, "error error warning information"),
        (Reliability.CROSS_FILE_UNVERIFIED, "warning warning information information"),
        (Reliability.UNVERIFIED, "warning warning information information"),
        (Reliability.UNSUPPORTED, "hint hint hint hint"),
    ],
)
def test_the_level_follows_from_severity_and_reliability(inspector, reliability, levels):
    (finding,) = review(inspector).findings
    assert [
        replace(finding, reliability=reliability, severity=each).level for each in Severity
    ] == levels.split()
