"""SARIF's rules. GitHub reads an alert's severity and CWEs from its rule, and never from the result."""

from collections.abc import Collection

from crossguard.review.dismissals import KEYWORD
from crossguard.review.findings import DefectClass, Finding, Level

SARIF_LEVELS = {Level.ERROR: "error", Level.WARNING: "warning", Level.INFORMATION: "note", Level.HINT: "none"}

_CLASSES = {
    DefectClass.AUTHN: ("Flaw in sessions, tokens, secrets or second factors", 287),
    DefectClass.AUTHZ: ("Missing authorization, or data exposed to the wrong caller", 862),
    DefectClass.TENANT: ("Access to another owner's rows", 639),
    DefectClass.WEBHOOK: ("Inbound call accepted without a valid signature or token", 345),
    DefectClass.SQLI: ("SQL injection", 89),
    DefectClass.XSS: ("Cross-site scripting", 79),
    DefectClass.SSRF: ("Server-side request forgery", 918),
    DefectClass.RACE: ("Check-then-act race or replay", 367),
    DefectClass.PATH: ("Path traversal", 22),
    DefectClass.COMMAND: ("Command or code injection", 78),
    DefectClass.REDIRECT: ("Open redirect", 601),
    DefectClass.NOSQLI: ("Injection into a database filter", 943),
    DefectClass.POLLUTION: ("Prototype pollution", 1321),
    DefectClass.TEMPLATE: ("Template injection", 1336),
    DefectClass.DESERIALIZATION: ("Deserialization of untrusted data", 502),
    DefectClass.REDOS: ("Regular expression of the caller's choice", 1333),
    DefectClass.OTHER: ("Other security defect", 693),
}
_RUNS_CODE = {DefectClass.SQLI, DefectClass.COMMAND, DefectClass.TEMPLATE, DefectClass.DESERIALIZATION}
# By default GitHub fails a pull request from 7.0 up. As on the command line, only an Error gets there.
_SCORES = {Level.ERROR: "8.0", Level.WARNING: "5.5", Level.INFORMATION: "3.0", Level.HINT: "1.0"}
_CRITICAL = "9.5"
_MOST_CWES = 9
"""GitHub keeps ten tags."""


def rule_id(defect_class: DefectClass, level: Level) -> str:
    return defect_class.value if level is Level.ERROR else f"{defect_class}/{level}"


def rules_for(findings: Collection[Finding]) -> dict[str, dict[str, object]]:
    """By id: one for the Errors of each class, and one for each lower level that a finding has."""
    lower = sorted({(finding.defect_class, finding.level) for finding in findings})
    kinds = dict.fromkeys((*((name, Level.ERROR) for name in DefectClass), *lower))
    return {rule_id(name, level): _rule(name, level, findings) for name, level in kinds}


def _rule(name: DefectClass, level: Level, findings: Collection[Finding]) -> dict[str, object]:
    text, usual = _CLASSES[name]
    own = [finding for finding in findings if (finding.defect_class, finding.level) == (name, level)]
    cwes = dict.fromkeys((usual, *sorted(finding.cwe for finding in own if finding.cwe)))
    return {
        "id": rule_id(name, level),
        "shortDescription": {"text": text},
        "fullDescription": {"text": f"{text}."},
        "help": {"text": f"To accept a finding, put `// {KEYWORD} {name}: <reason>` above its line."},
        "defaultConfiguration": {"level": SARIF_LEVELS[level]},
        "properties": {
            "tags": ["security", *(f"external/cwe/cwe-{cwe:03}" for cwe in list(cwes)[:_MOST_CWES])],
            "security-severity": _CRITICAL if level is Level.ERROR and name in _RUNS_CODE else _SCORES[level],
        },
    }
