"""`crossguard dismissals`: all that the repository has set aside by a comment or a declaration."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field

import click

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source, Unreadable
from crossguard.review.dismissals import KEYWORD, Dismissal, dismissals_in
from crossguard.review.findings import Finding
from crossguard.review.libraries.declared import quieting
from crossguard.review.pipeline import Checked, Inspector
from crossguard.review.rules.untraced import Untraced
from crossguard.server.cli.json_report import VERSION
from crossguard.server.cli.opening import collecting_rarely, inspecting
from crossguard.server.cli.paths import locate, source_files
from crossguard.server.cli.summary import where
from crossguard.server.cli.terminal import one_line, print_json, say, warn
from crossguard.server.project_file import PROJECT_FILE
from crossguard.server.wording import counted

_IDLE = "It covers no flow of the checks. Delete it, unless it is for a model's finding or a lost guard."


@dataclass(frozen=True)
class _Entry:
    comment: Dismissal
    flows: list[Finding] = field(default_factory=list)
    untraced: list[Untraced] = field(default_factory=list)

    @property
    def problem(self) -> str | None:
        return self.comment.flaw or (None if self.flows or self.untraced else _IDLE)


@click.command("dismissals")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="How to print.")
def command(paths: tuple[str, ...], form: str) -> None:
    """List each dismissal with its reason and the flows that it covers.

    With PATHs, only the comments that stand there.
    """
    root, places = locate(paths)
    with collecting_rarely(), inspecting(root) as inspector:
        entries = list(_entries(inspector, places))
        declarations = quieting(inspector.project.library)
    if form == "json":
        print_json(
            {"version": VERSION, "dismissals": list(map(_json, entries)), "declarations": declarations}
        )
    else:
        for line in _lines(entries, declarations):
            say(one_line(line))


def _entries(inspector: Inspector, places: Sequence[str]) -> Iterator[_Entry]:
    """A comment in an excluded file is listed only if it takes effect, on a route that passes there."""
    files = list(_commented(inspector, places))
    flows = inspector.flows() if files else []
    for file in files:
        checked = inspector.check(file.path)
        untraced = checked.checks.untraced if isinstance(checked, Checked) else ()
        for comment in dismissals_in(file):
            entry = _Entry(
                comment,
                [flow for flow in flows if comment.dismisses(flow, file)],
                [item for item in untraced if comment.covers(item.defect_class, file, item.place)],
            )
            if entry.flows or not inspector.project.excludes(file.path):
                yield entry


def _commented(inspector: Inspector, places: Sequence[str]) -> Iterator[ParsedFile]:
    workspace = inspector.workspace
    for path in source_files(workspace, places):
        source = workspace.source(path)
        if isinstance(source, Source) and KEYWORD.encode() not in source.data:
            continue
        if not isinstance(file := workspace.parsed(path), Unreadable):
            yield file
        elif not inspector.project.excludes(path):
            warn(one_line(f"{path} was not searched: {file.detail}."))


def _lines(entries: Sequence[_Entry], declarations: Sequence[str]) -> Iterator[str]:
    for entry in entries:
        yield f"{where(entry.comment.place)}  {entry.comment.name}: {entry.comment.reason}"
        for flow in entry.flows:
            yield f"  {flow.level}: {flow.title}" + "".join(f" ({route})" for route in flow.routes)
            yield from (f"    {where(step)}  {step.note}" for step in flow.trace or (flow.location,))
        yield from (f"  {item.problem}" for item in entry.untraced)
        yield from [f"  {entry.problem}"] if entry.problem else ()
        yield ""
    if declarations:
        yield from (
            f"Declarations in {PROJECT_FILE} that can quiet findings",
            *map("  {}".format, declarations),
            "",
        )
    flows = {(flow.target, flow.flow) for entry in entries for flow in entry.flows}
    idle = sum(entry.problem is not None for entry in entries)
    rest = f"; {idle:,} of the dismissals covering none" if idle else ""
    yield f"{counted(len(entries), 'dismissal')} of {counted(len(flows), 'flow')}{rest}"


def _json(entry: _Entry) -> dict[str, object]:
    flows = [
        {
            "id": flow.id,
            "flow": flow.flow,
            "target": flow.target,
            "routes": flow.routes,
            "title": flow.title,
            "level": flow.level,
            "anchor": asdict(flow.anchor),
            "location": asdict(flow.location),
            "trace": list(map(asdict, flow.trace)),
        }
        for flow in entry.flows
    ]
    return {
        "path": entry.comment.place.path,
        "line": entry.comment.place.line,
        "class": entry.comment.name,
        "reason": entry.comment.reason,
        "flows": flows,
        "untraced": [asdict(item.place) for item in entry.untraced],
        "problem": entry.problem,
    }
