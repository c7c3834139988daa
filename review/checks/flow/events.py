"""What the analysis of one function observed, for the checks to judge."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace

from crossguard.resolver.linking.values import Code
from crossguard.review.checks.flow.data import Move, Step, Subject, Taint
from crossguard.review.checks.marks import Hazard
from crossguard.review.checks.queries import Query

_MOST_WAYS = 16
"""How many ways from one call to one sink are told apart. They can double with each function."""


@dataclass(frozen=True, slots=True)
class Reach:
    """Data arrived at a sink, and nothing made it safe for that sink."""

    hazard: Hazard
    sink: Code
    taint: Taint
    is_mail: bool
    way: tuple[Step, ...]
    """The calls that are under way at the sink."""


@dataclass(frozen=True, slots=True)
class Selection:
    """A query chose its row by this value and by nothing else that varies."""

    query: Query
    taint: Taint


@dataclass
class Events:
    reaches: dict[Hashable, Reach] = field(default_factory=dict)
    selections: dict[Hashable, Selection] = field(default_factory=dict)
    vouched: set[Subject] = field(default_factory=set)
    """The values that, or whose rows, were held against something that the caller did not choose."""
    identity: set[str] = field(default_factory=set)
    """The members of the caller's identity that were read."""
    lapses: dict[Code, tuple[Step, ...]] = field(default_factory=dict)
    """The functions that ran and hold a faulty guard, with the calls that led to each."""
    bounds: set[str] = field(default_factory=set)
    """The limits that cut the analysis short."""
    _ways: Counter[Hashable] = field(default_factory=Counter)

    def reach(self, reach: Reach) -> None:
        taint = reach.taint
        splice = next((step for step in taint.trace if step.move is Move.SPLICE), None)
        key = reach.sink, reach.hazard, taint.subject, taint.kind, taint.marks, splice, reach.way[:1]
        self._ways[key] += 1
        self.reaches.setdefault((key, reach.way if self._ways[key] <= _MOST_WAYS else None), reach)

    def select(self, selection: Selection) -> None:
        self.selections.setdefault((selection.query.code, selection.taint.subject), selection)

    def absorb(
        self,
        inner: Events,
        way: tuple[Step, ...],
        taint_outside: Callable[[Taint], Taint],
        subjects_outside: Callable[[Iterable[Subject]], Iterable[Subject]],
    ) -> None:
        """Takes in the events of a function that was called, in the caller's terms."""
        for reach in inner.reaches.values():
            self.reach(replace(reach, taint=taint_outside(reach.taint), way=(*way, *reach.way)))
        for selection in inner.selections.values():
            self.select(replace(selection, taint=taint_outside(selection.taint)))
        self.vouched.update(subjects_outside(inner.vouched))
        for function, steps in inner.lapses.items():
            self.lapses.setdefault(function, (*way, *steps))
        self.identity |= inner.identity
        self.bounds |= inner.bounds
