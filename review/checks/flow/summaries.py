"""Keeps the summaries of functions, and the analysis within its bounds.

A summary that is kept from an earlier target only saves time. It is charged as if it were made anew, so that
findings never depend on the order in which files are reviewed.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from crossguard.resolver.body import Function
from crossguard.review.checks.flow.data import Proof, Value
from crossguard.review.checks.flow.events import Events

MAX_CALL_DEPTH = 40
MAX_WORK_PER_FILE = 2_000_000
"""How many bytes of code may be run for one target, counting each function every time."""


@dataclass(frozen=True)
class Summary:
    result: Value
    this: Value | None
    """None if the function leaves it as it was."""
    proof: Proof | None
    events: Events


@dataclass(eq=False)
class _Making:
    """A summary, with what it took to make it."""

    key: Hashable
    function: Function
    summary: Summary | None = None
    work: int = 0
    inner: list[_Making] = field(default_factory=list)
    height: int = 1
    is_cut: bool = False
    """A bound or a recursion cut it short, so it holds only for this target."""


class Summaries:
    def __init__(self) -> None:
        self._kept: dict[Hashable, _Making] = {}
        self._under_way: list[_Making] = []
        self._current: dict[Hashable, _Making] = {}
        self._allowance = MAX_WORK_PER_FILE

    def begin_target(self) -> None:
        self._current = {}
        self._allowance = MAX_WORK_PER_FILE

    def spend(self, function: Function, events: Events) -> bool:
        """Work is counted rather than timed, so that a slow machine gives the same findings."""
        work = function.end - function.start
        self._allowance -= work
        if self._under_way:
            self._under_way[-1].work += work
        if self._allowance < 0:
            self._cut()
            events.bounds.add("it reaches more code than the checks follow for one file")
        return self._allowance >= 0

    def get(
        self, function: Function, shape: Hashable, make: Callable[[], Summary], events: Events
    ) -> Summary | None:
        """None for a function that is already running, however its arguments have grown since."""
        is_too_deep = len(self._under_way) >= MAX_CALL_DEPTH
        if is_too_deep:
            events.bounds.add(f"calls are nested more than {MAX_CALL_DEPTH} deep")
        if is_too_deep or any(each.function is function for each in self._under_way):
            self._cut()
            return None
        key = function, shape
        making = self._current.get(key) or self._adopt(key) or self._make(_Making(key, function), make)
        if self._under_way:
            caller = self._under_way[-1]
            caller.inner.append(making)
            caller.height = max(caller.height, making.height + 1)
            caller.is_cut |= making.is_cut
        return making.summary

    def _cut(self) -> None:
        if self._under_way:
            self._under_way[-1].is_cut = True

    def _make(self, making: _Making, make: Callable[[], Summary]) -> _Making:
        self._under_way.append(making)
        making.summary = make()
        self._under_way.pop()
        self._current[making.key] = making
        if not making.is_cut:
            self._kept[making.key] = making
        return making

    def _adopt(self, key: Hashable) -> _Making | None:
        """A kept summary, unless making it here and now would give another."""
        kept = self._kept.get(key)
        if kept is None or len(self._under_way) + kept.height > MAX_CALL_DEPTH:
            return None
        running = {each.function for each in self._under_way}
        new: dict[Hashable, _Making] = {}
        pending = [kept]
        while pending:
            making = pending.pop()
            known = self._current.get(making.key)
            if making.function in running or (known and known.is_cut):
                return None
            if known is None and new.setdefault(making.key, making) is making:
                pending += [each for each in making.inner if each.key not in new]
        work = sum(each.work for each in new.values())
        if work > self._allowance:
            return None
        self._allowance -= work
        self._current.update(new)
        return kept
