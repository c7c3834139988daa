"""One file's text and body facts, with the questions that can be answered from that file alone."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from msgspec import msgpack

from crossguard.resolver.body import (
    Assign,
    Binary,
    Binding,
    Block,
    Body,
    Call,
    Cast,
    Class,
    Conditional,
    Declare,
    DeclareKind,
    Function,
    If,
    Imported,
    Literal,
    Loop,
    Member,
    Name,
    Node,
    Parameter,
    Property,
    Return,
    Switch,
    Type,
    Unary,
    bare,
    children,
    walk_own,
)
from crossguard.resolver.source import Source, Span

_N = TypeVar("_N", bound=Node)
_SCOPES = frozenset({Block, Function, Class, Loop, Switch})
_NO_BODY = Body(Block(0, 0, []), [], [], [])
_BODY = msgpack.Decoder(Body)
_LAYOUT = b" \t\n;'\""


@dataclass
class _Outline:
    nodes: list[Node] = field(default_factory=list)
    parents: dict[Node, Node] = field(default_factory=dict)
    declared: dict[tuple[Node, str], list[Binding]] = field(default_factory=dict)


class ParsedFile:
    """Never changes, so it may be read from any thread. An edit makes a new one."""

    def __init__(self, source: Source, body: Body) -> None:
        self.source = source
        self.body = body
        self.path = source.path
        self._bindings: dict[Name, Binding | None] = {}
        self._nodes_at: dict[int, Node] = {}
        self._sizes: dict[Node, int] = {}
        self._own_sizes: dict[Node, int] = {}

    def __repr__(self) -> str:
        return f"ParsedFile({self.path!r})"

    @property
    def nodes(self) -> Sequence[Node]:
        """Every node, each parent before its children."""
        return self._outline.nodes

    @property
    def hidden(self) -> Sequence[Span]:
        return self.body.hidden

    def text(self, node: Node) -> str:
        return self.source.text(node.start, node.end)

    def copy(self) -> "ParsedFile":
        """With nodes of its own."""
        return ParsedFile(self.source, _BODY.decode(msgpack.encode(self.body)))

    def become(self, source: Source, body: Body) -> None:
        """Only for a `copy` that no other part holds."""
        self.__dict__ = ParsedFile(source, body).__dict__

    def code(self, start: int, end: int) -> bytes:
        """The text without comments, white space, quotes and semicolons, which formatters move."""
        data, comments = self.source.data, self.body.comments
        parts = []
        for left, right in comments[bisect_left(comments, (start,)) : bisect_left(comments, (end,))]:
            parts.append(data[start:left])
            start = right
        return b"".join([*parts, data[start:end]]).translate(None, _LAYOUT)

    def size(self, node: Node) -> int:
        """About its bytes as code is usually laid out. Comments and formatting do not change it."""
        if (size := self._sizes.get(node)) is None:
            size = self._sizes[node] = self._length(node) * 4 // 3
        return size

    def own_size(self, function: Function) -> int:
        """As `size`, without the bodies of the functions inside it."""
        if function not in self._own_sizes:
            inner = (node for node in walk_own(function) if type(node) is Function and node is not function)
            length = self._length(function) - sum(self._length(node.body) for node in inner if node.body)
            self._own_sizes[function] = length * 4 // 3
        return self._own_sizes[function]

    def lines(self, node: Node) -> tuple[int, int]:
        return self.source.line_of(node.start), self.source.line_of(max(node.start, node.end - 1))

    def parent(self, node: Node) -> Node | None:
        return self._outline.parents.get(node)

    def ancestors(self, node: Node) -> Iterator[Node]:
        """From the parent outward, ending with the module."""
        parents = self._outline.parents
        while (parent := parents.get(node)) is not None:
            yield (node := parent)

    def enclosing(self, node: Node, kind: type[_N]) -> _N | None:
        return next((outer for outer in self.ancestors(node) if isinstance(outer, kind)), None)

    def node_at(self, offset: int) -> Node:
        """The innermost node that covers `offset`."""
        if offset not in self._nodes_at:
            node: Node = self.body.module
            while inner := [child for child in children(node) if child.start <= offset < child.end]:
                node = inner[-1]
            self._nodes_at[offset] = node
        return self._nodes_at[offset]

    def binding(self, name: Name) -> Binding | None:
        """The declaration that `name` refers to; None for a global, `this` and `super`."""
        try:
            return self._bindings[name]
        except KeyError:
            found = self._bindings[name] = self._look_up(name)
            return found

    def names_type(self, reference: Node) -> bool:
        user = self.parent(reference)
        return isinstance(user, Type) and not user.is_query

    def sibling(self, binding: Binding, *, as_type: bool) -> Binding:
        """Of the declarations that share this one's name and scope, the one that a type or a value means."""
        declaration = self.parent(binding)
        scope = self.parent(declaration) if declaration else None
        candidates = self._outline.declared.get((scope, binding.name)) if scope else None
        return self._choose(candidates, as_type) if candidates else binding

    def uses(self, binding: Binding) -> list[Name]:
        return [name for name in self._names.get(binding.name, ()) if self.binding(name) is binding]

    def assignments(self, binding: Binding) -> list[Assign]:
        """Where the variable is given a value after its declaration."""
        return [
            assign
            for use in self.uses(binding)
            if isinstance(assign := self.parent(use), Assign) and assign.target is use
        ]

    def accesses(self, member: str) -> Sequence[Member]:
        """Every `something.member` in the file."""
        return self._members.get(member, ())

    def import_of(self, binding: Binding) -> Imported | None:
        """The `import` or `require` that gives the name its value."""
        declare = self.parent(binding)
        value = bare(declare.value) if isinstance(declare, Declare) and declare.value else None
        return value if isinstance(value, Imported) else None

    def is_condition(self, node: Node) -> bool:
        """Whether nothing but the truth of the expression is used."""
        user = self.parent(node)
        if isinstance(user, Binary) and user.operator in ("&&", "||"):
            return self.is_condition(user)
        is_test = isinstance(user, If | Conditional) and user.test is node
        return is_test or (isinstance(user, Unary) and user.operator == "!")

    def results(self, function: Function) -> Sequence[Node]:
        """The expressions that a function returns."""
        return self._results.get(function, ())

    @cached_property
    def heirs(self) -> Sequence[Node]:
        """What may extend or implement a type: classes, interfaces, and annotated constants and functions."""
        return [node for node in self.nodes if _may_inherit(node)]

    def symbol(self, node: Node) -> str:
        """A name for the declaration at or around `node` that survives moving it: `Orders.find`."""
        names: list[str] = []
        for outer in (node, *self.ancestors(node)):
            if isinstance(outer, Declare) and outer.kind is not DeclareKind.IMPORT:
                is_local = self.enclosing(outer, Function) is not None
                if not is_local or isinstance(outer.value, Function | Class):
                    names.append(outer.bindings[0].name if outer.bindings else outer.exported_as or "default")
            elif isinstance(outer, Property) and outer.name:
                if isinstance(outer.value, Function) or self.enclosing(outer, Function) is None:
                    names.append(outer.name)
            elif isinstance(outer, Assign) and isinstance(outer.target, Member):
                if isinstance(outer.value, Function):
                    names.append(outer.target.name)
            elif isinstance(outer, Call) and self.parent(outer) is self.body.module:
                names.append(self._statement_name(outer))
        return ".".join(reversed(names)) or "(module)"

    def _length(self, node: Node) -> int:
        code = self.code(node.start, node.end)
        return len(code) - code.count(b",")

    def _statement_name(self, call: Call) -> str:
        """`router.get("/orders")` for a route, `app.use` for other calls."""
        words: list[str] = []
        callee: Node = call.callee
        while isinstance(callee, Member):
            words.append(callee.name)
            callee = callee.owner
        words += [callee.name] if isinstance(callee, Name) else []
        first = call.arguments[0] if call.arguments else None
        return ".".join(reversed(words)) + (f'("{first.text}")' if isinstance(first, Literal) else "")

    def _look_up(self, name: Name) -> Binding | None:
        declared, parents = self._outline.declared, self._outline.parents
        scope = parents.get(name)
        while scope is not None:
            if type(scope) in _SCOPES and (candidates := declared.get((scope, name.name))):
                return (
                    candidates[0] if len(candidates) == 1 else self._choose(candidates, self.names_type(name))
                )
            scope = parents.get(scope)
        return None

    def _choose(self, candidates: list[Binding], wants_type: bool) -> Binding:
        """Tells apart a type and a value of one name, and a function from its overload signatures."""

        def fit(binding: Binding) -> tuple[bool, bool]:
            declare = self.parent(binding)
            if not isinstance(declare, Declare):
                return not wants_type, True
            is_signature = isinstance(declare.value, Function) and declare.value.body is None
            return (declare.kind is DeclareKind.TYPE) == wants_type, not is_signature

        return max(candidates, key=fit)

    @cached_property
    def _outline(self) -> _Outline:
        outline = _Outline()
        nodes, parents = outline.nodes, outline.parents
        pending: list[Node] = [self.body.module]
        while pending:
            node = pending.pop()
            nodes.append(node)
            inner = children(node)
            for child in inner:
                parents[child] = node
            pending += reversed(inner)
            if type(node) is Declare or type(node) is Parameter:
                scope = self._scope_of(node, parents)
                for binding in node.bindings:
                    outline.declared.setdefault((scope, binding.name), []).append(binding)
        return outline

    def _scope_of(self, declaration: Declare | Parameter, parents: dict[Node, Node]) -> Node:
        is_hoisted = isinstance(declaration, Declare) and self.source.data.startswith(
            b"var ", declaration.start
        )
        scope = parents[declaration]
        while scope in parents and (
            type(scope) is not Function if is_hoisted else type(scope) not in _SCOPES
        ):
            scope = parents[scope]
        return scope

    @cached_property
    def _results(self) -> dict[Function | None, list[Node]]:
        results: dict[Function | None, list[Node]] = defaultdict(list)
        for node in self.nodes:
            if type(node) is Return and node.value is not None:
                results[self.enclosing(node, Function)].append(node.value)
        return results

    @cached_property
    def _names(self) -> dict[str, list[Name]]:
        names = defaultdict(list)
        for node in self.nodes:
            if type(node) is Name:
                names[node.name].append(node)
        return names

    @cached_property
    def _members(self) -> dict[str, list[Member]]:
        members = defaultdict(list)
        for node in self.nodes:
            if type(node) is Member:
                members[node.name].append(node)
        return members


class DeferredFile(ParsedFile):
    """One that an earlier run found to hide nothing. A file with no findings seldom needs its body."""

    def __init__(self, source: Source, read: Callable[[], Body]) -> None:
        super().__init__(source, _NO_BODY)
        del self.body
        self._read = read

    @cached_property
    def body(self) -> Body:  # type: ignore[override]
        return self._read()

    @property
    def hidden(self) -> Sequence[Span]:
        return ()


def _may_inherit(node: Node) -> bool:
    if type(node) is Declare:
        return node.kind is DeclareKind.TYPE or (node.type is not None and node.value is not None)
    if type(node) is Function:
        return node.returns is not None and node.body is not None
    return type(node) is Class or type(node) is Cast
