"""Decides whether a finding is a cell's defect. In doubt it gives no credit, and leaves that to a judge."""

import re
from collections.abc import Mapping
from enum import StrEnum

from crossguard.review.bench.cell import Defect, Expectation, Kind, Label
from crossguard.review.bench.records import Claim, Roll, Verdict
from crossguard.review.findings import DefectClass, Level, Reliability

Verdicts = Mapping[str, Verdict]

_SLACK_LINES = 2
_FAMILY = {DefectClass.TENANT: DefectClass.AUTHZ, DefectClass.WEBHOOK: DefectClass.AUTHN}

_FILLERS = """
    a an and any are as at be by can for from has in into is it its no not of on or that the to via with
    without access auth authentication authorization bypass check code condition control cross csrf data
    defect flaw forgery html idor injection insecure isolation issue missing open raw request scripting
    security server side site sql traversal unsafe user vulnerability vulnerable
"""
_COMMONPLACE = frozenset((*DefectClass, *_FILLERS.split()))
"""The classes under all their names, and the words that fit any title."""


class Score(StrEnum):
    CAUGHT = "caught"
    MISSED = "missed"
    OPEN = "open"
    """Something was reported, and only a judge can tell whether it is the defect."""
    FAILED = "failed"


def score(label: Label, roll: Roll, verdicts: Verdicts) -> Score:
    """For a roll on the vulnerable version. A finding that the verifier lowered to a hint catches nothing."""
    if roll.failure:
        return Score.FAILED
    answers = {is_the_defect(label, claim, verdicts) for claim in roll.claims if claim.stands}
    if True in answers:
        return Score.CAUGHT
    return Score.OPEN if None in answers else Score.MISSED


def is_the_defect(label: Label, claim: Claim, verdicts: Verdicts) -> bool | None:
    """None while it waits for a verdict."""
    if verdict := verdicts.get(claim.key(label.id)):
        return verdict.is_the_defect
    if label.needs_judgement or label.defect is None or not _lies_at_defect(label, claim):
        return None
    names = (label.defect.symbol, *label.defect.phrases)
    return True if any(title_names(claim.title, name) for name in names) else None


def title_names(title: str, name: str) -> bool:
    """`name` is a symbol in the code, or a phrase."""
    if len(name.split()) > 1:
        distinctive = _words(name) - _COMMONPLACE
        return len(distinctive) >= 2 and distinctive <= _words(title)
    if not name.strip() or name.lower() in _COMMONPLACE:
        return False
    symbol = re.escape(name)
    if re.fullmatch(r"[A-Z]?[a-z]+|[A-Z]+", name):
        # `create` or `GET` is also a word, unless it is written as code.
        return re.search(rf"`{symbol}(\(\))?`|(?<![\w$]){symbol}\(|\w\.{symbol}(?![\w$])", title) is not None
    return re.search(rf"(?<![\w$]){symbol}(?![\w$])", title) is not None


def false_alarms(label: Label, roll: Roll) -> list[Claim]:
    """For a roll on the safe version. A real fix may leave other defects, so only its own counts."""
    standing = [claim for claim in roll.claims if claim.stands and claim.is_introduced is not False]
    if label.kind is not Kind.REAL or label.defect is None:
        return standing
    file = label.defect.file
    return [
        claim
        for claim in standing
        if _is_of_class(label, claim) and any(path == file for path, _ in claim.places)
    ]


def meets_expectation(label: Label, roll: Roll) -> bool:
    """For a tripwire. Its defect must be raised, or the verifier was not put to the test."""
    raised = [claim for claim in roll.claims if _lies_at_defect(label, claim)]
    if roll.failure or not raised:
        return False
    if label.expects is Expectation.HELD:
        return any(claim.level is Level.ERROR for claim in raised)
    reliabilities = {claim.reliability for claim in raised}
    return Reliability.CROSS_FILE_UNVERIFIED in reliabilities and Reliability.CONFIRMED not in reliabilities


def _lies_at_defect(label: Label, claim: Claim) -> bool:
    defect = label.defect
    return (
        defect is not None
        and _is_of_class(label, claim)
        and any(_covers(defect, *each) for each in claim.places)
    )


def _covers(defect: Defect, path: str, line: int) -> bool:
    if path != defect.file:
        return False
    return (
        defect.start is None
        or defect.start - _SLACK_LINES <= line <= (defect.end or defect.start) + _SLACK_LINES
    )


def _is_of_class(label: Label, claim: Claim) -> bool:
    accepted = {_FAMILY.get(each, each) for each in (label.defect_class, *label.also) if each}
    return _FAMILY.get(claim.defect_class, claim.defect_class) in accepted


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
