"""The adapters of packages that validate a request."""

import re

from crossguard.resolver.body import ELEMENT
from crossguard.review.flow import safety, schemas
from crossguard.review.flow.context import Context
from crossguard.review.flow.facts import Proof
from crossguard.review.flow.labels import Key, Shape
from crossguard.review.libraries.rows import Row, SourceKind
from crossguard.review.routes.places import at
from crossguard.review.values.machine import Invocation
from crossguard.review.values.members import spread_into
from crossguard.review.values.things import (
    NONE,
    UNDEFINED,
    UNKNOWN,
    Opaque,
    Value,
    argument,
    boolean,
    closures,
    flattened,
    one,
    slot,
    string,
    strings,
)


def parse(context: Context, row: Row, name: str, call: Invocation) -> Value:
    first, second = argument(call.arguments, 0), argument(call.arguments, 1)
    own = next(
        (
            a.thing.state
            for a in (call.callee, *call.this)
            if type(a.thing) is Opaque and type(a.thing.state) is Shape
        ),
        None,
    )
    if row.source:
        second = argument(call.arguments, -1)
        value = context.source(row.source, call.site.node)
        if not (
            type(second[0].thing) is Opaque
            and type(second[0].thing.state) is Shape
            and not second[0].thing.path
        ):
            result = context.machine.call(second, UNDEFINED, [value], call.site)
            return slot(result, "data") or result
        shape, first = schemas.shape_of(context, second), value
    elif own is None:
        schema, first = (second, first) if row.kind == "constructor" or name == "attempt" else (first, second)
        shape = schemas.shape_of(context, schema)
    else:
        shape = own
    if row.does == "parse":
        return schemas.parsed(context, shape or Shape(), first)
    return schemas.safely_parsed(
        context, shape or Shape(), first, call.site.node, is_in_place=name == "validate"
    )


def validator(context: Context, row: Row, name: str, call: Invocation) -> Value:
    """Middleware that refuses what a schema does not accept."""
    target = string(argument(call.arguments, 0))
    proofs = [
        Proof(
            (source.value, *([target] if target and source is SourceKind.INPUT else [])),
            0,
            shape,
            is_output=True,
        )
        for place, source in row.schemas.items()
        for value in at(call.arguments, place)
        if (shape := schemas.UNKNOWN_SHAPE if closures(value) else schemas.shape_of(context, value))
    ]
    return one(Opaque("Validation", (), (frozenset(proofs), NONE), is_object=True))


def check(context: Context, row: Row, name: str, call: Invocation) -> Value:
    """A chain of express-validator. Its sanitisers act at once, and its validators only if someone asks."""
    state = getattr(call.callee.thing, "state", None)
    if state is None:
        kinds = {"param": ["params"], "header": ["headers"], "check": ["body", "query", "params"]}.get(
            name, [name]
        )
        names = [text for value in flattened(call.arguments[:1]) for text in strings(value)]
        ways = [re.findall(r"[^.\[\]]+", field) for field in names]
        named = [
            (kind, *(ELEMENT if step == "*" else step for step in way)) for kind in kinds for way in ways
        ]
        # A chain with no known field proves nothing, and may match any.
        state = NONE, NONE, tuple(named), tuple(named or [(kind,) for kind in kinds])
    made, asked, keys, given = state
    proves = safety.qualities(row.proves or ())
    if name == "matches":
        proves = schemas.matching(Shape(), argument(call.arguments, 0)).safe
    made |= {Proof(key, safety.qualities(row.makes)) for key in keys if row.makes}
    asked |= {Proof(key, proves) for key in keys if proves}
    return one(Opaque("ValidationChain", (), (made, asked, keys, given), is_object=True))


def matched(context: Context, row: Row, name: str, call: Invocation) -> Value:
    """The fields that chains were given and have accepted, from whichever part of the request."""
    events, node, made = context.events, call.site.node, context.machine.new_object()
    safety_of = dict.fromkeys(sorted(events.validated), 0)
    is_unchecked = any(atom.thing is False for atom in slot(argument(call.arguments, 1), "onlyValidData"))
    for proof in () if is_unchecked else events.asked:
        if type(proof) is Proof and proof.key in safety_of:
            safety_of[proof.key] |= proof.safe
    # Middleware that was not read may have validated more of the body.
    is_open = bool(events.unseen) or not safety_of
    parts = _shape_of(safety_of).fields or {}
    for part in (SourceKind.BODY, SourceKind.QUERY, SourceKind.PARAMS, SourceKind.HEADERS):
        shape = parts.get(part)
        if is_open and part is SourceKind.BODY:
            shape = Shape(fields=shape.fields if shape else None, is_open=True)
        if shape:
            spread_into(
                context.machine, made, schemas.constrained(context, context.source(part, node), shape), node
            )
    return one(made)


def _shape_of(safety_of: dict[Key, int]) -> Shape:
    inner = {
        step: _shape_of({key[1:]: safe for key, safe in safety_of.items() if key[:1] == (step,)})
        for step in dict.fromkeys(key[0] for key in safety_of if key)
    }
    element = inner.pop(ELEMENT, None)
    return Shape(safety_of.get((), 0), inner or None, element, is_open=() in safety_of)


def check_result(context: Context, row: Row, name: str, call: Invocation) -> Value:
    context.events.leaves_trace = True
    is_empty = one(Opaque("Answer", (), boolean(context.events.asked, NONE)))
    return one(
        context.machine.new_object(
            UNKNOWN, isEmpty=is_empty, throw=one(Opaque("Answer", (), context.events.asked))
        )
    )
