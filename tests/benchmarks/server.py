"""What an editor waits for, and what the server costs, on a real repository. Linux only; it writes nothing there.

python -m tests.benchmarks.server REPOSITORY [FILE...]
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

from crossguard.resolver.workspace import Workspace
from crossguard.review.project import is_auxiliary
from tests.lsp.editor import Editor
from tests.lsp.processes import cpu_seconds, megabytes

HOVER_PAUSE = 0.01
IDLE_SECONDS = 5
SAVES_PER_FILE = 5


def sample_files(root, count):
    """A seeded sample, of files that are named like request handlers if there are enough."""
    with Workspace(root) as workspace:
        paths = [path for path in workspace.paths() if not is_auxiliary(path)]
    handlers = [
        path for path in paths if re.search(r"(route|router|controller)s?(\.[jt]s$|/[^/]+\.[jt]s$)", path)
    ]
    chosen = handlers if len(handlers) >= count else paths
    return random.Random(0).sample(chosen, min(count, len(chosen)))


async def timed(awaitable):
    start = time.perf_counter()
    await awaitable
    return time.perf_counter() - start


async def save_an_edit(editor, file, number):
    """The buffer outranks the disk, so the save is announced and not carried out."""
    editor.edit(
        file,
        editor.texts[file],
        re.sub(r"(\nvoid \d+;)?\Z", f"\nvoid {number};", editor.texts[file], count=1),
    )
    editor.announce_save(file)
    await editor.checked(file)
    editor.published.clear()


def report(name, figure, target=""):
    print(f"{name:<48}{figure:<50}{target}", flush=True)


def spread(seconds):
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1] if len(seconds) > 1 else seconds[0]
    return f"p50 {statistics.median(seconds) * 1e3:.1f} ms, p95 {p95 * 1e3:.1f} ms, of {len(seconds)}"


async def measure_start(editor, file, label):
    launch = await timed(editor.start())
    opened = time.perf_counter()
    editor.open(file)
    first = await timed(editor.checked(file))
    report(f"{label}: launch to initialized", f"{launch:.2f} s")
    report(f"{label}: open to first diagnostics", f"{first:.2f} s", "1.5 s")
    hovers = []
    while not editor.statuses or editor.statuses[-1]["state"] == "indexing":
        hovers.append(await timed(editor.hover(file, "import")))
        await asyncio.sleep(HOVER_PAUSE)
    await editor.lens_says(file, "Crossguard")
    report(f"{label}: open to the answer with callers", f"{time.perf_counter() - opened:.2f} s")
    if hovers:
        report(f"{label}: hover while indexing", spread(hovers), "p95 30 ms")
    report(
        f"{label}: memory of all processes once indexed", f"{megabytes(editor.process.pid):.0f} MB", "350 MB"
    )


async def measure_work(editor, files):
    opens, saves = [], []
    for file in files[1:]:
        editor.open(file)
        opens.append(await timed(editor.checked(file)))
    for file in files:
        saves += [await timed(save_an_edit(editor, file, number)) for number in range(SAVES_PER_FILE)]
    if opens:
        report("open to diagnostics, indexed", spread(opens))
    report(f"save to findings, {len(files)} files open", spread(saves), "p95 200 ms")
    # A save is followed by a new look at every other open file.
    busy = None
    while busy != (busy := cpu_seconds(editor.process.pid)):
        await asyncio.sleep(1)
    await asyncio.sleep(IDLE_SECONDS)
    report(f"CPU in {IDLE_SECONDS} idle seconds", f"{cpu_seconds(editor.process.pid) - busy:.2f} s", "0")
    report("memory of all processes after that", f"{megabytes(editor.process.pid):.0f} MB", "350 MB")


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
