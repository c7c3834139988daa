"""The words that every report for people shares. They are plain text, which each format must escape."""

from collections import Counter
from collections.abc import Iterator

from crossguard.review.dismissals import KEYWORD
from crossguard.review.findings import Finding, Level, Origin, Place, Standing
from crossguard.review.report import Stage, Status
from crossguard.server.cli.run import ExitCode, Run
from crossguard.server.wording import by_level, cost, counted

_EXAMPLES = 3
_HOW_TO_DISMISS = f"To accept a finding, put `// {KEYWORD} CLASS: reason` above its line."


def summary_rows(run: Run) -> list[tuple[str, str]]:
    rows = {
        "Change": _change_summary(run),
        "Findings": _findings_summary(run),
        "Coverage": _coverage_summary(run),
        "Unchecked": _unchecked_summary(run),
        "Unseen": _unseen_summary(run),
        "Model": _model_summary(run),
    }
    notes = (*run.notes, _HOW_TO_DISMISS) if run.exit_code is ExitCode.BLOCKED else run.notes
    return [(name, text) for name, text in (*rows.items(), *(("Note", note) for note in notes)) if text]


def where(place: Place) -> str:
    return f"{place.path}:{place.line}"


def facts_of(finding: Finding) -> Iterator[str]:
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


def _change_summary(run: Run) -> str | None:
    if run.impact is None or run.base is None:
        return None
    affected, changed = len(run.impact.affected), counted(len(run.impact.changed), "changed file")
    base = run.base[:12] if run.base.isalnum() else run.base
    return f"{changed} and {counted(affected, 'affected entry point')}, against {base}"


def _findings_summary(run: Run) -> str:
    live = [finding for finding in run.findings if finding.dismissal is None]
    text = by_level(finding.level for finding in live)
    if (defects := len({finding.id for finding in live})) < len(live):
        text += f" ({counted(defects, 'distinct defect')})"
    for standing in (Standing.EXISTING, Standing.KNOWN):
        if count := sum(finding.standing is standing for finding in live):
            text += f"; {count:,} of them {standing}"
    dismissed = sum(finding.dismissal is not None for finding in run.findings)
    aside = {
        "dismissed": dismissed,
        "mended": len({str(mended) for mended in run.mended if mended.is_certain}),
    }
    counts = (f"{count:,} {word}" for word, count in aside.items() if count)
    return "; ".join((text or "none in what was reviewed", *counts))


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


def verdict(run: Run) -> str:
    if run.exit_code is ExitCode.BLOCKED:
        return f"blocked by {by_level((row.level for row in run.findings if run.blocks(row)), ' and ')}"
    if run.exit_code is ExitCode.INCOMPLETE:
        return "blocked by incomplete coverage (--strict)"
    caveats = []
    if any(row.level is Level.ERROR and row.standing is Standing.OPEN for row in run.findings):
        caveats.append("a model's errors block only with --block-on model")
    if any(file.is_incomplete for file in run.files):
        caveats.append("incomplete coverage blocks only with --strict")
    return "nothing blocks" + (f" ({'; '.join(caveats)})" if caveats else "")
