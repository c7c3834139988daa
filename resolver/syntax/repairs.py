"""Rewrites the valid syntax that the grammar rejects or misreads into something that it knows.

Every rewrite keeps each byte's offset and line. Names and strings are later read from the original text,
so a rewrite that happens to hit a string or a comment does no harm.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

TYPE_IMPORT = re.compile(rb"""import\((?P<specifier>(['"])[^'"\n]*\2)\)""")

_Rewrite = tuple[int, bytes]
_LONGEST_TYPE = 20_000

_USING = re.compile(rb"using[ \t]+(?!of\b|in\b)[\w$]+\s*(?:=[^=>]|of\b|:[^=;\n]*=)")
_AWAIT = re.compile(rb"(?<![\w$])await[ \t]+\Z")
_BEFORE_TEMPLATE = re.compile(rb">[ \t]*`")
_TYPE_ARGUMENT_IMPORT = re.compile(rb"<\s*(?:typeof\s+)?import\(")
_TYPE_MEMBER = re.compile(rb"\.(?!(?:then|catch|finally)\b)[\w$]")
_SIGNATURE_START = re.compile(rb"\n[ \t]+<(?=\n|(?:const )?[\w$]+(?: extends\b| =|,|>\())")
_OPERAND_END = re.compile(rb"""(?:[\w$\])}'"]|[^=]>)\Z""")
_AMPERSANDS = re.compile(rb"&+")

_BLANKED = tuple(
    map(
        re.compile,
        (
            rb"export\s+(type)\s*\*",
            rb"import\s+(defer)\s*\*",
            rb"import\s+(source)\s+[\w$]+\s+from\b",
            rb"import(\.(?:defer|source))\s*\(",
            rb"""from\s*['"][^'"\n]*['"][ \t]*((?:with|assert)\s*\{[^{}`]{0,200}\})""",
            rb"(export)\s+import\s+[\w$]+\s*=\s*require\b",
            rb"[<,]\s*(in\s+out|in|out)\s+[\w$]+(?=\s*[,>=]|\s+extends\b)",
            rb"(?:static|override)\s+(accessor)[ \t]+[#\w$\[]",
        ),
    )
)
"""What the group matches has no bearing on where code leads or on what it does."""

_DISGUISED = tuple(
    map(
        re.compile,
        (
            rb"(a)bstract\s*[?!]?[:=]",
            rb"(u)sing\s*[(.]",
            rb"\n[ \t]*(i)n(?:[_$\d]|\??:)",
            rb"\\(u(?![0-9a-fA-F]{4}|\{[0-9a-fA-F]+\})|x(?![0-9a-fA-F]{2}))",
        ),
    )
)
"""A name that is taken for a keyword, or an escape that only a tagged template allows."""


def repaired(root: Node, data: bytes) -> bytes | None:
    """The text to parse in place of `data`, which gave `root`. None if there is nothing to rewrite."""
    rewrites = [*_misread(root, data), *(_rejected(root, data) if root.has_error else ())]
    if not rewrites:
        return None
    text = bytearray(data)
    # Of two rewrites that overlap, the outer one starts first and is applied last.
    for start, replacement in sorted(rewrites, reverse=True):
        text[start : start + len(replacement)] = replacement
    return bytes(text)


def _misread(root: Node, data: bytes) -> Iterator[_Rewrite]:
    """What may parse without an error, as a comparison or an assignment."""
    for match in _USING.finditer(data):
        start = match.start()
        if (token := _token_at(root, start)) and token.byte_range == (start, start + len("using")):
            yield start, b"const"
            if awaited := _AWAIT.search(data, max(start - 20, 0), start):
                yield _blank(data, *awaited.span())
    for match in _BEFORE_TEMPLATE.finditer(data):
        end = match.start() + 1
        is_code = (token := _token_at(root, end - 1)) and token.type in (">", ">>", ">>>")
        if is_code and (opening := _type_arguments_start(root, data, end)) is not None:
            yield _blank(data, opening, end)
    if b"import(" in data and (root.has_error or _TYPE_ARGUMENT_IMPORT.search(data)):
        for match in TYPE_IMPORT.finditer(data):
            is_type = data.endswith(b"typeof ", 0, match.start()) or _TYPE_MEMBER.match(data, match.end())
            if is_type and (token := _token_at(root, match.start())) and token.type == "import":
                yield match.start(), b"_" * len(match[0])


def _rejected(root: Node, data: bytes) -> Iterator[_Rewrite]:
    for pattern in _BLANKED:
        yield from (_blank(data, *match.span(1)) for match in pattern.finditer(data))
    for pattern in _DISGUISED:
        yield from ((match.start(1), b"_") for match in pattern.finditer(data))
    # The lexer takes a NUL for the end. Any other control character is as much an error outside a string.
    yield from ((match.start(), b"\1") for match in re.finditer(b"\0", data))
    for match in _SIGNATURE_START.finditer(data):
        if _follows_operand(root, data, match.start()):
            yield match.end() - 2, b";"
    for match in _AMPERSANDS.finditer(data):
        if _is_stray_ampersand(root, data, match):
            yield match.start(), b"|" * len(match[0])


def _type_arguments_start(root: Node, data: bytes, end: int) -> int | None:
    """The `<` that the `>` before `end` closes, if a name or a call stands right before it."""
    depth = 0
    for position in range(end - 1, max(end - _LONGEST_TYPE, 0), -1):
        if data[position] not in b"<>" or data.startswith(b"=>", position - 1):
            continue
        token = _token_at(root, position)
        if token and token.type in ("comment", "string_fragment"):
            continue
        if (depth := depth + (1 if data[position] == ord(">") else -1)) == 0:
            is_markup = token and token.parent and token.parent.type.startswith("jsx_")
            is_after_tag = re.match(rb"[\w$)\]]", data[position - 1 : position])
            return position if is_after_tag and not is_markup else None
    return None


def _follows_operand(root: Node, data: bytes, end: int) -> bool:
    """Whether the last code before `end` could close a member, as it does between call signatures."""
    while end > 0:
        if data[end - 1] in b" \t\n":
            end -= 1
        elif (token := _token_at(root, end - 1)) and token.type == "comment":
            end = token.start_byte
        else:
            break
    return _OPERAND_END.search(data, max(end - 2, 0), end) is not None


def _is_stray_ampersand(root: Node, data: bytes, match: re.Match[bytes]) -> bool:
    """In JSX text or in an attribute. A lone one that is code after all stays valid as `|`; `&&` is kept."""
    token = _token_at(root, match.start())
    error = token if token is None or token.is_error else token.parent
    if error is None or not error.is_error:
        return False
    is_in_text = error.parent is not None and error.parent.type in ("jsx_element", "string")
    return len(match[0]) == 1 or (is_in_text and data.find(b"{", *error.byte_range) < 0)


def _token_at(root: Node, position: int) -> Node | None:
    return root.descendant_for_byte_range(position, position + 1)


def _blank(data: bytes, start: int, end: int) -> _Rewrite:
    return start, re.sub(rb"[^\n]", b" ", data[start:end])
