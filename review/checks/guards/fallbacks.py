"""Signing secrets that fall back on a literal in the source."""

import re
from collections.abc import Iterator, Sequence

from crossguard.resolver.body import (
    Binary,
    Binding,
    Call,
    Declare,
    Function,
    Literal,
    LiteralKind,
    Member,
    Name,
    Node,
    Property,
    bare,
    called_name,
    walk_own,
)
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code, External
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.catalogue.credentials import SIGNERS, Key
from crossguard.review.checks.guards.lapse import Lapse
from crossguard.review.findings import DefectClass, Severity

_SIGNING_NAMES = frozenset(name for known in SIGNERS.packages.values() for name in known)
_LOOKUP = re.compile(r"^get$|[eE]nv|[cC]onfig")
_ENCODERS = frozenset({"encode", "from", "createSecretKey", "String"})


def literal_secrets(linker: Linker, file: ParsedFile, nodes: Sequence[Node]) -> Iterator[Lapse]:
    for call in nodes:
        if isinstance(call, Call) and (key := _key_of(linker, file, call)):
            for holder in _holders(linker, file, call.arguments[key.argument], key):
                yield from (_lapse(each, Code(file, call)) for each in _fallbacks(linker, holder))


def _lapse(fallback: Code, use: Code) -> Lapse:
    return Lapse(
        fault=fallback,
        guard=use,
        title=f"The signing secret in {fallback.file.symbol(fallback.node)} falls back on a literal",
        explanation="Wherever the setting is missing, the secret is one that is in the source, and anyone "
        "who has read it can sign tokens that the server accepts.",
        remedy="Stop at start-up when the secret is not set.",
        defect_class=DefectClass.AUTHN,
        cwe=1392,
        severity=Severity.HIGH,
    )


def _key_of(linker: Linker, file: ParsedFile, call: Call) -> Key | None:
    callee = call.callee
    if not call.arguments or not (isinstance(callee, Member) and callee.name in _SIGNING_NAMES):
        binding = file.binding(callee) if isinstance(callee, Name) and call.arguments else None
        if binding is None or (source := file.import_of(binding)) is None:
            return None
        if not any(
            source.specifier.removeprefix("node:").startswith(package) for package in SIGNERS.packages
        ):
            return None
    keys = (SIGNERS.find(each) for each in linker.values(file, callee) if isinstance(each, External))
    return next((key for key in keys if key and key.argument < len(call.arguments)), None)


def _holders(linker: Linker, file: ParsedFile, argument: Node, key: Key) -> list[Code]:
    if key.field is None:
        return [Code(file, argument)]
    return [
        each for each in linker.members(linker.values(file, argument), key.field) if isinstance(each, Code)
    ]


def _fallbacks(linker: Linker, code: Code, depth: int = 8) -> Iterator[Code]:
    file, node = code.file, bare(code.node)
    if isinstance(node, Binary) and node.operator in ("||", "??") and _is_text(linker, file, node.right):
        yield Code(file, node)
    elif (isinstance(node, Binding) and _is_text(linker, file, node.default)) or (
        isinstance(node, Call) and _has_default(linker, file, node)
    ):
        yield code
    elif depth:
        for inner in _sources(linker, file, node):
            yield from _fallbacks(linker, inner, depth - 1)


def _has_default(linker: Linker, file: ParsedFile, call: Call) -> bool:
    """`config.get("KEY", "text")`, or a schema's `.default("text")`."""
    name = called_name(call)
    is_lookup = len(call.arguments) == 2 and _LOOKUP.search(name) is not None
    return (is_lookup or (name == "default" and bool(call.arguments))) and _is_text(
        linker, file, call.arguments[-1]
    )


def _declared_fields(
    linker: Linker, file: ParsedFile, node: Node, field: str, depth: int = 2
) -> Iterator[Code]:
    """The entries of that name in the schema from which a constant is parsed."""
    declared = linker.declarations(file, node) if isinstance(node, Name) and depth else ()
    for home, declare in (each for each in declared if isinstance(each, Code)):
        made = declare.value if isinstance(declare, Declare) else None
        for inner in walk_own(made) if isinstance(made, Call) else ():
            if isinstance(inner, Property) and inner.name == field:
                yield Code(home, inner)
            elif isinstance(inner, Member) and inner.name == "parse":
                yield from _declared_fields(linker, home, inner.owner, field, depth - 1)


def _sources(linker: Linker, file: ParsedFile, node: Node) -> Iterator[Code]:
    """Where the value of an expression is written, one step further back."""
    if isinstance(node, Name | Member):
        known = [each for each in linker.referents(file, node) if isinstance(each, Code)]
        yield from known or (
            _declared_fields(linker, file, node.owner, node.name) if isinstance(node, Member) else ()
        )
    elif isinstance(node, Binding) and isinstance(declare := file.parent(node), Declare) and declare.value:
        found = (
            linker.members(linker.values(file, declare), node.path[0])
            if node.path
            else [Code(file, declare.value)]
        )
        yield from (each for each in found if isinstance(each, Code))
    elif isinstance(node, Property) and node.value:
        yield Code(file, node.value)
    elif isinstance(node, Binary):
        yield Code(file, node.right)
    elif isinstance(node, Call) and called_name(node) in _ENCODERS:
        yield from (Code(file, argument) for argument in node.arguments[:1])
    elif isinstance(node, Call):
        for each in linker.values(file, node.callee):
            if isinstance(each, Code) and isinstance(each.node, Function):
                yield from (Code(each.file, result) for result in each.file.results(each.node))


def _is_text(linker: Linker, file: ParsedFile, node: Node | None) -> bool:
    values = linker.values(file, node)
    literals = [each.node for each in values if isinstance(each, Code) and isinstance(each.node, Literal)]
    return (
        len(literals) == len(values) == 1
        and literals[0].kind is LiteralKind.STRING
        and bool(literals[0].text)
    )
