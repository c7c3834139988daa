"""A workspace, a store and a ledger, reviewed through the real SDK with the checks off."""

import tempfile
from pathlib import Path

from crossguard.cache.ledger import Ledger
from crossguard.cache.store import Store
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.reviewer import ModelReviewer
from crossguard.review.model.settings import ModelSettings
from crossguard.review.pipeline import Inspection, conclude
from crossguard.review.report import Outcome
from crossguard.review.scope.scope import DEFAULT_BUDGET
from tests.fixture import inspecting, split_files
from tests.scripted_model import finding

KEY = "dummy-key-for-the-scripted-server"

ORDERS = """
//- route.ts
import { loadOrder } from "./orders";
import { requireUser } from "./session";

export async function show(req, res) {
  requireUser(req);
  const order = await loadOrder(req.params.id);
  res.json(order);
}
//- orders.ts
export function loadOrder(id) {
  return db.order.findFirst({ where: { id } });
}
//- session.ts
export function requireUser(req) {
  if (!req.user) throw new Error("Sign in first");
}
"""
LOOKUP = "db.order.findFirst({ where: { id } })"
GUARD = 'if (!req.user) throw new Error("Sign in first");'
LEAK = finding("orders.ts", LOOKUP, line=2)
IN_THE_ROUTE = finding("route.ts", "await loadOrder(req.params.id)")
ONE_REVIEW = 0.35
"""Dollars: enough to reserve one review of `ORDERS` with its verifier, and not two."""


class Desk:
    def __init__(self, folder, url):
        self.folder = folder
        self.url = url
        self.store = Store(folder / "reviews", 10_000_000)
        self.ledger = Ledger(folder / "ledger", lock_timeout=0.2)
        self.now = 0.0
        self.restart()

    def restart(self, max_cost=None, **settings):
        self.settings = ModelSettings(**{"api_key": KEY, "base_url": self.url} | settings)
        self.reviewer = ModelReviewer(self.settings, self.store, self.ledger, max_cost, lambda: self.now)

    def inspect(self, fixture=ORDERS, budget=DEFAULT_BUDGET, project=None):
        """The first file is the target. Each call makes a worktree of its own."""
        with inspecting(Path(tempfile.mkdtemp(dir=self.folder)), fixture, project) as inspector:
            scope = inspector.scope(next(iter(split_files(fixture))), budget)
        return Inspection(scope, Outcome(), scope.files)

    def review(self, fixture=ORDERS, budget=DEFAULT_BUDGET, project=None, **options):
        inspection = self.inspect(fixture, budget, project) if isinstance(fixture, str) else fixture
        return conclude(inspection, self.reviewer.review(inspection.scope, ReviewOptions(**options)))

    def recall(self, fixture=ORDERS, **options):
        return self.reviewer.recall(self.inspect(fixture).scope, ReviewOptions(**options))
