"""What both fronts need to put text before a person."""

import re

UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
"""Control characters, the marks that reorder or break a line, and the surrogates of undecodable names."""


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def cost(dollars: float, tokens: int) -> str:
    """In tokens for a model with no known price."""
    if tokens and not dollars:
        return counted(tokens, "token")
    return f"${dollars:.4f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"
