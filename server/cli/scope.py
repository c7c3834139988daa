"""`crossguard scope`: what a review of one file would see and miss."""

import click

from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.reviewer import estimate, request_text
from crossguard.review.pipeline import Skipped
from crossguard.review.report import Spending, Status
from crossguard.review.scope.scope import Scope, Slice
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.json_report import json_unseen
from crossguard.server.cli.opening import inspecting, user_settings
from crossguard.server.cli.paths import locate_file
from crossguard.server.cli.terminal import one_line, print_json, say
from crossguard.server.privacy import Privacy
from crossguard.server.scope_tree import scope_tree

_VERSION = 1


@click.command()
@click.argument("file")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option(
    "--budget",
    type=click.IntRange(min=0),
    metavar="BYTES",
    help="The most that the slices may hold. The default is the scope_budget setting.",
)
@click.option(
    "--request", "shows_request", is_flag=True, help="Print the exact text that a review would send."
)
def command(file: str, form: str, budget: int | None, shows_request: bool) -> None:
    """Show what a review of FILE would see and miss, and its estimated cost. Sends nothing."""
    root, path = locate_file(file)
    settings = user_settings()
    budget = settings.scope_budget if budget is None else budget
    with inspecting(root) as inspector:
        scope = inspector.scope(path, budget)
        options = ReviewOptions(notes=inspector.project.notes)
        if shows_request and isinstance(scope, Scope):
            scope = Privacy(root).sendable(scope)
    if isinstance(scope, Skipped):
        _print_skipped(scope, form, shows_request)
        return
    request = request_text(scope, settings.model, options) if shows_request else None
    cost = estimate(scope, settings.model, options)
    if form == "json":
        print_json({**_as_json(scope, cost), **({} if request is None else {"request": request})})
    elif request is not None:
        say(request)
    else:
        say(f"{scope_tree(scope)}\n\n{_cost_sentence(cost, settings.model.model)}")


def _print_skipped(skipped: Skipped, form: str, shows_request: bool) -> None:
    if form == "json":
        empty = {
            "version": _VERSION,
            "target": skipped.path,
            "status": Status.SKIPPED,
            "slices": [],
            "unseen": [],
        }
        print_json({**empty, "reason": skipped.reason})
    elif shows_request:
        raise Failure(f"Nothing of {skipped.path} would be sent: {skipped.reason}.")
    else:
        say(one_line(f"{skipped.path}: skipped, because {skipped.reason}."))


def _as_json(scope: Scope, cost: Spending) -> dict[str, object]:
    return {
        "version": _VERSION,
        "target": scope.target.path,
        "status": Status.DEGRADED if scope.is_degraded else Status.COMPLETE,
        "slices": list(map(_slice, scope.narrowed(scope.budget).slices)),
        "parts": [
            {"lines": part.target_lines, "slices": list(map(_slice, part.slices))} for part in scope.parts
        ],
        "map": [note.text for note in scope.overview],
        "unseen": [json_unseen(item) for item in scope.unseen],
        "estimate": {"requests": cost.requests, "tokens": cost.tokens, "dollars": cost.dollars},
    }


def _slice(piece: Slice) -> dict[str, object]:
    return {
        "path": piece.path,
        "start": piece.start,
        "end": piece.end,
        "symbol": piece.symbol,
        "why": piece.why,
        "size": piece.size,
        "upward": piece.is_upward,
        "rank": piece.rank.value,
    }


def _cost_sentence(cost: Spending, model: str) -> str:
    price = f"about ${cost.dollars:.3f}" if cost.dollars else "at no cost"
    return f"Estimated cost of a review by {one_line(model)}: {cost.tokens:,} tokens, {price}."
