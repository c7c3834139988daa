"""What a piece of code refers to, and what it does with each of those things."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto

from crossguard.resolver.body import (
    Block,
    Call,
    CallKind,
    Declare,
    Imported,
    Jump,
    Literal,
    Member,
    Name,
    Node,
    Return,
    Template,
    Throw,
    bare,
)
from crossguard.review.scope.frameworks import LOG_METHODS


class Role(Enum):
    WRAPS = auto()
    """Middleware, a wrapper, a decorator, or a schema or handler that is registered beside them."""
    CALLS = auto()
    PASSES = auto()
    READS = auto()
    EXTENDS = auto()
    RENDERS = auto()
    VALIDATES = auto()
    """The type of a decorated parameter, which frameworks check at run time."""
    ACCEPTS = auto()
    """The type of any other parameter."""
    TYPES = auto()


class Fate(IntEnum):
    """What becomes of a result, from the least consequence to the most."""

    REPORTED = auto()
    """It goes into a log or an error."""
    DROPPED = auto()
    KEPT = auto()
    AWAITED = auto()
    CHECKS = auto()
    """It is awaited and then dropped, so it is called to act or to throw."""
    RETURNED = auto()
    SELECTS = auto()
    """It decides a branch."""
    GATES = auto()
    """It decides whether the function goes on."""


class Heat(IntEnum):
    """How near a value is to what the caller chose."""

    CONSTANT = auto()
    FETCHED = auto()
    """It was awaited, as a stored row is."""
    GIVEN = auto()
    """It is a parameter, or was computed or read from one."""
    FORWARDED = auto()
    """Of a call: it is handed the function's first parameter as a whole, so the work is done there."""


@dataclass(slots=True)
class Reference:
    node: Node
    """A name, an inline import, the outermost member of a chain, or a computed callee."""
    role: Role
    fate: Fate
    call: Call | None
    heat: Heat
    """Of the call's arguments and receiver."""
    is_local: bool
    """The chain starts at a parameter, a local or a result, so only a function behind it is of interest."""
    is_wiring: bool
    """It runs when the module is loaded, outside any function."""
    is_recovery: bool
    """It stands in a `catch` or `finally`."""

    def as_decisive(self) -> "Reference":
        """For code whose caller branches on its result: so does what it returns."""
        return replace(self, fate=Fate.GATES) if self.fate is Fate.RETURNED else self

    def as_middleware(self) -> "Reference":
        """For what stands where middleware is listed, outside any handler."""
        is_listed = self.role in (Role.READS, Role.PASSES) or self.call is not None
        return replace(self, role=Role.WRAPS) if is_listed else self


@dataclass(frozen=True)
class Reading:
    references: Sequence[Reference] = ()
    bulk: int = 0
    """The number of nodes: a size that neither names nor layout change."""
    has_gate: bool = False
    throws: bool = False
    refuses: bool = False
    """It answers with 401 or 403."""
    acts: bool = False
    """It hands its input to a call that it waits for."""
    sinks: bool = False
    """It builds text from its input, or puts its input into a query, a command, a path or a request."""
    renders: bool = False
    has_function: bool = False
    is_too_deep: bool = False
    """It nests too deeply to be read, so nothing else here is known."""


def is_message(call: Call) -> bool:
    """It looks like a log line: a method of the console, or a sentence as the first argument."""
    if isinstance(call.callee, Member) and call.callee.name in LOG_METHODS:
        return True
    first = call.arguments[0] if call.arguments and call.kind is CallKind.CALL else None
    pieces = first.parts if isinstance(first, Template) else [first]
    is_prose = any(isinstance(piece, Literal) and " " in piece.text for piece in pieces)
    return is_prose and isinstance(call.callee, Name)


def import_behind(declare: Node | None) -> Imported | None:
    """The import, `require` or `import()` that a declaration merely gives a name to."""
    value = bare(declare.value) if isinstance(declare, Declare) and declare.value else None
    while isinstance(value, Member):
        value = bare(value.owner)
    return value if isinstance(value, Imported) else None


def links_of(node: Node) -> Iterator[Node]:
    """`a.b.c`, then `a.b`, then `a`."""
    yield node
    while isinstance(node, Member):
        yield (node := node.owner)


def starts_at(node: Node) -> Node:
    """The start of a chain such as `z.string().min(1)`, into which nothing but constants goes."""
    while True:
        if isinstance(node, Member):
            node = node.owner
        elif isinstance(node, Call) and all(isinstance(each, Literal) for each in node.arguments):
            node = node.callee
        else:
            return node


def leaves(branch: Node | None) -> bool:
    """The branch ends by returning, throwing or jumping."""
    while isinstance(branch, Block) and branch.statements:
        branch = branch.statements[-1]
    return isinstance(branch, Return | Throw | Jump)
