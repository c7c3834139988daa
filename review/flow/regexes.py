"""Reads a regular expression for the characters that it lets through or takes out."""

import re
from functools import lru_cache

from crossguard.review.flow import safety
from crossguard.review.flow.safety import CHARACTERS
from crossguard.review.values import bounds
from crossguard.review.values.builtins import compiled, matches
from crossguard.review.values.things import Regex

_TOKEN = re.compile(
    r"\(\?<?[:=!]|\(\?<\w+>|\{[\d,]+\}|[()|*+?^$]|(\[(?:\\.|[^\]\\])*\]|\\[pPu]\{[^}]*\}|\\.|.)", re.DOTALL
)
_REPEATED_GROUP = re.compile(r"(?<!\\)\((?:\?:)?((?:\\.|\[(?:\\.|[^\]\\])*+\]|[^()|{\\\[])++)\)[*+]")
_FOREIGN = ("https://other.test/", "https://other.test", "//other.test", "/\\other.test", "other.test")
_OPTIONS = ("-a", "--a=b", "--a=b/c.git")
_ACTIVE_TYPES = ("text/html", "image/svg+xml")
_INTERNAL = ("127.0.0.1", "localhost", "169.254.169.254", "10.0.0.1", "192.168.0.1")


@lru_cache(maxsize=1024)
def when_matched(pattern: Regex) -> int | None:
    """None if it is not known what a match proves."""
    if compiled(pattern) is None:
        return None
    branches = _branches(pattern.source)
    if "m" in pattern.flags or not all(branch.lstrip("(?:").startswith("^") for branch in branches):
        return 0
    safe = safety.SCALAR | (0 if any(matches(pattern, text) for text in _OPTIONS) else safety.NO_OPTION)
    safe |= 0 if any(matches(pattern, text) for text in ("/a", "/a/b.txt")) else safety.UNROOTED
    safe |= 0 if any(matches(pattern, text) for text in _ACTIVE_TYPES) else safety.INERT
    if pattern.source.startswith(("^\\/", "^/")):
        safe |= safety.ROOTED | (0 if matches(pattern, "//a") else safety.ONE_SLASH)
        safe |= 0 if matches(pattern, "/\\a") else safety.NO_SLASH_BACKSLASH
    if host := re.search(r"\\?/\\?/.*?\w\\\.\w+\)?", pattern.source):
        is_closed = pattern.source[host.end() :].lstrip("\\.abcdefghijklmnopqrstuvwxyz|)")[:1] in (
            "/",
            "$",
            "(",
            ":",
        )
        safe |= safety.HOST if is_closed and not any(matches(pattern, text) for text in _FOREIGN) else 0
    if not all(branch.rstrip(")").endswith("$") for branch in branches):
        return safe
    atoms = [
        Regex(f"^{token[1]}$", pattern.flags)
        for token in _TOKEN.finditer(_consuming(pattern.source))
        if token[1]
    ]
    for character, bit in CHARACTERS.items():
        safe |= 0 if any(matches(atom, character) is not False for atom in atoms) else bit
    is_dotted = any(matches(pattern, text) is not False for text in ("..", "../a", "a/../a", "a/../a.txt"))
    safe |= safety.NO_DOT_DOT if safe & safety.lacking("/.") and not is_dotted else 0
    return safe | (0 if matches(pattern, "__proto__") else safety.NO_PROTO)


@lru_cache(maxsize=1024)
def when_absent(pattern: Regex) -> int | None:
    """What holds of a text with no match, or with every match replaced."""
    if compiled(pattern) is None:
        return None
    safe = sum(bit for character, bit in CHARACTERS.items() if _takes(pattern, character))
    safe |= safety.UNROOTED if matches(pattern, "/a") else 0
    safe |= safety.NO_DOT_DOT if _takes(pattern, "..") or _takes(pattern, ".") else 0
    return safe | (safety.NO_PROTO if matches(pattern, "__proto__") else 0)


def when_not_found(pattern: Regex) -> int | None:
    """A search for `../` refuses it wherever it stands, which taking it out once does not."""
    if (safe := when_absent(pattern)) is None:
        return None
    if all(matches(pattern, text) for text in ("../a", "a/../a")):
        safe |= safety.NO_DOT_DOT
    safe |= safety.NO_OPTION if all(matches(pattern, text) for text in _OPTIONS) else 0
    if matches(pattern, "//a") and not matches(pattern, "/a"):
        safe |= safety.ONE_SLASH | (safety.NO_SLASH_BACKSLASH if matches(pattern, "/\\a") else 0)
    return safe


@lru_cache(maxsize=1024)
def backtracks(pattern: Regex) -> bool:
    """`^(\\w+\\s?)+$` tries every way to cut a word into pieces before it fails."""
    for group in _REPEATED_GROUP.finditer(pattern.source[: bounds.PATTERN_LENGTH]):
        tokens = [token[0] for token in _TOKEN.finditer(group[1])]
        atoms = [at for at, token in enumerate(tokens) if token not in ("*", "+", "?")]
        counts = ["".join(tokens[at + 1 : at + 2]) for at in atoms]
        needed = [count for count in counts if count not in ("*", "?")]
        is_ambiguous = needed == ["+"] or (not needed and "*" in counts)
        if is_ambiguous and pattern.source[group.end() :].strip(")"):
            return True
    return False


def is_internal(text: str) -> bool:
    """Whether it names, or starts, an address that is not public."""
    return (
        re.match(r"localhost|\.local|\.internal|127\.|10\.|169\.254|192\.168|0\.0\.0\.0|\[?::1", text)
        is not None
    )


def screens_hosts(pattern: Regex) -> bool:
    return any(matches(pattern, host) for host in _INTERNAL) and not matches(pattern, "other.test")


def strips_leading_dots(pattern: Regex) -> bool:
    """`/^(\\.\\.[/\\\\])+/`, which confines a normalised path."""
    regex = compiled(pattern) if pattern.source.startswith("^") and len(pattern.source) < 40 else None
    found = regex and regex.find("../../a")
    return bool(found and found.range().stop >= 5)


def _takes(pattern: Regex, text: str) -> bool:
    """Whether it matches this wherever it stands."""
    regex = compiled(pattern)
    found = regex.find_iter(f"a{text}a") if regex else []
    return any(match.range().start <= 1 and match.range().stop > len(text) for match in found or []) and bool(
        regex and regex.find(text)
    )


def _consuming(source: str) -> str:
    """A look-ahead only narrows what the rest lets through."""
    return re.sub(r"\(\?<?[=!](?:\\.|\[(?:\\.|[^\]\\])*\]|\([^()]*\)|[^()\\\[])*\)", "", source)


def _branches(source: str) -> list[str]:
    """`^asc|desc$` is two patterns, and neither is anchored at both ends."""
    branches, depth, start = [], 0, 0
    for token in _TOKEN.finditer(source):
        if not token[1]:
            depth += token[0].startswith("(") - (token[0] == ")")
            if token[0] == "|" and not depth:
                branches.append(source[start : token.start()])
                start = token.end()
    return [*branches, source[start:]]
