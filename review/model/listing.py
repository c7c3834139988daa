"""The lines of one file that a model is shown, and the search for its quotes among them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Self

from crossguard.resolver.body import Declare, DeclareKind, Function, Markup
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source, Span
from crossguard.review.dismissals import DISMISSAL
from crossguard.review.model.masking import fill_secrets, reveal
from crossguard.review.model.tokens import Text, Token, texts_of, tokenize
from crossguard.review.scope.lines import Lines
from crossguard.review.secrets.literals import secrets_in

_MARGIN = re.compile(r"(?m)^ *(?:\d+[|+]|-(?= )) ?")
_MOST_MATCHES = 200


class Listing:
    """Secrets are masked and comments blanked in place, so that offsets are those of the source."""

    def __init__(
        self,
        file: ParsedFile,
        ranges: Iterable[Lines],
        key: str | None,
        movable: Sequence[tuple[int, int, str]] = (),
    ) -> None:
        self.file, self.source = file, file.source
        self.ranges = _joined(ranges, self.source)
        commented, self._data, texts = _prepared(file, key)
        self._runs = [tokenize(commented, self.source.span_of_lines(*lines), texts) for lines in self.ranges]
        self._movable = movable
        self.tokens = sorted((token for run in self._runs for token in run), key=self._group_of)
        """In an order that does not depend on where the file's functions and types stand."""
        self.code = [token for token in self.tokens if not token.is_comment]
        self._code_in_place = sorted(range(len(self.code)), key=self.code.__getitem__)
        self._starts = [self.code[index].start for index in self._code_in_place]

    @classmethod
    def of_file(cls, file: ParsedFile, ranges: Iterable[Lines], key: str | None) -> Self:
        return cls(file, ranges, key, _movable(file))

    def line(self, number: int) -> str:
        return self.code_text(*self.source.span_of_lines(number, number)).rstrip()

    def code_text(self, start: int, end: int) -> str:
        return reveal(self._data[start:end])

    def count_before(self, offset: int) -> int:
        """How many tokens of code start before the offset."""
        return bisect_left(self._starts, offset)

    def code_between(self, start: int, end: int) -> Sequence[int]:
        """The tokens that start in this span, as indices into `code`."""
        return self._code_in_place[self.count_before(start) : self.count_before(end)]

    def find(self, quote: str, least: int = 1) -> list[tuple[int, int]]:
        """The first and last token of each match with `least` characters of code. White space is ignored."""
        wanted = dict.fromkeys("".join(text.split()) for text in (quote, _MARGIN.sub("", quote)))
        for text in wanted:
            if len(text) < least:
                continue
            matches = [*self._code_search.matches(text, least)] or [*self._full_search.matches(text, least)]
            if matches:
                spans = (self.code_between(first.start, last.end) for first, last in matches)
                return [(indices[0], indices[-1]) for indices in spans]
        return []

    def _group_of(self, token: Token) -> str:
        index = bisect_right(self._movable, token.start, key=lambda group: group[0]) - 1
        return self._movable[index][2] if index >= 0 and token.start < self._movable[index][1] else ""

    @cached_property
    def _code_search(self) -> "_Search":
        return _Search([[token for token in run if not token.is_comment] for run in self._runs])

    @cached_property
    def _full_search(self) -> "_Search":
        return _Search(self._runs)


class _Search:
    def __init__(self, runs: Sequence[Sequence[Token]]) -> None:
        # No quote holds white space, so none can match across the gap after a run.
        self._tokens = [token for run in runs for token in (*run, Token(0, 0, "", is_comment=True))]
        pieces = ["".join(token.text.split()) if token.end else "\n" for token in self._tokens]
        self._text = "".join(pieces)
        self._offsets = [0, *accumulate(map(len, pieces))]

    def matches(self, text: str, least: int) -> Iterator[tuple[Token, Token]]:
        offsets, end = self._offsets, 0
        for _ in range(_MOST_MATCHES):
            if (start := self._text.find(text, end)) < 0:
                return
            end = start + len(text)
            covered = range(bisect_right(offsets, start) - 1, bisect_left(offsets, end))
            code = [index for index in covered if not self._tokens[index].is_comment]
            if sum(min(offsets[index + 1], end) - max(offsets[index], start) for index in code) >= least:
                yield self._tokens[code[0]], self._tokens[code[-1]]


def _joined(ranges: Iterable[Lines], source: Source) -> list[Lines]:
    joined: list[Lines] = []
    for first, last in sorted(ranges):
        if joined and not source.lines(joined[-1][1] + 1, first - 1).strip():
            joined[-1] = (joined[-1][0], max(last, joined[-1][1]))
        else:
            joined.append((first, last))
    return joined


def blanked(data: bytes, spans: Iterable[Span]) -> bytes:
    result = bytearray(data)
    for start, end in spans:
        result[start:end] = re.sub(rb"[^\n]", b" ", data[start:end])
    return bytes(result)


@lru_cache(maxsize=16)
def _prepared(file: ParsedFile, key: str | None) -> tuple[bytes, bytes, Sequence[Text]]:
    """The masked text with its comments and without. Each part of a large file needs the same."""
    source, body = file.source, file.body
    dismissals = [span for span in body.comments if DISMISSAL.fullmatch(source.text(*span))]
    commented = blanked(fill_secrets(source.data, secrets_in(file), key), (*dismissals, *_braces(file)))
    return commented, blanked(commented, body.comments), texts_of(commented, body.comments, body.strings)


def _movable(file: ParsedFile) -> list[tuple[int, int, str]]:
    """The top-level functions and types, each with the comments above it. Their order changes nothing."""
    found, data, start = [], file.source.data, 0
    for node in file.body.module.statements:
        end = node.end + data.startswith(b";", node.end)
        if isinstance(node, Declare) and len(node.bindings) == 1:
            is_function = isinstance(node.value, Function) and node.kind is not DeclareKind.VARIABLE
            if is_function or node.kind is DeclareKind.TYPE:
                found.append((start, end, node.bindings[0].name))
        start = end
    return found


def _braces(file: ParsedFile) -> list[Span]:
    """Those that a dismissal needs among the children of a JSX element."""
    data = file.source.data
    return [
        (start - 1, end + 1)
        for start, end in file.body.comments
        if data[start - 1 : start] + data[end : end + 1] == b"{}"
        and DISMISSAL.fullmatch(file.source.text(start, end))
        and isinstance(file.node_at(start - 2), Markup)
    ]
