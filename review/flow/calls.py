"""Calls of what is not the workspace's code: by a row of the catalogue, or as something unknown."""

from msgspec.structs import replace

from crossguard.review.flow import queries, safety, sinks, texts
from crossguard.review.flow.adapters import ADAPTERS, SESSIONS, Guarding, decide, go_on
from crossguard.review.flow.conditions import DIGEST
from crossguard.review.flow.context import Context
from crossguard.review.flow.described import described
from crossguard.review.flow.facts import Proof, Requires
from crossguard.review.flow.labels import BEARER, ME, OPEN_SESSION, Kind, Label
from crossguard.review.flow.unknown import CLAIMED, INERT, NEXT, run_callbacks, unknown_call
from crossguard.review.libraries.catalogue import ANY_OTHER, UNTYPED
from crossguard.review.libraries.rows import Hazard, Row, SourceKind
from crossguard.review.routes.places import at, is_optional
from crossguard.review.routes.registry import Registry
from crossguard.review.routes.route import has_code
from crossguard.review.values.machine import Invocation
from crossguard.review.values.things import (
    ANYTHING,
    NONE,
    SOME_TEXT,
    UNDEFINED,
    UNKNOWN,
    Atom,
    Labels,
    Opaque,
    Text,
    Value,
    Wrapper,
    argument,
    awaited,
    boolean,
    closures,
    labels_in,
    objects,
    one,
    own_labels,
    shape_of,
    slot,
    string,
    unknown,
)


class Calls:
    def __init__(self, context: Context, registry: Registry) -> None:
        self._context = context
        self._machine = context.machine
        self._registry = registry

    def call(self, call: Invocation) -> Value:
        thing, catalogue = call.callee.thing, self._context.catalogue
        assert type(thing) is Opaque
        name = thing.path[-1] if thing.path else ""
        if not thing.path and (result := self._made_by_library(thing, call)) is not None:
            return result
        if name == "clone" and not call.arguments and own_labels(call.this):
            return call.this
        row = catalogue.row(thing.type, thing.path) if thing.type else None
        is_data = bool(call.this) and (bool(own_labels(call.this)) or type(call.this[0].thing) is not Opaque)
        if (row is None and name in texts.METHODS and not objects(call.this)) and (
            is_data
            or (name in ("replace", "replaceAll") and len(call.arguments) == 2)
            or (name in ("includes", "has", "test", "indexOf") and not thing.type)
        ):
            return texts.method(self._context, name, call)
        if (
            (row is None or thing.state is not None)
            and is_data
            and (written := queries.write_row(self._context, name, call))
        ):
            return written
        if row is None and thing.type:
            row = catalogue.row(thing.type, ANY_OTHER)
        api = (thing.type, *thing.path) if row else (UNTYPED, name)
        if row is None and (row := catalogue.untyped(thing.path)) and not self._fits(row, thing, call):
            row = None
        if row and row.sink:
            self._context.events.sinks.setdefault(call.site.node, set()).add(".".join(api))
        result = self._by_row(row, name, call) if row else None
        return result if result is not None else unknown_call(self._context, thing, name, call)

    def _fits(self, row: Row, thing: Opaque, call: Invocation) -> bool:
        """A name alone is weak evidence, so the arguments must look the part too."""
        first = argument(call.arguments, 0)
        if row.query and not row.does:
            is_generic = thing.path[-1] in (
                "create",
                "update",
                "delete",
                "count",
                "upsert",
                "aggregate",
                "destroy",
            )
            return not is_generic or bool(slot(first, "where") or slot(first, "data"))
        if row.does == "builder" and thing.path[-1] in ("db", "from"):
            return bool(string(first))
        if row.does == "entry":
            return bool((string(first) or row.returns) and closures(argument(call.arguments, -1)))
        if row.does == "route":
            return not self._machine.is_serving
        return not (
            row.identity
            and thing.path[-1] == "getUser"
            and any(x.kind is Kind.INPUT for x in labels_in(first))
        )

    def _made_by_library(self, thing: Opaque, call: Invocation) -> Value | None:
        """Middleware and the like, which an earlier call returned."""
        context, machine, state = self._context, self._machine, thing.state
        if thing.type == NEXT:
            return go_on(context, INERT, "next", call)
        context.events.has_sessions |= state is SESSIONS
        if type(state) is Guarding and context.route and context.route.pattern.startswith(state.spares):
            return UNDEFINED
        if type(state) is Guarding and state.decides:
            decide(context, state, call)
        elif thing.type == "Guard":
            guard = state if type(state) is Guarding else Guarding(Requires.SIGN_IN, call.site)
            rights = state if type(state) is tuple else ()
            context.require(
                Requires.ROLE if rights else guard.requires,
                guard.site,
                is_casual=guard.is_login,
                detail=rights,
            )
        if type(state) is Guarding and state.wraps:
            return machine.call(state.wraps, call.this, call.arguments, call.site)
        if type(state) is Wrapper:
            if state.name and machine.is_serving and machine.frame.depth == 0:
                context.events.unseen.append(state.name)
            return machine.call(state.functions, call.this, call.arguments, call.site)
        if thing.type == "Answer":
            machine.state.learn(state if type(state) is frozenset else ())
            return state if type(state) is tuple else UNDEFINED
        if thing.type == "Authenticator":
            user = context.identity(call.site.node, key=state[1])
            return machine.call(state[0], UNDEFINED, [UNDEFINED, user, UNKNOWN], call.site)
        if thing.type in ("Validation", "ValidationChain"):
            machine.state.learn(state[0])
            context.events.asked |= state[1]
            context.events.validated.update(*state[3:])
        elif thing.type not in ("Guard", "Middleware") or not machine.is_serving:
            return None
        run_callbacks(self._context, call, UNDEFINED, ())
        return one(Opaque("Middleware"))

    def _by_row(self, row: Row, name: str, call: Invocation) -> Value | None:
        context, machine, node = self._context, self._machine, call.site.node
        if row.does == "entry" and row.kind == "socket" and machine.is_serving:
            context.events.listeners[node, string(argument(call.arguments, 0))] = argument(call.arguments, -1)
            return call.this
        if row.kind == "screen":
            context.screen(context.labels(*call.arguments[:1]))
        if row.sink:
            sinks.sink(context, row, call.arguments, node)
        if row.does != "route" and is_optional(row, call.arguments):
            return one(Opaque("Middleware", is_object=True))
        if row.demands:
            tested = context.labels(*(value for place in row.at for value in at(call.arguments, place)))
            machine.may_throw(NONE)
            machine.state.learn([Proof(x.key, safety.qualities(row.demands)) for x in tested if not x.splice])
        response = sinks.respond(context, row, call.arguments, node) if row.responds or row.status else ()
        _note_options(context, name, argument(call.arguments, 0))
        result: Value | None = None
        if row.does:
            adapter = ADAPTERS.get(row.does)
            result = adapter(context, row, name, call) if adapter else self._registry.take(row, name, call)
            if result is None and row.does in ("route", "sql"):
                return None
        elif row.query:
            result = queries.run_query(context, row, call)
        is_handled = result is not None and row.does != "sql" and not (row.query and not row.does)
        if result is None:
            result = response or self._result(row, name, call)
        if row.throws and not (row.query or row.does):
            if row.sink is Hazard.REDIRECT and not sinks.has_failed(machine.state.facts):
                context.events.endings.append(machine.state.facts)
            machine.throw(UNKNOWN)
        if not is_handled and row.kind != "inert" and (row.passes != "same" or row.calls):
            result = self._with_callbacks(row, call, result)
        if row.is_async:
            return tuple(Atom(atom.thing, atom.labels, atom.facts, call.site) for atom in result)
        return result

    def _result(self, row: Row, name: str, call: Invocation) -> Value:
        context, node = self._context, call.site.node
        if row.decided_by:
            return self._deciding(row, call)
        if row.guard and row.returns == "Guard":
            return one(Opaque("Guard", (), Guarding(Requires(row.guard), call.site), is_object=True))
        if row.identity and row.is_called:
            return self._identity(row, call)
        if row.guard:
            context.require(Requires(row.guard), call.site)
        if (row.source is SourceKind.FOREIGN and not _is_pointed(context, call)) or (
            row.calls and string(argument(call.arguments, 0)) == "error"
        ):
            return UNKNOWN
        if row.is_called and (value := described(context, row, name, node)):
            key = (
                string(argument(call.arguments, int(row.at[0])))
                if row.source and row.at and not (row.calls or row.sink)
                else None
            )
            return (
                context.machine.member(value, key.lower() if row.source == "headers" else key, node)
                if key
                else value
            )
        if row.proves is not None:
            labels = context.labels(*call.arguments[:1])
            proofs = frozenset(
                Proof(x.key, safety.qualities(row.proves))
                for x in labels
                if x.splice is None or row.proves == ("confined",)
            )
            if name == "isNaN":
                return boolean(
                    NONE, frozenset(Proof(x.key, safety.HARMLESS) for x in labels if "#number" not in x.key)
                )
            refuted = frozenset(Proof(x.key, safety.qualities(row.refutes)) for x in labels if row.refutes)
            return boolean(proofs, refuted) if not row.passes else (Atom(Text("0"), NONE, proofs), Atom(None))
        if row.returns == "this":
            return call.this
        if row.passes == "same" and call.arguments:
            return awaited(at(call.arguments, row.at[0])[0]) if at(call.arguments, row.at[0]) else UNKNOWN
        labels = self._passed(row, name, call) if row.passes == "text" else NONE
        if row.returns:
            return one(Opaque(row.returns, is_object=not labels), labels)
        if name in ("Error", "TypeError", "Buffer", "from") and row.passes == "text" and name != "from":
            return one(Opaque(is_object=True), labels)
        is_text = any(label.safe & safety.SCALAR for label in labels) and "decoded" not in row.makes
        shape = shape_of(argument(call.arguments, 0)[0].thing)
        return one(
            Text(shape)
            if is_text and not row.makes
            else SOME_TEXT
            if is_text and "harmless" not in row.makes
            else ANYTHING,
            labels,
        )

    def _deciding(self, row: Row, call: Invocation) -> Value:
        """What makes a guard of a callback. Given the request itself, it is that guard."""
        first = argument(call.arguments, 0)
        decides = next(iter(at(call.arguments, row.decided_by)), ())
        wraps = tuple(map(Atom, closures(first)))
        guard = Guarding(Requires.SIGN_IN, call.site, decides=decides, wraps=wraps, spares=row.spares)
        made = Opaque(row.returns, (), guard if row.guard or decides else None, is_object=True)
        if row.guard and _is_request(first):
            return self._made_by_library(made, call) or UNKNOWN
        return one(made)

    def _passed(self, row: Row, name: str, call: Invocation) -> Labels:
        places = ("0",) if row.sink else row.at
        values = [
            v for place in places for v in ([call.this] if place == "this" else at(call.arguments, place))
        ]
        gained = safety.qualities(row.makes) | (safety.SCALAR if name == "String" else 0)
        labels = set()
        for label in self._context.labels(*values):
            if "decoded" in row.makes and label.kind <= Kind.MESSAGE:
                label = texts.decoded(label)
            elif "url" in row.makes and label.key[0] == "url":
                label = Label(label.kind, ("query",), label.source)
            elif "url" in row.makes and objects(values[0]):
                gained |= safety.QUALITIES["percent-encoded"]
            elif "harmless" in row.makes and name.startswith("parse"):
                label = label.derived("#number")
            elif "markup" in row.makes:
                label = replace(
                    label, splice=self._context.spot(call.site.node), safe=label.safe | safety.AMONG_WORDS
                )
            elif {"part", "segment"} & set(row.makes):
                label = label.derived(f"#{name}")
            if label.kind is not Kind.REQUEST:
                labels.add(replace(label, safe=label.safe | gained, shape=None if gained else label.shape))
        if row.sink is Hazard.SIGNING_KEY:
            secrets = [
                x for v in at(call.arguments, row.at[0]) for x in labels_in(v) if x.kind is not Kind.INPUT
            ]
            labels = {
                Label(Kind.CONFIG, DIGEST, doubt="digest"),
                *(replace(x, safe=safety.HARMLESS) for x in secrets),
            }
        return frozenset(labels)

    def _identity(self, row: Row, call: Invocation) -> Value:
        context, node = self._context, call.site.node
        given = [label for label in context.labels(*call.arguments[:1]) if label.kind is Kind.INPUT]
        if row.identity == "claimed":
            claims = frozenset(replace(texts.decoded(label), doubt=CLAIMED) for label in given)
            context.events.claims += [(context.spot(node), label.origin) for label in given]
            return unknown(claims)
        is_casual = bool(given) and not any(label.is_credential for label in given)
        key = BEARER if is_casual and row.identity == "certain" else ME
        context.events.verified |= {label.origin for label in given}
        callback, guard = argument(call.arguments, -1), getattr(call.callee.thing, "state", None)
        if type(guard) is Guarding and guard.decides and not self._machine.frame.depth:
            decide(context, guard, call)
        if row.identity == "presumed":
            return context.identity(node, OPEN_SESSION, key=key, is_sure=True)
        if row.identity != "certain" or closures(callback):
            return context.identity(node, key=key)
        context.require(Requires.SIGN_IN, call.site, is_casual=is_casual)
        return context.identity(node, key=key, is_sure=True)

    def _with_callbacks(self, row: Row, call: Invocation, result: Value) -> Value:
        functions = tuple(atom for value in call.arguments for atom in value if has_code((atom,)))
        if not self._machine.is_serving and not row.calls:
            return (
                one(Opaque("", (), Wrapper(functions), is_object=True))
                if functions and not row.sink
                else result
            )
        error = UNKNOWN
        if row.identity == "certain":
            outcomes = self._machine.split(result, call.site.node)
            error = tuple(
                Atom(thing, NONE, side[0].facts)
                for thing, side in zip((None, Opaque(is_object=True)), outcomes, strict=True)
                if side
            )
        own = {"this": call.this, "result": result, "-": UNKNOWN}
        answer = run_callbacks(
            self._context, call, result, [own.get(name) or one(Opaque(name)) for name in row.calls], error
        )
        # `tracer.startSpan(name, work)` gives what the work gives.
        is_answered = row.returns == "Nothing" or (row.calls and not (row.returns or row.source))
        return answer if answer and is_answered else result


def _is_request(value: Value) -> bool:
    return any(label.kind is Kind.REQUEST for owner in objects(value) for label in own_labels(owner.proto))


def _note_options(context: Context, name: str, options: Value) -> None:
    """Those that hold for the whole application."""
    context.start_up.keeps_paths |= any(atom.thing is True for atom in slot(options, "preservePath"))
    if name == "registerDecorator":
        context.start_up.validators.append(slot(options, "validator") or UNKNOWN)


def _is_pointed(context: Context, call: Invocation) -> bool:
    """Whether the caller has a say in what is read."""
    return any(x.kind is Kind.INPUT and x.is_dangerous for x in labels_in(argument(call.arguments, 0)))
