"""Code as a list of tokens, which stays the same when only its layout changes."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from crossguard.resolver.source import Span
from crossguard.review.model.masking import reveal

_CODE = re.compile(rb"[\w$\x80-\xff]+|\+\+|--|\S")
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_WORDS = re.compile(rb"\S+")
_ENDS_AT_LINE_BREAK = frozenset({"return", "throw", "break", "continue", "yield", "async"})

Text = tuple[int, int, re.Pattern[bytes]]
"""A string or a comment, with the pattern that cuts it into tokens."""


class Token(NamedTuple):
    start: int
    end: int
    text: str
    is_comment: bool = False
    follows_break: bool = False
    """It follows a line break that ends a statement: `return\\nx` returns nothing."""


def tokenize(data: bytes, span: Span, texts: Sequence[Text]) -> list[Token]:
    """A string gives a token for each of its lines, verbatim, and a comment one for each word."""
    tokens: list[Token] = []
    previous = None
    for pattern, start, end in _stretches(span, texts):
        for match in pattern.finditer(data, start, end):
            token = Token(*match.span(), reveal(match[0]), pattern is _WORDS)
            if not token.is_comment:
                if previous and (previous.text in _ENDS_AT_LINE_BREAK or token.text in ("++", "--")):
                    token = token._replace(follows_break=b"\n" in data[previous.end : token.start])
                previous = token
            tokens.append(token)
    return tokens


def texts_of(data: bytes, comments: Sequence[Span], strings: Sequence[Span]) -> list[Text]:
    texts = [(start, end, _WORDS) for start, end in comments]
    texts += [(start, end, _LINE) for start, end in strings if not _is_markup_text(data, start, end)]
    return sorted(texts, key=itemgetter(0))


def _stretches(span: Span, texts: Sequence[Text]) -> Iterator[tuple[re.Pattern[bytes], int, int]]:
    position, limit = span
    first, last = (bisect_left(texts, offset, key=itemgetter(0)) for offset in span)
    for start, end, pattern in texts[max(first - 1, 0) : last]:
        if end > position:
            start, end = max(start, position), min(end, limit)
            yield _CODE, position, start
            yield pattern, start, end
            position = end
    yield _CODE, position, limit


def _is_markup_text(data: bytes, start: int, end: int) -> bool:
    """The indentation of JSX text means nothing. A template's text ends at a backtick or a dollar sign."""
    return data[end : end + 1] in (b"<", b"{", b"&") and data[start : start + 1] not in b"\"'/`"
