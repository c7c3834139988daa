"""`crossguard fix`: patches that have passed a second review."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from crossguard.review.findings import Finding
from crossguard.review.fixes.mender import Declined, Fix, mend, open_findings
from crossguard.review.fixes.proposals import may_have_fix
from crossguard.server.cli.failure import Failure
from crossguard.server.cli.opening import collecting_rarely, inspecting
from crossguard.server.cli.patch_text import PatchPrinter
from crossguard.server.cli.paths import locate, source_files
from crossguard.server.cli.terminal import one_line, progress, say, wrapped
from crossguard.server.saved_files import Refused, SavedFile, write_all
from crossguard.server.wording import counted

_Change = tuple[SavedFile, SavedFile]


@click.command("fix")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--apply", "is_applied", is_flag=True, help="Write the fixes. Previews are never written.")
@click.option("--no-model", is_flag=True, help="Changes nothing, since a fix never asks a model.")
def command(paths: tuple[str, ...], is_applied: bool, no_model: bool) -> None:
    """Print patches for the findings that can be mended mechanically.

    Each has passed a second review on a copy in memory. No test is run.
    """
    root, places = locate(paths)
    with collecting_rarely(), inspecting(root) as inspector:
        if not (targets := source_files(inspector.workspace, places)):
            where = ", ".join(str(root / place) for place in places)
            raise Failure(f"No TypeScript or JavaScript file in {where}, ignored ones aside.")
        findings = open_findings(inspector, places if "" in places else targets)
        with progress("Mending") as advance:
            outcomes = list(mend(inspector, findings, advance))
        printer = PatchPrinter(inspector.workspace, inspector.flows())
        try:
            steps, changes = _as_saved(root, outcomes)
            if is_applied:
                write_all(root, changes)
        except Refused as refusal:
            raise Failure(f"{refusal} No file was changed.") from None
        # The values of one text are a finding each, and have one reason.
        told: set[tuple[str, int, str]] = set()
        for outcome, own in zip(outcomes, steps, strict=True):
            place = outcome.finding.location
            if isinstance(outcome, Declined):
                if (key := (place.path, place.line, outcome.reason)) in told:
                    continue
                told.add(key)
            _print(outcome, own, printer)
    summary = _summary(outcomes, findings, len(changes), is_applied=is_applied)
    _comment(" ".join([*summary, *printer.cautions()]))


def _as_saved(root: Path, outcomes: Sequence[Fix | Declined]) -> tuple[list[list[_Change]], list[_Change]]:
    """What each outcome does to the files, and what the mechanical fixes do together."""
    first: dict[str, SavedFile] = {}
    latest: dict[str, SavedFile] = {}
    steps: list[list[_Change]] = []
    for outcome in outcomes:
        steps.append([])
        for patch in outcome.patches if isinstance(outcome, Fix) else ():
            old = latest.get(patch.path) or first.setdefault(patch.path, SavedFile.read(root, patch.path))
            steps[-1].append((old, new := old.patched(patch)))
            if isinstance(outcome, Fix) and not outcome.is_decision:
                latest[patch.path] = new
    return steps, [(first[path], new) for path, new in latest.items()]


def _print(outcome: Fix | Declined, changes: Sequence[_Change], printer: PatchPrinter) -> None:
    """All but a mechanical fix is a comment, which `git apply` passes over."""
    finding = outcome.finding
    say(f"# {one_line(f'{finding.location.path}:{finding.location.line}: {finding.title}')}")
    if isinstance(outcome, Declined):
        _comment(f"No fix: {outcome.reason}.")
    else:
        label = "Preview, for you to decide" if outcome.is_decision else "Fix"
        for text in (f"{label}: {outcome.title}.", *outcome.notes):
            _comment(text)
        for old, new in changes:
            printer.print(old, new, prefix="#   " if outcome.is_decision else "")
    say()


def _comment(text: str) -> None:
    for line in wrapped(text):
        say(f"# {line}")


def _summary(
    outcomes: Sequence[Fix | Declined], findings: Sequence[Finding], files: int, *, is_applied: bool
) -> Iterator[str]:
    offered = [outcome for outcome in outcomes if isinstance(outcome, Fix)]
    previews = sum(fix.is_decision for fix in offered)
    fixes = counted(len(offered) - previews, "fix", "fixes")
    if not files:
        yield "Nothing can be mended mechanically."
    elif is_applied:
        yield f"Wrote {fixes} to {counted(files, 'file')}."
    else:
        yield f"{fixes} for {counted(files, 'file')}, which --apply writes."
    if previews:
        yield f"{counted(previews, 'preview')}, which --apply leaves out."
    if offered:
        yield "Each passed a second review of the checks. No test was run."
    left = len(outcomes) - len(offered) + sum(not may_have_fix(finding) for finding in findings)
    if left:
        yield f"{counted(left, 'finding')} with no fix: see crossguard review."
