"""Finds where the text that a sink runs is written."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossguard.resolver.body import (
    REST,
    Assign,
    Call,
    CallKind,
    Declare,
    Function,
    Name,
    Node,
    Object,
    Parameter,
    Property,
    Unary,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.access.rows import Flow
from crossguard.review.fixes.patch import NoFix
from crossguard.review.fixes.strings import Hole, Piece, is_string, pieces_of
from crossguard.review.fixes.variables import declaration_of, ingredients, other_uses, uncast
from crossguard.review.libraries.catalogue import UNTYPED
from crossguard.review.libraries.mends import mends
from crossguard.review.rules.code import Code

ELSEWHERE = "the text is put together in several places, so its values cannot be told from the rest"


@dataclass(frozen=True)
class Part:
    """A string that is given or added to the text."""

    node: Node
    pieces: Sequence[Piece]
    statement: Declare | Assign | None
    """None if it stands in the call itself."""


def sink_call(code: Code, flow: Flow) -> tuple[ParsedFile, Call]:
    file, call = code.node(flow.sink)
    if not isinstance(call, Call) or call.kind is not CallKind.CALL or not call.arguments:
        raise NoFix("the call is of a form that Crossguard does not rewrite")
    return file, call


def api_of(flow: Flow) -> str:
    """A client that a setter may replace is taken to be replaced by one of its own kind."""
    apis = [api for api in flow.apis if api.partition(".")[0] != UNTYPED] or flow.apis
    if len({(tuple(mends().bindings_of(api)), mends().launcher_of(api)) for api in apis}) != 1:
        raise NoFix("the call may be of more than one library")
    return apis[0]


def through_wrappers(code: Code, flow: Flow, file: ParsedFile, call: Call) -> tuple[ParsedFile, Call]:
    """`(text, values) => pool.query(text, values)` takes what the library does, so its call is mended."""
    callers = [code.node(ref) for ref in flow.calls]
    while (function := _forwarder(file, call)) and callers:
        outer_file, outer = callers.pop()
        if not isinstance(outer, Call) or not outer.arguments:
            break
        if len(call.arguments) < 2 and not function.parameters[0].is_rest:
            raise NoFix(f"{file.symbol(function)} takes only the text, and must first pass values on")
        file, call = outer_file, outer
    return file, call


def parts_of(file: ParsedFile, text: Node, flow: Flow) -> list[Part]:
    """Of a string, or of a variable that is declared as one and may be added to with `+=`."""
    if flow.splice is None:
        raise NoFix("the caller sends the whole text, so there is no value to take out of it")
    if is_string(text := uncast(text)):
        return [Part(text, pieces_of(file, text), None)]
    if (found := declaration_of(file, text)) is None or found[1].value is None:
        raise NoFix(ELSEWHERE)
    (binding, declare), first = found, uncast(found[1].value)
    additions = file.assignments(binding)
    function = file.enclosing(declare, Function)
    is_plain = all(
        addition.operator == "+="
        and addition.end <= text.start
        and file.enclosing(addition, Function) is function
        for addition in additions
    )
    if not (is_string(first) and is_plain and function):
        raise NoFix(ELSEWHERE)
    if other_uses(file, binding, text):
        raise NoFix(f"`{binding.name}` has other uses, which would lose its values")
    added = [Part(addition.value, pieces_of(file, addition.value), addition) for addition in additions]
    return [Part(first, pieces_of(file, first), declare), *added]


def untrusted(file: ParsedFile, pieces: Sequence[Piece], flows: Sequence[Flow]) -> set[Hole]:
    """The holes through which these flows enter, of which there must be one."""
    found: set[Hole] = set()
    for hole in (piece for piece in pieces if isinstance(piece, Hole)):
        spans = {(node.start, node.end) for node in ingredients(file, hole.node)}
        for flow in flows:
            if (
                flow.splice
                and flow.splice.path == file.path
                and (flow.splice.start, flow.splice.end) in spans
            ):
                found.add(hole)
    if not found:
        raise NoFix(ELSEWHERE)
    return found


def property_of(holder: Object, name: str) -> Property | None:
    return next((member for member in reversed(holder.properties) if member.name == name), None)


def is_spread(node: Node) -> bool:
    return (isinstance(node, Unary) and node.operator == REST) or (
        isinstance(node, Property) and node.name in (REST, None)
    )


def _forwarder(file: ParsedFile, call: Call) -> Function | None:
    """The function around the call, if the call's first arguments are its parameters, untouched."""
    function = file.enclosing(call, Function)
    for position, argument in enumerate(call.arguments[:2]):
        name = uncast(argument.operand if isinstance(argument, Unary) else argument)
        binding = file.binding(name) if isinstance(name, Name) else None
        parameter = file.parent(binding) if binding else None
        if not (binding and isinstance(parameter, Parameter)) or binding.path or file.assignments(binding):
            return None
        owner = file.parent(parameter)
        if not isinstance(owner, Function) or owner.parameters.index(parameter) != position:
            return None
        function = owner
    return function
