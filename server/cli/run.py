"""The result of `crossguard review`, which each format prints, and the rule for what blocks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from crossguard.review.change.impact import Impact
from crossguard.review.findings import Finding, Level, Origin, Place, Standing
from crossguard.review.known import KnownFlow
from crossguard.review.report import Spending
from crossguard.review.scope.scope import Unseen, UnseenReason
from crossguard.server.reviewed import Reviewed


class ExitCode(IntEnum):
    PASSED = 0
    BLOCKED = 1
    INCOMPLETE = 3


@dataclass(frozen=True)
class Mended:
    """A flow of the baseline that was looked for and not found."""

    flow: KnownFlow
    is_certain: bool
    """If not, it is a model's, or may lie in code that was not seen."""

    def __str__(self) -> str:
        where = ", ".join(filter(None, (self.flow.path, self.flow.route)))
        doubt = "" if self.is_certain else ", or else overlooked"
        return f"{self.flow.title.rstrip('.')} ({where}){doubt}"


@dataclass(frozen=True)
class NewDismissal:
    """What a change has dismissed that was not dismissed before, for whoever approves it."""

    comment: Place
    defect_class: str
    reason: str
    new_flow: Place | None = None
    """If the comment is old: the call that it now covers too."""

    @property
    def title(self) -> str:
        lead = "New flow under an older dismissal" if self.new_flow else "New dismissal"
        return f"{lead} of {self.defect_class}"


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
    mended: tuple[Mended, ...] = ()
    blocks_on_model: bool = False
    blocks_on_warnings: bool = False
    is_strict: bool = False

    @property
    def findings(self) -> Iterator[Finding]:
        return (finding for file in self.files for finding in file.findings)

    @property
    def flows(self) -> Iterator[Finding]:
        return (flow for file in self.files for flow in file.flows)

    @property
    def mended_lines(self) -> list[str]:
        """Several values of one route can reach one defect."""
        counts = Counter(map(str, self.mended))
        return [line if count == 1 else f"{line}: {count:,} flows" for line, count in counts.items()]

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

    def blocks(self, finding: Finding) -> bool:
        lowest = Level.WARNING if self.blocks_on_warnings else Level.ERROR
        if finding.level.rank > lowest.rank or finding.standing is not Standing.OPEN or finding.is_stale:
            return False
        return finding.origin is Origin.CHECK or self.blocks_on_model
