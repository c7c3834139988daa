"""What is kept of each file in a review of many, and what such files did not let it see."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

from crossguard.review.change.attribution import Baseline
from crossguard.review.findings import Finding, Place
from crossguard.review.pipeline import Inspection, Skipped, conclude
from crossguard.review.project import Project
from crossguard.review.report import FileReport, Outcome, Spending, Stage, Status
from crossguard.review.scope.scope import Unseen, UnseenReason

_NAMES_WIDTH = 60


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
    flows: tuple[Finding, ...] = ()
    """The findings before they were grouped."""

    @classmethod
    def of(cls, report: FileReport, *, is_excluded: bool, has_model: bool) -> Self:
        return cls(
            path=report.path,
            status=report.status,
            stages=report.stages,
            findings=tuple(sorted(report.findings, key=lambda each: (each.anchor, each.location))),
            problems=report.problems,
            unseen=tuple(replace(item, withheld=(), uses=()) for item in report.unseen),
            unused_dismissals=report.unused_dismissals,
            spending=report.spending,
            is_excluded=is_excluded,
            is_unchecked=report.is_left_alone,
            has_model=has_model,
            flows=report.flows,
        )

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
            if (item.degrades if self.has_model else item.direct) or item.symbol in hinges
            if self.has_model or item.reason is not UnseenReason.OVER_BUDGET
        ]


@dataclass(frozen=True)
class Shortfall:
    """One file's share in a cause of incomplete coverage."""

    place: Place
    names: str = ""
    """Of the code that was not seen."""

    def __str__(self) -> str:
        return f"{self.place.path}: {self.names}" if self.names else self.place.path


def reviewed(
    project: Project,
    inspection: Inspection | Skipped,
    model: Outcome | None = None,
    baseline: Baseline | None = None,
) -> Reviewed:
    report = conclude(inspection, model, baseline)
    return Reviewed.of(report, is_excluded=project.excludes(report.path), has_model=model is not None)


def shortfalls_by_cause(files: Iterable[Reviewed]) -> dict[str, list[Shortfall]]:
    """A cause that many files share, such as a server that is down or a package not built, is told once."""
    causes: defaultdict[str, list[Shortfall]] = defaultdict(list)
    for file in (file for file in files if file.is_incomplete):
        top = Place.start_of(file.path)
        for problem in dict.fromkeys(file.problems):
            causes[problem].append(Shortfall(top))
        by_cause: defaultdict[str, list[Unseen]] = defaultdict(list)
        for item in file.gaps:
            by_cause[f"{item.reason}: {item.remedy}"].append(item)
        for cause, items in by_cause.items():
            place = next((item.place for item in items if item.place and item.place.path == file.path), top)
            causes[cause].append(Shortfall(place, _names(items, file.path)))
        if hinges := file.hinges.difference(item.symbol for item in file.gaps):
            causes["A finding hinges on code that was not seen."].append(
                Shortfall(top, ", ".join(sorted(hinges)))
            )
    return causes


def _names(items: Sequence[Unseen], target: str) -> str:
    """The path of an unresolved item is its specifier, which is what the user must mend."""
    names = list(
        dict.fromkeys(
            f"{item.symbol} ({item.path})"
            if item.reason is not UnseenReason.OVER_BUDGET and item.path != target
            else item.symbol
            for item in items
        )
    )
    fitting = sum(length <= _NAMES_WIDTH for length in accumulate(len(name) + 2 for name in names)) or 1
    return ", ".join(names[:fitting]) + (f" and {len(names) - fitting} more" if names[fitting:] else "")
