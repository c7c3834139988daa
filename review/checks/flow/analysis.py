"""What is shared between the runs of the interpreter: summaries, queries and faulty guards."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from crossguard.resolver.body import Call, Function, Literal, Node, walk
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.flow.data import (
    PLAIN,
    Closure,
    Move,
    Step,
    Taint,
    Value,
    both,
    flattened,
    given,
    is_inert,
    mapped,
)
from crossguard.review.checks.flow.frames import Frame
from crossguard.review.checks.flow.interpreter import THIS, Interpreter
from crossguard.review.checks.flow.summaries import Summaries, Summary
from crossguard.review.checks.guards.lapses import Lapse, lapses_in
from crossguard.review.checks.marks import VETTED, Hazard, Trait
from crossguard.review.checks.queries import Query, query_at
from crossguard.review.checks.schemas import SchemaReader


class Applied(NamedTuple):
    result: Value
    this: Value
    changes_this: bool


class Analysis:
    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self.schemas = SchemaReader(linker)
        self.summaries = Summaries()
        self._lapses: dict[Function, list[Lapse]] = {}
        self._queries: dict[Call, Query | None] = {}

    def lapses(self, file: ParsedFile, function: Function) -> list[Lapse]:
        if function not in self._lapses:
            self._lapses[function] = list(lapses_in(self.linker, file, function))
        return self._lapses[function]

    def query(self, file: ParsedFile, call: Call) -> Query | None:
        if call not in self._queries:
            self._queries[call] = query_at(file, call)
        return self._queries[call]

    def call(
        self, run: Interpreter, call: Node, closure: Closure, arguments: Sequence[Value], this: Value
    ) -> Applied:
        if run.proof is None:
            return Applied(PLAIN, this, False)
        run.has_run.add(closure.function)
        frame = Frame(self.schemas, Step(run.file, call, Move.CALL))
        inside = [frame.inside(given(each, run.proof)) for each in (this, *arguments)]
        make = partial(self._summarise, closure, inside[0], inside[1:])
        summary = self.summaries.get(closure.function, tuple(map(frame.shape, inside)), make, run.events)
        if summary is None:
            return Applied(flattened(arguments, VETTED), this, False)
        run.events.absorb(summary.events, (*run.way, frame.step), frame.taint_outside, frame.subjects_outside)
        run.proof = both(run.proof, frame.proof_outside(summary.proof))
        changed = frame.outside(summary.this) if summary.this else None
        return Applied(frame.outside(summary.result), changed or this, changed is not None)

    def _summarise(self, closure: Closure, this: Value, arguments: list[Value]) -> Summary:
        run = Interpreter(self, closure.file)
        result = run.invoke(closure, arguments, this)
        if _escapes_html(closure):
            result = mapped(result, _escaped)
        after = run.variables.get(THIS, this)
        return Summary(result, None if after is this or is_inert(after) else after, run.proof, run.events)


def _escapes_html(closure: Closure) -> bool:
    """An escaper may use a table, a loop or a switch, but it has to spell out the entity."""
    function = closure.function
    spells_entity = closure.file.source.data.find(b"&lt;", function.start, function.end) >= 0
    return spells_entity and not any(map(_puts_bracket_back, walk(function)))


def _puts_bracket_back(node: Node) -> bool:
    replacement = node.arguments[1] if isinstance(node, Call) and len(node.arguments) == 2 else None
    return isinstance(replacement, Literal) and replacement.text == "<"


def _escaped(taint: Taint) -> Taint:
    return taint if Trait.IN_MARKUP in taint.marks else replace(taint, marks=taint.marks | {Hazard.HTML})
