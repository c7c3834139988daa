"""What the analysis knows of a value: which untrusted data it holds, and what testing it would prove."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from enum import Enum, auto
from functools import reduce
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from crossguard.resolver.body import ELEMENT, Function, Node
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.catalogue.sources import BORN_WITH, IDENTITY, INPUT, Carrier
from crossguard.review.checks.marks import BLURRED, FIXED_HOST, HARMLESS, NO_MARKS, Hazard, Marks, Trait
from crossguard.review.checks.schemas import Schema

MAX_TAINTS = 12
_MOST_BLURRED = 2
MAX_FIELD_DEPTH = 5
_MOST_CONTAINERS = 32
_LONGEST_PATH = 6
_LONGEST_TRACE = 40
_SERVER_SET = frozenset({"host", "origin", "referer", "x-forwarded-host", "x-forwarded-proto"})
_HOST_PARTS = frozenset({"hostname", "host", "origin"})


class Kind(Enum):
    INPUT = auto()
    """The caller of the entry point chose it."""
    STORED = auto()
    """It was read from the database, where some earlier caller may have put it."""
    IDENTITY = auto()
    CARRIER = auto()
    """A request or response object, which holds the others."""

    __hash__ = object.__hash__


class Move(Enum):
    SOURCE = auto()
    CALL = auto()
    COMPOSE = auto()
    SPLICE = auto()
    """It is put into SQL or markup: the place where escaping belongs."""


class Step(NamedTuple):
    file: ParsedFile
    node: Node
    move: Move


Subject = tuple[Hashable, tuple[str, ...]]
"""One piece of untrusted data: where it entered, and the members that lead to it from there."""

Proof = Mapping[Subject, Marks]
"""The marks that pieces of data have earned by passing tests."""

NO_PROOF: Proof = {}


class Taint(Struct, frozen=True, gc=False):
    kind: Kind
    origin: Hashable
    path: tuple[str, ...] = ()
    marks: Marks = NO_MARKS
    is_derived: bool = False
    """It is computed from its subject, so that members of it are not members of the subject."""
    carrier: Carrier | None = None
    schema: Schema | None = None
    trace: tuple[Step, ...] = ()

    @property
    def subject(self) -> Subject:
        return self.origin, self.path

    def after(self, step: Step) -> Taint:
        return replace(self, trace=(*self.trace[: _LONGEST_TRACE - 1], step))

    def derived(self, marks: Marks = NO_MARKS) -> Taint:
        return replace(self, marks=self.marks | marks, is_derived=True, schema=None)


class Closure(Struct, frozen=True, eq=False):
    file: ParsedFile
    function: Function
    captured: Mapping[Hashable, Value] | None = None
    """The variables around it, once the function that made it has returned."""
    is_static: bool = False
    """It captures nothing that the analysis knows of."""


class Value(Struct, frozen=True, eq=False):
    taints: tuple[Taint, ...] = ()
    """Those of the value as a whole, and so of any member that is not among the `fields`."""
    fields: Mapping[str, Value] = {}
    closures: tuple[Closure, ...] = ()
    code: Code | None = None
    """For a value that holds nothing untrusted, the expression that gave it."""
    text: str | None = None
    """The text of a string, with `UNKNOWN` for each part that is not constant."""
    is_constant: bool = False
    if_true: Proof | None = NO_PROOF
    if_false: Proof | None = NO_PROOF
    """None if that outcome is impossible."""


UNKNOWN = "\0"
PLAIN = Value()
NOTHING = Value(is_constant=True, if_true=None)


def entering(carrier: Carrier, origin: Hashable, trace: tuple[Step, ...] = ()) -> Value:
    kind = Kind.INPUT if carrier is INPUT else Kind.IDENTITY if carrier is IDENTITY else Kind.CARRIER
    return Value((Taint(kind, origin, carrier=carrier if kind is Kind.CARRIER else None, trace=trace),))


def all_taints(value: Value) -> Iterator[Taint]:
    yield from value.taints
    for each in value.fields.values():
        yield from all_taints(each) if each.fields else each.taints


def all_closures(value: Value, depth: int = 2) -> Iterator[Closure]:
    yield from value.closures
    if depth:
        for each in value.fields.values():
            yield from all_closures(each, depth - 1)


def is_inert(value: Value) -> bool:
    """Whether a call could do nothing of interest with it."""
    return not value.taints and not value.closures and all(map(is_inert, value.fields.values()))


def bounded(value: Value) -> Value:
    """Values are built from one another and could double with each step, so deep parts lose their shape."""
    for depth in range(MAX_FIELD_DEPTH, 0, -1):
        if _containers(value) <= _MOST_CONTAINERS:
            break
        value = _cut(value, depth)
    return value


def flattened(values: Iterable[Value], marks: Marks = NO_MARKS) -> Value:
    """A text, or anything else, that is computed from these."""
    found = (taint for value in values for taint in all_taints(value) if taint.kind is not Kind.CARRIER)
    return holding(taint.derived(marks) for taint in found)


def blurred(value: Value) -> Value:
    """The value without its shape. Little is certain of it, so only its most dangerous data is kept."""
    return Value(_distinct(flattened([value], BLURRED).taints, _MOST_BLURRED), code=value.code)


def holding(taints: Iterable[Taint]) -> Value:
    distinct = _distinct(taints)
    return Value(distinct) if distinct else PLAIN


def listing(element: Value) -> Value:
    return bounded(Value(fields={ELEMENT: element}, if_false=None))


def mapped(value: Value, change: Callable[[Taint], Taint]) -> Value:
    if not value.fields:
        return replace(value, taints=tuple(map(change, value.taints))) if value.taints else value
    fields = {name: mapped(each, change) for name, each in value.fields.items()}
    return replace(value, taints=tuple(map(change, value.taints)), fields=fields)


def marked(value: Value, marks: Marks) -> Value:
    return mapped(value, lambda taint: replace(taint, marks=taint.marks | marks)) if marks else value


def narrowed(value: Value, schema: Schema) -> Value:
    """The value once it has passed the schema."""
    taints = tuple(replace(taint, schema=schema, marks=taint.marks | schema.marks) for taint in value.taints)
    return Value(taints, {name: narrowed(each, schema.member(name)) for name, each in value.fields.items()})


def member(value: Value, name: str, step: Step | None = None) -> Value:
    """`step` is recorded if this is where data is taken out of a request."""
    name = ELEMENT if name.isdigit() and name not in value.fields else name
    if (known := value.fields.get(name)) is not None and (name != ELEMENT or len(value.fields) == 1):
        return (
            joined([known, member(Value(value.taints), name)]) if name == ELEMENT and value.taints else known
        )
    found = (
        PLAIN if name in ("length", "size") else holding(_member(each, name, step) for each in value.taints)
    )
    if name == ELEMENT and value.fields:
        return joined([found, *value.fields.values()])
    # A member can be truthy only if its owner is.
    return replace(found, if_true=value.if_true) if value.if_true else found


def with_member(value: Value, name: str, inner: Value) -> Value:
    return bounded(Value(value.taints, {**value.fields, name: inner}, value.closures, if_false=None))


def joined(values: Iterable[Value]) -> Value:
    """Any one of these."""
    remaining = iter(values)
    return reduce(lambda first, second: bounded(_join(first, second)), remaining, next(remaining, NOTHING))


def both(first: Proof | None, second: Proof | None) -> Proof | None:
    if first is None or second is None:
        return None
    if not first or not second:
        return first or second
    return {**first, **{subject: marks | first.get(subject, NO_MARKS) for subject, marks in second.items()}}


def either(first: Proof | None, second: Proof | None) -> Proof | None:
    if first is None or second is None:
        return second if first is None else first
    if first is second or not first or not second:
        return first and second
    shared = ((subject, earned(subject, first) & earned(subject, second)) for subject in {**first, **second})
    return {subject: marks for subject, marks in shared if marks}


def earned(subject: Subject, proof: Proof) -> Marks:
    """What is proved of a whole holds for its members."""
    origin, path = subject
    marks = proof.get(subject, NO_MARKS)
    for length in range(len(path)):
        marks |= proof.get((origin, path[:length]), NO_MARKS)
    return marks


def proving(taints: Iterable[Taint], marks: Marks) -> Proof:
    """A test of a row says nothing of the key that selected it, and the other way round."""
    return {_tested_subject(taint): marks for taint in taints if marks and taint.kind is not Kind.CARRIER}


def given(value: Value, proof: Proof | None, depth: int = MAX_FIELD_DEPTH) -> Value:
    """The value with the marks that it has earned, so that it can leave the place where they were proved."""
    if not proof or not depth or not (value.taints or value.fields):
        return value
    taints, fields = [], dict(value.fields)
    for taint in value.taints:
        origin, path = subject = _tested_subject(taint)
        marks = earned(subject, proof)
        taints.append(taint if marks <= taint.marks else replace(taint, marks=taint.marks | marks))
        for other, longer in () if taint.is_derived else proof:
            if other == origin and len(longer) > len(path) and longer[: len(path)] == path:
                fields.setdefault(longer[len(path)], member(value, longer[len(path)]))
    fields = {name: given(each, proof, depth - 1) for name, each in fields.items()}
    return replace(value, taints=tuple(taints), fields=fields)


def _containers(value: Value) -> int:
    return 1 + sum(_containers(each) for each in value.fields.values() if each.fields)


def _cut(value: Value, depth: int) -> Value:
    if not value.fields:
        return value
    if not depth:
        return blurred(value)
    return replace(value, fields={name: _cut(each, depth - 1) for name, each in value.fields.items()})


def _tested_subject(taint: Taint) -> Subject:
    return ((Trait.ROW, taint.origin), taint.path) if Trait.ROW in taint.marks else taint.subject


def _member(taint: Taint, name: str, step: Step | None) -> Taint:
    path = taint.path if taint.is_derived or len(taint.path) >= _LONGEST_PATH else (*taint.path, name)
    if (carrier := taint.carrier) is not None:
        if name in carrier.nested:
            return replace(taint, path=path, carrier=carrier.nested[name])
        if name not in carrier.inputs.split():
            return replace(taint, kind=Kind.IDENTITY, path=path, carrier=None, schema=None)
        marks = taint.marks | (taint.schema.marks if taint.schema else NO_MARKS)
        marks |= BORN_WITH.get(name, NO_MARKS)
        taint = replace(taint, kind=Kind.INPUT, path=path, carrier=None, marks=marks)
        return taint.after(step) if step else taint
    schema = taint.schema.member(name) if taint.schema else None
    marks = taint.marks | schema.marks if schema and schema.marks else taint.marks
    if name in _SERVER_SET and taint.path[-1:] in (("headers",), ("header",), ("get",)):
        marks |= FIXED_HOST | {Hazard.HTML}
    elif name in _HOST_PARTS:
        marks |= {Trait.HOST}
    elif name in ("pathname", "search") and taint.is_derived:
        marks |= FIXED_HOST
    elif taint.kind is Kind.STORED and (name in ("id", "count") or name.endswith(("Id", "_id", "At", "_at"))):
        marks |= HARMLESS
    return replace(taint, path=path, schema=schema, marks=marks)


def _join(first: Value, second: Value) -> Value:
    if first is second:
        return first
    if first.taints and second.taints:
        first, second = _validated_like(first, second), _validated_like(second, first)
    fields = {
        name: _join(_field(first, name), _field(second, name)) for name in {**first.fields, **second.fields}
    }
    is_mixed = first.taints and second.taints and first.taints is not second.taints
    return Value(
        _distinct((*first.taints, *second.taints)) if is_mixed else first.taints or second.taints,
        fields,
        tuple(dict.fromkeys((*first.closures, *second.closures))),
        first.code if second.is_constant else second.code if first.is_constant else None,
        first.text or second.text,
        first.is_constant and second.is_constant,
        either(first.if_true, second.if_true),
        either(first.if_false, second.if_false),
    )


def _validated_like(value: Value, other: Value) -> Value:
    """A helper that validates an object on some of its paths is taken to be on one of those."""
    schemas = {each.subject: each.schema for each in other.taints if each.schema and each.schema.fields}
    if not schemas:
        return value
    taints = (
        each if each.schema or each.is_derived else replace(each, schema=schemas.get(each.subject))
        for each in value.taints
    )
    return replace(value, taints=tuple(taints))


def _field(value: Value, name: str) -> Value:
    """A field that an object lacks is falsy whenever that object is the one."""
    if known := value.fields.get(name) or (name.isdigit() and value.fields.get(ELEMENT)):
        return known
    if value.taints:
        return member(Value(value.taints), name)
    if value.fields or value.is_constant:
        return Value(is_constant=True, if_true=None, if_false=either(value.if_true, value.if_false))
    return PLAIN


def _distinct(taints: Iterable[Taint], most: int = MAX_TAINTS) -> tuple[Taint, ...]:
    first: dict[Hashable, Taint] = {}
    for taint in taints:
        first.setdefault((taint.kind, taint.origin, taint.path, taint.marks, taint.carrier), taint)
    if len(first) <= most:
        return tuple(first.values())
    by_danger = sorted(
        first.values(), key=lambda taint: (taint.kind is not Kind.INPUT, len(taint.marks & HARMLESS))
    )
    return tuple(by_danger[:most])
