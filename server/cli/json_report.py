"""A run as JSON. Later releases may add fields, and must keep those that are here."""

from crossguard.review.findings import Finding, Place
from crossguard.review.report import FileReport

VERSION = 1


def json_report(reports: list[FileReport]) -> dict[str, object]:
    return {
        "version": VERSION,
        "files": [_file(report) for report in reports],
        "findings": [_finding(finding) for report in reports for finding in report.findings],
    }


def _file(report: FileReport) -> dict[str, object]:
    return {
        "path": report.path,
        "status": report.status,
        "stages": report.stages,
        "unseen": [
            {"symbol": item.symbol, "path": item.path, "reason": item.reason, "direct": item.direct}
            for item in report.unseen
        ],
        "problems": report.problems,
    }


def _finding(finding: Finding) -> dict[str, object]:
    return {
        "id": finding.id,
        "target": finding.target,
        "title": finding.title,
        "explanation": finding.explanation,
        "class": finding.defect_class,
        "cwe": finding.cwe,
        "severity": finding.severity,
        "reliability": finding.reliability,
        "level": finding.level,
        "origin": finding.origin,
        "rolls": finding.rolls,
        "of": finding.of,
        "guard": finding.guard and _place(finding.guard),
        "location": _place(finding.location),
        "trace": [_place(step) for step in finding.trace],
    }


def _place(place: Place) -> dict[str, object]:
    return {"path": place.path, "line": place.line, "note": place.note}
