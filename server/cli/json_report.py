"""A run as JSON. Later releases may add fields, and must keep those that are here."""

from collections import Counter
from dataclasses import asdict

import msgspec

from crossguard.review.findings import Finding, Level, Place
from crossguard.review.report import Spending, Status
from crossguard.review.scope.scope import Unseen
from crossguard.server.cli.run import Run
from crossguard.server.reviewed import Reviewed

VERSION = 1


def json_report(run: Run) -> dict[str, object]:
    return {
        "version": VERSION,
        "files": [_file(file) for file in run.files],
        "findings": [_finding(run, finding) for finding in run.findings],
        "change": _change(run),
        "mended": [
            msgspec.to_builtins(mended.flow) | {"certain": mended.is_certain} for mended in run.mended
        ],
        "summary": _summary(run),
    }


def json_spending(spending: Spending) -> dict[str, object]:
    return asdict(spending) | {"dollars": round(spending.dollars, 6)}


def json_unseen(item: Unseen) -> dict[str, object]:
    return {
        "symbol": item.symbol,
        "path": item.path,
        "reason": item.reason,
        "direct": item.direct,
        "first_rank": item.is_deciding,
        "remedy": item.remedy,
    }


def _file(file: Reviewed) -> dict[str, object]:
    return {
        "path": file.path,
        "status": file.status,
        "stages": file.stages,
        "unseen": [json_unseen(item) for item in file.unseen],
        "problems": file.problems,
        "kept_from_model": file.kept_from_model,
        "unused_dismissals": [_place(place) for place in file.unused_dismissals],
    }


def _finding(run: Run, finding: Finding) -> dict[str, object]:
    return {
        "id": finding.id,
        "flow": finding.flow or None,
        "target": finding.target,
        "routes": finding.routes,
        "title": finding.title,
        "explanation": finding.explanation,
        "remedy": finding.remedy,
        "class": finding.defect_class,
        "cwe": finding.cwe,
        "severity": finding.severity,
        "reliability": finding.reliability,
        "reliability_reason": finding.reliability_reason,
        "level": finding.level,
        "origin": finding.origin,
        "rolls": finding.rolls,
        "of": finding.of,
        "symbol": finding.symbol,
        "guard": finding.guard and _place(finding.guard),
        "location": _place(finding.location),
        "also_at": [_place(place) for place in finding.also_at],
        "anchor": _place(finding.anchor),
        "trace": [_place(step) for step in finding.trace],
        "evidence": [
            _place(quote.place) | {"text": quote.text, "removed": quote.is_removed}
            for quote in finding.evidence
        ],
        "hinges_on": finding.hinges_on,
        "stale": finding.is_stale,
        "dismissal": finding.dismissal,
        "introduced": finding.is_introduced,
        "known": finding.is_known,
        "blocks": run.blocks(finding),
    }


def _place(place: Place) -> dict[str, object]:
    return asdict(place)


def _change(run: Run) -> dict[str, object] | None:
    if run.impact is None:
        return None
    reviewed = {file.path for file in run.files}
    return {
        "base": run.base,
        "routes": asdict(run.impact.routes),
        "changed": [path for path in run.impact.changed if path in reviewed],
        "affected": [path for path in run.impact.affected if path in reviewed],
        "new_dismissals": [
            {
                "path": dismissal.comment.path,
                "line": dismissal.comment.line,
                "class": dismissal.defect_class,
                "reason": dismissal.reason,
                "new_flow": dismissal.new_flow and _place(dismissal.new_flow),
            }
            for dismissal in run.new_dismissals
        ],
    }


def _summary(run: Run) -> dict[str, object]:
    levels = Counter(finding.level for finding in run.findings if finding.dismissal is None)
    statuses = Counter(file.status for file in run.files)
    return {
        "model": run.model,
        "levels": {level: levels[level] for level in Level},
        "statuses": {status: statuses[status] for status in Status},
        "spending": json_spending(run.spending),
        "notes": run.notes,
        "exit_code": run.exit_code,
    }
