"""Translates between a caller's data and the numbered placeholders that stand for it in one call.

A summary is made in terms of placeholders, so it serves every caller whose arguments look alike.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from msgspec.structs import replace

from crossguard.resolver.body import Call, Member, Name, Node
from crossguard.resolver.linking.values import Code
from crossguard.review.checks.flow.data import (
    MAX_FIELD_DEPTH,
    NO_PROOF,
    PLAIN,
    Closure,
    Kind,
    Proof,
    Step,
    Subject,
    Taint,
    Value,
    blurred,
    both,
)
from crossguard.review.checks.marks import Hazard, Trait
from crossguard.review.checks.schemas import SchemaReader


class Frame:
    def __init__(self, schemas: SchemaReader, step: Step) -> None:
        self.step = step
        self._schemas = schemas
        self._taints: list[Taint] = []
        self._numbers: dict[Hashable, int] = {}

    def inside(self, value: Value, depth: int = MAX_FIELD_DEPTH) -> Value:
        if value.fields and not depth:
            value = blurred(value)
        taints = [each for each in value.taints if _may_matter(each)]
        fields = {name: self.inside(each, depth - 1) for name, each in value.fields.items()}
        if not taints:
            fields = {name: each for name, each in fields.items() if each is not PLAIN}
        is_schema = value.code is not None and not value.is_constant and self._may_be_schema(value.code)
        if not (taints or fields or value.closures or is_schema):
            return PLAIN
        closures = tuple(each for each in value.closures if each.is_static)
        return Value(
            tuple(map(self._placeholder, taints)), fields, closures, value.code if is_schema else None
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


def _may_matter(taint: Taint) -> bool:
    """Stored data counts only in HTML, or as the row that a caller chose. The rest would only cost time."""
    if taint.kind is not Kind.STORED or Trait.ROW in taint.marks:
        return True
    return Hazard.HTML not in taint.marks and Trait.BLURRED not in taint.marks
