"""A syntax tree to index facts. It visits top-level statements, and searches the text for the rest."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from crossguard.resolver.facts import LOCAL, Declared, FileFacts, Forwarded, Heritage, word_hashes, words_of
from crossguard.resolver.syntax.children import code_children
from crossguard.resolver.syntax.commonjs import (
    export_whole,
    read_assigned_exports,
    read_loads,
    read_type_imports,
)
from crossguard.resolver.syntax.module_parts import ModuleParts, bound_identifiers

_TYPES = frozenset({"interface_declaration", "type_alias_declaration"})
_NAMESPACES = frozenset({"internal_module", "module"})
_VALUES = frozenset(
    {
        "function_declaration",
        "generator_function_declaration",
        "class_declaration",
        "abstract_class_declaration",
        "enum_declaration",
    }
)
_CLAUSES = frozenset({"extends_clause", "implements_clause", "extends_type_clause"})
_HERITAGE_WORDS = (re.compile(rb"extends\b"), re.compile(rb"implements\b"))
_DOTTED_NAME = re.compile(r"[\w$]+(?:\.[\w$]+)*")
_STATEMENT_START = re.compile(rb"^(?:import|export)\b", re.MULTILINE)
_TYPE_ONLY = re.compile(rb"(?:import|export)\s+type\s*(?:[{*]|\s(?!from\s*['\"])[^\s,=])")


def extract(root: Node, data: bytes) -> FileFacts:
    """`data` is the text before any repair."""
    parts = ModuleParts(root, data)
    statements, damaged_line = _statements(root, data)
    exporting: list[tuple[Node, list[str]]] = []
    for statement in statements:
        kind = statement.type
        if kind == "import_statement":
            _read_import(parts, statement)
        elif kind != "export_statement":
            _declare(parts, statement)
        elif source := statement.child_by_field_name("source"):
            _read_reexport(parts, statement, source)
        else:
            declaration = statement.child_by_field_name("declaration")
            exporting.append((statement, _declare(parts, declaration) if declaration else []))
    read_loads(parts)
    read_type_imports(parts)
    # An export may come before the declaration that it names.
    for statement, declared in exporting:
        _read_export(parts, statement, declared)
    read_assigned_exports(parts)
    words = words_of(data)
    _mark_passed_on(parts, words)
    return FileFacts(
        parts.imports,
        parts.exports,
        parts.stars,
        list(dict.fromkeys(_heritage(parts))),
        b" %b " % b" ".join(word_hashes(words)),
        parts.is_commonjs,
        damaged_line,
    )


def _statements(root: Node, data: bytes) -> tuple[list[Node], int | None]:
    """With the line of the first import or export that a syntax error has swallowed."""
    statements, damaged_line = root.named_children, None
    if not root.has_error:
        return statements, None
    statements += [inner for node in statements if node.is_error for inner in node.named_children]
    starts = {statement.start_byte for statement in statements if not statement.is_error}
    for match in _STATEMENT_START.finditer(data):
        token = root.descendant_for_byte_range(*match.span())
        if token is None or token.byte_range != match.span() or (outer := token.parent) is None:
            continue
        if outer.type not in ("import_statement", "export_statement"):
            damaged_line = damaged_line or token.start_point[0] + 1
        elif outer.start_byte not in starts:
            # An unclosed brace makes all that follows look nested.
            statements.append(outer)
    return sorted(statements, key=lambda statement: statement.start_byte), damaged_line


def _read_import(parts: ModuleParts, statement: Node) -> None:
    clause = next(iter(code_children(statement)), statement)
    source = statement.child_by_field_name("source") or clause.child_by_field_name("source")
    if source is None:
        return
    position, fact = len(parts.imports), parts.add_import(source)
    fact.is_require = clause.type == "import_require_clause"
    bound: list[tuple[Node, str | None]] = []
    for part in clause.named_children if clause.type != "string" else ():
        kind = part.type
        if kind == "named_imports":
            specifiers = list(_specifiers(part))
            bound += [(alias, parts.name(name)) for name, alias in specifiers]
            fact.is_type_only = not clause.named_child_count > 1 and _are_all_types(parts, specifiers)
        elif kind == "identifier":
            bound.append((part, None if fact.is_require else "default"))
        elif kind == "namespace_import":
            bound += [(identifier, None) for identifier in code_children(part)]
    for identifier, name in bound:
        parts.imported[parts.text(identifier)] = Forwarded(position, name)
        fact.takes_all |= name is None
        # The repairs have blanked the first word of `export import a = require("a")`.
        if fact.is_require and parts.data.endswith(b"export ", 0, statement.start_byte):
            parts.exports[parts.text(identifier)] = Forwarded(position, name)
    fact.names = tuple(dict.fromkeys(name for _, name in bound if name is not None))
    fact.is_type_only |= _TYPE_ONLY.match(parts.data, statement.start_byte) is not None


def _read_reexport(parts: ModuleParts, statement: Node, source: Node) -> None:
    position, fact = len(parts.imports), parts.add_import(source)
    fact.is_reexport = True
    clause = code_children(statement)[0]
    if clause.type == "export_clause":
        specifiers = list(_specifiers(clause))
        for name, alias in specifiers:
            parts.exports[parts.name(alias)] = Forwarded(position, parts.name(name))
        fact.names = fact.passed_on = tuple(dict.fromkeys(parts.name(name) for name, _ in specifiers))
        fact.is_type_only = _are_all_types(parts, specifiers)
    elif clause.type == "namespace_export":
        parts.exports[parts.name(clause.children[-1])] = Forwarded(position, None)
    else:
        parts.stars.append(position)
    fact.is_type_only |= _TYPE_ONLY.match(parts.data, statement.start_byte) is not None


def _specifiers(clause: Node) -> Iterator[tuple[Node, Node]]:
    """Both sides of each `a as b`."""
    for specifier in clause.named_children:
        if name := specifier.child_by_field_name("name"):
            yield name, specifier.child_by_field_name("alias") or name


def _are_all_types(parts: ModuleParts, specifiers: list[tuple[Node, Node]]) -> bool:
    data = parts.data
    return bool(specifiers) and all(data.endswith(b"type ", 0, name.start_byte) for name, _ in specifiers)


def _declare(parts: ModuleParts, node: Node, is_ambient: bool = False) -> list[str]:
    """Records what a top-level statement declares, and returns the names."""
    kind = node.type
    if kind in ("lexical_declaration", "variable_declaration"):
        return [name for declarator in node.named_children for name in _declare_variable(parts, declarator)]
    if kind in ("ambient_declaration", "expression_statement"):
        inner = node.named_child(0) if node.named_child_count else None
        is_declaration = inner and (kind == "ambient_declaration" or inner.type in _NAMESPACES)
        return _declare(parts, inner, kind == "ambient_declaration") if inner and is_declaration else []
    if kind == "import_alias":
        return [parts.declare(identifier) for identifier in code_children(node)[:1]]
    if (name := node.child_by_field_name("name")) is None:
        return []
    if kind in _VALUES or kind in _TYPES:
        return [parts.declare(name, is_type=kind in _TYPES, is_signature=is_ambient)]
    while name.type in ("nested_identifier", "member_expression"):
        name = name.children[0]
    if (kind in _NAMESPACES or kind == "function_signature") and name.type == "identifier":
        return [parts.declare(name, is_signature=True)]
    return []


def _declare_variable(parts: ModuleParts, declarator: Node) -> list[str]:
    if (pattern := declarator.child_by_field_name("name")) is None:
        return []
    if pattern.type != "identifier":
        return [parts.declare(identifier) for identifier in bound_identifiers(pattern)]
    value = declarator.child_by_field_name("value")
    if annotation := declarator.child_by_field_name("type"):
        parts.typed.append(annotation)
    if value and value.type == "satisfies_expression":
        parts.typed.append(value.children[-1])
    return [parts.declare(pattern, value)]


def _read_export(parts: ModuleParts, statement: Node, declared: list[str]) -> None:
    keywords = {token.type: token for token in statement.children}
    if "default" in keywords:
        value = statement.child_by_field_name("value")
        if declared and not (parts.locals[declared[0]].declared.is_type and "default" in parts.exports):
            parts.exports["default"] = parts.locals[declared[0]].declared
        elif value:
            parts.exports["default"] = parts.value_meaning(value)
            parts.typed += [value.children[-1]] if value.type == "satisfies_expression" else []
    elif "=" in keywords:
        for value in code_children(statement)[:1]:
            export_whole(parts, value)
    elif clause := keywords.get("export_clause"):
        for name, alias in _specifiers(clause):
            parts.exports[parts.name(alias)] = parts.meaning(parts.name(name)) or parts.here(name)
    else:
        for local in declared:
            parts.exports[local] = parts.locals[local].declared


def _mark_passed_on(parts: ModuleParts, words: list[bytes]) -> None:
    """An imported name that is only exported again occurs twice: where it comes in and where it goes out."""
    forwarded = [export for export in parts.exports.values() if isinstance(export, Forwarded)]
    exported = {(export.position, export.name) for export in forwarded}
    candidates = {local: i for local, i in parts.imported.items() if (i.position, i.name) in exported}
    if not candidates:
        return
    counts = Counter(words)
    for local, imported in candidates.items():
        fact = parts.imports[imported.position]
        if counts[local.encode()] - words_of(fact.specifier.encode()).count(local.encode()) > 2:
            continue
        if imported.name is None:
            fact.takes_all = False
        else:
            fact.passed_on += (imported.name,)
        fact.is_reexport = not fact.takes_all and len(fact.passed_on) == len(fact.names)


def _heritage(parts: ModuleParts) -> Iterator[Heritage]:
    types = list(parts.typed)
    for word in _HERITAGE_WORDS:
        for match in word.finditer(parts.data):
            token = parts.root.descendant_for_byte_range(*match.span())
            if token and not token.is_named and (clause := token.parent) and clause.type in _CLAUSES:
                types += [node for node in clause.named_children if node.type != "type_arguments"]
    for node in types:
        for dotted in _DOTTED_NAME.findall(parts.text(node)):
            first, *rest = dotted.split(".")
            meaning = parts.meaning(first)
            if isinstance(meaning, Declared):
                yield Heritage(LOCAL, (first, *rest))
            elif meaning:
                names = (meaning.name, *rest) if meaning.name else tuple(rest) or ("default",)
                yield Heritage(meaning.position, names)
