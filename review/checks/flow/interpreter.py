"""Runs a function's statements over abstract values. Both sides of a branch are run, and a loop once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from crossguard.resolver.body import (
    REST,
    Binding,
    Block,
    Declare,
    DeclareKind,
    Function,
    If,
    Jump,
    Loop,
    Node,
    Return,
    Switch,
    Throw,
    Try,
)
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.flow import conditions, expressions
from crossguard.review.checks.flow.data import (
    NO_PROOF,
    NOTHING,
    PLAIN,
    Closure,
    Kind,
    Move,
    Proof,
    Step,
    Value,
    all_closures,
    both,
    either,
    given,
    joined,
    member,
)
from crossguard.review.checks.flow.events import Events

if TYPE_CHECKING:
    from crossguard.review.checks.flow.analysis import Analysis

THIS = "this"
MAX_NESTED_CALLS = 48

Variables = dict[Hashable, Value]


class State(NamedTuple):
    variables: Variables
    proof: Proof | None
    """None where nothing runs: after a `return`, a `throw` or a jump."""


class Interpreter:
    """A callback runs in the variables of whoever calls it. Bindings are unique, so nothing clashes."""

    def __init__(self, analysis: Analysis, file: ParsedFile) -> None:
        self.analysis = analysis
        self.linker = analysis.linker
        self.file = file
        self.variables: Variables = {}
        self.proof: Proof | None = NO_PROOF
        self.events = Events()
        self.way: tuple[Step, ...] = ()
        """The calls that led to the function that is running."""
        self.has_run: set[Function] = set()
        self.is_eager = False
        """Whether to follow calls that are given nothing untrusted, as those that build a handler are not."""
        self.handed_on: list[Proof | None] = []
        """What was proved each time that a middleware called the next handler."""
        self.is_in_conditions = False
        self._running: list[Function] = []
        self._results: list[tuple[Value, State]] = []
        self._jumps: list[State] = []

    @property
    def state(self) -> State:
        return State(self.variables, self.proof)

    def evaluate(self, node: Node | None) -> Value:
        return NOTHING if node is None else expressions.evaluate(self, node)

    def invoke(self, closure: Closure, arguments: Sequence[Value], this: Value | None = None) -> Value:
        function = closure.function
        if function.body is None or self.proof is None or self._running.count(function) > 1:
            return PLAIN
        if len(self._running) >= MAX_NESTED_CALLS:
            self.events.bounds.add(f"callbacks are nested more than {MAX_NESTED_CALLS} deep")
        if len(self._running) >= MAX_NESTED_CALLS or not self.analysis.summaries.spend(function, self.events):
            return PLAIN
        self.has_run.add(function)
        if self.analysis.lapses(closure.file, function):
            self.events.lapses.setdefault(Code(closure.file, function), self.way)
        outer = self.file, self._results, self._jumps, self.is_eager
        self.file, self._results, self._jumps, self.is_eager = closure.file, [], [], False
        self._running.append(function)
        shadowed = self._enter(closure, arguments, this)
        self.execute(function.body)
        self._return(NOTHING)
        result = joined(value for value, _ in self._results)
        self._merge(state for _, state in self._results)
        result = _capturing(result, self.variables) if any(all_closures(result)) else result
        self.variables.update(shadowed)
        self._running.pop()
        self.file, self._results, self._jumps, self.is_eager = outer
        return result

    def maybe(self, run: Callable[[], Value]) -> Value:
        """Runs code that need not run at all, such as the callback of an event."""
        before = self.state
        self.variables = dict(self.variables)
        result = run()
        self._merge([before, self.state])
        return result

    def branch(self, test: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> list[Value]:
        """The value of each side that runs to its end, with what the test proved on that side."""
        variables, proof = self.state
        values, states = [], []
        for outcome, run in zip(conditions.outcomes(test), (then, otherwise), strict=True):
            self.variables, self.proof = dict(variables), both(proof, outcome or NO_PROOF)
            value = run()
            states.append(self.state)
            if self.proof is not None:
                values.append(_stamped(value, outcome or NO_PROOF))
        self._merge(states)
        return values

    def assume(self, proof: Proof | None) -> None:
        self.proof = both(self.proof, proof or NO_PROOF)

    def member(self, value: Value, name: str, node: Node) -> Value:
        found = member(value, name, Step(self.file, node, Move.SOURCE) if value.taints else None)
        if any(taint.kind is Kind.IDENTITY for taint in found.taints):
            self.events.identity.add(name)
        return found

    def execute(self, node: Node | None) -> Value:
        if self.proof is None or node is None:
            return NOTHING
        match node:
            case Block():
                self._block(node)
            case Declare():
                if node.kind is not DeclareKind.TYPE:
                    self._bind(node.bindings, self.evaluate(node.value))
            case If():
                sides = partial(self.execute, node.then), partial(self.execute, node.otherwise)
                self.branch(self.evaluate(node.test), *sides)
            case Return():
                self._return(self.evaluate(node.value))
            case Throw():
                self.evaluate(node.value)
                self.proof = None
            case Jump():
                self._jumps.append(self.state)
                self.proof = None
            case Loop():
                self._loop(node)
            case Switch():
                self._switch(node)
            case Try():
                self._try(node)
            case _:
                self.evaluate(node)
        return NOTHING

    def _enter(self, closure: Closure, arguments: Sequence[Value], this: Value | None) -> Variables:
        """Binds the parameters, and returns the variables that the call hides."""
        arriving: Variables = dict(closure.captured or {})
        if this is not None or not closure.function.is_arrow:
            arriving[THIS] = this or PLAIN
        shadowed = {key: self.variables[key] for key in arriving if key in self.variables}
        self.variables = {**self.variables, **arriving}
        for position, parameter in enumerate(closure.function.parameters):
            if parameter.is_rest:
                rest = {str(index): each for index, each in enumerate(arguments[position:])}
                value = Value(fields=rest)
            else:
                value = arguments[position] if position < len(arguments) else PLAIN
            self._bind(parameter.bindings, value)
            if parameter.is_field and parameter.bindings:
                fields = {**self.variables[THIS].fields, parameter.bindings[0].name: value}
                self.variables[THIS] = Value(fields=fields)
        return shadowed

    def _bind(self, bindings: list[Binding], whole: Value) -> None:
        for binding in bindings:
            value = whole
            for step in binding.path:
                value = value if step == REST else self.member(value, step, binding)
            self.variables[binding] = value

    def _block(self, block: Block) -> None:
        for statement in block.statements:
            if isinstance(statement, Declare) and statement.kind is DeclareKind.FUNCTION:
                self.execute(statement)
        for statement in block.statements:
            self.execute(statement)

    def _return(self, value: Value) -> None:
        if self.proof is not None:
            self._results.append((_stamped(value, self.proof), self.state))
            self.proof = None

    def _loop(self, loop: Loop) -> None:
        """What the body proves is kept: had it not run, there would be no data for it to be true of."""
        for part in loop.head:
            self.execute(part)
        before, outer, self._jumps = self.state, self._jumps, []
        self.variables = dict(self.variables)
        self.execute(loop.body)
        self._merge([self.state, *self._jumps])
        self._merge([self.state, State(before.variables, self.proof or before.proof)])
        self._jumps = outer

    def _switch(self, switch: Switch) -> None:
        value = self.evaluate(switch.value)
        before, outer, self._jumps = self.state, self._jumps, []
        is_listed = conditions.equal(value, Value(text="(case)", is_constant=True)).if_true
        self.proof = None
        for case in switch.cases:
            proof = both(before.proof, is_listed or NO_PROOF) if case.test else before.proof
            self._merge([self.state, State(dict(before.variables), proof)])
            self.execute(case.body)
        has_default = any(case.test is None for case in switch.cases)
        self._merge([self.state, *self._jumps, *([] if has_default else [before])])
        self._jumps = outer

    def _try(self, statement: Try) -> None:
        before = self.state
        self.variables = dict(self.variables)
        self.execute(statement.body)
        ends = [self.state]
        if statement.handler is not None:
            self.variables, self.proof = {**before.variables, **self.variables}, before.proof
            self.execute(statement.handler)
            ends.append(self.state)
        self._merge(ends)
        if statement.finalizer is not None:
            proof, self.proof = self.proof, self.proof or before.proof
            self.execute(statement.finalizer)
            self.proof = None if proof is None else self.proof

    def _merge(self, states: Iterable[State]) -> None:
        live = [state for state in states if state.proof is not None]
        if not live:
            self.proof = None
            return
        variables, proof = dict(live[0].variables), live[0].proof
        for other, other_proof in live[1:]:
            for key, value in other.items():
                if (known := variables.get(key)) is not value:
                    # Each side's value keeps what was proved of it on that side alone.
                    sides = () if known is None else (given(known, proof), given(value, other_proof))
                    variables[key] = joined(sides) if sides else value
            proof = either(proof, other_proof)
        self.variables, self.proof = variables, proof


def _stamped(value: Value, proof: Proof, depth: int = 1) -> Value:
    """Whoever tests the value, or a field of it, later learns what was proved where it was made."""
    if not proof:
        return value
    value = given(value, proof)
    fields = (
        {name: _stamped(each, proof, 0) for name, each in value.fields.items()} if depth else value.fields
    )
    return replace(
        value, fields=fields, if_true=both(value.if_true, proof), if_false=both(value.if_false, proof)
    )


def _capturing(value: Value, variables: Variables, depth: int = 2) -> Value:
    closures = tuple(
        each if each.is_static or each.captured is not None else replace(each, captured=dict(variables))
        for each in value.closures
    )
    fields = (
        {name: _capturing(each, variables, depth - 1) for name, each in value.fields.items()}
        if depth
        else value.fields
    )
    return replace(value, closures=closures, fields=fields)
