"""Writes the files that a command was asked for."""

import os
from collections.abc import Sequence
from pathlib import Path

from crossguard.resolver.paths import SOURCE_SUFFIXES
from crossguard.server.cli.failure import Failure


def require_writable(files: Sequence[Path]) -> None:
    """Before the review, which may be long and paid for."""
    for number, file in enumerate(files):
        if os.path.abspath(file) in map(os.path.abspath, files[:number]):
            raise Failure(f"{file} is named twice. Give each output a file of its own.")
        _require_writable(file)


def _require_writable(file: Path) -> None:
    if file.name.lower().endswith(SOURCE_SUFFIXES):
        raise Failure(f"{file} is the name of a source file, which Crossguard does not write over.")
    if file.is_symlink():
        raise Failure(f"{file} is a link, and a repository's links are not trusted. Name the file itself.")
    if file.exists() and not file.is_file():
        raise Failure(f"{file} is not a regular file.")
    if not file.parent.is_dir():
        raise Failure(f"There is no folder {file.parent} for {file.name}.")
    if not os.access(file.parent, os.W_OK):
        raise Failure(f"{file} cannot be written: its folder is read-only.")


def write_file(file: Path, text: str) -> None:
    """Whole or not at all."""
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        with draft.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as stream:
            stream.write(text)
        draft.replace(file)
    except OSError as error:
        raise Failure(f"{file} was not written: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)
