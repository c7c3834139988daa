"""How often a scope is degraded, why, and how long it takes to build, on a real repository.

python -m tests.benchmarks.scope REPOSITORY [FOLDER...]
"""

import argparse
import gc
import random
import statistics
import time
from collections import Counter
from pathlib import Path

from crossguard.resolver.workspace import Workspace
from crossguard.review.checker import Checker
from crossguard.review.pipeline import Inspector, Skipped
from crossguard.review.project import Project
from crossguard.review.roles import is_auxiliary
from crossguard.review.scope.views import is_pure_view
from crossguard.server.lsp.main import COLLECTOR_THRESHOLDS

TIMED_FILES = 200
CAUSES_SHOWN = 12


def report(name, figure, target=""):
    print(f"{name:<40}{figure:<60}{target}", flush=True)


def measure_coverage(workspace, paths):
    """Returns the files that count: views with no logic do not."""
    inspector, sizes, causes, degraded = Inspector(workspace, Project()), {}, Counter(), 0
    for path in paths:
        scope = inspector.scope(path)
        if isinstance(scope, Skipped) or is_pure_view(scope.target):
            continue
        sizes[path] = scope.size
        degraded += scope.is_degraded
        causes.update({(item.reason, item.path) for item in scope.unseen if item.degrades})
    report("degraded", f"{degraded} of {len(sizes)} files, {degraded / len(sizes):.1%}", "10%")
    for (reason, path), files in sorted(causes.items(), key=lambda pair: (-pair[1], pair[0]))[:CAUSES_SHOWN]:
        print(f"{files:>8}  {reason:<12} {path}")
    report(
        "bytes of slices", f"median {statistics.median(sizes.values()):,.0f}, most {max(sizes.values()):,}"
    )
    return list(sizes)


def time_scope(checker, workspace, path, clock):
    """A new inspector knows nothing but the map, as after an edit."""
    start = clock()
    Inspector(workspace, Project(), checker=checker).scope(path)
    return clock() - start


def spread(seconds):
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1] if len(seconds) > 1 else seconds[0]
    return f"p50 {statistics.median(seconds) * 1e3:.0f} ms, p95 {p95 * 1e3:.0f} ms, of {len(seconds)} files"


def measure_time(root, paths, clock):
    sample = random.Random(0).sample(paths, min(TIMED_FILES, len(paths)))
    with Workspace(root) as workspace:
        workspace.index()
        (checker := Checker(workspace)).prepare(lambda: None)
        pairs = [[time_scope(checker, workspace, path, clock) for _ in range(2)] for path in sample]
    first, again = zip(*pairs, strict=True)
    report("first scope of a file, with parsing", spread(first), "p95 150 ms")
    report("its scope again, as after an edit", spread(again), "p95 150 ms")


def main(root, folders, clock):
    gc.freeze()
    gc.set_threshold(*COLLECTOR_THRESHOLDS)  # As the server runs.
    prefixes = tuple(f"{folder.rstrip('/')}/" for folder in folders) or ("",)
    with Workspace(root) as workspace:
        workspace.index()
        paths = [path for path in workspace.paths() if path.startswith(prefixes) and not is_auxiliary(path)]
        if not paths:
            raise SystemExit("No source file lies in those folders.")
        paths = measure_coverage(workspace, paths)
    measure_time(root, paths, clock)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=lambda text: Path(text).resolve(strict=True))
    parser.add_argument("folders", nargs="*", help="those that hold the server's code (default: all)")
    parser.add_argument("--cpu", action="store_true", help="count this process's CPU time, on a busy machine")
    arguments = parser.parse_args()
    main(arguments.repository, arguments.folders, time.process_time if arguments.cpu else time.perf_counter)
