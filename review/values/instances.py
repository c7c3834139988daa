"""From a declared type to a value: for injected services, and whatever else no caller was seen to pass."""

from crossguard.resolver.body import (
    Call,
    Cast,
    Class,
    Declare,
    DeclareKind,
    Function,
    Imported,
    Member,
    Name,
    Node,
    Type,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.values import bounds
from crossguard.review.values.machine import Machine
from crossguard.review.values.modules import Module, Modules
from crossguard.review.values.reads import Asked, Read
from crossguard.review.values.things import (
    UNKNOWN,
    Atom,
    Constructor,
    Injected,
    Obj,
    Opaque,
    Scope,
    Site,
    Value,
    one,
)

_SEE_THROUGH = frozenset(
    {"Promise", "Awaited", "Readonly", "Partial", "Required", "Pick", "Omit", "NonNullable", "InstanceType"}
)
_PRIMITIVE = frozenset(
    {"string", "number", "boolean", "any", "unknown", "void", "never", "object", "Array", "Record", "Date"}
)


class Instances:
    def __init__(self, machine: Machine, modules: Modules) -> None:
        self._machine = machine
        self._modules = modules
        self._known: dict[Node | Constructor, tuple[Value, Read]] = {}

    def of(self, declared: Type, file: ParsedFile, scope: Scope) -> Value:
        if type(declared.name) is Name and declared.name.name in _PRIMITIVE and not _element_of(declared):
            return ()
        machine = self._machine
        if declared not in self._known:
            read = Read()
            self._known[declared] = (), read
            with machine.isolated(file, read):
                self._known[declared] = self._resolve(declared, _module_of(scope), bounds.TYPE_DEPTH), read
        value, read = self._known[declared]
        machine.run.read.shared.add(read)
        return value

    def singleton(self, constructor: Constructor) -> Value:
        """Built as a container builds it: each parameter from its type."""
        machine = self._machine
        read = self._known.setdefault(constructor, ((), Read()))[1]
        if constructor.singleton is None:
            constructor.singleton = UNKNOWN
            site = Site(constructor.file, constructor.node)
            with machine.isolated(constructor.file, read):
                constructor.singleton = machine.construct(one(constructor), [UNKNOWN] * 40, site)
        machine.run.read.shared.add(read)
        return constructor.singleton

    def schema_of(self, declared: Type, module: Module, field: str, depth: int = bounds.TYPE_DEPTH) -> Value:
        """`S`, for a type whose `field` is `z.infer<typeof S>`. With no `field`, for that type itself."""
        name = declared.name
        if type(name) is Name and depth and (found := self._type_named(name.name, module)):
            inner = found[1].value
            return self.schema_of(inner, found[0], field, depth - 1) if type(inner) is Type else ()
        if field:
            own = (member.type for member in declared.fields if member.name == field and member.type)
            return next((self.schema_of(inner, module, "", depth) for inner in own), ())
        is_inferred = type(name) is Member and name.name in ("infer", "output") and declared.arguments
        return self._resolve(declared.arguments[0], module, depth) if is_inferred else ()

    def _resolve(self, declared: Type, module: Module, depth: int) -> Value:
        machine, name = self._machine, declared.name
        if not depth or type(name) is Function:
            return ()
        if name is None:
            parts = [self._resolve(inner, module, depth - 1) for inner in declared.arguments]
            return machine.state.union([*parts, self._fields(declared, module)])
        if declared.is_query:
            return self._queried(name, module, depth)
        if element := _element_of(declared):
            return self._implementations(element, module)
        if type(name) is Name and declared.arguments:
            if name.name in _SEE_THROUGH:
                return self._of_classes(self._resolve(declared.arguments[0], module, depth - 1), [])
            if name.name == "ReturnType":
                made = self._resolve(declared.arguments[0], module, depth - 1)
                return machine.call(made, UNKNOWN, [UNKNOWN] * 4, Site(module.file, declared)) if made else ()
        if type(name) is Name and (found := self._type_named(name.name, module)):
            home, declare = found
            heirs = self._heirs(home, declare.bindings[0].name)
            inner = declare.value
            return heirs or (self._resolve(inner, home, depth - 1) if type(inner) is Type else ())
        if type(name) not in (Name, Member) or (type(name) is Name and name.name in _PRIMITIVE):
            return ()
        arguments = [inner.name.name for inner in declared.arguments if isinstance(inner.name, Name | Member)]
        return self._of_classes(machine.evaluate(name, module), arguments)

    def _implementations(self, name: str, module: Module) -> Value:
        """`Loader[]`, as a container injects it."""
        found = self._type_named(name, module)
        heirs = self._heirs(found[0], found[1].bindings[0].name) if found else ()
        return self._machine.new_array([(heir,) for heir in heirs]) if heirs else ()

    def _queried(self, name: Node, module: Module, depth: int) -> Value:
        if type(name) is Member and type(name.owner) is Type:
            owner = self._resolve(name.owner, module, depth - 1)
            return self._machine.member(owner, name.name, name) if owner else ()
        return self._machine.evaluate(name, module) if isinstance(name, Name | Member) else ()

    def _of_classes(self, value: Value, arguments: list[str]) -> Value:
        found: list[Value] = []
        for atom in value:
            thing = atom.thing
            if type(thing) is Constructor:
                is_abstract = b"abstract" in thing.file.source.data[thing.node.start : thing.node.header_end]
                heirs = self._heirs(_module_of(thing.scope), thing.node.name or "")
                found += [heirs] if heirs and is_abstract else [self.singleton(thing), heirs]
            elif type(thing) is Opaque:
                found.append(self._machine.domain.instance(atom, arguments))
            elif isinstance(thing, Obj):
                found.append((atom,))
        return self._machine.state.union(found)

    def _fields(self, declared: Type, module: Module) -> Value:
        """`{ store: Store }`. An object type is of use only if it holds services."""
        typed = {
            member.name: one(Injected(Site(module.file, member.type), module))
            for member in declared.fields
            if member.name and member.type and _may_be_service(member.type)
        }
        if not typed:
            return ()
        made = Obj(self._machine.state.clock, UNKNOWN)
        made.slots.update(typed)
        return one(made)

    def _type_named(self, name: str, module: Module) -> tuple[Module, Declare] | None:
        """The interface or alias that a name stands for, here or behind an import."""
        read, workspace = self._machine.run.read, self._modules.workspace
        read.questions.add((Asked.NAME, module.file.path, name))
        declare = module.declared.get(name)
        if name in module.types and (declare is None or declare.kind is not DeclareKind.CLASS):
            return module, module.types[name]
        if declare is None or type(declare.value) is not Imported or declare.value.name is None:
            return None
        read.questions.add((Asked.IMPORT, module.file.path, declare.value.specifier))
        path = workspace.resolve(module.file.path, declare.value.specifier).path
        if path is None:
            return None
        read.questions.add((Asked.EXPORT, path, declare.value.name))
        for definition in workspace.lookup(path, declare.value.name).definitions:
            found = self._modules.declaration(definition)
            if found and found[2]:
                read.questions.add((Asked.NAME, definition.path, found[2].name))
            if found and found[2] and found[2].name in found[0].types:
                return self._type_named(found[2].name, found[0])
        return None

    def _heirs(self, home: Module, name: str, depth: int = bounds.TYPE_DEPTH) -> Value:
        """An instance of each class or constant that implements or extends the type."""
        machine, modules = self._machine, self._modules
        machine.run.read.questions.add((Asked.NAME, home.file.path, name))
        if not depth or not _has_methods(home, name):
            return ()
        machine.run.read.questions.add((Asked.SUBTYPES, home.file.path, name))
        found: list[Value] = []
        for path in modules.workspace.subtypes(home.file.path, name):
            module = None if modules.is_test(path) else modules.load(path)
            machine.run.read.questions.update([(Asked.HEIRS, path, name)] if module else [])
            for declare in heirs_in(module.file, name) if module else ():
                if module:
                    own = declare.bindings[0].name if declare.bindings else ""
                    value = modules.name(module, own) if own else modules.value(module, declare)
                    found += [self._own(atom) for atom in value or ()]
                    if type(declare.value) is Class and own != name:
                        found.append(self._heirs(module, own, depth - 1))
        return machine.state.union(found)

    def _own(self, atom: Atom) -> Value:
        if type(atom.thing) is Constructor:
            return self.singleton(atom.thing)
        return (atom,) if isinstance(atom.thing, Obj) else ()


def _element_of(declared: Type) -> str:
    """The `Loader` of `Loader[]`. Empty for any other type."""
    is_array = type(declared.name) is Name and declared.name.name == "Array" and len(declared.arguments) == 1
    inner = declared.arguments[0].name if is_array else None
    return inner.name if type(inner) is Name and inner.name not in _PRIMITIVE else ""


def _module_of(scope: Scope) -> Module:
    while scope.parent is not None:
        scope = scope.parent
    assert type(scope) is Module
    return scope


def heirs_in(file: ParsedFile, name: str) -> list[Declare]:
    declarations = [node for node in file.body.module.statements if type(node) is Declare]
    return [node for node in declarations if node.kind is not DeclareKind.TYPE and name in _heritage(node)]


def _has_methods(module: Module, name: str) -> bool:
    """The constants of a type that is plain data are examples of it, not its implementations."""
    declared = module.types[name].value if name in module.types else None
    if type(declared) is not Type:
        return True
    return any(
        type(member.value) is Function or (member.type and type(member.type.name) is Function)
        for member in declared.fields
    )


def _heritage(declare: Declare) -> list[str]:
    value = declare.value
    if type(value) is Class:
        base = value.extends.callee if type(value.extends) is Call else value.extends
        names = [base, *(declared.name for declared in value.implements)]
    else:
        names = [declare.type and declare.type.name, value.type.name if type(value) is Cast else None]
    return [name.name for name in names if isinstance(name, Name | Member)]


def _may_be_service(declared: Type) -> bool:
    name = declared.name
    return isinstance(name, Member) or (type(name) is Name and name.name not in _PRIMITIVE)
