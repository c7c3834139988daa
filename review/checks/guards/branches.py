"""What a branch of a guard does: whether it refuses the request, leaves, or lets it go on."""

import re

from crossguard.resolver.body import (
    Block,
    Call,
    If,
    Literal,
    Member,
    Name,
    Node,
    Return,
    Throw,
    bare,
    called_name,
)
from crossguard.resolver.parsed import ParsedFile

REFUSAL = re.compile(
    r"\b40[13]\b|unauthori[sz]ed|unauthenticated|forbidden|invalid.{0,12}(signature|token)", re.I
)
_VERIFICATION = re.compile(r"verif|authenticate|compare|equal|(check|valid).*signature|constructEvent", re.I)


def refuses(file: ParsedFile, branch: Node) -> bool:
    last = last_statement(branch)
    is_false = isinstance(last, Return) and isinstance(last.value, Literal) and last.value.text == "false"
    return is_false or (always_leaves(branch) and REFUSAL.search(file.text(branch)) is not None)


def last_statement(node: Node) -> Node:
    while isinstance(node, Block) and node.statements:
        node = node.statements[-1]
    return node


def always_leaves(node: Node) -> bool:
    if isinstance(node, Block):
        return any(map(always_leaves, node.statements))
    if isinstance(node, If):
        return node.otherwise is not None and always_leaves(node.then) and always_leaves(node.otherwise)
    is_throw = isinstance(node, Call) and isinstance(node.callee, Member) and node.callee.name == "throw"
    return is_throw or isinstance(node, Return | Throw)


def calls_next(node: Node) -> bool:
    call = bare(node.value if isinstance(node, Return) and node.value else node)
    return (
        isinstance(call, Call)
        and isinstance(call.callee, Name)
        and call.callee.name == "next"
        and not call.arguments
    )


def is_verification(node: Node) -> bool:
    return isinstance(node, Call) and _VERIFICATION.search(called_name(node)) is not None
