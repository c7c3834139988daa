"""A run as SARIF 2.1.0. A result stands at a call or an edit, and its code flow leads on to the defect."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from urllib.parse import quote

from crossguard.review.findings import Finding, Level, Place
from crossguard.review.pipeline import LEFT_ALONE
from crossguard.review.report import Status
from crossguard.server.cli.json_report import json_spending
from crossguard.server.cli.run import Run
from crossguard.server.cli.sarif_rules import SARIF_LEVELS, rule_id, rules_for
from crossguard.server.cli.summary import where
from crossguard.server.cli.terminal import printable
from crossguard.server.reviewed import Reviewed

Json = dict[str, object]


def sarif_report(run: Run, shown_at: Callable[[Finding], Place]) -> Json:
    rules = rules_for(list(run.findings))
    results: list[Json] = []
    dismissed: list[Json] = []
    for finding in run.findings:
        result = _result(run, finding, shown_at(finding), list(rules))
        # GitHub ignores `suppressions`, and closes an alert only once its result is gone.
        (results if finding.dismissal is None else dismissed).append(result)
    driver = {"name": "Crossguard", "version": version("crossguard"), "rules": list(rules.values())}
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
                "tool": {"driver": driver},
                "columnKind": "unicodeCodePoints",
                "invocations": [invocation],
                "results": results,
                "properties": {
                    "model": run.model,
                    "spending": json_spending(run.spending),
                    "dismissed": dismissed,
                },
            }
        ],
    }


def _result(run: Run, finding: Finding, shown_at: Place, rules: Sequence[str]) -> Json:
    title = finding.title if finding.title.endswith(".") else f"{finding.title}."
    words = (finding.explanation, finding.remedy, f"Reliability: {finding.reliability}.")
    related = list(enumerate(_related(finding, shown_at), 1))
    # GitHub shows a related location only if the message links to it.
    links = (f"{role}: [{_plain(where(place))}]({number})." for number, (place, role) in related)
    text = (_plain(title), *links, *map(_plain, (*words, finding.reliability_reason)))
    rule = rule_id(finding.defect_class, finding.level)
    result: Json = {
        "ruleId": rule,
        "ruleIndex": rules.index(rule),
        "level": SARIF_LEVELS[finding.level],
        "message": {"text": " ".join(filter(None, text))},
        "locations": [{"physicalLocation": _physical(shown_at)}],
        "relatedLocations": [
            {"id": number, "physicalLocation": _physical(place), "message": _message(role)}
            for number, (place, role) in related
        ],
        "partialFingerprints": {
            "crossguard/v1": _fingerprint(finding.id, finding.target),
            "crossguard/v2": _fingerprint(finding.id, finding.target, finding.flow),
            # The only one that GitHub reads.
            "primaryLocationLineHash": f"{_fingerprint(finding.id, finding.target, finding.flow)[:16]}:1",
        },
        "suppressions": []
        if finding.dismissal is None
        else [{"kind": "inSource", "justification": _inert(finding.dismissal)}],
        "properties": {
            "id": finding.id,
            "class": finding.defect_class,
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
    if run.impact or finding.is_known:
        result["baselineState"] = "new" if finding.is_introduced and not finding.is_known else "unchanged"
    return result


def _related(finding: Finding, shown_at: Place) -> Iterator[tuple[Place, str]]:
    yield finding.location, "The defect"
    if finding.guard:
        yield finding.guard, "The guard"
    yield from ((place, "The same defect") for place in finding.also_at)
    if finding.anchor not in (shown_at, finding.location):
        yield finding.anchor, "The call"


def _fingerprint(*parts: str) -> str:
    return hashlib.sha256(os.fsencode("".join(parts))).hexdigest()[:32]


def _notifications(run: Run) -> Iterator[Json]:
    for note in run.notes:
        yield {"level": "note", "message": _message(note)}
    for dismissal in run.new_dismissals:
        text = f"{dismissal.title}: {dismissal.reason}"
        yield _notification("warning", text, _physical(dismissal.new_flow or dismissal.comment))
    for mended in run.mended_lines:
        yield {"level": "note", "message": _message(f"Mended: {mended}")}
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
    return {"text": _plain(text)}


def _plain(text: str) -> str:
    """Braces would be placeholders."""
    return _inert(text).replace("{", "{{").replace("}", "}}")


def _inert(text: str) -> str:
    """Even plain text can hold a link in SARIF, as `[words](address)`."""
    return re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text))
