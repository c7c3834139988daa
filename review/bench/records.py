"""What a bench run stores. These are the formats of its files, so no field is ever removed or renamed."""

import hashlib
from enum import StrEnum

import msgspec

from crossguard.review.bench.cell import Label, Side
from crossguard.review.findings import DefectClass, Finding, Level, Reliability

VERSION = 1


class Arm(StrEnum):
    STANDARD = "standard"
    SCOPE_OFF = "scope-off"
    """The entry file alone, with nothing that it imports."""
    VERIFIER_OFF = "verifier-off"


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """What is being measured. Rolls of different recipes never share a folder."""

    version: int = VERSION
    release: str
    model: str | None
    """None for the built-in checks."""
    endpoint: str | None = None
    effort: str | None = None
    prompts: str | None = None
    scope_budget: int


class Slot(msgspec.Struct, frozen=True, order=True):
    """One roll of one version of a cell."""

    arm: Arm
    side: Side
    number: int


class CellPlan(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    label: Label
    slots: tuple[Slot, ...]


class Claim(msgspec.Struct, frozen=True, kw_only=True):
    """A finding, as far as the scorer and a judge need it."""

    title: str
    explanation: str
    defect_class: DefectClass = msgspec.field(name="class")
    reliability: Reliability
    level: Level
    places: tuple[tuple[str, int], ...]
    """The path and line of the location, then of each step of the trace."""
    is_introduced: bool | None = None

    @classmethod
    def of(cls, finding: Finding, is_introduced: bool | None = None) -> "Claim":
        return cls(
            title=finding.title,
            explanation=finding.explanation,
            defect_class=finding.defect_class,
            reliability=finding.reliability,
            level=finding.level,
            places=tuple((place.path, place.line) for place in (finding.location, *finding.trace)),
            is_introduced=is_introduced,
        )

    @property
    def stands(self) -> bool:
        return self.level is not Level.HINT

    def key(self, cell: str) -> str:
        """What a verdict refers to. It covers the wording: one line can draw a right and a wrong claim."""
        said = (cell, self.defect_class, self.title, self.explanation, self.places[0])
        return hashlib.sha256(msgspec.json.encode(said)).hexdigest()[:10]


class Roll(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    claims: tuple[Claim, ...] = ()
    failure: str | None = None
    """Why it gave no result. It is tried again when the run is resumed."""
    dollars: float = 0.0
    tokens: int = 0
    seconds: float = 0.0


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    finding: str
    is_the_defect: bool
    judge: str
    """Who or what decided."""
    note: str = ""
