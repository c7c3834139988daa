"""Modules, run only as far as they are needed: their statements when loaded, each declaration when read."""

import re
from collections.abc import Callable

from crossguard.resolver.body import Binding, Declare, DeclareKind, Function, Imported, Node, Type
from crossguard.resolver.imports import Definition, ImportStatus, Resolution
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import DECLARATION_SUFFIXES
from crossguard.resolver.workspace import Workspace
from crossguard.review.values.machine import Machine
from crossguard.review.values.reads import Asked, Read
from crossguard.review.values.things import (
    UNDEFINED,
    UNKNOWN,
    Gap,
    Namespace,
    Obj,
    Opaque,
    Scope,
    Value,
    objects,
    one,
    slot,
)
from crossguard.review.values.trees import Trees

_PACKAGE = re.compile(r"@?[a-z0-9]")
AutoImports = Callable[[str, str], tuple[str, str] | None]
"""From a file and a name that it does not declare, to the path or package that supplies it, and its name."""


class Module(Scope):
    """The scope of a file's top level. A slot is filled when its name is first read."""

    __slots__ = ("commonjs", "declared", "file", "read", "reads", "types", "values")

    def __init__(self, file: ParsedFile) -> None:
        super().__init__(0, None)
        self.file = file
        self.declared: dict[str, Declare] = {}
        self.types: dict[str, Declare] = {}
        self.values: dict[Declare, Value] = {}
        self.read = Read((Asked.STATEMENTS, file.path, ""))
        self.reads: dict[object, Read] = {}
        self.commonjs = Obj(0)
        self.commonjs.slots["exports"] = one(Obj(0))
        self.list_declarations()

    def list_declarations(self) -> None:
        self.declared.clear()
        self.types.clear()
        for node in self.file.body.module.statements:
            if type(node) is Declare:
                table = self.types if node.kind is DeclareKind.TYPE else self.declared
                for binding in node.bindings:
                    if node.kind is not DeclareKind.NAMESPACE or binding.name not in table:
                        table[binding.name] = node


def gap(symbol: str) -> Value:
    return one(Opaque("", (symbol,), Gap(symbol)))


class Modules:
    def __init__(
        self,
        machine: Machine,
        workspace: Workspace,
        auto_imports: AutoImports,
        is_test: Callable[[str], bool],
    ) -> None:
        self.is_test = is_test
        self.workspace = workspace
        self.trees = Trees(workspace)
        self.loaded: dict[str, Module | None] = {}
        self._machine = machine
        self._auto_imports = auto_imports

    def load(self, path: str) -> Module | None:
        if path not in self.loaded:
            file = self.trees.get(path)
            module = self.loaded[path] = Module(file) if file else None
            if module:
                self._start(module)
        if module := self.loaded[path]:
            self._machine.run.read.shared.add(module.read)
        else:
            self._machine.run.read.questions.add((Asked.STATEMENTS, path, ""))
        return module

    def name(self, module: Module, name: str) -> Value | None:
        """A name at the top level; None for a global."""
        read = module.reads.get(name)
        if read is None:
            read = module.reads[name] = Read((Asked.NAME, module.file.path, name))
            if name not in module.slots:
                self._declare(module, name, read)
        self._machine.run.read.shared.add(read)
        return module.slots.get(name)

    def value(self, module: Module, declare: Declare) -> Value:
        """What a top-level declaration is given, before any destructuring."""
        machine = self._machine
        read = module.reads.get(declare)
        if read is None:
            name = declare.bindings[0].name if declare.bindings else f"export {declare.exported_as}"
            read = module.reads[declare] = Read((Asked.NAME, module.file.path, name))
            module.values[declare] = UNKNOWN
            with machine.isolated(module.file, read):
                module.values[declare] = self._initial(module, declare)
        machine.run.read.shared.add(read)
        return module.values[declare]

    def imported(self, file: ParsedFile, node: Imported) -> Value:
        self._machine.run.read.questions.add((Asked.IMPORT, file.path, node.specifier))
        resolution = self.workspace.resolve(file.path, node.specifier)
        if resolution.status is not ImportStatus.SOURCE or resolution.path is None:
            return self._outside(node.specifier, node.name, resolution, node)
        return (
            self.whole(resolution.path)
            if node.name is None
            else self.exported(resolution.path, node.name, node)
        )

    def whole(self, path: str) -> Value:
        """What `require` gives."""
        self._machine.run.read.questions.add((Asked.EXPORTS, path, "?"))
        if not self._is_commonjs(path):
            return one(Namespace(path))
        module = self.load(path)
        return module.commonjs.slots["exports"] if module else gap(path)

    def exported(self, path: str, name: str, node: Node) -> Value:
        machine = self._machine
        machine.run.read.questions.add((Asked.EXPORT, path, name))
        if stand_in := machine.domain.stand_ins(path).get(name):
            return stand_in
        if self._is_commonjs(path):
            whole = self.whole(path)
            return slot(whole, name) or (whole if name == "default" else machine.member(whole, name, node))
        lookup = self.workspace.lookup(path, name)
        if lookup.definitions:
            return self._defined(lookup.definitions[0], name, node)
        for departure in lookup.departures:
            return self._outside(departure.specifier, departure.name, departure.resolution, node)
        return one(Namespace(path)) if name == "default" and not self.workspace.obstacle(path) else gap(name)

    def exported_names(self, path: str) -> list[str]:
        self._machine.run.read.questions.add((Asked.EXPORTS, path, ""))
        return list(self.workspace.exported_names(path))

    def declaration(self, definition: Definition) -> tuple[Module, Declare, Binding | None] | None:
        module, offset = self.load(definition.path), definition.offset
        if module is None or offset is None:
            return None
        around = [
            node
            for node in module.file.body.module.statements
            if type(node) is Declare and node.start <= offset < node.end
        ]
        for declare in around:
            if binding := next((b for b in declare.bindings if b.start <= offset < b.end), None):
                return module, declare, binding
        return (module, around[0], next(iter(around[0].bindings), None)) if around else None

    def _is_commonjs(self, path: str) -> bool:
        """`const api = module.exports; api.find = …` shows no export until it is run."""
        if self.workspace.is_commonjs(path):
            return True
        is_script = path.endswith((".js", ".cjs")) and self.workspace.obstacle(path) is None
        return is_script and not self.exported_names(path)

    def _defined(self, definition: Definition, name: str, node: Node) -> Value:
        if definition.offset is None:
            return self.whole(definition.path)
        if self.workspace.is_commonjs(definition.path):
            return self.exported(definition.path, name, node)
        if (found := self.declaration(definition)) is None:
            return gap(name)
        module, declare, binding = found
        return (self.name(module, binding.name) or UNKNOWN) if binding else self.value(module, declare)

    def _outside(self, specifier: str, name: str | None, resolution: Resolution, node: Node) -> Value:
        # A package that nothing declares, as in a file outside any project, is most likely that package.
        if resolution.status is ImportStatus.ASSET:
            return UNKNOWN
        whole = self._machine.domain.package(specifier.removeprefix("node:"))
        is_listed = isinstance(whole[0].thing, Opaque) and bool(whole[0].thing.type)
        if resolution.status is ImportStatus.UNRESOLVED and not (is_listed or _PACKAGE.match(specifier)):
            return gap(specifier if name in (None, "default") else str(name))
        return whole if name is None or name == "default" else self._machine.member(whole, name, node)

    def _start(self, module: Module) -> None:
        statements = module.file.body.module.statements
        with self._machine.isolated(module.file, module.read):
            for cell in (module, module.commonjs, *objects(module.commonjs.slots["exports"])):
                cell.born = self._machine.state.clock
            self._machine.state.mark()
            for node in statements:
                if type(node) is not Declare:
                    self._machine.execute([node], module)
                    self._machine.state.is_alive = True
                elif node.exported_as == "default" and self.workspace.is_commonjs(module.file.path):
                    module.commonjs.slots["exports"] = self.value(module, node)
            stand_ins = self._machine.domain.stand_ins(module.file.path)
            for exports in objects(module.commonjs.slots["exports"]):
                exports.slots.update(stand_ins)
            if "default" in stand_ins:
                module.commonjs.slots["exports"] = stand_ins["default"]

    def _declare(self, module: Module, name: str, read: Read) -> None:
        machine = self._machine
        if stand_in := machine.domain.stand_ins(module.file.path).get(name):
            module.slots[name] = stand_in
        elif (declare := module.declared.get(name)) is not None:
            module.slots[name] = UNKNOWN
            with machine.isolated(module.file, read):
                own = Scope(machine.state.clock, module)
                machine.bind(declare, self.value(module, declare), own)
                module.slots[name] = own.slots[name]
        elif name in ("module", "exports"):
            module.slots[name] = (
                one(module.commonjs) if name == "module" else module.commonjs.slots["exports"]
            )
        elif supplier := self._supplier(module.file.path, name, read):
            origin, exported = supplier
            node = module.file.body.module
            with machine.isolated(module.file, read):
                module.slots[name] = (
                    self.exported(origin, exported, node)
                    if "." in origin
                    else machine.member(machine.domain.package(origin), exported, node)
                )

    def _supplier(self, path: str, name: str, read: Read) -> tuple[str, str] | None:
        read.questions.add((Asked.AUTO_IMPORT, path, name))
        return self._auto_imports(path, name)

    def _initial(self, module: Module, declare: Declare) -> Value:
        machine, node = self._machine, declare.value
        if stand_in := machine.domain.stand_ins(module.file.path).get(declare.exported_as or ""):
            return stand_in
        is_signature = type(node) is Function and node.body is None
        if is_signature or (module.file.path.endswith(DECLARATION_SUFFIXES) and type(node) is not Imported):
            return gap(declare.bindings[0].name if declare.bindings else module.file.path)
        value = UNDEFINED if node is None or type(node) is Type else machine.evaluate(node, module)
        for held in objects(value):
            held.is_open = held.is_open or not held.slots
        is_variable = declare.kind is DeclareKind.VARIABLE and is_assigned(module.file, declare)
        if is_variable or node is None or value == UNKNOWN:
            # `let ready = false` is whatever some other function has made of it since.
            typed = machine.instance(declare.type, module.file, module) if declare.type else ()
            return machine.state.union([value, typed or UNKNOWN])
        return value


def is_assigned(file: ParsedFile, declare: Declare) -> bool:
    names = b"|".join(re.escape(binding.name.encode()) for binding in declare.bindings)
    assignment = re.compile(rb"(?<![\w$.])(?:%s)\s*(?:[-+|&?]{0,2}=(?![=>])|\+\+|--)" % names)
    data = file.source.data
    return bool(assignment.search(data, declare.end) or assignment.search(data, 0, declare.start))
