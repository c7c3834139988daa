"""The children of a syntax node, without the comments that may stand among any of them."""

from tree_sitter import Node


def code_children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]
