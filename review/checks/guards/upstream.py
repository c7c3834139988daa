"""Gathers the code that runs before a handler: its own middleware, its router's, and that of each mount."""

import re
from collections.abc import Iterator
from functools import cached_property

from crossguard.resolver.body import (
    Call,
    Class,
    Declare,
    Function,
    Literal,
    Member,
    Name,
    Node,
    Property,
    walk,
    walk_own,
)
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.entries import Entry
from crossguard.review.scope.hooks import hooks_before, host_of
from crossguard.review.scope.routes import is_registration

_DEEPEST = 4
"""How many mounts are followed up, and how many names are followed down from each."""
_WIDEST = 64


class Upstream:
    """Reads nothing until it is asked."""

    def __init__(self, linker: Linker, file: ParsedFile, entry: Entry) -> None:
        self._linker = linker
        self._file = file
        self._node = entry.node

    @cached_property
    def names(self) -> list[str]:
        """Those by which the middleware is attached, and the segments of the route's path."""
        nodes = [each for _, node in self._wrappers for each in walk_own(node)]
        segments = [part for each in nodes if isinstance(each, Literal) for part in each.text.split("/")]
        return [*(each.name for each in nodes if isinstance(each, Name | Member)), *segments]

    def mentions(self, word: str) -> bool:
        return re.search(rf"\b{re.escape(word)}\b", self._text) is not None

    @cached_property
    def _wrappers(self) -> list[Code]:
        wrappers = list(_own_wrappers(self._file, self._node))
        if isinstance(self._node, Call) and is_registration(self._node):
            wrappers += self._hooks(self._file, self._node, _DEEPEST)
        return wrappers

    @cached_property
    def _text(self) -> str:
        """That of the functions which the middleware leads to."""
        seen = dict.fromkeys(frontier := self._wrappers)
        for _ in range(_DEEPEST):
            declared = dict.fromkeys(each for code in frontier for each in self._declarations(code))
            frontier = [each for each in declared if each not in seen][:_WIDEST]
            seen.update(dict.fromkeys(frontier))
        functions = (Code(file, each) for file, node in seen for each in walk(node) if type(each) is Function)
        return "\n".join(file.text(node) for file, node in functions)

    def _declarations(self, code: Code) -> Iterator[Code]:
        for name in walk(code.node):
            if isinstance(name, Name):
                found = self._linker.declarations(code.file, name)
                yield from (each for each in found if isinstance(each, Code) and not _is_router(each))

    def _hooks(self, file: ParsedFile, mount: Call, depth: int) -> Iterator[Code]:
        host = host_of(mount)
        for home, hook in hooks_before(self._linker, file, mount, host):
            yield from (Code(home, each) for each in (hook.arguments if isinstance(hook, Call) else ()))
        for home, outer, router in self._mounts(file, host) if depth else ():
            yield from (Code(home, each) for each in outer.arguments if each.end <= router.start)
            yield from self._hooks(home, outer, depth - 1)

    def _mounts(self, file: ParsedFile, host: Node) -> Iterator[tuple[ParsedFile, Call, Node]]:
        """The registrations that are given this router."""
        routers = set(self._linker.declarations(file, host)) if isinstance(host, Name) else set()
        users = map(self._linker.file, self._linker.workspace.users(file.path)[:_WIDEST])
        for home in (file, *(each for each in users if isinstance(each, ParsedFile))) if routers else ():
            for call in (node for node in home.nodes if type(node) is Call and is_registration(node)):
                for argument in call.arguments:
                    if any(each in routers for each in self._named_by(home, argument)):
                        yield home, call, argument

    def _named_by(self, file: ParsedFile, node: Node) -> Iterator[Code]:
        """Sees through `router.routes()` and `export default router`."""
        node = host_of(node) if isinstance(node, Call) else node
        for each in self._linker.declarations(file, node) if isinstance(node, Name) else ():
            if isinstance(each, Code):
                yield each
                if isinstance(each.node, Declare) and isinstance(alias := each.node.value, Name):
                    found = self._linker.declarations(each.file, alias)
                    yield from (inner for inner in found if isinstance(inner, Code))


def _own_wrappers(file: ParsedFile, node: Node) -> Iterator[Code]:
    """A procedure's chain, a route's middleware, decorators or wrappers."""
    if isinstance(node, Property):
        owner = file.parent(node)
        decorators = [*node.decorators, *(owner.decorators if isinstance(owner, Class) else ())]
        yield from (Code(file, each) for each in decorators)
    elif isinstance(call := node.value if isinstance(node, Declare) else node, Call):
        yield from (Code(file, each) for each in (call.callee, *call.arguments[:-1]))


def _is_router(code: Code) -> bool:
    """Its declaration may hold the handlers themselves, which do not run before one another."""
    value = code.node.value if isinstance(code.node, Declare) else None
    return isinstance(value, Call) and is_registration(value)
