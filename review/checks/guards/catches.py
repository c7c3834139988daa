"""Authentication that lets the request through when it throws."""

from collections.abc import Iterator, Sequence

from crossguard.resolver.body import (
    Block,
    Function,
    If,
    Literal,
    Node,
    Return,
    Throw,
    Try,
    walk_own,
)
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.guards.branches import (
    REFUSAL,
    always_leaves,
    calls_next,
    is_verification,
    refuses,
)
from crossguard.review.checks.guards.lapse import Lapse
from crossguard.review.findings import DefectClass, Severity


def swallowed_rejections(file: ParsedFile, function: Function, nodes: Sequence[Node]) -> Iterator[Lapse]:
    """A middleware that never refuses anyone is taken to be optional sign-in, and is left alone."""
    takes_next = any(binding.name == "next" for each in function.parameters for binding in each.bindings)
    if not takes_next and function.name != "canActivate":
        return
    for statement in (node for node in nodes if isinstance(node, Try)):
        checks = [node for node in walk_own(statement.body) if is_verification(node)]
        if statement.handler is None or not checks or not _is_mandatory(file, statement, nodes):
            continue
        if _goes_on(file, statement.handler, [node for node in nodes if node.start >= statement.end]):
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


def _is_mandatory(file: ParsedFile, statement: Try, nodes: Sequence[Node]) -> bool:
    earlier = (node for node in nodes if node.start < statement.end)
    return any(
        isinstance(node, Throw) or (isinstance(node, If) and _turns_away(file, node)) for node in earlier
    )


def _turns_away(file: ParsedFile, test: If) -> bool:
    return refuses(file, test.then) or REFUSAL.search(file.text(test.then)) is not None


def _goes_on(file: ParsedFile, handler: Block, after: Sequence[Node]) -> bool:
    if any(map(_admits, handler.statements)):
        return True
    is_refused_later = any(isinstance(node, If) and refuses(file, node.then) for node in after)
    return not always_leaves(handler) and not is_refused_later and any(map(_admits, after))


def _admits(node: Node) -> bool:
    is_true = isinstance(node, Return) and isinstance(node.value, Literal) and node.value.text == "true"
    return is_true or calls_next(node)
