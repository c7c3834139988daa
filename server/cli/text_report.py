"""A run as text for people: the findings by file, what was not seen, and a summary."""

import shutil
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from click import style

from crossguard.resolver.source import Source, Unreadable
from crossguard.review.findings import Finding, Level, Origin, Place
from crossguard.review.report import Stage, Status
from crossguard.server.cli.code_frame import code_frame
from crossguard.server.cli.run import ExitCode, Reviewed, Run
from crossguard.server.cli.terminal import cost, counted, one_line

Reader = Callable[[str], Source | Unreadable]

_COLOURS = {Level.ERROR: "red", Level.WARNING: "yellow", Level.INFORMATION: "blue", Level.HINT: "cyan"}
_NOUNS = {
    Level.ERROR: ("error", "errors"),
    Level.WARNING: ("warning", "warnings"),
    Level.INFORMATION: ("for information", "for information"),
    Level.HINT: ("hint", "hints"),
}
_EXAMPLES = 3


def text_report(run: Run, read: Reader) -> Iterator[str]:
    """Styled lines, in which all text from elsewhere is printable."""
    explained: set[str] = set()
    for file in run.files:
        if file.findings:
            yield style(one_line(file.path), bold=True, underline=True)
            yield ""
        for finding in file.findings:
            yield from _indented(_finding(run, finding, read, is_repeat=finding.id in explained))
            yield ""
            if finding.dismissal is None:
                explained.add(finding.id)
    yield from _section("Incomplete coverage", _coverage(run))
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
    label = f"{finding.level} (existing)" if run.is_existing(finding) else finding.level
    yield f"{style(label, fg=colour, bold=True)}: {title}"
    yield f"  {style(', '.join(_facts(finding)), dim=True)}"
    places = [finding.anchor]
    if not is_repeat and (finding.location.path, finding.location.line) != (
        finding.anchor.path,
        finding.anchor.line,
    ):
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
        yield from _wrapped(finding.explanation)
    if finding.reliability_reason:
        yield from _wrapped(f"Reliability: {finding.reliability_reason}")
    if finding.trace:
        yield "Trace:"
        yield from (f"  {_step(step)}" for step in finding.trace)
    if finding.guard:
        yield f"Guard: {_step(finding.guard)}"
    if finding.remedy and not is_repeat:
        yield from _wrapped(f"Remedy: {finding.remedy}")


def _coverage(run: Run) -> Iterator[str]:
    """A problem that many files share, such as a server that is down, is told once."""
    incomplete = [file for file in run.files if file.is_incomplete]
    sharing: defaultdict[str, list[str]] = defaultdict(list)
    for file in incomplete:
        for problem in dict.fromkeys(file.problems):
            sharing[problem].append(f"{one_line(file.path)} ({file.status})")
    for problem, paths in sharing.items():
        yield from _wrapped(problem)
        yield from _indented(iter(paths))
    for file in incomplete:
        yield from _unseen(file)


def _unseen(file: Reviewed) -> Iterator[str]:
    hinges = {symbol for finding in file.findings for symbol in finding.hinges_on}
    groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for item in file.unseen:
        if item.direct or item.symbol in hinges:
            hinges.discard(item.symbol)
            groups[item.reason, item.remedy].append(f"{item.symbol} ({item.path})")
    if groups or hinges:
        yield f"{one_line(file.path)} ({file.status})"
    for (reason, remedy), names in groups.items():
        yield from _indented(_wrapped(f"{reason}: {', '.join(dict.fromkeys(names))}. {remedy}"))
    if hinges:
        yield from _indented(_wrapped(f"a finding hinges on {', '.join(sorted(hinges))}."))


def _new_dismissals(run: Run) -> Iterator[str]:
    for each in run.impact.new_dismissals if run.impact else ():
        yield f"{_where(each.place)}  {one_line(each.name)}: {one_line(each.reason)}"


def _summary(run: Run) -> Iterator[str]:
    rows = {
        "Change": _change_summary(run),
        "Findings": _findings_summary(run),
        "Coverage": _coverage_summary(run),
        "Unseen": _unseen_summary(run),
        "Model": _model_summary(run),
    }
    for name, text in (*rows.items(), *(("Note", note) for note in run.notes), ("Result", _verdict(run))):
        if text:
            yield f"{style(f'{name:<10}', bold=True)}{one_line(text)}"


def _change_summary(run: Run) -> str | None:
    if run.impact is None or run.base is None:
        return None
    affected = len({file.path for file in run.files}.intersection(run.impact.affected))
    changed = counted(len(run.files) - affected, "changed file")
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
        more = ", ..." if len(excluded) > _EXAMPLES else ""
        parts.append(f"{len(excluded):,} excluded ({', '.join(excluded[:_EXAMPLES])}{more})")
    text = counted(len(run.files), "file") + (f": {', '.join(parts)}" if parts else "")
    if unchecked := sum(file.is_unchecked for file in run.files):
        text += f"; the checks passed over {unchecked:,} as tests, scripts or generated code"
    return text


def _unseen_summary(run: Run) -> str | None:
    deeper = {(item.path, item.symbol) for file in run.files for item in file.unseen if not item.direct}
    return (
        f"{counted(len(deeper), 'item')} used only indirectly; `crossguard scope FILE` names them"
        if deeper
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
        text += f"; not sent: {counted(kept, 'test or view', 'tests and views')}"
    return text


def _verdict(run: Run) -> str:
    if run.exit_code is ExitCode.BLOCKED:
        return f"blocked by {counted(sum(map(run.blocks, run.findings)), 'error')}"
    if run.exit_code is ExitCode.INCOMPLETE:
        return "blocked by incomplete coverage (--strict)"
    if any(
        each.level is Level.ERROR and each.dismissal is None and not run.is_existing(each)
        for each in run.findings
    ):
        return "nothing blocks" + (
            "" if run.blocks_on_model else " (a model's errors do only with --block-on model)"
        )
    return "nothing blocks"


def _section(heading: str, lines: Iterator[str]) -> Iterator[str]:
    if body := list(_indented(lines)):
        yield from (style(heading, bold=True), *body, "")


def _step(place: Place) -> str:
    return f"{_where(place)}  {one_line(place.note)}".rstrip()


def _where(place: Place) -> str:
    return f"{one_line(place.path)}:{place.line}"


def _wrapped(text: str) -> Iterator[str]:
    width = max(min(shutil.get_terminal_size((110, 0)).columns, 110) - 6, 40)
    plain = one_line(" ".join(text.split()))
    return iter(textwrap.wrap(plain, width, break_long_words=False, break_on_hyphens=False))


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
