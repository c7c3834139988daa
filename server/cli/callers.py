"""Brings in the findings that lie in the named files, whichever entry point reaches them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from crossguard.review.findings import Finding
from crossguard.review.pipeline import Inspection, conclude
from crossguard.review.report import Status
from crossguard.server.cli.parallel import in_batches
from crossguard.server.cli.plan import Plan
from crossguard.server.cli.run import Reviewed


@dataclass(frozen=True)
class _Caller:
    path: str
    findings: tuple[Finding, ...]
    is_cut_short: bool


def with_callers(plan: Plan, files: list[Reviewed]) -> tuple[list[Reviewed], list[Finding]]:
    """The files with those findings added, and all that was found in their callers. No model is asked."""
    if plan.impact is not None or "" in plan.named:
        return files, []

    def check(paths: Sequence[str]) -> list[_Caller]:
        return [
            _Caller(found.scope.target.path, conclude(found).findings, bool(found.checks.problems))
            for found in replace(plan, is_survey=True).inspections(paths)
            if isinstance(found, Inspection)
        ]

    reviewed = {file.path: file for file in files if file.stages}
    callers = sorted(
        in_batches("Checking callers", check, plan.inspector.reaching(*reviewed)),
        key=lambda caller: caller.path,
    )
    own = [finding for file in files for finding in file.findings]
    others = [finding for caller in callers for finding in caller.findings]
    for finding in others:
        if (file := reviewed.get(finding.location.path)) and not any(_repeats(finding, row) for row in own):
            file = replace(file, findings=(*file.findings, finding))
            reviewed[file.path] = _degraded(file) if finding.hinges_on else file
    if cut_short := {caller.path for caller in callers if caller.is_cut_short}:
        for path, file in reviewed.items():
            if names := ", ".join(sorted(cut_short.intersection(plan.inspector.reaching(path)))):
                reviewed[path] = _degraded(file, f"The checks did not finish in {names}, which may reach it.")
    return [reviewed.get(file.path, file) for file in files], others


def _repeats(finding: Finding, row: Finding) -> bool:
    """A file that only mounts a handler finds again what the handler's own file shows."""
    lines = {(place.path, place.line) for place in finding.trace}
    return finding.id == row.id and all((place.path, place.line) in lines for place in row.trace)


def _degraded(file: Reviewed, *problems: str) -> Reviewed:
    status = Status.DEGRADED if file.status is Status.COMPLETE else file.status
    return replace(file, status=status, problems=(*file.problems, *problems))
