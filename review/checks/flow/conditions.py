"""What the outcome of a test proves about the data in it."""

from collections.abc import Iterable, Iterator

from crossguard.resolver.body import Literal, LiteralKind
from crossguard.review.checks import patterns
from crossguard.review.checks.flow.data import (
    NO_PROOF,
    Kind,
    Proof,
    Subject,
    Taint,
    Value,
    all_taints,
    both,
    proving,
)
from crossguard.review.checks.marks import FIXED_HOST, HARMLESS, NO_MARKS, VETTED, Hazard, Marks, Trait
from crossguard.review.checks.schemas import Schema

EQUALITIES = frozenset({"===", "==", "!==", "!="})
SEARCHES = frozenset(
    {"includes", "has", "indexOf", "startsWith", "endsWith", "test", "match", "exec", "search"}
)

_FALSY = frozenset({"false", "null", "undefined", "-1", ""})
_CONFINED: Marks = FIXED_HOST | {Hazard.PATH}
_SCREENED: Marks = frozenset({Trait.SCREENED, Hazard.REDIRECT})


def outcomes(value: Value) -> tuple[Proof | None, Proof | None]:
    """What holds if the value is truthy, and if it is falsy. Data that is absent does no harm."""
    return value.if_true, both(value.if_false, proving(_exact(value), HARMLESS))


def answer(if_true: Proof | None, if_false: Proof | None = NO_PROOF) -> Value:
    return Value(if_true=if_true, if_false=if_false)


def negated(value: Value) -> Value:
    if_true, if_false = outcomes(value)
    return answer(if_false, if_true)


def equal(left: Value, right: Value) -> Value:
    if left.is_constant:
        left, right = right, left
    if right.is_constant and right.text in _FALSY:
        return negated(left)
    if right.is_constant and not left.taints:
        return answer(left.if_true, left.if_false if right.text in ("true", "0") else NO_PROOF)
    hosts = _host_test(left, right)
    proof = both(_as_safe_as(left, right), _as_safe_as(right, left))
    return answer(both(proof, hosts.if_true), hosts.if_false)


def type_test(value: Value, type_name: str | None) -> Value:
    """`typeof value === type_name`. Whatever is not a string cannot carry an injection."""
    harmless = proving(_exact(value), HARMLESS)
    if type_name == "string":
        return answer(NO_PROOF, harmless)
    return answer(harmless if type_name in ("number", "bigint", "boolean", "undefined") else NO_PROOF)


def search(method: str, receiver: Value, argument: Value, pattern: Literal | None) -> Value:
    """`pattern` is the receiver or the argument, whichever is a constant string or regular expression."""
    if (hosts := _host_test(receiver, argument)).if_true:
        return hosts
    is_regex = pattern is not None and pattern.kind is LiteralKind.REGEX
    tested = [*all_taints(argument if method in ("test", "exec") else receiver)]
    if pattern is not None and is_regex:
        return answer(
            proving(tested, patterns.when_matched(pattern)), proving(tested, patterns.when_absent(pattern))
        )
    if method in ("test", "exec", "match", "search"):
        return opaque_test(tested, VETTED)
    if method == "startsWith":
        return _prefix_test(
            tested, pattern.text if pattern else argument.text if argument.is_constant else None
        )
    if not any(taint.kind is Kind.INPUT for taint in tested):
        is_listed = proving(all_taints(argument), HARMLESS)
        return answer(is_listed if method != "endsWith" else NO_PROOF)
    is_search = pattern is not None and method in ("includes", "indexOf")
    return answer(
        NO_PROOF, proving(tested, patterns.when_absent(pattern) if pattern and is_search else NO_MARKS)
    )


def opaque_test(taints: Iterable[Taint], marks: Marks) -> Value:
    """A test that cannot be read, so that neither outcome is known to be the good one."""
    tested = list(taints)
    proof = both(proving(tested, marks), proving(_hosts(Value(tuple(tested))), _SCREENED))
    return answer(proof, proof)


def conforming(value: Value, schema: Schema, depth: int = 3) -> Proof:
    """What passing a schema proves of the data as it came."""
    proof = {taint.subject: schema.marks for taint in _exact(value) if schema.marks}
    for name, inner in schema.fields.items() if depth else ():
        below = tuple(Taint(taint.kind, taint.origin, (*taint.path, name)) for taint in _exact(value))
        proof.update(conforming(value.fields.get(name) or Value(below), inner, depth - 1))
    return proof


def held_against_others(values: list[Value]) -> Iterator[Subject]:
    """Of values that are compared or looked up together, the caller's that meet someone else's."""
    for value in values:
        chosen = {taint.subject for taint in all_taints(value) if is_chosen(taint)}
        if chosen and any(other is not value and _is_independent(other, chosen) for other in values):
            yield from chosen


def is_chosen(taint: Taint) -> bool:
    return taint.kind is Kind.INPUT or Trait.ROW in taint.marks


def _is_independent(value: Value, subjects: set[Subject]) -> bool:
    taints = list(all_taints(value))
    return not value.is_constant and (not taints or any(taint.subject not in subjects for taint in taints))


def _prefix_test(tested: list[Taint], text: str | None) -> Value:
    if text is not None and text.startswith(".."):
        return answer(NO_PROOF, proving(tested, frozenset({Hazard.PATH})))
    if text == "//":
        return answer(NO_PROOF, proving(tested, frozenset({Hazard.REDIRECT})))
    if text == "/":
        return answer(proving(tested, VETTED | {Hazard.REQUEST}))
    if text is not None and patterns.leaves_host_open(text):
        return answer(NO_PROOF)
    is_normalised = any(Trait.NORMALISED in taint.marks for taint in tested)
    marks = _CONFINED if is_normalised else FIXED_HOST
    return answer(proving(tested, marks if text is None else marks | VETTED))


def _as_safe_as(value: Value, other: Value) -> Proof:
    """Data that equals something is no more dangerous than that."""
    marks = HARMLESS.intersection(*(taint.marks for taint in all_taints(other) if taint.kind is Kind.INPUT))
    # Of a part, or of a longer text, it tells less. A path that equals a setting is that folder itself.
    in_part = VETTED | (NO_MARKS if other.is_constant else marks & _CONFINED)
    derived = [taint for taint in value.taints if taint.is_derived]
    return both(proving(derived, in_part), proving(_exact(value), marks)) or NO_PROOF


def _host_test(*values: Value) -> Value:
    """A host that is on a list is fixed. One that is not on a list is only screened."""
    hosts = _hosts(*values)
    return answer(proving(hosts, FIXED_HOST | _SCREENED), proving(hosts, _SCREENED))


def _exact(value: Value) -> list[Taint]:
    return [taint for taint in value.taints if not taint.is_derived]


def _hosts(*values: Value) -> list[Taint]:
    return [taint for value in values for taint in value.taints if Trait.HOST in taint.marks]
