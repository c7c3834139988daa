"""What must be paid for again, and what must not."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from crossguard.review.findings import Level, Reliability
from crossguard.review.model import question
from crossguard.review.report import Status
from tests.model.desk import GUARD, LEAK, LOOKUP, ORDERS
from tests.scripted_model import Gate, Reply, error, reports, verdict

EDITED = ORDERS.replace("res.json(order)", "res.status(200).json(order)")
TWO_FUNCTIONS = (
    "/**\n * Finds one.\n */\nexport const find = (id) => {\n"
    "  return db.order.findFirst({ where: { id } });\n};\n",
    "export function count() {\n  return db.order.count();\n}\n",
)


@pytest.mark.parametrize(
    ("changed", "line"),
    [
        (ORDERS, 2),
        (ORDERS.replace("  ", "\t\t"), 2),
        (ORDERS.replace("//- orders.ts\n", "//- orders.ts\n\n\nconst unrelated = 1;\n\n"), 6),
        (ORDERS.replace(LOOKUP, "db.order\n.findFirst({\nwhere:{id}\n})"), 2),
        (ORDERS.replace("  return db", "  // crossguard-ignore tenant: orders are public\n  return db"), 3),
    ],
    ids=["another worktree", "indentation", "moved", "wrapped", "dismissal"],
)
def test_layout_costs_nothing_and_the_finding_follows_its_code(desk, model, changed, line):
    model.on_review(reports(LEAK))
    (before,) = desk.review().findings
    desk.restart()
    report = desk.review(changed)
    (after,) = report.findings
    assert (report.spending.requests, len(model.requests)) == (0, 2)
    assert (after.id, after.level, after.location.line) == (before.id, Level.ERROR, line)


def test_functions_may_change_places(desk, model):
    model.on_review(reports(LEAK))
    desk.review("//- orders.ts\n" + "".join(TWO_FUNCTIONS))
    report = desk.review("//- orders.ts\n" + "".join(reversed(TWO_FUNCTIONS)).replace("\n *", "\n     *"))
    assert (report.spending.requests, report.findings[0].location.line) == (0, 8)


@pytest.mark.parametrize(
    ("one", "other", "requests"),
    [
        ("f('a b')", "f('a  b')", 2),
        ("f(`a\n b`)", "f(`a\n  b`)", 2),
        ("f(/a b/)", "f(/a  b/)", 2),
        ("f(a + +b)", "f(a++ + b)", 2),
        ("function f() { return check() }", "function f() { return\ncheck() }", 2),
        ("a++\nb", "a\n++b", 2),
        ("// first\ncheck()", "// first check()", 2),
        ("f() // safe", "f() // unsafe", 1),
        ("f()", "/** Calls. */\nf(/* nothing */)", 1),
        ("app.use(auth);\napp.use(routes);", "app.use(routes);\napp.use(auth);", 2),
        ("f(<p>\n  Hello\n  <b/>\n</p>)", "f(<p>\n      Hello\n      <b/>\n</p>)", 1),
        ("f(<p>\n<b/>\n</p>)", "f(<p>\n{/* crossguard-ignore xss: fixed text */}\n<b/>\n</p>)", 1),
    ],
)
def test_white_space_counts_only_where_it_has_a_meaning(desk, model, one, other, requests):
    desk.review(f"//- a.tsx\n{one}\n")
    desk.review(f"//- a.tsx\n{other}\n")
    assert len(model.requests) == requests


@pytest.mark.parametrize(
    "change",
    [
        lambda desk: desk.review(ORDERS.replace(GUARD, "if (!req.user) return;")),
        lambda desk: desk.review(budget=100),
        lambda desk: desk.review(notes="Orders are public."),
        lambda desk: (desk.restart(effort="high"), desk.review()),
        lambda desk: (desk.restart(model="claude-haiku-5-5"), desk.review()),
    ],
    ids=["a guard in scope", "the unseen list", "notes", "effort", "model"],
)
def test_what_the_model_would_read_differently_is_reviewed_again(desk, model, change):
    desk.review()
    change(desk)
    assert len(model.reviews) == 2


def test_verification_has_a_key_of_its_own(desk, model, monkeypatch):
    model.on_review(reports(LEAK))
    desk.review()
    prompt = question.prompt
    monkeypatch.setattr(question, "prompt", lambda name: prompt(name) + "More." * (name == "verify"))
    desk.review()
    assert (len(model.reviews), len(model.verifications)) == (1, 2)
    monkeypatch.setattr(question, "prompt", lambda name: prompt(name) + "More." * (name == "review"))
    desk.review()
    assert (len(model.reviews), len(model.verifications)) == (2, 2)


def test_an_undo_costs_nothing_even_if_the_edit_raised_more(desk, model):
    model.on_review(reports(), reports(LEAK))
    desk.review()
    desk.review(EDITED)
    assert (desk.review().spending.requests, desk.review(EDITED).spending.requests) == (0, 0)


def test_a_failure_is_not_stored(desk, model):
    model.on_review(Reply(stop_reason="refusal"), reports(LEAK))
    assert desk.review().status is Status.ERROR
    assert desk.recall() is None
    assert desk.review().status is Status.COMPLETE


def test_a_paid_review_survives_a_failed_verifier(desk, model):
    model.on_review(reports(LEAK))
    model.on_verify(error(400), verdict())
    desk.review()
    recalled = desk.recall()
    assert recalled.problems and recalled.findings[0].reliability is Reliability.UNVERIFIED
    assert desk.review().findings[0].reliability is Reliability.CONFIRMED
    assert (len(model.reviews), len(model.verifications)) == (1, 2)


def test_recall_never_makes_a_request(desk, model):
    model.on_review(reports(LEAK))
    assert (desk.recall(), model.requests) == (None, [])
    findings = desk.review().findings
    assert (desk.recall().findings, desk.recall(EDITED), len(model.requests)) == (findings, None, 2)


def test_a_finding_that_a_later_review_omits_is_put_to_the_verifier_again(desk, model):
    model.on_review(reports(LEAK), reports())
    (before,) = desk.review().findings
    (after,) = desk.review(EDITED).findings
    assert (after.id, after.level, after.is_stale, len(model.verifications)) == (
        before.id,
        Level.ERROR,
        False,
        2,
    )
    assert desk.recall(EDITED).findings == (after,)


def test_a_namesake_in_another_project_neither_inherits_a_finding_nor_ends_it(desk, model):
    model.on_review(reports(LEAK), reports())
    desk.review()
    assert desk.review("//- route.ts\nexport const other = 1;\n").findings == ()
    assert [each.level for each in desk.review(EDITED).findings] == [Level.ERROR]


def test_one_that_is_repeated_in_other_words_is_not_doubled(desk, model):
    model.on_review(reports(LEAK), reports(LEAK | {"symbol": "findFirst", "title": "X", "explanation": "Y"}))
    desk.review()
    assert [each.title for each in desk.review(EDITED).findings] == ["X"]


def test_one_that_is_then_refuted_is_a_hint_and_goes_with_the_next_edit(desk, model):
    model.on_review(reports(LEAK), reports())
    model.on_verify(verdict(), verdict("refuted", quotes=[("session.ts", GUARD)]))
    desk.review()
    assert [each.level for each in desk.review(EDITED).findings] == [Level.HINT]
    assert desk.review(EDITED.replace("200", "201")).findings == ()


def test_one_whose_code_was_mended_goes(desk, model):
    model.on_review(reports(LEAK | {"code": "db.order.findFirst"}), reports())
    desk.review()
    assert desk.review(ORDERS.replace("{ id }", "{ id, shop }")).findings == ()


@pytest.mark.parametrize(
    ("review", "verify", "budget", "status"),
    [
        (reports(), error(400), 64_000, Status.DEGRADED),
        (error(401), verdict(), 64_000, Status.ERROR),
        (reports(), verdict(), 1, Status.DEGRADED),
    ],
    ids=["the verifier fails", "the review fails", "its code is over the budget"],
)
def test_one_that_cannot_be_verified_again_is_stale(desk, model, review, verify, budget, status):
    model.on_review(reports(LEAK), review)
    model.on_verify(verdict(), verify)
    desk.review()
    report = desk.review(EDITED, budget)
    assert [(each.is_stale, each.reliability) for each in report.findings] == [(True, "unverified")]
    assert report.status is status


def test_two_reviews_of_the_same_code_at_once_pay_once(desk, model):
    model.on_review(gate := Gate(reports()))
    inspection = desk.inspect()
    with ThreadPoolExecutor() as pool:
        both = [pool.submit(desk.review, inspection) for _ in range(2)]
        gate.reached.wait(30)
        gate.open()
    assert ([each.result().status for each in both], len(model.requests)) == ([Status.COMPLETE] * 2, 1)


def test_a_cancelled_review_returns_at_once_and_what_it_paid_for_is_kept(desk, model):
    model.on_review(gate := Gate(reports(LEAK)))
    cancelled = threading.Event()
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(desk.review, desk.inspect(), cancelled=cancelled)
        gate.reached.wait(30)
        cancelled.set()
        assert pending.result(30).status is Status.ERROR
    gate.open()
    report = desk.review()
    assert (report.spending.requests, len(model.reviews), len(model.verifications)) == (1, 1, 1)
    assert desk.ledger.spent_today() < 0.02
