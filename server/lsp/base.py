"""What the editor keeps of `HEAD` while it shows a change."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from crossguard.resolver.source import Source
from crossguard.review.change.attribution import Baseline
from crossguard.review.change.base_routes import BaseRoutes
from crossguard.review.change.change import Change
from crossguard.review.findings import Finding
from crossguard.review.model.options import ReviewOptions
from crossguard.review.project import Project
from crossguard.review.report import Outcome
from crossguard.server.comparison import compare, earlier_texts
from crossguard.server.lsp.comparison import Comparison
from crossguard.server.privacy import Privacy


@dataclass(frozen=True, eq=False)
class Base:
    paths: frozenset[str] = frozenset()
    """The changed and affected files."""
    routes: BaseRoutes = field(default_factory=BaseRoutes)
    flows: Baseline | None = None
    project: Project | None = None
    """Its exclusions still hold."""
    texts: Mapping[str, Source | None] = field(default_factory=dict)
    """The earlier text of each changed file, where that may be sent."""

    def options(self, notes: str) -> ReviewOptions:
        """`notes` are those of the project as it is now."""
        return ReviewOptions(notes=self.project.notes if self.project else notes, before=self.texts)

    def marked(self, outcome: Outcome) -> Outcome:
        """Each finding says whether the change has introduced it."""
        return replace(outcome, findings=tuple(self._marked(outcome.findings)))

    def _marked(self, findings: Iterable[Finding]) -> Iterable[Finding]:
        if (flows := self.flows) is None:
            return findings
        return (replace(finding, is_introduced=flows.is_introduced(finding)) for finding in findings)


NO_BASE = Base()


def read_base(root: Path, comparison: Comparison) -> Base:
    """It waits for git, so it is not for the event loop. Raises `GitError`."""
    own = compare(root, "HEAD")
    levels = {(target, flow): level for target, flow, level in comparison.base_flows}
    change = Change(own.change.before, own.change.after)
    return Base(
        frozenset(file.path for file in comparison.files),
        comparison.base_routes,
        Baseline(change, (), (), levels=levels),
        own.project,
        earlier_texts(change, Privacy(root, own.project)),
    )
