"""A run as Markdown, for a pull request's comment or a job's summary. What matters most comes first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import accumulate

from crossguard.resolver.source import Source
from crossguard.review.findings import Finding, Place, Standing
from crossguard.server.cli.code_frame import frame_lines
from crossguard.server.cli.run import Run
from crossguard.server.cli.summary import facts_of, summary_rows, verdict, where
from crossguard.server.cli.terminal import one_line
from crossguard.server.markdown import code_block, code_span, inline
from crossguard.server.reviewed import shortfalls_by_cause

Reader = Callable[[str], Source | None]

# In characters. With all nine lists full, the report still fits the 65,536 of a comment on GitHub.
_ROOM_FOR_FINDINGS = 28_000
_ROOM_FOR_A_LIST = 3_500
_FILES_OF_A_CAUSE = 5


def markdown_report(run: Run, read: Reader) -> str:
    by_standing: dict[Standing, dict[str, list[Finding]]] = {standing: {} for standing in Standing}
    for finding in sorted(run.findings, key=lambda row: row.urgency):
        by_standing[finding.standing].setdefault(finding.id, []).append(finding)
    pressing = list(by_standing.pop(Standing.OPEN).values())
    blocks = [
        f"## Crossguard: {_text(verdict(run))}",
        f"### {'Introduced by this change' if run.impact else 'Findings'} ({len(pressing):,})",
        *(_in_full(pressing, read) if pressing else ["None in what was reviewed."]),
        *_section("Routes", list(_route_changes(run))),
        *_section("New dismissals", list(_new_dismissals(run))),
        *_section("Mended", list(map(_text, run.mended_lines))),
    ]
    for standing, defects in by_standing.items():
        blocks += _folded(f"{standing.capitalize()} findings", list(map(_brief, defects.values())))
    blocks += _folded("Incomplete coverage", list(_coverage(run)))
    summary = [f"**{name}:** {_text(text)}" for name, text in summary_rows(run)]
    return "\n\n".join((*blocks, "### Summary", _listed(summary)))


def _in_full(defects: Sequence[list[Finding]], read: Reader) -> Iterator[str]:
    """As many as there is room for, and the rest in a line each."""
    room = _ROOM_FOR_FINDINGS
    for done, rows in enumerate(defects):
        text = "\n\n".join(_defect(rows, read))
        if (room := room - len(text) - 2) < 0:
            yield "#### Further findings"
            yield _listed(list(map(_brief, defects[done:])))
            return
        yield text


def _defect(rows: Sequence[Finding], read: Reader) -> Iterator[str]:
    finding = rows[0]
    yield f"#### {finding.level.capitalize()}: {_text(finding.title)}"
    yield f"{_place(finding.location)}: {_text(', '.join(facts_of(finding)))}"
    if source := read(finding.location.path):
        yield code_block("\n".join(line.text for line in frame_lines(source, finding.location)))
    yield " ".join(_text(words) for words in (finding.explanation, finding.remedy) if words)
    lists = {
        "Routes": [_code(title) for row in rows for title in row.routes],
        "Reached from": [_place(row.anchor) for row in rows if row.anchor.path != row.location.path],
        "Also at": [_place(place) for row in rows for place in row.also_at],
        "Guard": [_step(finding.guard, read)] if finding.guard else [],
        "Reliability": [_text(finding.reliability_reason)] if finding.reliability_reason else [],
    }
    if items := [f"{name}: {', '.join(dict.fromkeys(parts))}" for name, parts in lists.items() if parts]:
        yield _listed(items)
    if len(finding.trace) > 1:
        steps = "\n".join(f"{number}. {_step(step, read)}" for number, step in enumerate(finding.trace, 1))
        yield _details("Trace", steps)


def _brief(rows: Sequence[Finding]) -> str:
    finding = rows[0]
    reason = f": {_text(finding.dismissal)}" if finding.dismissal else ""
    return f"{finding.level.capitalize()}: {_text(finding.title)} ({_place(finding.location)}){reason}"


def _route_changes(run: Run) -> Iterator[str]:
    changes = asdict(run.impact.routes) if run.impact else {}
    for verb in sorted(changes, key=lambda verb: verb != "opened"):
        yield from (f"**{verb.capitalize()}:** {_code(title)}" for title in changes[verb])


def _new_dismissals(run: Run) -> Iterator[str]:
    for new in run.new_dismissals:
        yield f"{_place(new.new_flow or new.comment)} {_text(new.title)}: {_text(new.reason)}"


def _coverage(run: Run) -> Iterator[str]:
    for cause, shortfalls in shortfalls_by_cause(run.files).items():
        named = ", ".join(_code(str(shortfall)) for shortfall in shortfalls[:_FILES_OF_A_CAUSE])
        rest = len(shortfalls) - _FILES_OF_A_CAUSE
        yield f"{_text(cause)} In {named}" + (f" and {rest:,} more" if rest > 0 else "")


def _section(heading: str, items: Sequence[str]) -> list[str]:
    return [f"### {heading} ({len(items):,})", _listed(items)] if items else []


def _folded(heading: str, items: Sequence[str]) -> list[str]:
    return [_details(f"{heading} ({len(items):,})", _listed(items))] if items else []


def _details(heading: str, body: str) -> str:
    return f"<details><summary>{heading}</summary>\n\n{body}\n\n</details>"


def _listed(items: Sequence[str]) -> str:
    fitting = sum(size <= _ROOM_FOR_A_LIST for size in accumulate(len(item) + 3 for item in items))
    lines: Iterable[str] = items[:fitting]
    if rest := len(items) - fitting:
        lines = (*lines, f"and {rest:,} more, which the other formats list")
    return "\n".join(f"- {line}" for line in lines)


def _step(place: Place, read: Reader) -> str:
    """A note may quote its code."""
    return f"{_place(place)} {_text(place.note) if read(place.path) else ''}".rstrip()


def _place(place: Place) -> str:
    return _code(where(place))


def _code(text: str) -> str:
    return code_span(one_line(text))


def _text(text: str) -> str:
    return inline(one_line(" ".join(text.split())))
