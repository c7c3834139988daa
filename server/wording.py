"""What both fronts need to put text before a person."""

import re
from collections import Counter
from collections.abc import Iterable

from crossguard.review.findings import Level

UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
"""Control characters, the marks that reorder or break a line, and the surrogates of undecodable names."""
_NOUNS = {
    Level.ERROR: ("error", "errors"),
    Level.WARNING: ("warning", "warnings"),
    Level.INFORMATION: ("for information", "for information"),
    Level.HINT: ("hint", "hints"),
}
_NAMED = 3


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def by_level(levels: Iterable[Level], separator: str = ", ") -> str:
    """Such as "2 errors, 1 warning"."""
    counts = Counter(levels)
    return separator.join(counted(counts[level], *_NOUNS[level]) for level in Level if counts[level])


def some_of(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _NAMED:,} more" if len(distinct) > _NAMED else ""
    return ", ".join(distinct[:_NAMED]) + more


def cost(dollars: float, tokens: int) -> str:
    """In tokens for a model with no known price."""
    if tokens and not dollars:
        return counted(tokens, "token")
    return f"${dollars:.4f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"
