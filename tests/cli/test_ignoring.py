"""What is ignored is what git ignores."""

import random
import subprocess

import pytest

from crossguard.resolver.workspace import Workspace
from crossguard.server.git_ignores import GitIgnores
from tests.cli.driver import SAFE, UNSAFE, Checkout, review

NAMES = ["a", "B", "ab", "Ab", "7", "a-7", "[id]", "a b", "a]"]
PARTS = [*NAMES, "*", "**", "***", "a*", "AB*", "?", "*.ts", "*.TS", "[!a]*", r"\[id\]", r"*[\]]*", "#"]
PARTS += [
    "[[:digit:]]*",
    "[[:alpha:]]",
    "*[[:punct:]]7*",
    "[![:alnum:]]*",
    "a[[:space:]-]*",
    "[7[:lower:]].ts",
]


def test_ignores_what_git_ignores_from_every_source(checkout, tmp_path):
    chance = random.Random(0)
    paths = sorted({"/".join(chance.choices(NAMES, k=chance.randint(1, 3))) + ".ts" for _ in range(150)})
    checkout.write("".join(f"//- {path}\n" for path in [*paths, "a/.gitignore"]))
    checkout.git("--literal-pathspecs", "add", *chance.sample(paths, 10))
    checkout.git("config", "core.excludesFile", tmp_path / "mine")
    sources = [tmp_path / "mine", *(checkout.root / name for name in (".git/info/exclude", "a/.gitignore"))]

    def pattern():
        middle = "/".join(chance.choices(PARTS, k=chance.choice([1, 1, 1, 2, 3])))
        return chance.choice(["", "", "", "/", "!"]) + middle + chance.choice(["", "", "/", " "])

    def check_ignore(*options):
        command = ["git", "check-ignore", "-z", "--stdin", *options]
        done = subprocess.run(command, input="\0".join(paths), capture_output=True, text=True)
        return done.stdout.split("\0")[:-1]

    for _ in range(80):
        rules = {file: f"{pattern()}\n{pattern()}" for file in (*sources, checkout.root / ".gitignore")}
        for file, text in rules.items():
            file.write_text(text)
        checkout.git("config", "core.ignoreCase", chance.choice(["yes", "no"]))
        workspace = Workspace(checkout.root, ask_git=GitIgnores())
        listed = checkout.git("ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.ts")
        assert list(workspace.paths()) == sorted(listed.split("\0")[:-1]), rules
        assert list(filter(workspace.is_matched, paths)) == check_ignore("--no-index"), rules


def by_the_users_file(checkout, tmp_path, monkeypatch):
    (tmp_path / "mine").write_text("books.ts\n")
    checkout.git("config", "core.excludesFile", "../mine")
    return checkout


def by_the_default_file(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "git").mkdir()
    (tmp_path / "git/ignore").write_text("books.ts\r\n")
    return checkout


def in_a_linked_worktree(checkout, tmp_path, monkeypatch):
    checkout.commit("//- .git/info/exclude\nbooks.ts\n")
    checkout.git("worktree", "add", tmp_path / "linked")
    return Checkout(tmp_path / "linked")


def in_a_submodule(checkout, tmp_path, monkeypatch):
    checkout.commit()
    checkout.git("clone", ".", tmp_path / "library")
    checkout.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "src")
    checkout.write("//- .git/modules/src/info/exclude\nbooks.ts\n")
    return checkout


def in_another_case(checkout, tmp_path, monkeypatch):
    checkout.git("config", "core.ignoreCase", "true")
    checkout.write("//- .gitignore\nBOOKS.ts\n")
    return checkout


def by_a_posix_class(checkout, tmp_path, monkeypatch):
    checkout.write("//- .gitignore\nb[[:alpha:]]oks.ts\n")
    return checkout


@pytest.mark.parametrize(
    "ignore",
    [
        by_the_users_file,
        by_the_default_file,
        in_a_linked_worktree,
        in_a_submodule,
        in_another_case,
        by_a_posix_class,
    ],
)
def test_a_file_that_git_ignores_is_not_sent(checkout, model, tmp_path, monkeypatch, ignore):
    place = ignore(checkout, tmp_path, monkeypatch)
    place.write(SAFE)
    review("--trust", place.root)
    (request,) = model.requests
    assert "SELECT title" not in request.text


def test_a_parents_rules_end_at_a_submodule(checkout, tmp_path, monkeypatch):
    in_a_submodule(checkout, tmp_path, monkeypatch)
    checkout.write(UNSAFE + "//- .git/modules/src/info/exclude\n//- .gitignore\nroute.ts\n")
    review("--no-model", exits=1)


def test_an_open_workspace_follows_the_index_and_the_settings(checkout):
    checkout.write("//- .gitignore\nout/\n//- out/a.ts\n//- out/b.ts\n//- c.ts\n")
    with Workspace(checkout.root, ask_git=GitIgnores()) as workspace:

        def after(*command):
            revision = workspace.revision
            checkout.git(*command)
            workspace.refresh([])
            return workspace.paths(), workspace.revision != revision

        workspace.index()
        assert after("add", "c.ts") == (("c.ts",), False)
        assert after("add", "--force", "out/a.ts") == (("c.ts", "out/a.ts"), True)
        assert after("rm", "--cached", "out/a.ts") == (("c.ts",), True)
        checkout.write("//- .gitignore\nOUT/\n")
        workspace.refresh([".gitignore"])
        assert after("config", "core.ignoreCase", "true") == (("c.ts",), True)
