"""Markdown in which text from code or from a model stays text: no link, image, mention or HTML."""

import re

_VERBATIM = re.compile(r"`([^`]+)`|([^\s`]*(?:://|www\.|@|mailto:|(?:#|\bGH-)\d)[^\s`]*)", re.IGNORECASE)
"""Code in backticks, and the words that a renderer would link by itself."""
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")


def inline(line: str) -> str:
    """What stands in backticks stays code."""
    pieces = _VERBATIM.split(line)
    written = [_LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", pieces[0]))]
    for code, address, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        # Two spans that touch would read as one run of backticks, and what they hold as markup.
        gap = " " if written[-1].endswith("`") else ""
        written.append(f"{gap}`{code or address}`" + _MARKUP.sub(r"\\\g<0>", after))
    return "".join(written)


def code_span(line: str) -> str:
    fence, padding = _fence(line, 1), " " * ("`" in line)
    return f"{fence}{padding}{line}{padding}{fence}"


def code_block(text: str) -> str:
    fence = _fence(text, 3)
    return f"{fence}typescript\n{text}\n{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
