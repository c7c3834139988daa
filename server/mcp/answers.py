"""What the tools answer. An agent pays for each word, so lists are bounded and say what they leave out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from crossguard.resolver.source import Source, Unreadable
from crossguard.review.findings import Finding, Place, Standing
from crossguard.review.report import Status
from crossguard.review.scope.scope import Unseen
from crossguard.server.cli.run import Run
from crossguard.server.reviewed import Reviewed
from crossguard.server.wording import cost, counted

MOST_ROWS = 20
_LONGEST_CODE = 300

ReadCode = Callable[[str], Source | Unreadable | None]
"""Gives None for a file that must stay private."""


@dataclass(frozen=True)
class Row:
    id: str
    level: str
    defect_class: str
    title: str
    location: str
    reached_from: list[str]
    remedy: str


@dataclass(frozen=True)
class Review:
    summary: str
    findings: list[Row]
    not_fully_reviewed: list[str]
    new_dismissals: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Step:
    at: str
    note: str
    code: str


@dataclass(frozen=True)
class Explanation:
    title: str
    explanation: str
    remedy: str
    cwe: int | None
    severity: str
    reliability: str
    reliability_reason: str
    origin: str
    trace: list[Step]
    defect: Step
    guard: Step | None


@dataclass(frozen=True)
class DecidingCode:
    code: str
    unseen: list[str]


def open_findings(run: Run) -> dict[str, list[Finding]]:
    """By id, the most pressing first: those that are neither dismissed nor older than the change."""
    by_id: dict[str, list[Finding]] = {}
    for finding in sorted(run.findings, key=lambda row: row.level.rank):
        if finding.standing is Standing.OPEN:
            by_id.setdefault(finding.id, []).append(finding)
    return by_id


def review_of(run: Run) -> Review:
    by_id = open_findings(run)
    notes = list(run.notes)
    if len(by_id) > MOST_ROWS:
        notes.append(f"Only the first {MOST_ROWS} findings are listed. Review single files for the rest.")
    if run.spending.requests:
        notes.append(f"This cost the user {cost(run.spending.dollars, run.spending.tokens)}.")
    return Review(
        _summary(run, len(by_id)),
        [_row(rows) for rows in list(by_id.values())[:MOST_ROWS]],
        bounded(_gap(file) for file in run.files if file.status is not Status.COMPLETE),
        bounded(f"{at(new.comment)} {new.defect_class}: {new.reason}" for new in run.new_dismissals),
        notes,
    )


def explanation_of(finding: Finding, read: ReadCode) -> Explanation:
    def step(place: Place) -> Step:
        if not isinstance(source := read(place.path), Source):
            return Step(at(place), "Its code is withheld.", "")
        return Step(at(place), place.note, source.lines(place.line, place.end_line).strip()[:_LONGEST_CODE])

    return Explanation(
        finding.title,
        finding.explanation,
        finding.remedy,
        finding.cwe,
        finding.severity,
        finding.reliability,
        finding.reliability_reason,
        finding.origin,
        [step(place) for place in finding.trace],
        step(finding.location),
        step(finding.guard) if finding.guard else None,
    )


def unseen_of(items: Iterable[Unseen]) -> list[str]:
    return bounded(f"{item.symbol} ({item.path}): {item.reason}" for item in items)


def bounded(lines: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(lines))
    rest = len(distinct) - MOST_ROWS
    return distinct[:MOST_ROWS] + ([f"and {rest:,} more"] if rest > 0 else [])


def at(place: Place) -> str:
    return f"{place.path}:{place.line}"


def _summary(run: Run, shown: int) -> str:
    looked_at = sum(file.status is not Status.SKIPPED for file in run.files)
    who = f"The checks and {run.model}" if run.model else "The built-in checks, and no model,"
    found = counted(shown, "new finding" if run.impact else "finding")
    dismissed = len({finding.id for finding in run.findings if finding.dismissal is not None})
    older = len({finding.id for finding in run.findings if finding.is_old})
    aside = [f"{count:,} {words}" for count, words in ((dismissed, "dismissed"), (older, "older")) if count]
    rest = f" Not listed: {' and '.join(aside)}." if aside else ""
    return f"{who} looked at {counted(looked_at, 'file')}: {found}.{rest}"


def _row(rows: list[Finding]) -> Row:
    first = rows[0]
    calls = bounded(at(row.anchor) for row in rows if row.anchor.path != first.location.path)
    return Row(
        first.id, first.level, first.defect_class, first.title, at(first.location), calls, first.remedy
    )


def _gap(file: Reviewed) -> str:
    unseen = [f"Unseen: {', '.join(bounded(item.symbol for item in file.gaps))}."] if file.gaps else []
    return " ".join((f"{file.path} ({file.status}):", *file.problems[:3], *unseen))
