import os
import shutil
from pathlib import Path

import pytest

from crossguard.server.consent import (
    ConsentNotSaved,
    answers,
    grant_consent,
    has_consent,
    has_refused,
    refuse_consent,
    revoke_consent,
)
from crossguard.server.home import consent_folder

HOSTED = "https://api.anthropic.com"
LOCAL = "http://localhost:11434"


def test_consent_holds_for_one_workspace_and_one_endpoint(tmp_path):
    grant_consent(tmp_path, LOCAL)
    assert has_consent(tmp_path, f"{LOCAL}/")
    assert not has_consent(tmp_path, HOSTED)
    assert not has_consent(tmp_path / "nested", LOCAL)
    assert not has_consent(tmp_path.parent, LOCAL)


def test_it_is_kept_outside_the_workspace_for_the_user_alone(tmp_path):
    grant_consent(tmp_path, LOCAL)
    assert list(tmp_path.iterdir()) == []
    assert consent_folder().stat().st_mode & 0o077 == 0


def test_it_belongs_to_the_folder_and_not_to_a_link(tmp_path):
    first, second, link = tmp_path / "first", tmp_path / "second", tmp_path / "link"
    link.symlink_to(first)
    grant_consent(link, LOCAL)
    link.unlink()
    link.symlink_to(second)
    assert has_consent(first, LOCAL)
    assert not has_consent(link, LOCAL)


@pytest.mark.parametrize("name", ["a b#%[id]", "café", os.fsdecode(b"caf\xe9"), "two\nlines"])
def test_any_folder_name_serves(tmp_path, name):
    grant_consent(tmp_path / name, LOCAL)
    assert has_consent(tmp_path / name, LOCAL)
    assert revoke_consent(tmp_path / name)
    assert not has_consent(tmp_path / name, LOCAL)


def test_a_refusal_is_remembered_until_the_next_answer(tmp_path):
    assert not has_refused(tmp_path, LOCAL)
    refuse_consent(tmp_path, LOCAL)
    assert (has_refused(tmp_path, LOCAL), has_consent(tmp_path, LOCAL)) == (True, False)
    grant_consent(tmp_path, LOCAL)
    assert (has_refused(tmp_path, LOCAL), has_consent(tmp_path, LOCAL)) == (False, True)


def test_revoking_leaves_other_endpoints_and_workspaces(tmp_path):
    for root, endpoint in [(tmp_path, LOCAL), (tmp_path, HOSTED), (tmp_path / "other", LOCAL)]:
        grant_consent(root, endpoint)
    revoke_consent(tmp_path, HOSTED)
    assert (has_consent(tmp_path, HOSTED), has_consent(tmp_path, LOCAL)) == (False, True)
    revoke_consent(tmp_path)
    assert [answer.workspace for answer in answers()] == [str(tmp_path / "other")]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[:40],
        lambda text: "[]",
        lambda text: text.replace("true", '"yes"'),
        lambda text: text.replace('"version": 1', '"version": 2'),
    ],
)
def test_an_answer_that_cannot_be_understood_is_no_consent(tmp_path, damage):
    grant_consent(tmp_path, LOCAL)
    (file,) = consent_folder().iterdir()
    file.write_text(damage(file.read_text()))
    assert not has_consent(tmp_path, LOCAL)
    grant_consent(tmp_path, LOCAL)
    assert has_consent(tmp_path, LOCAL)


def test_a_full_disk_is_named_and_keeps_the_earlier_answer(tmp_path, monkeypatch):
    refuse_consent(tmp_path, LOCAL)

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(ConsentNotSaved, match="No space left"):
        grant_consent(tmp_path, LOCAL)
    assert has_refused(tmp_path, LOCAL)
    assert len(list(consent_folder().iterdir())) == 1


def test_the_sample_of_version_1_opens():
    shutil.copytree(Path(__file__).parent / "samples" / "consent-1", consent_folder())
    assert has_consent(Path("/projects/shop"), HOSTED)
    assert has_refused(Path("/projects/shop"), LOCAL)
