"""`crossguard review`: the gate."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import msgspec

from crossguard.review.known import KnownFlows
from crossguard.review.model.prices import at_batch_price
from crossguard.review.model.settings import Provider
from crossguard.server.cli.baseline import (
    earlier_baseline,
    path_in,
    read_baseline,
    with_baseline_written,
    with_mended,
)
from crossguard.server.cli.estimate import estimate_run, print_estimate, print_estimate_json
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.formats import FORMATS, print_report, write_report
from crossguard.server.cli.json_report import json_report
from crossguard.server.cli.opening import user_settings
from crossguard.server.cli.options import max_cost_option, require_price
from crossguard.server.cli.output import require_writable
from crossguard.server.cli.paths import locate
from crossguard.server.cli.plan import Plan, planned
from crossguard.server.cli.pre_commit import HookRun, hook_run
from crossguard.server.cli.run import Run
from crossguard.server.cli.runner import run_checks, run_with_model, with_change, with_declarations
from crossguard.server.cli.terminal import print_json, warn
from crossguard.server.cli.waiting import PATIENCE
from crossguard.server.comparison import Comparison, compare
from crossguard.server.git_process import GitError
from crossguard.server.service import Service
from crossguard.server.settings import load_settings


@dataclass(frozen=True)
class _Request:
    paths: tuple[str, ...]
    form: str
    outputs: tuple[tuple[str, Path], ...]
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
    baseline: Path | None
    write_baseline: Path | None
    pre_commit: bool
    for_editor: bool

    @property
    def is_of_change(self) -> bool:
        return self.staged or self.diff is not None


@click.command("review")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--format", "form", type=click.Choice(FORMATS), default="text", help="How to print.")
@click.option(
    "--output",
    "outputs",
    type=(click.Choice(FORMATS), Path),
    multiple=True,
    metavar="FORMAT FILE",
    help="Write a report to a file as well. May be repeated.",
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
@click.option("--baseline", type=Path, metavar="FILE", help="List the findings in FILE, but let none block.")
@click.option("--write-baseline", type=Path, metavar="FILE", help="Set today's findings aside in FILE.")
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
    require_writable([*(file for _, file in request.outputs), *filter(None, [request.write_baseline])])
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
    known = _known(root, request)
    comparison = _compared(root, request, hook) if request.is_of_change else None
    with planned(root, places, comparison, settings.scope_budget, is_deep=request.deep, known=known) as plan:
        if request.dry_run:
            priced = at_batch_price(settings.model) if request.batch else settings.model
            (print_estimate_json if request.form == "json" else print_estimate)(
                estimate_run(plan, service, priced)
            )
            return
        # With the root as good as named, no route is looked for outside the targets.
        share = replace(plan, named=[*plan.named, ""]) if hook.is_share else plan
        run = (
            _checks_only(share, obstacle)
            if request.no_model or obstacle
            else _with_model(share, service, request)
        )
        run = replace(
            run,
            blocks_on_model="model" in request.block_on,
            blocks_on_warnings="warning" in request.block_on,
            is_strict=request.strict,
        )
        run = with_declarations(run, plan)
        run = with_change(run, plan, comparison) if comparison else run
        run = with_mended(run, plan)
        run = with_baseline_written(run, plan, request.write_baseline) if request.write_baseline else run
        if request.for_editor and plan.impact:
            flows = [(*key, level) for key, level in plan.impact.baseline.levels.items()]
            routes = msgspec.to_builtins(plan.impact.base_routes)
            print_json(json_report(run) | {"base_routes": routes, "base_flows": flows})
        else:
            for form, file in request.outputs:
                write_report(run, plan, form, file)
            print_report(run, plan, request.form)
    click.get_current_context().exit(run.exit_code)


def _reject_contradictions(request: _Request) -> None:
    contradictions = {
        "--diff and --staged": request.diff is not None and request.staged,
        "--pre-commit and --diff or --staged": request.pre_commit and request.is_of_change,
        "--no-model and --block-on model": request.no_model and "model" in request.block_on,
        "--no-model and --batch": request.no_model and request.batch,
        "--no-model and --deep": request.no_model and request.deep,
        "--no-model and --dry-run": request.no_model and request.dry_run,
        f"--dry-run and --format {request.form}": request.dry_run and request.form not in ("text", "json"),
        "--dry-run and --output": request.dry_run and request.outputs,
        "--baseline and --write-baseline": request.baseline and request.write_baseline,
        "--write-baseline and --diff, --staged, --pre-commit or --dry-run": request.write_baseline
        and (request.is_of_change or request.pre_commit or request.dry_run),
    }
    for options, applies in contradictions.items():
        if applies:
            raise click.UsageError(f"{options} do not go together.")
    if request.diff == "":
        raise click.UsageError("--diff needs a branch, tag or commit.")
    if request.diff and ".." in request.diff:
        base = request.diff.partition("..")[0] or "HEAD"
        raise click.UsageError(f"--diff takes the base alone, and compares the files on disk: --diff {base}")


def _known(root: Path, request: _Request) -> KnownFlows | None:
    """None if the project file, or the base of a change, is to say."""
    if request.write_baseline:
        return earlier_baseline(request.write_baseline)
    if request.baseline is None or (request.is_of_change and path_in(root, request.baseline)):
        return None
    return read_baseline(request.baseline)


def _compared(root: Path, request: _Request, hook: HookRun) -> Comparison:
    baseline = path_in(root, request.baseline) if request.baseline else None
    try:
        comparison = compare(root, request.diff, hook.until, baseline)
    except GitError as error:
        raise Failure(str(error)) from error
    for problem in comparison.problems:
        warn(problem)
    return comparison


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
