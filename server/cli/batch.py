"""`crossguard review --batch`: the estimate, the wait, and the way to go on after a stop."""

from crossguard.cache.journal import JournalBusy
from crossguard.review.model.batch.dispatch import BatchStopped, Watch
from crossguard.review.model.prices import at_batch_price
from crossguard.review.model.reviewer import estimate
from crossguard.review.pipeline import Inspection
from crossguard.review.report import Spending
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.plan import Plan
from crossguard.server.cli.runner import for_model, reviewed_in, settled
from crossguard.server.cli.terminal import one_line, progress, warn
from crossguard.server.reviewed import Reviewed
from crossguard.server.service import Service
from crossguard.server.wording import cost, counted

_RESUME = "The same command goes on from here, and sends nothing twice."


def run_in_batches(plan: Plan, service: Service) -> tuple[Reviewed, ...]:
    sorted_out = []
    with progress("Checking") as advance:
        for inspection in plan.inspections(plan.targets):
            sorted_out.append(for_model(plan, inspection))
            advance(len(sorted_out), len(plan.targets))
    sent = [item for item in sorted_out if isinstance(item, Inspection)]
    _tell_estimate(sent, plan, service)
    root, scopes = plan.inspector.workspace.root, [inspection.scope for inspection in sent]
    try:
        outcomes = service.review_in_batches(root, scopes, plan.options, plan.base, _watch())
    except JournalBusy:
        raise Failure("Another `crossguard review --batch` is under way for this workspace.") from None
    except BatchStopped as stop:
        raise Failure(f"{stop} {_RESUME}") from None
    except KeyboardInterrupt:
        warn(f"The batches run on at {service.settings.model.host}. {_RESUME}")
        raise
    files = [reviewed_in(plan, *pair) for pair in zip(sent, outcomes, strict=True)]
    return settled(plan, [*files, *(item for item in sorted_out if isinstance(item, Reviewed))])


def _tell_estimate(sent: list[Inspection], plan: Plan, service: Service) -> None:
    settings = at_batch_price(service.settings.model)
    new = [inspection.scope for inspection in sent if not service.recall(inspection.scope, plan.options)]
    total = sum((estimate(scope, settings, plan.options) for scope in new), Spending())
    price, cached = cost(total.dollars, total.tokens), len(sent) - len(new)
    warn(f"{counted(len(new), 'file')} to review in batches, for about {price}. From the cache: {cached:,}.")


def _watch() -> Watch:
    told: dict[str, int] = {}

    def sent(count: int, left: int, reserved: str) -> None:
        rest = f" {left:,} more will follow as the budget allows." if left else ""
        warn(f"Sent a batch of {counted(count, 'request')}, with {reserved} reserved.{rest}")

    def waiting(batch: str, left: int) -> None:
        if told.get(batch) != left:
            told[batch] = left
            warn(f"Waiting for {counted(left, 'request')} of {one_line(batch)}, up to a day. Ctrl-C is safe.")

    return Watch(sent, waiting)
