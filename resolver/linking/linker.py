"""Follows names, members and calls to the code behind them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from crossguard.resolver.body import (
    REST,
    Array,
    Assign,
    Binary,
    Binding,
    Block,
    Call,
    Cast,
    Class,
    Conditional,
    Declare,
    DeclareKind,
    Function,
    Imported,
    Index,
    Literal,
    Member,
    Name,
    Node,
    Object,
    Parameter,
    Property,
    Type,
    Unary,
)
from crossguard.resolver.linking import calls, members, modules, types
from crossguard.resolver.linking.memo import MAX_DEPTH, Memo
from crossguard.resolver.linking.values import Code, External, Gap, Instance, Value, Values
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.paths import SOURCE_SUFFIXES
from crossguard.resolver.workspace import Workspace

MAX_VALUES = 128
_SUPERSEDED_BYTES = 300_000
"""How much of the earlier versions of edited files the memos may keep alive."""
_CHOICES = frozenset({"||", "??", "&&"})
_THEMSELVES = frozenset({Function, Class, Object, Array, Literal})


class Linker:
    """Answers on demand and remembers, until the workspace changes: see `outlives`. Order is deterministic.

    It ignores the order of statements and the caller: a variable stands for all that it is ever given.
    """

    def __init__(self, workspace: Workspace, checkpoint: Callable[[], None] = lambda: None) -> None:
        """`checkpoint` is called often. If it raises, this and all that is built on it must be dropped."""
        self.workspace = workspace
        self._checkpoint = checkpoint
        self._reached: set[str] = set()
        self._superseded_bytes = 0
        self._values: Memo[Node, Value] = Memo()
        self._members: Memo[tuple[Value, str], Value] = Memo(self._values)
        self._subtypes: Memo[tuple[Code, str], Value] = Memo(self._values)
        self._imports: Memo[Imported, Value] = Memo(self._values)
        self._files: dict[str, ParsedFile | Gap] = {}

    def apart(self) -> "Linker":
        """A linker for looking upward. This one would not outlive an edit to any file that it reads."""
        return Linker(self.workspace, self._checkpoint)

    def values(self, file: ParsedFile, node: Node | None) -> Values:
        """What an expression, binding or property may stand for; for a `Type`, what has that type.

        For a callee these are the functions that may run, implementations of an interface included.
        """
        if node is None:
            return ()
        known = self._values.settled.get(node)
        if known is not None:
            return known
        if type(node) in _THEMSELVES:
            return (Code(file, node),)
        return self._values.get(
            node, lambda: _distinct(self._evaluate(file, node)), lambda: _too_deep(file, node)
        )

    def declarations(self, file: ParsedFile, reference: Name | Member) -> Sequence[Code | Gap]:
        """Where a name or member is declared, through imports and barrels, inheritance and dispatch.

        For a name this is a `Declare` or `Parameter` (or the `Property` or `Assign` of a CommonJS export).
        For a member it is a `Property`, a field `Parameter`, an `Assign` to it, or a namespace's `Declare`.
        Something from a package has none: `values` names it.
        """
        found = [
            modules.declaration_around(each) if isinstance(each, Code) else each
            for each in self.referents(file, reference)
            if isinstance(each, Code | Gap)
        ]
        return list(dict.fromkeys(found))

    def referents(self, file: ParsedFile, reference: Name | Member) -> Values:
        """As `declarations`, but a `Binding` stays one, and namespaces and externals are kept."""
        if isinstance(reference, Member):
            found = self.members(self.values(file, reference.owner), reference.name)
        elif (binding := file.binding(reference)) is None:
            return ()
        elif source := file.import_of(binding):
            found = self._imports.get(source, lambda: tuple(modules.imported(self, file, source)))
            for step in binding.path:
                found = self.members(self.evaluate(found), step)
        else:
            return (Code(file, binding),)
        as_type = file.names_type(reference)
        return tuple(modules.sibling(each, as_type=as_type) for each in found)

    def members(self, owners: Iterable[Value], name: str) -> Values:
        """The declarations of a member, not yet evaluated."""
        found: list[Value] = []
        for owner in owners:
            if isinstance(owner, External):
                found.append(owner if name == "default" and not owner.path else owner.then(name))
            else:
                find = partial(self._find_member, owner, name)
                found += self._members.get((owner, name), find, partial(_too_deep_within, owner))
        return _distinct(found)

    def subtypes(self, base: Code, member: str) -> Values:
        """The instances and object literals that extend or implement `base`, and may define `member`."""
        return self._subtypes.get((base, member), lambda: _distinct(types.subtypes(self, base, member)))

    def is_cut(self, file: ParsedFile, callee: Node) -> bool:
        """Whether a bound keeps `values` from naming every function that a call may run."""
        owners = self.values(file, callee.owner) if isinstance(callee, Member | Index) else ()
        if MAX_VALUES in (len(owners), len(self.values(file, callee))):
            return True
        if not isinstance(callee, Member):
            return False
        if len(self.members(owners, callee.name)) >= MAX_VALUES:
            return True
        return any(members.cuts_overrides(self, owner, callee.name) for owner in owners)

    def evaluate(self, declared: Iterable[Value]) -> Iterator[Value]:
        for each in declared:
            if isinstance(each, Code) and not isinstance(each.node, Block):
                yield from self.values(*each)
            else:
                yield each

    def file(self, path: str) -> ParsedFile | Gap:
        """A file that other code leads to."""
        self._checkpoint()
        self._reached.add(path)
        return self.target(path)

    def target(self, path: str) -> ParsedFile | Gap:
        """A file to start from. It is held, so that its nodes keep their identity while this linker lives."""
        if path not in self._files:
            self._files[path] = modules.read(self.workspace, path)
        return self._files[path]

    def outlives(self, edited: Collection[str]) -> bool:
        """Takes in edits that moved no import or export. False if an answer may have changed with them.

        Answers are kept by node. Those on a file that nothing led to are not asked for once it is read anew.
        """
        if any(path in self._reached or not path.endswith(SOURCE_SUFFIXES) for path in edited):
            return False
        old = [self._files.pop(path, None) for path in edited]
        self._superseded_bytes += sum(len(each.source.data) for each in old if isinstance(each, ParsedFile))
        return self._superseded_bytes <= _SUPERSEDED_BYTES

    def _find_member(self, owner: Value, name: str) -> Values:
        return _distinct(members.find(self, owner, name))

    def _evaluate(self, file: ParsedFile, node: Node) -> Iterable[Value]:
        match node:
            case Name():
                return self._name(file, node)
            case Member():
                return self.evaluate(self.members(self.values(file, node.owner), node.name))
            case Call():
                return calls.results(self, file, node)
            case Binding():
                return self._binding(file, node)
            case Type():
                return types.inhabitants(self, file, node)
            case Imported():
                return self.evaluate(modules.imported(self, file, node))
            case Index():
                return members.elements(self, self.values(file, node.owner))
            case Property() | Declare() | Cast():
                return self._annotated(file, node)
            case Parameter():
                return self._parameter(file, node)
        return (value for operand in _passed_on(node) for value in self.values(file, operand))

    def _name(self, file: ParsedFile, name: Name) -> Iterable[Value]:
        if name.name in ("this", "super"):
            return self._receiver(file, name)
        binding = file.binding(name)
        return (External("", (name.name,)),) if binding is None else self.values(file, binding)

    def _receiver(self, file: ParsedFile, name: Name) -> Iterable[Value]:
        member: Node | None = None
        for outer in file.ancestors(name):
            if isinstance(outer, Function) and not outer.is_arrow:
                member = file.parent(outer)
                break
            if isinstance(outer, Property) and isinstance(file.parent(outer), Class):
                member = outer
                break
        owner = file.parent(member) if isinstance(member, Property) else None
        if not isinstance(member, Property) or not isinstance(owner, Class):
            return (Code(file, owner),) if isinstance(owner, Object) else ()
        is_super = name.name == "super"
        classes = self.values(file, owner.extends) if is_super else (Code(file, owner),)
        return classes if member.is_static else types.instances(classes, is_exact=is_super)

    def _binding(self, file: ParsedFile, binding: Binding) -> Iterator[Value]:
        declaration = file.parent(binding)
        found = self.values(file, declaration)
        for step in binding.path:
            if step != REST:
                found = _distinct(self.evaluate(self.members(found, step)))
        yield from found
        yield from self.values(file, binding.default)
        if isinstance(declaration, Declare) and declaration.kind is DeclareKind.VARIABLE:
            for assign in file.assignments(binding):
                yield from self.values(file, assign.value)

    def _annotated(self, file: ParsedFile, node: Property | Declare | Cast) -> Iterable[Value]:
        """What a value is seen to be beats what it is declared to be, which may have many implementations."""
        if isinstance(node, Declare) and node.kind is DeclareKind.NAMESPACE and node.value:
            return (Code(file, node.value),)
        found = self.values(file, node.value)
        if isinstance(node, Property) and node.is_getter:
            return calls.returned(self, found)
        if any(isinstance(each, Instance) or _has_content(each) for each in found):
            return found
        return (*found, *self.values(file, node.type))

    def _parameter(self, file: ParsedFile, parameter: Parameter) -> Iterator[Value]:
        declared = self.values(file, parameter.type)
        yield from declared
        yield from self.values(file, parameter.default)
        if not declared:
            yield from calls.handed(self, file, parameter)


def _has_content(value: Value) -> bool:
    if not isinstance(value, Code):
        return False
    return (
        bool(value.node.properties)
        if isinstance(value.node, Object)
        else isinstance(value.node, Function | Class)
    )


def _passed_on(node: Node) -> Sequence[Node]:
    """The operands that an operator may yield unchanged."""
    if isinstance(node, Binary) and node.operator in _CHOICES:
        return (node.right,) if node.operator == "&&" else (node.left, node.right)
    if isinstance(node, Conditional):
        return node.then, node.otherwise
    if isinstance(node, Unary) and node.operator == "await":
        return (node.operand,)
    return (node.value,) if isinstance(node, Assign) else ()


def _too_deep(file: ParsedFile, node: Node) -> Values:
    detail = f"it lies behind more than {MAX_DEPTH} steps of aliases, calls or types"
    return (Gap.too_deep(file, node, detail),)


def _too_deep_within(owner: Value) -> Values:
    code = owner.of if isinstance(owner, Instance) else owner
    return _too_deep(*code) if isinstance(code, Code) else (code,) if isinstance(code, Gap) else ()


def _distinct(values: Iterable[Value]) -> Values:
    return tuple(islice(dict.fromkeys(values), MAX_VALUES))
