"""What may be sent does not depend on where the root is, and is asked again before each request."""

import shutil
from dataclasses import replace

import pytest

from crossguard.server.cli import waiting
from crossguard.server.consent import revoke_consent
from tests.cli.driver import CALL, SAFE, SINK, UNSAFE, Checkout, crossguard, review
from tests.scripted_model import error, finding, reports

PRIVATE = "SELECT title"


def inside(folder, fixture):
    return fixture.replace("//- ", f"//- {folder}/")


def was_kept_back(model):
    assert any(CALL in request.text for request in model.requests)
    return not any(PRIVATE in request.text for request in model.requests)


@pytest.mark.parametrize(("folder", "pattern"), [("apps/api", "/src/books.ts"), ("apps", "books.ts")])
def test_a_packages_own_exclusions_hold(checkout, model, folder, pattern):
    checkout.write(inside("apps/api", SAFE) + f'//- {folder}/.crossguard.toml\nexclude = ["{pattern}"]\n')
    checkout.write('//- .crossguard.toml\nexclude = ["!books.ts"]\n')
    assert [file["status"] for file in review("--trust")["files"]] == ["skipped", "degraded"]
    assert was_kept_back(model)


@pytest.mark.parametrize(
    "rule", ['.crossguard.toml\nexclude = ["src/books.ts"]', ".gitignore\n/src/books.ts"]
)
def test_without_git_the_rules_above_a_sub_folder_hold(checkout, model, monkeypatch, rule):
    shutil.rmtree(checkout.root / ".git")
    checkout.write(f"{SAFE}//- {rule}\n")
    monkeypatch.chdir(checkout.root / "src")
    assert "Not sent to the model" in review("--trust")["files"][0]["problems"][0]
    assert was_kept_back(model)
    shown = crossguard("scope", "route.ts", "--request").stdout
    assert shown.strip() == model.requests[0].text.strip()


@pytest.mark.parametrize("start", [".", "inner"])
@pytest.mark.parametrize("home_of_rule", [".", "inner"])
def test_in_a_nested_repository_the_exclusions_of_both_hold(checkout, model, start, home_of_rule):
    checkout.write(inside("inner", SAFE) + f'//- {home_of_rule}/.crossguard.toml\nexclude = ["books.ts"]\n')
    Checkout(checkout.root / "inner").git("init")
    review("--trust", start)
    assert was_kept_back(model)


def test_a_file_above_the_root_cannot_turn_the_checks_off(checkout):
    checkout.write(UNSAFE + '//- ../.crossguard.toml\nexclude = ["checkout/"]\n')
    review("--no-model", exits=1)


@pytest.mark.parametrize("folder", ["src", ".."])
def test_a_mistake_in_any_project_file_holds_back_the_code_below_it(checkout, model, folder):
    checkout.write(f'{SAFE}//- {folder}/.crossguard.toml\nexclude = ["books.ts"\n')
    assert ".crossguard.toml" in crossguard("review", "--trust").stdout
    assert model.requests == []
    assert "fault Project" in crossguard("doctor").stdout


@pytest.mark.parametrize("is_added", [True, False])
def test_in_a_change_a_packages_file_is_read_from_the_base_and_both_sides_are_private(
    checkout, model, is_added
):
    rule = '//- src/.crossguard.toml\nexclude = ["books.ts"]\n'
    checkout.commit(SAFE + ("" if is_added else rule))
    checkout.write(UNSAFE + (rule if is_added else "//- src/.crossguard.toml\n"))
    checkout.replace("src/route.ts", "res.json", "res.send")
    report = review("--trust", "--diff", "HEAD", exits=1 if is_added else None)
    assert "This change edits src/.crossguard.toml" in report["summary"]["notes"][0]
    assert was_kept_back(model)


def test_nothing_is_sent_while_git_cannot_say_what_it_ignores(checkout, model):
    checkout.write(UNSAFE + "//- .git/config\n[broken\n")
    assert "until git can say" in review("--trust", exits=1)["summary"]["notes"][0]
    assert model.requests == []


MEANWHILE = {
    "revoked": (lambda root, home: revoke_consent(root), "no consent"),
    "ignored": (lambda root, home: (root / ".git/info/exclude").write_text("src"), "ignored"),
    "excluded": (lambda root, home: (root / "src/.crossguard.toml").write_text('exclude = "*"'), "excluded"),
    "in doubt": (lambda root, home: (root / ".crossguard.toml").write_text("exclude = ["), "mended"),
    "budget": (lambda root, home: (home / "settings.toml").write_text("daily_budget = 0"), "budget"),
}


@pytest.mark.parametrize(("change", "cause"), MEANWHILE.values(), ids=MEANWHILE)
@pytest.mark.parametrize(
    "reply", [reports(finding("src/books.ts", SINK)), error(500)], ids=["verify", "retry"]
)
def test_a_run_under_way_makes_no_request_once_it_is_not_allowed(checkout, model, home, change, cause, reply):
    checkout.write(SAFE)
    (home / "settings.toml").write_text("concurrency = 1")
    crossguard("trust")
    model.on_review(lambda request: (change(checkout.root, home), reply)[1])
    files = review()["files"]
    assert len(model.requests) == 1
    assert [cause in " ".join(file["problems"]) for file in files] == [True, True]


def test_the_command_line_waits_out_a_rate_limit_and_says_so(checkout, model, monkeypatch):
    class Waits(list):
        def wait(self, seconds):
            self.append(seconds)

    waits = Waits()
    patience = replace(waiting.PATIENCE, wait=lambda _, seconds: waiting.PATIENCE.wait(waits, seconds))
    monkeypatch.setattr("crossguard.server.cli.review.PATIENCE", patience)
    checkout.write(SAFE)
    model.on_review(*[error(429, retry_after="35")] * 4, reports())
    result = crossguard("review", "--trust", "--strict")
    assert (result.exit_code, waits) == (0, [35] * 4)
    assert "Waiting 35 seconds" in result.stderr


def test_a_reviewer_gets_the_code_that_it_asks_for_but_none_that_is_private(checkout, model):
    checkout.write(SAFE + '//- ../.crossguard.toml\nexclude = ["vault.ts"]\n')
    checkout.write("//- lib/stamp.ts\nexport const stamp = () => 'a public stamp';\n")
    checkout.write("//- lib/vault.ts\nexport const unlock = () => 'a private vault';\n")
    model.on_review(reports(asks=[("definition", "stamp"), ("definition", "unlock")]))
    assert [file["status"] for file in review("--trust", "src")["files"]] == ["complete"] * 2
    assert sum("a public stamp" in request.text for request in model.requests) == 2
    assert not any("vault" in request.text for request in model.requests)
