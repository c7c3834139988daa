"""What an editor waits for, and what the server costs, on a repository that it leaves as it is. Linux only.

python -m tests.benchmarks.server REPOSITORY [FILE...]

Each wait is also given as the processor time that the server and its workers used meanwhile, which says more
on a busy machine.
"""

import argparse
import asyncio
import os
import random
import re
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from crossguard.resolver.workspace import Workspace
from crossguard.review.roles import is_auxiliary
from tests.lsp.editor import SERVER, Editor
from tests.lsp.processes import cpu_seconds, megabytes

HOVER_PAUSE = 0.01
IDLE_SECONDS = 10
SAVES_PER_FILE = 5


class Wait(NamedTuple):
    wall: float
    cpu: float


def sample_files(root, count):
    """A seeded sample, of files that are named like request handlers if there are enough."""
    with Workspace(root) as workspace:
        paths = [path for path in workspace.paths() if not is_auxiliary(path)]
    handlers = [
        path for path in paths if re.search(r"(route|router|controller)s?(\.[jt]s$|/[^/]+\.[jt]s$)", path)
    ]
    chosen = handlers if len(handlers) >= count else paths
    return random.Random(0).sample(chosen, min(count, len(chosen)))


async def timed(editor, awaitable):
    cpu, start = cpu_seconds(editor.process.pid), time.perf_counter()
    await awaitable
    return Wait(time.perf_counter() - start, cpu_seconds(editor.process.pid) - cpu)


async def open_file(editor, file):
    editor.open(file)
    await editor.until(lambda: editor.uri(file) in editor.diagnostics)


async def save_an_edit(editor, file, number):
    """Adds a defect or takes it out again, and waits until that shows. The save is only announced."""
    text, is_added = editor.texts[file], not editor.shown(file, "command")
    planted = f"\nvoid ((req, res) => {'eval' if is_added else 'String'}(req.query.code{number}));"
    editor.edit(file, text, text.partition("\nvoid ((req, res)")[0] + planted)
    editor.announce_save(file)
    await editor.until(lambda: bool(editor.shown(file, "command")) == is_added)
    editor.published.clear()


async def come_to_rest(editor):
    used = -1
    while -used + (used := cpu_seconds(editor.process.pid)) > 0.02:
        await asyncio.sleep(1)


def report(name, figure, target=""):
    print(f"{name:<44}{figure:<62}{target}", flush=True)


def report_waits(name, waits, target=""):
    def spread(seconds):
        if len(seconds) == 1:
            return f"{seconds[0] * 1e3:.0f} ms"
        p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
        return f"p50 {statistics.median(seconds) * 1e3:.0f} ms, p95 {p95 * 1e3:.0f} ms"

    if waits:
        wall, cpu = zip(*waits, strict=True)
        count = f" of {len(waits)}" if len(waits) > 1 else ""
        report(name, f"{spread(wall)}{count} (CPU {spread(cpu)})", target)


def report_memory(name, editor):
    report(name, f"{megabytes(editor.process.pid):.0f} MB", "350 MB")


async def hover_until_indexed(editor, file, hovers):
    while not editor.statuses or editor.statuses[-1]["state"] == "indexing":
        hovers.append(await timed(editor, editor.hover(file, "import")))
        await asyncio.sleep(HOVER_PAUSE)
    await editor.lens_says(file, "Crossguard")


async def measure_start(editor, file, label):
    start, hovers = time.perf_counter(), []
    await editor.start(command=SERVER)
    report_waits(f"{label}: launch", [Wait(time.perf_counter() - start, cpu_seconds(editor.process.pid))])
    report_waits(
        f"{label}: open to first diagnostics", [await timed(editor, open_file(editor, file))], "1.5 s"
    )
    indexed = await timed(editor, hover_until_indexed(editor, file, hovers))
    report(f"{label}: from there to the answer with callers", f"{indexed.wall:.1f} s")
    report_waits(f"{label}: hover while indexing", hovers, "p95 30 ms")
    report_memory(f"{label}: all processes, once indexed", editor)


async def measure_work(editor, files):
    report_waits(
        "open to diagnostics, indexed", [await timed(editor, open_file(editor, each)) for each in files[1:]]
    )
    saves = [
        await timed(editor, save_an_edit(editor, file, number))
        for file in files
        for number in range(SAVES_PER_FILE)
    ]
    report_waits(f"save to findings, {len(files)} files open", saves, "p95 200 ms")
    await come_to_rest(editor)
    await save_an_edit(editor, files[0], SAVES_PER_FILE)
    rest = await timed(editor, come_to_rest(editor))
    report("CPU for the other open files after a save", f"{rest.cpu:.2f} s")
    idle = await timed(editor, asyncio.sleep(IDLE_SECONDS))
    report(f"CPU in {IDLE_SECONDS} idle seconds", f"{idle.cpu:.3f} s", "0")
    report_memory("all processes, after that", editor)


async def main(root, files):
    cold, warm = Editor(root), Editor(root)
    await measure_start(cold, files[0], "cold")
    await measure_work(cold, files)
    await cold.quit()
    await measure_start(warm, files[0], "warm")
    await warm.quit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=lambda text: Path(text).resolve(strict=True))
    parser.add_argument(
        "files", nargs="*", help="the files to open, from the repository's root (default: 20)"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["CROSSGUARD_HOME"] = home
        os.environ.pop("ANTHROPIC_API_KEY", None)
        asyncio.run(main(arguments.repository, arguments.files or sample_files(arguments.repository, 20)))
