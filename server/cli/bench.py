"""`crossguard bench`: measures a model, or the checks, on known defects."""

import shlex
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from crossguard.review.bench.cell import BenchError, Cell, Kind, Side
from crossguard.review.bench.figures import Figures, figures
from crossguard.review.bench.gate import ARMS, LEAST_ROLLS, judge_verifier
from crossguard.review.bench.manifest import Exporter, real_cells
from crossguard.review.bench.output import Output
from crossguard.review.bench.records import VERSION, Arm, Recipe, Slot, Verdict
from crossguard.review.bench.runner import Bench, slots_of, subjects
from crossguard.review.bench.synthetic import shipped_cells
from crossguard.review.model.options import ReviewOptions
from crossguard.review.model.prompts import prompt_version
from crossguard.review.model.reviewer import estimate
from crossguard.review.pipeline import Inspection
from crossguard.review.report import Spending
from crossguard.server import home
from crossguard.server.assembly import open_reviewer
from crossguard.server.cli.bench_report import figures_report, gate_report
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.opening import project_at, user_settings
from crossguard.server.cli.options import max_cost_option, require_price
from crossguard.server.cli.terminal import print_json, progress, say, warn
from crossguard.server.cli.waiting import PATIENCE
from crossguard.server.git import GitError, Repository
from crossguard.server.service import NO_KEY
from crossguard.server.settings import Settings
from crossguard.server.wording import cost, counted

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Work = list[tuple[Cell, list[Slot]]]

_folder = click.Path(exists=True, file_okay=False, path_type=Path)
_format_option = click.option(
    "--format", "form", type=click.Choice(["text", "json"]), default="text", help="How to print."
)


@dataclass(frozen=True)
class _Request:
    rolls: int
    output: Path | None
    manifest: Path | None
    clones: Path | None
    trust: bool
    max_cost: float | None
    dry_run: bool
    form: str
    no_model: bool = False


def _run_options(least_rolls: int) -> Callable[[_Function], _Function]:
    options = (
        click.option(
            "-k",
            "--rolls",
            type=click.IntRange(least_rolls, 100),
            default=least_rolls,
            show_default=True,
            help="How often each version is reviewed.",
        ),
        click.option(
            "--output",
            type=click.Path(file_okay=False, path_type=Path),
            help="Where results go. A run that is there is resumed.",
        ),
        click.option(
            "--manifest",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="Run these real cells in place of the synthetic ones.",
        ),
        click.option(
            "--clones", type=_folder, help="The folder with a clone for each repository of the manifest."
        ),
        click.option("--trust", is_flag=True, help="Allow the manifest's code to be sent to the model."),
        max_cost_option,
        click.option("--dry-run", is_flag=True, help="Estimate the cost, and send nothing."),
        _format_option,
    )

    def decorate(function: _Function) -> _Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


@click.group("bench", invoke_without_command=True)
@click.option("--no-model", is_flag=True, help="Measure the built-in checks.")
@click.option("--cell", "names", multiple=True, metavar="ID", help="Run only this cell. May be repeated.")
@click.option("--no-comparison", is_flag=True, help="Leave out the rolls with the scope off.")
@_run_options(1)
@click.pass_context
def command(context: click.Context, /, names: tuple[str, ...], no_comparison: bool, **options: Any) -> None:
    """Measure what a model catches of known defects."""
    if context.invoked_subcommand:
        if any(
            context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
            for name in context.params
        ):
            raise click.UsageError(f"Options go after the word {context.invoked_subcommand}.")
        return
    request = _Request(**options)
    if request.no_model and request.dry_run:
        raise click.UsageError("--no-model and --dry-run do not go together.")
    with _reporting_faults():
        cells = _real_cells(request) or shipped_cells()
        # The tripwires test the verifier, which has no say over the checks.
        cells = [cell for cell in cells if not (request.no_model and cell.label.kind is Kind.TRIPWIRE)]
        arms = [Arm.STANDARD] if no_comparison else [Arm.STANDARD, Arm.SCOPE_OFF]
        if output := _run(_chosen(cells, names), arms, request):
            _print_figures(output, request.form)


@command.command("gate")
@_run_options(LEAST_ROLLS)
def gate_command(**options: Any) -> None:
    """Compare the verifier on and off. Exits with 1 if it does not pass."""
    request = _Request(**options)
    with _reporting_faults():
        shipped = shipped_cells()
        cells = _real_cells(request) or [cell for cell in shipped if cell.label.kind is Kind.SYNTHETIC]
        output = _run(
            [*(cell for cell in shipped if cell.label.kind is Kind.TRIPWIRE), *cells], ARMS, request
        )
        if output is None:
            return
        gate, measured = judge_verifier(output.results(), output.verdicts()), _figures(output)
    if request.form == "json":
        print_json({"version": VERSION, "passes": gate.passes, **msgspec.to_builtins(gate)})
    else:
        say("\n".join(gate_report(gate, measured, _quoted(output))))
    click.get_current_context().exit(0 if gate.passes else Failure.exit_code if measured.failures else 1)


@command.command("report")
@click.argument("folder", type=_folder)
@_format_option
def report_command(folder: Path, form: str) -> None:
    """Score the run in FOLDER again, with its verdicts."""
    with _reporting_faults():
        _print_figures(Output(folder), form)


@command.command("judge")
@click.argument("folder", type=_folder)
@click.argument("key")
@click.argument("answer", type=click.Choice(["same", "different"]))
@click.option("--by", "judge", required=True, metavar="NAME", help="The person or model that judged.")
@click.option("--note", default="", help="Why.")
def judge_command(folder: Path, key: str, answer: str, judge: str, note: str) -> None:
    """Record whether the finding KEY is its cell's defect."""
    if not judge.strip():
        raise click.UsageError("--by needs a name.")
    output = Output(folder)
    with _reporting_faults():
        cells = {
            claim.key(result.label.id): result.label.id
            for result in output.results()
            for slot, roll in result.by_slot.items()
            if slot.side is Side.VULNERABLE
            for claim in roll.claims
        }
        if key not in cells:
            raise Failure(f"The run in {folder} has no finding {key} on a vulnerable version.")
        output.judge(Verdict(finding=key, is_the_defect=answer == "same", judge=judge, note=note))
    say(f"Recorded: {key} is {'' if answer == 'same' else 'not '}the defect of {cells[key]}.")


@contextmanager
def _reporting_faults() -> Iterator[None]:
    try:
        yield
    except (BenchError, GitError) as error:
        raise Failure(str(error)) from error


def _real_cells(request: _Request) -> list[Cell]:
    if request.manifest is None and request.clones is None:
        return []
    if request.manifest is None or request.clones is None:
        raise click.UsageError("--manifest and --clones go together.")
    if not (request.no_model or request.dry_run or request.trust):
        raise Failure("Real cells send their repositories' code to the model. Pass --trust to allow that.")
    return real_cells(request.manifest, partial(_locate, request.clones), project_at)


def _locate(clones: Path, name: str, commit: str) -> Exporter:
    for clone in (clones / name.replace("/", "+"), clones / name):
        for git_folder in (clone / ".git", clone / "repo", clone):
            if git_folder.is_file() or (git_folder / "HEAD").is_file():
                repository = Repository(git_folder)
                try:
                    return partial(repository.export, repository.commit(commit))
                except GitError as error:
                    raise BenchError(f"{clone}: {error}") from error
    raise BenchError(f"There is no clone of {name}. Put one in {clones / name.replace('/', '+')}.")


def _chosen(cells: list[Cell], names: Collection[str]) -> list[Cell]:
    known = [cell.label.id for cell in cells]
    if unknown := sorted(set(names).difference(known)):
        raise Failure(f"There is no cell {unknown[0]}. The cells are {', '.join(known)}.")
    return [cell for cell in cells if not names or cell.label.id in names]


def _run(cells: list[Cell], arms: Collection[Arm], request: _Request) -> Output | None:
    """None after a dry run."""
    settings = user_settings()
    settings = replace(settings, model=replace(settings.model, rolls=1))
    for cell in cells:
        cell.require()
    work = [(cell, slots_of(cell.label, arms, request.rolls)) for cell in cells]
    if request.dry_run:
        _print_estimate(work, settings, request.form)
        return None
    if not request.no_model and not settings.has_model:
        raise Failure(f"{settings.doubt or NO_KEY} Or measure the checks with --no-model.")
    require_price(settings.model, None if request.no_model else request.max_cost)
    output = Output(request.output or _new_folder())
    output.begin(_recipe(settings, request))
    reviewer = (
        None
        if request.no_model
        else open_reviewer(settings, request.max_cost, cached=False, patience=PATIENCE)
    )
    bench = Bench(
        output=output, reviewer=reviewer, budget=settings.scope_budget, concurrency=settings.concurrency
    )
    try:
        with progress("Rolls") as advance:
            bench.run(work, advance)
    except (KeyboardInterrupt, BenchError):
        warn(f"Finished rolls are kept. Resume with --output {_quoted(output)}.")
        raise
    return output


def _new_folder() -> Path:
    home.bench_folder().mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y-%m-%d-%H%M}-", dir=home.bench_folder()))


def _recipe(settings: Settings, request: _Request) -> Recipe:
    checks = Recipe(release=version("crossguard"), model=None, scope_budget=settings.scope_budget)
    if request.no_model:
        return checks
    model = settings.model
    return msgspec.structs.replace(
        checks, model=model.model, endpoint=model.base_url, effort=model.effort, prompts=prompt_version()
    )


def _print_estimate(work: _Work, settings: Settings, form: str) -> None:
    total = Spending()
    with progress("Estimating") as advance:
        for done, (cell, slots) in enumerate(work):
            advance(done, len(work))
            for slot, subject, _ in subjects(cell, slots, settings.scope_budget):
                options = subject.options(slot, ReviewOptions())
                scopes = [each.scope for each in subject.inspections if isinstance(each, Inspection)]
                total = sum((estimate(scope, settings.model, options) for scope in scopes), total)
    rolls = sum(len(slots) for _, slots in work)
    if form == "json":
        print_json({"version": VERSION, "rolls": rolls, "estimate": msgspec.to_builtins(total)})
    else:
        price = cost(total.dollars, total.tokens)
        say(f"{counted(rolls, 'roll')} of {settings.model.model} would cost about {price}. Nothing was sent.")


def _figures(output: Output) -> Figures:
    return figures(output.recipe(), output.results(), output.verdicts())


def _print_figures(output: Output, form: str) -> None:
    measured = _figures(output)
    if form == "json":
        print_json({"version": VERSION, "folder": str(output.folder), **msgspec.to_builtins(measured)})
    else:
        say("\n".join(figures_report(measured, _quoted(output))))
    if measured.failures:
        click.get_current_context().exit(Failure.exit_code)


def _quoted(output: Output) -> str:
    return shlex.quote(str(output.folder))
