"""Reads a regular expression or a search string for the characters that it lets through or takes out."""

import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from math import prod

from crossguard.resolver.body import Literal, LiteralKind
from crossguard.review.checks.marks import FIXED_HOST, NO_MARKS, VETTED, Hazard, Marks

_NEEDED_BY_ATTACK = {
    Hazard.SQL: ("'",),
    Hazard.HTML: ("<",),
    Hazard.PATH: ("/", "."),
    Hazard.SHELL: ("'", "$`", ";$"),
    Hazard.CODE: ("(",),
    Hazard.REQUEST: (":", "."),
    Hazard.REDIRECT: ("/",),
}
"""Each hazard is gone once all the characters of any one of its strings are."""

_ATOM = re.compile(r"\(\?<?[:=!]|\(\?<\w+>|\{[\d,]*\}|[(){}|*+?^$]|(\[(?:\\.|[^\]\\])*\]|\\.|.)")
_BARE_SCHEME = re.compile(r"\^?[(?:]*(https?|https\?|http\|https)\)?:?(\\?/)*(\.[*+]\$?)?")
_REPEATED_GROUP = re.compile(r"\)(?:[*+?]|\{([0-9]*))")
_LONGEST_PATTERN = 500
_MOST_GROUPS = 12
_MOST_ROUNDS = 128


def when_absent(pattern: Literal) -> Marks:
    """What a text is safe from if it holds no match."""
    if pattern.kind is not LiteralKind.REGEX:
        needle = pattern.text.replace("\\'", "'")
        return (
            frozenset({Hazard.PATH})
            if ".." in needle
            else _safe_without(lambda character: character == needle)
        )
    source = _source(pattern)
    if (compiled := _compile(source)) is None:
        return VETTED
    # The probes are too short for any pattern to take long over them.
    marks = _safe_without(lambda character: compiled.fullmatch(character) is not None)
    return marks | {Hazard.PATH} if r"\.\." in source or r"\.{2" in source else marks


def when_replaced(pattern: Literal, *, everywhere: bool) -> Marks:
    is_global = pattern.kind is LiteralKind.REGEX and "g" in pattern.text.rpartition("/")[2]
    return when_absent(pattern) if everywhere or is_global else NO_MARKS


def when_matched(pattern: Literal) -> Marks:
    """What a text is safe from if it matches."""
    source = _source(pattern)
    if pattern.kind is not LiteralKind.REGEX or not source.startswith("^") or _BARE_SCHEME.fullmatch(source):
        return NO_MARKS
    if not source.endswith("$"):
        return FIXED_HOST
    atoms = [_compile(match[1]) for match in _ATOM.finditer(source) if match[1]]
    if None in atoms:
        return VETTED
    return FIXED_HOST | _safe_without(
        lambda character: not any(atom and atom.match(character) for atom in atoms)
    )


def leaves_host_open(prefix: str) -> bool:
    """`https://example.com` is also the start of `https://example.com.evil.test`."""
    return _BARE_SCHEME.fullmatch(prefix) is not None or re.fullmatch(r"https?://[^/?#]+", prefix) is not None


def _safe_without(is_gone: Callable[[str], bool]) -> Marks:
    return frozenset(
        hazard for hazard, ways in _NEEDED_BY_ATTACK.items() if any(all(map(is_gone, way)) for way in ways)
    )


def _source(pattern: Literal) -> str:
    return pattern.text[1:].rpartition("/")[0]


@lru_cache(maxsize=1024)
def _compile(source: str) -> re.Pattern[str] | None:
    if len(source) > _LONGEST_PATTERN or _can_stall(source):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(_ATOM.sub(_atomic, re.sub(r"\\p\{[LN]\w*\}", r"\\w", source)))
    except (re.error, OverflowError):
        return None


def _atomic(token: re.Match[str]) -> str:
    """A group that is never tried a second way cannot multiply the ways of its neighbours."""
    return "))" if token[0] == ")" else f"(?>{token[0]}" if token[0].startswith("(") else token[0]


def _can_stall(source: str) -> bool:
    """Repeated groups that match nothing can keep the engine busy even on one character."""
    rounds = prod(int(least or 1) + 1 for least in _REPEATED_GROUP.findall(source))
    return source.count("(") > _MOST_GROUPS or rounds > _MOST_ROUNDS
