"""Comparisons that are skipped when the secret, or the signature, is not there."""

import re
from collections.abc import Iterator, Sequence

from crossguard.resolver.body import (
    Assign,
    Binary,
    Block,
    Call,
    Conditional,
    Declare,
    Function,
    If,
    Member,
    Name,
    Node,
    Return,
    Unary,
    bare,
    walk,
    walk_own,
)
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.guards.branches import (
    REFUSAL,
    always_leaves,
    calls_next,
    is_verification,
    last_statement,
    refuses,
)
from crossguard.review.checks.guards.lapse import Lapse
from crossguard.review.findings import DefectClass, Severity

_SECRET = re.compile(
    r"secret|token|(api|signing|hmac|webhook|auth|admin|access)_?key|password$", re.IGNORECASE
)
_SETTING = re.compile(r"env\b|config|settings?\b|options|opts\b", re.IGNORECASE)
_FROM_REQUEST = re.compile(
    r"\b(req|request|headers?|cookies?|body|query|searchParams|input|dto)\b", re.IGNORECASE
)
_SIGNATURE = re.compile(r"signature|hmac|^sig$", re.IGNORECASE)
_INBOUND_CALL = re.compile(r"webhook|hmac|signature|signing|cron", re.IGNORECASE)


def skipped_comparisons(file: ParsedFile, function: Function, nodes: Sequence[Node]) -> Iterator[Lapse]:
    """`if (secret && given !== secret) refuse()`, and `if (!secret) return accepted` before that."""
    for node in nodes:
        if isinstance(node, If):
            yield from _skipped_by_branch(file, function, node, nodes)
        elif isinstance(node, Conditional) and file.text(node.otherwise) == "true":
            compared = (each for each in _required_secrets(file, node.test) if _uses(file, each, node.then))
            yield from (_skipped(file, node.test, secret, node.then) for secret in compared)
        elif isinstance(node, Return) and isinstance(node.value, Binary) and node.value.operator == "||":
            test, verdict = node.value.left, node.value.right
            compared = (each for each in _unset_secrets(file, test) if _is_verdict(file, each, verdict))
            yield from (_skipped(file, test, secret, verdict) for secret in compared)


def _skipped_by_branch(
    file: ParsedFile, function: Function, statement: If, nodes: Sequence[Node]
) -> Iterator[Lapse]:
    if statement.otherwise is None or _only_logs(file, statement.otherwise):
        for secret in (*_required_secrets(file, statement.test), *_required_signatures(file, statement.test)):
            check = _refusal_using(file, secret, [statement, *walk_own(statement.then)])
            if check and not _is_refused_when_unset(file, nodes, secret):
                yield _skipped(file, statement.test, secret, check)
    for unset in _unset_secrets(file, statement.test):
        later = [node for node in nodes if node.start >= statement.end]
        check = _refusal_using(file, unset, later) or _verdict_using(file, unset, later)
        if check and _accepts(file, function, statement):
            yield _skipped(file, statement.test, unset, check)


def _skipped(file: ParsedFile, test: Node, secret: Name | Member, check: Node) -> Lapse:
    symbol = file.symbol(test)
    function = file.enclosing(test, Function) or test
    is_inbound = _INBOUND_CALL.search(f"{file.path} {symbol} {file.text(function)}")
    return Lapse(
        fault=Code(file, test),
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


def _required_signatures(file: ParsedFile, test: Node) -> list[Name]:
    """The caller can leave these out."""
    names = (each for each in _conjuncts(test) if isinstance(each, Name) and _SIGNATURE.search(each.name))
    return [each for each in names if _FROM_REQUEST.search(_origin(file, each))]


def _unset_secrets(file: ParsedFile, test: Node) -> list[Name | Member]:
    if isinstance(test, Binary) and test.operator == "||":
        return [*_unset_secrets(file, test.left), *_unset_secrets(file, test.right)]
    operand = bare(test.operand) if isinstance(test, Unary) and test.operator == "!" else None
    return [operand] if isinstance(operand, Name | Member) and _is_secret(file, operand) else []


def _origin(file: ParsedFile, node: Name | Member) -> str:
    """The expression that a variable starts as; otherwise its own text."""
    binding = file.binding(node) if isinstance(node, Name) else None
    declare = file.parent(binding) if binding else None
    return file.text(declare.value if isinstance(declare, Declare) and declare.value else node)[:200]


def _is_secret(file: ParsedFile, node: Name | Member) -> bool:
    """One that the server holds, as opposed to one that the caller presents."""
    origin = _origin(file, node)
    if not _SECRET.search(node.name) and not _SECRET.search(origin[-40:] if isinstance(node, Name) else ""):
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
        if isinstance(node, If) and refuses(file, node.then) and _compares(file, secret, node.test):
            return node.test
        is_statement = isinstance(file.parent(node), Block | Assign | If) and not file.is_condition(node)
        if is_statement and is_verification(bare(node)) and _uses(file, secret, node):
            return node
    return None


def _verdict_using(file: ParsedFile, secret: Node, nodes: Sequence[Node]) -> Node | None:
    results = (bare(node.value) for node in nodes if isinstance(node, Return) and node.value)
    return next((each for each in results if _is_verdict(file, secret, each)), None)


def _is_verdict(file: ParsedFile, secret: Node, node: Node) -> bool:
    return (isinstance(node, Binary) or is_verification(bare(node))) and _compares(file, secret, node)


def _compares(file: ParsedFile, secret: Node, test: Node) -> bool:
    return _uses(file, secret, test) and not _unset_secrets(file, test)


def _is_refused_when_unset(file: ParsedFile, nodes: Sequence[Node], secret: Node) -> bool:
    text = file.text(secret)
    return any(
        isinstance(node, If) and f"!{text}" in file.text(node.test) and always_leaves(node.then)
        for node in nodes
    )


def _accepts(file: ParsedFile, function: Function, statement: If) -> bool:
    """Whether the branch ends as the function does when all is well."""
    leaving = last_statement(statement.then)
    if not isinstance(leaving, Return) or REFUSAL.search(file.text(statement.then)):
        return False
    if any(map(calls_next, walk_own(statement.then))):
        return True
    given = file.text(leaving.value) if leaving.value else ""
    final = last_statement(function.body) if function.body else None
    usual = (file.text(final.value) if final.value else "") if isinstance(final, Return) else ""
    return given == "true" or (
        given == usual != "false" and (bool(given) or not _responds(file, statement.then))
    )


def _only_logs(file: ParsedFile, branch: Node) -> bool:
    statements = branch.statements if isinstance(branch, Block) else [branch]
    return all(
        isinstance(each, Call) and re.search(r"(?i)log|console", file.text(each.callee))
        for each in statements
    )


def _responds(file: ParsedFile, branch: Node) -> bool:
    return re.search(r"status|\.(send|json|end)\(", file.text(branch)) is not None
