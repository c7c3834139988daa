"""What came of reviewing one file."""

from dataclasses import dataclass
from enum import StrEnum

from crossguard.review.findings import Finding, Place
from crossguard.review.rules.untraced import Untraced
from crossguard.review.scope.scope import Scope, Unseen


class Status(StrEnum):
    SKIPPED = "skipped"
    ERROR = "error"
    DEGRADED = "degraded"
    COMPLETE = "complete"


class Stage(StrEnum):
    SCOPE = "scope"
    CHECKS = "checks"
    MODEL = "model"
    VERIFY = "verify"
    SECOND_LOOK = "second-look"


@dataclass(frozen=True)
class Spending:
    requests: int = 0
    cache_hits: int = 0
    tokens: int = 0
    dollars: float = 0.0

    def __add__(self, other: "Spending") -> "Spending":
        return Spending(
            self.requests + other.requests,
            self.cache_hits + other.cache_hits,
            self.tokens + other.tokens,
            self.dollars + other.dollars,
        )


@dataclass(frozen=True)
class Outcome:
    """What the checks, or the model, made of a scope."""

    stages: tuple[Stage, ...] = ()
    """The stages that gave a result."""
    findings: tuple[Finding, ...] = ()
    problems: tuple[str, ...] = ()
    """A sentence for each part that did not finish, or lost data at a bound. Each degrades the file."""
    has_failed: bool = False
    """A model review was asked for and gave nothing usable."""
    spending: Spending = Spending()
    untraced: tuple[Untraced, ...] = ()
    """Each degrades the file, unless it is dismissed."""


@dataclass(frozen=True)
class FileReport:
    path: str
    status: Status
    stages: tuple[Stage, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Dismissed ones too."""
    problems: tuple[str, ...] = ()
    """For a skipped file, the reason."""
    scope: Scope | None = None
    unused_dismissals: tuple[Place, ...] = ()
    spending: Spending = Spending()
    is_left_alone: bool = False
    """It is a test or the like that the application does not load, so the checks did not run."""
    flows: tuple[Finding, ...] = ()
    """The findings before they were grouped."""

    @property
    def unseen(self) -> tuple[Unseen, ...]:
        return self.scope.unseen if self.scope else ()
