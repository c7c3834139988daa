"""Real cells: each line of a manifest names a defect, and the commits before and after its fix."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import msgspec

from crossguard.resolver.paths import is_outside, join
from crossguard.resolver.source import Source
from crossguard.review.bench.cell import BenchError, Cell, Defect, Kind, Label, Side
from crossguard.review.findings import DefectClass
from crossguard.review.project import Project

Exporter = Callable[[Path], None]
Locator = Callable[[str, str], Exporter]
"""Takes `owner/name` and a commit, and gives what writes that commit into a folder."""


class _Row(msgspec.Struct, kw_only=True):
    id: Annotated[str, msgspec.Meta(pattern=r"\A\w[\w.-]{0,199}\Z")]
    repo: Annotated[str, msgspec.Meta(pattern=r"\A\w[\w.-]*/[\w.-]*\w[\w.-]*\Z")]
    vulnerable: str
    fix: str
    entry: str
    defect_class: DefectClass = msgspec.field(name="class")
    defect: Defect
    why: str = ""
    shape: str = ""
    needs_judgement: bool = False


def real_cells(manifest: Path, locate: Locator, project_at: Callable[[Path], Project]) -> list[Cell]:
    """No clone is looked for yet, so a user who runs one cell needs only its clone."""
    cells: dict[str, Cell] = {}
    for number, line in enumerate(Source.from_bytes("", manifest.read_bytes()).data.split(b"\n"), 1):
        if not line.strip():
            continue
        try:
            row = msgspec.json.decode(line, type=_Row)
        except msgspec.DecodeError as error:
            raise BenchError(f"{manifest}, line {number}: {error}.") from None
        if row.id in cells:
            raise BenchError(f"{manifest}, line {number}: the id {row.id} is used twice.")
        if is_outside(join("", row.entry)):
            raise BenchError(f"{manifest}, line {number}: the entry lies outside the repository.")
        cells[row.id] = _cell(row, locate, project_at)
    if not cells:
        raise BenchError(f"{manifest} holds no cell.")
    return list(cells.values())


def _cell(row: _Row, locate: Locator, project_at: Callable[[Path], Project]) -> Cell:
    label = Label(
        id=row.id,
        kind=Kind.REAL,
        entry=join("", row.entry),
        domain=row.repo,
        shape=row.shape,
        defect_class=row.defect_class,
        defect=msgspec.structs.replace(row.defect, why=row.why),
        needs_judgement=row.needs_judgement,
        digest=hashlib.sha256(f"{row.vulnerable} {row.fix} {row.entry}".encode()).hexdigest()[:16],
    )
    commits = {Side.VULNERABLE: row.vulnerable, Side.SAFE: row.fix}
    return Cell(
        label,
        write=lambda side, folder: locate(row.repo, commits[side])(folder),
        require=lambda: [locate(row.repo, commit) for commit in commits.values()],
        project_at=project_at,
    )
