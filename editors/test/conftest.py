"""The stage for the editor tests: a workspace, a scripted model, and an environment of their own."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.fixture import write_files
from tests.lsp.shop import COMPONENTS
from tests.scripted_model import ScriptedModel, finding, reports, says, verdict

WORKSPACE = """
    //- package.json
    { "name": "shop", "dependencies": { "express": "^5.1.0", "pg": "^8.16.0" } }
    //- tsconfig.json
    { "compilerOptions": { "paths": { "@db": ["./src/db/index.ts"] } } }
    //- src/db/index.ts
    export * from "./orders";
    //- src/db/orders.ts
    import { Pool } from "pg";

    const pool = new Pool();

    export function getOrder(id: string, account: string) {
      return pool.query("SELECT * FROM orders WHERE id = $1 OR account = $2", [id, account]);
    }

    export function cancelOrder(id: string) {
      return pool.query("UPDATE orders SET cancelled = true WHERE id = $1", [id]);
    }
    //- src/session.ts
    import type { NextFunction, Request, Response } from "express";

    export function requireSession(req: Request, res: Response, next: NextFunction) {
      if (!res.locals.account) return res.sendStatus(401);
      next();
    }
    //- src/routes.ts
    import { Router } from "express";
    import { cancelOrder, getOrder } from "@db";
    import { assertOwner } from "./policy";
    import { requireSession } from "./session";

    export const orders = Router();

    orders.get("/:id", requireSession, async (req, res) => {
      res.json(await getOrder(req.params.id, res.locals.account));
    });

    orders.delete("/:id", requireSession, async (req, res) => {
      await assertOwner(res.locals.account, req.params.id);
      res.json(await cancelOrder(req.params.id));
    });
"""
IN_ANOTHER_FILE = finding(
    "src/db/orders.ts",
    'pool.query("SELECT * FROM orders WHERE id = $1 OR account = $2", [id, account])',
    title="getOrder returns any account's order",
    entry={"path": "src/routes.ts", "line": 9, "code": "getOrder(req.params.id, res.locals.account)"},
    guard={
        "path": "src/session.ts",
        "line": 4,
        "code": "if (!res.locals.account) return res.sendStatus(401);",
    },
)
BEHIND_AN_UNRESOLVED_IMPORT = finding(
    "src/routes.ts", "await cancelOrder(req.params.id)", title="Any account may be able to cancel an order"
)


def verify(request):
    """Upholds the one finding as shown, and says that the other hinges on the unresolved import."""
    shown, unseen = verdict()(request), verdict(basis="unseen", unseen="assertOwner")(request)
    verdicts = zip(
        request.claims, *(json.loads(each.text)["verdicts"] for each in (shown, unseen)), strict=True
    )
    return says({"verdicts": [b if "cancelOrder" in claim["code"] else a for claim, a, b in verdicts]})


@pytest.fixture
def model():
    with ScriptedModel() as served:
        served.on_review(reports(IN_ANOTHER_FILE, BEHIND_AN_UNRESOLVED_IMPORT))
        served.on_verify(verify)
        yield served


@pytest.fixture
def workspace(tmp_path):
    root = tmp_path / "shop"
    write_files(root, WORKSPACE)
    subprocess.run(["git", "init", "--quiet", root], check=True)
    return root


@pytest.fixture
def components(workspace):
    for suffix, text in COMPONENTS.items():
        (workspace / f"Note.{suffix}").write_text(text)
    return workspace


@pytest.fixture
def example(tmp_path):
    root = shutil.copytree(Path(__file__).parents[2] / "docs" / "example", tmp_path / "example")
    subprocess.run(["git", "init", "--quiet", root], check=True)
    return root


@pytest.fixture
def loosened(example):
    """The example, from which a guard and an owner's condition have been taken since its commit."""
    app, queries = example / "src/app.ts", example / "src/db/invoices/queries.ts"
    export = 'app.get("/invoices/export", requireSession, (req, res) => res.json([]));\n'
    app.write_text(app.read_text().replace("app.use(requireSession)", export + "app.use(requireSession)"))
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run([*git, "add", "."], cwd=example, check=True)
    subprocess.run([*git, "commit", "--quiet", "--message", "base"], cwd=example, check=True)
    app.write_text(app.read_text().replace("requireSession, ", ""))
    queries.write_text(queries.read_text().replace(' WHERE account_id = $1", [accountId]', '"'))
    return example


@pytest.fixture
def tools():
    folder = Path(os.environ.get("EDITOR_TEST_TOOLS", ""))
    if not (folder / "code-server").is_dir():
        pytest.fail("Run editors/install-test-tools, and then make test-editors.", pytrace=False)
    return folder


@pytest.fixture
def drive(tmp_path):
    """Runs an editor's script. It inherits no key or setting, and nothing that it starts survives."""
    home = tmp_path / "home"
    home.mkdir()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {
        "PATH": path,
        "HOME": home,
        "CROSSGUARD_HOME": home,
        "LANG": "C.UTF-8",
        "PATIENCE": os.environ.get("PATIENCE", "120000"),
    }

    def run(command, **variables):
        with (tmp_path / "output").open("w+") as output:
            process = subprocess.Popen(
                command,
                env=environment | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=900)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            code = process.wait()
            output.seek(0)
            print(output.read())
        if code != 0:
            pytest.fail(f"The script ended with code {code}. Its output is below.", pytrace=False)

    run.home = home
    return run
