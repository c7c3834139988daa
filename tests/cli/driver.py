"""Runs the command line in this process, on a real repository."""

import json
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from crossguard.server.cli.main import main
from tests.fixture import write_files

PROGRAM = str(Path(sys.executable).with_name("crossguard"))

ROUTE = """
//- package.json
{ "dependencies": { "express": "5", "pg": "8" } }
//- src/route.ts
import express from "express";
import { findBooks } from "./books";

const app = express();
app.get("/books", async (req, res) => {
  res.json(await findBooks(req.query.shelf));
});
"""
SAFE_HELPER = """
//- src/books.ts
import { Pool } from "pg";

const pool = new Pool();

export async function findBooks(shelf) {
  shelf = Number(shelf);
  return pool.query(`SELECT title FROM books WHERE shelf = ${shelf}`);
}
"""
GUARD = "  shelf = Number(shelf);\n"
UNSAFE_HELPER = SAFE_HELPER.replace(GUARD, "")
SAFE, UNSAFE = ROUTE + SAFE_HELPER, ROUTE + UNSAFE_HELPER
CALL = "findBooks(req.query.shelf)"
SINK = "pool.query(`SELECT title FROM books WHERE shelf = ${shelf}`)"


def crossguard(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def review(*arguments, exits=None):
    result = crossguard("review", "--format", "json", *arguments)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert result.exit_code == report["summary"]["exit_code"]
    assert exits in (None, result.exit_code)
    return report


def refusal(*arguments):
    """The message of a command that cannot run."""
    result = crossguard(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Traceback" not in result.stderr
    return result.stderr


class Checkout:
    def __init__(self, root):
        self.root = root

    def git(self, *arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        command = ("git", *identity, *map(str, arguments))
        return subprocess.run(
            command, cwd=self.root, check=True, capture_output=True, text=True
        ).stdout.strip()

    def write(self, fixture):
        write_files(self.root, fixture)

    def replace(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        (self.root / path).write_text(text.replace(old, new))

    def commit(self, fixture=""):
        self.write(fixture)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Change")
        return self.git("rev-parse", "HEAD")
