"""Files as people save them give the same answers as clean ones."""

import codecs

import pytest

from tests.cli.driver import CALL, SAFE, UNSAFE, review
from tests.fixture import split_files
from tests.resolver.expectations import check, destinations, whereabouts

PROJECT = split_files("""
    //- .gitignore
    ignored.ts
    # café
    //- ignored.ts
    //- pnpm-workspace.yaml
    packages: # café
      - packages/*
    //- pnpm-lock.yaml
    packages:
      locked@1.0.0: {}
    //- tsconfig.json
    { // café
      "compilerOptions": { "paths": { "@/*": ["./*"] } }
    }
    //- packages/db/package.json
    {
      "name": "db", "description": "café", "main": "dist/find.js"
    }
    //- packages/db/src/find.ts
    // café
    export function before() {
      return "a block that is long enough for the outline to skip";
    }
    export function find() {}
    //- route.ts
    // café
    import { find } from "db";
    import "@/route";
    import "locked";
""")
FORMS = {
    "clean": lambda path, text: text.encode(),
    "CRLF": lambda path, text: text.replace("\n", "\r\n").encode(),
    "CR": lambda path, text: text.replace("\n", "\r").encode(),
    "BOM": lambda path, text: text.encode("utf-8-sig"),
    "UTF-16 LE": lambda path, text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": lambda path, text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "Latin-1": lambda path, text: text.encode("latin-1"),
    "no final newline": lambda path, text: text.rstrip().encode(),
    "tabs": lambda path, text: (text if path.endswith("yaml") else text.replace("  ", "\t")).encode(),
    "shebang": lambda path, text: (text.replace("//", "#!", 1) if path.endswith("ts") else text).encode(),
    "form feeds": lambda path, text: (
        text.replace("\n", "\f\n") if path.endswith(("ts", "json")) else text
    ).encode(),
}


def save(root, files, form):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(form(path, text))


def reviewed(root, fixture, form):
    save(root, {".git/HEAD": "", **split_files(fixture)}, form)
    return review("--no-model", root / "src/route.ts")


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_same_findings(tmp_path, form):
    fixture = UNSAFE.replace(".ts\n", ".ts\n// café\n")
    clean, saved = (
        reviewed(tmp_path / "a", fixture, FORMS["clean"]),
        reviewed(tmp_path / "b #%[c]", fixture, form),
    )
    assert [finding["class"] for finding in saved["findings"]] == ["sqli"]
    assert summary(saved) == summary(clean)


def summary(report):
    (file,), (finding,) = report["files"], report["findings"]
    places = [(place["path"], place["line"]) for place in [finding["location"], *finding["trace"]]]
    return file["status"], finding["id"], finding["reliability"], places


@pytest.mark.parametrize("line", [CALL, "shelf = Number(shelf);"], ids=["in the target", "in what it calls"])
@pytest.mark.parametrize("damage", ["\n<<<<<<< HEAD\n{0}\n=======\n{0}\n>>>>>>> other\n", "if (`{0}"])
def test_hidden_code_is_never_complete(root, line, damage):
    (file,) = reviewed(root, SAFE.replace(line, damage.format(line)), FORMS["clean"])["files"]
    assert file["status"] == "degraded"
    assert {item["reason"] for item in file["unseen"]} & {"unparsed", "unresolved"}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_same_answers(root, indexed, form):
    save(root, PROJECT, form)
    workspace = indexed()
    assert workspace.problems() == []
    assert workspace.paths() == ("packages/db/src/find.ts", "route.ts")
    assert destinations(workspace, "route.ts") == ["packages/db/src/find.ts", "route.ts", "external"]
    found = workspace.imports("route.ts")[0]
    assert (found.line, whereabouts(found.names["find"])) == (2, "packages/db/src/find.ts:5")
    parsed = workspace.parsed("route.ts")
    assert (parsed.source.text(found.start, found.end), parsed.body.hidden) == ('"db"', [])


@pytest.mark.parametrize("name", ["two words", "#hash", "100%25", "[id]", "(group)", "é日本", "{a,b}"])
def test_odd_names(tmp_path, name):
    check(
        tmp_path / name,
        f"""
        //- {name}/tsconfig.json
        {{ "include": ["src"], "compilerOptions": {{ "paths": {{ "@/*": ["./src/*"] }} }} }}
        //- tsconfig.json
        {{}}
        //- {name}/src/{name}.ts
        export const größe = 1;
        //- {name}/src/a.ts
        import "./{name}"; // -> {name}/src/{name}.ts
        import {{ größe }} from "@/{name}"; // größe = {name}/src/{name}.ts:1
        """,
    )
