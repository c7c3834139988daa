"""Lowers types, and holds what all lowering shares: the text, the nesting limit and the names of members."""

from abc import ABC, abstractmethod

from tree_sitter import Node as Syntax

from crossguard.resolver.body import (
    MAX_NESTING,
    AnyNode,
    Binding,
    Declare,
    DeclareKind,
    Function,
    Index,
    Literal,
    Member,
    Name,
    Property,
    Type,
)
from crossguard.resolver.source import Span
from crossguard.resolver.syntax.children import code_children

_WRAPPERS = frozenset(
    {"type_annotation", "parenthesized_type", "readonly_type", "optional_type", "rest_type", "constraint"}
)
_NAMES = frozenset(
    {"type_identifier", "predefined_type", "identifier", "nested_type_identifier", "this_type"}
)


class TooDeep(Exception):
    def __init__(self) -> None:
        super().__init__(f"it is nested more than {MAX_NESTING} levels deep")


class TypeLowering(ABC):
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.strings: list[Span] = []
        self.depth = 0

    @abstractmethod
    def lower(self, node: Syntax) -> AnyNode: ...

    @abstractmethod
    def function(self, node: Syntax) -> Function: ...

    def text(self, node: Syntax) -> str:
        return self.data[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise TooDeep

    def member_name(self, key: Syntax | None) -> tuple[str | None, AnyNode | None]:
        """The name, or else the expression that computes it."""
        if key is None:
            return None, None
        if key.type == "computed_property_name" and (inner := code_children(key)):
            if inner[0].type != "string":
                return None, self.lower(inner[0])
            key = inner[0]
        if key.type == "string":
            self.strings.append(key.byte_range)
            return self.text(key)[1:-1], None
        return self.text(key), None

    def dotted_name(self, node: Syntax) -> AnyNode:
        first, *others = self.text(node).split(".")
        start, end = node.start_byte, node.start_byte + len(first.encode())
        name: AnyNode = Name(start, end, first.strip())
        if len(others) > MAX_NESTING:
            raise TooDeep
        for word in others:
            end = min(end + 1 + len(word.encode()), node.end_byte)
            name = Member(start, end, name, word.strip())
        return name

    def type_field(self, node: Syntax, field: str) -> Type | None:
        child = node.child_by_field_name(field)
        return None if child is None else self.type(child)

    def type(self, node: Syntax) -> Type:
        self.descend()
        lowered = self._type(node)
        self.depth -= 1
        return lowered

    def generics(self, node: Syntax) -> list[Declare]:
        """A type parameter is declared as an alias of its constraint."""
        holder = node.child_by_field_name("type_parameters")
        return [
            Declare(
                *parameter.byte_range,
                DeclareKind.TYPE,
                [Binding(*name.byte_range, self.text(name), (), None)],
                None,
                self.type_field(parameter, "constraint"),
            )
            for parameter in (holder.named_children if holder else ())
            if (name := parameter.child_by_field_name("name"))
        ]

    def interface(self, node: Syntax) -> Type:
        clauses = [child for child in node.named_children if child.type == "extends_type_clause"]
        bases = [self.type(base) for clause in clauses for base in code_children(clause)]
        body = node.child_by_field_name("body")
        start = (clauses[0] if clauses else body or node).start_byte
        return Type(start, node.end_byte, None, bases, self._fields(body) if body else [])

    def _type(self, node: Syntax) -> Type:
        kind, (start, end) = node.type, node.byte_range
        if kind in _NAMES:
            return Type(start, end, self.dotted_name(node), [], [])
        if kind == "object_type":
            return Type(start, end, None, [], self._fields(node))
        if kind in ("function_type", "constructor_type"):
            return Type(start, end, self.function(node), [], [])
        inner = _alternatives(node) if kind in ("union_type", "intersection_type") else code_children(node)
        if not inner:
            return Type(start, end, None, [], [])
        if kind in _WRAPPERS:
            return self.type(inner[0])
        if kind in ("literal_type", "type_query"):
            return Type(start, end, self.lower(inner[0]), [], [], is_query=kind == "type_query")
        if kind == "generic_type":
            return Type(
                start, end, self.dotted_name(inner[0]), list(map(self.type, code_children(inner[-1]))), []
            )
        if kind == "lookup_type":
            owner, key = self.type(inner[0]), self.type(inner[-1])
            if isinstance(key.name, Literal):
                return Type(start, end, Member(start, end, owner, key.name.text), [], [], is_query=True)
            return Type(start, end, Index(start, end, owner, key), [], [], is_query=True)
        name = Name(start, start, "Array") if kind in ("array_type", "tuple_type") else None
        return Type(start, end, name, list(map(self.type, inner)), [])

    def _fields(self, node: Syntax) -> list[Property]:
        fields = []
        for member in code_children(node):
            is_indexed = member.type == "index_signature"
            name, key = self.member_name(None if is_indexed else member.child_by_field_name("name"))
            if member.type == "method_signature":
                fields.append(Property(*member.byte_range, name, [], key, None, self.function(member)))
            elif is_indexed or member.type == "property_signature":
                fields.append(
                    Property(*member.byte_range, name, [], key, self.type_field(member, "type"), None)
                )
        return fields


def _alternatives(node: Syntax) -> list[Syntax]:
    """The members of a union, which the grammar nests one level for each."""
    found: list[Syntax] = []
    kind, inner = node.type, code_children(node)
    while inner and inner[0].type == kind:
        found += reversed(inner[1:])
        inner = code_children(inner[0])
    return inner + found[::-1]
