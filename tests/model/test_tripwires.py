"""A gap in coverage lowers the findings that hinge on it, and no others. End to end, with the checks off."""

import pytest

from crossguard.review.findings import Level, Reliability
from crossguard.review.report import Status
from tests.scripted_model import finding, reports, verdict

RACE = """
//- redeem.ts
import { claimVoucher } from "./missing";
export async function redeem(req, res) {
  const voucher = await db.voucher.findFirst({ where: { code: req.body.code } });
  if (voucher.usedAt) return res.sendStatus(409);
  await claimVoucher(voucher.id, voucher.version);
  res.sendStatus(204);
}
"""
LOOKUP_BEHIND_AN_IMPORT = """
//- order.ts
import { ordersOf } from "./missing";
export async function show(req, res) {
  const order = await ordersOf(req.user).find(req.params.id);
  res.json(order);
}
"""
BESIDE_A_DROPPED_IMPORT = """
//- admin.ts
import { countVisit } from "./metrics";
export async function search(req, res) {
  countVisit("search");
  res.json(await pool.query(`SELECT * FROM items WHERE name = '${req.query.name}'`));
}
export async function remove(req, res) {
  countVisit("remove");
  await db.item.delete({ where: { id: req.params.id } });
  res.sendStatus(204);
}
//- metrics.ts
export function countVisit(page) {
  visits[page] += 1;
}
"""
RAW_SQL = finding("admin.ts", "pool.query(`SELECT * FROM items", defect_class="sqli")
NO_AUTHORIZATION = finding(
    "admin.ts", "db.item.delete({ where: { id: req.params.id } })", defect_class="authz"
)


@pytest.mark.parametrize(
    ("fixture", "claim", "named"),
    [
        (RACE, finding("redeem.ts", "if (voucher.usedAt) return", defect_class="race"), "claimVoucher"),
        (LOOKUP_BEHIND_AN_IMPORT, finding("order.ts", "ordersOf(req.user).find(req.params.id)"), "ordersOf"),
    ],
    ids=["compare-and-swap", "owner scoping"],
)
def test_what_an_unresolved_import_decides_is_a_warning_that_names_it(desk, model, fixture, claim, named):
    model.on_review(reports(claim))
    model.on_verify(verdict(basis="unseen", unseen=named))
    report = desk.review(fixture)
    (found,) = report.findings
    assert (found.reliability, found.level) == (Reliability.CROSS_FILE_UNVERIFIED, Level.WARNING)
    assert found.hinges_on == (named,)
    assert named in found.reliability_reason and "./missing" in found.reliability_reason
    assert report.status is Status.DEGRADED


@pytest.mark.parametrize("dropped_as", ["./metrics", "./missing"])
@pytest.mark.parametrize("basis", ["shown", "absence", "unseen"])
@pytest.mark.parametrize("claim", [RAW_SQL, NO_AUTHORIZATION], ids=["raw SQL", "no authorization"])
def test_an_unrelated_gap_lowers_nothing(desk, model, claim, basis, dropped_as):
    model.on_review(reports(claim))
    model.on_verify(verdict(basis=basis, unseen="countVisit"))
    report = desk.review(BESIDE_A_DROPPED_IMPORT.replace("./metrics", dropped_as), budget=1)
    assert [(each.level, each.hinges_on) for each in report.findings] == [(Level.ERROR, ())]
    assert report.status is Status.DEGRADED
