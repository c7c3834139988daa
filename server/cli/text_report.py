"""A run as text for people: what was not seen, the findings by file, and a summary."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict

from click import style

from crossguard.resolver.source import Source, Unreadable
from crossguard.review.dismissals import KEYWORD
from crossguard.review.findings import Finding, Level, Origin, Place
from crossguard.review.report import Stage, Status
from crossguard.server.cli.code_frame import code_frame
from crossguard.server.cli.coverage_report import coverage_report
from crossguard.server.cli.run import ExitCode, Run
from crossguard.server.cli.terminal import one_line, wrapped
from crossguard.server.wording import cost, counted

Reader = Callable[[str], Source | Unreadable]

_COLOURS = {Level.ERROR: "red", Level.WARNING: "yellow", Level.INFORMATION: "blue", Level.HINT: "cyan"}
_NOUNS = {
    Level.ERROR: ("error", "errors"),
    Level.WARNING: ("warning", "warnings"),
    Level.INFORMATION: ("for information", "for information"),
    Level.HINT: ("hint", "hints"),
}
_EXAMPLES = 3
_MOST_ROUTES = 20
_HOW_TO_DISMISS = f"To accept a finding, put `// {KEYWORD} CLASS: reason` above its line."


def text_report(run: Run, read: Reader) -> Iterator[str]:
    """Styled lines, in which all text from elsewhere is printable. What matters most comes last."""
    yield from _section("Routes", _route_changes(run))
    yield from _section("Incomplete coverage", coverage_report(run))
    explained: set[str] = set()
    for file in run.files:
        if file.findings:
            yield style(one_line(file.path), bold=True, underline=True)
            yield ""
        for finding in sorted(file.findings, key=lambda each: not run.is_existing(each)):
            yield from _indented(_finding(run, finding, read, is_repeat=finding.id in explained))
            yield ""
            if finding.dismissal is None and not run.is_existing(finding):
                explained.add(finding.id)
    yield from _section("New dismissals", _new_dismissals(run))
    yield from _section(
        "Unused dismissals", (_step(each) for file in run.files for each in file.unused_dismissals)
    )
    yield from _summary(run)


def _finding(run: Run, finding: Finding, read: Reader, *, is_repeat: bool) -> Iterator[str]:
    title = style(one_line(finding.title), bold=True)
    if finding.dismissal is not None:
        yield f"{style('dismissed', dim=True)}: {title}"
        yield f"  {_where(finding.anchor)}  {one_line(finding.dismissal)}"
        return
    colour = _COLOURS[finding.level]
    if run.is_existing(finding):
        yield f"{style(f'{finding.level} (existing)', fg=colour)}: {title}"
        yield f"  {' -> '.join(dict.fromkeys(map(_where, (finding.anchor, finding.location))))}"
        return
    yield f"{style(finding.level, fg=colour, bold=True)}: {title}"
    yield f"  {style(', '.join(_facts(finding)), dim=True)}"
    places = [finding.anchor]
    if not is_repeat and _where(finding.location) != _where(finding.anchor):
        places.append(finding.location)
    for place in places:
        yield f"  --> {_where(place)}:{place.column}"
        if isinstance(source := read(place.path), Source):
            yield from _indented(code_frame(source, place, colour))
    yield from _indented(_details(finding, is_repeat=is_repeat))


def _facts(finding: Finding) -> Iterator[str]:
    yield finding.defect_class
    if finding.cwe:
        yield f"CWE-{finding.cwe}"
    yield f"{finding.severity} severity"
    yield finding.reliability
    if finding.origin is Origin.CHECK:
        yield "built-in check"
    else:
        yield f"model ({finding.rolls} of {finding.of} rolls)" if finding.of > 1 else "model"
    if finding.is_stale:
        yield "stale"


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


def _summary(run: Run) -> Iterator[str]:
    rows = {
        "Change": _change_summary(run),
        "Findings": _findings_summary(run),
        "Coverage": _coverage_summary(run),
        "Unchecked": _unchecked_summary(run),
        "Unseen": _unseen_summary(run),
        "Model": _model_summary(run),
    }
    notes = (*run.notes, _HOW_TO_DISMISS) if run.exit_code is ExitCode.BLOCKED else run.notes
    for name, text in (*rows.items(), *(("Note", note) for note in notes), ("Result", _verdict(run))):
        if text:
            yield f"{style(f'{name:<10}', bold=True)}{one_line(text)}"


def _change_summary(run: Run) -> str | None:
    if run.impact is None or run.base is None:
        return None
    affected, changed = len(run.impact.affected), counted(len(run.impact.changed), "changed file")
    base = run.base[:12] if run.base.isalnum() else run.base
    return f"{changed} and {counted(affected, 'affected entry point')}, against {base}"


def _findings_summary(run: Run) -> str:
    live = [finding for finding in run.findings if finding.dismissal is None]
    levels = Counter(finding.level for finding in live)
    text = ", ".join(counted(levels[level], *_NOUNS[level]) for level in Level if levels[level])
    if (defects := len({finding.id for finding in live})) < len(live):
        text += f" ({counted(defects, 'distinct defect')})"
    if existing := sum(map(run.is_existing, live)):
        text += f"; {existing:,} of them existing"
    dismissed = sum(finding.dismissal is not None for finding in run.findings)
    return (text or "none in what was reviewed") + (f"; {dismissed:,} dismissed" if dismissed else "")


def _coverage_summary(run: Run) -> str:
    statuses = Counter(file.status for file in run.files if not file.is_excluded)
    parts = [f"{statuses[status]:,} {status}" for status in reversed(Status) if statuses[status]]
    if excluded := [file.path for file in run.files if file.is_excluded]:
        parts.append(f"{len(excluded):,} excluded ({_examples(excluded)})")
    return counted(len(run.files), "file") + (f": {', '.join(parts)}" if parts else "")


def _unchecked_summary(run: Run) -> str | None:
    paths = [file.path for file in run.files if file.is_unchecked]
    kinds = ("test, script or generated file", "tests, scripts and generated files")
    return (
        f"{counted(len(paths), *kinds)} that the application does not load ({_examples(paths)})"
        if paths
        else None
    )


def _examples(paths: list[str]) -> str:
    return ", ".join(paths[:_EXAMPLES]) + (", ..." if len(paths) > _EXAMPLES else "")


def _unseen_summary(run: Run) -> str | None:
    items = {(item.path, item.symbol) for file in run.files for item in run.unseen(file)}
    return (
        f"{counted(len(items), 'item')}; `crossguard scope FILE` or --format json names all"
        if items
        else None
    )


def _model_summary(run: Run) -> str:
    if run.model is None:
        return "none: only the built-in checks ran"
    spending = run.spending
    reviewed = counted(sum(Stage.MODEL in file.stages for file in run.files), "file")
    text = (
        f"{run.model} reviewed {reviewed}: {counted(spending.requests, 'request')}, "
        f"{counted(spending.cache_hits, 'cache hit')}, {cost(spending.dollars, spending.tokens)}"
    )
    if kept := sum(file.kept_from_model is not None for file in run.files):
        text += f"; not sent: {kept:,} (tests, views, types and barrels)"
    return text


def _verdict(run: Run) -> str:
    if run.exit_code is ExitCode.BLOCKED:
        levels = Counter(finding.level for finding in run.findings if run.blocks(finding))
        return "blocked by " + " and ".join(
            counted(levels[level], *_NOUNS[level]) for level in Level if levels[level]
        )
    if run.exit_code is ExitCode.INCOMPLETE:
        return "blocked by incomplete coverage (--strict)"
    caveats = []
    if any(
        each.level is Level.ERROR and each.dismissal is None and not run.is_existing(each)
        for each in run.findings
    ):
        caveats.append("a model's errors block only with --block-on model")
    if any(file.is_incomplete for file in run.files):
        caveats.append("incomplete coverage blocks only with --strict")
    return "nothing blocks" + (f" ({'; '.join(caveats)})" if caveats else "")


def _section(heading: str, lines: Iterator[str]) -> Iterator[str]:
    if body := list(_indented(lines)):
        yield from (style(heading, bold=True), *body, "")


def _step(place: Place) -> str:
    return f"{_where(place)}  {one_line(place.note)}".rstrip()


def _where(place: Place) -> str:
    return f"{one_line(place.path)}:{place.line}"


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
