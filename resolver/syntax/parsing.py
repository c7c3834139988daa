"""Bytes to a syntax tree."""

import tree_sitter_typescript
from tree_sitter import Language, Parser, Tree

_PLAIN = Parser(Language(tree_sitter_typescript.language_typescript()))
_WITH_MARKUP = Parser(Language(tree_sitter_typescript.language_tsx()))


def parse(path: str, data: bytes) -> Tree:
    """`<T>x` is a cast in a `.ts` file, and JSX in any other."""
    return (_PLAIN if path.endswith("ts") else _WITH_MARKUP).parse(data)
