"""Turns a syntax tree into body facts."""

import re
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from crossguard.resolver.body import MAX_NESTING, Block, Body
from crossguard.resolver.source import Span
from crossguard.resolver.syntax.lower_statements import StatementLowering

_COMMENT_START = re.compile(rb"//|/\*")
_TYPE_CONTEXTS = frozenset(
    {
        "type_annotation",
        "type_arguments",
        "type_parameters",
        "type_alias_declaration",
        "interface_declaration",
    }
)
_STATEMENT_KEYWORD = re.compile(
    rb"\b(const|let|function|return|export|await)\s|^(<<<<<<<|>>>>>>>)", re.MULTILINE
)


def lower(root: Syntax, data: bytes) -> Body:
    """Raises `TooDeep` for code that is nested past the limit."""
    lowering = StatementLowering(data)
    module = Block(0, len(data), lowering.statements(root.named_children))
    hidden = sorted(_hiding_errors(root, data))
    return Body(module, list(_comments(root, data)), sorted(set(lowering.strings)), hidden)


def is_intact(root: Syntax, data: bytes) -> bool:
    """Whether `lower` would hide nothing and stay within its limit, for a fraction of the work."""
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth >= MAX_NESTING:
            return False
        # A subtree is no deeper than it has nodes.
        room = MAX_NESTING - depth - 1
        pending += ((inner, depth + 1) for inner in node.named_children if inner.descendant_count > room)
    return not any(_hiding_errors(root, data))


def _comments(root: Syntax, data: bytes) -> Iterator[Span]:
    """Comments may stand in any node, so asking at each opener is far cheaper than visiting them all."""
    position = 0
    while opener := _COMMENT_START.search(data, position):
        node = root.descendant_for_byte_range(*opener.span())
        if node is not None and node.type == "comment":
            yield node.byte_range
            position = node.end_byte
        else:
            position = opener.start() + 1


def _hiding_errors(root: Syntax, data: bytes) -> Iterator[Span]:
    pending = [(root, False)] if root.has_error else []
    while pending:
        node, is_inert = pending.pop()
        if node.is_missing:
            if node.type != ";" and (not is_inert or node.type == "}"):
                yield node.byte_range
        elif node.is_error:
            if not is_inert or _STATEMENT_KEYWORD.search(data, *node.byte_range):
                yield node.byte_range
        else:
            is_inert = is_inert or node.type in _TYPE_CONTEXTS
            holds_text = node.type in ("jsx_element", "string")
            pending += [
                (child, is_inert or (holds_text and child.is_error and b"{" not in (child.text or b"")))
                for child in node.children
                if child.has_error
            ]
