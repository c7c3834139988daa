"""The result of `crossguard review`, which each format prints, and the rule for what blocks."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from crossguard.review.change.impact import Impact
from crossguard.review.findings import Finding, Level, Origin, Place
from crossguard.review.report import Spending, Stage, Status
from crossguard.review.scope.scope import Unseen, UnseenReason


class ExitCode(IntEnum):
    PASSED = 0
    BLOCKED = 1
    INCOMPLETE = 3


@dataclass(frozen=True, kw_only=True)
class Reviewed:
    """A file's report without its scope, so that a run over a whole repository keeps no code in memory."""

    path: str
    status: Status
    stages: tuple[Stage, ...]
    findings: tuple[Finding, ...]
    problems: tuple[str, ...]
    unseen: tuple[Unseen, ...]
    unused_dismissals: tuple[Place, ...]
    spending: Spending
    is_excluded: bool
    is_unchecked: bool
    """The checks leave alone the tests and scripts that the application does not load."""
    has_model: bool
    """A model review was asked for."""
    kept_from_model: str | None = None
    """Why the model did not get this file, though it got others: "it is a test"."""

    @property
    def is_incomplete(self) -> bool:
        is_on_purpose = self.is_excluded or (self.is_unchecked and self.status is Status.SKIPPED)
        return self.status is not Status.COMPLETE and not is_on_purpose

    @property
    def hinges(self) -> frozenset[str]:
        return frozenset(symbol for finding in self.findings for symbol in finding.hinges_on)

    @property
    def gaps(self) -> list[Unseen]:
        """The unseen items that degrade the file."""
        hinges = self.hinges
        return [
            item
            for item in self.unseen
            if item.direct or item.symbol in hinges
            if self.has_model or item.reason is not UnseenReason.OVER_BUDGET
        ]


@dataclass(frozen=True)
class NewDismissal:
    """What a change has dismissed that was not dismissed before, for whoever approves it."""

    comment: Place
    defect_class: str
    reason: str
    new_flow: Place | None = None
    """If the comment is old: the call that it now covers too."""


@dataclass(frozen=True, kw_only=True)
class Run:
    files: tuple[Reviewed, ...]
    model: str | None
    """None if only the checks ran."""
    notes: tuple[str, ...] = ()
    """Sentences on the run as a whole, such as why no model took part."""
    base: str | None = None
    """What a change was compared with."""
    impact: Impact | None = None
    blocks_on_model: bool = False
    blocks_on_warnings: bool = False
    is_strict: bool = False

    @property
    def findings(self) -> Iterator[Finding]:
        return (finding for file in self.files for finding in file.findings)

    @property
    def spending(self) -> Spending:
        return sum((file.spending for file in self.files), Spending())

    @property
    def exit_code(self) -> ExitCode:
        if any(map(self.blocks, self.findings)):
            return ExitCode.BLOCKED
        if self.is_strict and any(file.is_incomplete for file in self.files):
            return ExitCode.INCOMPLETE
        return ExitCode.PASSED

    def unseen(self, file: Reviewed) -> list[Unseen]:
        """Without a model, it is no news what code its budget would have cut."""
        return [item for item in file.unseen if self.model or item.reason is not UnseenReason.OVER_BUDGET]

    @property
    def new_dismissals(self) -> list[NewDismissal]:
        """The comments that the change adds, then the flows that it adds under older ones."""
        comments = self.impact.new_dismissals if self.impact else ()
        new = {
            comment.place: NewDismissal(comment.place, comment.name, comment.reason) for comment in comments
        }
        covered = (
            NewDismissal(row.dismissed_at, row.defect_class, row.dismissal, row.anchor)
            for row in self.findings
            if row.is_introduced and row.dismissal and row.dismissed_at and row.dismissed_at not in new
        )
        return [*new.values(), *dict.fromkeys(covered)]

    def is_existing(self, finding: Finding) -> bool:
        """It is not the work of the change under review."""
        return finding.is_introduced is False

    def blocks(self, finding: Finding) -> bool:
        lowest = Level.WARNING if self.blocks_on_warnings else Level.ERROR
        if finding.level.rank > lowest.rank or finding.dismissal is not None or finding.is_stale:
            return False
        return (finding.origin is Origin.CHECK or self.blocks_on_model) and not self.is_existing(finding)
