"""The diagnostics of a file, and the record of which ones the editor has."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from lsprotocol import types as lsp

from crossguard.review.findings import Level, Place, Reliability
from crossguard.review.report import Status
from crossguard.review.scope.scope import UnseenReason
from crossguard.server.lsp.client import Client
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.marks import Gap, Mark, gaps_in, marks_in
from crossguard.server.lsp.prose import one_line
from crossguard.server.lsp.target import Target
from crossguard.server.wording import counted, some_of

SOURCE = "crossguard"

_SEVERITIES = {
    Level.ERROR: lsp.DiagnosticSeverity.Error,
    Level.WARNING: lsp.DiagnosticSeverity.Warning,
    Level.INFORMATION: lsp.DiagnosticSeverity.Information,
    Level.HINT: lsp.DiagnosticSeverity.Hint,
}
_CAUSES = {
    UnseenReason.OVER_BUDGET: "over the scope's budget",
    UnseenReason.UNRESOLVED: "unresolved",
    UnseenReason.NO_BODY: "declared without a body",
    UnseenReason.UNPARSED: "could not be parsed",
    UnseenReason.EXCLUDED: "excluded",
}
_MOST_NOTES_OF_A_CAUSE = 3
"""More in one file become a single note, which has the others as related information."""


class Publisher:
    """Sends a file's diagnostics only if they, or the file, have changed."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._sent: dict[Path, tuple[str, int | None, list[lsp.Diagnostic]]] = {}

    def publish(self, file: Path, folders: Iterable[Folder]) -> None:
        """Roots can be nested, so several may have something to say of one file."""
        holders = [
            (each, file.relative_to(each.root).as_posix())
            for each in folders
            if file.is_relative_to(each.root)
        ]
        holders.sort(key=lambda holder: holder[1] not in holder[0].buffers)
        diagnostics = [each for folder, path in holders for each in diagnostics_of(folder, path)]
        before, now = self._sent.pop(file, None), None
        if holders:
            folder, path = holders[0]
            buffer, target = folder.buffers.get(path), folder.targets.get(path)
            if diagnostics or (target and target.report):
                now = self._sent[file] = (
                    folder.uri_of(path),
                    buffer.version if buffer else None,
                    diagnostics,
                )
        if before and before[2] and (now is None or now[0] != before[0]):
            self._client.publish(before[0], None, [])
        if now and now != before:
            self._client.publish(*now)
        if diagnostics != (before[2] if before else []):
            self._client.refresh_findings()


def diagnostics_of(folder: Folder, path: str) -> list[lsp.Diagnostic]:
    diagnostics = [finding_diagnostic(folder, mark) for mark in marks_in(folder, path)]
    if target := folder.noted(path):
        notes = [gap_diagnostic(gap) for gap in gaps_in(folder, target)]
        notes += [_unfinished(folder, target, problem) for problem in _problems(folder, target)]
        diagnostics += _by_cause(folder.uri_of(path), notes)
        diagnostics += [_unused_dismissal(folder, target, place) for place in target.unused_dismissals]
    return diagnostics


def finding_diagnostic(folder: Folder, mark: Mark) -> lsp.Diagnostic:
    finding = mark.finding
    definition = f"https://cwe.mitre.org/data/definitions/{finding.cwe}.html"
    return lsp.Diagnostic(
        range=mark.range,
        message=one_line(_headline(folder, mark)),
        severity=_SEVERITIES[Level.HINT if finding.is_known else finding.level],
        code=finding.defect_class.value,
        code_description=lsp.CodeDescription(definition) if finding.cwe else None,
        source=SOURCE,
        related_information=_related(folder, mark) or None,
        data={"id": finding.id, "reliability": finding.reliability.value, "origin": finding.origin.value},
    )


def gap_diagnostic(gap: Gap) -> lsp.Diagnostic:
    first, symbols = gap.items[0], [item.symbol for item in gap.items]
    cause = "" if _CAUSES[first.reason] in first.remedy else f" ({_CAUSES[first.reason]})"
    message = f"Not seen: {some_of(symbols)}{cause}. {first.remedy}"
    return lsp.Diagnostic(
        gap.range, one_line(message), lsp.DiagnosticSeverity.Information, first.reason.value, source=SOURCE
    )


def _by_cause(uri: str, notes: Iterable[lsp.Diagnostic]) -> Iterator[lsp.Diagnostic]:
    """A message opens with its cause, as in "Not seen:" or "Not traced:", and the code tells the rest."""
    groups: dict[object, list[lsp.Diagnostic]] = {}
    for note in notes:
        groups.setdefault((note.code, note.message.partition(":")[0]), []).append(note)
    for group in groups.values():
        if len(group) <= _MOST_NOTES_OF_A_CAUSE:
            yield from group
            continue
        first, *others = sorted(group, key=lambda note: note.range.start)
        first.message += f" This file has {len(others):,} more like it."
        first.related_information = [
            lsp.DiagnosticRelatedInformation(lsp.Location(uri, note.range), note.message) for note in others
        ]
        yield first


def _headline(folder: Folder, mark: Mark) -> str:
    """It must stand alone: some editors show nothing else."""
    finding, sources = mark.finding, mark.target.sources
    parts = [finding.title.rstrip(". ")]
    if not mark.is_at_defect:
        parts.append(f"({folder.name(finding.location, sources)})")
    elif finding.anchor.path != finding.location.path:
        more = f" and {counted(len(mark.others), 'other')}" if mark.others else ""
        parts.append(f"(reached from {folder.name(finding.anchor, sources)}{more})")
    if finding.reliability is not Reliability.CONFIRMED:
        hinge = f": {', '.join(finding.hinges_on)} not seen" if finding.hinges_on else ""
        parts.append(f"[{finding.reliability}{hinge}]")
    if finding.is_old:
        parts.append(f"[known {finding.level}]" if finding.is_known else "[existing]")
    if finding.is_stale:
        parts.append("[stale]")
    return " ".join(parts)


def _related(folder: Folder, mark: Mark) -> list[lsp.DiagnosticRelatedInformation]:
    finding = mark.finding
    steps = [(place, place.note or "on the way", mark.target) for place in finding.trace]
    reaches_defect = (finding.location.path, finding.location.line) in {
        (p.path, p.line) for p in finding.trace
    }
    if not mark.is_at_defect and not reaches_defect:
        steps.append((finding.location, finding.location.note or "the defect", mark.target))
    steps += [(place, "the same defect", mark.target) for place in finding.also_at]
    if finding.guard:
        steps.append((finding.guard, f"the guard: {finding.guard.note}".removesuffix(": "), mark.target))
    steps += [(other.finding.anchor, "also reached from here", other.target) for other in mark.others]
    related = [
        lsp.DiagnosticRelatedInformation(folder.locate(place, target.sources), one_line(note))
        for place, note, target in steps
    ]
    here = lsp.Location(
        folder.uri_of((finding.location if mark.is_at_defect else finding.anchor).path), mark.range
    )
    return [each for each in related if each.location != here]


def _problems(folder: Folder, target: Target) -> tuple[str, ...]:
    """What did not finish. A halt is told in a message and in the lens, which a closed file lacks."""
    report, snapshot = target.report, target.snapshot
    if report is None or snapshot is None:
        return ()
    if report.status is Status.SKIPPED and (snapshot.is_private or report.is_left_alone):
        return ()
    failure = target.failure if target.path in folder.buffers else None
    told = failure.outcome.problems if failure and failure.is_halted else ()
    return tuple(problem for problem in report.problems if problem not in told)


def _unfinished(folder: Folder, target: Target, problem: str) -> lsp.Diagnostic:
    top = folder.locate(Place.start_of(target.path), {}).range
    return lsp.Diagnostic(
        top, one_line(problem), lsp.DiagnosticSeverity.Information, "incomplete", source=SOURCE
    )


def _unused_dismissal(folder: Folder, target: Target, place: Place) -> lsp.Diagnostic:
    return lsp.Diagnostic(
        range=folder.locate(place, target.sources).range,
        message=one_line(place.note),
        severity=lsp.DiagnosticSeverity.Information,
        code="unused-dismissal",
        source=SOURCE,
    )
