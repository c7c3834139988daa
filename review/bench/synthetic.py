"""The cells that ship with Crossguard, one in each `cells/*.cell`.

A file starts with its label in TOML. A line `//- path` starts each of its files. As in the diff of a fix,
a line that starts with `-` is only in the vulnerable version, and one with `+` only in the safe one.
Every cell also holds the files of `cells/common.files`.
"""

import hashlib
import re
import tomllib
from importlib.resources import files
from pathlib import Path

import msgspec

from crossguard.review.bench.cell import Cell, Label, Side

_FILE_START = re.compile(r"^//- (.+)\n", re.MULTILINE)


def shipped_cells() -> list[Cell]:
    folder = files("crossguard.review.bench") / "cells"
    common = (folder / "common.files").read_text(encoding="utf-8")
    return [
        _parse_cell(file.name.removesuffix(".cell"), file.read_text(encoding="utf-8") + common)
        for file in sorted(folder.iterdir(), key=lambda file: file.name)
        if file.name.endswith(".cell")
    ]


def _parse_cell(name: str, text: str) -> Cell:
    header, *parts = _FILE_START.split(text)
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]

    def write(side: Side, folder: Path) -> None:
        for path, marked in zip(parts[::2], parts[1::2], strict=True):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(_version(marked, side), encoding="utf-8")

    return Cell(msgspec.convert(tomllib.loads(header) | {"id": name, "digest": digest}, Label), write)


def _version(marked: str, side: Side) -> str:
    own, other = "-+" if side is Side.VULNERABLE else "+-"
    return "".join(line.removeprefix(own) for line in marked.splitlines(True) if not line.startswith(other))
