"""Text for people. Whatever comes from code or from a model stays text: no link, image or HTML."""

from itertools import groupby

from crossguard.server.markdown import code_block, inline
from crossguard.server.wording import UNPRINTABLE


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
        self._blocks.append(code_block(text) if self._is_markdown else text)

    def rule(self) -> None:
        if self._blocks:
            self._blocks.append("---")

    def _inline(self, text: str) -> str:
        return inline(one_line(text)) if self._is_markdown else one_line(text)


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def unlinked(text: str) -> str:
    """For a message or a progress report, in which VS Code makes a link of `[label](command:name)`."""
    return printable(text).replace("](", "] (")
