"""Seeded property tests of all that a model or its server can send back."""

import json
from dataclasses import replace

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crossguard.review.model.reviewer import ModelReviewer
from crossguard.review.report import Status
from tests.model.desk import GUARD, IN_THE_ROUTE, LEAK, LOOKUP
from tests.scripted_model import NOTHING, START, Reply, events, finding, reports, says

WORDS = st.text(max_size=20) | st.sampled_from(
    [
        "orders.ts",
        "route.ts",
        LOOKUP,
        GUARD,
        "loadOrder",
        "requireUser",
        "await loadOrder(req.params.id)",
        "../x",
    ]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)
VERDICTS = st.fixed_dictionaries(
    {
        "id": st.integers(0, 3),
        "verdict": st.sampled_from(["upheld", "refuted", "delete"]),
        "basis": st.sampled_from(["shown", "absence", "unseen"]),
        "quotes": st.lists(st.fixed_dictionaries({"path": WORDS, "code": WORDS}), max_size=3)
        | st.just([{"path": "route.ts", "code": "await loadOrder(req.params.id)"}]),
    },
    optional={
        "unseen": st.fixed_dictionaries({"symbol": WORDS, "path": WORDS}) | JUNK,
        "explanation": WORDS,
        "title": WORDS,
        "severity": st.just("low"),
    },
)
REPLIES = st.one_of(
    st.lists(VERDICTS, max_size=4).map(lambda given: says({"verdicts": given, "findings": []})),
    st.lists(VERDICTS | JUNK, max_size=4).map(lambda given: says({"verdicts": given})),
    JUNK.map(says),
    st.text().map(Reply),
)


def test_no_reply_of_the_verifier_loses_rewords_or_regrades_a_finding(desk, model):
    claims = [IN_THE_ROUTE, finding("route.ts", "res.json(order)", defect_class="authz", severity="critical")]
    model.on_review(reports(*claims))
    inspection = desk.inspect(budget=1)
    desk.reviewer = ModelReviewer(replace(desk.settings, daily_budget=1e9), None, desk.ledger)

    def claimed(report):
        return [
            (each.id, each.title, each.explanation, each.severity, each.defect_class, each.location)
            for each in report.findings
        ]

    expected = claimed(desk.review(inspection, verifies=False))
    assert len(expected) == 2

    @settings(max_examples=80, suppress_health_check=list(HealthCheck))
    @given(REPLIES, REPLIES)
    def check(first, second):
        model.on_verify(first, second)
        asked = len(model.verifications)
        assert claimed(desk.review(inspection)) == expected
        assert len(model.verifications) > asked

    check()


FIELDS = st.dictionaries(st.sampled_from(list(LEAK)), JUNK, max_size=3)
EVENTS = st.fixed_dictionaries(
    {
        "type": st.sampled_from(
            ["message_start", "content_block_start", "content_block_delta", "message_delta"]
        )
    },
    optional=dict.fromkeys(("message", "delta", "usage", "content_block"), JUNK),
)
FUZZ = st.one_of(
    st.lists(FIELDS.map(LEAK.__or__), max_size=3).map(lambda given: says({"findings": given})),
    st.lists(EVENTS, max_size=3).map(lambda given: events(START, *given)),
    st.builds(
        Reply,
        st.just(NOTHING),
        usage=st.dictionaries(st.sampled_from(["input_tokens", "output_tokens"]), JUNK),
    ),
    st.builds(
        Reply, status=st.sampled_from([200, 400, 401]), raw=st.binary() | JUNK.map(json.dumps).map(str.encode)
    ),
)


def test_no_reply_crashes_a_review_or_passes_for_one_that_found_nothing(desk, model):
    inspection = desk.inspect()
    plenty = replace(desk.settings, daily_budget=1e9)

    @settings(max_examples=120, suppress_health_check=list(HealthCheck))
    @given(FUZZ)
    def check(reply):
        desk.reviewer = ModelReviewer(plenty, None, desk.ledger)
        model.on_review(reply)
        report = desk.review(inspection)
        assert "fault in Crossguard" not in "".join(report.problems)
        assert report.findings or report.status is Status.ERROR or reply.text == NOTHING

    check()
