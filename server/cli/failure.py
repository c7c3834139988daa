"""The error that ends a command which cannot run."""

import traceback
from pathlib import Path

import click

from crossguard.server.cli.terminal import one_line, printable

_CRASH_CHARACTERS = 200
_CRASH_FRAMES = 3


class Failure(click.ClickException):
    """Printed to stderr with no traceback. The message names the cause and, if there is one, the remedy."""

    exit_code = 2

    def format_message(self) -> str:
        return printable(self.message)


def bug(error: BaseException) -> Failure:
    return Failure(f"This is a bug in Crossguard: {describe_crash(error)}")


def describe_crash(error: BaseException) -> str:
    """One line that is enough for a bug report: the exception, and the innermost calls."""
    text = one_line(f"{type(error).__name__}: {error}"[:_CRASH_CHARACTERS]).removesuffix(": ")
    frames = reversed(traceback.extract_tb(error.__traceback__, -_CRASH_FRAMES))
    places = ", from ".join(f"{'/'.join(Path(each.filename).parts[-2:])}:{each.lineno}" for each in frames)
    return f"{text} (at {places})"
