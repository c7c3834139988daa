"""Puts a mask in place of each secret in what is sent."""

import re
from collections.abc import Iterable

from crossguard.resolver.source import Span
from crossguard.review.secrets.forms import secrets_in_text

MASK = "<masked>"
_FILL = b"\xff"
"""Never part of valid UTF-8, so it can stand in for a secret without moving any offset."""


def fill_secrets(data: bytes, secrets: Iterable[Span], known: str | None) -> bytes:
    """`data` at the same length, with the secrets and any copy of `known` overwritten. `reveal` reads it."""
    filled = bytearray(data)
    for start, end in secrets:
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
    """For text that is not code."""
    data = text.encode("utf-8", "replace")
    return reveal(fill_secrets(data, secrets_in_text(data), known))
