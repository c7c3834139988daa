"""The two interfaces of the evaluator: what it offers, and what it leaves to its `Domain`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Protocol

from msgspec import Struct

from crossguard.resolver.body import Call, Node, Type
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.values.reads import Read
from crossguard.review.values.state import Mark, Path, State
from crossguard.review.values.things import (
    SERVING,
    Atom,
    Closure,
    Constructor,
    Facts,
    Labels,
    Obj,
    Scope,
    Site,
    Value,
    one,
)


class Frame:
    """One running function, or the top level of a module."""

    __slots__ = ("call", "closure", "depth", "exits", "file", "mark", "parent", "plain", "yielded")

    def __init__(
        self, file: ParsedFile, closure: Closure | None, call: Site | None, parent: Frame | None, mark: Mark
    ) -> None:
        self.file = file
        self.closure = closure
        self.call = call
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.mark = mark
        self.plain = 0
        """How many calls in a row, up to this one, were given nothing to follow."""
        self.exits: list[tuple[Path, Value]] = []
        self.yielded: Value = ()

    def stack(self) -> list[Frame]:
        """The outermost first."""
        frames = [self]
        while parent := frames[-1].parent:
            frames.append(parent)
        return frames[::-1]


@dataclass
class Catch:
    """An enclosing `try`, or whatever else takes the ways that leave a piece of code."""

    mark: Mark
    paths: list[Path] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    promise_in: Frame | None = None
    """For the handler of a promise, the function that attaches it."""


@dataclass
class Run:
    """One request, or the start-up of one module or declaration."""

    state: State
    read: Read
    budget: int
    spent: int = 0
    catches: list[Catch] = field(default_factory=list)
    breaks: list[Catch] = field(default_factory=list)
    running: set[object] = field(default_factory=set)
    results: dict[object, Value] = field(default_factory=dict)
    counts: dict[Node, int] = field(default_factory=dict)
    last_match: Value = ()
    """What `RegExp.$1` is part of."""


class Invocation(Struct, frozen=True):
    """A call of something that is not the workspace's code."""

    callee: Atom
    this: Value
    arguments: list[Value]
    site: Site
    is_new: bool = False


class Interest(IntEnum):
    """How much the data that a call is given makes it worth entering."""

    NONE = 0
    STORED = 1
    CALLER = 2
    UNTRUSTED = 3


class Before(Struct, frozen=True):
    """How things stood when a call began."""

    facts: Facts
    writes: int
    spent: int


class Side(Struct, frozen=True):
    given: Facts
    """By the test."""
    facts: Facts
    """At its end."""
    is_alive: bool
    exit: int | None
    """The position of its `return` among the frame's exits. A side that left without one has thrown."""


class Domain(Protocol):
    """Gives labels and facts their meaning, and stands in for libraries."""

    def join(self, ways: Sequence[Facts]) -> Facts:
        """What holds where these ways meet."""

    def package(self, specifier: str) -> Value: ...

    def stand_ins(self, path: str) -> dict[str, Value]:
        """By name, what takes the place of a file's own code. `default` is also its whole `exports`."""

    def member(self, owner: Atom, name: str, node: Node, holder: Value) -> Value:
        """Of an opaque thing or a text. `holder` is the object that has it as a prototype, or itself."""

    def index(self, owner: Value, key: Value, found: Value, node: Node) -> Value:
        """`owner[key]` with a key that is not known. `found` is all that the owner holds."""

    def assign(self, owner: Value, name: str | None, key: Value, value: Value, node: Node) -> None: ...

    def call(self, invocation: Invocation) -> Value: ...

    def tag(self, invocation: Invocation, parts: list[tuple[Value, Node]]) -> Value:
        """A tagged template."""

    def instance(self, declared: Atom, arguments: list[str]) -> Value:
        """Of a library's type, with the names of its type arguments."""

    def splice(self, part: Value, before: str, after: str, node: Node) -> Labels:
        """The labels that `part` gives to the text that it is put into."""

    def of_some(self, facts: Facts, element: Value) -> Facts:
        """What is left of facts about an element, if they hold of only some in its list."""

    def computed(self, operands: Sequence[Value]) -> Labels:
        """The labels of a number that is computed from these."""

    def assume(self, atom: Atom, truth: bool, node: Node) -> Facts:
        """What follows if this labelled or pending atom is truthy, or falsy."""

    def compare(self, operator: str, left: Value, right: Value, node: Node) -> tuple[Facts, Facts]:
        """What follows if it is true, and if it is false. `!=` and `!==` arrive as their opposites."""

    def branched(self, test: Node, before: Facts, sides: Sequence[Side]) -> None:
        """Both sides of a test have run."""

    def entered(self, frame: Frame) -> None:
        """A request has called a function."""

    def left(self, frame: Frame) -> None:
        """That function has run to its end, and its exits have not met yet."""

    def caught(self, node: Node) -> None:
        """A `catch` begins."""

    def dropped(self, call: Site, value: Value, before: Before) -> None:
        """Nobody uses the result of this call."""

    def defaulted(self, value: Value, default: Value, node: Node) -> Value:
        """The left side of `value || default`."""

    def markup(self, attributes: Value, node: Node) -> None: ...

    def interest(self, labels: Labels) -> Interest: ...

    def knows_caller(self) -> bool: ...

    def passed_over(self, labels: Labels, call: Site) -> Value:
        """The result of a call that is not entered, and was given no untrusted data."""

    def matters(self, labels: Labels) -> Labels:
        """Those that a bound must not lose in silence."""

    def lost(self, labels: Labels, reason: str) -> None: ...

    def effects(self) -> int:
        """Rises with each thing that a second run of the same call would have to report again."""


class Machine(ABC):
    """The evaluator, as its parts and its domain see it."""

    domain: Domain
    run: Run
    state: State
    frame: Frame
    focus: set[str]
    """The files whose functions start-up code always enters."""
    made: dict[Node, Closure]
    """The inner functions of those files, as start-up last made them."""
    passed: set[Node]
    """The functions that start-up code has handed to others, as a handler is to its wrapper."""

    @property
    def is_serving(self) -> bool:
        return self.state.clock >= SERVING

    def site(self, node: Node) -> Site:
        return Site(self.frame.file, node)

    def new_object(self, proto: Value = (), **slots: Value) -> Obj:
        made = Obj(self.state.clock, proto)
        made.slots.update(slots)
        return made

    def new_array(self, elements: Sequence[Value]) -> Value:
        made = Obj(self.state.clock, is_array=True)
        made.slots.update({str(position): element for position, element in enumerate(elements)})
        return one(made)

    def maybe(self, action: Callable[[], Value]) -> Value:
        """Runs code that may not run at all, such as a loop's body. What it proves is taken to hold."""
        state = self.state
        mark = state.mark()
        result = action()
        if state.is_alive:
            state.meet(mark, [Path({}, state.facts)])
        else:
            state.rewind(mark)
        return result

    def throw(self, value: Value) -> None:
        if self.run.catches and self.state.is_alive:
            catch = self.run.catches[-1]
            catch.paths.append(self.state.capture(catch.mark))
            catch.values.append(value)
        self.state.is_alive = False

    def enter_handler(self, catch: Catch, node: Node) -> list[Path]:
        """Goes on from wherever the body may have thrown. Gives the way on which it did not."""
        paths: list[Path] = []
        self.state.end(catch.mark, paths)
        self.state.merge(catch.mark, [Path({}, catch.mark.facts), *catch.paths])
        self.domain.caught(node)
        return paths

    def may_throw(self, facts: Facts) -> None:
        """A library may throw here, and then these facts hold."""
        if self.run.catches:
            catch = self.run.catches[-1]
            catch.paths.append(Path(self.state.capture(catch.mark).writes, self.state.facts | facts))

    @abstractmethod
    def evaluate(self, node: Node, scope: Scope) -> Value: ...

    @abstractmethod
    def execute(self, statements: Sequence[Node], scope: Scope) -> None: ...

    @abstractmethod
    def bind(self, node: Node, value: Value, scope: Scope) -> None:
        """Gives the names of a `Declare` or a `Parameter` their parts of the value."""

    @abstractmethod
    def member(self, owner: Value, name: str, node: Node) -> Value: ...

    @abstractmethod
    def elements(self, owner: Value, node: Node) -> Value:
        """All that an array or object holds."""

    @abstractmethod
    def call(self, callee: Value, this: Value, arguments: list[Value], site: Site) -> Value: ...

    @abstractmethod
    def call_node(self, node: Call, scope: Scope) -> Value: ...

    @abstractmethod
    def construct(self, callee: Value, arguments: list[Value], site: Site) -> Value: ...

    @abstractmethod
    def split(self, value: Value, node: Node) -> tuple[Value, Value]:
        """The truthy and the falsy alternatives, each with what follows from that."""

    @abstractmethod
    def compose(self, parts: Sequence[tuple[Value, Node]]) -> Value:
        """The text that these parts make."""

    @abstractmethod
    def instance(self, declared: Type, file: ParsedFile, scope: Scope) -> Value:
        """What stands in for a value of which only the type is known. Empty if the type does not help."""

    @abstractmethod
    def singleton(self, constructor: Constructor) -> Value:
        """The instance that a container would hand out."""

    @abstractmethod
    def namesakes(self, owner: str, name: str) -> Value:
        """The workspace's methods that `owner.name` may be, going by the two names alone."""

    @abstractmethod
    def isolated(self, file: ParsedFile, read: Read) -> AbstractContextManager[None]:
        """For start-up code, which sees nothing of the request that first needed it."""
