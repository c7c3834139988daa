import codecs
import os
import subprocess

import pytest

from crossguard.resolver.source import Source
from crossguard.review.fixes.patch import Edit, Patch
from crossguard.server.saved_files import Refused, SavedFile, write_all
from tests.cli.driver import SAFE, SINK, UNSAFE, crossguard, refusal, review
from tests.fixes.test_decisions import APP, PREVIEWS, SHARED

BOUND = "pool.query(`SELECT title FROM books WHERE shelf = $1`, [String(shelf)])"
FORMS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "tabs, no final newline": lambda text: text.replace("  ", "\t").rstrip().encode(),
    "utf-16": lambda text: codecs.BOM_UTF16_BE + text.replace("\n", "\r\n").encode("utf-16-be"),
    "latin-1": lambda text: f"// Bücher\n{text}".encode("latin-1"),
}


def fix(*arguments):
    result = crossguard("fix", *arguments)
    assert result.exit_code == 0, result.stderr
    return result


def words(result):
    return " ".join(result.stdout.replace("\n# ", " ").split())


@pytest.mark.parametrize("form", FORMS)
def test_apply_mends_a_file_and_keeps_its_form(checkout, form):
    checkout.write(UNSAFE)
    text, saved = (file := checkout.root / "src/books.ts").read_text(), FORMS[form]
    file.write_bytes(saved(text))
    file.chmod(0o751)
    assert "Wrote 1 fix to 1 file" in words(fix("--no-model", "--apply"))
    assert file.read_bytes() == saved(text.replace(SINK, BOUND))
    assert (file.stat().st_mode & 0o777, sorted(os.listdir(file.parent))) == (0o751, ["books.ts", "route.ts"])
    assert review("--no-model")["findings"] == []


@pytest.mark.parametrize("form", ["crlf", "tabs, no final newline"])
def test_without_apply_it_prints_a_patch_that_git_takes(checkout, form):
    checkout.write(UNSAFE)
    text, saved = (file := checkout.root / "src/books.ts").read_text(), FORMS[form]
    file.write_bytes(saved(text))
    result = fix("src/route.ts")
    assert file.read_bytes() == saved(text)
    assert "Each passed a second review of the checks. No test was run." in words(result)
    subprocess.run(["git", "apply"], input=result.stdout_bytes, check=True)
    assert file.read_bytes() == saved(text.replace(SINK, BOUND))


def test_a_decision_is_shown_and_never_written(checkout):
    checkout.commit(SHARED + APP + PREVIEWS[0].replace("«signedIn, »", ""))
    result = fix("--apply")
    assert '#   +app.post("/c", signedIn, async' in result.stdout
    assert all(line.startswith("#") for line in result.stdout.splitlines() if line)
    assert checkout.git("status", "--short") == ""


def test_only_the_findings_that_pass_the_named_paths_are_mended(checkout):
    checkout.commit(UNSAFE + "//- src/other.ts\nexport const one = 1;\n")
    assert "Nothing can be mended" in words(fix("--apply", "src/other.ts"))
    assert checkout.git("status", "--short") == ""


def test_an_excluded_file_is_not_changed(checkout):
    checkout.commit(UNSAFE + '//- .crossguard.toml\nexclude = ["src/books.ts"]\n')
    assert "src/books.ts, which Crossguard does not review" in words(fix("--apply"))
    assert checkout.git("status", "--short") == ""


def test_a_printed_patch_holds_no_secret_and_no_control_character(checkout):
    secret = "ghp_" + "x7Kq2mN9" * 4 + "aB3d"
    checkout.write(UNSAFE.replace("  return", f'  const token = "{secret}"; // \x1b[2J\n  return'))
    result = fix()
    assert BOUND in result.stdout
    assert secret[4:12] not in result.stdout and "\x1b" not in result.stdout
    assert "only --apply can write it" in words(result)


def test_a_secret_that_a_fix_moves_stays_masked(checkout):
    command = 'require("child_process").exec(`curl -H "Authorization: Bearer Zx81kQp0Lm3nVb7Yt2Rw" ${shelf}`)'
    checkout.write(UNSAFE.replace(SINK, command))
    assert "execFile" in (printed := fix().stdout)
    assert "Zx81kQp0" not in printed


def test_a_line_that_is_not_utf8_is_not_rewritten(checkout):
    checkout.write(UNSAFE)
    raw = (file := checkout.root / "src/books.ts").read_text().replace("title", "größe").encode("latin-1")
    file.write_bytes(raw)
    assert "Line 6 of src/books.ts is not valid UTF-8" in refusal("fix", "--apply")
    assert file.read_bytes() == raw


def test_a_missing_path_is_named(checkout):
    checkout.write(SAFE)
    assert "There is no file or folder absent.ts" in refusal("fix", "absent.ts")


@pytest.fixture
def changes(tmp_path):
    pairs = []
    for name in ("a.ts", "b.ts"):
        (tmp_path / name).write_text("old\n")
        old = SavedFile.read(tmp_path, name)
        pairs.append((old, old.patched(Patch(Source(name, b"old\n"), (Edit(name, 0, 3, "new"),)))))
    return pairs


def replace_with_link(file):
    file.rename(outside := file.parent.with_name(f"{file.parent.name}-outside"))
    file.symlink_to(outside)


@pytest.mark.parametrize(
    ("meddle", "message"),
    [
        (lambda file: file.write_text("edited\n"), "b.ts has changed since it was reviewed."),
        (lambda file: file.chmod(0o444), "b.ts is read-only."),
        (replace_with_link, "b.ts is no longer a file of the workspace."),
    ],
)
def test_if_one_file_is_refused_none_is_written(tmp_path, changes, meddle, message):
    meddle(tmp_path / "b.ts")
    before = {file: file.read_text() for file in tmp_path.iterdir()}
    with pytest.raises(Refused, match=message):
        write_all(tmp_path, changes)
    assert {file: file.read_text() for file in tmp_path.iterdir()} == before


def test_a_write_that_fails_takes_back_the_others(tmp_path, changes, monkeypatch):
    def fail_on_b(source, target, replace=os.replace):
        if target.name == "b.ts":
            raise OSError(28, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail_on_b)
    with pytest.raises(Refused, match=r"b\.ts cannot be written \(No space left on device\)"):
        write_all(tmp_path, changes)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a.ts": "old\n", "b.ts": "old\n"}
