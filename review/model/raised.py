"""A reviewer's claim once it is tied to the code, and the finding that it becomes."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
from msgspec import Struct

from crossguard.review.findings import Finding, Origin, Place, Reliability, finding_id
from crossguard.review.model.material import Material, TokenRun
from crossguard.review.model.replies import Citation, Claim


class Raised(Struct, frozen=True, kw_only=True):
    claim: Claim
    location: TokenRun
    is_found: bool
    """Whether the claim's quote exists. If not, `location` is a best guess."""
    symbol: str
    statement: str
    entry: TokenRun | None = None
    guard: TokenRun | None = None
    rolls: int = 1
    of: int = 1
    is_asked_for: bool | None = None
    """In a file's history: it lies in code that was not shown unasked. None if an earlier release kept it."""


def locate(claim: Claim, material: Material) -> Raised:
    """A claim that points nowhere is still kept, at the top of the target."""
    marks = material.find(claim.path, claim.code) or material.find(None, claim.code)
    found = material.nearest(marks, claim.line)
    guess = material.mark_of_line(claim.path, claim.line) or TokenRun(material.scope.target.path, 0, 0)
    return _raised(claim, found or guess, found is not None, material)


def relocate(earlier: Raised, material: Material) -> Raised | None:
    """The same claim in a later version of the code, if the flagged statement still stands."""

    def find(quote: str) -> TokenRun | None:
        marks = [
            mark
            for mark in material.find(earlier.location.path, quote)
            if (material.symbol(mark), material.statement(mark)) == (earlier.symbol, earlier.statement)
        ]
        return material.nearest(marks, earlier.claim.line)

    # The claim's own quote may have been inexact, or have held a comment that has changed since.
    if (found := find(earlier.claim.code) or find(earlier.statement)) is None:
        return None
    moved = _raised(earlier.claim, found, earlier.is_found, material)
    return msgspec.structs.replace(
        moved, rolls=earlier.rolls, of=earlier.of, is_asked_for=earlier.is_asked_for
    )


def carried(raised: Raised, seen: Material, wider: Material) -> Raised:
    """The same claim once more code is shown. Its line may date from another layout of the same code."""
    if wider is seen:
        return raised
    claim = raised.claim
    found = wider.nearest(wider.find(raised.location.path, claim.code), seen.place(raised.location).line)
    return _raised(claim, found, True, wider) if found else locate(claim, wider)


def to_findings(all_raised: Sequence[Raised], material: Material) -> list[Finding]:
    """Unverified so far. Defects of one class in one statement get ids of their own, by their symbols."""
    ids: dict[int, str] = {}
    for index, raised in sorted(enumerate(all_raised), key=lambda pair: pair[1].claim.symbol):
        code = raised.statement
        while (
            name := finding_id(raised.claim.defect_class, raised.location.path, raised.symbol, code)
        ) in ids.values():
            code += "+"
        ids[index] = name
    return [_finding(ids[index], raised, material) for index, raised in enumerate(all_raised)]


def _raised(claim: Claim, location: TokenRun, is_found: bool, material: Material) -> Raised:
    def cited(citation: Citation | None, path: str | None = None) -> TokenRun | None:
        if citation is None:
            return None
        return material.nearest(material.find(path or citation.path, citation.code), citation.line)

    return Raised(
        claim=claim,
        location=location,
        is_found=is_found,
        symbol=material.symbol(location),
        statement=material.statement(location),
        entry=cited(claim.entry, material.scope.target.path),
        guard=cited(claim.guard),
    )


def _finding(name: str, raised: Raised, material: Material) -> Finding:
    claim, location = raised.claim, material.place(raised.location)
    way = _way_to(location, raised, material)
    quoted = filter(None, (raised.location if raised.is_found else None, raised.entry, raised.guard))
    return Finding(
        id=name,
        target=material.scope.target.path,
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
        guard=material.place(raised.guard) if raised.guard else None,
        evidence=tuple(map(material.quote, dict.fromkeys(quoted))),
    )


def _way_to(location: Place, raised: Raised, material: Material) -> tuple[Place, ...]:
    """From the target to a defect outside it. The model's call wins: the scope knows only one of them."""
    scope = material.scope
    if location.path == scope.target.path:
        return ()
    piece = min(
        (piece for piece in scope.slices if piece.path == location.path),
        key=lambda piece: max(piece.start - location.line, location.line - piece.end),
    )
    via = piece.via if piece.via and piece.via[0].path == scope.target.path else ()
    if raised.entry is None:
        return via or (material.place(TokenRun(scope.target.path, 0, 0), piece.why),)
    entry = material.place(raised.entry, f"leads to {raised.symbol}")
    return via if via and entry.line <= via[0].line <= entry.end_line else (entry,)
