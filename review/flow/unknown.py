"""Calls of which no row says anything: an unlisted package, or a method of an unknown object."""

import re
from functools import partial
from types import NoneType

from msgspec.structs import replace

from crossguard.resolver.body import Call, Literal, Member, Name, Node
from crossguard.review.flow import safety, sinks
from crossguard.review.flow.adapters import go_on
from crossguard.review.flow.conditions import ties
from crossguard.review.flow.context import Context
from crossguard.review.flow.facts import Caught, Passed, Refused, Requires
from crossguard.review.flow.labels import GAP, ME, TESTED, Kind, Label, thinned
from crossguard.review.libraries.rows import Hazard, Row
from crossguard.review.routes.procedures import Chain
from crossguard.review.routes.route import has_code
from crossguard.review.values.machine import Interest, Invocation
from crossguard.review.values.things import (
    GLOBAL,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Constructor,
    Gap,
    Labels,
    Opaque,
    Value,
    Wrapper,
    argument,
    awaited,
    closures,
    flattened,
    labels_in,
    objects,
    one,
    own_labels,
    slot,
    strings,
)

NEXT = "Next()"
CLAIMED = "a token that is decoded but not verified"
_ERRORS = frozenset({"e", "err", "error", "_err", "_"})
_RESOLVES = ("get", "getAsync", "resolve", "make")
"""Given a class, these are the methods of a container."""
INERT = Row(passes="nothing")
_MAIL = Row(sink=Hazard.MAIL, at=("0.html",), needs="markup")
"""Whatever is given `{ to, html }` sends a mail."""


def run_callbacks(
    context: Context, call: Invocation, given: Value, fixed: "list[Value] | tuple[()]", error: Value = UNKNOWN
) -> Value:
    machine = context.machine
    results = []
    for atom in (atom for value in call.arguments for atom in value):
        if type(atom.thing) is Opaque and atom.thing.type == NEXT:
            go_on(context, INERT, "next", Invocation(atom, UNDEFINED, [], call.site))
        for function in closures((atom,)):
            first = next((b.name for p in function.node.parameters[:1] for b in p.bindings), "")
            arguments = list(fixed) or [error if first in _ERRORS else given, given, given]
            before = machine.state.facts
            results.append(machine.maybe(partial(machine.call, (atom,), UNKNOWN, arguments, call.site)))
            # `stream.on("error", () => res.sendStatus(500))` has not refused the request.
            machine.state.facts -= {
                f for f in machine.state.facts - before if isinstance(f, Refused | Caught)
            }
    return awaited(machine.state.union(results)) if results else ()


def unknown_call(context: Context, thing: Opaque, name: str, call: Invocation) -> Value:
    """What goes in comes out again, less certain."""
    machine = context.machine
    symbol = (
        GAP + thing.state.symbol if type(thing.state) is Gap else ".".join(thing.path[-2:]) or "a package"
    )
    state = thing.state if type(thing.state) is Gap else None
    if name in _RESOLVES and type(wanted := argument(call.arguments, 0)[0].thing) is Constructor:
        return machine.singleton(wanted)
    if not machine.is_serving and (made := _at_start_up(context, thing, call, symbol)):
        return made
    if slot(message := argument(call.arguments, 0), "html") and slot(message, "to"):
        sinks.sink(context, _MAIL, call.arguments, call.site.node)
    for owner in objects(argument(call.arguments, 0)) if not thing.type and not call.this[1:] else ():
        # `bindAll({ find, save }, context)` is taken to give those functions back.
        if (
            len(owner.slots) > 1
            and not owner.is_array
            and all(closures(held) for held in owner.slots.values())
        ):
            return one(machine.new_object(UNKNOWN, **owner.slots))
    given = context.labels(call.this, *call.arguments)
    if not own_labels(call.this):
        if methods := _namesakes(context, thing, call, given):
            context.events.guessed.add(call.site)
            return machine.call(methods, call.this, call.arguments, call.site)
        context.use(given, call.site.node)
        context.screen(given)
        context.events.handed_out += any(label.is_dangerous for label in given)
    if any(type(a.thing) is Opaque and a.thing.type == NEXT for value in call.arguments for a in value):
        context.events.unseen.append(symbol.lstrip(GAP))
    result = one(
        Opaque("", (*thing.path[-1:], "()") if not given else (), state),
        _through(context, given, symbol, name, call),
    )
    answer = run_callbacks(context, call, result, ()) if machine.is_serving else ()
    if state and len(keys := ties(given)) > 1 and ME in keys:
        context.relate(frozenset({Passed(Requires.RELATION, call.site, True, keys)}))
    if state and machine.is_serving and any(label.kind is Kind.REQUEST for label in given):
        context.events.unseen.append(state.symbol)
    return machine.state.union([result, tuple(atom for atom in answer if atom.thing is not None)])


def _at_start_up(context: Context, thing: Opaque, call: Invocation, symbol: str) -> Value:
    """What is handed functions is taken to wrap them. Empty for any other call."""
    machine, first = context.machine, argument(call.arguments, 0)
    if type(thing.state) is Wrapper:
        # `wrap(handler).use(other)` is still the handler.
        return one(Opaque("", (), thing.state, is_object=True))
    if any(type(atom.thing) is Opaque and type(atom.thing.state) is Chain for atom in first):
        # `describe(middleware, spec)` is still the middleware.
        return first
    functions = tuple(atom for value in flattened(call.arguments) for atom in value if has_code((atom,)))
    for function in closures(functions) if machine.run.read.is_statements else ():
        if not function.node.parameters:
            machine.maybe(partial(machine.call, one(function), UNKNOWN, [], call.site))
    return one(Opaque("", (), Wrapper(functions, symbol.lstrip(GAP)), is_object=True)) if functions else ()


def _namesakes(context: Context, thing: Opaque, call: Invocation, given: Labels) -> Value:
    """The workspace's own methods of this name, if the call is given something of the request."""
    machine = context.machine
    # `req.app.locals.store` and `ctx.mailer` were put there by the workspace.
    is_own = thing.type in ("", GLOBAL) or (thing.type in context.events.parts and len(thing.path) > 1)
    is_nameless = not is_own or type(thing.state) not in (NoneType, Gap) or not thing.path
    if is_nameless or not machine.is_serving or machine.domain.interest(given) < Interest.CALLER:
        return ()
    # A route's handler is called at the place where it is named.
    callee = call.site.node.callee if type(call.site.node) is Call else call.site.node
    owner = callee.owner if type(callee) is Member else None
    spelled = _spelling(owner) or "".join(thing.path[-2:-1])
    if not isinstance(callee, Member) and machine.frame.depth:
        return ()
    if not thing.path[-1].isidentifier():
        return ()
    running = {frame.closure.node for frame in machine.frame.stack() if frame.closure}
    found = closures(machine.namesakes(spelled, thing.path[-1]))
    # `send(mail) { client.send(mail) }` calls a package, not itself.
    return () if any(method.node in running for method in found) else tuple(map(Atom, found))


def _spelling(owner: Node | None) -> str:
    """`orders`, for `app.orders`, `orders()` and `app.service("shop.orders")`."""
    if type(owner) is Call:
        keys = [key.text for key in owner.arguments if type(key) is Literal and len(owner.arguments) == 1]
        words = re.findall(r"[\w-]+", "".join(keys))
        return words[-1] if words else _spelling(owner.callee)
    return owner.name if isinstance(owner, Name | Member) else ""


def _through(context: Context, given: Labels, symbol: str, name: str, call: Invocation) -> Labels:
    constants = ",".join(text for value in flattened(call.arguments) for text in strings(value)[:1])[:60]
    step = f"{TESTED}{name}:{constants}" if constants else TESTED + name
    labels = set()
    for label in given:
        doubt = label.doubt if label.doubt[:1] == GAP or label.doubt == CLAIMED else symbol
        if label.kind is Kind.ROW and len(given) > 1:
            labels.add(
                Label(Kind.ROW, (label.key[0], step), None, safety.HARMLESS, doubt=doubt, query=label.query)
            )
        elif label.kind <= Kind.MESSAGE:
            if label.key == ("url",):
                # What is given the whole address may give any part of it back, decoded.
                label = Label(label.kind, ("query",), label.source)
            key = label.key if label.key[-1][:2] != TESTED else label.key[:-1]
            labels.add(replace(label, key=(*key, step), doubt=doubt, shape=None))
    if any(label.is_credential for label in given) and not labels_in(call.this):
        labels.add(Label(Kind.IDENTITY, ME, context.spot(call.site.node), doubt=symbol))
    return thinned(frozenset(labels))
