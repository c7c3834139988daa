"""Paid answers as the first release stored them. Later releases must read them: never write them anew."""

from pathlib import Path

import pytest

from crossguard.review.findings import Level
from crossguard.review.model.fitting import fit
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.raised import relocate, to_findings
from crossguard.review.model.records import Records
from crossguard.review.model.reliability import judge
from tests.model.desk import LEAK

RAISED, VERDICT = (
    (Path(__file__).parent / f"samples/{name}-1.json").read_bytes() for name in ("raised", "verdict")
)


def test_records_of_version_1_still_give_their_finding(desk):
    desk.store.put("raised", RAISED)
    desk.store.put("verdict", VERDICT)
    records = Records(desk.store)
    (dossier,) = fit(desk.inspect().scope, desk.settings, ReviewOptions())
    (raised,) = records.raised("raised")
    assert relocate(raised, dossier) == raised
    found = judge(*to_findings([raised], dossier), records.verdict("verdict"), dossier).finding
    assert (found.title, found.level) == (LEAK["title"], Level.ERROR)
    places = (found.anchor, found.location, found.guard)
    assert [(place.path, place.line) for place in places] == [
        ("route.ts", 6),
        ("orders.ts", 2),
        ("session.ts", 2),
    ]


@pytest.mark.parametrize(
    "stored",
    [RAISED.replace(b'"version":1', b'"version":2'), RAISED[:200], RAISED.replace(b'"high"', b"7")],
    ids=["a later release", "cut", "another form"],
)
def test_a_record_that_cannot_be_read_is_absent(desk, stored):
    desk.store.put("raised", stored)
    assert Records(desk.store).raised("raised") is None
