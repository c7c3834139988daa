"""Cuts a file into the pieces that can be shown alone: a function, a method, a class header, a statement."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from crossguard.resolver.body import (
    Array,
    Assign,
    Block,
    Call,
    Class,
    Declare,
    DeclareKind,
    Function,
    Imported,
    Member,
    Name,
    Node,
    Object,
    Parameter,
    Property,
    Return,
    bare,
    walk,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope.lines import Lines, size_of_lines, without

_LARGE_TABLE = 600
"""In nodes. Of a larger table or data class only the entries that are used are shown."""

_LARGE_UNIT = 3_000
"""In bytes. Of a larger function or call, an inner function or an entry of a list is shown alone."""
_SHORT_FUNCTION = 400
_SHORT_METHOD = 200

_WORD = re.compile(r"\w")
_COMMENT_OR_BLANK = ("", "//", "/*", "*", "* ", "*/")
"""The first two characters of such a line."""


class Unit:
    """A node without its `members`, the methods of a class, object or factory, which stand alone."""

    def __init__(self, file: ParsedFile, node: Node, is_link: bool = False) -> None:
        """A link is one call of a chain without its receiver: the `.use(x)` of `app.get().use(x)`."""
        self.file = file
        self.node = node
        self._is_link = is_link

    def __repr__(self) -> str:
        return f"Unit({self.file.path}, {self.symbol})"

    @cached_property
    def value(self) -> Node:
        return value_of(self.node)

    @cached_property
    def symbol(self) -> str:
        if isinstance(self.node, Parameter) and self.node.bindings:
            owner = self.file.symbol(self.node).removesuffix("constructor")
            return owner + self.node.bindings[0].name
        if isinstance(self.node, Call):
            return _call_symbol(self.node)
        if isinstance(self.node, Assign) and isinstance(self.node.target, Member):
            return dotted(self.node.target)
        symbol = self.file.symbol(self.node)
        name = self.own_name
        return symbol if not name or f".{symbol}".endswith(f".{name}") else f"{symbol}.{name}"

    @property
    def own_name(self) -> str:
        node = self.node
        if isinstance(node, Declare):
            return node.bindings[0].name if node.bindings else node.exported_as or ""
        return getattr(node.target if isinstance(node, Assign) else node, "name", None) or ""

    @property
    def is_type(self) -> bool:
        return isinstance(self.node, Declare) and self.node.kind is DeclareKind.TYPE

    @cached_property
    def is_code(self) -> bool:
        """It is or makes a function, unlike a constant, a schema or a class of fields."""
        value = self.value
        handed = map(bare, value.arguments) if isinstance(value, Call) else ()
        has_handler = any(
            isinstance(node, Function) and self.file.size(node) > _SHORT_FUNCTION for node in handed
        )
        is_statement = value is self.node and not isinstance(value, Parameter)
        return isinstance(value, Function) or bool(self.members) or has_handler or is_statement

    @cached_property
    def weight(self) -> int:
        """About its size. Comments and layout do not change it, and so do not change which code is chosen."""
        return self.file.size(self.node) - sum(map(self.file.size, self.left_out))

    @property
    def is_large(self) -> bool:
        return self.weight > _LARGE_UNIT

    @property
    def left_out(self) -> Sequence[Node]:
        """What lies in its node and is no part of it."""
        callee = self.node.callee if self._is_link and isinstance(self.node, Call) else None
        return [callee.owner] if isinstance(callee, Member) else self.members

    def holds(self, offset: int) -> bool:
        inside = self.node.start <= offset < self.node.end
        return inside and not any(node.start <= offset < node.end for node in self.left_out)

    @cached_property
    def members(self) -> Sequence[Node]:
        value = self.value
        if isinstance(value, Class):
            return () if _is_data_class(value) else value.members
        if isinstance(self.node, Declare) and self.node.kind is DeclareKind.NAMESPACE:
            return value.statements if isinstance(value, Block) else ()
        if isinstance(value, Object):
            return [entry for entry in value.properties if _holds_method(entry)]
        return _products(self.file, value) if isinstance(value, Function) else ()

    @cached_property
    def ranges(self) -> Sequence[Lines]:
        source, (first, last) = self.file.source, self.file.lines(self.node)
        callee = self.node.callee if self._is_link and isinstance(self.node, Call) else None
        if isinstance(callee, Member) and isinstance(callee.owner, Call):
            return [(source.line_of(callee.end - 1), last)]
        if not self.members:
            return [(first - self._has_remark(first), last)]
        if isinstance(self.value, Class):
            return [(first, source.line_of(self.value.header_end))]
        holes = [hole for member in self.members if (hole := self._own_lines(member))]
        return [lines for lines in without((first, last), holes) if _WORD.search(source.lines(*lines))]

    @cached_property
    def size(self) -> int:
        return sum(size_of_lines(self.file.source, *lines) for lines in self.ranges)

    @property
    def is_broken(self) -> bool:
        """A syntax error may hide some of its statements."""
        return any(
            start < self.node.end
            and self.node.start < max(end, start + 1)
            and not any(member.start <= start and end <= member.end for member in self.members)
            for start, end in self.file.body.hidden
        )

    def _has_remark(self, first: int) -> bool:
        """The line above a constant often says what its value cannot, such as that it is a fallback."""
        is_constant = isinstance(self.node, Declare) and not self.is_code and not self.is_type and first > 1
        return is_constant and self.file.source.lines(first - 1, first - 1).lstrip().startswith("//")

    def _own_lines(self, member: Node) -> Lines | None:
        """With the comments and blank lines above it. None if other code shares its first line."""
        source, (first, last) = self.file.source, self.file.lines(member)
        if source.data[source.span_of_lines(first, first)[0] : member.start].strip():
            return None
        while first > 1 and source.lines(first - 1, first - 1).strip()[:2] in _COMMENT_OR_BLANK:
            first -= 1
        return first, last


class Units:
    """Hands out one `Unit` for each node, so that what is learnt of it is learnt once."""

    def __init__(self) -> None:
        self._units: dict[Node, Unit] = {}
        self._links: dict[Node, Unit] = {}
        self._declaring: dict[Node, Unit | None] = {}

    def at(self, file: ParsedFile, node: Node) -> Unit:
        if (unit := self._units.get(node)) is None:
            unit = self._units[node] = Unit(file, node)
        return unit

    def around(self, file: ParsedFile, node: Node) -> Unit:
        """The function, method or statement that holds the node."""
        chain = [node, *file.ancestors(node)][-2::-1]
        unit = self.at(file, chain[0])
        for inner in chain[1:]:
            if inner in unit.members:
                unit = self.at(file, inner)
            elif inner is not unit.value and unit.is_large:
                is_entry = isinstance(file.parent(inner), Array) and not file.enclosing(inner, Function)
                unit = (
                    self.at(file, _holder(file, inner)) if is_entry or isinstance(inner, Function) else unit
                )
        return unit

    def applying(self, file: ParsedFile, node: Node) -> Unit:
        """What applies a middleware: its `.use(...)`, or all of a short declaration around that."""
        whole = self.around(file, node)
        if isinstance(node, Function) or (
            isinstance(whole.node, Property | Declare) and whole.weight <= _SHORT_METHOD
        ):
            return whole
        call = file.enclosing(node, Call)
        if call is None or call.end - getattr(call.callee, "end", 0) > _LARGE_UNIT:
            return self.at(file, _holder(file, node))
        return self._links.setdefault(call, Unit(file, call, is_link=True))

    def declaring(self, file: ParsedFile, node: Node) -> Unit | None:
        """What to show for a declaration or a function. None for a plain parameter."""
        if node not in self._declaring:
            found = _declaration(file, node)
            self._declaring[node] = None if found is None else self.at(file, found)
        return self._declaring[node]

    def header_of(self, unit: Unit) -> Unit | None:
        """The class that a member belongs to, if it has a base or a decorator that is given something."""
        if not isinstance(owner := unit.file.parent(unit.node), Class):
            return None
        is_telling = owner.extends or any(getattr(mark, "arguments", ()) for mark in owner.decorators)
        header = self.declaring(unit.file, owner) if is_telling else None
        return header if header and header.weight <= _SHORT_FUNCTION else None


def value_of(node: Node) -> Node:
    """What a declaration, property or assignment gives its name to."""
    if isinstance(node, Declare | Property | Assign) and node.value is not None:
        return bare(node.value)
    return node


def dotted(node: Node) -> str:
    """`a.b.c` for a chain of members, without the calls in it."""
    words = []
    while isinstance(node, Member | Call):
        if isinstance(node, Member):
            words.append(node.name)
        node = node.owner if isinstance(node, Member) else node.callee
    root = [node.name] if isinstance(node, Name) else [node.specifier] if isinstance(node, Imported) else []
    return ".".join([*root, *reversed(words)])


def _call_symbol(call: Call) -> str:
    """`router.get("/orders")` or `app.use(session)`."""
    callee = dotted(call.callee)
    *owners, method = [callee] if "/" in callee else callee.split(".")
    first = call.arguments[0] if call.arguments else None
    text = getattr(first, "text", None)
    label = f'"{text}"' if text is not None else dotted(first) if first is not None else ""
    return f"{'.'.join([*owners[:1], method])}({label[:80]})"


def _is_data_class(owner: Class) -> bool:
    """It has fields and no methods, as a DTO does, and is small enough to show whole."""
    has_methods = any(isinstance(value_of(member), Function) for member in owner.members)
    return not has_methods and not _is_large(owner)


def _holder(file: ParsedFile, node: Node) -> Node:
    """The statement, member or element around the node."""
    outward = (node, *file.ancestors(node))
    return next(outer for outer in outward if isinstance(file.parent(outer), Block | Object | Class | Array))


def _declaration(file: ParsedFile, node: Node) -> Node | None:
    if isinstance(node, Parameter):
        return node if node.is_field else None
    if isinstance(node, Declare | Assign):
        return node
    is_inside_function = False
    for outer in (node, *file.ancestors(node)):
        parent = file.parent(outer)
        if parent is file.body.module or parent is None:
            return outer
        if isinstance(outer, Declare | Assign) and not is_inside_function:
            return outer
        if isinstance(outer, Property) and _stands_alone(outer, parent):
            return outer
        # A function that is returned or passed on makes sense only with the function that makes it.
        is_inside_function = isinstance(outer, Block)
    return None


def _stands_alone(entry: Property, owner: Node) -> bool:
    if isinstance(owner, Class):
        return not _is_data_class(owner)
    return isinstance(owner, Object) and (_holds_method(entry) or _is_large(owner))


def _holds_method(entry: Property) -> bool:
    value = value_of(entry)
    if isinstance(value, Object):
        return any(map(_holds_method, value.properties))
    return isinstance(value, Function)


def _is_large(node: Node) -> bool:
    return node.end - node.start > _LARGE_TABLE and any(islice(walk(node), _LARGE_TABLE, None))


def _products(file: ParsedFile, factory: Function) -> list[Node]:
    """The methods of the object that a function returns, if it is a factory of several."""
    statements = factory.body.statements if factory.body else []
    last = statements[-1] if statements else None
    if not (isinstance(last, Return) and last.value and isinstance(made := bare(last.value), Object)):
        return []
    products: list[Node] = []
    for entry in made.properties:
        if isinstance(value := value_of(entry), Function):
            products.append(entry)
        elif isinstance(value, Name) and (binding := file.binding(value)):
            declare = file.parent(binding)
            if declare is not None and declare in statements and isinstance(value_of(declare), Function):
                products.append(declare)
    return products if len(products) > 1 else []
