"""Puts a run into one of its formats, on stdout or in a file. Each is imported only if it is asked for."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import click

from crossguard.resolver.source import Source, Unreadable
from crossguard.server.cli.json_report import json_report
from crossguard.server.cli.output import write_file
from crossguard.server.cli.plan import Plan
from crossguard.server.cli.run import Run
from crossguard.server.cli.terminal import json_text, say_styled, without_log_commands

FORMATS = ("text", "json", "sarif", "markdown", "html", "github")


def print_report(run: Run, plan: Plan, form: str) -> None:
    if form == "text":
        say_styled(_text(run, plan))
    else:
        click.echo(_rendered(run, plan, form))


def write_report(run: Run, plan: Plan, form: str, file: Path) -> None:
    write_file(file, f"{_rendered(run, plan, form)}\n")


def _rendered(run: Run, plan: Plan, form: str) -> str:
    if form == "json":
        return json_text(json_report(run))
    if form == "sarif":
        from crossguard.server.cli.sarif import sarif_report

        return json_text(sarif_report(run, plan.shown_at))
    if form == "markdown":
        from crossguard.server.cli.markdown_report import markdown_report

        return without_log_commands(markdown_report(run, _shareable(run, plan)))
    if form == "html":
        from crossguard.server.cli.html_report import html_report

        return html_report(run, plan, _shareable(run, plan))
    text = without_log_commands(click.unstyle(_text(run, plan)))
    if form == "github":
        from crossguard.server.cli.annotations import annotations

        return "\n".join((*annotations(run, plan.shown_at), text))
    return text


def _text(run: Run, plan: Plan) -> str:
    from crossguard.server.cli.text_report import text_report

    return "\n".join(text_report(run, _masked(run, plan)))


def _masked(run: Run, plan: Plan) -> Callable[[str], Source | Unreadable]:
    from crossguard.server.cli.redaction import without_secrets

    return cache(partial(without_secrets, plan.inspector.workspace, list(run.findings)))


def _shareable(run: Run, plan: Plan) -> Callable[[str], Source | None]:
    """These reports are made to be passed on, so they hold no code that must stay on the machine."""
    masked = _masked(run, plan)

    def read(path: str) -> Source | None:
        source = None if plan.privacy.excludes(path) else masked(path)
        return source if isinstance(source, Source) else None

    return read
