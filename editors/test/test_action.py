"""action.yml and the manual's workflow, under actionlint and ShellCheck."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).parents[2]


def as_workflow(action):
    """actionlint looks into the steps of a workflow, but not into those of an action."""
    inputs = {name: {"type": "string", "default": own["default"]} for name, own in action["inputs"].items()}
    outputs = {name: own["value"] for name, own in action["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": action["runs"]["steps"]}
    return {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}


def test_actionlint_accepts_the_action_and_the_sample_workflow(tools, tmp_path):
    action = yaml.safe_load(Path(shutil.copy(CHECKOUT / "action.yml", tmp_path)).read_text())
    sample = re.search(r"```yaml\n(.*?)```", (CHECKOUT / "docs" / "reports.md").read_text(), re.DOTALL)[1]
    assert yaml.safe_load(sample)["permissions"]["actions"] == "read"
    workflows = tmp_path / ".github" / "workflows"
    workflows.mkdir(parents=True)
    (workflows / "sample.yml").write_text(sample.replace("OWNER/crossguard@REF", "./"))
    (workflows / "steps.yml").write_text(yaml.safe_dump(as_workflow(action)))
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    path = os.pathsep.join(str(tools / name / "bin") for name in ("actionlint", "shellcheck"))
    done = subprocess.run(["actionlint"], cwd=tmp_path, env={"PATH": path}, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
