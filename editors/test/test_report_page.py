"""The HTML report in Chromium, through vscode/test/report-page.mts."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.fixture import write_files

SCRIPT = Path(__file__).parents[1] / "vscode" / "test" / "report-page.mts"
MARKUP = """
    //- src/<img src=x onerror=alert(1)>.ts
    import { exec } from "node:child_process";
    import { app } from "./app";
    import { gone } from "./<script>alert(2)</script>";

    app.get('/"><img src=x>', (req, res) => {
      // crossguard-ignore redirect: <b onmouseover=alert(3)>ours</b>
      res.redirect(req.query.next);
      exec(req.query.program); // </pre><script>alert(4)</script> \u202e é
      gone();
    });
"""


def test_the_page_filters_loads_nothing_and_keeps_code_as_text(tools, drive, example, tmp_path):
    def write_page(name):
        command = [Path(sys.executable).with_name("crossguard"), "review", "--no-model", "--format", "html"]
        done = subprocess.run(
            command, cwd=example, env=os.environ | {"CROSSGUARD_HOME": drive.home}, capture_output=True
        )
        assert done.returncode == 1, done.stderr
        (tmp_path / name).write_bytes(done.stdout)

    write_page("example.html")
    write_files(example, MARKUP)
    write_page("markup.html")
    drive(
        [tools / "code-server" / "bin" / "node", SCRIPT],
        CHROMIUM=shutil.which("chromium") or "chromium",
        PAGES=tmp_path,
        SCREENSHOTS=os.environ.get("SCREENSHOTS", tmp_path),
    )
