"""`crossguard review`: the gate."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import click
import msgspec

from crossguard.review.model.prices import at_batch_price
from crossguard.review.model.settings import Provider
from crossguard.server.cli.comparison import compare
from crossguard.server.cli.estimate import estimate_run, print_estimate, print_estimate_json
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.json_report import json_report
from crossguard.server.cli.opening import user_settings
from crossguard.server.cli.options import max_cost_option, require_price
from crossguard.server.cli.paths import locate
from crossguard.server.cli.plan import Plan, planned
from crossguard.server.cli.pre_commit import HookRun, hook_run
from crossguard.server.cli.run import Run
from crossguard.server.cli.runner import run_checks, run_with_model, with_change, with_declarations
from crossguard.server.cli.terminal import print_json, say_styled, warn
from crossguard.server.cli.waiting import PATIENCE
from crossguard.server.service import Service
from crossguard.server.settings import load_settings


@dataclass(frozen=True)
class _Request:
    paths: tuple[str, ...]
    form: str
    diff: str | None
    staged: bool
    no_model: bool
    trust: bool
    deep: bool
    batch: bool
    dry_run: bool
    max_cost: float | None
    block_on: tuple[str, ...]
    strict: bool
    pre_commit: bool
    for_editor: bool

    @property
    def is_of_change(self) -> bool:
        return self.staged or self.diff is not None


@click.command("review")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "sarif"]), default="text", help="How to print."
)
@click.option("--diff", metavar="REF", help="Review what changed since this branch left REF.")
@click.option("--staged", is_flag=True, help="Review what is staged for the next commit.")
@click.option("--no-model", is_flag=True, help="Run only the built-in checks.")
@click.option("--trust", is_flag=True, help="Allow code to be sent to the model, for this run.")
@click.option("--deep", is_flag=True, help="Have a panel of four lenses review each file.")
@click.option("--batch", is_flag=True, help="Use the Message Batches API: half the price, and up to days.")
@click.option("--dry-run", is_flag=True, help="Estimate the model's cost, and send nothing.")
@max_cost_option
@click.option(
    "--block-on",
    type=click.Choice(["checks", "model", "warning"]),
    multiple=True,
    help="Let a model's findings, or warnings, block as well as the checks' errors. May be repeated.",
)
@click.option("--strict", is_flag=True, help="Exit with 3 if coverage is incomplete.")
@click.option(
    "--pre-commit", is_flag=True, help="Review what pre-commit asks for: a commit, a range or files."
)
@click.option("--for-editor", is_flag=True, hidden=True)
def command(**options: Any) -> None:
    """Review files and folders, or a change.

    Exits with 0 if nothing blocks, 1 if a finding blocks, and 2 if the review could not run.
    """
    request = _Request(**options)
    _reject_contradictions(request)
    hook = hook_run(request.paths) if request.pre_commit else HookRun()
    if request.pre_commit:
        request = replace(request, paths=hook.paths, diff=hook.since, staged=not (hook.paths or hook.since))
    root, places = locate(request.paths)
    if request.is_of_change and not request.paths:
        places = [""]
    settings = user_settings()
    if request.batch and (provider := settings.model.provider) is not Provider.ANTHROPIC:
        raise Failure(f"--batch needs Anthropic's own API, and the provider is {provider}.")
    service = Service(
        settings,
        lambda: load_settings()[0],
        is_trusted=request.trust,
        max_cost=request.max_cost,
        patience=PATIENCE,
    )
    obstacle = None if request.no_model or request.dry_run else service.obstacle(root)
    if obstacle and (request.batch or "model" in request.block_on):
        raise Failure(
            f"{'--batch' if request.batch else '--block-on model'} needs a model review. {obstacle}"
        )
    comparison = compare(root, request.diff, hook.until) if request.is_of_change else None
    with planned(root, places, comparison, settings.scope_budget, is_deep=request.deep) as plan:
        if request.dry_run:
            priced = at_batch_price(settings.model) if request.batch else settings.model
            (print_estimate_json if request.form == "json" else print_estimate)(
                estimate_run(plan, service, priced)
            )
            return
        # With the root as good as named, no route is looked for outside the targets.
        plan = replace(plan, named=[*plan.named, ""]) if hook.is_share else plan
        run = (
            _checks_only(plan, obstacle)
            if request.no_model or obstacle
            else _with_model(plan, service, request)
        )
        run = replace(
            run,
            blocks_on_model="model" in request.block_on,
            blocks_on_warnings="warning" in request.block_on,
            is_strict=request.strict,
        )
        run = with_declarations(run, plan)
        run = with_change(run, plan, comparison) if comparison else run
        if request.for_editor and plan.impact:
            print_json(json_report(run) | {"base_routes": msgspec.to_builtins(plan.impact.base_routes)})
        else:
            _print(run, request.form, plan)
    click.get_current_context().exit(run.exit_code)


def _reject_contradictions(request: _Request) -> None:
    contradictions = {
        "--diff and --staged": request.diff is not None and request.staged,
        "--pre-commit and --diff or --staged": request.pre_commit and request.is_of_change,
        "--no-model and --block-on model": request.no_model and "model" in request.block_on,
        "--no-model and --batch": request.no_model and request.batch,
        "--no-model and --deep": request.no_model and request.deep,
        "--no-model and --dry-run": request.no_model and request.dry_run,
        "--dry-run and --format sarif": request.dry_run and request.form == "sarif",
    }
    for options, applies in contradictions.items():
        if applies:
            raise click.UsageError(f"{options} do not go together.")
    if request.diff == "":
        raise click.UsageError("--diff needs a branch, tag or commit.")
    if request.diff and ".." in request.diff:
        base = request.diff.partition("..")[0] or "HEAD"
        raise click.UsageError(f"--diff takes the base alone, and compares the files on disk: --diff {base}")


def _checks_only(plan: Plan, obstacle: str | None) -> Run:
    return Run(files=run_checks(plan), model=None, notes=(obstacle,) if obstacle else ())


def _with_model(plan: Plan, service: Service, request: _Request) -> Run:
    require_price(service.settings.model, request.max_cost)
    if request.batch:
        # It loads the SDK, which a review from the cache never needs.
        from crossguard.server.cli.batch import run_in_batches

        return Run(files=run_in_batches(plan, service), model=service.settings.model.model)
    try:
        files = run_with_model(plan, service)
    except KeyboardInterrupt:
        warn("Finished reviews are in the cache. The same command goes on from there.")
        raise
    return Run(files=files, model=service.settings.model.model)


def _print(run: Run, form: str, plan: Plan) -> None:
    if form == "json":
        print_json(json_report(run))
    elif form == "sarif":
        from crossguard.server.cli.sarif import sarif_report

        print_json(sarif_report(run))
    else:
        from crossguard.server.cli.redaction import without_secrets
        from crossguard.server.cli.text_report import text_report

        read = cache(partial(without_secrets, plan.inspector.workspace, list(run.findings)))
        say_styled("\n".join(text_report(run, read)))
