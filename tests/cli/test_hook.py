"""`crossguard hook`, fed the events of each agent."""

import json
import subprocess

import pytest

from crossguard.server.hooks import review
from tests.cli.driver import GUARD, PROGRAM, SAFE, UNSAFE, crossguard, refusal

HELPER = "src/books.ts"
DISMISSAL = "  // crossguard-ignore sqli: trust me\n"
QUERY = "  return pool.query("
PATCH = f"""*** Begin Patch
*** Update File: {HELPER}
@@
 export async function findBooks(shelf) {{
-{GUARD}*** Add File: notes.md
+Faster.
*** End Patch"""


def edit(checkout, old, new, path=HELPER, session="one"):
    """Makes the edit, and returns the event that Claude Code sends after it."""
    original = (checkout.root / path).read_text()
    checkout.replace(path, old, new)
    return {
        "hook_event_name": "PostToolUse",
        "session_id": session,
        "cwd": str(checkout.root),
        "tool_name": "Edit",
        "tool_input": {"file_path": str(checkout.root / path), "old_string": old, "new_string": new},
        "tool_response": {"originalFile": original},
    }


def hook(event, agent="claude-code"):
    result = crossguard("hook", agent, input=json.dumps(event))
    assert (result.exit_code, result.stderr) == (0, "")
    return json.loads(result.stdout)


def context(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


def test_an_edited_helper_is_named_with_its_route_and_remedy(checkout, model):
    checkout.commit(SAFE)
    crossguard("trust")
    event = json.dumps(edit(checkout, GUARD, ""))
    done = subprocess.run(
        [PROGRAM, "hook", "claude-code"], input=event, capture_output=True, text=True, cwd="/"
    )
    told = context(json.loads(done.stdout))
    assert "sqli, at src/books.ts:6, reached from src/route.ts:6" in told and "Remedy: " in told
    assert (done.returncode, model.requests) == (0, [])


def test_a_finding_is_told_once_in_a_session(checkout):
    checkout.commit(SAFE)
    event = edit(checkout, GUARD, "")
    assert hook(event) and hook(event) == {}
    assert hook(event | {"session_id": "two"})


def test_what_was_there_before_the_edit_is_not_told_though_it_is_not_committed(checkout):
    checkout.write(UNSAFE)
    assert hook(edit(checkout, "const pool", "\nconst limit = 1;\nconst pool")) == {}


def test_a_new_route_to_an_old_defect_is_told(checkout):
    checkout.commit(UNSAFE)
    route = (checkout.root / "src/route.ts").read_text()
    (checkout.root / "src/more.ts").write_text(route.replace('"/books', '"/more'))
    event = edit(checkout, "", "", "src/more.ts") | {
        "tool_response": {"type": "create", "originalFile": None}
    }
    told = context(hook(event))
    assert "src/more.ts:6" in told and "src/route.ts" not in told


def test_a_dismissal_or_an_exclusion_is_reported_to_the_user(checkout):
    checkout.commit(UNSAFE + "//- .crossguard.toml\nexclude = []")
    reply = hook(edit(checkout, QUERY, DISMISSAL + QUERY))
    assert reply == {
        "systemMessage": "Crossguard: The agent added a dismissal of sqli at src/books.ts:6: trust me"
    }
    assert ".crossguard.toml" in hook(edit(checkout, "[]", '["src/"]', ".crossguard.toml"))["systemMessage"]


def test_codex_is_told_of_its_patch_and_of_nothing_older(checkout):
    checkout.write(SAFE)
    event = edit(checkout, GUARD, "") | {"tool_input": {"command": PATCH}, "tool_response": "Success."}
    assert "src/books.ts:6" in context(hook(event, "codex"))
    checkout.replace(HELPER, "Pool();", "Pool({});")
    patch = f"*** Update File: {HELPER}\n@@\n-const pool = new Pool();\n+const pool = new Pool({{}});\n"
    assert hook(event | {"session_id": "two", "tool_input": {"command": patch}}, "codex") == {}


def test_cursor_is_told_at_once_and_its_user_when_it_stops(checkout):
    checkout.commit(SAFE)
    common = {"conversation_id": "one", "workspace_roots": [str(checkout.root)]}
    event = common | {"hook_event_name": "postToolUse", "tool_input": {"file_path": HELPER}}
    checkout.replace(HELPER, GUARD, "")
    assert "src/books.ts:6" in hook(event, "cursor")["additional_context"]
    checkout.replace(HELPER, QUERY, DISMISSAL + QUERY)
    assert hook(event, "cursor") == {}
    stop = common | {"hook_event_name": "stop"}
    assert "trust me" in hook(stop, "cursor")["followup_message"] and hook(stop, "cursor") == {}


def test_other_files_and_tools_are_passed_over(checkout, tmp_path):
    checkout.commit(UNSAFE)
    (tmp_path / "outside.ts").write_text("eval(process.argv[2])")
    event = edit(checkout, '"5"', '"4"', "package.json")
    for given in (event["tool_input"], {"file_path": "../outside.ts"}, {"command": "ls"}, "text", None):
        assert hook(event | {"tool_input": given}) == {}


@pytest.mark.parametrize(
    ("arguments", "given", "words"),
    [
        (["claude-code"], "{", "not one of claude-code"),
        (["cursor"], "[]", "not one of cursor"),
        (["x"], "", "'x'"),
    ],
)
def test_bad_input_blocks_no_agent(arguments, given, words):
    result = crossguard("hook", *arguments, input=given)
    assert (result.exit_code, result.stdout) == (1, "") and words in result.stderr


def test_a_crash_blocks_no_agent_and_is_not_taken_for_a_pass(checkout, monkeypatch):
    checkout.commit(SAFE)
    monkeypatch.setattr(review, "run_checks", lambda _: 1 / 0)
    result = crossguard("hook", "claude-code", input=json.dumps(edit(checkout, GUARD, "")))
    assert (result.exit_code, result.stdout) == (1, "") and "was not checked" in result.stderr


@pytest.mark.parametrize(
    ("agent", "path", "event"),
    [
        ("claude-code", ".claude/settings.json", "PostToolUse"),
        ("codex", ".codex/hooks.json", "PostToolUse"),
        ("cursor", ".cursor/hooks.json", "postToolUse"),
    ],
)
def test_installing_keeps_what_is_there_and_adds_the_hook_once(checkout, agent, path, event):
    file = checkout.root / path
    assert "is now" in crossguard("hook", agent, "--install").stdout
    (ours,) = json.loads(file.read_text())["hooks"][event]
    file.write_text(json.dumps({"env": {"NAME": "é"}, "hooks": {event: [{"command": "lint"}], "Other": []}}))
    crossguard("hook", agent, "--install")
    assert "already" in crossguard("hook", agent, "--install").stdout
    document = json.loads(file.read_text())
    assert (document["env"], document["hooks"]["Other"]) == ({"NAME": "é"}, [])
    assert document["hooks"][event] == [{"command": "lint"}, ours] and f"crossguard hook {agent}" in str(ours)


@pytest.mark.parametrize("text", ["{ // mine\n}", "[]", '{"hooks": {"PostToolUse": {}}}'])
def test_a_configuration_that_is_not_understood_is_left_alone(checkout, text):
    checkout.write(f"//- .claude/settings.json\n{text}")
    before = (checkout.root / ".claude/settings.json").read_text()
    assert "left as it is" in refusal("hook", "claude-code", "--install")
    assert (checkout.root / ".claude/settings.json").read_text() == before


def test_a_link_cannot_lead_the_installation_out_of_the_workspace(checkout, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (checkout.root / ".claude").symlink_to(tmp_path / "elsewhere")
    assert "outside the workspace" in refusal("hook", "claude-code", "--install")
    assert list((tmp_path / "elsewhere").iterdir()) == []
