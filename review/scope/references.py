"""What a piece of code refers to, and in which manner."""

from collections.abc import Collection, Iterator
from enum import StrEnum
from typing import NamedTuple

from crossguard.resolver.body import (
    Block,
    Call,
    CallKind,
    Cast,
    Declare,
    Function,
    Imported,
    Literal,
    Markup,
    Member,
    Name,
    Node,
    Parameter,
    Template,
    Throw,
    Type,
    bare,
    children,
    walk,
)
from crossguard.resolver.parsed import ParsedFile

_LOG_METHODS = frozenset({"log", "trace", "debug", "verbose", "info", "warn", "error", "fatal"})
"""The console's methods, which logging libraries copy."""


class Manner(StrEnum):
    GIVEN = "called with data"
    CALLED = "called"
    APPLIED = "applied"
    """A decorator, or what it is given."""
    VALIDATES = "checks a value"
    """The type of a decorated parameter or field, which frameworks read at run time."""
    NAMED = "named"
    """A Passport strategy, which runs as part of the guard that names it."""
    PASSED = "passed on"
    READ = "read"
    TYPE = "used as a type"
    RENDERED = "rendered"
    REPORTED = "goes into a log or an error"


class Reference(NamedTuple):
    node: Node
    """A name, an inline import, the outermost member of a chain, or a computed callee."""
    manner: Manner
    call: Call | None
    is_local: bool
    """The chain starts at a parameter, a local or a result, so only a function behind it is of interest."""


def references(file: ParsedFile, root: Node, skipped: Collection[Node] = ()) -> list[Reference]:
    """In the order in which they run."""
    found = []
    pending: list[tuple[Node, Manner, Call | None]] = [(root, Manner.READ, None)]
    while pending:
        node, manner, call = pending.pop()
        if node in skipped or (node is not root and import_behind(node)):
            continue
        if call is None and not isinstance(node, Name | Member | Imported):
            pending += _inside(file, node, manner)
            continue
        *_, start = links_of(node)
        is_local = not isinstance(start, Imported) and not _is_outer(file, start, root, skipped)
        if not isinstance(start, Name | Imported):
            pending.append((start, manner if manner in _LASTING else Manner.READ, None))
        if not is_local or call or (type(node) is Member and manner is Manner.PASSED):
            found.append(Reference(node, manner, call, is_local))
    return sorted(found, key=lambda reference: (reference.node.end, -reference.node.start))


def is_message(call: Call) -> bool:
    """It looks like a log line: a method of the console, or a sentence as the first argument."""
    if isinstance(call.callee, Member) and call.callee.name in _LOG_METHODS:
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
        node = node.owner
        while isinstance(node, Cast):
            node = node.value
        yield node


_LASTING = (Manner.APPLIED, Manner.REPORTED, Manner.TYPE)


def _inside(file: ParsedFile, node: Node, manner: Manner) -> list[tuple[Node, Manner, Call | None]]:
    if type(node) is Call:
        if isinstance(file.parent(node), Block) and is_message(node):
            manner = Manner.REPORTED
        if manner not in _LASTING:
            manner = Manner.GIVEN if _is_given_data(file, node) else Manner.CALLED
        handed = manner if manner in _LASTING else Manner.PASSED
        return [(bare(node.callee), manner, node), *((argument, handed, None) for argument in node.arguments)]
    if type(node) is Throw:
        manner = Manner.REPORTED
    elif type(node) is Type and manner not in (Manner.APPLIED, Manner.VALIDATES):
        manner = Manner.READ if node.is_query else Manner.TYPE
    elif type(node) is Function and manner is not Manner.TYPE:
        manner = Manner.READ
    marked = dict.fromkeys(decorators := getattr(node, "decorators", ()), Manner.APPLIED)
    if decorators and (declared := getattr(node, "type", None)):
        marked[declared] = Manner.VALIDATES
    if type(node) is Markup:
        marked[node.tag] = Manner.RENDERED
    return [(child, marked.get(child, manner), None) for child in children(node)]


def _is_given_data(file: ParsedFile, call: Call) -> bool:
    """Its arguments or its receiver hold a parameter or a local variable."""
    *_, receiver = links_of(call.callee)
    names = [node for argument in call.arguments for node in walk(argument) if type(node) is Name]
    for name in (*names, *([receiver] if type(receiver) is Name and receiver is not call.callee else [])):
        binding = file.binding(name)
        if file.enclosing(binding, Function) if binding else name.name == "this" and name is not receiver:
            return True
    return False


def _is_outer(file: ParsedFile, start: Node, root: Node, skipped: Collection[Node]) -> bool:
    if type(start) is not Name:
        return False
    if (binding := file.binding(start)) is None:
        return start.name in ("this", "super") and type(file.parent(start)) in (Member, Call, Cast)
    declare = file.parent(binding)
    if isinstance(declare, Parameter):
        return False
    return not root.start <= binding.start < root.end or declare in skipped or bool(import_behind(declare))
