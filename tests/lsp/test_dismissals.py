import pytest

from crossguard.review.dismissals import apply_dismissals, dismissal_insertion, still_unused
from crossguard.review.findings import DefectClass, Finding, Origin, Place, Reliability, Severity
from tests.fixture import inspecting


def parsed(root, text, path="a.tsx"):
    with inspecting(root, f"//- {path}\n{text}\n") as inspector:
        return inspector.workspace.parsed(path)


def place_of(file, code):
    start = file.source.data.index(code.encode())
    return Place.of(file.source, start, start + len(code))


def finding_at(location, anchor=None):
    anchor = anchor or location
    return Finding(
        id="1",
        target=anchor.path,
        title="",
        explanation="",
        defect_class=DefectClass.SQLI,
        cwe=89,
        severity=Severity.HIGH,
        reliability=Reliability.CONFIRMED,
        origin=Origin.CHECK,
        symbol="",
        location=location,
        anchor=anchor,
    )


def judged(root, text, code="sink"):
    file = parsed(root, text)
    (finding,), unused = apply_dismissals([finding_at(place_of(file, code))], file, {}, has_model=True)
    return finding.dismissal, [place.note for place in unused]


@pytest.mark.parametrize(
    "text",
    [
        "// crossguard-ignore sqli: it is fine\nsink(a);",
        "sink(a); // crossguard-ignore sqli: it is fine",
        "//crossguard-ignore SQLI : it is fine\n\n// eslint-disable-next-line\nsink(a);",
        "/* crossguard-ignore sqli: it is\n   fine */ sink(a);",
        "// crossguard-ignore sqli: it is fine\nconst rows = run(\n  sink,\n);",
        "<p>\n  {/* crossguard-ignore sqli: it is fine */}\n  {sink}\n</p>;",
    ],
)
def test_a_comment_dismisses(tmp_path, text):
    assert judged(tmp_path, text) == ("it is fine", [])


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("// crossguard-ignore xss: fine\nsink(a);", "matches no xss finding"),
        ("// crossguard-ignore sqli: fine\nother();\nsink(a);", "matches no sqli finding"),
        ("other(); // crossguard-ignore sqli: fine\nsink(a);", "matches no sqli finding"),
        ("// crossguard-ignore sqli: fine\nfunction f() {\n  sink(a);\n}", "matches no sqli finding"),
        ("// crossguard-ignore sqli\nsink(a);", "needs a reason"),
        ("/* crossguard-ignore sqli: */\nsink(a);", "needs a reason"),
        ("// crossguard-ignore sql: fine\nsink(a);", "must name one of the classes"),
        ("// crossguard-ignore\nsink(a);", "must name one of the classes"),
    ],
)
def test_a_comment_that_does_not_fit_is_reported(tmp_path, text, note):
    dismissal, (reported,) = judged(tmp_path, text)
    assert dismissal is None
    assert note in reported


def test_a_string_is_no_comment(tmp_path):
    assert judged(tmp_path, 'sink("// crossguard-ignore sqli: fine");') == (None, [])


def test_a_comment_at_the_defect_serves_the_targets_that_reach_it(tmp_path):
    route = parsed(tmp_path, "find(a);", "route.ts")
    helper = parsed(tmp_path, "// crossguard-ignore sqli: fine\nsink(a);", "helper.ts")
    finding = finding_at(place_of(helper, "sink"), place_of(route, "find"))
    (marked,), _ = apply_dismissals([finding], route, {"helper.ts": helper}, has_model=False)
    _, unused = apply_dismissals([], helper, {}, has_model=False)
    assert marked.dismissal == "fine"
    assert "No model review ran" in unused[0].note
    assert still_unused(helper, unused, [marked]) == ()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("if (a) {\n\tsink(a);\n}", "if (a) {\n\t// …\n\tsink(a);\n}"),
        ("run(`SELECT\n  ${sink}`);", "// …\nrun(`SELECT\n  ${sink}`);"),
        ("x = <p>\n  <b c={sink} />\n</p>;", "// …\nx = <p>\n  <b c={sink} />\n</p>;"),
        ("x = <p>\n  {sink}\n</p>;", "// …\nx = <p>\n  {sink}\n</p>;"),
        ("x = <p\n  c={sink}\n/>;", "// …\nx = <p\n  c={sink}\n/>;"),
        ("a(`\n`); sink(b);", "a(`\n`); /* … */ sink(b);"),
    ],
)
def test_an_inserted_comment_never_becomes_text(tmp_path, text, expected):
    file = parsed(tmp_path, text)
    offset, comment = dismissal_insertion(file, place_of(file, "sink"), DefectClass.SQLI, "fine")
    edited = text[:offset] + comment + text[offset:]
    assert edited == expected.replace("…", "crossguard-ignore sqli: fine")
    assert judged(tmp_path, edited) == ("fine", [])
