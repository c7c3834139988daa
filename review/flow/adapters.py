"""The rows of the catalogue that need code: each `does` that is not about declaring routes."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from crossguard.resolver.body import ELEMENT, Node
from crossguard.review.flow import queries, safety, schemas, sinks, tables, urls
from crossguard.review.flow.columns import columns
from crossguard.review.flow.conditions import is_response, secret_check, ties
from crossguard.review.flow.context import Context
from crossguard.review.flow.events import Column, Fault, Lapse, Query
from crossguard.review.flow.facts import Caught, Passed, Refused, Requires, is_refused, passed
from crossguard.review.flow.labels import BEARER, ME, Kind, Label
from crossguard.review.flow.validators import check, check_result, matched, parse, validator
from crossguard.review.libraries.rows import Row
from crossguard.review.routes.places import at
from crossguard.review.routes.registry import recorded
from crossguard.review.values.arrays import sifted
from crossguard.review.values.comparisons import compare
from crossguard.review.values.machine import Invocation
from crossguard.review.values.members import indexed, spread_into
from crossguard.review.values.things import (
    HOLE,
    NONE,
    TRUE,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Constructor,
    Opaque,
    Site,
    Text,
    Value,
    Wrapper,
    argument,
    awaited,
    boolean,
    closures,
    flattened,
    objects,
    one,
    shape_of,
    slot,
    string,
    strings,
    unknown,
)

Adapter = Callable[[Context, Row, str, Invocation], Value | None]
_TOKEN_STRATEGIES = ("jwt", "bearer", "token", "key", "basic", "session")
SESSIONS = "sessions"
"""The state of middleware that gives every caller a session."""


class Guarding(NamedTuple):
    """The state of a library's middleware that refuses."""

    requires: Requires
    site: Site
    is_login: bool = False
    decides: Value = ()
    """The application's callback that says who may pass."""
    wraps: Value = ()
    """What runs for those who have passed."""
    spares: tuple[str, ...] = ()


def decide(context: Context, guard: Guarding, call: Invocation) -> None:
    machine = context.machine
    request, caller = argument(call.arguments, 0), context.identity(call.site.node)
    given = machine.new_object(req=request, request=request, token=caller, auth=caller)
    answers = awaited(machine.call(guard.decides, UNDEFINED, [one(given)], call.site))
    answer = tuple(Atom(False, NONE, atom.facts) if is_response(atom) else atom for atom in answers)
    _demand(context, answer, call.site.node)


def go_on(context: Context, row: Row, name: str, call: Invocation) -> Value:
    """`next()`, which with an error refuses."""
    machine, events, first = context.machine, context.events, argument(call.arguments, 0)
    style = context.catalogue.handlers[events.step.handlers] if events.step else None
    if style and style.context:
        for added in (slot(first, "ctx") or slot(first, "context"),) if objects(first) else ():
            spread_into(machine, objects(context.part(style.context))[0], added, call.site.node)
    elif name != "resolve" and string(first) != "route" and all(atom.thing is not None for atom in first):
        machine.state.learn([Refused(context.spot(call.site.node))])
        return UNKNOWN
    events.count += 1
    if events.onward is not None and machine.state.is_alive:
        mark, before = events.onward.mark, machine.state.facts
        if not (style and style.context) and name != "resolve":
            _without_error(context, first, call.site.node)
        if not is_refused(before):
            note_open_catch(context, before - mark.facts)
            context.act(call.site.node, is_weighty=True)
            events.onward.paths.append(machine.state.capture(mark))
        machine.state.facts = before
    return one(Opaque("Onward"))


def _without_error(context: Context, error: Value, node: Node) -> None:
    """`next(isAllowed ? undefined : new Error())` goes on only one way."""
    state, ways = context.machine.state, [atom.facts for atom in error if atom.thing is None]
    if 0 < len(ways) < len(error):
        gained = state.joined(ways) - state.facts
        state.learn(gained)
        context.acted_on(passed(gained), context.spot(node), is_refusal=True)


def note_open_catch(context: Context, gained: frozenset[object]) -> None:
    tests = passed(gained)
    refused = {test.plain for refusal in context.events.refusals for test in refusal.tests}
    outlived = [(test.despite, test) for test in tests if type(test.despite) is Caught]
    causes = {cause: True for cause, test in outlived if test.is_privilege and test.plain in refused}
    if not any(test.identifies and test.is_firm for test in tests):
        causes |= {cause: False for cause, test in outlived if test.identifies}
        causes |= {
            f: False
            for f in gained
            if type(f) is Caught and f not in causes and any(not t.truth for t in tests)
        }
    is_known = any(test.identifies and test.is_firm for test in passed(context.machine.state.facts - gained))
    # A helper's own `catch`, around a log call or a rate limit, is not the guard's.
    frames = [*context.machine.frame.stack(), *context.events.wrapped]
    context.events.open_catches += [
        Lapse(Fault.FAILS_OPEN, cause.spot, None, is_about_rights or is_known)
        for cause, is_about_rights in causes.items()
        if cause.spot.frame in frames or cause.spot.frame.depth == 1
    ]


def _store(context: Context, row: Row, name: str, call: Invocation) -> Value:
    holder, key = context.part(row.part), string(argument(call.arguments, 0)) or ELEMENT
    if row.does == "load":
        return context.machine.member(holder, "user" if key == "jwtPayload" else key, call.site.node)
    context.machine.state.write(objects(holder)[0], key, argument(call.arguments, 1))
    return UNDEFINED


def _ambient(context: Context, row: Row, name: str, call: Invocation) -> Value:
    """`AsyncLocalStorage`, each instance of which holds one value for the request."""
    machine, instance = context.machine, call.callee.thing
    if row.returns:
        return one(Opaque(row.returns, (), call.site, is_object=True))
    site = instance.state if type(instance) is Opaque else None
    holder, key = objects(context.part("Ambient"))[0], f"{site.file.path} {site.node.start}" if site else ""
    if name == "getStore":
        return holder.slots.get(key, UNKNOWN)
    machine.state.write(holder, key, argument(call.arguments, 0))
    return (
        machine.call(call.arguments[1], UNDEFINED, call.arguments[2:], call.site)
        if call.arguments[1:]
        else UNDEFINED
    )


def _metadata(context: Context, row: Row, name: str, call: Invocation) -> Value:
    first = argument(call.arguments, 0)
    key = string(first) or next(iter(recorded(first)), None)
    if context.route is None or not context.machine.is_serving:
        return UNKNOWN
    # A guard that asks only the handler does not see what its class declares.
    targets = [string(value) for value in flattened(call.arguments[1:])]
    own = (key, targets[0]) if targets in (["getHandler"], ["getClass"]) else key
    return context.route.metadata.get(own, UNDEFINED) if key else UNKNOWN


def _emit(context: Context, row: Row, name: str, call: Invocation) -> Value:
    """A message is noted like a write to a table, whose reader is the listener."""
    receiver = call.callee.thing
    topic = (
        receiver.state
        if row.kind == "job" and type(receiver) is Opaque and receiver.state
        else string(argument(call.arguments, 0))
    )
    events = context.events
    message = Query(
        len(events.queries),
        f"{'job' if row.kind == 'job' else 'event'} {topic}",
        "send",
        context.spot(call.site.node),
    )
    payload = [value for value in at(call.arguments, row.at[0]) if context.labels(value)]
    for value in payload:
        found = list(columns(context, value))
        message.data += [Column(column.name.rpartition(".")[2], column.labels) for column in found]
    if payload and topic and context.machine.is_serving:
        events.queries.append(message)
    return UNKNOWN


def _dispatch(context: Context, row: Row, name: str, call: Invocation) -> Value | None:
    """A bus hands a message to the handler that is declared for the message's class."""
    machine, node = context.machine, call.site.node
    known = context.route.metadata if context.route and machine.is_serving else {}
    kinds = machine.member(argument(call.arguments, 0), "constructor", node)
    results = []
    for handler in (atom.thing for kind in kinds for atom in known.get(kind.thing, ())):
        if type(handler) is Constructor:
            this = machine.singleton(handler)
            method = machine.member(this, "execute" if name == "execute" else "handle", node)
            results.append(machine.call(method, this, call.arguments, call.site))
    return machine.state.union(results) if results else None


def _assert(context: Context, row: Row, name: str, call: Invocation) -> Value:
    machine, node = context.machine, call.site.node
    first, second = argument(call.arguments, 0), argument(call.arguments, 1)
    _demand(context, compare(machine, "===", first, second, node) if row.kind == "equal" else first, node)
    return UNDEFINED


def _demand(context: Context, answer: Value, node: Node) -> None:
    """The request is refused unless the answer is true."""
    machine = context.machine
    truthy, falsy = machine.split(answer, node)
    if falsy:
        machine.may_throw(machine.state.joined([atom.facts for atom in falsy]))
    if truthy:
        machine.state.learn(facts := machine.state.joined([atom.facts for atom in truthy]))
        context.acted_on(passed(facts), context.spot(node), is_refusal=bool(falsy))


def _equal(context: Context, row: Row, name: str, call: Invocation) -> Value:
    if row.kind == "plain":
        return boolean(
            *context.machine.domain.compare(
                "===", argument(call.arguments, 0), argument(call.arguments, 1), call.site.node
            )
        )
    sides = [context.labels(value) for value in (*call.arguments, call.this)]
    given = next((s for s in sides if any(x.key[0] in ("headers", "cookies") for x in s)), None) or next(
        (s for s in sides if any(x.kind is Kind.INPUT for x in s)), NONE
    )
    others = NONE.union(*[side for side in sides if side is not given])
    plain = frozenset(label for label in given if label.kind is Kind.INPUT)
    context.events.secrets |= {(x.query.table, x.field) for x in others if x.query and x.field and plain}
    outcomes = [secret_check(plain, others, call.site, truth, is_sure=True) for truth in (True, False)]
    if any(outcomes):
        sinks.signing_key(context, call.arguments, call.site.node)
    return boolean(*(frozenset(filter(None, [outcome])) for outcome in outcomes))


def _policy(context: Context, row: Row, name: str, call: Invocation) -> Value:
    """`ability.can("update", page)`."""
    detail = tuple(text for value in flattened(call.arguments) for text in strings(value))
    keys = ties(context.labels(*call.arguments)) | {ME}
    if not context.machine.is_serving:
        return UNKNOWN
    requires = Requires.RELATION if len(keys) > 1 else Requires.ROLE
    granted, denied = (
        frozenset({Passed(requires, call.site, truth, keys, detail)}) for truth in (True, False)
    )
    context.relate(granted)
    if not row.throws:
        return boolean(denied, granted) if name == "cannot" else boolean(granted, denied)
    context.machine.state.learn(granted)
    context.acted_on(passed(granted), context.spot(call.site.node), is_refusal=True)
    return UNDEFINED


def _wrap(context: Context, row: Row, name: str, call: Invocation) -> Value | None:
    functions = argument(call.arguments, 0)
    if not closures(functions):
        return one(Opaque("", (name,))) if name == "unless" else None
    return one(Opaque("Guard" if row.guard else "", (), Wrapper(functions), is_object=True))


def _confined_if_rooted(label: Label) -> Label:
    is_rooted = label.safe & safety.NORMALISED and (label.safe & safety.ROOTED or label.lead == "/")
    return replace(label, safe=(label.safe | (safety.CONFINED if is_rooted else 0)) & ~safety.RESTARTS)


def _restarting(label: Label) -> Label:
    return label if label.lead else replace(label, safe=label.safe | safety.RESTARTS)


def _set_header(context: Context, row: Row, name: str, call: Invocation) -> None:
    sinks.set_header(context, name, call.arguments, call.site.node)


def _join(context: Context, row: Row, name: str, call: Invocation) -> Value:
    """`path.join`. A rooted path that is already normalised cannot climb out of what it is joined to."""
    parts: list[tuple[Value, Node]] = []
    for value in call.arguments:
        if parts:
            value = context.relabelled(value, _confined_if_rooted if name == "join" else _restarting)
        parts += [(one("/"), call.site.node), (value, call.site.node)]
    if len(parts) > 2 and string(parts[1][0]) == "/":
        del parts[2]
    text = context.machine.compose(parts[1:]) if parts else one(Text(HOLE))
    spot = context.spot(call.site.node)
    return context.relabelled(text, lambda x: replace(x, safe=x.safe | safety.NORMALISED, joined=spot))


def _compose(context: Context, row: Row, name: str, call: Invocation) -> Value:
    """`util.format("a %s", b)`."""
    pieces, values = (string(argument(call.arguments, 0)) or "").split("%"), call.arguments[1:]
    parts = [one(pieces[0]) if pieces[0] else argument(call.arguments, 0)]
    for position, value in enumerate(values):
        piece = pieces[position + 1] if position + 1 < len(pieces) else "s"
        parts += [value if piece[:1] != "d" else UNKNOWN, one(piece[1:])]
    return context.machine.compose([(part, call.site.node) for part in parts])


def _pick(context: Context, row: Row, name: str, call: Invocation) -> Value:
    machine, node, source = context.machine, call.site.node, argument(call.arguments, 0)
    made, names = (
        machine.new_object(),
        [text for value in flattened(call.arguments[1:]) for text in strings(value)],
    )
    if row.does == "omit" or row.kind == "merge":
        ordered = call.arguments[::-1] if name.startswith("defaults") else call.arguments
        for value in ordered if row.kind == "merge" else [source]:
            spread_into(machine, made, value, node)
        made.slots.update({} if row.kind == "merge" else dict.fromkeys(names, UNDEFINED))
    else:
        made.slots.update({key: machine.member(source, key, node) for key in names})
        made.proto = (
            ()
            if names
            else context.relabelled(source, lambda label: replace(label, doubt=label.doubt or name))
        )
    return one(made)


def _record(context: Context, row: Row, name: str, call: Invocation) -> Value:
    """An object of the arguments, which `data` names as in `path=0`."""
    made = context.machine.new_object()
    for key, _, place in (pair.partition("=") for pair in row.data):
        made.slots.update((key, value) for value in at(call.arguments, place))
    return context.machine.new_array([one(made)]) if row.kind == "list" else one(made)


def _get(context: Context, row: Row, name: str, call: Invocation) -> Value:
    machine, node, first = context.machine, call.site.node, argument(call.arguments, 0)
    if row.kind == "store":
        secrets = [label for label in context.labels(first) if label.is_credential]
        return context.identity(node) if secrets else UNKNOWN
    if row.returns:
        setting = machine.member(one(Opaque(row.returns)), string(first) or ELEMENT, node)
        return machine.domain.defaulted(setting, call.arguments[1], node) if call.arguments[1:] else setting
    path = argument(call.arguments, 1)
    steps = (string(path) or "").split(".") if string(path) else [string(step) for step in flattened([path])]
    for step in steps:
        first = machine.member(first, step, node) if step else indexed(machine, first, path, node)
    return machine.state.union([first, *call.arguments[2:3]])


def _authenticate(context: Context, row: Row, name: str, call: Invocation) -> Value:
    machine, node = context.machine, call.site.node
    if not row.part:
        callback = argument(call.arguments, -1)
        strategies = " ".join(
            text for value in flattened(call.arguments[:1]) for text in strings(value)
        ).lower()
        is_login = bool(strategies) and not any(word in strategies for word in _TOKEN_STRATEGIES)
        if closures(callback):
            return one(Opaque("Authenticator", (), (callback, BEARER if is_login else ME), is_object=True))
        return one(Opaque("Guard", (), Guarding(Requires.SIGN_IN, call.site, is_login), is_object=True))
    own = machine.member(call.this, "handleRequest", node)
    if closures(own):
        user = machine.call(
            own, call.this, [UNDEFINED, context.identity(node), UNKNOWN, *call.arguments], call.site
        )
    else:
        context.require(Requires.SIGN_IN, call.site)
        user = context.identity(node, is_sure=True)
    machine.state.write(objects(context.part(row.part))[0], "user", user)
    return TRUE


def _sql(context: Context, row: Row, name: str, call: Invocation) -> Value | None:
    state = getattr(call.callee.thing, "state", None)
    if row.kind == "bind":
        result = (
            queries.run_sql(context, Row(), call, state, call.arguments) if type(state) is tuple else UNKNOWN
        )
        return call.this if name == "bind" and not call.arguments else result
    first = argument(call.arguments, 0)
    text = next((held for key in ("text", "sql", "query") if (held := slot(first, key))), first)
    if row.needs == "sql" and not any(safety.is_sql(shape_of(atom.thing)) for atom in text):
        return None
    if not row.sink and type(text[0].thing) not in (str, Text):
        return unknown(
            frozenset(replace(x, safe=x.safe | safety.SQL) for x in context.labels(*call.arguments))
        )
    return queries.run_sql(
        context, row, call, text, call.arguments if text is not first else call.arguments[1:]
    )


ADAPTERS: dict[str, Adapter] = {
    "next": go_on,
    "store": _store,
    "load": _store,
    "ambient": _ambient,
    "metadata": _metadata,
    "emit": _emit,
    "assert": _assert,
    "equal": _equal,
    "policy": _policy,
    "wrap": _wrap,
    "join": _join,
    "compose": _compose,
    "pick": _pick,
    "omit": _pick,
    "get": _get,
    "parse": parse,
    "safe-parse": parse,
    "validator": validator,
    "check": check,
    "check-result": check_result,
    "matched": matched,
    "sessions": lambda context, row, name, call: one(Opaque("Middleware", (), SESSIONS, is_object=True)),
    "record": _record,
    "sift": lambda context, row, name, call: sifted(context.machine, call, is_kept=name == "intersection"),
    "authenticate": _authenticate,
    "sql": _sql,
    "schema": schemas.built,
    "url": lambda context, row, name, call: urls.parsed(context, call),
    "list": lambda context, row, name, call: context.machine.new_array(call.arguments),
    "dispatch": _dispatch,
    "model": lambda context, row, name, call: tables.model(context, row, call),
    "table": lambda context, row, name, call: tables.declared_table(row, call),
    "condition": lambda context, row, name, call: queries.condition(context, call),
    "builder": lambda context, row, name, call: queries.build(context, row, call),
    "set-header": _set_header,
}
