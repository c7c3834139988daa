"""Writes to the terminal. Text from code, paths or a model must never act on it."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import click
import msgspec

from crossguard.server.wording import UNPRINTABLE

_WIDEST = 110
_LOG_COMMAND = re.compile(r"(?m)(#(?=#\w*\[)|^(?:[^\S\n]|\x1b\[[\d;]*m)*+:(?=:)).")
"""A CI runner obeys `##[error]` and `##vso[...]` anywhere in a line, and `::error` at its start."""


def printable(text: str) -> str:
    """Spells out every character that a terminal or a CI runner would obey. Tabs and line feeds stay."""
    return without_log_commands(UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text))


def one_line(text: str) -> str:
    """For a path or a title, which could otherwise forge a line of the report."""
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def wrapped(text: str) -> list[str]:
    """Printable lines that leave room for an indent."""
    width = max(min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST) - 6, 40)
    plain = one_line(" ".join(text.split()))
    return textwrap.wrap(plain, width, break_long_words=False, break_on_hyphens=False)


def say(text: str = "") -> None:
    click.echo(printable(text))


def say_styled(text: str) -> None:
    """For text whose parts were made printable before `click.style`. The colour shows only on a terminal."""
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(without_log_commands(text), color=False if is_plain else None)


def warn(text: str) -> None:
    click.echo(f"crossguard: {printable(text)}", err=True)


def print_json(value: object) -> None:
    click.echo(json_text(value))


def json_text(value: object) -> str:
    """In ASCII, so that it is the same in every locale and holds no control character."""
    text = json.dumps(value, indent=2) if sys.stdout.isatty() else _compact_json(value)
    return text.replace("\x7f", "\\u007f").replace("##", "#\\u0023")


def without_log_commands(text: str) -> str:
    return _LOG_COMMAND.sub(lambda match: f"{match[1]}\\x{ord(match[0][-1]):x}", text)


def _compact_json(value: object) -> str:
    """msgspec is many times faster, but cannot escape what is not ASCII."""
    with suppress(UnicodeError):
        return msgspec.json.encode(value).decode("ascii")
    return json.dumps(value, separators=(",", ":"))


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total) that draws a bar on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (title, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
