"""Mends a fixture in memory, and tells what came of it."""

import re
import textwrap

from crossguard.review.fixes.mender import Declined, Fix, mend, open_findings
from tests.fixture import split_files


def route(body, head=""):
    """An application of one route, whose handler has `a` and `b` from the request."""
    return (
        f'import express from "express";\n{textwrap.dedent(head).strip()}\n'
        'const app = express();\napp.get("/", async (req, res) => {\n  const { a, b } = req.query;\n'
        f"{textwrap.indent(textwrap.dedent(body).strip(), '  ')}\n}});\n"
    )


def outcomes(application, fixture):
    application.load(fixture)
    inspector = application.inspector
    found = list(mend(inspector, open_findings(inspector, [""])))
    assert {path: inspector.workspace.source(path) for path in application.sources} == application.sources
    return found


def mended(application, fixture, *, is_decision=False):
    """The text of each changed file, by its name in the fixture."""
    found = outcomes(application, fixture)
    assert [outcome.reason for outcome in found if isinstance(outcome, Declined)] == []
    assert {fix.is_decision for fix in found} == {is_decision}
    return {patch.path.partition("/")[2]: patch.after.text() for fix in found for patch in fix.patches}


def check_marked(application, marked, *, is_decision=False):
    """What the fix adds stands in «»."""
    before, after = (re.sub(marks, "", marked, flags=re.DOTALL) for marks in ("«.*?»", "[«»]"))
    assert split_files(before) | mended(application, before, is_decision=is_decision) == split_files(after)


def reason(application, fixture):
    found = outcomes(application, fixture)
    assert [patch.after.text() for fix in found if isinstance(fix, Fix) for patch in fix.patches] == []
    (why,) = {outcome.reason for outcome in found}
    return why
