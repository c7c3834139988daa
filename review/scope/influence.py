"""Tells whether a reference bears on an operation in its own function, for code that no flow passes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from crossguard.resolver.body import (
    Assign,
    Binding,
    Block,
    Call,
    Case,
    Class,
    Conditional,
    Declare,
    Function,
    If,
    Member,
    Name,
    Node,
    Parameter,
    Property,
    Switch,
    Type,
    Unary,
    bare,
    children,
    walk,
)
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope.references import import_behind, is_message, links_of

_PAYLOAD = frozenset(
    {
        *("body", "query", "params", "param", "input", "searchParams", "nextUrl", "url"),
        *("originalUrl", "path", "method", "ip", "json", "text", "formData", "valid"),
        *("file", "files"),
    }
)
"""The members of a request that say what is asked, rather than who asks."""

_Access = tuple[Binding, tuple[str, ...]]
"""A variable and the members read from it: `request.query.id`."""


@dataclass(frozen=True)
class Operation:
    """Flagged code, or a call that leads to it."""

    file: ParsedFile
    start: int
    end: int
    spans_statements: bool
    """A race is one operation from its check to its act, wherever in between it is flagged."""
    is_exposure: bool
    """Reading a row does no harm until it is handed out, so a check just after the read still counts."""

    def shares_function_with(self, node: Node) -> bool:
        """The innermost function around `node` holds the operation too."""
        function = self.file.enclosing(node, Function)
        return function is not None and function.start < self.end and self.start < function.end

    @cached_property
    def names(self) -> list[Name]:
        """What the operation reads. Flagging the head of a route does not flag all that its handler does."""
        inside = [node for node in self.file.nodes if self.start <= node.start and node.end <= self.end]
        bodies = [node.body for node in inside if isinstance(node, Function) and node.body]
        bodies = [body for body in bodies if len(body.statements) > 1]
        return [
            node
            for node in inside
            if isinstance(node, Name) and not any(body.start <= node.start < body.end for body in bodies)
        ]

    @cached_property
    def sources(self) -> set[Name]:
        return _sources(self.file, self.names)

    @cached_property
    def results(self) -> set[Binding]:
        declare = self.file.enclosing(self.file.node_at(max(self.start, self.end - 2)), Declare)
        is_own = declare is not None and not isinstance(declare.value, Function | Class)
        return set(declare.bindings) if declare and is_own else set()


def influences(reference: Node, operation: Operation) -> bool:
    file = operation.file
    if any(isinstance(node, Name) and node in operation.sources for node in links_of(reference)):
        return True
    if _wraps(reference, operation):
        return True
    if not operation.shares_function_with(reference) and not _is_in_callback(reference, operation):
        return False
    call = _call_of(file, reference)
    given = _sources(file, _names_in(call.arguments)) if call else set()
    if reference.start < operation.end or operation.spans_statements:
        takes_input = _overlap(file, given, operation.sources) or any(
            _is_identity(file, each) for each in given
        )
        return _decides(file, reference) or takes_input
    takes_result = any(file.binding(name) in operation.results for name in given)
    is_check = _decides(file, reference) or any(
        _is_identity(file, each) for each in given - operation.sources
    )
    return operation.is_exposure and takes_result and is_check


def is_report(use: Code) -> bool:
    """It is, or is an argument of, a log line whose result nobody takes."""
    for outer in use.file.ancestors(use.node):
        if isinstance(outer, Block):
            return False
        if isinstance(outer, Call) and isinstance(use.file.parent(outer), Block):
            return is_message(outer)
    return False


def _wraps(reference: Node, operation: Operation) -> bool:
    """It stands beside the handler in a call, or decorates or types what is around the operation."""
    file = operation.file
    for outer in file.ancestors(reference):
        if isinstance(outer, Block):
            return False
        if outer.start <= operation.start < outer.end:
            if isinstance(outer, Class):
                return reference.start < outer.header_end
            return isinstance(outer, Call | Property | Function) or not _is_table(outer)
    return False


def _is_table(node: Node) -> bool:
    """Sibling entries that are routes of their own do not wrap each other, unlike a route's options."""
    handlers = [child for child in children(node) if any(isinstance(each, Function) for each in walk(child))]
    return len(handlers) > 1


def _is_in_callback(reference: Node, operation: Operation) -> bool:
    """It stands in a function that is written inside the operation's own."""
    own = operation.file.enclosing(operation.file.node_at(operation.start), Function)
    return own is not None and own.start <= reference.start < own.end


def _decides(file: ParsedFile, reference: Node, visited: frozenset[Binding] = frozenset()) -> bool:
    inner = reference
    for outer in file.ancestors(reference):
        if isinstance(outer, If | Conditional | Case) and inner is outer.test:
            return True
        if isinstance(outer, Switch):
            return inner is outer.value
        if isinstance(outer, Declare | Assign):
            bindings = set(_written(file, outer)) - visited
            return any(
                _decides(file, use, visited | bindings) for each in bindings for use in file.uses(each)
            )
        if isinstance(outer, Block):
            break
        inner = outer
    return False


def _written(file: ParsedFile, statement: Declare | Assign) -> list[Binding]:
    if isinstance(statement, Declare):
        return statement.bindings
    binding = file.binding(statement.target) if isinstance(statement.target, Name) else None
    return [binding] if binding else []


def _sources(file: ParsedFile, names: Iterable[Name]) -> set[Name]:
    """These names, and those that their variables were computed from."""
    found, pending, expanded = set[Name](), list(names), set[Binding]()
    while pending:
        found.add(name := pending.pop())
        binding = file.binding(name)
        declare = file.parent(binding) if binding else None
        if binding is None or binding in expanded or import_behind(declare):
            continue
        expanded.add(binding)
        if isinstance(declare, Declare) and not isinstance(declare.value, Function | Class | None):
            pending += _names_in([declare.value, *(assign.value for assign in file.assignments(binding))])
        elif isinstance(declare, Declare):
            pending += _names_in([assign.value for assign in file.assignments(binding)])
    return found


def _overlap(file: ParsedFile, given: set[Name], flagged: set[Name]) -> bool:
    """They share a local variable, or a part of a parameter."""
    theirs = list(_accesses(file, flagged))
    return any(
        binding is other and path[: len(other_path)] == other_path[: len(path)]
        for binding, path in _accesses(file, given)
        for other, other_path in theirs
    )


def _accesses(file: ParsedFile, names: Iterable[Name]) -> Iterator[_Access]:
    for name in names:
        binding = file.binding(name)
        if binding is not None and file.enclosing(binding, Function) and not _is_response(file, binding):
            yield binding, _members_read(file, name)


def _members_read(file: ParsedFile, name: Name) -> tuple[str, ...]:
    path, node = list[str](), file.parent(name)
    while isinstance(node, Member):
        path.append(node.name)
        node = file.parent(node)
    return tuple(path)


def _is_identity(file: ParsedFile, name: Name) -> bool:
    """Whatever a request carries beside its payload, and what a call finds out with no arguments at all."""
    binding = file.binding(name)
    declare = file.parent(binding) if binding else None
    if binding and isinstance(declare, Parameter):
        path = (*binding.path, *_members_read(file, name), *_decorator_names(declare))
        return not _is_response(file, binding) and _PAYLOAD.isdisjoint(path)
    value = declare.value if isinstance(declare, Declare) else None
    call = bare(value) if isinstance(value, Unary) else None
    return isinstance(call, Call) and not call.arguments and isinstance(call.callee, Name)


def _decorator_names(parameter: Parameter) -> list[str]:
    """NestJS spells `request.body` as `@Body()`."""
    return [name.name.lower() for name in _names_in(parameter.decorators)]


def _is_response(file: ParsedFile, binding: Binding) -> bool:
    parameter = file.parent(binding)
    function = file.parent(parameter) if isinstance(parameter, Parameter) else None
    if not isinstance(function, Function) or function.parameters[0] is parameter:
        return False
    read = {member for use in file.uses(binding) for member in _members_read(file, use)[:1]}
    return not read.isdisjoint(("send", "sendStatus", "end", "status", "render")) and "locals" not in read


def _call_of(file: ParsedFile, reference: Node) -> Call | None:
    """The call that runs it, or else the one that it is an argument of."""
    for outer in file.ancestors(reference):
        if isinstance(outer, Call | Block):
            return outer if isinstance(outer, Call) else None
    return None


def _names_in(nodes: Iterable[Node]) -> list[Name]:
    pending, names = list(nodes), []
    while pending:
        if isinstance(node := pending.pop(), Name):
            names.append(node)
        elif not isinstance(node, Type):
            pending += children(node)
    return names
