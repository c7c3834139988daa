"""Code as a list of tokens, which stays the same when only its layout changes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crossguard.resolver.source import Span
from crossguard.review.model.masking import reveal

_CODE = re.compile(rb"[\w$\x80-\xff]+|\+\+|--|\S")
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_WORDS = re.compile(rb"\S+")
_ENDS_AT_LINE_BREAK = frozenset({"return", "throw", "break", "continue", "yield", "async"})
_STRING_OR_COMMENT = re.compile(
    rb"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|`(?:\\.|[^`\\])*+`?|\\.""",
    re.DOTALL,
)


class Token(NamedTuple):
    start: int
    end: int
    text: str
    is_comment: bool = False
    follows_break: bool = False
    """It follows a line break that ends a statement: `return\\nx` returns nothing."""


def tokenize(data: bytes, span: Span, comments: Sequence[Span], strings: Sequence[Span]) -> list[Token]:
    """A string gives a token for each of its lines, verbatim, and a comment one for each word."""
    tokens: list[Token] = []
    previous = None
    for pattern, start, end in _stretches(data, span, comments, strings):
        for match in pattern.finditer(data, start, end):
            token = Token(*match.span(), reveal(match[0]), pattern is _WORDS)
            if not token.is_comment:
                if previous and (previous.text in _ENDS_AT_LINE_BREAK or token.text in ("++", "--")):
                    token = token._replace(follows_break=b"\n" in data[previous.end : token.start])
                previous = token
            tokens.append(token)
    return tokens


def guess_comments_and_strings(data: bytes) -> tuple[list[Span], list[Span]]:
    """For text that has no body facts: the earlier side of a change."""
    matches = list(_STRING_OR_COMMENT.finditer(data))
    return [m.span() for m in matches if m["comment"]], [m.span() for m in matches if not m["comment"]]


def _stretches(
    data: bytes, span: Span, comments: Sequence[Span], strings: Sequence[Span]
) -> Iterator[tuple[re.Pattern[bytes], int, int]]:
    position, limit = span
    special = [(start, end, _WORDS) for start, end in comments if start < limit and end > position]
    special += [
        (start, end, _LINE)
        for start, end in strings
        if start < limit and end > position and not _is_markup_text(data, start, end)
    ]
    for start, end, pattern in sorted(special, key=lambda each: each[0]):
        if end > position:
            start, end = max(start, position), min(end, limit)
            yield _CODE, position, start
            yield pattern, start, end
            position = end
    yield _CODE, position, limit


def _is_markup_text(data: bytes, start: int, end: int) -> bool:
    """The indentation of JSX text means nothing. A template's text ends at a backtick or a dollar sign."""
    return data[end : end + 1] in (b"<", b"{", b"&") and data[start : start + 1] not in b"\"'/`"
