"""Lowers expressions, JSX among them."""

from collections.abc import Callable
from functools import cached_property, reduce

from tree_sitter import Node as Syntax

from crossguard.resolver.body import (
    REST,
    AnyNode,
    Array,
    Assign,
    Binary,
    Block,
    Call,
    CallKind,
    Cast,
    Conditional,
    Imported,
    Index,
    Literal,
    LiteralKind,
    Markup,
    Member,
    Name,
    Object,
    Property,
    Template,
    Unary,
)
from crossguard.resolver.syntax.children import code_children
from crossguard.resolver.syntax.lower_types import TypeLowering

Rule = Callable[[Syntax], AnyNode]

_IDENTIFIERS = frozenset(
    {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern", "this", "super"}
)
_LITERALS = {
    "number": LiteralKind.NUMBER,
    "true": LiteralKind.BOOLEAN,
    "false": LiteralKind.BOOLEAN,
    "null": LiteralKind.NULLISH,
    "undefined": LiteralKind.NULLISH,
    "regex": LiteralKind.REGEX,
}
_PREFIXES = {
    "await_expression": "await",
    "yield_expression": "yield",
    "spread_element": REST,
    "rest_pattern": REST,
}
_ASSOCIATIVE = frozenset({"+", "&&", "||", "??"})
_LONGEST_CHAIN = 32


class ExpressionLowering(TypeLowering):
    def lower(self, node: Syntax) -> AnyNode:
        kind = node.type
        if kind in _IDENTIFIERS:
            start, end = node.byte_range
            return Name(start, end, self.data[start:end].decode("utf-8", "replace"))
        self.descend()
        lowered = self._rules.get(kind, self.unmodelled)(node)
        self.depth -= 1
        return lowered

    def field(self, node: Syntax, field: str) -> AnyNode:
        """An empty block stands in for what broken code lacks."""
        child = node.child_by_field_name(field)
        return Block(node.end_byte, node.end_byte, []) if child is None else self.lower(child)

    def optional_field(self, node: Syntax, field: str) -> AnyNode | None:
        child = node.child_by_field_name(field)
        return None if child is None else self.lower(child)

    def unmodelled(self, node: Syntax) -> AnyNode:
        return Block(*node.byte_range, [self.lower(child) for child in code_children(node)])

    def unwrapped(self, node: Syntax) -> AnyNode:
        inner = code_children(node)
        is_plain = len(inner) == 1 or (inner and inner[-1].type in ("type_arguments", "type_annotation"))
        return self.lower(inner[0]) if is_plain else self.unmodelled(node)

    def method(self, node: Syntax, decorators: list[AnyNode], start: int) -> Property:
        name = node.child_by_field_name("name")
        modifiers = self.data[node.start_byte : (name or node).start_byte].split()
        label, key = self.member_name(name)
        is_static, is_getter = b"static" in modifiers, b"get" in modifiers
        return Property(
            start, node.end_byte, label, decorators, key, None, self.function(node), is_static, is_getter
        )

    def rules(self) -> dict[str, Rule]:
        wrappers = (
            "parenthesized_expression",
            "non_null_expression",
            "instantiation_expression",
            "jsx_expression",
        )
        return {
            **dict.fromkeys(_LITERALS, self._literal),
            **dict.fromkeys(_PREFIXES, self._prefixed),
            **dict.fromkeys(wrappers, self.unwrapped),
            **dict.fromkeys(("as_expression", "satisfies_expression", "type_assertion"), self._cast),
            **dict.fromkeys(("assignment_expression", "augmented_assignment_expression"), self._assign),
            **dict.fromkeys(("unary_expression", "update_expression"), self._unary),
            **dict.fromkeys(("object", "object_pattern"), self._object),
            **dict.fromkeys(("array", "array_pattern"), self._array),
            **dict.fromkeys(("jsx_element", "jsx_self_closing_element"), self._markup),
            "string": self._string,
            "template_string": self._template,
            "member_expression": self._member,
            "subscript_expression": self._subscript,
            "call_expression": self._call,
            "new_expression": self._new,
            "binary_expression": self._binary,
            "ternary_expression": self._conditional,
            "nested_identifier": self.dotted_name,
        }

    @cached_property
    def _rules(self) -> dict[str, Rule]:
        return self.rules()

    def _literal(self, node: Syntax) -> AnyNode:
        kind = _LITERALS[node.type]
        if kind is LiteralKind.REGEX:
            self.strings.append(node.byte_range)
        return Literal(*node.byte_range, kind, self.text(node))

    def _string(self, node: Syntax) -> AnyNode:
        self.strings.append(span := node.byte_range)
        return Literal(*span, LiteralKind.STRING, self.text(node)[1:-1])

    def _template(self, node: Syntax) -> Template:
        pieces: list[AnyNode] = []
        start, end = node.byte_range
        position = start + 1
        for child in node.named_children:
            if child.type == "template_substitution":
                pieces += self._fixed_text(position, child.start_byte)
                pieces.append(self.unwrapped(child))
                position = child.end_byte
        return Template(start, end, pieces + self._fixed_text(position, end - 1))

    def _fixed_text(self, start: int, end: int) -> list[AnyNode]:
        if start >= end:
            return []
        self.strings.append((start, end))
        return [Literal(start, end, LiteralKind.STRING, self.data[start:end].decode("utf-8", "replace"))]

    def _member(self, node: Syntax) -> AnyNode:
        name = node.child_by_field_name("property")
        return Member(*node.byte_range, self.field(node, "object"), self.text(name) if name else "")

    def _subscript(self, node: Syntax) -> AnyNode:
        owner, key = self.field(node, "object"), self.field(node, "index")
        if isinstance(key, Literal):
            return Member(*node.byte_range, owner, key.text)
        return Index(*node.byte_range, owner, key)

    def _call(self, node: Syntax) -> AnyNode:
        start, end = node.byte_range
        function, holder = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if function is None or holder is None:
            return self.unmodelled(node)
        callee = self.lower(function)
        if holder.type == "template_string":
            return _applied(callee, [self._template(holder)], CallKind.TAG, start, end)
        arguments = [self.lower(argument) for argument in code_children(holder)]
        is_loader = function.type == "import" or (isinstance(callee, Name) and callee.name == "require")
        if is_loader and arguments and (specifier := _constant_text(arguments[0])) is not None:
            return Imported(start, end, specifier, None)
        return _applied(callee, arguments, CallKind.CALL, start, end)

    def _new(self, node: Syntax) -> AnyNode:
        holder = node.child_by_field_name("arguments")
        arguments = [self.lower(argument) for argument in code_children(holder)] if holder else []
        return Call(*node.byte_range, self.field(node, "constructor"), arguments, CallKind.NEW)

    def _binary(self, node: Syntax) -> AnyNode:
        operator, (start, end) = _operator(node), node.byte_range
        if operator in _ASSOCIATIVE:
            return _joined(operator, self._operands(node, operator))
        left, right = self.field(node, "left"), self.field(node, "right")
        # The grammar reads sql<Row>`...` as two comparisons.
        if (
            operator == ">"
            and isinstance(right, Template)
            and isinstance(left, Binary)
            and left.operator == "<"
        ):
            return _applied(left.left, [right], CallKind.TAG, start, end)
        return Binary(start, end, operator, left, right)

    def _operands(self, node: Syntax, operator: str) -> list[AnyNode]:
        operands = [self.field(node, "right")]
        while (left := node.child_by_field_name("left")) and _operator(left) == operator:
            if left.type != "binary_expression":
                break
            operands.append(self.field(node := left, "right"))
        return [self.field(node, "left"), *reversed(operands)]

    def _unary(self, node: Syntax) -> AnyNode:
        return Unary(*node.byte_range, _operator(node), self.field(node, "argument"))

    def _prefixed(self, node: Syntax) -> AnyNode:
        return Unary(*node.byte_range, _PREFIXES[node.type], self.unwrapped(node))

    def _conditional(self, node: Syntax) -> AnyNode:
        test, then = self.field(node, "condition"), self.field(node, "consequence")
        return Conditional(*node.byte_range, test, then, self.field(node, "alternative"))

    def _assign(self, node: Syntax) -> AnyNode:
        return Assign(
            *node.byte_range, _operator(node) or "=", self.field(node, "left"), self.field(node, "right")
        )

    def _cast(self, node: Syntax) -> AnyNode:
        inner = code_children(node)
        if len(inner) != 2:
            return self.unwrapped(node)
        value, asserted = reversed(inner) if node.type == "type_assertion" else inner
        return Cast(*node.byte_range, self.lower(value), self.type(asserted))

    def _array(self, node: Syntax) -> AnyNode:
        return Array(*node.byte_range, [self.lower(item) for item in code_children(node)])

    def _object(self, node: Syntax) -> AnyNode:
        return Object(*node.byte_range, [self._property(member) for member in code_children(node)])

    def _property(self, node: Syntax) -> Property:
        kind, (start, end) = node.type, node.byte_range
        if kind in ("pair", "pair_pattern"):
            name, key = self.member_name(node.child_by_field_name("key"))
            return Property(start, end, name, [], key, None, self.field(node, "value"))
        if kind == "method_definition":
            return self.method(node, [], start)
        return _shorthand(self.lower(node))

    def _markup(self, node: Syntax) -> AnyNode:
        opening = node.child_by_field_name("open_tag") or node
        tag = self.optional_field(opening, "name")
        if isinstance(tag, Name) and tag.name[:1].islower():
            tag = Literal(tag.start, tag.end, LiteralKind.STRING, tag.name)
        attributes = [self._attribute(attribute) for attribute in opening.children_by_field_name("attribute")]
        content = []
        for child in node.named_children[1:] if opening is not node else ():
            if child.type == "jsx_text":
                self.strings.append(child.byte_range)
            elif child.type in ("jsx_expression", "jsx_element", "jsx_self_closing_element"):
                content.append(self.lower(child))
        return Markup(*node.byte_range, tag, attributes, content)

    def _attribute(self, node: Syntax) -> Property:
        if node.type != "jsx_attribute":
            return _shorthand(self.lower(node))
        name, *value = code_children(node)
        return Property(
            *node.byte_range, self.text(name), [], None, None, self.lower(value[0]) if value else None
        )


def _operator(node: Syntax) -> str:
    operator = node.child_by_field_name("operator")
    return operator.type if operator else ""


def _shorthand(value: AnyNode) -> Property:
    """`{ name }` or `{ ...spread }`."""
    if isinstance(value, Unary) and value.operator == REST:
        return Property(value.start, value.end, REST, [], None, None, value.operand)
    name = value.name if isinstance(value, Name) else None
    return Property(value.start, value.end, name, [], None, None, value)


def _applied(callee: AnyNode, arguments: list[AnyNode], kind: CallKind, start: int, end: int) -> AnyNode:
    """The grammar reads `await f<T>()` as `(await f)<T>()`, and `!f<T>()` likewise."""
    if isinstance(callee, Unary) and callee.start == start:
        inner = _applied(callee.operand, arguments, kind, callee.operand.start, end)
        return Unary(start, end, callee.operator, inner)
    return Call(start, end, callee, arguments, kind)


def _joined(operator: str, operands: list[AnyNode]) -> AnyNode:
    """A very long chain is balanced, so that it does not count as deep nesting."""
    if len(operands) > _LONGEST_CHAIN:
        middle = len(operands) // 2
        operands = [_joined(operator, operands[:middle]), _joined(operator, operands[middle:])]
    return reduce(lambda left, right: Binary(left.start, right.end, operator, left, right), operands)


def _constant_text(node: AnyNode) -> str | None:
    if isinstance(node, Template) and len(node.parts) == 1:
        node = node.parts[0]
    return node.text if isinstance(node, Literal) and node.kind is LiteralKind.STRING else None
