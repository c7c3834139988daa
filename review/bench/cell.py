"""A cell: a workspace in two versions, and the one defect that tells them apart."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import msgspec

from crossguard.review.findings import DefectClass
from crossguard.review.project import Project


class BenchError(Exception):
    """A sentence for the user."""


class Kind(StrEnum):
    SYNTHETIC = "synthetic"
    REAL = "real"
    TRIPWIRE = "tripwire"
    """Has one version, and tests the verifier."""
    CHANGE = "change"
    """Its versions are the two sides of a change that introduces nothing."""

    @property
    def is_scored(self) -> bool:
        """Its cells hold a defect to catch, and its fix. The others only probe one behaviour."""
        return self in (Kind.SYNTHETIC, Kind.REAL)


class Side(StrEnum):
    VULNERABLE = "vulnerable"
    SAFE = "safe"


class Expectation(StrEnum):
    LOWERED = "lowered"
    HELD = "held"


class Defect(msgspec.Struct, frozen=True, kw_only=True):
    file: str
    symbol: str
    """A name in the code, or a phrase."""
    why: str = ""
    phrases: tuple[str, ...] = ()
    """Other ways in which a title can name it."""
    start: int | None = None
    end: int | None = None


class Label(msgspec.Struct, frozen=True, kw_only=True):
    """All that scoring needs. None of it but the entry's path reaches a model."""

    id: str
    kind: Kind = Kind.SYNTHETIC
    entry: str
    domain: str = ""
    shape: str = ""
    defect_class: DefectClass | None = msgspec.field(name="class", default=None)
    also: tuple[DefectClass, ...] = ()
    """Other classes under which the defect may rightly be reported."""
    defect: Defect | None = None
    needs_judgement: bool = False
    expects: Expectation | None = None
    digest: str = ""
    """Of the cell's content, so that a run is never resumed on other code."""


@dataclass(frozen=True)
class Cell:
    label: Label
    write: Callable[[Side, Path], None]
    """Puts one version into an empty folder."""
    require: Callable[[], object] = lambda: None
    """Raises if the cell's code cannot be found, so that a run fails before it spends."""
    project_at: Callable[[Path], Project] = lambda root: Project()
