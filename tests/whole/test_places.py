"""The editor and the command line point at the same code, however the files are named and saved."""

from urllib.parse import unquote

import pytest

from tests.cli.driver import CALL, SINK, UNSAFE, review
from tests.fixture import split_files
from tests.resolver.test_saved_forms import FORMS, save

FOLDER = "a b/#1/100%25/[id]/é日本"
ROUTE, HELPER = f"{FOLDER}/route.ts", f"{FOLDER}/books.ts"
FILES = split_files(
    UNSAFE.replace("src/", f"{FOLDER}/")
    .replace('"./books"', '"@/books"')
    .replace("res.json", "/* é */ res.json")
    .replace("return pool", "/* é */ return pool")
) | {"tsconfig.json": f'{{ "compilerOptions": {{ "paths": {{ "@/*": ["./{FOLDER}/*"] }} }} }}\n'}


def place_of(path, code):
    *lines, before = FILES[path].partition(code)[0].split("\n")
    return path, len(lines) + 1, len(before) + 1, len(before) + len(code) + 1


@pytest.mark.parametrize("form", ["BOM", "UTF-16 LE"])
async def test_both_fronts_give_the_call_and_the_defect(start, root, form):
    save(root, {".git/HEAD": "", **FILES}, FORMS[form])
    expected = [place_of(ROUTE, CALL), place_of(HELPER, SINK)]

    (finding,) = review("--no-model", root / ROUTE)["findings"]
    places = finding["anchor"], finding["location"]
    assert [(each["path"], each["line"], each["column"], each["end_column"]) for each in places] == expected

    editor = await start()
    editor.open(ROUTE, FILES[ROUTE])
    await editor.until(lambda: editor.shown(ROUTE, "sqli") and len(editor.diagnostics) == 2)
    shown = {unquote(uri): found[0].range for uri, found in editor.diagnostics.items()}
    for path, line, column, end in expected:
        where = shown[f"file://{root}/{path}"]
        assert (where.start.line, where.start.character, where.end.character) == (
            line - 1,
            column - 1,
            end - 1,
        )
