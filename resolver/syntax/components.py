"""Finds the code in a Vue, Svelte or Astro component, and leaves every byte of it where it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crossguard.resolver.body import AnyNode, Block, Body, Markup, Object, Property
from crossguard.resolver.source import Span

_ATTRIBUTES = rb"""(?:[^<>"']|"[^"]*"|'[^']*')*+"""
_FRONTMATTER = re.compile(rb"\s*---(.*?)(?:^[ \t]*---|\Z)", re.DOTALL | re.MULTILINE)
_PARTS = re.compile(
    rb"(?P<comment><!--.*?(?:-->|\Z))"
    rb"|<(?P<tag>script|style)(?P<attributes>\s%b)?(?<!/)>(?P<content>.*?)(?:</(?P=tag)\s*>|\Z)"
    rb"""|\s(?:v-html|(?:v-bind)?:inner-?html(?:\.prop)?)\s*=\s*(?P<quoted>"[^"]*"|'[^']*')"""
    rb"|(?P<braced>\sset:html\s*=\s*\{|\{\s*@html\b)" % _ATTRIBUTES,
    re.DOTALL | re.IGNORECASE,
)
_DATA_TYPE = re.compile(rb"""\stype\s*=\s*["']?[\w/+-]*(json|importmap|template|html)""", re.IGNORECASE)
_JSX = re.compile(rb"""\slang\s*=\s*["']?[jt]sx""")
_BRACES = re.compile(rb"""[{}]|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")
_BLANK = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


@dataclass(frozen=True)
class _RawHtml:
    start: int
    """That of its element, or of the `{@html`."""
    expression: Span


class Component:
    def __init__(self, path: str, data: bytes) -> None:
        self.has_jsx = False
        self._data = data
        self._scripts: list[Span] = []
        self._comments: list[Span] = []
        self._raw_html: list[_RawHtml] = []
        frontmatter = _FRONTMATTER.match(data) if path.lower().endswith(".astro") else None
        self._scripts += [frontmatter.span(1)] if frontmatter else []
        position = frontmatter.end() if frontmatter else 0
        while part := _PARTS.search(data, position):
            position = self._take(part)

    def code(self) -> bytes:
        """The scripts, and each raw-HTML binding as a statement of its own. All else is blank."""
        code = bytearray(self._data.translate(_BLANK))
        for start, end in self._scripts:
            code[start:end] = self._data[start:end]
            if code[end : end + 1] == b" ":
                code[end] = ord(";")
        for start, end in (binding.expression for binding in self._raw_html):
            code[start - 2 : end + 1] = b";(" + self._data[start:end] + b")"
        return bytes(code)

    def with_template(self, body: Body) -> Body:
        """The body of `code`, with each binding as if it were `<x dangerouslySetInnerHTML={{__html}} />`."""
        scripts: list[AnyNode] = []
        elements: list[AnyNode] = []
        for statement in body.module.statements:
            holders = (
                raw for raw in self._raw_html if raw.expression[0] <= statement.end <= raw.expression[1] + 1
            )
            if binding := next(holders, None):
                elements.append(_element(binding, statement))
            else:
                scripts.append(statement)
        module = Block(body.module.start, body.module.end, scripts + elements)
        comments, strings = (
            sorted([*body.comments, *self._comments]),
            sorted([*body.strings, *self._markup()]),
        )
        return Body(module, comments, strings, body.hidden)

    def _take(self, part: re.Match[bytes]) -> int:
        """Returns where the search goes on."""
        if part["comment"]:
            self._comments.append(part.span())
        elif part["tag"]:
            attributes = part["attributes"] or b""
            if part["tag"].lower() == b"script" and not _DATA_TYPE.search(attributes):
                self._scripts.append(part.span("content"))
                self.has_jsx |= _JSX.search(attributes) is not None
        else:
            start = part.start("quoted") + 1 if part["quoted"] else part.end()
            end = part.end() - 1 if part["quoted"] else self._closing_brace(start)
            if end < len(self._data) and self._data[start:end].strip():
                is_attribute = not part[0].startswith(b"{")
                element = self._data.rfind(b"<", 0, part.start()) if is_attribute else -1
                self._raw_html.append(_RawHtml(part.start() if element < 0 else element, (start, end)))
                return end + 1
        return part.end()

    def _closing_brace(self, start: int) -> int:
        depth = 1
        for token in _BRACES.finditer(self._data, start):
            depth += {b"{": 1, b"}": -1}.get(token[0], 0)
            if not depth:
                return token.start()
        return len(self._data)

    def _markup(self) -> Iterator[Span]:
        position = 0
        others = [*self._scripts, *self._comments, *(binding.expression for binding in self._raw_html)]
        for start, end in (*sorted(others), (len(self._data), len(self._data))):
            if position < start:
                yield position, start
            position = end


def _element(binding: _RawHtml, value: AnyNode) -> Markup:
    start, end = value.start, value.end
    html = Object(start, end, [Property(start, end, "__html", [], None, None, value)])
    attribute = Property(start, end, "dangerouslySetInnerHTML", [], None, None, html)
    return Markup(binding.start, binding.expression[1] + 1, None, [attribute], [])
