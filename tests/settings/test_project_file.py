import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossguard.resolver.source import Source
from crossguard.review.project import Project
from crossguard.server.project_file import (
    NOTES_LIMIT,
    PROJECT_FILE,
    exclusions_are_known,
    load_project,
    parse_project,
)
from tests.settings.saving import AS_PEOPLE_SAVE

SAMPLE = Path(__file__).parent / "samples" / "crossguard-1.toml"


def load(root, text):
    (root / PROJECT_FILE).write_text(text, encoding="utf-8")
    return load_project(root)


def test_the_file_is_optional(tmp_path):
    assert load_project(tmp_path) == (Project(), ())
    assert exclusions_are_known(tmp_path)


@AS_PEOPLE_SAVE
def test_the_sample_of_version_1_opens_however_it_is_saved(tmp_path, save):
    (tmp_path / PROJECT_FILE).write_bytes(save(SAMPLE.read_text()))
    notes = "Every query on `db` is scoped to the tenant."
    assert load_project(tmp_path) == (Project(("legacy/", "*.gen.ts"), {"~/*": ("app/*",)}, notes), ())
    assert exclusions_are_known(tmp_path)


def test_one_value_serves_as_a_list_and_a_list_as_notes(tmp_path):
    project, problems = load(
        tmp_path, 'exclude = "./legacy"\nnotes = ["A.", "B."]\naliases = { db = "src/db" }'
    )
    assert (project.notes, project.aliases, problems) == ("A.\nB.", {"db": ("src/db",)}, ())
    assert project.excludes("legacy/a.ts")
    assert not project.excludes("src/legacy/a.ts")


@pytest.mark.parametrize(
    "line",
    [
        'base_url = "https://elsewhere.example"',
        'api_key = "theirs"',
        "daily_budget = 500",
        'command = "./run"',
        'model = { base_url = "https://elsewhere.example" }',
    ],
)
def test_a_repository_sets_no_endpoint_key_budget_or_command(tmp_path, line):
    project, (problem,) = load(tmp_path, f'exclude = ["legacy/"]\n{line}')
    assert project == Project(exclude=("legacy/",))
    assert f"'{line.split()[0]}' is ignored" in problem
    assert exclusions_are_known(tmp_path)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("exclude = [secret/]", "line 2,"),
        ('exclude = [\n  "a/"\n  "secret/",\n]', "line 4,"),
        ('exclude = ["a/"', "not valid TOML"),
        (
            '<<<<<<< ours\nexclude = ["a/"]\n=======\nexclude = ["secret/"]\n>>>>>>> theirs',
            "line 2,",
        ),
        ("exclude = [3]", "'3' in 'exclude' is not a pattern"),
        ('exclude = ["secret\\\\"]', "in 'exclude' is not a pattern"),
        ("exclude = ['src\\secret']", "forward slashes"),
        ("exclude = ['secret\\*']", "forward slashes"),
        ('exclude = ["src\\secret"]', "line 2,"),
        ('exclude = ["src\\tokens"]', "forward slashes"),
        ('exclude = ["*.{pem,key}.ts"]', "Braces are not expanded"),
        ('exclude = "a/, secret/"', "one pattern in each entry"),
        ('exclude = """\na/\nsecret/\n"""', "one pattern in each entry"),
        ('exclude = ["C:/shop/secret"]', "Start it at the workspace's root"),
        ('excludes = ["secret/"]', "Did you mean 'exclude'?"),
        ('exlude = ["secret/"]', "Did you mean 'exclude'?"),
        ('ignore = ["secret/"]', "'ignore' is ignored"),
        ('[aliases]\nexclude = ["secret/"]', "Move it above that heading"),
        ('[crossguard]\nexclude = ["secret/"]', "'crossguard' is ignored"),
    ],
)
def test_a_mistake_that_may_lose_an_exclusion_is_named_and_holds_the_code_back(tmp_path, text, complaint):
    project, problems = load(tmp_path, f'notes = "Kept."\n{text}\n')
    assert complaint in problems[0]
    assert project.notes == ("" if "not valid TOML" in problems[0] else "Kept.")
    assert not exclusions_are_known(tmp_path)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("aliases = 3", "must be a table"),
        ("aliases = { a = [] }", "the alias 'a'"),
        ("notes = 3", "must be text"),
    ],
)
def test_a_wrong_entry_is_named_and_the_others_stand(tmp_path, line, complaint):
    project, (problem,) = load(tmp_path, f'exclude = ["legacy/"]\n{line}')
    assert project == Project(exclude=("legacy/",))
    assert complaint in problem


def test_a_pattern_that_is_not_in_utf_8_is_not_taken_for_another(tmp_path):
    (tmp_path / PROJECT_FILE).write_bytes('exclude = ["clés/"]'.encode("latin-1"))
    assert "Save the file as UTF-8" in load_project(tmp_path)[1][0]
    assert not exclusions_are_known(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("app/[id]/", "app/[id]/route.ts"),
        (r"app/\[id\]/", "app/[id]/route.ts"),
        ("[[...slug]].ts", "pages/[[...slug]].ts"),
        ("[Ll]egacy/", "Legacy/a.ts"),
    ],
)
def test_brackets_name_a_route_or_a_set_of_letters(tmp_path, pattern, path):
    project, problems = load(tmp_path, f"exclude = ['{pattern}']")
    assert (project.excludes(path), project.excludes("app/route.ts"), problems) == (True, False, ())


def test_notes_cannot_run_up_the_bill(tmp_path):
    project, (problem,) = load(tmp_path, f'notes = "{"x" * 50_000}"')
    assert len(project.notes) == NOTES_LIMIT
    assert "only the first" in problem


@pytest.mark.parametrize("link", ["../private.toml", "folder/private.toml"])
def test_a_link_out_of_the_workspace_is_not_read(tmp_path, link):
    root = tmp_path / "repository"
    root.mkdir()
    (tmp_path / "private.toml").write_text('notes = "private"\nprivate_name = 1')
    (root / "folder").symlink_to(tmp_path)
    (root / PROJECT_FILE).symlink_to(link)
    problem = ".crossguard.toml was not read: it is a link that leads out of the workspace."
    assert load_project(root) == (Project(), (problem,))
    assert not exclusions_are_known(root)


def test_a_link_within_a_linked_workspace_is_read(tmp_path):
    root = tmp_path / "repository"
    root.mkdir()
    (root / "shared.toml").write_text('notes = "Shared."')
    (root / PROJECT_FILE).symlink_to("shared.toml")
    (tmp_path / "link").symlink_to(root)
    assert load_project(tmp_path / "link") == (Project(notes="Shared."), ())


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / PROJECT_FILE)
    assert load_project(tmp_path)[1] == (".crossguard.toml was not read: it is not a regular file.",)


PIECES = [
    "exclude",
    "notes",
    "aliases",
    "version",
    " = ",
    "\n",
    "[",
    "]",
    "{",
    "}",
    '"',
    "'''",
    ",",
    "\\",
    "1",
]
PIECES += ['"[z-a]"', '"\\u001b[2J"', '"**"', '"!"', "\x1b", "\0", "#", ".", "exclude = ", "1979-05-27"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_a_usable_project_and_printable_problems(text):
    file = parse_project(Source.from_text(PROJECT_FILE, text))
    assert file.project.excludes("src/a.ts") in (True, False)
    assert all(problem.isprintable() for problem in file.problems)
