"""How each command's time and memory grow with ten times the routes, routers, callers or methods.

python -m tests.benchmarks.growth
"""

import os
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.graph import PROGRAM
from tests.benchmarks.incremental import commit_all, git

SIZES = (40, 400)
COMMANDS = ("review --no-model .", "review --no-model --staged", "routes", "scope target.ts")
APP = 'import express from "express";\nconst app = express();\n'
HANDLER = "(req, res) => { res.json(find(req.params.id)); }"
FIND = "export function find(id) { return Number(id); }\n"


def routes(count):
    lines = "".join(f'app.get("/{n}/:id", {HANDLER});\n' for n in range(count))
    return {"app.ts": f'import {{ find }} from "./target";\n{APP}{lines}', "target.ts": FIND}


def routers(count):
    router = 'import { Router } from "express";\nimport { find } from "./target";\n'
    router += f'export const router = Router();\nrouter.get("/:id", {HANDLER});\n'
    mounts = "".join(
        f'import {{ router as r{n} }} from "./r{n}";\napp.use("/{n}", r{n});\n' for n in range(count)
    )
    return {"app.ts": APP + mounts, "target.ts": FIND, **{f"r{n}.ts": router for n in range(count)}}


def callers(count):
    caller = f'import {{ find }} from "./target";\nexport const handler = {HANDLER};\n'
    lines = "".join(
        f'import {{ handler as h{n} }} from "./c{n}";\napp.get("/{n}/:id", h{n});\n' for n in range(count)
    )
    return {"app.ts": APP + lines, "target.ts": FIND, **{f"c{n}.ts": caller for n in range(count)}}


def methods(count):
    members = "".join(f"  m{n}(id) {{ return Number(id); }}\n" for n in range(count))
    calls = "".join(f"  service.m{n}(req.params.id);\n" for n in range(count))
    route = f'const service = new Service();\napp.get("/:id", (req, res) => {{\n{calls}}});\n'
    return {
        "app.ts": f'import {{ Service }} from "./target";\n{APP}{route}',
        "target.ts": f"export class Service {{\n{members}}}\n",
    }


def cost(files, command):
    """Seconds and kilobytes, with an empty cache and one new `app.use` staged."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        for path, text in files.items():
            Path(folder, path).write_text(text)
        commit_all(folder)
        Path(folder, "app.ts").write_text(
            files["app.ts"].replace(APP, APP + "app.use((req, res, next) => next());\n")
        )
        git(folder, "add", "app.ts")
        environment = {**os.environ, "CROSSGUARD_HOME": home}
        with subprocess.Popen(
            [PROGRAM, *command.split()], cwd=folder, env=environment, stdout=subprocess.DEVNULL
        ) as run:
            _, status, usage = os.wait4(run.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"crossguard {command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def main():
    for shape in (routes, routers, callers, methods):
        for command in COMMANDS:
            (seconds, memory), (more_seconds, more_memory) = (cost(shape(size), command) for size in SIZES)
            growth = f"{more_seconds / seconds:4.1f}x the time, {more_memory / memory:3.1f}x the memory"
            print(f"{shape.__name__:8} {command:27} {more_seconds:5.1f} s, {growth}", flush=True)


if __name__ == "__main__":
    main()
