"""Lowers what declares a name: variables, functions, classes, types, imports and exports."""

from collections.abc import Iterator

from msgspec.structs import replace
from tree_sitter import Node as Syntax

from crossguard.resolver.body import (
    ELEMENT,
    REST,
    AnyNode,
    Binding,
    Block,
    Class,
    Declare,
    DeclareKind,
    Function,
    Imported,
    Name,
    Object,
    Parameter,
    Property,
    Return,
    Type,
)
from crossguard.resolver.syntax.children import code_children
from crossguard.resolver.syntax.lower_expressions import ExpressionLowering, Rule

_NAMED = {
    "function_declaration": DeclareKind.FUNCTION,
    "generator_function_declaration": DeclareKind.FUNCTION,
    "function_signature": DeclareKind.FUNCTION,
    "class_declaration": DeclareKind.CLASS,
    "abstract_class_declaration": DeclareKind.CLASS,
    "enum_declaration": DeclareKind.ENUM,
    "internal_module": DeclareKind.NAMESPACE,
    "interface_declaration": DeclareKind.TYPE,
    "type_alias_declaration": DeclareKind.TYPE,
}
_FIELD_MODIFIERS = frozenset({"accessibility_modifier", "readonly", "override_modifier"})


class DeclarationLowering(ExpressionLowering):
    def rules(self) -> dict[str, Rule]:
        functions = ("arrow_function", "function_expression", "generator_function")
        return {
            **super().rules(),
            **dict.fromkeys(functions, self.function),
            **dict.fromkeys(_NAMED, self._named),
            "class": self._class,
            "decorator": self.unwrapped,
        }

    def statements(self, nodes: list[Syntax]) -> list[AnyNode]:
        """One statement may declare several names, and each gets a node of its own."""
        lowered: list[AnyNode] = []
        for node in nodes:
            kind = node.type
            if kind in ("lexical_declaration", "variable_declaration"):
                lowered += self._variables(node)
            elif kind == "import_statement":
                lowered += self._imports(node)
            elif kind == "export_statement":
                lowered += self._exports(node)
            elif kind == "ambient_declaration":
                lowered += self.statements(node.named_children)
            elif kind not in ("comment", "empty_statement", "hash_bang_line"):
                lowered.append(self.lower(node))
        return lowered

    def bindings(
        self, pattern: Syntax, path: tuple[str, ...] = (), default: AnyNode | None = None
    ) -> list[Binding]:
        kind = pattern.type
        if kind in ("identifier", "shorthand_property_identifier_pattern", "type_identifier", "undefined"):
            return [Binding(*pattern.byte_range, self.text(pattern), path, default)]
        self.descend()
        found: list[Binding] = []
        if kind in ("assignment_pattern", "object_assignment_pattern"):
            if left := pattern.child_by_field_name("left"):
                found = self.bindings(left, path, self.field(pattern, "right"))
        else:
            for step, inner in self._pattern_steps(pattern):
                found += self.bindings(inner, (*path, *step))
        self.depth -= 1
        return found

    def function(self, node: Syntax) -> Function:
        start, end = node.byte_range
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if holder := node.child_by_field_name("parameters"):
            declared = [
                child
                for child in code_children(holder)
                if not self.data.startswith(b"this:", child.start_byte)
            ]
            parameters = [self._parameter(child) for child in declared]
        elif holder := node.child_by_field_name("parameter"):
            parameters = [Parameter(*holder.byte_range, [], self.bindings(holder), None, None)]
        else:
            parameters = []
        lowered = None if body is None else self.lower(body)
        if body is not None and not (body.type == "statement_block" and isinstance(lowered, Block)):
            lowered = Block(*body.byte_range, [Return(*body.byte_range, lowered)])
        assert lowered is None or isinstance(lowered, Block)
        return Function(
            start,
            end,
            self.text(name) if name else None,
            self.generics(node),
            parameters,
            self.type_field(node, "return_type"),
            lowered,
            is_async=b"async" in self.data[start : (name or holder or node).start_byte],
            is_arrow=node.type == "arrow_function",
        )

    def _pattern_steps(self, pattern: Syntax) -> Iterator[tuple[tuple[str, ...], Syntax]]:
        if pattern.type == "rest_pattern":
            yield from (((), inner) for inner in code_children(pattern))
        elif pattern.type == "array_pattern":
            position = 0
            for child in pattern.children:
                position += child.type == ","
                if child.is_named and child.type != "comment":
                    yield (REST if child.type == "rest_pattern" else str(position),), child
        elif pattern.type == "object_pattern":
            for child in code_children(pattern):
                if value := child.child_by_field_name("value"):
                    yield (self.member_name(child.child_by_field_name("key"))[0] or ELEMENT,), value
                else:
                    name = child.child_by_field_name("left") or child
                    yield (REST if child.type == "rest_pattern" else self.text(name),), child

    def _parameter(self, node: Syntax) -> Parameter:
        pattern = node.child_by_field_name("pattern")
        has_modifiers = pattern is not None and pattern.start_byte > node.start_byte
        return Parameter(
            *node.byte_range,
            self._decorators(node) if has_modifiers else [],
            self.bindings(pattern) if pattern else [],
            self.type_field(node, "type"),
            self.optional_field(node, "value"),
            is_rest=pattern is not None and pattern.type == "rest_pattern",
            is_field=has_modifiers and any(child.type in _FIELD_MODIFIERS for child in node.children),
        )

    def _decorators(self, node: Syntax) -> list[AnyNode]:
        return [self.lower(decorator) for decorator in node.children_by_field_name("decorator")]

    def _variables(self, node: Syntax) -> Iterator[Declare]:
        is_constant = self.data.startswith(b"const", node.start_byte)
        declarators = [child for child in node.named_children if child.type == "variable_declarator"]
        for declarator in declarators:
            name = declarator.child_by_field_name("name")
            yield Declare(
                node.start_byte if declarator is declarators[0] else declarator.start_byte,
                node.end_byte if declarator is declarators[-1] else declarator.end_byte,
                DeclareKind.CONSTANT if is_constant else DeclareKind.VARIABLE,
                self.bindings(name) if name else [],
                self.type_field(declarator, "type"),
                self.optional_field(declarator, "value"),
            )

    def _named(self, node: Syntax) -> AnyNode:
        kind, name = _NAMED[node.type], node.child_by_field_name("name")
        value: AnyNode | None
        if kind is DeclareKind.FUNCTION:
            value = self.function(node)
        elif kind is DeclareKind.CLASS:
            value = self._class(node)
        elif kind is DeclareKind.ENUM:
            value = self._enum(node.child_by_field_name("body") or node)
        elif kind is DeclareKind.NAMESPACE:
            value = self.field(node, "body")
        else:
            value = (
                self.interface(node)
                if node.type == "interface_declaration"
                else self.type_field(node, "value")
            )
        bindings = [Binding(*name.byte_range, self.text(name).partition(".")[0], (), None)] if name else []
        return Declare(*node.byte_range, kind, bindings, None, value)

    def _enum(self, body: Syntax) -> Object:
        members = []
        for member in code_children(body):
            name, key = self.member_name(member.child_by_field_name("name") or member)
            members.append(
                Property(*member.byte_range, name, [], key, None, self.optional_field(member, "value"))
            )
        return Object(*body.byte_range, members)

    def _class(self, node: Syntax) -> Class:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        extends: AnyNode | None = None
        implements: list[Type] = []
        for heritage in node.named_children:
            for clause in code_children(heritage) if heritage.type == "class_heritage" else ():
                if clause.type == "extends_clause":
                    extends = self.field(clause, "value")
                else:
                    implements += map(self.type, code_children(clause))
        return Class(
            *node.byte_range,
            self.text(name) if name else None,
            self._decorators(node),
            self.generics(node),
            extends,
            implements,
            list(self._class_members(body)) if body else [],
            body.start_byte if body else node.end_byte,
        )

    def _class_members(self, body: Syntax) -> Iterator[Property]:
        """The decorators of a method stand before it, while those of a field are inside it."""
        decorators: list[Syntax] = []
        for node in code_children(body):
            if node.type == "decorator":
                decorators.append(node)
                continue
            start = (decorators[0] if decorators else node).start_byte
            if node.type in ("method_definition", "method_signature", "abstract_method_signature"):
                yield self.method(node, [self.lower(decorator) for decorator in decorators], start)
            elif node.type == "public_field_definition" and (label := node.child_by_field_name("name")):
                name, key = self.member_name(label)
                declared, value = self.type_field(node, "type"), self.optional_field(node, "value")
                is_static = any(child.type == "static" for child in node.children)
                yield Property(
                    start, node.end_byte, name, self._decorators(node), key, declared, value, is_static
                )
            elif node.type != "index_signature":
                yield Property(start, node.end_byte, None, [], None, None, self.unmodelled(node))
            decorators = []

    def _imports(self, node: Syntax) -> Iterator[AnyNode]:
        clause = next((child for child in node.named_children if child.type.startswith("import_")), node)
        specifier = self.member_name(
            node.child_by_field_name("source") or clause.child_by_field_name("source")
        )[0]
        if specifier is None:
            return
        if clause is node or clause.type == "import_attribute":
            yield Imported(*node.byte_range, specifier, None)
            return
        for local, name in self._imported_names(clause):
            value = Imported(*local.byte_range, specifier, name)
            yield Declare(*node.byte_range, DeclareKind.IMPORT, self.bindings(local), None, value)

    def _imported_names(self, clause: Syntax) -> Iterator[tuple[Syntax, str | None]]:
        for child in clause.named_children:
            if child.type == "identifier":
                yield child, "default" if clause.type == "import_clause" else None
            elif child.type == "namespace_import":
                yield from ((local, None) for local in code_children(child))
            elif child.type == "named_imports":
                for entry in child.named_children:
                    if name := entry.child_by_field_name("name"):
                        yield entry.child_by_field_name("alias") or name, self.member_name(name)[0]

    def _exports(self, node: Syntax) -> list[AnyNode]:
        if declaration := node.child_by_field_name("declaration"):
            is_default = any(child.type == "default" for child in node.children)
            lowered = self.statements([declaration])
            return [
                replace(
                    declare,
                    start=node.start_byte if declare is lowered[0] else declare.start,
                    value=self._decorated(declare.value, node),
                    exported_as="default" if is_default else "",
                )
                for declare in lowered
                if isinstance(declare, Declare)
            ]
        inner = [child for child in code_children(node) if child.type != "decorator"]
        specifier = self.member_name(node.child_by_field_name("source"))[0]
        if inner and inner[0].type == "export_clause":
            return list(self._export_clause(node, inner[0], specifier))
        if specifier is not None or not inner:
            return []
        value = self._decorated(self.lower(inner[0]), node)
        return [Declare(*node.byte_range, DeclareKind.EXPORT, [], None, value, "default")]

    def _export_clause(self, node: Syntax, clause: Syntax, specifier: str | None) -> Iterator[Declare]:
        for entry in clause.named_children:
            if local := entry.child_by_field_name("name"):
                name, span = self.member_name(local)[0] or "", local.byte_range
                value = Name(*span, name) if specifier is None else Imported(*span, specifier, name)
                outer = self.member_name(entry.child_by_field_name("alias"))[0] or name
                yield Declare(*node.byte_range, DeclareKind.EXPORT, [], None, value, outer)

    def _decorated(self, value: AnyNode | None, export: Syntax) -> AnyNode | None:
        """Decorators that stand before `export` belong to the class after it."""
        if isinstance(value, Class) and (decorators := self._decorators(export)):
            return replace(value, start=export.start_byte, decorators=decorators + value.decorators)
        return value
