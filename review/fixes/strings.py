"""Reads a string that is put together, as its characters and the holes between them, and writes one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from crossguard.resolver.body import (
    Binary,
    Call,
    Function,
    Literal,
    LiteralKind,
    Member,
    Node,
    Template,
    called_name,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.fixes.layout import code_of, outer_span, quote_of, span_of
from crossguard.review.fixes.patch import Edit, NoFix
from crossguard.review.fixes.variables import alternatives, fixed_value, shown, uncast

_CHARACTER = re.compile(r"(?s)\\(?:u\{[0-9a-fA-F]{1,5}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)|.")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_ESCAPER = re.compile(r"(?i)escape|quote|saniti[sz]|literal|stringify|slashes")


@dataclass(frozen=True)
class Character:
    value: str
    start: int
    end: int
    string: Literal | Template


@dataclass(frozen=True)
class Hole:
    node: Node
    start: int
    end: int
    """With `${` and `}`, or with its parentheses."""
    string: Template | None
    """None for an operand of `+`."""


Piece = Character | Hole


def is_string(node: Node) -> bool:
    """Whether it is seen to be one: a literal, or a sum that starts with one."""
    if isinstance(node, Binary):
        return node.operator == "+" and is_string(node.left)
    return isinstance(node, Template) or (isinstance(node, Literal) and node.kind is LiteralKind.STRING)


def pieces_of(file: ParsedFile, node: Node) -> list[Piece]:
    if isinstance(node, Template):
        return [piece for part in node.parts for piece in _template_pieces(file, node, part)]
    if isinstance(node, Literal) and is_string(node):
        return list(_characters(file, node, node.start + 1, node.end - 1))
    if isinstance(node, Binary) and is_string(node):
        return [*pieces_of(file, node.left), *pieces_of(file, node.right)]
    return [Hole(node, *outer_span(file, node, len(file.source.data)), None)]


def written(file: ParsedFile, pieces: Sequence[Piece]) -> str:
    """An expression for the same string."""
    match pieces:
        case [Hole(node=node)]:
            return code_of(file, node) if is_string(node) else f"String({code_of(file, node)})"
    if any(isinstance(piece, Hole) for piece in pieces):
        return template([in_template(file, piece) for piece in pieces])
    quote = quote_of(file)
    values = (piece.value for piece in pieces if isinstance(piece, Character))
    return quote + "".join(_escaped(value, quote) for value in values) + quote


def template(parts: Sequence[str]) -> str:
    escaped = (
        "\\$" if part == "$" and following == "{" else part
        for part, following in zip(parts, [*parts[1:], ""], strict=True)
    )
    return f"`{''.join(escaped)}`"


def in_template(file: ParsedFile, piece: Piece) -> str:
    if isinstance(piece, Hole):
        return f"${{{code_of(file, piece.node)}}}"
    is_kept = isinstance(piece.string, Template)
    return file.source.text(piece.start, piece.end) if is_kept else _escaped(piece.value, "`")


def substituting(file: ParsedFile, pieces: Sequence[Piece], first: int, last: int, text: str) -> Edit:
    """Puts `text`, which needs no escape, in place of the pieces from `first` to `last`."""
    head, tail = pieces[first], pieces[last]
    following = pieces[last + 1] if last + 1 < len(pieces) else None
    if head.string is None:
        previous = pieces[first - 1]
        assert previous.string
        start, opening = previous.end, _delimiter(file, previous.string)
    else:
        start, opening = head.start, _delimiter(file, head.string)
    if tail.string:
        closing = _delimiter(file, tail.string)
        return Edit(
            file.path, start, tail.end, text if opening == closing else f"{text}{opening} + {closing}"
        )
    is_joined = (
        following is not None
        and following.string is not None
        and _delimiter(file, following.string) == opening
        and re.fullmatch(rb" *\+ *.", file.source.data[tail.end : following.start])
    )
    if following and is_joined:
        return Edit(file.path, start, following.start, text)
    return Edit(file.path, start, tail.end, text + opening)


def unescaped(file: ParsedFile, hole: Hole, quote: str) -> Hole:
    """Without a `.replace()` that escapes the quote: a value that is passed apart would keep the escapes."""
    node = uncast(hole.node)
    while isinstance(node, Call) and isinstance(node.callee, Member) and _escapes(file, node, quote):
        hole = replace(hole, node=node.callee.owner)
        node = uncast(hole.node)
    if is_escaped(file, hole.node, quote):
        raise NoFix(f"`{shown(file, hole.node)}` seems to be quoted or escaped by hand, which must go first")
    return hole


def is_escaped(file: ParsedFile, node: Node, quotes: str) -> bool:
    """Whether it may have been made ready to stand in the text."""
    pending, seen = [node], set[Node]()
    while pending:
        for value in set(alternatives(file, pending.pop())) - seen:
            seen.add(value)
            if isinstance(value, Call):
                if _ESCAPER.search(called_name(value)):
                    return True
                pending += value.arguments
                if isinstance(function := fixed_value(file, value.callee), Function):
                    pending += file.results(function)
                pending += [value.callee.owner] if isinstance(value.callee, Member) else []
            elif is_string(value):
                pieces = pieces_of(file, value)
                if any(isinstance(piece, Character) and piece.value in quotes for piece in pieces):
                    return True
                pending += [piece.node for piece in pieces if isinstance(piece, Hole)]
    return False


def text_of(pieces: Sequence[Piece], hole: str) -> str:
    """One character for each piece."""
    return "".join(piece.value if isinstance(piece, Character) else hole for piece in pieces)


def _escapes(file: ParsedFile, call: Call, quote: str) -> bool:
    if called_name(call) not in ("replace", "replaceAll") or len(call.arguments) != 2:
        return False
    pattern, replacement = call.arguments
    if not (isinstance(pattern, Literal) and is_string(replacement)):
        return False
    if pattern.kind is LiteralKind.REGEX:
        found = re.sub(r"\\(.)", r"\1", pattern.text[1:].rpartition("/")[0])
    else:
        found = text_of(pieces_of(file, pattern), "\0")
    given = text_of(pieces_of(file, replacement), "\0")
    return found in (quote, "\\") and given in (found * 2, "\\" + found, f"{quote}\\{quote}{quote}")


def _template_pieces(file: ParsedFile, string: Template, part: Node) -> Iterator[Piece]:
    data = file.source.data
    is_fixed = isinstance(part, Literal) and len(part.text.encode()) == part.end - part.start
    if is_fixed and is_string(part):
        yield from _characters(file, string, part.start, part.end)
    else:
        start, end = span_of(file, part)
        yield Hole(part, data.rindex(b"${", 0, start), data.index(b"}", end) + 1, string)


def _characters(file: ParsedFile, string: Literal | Template, start: int, end: int) -> Iterator[Character]:
    for spelling in _CHARACTER.findall(file.source.text(start, end)):
        value = spelling
        if len(spelling) > 2:
            value = chr(int(spelling[2:].strip("{}"), 16))
        elif len(spelling) == 2:
            value = _ESCAPES.get(spelling[1], spelling[1])
        following = start + len(spelling.encode())
        if value:
            yield Character(value, start, following, string)
        start = following


def _delimiter(file: ParsedFile, string: Node) -> str:
    return file.source.text(string.start, string.start + 1)


def _escaped(value: str, quote: str) -> str:
    if value in ("\\", quote):
        return "\\" + value
    if value.isprintable():
        return value
    return {"\n": "\\n", "\t": "\\t"}.get(value, f"\\u{{{ord(value):x}}}")
