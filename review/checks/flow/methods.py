"""The language's own methods of strings, arrays, maps and promises."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from crossguard.resolver.body import ELEMENT, Call, Literal, Member
from crossguard.resolver.linking.values import Code
from crossguard.review.checks import patterns
from crossguard.review.checks.flow import calls, conditions, expressions
from crossguard.review.checks.flow.data import (
    PLAIN,
    Kind,
    Taint,
    Value,
    flattened,
    given,
    holding,
    is_inert,
    joined,
    listing,
    member,
    with_member,
)
from crossguard.review.checks.flow.texts import composed
from crossguard.review.checks.marks import HARMLESS, NO_MARKS, VETTED, Hazard

if TYPE_CHECKING:
    from crossguard.review.checks.flow.interpreter import Interpreter

_VISITS = frozenset({"map", "flatMap", "forEach", "filter", "find", "findLast", "some", "every", "findIndex"})
_INSERTS = frozenset({"push", "unshift", "add", "set", "append"})
_KEEPS = frozenset(
    {
        "trim",
        "trimStart",
        "trimEnd",
        "toString",
        "toLowerCase",
        "toUpperCase",
        "normalize",
        "valueOf",
        "clone",
    }
    | {"sort", "toSorted", "reverse", "flat", "values", "finally", "catch"}
)
_PICKS = frozenset({"at", "pop", "shift"})
_GIVES_NUMBER = frozenset(
    {
        "charCodeAt",
        "codePointAt",
        "localeCompare",
        "lastIndexOf",
        "getTime",
        "toFixed",
        "toISOString",
        "digest",
    }
    | {"toLocaleString", "toLocaleDateString", "toDateString", "toUTCString"}
)
_OTHERS = frozenset({"then", "reduce", "replace", "replaceAll", "split", "join", "concat", "get", "entries"})

ONLY_OF_STRINGS = frozenset({"replace", "replaceAll"})
"""Taken for the built-in even on what a package returned, such as the text of a file."""

KNOWN = _VISITS | _INSERTS | _KEEPS | _PICKS | _GIVES_NUMBER | _OTHERS | conditions.SEARCHES


def call_method(
    run: Interpreter, call: Call, callee: Member, receiver: Value, arguments: Sequence[Value]
) -> Value:
    name, first = callee.name, arguments[0] if arguments else PLAIN
    if name in conditions.SEARCHES:
        return _search(run, name, receiver, first)
    if name in _VISITS:
        return _visit(run, call, name, receiver, first)
    if name in _INSERTS:
        _insert(run, callee, receiver, arguments)
        return receiver
    if name in ("replace", "replaceAll", "split", "join", "concat"):
        return _rewrite(run, call, callee, receiver, arguments)
    if name == "then":
        return calls.apply(run, call, first, [receiver])
    if name == "reduce":
        start = arguments[1] if len(arguments) > 1 else PLAIN
        return calls.apply(run, call, first, [start, member(receiver, ELEMENT)])
    if name in _KEEPS and (name != "toString" or first.text not in ("hex", "base64", "base64url")):
        return receiver
    if name in _GIVES_NUMBER or name in _KEEPS:
        return PLAIN
    if name in _PICKS or name in ("get", "getAll"):
        return _pick(run, call, name, receiver, first)
    if name == "entries":
        return entries(receiver)
    if receiver.fields:
        return receiver  # A part of a list, or a builder that returns itself.
    result = flattened([receiver])
    return holding(taint for taint in result.taints if taint.kind is not Kind.IDENTITY)


def entries(collection: Value) -> Value:
    return listing(Value(fields={"0": keys(collection), "1": member(collection, ELEMENT)}))


def keys(collection: Value) -> Value:
    """A schema that lists the fields of an object lets no others through."""
    is_open = [each for each in collection.taints if not each.schema or set(each.schema.fields) <= {ELEMENT}]
    return flattened([Value(tuple(is_open))])


def _literal(run: Interpreter, value: Value) -> Literal | None:
    for each in run.linker.values(*value.code) if value.code else ():
        if isinstance(each, Code) and isinstance(each.node, Literal):
            return each.node
    return None


def _search(run: Interpreter, name: str, receiver: Value, argument: Value) -> Value:
    pattern = _literal(run, receiver if name in ("test", "exec") else argument)
    found = conditions.search(name, receiver, argument, pattern)
    if name in ("includes", "has") and not receiver.is_constant and not _is_constant_list(run, receiver):
        run.events.vouched.update(conditions.held_against_others([receiver, argument]))
    if name not in ("match", "exec"):
        return found
    groups = given(flattened([receiver, argument], VETTED), found.if_true)
    return replace(groups, if_true=found.if_true, if_false=found.if_false)


def _is_constant_list(run: Interpreter, value: Value) -> bool:
    return value.code is not None and any(isinstance(each, Code) for each in run.linker.values(*value.code))


def _visit(run: Interpreter, call: Call, name: str, receiver: Value, callback: Value) -> Value:
    element, proof = member(receiver, ELEMENT), run.proof
    result = calls.apply(run, call, callback, [element]) if not _is_boolean(run, call) else element
    run.proof = proof if run.proof is None else run.proof
    if name in ("map", "flatMap"):
        is_nested = name == "flatMap" and bool(result.fields)
        return listing(member(result, ELEMENT) if is_nested else result)
    if name == "filter":
        return listing(given(element, result.if_true))
    if name in ("find", "findLast"):
        return replace(given(element, result.if_true), if_true=result.if_true or {}, if_false={})
    return conditions.answer(result.if_true or {}, result.if_false or {})


def _is_boolean(run: Interpreter, call: Call) -> bool:
    return bool(call.arguments) and run.file.text(call.arguments[0]) in ("Boolean", "String")


def _insert(run: Interpreter, callee: Member, receiver: Value, arguments: Sequence[Value]) -> None:
    inserted = joined(arguments[-1:] if callee.name in ("set", "append") else arguments)
    if is_inert(inserted):
        return
    is_query_string = callee.name == "append" or run.file.text(callee.owner).lower().endswith("params")
    if is_query_string and callee.name in ("set", "append"):
        inserted = flattened([inserted], HARMLESS)
    held = [receiver.fields[ELEMENT]] if ELEMENT in receiver.fields else []
    element = joined([*held, given(inserted, run.proof)])
    expressions.store(run, callee.owner, with_member(receiver, ELEMENT, element))


def _pick(run: Interpreter, call: Call, name: str, receiver: Value, key: Value) -> Value:
    if name == "get" and is_inert(receiver):
        return conditions.search("has", receiver, key, None)
    is_named = name not in _PICKS and key.is_constant and key.text and not receiver.fields
    return run.member(receiver, key.text.lower() if key.text and is_named else ELEMENT, call)


def _rewrite(
    run: Interpreter, call: Call, callee: Member, receiver: Value, arguments: Sequence[Value]
) -> Value:
    name = callee.name
    if name == "concat":
        if receiver.text is None and any(each.fields for each in (receiver, *arguments)):
            return listing(
                joined(member(each, ELEMENT) if each.fields else each for each in (receiver, *arguments))
            )
        return composed(run.file, [(callee.owner, receiver), *zip(call.arguments, arguments, strict=False)])
    if name == "join":
        return _join(run, call, receiver, arguments[0] if arguments else PLAIN)
    pattern = _literal(run, arguments[0]) if arguments else None
    if name == "split":
        return flattened([receiver], patterns.when_absent(pattern) if pattern else NO_MARKS)
    marks = patterns.when_replaced(pattern, everywhere=name == "replaceAll") if pattern else VETTED
    is_filled = receiver.text is not None and len(arguments) > 1 and arguments[1].taints
    replacement = (
        composed(run.file, [(callee.owner, Value(text=receiver.text)), (call.arguments[-1], arguments[1])])
        if is_filled
        else flattened(arguments[1:2])
    )
    return replace(joined([flattened([receiver], marks), replacement]), text=receiver.text)


def _join(run: Interpreter, call: Call, receiver: Value, separator: Value) -> Value:
    glue = (call, replace(separator, text=separator.text or ","))
    if receiver.fields and all(name.isdigit() for name in receiver.fields):
        return composed(
            run.file, [part for item in receiver.fields.values() for part in (glue, (call, item))][1:]
        )
    text = flattened([receiver])
    if separator.text == "/":
        return holding(map(_with_slashes, text.taints))
    return text


def _with_slashes(taint: Taint) -> Taint:
    """Splitting at slashes is undone by joining with them."""
    if taint.marks >= HARMLESS:
        return taint
    return replace(taint, marks=taint.marks - {Hazard.PATH, Hazard.REDIRECT})
