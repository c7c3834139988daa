"""What the variables of one file are given, as far as a mend must know before it moves an expression."""

import re
from collections.abc import Iterator

from crossguard.resolver.body import (
    Assign,
    Binary,
    Binding,
    Call,
    Cast,
    Conditional,
    Declare,
    Function,
    Loop,
    Member,
    Name,
    Node,
    Unary,
    bare,
    called_name,
    walk,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.fixes.patch import NoFix

_LOGGING = frozenset({"log", "info", "debug", "trace", "warn", "error"})
_CHOICES = ("||", "??", "&&")


def uncast(node: Node) -> Node:
    return uncast(node.value) if isinstance(node, Cast) else node


def declaration_of(file: ParsedFile, node: Node) -> tuple[Binding, Declare] | None:
    """Of a variable that is declared by itself, not taken out of something."""
    binding = file.binding(node) if isinstance(node, Name) else None
    declare = file.parent(binding) if binding else None
    return (binding, declare) if binding and not binding.path and isinstance(declare, Declare) else None


def fixed_value(file: ParsedFile, node: Node) -> Node:
    """The value of a variable that is given only one; else the expression itself."""
    found = declaration_of(file, node := uncast(node))
    if found is None or found[1].value is None or file.assignments(found[0]):
        return node
    return uncast(found[1].value)


def alternatives(file: ParsedFile, node: Node) -> list[Node]:
    """What an expression may be, through choices and variables."""
    found, pending, seen = [], [node], set()
    while pending:
        if (current := bare(pending.pop())) in seen:
            continue
        seen.add(current)
        if isinstance(current, Conditional):
            pending += [current.then, current.otherwise]
        elif isinstance(current, Binary) and current.operator in _CHOICES:
            pending += [current.left, current.right]
        else:
            found.append(current)
            pending += _given(file, current)
    return found


def ingredients(file: ParsedFile, node: Node) -> list[Node]:
    """All that an expression holds, and all that its variables are made of."""
    found: dict[Node, None] = {}
    pending = [node]
    while pending:
        for inner in walk(pending.pop()):
            if inner not in found:
                found[inner] = None
                pending += [value for value in _given(file, inner) if not isinstance(value, Function)]
    return list(found)


def binding_at(file: ParsedFile, name: str, place: Node) -> Binding | None:
    """What `name` would refer to, if it were written at `place`."""
    scopes = [place, *file.ancestors(place)]
    visible = [
        (scopes.index(scope), node)
        for node in file.nodes
        if isinstance(node, Binding) and node.name == name and (scope := _scope_of(file, node)) in scopes
    ]
    return min(visible, key=lambda pair: pair[0])[1] if visible else None


def fresh_name(file: ParsedFile, wanted: str) -> str:
    taken = {node.name for node in file.nodes if isinstance(node, Name | Binding)}
    return next(name for name in numbered(wanted) if name not in taken)


def numbered(name: str) -> Iterator[str]:
    yield name
    number = 1
    while True:
        number += 1
        yield f"{name}{number}"


def other_uses(file: ParsedFile, binding: Binding, own: Node) -> list[Name]:
    """Those that do more than assign to it or log it."""
    return [
        use
        for use in file.uses(binding)
        if use is not own
        and not (isinstance(user := file.parent(use), Assign) and user.target is use)
        and not is_logged(file, use)
    ]


def is_logged(file: ParsedFile, use: Node) -> bool:
    call = file.enclosing(use, Call)
    return call is not None and isinstance(call.callee, Member) and called_name(call) in _LOGGING


def require_movable(file: ParsedFile, node: Node, place: Node) -> None:
    """The expression is to be worked out at `place` instead, and must come to the same there."""
    if place.start <= node.start < place.end:
        return
    for inner in walk(node):
        is_effect = isinstance(inner, Unary) and inner.operator in ("++", "--", "await", "yield")
        if is_effect or isinstance(inner, Assign):
            raise NoFix(f"`{shown(file, node)}` has an effect, and would be worked out later")
        if isinstance(inner, Name) and not _means_the_same(file, inner, node, place):
            raise NoFix(f"`{inner.name}` may be something else where the value would be passed")


def shown(file: ParsedFile, node: Node) -> str:
    """For a message, which must hold no string of the file: one may be a secret."""
    text = " ".join(file.text(node).split())
    return re.sub(r"""(?s)["'`].*""", "…", text[:60])


def _means_the_same(file: ParsedFile, name: Name, expression: Node, place: Node) -> bool:
    binding = file.binding(name)
    if binding and expression.start <= binding.start < expression.end:
        return True
    if name.name in ("this", "arguments"):
        return _receiver(file, name) is _receiver(file, place)
    if binding is not binding_at(file, name.name, place):
        return False
    is_deferred = file.enclosing(name, Function) is not file.enclosing(place, Function) or (
        file.enclosing(name, Loop) is not file.enclosing(place, Loop)
    )
    end = len(file.source.data) if is_deferred else place.end
    uses = file.uses(binding) if binding else ()
    return not any(expression.end <= use.start < end and _is_written(file, use) for use in uses)


def _receiver(file: ParsedFile, node: Node) -> Node | None:
    return next((o for o in file.ancestors(node) if isinstance(o, Function) and not o.is_arrow), None)


def _is_written(file: ParsedFile, use: Node) -> bool:
    user = file.parent(use)
    if isinstance(user, Member):
        return _is_written(file, user)
    is_stepped = isinstance(user, Unary) and user.operator in ("++", "--", "delete")
    return is_stepped or (isinstance(user, Assign) and user.target is use)


def _given(file: ParsedFile, node: Node) -> list[Node]:
    if not isinstance(node, Name) or (binding := file.binding(node)) is None:
        return []
    declared = declaration_of(file, node)
    values = [declared[1].value if declared else None, binding.default]
    return [*filter(None, values), *(assign.value for assign in file.assignments(binding))]


def _scope_of(file: ParsedFile, binding: Binding) -> Node | None:
    declaration = file.parent(binding)
    if declaration and file.source.data.startswith(b"var ", declaration.start):
        return file.enclosing(declaration, Function) or file.body.module
    return file.parent(declaration) if declaration else None
