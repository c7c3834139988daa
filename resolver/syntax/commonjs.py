"""Index facts from expressions: `require`, `import()` and assignments to `exports`."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from crossguard.resolver.facts import Forwarded, ImportFact
from crossguard.resolver.syntax.children import code_children
from crossguard.resolver.syntax.module_parts import ModuleParts, unwrapped
from crossguard.resolver.syntax.repairs import TYPE_IMPORT

# One pattern for each word, because a search that starts with a literal is many times faster.
_REQUIRE = re.compile(rb"require\s*\(")
_IMPORT = re.compile(rb"import(?:\.defer|\.source)?\s*\(")
_EXPORTS = re.compile(rb"exports\b")
_MEMBER = re.compile(rb"\.([\w$]+)")
_STAR_HELPERS = ("__exportStar", "__export", "__reExport")
_TYPE_PLACES = frozenset({"type_query", "type_annotation", "type_alias_declaration", "type_arguments"})


def read_loads(parts: ModuleParts) -> None:
    """Each `require` and `import()` of a literal, at any depth."""
    for pattern, word in ((_REQUIRE, b"require"), (_IMPORT, b"import")):
        for callee in _tokens(parts, pattern, len(word)):
            call = callee.parent
            if call and call.type == "import":
                call = call.parent
            if call and call.type == "call_expression" and (string := _literal_argument(call)):
                parts.loads[call.start_byte] = len(parts.imports)
                fact = parts.add_import(string)
                fact.is_require = word == b"require"
                _read_use(parts, call, fact)


def read_type_imports(parts: ModuleParts) -> None:
    """Each `import("x")` in a type, which the repairs have turned into one long name."""
    for match in TYPE_IMPORT.finditer(parts.data):
        node = parts.root.descendant_for_byte_range(*match.span())
        if node and node.byte_range == match.span() and node.type.endswith("identifier"):
            specifier, line = match["specifier"][1:-1].decode(), node.start_point[0] + 1
            member = _MEMBER.match(parts.data, match.end())
            fact = ImportFact(specifier, line, *match.span("specifier"), is_type_only=True)
            fact.names, fact.takes_all = (member[1].decode(),) if member else (), member is None
            parts.imports.append(fact)


def read_assigned_exports(parts: ModuleParts) -> None:
    for node in _tokens(parts, _EXPORTS, len("exports")):
        holder = node.parent if node.type == "property_identifier" else node
        if holder and holder.parent and parts.text(holder) in ("exports", "module.exports"):
            _read_exports_use(parts, holder, holder.parent)


def export_whole(parts: ModuleParts, value: Node) -> None:
    """`module.exports = value` or `export = value`."""
    parts.is_commonjs = True
    value = _assigned_value(value)
    if (position := parts.namespace_position(value)) is not None:
        parts.stars.append(position)
        parts.exports["default"] = Forwarded(position, "default")
        return
    parts.exports["default"] = parts.value_meaning(value)
    _export_members(parts, value)


def _tokens(parts: ModuleParts, pattern: re.Pattern[bytes], length: int) -> Iterator[Node]:
    """The tokens that a pattern finds, which leaves out matches in comments, strings and longer words."""
    for match in pattern.finditer(parts.data):
        span = match.start(), match.start() + length
        node = parts.root.descendant_for_byte_range(*span)
        if node and node.byte_range == span and node.type != "string_fragment":
            yield node


def _literal_argument(call: Node) -> Node | None:
    first = next(iter(_arguments(call)), None)
    if first is None or first.type not in ("string", "template_string"):
        return None
    return None if any(part.type == "template_substitution" for part in first.named_children) else first


def _arguments(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return code_children(arguments) if arguments else []


def _read_use(parts: ModuleParts, call: Node, fact: ImportFact) -> None:
    """Finds which names are taken from a loaded module, and binds those that a top-level variable holds."""
    position, member, is_module = len(parts.imports) - 1, None, fact.is_require
    user = call.parent
    while user and user.type in ("await_expression", "parenthesized_expression", "as_expression"):
        is_module |= user.type == "await_expression"
        user = user.parent
    if user and user.type == "member_expression" and (name := user.child_by_field_name("property")):
        user = user.parent
        if is_module or (user and user.type in _TYPE_PLACES):
            member = parts.text(name)
    if user is None or (user.type == "expression_statement" and member is None):
        return
    fact.is_type_only = user.type in _TYPE_PLACES
    pattern = user.child_by_field_name("name") if user.type == "variable_declarator" and is_module else None
    bound: list[tuple[Node, str | None]] = []
    if pattern and pattern.type == "object_pattern" and member is None:
        bound += _destructured(parts, pattern, fact)
    else:
        fact.names, fact.takes_all = (member,) if member else (), member is None
        bound += [(pattern, member)] if pattern and pattern.type == "identifier" else []
    for identifier, exported in bound:
        local = parts.locals.get(parts.text(identifier))
        if fact.is_require and local and local.declared.offset == identifier.start_byte:
            parts.imported[local.declared.name] = Forwarded(position, exported)


def _destructured(parts: ModuleParts, pattern: Node, fact: ImportFact) -> list[tuple[Node, str]]:
    bound = []
    for part in code_children(pattern):
        key = part.child_by_field_name("key") or part.child_by_field_name("left") or part
        if key.type in ("rest_pattern", "computed_property_name"):
            fact.takes_all = True
        else:
            bound.append((part.child_by_field_name("value") or key, parts.name(key)))
    fact.names = tuple(dict.fromkeys(name for _, name in bound))
    return bound


def _read_exports_use(parts: ModuleParts, holder: Node, user: Node) -> None:
    if user.type == "assignment_expression" and user.child_by_field_name("left") == holder:
        if holder.type == "member_expression" and (value := user.child_by_field_name("right")):
            export_whole(parts, value)
            _export_through_variable(parts, user)
    elif user.type in ("member_expression", "subscript_expression"):
        _export_assigned_member(parts, user)
    elif user.type == "arguments" and (call := user.parent):
        _read_helper_call(parts, call, holder)


def _export_assigned_member(parts: ModuleParts, member: Node) -> None:
    """`exports.name = value`."""
    assignment = member.parent
    if assignment is None or assignment.type != "assignment_expression":
        return
    key = member.child_by_field_name("property") or member.child_by_field_name("index")
    value = assignment.child_by_field_name("right")
    if key and value and value != member and key.type in ("property_identifier", "string"):
        value, name = _assigned_value(value), parts.name(key)
        parts.is_commonjs = True
        # Compiled modules start with `exports.a = exports.b = void 0`.
        if name != "__esModule" and (name not in parts.exports or parts.text(value) != "void 0"):
            parts.exports[name] = parts.value_meaning(value)


def _read_helper_call(parts: ModuleParts, call: Node, holder: Node) -> None:
    callee, arguments = call.child_by_field_name("function"), _arguments(call)
    helper = parts.text(callee) if callee else ""
    if helper == "Object.assign" and arguments[0] == holder:
        parts.is_commonjs = True
        for argument in arguments[1:]:
            _export_members(parts, argument)
    elif helper == "Object.defineProperty" and len(arguments) == 3 and arguments[1].type == "string":
        parts.is_commonjs = True
        if (name := parts.name(arguments[1])) != "__esModule":
            parts.exports[name] = parts.value_meaning(_described_value(parts, arguments[2]), arguments[2])
    elif helper.endswith(_STAR_HELPERS):
        parts.is_commonjs = True
        positions = map(parts.namespace_position, arguments)
        parts.stars += [position for position in positions if position is not None]


def _described_value(parts: ModuleParts, descriptor: Node) -> Node:
    """The value in `{ value: x }` or `{ get() { return x } }`."""
    for part in descriptor.named_children:
        key = part.child_by_field_name("key") or part.child_by_field_name("name")
        value = part.child_by_field_name("value") or part
        if key and parts.name(key) == "value":
            return value
        if key and parts.name(key) == "get" and (body := value.child_by_field_name("body")):
            while body.type in ("statement_block", "return_statement") and (inner := code_children(body)):
                body = inner[0]
            return body
    return descriptor


def _export_members(parts: ModuleParts, value: Node) -> None:
    """Exports each member of an object, through spreads and top-level variables."""
    pending, seen = [value], set()
    while pending:
        node = unwrapped(pending.pop())
        if node.start_byte in seen and node.type == "identifier":
            continue
        seen.add(node.start_byte)
        if (position := parts.namespace_position(node)) is not None:
            parts.stars.append(position)
        elif node.type == "object":
            pending += reversed(code_children(node))
        elif node.type == "spread_element":
            pending += code_children(node)
        elif node.type == "identifier" and (local := parts.locals.get(parts.text(node))):
            if local.declared.offset not in seen:
                seen.add(local.declared.offset)
                _export_members_assigned_to(parts, local.declared.name)
                pending += [_assigned_value(local.value)] if local.value else []
        elif node.type == "call_expression" and parts.text(node).startswith(
            ("Object.freeze(", "Object.assign(")
        ):
            pending += reversed(_arguments(node))
        else:
            _export_property(parts, node)


def _export_property(parts: ModuleParts, node: Node) -> None:
    if node.type not in ("pair", "method_definition", "shorthand_property_identifier"):
        return
    key = node.child_by_field_name("key") or node.child_by_field_name("name") or node
    if key.type != "computed_property_name":
        parts.exports[parts.name(key)] = parts.value_meaning(node.child_by_field_name("value") or node, node)


def _export_through_variable(parts: ModuleParts, assignment: Node) -> None:
    """After `var app = module.exports = {}`, what is assigned to `app.name` is exported."""
    outer = assignment.parent
    while outer and outer.type == "assignment_expression":
        outer = outer.parent
    if outer and outer.type == "variable_declarator" and (name := outer.child_by_field_name("name")):
        _export_members_assigned_to(parts, parts.text(name))


def _export_members_assigned_to(parts: ModuleParts, variable: str) -> None:
    word = variable.encode()
    for node in _tokens(parts, re.compile(re.escape(word) + rb"\.[\w$]+\s*=[^=]"), len(word)):
        if node.type == "identifier" and node.parent and node.parent.type == "member_expression":
            _export_assigned_member(parts, node.parent)


def _assigned_value(node: Node) -> Node:
    """The last value of `a = b = value`."""
    while node.type == "assignment_expression" and (right := node.child_by_field_name("right")):
        node = right
    return node
