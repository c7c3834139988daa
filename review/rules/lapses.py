"""Findings for checks that have no effect."""

from crossguard.review.access.rows import Lapse, Row
from crossguard.review.findings import DefectClass, Finding, Reliability, Severity
from crossguard.review.flow.events import Fault
from crossguard.review.rules.code import Claim, Code

_WORDINGS = {
    Fault.NOT_AWAITED: (
        "The check {name} is not awaited",
        "The request goes on before the check has answered, and a promise counts as true.",
        "Await the call. For a filter, await all answers first and then filter by them.",
        696,
    ),
    Fault.IGNORED: (
        "The answer of the check {name} is ignored",
        "It answers true or false and refuses nobody itself, so the request goes on either way.",
        "Refuse the request if the answer is false.",
        252,
    ),
    Fault.NO_RETURN: (
        "A refusal in {symbol} does not stop the request",
        "The caller is sent an error, and the code after it runs all the same.",
        "Return after sending the refusal.",
        698,
    ),
    Fault.FAILS_OPEN: (
        "{symbol} lets the request through when its check throws",
        "A caller whose credential makes the check fail is handed on like one who passed it.",
        "Refuse the request in the catch block.",
        636,
    ),
    Fault.SKIPPED: (
        "{symbol} skips its comparison when a side of it is missing",
        "If the secret is not set, or the caller sends no signature, the request is accepted unchecked.",
        "Refuse the request unless both are present and match.",
        636,
    ),
    Fault.DEFAULT_SECRET: (
        "A signing secret in {symbol} falls back to a literal",
        "Wherever the setting is missing, anyone who has read the source can sign tokens of their own.",
        "Refuse to start without the setting.",
        798,
    ),
    Fault.UNVERIFIED_TOKEN: (
        "{symbol} trusts a token that it decodes and does not verify",
        "Anyone can write a token with the claims that they like.",
        "Verify the token's signature, and use the claims that the verification returns.",
        347,
    ),
}


def lapse_finding(code: Code, row: Row | None, lapse: Lapse) -> Finding:
    title, explanation, remedy, cwe = _WORDINGS[lapse.fault]
    title = title.format(name=code.callee(lapse.location), symbol=code.symbol(lapse.location))
    defect_class = DefectClass.AUTHZ if lapse.is_about_rights else DefectClass.AUTHN
    is_skipped = lapse.fault is Fault.SKIPPED
    is_inferred = lapse.fault is Fault.UNVERIFIED_TOKEN
    claim = Claim(
        DefectClass.WEBHOOK if is_skipped else defect_class,
        cwe,
        Severity.MEDIUM if is_skipped else Severity.HIGH,
        title,
        explanation,
        remedy,
        Reliability.UNVERIFIED if is_inferred else Reliability.CONFIRMED,
        "The token may have been verified before it arrives."
        if is_inferred
        else "The code shows it in full.",
    )
    guard = code.place(lapse.check, "the check that is affected") if lapse.check else None
    calls = lapse.calls[1:] if not lapse.is_shared else lapse.calls
    trace = code.calls(calls) or ([code.place(calls[0], "it is applied here")] if calls else [])
    # A faulty shared guard is one finding where it is applied, not one for each route behind it.
    target = (lapse.calls[0].path if lapse.calls else lapse.location.path) if lapse.is_shared else ""
    steps = [code.text(call) for call in calls[:1]]
    return code.finding(
        claim,
        None if lapse.is_shared else row,
        lapse.location,
        title,
        trace,
        flow=steps,
        guard=guard,
        target=target,
    )
