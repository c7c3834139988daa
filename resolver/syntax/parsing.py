"""Bytes to a syntax tree."""

import tree_sitter_typescript
from tree_sitter import Language, Parser, Tree

from crossguard.resolver.syntax.repairs import repaired

_PLAIN = Parser(Language(tree_sitter_typescript.language_typescript()))
_WITH_MARKUP = Parser(Language(tree_sitter_typescript.language_tsx()))


def parse(path: str, data: bytes) -> Tree:
    """The tree may be that of a repaired text, so take the text of a node from `data`."""
    # `<T>x` is a cast in a `.ts` file, and JSX in any other.
    parser = _PLAIN if path.endswith("ts") else _WITH_MARKUP
    tree = parser.parse(data)
    text = repaired(tree.root_node, data)
    return tree if text is None else parser.parse(text)
