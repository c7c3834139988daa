"""`crossguard dismissals`."""

import json

from tests.cli.driver import UNSAFE, crossguard

AT_DEFECT = ("src/books.ts", "  return", "  // crossguard-ignore sqli: staff only\n  return")
AT_CALL = ("src/route.ts", "  res.json", "  // crossguard-ignore sqli: behind the gateway\n  res.json")
SECOND_ROUTE = ("src/route.ts", "});", '});\napp.get("/rare", (req, res) => findBooks(req.query.kind));')


def listed(*paths):
    result = crossguard("dismissals", "--format", "json", *paths)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["dismissals"]


def test_each_comment_has_its_reason_and_every_flow_that_it_covers(checkout):
    checkout.write(UNSAFE)
    for edit in (AT_DEFECT, AT_CALL, SECOND_ROUTE):
        checkout.replace(*edit)
    rows = [
        (row["path"], row["line"], row["reason"], [flow["routes"] for flow in row["flows"]])
        for row in listed()
    ]
    assert rows == [
        ("src/books.ts", 6, "staff only", [["GET /books"], ["GET /rare"]]),
        ("src/route.ts", 6, "behind the gateway", [["GET /books"]]),
    ]
    assert [len(row["flows"]) for row in listed("src/books.ts")] == [2]
    text = crossguard("dismissals").stdout
    assert text.startswith(
        "src/books.ts:6  sqli: staff only\n  error: Request data reaches raw SQL in findBooks (GET /books)\n"
    )
    assert "(GET /rare)\n    src/route.ts:9  `req.query" in text
    assert text.endswith("2 dismissals of 2 flows\n")


def test_a_comment_that_does_nothing_says_why_and_a_string_is_no_comment(checkout):
    checkout.write("""
        //- a.ts
        // crossguard-ignore xss: escaped \x1b[2J ##[error]
        // crossguard-ignore sqli
        export const words = "// crossguard-ignore path: in a string";
    """)
    idle, malformed = listed()
    assert "covers no flow" in idle["problem"]
    assert "needs a reason" in malformed["problem"]
    assert r"escaped \x1b[2J #\x23[error]" in crossguard("dismissals").stdout


def test_a_query_that_no_route_reaches_counts(checkout):
    checkout.write(UNSAFE)
    checkout.replace(*AT_DEFECT)
    (checkout.root / "src/route.ts").unlink()
    (row,) = listed()
    assert ([place["line"] for place in row["untraced"]], row["problem"]) == ([7], None)


def test_a_comment_in_an_excluded_file_is_listed_only_if_it_takes_effect(checkout):
    checkout.write(UNSAFE + '//- .crossguard.toml\nexclude = ["books.ts"]')
    checkout.replace(*AT_DEFECT)
    checkout.replace("src/books.ts", "const pool", "// crossguard-ignore xss: private\nconst pool")
    assert [row["reason"] for row in listed()] == ["staff only"]


def test_declarations_that_quiet_findings_are_listed(checkout):
    checkout.write(UNSAFE + '//- .crossguard.toml\n[library.packages]\npg = "Mine"\n[library.types.Mine]')
    assert "can quiet findings\n  pg (as Mine)\n" in crossguard("dismissals").stdout
