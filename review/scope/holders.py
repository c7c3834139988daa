"""Finds the piece of code that holds a use: a route, a method, a function or an entry of a table."""

from dataclasses import dataclass

from crossguard.resolver.body import (
    Array,
    Assign,
    Block,
    Call,
    Class,
    Declare,
    Function,
    Node,
    Object,
    Property,
)
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope.conventions import is_route_file
from crossguard.review.scope.routes import is_registration, method_of, takes_handler
from crossguard.review.scope.units import value_of

_SHORT_TABLE = 6


@dataclass(frozen=True)
class Holder:
    node: Node
    calls: bool
    """The use stands in a function. Otherwise it is mounted, wrapped or listed."""
    is_entry: bool
    """A framework hands it requests."""


def holder_of(site: Code) -> Holder:
    file, inner = site
    calls = False
    for outer in file.ancestors(site.node):
        if isinstance(outer, Call) and inner is not outer.callee and _is_route(file, outer):
            return Holder(outer, calls, is_entry=True)
        if outer is file.body.module:
            break
        if _is_holder(file, outer, calls):
            return Holder(outer, calls, _is_entry(file, outer))
        calls = calls or isinstance(outer, Function)
        inner = outer
    return Holder(inner, calls, _is_entry(file, inner))


def _is_route(file: ParsedFile, call: Call) -> bool:
    """`procedure.use(fn).query(handler)` is one handler, and not a router with middleware."""
    if not is_registration(call):
        return False
    while (
        isinstance(next_link := file.parent(file.parent(call) or call), Call)
        and next_link.start == call.start
    ):
        if takes_handler(call := next_link) and not is_registration(call):
            return False
    return True


def _is_holder(file: ParsedFile, node: Node, is_in_function: bool) -> bool:
    owner = file.parent(node)
    if isinstance(node, Property) and isinstance(owner, Class):
        return True
    if isinstance(node, Declare | Assign):
        return is_in_function and (isinstance(value_of(node), Function) or _is_top_level(file, node))
    if isinstance(node, Call) and isinstance(owner, Array):
        return len(owner.items) > _SHORT_TABLE and file.enclosing(node, Function) is None
    if not isinstance(node, Property | Object) or _is_option(file, node):
        return False
    if isinstance(node, Object):
        return isinstance(owner, Array) and file.enclosing(node, Function) is None
    is_long = isinstance(owner, Object) and len(owner.properties) > _SHORT_TABLE
    return is_in_function or (is_long and file.enclosing(node, Function) is None)


def _is_option(file: ParsedFile, node: Node) -> bool:
    """It is one setting of a route, like `handler` beside `preHandler`, or plain data in a function."""
    if isinstance(node, Property) and not isinstance(value_of(node), Function | Call):
        return file.enclosing(node, Function) is not None
    options = file.parent(node)
    holder = file.parent(options) if options else None
    if isinstance(node, Property) and isinstance(value := value_of(node), Call):
        return file.enclosing(node, Function) is not None and not takes_handler(value)
    is_argument = isinstance(holder, Call) and (is_registration(holder) or method_of(holder) is None)
    return isinstance(holder, Array) or (is_argument and _has_few_functions(options))


def _has_few_functions(options: Node | None) -> bool:
    entries = options.properties if isinstance(options, Object) else []
    return sum(isinstance(value_of(entry), Function) for entry in entries) <= 2


def _is_top_level(file: ParsedFile, node: Node) -> bool:
    return isinstance(file.parent(node), Block) and file.enclosing(node, Function) is None


def _is_entry(file: ParsedFile, node: Node) -> bool:
    value = value_of(node)
    if isinstance(node, Property) and node.decorators:
        return True
    return (isinstance(value, Call) and takes_handler(value)) or is_route_file(file.path)
