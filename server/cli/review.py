"""`crossguard review`."""

import click

from crossguard.review.findings import Level
from crossguard.review.pipeline import conclude
from crossguard.server.cli.json_report import json_report
from crossguard.server.cli.opening import inspecting
from crossguard.server.cli.paths import locate, source_files
from crossguard.server.cli.terminal import print_json, say


@click.command("review")
@click.argument("paths", nargs=-1)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@click.option("--no-model", is_flag=True)
def command(paths: tuple[str, ...], form: str, no_model: bool) -> None:
    """Review files or folders."""
    root, places = locate(paths)
    with inspecting(root) as inspector:
        reports = [conclude(inspector.inspect(path)) for path in source_files(inspector.workspace, places)]
    findings = [finding for report in reports for finding in report.findings]
    if form == "json":
        print_json(json_report(reports))
    else:
        for finding in findings:
            say(f"{finding.anchor.path}:{finding.anchor.line}: {finding.level}: {finding.title}")
            for step in finding.trace:
                say(f"    {step.path}:{step.line} {step.note}")
    raise click.exceptions.Exit(int(any(finding.level is Level.ERROR for finding in findings)))
