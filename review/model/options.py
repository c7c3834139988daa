"""What a caller chooses for one review."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from crossguard.resolver.source import Source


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
