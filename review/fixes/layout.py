"""Writes code into a file in the way that the file is written."""

import re
from collections.abc import Sequence

from crossguard.resolver.body import Array, Call, Node, Object
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Span
from crossguard.review.fixes.patch import Edit

_SPACE = b" \t\n"


def span_of(file: ParsedFile, node: Node) -> Span:
    """With the parentheses that a node's own span cuts through, as that of `a || (b)` does."""
    code = _only_code(file, node.start, node.end)
    depth = lowest = 0
    for byte in code:
        depth += (byte == ord("(")) - (byte == ord(")"))
        lowest = min(lowest, depth)
    start, end, data = node.start, node.end, file.source.data
    for _ in range(-lowest):
        start = data.rindex(b"(", 0, start)
    for _ in range(depth - lowest):
        end = data.index(b")", end) + 1
    return start, end


def outer_span(file: ParsedFile, node: Node, limit: int) -> Span:
    """With the parentheses around it and a `!` after it, as far as they end before `limit`."""
    (start, end), data = span_of(file, node), file.source.data
    while True:
        end += data[end : end + 1] == b"!" and data[end : end + 2] != b"!="
        before, after = data[:start].rstrip(_SPACE), data[end:limit].lstrip(_SPACE)
        if not (before.endswith(b"(") and after.startswith(b")")):
            return start, end
        start, end = len(before) - 1, limit - len(after) + 1


def code_of(file: ParsedFile, node: Node) -> str:
    return file.source.text(*span_of(file, node))


def replacing(file: ParsedFile, node: Node, text: str) -> Edit:
    return Edit(file.path, *span_of(file, node), text)


def inserting(file: ParsedFile, offset: int, text: str) -> Edit:
    return Edit(file.path, offset, offset, text)


def indent_at(file: ParsedFile, offset: int) -> str:
    line = file.source.line_of(offset)
    text = file.source.lines(line, line)
    return text[: len(text) - len(text.lstrip(" \t"))]


def starts_line(file: ParsedFile, offset: int) -> bool:
    return not file.source.data[file.source.data.rfind(b"\n", 0, offset) + 1 : offset].strip()


def before_statement(file: ParsedFile, statement: Node, text: str) -> Edit:
    if starts_line(file, statement.start):
        return inserting(file, statement.start, f"{text}\n{indent_at(file, statement.start)}")
    return inserting(file, statement.start, f"{text.removesuffix(';')}; ")


def is_typescript(file: ParsedFile) -> bool:
    return file.path.lower().endswith((".ts", ".tsx", ".mts", ".cts"))


def quote_of(file: ParsedFile) -> str:
    data = file.source.data
    openings = [data[start : start + 1] for start, _ in file.body.strings]
    return "'" if openings.count(b"'") > openings.count(b'"') else '"'


def semicolon_of(file: ParsedFile) -> str:
    data = file.source.data
    endings = len(re.findall(rb"(?m);[ \t]*$", data)), len(re.findall(rb"(?m)[)'\"][ \t]*$", data))
    return ";" if 2 * endings[0] >= endings[1] else ""


def braced(file: ParsedFile, content: str) -> str:
    is_tight = re.search(rb"[^$]\{\w", file.source.data) and not re.search(rb"\{ \w", file.source.data)
    return f"{{{content}}}" if is_tight else f"{{ {content} }}"


def items_of(holder: Call | Array | Object) -> Sequence[Node]:
    if isinstance(holder, Call):
        return holder.arguments
    return holder.items if isinstance(holder, Array) else holder.properties


def adding(file: ParsedFile, holder: Call | Array | Object, position: int, texts: Sequence[str]) -> Edit:
    """Puts arguments, elements or properties before the one at `position`, each on a line if those are."""
    items = items_of(holder)
    if not items:
        text = ", ".join(texts)
        if isinstance(holder, Object):
            return replacing(file, holder, braced(file, text))
        return inserting(file, holder.end - 1, text)
    start, end = outer_span(file, items[min(position, len(items) - 1)], holder.end - 1)
    comma = f",\n{indent_at(file, start)}" if starts_line(file, start) else ", "
    if position < len(items):
        return inserting(file, start, "".join(text + comma for text in texts))
    return inserting(file, end, "".join(comma + text for text in texts))


def removing(file: ParsedFile, holder: Call | Array | Object, item: Node) -> Edit:
    """With its comma. It must not be the only one."""
    items = items_of(holder)
    spans = [outer_span(file, other, holder.end - 1) for other in items]
    position = items.index(item)
    if position:
        return Edit(file.path, spans[position - 1][1], spans[position][1], "")
    return Edit(file.path, spans[0][0], spans[1][0], "")


def _only_code(file: ParsedFile, start: int, end: int) -> bytes:
    code = bytearray(file.source.data[start:end])
    for left, right in (*file.body.strings, *file.body.comments):
        if start <= left and right <= end:
            code[left - start : right - start] = bytes(right - left)
    return bytes(code)
