"""Checks whose answer is a promise that nobody waits for. A promise counts as true."""

import re
from collections.abc import Iterator, Sequence

from crossguard.resolver.body import (
    Block,
    Call,
    Declare,
    DeclareKind,
    Function,
    Member,
    Node,
    Throw,
    called_name,
    walk_own,
)
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code, External, Gap
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.catalogue.credentials import ASYNC_CHECKS
from crossguard.review.checks.guards.lapse import Lapse
from crossguard.review.findings import DefectClass, Severity

_PREDICATE_TAKERS = frozenset({"filter", "find", "findLast", "some", "every"})
_OF_IDENTITY = re.compile(r"(?i:verif|authenticat|password|signature|token|compare|session)")
_OF_PERMISSION = re.compile(
    r"(?i:permi|access|allow|forbid|authoriz|denied|owner|member|admin|role)|\bcan[A-Z]"
)
_ASSERTS = re.compile(r"(assert|ensure|require|check|verify|validate|authorize|throwIf)")


def unawaited_checks(linker: Linker, file: ParsedFile, nodes: Sequence[Node]) -> Iterator[Lapse]:
    for call in nodes:
        if not isinstance(call, Call) or not (name := called_name(call)):
            continue
        if name in _PREDICATE_TAKERS and isinstance(call.callee, Member) and call.arguments:
            predicate = call.arguments[0]
            if _is_async(linker, file, predicate) and (kind := _concern(file.text(predicate))):
                effect = (
                    f"`{name}` takes the promise that this callback returns for true, whatever it decides"
                )
                yield _lapse(file, predicate, kind, f"An async check is the predicate of {name}", effect)
        elif (kind := _concern(name)) is None:
            continue
        elif _is_tested(file, call) and _is_async(linker, file, call.callee):
            effect = f"{name} returns a promise, which counts as true whatever the check decides"
            yield _lapse(file, call, kind, f"{name} is tested without await", effect)
        elif (
            isinstance(file.parent(call), Block)
            and _ASSERTS.match(name)
            and _rejects_later(linker, file, call)
        ):
            effect = f"{name} refuses by throwing, but only after the code that follows has run"
            yield _lapse(file, call, kind, f"{name} is not awaited", effect)


def _concern(text: str) -> DefectClass | None:
    """A forgotten `await` is a defect of security only if the check is one."""
    if _OF_PERMISSION.search(text):
        return DefectClass.AUTHZ
    return DefectClass.AUTHN if _OF_IDENTITY.search(text) else None


def _is_tested(file: ParsedFile, call: Call) -> bool:
    holder = file.parent(call)
    if isinstance(holder, Declare) and holder.kind is DeclareKind.CONSTANT and len(holder.bindings) == 1:
        uses = file.uses(holder.bindings[0])
        return bool(uses) and all(file.is_condition(use) for use in uses)
    return file.is_condition(call)


def _is_async(linker: Linker, file: ParsedFile, node: Node) -> bool:
    values = [each for each in linker.values(file, node) if not isinstance(each, Gap)]
    return bool(values) and all(
        bool(ASYNC_CHECKS.find(each))
        if isinstance(each, External)
        else isinstance(each, Code) and isinstance(each.node, Function) and each.node.is_async
        for each in values
    )


def _rejects_later(linker: Linker, file: ParsedFile, call: Call) -> bool:
    return _is_async(linker, file, call.callee) and any(
        isinstance(node, Throw)
        for each in linker.values(file, call.callee)
        if isinstance(each, Code)
        for node in walk_own(each.node)
    )


def _lapse(file: ParsedFile, node: Node, kind: DefectClass, title: str, effect: str) -> Lapse:
    return Lapse(
        fault=Code(file, node),
        guard=None,
        title=f"{title} in {file.symbol(node)}",
        explanation=f"{effect}. So a caller who should be refused is not.",
        remedy="Await the check, and decide on its result.",
        defect_class=kind,
        cwe=863 if kind is DefectClass.AUTHZ else 287,
        severity=Severity.HIGH,
    )
