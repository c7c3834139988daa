"""Checks that pass when they cannot be carried out."""

import re
from collections.abc import Iterator, Sequence

from crossguard.resolver.body import (
    Assign,
    Binary,
    Block,
    Call,
    Declare,
    Function,
    If,
    Literal,
    Member,
    Name,
    Node,
    Return,
    Throw,
    Try,
    Unary,
    bare,
    walk,
    walk_own,
)
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.guards.lapse import Lapse
from crossguard.review.findings import DefectClass, Severity

_SECRET = re.compile(
    r"secret|token|(api|signing|hmac|webhook|auth|admin|access)_?key|password$", re.IGNORECASE
)
_SETTING = re.compile(r"env\b|config|settings?\b|options|opts\b", re.IGNORECASE)
_FROM_REQUEST = re.compile(
    r"\b(req|request|headers?|cookies?|body|query|searchParams|input|dto)\b", re.IGNORECASE
)
_REFUSAL = re.compile(
    r"\b40[13]\b|unauthori[sz]ed|unauthenticated|forbidden|invalid.{0,12}(signature|token)", re.I
)
_VERIFICATION = re.compile(r"verif|authenticate|compare|equal|(check|valid).*signature|constructEvent", re.I)
_INBOUND_CALL = re.compile(r"webhook|hmac|signature|signing|cron", re.IGNORECASE)


def skipped_comparisons(file: ParsedFile, function: Function, nodes: Sequence[Node]) -> Iterator[Lapse]:
    """`if (secret && given !== secret) refuse()`, and `if (!secret) return accepted` before that."""
    for statement in nodes:
        if not isinstance(statement, If):
            continue
        for secret in _required_secrets(file, statement.test):
            if statement.otherwise is not None or _is_refused_when_unset(file, nodes, secret):
                continue
            if check := _refusal_using(file, secret, [statement, *walk_own(statement.then)]):
                yield _skipped(file, statement, secret, check)
        if (unset := _unset_secret(file, statement.test)) and _accepts(file, function, statement):
            later = [node for node in nodes if node.start >= statement.end]
            if check := _refusal_using(file, unset, later) or _verdict_using(file, unset, later):
                yield _skipped(file, statement, unset, check)


def swallowed_rejections(file: ParsedFile, function: Function, nodes: Sequence[Node]) -> Iterator[Lapse]:
    """A middleware that never refuses anyone is taken to be optional sign-in, and is left alone."""
    if not any(binding.name == "next" for each in function.parameters for binding in each.bindings):
        return
    for statement in nodes:
        if not isinstance(statement, Try) or statement.handler is None:
            continue
        checks = [node for node in walk_own(statement.body) if _is_verification(node)]
        if not checks or (
            any(map(_calls_next, walk_own(statement.body))) and _always_leaves(statement.handler)
        ):
            continue
        after = [node for node in nodes if node.start >= statement.end]
        goes_on = any(map(_calls_next, statement.handler.statements)) or (
            not _always_leaves(statement.handler) and any(map(_calls_next, after))
        )
        is_mandatory = any(
            isinstance(node, Throw) or (isinstance(node, If) and _REFUSAL.search(file.text(node.then)))
            for node in nodes
            if node.start < statement.end
        )
        if (
            goes_on
            and is_mandatory
            and not any(isinstance(node, If) and _refuses(file, node.then) for node in after)
        ):
            yield Lapse(
                fault=Code(file, statement.handler),
                guard=Code(file, checks[0]),
                title=f"{file.symbol(function)} lets the request through when authentication throws",
                explanation="Anyone can make the check fail, with a malformed token for one. This catch "
                "block does not end the request, so the next handler runs as if the check had passed.",
                remedy="End the request, or throw again, on every path through the catch block.",
                defect_class=DefectClass.AUTHN,
                cwe=636,
                severity=Severity.HIGH,
            )


def _skipped(file: ParsedFile, statement: If, secret: Name | Member, check: Node) -> Lapse:
    symbol = file.symbol(statement)
    function = file.enclosing(statement, Function) or statement
    is_inbound = _INBOUND_CALL.search(f"{file.path} {symbol} {file.text(function)}")
    return Lapse(
        fault=Code(file, statement.test),
        guard=Code(file, check),
        title=f"{symbol} skips its check when {secret.name} is not set",
        explanation=f"If {secret.name} is missing or empty the comparison never runs, and anyone can send a "
        "request that is accepted as genuine.",
        remedy=f"Refuse the request when {secret.name} is not set.",
        defect_class=DefectClass.WEBHOOK if is_inbound else DefectClass.AUTHN,
        cwe=636,
        severity=Severity.MEDIUM,
    )


def _conjuncts(test: Node) -> list[Node]:
    if isinstance(test, Binary) and test.operator == "&&":
        return [*_conjuncts(test.left), *_conjuncts(test.right)]
    return [bare(test)]


def _required_secrets(file: ParsedFile, test: Node) -> list[Name | Member]:
    return [each for each in _conjuncts(test) if isinstance(each, Name | Member) and _is_secret(file, each)]


def _unset_secret(file: ParsedFile, test: Node) -> Name | Member | None:
    operand = bare(test.operand) if isinstance(test, Unary) and test.operator == "!" else None
    return operand if isinstance(operand, Name | Member) and _is_secret(file, operand) else None


def _is_secret(file: ParsedFile, node: Name | Member) -> bool:
    """One that the server holds, as opposed to one that the caller presents."""
    binding = file.binding(node) if isinstance(node, Name) else None
    declare = file.parent(binding) if binding else None
    origin = file.text(declare.value if isinstance(declare, Declare) and declare.value else node)[:200]
    if not _SECRET.search(node.name) and not (isinstance(declare, Declare) and _SECRET.search(origin[-40:])):
        return False
    is_held = "secret" in node.name.lower() or _SETTING.search(origin)
    return bool(is_held) and not _FROM_REQUEST.search(origin)


def _uses(file: ParsedFile, secret: Node, node: Node, depth: int = 3) -> bool:
    """Whether the expression holds the secret, or a variable computed from it."""
    text = file.text(secret)
    for inner in walk(node):
        if inner is secret or not isinstance(inner, Name | Member):
            continue
        if type(inner) is type(secret) and file.text(inner) == text:
            return True
        binding = file.binding(inner) if isinstance(inner, Name) and depth else None
        declare = file.parent(binding) if binding else None
        value = declare.value if isinstance(declare, Declare) and declare.start > secret.start else None
        if value and _uses(file, secret, value, depth - 1):
            return True
    return False


def _refusal_using(file: ParsedFile, secret: Node, nodes: Sequence[Node]) -> Node | None:
    for node in nodes:
        if isinstance(node, If) and _refuses(file, node.then) and _compares(file, secret, node.test):
            return node.test
        is_statement = isinstance(file.parent(node), Block | Assign)
        if is_statement and _is_verification(bare(node)) and _uses(file, secret, node):
            return node
    return None


def _verdict_using(file: ParsedFile, secret: Node, nodes: Sequence[Node]) -> Node | None:
    results = (bare(node.value) for node in nodes if isinstance(node, Return) and node.value)
    verdicts = (each for each in results if isinstance(each, Binary) or _is_verification(each))
    return next((each for each in verdicts if _compares(file, secret, each)), None)


def _compares(file: ParsedFile, secret: Node, test: Node) -> bool:
    return _uses(file, secret, test) and _unset_secret(file, test) is None


def _is_refused_when_unset(file: ParsedFile, nodes: Sequence[Node], secret: Node) -> bool:
    text = file.text(secret)
    return any(
        isinstance(node, If) and f"!{text}" in file.text(node.test) and _always_leaves(node.then)
        for node in nodes
    )


def _refuses(file: ParsedFile, branch: Node) -> bool:
    last = _last(branch)
    is_false = isinstance(last, Return) and isinstance(last.value, Literal) and last.value.text == "false"
    return is_false or (_always_leaves(branch) and _REFUSAL.search(file.text(branch)) is not None)


def _accepts(file: ParsedFile, function: Function, statement: If) -> bool:
    """Whether the branch ends as the function does when all is well."""
    leaving = _last(statement.then)
    if not isinstance(leaving, Return) or _REFUSAL.search(file.text(statement.then)):
        return False
    if any(map(_calls_next, walk_own(statement.then))):
        return True
    given = file.text(leaving.value) if leaving.value else ""
    final = _last(function.body) if function.body else None
    usual = (file.text(final.value) if final.value else "") if isinstance(final, Return) else ""
    return given == "true" or (
        given == usual != "false" and (bool(given) or not _responds(file, statement.then))
    )


def _responds(file: ParsedFile, branch: Node) -> bool:
    return re.search(r"status|\.(send|json|end)\(", file.text(branch)) is not None


def _last(node: Node) -> Node:
    while isinstance(node, Block) and node.statements:
        node = node.statements[-1]
    return node


def _always_leaves(node: Node) -> bool:
    if isinstance(node, Block):
        return any(map(_always_leaves, node.statements))
    if isinstance(node, If):
        return node.otherwise is not None and _always_leaves(node.then) and _always_leaves(node.otherwise)
    is_throw = isinstance(node, Call) and isinstance(node.callee, Member) and node.callee.name == "throw"
    return is_throw or isinstance(node, Return | Throw)


def _calls_next(node: Node) -> bool:
    call = bare(node.value if isinstance(node, Return) and node.value else node)
    return (
        isinstance(call, Call)
        and isinstance(call.callee, Name)
        and call.callee.name == "next"
        and not call.arguments
    )


def _is_verification(node: Node) -> bool:
    callee = node.callee if isinstance(node, Call) else None
    return isinstance(callee, Name | Member) and _VERIFICATION.search(callee.name) is not None
