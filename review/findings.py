"""A finding, and the table that turns its severity and reliability into the level that editors show."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from crossguard.resolver.source import Source


class DefectClass(StrEnum):
    AUTHN = "authn"
    AUTHZ = "authz"
    TENANT = "tenant"
    WEBHOOK = "webhook"
    SQLI = "sqli"
    XSS = "xss"
    SSRF = "ssrf"
    RACE = "race"
    PATH = "path"
    COMMAND = "command"
    REDIRECT = "redirect"
    NOSQLI = "nosqli"
    POLLUTION = "pollution"
    TEMPLATE = "template"
    DESERIALIZATION = "deserialization"
    REDOS = "redos"
    OTHER = "other"


class Severity(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"

    @property
    def rank(self) -> int:
        """0 for the gravest."""
        return list(Severity).index(self)


class Reliability(StrEnum):
    CONFIRMED = "confirmed"
    CROSS_FILE_UNVERIFIED = "cross-file-unverified"
    UNVERIFIED = "unverified"
    UNSUPPORTED = "unsupported"


class Level(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFORMATION = "information"
    HINT = "hint"

    @property
    def rank(self) -> int:
        """0 for the most pressing."""
        return list(Level).index(self)


class Origin(StrEnum):
    CHECK = "check"
    MODEL = "model"


class Standing(StrEnum):
    """Only an open finding can block. Lists are in this order."""

    OPEN = "open"
    EXISTING = "existing"
    """It is not the work of the change under review."""
    KNOWN = "known"
    DISMISSED = "dismissed"


@dataclass(frozen=True, order=True)
class Place:
    """A range of code. Lines and columns count from 1, columns in code points; `end_column` is excluded."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    note: str = ""

    @classmethod
    def of(cls, source: Source, start: int, end: int, note: str = "") -> Self:
        return cls(source.path, *source.position(start), *source.position(end), note)

    @classmethod
    def start_of(cls, path: str, line: int = 1) -> Self:
        return cls(path, line, 1, line, 1)


@dataclass(frozen=True)
class Quote:
    """Code that was cited as evidence and found to exist."""

    place: Place
    text: str
    is_removed: bool = False
    """The change under review removed it. `place` is then the line that now stands where it stood."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One way to a defect. Other ways to it have rows of their own with the same id.

    The checks give a row for each flow. A report has one for each call: see `grouped_by_call`.
    """

    id: str
    flow: str = ""
    """Tells a check's rows of one target apart by entry point, source, call and sink. Lines play no part."""
    likeness: str = field(default="", compare=False)
    """As `flow`, but paths play no part either, and copies share it. A baseline knows a flow by it."""
    routes: tuple[str, ...] = ()
    """The titles of those that reach it. Empty for a model's, and for what all routes share."""
    target: str
    title: str
    explanation: str
    remedy: str = ""
    defect_class: DefectClass
    cwe: int | None
    severity: Severity
    reliability: Reliability
    reliability_reason: str = ""
    origin: Origin
    rolls: int = 1
    of: int = 1
    symbol: str
    """The declaration around the location."""
    location: Place
    also_at: tuple[Place, ...] = ()
    """Further places in the same function that need the same mending."""
    function: Place | None = None
    """For a check's flow: the function that holds the location."""
    anchor: Place
    """Where it shows in the target: the call that leads to the location, else the location itself."""
    trace: tuple[Place, ...] = ()
    guard: Place | None = None
    """The check that should have prevented it, or the code that shows the rule it breaks."""
    evidence: tuple[Quote, ...] = ()
    hinges_on: tuple[str, ...] = ()
    """The symbols of the unseen items that could change the verdict."""
    is_stale: bool = False
    dismissal: str | None = None
    """The reason given in a `crossguard-ignore` comment."""
    dismissed_at: Place | None = None
    """That comment."""
    is_introduced: bool | None = None
    """Whether it is the work of the change under review. None outside a change."""
    is_known: bool = False
    """The baseline holds it."""

    @property
    def places(self) -> tuple[Place, ...]:
        """The defect, then the way to it."""
        return self.location, *self.also_at, self.anchor, *self.trace

    @property
    def standing(self) -> Standing:
        if self.dismissal is not None:
            return Standing.DISMISSED
        if self.is_known:
            return Standing.KNOWN
        return Standing.EXISTING if self.is_introduced is False else Standing.OPEN

    @property
    def urgency(self) -> tuple[int, int, int]:
        """Least for the one to look at first."""
        return list(Standing).index(self.standing), self.level.rank, self.severity.rank

    @property
    def is_old(self) -> bool:
        return self.standing in (Standing.EXISTING, Standing.KNOWN)

    @property
    def level(self) -> Level:
        if self.reliability is Reliability.UNSUPPORTED:
            return Level.HINT
        is_grave = self.severity in (Severity.CRITICAL, Severity.HIGH)
        if self.reliability is not Reliability.CONFIRMED:
            return Level.WARNING if is_grave else Level.INFORMATION
        if is_grave:
            return Level.ERROR
        return Level.WARNING if self.severity is Severity.MEDIUM else Level.INFORMATION


def finding_id(defect_class: DefectClass, path: str, symbol: str, flagged_code: str) -> str:
    """Stays the same when wording, layout or line numbers change."""
    return digest(defect_class, path, symbol, "".join(flagged_code.split()))


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:16]
