"""Whether code that a verifier names is real, and whether it lies on the way of a finding."""

import pytest

from crossguard.review.findings import DefectClass, Finding, Origin, Place, Reliability, Severity
from crossguard.review.scope.way import identify, lies_on_way

FLAGGED = "rows.remove(key)"
ROUTE = """
        //- route.ts
        import {{ Router }} from "express";
        import helmet from "helmet";
        import {{ thing as it }} from "./gone";
        import {{ helper }} from "./helper";
        const router = Router();
        {above}
        router.delete("/books", {beside} async (req, res) => {{
          let key = req.params.id;
          {before}
          const row = await rows.remove(key);
          {after}
          res.json(row);
        }});
        //- helper.ts
        import {{ deeper }} from "./lost";
        export function helper(value) {{ return deeper(value); }}
"""


def route(above="", beside="", before="", after=""):
    return ROUTE.format(above=above, beside=beside, before=before, after=after)


def is_on_way(scope, name, defect_class=DefectClass.SQLI):
    source = scope.target.source
    start = source.data.index(FLAGGED.encode())
    place = Place.of(source, start, start + len(FLAGGED))
    finding = Finding(
        id="",
        target=place.path,
        title="",
        explanation="",
        defect_class=defect_class,
        cwe=None,
        severity=Severity.HIGH,
        reliability=Reliability.UNVERIFIED,
        origin=Origin.MODEL,
        symbol="",
        location=place,
        anchor=place,
    )
    return lies_on_way(scope, identify(scope, name), finding)


@pytest.mark.parametrize("name", ["thing", "it", "`it(req)`", "./gone", "helmet", "helper", "deeper"])
def test_imports_packages_and_shown_code_are_real(scope_of, name):
    assert identify(scope_of(route(beside="helmet(),", before="it(helper(req));")), name) is not None


@pytest.mark.parametrize("name", ["requireOwner", "", "some guard upstream", "./nowhere", "req.check"])
def test_an_invented_name_is_not(scope_of, name):
    assert identify(scope_of(route(before="it(req);")), name) is None


@pytest.mark.parametrize(
    "use",
    [
        {"before": "key = it(key);"},
        {"before": "if (!it()) return;"},
        {"before": "const isAllowed = await it(); if (!isAllowed) return;"},
        {"before": "await it(req.user);"},
        {"before": "await it(key);"},
        {"beside": "it,"},
        {"above": "router.use(it);"},
    ],
    ids=str,
)
def test_on_the_way(scope_of, use):
    assert is_on_way(scope_of(route(**use)), "thing")


@pytest.mark.parametrize(
    "use",
    [
        {"before": 'it("removing a book", key);'},
        {"before": "it();"},
        {"before": "await it(req.query.colour);"},
        {"after": "await it(req.user);"},
        {"above": 'router.use("/loans", it);'},
        {"above": 'router.get("/loans", it, (req, res) => res.end());'},
    ],
    ids=str,
)
def test_off_the_way(scope_of, use):
    assert not is_on_way(scope_of(route(**use)), "thing")


def test_a_check_just_after_a_read_counts_for_an_exposure_alone(scope_of):
    scope = scope_of(route(after="if (!it(row, req.user)) return;"))
    assert is_on_way(scope, "thing", DefectClass.TENANT)
    assert not is_on_way(scope, "thing", DefectClass.SQLI)


def test_code_behind_a_helper_is_on_the_way_if_the_helper_is(scope_of):
    assert is_on_way(scope_of(route(before="if (!helper(req)) return;")), "deeper")
    assert not is_on_way(scope_of(route(after="helper(1);")), "deeper")
