"""What a run without a model need not parse or search again."""

from crossguard.resolver.workspace import Workspace
from crossguard.review.pipeline import Inspector, conclude
from crossguard.review.project import Project
from tests.fixture import write_files
from tests.store.application import DictStore

FILES = """
//- plain.ts
export const twice = (value) => value * 2;
//- list.ts
import { execSync } from "child_process";
import { quoted } from "./quoting";
export function list(folder) {
  return execSync("ls " + quoted(folder));
}
//- quoting.ts
export const quoted = (text) => Number(text);
"""


def reviewed(root, store):
    """The reports, and how many bodies were parsed for them."""
    with Workspace(root, store) as workspace:
        workspace.index()
        inspector, before = Inspector(workspace, Project()), workspace.parse_count
        reports = {path: conclude(inspector.inspect_without_scope(path)) for path in workspace.paths()}
        told = {path: (report.status, report.problems) for path, report in reports.items()}
        return told, workspace.parse_count - before


def test_unchanged_files_are_not_parsed_again(tmp_path):
    write_files(tmp_path, FILES)
    cold, parses = reviewed(tmp_path, store := DictStore())
    assert parses == 3
    assert reviewed(tmp_path, store) == (cold, 0)


def test_a_function_is_searched_again_when_its_helper_changes(tmp_path):
    write_files(tmp_path, FILES)
    assert reviewed(tmp_path, store := DictStore())[0]["list.ts"] == ("complete", ())
    (tmp_path / "quoting.ts").write_text("export const quoted = (text) => text;")
    for _ in range(2):
        assert reviewed(tmp_path, store)[0]["list.ts"][0] == "degraded"


def test_a_new_syntax_error_is_noticed(tmp_path):
    write_files(tmp_path, FILES)
    reviewed(tmp_path, store := DictStore())
    (tmp_path / "plain.ts").write_text("export function twice(value) { if (value { return 2; } }")
    for _ in range(2):
        assert reviewed(tmp_path, store)[0]["plain.ts"][0] == "degraded"
