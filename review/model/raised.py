"""A reviewer's claim once it is tied to the code, and the finding that it becomes."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
from msgspec import Struct

from crossguard.review.findings import Finding, Origin, Place, Reliability, finding_id
from crossguard.review.model.dossier import Dossier, Mark
from crossguard.review.model.replies import Citation, Claim


class Raised(Struct, frozen=True, kw_only=True):
    claim: Claim
    location: Mark
    is_found: bool
    """Whether the claim's quote exists. If not, `location` is a best guess."""
    symbol: str
    statement: str
    entry: Mark | None = None
    guard: Mark | None = None
    rolls: int = 1
    of: int = 1


def locate(claim: Claim, dossier: Dossier) -> Raised:
    """A claim that points nowhere is still kept, at the top of the target."""
    marks = dossier.find(claim.path, claim.code) or dossier.find(None, claim.code)
    found = dossier.nearest(marks, claim.line)
    guess = dossier.mark_of_line(claim.path, claim.line) or Mark(dossier.scope.target.path, 0, 0)
    return _raised(claim, found or guess, found is not None, dossier)


def relocate(earlier: Raised, dossier: Dossier) -> Raised | None:
    """The same claim in a later version of the code, if the flagged statement still stands."""

    def find(quote: str) -> Mark | None:
        marks = [
            mark
            for mark in dossier.find(earlier.location.path, quote)
            if (dossier.symbol(mark), dossier.statement(mark)) == (earlier.symbol, earlier.statement)
        ]
        return dossier.nearest(marks, earlier.claim.line)

    # The claim's own quote may have been inexact, or have held a comment that has changed since.
    if (found := find(earlier.claim.code) or find(earlier.statement)) is None:
        return None
    moved = _raised(earlier.claim, found, earlier.is_found, dossier)
    return msgspec.structs.replace(moved, rolls=earlier.rolls, of=earlier.of)


def to_findings(all_raised: Sequence[Raised], dossier: Dossier) -> list[Finding]:
    """Unverified so far. Defects of one class in one statement get ids of their own, by their symbols."""
    ids: dict[int, str] = {}
    for index, raised in sorted(enumerate(all_raised), key=lambda each: each[1].claim.symbol):
        code = raised.statement
        while (
            name := finding_id(raised.claim.defect_class, raised.location.path, raised.symbol, code)
        ) in ids.values():
            code += "+"
        ids[index] = name
    return [_finding(ids[index], raised, dossier) for index, raised in enumerate(all_raised)]


def _raised(claim: Claim, location: Mark, is_found: bool, dossier: Dossier) -> Raised:
    def cited(citation: Citation | None, path: str | None = None) -> Mark | None:
        if citation is None:
            return None
        return dossier.nearest(dossier.find(path or citation.path, citation.code), citation.line)

    return Raised(
        claim=claim,
        location=location,
        is_found=is_found,
        symbol=dossier.symbol(location),
        statement=dossier.statement(location),
        entry=cited(claim.entry, dossier.scope.target.path),
        guard=cited(claim.guard),
    )


def _finding(name: str, raised: Raised, dossier: Dossier) -> Finding:
    claim, location = raised.claim, dossier.place(raised.location)
    way = _way_to(location, raised, dossier)
    quoted = filter(None, (raised.location if raised.is_found else None, raised.entry, raised.guard))
    return Finding(
        id=name,
        target=dossier.scope.target.path,
        title=claim.title,
        explanation=claim.explanation,
        remedy=claim.remedy,
        defect_class=claim.defect_class,
        cwe=claim.cwe,
        severity=claim.severity,
        reliability=Reliability.UNVERIFIED,
        reliability_reason="The verifier has given no verdict.",
        origin=Origin.MODEL,
        rolls=raised.rolls,
        of=raised.of,
        symbol=raised.symbol,
        location=location,
        anchor=replace(way[0], note="") if way else location,
        trace=(*way, replace(location, note="the defect")),
        guard=dossier.place(raised.guard) if raised.guard else None,
        evidence=tuple(map(dossier.quote, dict.fromkeys(quoted))),
    )


def _way_to(location: Place, raised: Raised, dossier: Dossier) -> tuple[Place, ...]:
    """From the target to a defect outside it. The model's call wins: the scope knows only one of them."""
    scope = dossier.scope
    if location.path == scope.target.path:
        return ()
    piece = min(
        (piece for piece in scope.slices if piece.path == location.path),
        key=lambda piece: max(piece.start - location.line, location.line - piece.end),
    )
    via = piece.via if piece.via and piece.via[0].path == scope.target.path else ()
    if raised.entry is None:
        return via or (dossier.place(Mark(scope.target.path, 0, 0), piece.why),)
    entry = dossier.place(raised.entry, f"leads to {raised.symbol}")
    return via if via and entry.line <= via[0].line <= entry.end_line else (entry,)
