"""Text for people. Whatever comes from code or from a model stays text: no link, image or HTML."""

import re
from itertools import groupby

from crossguard.server.wording import UNPRINTABLE

_VERBATIM = re.compile(r"`([^`]+)`|([^\s`]*(?:://|www\.|@|mailto:)[^\s`]*)", re.IGNORECASE)
"""Code in backticks, and the words that a renderer would link by itself."""
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=^\d)[.)]")


class Prose:
    """Paragraphs, written as Markdown or as plain text."""

    def __init__(self, *, is_markdown: bool) -> None:
        self._is_markdown = is_markdown
        self._blocks: list[str] = []

    def __str__(self) -> str:
        runs = groupby(self._blocks, key=lambda block: block.startswith("- "))
        return "\n\n".join(("\n" if is_list else "\n\n").join(run) for is_list, run in runs)

    def heading(self, text: str) -> None:
        self._blocks.append(f"**{self._inline(text)}**" if self._is_markdown else self._inline(text))

    def paragraph(self, text: str | None) -> None:
        if text:
            self._blocks.append(self._inline(text))

    def item(self, text: str) -> None:
        self._blocks.append(f"- {self._inline(text)}")

    def code(self, text: str) -> None:
        text = printable(text).strip("\n")
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        self._blocks.append(f"{fence}typescript\n{text}\n{fence}" if self._is_markdown else text)

    def rule(self) -> None:
        if self._blocks:
            self._blocks.append("---")

    def _inline(self, text: str) -> str:
        text = one_line(text)
        if not self._is_markdown:
            return text
        pieces = _VERBATIM.split(text)
        written = [_MARKUP.sub(r"\\\g<0>", pieces[0])]
        for code, address, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            # Two spans that touch would read as one run of backticks, and what they hold as markup.
            gap = " " if written[-1].endswith("`") else ""
            written.append(f"{gap}`{code or address}`" + _MARKUP.sub(r"\\\g<0>", after))
        return "".join(written)


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def unlinked(text: str) -> str:
    """For a message or a progress report, in which VS Code makes a link of `[label](command:name)`."""
    return printable(text).replace("](", "] (")
