"""What is gathered from one syntax tree on the way to its index facts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from crossguard.resolver.facts import Declared, Forwarded, ImportFact
from crossguard.resolver.syntax.children import code_children

_WRAPPERS = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")


@dataclass(slots=True)
class Local:
    """A top-level declaration."""

    declared: Declared
    value: Node | None = None
    is_signature: bool = False


class ModuleParts:
    def __init__(self, root: Node, data: bytes) -> None:
        self.root = root
        self.data = data
        self.imports: list[ImportFact] = []
        self.imported: dict[str, Forwarded] = {}
        """By local name."""
        self.locals: dict[str, Local] = {}
        self.exports: dict[str, Declared | Forwarded] = {}
        self.stars: list[int] = []
        self.loads: dict[int, int] = {}
        """From where a `require` or `import()` call starts to the position of its import."""
        self.typed: list[Node] = []
        """The annotations and `satisfies` types of top-level constants."""
        self.is_commonjs = False

    def text(self, node: Node) -> str:
        return self.data[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def name(self, node: Node) -> str:
        """An identifier, or the value of a string."""
        text = self.text(node)
        if not text.startswith(("'", '"', "`")):
            return text
        return _ESCAPE.sub(_unescape, text[1:-1]) if "\\" in text else text[1:-1]

    def add_import(self, string: Node) -> ImportFact:
        fact = ImportFact(self.name(string), string.start_point[0] + 1, string.start_byte, string.end_byte)
        self.imports.append(fact)
        return fact

    def here(self, node: Node) -> Declared:
        return Declared(node.start_point[0] + 1, node.start_byte)

    def declare(
        self,
        identifier: Node,
        value: Node | None = None,
        *,
        is_type: bool = False,
        is_signature: bool = False,
    ) -> str:
        """Of several declarations of one name, a value outranks a type, and a body outranks a signature."""
        name = self.text(identifier)
        old = self.locals.get(name)
        if old is None or (is_type, is_signature) < (old.declared.is_type, old.is_signature):
            declared = Declared(identifier.start_point[0] + 1, identifier.start_byte, name, is_type)
            self.locals[name] = Local(declared, value, is_signature)
        return name

    def meaning(self, name: str) -> Declared | Forwarded | None:
        """What a top-level name stands for."""
        local = self.locals.get(name)
        if local and not local.declared.is_type:
            return self.imported.get(name) if self._is_loaded(name) else local.declared
        return self.imported.get(name) or (local.declared if local else None)

    def value_meaning(self, value: Node, otherwise: Node | None = None) -> Declared | Forwarded:
        """What exporting an expression exports: a name is an alias, and anything else stands for itself."""
        found: Declared | Forwarded | None = None
        if value.type in ("identifier", "shorthand_property_identifier"):
            found = self.meaning(self.text(value))
        elif value.type == "member_expression":
            owner, member = value.child_by_field_name("object"), value.child_by_field_name("property")
            if owner and member and (position := self.namespace_position(owner)) is not None:
                found = Forwarded(position, self.text(member))
        elif (position := self.namespace_position(value)) is not None:
            found = Forwarded(position, None)
        return found or self.here(otherwise or value)

    def namespace_position(self, value: Node) -> int | None:
        """The import whose whole module an expression is: `require("x")`, or a name bound to one."""
        if value.type == "identifier":
            found = self.imported.get(self.text(value))
            return found.position if found and found.name is None else None
        callee = value.child_by_field_name("function") if value.type == "call_expression" else None
        return self.loads.get(value.start_byte) if callee and self.text(callee) == "require" else None

    def _is_loaded(self, name: str) -> bool:
        found = self.imported.get(name)
        return found is not None and self.imports[found.position].is_require


def unwrapped(node: Node) -> Node:
    """The expression inside parentheses and casts."""
    while node.type in _WRAPPERS and (inner := code_children(node)):
        node = inner[0]
    return node


def bound_identifiers(pattern: Node) -> Iterator[Node]:
    pending = [pattern]
    while pending:
        node = pending.pop()
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            yield node
        elif inner := node.child_by_field_name("value" if node.type == "pair_pattern" else "left"):
            pending.append(inner)
        else:
            pending += reversed(node.named_children)


def _unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2]
    return chr(int(code, 16)).encode("utf-8", "replace").decode() if code else match[3]
