"""Finds a method by its name, where nothing shows what it is called on: `app.models.pages.rename(id)`."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from crossguard.resolver.body import Assign, Class, Declare, Function, Member, Node, Property, children
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.values import bounds
from crossguard.review.values.instances import Instances
from crossguard.review.values.machine import Machine
from crossguard.review.values.modules import Module, Modules
from crossguard.review.values.reads import Asked, Read
from crossguard.review.values.things import UNKNOWN, Closure, Constructor, Site, Value, closures, one

_TELLING = re.compile(r"[a-z]+[A-Z]\w+")
_LAYER = re.compile(r"(service|repository|repo|controller|manager|model|handler|store|dao|helper)s?$")
_TELLING_LENGTH = 9
_OWN = "./"
"""Starts an owner that is a file: a method of `this` is looked for beside its caller first."""
_THIS = frozenset({"this", "self", "that", "me", "_this"})


class Namesakes:
    def __init__(self, machine: Machine, modules: Modules, instances: Instances) -> None:
        self._machine = machine
        self._modules = modules
        self._instances = instances
        self._known: dict[tuple[str, str], tuple[Value, Read]] = {}

    def of(self, owner: str, name: str) -> Value:
        """The workspace's methods that `owner.name` may be, each bound to its object."""
        machine = self._machine
        owner = _OWN + machine.frame.file.path if owner in _THIS else owner
        key = owner, name
        if key not in self._known:
            self._known[key] = (), (read := Read((Asked.NAMESAKES, "", f"{owner} {name}")))
            with machine.isolated(machine.frame.file, read):
                self._known[key] = self._find(owner, name, read), read
        value, read = self._known[key]
        machine.run.read.shared.add(read)
        return value

    def _find(self, owner: str, name: str, read: Read) -> Value:
        workspace = self._modules.workspace
        paths = [path for path in candidates(workspace, owner, name) if not self._modules.is_test(path)]
        read.questions.update((Asked.METHODS, path, name) for path in paths)
        defining = [path for path in paths if may_define(workspace, path, name)]
        if len(defining) > bounds.NAMESAKES:
            return ()
        return tuple(
            atom
            for module in filter(None, map(self._modules.load, defining))
            for function, declare in methods_in(module.file, name)
            for atom in self._bound(module, function, declare, name)
        )

    def _bound(self, module: Module, function: Function, declare: Declare | None, name: str) -> Value:
        machine = self._machine
        method = Closure(machine.state.clock, module.file, function, module)
        method.this = UNKNOWN
        for owner in filter(None, self._owners(module, function, declare)):
            for found in closures(machine.member(owner, name, function)):
                if found.node is function:
                    method.scope, method.home, method.this = found.scope, found.home, owner
                    return one(method)
        return one(method)

    def _owners(self, module: Module, function: Function, declare: Declare | None) -> Iterator[Value]:
        machine = self._machine
        made = self._modules.value(module, declare) if declare else module.commonjs.slots["exports"]
        yield made
        yield from (self._instances.singleton(a.thing) for a in made if type(a.thing) is Constructor)
        for factory in closures(made):
            if factory.node is not function and factory.node.start < function.start < factory.node.end:
                # `(db) => ({ find() {} })`, or `(Pages) => { Pages.find = … }`.
                given = one(machine.new_object(UNKNOWN))
                yield machine.maybe(
                    partial(machine.call, made, UNKNOWN, [given], Site(module.file, function))
                )
                yield given


def candidates(workspace: Workspace, owner: str, name: str) -> list[str]:
    """The files that are named after the owner and hold the name. Else, for a telling name, all that do."""
    if owner.startswith(_OWN):
        path, owner = owner.removeprefix(_OWN), ""
        if path in workspace.mentioning(name) and not _is_telling(name):
            return [path]
    if not name.isidentifier() or not (_stem(owner)[0] or _is_telling(name)):
        return []
    paths = workspace.mentioning(name)
    noun, layer = _stem(owner)
    alike = {path: own[1] for path in paths if (own := _stem(_file_name(path)))[0] == noun and noun}
    named = [path for path, own in alike.items() if own == layer] or list(alike)
    found = named or (list(paths) if _is_telling(name) else [])
    return found if len(found) <= bounds.MENTIONS else []


def may_define(workspace: Workspace, path: str, name: str) -> bool:
    """By its text, which needs no parse."""
    source = workspace.source(path)
    return isinstance(source, Source) and _definition(name).search(source.data) is not None


def methods_in(file: ParsedFile, name: str) -> list[tuple[Function, Declare | None]]:
    """Each with the top-level declaration that holds it."""
    return [
        (function, statement if type(statement) is Declare else None)
        for statement in file.body.module.statements
        if name.encode() in file.source.data[statement.start : statement.end]
        for function in _methods(statement, name, is_top=True)
    ]


def _methods(node: Node, name: str, *, is_top: bool) -> Iterator[Function]:
    value = node.value if isinstance(node, Property | Assign | Declare) else None
    if type(value) is Function and value.body is not None:
        is_assigned = type(node) is Assign and type(node.target) is Member and node.target.name == name
        is_declared = is_top and type(node) is Declare and [b.name for b in node.bindings] == [name]
        if is_assigned or is_declared or (type(node) is Property and node.name == name):
            yield value
    for child in node.members if type(node) is Class else children(node):
        yield from _methods(child, name, is_top=False)


def _is_telling(name: str) -> bool:
    return len(name) >= _TELLING_LENGTH and _TELLING.fullmatch(name) is not None


def _file_name(path: str) -> str:
    folder, _, name = path.rpartition("/")
    stem = name.rpartition(".")[0]
    return folder.rpartition("/")[2] if stem == "index" else stem


@lru_cache(maxsize=8192)
def _stem(name: str) -> tuple[str, str]:
    """`pagesService`, `page.service` and `PageService` are all a page and a service."""
    word = re.sub(r"[^a-z]", "", name.lower())
    layer = _LAYER.search(word)
    noun = word[: layer.start()] if layer else word
    return re.sub(r"ies$", "y", noun).removesuffix("s") if len(noun) > 2 else "", layer[1] if layer else ""


@lru_cache(maxsize=1024)
def _definition(name: str) -> re.Pattern[bytes]:
    word = re.escape(name).encode()
    parameters = rb"\((?:[^()]|\([^()]*\))*+\)"
    assigned = rb"%s\s*[:=]\s*(?:async\s*)?(?:function\b|%s[^=;(]*=>|\w+\s*=>)" % (word, parameters)
    declared = rb"%s(?<![.\w]%s)\s*(?:<[^(]*>)?%s\s*(?::[^;=]*?)?\{" % (word, word, parameters)
    return re.compile(b"%s|%s" % (assigned, declared))
