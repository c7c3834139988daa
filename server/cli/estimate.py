"""`crossguard review --dry-run`: what a run would send and cost."""

from dataclasses import dataclass, field

from crossguard.review.model.prices import known_price, price_of
from crossguard.review.model.reviewer import estimate
from crossguard.review.model.settings import ModelSettings
from crossguard.review.pipeline import Inspection
from crossguard.review.report import Spending
from crossguard.server.cli.json_report import VERSION, json_spending
from crossguard.server.cli.plan import Plan
from crossguard.server.cli.terminal import one_line, print_json, progress, say
from crossguard.server.service import Service
from crossguard.server.settings import Settings
from crossguard.server.wording import cost, counted


@dataclass
class Estimate:
    settings: Settings
    files: dict[str, Spending] = field(default_factory=dict)
    """Those for the model. A stored review counts as a cache hit and costs nothing."""
    others: int = 0

    @property
    def total(self) -> Spending:
        return sum(self.files.values(), Spending())


def estimate_run(plan: Plan, service: Service, priced: ModelSettings) -> Estimate:
    result = Estimate(service.settings)
    with progress("Estimating") as advance:
        for done, inspection in enumerate(plan.inspections(plan.targets)):
            advance(done, len(plan.targets))
            sent = None
            if isinstance(inspection, Inspection) and not plan.needless(inspection.scope):
                sent = plan.sendable(inspection)
            if not isinstance(sent, Inspection):
                result.others += 1
            elif service.recall(sent.scope, plan.options):
                result.files[sent.scope.target.path] = Spending(cache_hits=1)
            else:
                result.files[sent.scope.target.path] = estimate(sent.scope, priced, plan.options)
    return result


def print_estimate(result: Estimate) -> None:
    for path, spending in result.files.items():
        price = "cached" if spending.cache_hits else cost(spending.dollars, spending.tokens)
        say(f"{price:>14}  {one_line(path)}")
    total, model = result.total, result.settings.model
    sent = counted(len(result.files) - total.cache_hits, "file")
    say(f"\n{model.model} would review {sent} for about {cost(total.dollars, total.tokens)}.")
    say(f"From the cache: {total.cache_hits:,}. Not for the model: {result.others:,}. Nothing was sent.")
    if price_of(model) and not known_price(model):
        say(
            one_line(f"{model.model} has no known price and counts as the dearest model. Add it to 'prices'.")
        )
    if total.dollars > model.daily_budget or (not total.dollars and total.tokens > model.daily_tokens):
        say("That is more than the daily budget. A run stops there, and the next goes on from the cache.")


def print_estimate_json(result: Estimate) -> None:
    print_json(
        {
            "version": VERSION,
            "model": result.settings.model.model,
            "estimate": json_spending(result.total),
            "files": [
                {"path": path, "estimate": json_spending(spending)} for path, spending in result.files.items()
            ],
        }
    )
