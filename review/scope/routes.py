"""Recognises the calls that register routes and middleware, and tells which paths can meet."""

from collections.abc import Iterator
from typing import TypeGuard

from crossguard.resolver.body import Call, Function, Literal, LiteralKind, Member, Node, Template, bare
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope.frameworks import (
    BUILT_IN_METHODS,
    MOUNT_METHODS,
    ORDERED_HOOKS,
    ROUTE_METHODS,
    UNORDERED_HOOKS,
)

_AMBIGUOUS = frozenset({"resolve", "param", "group"})
"""These are as often `path.resolve`, `request.param` or `console.group`."""


def method_of(call: Call) -> str | None:
    return call.callee.name if isinstance(call.callee, Member) else None


def calls_of(file: ParsedFile, method: str) -> Iterator[Call]:
    for access in file.accesses(method):
        if isinstance(call := file.parent(access), Call) and call.callee is access:
            yield call


def is_registration(call: Call) -> bool:
    """It attaches routes, handlers, middleware or hooks to its receiver."""
    method = method_of(call)
    if not call.arguments or method is None:
        return False
    if method in ROUTE_METHODS or method in _AMBIGUOUS:
        has_path = (path_of(call) or "").startswith(("/", "*"))
        return (has_path and len(call.arguments) > 1) or takes_handler(call)
    return method in MOUNT_METHODS or method in ORDERED_HOOKS or method in UNORDERED_HOOKS


def registers(node: Node) -> TypeGuard[Call]:
    return isinstance(node, Call) and is_registration(node)


def serves_path(call: Call) -> bool:
    """A registration that names a URL path, which a `use` or `get` of anything but a router does not."""
    return (path_of(call) or "").startswith("/")


def takes_handler(call: Call) -> bool:
    """It is given a function, and is no method of an array or promise."""
    return method_of(call) not in BUILT_IN_METHODS and any(
        type(bare(argument)) is Function for argument in call.arguments
    )


def path_of(call: Call) -> str | None:
    """The fixed start of the URL path that a registration names."""
    first: Node | None = call.arguments[0] if call.arguments else None
    if isinstance(first, Template) and first.parts:
        first = first.parts[0]
    return first.text if isinstance(first, Literal) and first.kind is LiteralKind.STRING else None


def paths_can_meet(one: str | None, other: str | None) -> bool:
    """False only if the two prefixes differ in a segment that is fixed in both."""
    for left, right in zip(_segments(one), _segments(other), strict=False):
        if "*" in left or "*" in right:
            return True
        if left != right and _is_fixed(left) and _is_fixed(right):
            return False
    return True


def _segments(path: str | None) -> list[str]:
    return [segment for segment in (path or "").split("/") if segment]


def _is_fixed(segment: str) -> bool:
    return not any(mark in segment for mark in ":([{")
