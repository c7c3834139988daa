"""Finds literal secrets in text, so that they are never sent."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from crossguard.resolver.source import Span

MASK = "<masked>"
_FILL = b"\xff"
"""Never part of valid UTF-8, so it can stand in for a secret without moving any offset."""

_BY_FORM = re.compile(
    rb"""(?<![\w-])(?:
        (?:AKIA|ASIA)[A-Z0-9]{16}
      | (?:gh[pousr]|github_pat|npm|hf|whsec|shp(?:at|ss)|[sr]k_(?:live|test))_[A-Za-z0-9][\w+/=]{15,}
      | (?:sk|glpat|xox[abeprs]|xapp|GOCSPX)-(?=[\w-]{0,99}\d)[\w-]{16,}
      | AIza[\w-]{35}
      | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
    )""",
    re.VERBOSE,
)
_BY_PLACE = tuple(
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        rb"""PRIVATE\ KEY(?:\ BLOCK)?-----((?:[\w+/=\s\\"'`,:]|-(?!-))*)-----END""",
        rb"""://[^\s:/@"'`]{0,99}:([^\s/@"'`{]{1,200})@""",
        rb"""\b(?:Bearer|Basic)\ ((?=[\w.+/=-]{0,99}[\d=])[\w.+/=-]{12,})""",
        rb"""(?i)(?:[?&;]|(?<![\w.])(?-i:[A-Z_]{1,40}))(?:password|pwd|secret|token|api_?key|sig)=([\w%.+/=-]{6,})""",
        rb"""(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})""",
        rb"""(?:createHmac|jwt\.sign|jwt\.verify)\((?:[^,(){}]|\{[^{}]{0,300}\}){1,99},\s*["']([^"'\n]+)["']""",
    )
)
_BY_NAME = re.compile(
    rb"""(?P<name>(?:secret|passw(?:or)?d|passphrase|pwd|(?<![a-z])pass|token|credential|salt
                    |(?:api|access|private|secret|signing|encryption|auth|master|hmac|license)[_-]?key))
        (?:["']\]?|!)? (?!\ :) \s{0,40} (?::\s?string\s?)? (?:[:=]|[=!]==?|\|\||\?\?) \s{0,40}
        (?P<quote>["'`]) (?!["'`]|\ ?\+\ ) (?P<value>(?:(?!(?P=quote)|\$\{)[^\n]){4,4000}) (?P=quote)""",
    re.VERBOSE | re.IGNORECASE,
)
_LONG_LITERAL = re.compile(rb"""["'`]([\w+/=-]{24,})(?=["'`])""")
_CHANGE_OF_KIND = re.compile(rb"(?=[0-9][A-Za-z]|[A-Za-z][0-9]|[a-z][A-Z]{2})")
_SWITCHES = (b"true", b"false", b"null", b"undefined")
_PROSE = re.compile(rb"(?:[A-Z]|[^\x00-\x7f])[^ ]* .*")


def fill_secrets(data: bytes, known: str | None = None, texts: Sequence[Span] = ()) -> bytes:
    """`data` at the same length, with its secrets and any copy of `known` overwritten. `reveal` reads it.

    `texts` are the strings and comments, in order. With them, a mask cannot be made to cover code.
    """
    filled = bytearray(data)
    for span in _secrets(data):
        for start, end in _within(span, texts):
            filled[start:end] = re.sub(rb"[^\n]", _FILL, data[start:end])
    # A short key is the stand-in that a local server takes, and may well be a word of the code.
    if known and len(key := known.encode("utf-8", "replace")) >= 16:
        return bytes(filled).replace(key, _FILL * len(key))
    return bytes(filled)


def reveal(filled: bytes) -> str:
    """The text, with a mask for each secret."""
    if _FILL in filled:
        filled = re.sub(_FILL + b"+", MASK.encode(), filled)
    return filled.decode("utf-8", "replace")


def mask(text: str, known: str | None = None) -> str:
    return reveal(fill_secrets(text.encode("utf-8", "replace"), known))


def _secrets(data: bytes) -> Iterator[Span]:
    yield from (match.span() for match in _BY_FORM.finditer(data))
    yield from (match.span(1) for pattern in _BY_PLACE for match in pattern.finditer(data))
    yield from (match.span(1) for match in _LONG_LITERAL.finditer(data) if _looks_random(match[1]))
    for match in _BY_NAME.finditer(data):
        before = data[max(0, match.start() - 40) : match.end("name")].rpartition(b"\n")[2]
        if not _is_label(match["value"], before):
            yield match.span("value")


def _within(span: Span, texts: Sequence[Span]) -> list[Span]:
    """In `"?token=" + value + "&"`, what looks like an opening quote is a closing one."""
    start, end = span
    first, last = bisect_left(texts, (start,)) - 1, bisect_left(texts, (end,))
    if first < 0 or texts[first][1] < start:
        return [span]
    return [(max(start, left), min(end, right)) for left, right in texts[first:last]]


def _looks_random(word: bytes) -> bool:
    """Names and paths seldom change between digits and letters; keys do at every few characters."""
    return len(_CHANGE_OF_KIND.findall(word)) * 6 >= len(word)


def _is_label(value: bytes, before: bytes) -> bool:
    """A switch, a type, a message, a path, or the name again as in `RESET_PASSWORD = "reset-password"`."""
    if value in _SWITCHES or b"typeof " in before:
        return True
    if _PROSE.fullmatch(value) or re.fullmatch(rb"(?:/[a-z:-]+)+", value):
        return True
    letters, name = (re.sub(rb"[_. -]", b"", text).lower() for text in (value, before))
    return name.endswith(letters)
