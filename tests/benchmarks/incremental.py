"""What a review and a save cost once the map is stored. It works on a copy of the repository.

python -m tests.benchmarks.incremental REPOSITORY
"""

import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from crossguard.resolver.body import Function
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.pipeline import Inspector
from crossguard.review.project import Project
from tests.benchmarks.graph import timed
from tests.benchmarks.review import parse_bare, review

SAVES = 40


def git(root, *arguments):
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def commit_all(root):
    for arguments in (["init"], ["add", "--all"], ["commit", "--no-verify", "--message", "Base"]):
        git(root, *arguments)


def with_statement(workspace, place):
    """The file with one more statement in that function, or None if its body is an expression."""
    file = workspace.parsed(place.path)
    (function,) = (
        n for n in file.nodes if type(n) is Function and (n.start, n.end) == (place.start, place.end)
    )
    data, start = file.source.data, function.body.start + 1
    return (
        Source(place.path, data[:start] + b"\nvoid 0;" + data[start:])
        if data[start - 1] == ord("{")
        else None
    )


def saves(root):
    """The seconds from each edit of a function that a route runs to its findings, and the last file."""
    chance, seconds = random.Random(0), []
    with Workspace(root) as workspace:
        workspace.index()
        inspector = Inspector(workspace, Project())
        while len(seconds) < SAVES:
            row = chance.choice([row for row in inspector.routes() if row.functions])
            if source := with_statement(workspace, chance.choice(row.functions)):
                seconds.append(
                    timed(workspace.overlay, source.path, source) + timed(inspector.check, source.path)
                )
                edited = source.path
    return seconds, edited


def main():
    with tempfile.TemporaryDirectory() as scratch:
        root, home = Path(scratch, "work"), os.path.join(scratch, "home")
        shutil.copytree(sys.argv[1], root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        commit_all(root)
        with Workspace(root) as workspace:
            workspace.index()
            paths = workspace.paths()
            helper = root / max(paths, key=lambda path: len(workspace.importers(path)))
        bare = timed(parse_bare, root, paths)
        cold = timed(review, root, home, ["."])
        helper.write_bytes(b"const added = 0;\n" + helper.read_bytes())
        warm = timed(review, root, home, ["."])
        git(root, "checkout", ".")
        seconds, edited = saves(root)
        (root / edited).write_bytes(b"const added = 0;\n" + (root / edited).read_bytes())
        git(root, "add", edited)
        staged = timed(review, root, home, ["--staged"])
    print(f"{len(paths):,} files, bare parse {bare:.1f} s")
    print(f"Review: {cold / bare:.1f}x cold, {warm / bare:.1f}x lines moved, {staged / bare:.1f}x --staged")
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"Save: {median * 1000:.0f} ms at the median, {slow * 1000:.0f} ms at p95")
    print(f"With the map built: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:,.0f} MB")


if __name__ == "__main__":
    main()
