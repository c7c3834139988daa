"""Finds code by its name alone, where no import or type leads to it. A name is only compared with itself."""

import posixpath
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
    Node,
    Object,
    Property,
    called_name,
)
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import HANDED, Code, External
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.review.roles import is_left_alone
from crossguard.review.scope.references import import_behind
from crossguard.review.scope.units import Unit, Units

_MOST_MENTIONS = 60
_MOST_KEY_MENTIONS = 400
_KEY = re.compile(r"[A-Za-z]\w+(?:[.:-]\w+)+")
_MOST_NAMESAKES = 3
"""With more, a name says too little about which code is meant."""
_BUILT_IN = frozenset(
    {
        *("map", "flatMap", "filter", "forEach", "reduce", "some", "every", "find"),
        *("findIndex", "sort", "then", "catch", "finally", "push", "join", "slice"),
        *("split", "includes", "indexOf", "concat", "trim", "startsWith", "endsWith", "replace"),
        *("replaceAll", "toString", "get", "set", "has", "add", "delete", "test"),
        *("match", "json", "send", "end", "status", "header", "setHeader", "redirect"),
        *("write", "on", "emit", "call", "apply", "bind"),
    }
)
"""Methods of arrays, strings, promises and responses."""


class Namesakes:
    def __init__(self, linker: Linker, units: Units) -> None:
        self._linker = linker
        self._workspace = linker.workspace
        self._units = units
        self.declared = cache(self._declared)

    def likely(self, name: str) -> Sequence[Unit]:
        """The few methods of this name."""
        if name in _BUILT_IN or not self._workspace.is_indexed:
            return ()
        if len(self._workspace.mentioning(name)) > _MOST_MENTIONS:
            return ()
        found = [unit for unit in self.declared(name) if _is_method(unit.node)]
        return found if len(found) <= _MOST_NAMESAKES else ()

    def added_to(self, module: str, name: str) -> list[Unit]:
        """`Books.find = ...` in a module that exports `Books`, or in a file beside it that it hands it to."""
        folder = posixpath.dirname(module)
        beside = (use.resolution.path for use in self._workspace.imports(module))
        paths = [module, *(path for path in beside if path and posixpath.dirname(path) == folder)]
        mentions = set(self._workspace.mentioning(name) if self._workspace.is_indexed else [module])
        for path in paths:
            if path in mentions and isinstance(file := self._linker.file(path), ParsedFile):
                parents = filter(None, map(file.parent, file.accesses(name)))
                if found := [self._units.at(file, node) for node in parents if _declares(file, node, name)]:
                    return found
        return []

    def registered(self, file: ParsedFile, node: Node) -> list[Unit]:
        """For `run("loan.end")`: `on("loan.end", f)` and `{ id: "loan.end", run() {} }` elsewhere."""
        if not (isinstance(node, Literal) and _KEY.fullmatch(node.text) and self._workspace.is_indexed):
            return []
        if not isinstance(file.parent(node), Call | Property):
            return []
        rarest = min(re.findall(r"\w+", node.text), key=lambda word: len(self._workspace.mentioning(word)))
        if len(self._workspace.mentioning(rarest)) > _MOST_KEY_MENTIONS:
            return []
        others = self._files(rarest, re.compile(rb"""["']%b["']""" % re.escape(node.text).encode()))
        found = [
            [self._units.at(other, handler) for handler in handlers]
            for other in (others if len(others) <= 2 * _MOST_NAMESAKES else ())
            for key in other.nodes
            if other.path != file.path and type(key) is Literal and key.text == node.text
            if (handlers := _handlers(other, key))
        ]
        return [unit for units in found for unit in units] if len(found) <= _MOST_NAMESAKES else []

    def strategies(self, call: Call) -> Iterator[Unit]:
        """What Passport runs for `AuthGuard("jwt")` or `passport.authenticate("jwt")`."""
        if called_name(call) in ("AuthGuard", "authenticate") and self._workspace.is_indexed:
            yield from (unit for name, unit in self._strategies if name and name == _first_text(call))

    @cached_property
    def _strategies(self) -> list[tuple[str | None, Unit]]:
        found = []
        for file in self._files("passport", re.compile(rb"PassportStrategy|passport\.use")):
            for node in file.nodes:
                call = node.extends if isinstance(node, Class) else node
                if isinstance(call, Call) and file.text(call.callee) in ("PassportStrategy", "passport.use"):
                    holders = node.members if isinstance(node, Class) else [call]
                    name = self._strategy_name(file, call)
                    found += [(name, self._units.at(file, holder)) for holder in holders]
        return found

    def _strategy_name(self, file: ParsedFile, call: Call) -> str | None:
        """The one that it is given, or else that of its package: `jwt` for passport-jwt."""
        values = [value for argument in call.arguments for value in self._linker.values(file, argument)]
        given = (
            code.node.text for code in values if isinstance(code, Code) and isinstance(code.node, Literal)
        )
        packages = (value.package.rpartition("-")[2] for value in values if isinstance(value, External))
        return next(given, None) or next(packages, None)

    @staticmethod
    def may_be_extended(value: External) -> bool:
        """A project adds its own members to what a framework hands over, and to the models of an ORM."""
        is_context = any(step.endswith(("Request", "Instance", "Context")) for step in value.path)
        return is_context or not {HANDED, "model", "define"}.isdisjoint(value.path)

    def _declared(self, name: str) -> Sequence[Unit]:
        """The methods and top-level declarations of this name."""
        word = re.escape(name).encode()
        defines = rb"""%b(?:(?<![.\w$]%b)\s*(?:[(<{:]|extends|implements)|["']\s*,|\s*=[^=])""" % (word, word)
        files = self._files(name, re.compile(defines))
        return [
            self._units.at(file, node) for file in files for node in file.nodes if _declares(file, node, name)
        ]

    def _files(self, word: str, pattern: re.Pattern[bytes]) -> list[ParsedFile]:
        """A look at the text spares parsing the files that only use the word."""
        workspace = self._workspace
        paths = [
            path
            for path in workspace.mentioning(word)
            if isinstance(source := workspace.source(path), Source) and pattern.search(source.data)
            if not is_left_alone(workspace, path)
        ]
        return [
            file for path in paths[:_MOST_MENTIONS] if isinstance(file := self._linker.file(path), ParsedFile)
        ]


def _declares(file: ParsedFile, node: Node, name: str) -> bool:
    if type(node) is Property:
        return node.name == name and _is_method(node)
    if type(node) is Assign and isinstance(node.target, Member):
        return node.target.name == name and _is_method(node)
    if type(node) is Call:
        return _is_method(node) and _first_text(node) == name
    if type(node) is not Declare or not any(binding.name == name for binding in node.bindings):
        return False
    is_local = file.parent(node) is not file.body.module and not isinstance(node.value, Function)
    return not is_local and not import_behind(node)


def _handlers(file: ParsedFile, key: Literal) -> list[Node]:
    """The code that is registered together with the key."""
    user = file.parent(key)
    if isinstance(user, Call):
        return [user] if user.arguments[:1] == [key] and isinstance(user.arguments[-1], Function) else []
    owner = file.parent(user) if isinstance(user, Property) else None
    return list(filter(_is_method, owner.properties)) if isinstance(owner, Object) else []


def _first_text(call: Call) -> str | None:
    return call.arguments[0].text if call.arguments and isinstance(call.arguments[0], Literal) else None


def _is_method(node: Node) -> bool:
    """Fastify's `decorate("name", f)` makes one too."""
    if isinstance(node, Call):
        return called_name(node).startswith("decorate") and len(node.arguments) > 1
    value = node.value if isinstance(node, Property | Assign) else None
    return isinstance(value, Function) and value.body is not None
