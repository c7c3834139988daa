"""Summarises each function once for each shape of arguments, and keeps the analysis within its bounds.

In a summary the caller's data is replaced by numbered placeholders, so it serves every caller whose
arguments look alike.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from crossguard.resolver.body import Call, Function, Literal, Member, Name, Node, walk
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.memo import Memo
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.flow.data import (
    MAX_FIELD_DEPTH,
    NO_PROOF,
    PLAIN,
    Closure,
    Kind,
    Move,
    Proof,
    Step,
    Subject,
    Taint,
    Value,
    both,
    flattened,
    given,
    is_inert,
    mapped,
)
from crossguard.review.checks.flow.events import Events
from crossguard.review.checks.flow.interpreter import THIS, Interpreter
from crossguard.review.checks.guards.lapses import Lapse, lapses_in
from crossguard.review.checks.marks import BLURRED, VETTED, Hazard, Trait
from crossguard.review.checks.queries import Query, query_at
from crossguard.review.checks.schemas import SchemaReader

MAX_CALL_DEPTH = 40
MAX_WORK_PER_FILE = 30_000_000
"""How much code may be run for one target, counting each function every time."""


class Applied(NamedTuple):
    result: Value
    this: Value
    changes_this: bool


@dataclass(frozen=True)
class _Summary:
    result: Value
    this: Value | None
    """None if the function leaves it as it was."""
    proof: Proof | None
    events: Events


class Analysis:
    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self.schemas = SchemaReader(linker)
        self._summaries: Memo[Hashable, _Summary] = Memo()
        self._lapses: dict[Function, list[Lapse]] = {}
        self._queries: dict[Call, Query | None] = {}
        self._under_way: list[Function] = []
        self._allowance = MAX_WORK_PER_FILE

    def renew_allowance(self) -> None:
        if self._allowance < 0:
            self._summaries = Memo()  # Some were cut short, and must not cut short the next file.
        self._allowance = MAX_WORK_PER_FILE

    def spend(self, function: Function, events: Events) -> bool:
        """Work is counted rather than timed, so that a slow machine gives the same findings."""
        self._allowance -= function.end - function.start
        if self._allowance < 0:
            events.bounds.add("it reaches more code than the checks follow for one file")
        return self._allowance >= 0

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
        frame = _Frame(self.schemas, Step(run.file, call, Move.CALL))
        inside = [frame.inside(given(each, run.proof)) for each in (this, *arguments)]
        summary = self._summary(closure, inside, (closure.function, *map(frame.shape, inside)), run.events)
        if summary is None:
            return Applied(flattened(arguments, VETTED), this, False)
        run.events.absorb(summary.events, (*run.way, frame.step), frame.taint_outside, frame.subjects_outside)
        run.proof = both(run.proof, frame.proof_outside(summary.proof))
        changed = frame.outside(summary.this) if summary.this else None
        return Applied(frame.outside(summary.result), changed or this, changed is not None)

    def _summary(
        self, closure: Closure, inside: list[Value], key: Hashable, events: Events
    ) -> _Summary | None:
        """None for a function that is already running, however its arguments have grown since."""
        if len(self._under_way) >= MAX_CALL_DEPTH:
            events.bounds.add(f"calls are nested more than {MAX_CALL_DEPTH} deep")
            return None
        if closure.function in self._under_way:
            return None
        return self._summaries.get(key, lambda: (self._summarise(closure, inside[0], inside[1:]),))[0]

    def _summarise(self, closure: Closure, this: Value, arguments: list[Value]) -> _Summary:
        run = Interpreter(self, closure.file)
        self._under_way.append(closure.function)
        try:
            result = run.invoke(closure, arguments, this)
        finally:
            self._under_way.pop()
        if _escapes_html(closure):
            result = mapped(result, _escaped)
        after = run.variables.get(THIS, this)
        return _Summary(result, None if after is this or is_inert(after) else after, run.proof, run.events)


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


class _Frame:
    """Translates between a caller's data and the placeholders that stand for it in one call."""

    def __init__(self, schemas: SchemaReader, step: Step) -> None:
        self.step = step
        self._schemas = schemas
        self._taints: list[Taint] = []
        self._numbers: dict[Hashable, int] = {}

    def inside(self, value: Value, depth: int = MAX_FIELD_DEPTH) -> Value:
        if value.fields and not depth:
            value = flattened([value], BLURRED)
        fields = {name: self.inside(each, depth - 1) for name, each in value.fields.items()}
        if not value.taints:
            fields = {name: each for name, each in fields.items() if each is not PLAIN}
        is_schema = value.code is not None and not value.is_constant and self._may_be_schema(value.code)
        if not (value.taints or fields or value.closures or is_schema):
            return PLAIN
        closures = tuple(each for each in value.closures if each.is_static)
        return Value(
            tuple(map(self._placeholder, value.taints)), fields, closures, value.code if is_schema else None
        )

    def shape(self, value: Value) -> Hashable:
        if value is PLAIN:
            return None
        return (
            value.taints,
            tuple((name, self.shape(each)) for name, each in value.fields.items()),
            tuple(each.function for each in value.closures),
            value.code and self._schemas.read(*value.code),
        )

    def outside(self, value: Value) -> Value:
        if value is PLAIN:
            return value
        return replace(
            value,
            taints=tuple(map(self.taint_outside, value.taints)),
            fields={name: self.outside(each) for name, each in value.fields.items()},
            closures=tuple(self._closure_outside(each) for each in value.closures),
            if_true=self.proof_outside(value.if_true),
            if_false=self.proof_outside(value.if_false),
        )

    def taint_outside(self, taint: Taint) -> Taint:
        if type(taint.origin) is not int:
            return replace(taint, trace=(self.step, *taint.trace))
        outer = self._taints[taint.origin]
        is_new_row = taint.kind is Kind.STORED and outer.kind is not Kind.STORED
        trace = (self.step, *taint.trace) if is_new_row else (*outer.trace, self.step, *taint.trace)
        return replace(taint, origin=outer.origin, path=outer.path + taint.path, trace=trace)

    def subjects_outside(self, subjects: Iterable[Subject]) -> Iterator[Subject]:
        return map(self._subject_outside, subjects)

    def proof_outside(self, proof: Proof | None) -> Proof | None:
        if not proof:
            return proof
        outside: Proof | None = NO_PROOF
        for subject, marks in proof.items():
            outside = both(outside, {self._subject_outside(subject): marks})
        return outside

    def _subject_outside(self, subject: Subject) -> Subject:
        origin, path = subject
        if isinstance(origin, tuple):
            inner, path = self._subject_outside((origin[1], path))
            return (origin[0], inner), path
        if type(origin) is not int:
            return subject
        return self._taints[origin].origin, self._taints[origin].path + path

    def _closure_outside(self, closure: Closure) -> Closure:
        if closure.captured is None:
            return closure
        captured = {
            key: self.outside(
                replace(each, closures=tuple(inner for inner in each.closures if not inner.captured))
            )
            for key, each in closure.captured.items()
        }
        return replace(closure, captured=captured)

    def _placeholder(self, taint: Taint) -> Taint:
        key = taint.subject, taint.kind, taint.marks
        if key not in self._numbers:
            self._numbers[key] = len(self._taints)
            self._taints.append(taint)
        return replace(taint, origin=self._numbers[key], path=(), trace=())

    def _may_be_schema(self, code: Code) -> bool:
        """Asking what a call returns would read files for nothing, unless it starts at a schema."""
        node: Node | None = code.node
        while isinstance(node, Call):
            node = node.callee.owner if isinstance(node.callee, Member) else None
        return isinstance(node, Name | Member) and self._schemas.is_schema(code.file, node)
