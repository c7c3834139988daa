"""`crossguard review` on files and folders, with the built-in checks."""

import codecs
import os
import re

import pytest

from tests.cli.driver import ROUTE, SAFE, SINK, UNSAFE, crossguard, refusal, review
from tests.fixture import split_files, write_files


def test_the_text_shows_the_call_the_defect_the_trace_and_a_summary(checkout):
    checkout.write(UNSAFE)
    result = crossguard("review", "--no-model")
    assert result.exit_code == 1
    assert result.stdout.startswith("src/route.ts\n\n  error: ")
    for expected in ("--> src/route.ts:6:", "--> src/books.ts:6:", f"6 |   return {SINK};", "^^^", "Trace:"):
        assert expected in result.stdout
    assert result.stdout.splitlines()[-5:] == [
        "Findings  1 error",
        "Coverage  2 files: 2 complete",
        "Model     none: only the built-in checks ran",
        "Note      To accept a finding, put `// crossguard-ignore CLASS: reason` above its line.",
        "Result    blocked by 1 error",
    ]
    assert result.stderr == ""


def test_nothing_is_ever_called_clean(checkout):
    checkout.write(SAFE)
    result = crossguard("review")
    assert result.exit_code == 0
    assert "none in what was reviewed" in result.stdout
    assert "No key is set" in result.stdout
    assert not re.search("clean|secure", result.stdout)


def test_colour_is_only_for_a_terminal_that_wants_it(checkout):
    checkout.write(UNSAFE)
    assert "\x1b" not in crossguard("review").stdout
    assert "\x1b[31m" in crossguard("review", color=True, env={"NO_COLOR": None, "TERM": "xterm"}).stdout
    assert "\x1b" not in crossguard("review", color=True, env={"NO_COLOR": "1"}).stdout


def test_incomplete_coverage_is_printed_and_blocks_only_when_strict(checkout):
    checkout.write(ROUTE)
    result = crossguard("review")
    assert result.exit_code == 0
    assert result.stdout.startswith("Incomplete coverage\n  unresolved: ")
    assert "\n    src/route.ts: findBooks (./books)\n" in result.stdout
    assert result.stdout.endswith("nothing blocks (incomplete coverage blocks only with --strict)\n")
    review("--strict", exits=3)


def test_a_cause_that_files_share_is_told_once(checkout):
    names = ", ".join("abcdefg")
    code = f'import {{ {names} }} from "./gone";\nrun({names});\n'
    checkout.write(f"//- one.ts\n{code}//- two.ts\n{code}")
    text = crossguard("review").stdout
    assert text.count("unresolved: ") == 1
    assert "two.ts: a (./gone), b (./gone), c (./gone), d (./gone), e (./gone) and 2 more" in text


def test_code_that_the_checks_pass_over_is_named(checkout):
    checkout.write(UNSAFE.replace("src/", "scripts/"))
    text = crossguard("review").stdout
    assert (
        "Unchecked 2 tests, scripts and generated files that the application does not load (scripts/" in text
    )


def test_a_blocking_finding_comes_before_incomplete_coverage(checkout):
    checkout.write(UNSAFE + "//- huge.js\n" + "1;" * 1_100_000)
    report = review("--strict", exits=1)
    assert report["files"][0]["status"] == "skipped"
    assert "larger than" in crossguard("review").stdout


def test_excluded_files_are_listed_and_ignored_ones_are_skipped_when_named(checkout):
    checkout.write(SAFE + '//- .gitignore\nroute.ts\n//- old/a.ts\n//- .crossguard.toml\nexclude = ["old"]\n')
    assert "2 files: 1 complete, 1 excluded (old/a.ts)" in crossguard("review", "--strict").stdout
    assert "ignored by git" in review("--strict", "src/route.ts", exits=3)["files"][0]["problems"][0]


def test_a_dismissed_finding_stays_in_the_report_and_does_not_block(checkout):
    checkout.write(UNSAFE)
    checkout.replace("src/books.ts", "  return", "  // crossguard-ignore sqli: staff only\n  return")
    checkout.replace("src/route.ts", "const app", "// crossguard-ignore xss: stale\nconst app")
    report = review(exits=0)
    assert [each["dismissal"] for each in report["findings"]] == ["staff only"]
    assert [len(file["unused_dismissals"]) for file in report["files"]] == [0, 1]
    assert "Unused dismissals\n  src/route.ts:4" in crossguard("review").stdout


@pytest.mark.parametrize(
    ("folder", "argument"), [("src", "route.ts"), ("src", "."), ("src", "../src/"), ("..", "checkout/src")]
)
def test_paths_are_relative_to_the_git_root(checkout, monkeypatch, folder, argument):
    checkout.write(UNSAFE)
    monkeypatch.chdir(folder)
    assert [each["target"] for each in review(argument)["findings"]] == ["src/route.ts"]


def test_without_git_the_root_is_the_current_folder(tmp_path, monkeypatch):
    write_files(tmp_path / "docs", UNSAFE)
    monkeypatch.chdir(tmp_path)
    assert [each["target"] for each in review("docs")["findings"]] == ["docs/src/route.ts"]


def test_a_file_of_a_package_elsewhere_is_reviewed_in_that_package(checkout, tmp_path):
    write_files(tmp_path / "unpacked", UNSAFE)
    assert [each["target"] for each in review("../unpacked/src/route.ts")["findings"]] == ["src/route.ts"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
    ],
    ids=["crlf", "bom", "utf-16", "no final newline"],
)
def test_files_as_people_save_them_print_the_same(checkout, save):
    checkout.write(UNSAFE)
    expected = crossguard("review").stdout
    for path, text in split_files(UNSAFE).items():
        (checkout.root / path).write_bytes(save(text))
    assert crossguard("review").stdout == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.ts"], "There is no file or folder missing.ts"),
        (["package.json"], "package.json is not a TypeScript or JavaScript file"),
        (["empty"], "empty, ignored ones aside"),
        (["link"], "leads outside the workspace"),
        (["src", "../outside"], "not all in one repository"),
        (["--staged", "--diff", "HEAD"], "do not go together"),
        (["--diff", ""], "--diff needs a branch"),
        (["--no-model", "--block-on", "model"], "do not go together"),
        (["--block-on", "model"], "No key is set"),
        (["--max-cost", "-1"], "--max-cost"),
        (["--max-cost", "nan"], "a number of dollars"),
        (["--format", "xml"], "--format"),
    ],
)
def test_bad_input_is_named(checkout, tmp_path, arguments, cause):
    checkout.write(SAFE)
    write_files(tmp_path / "outside", "//- private.ts\n")
    (checkout.root / "empty").mkdir()
    (checkout.root / "link").symlink_to(tmp_path / "outside")
    assert cause in refusal("review", *arguments)


def test_a_shell_pattern_may_bring_in_other_files(checkout):
    checkout.write(UNSAFE)
    result = crossguard("review", "package.json", "src")
    assert result.exit_code == 1
    assert "passed over: package.json" in result.stderr


def test_a_wrong_command_gets_a_suggestion(checkout):
    checkout.write(SAFE)
    assert "Did you mean 'review'?" in refusal("reveiw")
    assert "Did you mean 'review src'?" in refusal("src")


def test_a_current_folder_that_is_gone_is_named(checkout, monkeypatch):
    os.mkdir("gone")
    monkeypatch.chdir("gone")
    os.rmdir("../gone")
    assert "has been deleted" in refusal("review")


def test_a_pipe_named_like_code_is_skipped(checkout):
    os.mkfifo("x.ts")
    assert [file["status"] for file in review("x.ts")["files"]] == ["skipped"]
