"""Paid answers as the first release stored them. Later releases must read them: never write them anew."""

import shutil
from pathlib import Path

import pytest

from crossguard.cache.store import Store
from crossguard.resolver.source import Source
from crossguard.review.findings import Level
from crossguard.review.model.fitting import fit
from crossguard.review.model.material import digest
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.raised import relocate, to_findings
from crossguard.review.model.records import Records
from crossguard.review.model.reliability import judge
from tests.model.desk import LEAK, LOOKUP, ORDERS

RAISED, VERDICT = (
    (Path(__file__).parent / f"samples/{name}-1.json").read_bytes() for name in ("raised", "verdict")
)


def test_records_of_version_1_still_give_their_finding(desk):
    desk.store.put("raised", RAISED)
    desk.store.put("verdict", VERDICT)
    records = Records(desk.store)
    (material,) = fit(desk.inspect().scope, desk.settings, ReviewOptions())
    (raised,) = records.raised("raised")
    assert relocate(raised, material) == raised
    found = judge(*to_findings([raised], material), records.verdict("verdict"), material).finding
    assert (found.title, found.level) == (LEAK["title"], Level.ERROR)
    places = (found.anchor, found.location, found.guard)
    assert [(place.path, place.line) for place in places] == [
        ("route.ts", 6),
        ("orders.ts", 2),
        ("session.ts", 2),
    ]


PLAIN = f"//- orders.ts\nexport function loadOrder(id) {{\n  return {LOOKUP};\n}}\n"
GUARDED = f"export function loadOrder(id) {{\n  requireOwner(id);\n  return {LOOKUP};\n}}\n"


@pytest.mark.parametrize(
    "options",
    [{}, {"before": {"orders.ts": Source.from_text("orders.ts", GUARDED)}}],
    ids=["plain", "a change"],
)
def test_the_reviews_of_the_first_release_open_as_stale_without_a_request(desk, options):
    desk.store = Store(
        shutil.copytree(Path(__file__).parent / "samples/reviews-1", desk.folder / "old"), 10**6
    )
    desk.restart(base_url="http://127.0.0.1:1")
    outcome = desk.recall(PLAIN, **options)
    assert [(found.id, found.is_stale) for found in outcome.findings] == [("f13b53b226da7e2e", True)]
    assert "An earlier release made this review" in outcome.problems[0]
    assert desk.recall(PLAIN.replace("{ id }", "{ id, shop }"), **options) is None


@pytest.mark.parametrize(
    "fixture",
    [ORDERS, ORDERS.replace('import { loadOrder } from "./orders";', "")],
    ids=["shown", "not shown"],
)
def test_a_finding_of_the_first_release_is_verified_again_wherever_it_lies(desk, model, fixture):
    desk.store.put(digest("history", desk.url, "route.ts", False), RAISED)
    assert [found.is_stale for found in desk.recall(fixture).findings] == [True]
    for _ in range(2):
        (found,) = desk.review(fixture).findings
        assert (found.title, found.level, found.is_stale) == (LEAK["title"], Level.ERROR, False)
    assert (len(model.reviews), len(model.verifications)) == (1, 1)
    assert desk.recall(fixture).problems == ()


@pytest.mark.parametrize(
    "stored",
    [RAISED.replace(b'"version":1', b'"version":2'), RAISED[:200], RAISED.replace(b'"high"', b"7")],
    ids=["a later release", "cut", "another form"],
)
def test_a_record_that_cannot_be_read_is_absent(desk, stored):
    desk.store.put("raised", stored)
    assert Records(desk.store).raised("raised") is None
