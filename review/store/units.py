"""Cuts a file into units whose ids and digests survive moved lines, reformatting and comments.

A unit is one top-level declaration, the other top-level statements together, or the body of one function.
It holds the signatures of the functions inside it, and not their bodies.
"""

from __future__ import annotations

import hashlib
import re
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from crossguard.resolver.body import (
    Binding,
    Declare,
    DeclareKind,
    Function,
    Imported,
    Literal,
    Name,
    Node,
    children,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Span

Anchor = tuple[str, int]
"""The id of a unit, and the ordinal of a node in it."""

STATEMENTS = ""
MODULE: Anchor = ("*", 0)
_TRAILING_COMMA = re.compile(rb",(?=[)\]}>])")


def digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


class Unit:
    def __init__(
        self, file: ParsedFile, id_: str, roots: list[Node], function: Function | None = None
    ) -> None:
        self.id = id_
        self.roots = roots
        self.function = function
        self._file = file

    @property
    def nodes(self) -> Sequence[Node]:
        return self._walked[0]

    @cached_property
    def inner(self) -> dict[str, Unit]:
        units, counts = {}, Counter[str]()
        for function in self._walked[1]:
            name = _label(function.name or "")
            counts[name] += 1
            id_ = f"{self.id}/{name}#{counts[name]}"
            units[id_] = Unit(self._file, id_, [function.body] if function.body else [], function)
        return units

    @cached_property
    def digest(self) -> str:
        """Of its tree and of its text, which tells `var` from `let` and `?.` from `.`."""
        first = self.roots[0] if self.roots else None
        # The span of one imported name is the whole statement.
        is_import = type(first) is Declare and first.kind is DeclareKind.IMPORT
        return digest([_spelling(node) for node in self.nodes], b"" if is_import else self._text())

    @cached_property
    def deep_digest(self) -> str:
        return digest(self.digest, [unit.deep_digest for unit in self.inner.values()])

    @cached_property
    def ordinals(self) -> dict[Span, int]:
        return {(node.start, node.end): ordinal for ordinal, node in enumerate(self.nodes)}

    def innermost(self, start: int, end: int) -> Unit:
        starts, units = self._in_order
        position = bisect_right(starts, start) - 1
        if position >= 0 and end <= units[position].roots[0].end:
            return units[position].innermost(start, end)
        return self

    @cached_property
    def _in_order(self) -> tuple[list[int], list[Unit]]:
        units = sorted(self.inner.values(), key=lambda unit: unit.roots[0].start)
        return [unit.roots[0].start for unit in units], units

    @cached_property
    def _walked(self) -> tuple[list[Node], list[Function]]:
        nodes: list[Node] = []
        functions: list[Function] = []
        pending = self.roots[::-1]
        while pending:
            nodes.append(node := pending.pop())
            if type(node) is Name or type(node) is Literal:
                continue
            inner = children(node)
            if type(node) is Function and node.body is not None:
                functions.append(node)
                inner.pop()
            pending += reversed(inner)
        return nodes, functions

    def _text(self) -> bytes:
        bodies = [unit.roots[0] for unit in reversed(self._in_order[1])]
        parts = []
        for root in self.roots:
            start = root.start
            while bodies and bodies[-1].start < root.end:
                parts.append(self._file.code(start, (body := bodies.pop()).start))
                start = max(start, body.end)
            parts.append(self._file.code(start, root.end))
        return _TRAILING_COMMA.sub(b"", b"\0".join(parts))


class Outline:
    """Reads only the units that it is asked for."""

    def __init__(self, file: ParsedFile) -> None:
        self.file = file
        self.top = {STATEMENTS: Unit(file, STATEMENTS, [])}
        self.by_name: dict[str, list[Unit]] = {}
        self.of_statement: dict[Node, Unit] = {}
        for node in file.body.module.statements:
            if type(node) is not Declare:
                self.of_statement[node] = self.top[STATEMENTS]
                self.top[STATEMENTS].roots.append(node)
                continue
            names = [binding.name for binding in node.bindings] or [f"export {node.exported_as}"]
            id_ = f"{_label(names[0])}#{len(self.by_name.get(names[0], ()))}"
            self.top[id_] = self.of_statement[node] = unit = Unit(file, id_, [node])
            for name in {*names, *([f"export {node.exported_as}"] if node.exported_as else [])}:
                self.by_name.setdefault(name, []).append(unit)
        self._statements = sorted(file.body.module.statements, key=lambda node: node.start)
        self._starts = [node.start for node in self._statements]

    def unit(self, id_: str) -> Unit | None:
        outer, slash, _ = id_.rpartition("/")
        if not slash:
            return self.top.get(id_)
        return parent.inner.get(id_) if (parent := self.unit(outer)) else None

    def around(self, start: int, end: int) -> list[Unit]:
        """Several if their spans overlap, as those of `import { a, b }` do."""
        units = []
        position = bisect_right(self._starts, start) - 1
        while position >= 0 and end <= (node := self._statements[position]).end:
            units.append(self.of_statement[node].innermost(start, end))
            position -= 1
        return units

    def anchor(self, start: int, end: int) -> Anchor | None:
        """None if no node has this span."""
        if (start, end) == (self.file.body.module.start, self.file.body.module.end):
            return MODULE
        units = self.around(start, end)
        return next(
            ((unit.id, unit.ordinals[start, end]) for unit in units if (start, end) in unit.ordinals), None
        )

    def node(self, anchor: Anchor) -> Node | None:
        if anchor == MODULE:
            return self.file.body.module
        unit = self.unit(anchor[0])
        return unit.nodes[anchor[1]] if unit and anchor[1] < len(unit.nodes) else None

    def body_of(self, function: Function) -> Unit | None:
        if (body := function.body) is None:
            return None
        units = self.around(body.start, body.end)
        return next((unit for unit in units if unit.function and unit.function.start == function.start), None)


def _label(name: str) -> str:
    """A method can be named by a string, which may hold a slash or a secret."""
    return name if not name or name.isidentifier() else str(zlib.crc32(ascii(name).encode()))


def _spelling(node: Node) -> str:
    if type(node) is Name or type(node) is Binding:
        return node.name
    if type(node) is Literal:
        return f"{node.kind} {node.text}"
    if type(node) is Imported:
        return f"{node.specifier} {node.name}"
    return f"{node.kind} {node.exported_as}" if type(node) is Declare else type(node).__name__
