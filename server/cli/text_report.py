"""A run as text for people: what was not seen, the findings by file, and a summary."""

from collections.abc import Callable, Iterator
from dataclasses import asdict

from click import style

from crossguard.resolver.source import Source, Unreadable
from crossguard.review.findings import Finding, Level, Place, Standing
from crossguard.server.cli.code_frame import code_frame
from crossguard.server.cli.run import Run
from crossguard.server.cli.summary import facts_of, summary_rows, verdict, where
from crossguard.server.cli.terminal import one_line, wrapped
from crossguard.server.reviewed import shortfalls_by_cause

Reader = Callable[[str], Source | Unreadable]

_COLOURS = {Level.ERROR: "red", Level.WARNING: "yellow", Level.INFORMATION: "blue", Level.HINT: "cyan"}
_MOST_ROUTES = 20


def text_report(run: Run, read: Reader) -> Iterator[str]:
    """Styled lines, in which all text from elsewhere is printable. What matters most comes last."""
    yield from _section("Routes", _route_changes(run))
    yield from _section("Incomplete coverage", _coverage(run))
    explained: set[str] = set()
    for file in run.files:
        if file.findings:
            yield style(one_line(file.path), bold=True, underline=True)
            yield ""
        for finding in sorted(file.findings, key=lambda each: not each.is_old):
            yield from _indented(_finding(finding, read, is_repeat=finding.id in explained))
            yield ""
            if finding.standing is Standing.OPEN:
                explained.add(finding.id)
    yield from _section("Mended", map(one_line, run.mended_lines))
    yield from _section("New dismissals", _new_dismissals(run))
    yield from _section(
        "Unused dismissals", (_step(each) for file in run.files for each in file.unused_dismissals)
    )
    for name, text in (*summary_rows(run), ("Result", verdict(run))):
        yield f"{style(f'{name:<10}', bold=True)}{one_line(text)}"


def _coverage(run: Run) -> Iterator[str]:
    for cause, shortfalls in shortfalls_by_cause(run.files).items():
        yield from wrapped(cause)
        yield from (f"  {one_line(str(shortfall))}" for shortfall in shortfalls)


def _finding(finding: Finding, read: Reader, *, is_repeat: bool) -> Iterator[str]:
    title = style(one_line(finding.title), bold=True)
    if finding.dismissal is not None:
        yield f"{style('dismissed', dim=True)}: {title}"
        yield f"  {_where(finding.anchor)}  {one_line(finding.dismissal)}"
        return
    colour = _COLOURS[finding.level]
    if finding.is_old:
        yield f"{style(f'{finding.level} ({finding.standing})', fg=colour)}: {title}"
        yield f"  {' -> '.join(dict.fromkeys(map(_where, (finding.anchor, finding.location))))}"
        return
    yield f"{style(finding.level, fg=colour, bold=True)}: {title}"
    yield f"  {style(', '.join(facts_of(finding)), dim=True)}"
    places = [finding.anchor]
    if not is_repeat and _where(finding.location) != _where(finding.anchor):
        places.append(finding.location)
    for place in places:
        yield f"  --> {_where(place)}:{place.column}"
        if isinstance(source := read(place.path), Source):
            yield from _indented(code_frame(source, place, colour))
    yield from _indented(_details(finding, is_repeat=is_repeat))


def _details(finding: Finding, *, is_repeat: bool) -> Iterator[str]:
    if is_repeat:
        yield f"The same defect as above, at {_where(finding.location)}."
    else:
        yield from wrapped(finding.explanation)
    if finding.also_at:
        yield from wrapped(f"Also at: {', '.join(map(_where, finding.also_at))}")
    if finding.reliability_reason:
        yield from wrapped(f"Reliability: {finding.reliability_reason}")
    if len(finding.trace) > 1:
        yield "Trace:"
        yield from (f"  {_step(step)}" for step in finding.trace)
    if finding.guard:
        yield f"Guard: {_step(finding.guard)}"
    if finding.remedy and not is_repeat:
        yield from wrapped(f"Remedy: {finding.remedy}")


def _route_changes(run: Run) -> Iterator[str]:
    for verb, titles in asdict(run.impact.routes).items() if run.impact else ():
        shown = titles if verb == "opened" else titles[:_MOST_ROUTES]
        yield from (f"{verb:<9}{one_line(title)}" for title in shown)
        if len(titles) > len(shown):
            yield f"{verb:<9}and {len(titles) - len(shown):,} more"


def _new_dismissals(run: Run) -> Iterator[str]:
    for dismissal in run.new_dismissals:
        yield f"{_where(dismissal.comment)}  {one_line(dismissal.defect_class)}: {one_line(dismissal.reason)}"
        if dismissal.new_flow:
            yield f"  This older comment now also covers the new flow at {_where(dismissal.new_flow)}."


def _section(heading: str, lines: Iterator[str]) -> Iterator[str]:
    if body := list(_indented(lines)):
        yield from (style(heading, bold=True), *body, "")


def _step(place: Place) -> str:
    return f"{_where(place)}  {one_line(place.note)}".rstrip()


def _where(place: Place) -> str:
    return one_line(where(place))


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
