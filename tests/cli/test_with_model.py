"""`crossguard review` with a model: consent, cost, what blocks, and what a change is blamed for."""

import json

import pytest

from tests.cli.driver import CALL, GUARD, SAFE, SINK, UNSAFE, crossguard, refusal, review
from tests.scripted_model import error, finding, reports, verdict

AT_THE_CALL = finding("src/route.ts", CALL)


def of_model(report):
    return [each for each in report["findings"] if each["origin"] == "model"]


def test_nothing_is_sent_without_consent(checkout, model):
    checkout.write(SAFE)
    assert "no consent" in review()["summary"]["notes"][0]
    assert "no consent" in refusal("review", "--block-on", "model")
    review("--trust", "--no-model")
    assert model.requests == []

    assert "model" in review("--trust", "src/route.ts")["files"][0]["stages"]
    assert "model" not in review("src/route.ts")["files"][0]["stages"]
    crossguard("trust")
    assert "model" in review("src/route.ts")["files"][0]["stages"]


def test_nothing_is_sent_while_the_exclusions_are_in_doubt(checkout, model):
    checkout.write(SAFE + '//- .crossguard.toml\nexclude = ["src\n')
    assert "until .crossguard.toml is mended" in review("--trust")["summary"]["notes"][0]
    assert model.requests == []


def test_an_ignored_file_is_not_sent_even_when_named(checkout, model):
    checkout.write(SAFE + "//- .gitignore\nroute.ts\n")
    review("--trust", "--strict", "src/route.ts", exits=3)
    assert model.requests == []


@pytest.mark.parametrize(
    ("path", "code", "reason"),
    [
        ("a.test.ts", "export const sum = (a, b) => a + b;", "it is a test"),
        ("a.ts", 'export * from "zod";\nexport type Id = string;', "it holds only types and re-exports"),
    ],
)
def test_a_test_or_a_barrel_goes_to_the_model_only_when_named(checkout, model, path, code, reason):
    checkout.write(f"//- {path}\n{code}\n")
    assert review("--trust")["files"][0]["kept_from_model"] == reason
    assert model.requests == []
    review("--trust", path)
    assert len(model.reviews) == 1


def test_a_models_error_blocks_only_when_asked(checkout, model):
    checkout.write(SAFE)
    model.on_review(reports(AT_THE_CALL))
    assert [each["level"] for each in of_model(review("--trust", "src/route.ts", exits=0))] == ["error"]
    review("--trust", "--block-on", "model", "src/route.ts", exits=1)


def test_a_server_that_fails_is_told_of_once_and_the_checks_go_on(checkout, model):
    checkout.write(UNSAFE)
    model.on_review(error(401, "authentication_error"))
    report = review("--trust", exits=1)
    assert [file["status"] for file in report["files"]] == ["error", "error"]
    text = " ".join(crossguard("review", "--trust").stdout.split())
    assert text.count(report["files"][0]["problems"][0]) == 1


def test_a_dry_run_estimates_and_sends_nothing(checkout, model):
    checkout.write(SAFE)

    def estimate():
        return json.loads(crossguard("review", "--dry-run", "--format", "json").stdout)["estimate"]

    whole = estimate()
    assert whole["dollars"] > 0
    assert "would review 2 files for about $" in crossguard("review", "--dry-run").stdout
    assert model.requests == []
    review("--trust", "src/route.ts")
    assert estimate()["cache_hits"] == 1
    assert estimate()["dollars"] < whole["dollars"]


def test_max_cost_caps_a_run_and_the_next_goes_on_from_the_cache(checkout, model):
    checkout.write(SAFE)
    review("--trust", "src/books.ts")
    capped = review("--trust", "--max-cost", "0", "--strict", exits=3)
    assert [file["status"] for file in capped["files"]] == ["complete", "error"]
    assert len(model.requests) == 1
    assert "reviewed 2 files: 1 request, 1 cache hit, $0.0" in crossguard("review", "--trust").stdout


def test_max_cost_is_refused_for_a_model_with_no_price(checkout, model, home):
    checkout.write(SAFE)
    (home / "settings.toml").write_text('model = "local"\n')
    assert "needs a price for local" in refusal("review", "--trust", "--max-cost", "1")
    assert " tokens" in crossguard("review", "--trust").stdout


@pytest.mark.parametrize(
    ("edit", "quote", "is_introduced"),
    [
        ((GUARD, ""), GUARD.strip(), True),
        (("Number(shelf)", "String(shelf)"), "shelf   = String( shelf );", True),
        ((GUARD, "  //" + GUARD), GUARD.strip(), True),
        (("shelf = Number", "Number"), "Number(shelf);", True),
        ((GUARD, ""), SINK, False),
        (("Number(shelf)", "String(shelf)"), "shelf = neverWritten(shelf);", False),
        (("shelf = Number(shelf);", "shelf =\n\t\tNumber(\n\t\tshelf,\n\t);"), GUARD.strip(), False),
        ((GUARD, GUARD + "  ;\n"), f"{GUARD}  ;\n  return {SINK}", False),
    ],
    ids=[
        "removed",
        "added",
        "commented out",
        "cut short",
        "unchanged",
        "invented",
        "only wrapped",
        "too short",
    ],
)
def test_a_model_finding_is_introduced_only_if_it_quotes_the_change(
    checkout, model, edit, quote, is_introduced
):
    checkout.commit(SAFE)
    checkout.replace("src/books.ts", *edit)
    model.on_review(reports(finding("src/books.ts", SINK)))
    model.on_verify(verdict(quotes=[("src/books.ts", SINK), ("src/books.ts", quote)]))
    findings = of_model(review("--trust", "--diff", "HEAD", "--block-on", "model"))
    assert {(each["introduced"], each["blocks"]) for each in findings} == {(is_introduced, is_introduced)}


def test_the_reviewer_of_an_untouched_route_sees_the_diff(checkout, model):
    checkout.commit(SAFE)
    checkout.replace("src/books.ts", GUARD, "")
    review("--trust", "--diff", "HEAD", "src/route.ts")
    (request,) = model.reviews
    assert CALL in request.text
    assert GUARD.strip() in request.text


@pytest.mark.parametrize(
    "rule", ['//- .crossguard.toml\nexclude = ["src/books.ts"]\n', "//- .gitignore\nbooks.ts\n"]
)
def test_what_a_change_excludes_or_ignores_is_checked_but_not_sent(checkout, model, rule):
    checkout.commit(SAFE)
    checkout.write(UNSAFE + rule)
    report = review("--trust", "--diff", "HEAD", exits=1)
    assert [file["status"] for file in report["files"]] == ["degraded", "degraded"]
    (request,) = model.requests
    assert CALL in request.text
    assert "SELECT title" not in request.text
    assert GUARD.strip() not in request.text


def test_a_crash_in_one_review_is_one_line_and_the_run_goes_on(checkout, model, monkeypatch):
    checkout.write(UNSAFE)
    monkeypatch.setattr("crossguard.review.model.reviewer.Examination", None)
    monkeypatch.setattr("logging.root.handlers", [])
    result = crossguard("review", "--trust", "src/route.ts")
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert "TypeError" in line
