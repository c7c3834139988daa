"""What a caller chooses for one review."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from crossguard.resolver.source import Source
from crossguard.review.scope.scope import Ask, Scope


@dataclass(frozen=True, kw_only=True)
class ReviewOptions:
    notes: str = ""
    is_deep: bool = False
    """A panel of four lenses in place of the plain rolls."""
    verifies: bool = True
    before: Mapping[str, Source | None] = field(default_factory=dict)
    """In a review of a change: the earlier text of each changed file, None for a new one."""
    objection: Callable[[Collection[str]], str | None] = lambda paths: None
    """Asked before each request, with the files whose code it holds. A sentence stops the request."""
    cancelled: threading.Event = field(default_factory=threading.Event)
    at_workspace: Callable[[Callable[[], Scope]], Scope] = lambda work: work()
    """Runs work that reads the workspace. A front that reviews on other threads must take turns here."""

    def supplied(self, scope: Scope, asks: Sequence[Ask]) -> Scope:
        supplier = scope.supplier
        return self.at_workspace(lambda: supplier.supply(scope, asks)) if supplier else scope
