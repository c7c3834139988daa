"""Notes the data that arrives at a sink or chooses a row."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from crossguard.resolver.body import ELEMENT, REST, Call, Function, Node, Object, bare
from crossguard.resolver.linking.values import Code
from crossguard.review.checks.catalogue.sinks import AGENT_OPTIONS, MAIL, NO_REDIRECTS, SHELLS, Sink
from crossguard.review.checks.flow import conditions
from crossguard.review.checks.flow.data import (
    Kind,
    Move,
    Step,
    Subject,
    Taint,
    Value,
    all_taints,
    given,
    holding,
    proving,
)
from crossguard.review.checks.flow.events import Reach, Selection
from crossguard.review.checks.marks import HARMLESS, VETTED, Hazard, Marks, Trait
from crossguard.review.checks.queries import Query

if TYPE_CHECKING:
    from crossguard.review.checks.flow.interpreter import Interpreter

_OWN_NAME = re.compile(r"(first|last|full|display|user)?_?name", re.IGNORECASE)
_OTHER_CONTENT = re.compile(
    r"""text/(plain|csv|xml|calendar|event-stream)|application/(\w+\+)?(json|xml)|attachment;"""
)


def at_sink(run: Interpreter, node: Node, sink: Sink, arguments: Sequence[Value]) -> None:
    if sink.needs_shell and not _runs_shell(arguments):
        return
    if sink.hazard is Hazard.PATH and any("root" in each.fields for each in arguments[1:]):
        return
    for taint in _arriving(run, sink, arguments):
        if sink.hazard in taint.marks or not (taint.kind is Kind.INPUT or _is_stored_markup(sink, taint)):
            continue
        is_screened = sink.hazard is Hazard.REQUEST and taint.marks & {Trait.SCREENED, Trait.VETTED}
        if is_screened and not _follows_redirects(sink, node, arguments):
            continue
        if sink.needs is not None and sink.needs not in taint.marks:
            continue
        if sink.hazard is not Hazard.HTML or sink is MAIL or not _sends_other_content(run, node):
            run.events.reach(Reach(sink.hazard, Code(run.file, node), taint, sink is MAIL, run.way))


def at_response(run: Interpreter, node: Node, receiver: Value, name: str, arguments: Sequence[Value]) -> bool:
    """Whether this is a sink of a framework's response."""
    if (
        name in ("set", "setHeader", "header")
        and arguments
        and (arguments[0].text or "").lower() == "location"
    ):
        name, arguments = "redirect", arguments[1:]
    known = [
        taint.carrier.sinks[name]
        for taint in receiver.taints
        if taint.carrier and name in taint.carrier.sinks
    ]
    if known:
        at_sink(run, node, known[0], arguments)
    return bool(known)


def at_query(run: Interpreter, query: Query) -> Value:
    """Returns the rows, which remember the caller's values that selected them."""
    # The conditions are run a second time here, and may hold further queries or even this one.
    is_nested, run.is_in_conditions = run.is_in_conditions, True
    values = [] if is_nested else [(column, run.evaluate(node)) for column, node in query.conditions]
    run.is_in_conditions = is_nested
    keys = [taint for _, value in values for taint in all_taints(value) if conditions.is_chosen(taint)]
    run.events.vouched.update(conditions.held_against_others([value for _, value in values]))
    if len(values) == 1:
        for taint in all_taints(values[0][1]):
            if taint.kind is Kind.INPUT:
                run.events.select(Selection(query, taint))
    trace = (Step(run.file, query.code.node, Move.SOURCE),)
    row = Taint(Kind.STORED, query.code.node, is_derived=True, trace=trace)
    rows = [replace(row, origin=key.origin, path=key.path, marks=frozenset({Trait.ROW})) for key in keys]
    # A key that finds a row is one that the database holds, and the database makes its own ids.
    found: dict[Subject, Marks] = {}
    for column, value in values:
        found.update(proving(value.taints, HARMLESS if column.lower().endswith("id") else VETTED))
    return replace(holding(rows or [row]), if_true=found)


def _arriving(run: Interpreter, sink: Sink, arguments: Sequence[Value]) -> Iterator[Taint]:
    for argument in (arguments[position] for position in sink.arguments if position < len(arguments)):
        if not argument.fields:
            yield from given(argument, run.proof).taints
        for name, field in argument.fields.items():
            if name in sink.fields or (name.isdigit() and ELEMENT in sink.fields):
                yield from given(field, run.proof).taints


def _is_stored_markup(sink: Sink, taint: Taint) -> bool:
    """Users write rows, and their own names. Only in HTML is that enough to report."""
    is_own_name = taint.kind is Kind.IDENTITY and _OWN_NAME.fullmatch("".join(taint.path[-1:])) is not None
    return (
        (taint.kind is Kind.STORED or is_own_name)
        and sink.hazard is Hazard.HTML
        and Trait.IN_MARKUP in taint.marks
    )


def _follows_redirects(sink: Sink, call: Node, arguments: Sequence[Value]) -> bool:
    """Only options that are written out at the call can be told. An agent of the caller's sees every hop."""
    last = bare(call.arguments[-1]) if isinstance(call, Call) and len(call.arguments) > 1 else None
    if last and (not isinstance(last, Object) or any(each.name == REST for each in last.properties)):
        return False
    options = {name: field.text for each in arguments for name, field in each.fields.items()}
    is_stopped = any(options.get(name) in values for name, values in NO_REDIRECTS.items())
    return sink.follows_redirects and not is_stopped and AGENT_OPTIONS.isdisjoint(options)


def _runs_shell(arguments: Sequence[Value]) -> bool:
    program = (arguments[0].text or "") if arguments else ""
    is_on = any("shell" in each.fields and each.fields["shell"].text != "false" for each in arguments)
    return is_on or program.rpartition("/")[2] in SHELLS


def _sends_other_content(run: Interpreter, node: Node) -> bool:
    text = run.file.text(run.file.enclosing(node, Function) or node)
    return "text/html" not in text and _OTHER_CONTENT.search(text) is not None
