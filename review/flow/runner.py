"""Runs one request through a route's steps."""

from msgspec.structs import replace

from crossguard.resolver.body import Array
from crossguard.review.flow import safety, schemas, sinks
from crossguard.review.flow.adapters import note_open_catch
from crossguard.review.flow.conditions import is_response
from crossguard.review.flow.context import Context
from crossguard.review.flow.events import Events
from crossguard.review.flow.facts import (
    RESPONDED,
    Caught,
    Passed,
    Proof,
    Refused,
    Tested,
    forget,
    is_refused,
    passed,
)
from crossguard.review.flow.labels import Kind, Label, Shape
from crossguard.review.flow.unknown import NEXT
from crossguard.review.libraries.rows import Handlers, Hazard, Row, SourceKind
from crossguard.review.routes.registry import recorded
from crossguard.review.routes.route import ANY, REDIRECTS, Argument, Constraint, Role, Route, Step, has_code
from crossguard.review.values import bounds
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.machine import Catch
from crossguard.review.values.members import spread_into
from crossguard.review.values.modules import Module
from crossguard.review.values.reads import Read
from crossguard.review.values.things import (
    ANYTHING,
    HOLE,
    UNDEFINED,
    UNKNOWN,
    Closure,
    Facts,
    Gap,
    Opaque,
    Scope,
    Site,
    Value,
    awaited,
    closures,
    objects,
    one,
    slot,
    string,
    unknown,
)

_BY_PATH = frozenset({"express", "koa", "hono", "fastify"})
_RETURNED = {"page": Row(sink=Hazard.HTML, needs="text"), "data": Row(sink=Hazard.HTML, needs="page")}


class Runner:
    def __init__(self, machine: Evaluator, context: Context) -> None:
        self._machine = machine
        self._context = context
        self._idle: dict[tuple[Site, Value], tuple[bool, Read]] = {}

    def run(self, route: Route, read: Read) -> Events:
        steps = [step for step in route.steps if step is route.steps[-1] or not self._is_idle(step, read)]
        return _run(self._machine, self._context, route, steps, read)

    def _is_idle(self, step: Step, read: Read) -> bool:
        """Middleware that refuses nobody and leaves nothing behind, whatever the path, is run only once."""
        if step.role is not Role.MIDDLEWARE or step.handlers not in _BY_PATH or not closures(step.value):
            return False
        if (key := (step.site, step.value)) not in self._idle:
            end = Step(Role.HANDLER, UNKNOWN, step.site, step.handlers)
            route = Route("middleware", ANY, HOLE, step.site, (step, end), own := Read())
            events = _run(self._machine, self._context, route, [step], own)
            is_felt = events.leaves_trace or events.unseen or events.endings
            is_idle = not (is_felt or any(refusal.tests for refusal in events.refusals))
            self._idle[key] = is_idle, own
        is_idle, own = self._idle[key]
        read.shared.add(own)
        if is_idle:
            read.functions.update(own.functions)
        return is_idle


def _run(machine: Evaluator, context: Context, route: Route, steps: list[Step], read: Read) -> Events:
    forget()
    events = context.request = Events()
    context.route = route
    with machine.serving(route.site.file, read):
        run = _Request(machine, context, route)
        run.constrain_parameters()
        if route.kind == "component":
            run.component()
        for step in steps:
            events.step = step
            machine.run.spent = 0
            machine.run.budget = bounds.ROUTE_BYTES if step is route.steps[-1] else bounds.MIDDLEWARE_BYTES
            machine.frame.file = step.site.file
            if not run.step(step):
                break
            run.presume_identity(step)
        has_written = any(cell in events.parts.values() for cell, _, _ in machine.state.trail)
        events.leaves_trace |= has_written or any(
            isinstance(f, Proof | Tested | Passed) for f in machine.state.facts
        )
    return events


class _Request:
    def __init__(self, machine: Evaluator, context: Context, route: Route) -> None:
        self._machine = machine
        self._context = context
        self._route = route
        self._events = context.request

    def constrain_parameters(self) -> None:
        text, known = Shape(safety.SCALAR), self._route.metadata.items()
        if fields := {
            k.parameter: schemas.matching(text, value) for k, value in known if type(k) is Constraint
        }:
            self._events.shapes[SourceKind.PARAMS] = [Shape(fields=fields, is_open=True)]

    def component(self) -> None:
        """Its script runs for each visitor, and its template with it."""
        machine, file = self._machine, self._route.site.file
        scope = Scope(machine.state.clock, machine.modules.load(file.path) or Module(file))
        machine.execute(file.body.module.statements, scope)

    def step(self, step: Step) -> bool:
        """Whether the request goes on."""
        machine, context = self._machine, self._context
        style = context.catalogue.handlers[step.handlers]
        if step.role is Role.SCHEMA:
            if step.source and (shape := self._schema(step)):
                self._events.shapes.setdefault(step.source, []).append(shape)
            return True
        arguments = self._arguments(step, style)
        if step.role is Role.CONTEXT:
            made = machine.maybe(lambda: awaited(machine.call(step.value, UNDEFINED, arguments, step.site)))
            spread_into(machine, objects(context.part(style.context))[0], made, step.site.node)
            return True
        self._events.onward = onward = Catch(machine.state.mark())
        if declared := sinks.content_type(self._route.headers):
            machine.state.learn([declared])
        refusals, answers = len(self._events.refusals), self._events.answers
        this = context.part(style.receiver) if style.receiver else step.this
        event = None if step.handlers == "packet" else self._route.pattern
        function = self._events.listeners.get((step.site.node, event), step.value)
        result = awaited(machine.call(function, this, arguments, step.site))
        # In `app.post("/x", handler, guard)` the handler answers, and the guard never runs.
        is_answered = style.goes_on == "next" and self._events.answers > answers and not onward.paths
        if step.role is Role.HANDLER or step is self._route.steps[-1] or (is_answered and self._is_own(step)):
            self._end(step, style, result, onward)
            return False
        is_passed = self._passed(step, style, result, onward)
        if any(
            refusal.tests[0].requires != "state" and not refusal.is_thrown
            for refusal in self._events.refusals[refusals:]
        ):
            # Middleware that refuses nobody is optional sign-in, and its `catch` is meant to go on.
            self._events.lapses += self._events.open_catches
        self._events.open_catches = []
        return is_passed

    def presume_identity(self, step: Step) -> None:
        """`ctx.user` is the caller even where nothing is known of what was put there."""
        context, state = self._context, self._machine.state
        for part in self._events.parts.values():
            for (name,) in context.catalogue.types["Presumed"]:
                if ANYTHING in (atom.thing for atom in part.slots.get(name, ()) if not atom.labels):
                    labels = context.identity(step.site.node, f"the request's {name}")[0].labels
                    held = part.slots[name]
                    state.write(
                        part,
                        name,
                        tuple(
                            replace(a, labels=a.labels or labels) if a.thing == ANYTHING else a for a in held
                        ),
                    )

    def _is_own(self, step: Step) -> bool:
        route = self._route.site
        return step.site.file is route.file and route.node.start <= step.site.node.start < route.node.end

    def _schema(self, step: Step) -> Shape | None:
        if closures(step.value):
            return schemas.refined(self._context, Shape(), step.value, step.site, "transform")
        return schemas.shape_of(self._context, step.value)

    def _passed(self, step: Step, style: Handlers, result: Value, onward: Catch) -> bool:
        state, mark = self._machine.state, onward.mark
        ways: list[Facts] = []
        if state.is_alive and style.goes_on == "truthy":
            truthy, falsy = self._machine.split(result, step.site.node)
            ways = [atom.facts for atom in truthy]
            for way in ways:
                note_open_catch(self._context, (state.facts | way) - mark.facts)
            if ways and falsy:
                spot = self._context.spot(step.site.node)
                self._context.acted_on(passed(state.joined(ways)), spot, is_refusal=True)
        elif state.is_alive and style.goes_on == "return" and not onward.paths:
            if not (has_code(step.value) or _is_listed(step.value)):
                self._events.unseen.append(step_name(step))
            ways = [a.facts for a in result if not is_response(a) and RESPONDED not in a.facts | state.facts]
            state.facts = _upheld(state.facts, Refused)
            ways = [_upheld(way, Refused) for way in ways]
        if ways:
            state.learn(state.joined(ways))
            self._context.act(step.site.node, is_weighty=False)
            state.facts = frozenset(fact for fact in state.facts if type(fact) is not Caught)
            return True
        is_closed = not state.is_alive or is_refused(state.facts) or RESPONDED in state.facts
        state.rewind(mark)
        if onward.paths:
            state.merge(mark, onward.paths)
            self._context.act(step.site.node, is_weighty=False)
            state.facts = frozenset(fact for fact in state.facts if type(fact) is not Caught)
        elif not closures(step.value) or not is_closed:
            self._events.unseen += [] if is_closed or _is_listed(step.value) else [step_name(step)]
        return True

    def _end(self, step: Step, style: Handlers, result: Value, onward: Catch) -> None:
        state, context, events = self._machine.state, self._context, self._events
        events.endings += [path.facts for path in onward.paths]
        if not state.is_alive:
            return
        served = [a for a in result if not is_refused(a.facts | state.facts) and not sinks.is_error((a,))]
        calm = [atom for atom in served if not any(type(fact) is Caught for fact in atom.facts)]
        events.endings += [_upheld(state.facts | atom.facts, Refused, Caught) for atom in calm or served]
        function = next(iter(closures(step.value)), None)
        node = function.node if function else step.site.node
        self._machine.frame.file = function.file if function else step.site.file
        if style.result != "nothing":
            sinks.send(context, tuple(served), node)
        if REDIRECTS in self._route.metadata:
            context.reach(Hazard.REDIRECT, context.labels(slot(tuple(served), "url")), node)
        elif style.result != "nothing":
            sinks.sink(context, _RETURNED[style.result], [tuple(served)], node)

    def _arguments(self, step: Step, style: Handlers) -> list[Value]:
        context = self._context
        if step.arguments is not None:
            return [self._decorated(argument) for argument in step.arguments]
        function = next(iter(closures(step.value)), None)
        parameters = function.node.parameters if function else []
        values = []
        for position, name in enumerate(style.parameters):
            site = (
                Site(function.file, parameters[position])
                if function and position < len(parameters)
                else step.site
            )
            if step.handlers == "packet" and not position:
                value = self._machine.new_array([one(self._route.pattern), UNKNOWN])
            elif name == "input":
                value = self._input(site, str(position) if style.parameters.count(name) > 1 else "")
            else:
                value = (
                    one(Opaque(NEXT, is_object=True))
                    if name == "next"
                    else UNKNOWN
                    if name == "-"
                    else context.part(name)
                )
            values.append(value)
        if step.role is Role.PARAMETER:
            values.append(
                self._machine.member(
                    context.source(SourceKind.PARAMS, step.site.node), step.name, step.site.node
                )
            )
        return values

    def _input(self, site: Site, position: str) -> Value:
        self._machine.frame.file = site.file
        if self._route.channel:
            label = Label(Kind.MESSAGE, (self._route.channel,), self._context.spot(site.node))
            return unknown(frozenset({label}))
        value = self._context.source(SourceKind.INPUT, site.node)
        return self._machine.member(value, f"argument{position}", site.node) if position else value

    def _decorated(self, argument: Argument) -> Value:
        machine, context, node = self._machine, self._context, argument.site.node
        if argument.decorator == "":
            return machine.call(
                argument.values[0],
                UNDEFINED,
                [argument.values[1], context.part("ExecutionContext")],
                argument.site,
            )
        if not isinstance(argument.decorator, SourceKind):
            return UNKNOWN if argument.decorator == "-" else context.part(argument.decorator)
        value = context.source(argument.decorator, node)
        if name := string(argument.values[0]) if argument.values else None:
            value = machine.member(value, name, node)
        for pipe in argument.values:
            things = [atom.thing for atom in pipe if type(atom.thing) is Opaque]
            rows = [call.row for call in recorded(pipe)] + [
                context.catalogue.row(t.type, t.path) for t in things
            ]
            safe = safety.qualities(quality for row in rows if row for quality in row.proves or ())
            given = [
                s
                for call in recorded(pipe)
                for v in call.arguments[:1]
                if "Zod" in call.name and (s := schemas.shape_of(context, v))
            ]
            value = schemas.constrained(context, value, given[0] if given else Shape(safe))
        shape = schemas.shape_of(
            context, tuple(atom for atom in argument.declared if type(atom.thing) is not Opaque)
        )
        if shape and argument.is_stripped and shape.rest is None:
            shape = shape.closed()
        if self._route.kind == "resolver":
            # GraphQL's types let no operator object stand in for a text.
            value = schemas.constrained(context, value, Shape(safety.SCALAR))
        if getattr(argument.site.node, "type", None) and argument.declared is not UNDEFINED:
            is_number = argument.site.file.text(argument.site.node.type) in ("number", "boolean")  # type: ignore[attr-defined]
            shape = Shape(safety.HARMLESS) if is_number else shape
        return schemas.constrained(context, value, shape) if shape else value


def _upheld(facts: Facts, *causes: type) -> Facts:
    """A framework stops a request once it has been answered, so a test holds though the code went on."""
    outlived = [test for test in passed(facts) if type(test.despite) in causes]
    return facts.difference(outlived).union(replace(test, despite=None) for test in outlived)


def _is_listed(value: Value) -> bool:
    return all(type(atom.thing) is Opaque and bool(atom.thing.type) for atom in value)


def step_name(step: Step) -> str:
    thing = step.value[0].thing
    if step.name and step.role is Role.MIDDLEWARE:
        return step.name
    if type(thing) is Closure and thing.node.name and type(step.site.node) is Array:
        return thing.node.name
    text = " ".join(step.site.file.text(step.site.node).split())
    if type(thing) is Closure:
        name = thing.node.name or thing.file.symbol(thing.node)
        # `...steps` and `procedure.use(member)` say less than the function's own name.
        if len(text) > 60 or "=>" in text or text.startswith("...") or text.endswith(f"({name})"):
            return name
    if type(thing) is Opaque and type(thing.state) is Gap:
        return thing.state.symbol
    return text if len(text) <= 60 else text.partition("(")[0][:60]
