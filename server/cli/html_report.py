"""A run as one page that loads nothing. The template escapes all that it is given."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from importlib.resources import files

import jinja2
from markupsafe import Markup

from crossguard.resolver.source import Source
from crossguard.review.access.rows import Access
from crossguard.review.findings import Finding, Level, Place, Standing
from crossguard.review.listing import listed
from crossguard.review.report import Status
from crossguard.server.cli.code_frame import FrameLine, frame_lines
from crossguard.server.cli.plan import Plan
from crossguard.server.cli.routes import cells
from crossguard.server.cli.run import Run
from crossguard.server.cli.summary import facts_of, summary_rows, verdict, where
from crossguard.server.cli.terminal import one_line
from crossguard.server.reviewed import Reviewed, shortfalls_by_cause

_PAGE = files(__package__) / "page"
_LONGEST_LINE = 400


@dataclass(frozen=True)
class _Route:
    title: str
    access: str
    guards: str
    data: str
    handler: str
    unseen: Sequence[str]
    findings: Sequence[tuple[int, Finding]]
    """Each with its number on the page."""


def html_report(run: Run, plan: Plan, read: Callable[[str], Source | None]) -> str:
    def code(place: Place) -> list[FrameLine]:
        return list(frame_lines(source, place, _LONGEST_LINE)) if (source := read(place.path)) else []

    findings = sorted(run.findings, key=lambda row: (row.urgency, row.location, row.anchor))
    style, script = ((_PAGE / name).read_text("utf-8") for name in ("report.css", "report.js"))
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(where=where, code=code, facts=facts_of, steps=_steps)
    page = environment.from_string((_PAGE / "report.html").read_text("utf-8")).render(
        run=run,
        name=plan.inspector.workspace.root.name,
        version=version("crossguard"),
        verdict=verdict(run),
        summary=summary_rows(run),
        findings=findings,
        routes=_routes(plan, findings),
        route_changes=asdict(run.impact.routes) if run.impact else {},
        notes={file.path: list(_notes(run, file)) for file in run.files},
        choices={"level": Level, "standing": Standing, "access": Access, "status": Status},
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'",
    )
    # In ASCII it is the same in every locale, and under every shell's `>`.
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _routes(plan: Plan, findings: Sequence[Finding]) -> list[_Route]:
    """For a change, those of the files that it edits or affects."""
    reached: defaultdict[tuple[str, str], list[tuple[int, Finding]]] = defaultdict(list)
    for number, finding in enumerate(findings, 1):
        for title in finding.routes if finding.standing is not Standing.DISMISSED else ():
            for path in {place.path for place in finding.places}:
                reached[title, path].append((number, finding))
    workspace, places = plan.inspector.workspace, plan.targets if plan.change else plan.named
    rows = listed(plan.inspector.routes(), places) if plan.targets else []
    return [
        _Route(*cells(workspace, row), row.unseen, reached[row.title, row.location.path])
        for row in rows
        if not plan.privacy.excludes(row.location.path)
    ]


def _notes(run: Run, file: Reviewed) -> Iterator[str]:
    if not file.is_incomplete:
        yield from file.problems
    for cause, (shortfall, *_) in shortfalls_by_cause([file]).items():
        yield f"{shortfall.names}, {cause}" if shortfall.names else cause
    if deeper := [item.symbol for item in run.unseen(file) if item not in file.gaps]:
        yield f"Not seen, and not used directly: {', '.join(deeper)}."
    if file.kept_from_model:
        yield f"Not sent to the model: {file.kept_from_model}."
    yield from (f"Line {place.line}: {place.note}" for place in file.unused_dismissals)


def _steps(finding: Finding) -> list[Place]:
    """The trace, with the defect if that lacks it."""
    is_on_it = where(finding.location) in map(where, finding.trace)
    return [*finding.trace, *([] if is_on_it else [finding.location])]


def _printable(value: object) -> object:
    """A mark that reorders a line would make the page show other code than the file holds."""
    return value if isinstance(value, Markup) else one_line(str(value))


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
