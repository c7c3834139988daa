"""Brings in the findings that pass through the named files, whichever entry point they belong to."""

from dataclasses import replace

from crossguard.review.findings import Finding
from crossguard.review.pipeline import Inspection, conclude
from crossguard.review.report import Status
from crossguard.server.cli.plan import Plan
from crossguard.server.reviewed import Reviewed


def with_callers(plan: Plan, files: list[Reviewed]) -> tuple[list[Reviewed], list[Finding]]:
    """The files with those findings added, and all that was found in their callers. No model is asked."""
    if plan.impact is not None or "" in plan.named:
        return files, []
    reviewed = {file.path: file for file in files if file.stages}
    callers = [
        found for found in plan.checks(plan.inspector.reaching(*reviewed)) if type(found) is Inspection
    ]
    reports = list(map(conclude, callers))
    others = [finding for report in reports for finding in report.findings]

    def holder(finding: Finding) -> Reviewed | None:
        return next((reviewed[place.path] for place in finding.places if place.path in reviewed), None)

    for flow in (flow for report in reports for flow in report.flows):
        if file := holder(flow):
            reviewed[file.path] = replace(file, flows=(*file.flows, flow))
    for finding in others:
        if file := holder(finding):
            file = replace(file, findings=(*file.findings, finding))
            reviewed[file.path] = _degraded(file) if finding.hinges_on else file
    if cut_short := {caller.scope.target.path for caller in callers if caller.checks.problems}:
        for path, file in reviewed.items():
            if names := ", ".join(sorted(cut_short.intersection(plan.inspector.reaching(path)))):
                reviewed[path] = _degraded(file, f"The checks did not finish in {names}, which may reach it.")
    return [reviewed.get(file.path, file) for file in files], others


def _degraded(file: Reviewed, *problems: str) -> Reviewed:
    status = Status.DEGRADED if file.status is Status.COMPLETE else file.status
    return replace(file, status=status, problems=(*file.problems, *problems))
