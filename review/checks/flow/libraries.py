"""Calls of code that is not read: packages, globals, and whatever could not be resolved."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from crossguard.resolver.body import (
    ELEMENT,
    Block,
    Call,
    CallKind,
    Declare,
    Member,
    Name,
    Node,
    Return,
    bare,
    called_name,
)
from crossguard.resolver.linking.values import CALLED, External, Gap
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.catalogue.sanitisers import COPIERS, NEVER_RETURN, TRANSFORMS, VALIDATORS
from crossguard.review.checks.catalogue.sinks import MAIL, SINKS, UNTYPED_SINKS
from crossguard.review.checks.catalogue.sources import AMBIENT
from crossguard.review.checks.flow import conditions, methods, sinks
from crossguard.review.checks.flow.data import (
    NO_PROOF,
    PLAIN,
    Kind,
    Move,
    Step,
    Taint,
    Value,
    all_taints,
    blurred,
    entering,
    flattened,
    joined,
    listing,
    mapped,
    marked,
    member,
    narrowed,
    proving,
)
from crossguard.review.checks.marks import FIXED_HOST, HARMLESS, VETTED, Trait
from crossguard.review.checks.schemas import Schema

if TYPE_CHECKING:
    from crossguard.review.checks.flow.interpreter import Interpreter

PARSERS = frozenset(
    {"parse", "parseAsync", "validateSync", "validateAsync", "safeParse", "safeParseAsync", "validate"}
)

_ASSERTION = re.compile(r"(assert|ensure|validate|check|verify|require|invariant)", re.IGNORECASE)
_QUESTION = re.compile(r"(can|has|is|may|allows?|enforce)([A-Z_]|$)")


def call_known(run: Interpreter, call: Call, api: External, arguments: Sequence[Value]) -> Value | None:
    """None if the catalogue does not know the API."""
    if not api.package and api.path[-1:] == (CALLED,):
        return None  # Calling something of the type `Function` is not calling `Function`.
    first = arguments[0] if arguments else PLAIN
    sink = SINKS.find(api) if call.kind is not CallKind.TAG else None
    if sink is not None:
        sinks.at_sink(run, call, sink, arguments)
    if NEVER_RETURN.find(api):
        run.proof = None
    if sink is not None:
        return PLAIN
    if (carrier := AMBIENT.find(api)) is not None:
        return entering(carrier, call, (Step(run.file, call, Move.SOURCE),))
    if api.package in ("", "url") and (found := _call_global(".".join(api.path), arguments)) is not None:
        return found
    if COPIERS.find(api):
        return joined(arguments if "assign" in api.path or "merge" in api.path else [first])
    if (marks := TRANSFORMS.find(api)) is not None:
        text = flattened(
            arguments[:1] if api.path[-1:] in (("basename",), ("stringify",)) else arguments, marks
        )
        step = Step(run.file, call, Move.COMPOSE)
        return mapped(text, lambda taint: taint.after(step)) if len(arguments) > 1 else text
    if (marks := VALIDATORS.find(api)) is not None:
        return conditions.answer(proving(all_taints(first), marks))
    return None


def call_unknown(run: Interpreter, call: Call, gap: Gap | None, arguments: Sequence[Value]) -> Value:
    name = called_name(call)
    if call.kind is CallKind.TAG:
        return PLAIN
    owner = call.callee.owner if isinstance(call.callee, Member) else None
    full_name = f"{owner.name}.{name}" if isinstance(owner, Name | Member) else name
    if (sink := UNTYPED_SINKS.get(full_name) or UNTYPED_SINKS.get(name)) is not None:
        doubt = frozenset({gap} if gap and sink.needs else ())
        sinks.at_sink(run, call, sink, [marked(each, doubt) for each in arguments])
    taints = [taint for argument in arguments for taint in all_taints(argument)]
    test = conditions.opaque_test(taints, frozenset({gap}) if gap else VETTED)
    is_assertion = _ASSERTION.match(name) is not None
    if is_assertion and isinstance(run.file.parent(call), Block):
        run.assume(test.if_true)
    if is_assertion or not isinstance(run.file.parent(call), Block):
        _note_decision(run, call, arguments, is_assertion=is_assertion)
    if gap is None:
        return test
    return replace(flattened(arguments, frozenset({gap})), if_true=test.if_true, if_false=test.if_false)


def note_mail(run: Interpreter, call: Call, arguments: Sequence[Value]) -> None:
    """Most projects wrap their mail service, but the message keeps its shape."""
    if arguments and "html" in (fields := arguments[0].fields) and ("to" in fields or "subject" in fields):
        sinks.at_sink(run, call, MAIL, arguments)


def parse(run: Interpreter, name: str, schema: Schema, value: Value) -> Value:
    data, proof = narrowed(value, schema), conditions.conforming(value, schema)
    if not name.startswith("safe") and name != "validate":
        run.assume(proof)
        return data
    verdict = {"success": conditions.answer(proof), "error": conditions.answer(NO_PROOF, proof)}
    return Value(
        data.taints if name == "validate" else (), {"data": data, "value": data, "output": data, **verdict}
    )


def _note_decision(run: Interpreter, call: Call, arguments: Sequence[Value], *, is_assertion: bool) -> None:
    """Code that is not read, and whose word is acted on, may well be the check of ownership."""
    if run.analysis.query(run.file, call) is None and (is_assertion or _decides(run.file, call)):
        receiver = [PLAIN] if isinstance(call.callee, Member) else []
        parts = [part for each in arguments for part in (each.fields.values() if each.fields else [each])]
        run.events.vouched.update(conditions.held_against_others([*receiver, *parts]))


def _decides(file: ParsedFile, call: Call) -> bool:
    """Whether a branch turns on the result. One that is returned counts only if its name asks a question."""
    value: Node = call
    while (user := file.parent(value)) is not None and bare(user) is call:
        value = user
    if isinstance(user, Return):
        return _QUESTION.match(called_name(call)) is not None
    if isinstance(user, Declare):
        return any(file.is_condition(use) for binding in user.bindings for use in file.uses(binding))
    return file.is_condition(value)


def _decoded(taint: Taint) -> Taint:
    if Trait.PERCENT_ENCODED not in taint.marks:
        return taint
    return replace(taint, marks=taint.marks - (HARMLESS - FIXED_HOST) - {Trait.PERCENT_ENCODED})


def _call_global(name: str, arguments: Sequence[Value]) -> Value | None:
    first = arguments[0] if arguments else PLAIN
    match name:
        case "URL" | "URL.parse" | "parse":
            if any(taint.kind is Kind.CARRIER for taint in first.taints):
                return first
            return flattened(arguments[1:] if first.is_constant else [first])
        case "URLSearchParams" if first.fields:
            return flattened([first], HARMLESS)
        case "Request":
            return flattened([first]) if not any(taint.carrier for taint in first.taints) else first
        case "decodeURIComponent" | "decodeURI":
            return mapped(flattened([first]), _decoded)
        case "Object.entries":
            return methods.entries(first)
        case "Object.keys":
            return listing(methods.keys(first))
        case "Object.values":
            return listing(member(first, ELEMENT))
        case "Object.fromEntries":
            return blurred(first) if first.fields else first
        case "Object.hasOwn":
            return conditions.search("has", first, arguments[-1] if arguments else PLAIN, None)
        case "isNaN" | "Number.isNaN":
            return conditions.answer(NO_PROOF, proving(all_taints(first), HARMLESS))
        case "Boolean":
            return conditions.answer(*conditions.outcomes(first))
        case "Array.isArray" | "Buffer.isBuffer" | "URL.canParse":
            return PLAIN
    return None
