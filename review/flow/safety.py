"""What is known of a text, as bits, and whether that is enough for the place where it lands."""

import re
from collections.abc import Iterable
from functools import lru_cache, partial

from crossguard.review.libraries.rows import Hazard, Quality

CHARACTERS = {character: 1 << position for position, character in enumerate("<>\"'`$/\\.:@ ;|&(*%")}
CHARACTERS["\n"] = 1 << 31
"""Each bit says that the character is absent, or escaped."""


@lru_cache(maxsize=256)
def lacking(characters: str) -> int:
    return sum({CHARACTERS[character] for character in characters if character in CHARACTERS})


NO_OPTION, INERT = 1 << 18, 1 << 19
"""It does not start with a dash; as a media type, it is none that a browser runs."""
NO_DOT_DOT, SCALAR, HOST, CONFINED, SQL, SHELL, REGEX, NO_PROTO, ROOTED, ONE_SLASH, NO_SLASH_BACKSLASH = (
    1 << position for position in range(20, 31)
)
HARMLESS = (1 << 32) - 1
LOCAL = ROOTED | ONE_SLASH | NO_SLASH_BACKSLASH
"""It starts with `/`, and not with `//` or `/\\`."""

# These say what has been done to it, and make nothing safe by themselves.
NORMALISED, RELATIVE, JSON, AMONG_WORDS, MARKUP, SCREENED, URL_PART, OVERRIDES, UNROOTED = (
    1 << position for position in range(32, 41)
)
RESTARTS = 1 << 41
"""It is a later argument of `path.resolve`, which drops all that stands before an absolute path."""

QUALITIES: dict[Quality, int] = {
    "harmless": HARMLESS,
    "digest": HARMLESS,
    "scalar": SCALAR,
    "html-text": SCALAR | lacking("<>"),
    "html": SCALAR | lacking("<>\"'"),
    "sql": SCALAR | SQL,
    "shell": SCALAR | SHELL,
    "regex": SCALAR | REGEX,
    "file-name": SCALAR | NO_DOT_DOT | lacking("/\\"),
    "segment": SCALAR | lacking("/\\"),
    "percent-encoded": SCALAR | lacking('<>"`$/\\:@ ;|&\n'),
    "url-encoded": SCALAR | lacking('<>"`\\ |\n'),
    "json": SCALAR | JSON | HOST,
    "normalised": SCALAR | NORMALISED,
    "relative": SCALAR | RELATIVE,
    "confined": CONFINED,
    "unrooted": UNROOTED,
    "host": HOST,
    "media-type": HARMLESS & ~INERT,
    "markup": SCALAR | MARKUP,
}

_ENOUGH = {
    Hazard.SQL: SQL,
    Hazard.NOSQL: SCALAR,
    Hazard.SHELL: SHELL,
    Hazard.OPTION: NO_OPTION | NORMALISED | ROOTED | HOST,
    Hazard.MEDIA_TYPE: INERT,
    Hazard.UPLOAD: INERT,
    Hazard.CODE: JSON,
    Hazard.PATH: CONFINED,
    Hazard.REQUEST: HOST | ROOTED,
    Hazard.REDIRECT: HOST,
    Hazard.REGEX: REGEX,
    Hazard.POLLUTION: NO_PROTO,
}
"""Any one of these bits makes a value safe there, whatever stands before it."""

_OPEN_QUOTE = re.compile(r"""(?:^|[\s=(,:\[+])(['"`])(?:(?!\1).)*\Z""", re.DOTALL)
_CLOSED_QUOTES = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`""")
_IN_TAG = re.compile(r"<[a-zA-Z][^<>]*\Z|\s[\w-]+=[\"'][^\"'<>]*\Z")
_IN_SCRIPT = re.compile(r"(?i)<script(?:(?!</script).)*\Z", re.DOTALL)
_RUNS = re.compile(r"""(?i)\s(?:(?P<address>href|(?:form)?action)=["']|on\w+=(?:"[^"]*|'[^']*))\Z""")
_STARTS_EXPRESSION = re.compile(r"[=(,:\[]\s*\Z")
_TAG = re.compile(r"</?[a-zA-Z!][\w-]*[\s/>\0]")
_SQL_WORDS = re.compile(
    r"(?is)\b(select\b.*\bfrom|insert\s+(\w+\s+)*into|update\b.*\bset|delete\s+from|where\s|order\s+by"
    r"|(create|drop|alter|truncate)\s+(table|database|index|user|schema)|pragma\s|call\s+\w+\()"
)
_FIXES_HOST = re.compile(
    r"(?s)^(\w+:)?//[^/?#]+[/?#]|^(?!\w*:?/?/?\0*$)[^?#]*[?#]|^/[^/\\\0]|^\0+/(?!/)|^\.{0,2}[\w-]*/[\w-]"
)


def qualities(names: Iterable[Quality]) -> int:
    bits = 0
    for name in names:
        bits |= QUALITIES.get(name, 0)
    return bits


def has_markup(text: str) -> bool:
    return _TAG.search(text + " ") is not None


@lru_cache(maxsize=1024)
def is_sql(text: str) -> bool:
    return _SQL_WORDS.search(text) is not None


def fixes_host(before: str) -> bool:
    """`https://api.test/` and `/orders/` do. `https://api.test`, `https://` and `/` do not."""
    return _FIXES_HOST.search(before) is not None


def open_quote(lead: str) -> str:
    """The quote that the end of `lead` stands in. Its start may be cut off, so counting is not enough."""
    rest = _CLOSED_QUOTES.sub("_", lead)
    if (counted := next((character for character in rest if character in "'\"`"), "")) and _OPEN_QUOTE.search(
        lead
    ):
        return counted
    near = _OPEN_QUOTE.search(lead[-4:])
    return near[1] if near else ""


@lru_cache(maxsize=4096)
def is_safe(hazard: Hazard, safe: int, lead: str) -> bool:
    """`lead` is the text that stands before the value."""
    lacks = partial(_lacks, safe)
    if safe & HARMLESS == HARMLESS or safe & _ENOUGH.get(hazard, 0):
        return True
    match hazard:
        case Hazard.SQL:
            return lacks(open_quote(lead) or " ('")
        case Hazard.FILTER:
            return lacks(".(") or lacks("(*")
        case Hazard.SHELL:
            return lacks({"'": "'", '"': '"$`'}.get(open_quote(lead), ";|&$`\n"))
        case Hazard.PROGRAM:
            return "/" in lead and is_safe(Hazard.PATH, safe, lead)
        case Hazard.OPTION | Hazard.MEDIA_TYPE:
            return bool(lead) or (hazard is Hazard.OPTION and lacks(" ;("))
        case Hazard.CODE | Hazard.TEMPLATE:
            return lacks("(`")
        case Hazard.PATH:
            # With nothing before it, `/etc/passwd` needs no dots.
            is_inside = (lead and not safe & RESTARTS) or safe & UNROOTED
            is_below = bool(is_inside) and (bool(safe & NO_DOT_DOT) or lacks("."))
            return is_below or lacks("/") or ("?" in lead and not safe & NORMALISED) or "://" in lead
        case Hazard.REQUEST:
            return lacks(".:") or (lacks("/") and not lead)
        case Hazard.REDIRECT:
            is_local = (safe | (NO_SLASH_BACKSLASH if lacks("\\") else 0)) & LOCAL == LOCAL
            return is_local or lacks(".:") or (lacks("/\\") and "//" not in lead)
        case Hazard.HTML | Hazard.MAIL:
            return lacks(_needed_in_markup(lead))
    return hazard is Hazard.REGEX and lacks("(*")


def outlives_escape(safe: int, lead: str) -> bool:
    """Whether it lands where escaping for HTML is no help: `javascript:` and `f()` need no markup."""
    place = _RUNS.search(lead) if _IN_TAG.search(lead) else None
    if place and place["address"]:
        return not (safe & (HOST | ROOTED | NO_OPTION) or _lacks(safe, ":"))
    script = _IN_SCRIPT.search(lead)
    is_bare = script and _STARTS_EXPRESSION.search(lead) and not _quote_in(script)
    return bool(place or is_bare) and not is_safe(Hazard.CODE, safe, lead)


def _quote_in(script: re.Match[str]) -> str:
    return open_quote(script[0].partition(">")[2][-80:])


def _lacks(safe: int, characters: str) -> bool:
    return safe & lacking(characters) == lacking(characters)


def _needed_in_markup(lead: str) -> str:
    if tag := _IN_TAG.search(lead):
        return open_quote(tag[0]) or " >"
    if script := _IN_SCRIPT.search(lead):
        return "<" + _quote_in(script)
    return "<" + (
        open_quote(lead[-40:]) if re.search(r"[=(:]\s*['\"`]\Z", lead) and ">" not in lead[-12:] else ""
    )
