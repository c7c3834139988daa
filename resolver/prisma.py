"""Reads a Prisma schema into body facts, so that its models can be shown and quoted like any other code."""

import re
from collections.abc import Iterator
from functools import lru_cache

from crossguard.resolver.body import (
    AnyNode,
    Binding,
    Block,
    Body,
    Declare,
    DeclareKind,
    Name,
    Object,
    Property,
    Type,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source, Span

_COMMENT_OR_STRING = re.compile(rb'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\[^\n])*"?', re.DOTALL)
_OPENING = re.compile(rb"^[ \t]*(model|view|type|enum|generator|datasource)[ \t]+(\w+)[ \t]*\{", re.MULTILINE)
_FIELD = re.compile(rb"^[ \t]*(\w+)(?:[ \t]+(\w+))?", re.MULTILINE)
_NOT_A_LINE_END = re.compile(rb"[^\n]")


@lru_cache(maxsize=64)
def parse_prisma(source: Source) -> ParsedFile:
    """Each model, view, type and enum is a `Declare` of an `Object`, whose properties are its fields.

    A block that is never closed ends where the next one starts, and counts as hidden.
    The result is kept, since a schema seldom changes and every new revision asks for it.
    """
    comments: list[Span] = []
    strings: list[Span] = []

    def blank(match: re.Match[bytes]) -> bytes:
        (strings if match[0].startswith(b'"') else comments).append(match.span())
        return _NOT_A_LINE_END.sub(b" ", match[0])

    code = _COMMENT_OR_STRING.sub(blank, source.data)
    openings = list(_OPENING.finditer(code))
    limits = [opening.start() for opening in openings[1:]] + [len(code)]
    declarations: list[AnyNode] = []
    hidden: list[Span] = []
    for opening, limit in zip(openings, limits, strict=False):
        if opening[1] in (b"generator", b"datasource"):
            continue
        end = code.find(b"}", opening.end(), limit) + 1
        if not end:
            hidden.append((opening.end(), end := limit))
        fields = Object(opening.end() - 1, end, list(_fields(code, opening.end(), end)))
        name = Binding(*opening.span(2), opening[2].decode(), (), None)
        kind = DeclareKind.ENUM if opening[1] == b"enum" else DeclareKind.CONSTANT
        declarations.append(Declare(opening.start(1), end, kind, [name], None, fields))
    return ParsedFile(source, Body(Block(0, len(code), declarations), comments, strings, hidden))


def client_name(model: str) -> str:
    """As the generated client spells a model: `prisma.orderLine` for `OrderLine`."""
    return model[:1].lower() + model[1:]


def _fields(code: bytes, start: int, end: int) -> Iterator[Property]:
    for field in _FIELD.finditer(code, start, end):
        declared = Type(*field.span(2), Name(*field.span(2), field[2].decode()), [], []) if field[2] else None
        yield Property(field.start(1), field.end(), field[1].decode(), [], None, declared, None)
