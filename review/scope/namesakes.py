"""Finds code that is reached by a name alone, where no import or type leads to it.

That is a method of an untyped service, a Fastify decorator, a Passport strategy, or the table behind
Drizzle's `db.query.name`. The name is only compared with itself, never with a list of words.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from crossguard.resolver.body import (
    Assign,
    Call,
    Class,
    Declare,
    Function,
    Literal,
    Member,
    Name,
    Node,
    Property,
    bare,
)
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import HANDED, Code, External, Namespace, Value
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.review.roles import is_left_alone
from crossguard.review.scope.frameworks import DRIZZLE_PACKAGES, LIBRARY_METHODS
from crossguard.review.scope.references import Heat, Reference, Role
from crossguard.review.scope.routes import calls_of, path_of
from crossguard.review.scope.units import dotted

_MOST_MENTIONS = 40
_MOST_NAMESAKES = 3
"""With more, a name says too little about which code is meant."""


class Namesakes:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._workspace = linker.workspace
        self._methods = cache(self._find_methods)

    def registered(self, reference: Reference) -> Sequence[Code]:
        """What a library looks up under the name that this call gives it."""
        callee, call = reference.node, reference.call
        if call is None or not isinstance(callee, Name | Member) or not self._workspace.is_indexed:
            return ()
        if callee.name in ("AuthGuard", "authenticate") and (name := path_of(call)):
            return [strategy for known, strategy in self._strategies if known == name]
        table = (
            callee.owner if isinstance(callee, Member) and callee.name in ("findFirst", "findMany") else None
        )
        if isinstance(table, Member) and isinstance(table.owner, Member) and table.owner.name == "query":
            return list(self._tables(table.name))
        return ()

    def guessed(self, file: ParsedFile, reference: Reference) -> Sequence[Code]:
        """The few methods of this name, for a call on something of which nothing is known."""
        node = reference.node
        is_run = reference.role is Role.WRAPS or (reference.call and reference.heat > Heat.CONSTANT)
        if not is_run or not isinstance(node, Member) or node.name in LIBRARY_METHODS:
            return ()
        owners = self._linker.values(file, node.owner)
        # What a framework hands over has methods of its own, and only its members are the project's.
        is_service = isinstance(node.owner, Member) or reference.role is Role.WRAPS
        if not all(_is_model(each) or (is_service and _is_opaque(each)) for each in owners):
            return ()
        return self._methods(node.name) if self._workspace.is_indexed else ()

    def _find_methods(self, name: str) -> Sequence[Code]:
        paths = self._workspace.mentioning(name)
        if len(paths) > _MOST_MENTIONS:
            return ()
        # A look at the text spares parsing the files that only call it.
        word = re.escape(name).encode()
        defines = re.compile(rb"""%b(?:(?<![.\w$]%b)\s*[(<]|["']\s*,|\s*=[^=])""" % (word, word))
        found = [
            Code(file, node)
            for path in paths
            if not is_left_alone(self._workspace, path)
            if isinstance(source := self._workspace.source(path), Source) and defines.search(source.data)
            if isinstance(file := self._linker.file(path), ParsedFile)
            for node in file.nodes
            if _defines_method(node, name)
        ]
        return found if len(found) <= _MOST_NAMESAKES else ()

    def _tables(self, name: str) -> Iterator[Code]:
        for path in self._schemas:
            if any(each.path == path for each in self._workspace.lookup(path, name).definitions):
                for found in self._linker.members([Namespace(path)], name):
                    if isinstance(found, Code) and (declare := found.file.enclosing(found.node, Declare)):
                        yield Code(found.file, declare)

    @cached_property
    def _schemas(self) -> list[str]:
        return self._importing(DRIZZLE_PACKAGES)

    @cached_property
    def _strategies(self) -> list[tuple[str | None, Code]]:
        found: list[tuple[str | None, Code]] = []
        for path in self._workspace.mentioning("passport"):
            if is_left_alone(self._workspace, path) or not self._defines_strategy(path):
                continue
            if isinstance(file := self._linker.file(path), ParsedFile):
                found += self._strategies_in(file)
        return found

    def _defines_strategy(self, path: str) -> bool:
        source = self._workspace.source(path)
        return isinstance(source, Source) and (
            b"PassportStrategy" in source.data or b"passport.use" in source.data
        )

    def _strategies_in(self, file: ParsedFile) -> Iterator[tuple[str | None, Code]]:
        for node in file.heirs:
            base = node.extends if isinstance(node, Class) else None
            if isinstance(base, Call) and dotted(base) == "PassportStrategy":
                yield self._strategy_name(file, base), Code(file, node)
        for call in calls_of(file, "use"):
            if dotted(call) == "passport.use":
                yield self._strategy_name(file, call), Code(file, call)

    def _strategy_name(self, file: ParsedFile, call: Call) -> str | None:
        """The one that it is given, or else that of its package: `jwt` for passport-jwt."""
        values = [value for each in call.arguments for value in self._linker.values(file, each)]
        given = (
            each.node.text for each in values if isinstance(each, Code) and isinstance(each.node, Literal)
        )
        packages = (each.package.rpartition("-")[2] for each in values if isinstance(each, External))
        return next(given, None) or next(packages, None)

    def _importing(self, packages: Sequence[str]) -> list[str]:
        paths = {path for package in packages for path in self._workspace.package_importers(package)}
        return sorted(path for path in paths if not is_left_alone(self._workspace, path))


def _is_opaque(value: Value) -> bool:
    """A framework hands it over, with whatever the project has put on it."""
    if not isinstance(value, External):
        return False
    return HANDED in value.path or any(
        step.endswith(("Request", "Instance", "Context")) for step in value.path
    )


def _is_model(value: Value) -> bool:
    """Mongoose and Sequelize let a project add methods to the models that they make."""
    return isinstance(value, External) and not {"model", "define"}.isdisjoint(value.path)


def _defines_method(node: Node, name: str) -> bool:
    if type(node) is Property:
        return node.name == name and isinstance(node.value, Function) and node.value.body is not None
    if type(node) is Assign and isinstance(node.target, Member):
        return node.target.name == name and isinstance(node.value, Function)
    if type(node) is Call and isinstance(node.callee, Member) and node.callee.name.startswith("decorate"):
        return path_of(node) == name and isinstance(bare(node.arguments[-1]), Function | Name)
    return False
