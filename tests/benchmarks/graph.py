"""What the import graph costs, and how that grows. Linux only; it writes nothing into a repository.

python -m tests.benchmarks.graph [REPOSITORY]

With no repository it generates two workspaces, the second with ten times the files of the first.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from crossguard.resolver.source import Source
from crossguard.resolver.syntax.parsing import parse
from crossguard.resolver.workspace import Workspace
from tests.benchmarks.graph_workspace import generate

PROGRAM = Path(sys.executable).with_name("crossguard")
ROUNDS = 3
EDITS = 100
SETTLING_SECONDS = 2
# A process starts with its parent's peak of memory, so a small one has to stand in between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)
"""


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def parse_all(root, paths):
    for path in paths:
        parse(path, (root / path).read_bytes())


def run_graph(root, home):
    """Seconds, processor seconds with those of the workers, and the largest process's megabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-S", "-c", LAUNCHER, PROGRAM, "graph", root, "--format", "json"]
    usage = subprocess.check_output(command, env={**os.environ, "CROSSGUARD_HOME": home})
    return time.perf_counter() - start, *map(float, usage.split())


def measure_command(root, paths):
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as home:
            rounds.append((timed(parse_all, root, paths), *run_graph(root, home), *run_graph(root, home)))
    bare, *figures = map(statistics.median, zip(*rounds, strict=True))
    report("parsing every file on one core", f"{bare:.2f} s")
    for label, (seconds, cpu, megabytes) in (("cold", figures[:3]), ("warm", figures[3:])):
        ratio = f"{seconds / bare:.2f} of that parse"
        report(f"graph, {label}", f"{seconds:.2f} s, {ratio}, {cpu:.2f} s of CPU, {megabytes:.0f} MB")
    return figures[:3]


def measure_edits(root, paths):
    sample = random.Random(0).choices(paths, k=EDITS)
    with Workspace(root) as workspace:
        report("imports of one file, before indexing", f"{timed(workspace.imports, sample[0]) * 1e3:.0f} ms")
        while not workspace.index(0.05):
            pass
        for path in paths:
            workspace.imports(path)

        def save(path, addition):
            old = workspace.source(path)
            workspace.overlay(path, Source(path, (old.data if isinstance(old, Source) else b"") + addition))
            workspace.index()
            for affected in [path, *workspace.importers(path)[:1]]:
                workspace.imports(affected)

        for label, files, addition in (
            ("a save", sample, b"\nvoid 0;"),
            ("a save with a new export", sample, b"\nexport const added = 1;"),
            ("a new file", [f"{path}.new.ts" for path in sample], b"export {};"),
            ("a config edit", (list(workspace.other_paths("tsconfig.json")) * 10)[:10], b" "),
        ):
            if seconds := [timed(save, path, addition) for path in files]:
                p50, p95 = (statistics.quantiles(seconds, n=20, method="inclusive")[n] * 1e3 for n in (9, 18))
                report(f"update after {label}", f"p50 {p50:.1f} ms, p95 {p95:.1f} ms")


def measure(root):
    paths = Workspace(root).paths()
    print(f"{len(paths):,} files")
    cold = measure_command(root, paths)
    measure_edits(root, paths)
    return cold


def measure_generated(file_count):
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder), file_count)
        # The times of a file that has only just been written are not trusted.
        time.sleep(SETTLING_SECONDS)
        return measure(Path(folder))


def report(name, figure):
    print(f"  {name:<42}{figure}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", nargs="?", type=lambda text: Path(text).resolve(strict=True))
    parser.add_argument("--files", type=int, default=2_000, help="in the smaller generated workspace")
    arguments = parser.parse_args()
    if arguments.repository:
        measure(arguments.repository)
    else:
        small, large = measure_generated(arguments.files), measure_generated(10 * arguments.files)
        seconds, cpu, memory = (after / before for before, after in zip(small, large, strict=True))
        print(f"Ten times the files, cold: {seconds:.1f}x time, {cpu:.1f}x CPU, {memory:.1f}x memory")
