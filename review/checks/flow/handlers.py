"""Runs an entry point as its framework would."""

from collections.abc import Iterator
from functools import reduce

from crossguard.resolver.body import ELEMENT, Call, Declare, Function, Name, Node, bare, walk_own
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.catalogue.sources import COMPONENT_GLOBALS, IDENTITY, INPUT
from crossguard.review.checks.entries import Argument, Entry
from crossguard.review.checks.flow import calls
from crossguard.review.checks.flow.analysis import Analysis
from crossguard.review.checks.flow.data import (
    NO_PROOF,
    PLAIN,
    Closure,
    Move,
    Step,
    Value,
    either,
    entering,
    mapped,
    narrowed,
)
from crossguard.review.checks.flow.interpreter import Interpreter


def run_entry(analysis: Analysis, file: ParsedFile, entry: Entry) -> Interpreter:
    """What a middleware proves before it lets the request go on holds for the handlers after it."""
    run = Interpreter(analysis, file)
    if entry.node is file.body.module:
        run.variables.update((name, entering(carrier, name)) for name, carrier in COMPONENT_GLOBALS.items())
        run.execute(entry.node)
    if any(each and each.carrier is IDENTITY for each in entry.arguments):
        run.events.identity.add(ELEMENT)
    arguments = [_argument(file, position, each) for position, each in enumerate(entry.arguments)]
    proof = run.proof
    for handler in entry.handlers:
        run.handed_on = []
        for closure in _closures(run, handler):
            step = Step(file, handler, Move.CALL)
            is_elsewhere = (
                closure.file is not file or not handler.start <= closure.function.start < handler.end
            )
            run.way, run.proof = (step,) if is_elsewhere else (), proof
            passed = [
                mapped(each, lambda taint: taint.after(run.way[0])) if is_elsewhere else each
                for each in arguments
            ]
            run.invoke(closure, [*passed, calls.NEXT])
        proof = reduce(either, run.handed_on, None) or proof
    return run


def _argument(file: ParsedFile, position: int, argument: Argument | None) -> Value:
    if argument is None:
        return PLAIN
    is_whole = argument.carrier is INPUT and argument.node is not None
    trace = (Step(file, argument.node, Move.SOURCE),) if argument.node and is_whole else ()
    value = entering(argument.carrier, f"argument {position}", trace)
    value = narrowed(value, argument.schema) if argument.schema else value
    return Value(fields={argument.field: value}) if argument.field else value


def _closures(run: Interpreter, handler: Node) -> Iterator[Closure]:
    """What the expression gives; then any function written in it that those were not seen to call."""
    file = run.file
    handler = _definition(file, handler)
    run.is_eager, run.proof = True, NO_PROOF
    value = calls.with_functions(run, run.evaluate(handler))
    run.is_eager = False
    yield from value.closures
    if isinstance(bare(handler), Call):
        for node in walk_own(handler):
            if isinstance(node, Function) and node not in run.has_run and isinstance(file.parent(node), Call):
                yield Closure(file, node)


def _definition(file: ParsedFile, node: Node) -> Node:
    binding = file.binding(node) if isinstance(node, Name) else None
    declare = file.parent(binding) if binding and not binding.path else None
    is_built = isinstance(declare, Declare) and declare.value and isinstance(bare(declare.value), Call)
    return declare.value if isinstance(declare, Declare) and declare.value and is_built else node
