"""Finds the parts of a file that index facts cannot depend on, so that the parser can pass over them.

Formatted code indents whatever stands between a bracket that ends one line and a bracket that starts
another. That is most of a file, and far quicker to find than to parse. Any doubt keeps a block in.
"""

import re
from collections.abc import Iterator

from crossguard.resolver.source import Span

_UNINDENTED = re.compile(rb"\n[^ \t\n]")
_LISTS_NAMES = re.compile(rb"import\b|export\s*(?:type\s*)?\{|(?:export\s+)?(?:const|let|var)\s*[{\[]")
_ENDS_NAMES = re.compile(rb"[}\]][^\n(){]*?(?:from\b|=(?!>))")
_ENDS_PARAMETERS = re.compile(rb"\)(?::| =>| \{)")
_EXPORTS_MEMBERS = re.compile(rb"export(?:s\s*[.=\[,)]|\s*=)")
_HERITAGE = re.compile(rb"(?:class|interface)\s")
_FACTS = (
    (b"port", re.compile(rb"import\s*[(.]|\n[ \t]+(?:im|ex)port\b")),
    (b"require", re.compile(rb"require\s*\(")),
    (b"extends", _HERITAGE),
    (b"implements", _HERITAGE),
)
"""A word that is quick to search for, and the pattern that then decides."""
_NOT_MARKS = bytes(byte for byte in range(256) if byte not in b"{}`*")
_PAIRS = frozenset({b"{}", b"[]", b"()"})
_SHORTEST = 40


def skippable_blocks(data: bytes) -> Iterator[Span]:
    """In order. Each starts at the end of a line and ends at the start of another."""
    if _EXPORTS_MEMBERS.search(data):
        return
    head = 0
    for match in _UNINDENTED.finditer(data):
        end = match.start() + 1
        if end - head > _SHORTEST:
            start = data.find(b"\n", head)
            if (
                end - start > _SHORTEST
                and _is_bracketed(data, head, start, end)
                and _is_inert(data[start:end])
            ):
                yield start, end
        head = end


def _is_bracketed(data: bytes, head: int, start: int, end: int) -> bool:
    pair = data[start - 1 : start] + data[end : end + 1]
    if pair not in _PAIRS or _LISTS_NAMES.match(data, head) or _ENDS_NAMES.match(data, end):
        return False
    # Empty parentheses are valid only in a call or a signature.
    return pair != b"()" or data[start - 2 : start - 1] != b" " or bool(_ENDS_PARAMETERS.match(data, end))


def _is_inert(block: bytes) -> bool:
    """Whether it holds no fact, and leaves no brace, template or comment open."""
    if any(word in block and pattern.search(block) for word, pattern in _FACTS):
        return False
    marks = block.translate(None, _NOT_MARKS)
    if marks.count(b"{") != marks.count(b"}") or marks.count(b"`") % 2:
        return False
    return b"*" not in marks or block.rfind(b"/*") <= block.rfind(b"*/")
