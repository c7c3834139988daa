"""The files that a change may bear on. Their scopes and findings then tell which it does.

An edit spreads from declaration to declaration, so a new function in a much-used file reaches nobody.
"""

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping

from crossguard.resolver.body import Call, Declare, Function, Imported, Name, Node, Object, walk
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import SOURCE_SUFFIXES
from crossguard.resolver.workspace import Workspace
from crossguard.review.change.parts import Parts, altered_models, exports_of, statements_of
from crossguard.review.roles import is_unloaded_test
from crossguard.review.scope import frameworks
from crossguard.review.scope.conventions import upstream_files
from crossguard.review.scope.hooks import is_general_hook
from crossguard.review.scope.routes import method_of, registers

_GUARD_DEPTH = 3
"""How many imports may lie between the file that installs a guard and an edit that alters the guard."""

_INSTALLER_DEPTH = 2
"""How far above a function or module that installs guards the app may be that it is applied to."""


def within_reach(workspace: Workspace, edited: Mapping[str, Parts]) -> set[str]:
    """What uses the edited code, at any remove, and the routes behind the guards that it alters.

    `edited` holds each file's parts on the other side of the change: those are the same on both.
    """
    spread = _Spread(Linker(workspace))
    schemas = [path for path in edited if path.endswith(".prisma")]
    for path in edited:
        if path not in schemas and not is_unloaded_test(workspace, path):
            spread.start(path, edited[path])
    spread.run()
    for table in {each for path in schemas for each in altered_models(workspace, path, edited[path])}:
        spread.start_at_queries(table)
    spread.run()
    near = {path for path, depth in spread.depths.items() if depth <= _GUARD_DEPTH}
    behind = [
        path
        for path in (workspace.paths() if near else ())
        if any(not near.isdisjoint(each.paths) for each in upstream_files(path))
    ]
    apps = spread.apps | _closure(workspace, spread.installers, workspace.users, _INSTALLER_DEPTH)
    mounted = _closure(
        workspace, apps, lambda path: (each.resolution.path for each in workspace.imports(path))
    )
    return {*spread.depths, *mounted, *behind}


def dependents(linker: Linker, paths: Collection[str]) -> set[str]:
    """The other files that use something of these, at any remove."""
    spread = _Spread(linker)
    for path in paths:
        spread.start(path, frozenset())
    spread.run()
    return spread.depths.keys() - paths


def wiring(workspace: Workspace) -> dict[str, Hashable]:
    """Where each file's imports lead. An edited config alters that for files that nobody touched."""
    return {
        path: tuple(each.resolution.path for each in workspace.imports(path)) for path in workspace.paths()
    }


class _Spread:
    """Breadth first, so that a file's depth is its least number of imports from an edit."""

    def __init__(self, linker: Linker) -> None:
        self.depths: dict[str, int] = {}
        self.apps: set[str] = set()
        """Files whose routes, or the guards before them, may have been altered."""
        self.installers: set[str] = set()
        """Those of them that may act on another file's app."""
        self._workspace = linker.workspace
        self._linker = linker
        self._altered: set[Node] = set()
        self._exports: deque[tuple[str, str | None, int]] = deque()
        self._seen: set[tuple[str, str | None]] = set()
        self._followed: set[tuple[str, str]] = set()

    def start(self, path: str, unchanged: Parts) -> None:
        self.depths[path] = 0
        if (file := self._file(path)) is None or file.body.hidden:
            self._export(path, None, 0)
        if file is None:
            return
        for name in (name for part, name in exports_of(self._workspace, path) if part not in unchanged):
            self._export(path, name, 0)
        statements = [statement for part, statement in statements_of(file) if part not in unchanged]
        for node in (node for statement in statements for node in walk(statement)):
            if registers(node) or _is_nest_guard(node):
                self._note_app(file, node)
        self._alter(file, statements, 0)

    def start_at_queries(self, table: str) -> None:
        """A schema alters no guard, though a guard may query it."""
        for file in filter(None, map(self._file, self._workspace.mentioning(table))):
            self._alter(file, file.accesses(table), _GUARD_DEPTH + 1)

    def run(self) -> None:
        while self._exports:
            path, name, depth = self._exports.popleft()
            users = [user for user in self._workspace.users(path, name) if (user, path) not in self._followed]
            self._followed.update((user, path) for user in users)
            self._workspace.preload(user for user in users if not is_unloaded_test(self._workspace, user))
            for file in filter(None, map(self._file, users)):
                imports = (node for node in file.nodes if isinstance(node, Imported))
                self._alter(
                    file, [each for each in imports if self._may_come_from(file, each, path)], depth + 1
                )

    def _alter(self, file: ParsedFile, nodes: Iterable[Node], depth: int) -> None:
        """Follows the nodes to the declarations around them, and those to their uses."""
        pending = list(nodes)
        while pending:
            node: Node | None = pending.pop()
            self.depths.setdefault(file.path, depth)
            while node is not None and node not in self._altered:
                self._altered.add(node)
                outer = file.parent(node)
                if isinstance(node, Declare):
                    pending += (use for binding in node.bindings for use in file.uses(binding))
                if outer is file.body.module:
                    self._hand_on(file, node, depth)
                    break
                if outer is not None and depth <= _GUARD_DEPTH and self._installs(file, outer, node):
                    self._note_app(file, outer)
                node = outer

    def _hand_on(self, file: ParsedFile, statement: Node, depth: int) -> None:
        """A statement that is no declaration may alter any export, and in CommonJS the default is all."""
        if not isinstance(statement, Declare) or statement.exported_as == "default":
            self._export(file.path, None, depth)
        elif statement.exported_as is not None:
            own_names = [binding.name for binding in statement.bindings]
            for name in [statement.exported_as] if statement.exported_as else own_names:
                self._export(file.path, name, depth)
        if statement in file.heirs or getattr(statement, "value", None) in file.heirs:
            self._hand_to_supertypes(file, depth)

    def _hand_to_supertypes(self, file: ParsedFile, depth: int) -> None:
        """Whoever holds an interface may be calling this implementation of it."""
        for each in self._workspace.imports(file.path):
            for name, definition in ((n, d) for n, lookup in each.names.items() for d in lookup.definitions):
                is_supertype = file.path in self._workspace.subtypes(definition.path, name)
                if is_supertype and definition.offset is not None and (home := self._file(definition.path)):
                    self._alter(home, [home.node_at(definition.offset)], depth + 1)

    def _export(self, path: str, name: str | None, depth: int) -> None:
        if (path, name) not in self._seen:
            self._seen.add((path, name))
            self._exports.append((path, name, depth))

    def _may_come_from(self, file: ParsedFile, imported: Imported, path: str) -> bool:
        module = self._workspace.resolve(file.path, imported.specifier).path
        if module is None or module == path or not module.endswith(SOURCE_SUFFIXES):
            return module == path
        names = self._workspace.exported_names(module) if imported.name is None else [imported.name]
        lookups = [self._workspace.lookup(module, name) for name in names]
        return any(not lookup.definitions for lookup in lookups) or any(
            each.offset is None or path in (each.path, *each.barrels)
            for lookup in lookups
            for each in lookup.definitions
        )

    def _installs(self, file: ParsedFile, outer: Node, inner: Node) -> bool:
        """Whether `outer` sets `inner` before routes, as `app.use(inner)` does."""
        if isinstance(outer, Object):
            return any(each.value and _is_nest_guard(each.value) for each in outer.properties)
        return _is_nest_guard(outer) or (
            isinstance(outer, Call)
            and inner is not outer.callee
            and method_of(outer) in frameworks.ORDERED_HOOKS | frameworks.UNORDERED_HOOKS
            and is_general_hook(self._linker, file, outer)
        )

    def _note_app(self, file: ParsedFile, installation: Node) -> None:
        self.apps.add(file.path)
        is_route = isinstance(installation, Call) and method_of(installation) in frameworks.ROUTE_METHODS
        if not is_route and (file.enclosing(installation, Function) or not isinstance(installation, Call)):
            self.installers.add(file.path)

    def _file(self, path: str) -> ParsedFile | None:
        is_wanted = self._workspace.is_source(path) and not is_unloaded_test(self._workspace, path)
        file = self._linker.file(path) if is_wanted else None
        return file if isinstance(file, ParsedFile) else None


def _is_nest_guard(node: Node) -> bool:
    if isinstance(node, Call):
        return method_of(node) == "forRoutes"
    return isinstance(node, Name) and node.name in frameworks.NEST_GLOBALS


def _closure(
    workspace: Workspace, start: Collection[str], step: Callable[[str], Iterable[str | None]], depth: int = -1
) -> set[str]:
    found, frontier = set(start), set(start)
    while frontier and depth != 0:
        following = {other for path in frontier for other in step(path) if other} - found
        frontier = {path for path in following if not is_unloaded_test(workspace, path)}
        found |= frontier
        depth -= 1
    return found
