"""Remembers the answers to questions that may depend on themselves."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

_Key = TypeVar("_Key", bound=Hashable)
_Item = TypeVar("_Item")

MAX_DEPTH = 150


@dataclass
class _Stack:
    """The questions under way, shared by the memos that ask each other."""

    depths: dict[Hashable, int] = field(default_factory=dict)
    provisional: dict[Hashable, tuple[Any, ...]] = field(default_factory=dict)
    waits_on: int = MAX_DEPTH
    """The depth of the outermost open question that the current answer relied on."""


class Memo(Generic[_Key, _Item]):
    """A question met again while it is open has no items for now.

    An answer that relied on that is kept only until the outermost question is settled, or answers would
    depend on the order in which files were reviewed.
    """

    def __init__(self, shares_with: "Memo[Any, Any] | None" = None) -> None:
        self.settled: dict[_Key, tuple[_Item, ...]] = {}
        self._stack: _Stack = shares_with._stack if shares_with else _Stack()

    def get(
        self,
        key: _Key,
        compute: Callable[[], tuple[_Item, ...]],
        if_too_deep: Callable[[], tuple[_Item, ...]] = tuple,
    ) -> tuple[_Item, ...]:
        answer = self.settled.get(key)
        if answer is not None:
            return answer
        stack, question = self._stack, (id(self), key)
        depth = len(stack.depths)
        if question in stack.provisional:
            stack.waits_on = 0
            return stack.provisional[question]
        if question in stack.depths or depth >= MAX_DEPTH:
            stack.waits_on = min(stack.waits_on, stack.depths.get(question, 0))
            return () if question in stack.depths else if_too_deep()

        stack.depths[question] = depth
        outer, stack.waits_on = stack.waits_on, MAX_DEPTH
        try:
            answer = compute()
        finally:
            del stack.depths[question]
            waits_on, stack.waits_on = stack.waits_on, outer
            if not depth:
                stack.provisional.clear()
        if waits_on >= depth:
            self.settled[key] = answer
        else:
            stack.provisional[question] = answer
            stack.waits_on = min(outer, waits_on)
        return answer
