"""Whether the server's memory stays flat through thousands of edits and saves, with a model. Linux only.

python -m tests.benchmarks.server_memory [SAVES]
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from crossguard.server.consent import grant_consent
from tests.benchmarks.server import save_an_edit
from tests.fixture import write_files
from tests.lsp.editor import SERVER, Editor
from tests.lsp.processes import megabytes
from tests.lsp.shop import BARREL, INJECTION, QUERIES, ROUTE
from tests.scripted_model import ScriptedModel, finding, reports

ALLOWED_GROWTH = 1.05
"""From the first fifth of the run, by which every cache is warm, to its end."""


async def main(root, model, saves):
    files = (ROUTE, QUERIES, BARREL)
    model.on_review(reports(finding(QUERIES, "pool.query(", defect_class="authz")))
    grant_consent(root, model.url)
    editor = Editor(root)
    pace = {"debounce": 0, "review_interval": 1, "daily_budget": 1000}
    await editor.start({"api_key": "dummy", "base_url": model.url, **pace}, command=SERVER)
    for file in files:
        editor.open(file)
    readings = []
    for number in range(1, saves + 1):
        file = files[number % len(files)]
        await save_an_edit(editor, file, number)
        if number % 50 == 0:
            # Each save cancels the review of the one before, so now and then one is left to finish.
            await editor.lens_says(file, "Reviewed")
            editor.close(file)
            editor.open(file, editor.texts[file])
            await editor.checked(file)
        if number % (saves // 10) == 0:
            readings.append(megabytes(editor.process.pid))
            print(f"{number:>6} saves {len(model.reviews):>5} reviews {readings[-1]:7.1f} MB", flush=True)
    await editor.quit()
    growth = readings[-1] / readings[1]
    print(f"Growth after the first fifth: {growth:.3f} times (allowed: {ALLOWED_GROWTH})")
    return growth <= ALLOWED_GROWTH and not editor.log_messages


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as scripted:
        os.environ["CROSSGUARD_HOME"] = f"{folder}/home"
        write_files(shop := Path(folder).resolve() / "shop", INJECTION)
        is_flat = asyncio.run(main(shop, scripted, int(sys.argv[1]) if sys.argv[1:] else 5_000))
    sys.exit(0 if is_flat else 1)
