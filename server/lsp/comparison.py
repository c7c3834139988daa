"""Asks the command line what differs from `HEAD`, so that the editor and the gate cannot disagree.

A comparison switches a workspace between the two sides, which takes long. In a process of its own it holds up
no request, and can be ended at any moment.
"""

import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from crossguard.review.change.base_routes import BaseRoutes
from crossguard.review.findings import Level

_COMMAND_LINE = "from crossguard.server.cli.main import main; main()"
_REPORTING_CODES = (0, 1)


class ComparisonError(Exception):
    """Its message is for the user."""


class _Place(msgspec.Struct, frozen=True):
    path: str
    line: int


class _File(msgspec.Struct, frozen=True):
    path: str
    status: str


class _Finding(msgspec.Struct, frozen=True):
    title: str
    location: _Place
    dismissal: str | None
    introduced: bool
    known: bool
    blocks: bool


class _Change(msgspec.Struct, frozen=True):
    routes: dict[str, list[str]]
    affected: list[str]
    new_dismissals: list[_Place]


class _Summary(msgspec.Struct, frozen=True):
    notes: list[str]


class Comparison(msgspec.Struct, frozen=True):
    """The fields of the JSON report that the editor needs."""

    files: list[_File]
    findings: list[_Finding]
    change: _Change
    summary: _Summary
    base_routes: BaseRoutes
    """With these the editor shows a lost guard for as long as it is lost."""
    base_flows: list[tuple[str, str, Level]]
    """The target, key and level of each."""


async def compare_with_head(root: Path) -> Comparison:
    """The process starts outside the repository, so that Python can import nothing from there."""
    review = ["review", "--diff", "HEAD", "--no-model", "--for-editor", str(root)]
    try:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", _COMMAND_LINE, *review),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            cwd=os.path.abspath(os.sep),
        )
    except OSError as error:
        raise ComparisonError(f"Its process did not start: {error.strerror}.") from error
    try:
        report, complaint = await process.communicate()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode not in _REPORTING_CODES or not report:
        raise ComparisonError(complaint.decode(errors="replace").strip() or "Its process was ended.")
    return msgspec.convert(json.loads(report), Comparison)
