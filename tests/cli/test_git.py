"""Git is asked only for stored objects, so nothing that a repository configures is ever run."""

import os
import subprocess

import pytest

from crossguard.server.git import Repository
from tests.cli.driver import SAFE, UNSAFE, Checkout, crossguard, refusal, review

SETTINGS = [
    *("core.fsmonitor", "core.pager", "core.editor", "core.sshCommand", "core.askPass", "credential.helper"),
    *("filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.x.command", "diff.external"),
    *("pager.ls-files", "pager.cat-file", "pager.rev-parse", "core.alternateRefsCommand", "gpg.program"),
]


def changed_paths(root):
    return review("--diff", "HEAD", root)["change"]["changed"]


@pytest.fixture
def tell_tale(tmp_path):
    """A program that leaves the file `ran` beside itself."""
    program = tmp_path / "tell-tale"
    program.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    program.chmod(0o755)
    return program


def test_nothing_that_the_repository_configures_is_run(checkout, tell_tale):
    checkout.commit(SAFE)
    checkout.commit(UNSAFE + "//- .gitattributes\n* filter=x diff=x\n")
    checkout.replace("src/route.ts", '/books",', '/shelf",')
    for name in SETTINGS:
        checkout.git("config", name, tell_tale)
    for hook in ("post-index-change", "reference-transaction", "post-checkout", "pre-auto-gc"):
        (checkout.root / ".git/hooks").mkdir(exist_ok=True)
        (checkout.root / ".git/hooks" / hook).symlink_to(tell_tale)

    assert crossguard("review", "--diff", "HEAD~1").exit_code == 1
    assert crossguard("review", "--staged").exit_code == 0
    assert crossguard("review").exit_code == 1
    assert changed_paths(checkout.root) == ["src/route.ts"]
    assert not tell_tale.with_name("ran").exists()

    checkout.git("status")
    assert tell_tale.with_name("ran").exists()


def test_a_partial_clone_does_not_fetch(checkout, tell_tale, tmp_path, monkeypatch):
    checkout.commit(SAFE)
    checkout.commit(UNSAFE)
    checkout.git("config", "uploadpack.allowFilter", "true")
    checkout.git("clone", "--filter=blob:none", checkout.root.as_uri(), tmp_path / "partial")
    clone = Checkout(tmp_path / "partial")
    clone.git("config", "remote.origin.uploadpack", tell_tale)
    clone.git("config", "protocol.file.allow", "always")
    monkeypatch.chdir(clone.root)

    assert "lacks the content of src/books.ts" in refusal("review", "--diff", "HEAD~1")
    assert not tell_tale.with_name("ran").exists()


def test_a_git_in_the_repository_is_not_run(checkout, tell_tale, monkeypatch):
    checkout.write("//- a.ts\n")
    (checkout.root / "git").symlink_to(tell_tale)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.pathsep}{os.environ['PATH']}")
    assert changed_paths(checkout.root) == ["a.ts"]
    assert not tell_tale.with_name("ran").exists()


def test_neither_links_nor_core_worktree_lead_outside(checkout, tmp_path):
    checkout.commit("//- lib/a.ts\none\n//- b.ts\ntwo\n")
    (outside := tmp_path / "outside").mkdir()
    (outside / "a.ts").write_text("private")
    (checkout.root / "lib").rename(tmp_path / "lib")
    (checkout.root / "lib").symlink_to(outside)
    (checkout.root / "c.ts").symlink_to(outside / "a.ts")
    checkout.git("config", "core.worktree", outside)
    on_disk = Repository.at(checkout.root).working_tree()
    assert [path for path, stored in on_disk.items() if stored.is_file] == ["b.ts"]


def test_a_forged_tree_is_not_written_outside_its_folder(checkout, tmp_path):
    checkout.commit("//- a.ts\none\n")
    listing = (
        f"040000 tree {checkout.git('rev-parse', 'HEAD^{tree}')}\t..\n{checkout.git('ls-tree', 'HEAD')}\n"
    )
    tree = subprocess.run(["git", "mktree"], input=listing, text=True, capture_output=True, check=True).stdout
    Repository.at(checkout.root).export(
        checkout.git("commit-tree", tree.strip(), "-m", "x"), tmp_path / "out/in"
    )
    assert list((tmp_path / "out").rglob("*.ts")) == [tmp_path / "out/in/a.ts"]


def test_changed_paths_are_the_edited_and_the_new(checkout):
    checkout.write("//- same.ts\na\n//- crlf.ts\nb\n//- edited.ts\nc\n//- gone.ts\nd\n//- pipe.ts\ne\n")
    checkout.commit("//- .gitignore\ndist\n")
    checkout.write("//- edited.ts\nC\n//- new é #[1].ts\nf\n//- dist/built.js\ng\n//- notes.md\nh\n")
    (checkout.root / "crlf.ts").write_bytes(b"\xef\xbb\xbfb\r\n")
    (checkout.root / "gone.ts").unlink()
    (checkout.root / "pipe.ts").unlink()
    os.mkfifo(checkout.root / "pipe.ts")
    assert changed_paths(checkout.root) == ["edited.ts", "new é #[1].ts"]


def test_a_repository_may_use_sha256(checkout, tmp_path):
    checkout.git("init", "--object-format=sha256", tmp_path / "modern")
    modern = Checkout(tmp_path / "modern")
    modern.commit("//- a.ts\none\n//- b.ts\ntwo\n")
    modern.write("//- b.ts\nthree\n")
    assert changed_paths(modern.root) == ["b.ts"]


def test_without_git_or_a_repository_the_cause_is_named(checkout, tmp_path, monkeypatch):
    assert "is not a git repository" in refusal("review", "--staged", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "git is not installed" in refusal("review", "--staged")


@pytest.mark.parametrize("way", [["--staged"], ["--diff", "HEAD"]])
def test_another_users_repository_is_read_only_if_git_holds_it_safe(checkout, tmp_path, monkeypatch, way):
    checkout.commit(SAFE)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_DIR", str(checkout.root / ".git"))
    assert "safe.directory" in refusal("review", *way)
    (tmp_path / "config").write_text(f"[safe]\ndirectory = {checkout.root}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    review(*way, exits=0)
