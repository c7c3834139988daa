"""The model's part of the pipeline: rolls, merging, verification and the second look."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field

from crossguard.cache.ledger import Ledger
from crossguard.cache.store import Store
from crossguard.resolver.source import Source
from crossguard.review.model.settings import ModelSettings
from crossguard.review.report import Outcome, Spending
from crossguard.review.scope.scope import Scope


@dataclass(frozen=True, kw_only=True)
class ReviewOptions:
    notes: str = ""
    is_deep: bool = False
    """A panel of four lenses in place of the plain rolls."""
    verifies: bool = True
    before: Mapping[str, Source | None] = field(default_factory=dict)
    """In a review of a change: the earlier text of each changed file, None for a new one."""
    cancelled: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Halt:
    """A fault that every request would meet: a bad key, an unknown model, a spent budget, a server down."""

    message: str
    remedy: str


class ModelReviewer:
    """May be used from several threads. The caller has obtained consent. Imports the SDK on first use."""

    def __init__(
        self, settings: ModelSettings, store: Store | None, ledger: Ledger, max_cost: float | None = None
    ) -> None:
        """Without a store nothing is cached. `max_cost` caps this reviewer, within the daily budget."""

    @property
    def halt(self) -> Halt | None:
        """While this is set, `review` serves the cache and fails the rest without a request. It can lapse."""

    def resume(self) -> None:
        """Forgets the halt, for a user who asks again."""

    def review(self, scope: Scope, options: ReviewOptions) -> Outcome:
        """Blocks until done or cancelled. A failure is an outcome, not an exception."""
        raise NotImplementedError

    def recall(self, scope: Scope, options: ReviewOptions) -> Outcome | None:
        """The stored review of exactly this code, if any. Never makes a request."""

    def probe(self) -> Halt | None:
        """Whether the endpoint, key and model work. Sends no code and spends nothing."""


def estimate(scope: Scope, settings: ModelSettings, options: ReviewOptions) -> Spending:
    """What a review would likely cost."""
    raise NotImplementedError


def request_text(scope: Scope, settings: ModelSettings, options: ReviewOptions) -> str:
    """The exact text that a review would send."""
    raise NotImplementedError
