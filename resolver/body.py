"""Body facts: what the code of a file does, as a small tree that knows nothing of security.

The many forms of the grammar are folded into a few: `a?.b`, `a!.b` and `a["b"]` are all a `Member`,
every destructuring is a flat list of `Binding`s, and `require`, `import()` and `import` all give an
`Imported`. Nodes compare by identity, so they can key caches.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from crossguard.resolver.source import Span

MAX_NESTING = 500

# Trees are read by recursion, and a call that is followed stacks one tree upon another.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 40 * MAX_NESTING))

ELEMENT = "[]"
"""The step in a binding's path that stands for any element: `for (const x of xs)`."""

REST = "..."
"""The step in a binding's path that stands for all that is left: `{ a, ...rest }`."""


class Node(Struct, array_like=True, tag=True, tag_field="node", frozen=True, eq=False, gc=False):
    start: int
    end: int


class Name(Node, frozen=True):
    """A use of an identifier, `this` and `super` among them."""

    name: str


class LiteralKind(StrEnum):
    STRING = "string"
    NUMBER = "number"
    BOOLEAN = "boolean"
    NULLISH = "nullish"
    REGEX = "regex"


class Literal(Node, frozen=True):
    """A constant. The text of a string is what stands between its quotes."""

    kind: LiteralKind
    text: str


class Template(Node, frozen=True):
    """A template string: string literals and substitutions, in order."""

    parts: list[AnyNode]


class Imported(Node, frozen=True):
    """An export of another module; its whole namespace if `name` is None."""

    specifier: str
    name: str | None


class Member(Node, frozen=True):
    owner: AnyNode
    name: str


class Index(Node, frozen=True):
    """`owner[key]`, where the key is not a constant."""

    owner: AnyNode
    key: AnyNode


class CallKind(StrEnum):
    CALL = "call"
    NEW = "new"
    TAG = "tag"
    """A tagged template. The one argument is the `Template`."""


class Call(Node, frozen=True):
    callee: AnyNode
    arguments: list[AnyNode]
    kind: CallKind


class Unary(Node, frozen=True):
    """A prefix operator, `await`, `yield` and the spread `...` among them."""

    operator: str
    operand: AnyNode


class Binary(Node, frozen=True):
    operator: str
    left: AnyNode
    right: AnyNode


class Conditional(Node, frozen=True):
    test: AnyNode
    then: AnyNode
    otherwise: AnyNode


class Assign(Node, frozen=True):
    operator: str
    target: AnyNode
    value: AnyNode


class Cast(Node, frozen=True):
    """`value as Type`, `<Type>value` or `value satisfies Type`."""

    value: AnyNode
    type: Type


class Property(Node, frozen=True):
    """A member of an object, class, enum or object type, or a JSX attribute. Its span includes decorators.

    A method's value is a `Function`. `name` is None for a computed `key`, and `REST` for a spread.
    """

    name: str | None
    decorators: list[AnyNode]
    key: AnyNode | None
    type: Type | None
    value: AnyNode | None
    is_static: bool = False
    is_getter: bool = False


class Object(Node, frozen=True):
    properties: list[Property]


class Array(Node, frozen=True):
    items: list[AnyNode]


class Markup(Node, frozen=True):
    """A JSX element. `tag` is a string literal for `<div>`, and None for a fragment."""

    tag: AnyNode | None
    attributes: list[Property]
    children: list[AnyNode]


class Type(Node, frozen=True):
    """A type, reduced to the names in it.

    `Repo<User>` has a `name` and `arguments`; `User[]` is `Array<User>`; `typeof x` and `T["k"]` are queries.
    A union, an intersection or any other composition has only `arguments`. An object type has `fields`, and
    an interface has what it extends as `arguments`. The name of a literal type is a `Literal`, and that of
    a function type is a `Function`.
    """

    name: AnyNode | None
    arguments: list[Type]
    fields: list[Property]
    is_query: bool = False


class Binding(Node, frozen=True):
    """One declared name. `path` leads to it from the whole value: `{ a: [b] }` binds `b` at `("a", "0")`."""

    name: str
    path: tuple[str, ...]
    default: AnyNode | None


class Parameter(Node, frozen=True):
    decorators: list[AnyNode]
    bindings: list[Binding]
    type: Type | None
    default: AnyNode | None
    is_rest: bool = False
    is_field: bool = False
    """A constructor parameter that also declares a field: `private repo: Repo`."""


class Block(Node, frozen=True):
    """Statements. An expression may stand as one. Also holds the parts of any syntax not modelled here."""

    statements: list[AnyNode]


class Function(Node, frozen=True):
    """Any function or method. An arrow's expression becomes a `Return`; a signature has no body."""

    name: str | None
    generics: list[Declare]
    parameters: list[Parameter]
    returns: Type | None
    body: Block | None
    is_async: bool = False
    is_arrow: bool = False


class Class(Node, frozen=True):
    name: str | None
    decorators: list[AnyNode]
    generics: list[Declare]
    extends: AnyNode | None
    implements: list[Type]
    members: list[Property]
    header_end: int
    """The offset of the brace that opens the members."""


class DeclareKind(StrEnum):
    CONSTANT = "constant"
    VARIABLE = "variable"
    FUNCTION = "function"
    CLASS = "class"
    ENUM = "enum"
    """The value is an `Object`."""
    NAMESPACE = "namespace"
    """The value is a `Block` of declarations."""
    TYPE = "type"
    """An interface, an alias or a type parameter. The value is a `Type`."""
    IMPORT = "import"
    """One imported name. The value is an `Imported`, and the span is the whole statement."""
    EXPORT = "export"
    """An export that declares no name: `export default value`, `export = value` or `export { a as b }`."""


class Declare(Node, frozen=True):
    """A declaration. Its span includes `export`, `const` and decorators."""

    kind: DeclareKind
    bindings: list[Binding]
    type: Type | None
    value: AnyNode | None
    exported_as: str | None = None
    """The outer name of an `EXPORT` or a default export; the empty string if each binding keeps its own."""


class If(Node, frozen=True):
    test: AnyNode
    then: AnyNode
    otherwise: AnyNode | None


class Case(Node, frozen=True):
    test: AnyNode | None
    body: Block


class Switch(Node, frozen=True):
    value: AnyNode
    cases: list[Case]


class Loop(Node, frozen=True):
    """Any loop. The head of `for (const x of xs)` is a `Declare` whose paths start with `ELEMENT`."""

    head: list[AnyNode]
    body: AnyNode


class Try(Node, frozen=True):
    """The handler's first statement declares the caught error, if it is named."""

    body: Block
    handler: Block | None
    finalizer: Block | None


class Return(Node, frozen=True):
    value: AnyNode | None


class Throw(Node, frozen=True):
    value: AnyNode


class Jump(Node, frozen=True):
    """`break` or `continue`."""


AnyNode = (
    Name | Literal | Template | Imported | Member | Index | Call | Unary | Binary | Conditional | Assign
    | Cast | Property | Object | Array | Markup | Type | Binding | Parameter | Block | Function | Class
    | Declare | If | Case | Switch | Loop | Try | Return | Throw | Jump
)  # fmt: skip


class Body(Struct, array_like=True, frozen=True, eq=False):
    """The body facts of one file. Each list of spans is in source order."""

    module: Block
    comments: list[Span]
    strings: list[Span]
    """Text in which white space matters: strings, the fixed parts of templates, regexes and JSX text."""
    hidden: list[Span]
    """Syntax errors that may hide statements, which those inside a type or JSX text do not."""


_CHILD_FIELDS: dict[type[Node], tuple[str, ...]] = {
    Template: ("parts",),
    Member: ("owner",),
    Index: ("owner", "key"),
    Call: ("callee", "arguments"),
    Unary: ("operand",),
    Binary: ("left", "right"),
    Conditional: ("test", "then", "otherwise"),
    Assign: ("target", "value"),
    Cast: ("value", "type"),
    Property: ("decorators", "key", "type", "value"),
    Object: ("properties",),
    Array: ("items",),
    Markup: ("tag", "attributes", "children"),
    Type: ("name", "arguments", "fields"),
    Binding: ("default",),
    Parameter: ("decorators", "bindings", "type", "default"),
    Block: ("statements",),
    Function: ("generics", "parameters", "returns", "body"),
    Class: ("decorators", "generics", "extends", "implements", "members"),
    Declare: ("bindings", "type", "value"),
    If: ("test", "then", "otherwise"),
    Case: ("test", "body"),
    Switch: ("value", "cases"),
    Loop: ("head", "body"),
    Try: ("body", "handler", "finalizer"),
    Return: ("value",),
    Throw: ("value",),
}


def children(node: Node) -> list[Node]:
    """The nodes directly inside `node`, in source order."""
    found: list[Node] = []
    for field in _CHILD_FIELDS.get(type(node), ()):
        child = getattr(node, field)
        if type(child) is list:
            found += child
        elif child is not None:
            found.append(child)
    return found


def walk(node: Node) -> Iterator[Node]:
    """`node` and all inside it, each parent before its children."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(children(current))


def walk_own(node: Node) -> Iterator[Node]:
    """As `walk`, but a function inside `node` is yielded and not entered."""
    yield node
    pending = children(node)[::-1]
    while pending:
        yield (current := pending.pop())
        if type(current) is not Function:
            pending += reversed(children(current))


def way_to(root: Node, node: Node) -> Iterator[Node]:
    """What lies around `node`, from `root` inward. Unlike a file's `ancestors`, it needs no table."""
    while root is not node:
        yield root
        inner = [child for child in children(root) if child.start <= node.start and node.end <= child.end]
        if not inner:
            return
        root = inner[-1]


def bare(node: Node) -> Node:
    """The expression without the casts and `await`s around it."""
    while True:
        if type(node) is Cast:
            node = node.value
        elif type(node) is Unary and node.operator == "await":
            node = node.operand
        else:
            return node


def called_name(call: Call) -> str:
    """The `f` of `f()` and of `a.f()`; empty for any other callee."""
    return call.callee.name if isinstance(call.callee, Name | Member) else ""
