"""`crossguard doctor`: looks at each thing that a review depends on, and gives each fault its remedy."""

import json
import os
import platform
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from importlib.metadata import version
from pathlib import Path

import click

from crossguard.cache.ledger import LedgerUnusable
from crossguard.resolver.imports import Import, ImportStatus
from crossguard.resolver.paths import folder_of
from crossguard.resolver.workspace import Workspace
from crossguard.review.listing import listed
from crossguard.review.model.budget import Budget, daily_cap
from crossguard.review.model.prices import known_price, price_of
from crossguard.review.model.settings import ModelSettings, Provider
from crossguard.review.pipeline import Inspector
from crossguard.review.project import Project
from crossguard.server import assembly, home
from crossguard.server.cli.cache import describe_usage
from crossguard.server.cli.doctor_routes import frameworks_without_routes, idle_declarations
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.opening import collecting_rarely, index
from crossguard.server.cli.paths import locate
from crossguard.server.cli.routes import summary
from crossguard.server.cli.terminal import one_line, say_styled
from crossguard.server.consent import has_consent, has_refused
from crossguard.server.privacy import Privacy
from crossguard.server.project_file import PROJECT_FILE, ProjectFiles
from crossguard.server.settings import Settings, load_settings
from crossguard.server.wording import counted

_EXAMPLES = 3
_WAYS = (
    "Copilot or another model of VS Code, with no key: run Crossguard: Choose a Model there.",
    "Anthropic: set ANTHROPIC_API_KEY, or api_key.",
    'OpenAI, Azure, Gemini, OpenRouter: provider = "openai", with api_key, model and base_url.',
    "Ollama, vLLM, llama-server: the same, with any key.",
    'Claude in your cloud: provider = "bedrock", "vertex" or "foundry".',
    "A coding agent's own model: add `crossguard mcp` to the agent.",
)


class Grade(Enum):
    """The values are colours."""

    OK = "green"
    NOTE = "yellow"
    """Crossguard works, but sees or does less than it could."""
    FAULT = "red"


@dataclass(frozen=True)
class Observation:
    grade: Grade
    topic: str
    text: str
    remedy: str | None = None
    details: Sequence[str] = ()


@click.command("doctor")
@click.argument("folder", default=".", type=click.Path(path_type=Path))
@click.option("--settings-from-stdin", is_flag=True, hidden=True)
def command(folder: Path, settings_from_stdin: bool) -> None:
    """Check the set-up for the workspace around FOLDER.

    If a model is set up, this tries it with the options of a review and no code. That is free at Anthropic,
    and one short request elsewhere. Exits with 1 on a fault.
    """
    has_fault = False
    for observation in _examine(locate([folder])[0], _editor_settings() if settings_from_stdin else None):
        _show(observation)
        has_fault |= observation.grade is Grade.FAULT
    click.get_current_context().exit(int(has_fault))


def _editor_settings() -> object:
    """An editor hands over its own settings in a way that keeps the key out of the list of processes."""
    try:
        return json.load(sys.stdin.buffer)
    except ValueError:
        raise Failure("The settings on standard input are not JSON.") from None


def _examine(root: Path, machine: object) -> Iterator[Observation]:
    release = f"crossguard {version('crossguard')}, Python {platform.python_version()}, {platform.system()}"
    yield Observation(Grade.OK, "Version", release)
    settings, problems = load_settings(machine)
    yield from _settings(root, problems)
    project, _ = (files := ProjectFiles.on_disk(root)).load()
    with assembly.open_workspace(root, project) as workspace:
        index(workspace)
        yield from _project_files(workspace, files)
        paths = [path for path in workspace.paths() if not project.excludes(path)]
        yield _workspace(workspace, paths)
        imports = list(_imports(workspace, paths))
        yield from _configs(workspace)
        yield from imports
        yield from _routes(workspace, project)
    yield _consent(root, settings.model)
    yield from _model(settings)
    yield from _budget(settings.model)
    yield from _caches(settings)


def _show(observation: Observation) -> None:
    grade = click.style(f"{observation.grade.name.lower():<6}", fg=observation.grade.value)
    say_styled(f"{grade}{observation.topic:<11}{one_line(observation.text)}")
    for line in (*observation.details, *([f"Remedy: {observation.remedy}"] if observation.remedy else [])):
        say_styled(f"{'':<17}{one_line(line)}")


def _settings(root: Path, problems: Sequence[str]) -> Iterator[Observation]:
    file = home.settings_file()
    for problem in problems:
        yield Observation(Grade.FAULT, "Settings", problem, "Correct it or take it out.")
    if not problems:
        text = str(file) if os.path.exists(file) else f"the defaults, as there is no {file}"
        yield Observation(Grade.OK, "Settings", text)
    if os.environ.get("CROSSGUARD_HOME") and Path(os.path.realpath(file.parent)).is_relative_to(root):
        text = "CROSSGUARD_HOME is inside the workspace, so the repository could supply settings and consent."
        yield Observation(Grade.FAULT, "Settings", text, "Set it to a folder outside the workspace.")


def _project_files(workspace: Workspace, files: ProjectFiles) -> Iterator[Observation]:
    for folder in dict.fromkeys(("", *map(folder_of, workspace.other_paths(PROJECT_FILE)))):
        if problems := (file := files.in_folder(folder)).problems:
            remedy = f"Correct {workspace.root / folder / PROJECT_FILE}."
            if not file.are_exclusions_known:
                remedy += " Until then no code is sent to the model, as an exclusion may have been lost."
            yield Observation(Grade.FAULT, "Project", problems[0], remedy, problems[1:])
    if files.in_folder("").are_exclusions_known and (obstacle := Privacy(workspace.root).obstacle()):
        yield Observation(Grade.FAULT, "Project", obstacle)


def _workspace(workspace: Workspace, paths: Sequence[str]) -> Observation:
    text = f"{workspace.root}: {counted(len(paths), 'TypeScript or JavaScript file')}"
    if excluded := len(workspace.paths()) - len(paths):
        text += f", and {excluded:,} excluded by {PROJECT_FILE}"
    if paths:
        return Observation(Grade.OK, "Workspace", text)
    remedy = "Run this in your project's folder, and check that its code is not ignored or excluded."
    return Observation(Grade.NOTE, "Workspace", text, remedy)


def _configs(workspace: Workspace) -> Iterator[Observation]:
    configs = sorted(workspace.configs(), key=lambda path: (path.count("/"), path))
    yield Observation(Grade.OK, "Configs", _some_of(configs, 2 * _EXAMPLES) or "none found")
    for problem in workspace.problems():
        remedy = "Correct that file. Until then, imports that depend on it may not resolve."
        yield Observation(Grade.FAULT, "Configs", problem, remedy)


def _imports(workspace: Workspace, paths: Sequence[str]) -> Iterator[Observation]:
    """Reasons that share a remedy are one cause."""
    imports = [(path, entry) for path in paths for entry in workspace.imports(path)]
    causes: defaultdict[str | None, list[tuple[str, Import]]] = defaultdict(list)
    for path, entry in imports:
        if entry.resolution.status is ImportStatus.UNRESOLVED:
            causes[entry.resolution.remedy].append((path, entry))
    text = f"{counted(len(imports), 'import')}, {sum(map(len, causes.values())):,} unresolved"
    yield Observation(Grade.NOTE if causes else Grade.OK, "Imports", text)
    for remedy, found in sorted(causes.items(), key=lambda cause: -len(cause[1])):
        text, *details = _commonest(found)
        yield Observation(Grade.NOTE, "Unresolved", text, remedy, details)


def _routes(workspace: Workspace, project: Project) -> Iterator[Observation]:
    for problem in idle_declarations(workspace, project):
        yield Observation(Grade.FAULT, "Project", problem, f"Correct {workspace.root / PROJECT_FILE}.")
    with collecting_rarely():
        routes = listed(Inspector(workspace, project).routes())
    yield Observation(Grade.OK, "Routes", summary(routes) if routes else "none found")
    for manifest, frameworks in frameworks_without_routes(workspace, project, routes):
        text = f"{manifest} depends on {', '.join(frameworks)}, but no route was found there"
        remedy = f"If it has routes, they may go unchecked. Declare them under [library] in {PROJECT_FILE}."
        yield Observation(Grade.NOTE, "Routes", text, remedy)


def _commonest(unresolved: Sequence[tuple[str, Import]]) -> list[str]:
    reasons = Counter(entry.resolution.reason for _, entry in unresolved)
    lines = []
    for reason, count in reasons.most_common(_EXAMPLES):
        places = [
            f"{path}:{entry.line} {entry.specifier}"
            for path, entry in unresolved
            if entry.resolution.reason == reason
        ]
        lines.append(f"{count:,} because {reason}")
        lines += [f"  {place}" for place in places[: _EXAMPLES if len(reasons) == 1 else 1]]
    if len(reasons) > _EXAMPLES:
        lines.append(
            f"and {counted(len(reasons) - _EXAMPLES, 'other reason')}, which `crossguard graph` lists"
        )
    return lines


def _consent(root: Path, model: ModelSettings) -> Observation:
    if has_consent(root, model.base_url):
        return Observation(Grade.OK, "Consent", f"this workspace's code may be sent to {model.base_url}")
    state = "refused" if has_refused(root, model.base_url) else "not given"
    text = f"{state} for {model.base_url}, so only the built-in checks run"
    return Observation(Grade.NOTE, "Consent", text, "Run `crossguard trust` in this workspace.")


def _model(settings: Settings) -> Iterator[Observation]:
    model = settings.model
    if not settings.has_model:
        text = f"{'none is set up' if settings.doubt else 'no key is set'}, so only the built-in checks run"
        remedy = f"Take one of these ways. Settings go in {home.settings_file()}."
        yield Observation(Grade.NOTE, "Model", text, remedy, _WAYS)
        return
    if model.provider is Provider.EDITOR:
        text = f"{model.model} is the editor's own, so only a review in VS Code can try it"
        yield Observation(Grade.NOTE, "Model", text, "Run Crossguard: Review This File.")
        return
    if halt := assembly.open_reviewer(settings, cached=False).probe():
        yield Observation(Grade.FAULT, "Model", halt.message, halt.remedy)
    else:
        yield Observation(Grade.OK, "Model", f"{model.model} answers at {model.base_url}")
    if not (model.base_url.startswith("https:") or model.is_on_this_machine):
        text = "the key and the code leave this machine unencrypted"
        yield Observation(Grade.NOTE, "Model", text, "Use an https address for base_url.")


def _budget(model: ModelSettings) -> Iterator[Observation]:
    cap = daily_cap(model)
    try:
        text = f"{cap.usage(assembly.open_ledger().total(cap.unit))} spent today"
    except LedgerUnusable as fault:
        remedy = "Mend or delete that file. Until then, or until midnight UTC, only the built-in checks run."
        yield Observation(Grade.FAULT, "Budget", str(fault), remedy)
        return
    if halt := Budget(model, assembly.open_ledger(), None).halt():
        yield Observation(Grade.FAULT, "Budget", f"{text}. {halt.message}", halt.remedy)
    else:
        yield Observation(Grade.OK, "Budget", text)
    if price_of(model) and not known_price(model):
        text = f"{model.model} has no known price, so it counts as the dearest model"
        yield Observation(
            Grade.NOTE, "Budget", text, f"Add it to {model.label('prices')}; with 0, tokens are counted."
        )


def _caches(settings: Settings) -> Iterator[Observation]:
    for name, store in (("reviews", assembly.open_reviews(settings)), ("facts", assembly.open_facts())):
        with store:
            usage = describe_usage(store)
        if store.problem:
            remedy = (
                "If this goes on, check the disk's free space and the folder's permissions, or delete it."
            )
            yield Observation(Grade.FAULT, "Cache", store.problem, remedy)
        else:
            yield Observation(Grade.OK, "Cache", f"{name}: {usage}")


def _some_of(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
