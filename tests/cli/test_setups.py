"""The gate in merges, submodules, sparse clones and filtered files, and under pre-commit."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.cli.driver import (
    GUARD,
    PROGRAM,
    ROUTE,
    SAFE,
    SAFE_HELPER,
    UNSAFE,
    UNSAFE_HELPER,
    Checkout,
    crossguard,
    review,
)

HOOK = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())[0]
WAYS = [["--staged"], ["--diff", "HEAD"]]
OTHER = "//- src/other.ts\nexport const other = 1;\n"
REDIRECT = "//- src/away.ts\nexport default (req, res) => res.redirect(req.query.to);\n"


def rows(report):
    return [(row["target"], row["introduced"]) for row in report["findings"]]


def skipped(report):
    return [file["path"] for file in report["files"] if file["status"] == "skipped"]


def diverged(checkout, start, on_main, on_side):
    checkout.commit(start)
    checkout.git("branch", "side")
    checkout.commit(on_main)
    checkout.git("switch", "side")
    checkout.commit(on_side)


@pytest.mark.parametrize("way", [*WAYS, ["--diff", "main"]])
def test_what_a_merge_brings_in_is_not_introduced(checkout, way):
    dismissed = (
        "//- src/a.ts\nexport default (req, res) => eval(req.body); // crossguard-ignore command: old\n"
    )
    diverged(checkout, SAFE, UNSAFE + dismissed, OTHER)
    checkout.git("merge", "--no-commit", "main")
    report = review(*way, exits=0)
    assert ("src/route.ts", False) in rows(report)
    assert report["change"]["new_dismissals"] == []


@pytest.mark.parametrize("way", WAYS)
def test_a_flow_that_neither_parent_has_is_introduced(checkout, way):
    diverged(checkout, SAFE_HELPER, UNSAFE_HELPER, ROUTE)
    checkout.git("merge", "--no-commit", "main")
    assert rows(review(*way, exits=1)) == [("src/route.ts", True)]


def test_a_merge_does_not_excuse_a_third_branch_from_the_base(checkout):
    diverged(checkout, SAFE, UNSAFE, OTHER)
    checkout.git("merge", "--no-commit", "main")
    review("--diff", "side~1", exits=1)


def test_the_hook_lets_a_merge_of_old_findings_through(checkout):
    diverged(checkout, SAFE, UNSAFE, OTHER)
    (script := checkout.root / ".git/hooks/pre-merge-commit").parent.mkdir(exist_ok=True)
    command = shlex.join([PROGRAM, *HOOK["entry"].split()[1:], *HOOK["args"], "src/books.ts"])
    script.write_text(f"#!/bin/sh\n{command} > ../report\n")
    script.chmod(0o755)
    checkout.git("merge", "main")
    assert "error (existing)" in (checkout.root.parent / "report").read_text()


@pytest.fixture
def library(checkout, tmp_path):
    """The submodule `src/lib`, which holds the route's safe helper."""
    checkout.git("init", tmp_path / "library")
    Checkout(tmp_path / "library").commit(SAFE_HELPER.replace("src/", ""))
    checkout.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "src/lib")
    checkout.commit(ROUTE.replace("./books", "./lib/books"))
    return Checkout(checkout.root / "src/lib")


@pytest.mark.parametrize("way", WAYS)
def test_a_submodules_bump_is_a_change_like_any_other(checkout, library, way, monkeypatch):
    library.replace("books.ts", GUARD, "")
    library.commit()
    checkout.git("add", "src/lib")
    with monkeypatch.context() as as_in_a_hook:
        as_in_a_hook.setenv("GIT_INDEX_FILE", str(checkout.root / ".git/index"))
        report = review(*way, exits=1)
    assert (rows(report), report["change"]["changed"]) == ([("src/route.ts", True)], ["src/lib/books.ts"])
    checkout.commit()
    checkout.replace("src/route.ts", "const app", "\nconst app")
    checkout.git("add", "--all")
    assert rows(review(*way, exits=0)) == [("src/route.ts", False)]


def test_an_edit_inside_a_submodule_is_on_disk_and_not_staged(checkout, library):
    library.replace("books.ts", GUARD, "")
    checkout.replace("src/route.ts", "const app", "\nconst app")
    checkout.git("add", "src/route.ts")
    assert rows(review("--staged", exits=0)) == []
    assert rows(review("--diff", "HEAD", exits=1)) == [("src/route.ts", True)]


def test_a_bump_that_the_clone_lacks_is_named(checkout, library):
    checkout.git("update-index", "--cacheinfo", f"160000,{'1' * 40},src/lib")
    assert skipped(review("--staged", "--strict", exits=3)) == ["src/lib"]
    checkout.git("submodule", "deinit", "--force", "src/lib")
    assert skipped(review("--diff", "HEAD", "--strict", exits=3)) == ["src/lib"]


def test_a_work_tree_inside_the_repository_is_named_and_is_no_new_code(checkout):
    checkout.commit(UNSAFE)
    checkout.git("worktree", "add", "trial")
    assert skipped(review("--diff", "HEAD", exits=0)) == ["trial"]


def test_the_parents_ignore_rules_end_at_a_submodule(checkout, library):
    library.commit("//- app.js\nmodule.exports = (req, res) => eval(req.body);\n")
    checkout.commit("//- .gitignore\n*.js\n")
    for way in ([], ["--diff", "HEAD~1"]):
        assert [row["target"] for row in review(*way, exits=1)["findings"]] == ["src/lib/app.js"]


@pytest.mark.parametrize("way", WAYS)
def test_a_new_link_is_named(checkout, way):
    checkout.commit(SAFE)
    for name in ("routes", "notes.md"):
        (checkout.root / name).symlink_to("../far")
    checkout.git("add", "--all")
    assert skipped(review(*way, "--strict", exits=3)) == ["routes"]
    checkout.commit()
    assert review(*way, "--strict", exits=0)["files"] == []


@pytest.mark.parametrize("way", WAYS)
def test_a_sparse_partial_clone_is_reviewed_with_what_it_has(checkout, tmp_path, monkeypatch, way):
    checkout.commit(SAFE + "".join(f"//- far/away/{n}.ts\nexport const n = {n};\n" for n in range(20)))
    checkout.git("config", "uploadpack.allowFilter", "true")
    checkout.git("clone", "--filter=blob:none", "--sparse", checkout.root.as_uri(), tmp_path / "partial")
    clone = Checkout(tmp_path / "partial")
    for folders in (["src"], ["--no-cone", "/package.json", "/src/books.ts"]):
        clone.git("sparse-checkout", "set", *folders)
    monkeypatch.chdir(clone.root)
    assert review(*way, "--strict", exits=0)["files"] == []
    clone.write(UNSAFE_HELPER)
    clone.git("add", "--all")
    report = review(*way, exits=1)
    assert (rows(report), skipped(report)) == ([("src/route.ts", True)], ["far"])


@pytest.fixture
def encrypted(checkout):
    for step in ("clean", "smudge"):
        checkout.git("config", f"filter.cipher.{step}", "tr a-zA-Z n-za-mN-ZA-M")
    checkout.write("//- .gitattributes\nbooks.ts filter=cipher\n")


@pytest.mark.parametrize("way", WAYS)
def test_a_filtered_file_that_is_untouched_is_no_change(checkout, encrypted, way):
    checkout.commit(UNSAFE)
    assert review(*way, "--strict", exits=0)["files"] == []
    checkout.replace(
        "src/route.ts", "const app", 'app.get("/", (req, res) => findBooks(req.body));\nconst app'
    )
    checkout.git("add", "src/route.ts")
    assert rows(review(*way, exits=1)) == [("src/route.ts", True), ("src/route.ts", False)]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("is_touched_since", [False, True])
def test_a_filtered_file_is_reviewed_as_it_is_on_disk(checkout, encrypted, way, is_touched_since):
    checkout.commit(SAFE)
    checkout.write(UNSAFE_HELPER)
    checkout.git("add", "--all")
    if is_touched_since:
        os.utime("src/books.ts", (1, 1))
    report = review(*way, exits=1)
    assert rows(report) == [("src/route.ts", True)]
    assert "filter is not run for src/books.ts" in report["summary"]["notes"][0]


def test_warnings_block_only_on_request_and_only_if_they_are_new(checkout):
    checkout.commit(SAFE)
    checkout.write(REDIRECT)
    review("--diff", "HEAD", exits=0)
    assert "blocked by 1 warning" in crossguard("review", "--diff", "HEAD", "--block-on", "warning").stdout
    checkout.commit()
    checkout.write(REDIRECT + "// Old.\n")
    assert rows(review("--diff", "HEAD", "--block-on", "warning", exits=0)) == [("src/away.ts", False)]


@pytest.fixture
def pre_commit(checkout, tmp_path, monkeypatch):
    """Runs pre-commit itself, with the hook as it is published but the program that is under test."""
    hook = HOOK | {
        "language": "system",
        "entry": HOOK["entry"].replace("crossguard", shlex.quote(PROGRAM), 1),
    }
    config = yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]})
    checkout.commit(f"//- .pre-commit-config.yaml\n{config}//- Makefile\nall:\n")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))

    def run(*arguments, exits):
        command = [Path(PROGRAM).with_name("pre-commit"), "run", *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == exits, done.stdout
        return done.stdout

    return run


@pytest.mark.parametrize("files", [["--all-files"], ["--files", "src/books.ts"], ["--files", "src/route.ts"]])
def test_pre_commit_reviews_the_files_that_it_is_asked_to(checkout, pre_commit, files):
    checkout.commit(UNSAFE)
    checkout.write(OTHER)
    checkout.git("add", "--all")
    assert pre_commit(*files, exits=1).count("error: Request data") == 1


def test_pre_commit_reviews_a_range_whatever_is_checked_out(checkout, pre_commit):
    safe, unsafe, later = (checkout.commit(files) for files in (SAFE, UNSAFE, OTHER))
    checkout.commit(SAFE)
    assert "blocked by 1 error" in pre_commit("--from-ref", safe, "--to-ref", unsafe, exits=1)
    assert "1 changed file" in pre_commit("--from-ref", unsafe, "--to-ref", later, exits=0)


def test_pre_commit_passes_a_commit_on_old_errors_and_shows_its_warnings(checkout, pre_commit):
    checkout.commit(UNSAFE)
    assert "0 changed files" in pre_commit(exits=0)
    checkout.write(REDIRECT)
    (checkout.root / "src/route.ts").chmod(0o755)
    checkout.git("add", "--all")
    assert "warning: Request data" in pre_commit(exits=0)


def test_one_share_of_all_files_leaves_a_finding_to_the_share_with_its_route(checkout):
    others = [f"src/other{n}.ts" for n in range(150)]
    checkout.commit(UNSAFE + "".join(f"//- {path}\nexport {{}};\n" for path in others))
    shares = ([*others, "src/books.ts"], ["src/route.ts"])
    assert [len(review("--pre-commit", *share)["findings"]) for share in shares] == [0, 1]
