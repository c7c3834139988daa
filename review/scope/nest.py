"""Finds what NestJS runs before a controller: module middleware, global guards and the app's own hooks."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from crossguard.resolver.body import Array, Call, Class, Literal, Name, Node, Object
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.roles import is_left_alone
from crossguard.review.scope.frameworks import NEST_APP_HOOKS, NEST_CONTROLLERS, NEST_GLOBALS
from crossguard.review.scope.routes import calls_of, path_of, paths_can_meet
from crossguard.review.scope.units import dotted


class Nest:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker

    def before(self, file: ParsedFile, owner: Class) -> Iterator[tuple[Code, str]]:
        """Nothing, unless the class is a controller."""
        marks = [
            each for each in owner.decorators if isinstance(each, Call) and dotted(each) in NEST_CONTROLLERS
        ]
        if not marks or not self._linker.workspace.is_indexed:
            return
        for binding in self._bindings:
            routes = self._routes(binding)
            paths = [each.node.text for each in routes if isinstance(each.node, Literal)]
            is_matched = any(paths_can_meet(path, path_of(marks[0])) for path in paths)
            if Code(file, owner) in routes or (is_matched and _nearest([binding], file.path)):
                yield binding, "the module's middleware for the controller"
        yield from ((each, "a global provider") for each in _nearest(self._providers, file.path))
        yield from ((each, "a hook of the whole app") for each in _nearest(self._app_hooks, file.path))

    def _routes(self, binding: Code) -> list[Code]:
        """The controllers and paths in `forRoutes(...)`, through any lists and objects that hold them."""
        file, call = binding
        arguments = call.arguments if isinstance(call, Call) else []
        pending = [Code(file, getattr(each, "operand", each)) for each in arguments]
        found: list[Code] = []
        for holder in pending:
            for value in self._linker.values(*holder):
                if isinstance(value, Code) and value not in found:
                    found.append(value)
                    pending += (Code(value.file, inner) for inner in _contents(value.node))
        return found

    @cached_property
    def _bindings(self) -> list[Code]:
        return [
            Code(file, call)
            for file in self._files(self._linker.workspace.mentioning("forRoutes"))
            for call in calls_of(file, "forRoutes")
        ]

    @cached_property
    def _providers(self) -> list[Code]:
        return [
            Code(file, provider)
            for file in self._importing(NEST_GLOBALS)
            for node in file.nodes
            if isinstance(node, Name) and node.name in NEST_GLOBALS
            if (provider := file.enclosing(node, Object))
        ]

    @cached_property
    def _app_hooks(self) -> list[Code]:
        return [
            Code(file, call)
            for file in self._importing(frozenset({"NestFactory"}))
            for method in sorted(NEST_APP_HOOKS)
            for call in calls_of(file, method)
        ]

    def _importing(self, names: frozenset[str]) -> list[ParsedFile]:
        workspace = self._linker.workspace
        return self._files(
            [
                path
                for path in workspace.package_importers("@nestjs/core")
                if any(not names.isdisjoint(each.names) for each in workspace.imports(path))
            ]
        )

    def _files(self, paths: Sequence[str]) -> list[ParsedFile]:
        files = (self._linker.file(path) for path in paths if not is_left_alone(self._linker.workspace, path))
        return [file for file in files if isinstance(file, ParsedFile)]


def _nearest(found: Sequence[Code], path: str) -> list[Code]:
    """In a repository of several apps, those in the same `src` folder as the controller, if it has one."""
    folder, marker, _ = f"/{path}".partition("/src/")
    return [each for each in found if not marker or f"/{each.file.path}".startswith(folder + marker)]


def _contents(node: Node) -> list[Node]:
    if isinstance(node, Array):
        return [getattr(item, "operand", item) for item in node.items]
    return [each for each in node.properties if each.name == "path"] if isinstance(node, Object) else []
