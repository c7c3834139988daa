"""`crossguard scope`."""

import json

import pytest

from tests.cli.driver import crossguard, refusal
from tests.fixture import write_files
from tests.scope.library import LIBRARY


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    write_files(tmp_path, LIBRARY)
    monkeypatch.chdir(tmp_path)


def scope(*arguments):
    result = crossguard("scope", *arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_the_tree_gives_each_slice_its_place_size_and_reason():
    text = scope("src/loans.ts")
    assert text.startswith("src/loans.ts: complete\n")
    assert "─ mayBorrow  src/policy.ts:6-8  86 bytes  (" in text
    assert "Its map\n  POST /loans/:barcode: " in text
    assert "\n│  └─ LIMITS  src/policy.ts:4  39 bytes" in text
    assert text.index("What it uses") < text.index("What runs before it") < text.index("requireCard")
    assert "Estimated cost" in text


def test_the_tree_names_what_is_unseen_with_its_remedy():
    text = scope("src/loans.ts", "--budget", 0)
    assert text.startswith("src/loans.ts: degraded\n")
    assert "\n  Shelf.lend  src/shelf.ts" in text.partition("Unseen, and used directly")[2]
    assert "\n  mayBorrow  src/policy.ts  over-budget\n    Raise scope_budget" in text
    assert "src/service.ts" in text.partition("Raise scope_budget")[2]


def test_json_has_the_documented_fields():
    report = json.loads(scope("src/loans.ts", "--format", "json", "--budget", 300))
    assert (report["target"], report["status"]) == ("src/loans.ts", "degraded")
    assert all({"path", "start", "end", "symbol", "why"} <= set(piece) for piece in report["slices"])
    assert all({"symbol", "path", "reason", "direct"} <= set(item) for item in report["unseen"])
    assert 0 < sum(piece["size"] for piece in report["slices"]) <= 300
    assert report["estimate"]["tokens"] > 0


def test_the_request_holds_the_slices_and_nothing_else_of_their_files():
    request = scope("src/loans.ts", "--request")
    assert "member.borrowed < LIMITS[member.kind]" in request
    assert "mayRenew" not in request
    assert (
        json.loads(scope("src/loans.ts", "--request", "--format", "json"))["request"].strip()
        == request.strip()
    )


def test_an_excluded_file_is_skipped_with_the_reason(tmp_path):
    (tmp_path / ".crossguard.toml").write_text('exclude = ["src/loans.ts"]')
    assert "skipped, because it is excluded" in scope("src/loans.ts")
    assert json.loads(scope("src/loans.ts", "--format", "json"))["status"] == "skipped"
    assert "Nothing of src/loans.ts would be sent" in refusal("scope", "src/loans.ts", "--request")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["src/gone.ts"], "src/gone.ts"), (["src"], "src"), (["src/loans.ts", "--budget", "-1"], "--budget")],
)
def test_bad_input_is_refused_with_its_cause(arguments, cause):
    assert cause in refusal("scope", *arguments)


def test_code_cannot_write_to_the_terminal_through_a_symbol(tmp_path):
    app = tmp_path / "src/service.ts"
    app.write_text(app.read_text().replace('"/loans"', '"/\x1b[2Jloans"'))
    result = crossguard("scope", "src/loans.ts", color=True)
    assert "2Jloans" in result.stdout
    assert "\x1b" not in result.stdout
