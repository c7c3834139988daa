"""The way in: from findings to the fixes that have passed a second review."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import is_within
from crossguard.resolver.source import Source
from crossguard.review.dismissals import apply_dismissals
from crossguard.review.findings import Finding, Place
from crossguard.review.fixes.patch import NoFix, Patch
from crossguard.review.fixes.proposals import is_decision, may_have_fix, propose
from crossguard.review.fixes.second_review import SecondReview, laid_over, moved
from crossguard.review.pipeline import Inspector
from crossguard.review.rules.code import Code

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fix:
    finding: Finding
    title: str
    patches: tuple[Patch, ...]
    notes: tuple[str, ...]
    is_decision: bool
    """It changes who may do what, so only a person applies it."""


@dataclass(frozen=True)
class Declined:
    finding: Finding
    reason: str
    """A clause."""


def fix_for(inspector: Inspector, finding: Finding) -> Fix | Declined:
    """The finding must be of the workspace as it is now, and the workspace is left so."""
    return _fix(inspector, SecondReview(inspector), finding)


def open_findings(inspector: Inspector, places: Sequence[str]) -> list[Finding]:
    """One for each defect whose way passes these files or folders, unless all its flows are dismissed."""
    flows = [
        flow
        for flow in inspector.flows()
        if any(is_within(step.path, place) for step in flow.places for place in places)
    ]
    files = inspector.files_of(flows)
    found: dict[tuple[str, Place], Finding] = {}
    for flow in sorted(flows, key=lambda flow: (flow.location, flow.level.rank)):
        if isinstance(target := inspector.workspace.parsed(flow.target), ParsedFile):
            (judged,), _ = apply_dismissals([flow], target, files, has_model=False)
            if judged.dismissal is None:
                found.setdefault((flow.id, replace(flow.location, note="")), flow)
    return list(found.values())


def mend(
    inspector: Inspector, findings: Sequence[Finding], advance: Callable[[int, int], None] = lambda *_: None
) -> Iterator[Fix | Declined]:
    """Each fix builds on the mechanical ones before it, and decisions come last. Nothing is written.

    A finding that an earlier fix has mended as well is left out.
    """
    wanted = sorted(filter(may_have_fix, findings), key=is_decision)
    places = [finding.location for finding in wanted]
    review = SecondReview(inspector)
    with ExitStack() as applied:
        for number, finding in enumerate(wanted):
            advance(number, len(wanted))
            if (current := _now(inspector, finding, places[number])) is None:
                continue
            outcome = replace(_fix(inspector, review, current), finding=finding)
            if isinstance(outcome, Fix) and not outcome.is_decision:
                applied.enter_context(laid_over(inspector.workspace, [p.after for p in outcome.patches]))
                places = [moved(place, {patch.path: patch for patch in outcome.patches}) for place in places]
            yield outcome


def _fix(inspector: Inspector, review: SecondReview, finding: Finding) -> Fix | Declined:
    workspace = inspector.workspace
    try:
        proposal = propose(Code(workspace), inspector.checker.map.rows, finding)
        sources = map(workspace.source, sorted({edit.path for edit in proposal.edits}))
        patches = tuple(Patch.of(source, proposal.edits) for source in sources if isinstance(source, Source))
        review.require_sound(finding, patches)
    except NoFix as reason:
        return Declined(finding, str(reason))
    except (AssertionError, LookupError, RecursionError, ValueError):
        # One finding must not end a whole run.
        _log.exception("Could not mend %s:%d", finding.location.path, finding.location.line)
        return Declined(finding, "Crossguard failed on it")
    return Fix(finding, proposal.title, patches, proposal.notes, proposal.is_decision)


def _now(inspector: Inspector, finding: Finding, place: Place) -> Finding | None:
    """The same finding after other fixes, which may have changed its id and its line."""
    alike = [
        flow
        for flow in inspector.checker.map.findings(finding.target)
        if (flow.cwe, flow.location.path, flow.location.line) == (finding.cwe, place.path, place.line)
    ]
    return min(alike, key=lambda flow: abs(flow.location.column - place.column), default=None)
