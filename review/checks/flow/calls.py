"""Decides what a call runs, and what comes of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING

from msgspec.structs import replace

from crossguard.resolver.body import (
    ELEMENT,
    REST,
    Block,
    Call,
    CallKind,
    Class,
    Function,
    Member,
    Name,
    Property,
    Unary,
    called_name,
)
from crossguard.resolver.linking import calls as linking
from crossguard.resolver.linking.values import CALLED, Code, External, Gap, GapKind, Instance, Namespace
from crossguard.resolver.linking.values import Value as Linked
from crossguard.review.checks.flow import expressions, libraries, methods, sinks
from crossguard.review.checks.flow.data import (
    PLAIN,
    Closure,
    Kind,
    Move,
    Step,
    Value,
    all_closures,
    all_taints,
    either,
    is_inert,
    joined,
    mapped,
    member,
)
from crossguard.review.checks.marks import HARMLESS

if TYPE_CHECKING:
    from crossguard.review.checks.flow.interpreter import Interpreter

NEXT = Value(text="next")
"""What a middleware calls to let the request go on."""

_RETURN_CARRIER = frozenset(
    {"status", "code", "type", "contentType", "set", "setHeader", "header", "cookie", "clone"}
)
_WORTH_ASKING = frozenset(
    {"headers", "cookies", "notFound", "redirect", "error", "exit", "forbidden", "unauthorized", "useRoute"}
)
"""Calls that matter even when they are given nothing untrusted."""


def evaluate(run: Interpreter, call: Call) -> Value:
    callee = call.callee
    receiver = run.evaluate(callee.owner) if isinstance(callee, Member) else PLAIN
    function = member(receiver, callee.name) if isinstance(callee, Member) else run.evaluate(callee)
    arguments = _arguments(run, call)
    if function is NEXT:
        run.handed_on += [] if arguments else [run.proof]
        return PLAIN
    if (
        isinstance(callee, Member)
        and not function.closures
        and (found := _on_carrier(run, call, callee, receiver, arguments)) is not None
    ):
        return found
    if call.arguments and isinstance(run.file.parent(call), Block):
        run.assume(arguments[0].if_true if arguments else None)  # `assert(test)`, whatever it is called.
    libraries.note_mail(run, call, arguments)
    query = run.analysis.query(run.file, call)
    is_forwarded = query is not None and isinstance(callee, Name) and arguments[0].fields
    result = PLAIN if is_forwarded else _dispatch(run, call, receiver, function, arguments)
    if query is not None and is_inert(result):
        return sinks.at_query(run, query)
    return replace(result, code=Code(run.file, call)) if result.code is None and is_inert(result) else result


def apply(run: Interpreter, call: Call, function: Value, arguments: Sequence[Value]) -> Value:
    """Calls a function that was passed as a value."""
    if function.closures:
        return joined(_enter(run, call, closure, arguments, None) for closure in function.closures)
    if function.code is None or all(map(is_inert, arguments)):
        return PLAIN
    return _call_linked(run, call, list(run.linker.values(*function.code)), PLAIN, arguments)


def through_getter(run: Interpreter, access: Member, owner: Value) -> Value | None:
    """None if the member is no getter."""
    for each in run.linker.declarations(run.file, access):
        if isinstance(each, Code) and isinstance(each.node, Property) and each.node.is_getter:
            for closure in _closures([Code(each.file, each.node.value or each.node)]):
                return run.analysis.call(run, access, closure, [], owner).result
    return None


def with_functions(run: Interpreter, value: Value, depth: int = 2) -> Value:
    """Turns each mention of a function declared elsewhere into something that can be called."""
    if value.fields and depth:
        return replace(
            value, fields={name: with_functions(run, each, depth - 1) for name, each in value.fields.items()}
        )
    if value.closures or value.code is None or not isinstance(value.code.node, Name | Member):
        return value
    closures = _closures(run.linker.values(*value.code))
    return replace(value, closures=tuple(closures)) if closures else value


def _arguments(run: Interpreter, call: Call) -> list[Value]:
    arguments: list[Value] = []
    for node in call.arguments:
        if isinstance(node, Unary) and node.operator == REST:
            spread = run.evaluate(node.operand)
            is_positional = bool(spread.fields) and all(name.isdigit() for name in spread.fields)
            arguments += spread.fields.values() if is_positional else [member(spread, ELEMENT)]
        else:
            arguments.append(run.evaluate(node))
    return arguments


def _on_carrier(
    run: Interpreter, call: Call, callee: Member, receiver: Value, arguments: list[Value]
) -> Value | None:
    carriers = [taint.carrier for taint in receiver.taints if taint.carrier]
    if not carriers:
        return None
    name = callee.name
    if name == "throw":
        run.proof = None
    if sinks.at_response(run, call, receiver, name, arguments):
        return PLAIN
    if name in carriers[0].inputs.split():
        found = run.member(receiver, name, call)
        key = arguments[0].text if arguments and arguments[0].is_constant else None
        return member(found, key) if key else found
    if name in _RETURN_CARRIER:
        return receiver
    return run.member(receiver, name, call) if name == "get" else None


def _dispatch(
    run: Interpreter, call: Call, receiver: Value, function: Value, arguments: list[Value]
) -> Value:
    callee = call.callee
    name = called_name(call)
    if function.closures:
        this = receiver if isinstance(callee, Member) else None
        return joined(_enter(run, call, closure, arguments, this) for closure in function.closures)
    if all(map(is_inert, (receiver, *arguments))) and not run.is_eager and name not in _WORTH_ASKING:
        return PLAIN
    if name in libraries.PARSERS and arguments and (parsed := _parsed(run, name, receiver, arguments)):
        return parsed
    is_list = bool(receiver.fields) and all(key == ELEMENT or key.isdigit() for key in receiver.fields)
    is_data = is_list or any(taint.kind in (Kind.INPUT, Kind.STORED) for taint in receiver.taints)
    targets = [] if is_data and name in methods.KNOWN else _targets(run, call, receiver, function)
    if isinstance(callee, Member) and not _closures(targets):
        is_library = any(
            isinstance(each, Gap) or (isinstance(each, External) and each.package) for each in targets
        )
        is_global = any(isinstance(each, External) and CALLED not in each.path for each in targets)
        is_own = is_data or bool(receiver.fields and not targets) or name in methods.ONLY_OF_STRINGS
        if is_own or (name in methods.KNOWN and not is_library and not is_global):
            return methods.call_method(run, call, callee, receiver, arguments)
    return _call_linked(run, call, targets, receiver, arguments)


def _parsed(run: Interpreter, name: str, receiver: Value, arguments: list[Value]) -> Value | None:
    """`schema.parse(value)`, or `parse(schema, value)`."""
    schemas = run.analysis.schemas
    holder, value = (
        (arguments[0], arguments[1])
        if len(arguments) > 1 and is_inert(arguments[0])
        else (receiver, arguments[0])
    )
    if holder.code is None or not schemas.is_schema(*holder.code):
        return None
    return libraries.parse(run, name, schemas.read(*holder.code), value)


def _targets(run: Interpreter, call: Call, receiver: Value, function: Value) -> list[Linked]:
    """What the caller handed in is known better than what the callee's own text allows."""
    linker, callee = run.linker, call.callee
    found: list[Linked] = []
    if function.code is not None and function.code.node is not callee:
        found += linker.values(*function.code)
    elif isinstance(callee, Member) and receiver.code is not None and receiver.code.node is not callee.owner:
        found += linker.evaluate(linker.members(linker.values(*receiver.code), callee.name))
    if not found or any(isinstance(each, Namespace) for each in found):
        found = list(linking.callees(linker, run.file, call))
    return found


def _call_linked(
    run: Interpreter, call: Call, targets: list[Linked], receiver: Value, arguments: Sequence[Value]
) -> Value:
    if isinstance(call.callee, Member) and call.callee.name in ("call", "apply") and _closures(targets):
        arguments = arguments[1:]
    if classes := [each for each in targets if isinstance(each, Code) and isinstance(each.node, Class)]:
        return _construct(run, call, classes[0], arguments)
    if (closures := _closures(targets)) and call.kind is not CallKind.TAG:
        for each in targets:
            if isinstance(each, Gap) and each.kind is GapKind.UNPARSED:
                run.events.bounds.add(f"a call may run {each.symbol}, but {each.detail}")
        if _holds_input(receiver, *arguments) and run.linker.is_cut(run.file, call.callee):
            name = called_name(call) or "a function"
            run.events.bounds.add(
                f"request data is passed to {name}, which has too many implementations to follow"
            )
        return _follow(run, call, closures, receiver, arguments)
    for api in (each for each in targets if isinstance(each, External)):
        if (known := libraries.call_known(run, call, api, arguments)) is not None:
            return known
    gap = next((each for each in targets if isinstance(each, Gap)), None)
    result = libraries.call_unknown(run, call, gap, arguments)
    if run.is_eager:
        # A package's wrapper is taken to hand its own arguments on to the handler.
        return joined([result, *(with_functions(run, each) for each in arguments if not each.fields)])
    return joined([result, *answers]) if (answers := _run_callbacks(run, arguments)) else result


def _holds_input(*values: Value) -> bool:
    taints = (taint for value in values for taint in all_taints(value))
    return any(taint.kind in (Kind.INPUT, Kind.CARRIER) and not taint.marks >= HARMLESS for taint in taints)


def _follow(
    run: Interpreter, call: Call, closures: list[Closure], this: Value, arguments: Sequence[Value]
) -> Value:
    taints = [taint for each in (this, *arguments) for taint in all_taints(each)]
    if all(taint.kind is Kind.IDENTITY for taint in taints) and not run.is_eager:
        return joined(_run_callbacks(run, arguments) or [PLAIN])
    arguments = [with_functions(run, each) for each in arguments]
    proof = run.proof
    results, proofs = [], []
    for closure in closures:
        run.proof = proof
        results.append(_enter(run, call, closure, arguments, this))
        proofs.append(run.proof)
    run.proof = reduce(either, proofs)
    result = joined(results)
    if not any(all_closures(result)):
        _run_callbacks(run, arguments)
    return result


def _construct(run: Interpreter, call: Call, made: Code, arguments: Sequence[Value]) -> Value:
    linker = run.linker
    constructors = _closures(linker.evaluate(linker.members([Instance(made, is_exact=True)], "constructor")))
    if not constructors or all(map(is_inert, arguments)):
        return PLAIN
    return run.analysis.call(run, call, constructors[0], arguments, PLAIN).this


def _enter(
    run: Interpreter, call: Call, closure: Closure, arguments: Sequence[Value], this: Value | None
) -> Value:
    """A function that shares variables with its caller is run in place. Any other is summarised."""
    shares_variables = not closure.is_static or any(
        not inner.is_static for each in (this or PLAIN, *arguments) for inner in all_closures(each)
    )
    if not shares_variables and not run.is_eager:
        summary = run.analysis.call(run, call, closure, arguments, this or PLAIN)
        if isinstance(call.callee, Member) and summary.changes_this:
            expressions.store(run, call.callee.owner, summary.this)
        return summary.result
    way, step = run.way, Step(run.file, call, Move.CALL)
    if closure.file is not run.file or closure.is_static:
        arguments = [
            each if each is NEXT else mapped(each, lambda taint: taint.after(step)) for each in arguments
        ]
        run.way = (*way, step)
    result = run.invoke(closure, arguments, None if closure.function.is_arrow else this)
    run.way = way
    return result


def _run_callbacks(run: Interpreter, arguments: Sequence[Value]) -> list[Value]:
    """Runs the callbacks that nothing was seen to call, for what they do with the variables around them."""
    closures = [each for argument in arguments for each in all_closures(argument) if not each.is_static]
    return [run.maybe(partial(run.invoke, each, ())) for each in closures if each.function not in run.has_run]


def _closures(targets: Iterable[Linked]) -> list[Closure]:
    return [
        Closure(each.file, each.node, is_static=True)
        for each in targets
        if isinstance(each, Code) and isinstance(each.node, Function) and each.node.body is not None
    ]
