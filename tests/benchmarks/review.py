"""What `crossguard review --no-model` costs on a whole repository, as a multiple of parsing it on one core.

python -m tests.benchmarks.review REPOSITORY [OPTION...]

Options go to the command: `--diff HEAD^` measures the gate. Each round starts with an empty cache.
"""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

import tree_sitter
import tree_sitter_typescript

from crossguard.resolver.workspace import Workspace
from tests.benchmarks.graph import PROGRAM, ROUNDS, timed


def parse_bare(root, paths):
    plain = tree_sitter.Parser(tree_sitter.Language(tree_sitter_typescript.language_typescript()))
    with_jsx = tree_sitter.Parser(tree_sitter.Language(tree_sitter_typescript.language_tsx()))
    for path in paths:
        (plain if path.endswith("ts") else with_jsx).parse((root / path).read_bytes())


def review(root, home, options):
    done = subprocess.run(
        [PROGRAM, "review", "--no-model", *options],
        cwd=root,
        env={**os.environ, "CROSSGUARD_HOME": home},
        capture_output=True,
        text=True,
    )
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    arguments, options = parser.parse_known_args()
    root = arguments.repository
    with Workspace(root) as workspace:
        paths = workspace.paths()
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as home:
            bare = timed(parse_bare, root, paths)
            cold, warm = (timed(review, root, home, options) for _ in range(2))
        rounds.append((bare, cold / bare, warm / bare))
    bare, cold, warm = map(statistics.median, zip(*rounds, strict=True))
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    print(f"{len(paths):,} files, bare parse {bare:.1f} s: review {cold:.1f}x cold, {warm:.1f}x warm")
    print(f"Largest process: {megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
