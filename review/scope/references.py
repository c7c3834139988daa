"""What a piece of code refers to, and what it does with each of those things."""

from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True, slots=True)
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


@dataclass(frozen=True)
class Reading:
    references: Sequence[Reference]
    bulk: int
    """The number of nodes: a size that neither names nor layout change."""
    has_gate: bool
    throws: bool
    refuses: bool
    """It answers with 401 or 403."""
    acts: bool
    """It builds text from its input, or hands its input to a call that it waits for."""
    renders: bool
    has_function: bool
    registers: bool
    """It attaches routes or middleware to a router."""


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


def leaves(branch: Node | None) -> bool:
    """The branch ends by returning, throwing or jumping."""
    while isinstance(branch, Block) and branch.statements:
        branch = branch.statements[-1]
    return isinstance(branch, Return | Throw | Jump)
