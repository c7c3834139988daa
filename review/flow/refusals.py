"""Tells a refusal from any other way out, and a check that has no effect from one that has."""

import re
from collections.abc import Sequence

from crossguard.resolver.body import Call, Conditional, Function, If, Node, called_name, way_to
from crossguard.review.flow import sinks
from crossguard.review.flow.context import Context
from crossguard.review.flow.events import Fault, Lapse, Query
from crossguard.review.flow.facts import (
    DENIAL,
    RESPONDED,
    Absent,
    Configured,
    Passed,
    Refused,
    Requires,
    is_refused,
    passed,
)
from crossguard.review.flow.labels import ME
from crossguard.review.values import bounds
from crossguard.review.values.machine import Before, Frame, Side
from crossguard.review.values.state import Path
from crossguard.review.values.things import (
    Facts,
    Obj,
    Site,
    Value,
    labels_in,
    truth_of,
)

_DENIAL = re.compile(rb"(?i)(?P<unknown>\b401\b|unauthori[sz]ed|unauthenticated)|\b403\b|forbidden")


def branched(context: Context, test: Node, before: Facts, sides: Sequence[Side]) -> None:
    refusing = [not is_refused(before) and _refuses(context, side) for side in sides]
    tests, spot = [own for side in sides for own in passed(side.given - before)], context.spot(test)
    for side, other, is_refusal in zip(sides, sides[::-1], refusing[::-1], strict=True):
        if side.is_alive and (is_refusal or not other.is_alive):
            context.note_proofs(side.given)
        if is_refusal and not all(refusing):
            _untie(context, side, other)
            context.events.refused_without.update(f.site for f in other.given if type(f) is Absent)
        elif tests and side.is_alive and not other.is_alive and other.exit is not None:
            context.events.early_exits.setdefault(spot.frame, []).append((other.exit, tests, spot))
    if not tests and refusing[0] != refusing[1]:
        tests = _denial(context, test, is_then=refusing[0])
    context.acted_on(tests, spot, is_refusal=refusing[0] != refusing[1])


def _denial(context: Context, test: Node, *, is_then: bool) -> list[Passed]:
    """Where nothing is known of a test, what it answers still shows that it keeps callers out."""
    frame, events = context.machine.frame, context.events
    fork = [*way_to(frame.closure.node, test)][-1] if frame.closure else None
    side = (fork.then if is_then else fork.otherwise) if isinstance(fork, If | Conditional) else None
    if side is None or not (found := _DENIAL.search(frame.file.code(side.start, side.end))):
        return []
    is_conditional = any(type(fact) is Configured for fact in context.machine.state.facts)
    if found["unknown"] and events.step and events.step is not context.last_step and not is_conditional:
        events.unseen.append(f"what {frame.file.symbol(test)} refuses on")
    return [Passed(Requires.STATE, context.machine.site(test), detail=(DENIAL,))]


def refused_at_last(context: Context, frame: Frame) -> None:
    """`if (isOwner) return next(); throw new Forbidden()` is a guard as much as its opposite."""
    state, early = context.machine.state, context.events.early_exits.pop(frame)
    if state.is_alive and not is_refused(state.facts):
        return
    granting = {position for position, _, _ in early}
    served = [
        position
        for position, (path, value) in enumerate(frame.exits)
        if position not in granting and not all(is_refused(path.facts | atom.facts) for atom in value)
    ]
    for position, tests, spot in early:
        if position > max(served, default=-1):
            context.acted_on(tests, spot, is_refusal=True)


def _untie(context: Context, going_on: Side, refused: Side) -> None:
    """`if (id === user.id) throw` lets through exactly those ids that are not the caller's."""
    events, held = context.events, {test.keys for test in passed(going_on.given) if test.truth}
    for test in passed(refused.given):
        if test.requires is Requires.RELATION and test.truth and test.keys not in held:
            own = len(events.queries), test.keys
            if noted := next((relation for relation in events.relations if relation[:2] == own), None):
                events.relations.remove(noted)


def _refuses(context: Context, side: Side) -> bool:
    frame = context.machine.frame
    if is_refused(side.facts) or (not side.is_alive and side.exit is None):
        return True
    if side.is_alive or side.exit is None:
        return False
    path, value = frame.exits[side.exit]
    if all(is_refused(atom.facts) for atom in value):
        return True
    is_handler = frame.closure is not None and (
        frame.depth == 1 or frame.closure.node in context.machine.passed
    )
    is_empty = all(truth_of(a.thing) is False or (type(a.thing) is Obj and not a.thing.slots) for a in value)
    step = context.events.step
    is_silent = is_empty and step is not None and step.role == "handler" and sinks.has_failed(side.given)
    if is_handler and RESPONDED not in path.facts and (sinks.is_error(value) or is_silent):
        refusal = Refused(context.spot(frame.closure.node))  # type: ignore[union-attr]
        frame.exits[side.exit] = Path(path.writes, path.facts | {refusal}), value
        return True
    return False


def dropped(context: Context, call: Site, value: Value, start: Before) -> None:
    state, events, before = context.machine.state, context.events, start.facts
    own = [test for seen in events.refusals if seen.spot.node is call.node for test in seen.tests]
    if own and value[0].pending and not any(type(a) is Function for a in getattr(call.node, "arguments", ())):
        no_effect(context, Fault.NOT_AWAITED, frozenset(own), call)
        state.facts -= frozenset(own) - before
        return
    is_changing = any(type(cell) is Obj for cell, _, _ in state.trail[start.writes :])
    is_large = is_changing or context.machine.run.spent - start.spent > bounds.CHECK_BYTES
    if is_large and not _is_assertion(context, call):
        return
    # Work that is started and left to itself, such as a log entry or a mail, is no check.
    inside = [
        query for query in events.queries if any(frame.call == call for frame in query.spot.frame.stack())
    ]
    if any(query.operation not in ("read", "list") for query in inside) or not context.machine.is_serving:
        return
    refusals = [
        seen for seen in events.refusals if any(frame.call == call for frame in seen.spot.frame.stack())
    ]
    if inside and not refusals:
        given = {label.query for label in labels_in(value)}
        for query in inside:
            query.is_unheeded = query in given and not _is_tested(context, query)
    if value[0].pending and all(atom.thing is None or type(atom.thing) is bool for atom in value):
        gained = frozenset(
            test for test in passed(state.facts - before) if test.is_firm and _is_of_caller(test)
        )
        if (
            gained
            and refusals
            and not any(reach.sink.frame.depth > context.machine.frame.depth for reach in events.reaches)
        ):
            no_effect(context, Fault.NOT_AWAITED, gained, call)
            state.facts -= gained
    is_answer = len(value) == 2 and all(type(atom.thing) is bool for atom in value)
    if is_answer and not refusals and not any(test.despite for test in passed(state.facts - before)):
        # A password is compared with a dummy hash so that an unknown name takes as long as a known one.
        tests = passed((value[0].facts | value[1].facts) - before)
        no_effect(
            context,
            Fault.IGNORED,
            frozenset(test for test in tests if not test.is_casual and test.requires is not Requires.SIGN_IN),
            call,
        )


def _is_tested(context: Context, query: Query) -> bool:
    return any(query.key in test.keys for test in context.events.tests)


def _is_assertion(context: Context, call: Site) -> bool:
    """The function ends in a test of the caller that refuses, so it is there for nothing else."""
    last = context.events.refusals[-1] if context.events.refusals else None
    if last is None or last.spot.frame.call != call or not (closure := last.spot.frame.closure):
        return False
    statements = closure.node.body.statements if closure.node.body else []
    return bool(statements) and statements[-1].start <= last.spot.node.start


def _is_of_caller(test: Passed) -> bool:
    return test.requires is not Requires.STATE and (test.requires is not Requires.RELATION or ME in test.keys)


def no_effect(context: Context, fault: Fault, facts: Facts, call: Site) -> None:
    is_known = context.machine.domain.knows_caller()
    tests = [test for test in passed(facts) if _is_of_caller(test)]
    tests = [
        test
        for test in tests
        if test.requires is not Requires.SIGN_IN
        or not is_known
        or (test.is_firm and test in context.machine.state.facts)
    ]
    if tests and context.machine.is_serving and type(call.node) is Call and called_name(call.node):
        context.events.count += 1
        is_about_rights = any(test.requires in (Requires.ROLE, Requires.RELATION) for test in tests)
        spot = context.spot(call.node)._replace(file=call.file)
        context.events.lapses.append(
            Lapse(fault, spot, min(tests, key=lambda t: t.site.node.start).site, is_about_rights)
        )
