"""Reads a TOML file that a person wrote."""

import difflib
import re
import stat
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from crossguard.resolver.source import Obstacle, Source, Unreadable

VERSION = 1
SIZE_LIMIT = 64_000
_MOST_DOTS_IN_A_LINE = 500
"""The memory that tomllib needs for a dotted name grows with the square of its parts."""


@dataclass(frozen=True)
class Table:
    values: dict[str, object] = field(default_factory=dict, repr=False)
    problems: tuple[str, ...] = ()
    """They never quote a value, because it can be a key."""
    is_read: bool = True


def read_source(file: Path, label: str, limit: int = SIZE_LIMIT) -> Source | Unreadable | None:
    """None if there is no such file. `label` is what messages call it."""
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            return Unreadable(label, Obstacle.MISSING, "it is not a regular file")
        if status.st_size > limit:
            return Unreadable(label, Obstacle.LIMIT, f"it is larger than {limit // 1000} kB")
        return Source.from_bytes(label, file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return Unreadable(label, Obstacle.MISSING, str(error.strerror).lower())


def parse_table(source: Source | Unreadable | None) -> Table:
    if source is None:
        return Table()
    if isinstance(source, Unreadable):
        return _unread(source.path, source.detail)
    # Text that is copied from a web page comes with no-break spaces.
    lines = source.text().replace("\f", " ").replace("\xa0", " ").split("\n")
    for number, line in enumerate(lines, 1):
        if line.count(".") > _MOST_DOTS_IN_A_LINE:
            return _unread(source.path, f"line {number} is too long")
    try:
        values = tomllib.loads("\n".join(lines))
        repr(values)  # A message may have to name any of them, and Python cannot print them all.
    except tomllib.TOMLDecodeError as error:
        return _unread(source.path, f"it is not valid TOML. {error}")
    except (RecursionError, ValueError):
        return _unread(source.path, "a value in it is too long or nested too deeply")
    return Table(values, tuple(_version_problems(source.path, values.pop("version", VERSION))))


def closest_name(name: str, known: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(name[:100].lower(), list(known), n=1, cutoff=0.7)), None)


def quoted(name: object) -> str:
    """A name from a file, made short and safe to print."""
    text = str(name)
    return ascii(text if len(text) <= 32 else f"{text[:12]}...")


def _unread(label: str, reason: str) -> Table:
    return Table(problems=(f"{label} was not read: {reason}.",), is_read=False)


def _version_problems(label: str, version: object) -> list[str]:
    if not re.fullmatch("[1-9][0-9]{0,3}", str(version)):
        return [f"{label}: 'version' must be {VERSION}."]
    if int(str(version)) > VERSION:
        return [f"{label} was written for a later release. What this one knows of it applies."]
    return []
