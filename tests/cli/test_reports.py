"""Markdown, HTML as text, annotations and `--output`. editors/test has the page in a browser."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.cli.driver import CALL, GUARD, SAFE, UNSAFE, crossguard, refusal
from tests.scripted_model import finding, reports

MARKUP = "<img src=x> [a](https://example.com) ![b](c) </details> @team #12 *d* `e\n# f"
KEY = "AKIA" + "Q7RW3ZT5YH2MXB4K"


def report(form, *arguments):
    result = crossguard("review", "--format", form, *arguments)
    assert result.exit_code in (0, 1), result.stderr
    return result.stdout


def tokens_of(markdown):
    blocks = MarkdownIt().parse(markdown)
    return [*blocks, *(child for block in blocks for child in block.children or ())]


def test_markdown_leads_with_what_a_change_introduces_and_does_to_the_map(checkout):
    checkout.commit(UNSAFE)
    route = 'app.get("/rare", (req, res) => findBooks(req.query.kind));\napp.get('
    checkout.replace("src/route.ts", "app.get(", route)
    text = report("markdown", "--diff", "HEAD")
    assert [line for line in text.split("\n") if line.startswith(("#", "<details"))] == [
        "## Crossguard: blocked by 1 error",
        "### Introduced by this change (1)",
        "#### Error: Request data reaches raw SQL in findBooks",
        "<details><summary>Trace</summary>",
        "### Routes (1)",
        "<details><summary>Existing findings (1)</summary>",
        "### Summary",
    ]
    assert "- Routes: `GET /rare`\n" in text
    assert "- **Added:** `GET /rare`\n" in text


def test_text_from_code_paths_and_a_model_stays_text_in_markdown(checkout, model):
    checkout.commit(SAFE)
    checkout.replace("src/route.ts", f"{CALL});", f"{CALL}); /*\n```\n<img src=x>*/")
    checkout.replace("src/route.ts", "  res.json", "/*\n```*/\n  res.json")
    checkout.write(
        f"//- `<b>[x](y).ts\n// crossguard-ignore xss: {MARKUP.splitlines()[0]}\nimport './@a<i>';"
    )
    model.on_review(reports(finding("src/route.ts", CALL, title=MARKUP, explanation=MARKUP, remedy=MARKUP)))
    for arguments in (("--diff", "HEAD"), ()):
        tokens = tokens_of(report("markdown", "--trust", *arguments))
        assert not {"link_open", "image", "html_inline", "em_open"} & {token.type for token in tokens}
        assert all(
            token.content.startswith(("<details><summary>", "</details>\n"))
            for token in tokens
            if token.type == "html_block"
        )
        words = " ".join(token.content for token in tokens if token.type == "text")
        assert "<img src=x>" in words
        assert "@team" not in words and "#12" not in words


def test_a_long_markdown_report_fits_a_comment_and_says_what_it_leaves_out(checkout):
    routes = (
        f'app.get("/{number}", (req, res) => exec(req.query.program + {number}));' for number in range(200)
    )
    head = (
        'import express from "express";\nimport { exec } from "node:child_process";\nconst app = express();\n'
    )
    checkout.write(f"{SAFE}//- many.ts\n{head}" + "\n".join(routes))
    text = report("markdown")
    assert len(text) < 65_536
    rest = int(text.partition(" more, which the other formats list")[0].rpartition(" ")[2])
    assert text.count("#### Error: ") + text.count("\n- Error: ") + rest == 200
    assert "- **Findings:** 200 errors" in text


@pytest.mark.parametrize("form", ["markdown", "html", "github"])
def test_secrets_are_masked(checkout, form):
    checkout.write(UNSAFE.replace("  return", f'  const key = "{KEY}";\n  return'))
    text = report(form)
    assert KEY not in text
    assert "*" * len(KEY) in text


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_a_defect_in_an_excluded_file_shows_without_its_code(checkout, form):
    checkout.write(
        UNSAFE.replace("shelf}", "hidden}")
        .replace("(shelf)", "(hidden_one)")
        .replace("hidden}", "hidden_one}")
    )
    assert "hidden_one" in report(form)
    checkout.write('//- .crossguard.toml\nexclude = ["books.ts"]')
    text = report(form)
    assert "src/books.ts:6" in text
    assert "hidden_one" not in text and "SELECT" not in text


def test_an_annotation_stands_on_the_change_and_no_name_can_forge_one(checkout):
    checkout.commit(SAFE + "//- other.ts\nexport {};")
    checkout.replace("src/books.ts", GUARD, "  shelf = String(shelf);\n")
    (checkout.root / "a,line=9::b\n::stop-commands::c.ts").write_text(
        "// crossguard-ignore xss: 100%0A ##[error]"
    )
    text = report("github", "--diff", "HEAD")
    error, dismissal = [line for line in text.split("\n") if line.lstrip().startswith("::")]
    assert error.startswith(
        "::error file=src/books.ts,line=6,title=Request data reaches raw SQL in findBooks::"
    )
    assert "The defect is at src/books.ts:7. It is reached from src/route.ts:6." in error
    assert dismissal == (
        r"::warning file=a%2Cline=9%3A%3Ab\n%3A%3Astop-commands%3A%3Ac.ts,line=1,"
        r"title=New dismissal of xss::100%250A #\x23[error]"
    )
    assert text.endswith("Result    blocked by 1 error\n")


def test_an_existing_finding_gets_no_annotation(checkout):
    checkout.commit(UNSAFE)
    checkout.replace("src/route.ts", "const app", "const version = 2;\nconst app")
    text = report("github", "--diff", "HEAD")
    assert "error (existing)" in text and "::" not in text


def test_one_run_writes_several_reports(checkout):
    checkout.write(UNSAFE)
    text = report(
        "text", "--output", "json", "a.json", "--output", "text", "a.txt", "--output", "html", "a.html"
    )
    assert Path("a.txt").read_text() == text
    assert Path("a.html").read_text() == report("html")
    assert json.loads(Path("a.json").read_text())["summary"]["exit_code"] == 1


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("src/route.ts", "source file"),
        ("src", "not a regular file"),
        ("gone/a.md", "no folder gone"),
        ("link.md", "is a link"),
        ("./a.md", "named twice"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_before_the_model_is_paid(checkout, model, file, cause):
    checkout.write(UNSAFE)
    Path("link.md").symlink_to("src/route.ts")
    assert cause in refusal("review", "--trust", "--output", "text", "a.md", "--output", "markdown", file)
    assert model.requests == []
