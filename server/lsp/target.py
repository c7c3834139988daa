"""The latest that is known of one file: its snapshot and its model review, joined into one report."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from crossguard.resolver.body import Function
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.review.dismissals import dismissals_in
from crossguard.review.findings import Finding, Origin, Place
from crossguard.review.pipeline import Inspection, conclude
from crossguard.review.report import FileReport, Outcome
from crossguard.server.lsp.events import Wording
from crossguard.server.lsp.snapshot import Depth, Review, Snapshot, sources_of
from crossguard.server.lsp.tracking import follow_finding, has_changed, places_of

_CALLERS_WAIT = 1.5
"""Seconds. Most searches end sooner, and the lens would flicker if it told of each."""


class Target:
    def __init__(self, path: str) -> None:
        self.path = path
        self.snapshot: Snapshot | None = None
        self.report: FileReport | None = None
        self.sources: dict[str, Source] = {}
        """The text that the places in `report` refer to."""
        self.review: Review | None = None
        """The latest that gave a result. It may be of older code."""
        self.failure: Review | None = None
        self.disturbers: set[str] = set()
        """The files whose edits have changed the scope since the last review."""
        self.unneeded_dismissals: frozenset[Wording] = frozenset()
        """Those that no other file needs."""
        self.is_current = asyncio.Event()
        """Set while `snapshot` is whole, and of the text that the editor has."""
        self.callers: dict[str, Target] = {}
        """While the file is open, the others whose findings lie in it."""
        self.incomplete_callers: tuple[str, ...] | None = ()
        """None if the search for callers failed."""
        self.are_callers_checked = asyncio.Event()
        self._kept: tuple[Finding, ...] = ()

    @property
    def is_review_current(self) -> bool:
        return bool(self.review and self.snapshot and self.review.fingerprint == self.snapshot.fingerprint)

    @property
    def findings(self) -> list[Finding]:
        """Those to show."""
        return [each for each in (self.report.findings if self.report else ()) if each.dismissal is None]

    @property
    def marked_paths(self) -> list[str]:
        """The files that hold its defects, and its own."""
        return [*(finding.location.path for finding in self.findings), self.path]

    @property
    def unused_dismissals(self) -> list[Place]:
        if not (self.report and self.report.scope and self.report.unused_dismissals):
            return []
        lines = {
            each.place.line
            for each in dismissals_in(self.report.scope.target)
            if each.flaw or (each.name, each.reason) in self.unneeded_dismissals
        }
        return [place for place in self.report.unused_dismissals if place.line in lines]

    async def settled(self) -> None:
        """Waits until the present text has been checked, and a little for its callers."""
        await self.is_current.wait()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.are_callers_checked.wait(), _CALLERS_WAIT)
        await self.is_current.wait()

    def take_caller(self, path: str, snapshot: Snapshot | None) -> None:
        if snapshot is None:
            self.callers.pop(path, None)
        else:
            self.callers.setdefault(path, Target(path)).take_snapshot(snapshot, frozenset())

    def settle_callers(self, standing: frozenset[str], incomplete: tuple[str, ...] | None) -> None:
        self.callers = {path: caller for path, caller in self.callers.items() if path in standing}
        self.incomplete_callers = incomplete
        self.are_callers_checked.set()

    def take_snapshot(self, snapshot: Snapshot, edits: frozenset[str]) -> None:
        if self.snapshot and self.snapshot.fingerprint.context != snapshot.fingerprint.context:
            self.disturbers |= edits
        self._kept = self._hidden_findings(snapshot)
        self.snapshot = snapshot
        if snapshot.recalled and not self._outranks(snapshot.recalled):
            self.review, self.failure = snapshot.recalled, None
        self._conclude(snapshot)

    def take_review(self, review: Review | None) -> None:
        """None says that the cause of the failure is gone."""
        if review is None or review.outcome.has_failed:
            self.failure = review
        else:
            self.review, self.failure = review, None
        if self.snapshot:
            self._conclude(self.snapshot)

    def _outranks(self, recalled: Review) -> bool:
        """Whether the user asked for a more thorough review of this code than the stored one."""
        depth = self.review.depth if self.review else Depth.PLAIN
        return self.is_review_current and depth not in (Depth.PLAIN, recalled.depth)

    def _hidden_findings(self, snapshot: Snapshot) -> tuple[Finding, ...]:
        """The checks' findings that half-typed code has put out of sight. They would flicker."""
        if not snapshot.just_broken or not isinstance(snapshot.inspection, Inspection):
            return ()
        found = {(each.defect_class, each.anchor.line) for each in snapshot.inspection.checks.findings}
        earlier = (
            follow_finding(each, self.sources, snapshot.sources)
            for each in self.findings
            if each.origin is Origin.CHECK
        )
        return tuple(
            replace(each, is_stale=True)
            for each in earlier
            if (each.defect_class, each.anchor.line) not in found
        )

    def _conclude(self, snapshot: Snapshot) -> None:
        inspection, review = snapshot.inspection, self.review or self.failure
        if self.is_review_current:
            self.disturbers.clear()
        kept = {place.path for each in self._kept for place in places_of(each)}
        older = {path: source for path, source in self.sources.items() if path in kept}
        self.sources = {**older, **(sources_of(review.scope.files) if review else {}), **snapshot.sources}
        if isinstance(inspection, Inspection):
            checks = replace(inspection.checks, findings=(*inspection.checks.findings, *self._kept))
            scope = inspection.scope
            if review and review.depth is Depth.WIDENED and self.is_review_current:
                left = {(item.path, item.symbol) for item in review.scope.unseen}
                scope = scope.widened(item for item in scope.unseen if (item.path, item.symbol) not in left)
            files = {**(review.scope.files if review else {}), **inspection.files}
            inspection = replace(inspection, scope=scope, checks=checks, files=files)
        self.report = conclude(inspection, self._outcome(review, snapshot) if review else None)

    def _outcome(self, review: Review, snapshot: Snapshot) -> Outcome:
        old = sources_of(review.scope.files)
        findings = tuple(
            replace(
                follow_finding(each, old, self.sources),
                is_stale=each.is_stale or _is_outdated(each, review, snapshot),
            )
            for each in review.outcome.findings
        )
        problems = (self.failure or review).outcome.problems
        return replace(review.outcome, findings=findings, problems=problems, has_failed=bool(self.failure))


def _is_outdated(finding: Finding, review: Review, snapshot: Snapshot) -> bool:
    """Whether the code around the target has changed, or a function of it that the finding cites."""
    if review.fingerprint == snapshot.fingerprint:
        return False
    if review.fingerprint.context != snapshot.fingerprint.context:
        return True
    file = review.scope.target
    return any(
        has_changed(*_lines_around(file, place), file.source, snapshot.sources[file.path])
        for place in places_of(finding)
        if place.path == file.path
    )


def _lines_around(file: ParsedFile, place: Place) -> tuple[int, int]:
    node = file.node_at(file.source.offset(place.line, place.column))
    function = file.enclosing(node, Function)
    return file.lines(function) if function else (place.line, place.end_line)
