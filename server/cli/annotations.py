"""A run as the workflow commands that GitHub Actions shows beside the code."""

from collections.abc import Callable, Iterator

from crossguard.review.findings import Finding, Level, Place, Standing
from crossguard.server.cli.run import Run
from crossguard.server.cli.summary import where
from crossguard.server.cli.terminal import one_line

_COMMANDS = {Level.ERROR: "error", Level.WARNING: "warning", Level.INFORMATION: "notice"}


def annotations(run: Run, shown_at: Callable[[Finding], Place]) -> Iterator[str]:
    """GitHub keeps ten of each level, so the gravest go first, and old findings and hints get none."""
    lines = (
        _finding(finding, shown_at(finding))
        for finding in sorted(run.findings, key=lambda row: row.urgency)
        if finding.standing is Standing.OPEN and finding.level in _COMMANDS
    )
    yield from dict.fromkeys(lines)
    for new in run.new_dismissals:
        yield _annotation("warning", new.new_flow or new.comment, new.title, new.reason)


def _finding(finding: Finding, place: Place) -> str:
    sentences = [finding.explanation]
    if where(finding.location) != where(place):
        sentences.append(f"The defect is at {where(finding.location)}.")
    if where(finding.anchor) not in (where(place), where(finding.location)):
        sentences.append(f"It is reached from {where(finding.anchor)}.")
    sentences += [finding.remedy, f"Reliability: {finding.reliability}."]
    return _annotation(_COMMANDS[finding.level], place, finding.title, " ".join(filter(None, sentences)))


def _annotation(command: str, place: Place, title: str, message: str) -> str:
    properties = f"file={_property(place.path)},line={place.line},title={_property(title)}"
    return f"::{command} {properties}::{_data(message)}"


def _data(text: str) -> str:
    return one_line(text).replace("%", "%25")


def _property(text: str) -> str:
    return one_line(text.replace("%", "%25").replace(":", "%3A").replace(",", "%2C"))
