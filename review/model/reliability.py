"""The table that turns a verdict into a reliability. It sets nothing else that the reviewer claimed."""

from dataclasses import dataclass, replace

from crossguard.review.findings import Finding, Quote, Reliability
from crossguard.review.model.material import Material
from crossguard.review.model.replies import Basis, Ruling, Verdict
from crossguard.review.scope.scope import Unseen
from crossguard.review.scope.way import identify, lies_on_way

SHORTEST_QUOTE = 10
"""Characters of code, white space aside."""
_MOST_QUOTES = 12


@dataclass(frozen=True)
class Judgement:
    finding: Finding
    wanted: tuple[Unseen, ...] = ()
    """The code that the verifier named and that a second look can add."""


def judge(finding: Finding, verdict: Verdict, material: Material) -> Judgement:
    quotes = _valid_quotes(finding, verdict, material)
    said = " ".join(verdict.explanation.split())[:600]

    def rated(reliability: Reliability, reason: str, hinges_on: tuple[str, ...] = ()) -> Finding:
        return replace(
            finding,
            reliability=reliability,
            reliability_reason=reason.strip(),
            evidence=tuple(dict.fromkeys((*quotes, *finding.evidence))),
            hinges_on=hinges_on,
        )

    if verdict.verdict is Ruling.REFUTED:
        if quotes:
            return Judgement(rated(Reliability.UNSUPPORTED, f"The verifier refutes it. {said}"))
        return Judgement(rated(Reliability.UNVERIFIED, "The verifier disputes it, but quotes no real code."))
    if not quotes:
        return Judgement(rated(Reliability.UNSUPPORTED, "The verifier upholds it, but quotes no real code."))
    if verdict.basis is not Basis.UNSEEN:
        return Judgement(rated(Reliability.CONFIRMED, f"The verifier upholds it. {said}"))

    blamed = verdict.unseen
    named = blamed and identify(material.scope, blamed.symbol[:200], blamed.path[:400] or None)
    if not named:
        return Judgement(rated(Reliability.UNVERIFIED, "The verifier defers to code that does not exist."))
    wanted = tuple(item for item in named.unseen if item.withheld)
    if not lies_on_way(material.scope, named, finding):
        reason = f"The verifier upholds it. It defers to {named.symbol}, which has no say in this operation."
        return Judgement(rated(Reliability.CONFIRMED, reason), wanted)
    if named.is_seen and not named.unseen:
        reason = f"The verifier defers to {named.symbol} as unseen, though it was shown that code."
        return Judgement(rated(Reliability.UNVERIFIED, reason))
    where = "".join(f" ({item.path}: {item.reason})" for item in named.unseen[:1])
    reason = f"It depends on {named.symbol}{where}, which the review did not see. {said}"
    return Judgement(rated(Reliability.CROSS_FILE_UNVERIFIED, reason, (named.symbol,)), wanted)


def _valid_quotes(finding: Finding, verdict: Verdict, material: Material) -> list[Quote]:
    marks = (
        material.nearest(material.find(cited.path, cited.code, SHORTEST_QUOTE), finding.location.line)
        for cited in verdict.quotes[:_MOST_QUOTES]
    )
    return [material.quote(mark) for mark in marks if mark]
