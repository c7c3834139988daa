"""A run as SARIF 2.1.0. A result stands in its target, and its code flow leads on to the defect."""

import hashlib
import os
import re
from collections.abc import Iterator
from importlib.metadata import version
from urllib.parse import quote

from crossguard.review.dismissals import KEYWORD
from crossguard.review.findings import DefectClass, Finding, Level, Place
from crossguard.review.pipeline import LEFT_ALONE
from crossguard.review.report import Status
from crossguard.server.cli.json_report import json_spending
from crossguard.server.cli.run import Reviewed, Run
from crossguard.server.cli.terminal import printable

Json = dict[str, object]

_LEVELS = {Level.ERROR: "error", Level.WARNING: "warning", Level.INFORMATION: "note", Level.HINT: "none"}
_RULES = {
    DefectClass.AUTHN: "Flaw in sessions, tokens, secrets or second factors",
    DefectClass.AUTHZ: "Missing authorization, or data exposed to the wrong caller",
    DefectClass.TENANT: "Access to another owner's rows",
    DefectClass.WEBHOOK: "Inbound call accepted without a valid signature or token",
    DefectClass.SQLI: "SQL injection",
    DefectClass.XSS: "Cross-site scripting",
    DefectClass.SSRF: "Server-side request forgery",
    DefectClass.RACE: "Check-then-act race or replay",
    DefectClass.PATH: "Path traversal",
    DefectClass.COMMAND: "Command or code injection",
    DefectClass.REDIRECT: "Open redirect",
    DefectClass.NOSQLI: "Injection into a database filter",
    DefectClass.POLLUTION: "Prototype pollution",
    DefectClass.TEMPLATE: "Template injection",
    DefectClass.DESERIALIZATION: "Deserialization of untrusted data",
    DefectClass.REDOS: "Regular expression of the caller's choice",
    DefectClass.OTHER: "Other security defect",
}


def sarif_report(run: Run) -> Json:
    rules = [
        {
            "id": name,
            "shortDescription": {"text": text},
            "fullDescription": {"text": f"{text}."},
            "help": {"text": f"To accept a finding, put `// {KEYWORD} {name}: <reason>` above its line."},
            "properties": {"tags": ["security"]},
        }
        for name, text in _RULES.items()
    ]
    invocation = {
        # GitHub rejects an upload that says false, with all its alerts. Notifications name what failed.
        "executionSuccessful": True,
        "exitCode": run.exit_code,
        "toolExecutionNotifications": list(_notifications(run)),
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [
            {
                "tool": {"driver": {"name": "Crossguard", "version": version("crossguard"), "rules": rules}},
                "columnKind": "unicodeCodePoints",
                "invocations": [invocation],
                "results": [_result(run, finding) for finding in run.findings],
                "properties": {"model": run.model, "spending": json_spending(run.spending)},
            }
        ],
    }


def _result(run: Run, finding: Finding) -> Json:
    title = finding.title if finding.title.endswith(".") else f"{finding.title}."
    words = (title, finding.explanation, finding.remedy, f"Reliability: {finding.reliability}.")
    further = ((place, "The same defect") for place in finding.also_at)
    result: Json = {
        "ruleId": finding.defect_class,
        "ruleIndex": list(_RULES).index(finding.defect_class),
        "level": _LEVELS[finding.level],
        "message": _message(" ".join(filter(None, (*words, finding.reliability_reason)))),
        "locations": [{"physicalLocation": _physical(finding.anchor)}],
        "relatedLocations": [
            {"id": number, "physicalLocation": _physical(place), "message": _message(role)}
            for number, (place, role) in enumerate(
                ((finding.location, "The defect"), (finding.guard, "The guard"), *further)
            )
            if place
        ],
        "partialFingerprints": {
            "crossguard/v1": _fingerprint(finding.id, finding.target),
            "crossguard/v2": _fingerprint(finding.id, finding.target, finding.flow),
        },
        "suppressions": []
        if finding.dismissal is None
        else [{"kind": "inSource", "justification": _inert(finding.dismissal)}],
        "properties": {
            "id": finding.id,
            "severity": finding.severity,
            "reliability": finding.reliability,
            "origin": finding.origin,
            "rolls": finding.rolls,
            "of": finding.of,
            "blocks": run.blocks(finding),
            "tags": [f"external/cwe/cwe-{finding.cwe}"] if finding.cwe else [],
        },
    }
    if finding.level is Level.HINT:
        result["kind"] = "review"
    if finding.trace:
        steps = [{"location": _step(place)} for place in finding.trace]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    if run.impact:
        result["baselineState"] = "unchanged" if run.is_existing(finding) else "new"
    return result


def _fingerprint(*parts: str) -> str:
    return hashlib.sha256(os.fsencode("".join(parts))).hexdigest()[:32]


def _notifications(run: Run) -> Iterator[Json]:
    for note in run.notes:
        yield {"level": "note", "message": _message(note)}
    for dismissal in run.new_dismissals:
        lead = "New flow under an older dismissal" if dismissal.new_flow else "New dismissal"
        text = f"{lead} of {dismissal.defect_class}: {dismissal.reason}"
        yield _notification("warning", text, _physical(dismissal.new_flow or dismissal.comment))
    for file in run.files:
        yield from _coverage(run, file)


def _coverage(run: Run, file: Reviewed) -> Iterator[Json]:
    whole = {"artifactLocation": _artifact(file.path)}
    level = "error" if file.status is Status.ERROR else "warning" if file.is_incomplete else "note"
    for problem in file.problems:
        yield _notification(level, problem, whole)
    if file.is_unchecked and LEFT_ALONE not in file.problems:
        yield _notification("note", LEFT_ALONE, whole)
    if file.kept_from_model:
        yield _notification("note", f"Not sent to the model: {file.kept_from_model}.", whole)
    for item in (gaps := file.gaps):
        text = f"Not seen: {item.symbol} in {item.path} ({item.reason}). {item.remedy}"
        yield _notification("warning", text, _physical(item.place) if item.place else whole)
    if deeper := [f"{item.symbol} ({item.reason})" for item in run.unseen(file) if item not in gaps]:
        yield _notification("note", f"Not seen, and not used directly: {', '.join(deeper)}.", whole)


def _notification(level: str, text: str, place: object) -> Json:
    return {"level": level, "message": _message(text), "locations": [{"physicalLocation": place}]}


def _step(place: Place) -> Json:
    return {"physicalLocation": _physical(place)} | ({"message": _message(place.note)} if place.note else {})


def _physical(place: Place) -> Json:
    region = {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }
    return {"artifactLocation": _artifact(place.path), "region": region}


def _artifact(path: str) -> Json:
    return {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}


def _message(text: str) -> Json:
    """Braces would be placeholders."""
    return {"text": _inert(text).replace("{", "{{").replace("}", "}}")}


def _inert(text: str) -> str:
    """Even plain text can hold a link in SARIF, as `[words](address)`."""
    return re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text))
