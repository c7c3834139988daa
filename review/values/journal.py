"""Which piece of shared work made each object, and what it did to the objects of others.

Shared work is a module's statements, one declaration or one injected instance. It is *late* if a request is
the first to need it. No other request may notice that it has been done, or rows would depend on their order.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import NamedTuple

from crossguard.resolver.body import Function
from crossguard.review.values.reads import Read
from crossguard.review.values.state import Join, State
from crossguard.review.values.things import Cell, Closure, Obj, Site, Value


class Maker(NamedTuple):
    path: str
    read: Read


class SharedState(State):
    """Remembers what each slot held before its first write, which the trail may forget."""

    def __init__(self, join: Join, inherited: Callable[[Obj, str], Value], clock: int) -> None:
        super().__init__(join, inherited, clock)
        self.overwritten: dict[tuple[Cell, str], Value | None] = {}

    def write(self, cell: Cell, key: str, value: Value) -> None:
        if cell.born < self.clock:
            self.overwritten.setdefault((cell, key), cell.slots.get(key))
        super().write(cell, key, value)


class Journal:
    def __init__(self) -> None:
        self.is_late = False
        self.paths: dict[Read, str] = {}
        """Of all shared work."""
        self.writers: dict[str, set[Read]] = {}
        """The start-up work that has changed the objects of each file."""
        self.passed: dict[str, set[Function]] = {}
        """The functions of each file that start-up work has handed to others."""
        self._clocks = [0]
        self._makers = [Maker("", Read())]

    @property
    def current(self) -> Maker:
        return self._makers[-1]

    def resume(self, maker: Maker, clock: int) -> None:
        """What is born from now on is this work's."""
        if maker.read.is_request:
            maker = self._makers[0]
        elif maker.path:
            self.paths.setdefault(maker.read, maker.path)
        self._clocks.append(clock)
        self._makers.append(maker)

    def label(self, read: Read) -> str:
        """The same in every run of start-up."""
        return f"{self.paths.get(read, '')} {read.subject}"

    def maker(self, clock: int) -> Maker:
        return self._makers[bisect_right(self._clocks, clock) - 1]

    def finish(self, own: Maker, state: SharedState, start: int) -> None:
        for (cell, key), old in state.overwritten.items():
            maker = self.maker(cell.born)
            is_own = maker.read is own.read or (cell.born >= start and not maker.path)
            if is_own or (maker.path == own.path and own.read.is_statements):
                continue
            if not self.is_late:
                self.writers.setdefault(maker.path, set()).add(own.read)
            elif old is None:
                cell.slots.pop(key, None)
            else:
                cell.slots[key] = old

    def hand_over(self, functions: Iterable[Closure], call: Site) -> Iterable[Function]:
        """Late work counts only for `wrap(() => {})`, whose function no request can reach without it."""
        for function in functions:
            if not self.is_late:
                self.passed.setdefault(function.file.path, set()).add(function.node)
                yield function.node
            elif function.file is call.file and call.node.start <= function.node.start < call.node.end:
                yield function.node
