"""Reads one piece of code for its references, following values through its own variables."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from crossguard.resolver.body import (
    Array,
    Assign,
    Binding,
    Block,
    Call,
    Cast,
    Class,
    Conditional,
    Declare,
    DeclareKind,
    Function,
    If,
    Imported,
    Index,
    Literal,
    LiteralKind,
    Markup,
    Member,
    Name,
    Node,
    Object,
    Parameter,
    Property,
    Return,
    Switch,
    Template,
    Throw,
    Try,
    Type,
    Unary,
    bare,
    children,
)
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope.conventions import is_route_file
from crossguard.review.scope.frameworks import (
    PAYLOAD_READERS,
    REFUSALS,
    REQUEST_TYPES,
    SERVER_EXPORTS,
    SINK_CALLS,
)
from crossguard.review.scope.references import (
    Fate,
    Heat,
    Reading,
    Reference,
    Role,
    import_behind,
    is_message,
    leaves,
)
from crossguard.review.scope.routes import is_registration, takes_handler

_COLD = Heat.CONSTANT


def read(file: ParsedFile, node: Node, skipped: Collection[Node] = (), *, is_link: bool = False) -> Reading:
    try:
        return _Reader(file, node, skipped).read(is_link)
    except RecursionError:
        return Reading(is_too_deep=True)


class _Use:
    """A fate that can still rise: a variable's is known only once all of its uses are."""

    __slots__ = ("fate",)

    def __init__(self, fate: Fate) -> None:
        self.fate = fate


class _Reader:
    """Each visit answers with the heat of the node's value."""

    def __init__(self, file: ParsedFile, root: Node, skipped: Collection[Node]) -> None:
        self._file = file
        self._root = root
        self._skipped = frozenset(skipped)
        self._found: list[tuple[Reference, _Use]] = []
        self._variables: dict[Binding, _Use] = {}
        self._heats: dict[Binding, Heat] = {}
        self._requests: set[Binding] = set()
        self._flows: list[tuple[_Use, _Use]] = []
        self._is_wiring = file.enclosing(root, Function) is None
        self._is_recovery = False
        self._subject: Binding | None = None
        self._bulk = 0
        self._has_gate = self._throws = self._refuses = self._acts = self._renders = False
        self._has_function = self._sinks = False

    def read(self, is_link: bool) -> Reading:
        if is_link and isinstance(self._root, Call):
            self._all(self._root.arguments, Role.WRAPS, _Use(Fate.KEPT))
        else:
            self._visit(self._root, Role.READS, _Use(Fate.KEPT))
        for variable, use in reversed(self._flows):
            variable.fate = max(variable.fate, use.fate)
        for reference, use in self._found:
            reference.fate = use.fate
        references = sorted((reference for reference, _ in self._found), key=lambda each: each.node.end)
        traits = self._has_gate, self._throws, self._refuses, self._acts, self._sinks, self._renders
        return Reading(references, self._bulk, *traits, self._has_function)

    def _visit(self, node: Node, role: Role, use: _Use) -> Heat:
        if node in self._skipped:
            return _COLD
        self._bulk += 1
        if visit := _VISITS.get(type(node)):
            return visit(self, node, role, use)
        return self._all(children(node), role, use)

    def _all(self, nodes: Iterable[Node | None], role: Role, use: _Use) -> Heat:
        hottest = _COLD
        for node in nodes:
            if node is not None and (heat := self._visit(node, role, use)) > hottest:
                hottest = heat
        return hottest

    def _refer(
        self, node: Node, role: Role, use: _Use, call: Call | None = None, given: Heat = _COLD
    ) -> Heat:
        root = node
        while isinstance(root := bare(root) if type(root) is Cast else root, Member):
            self._refuses |= root.name in REFUSALS
            root = root.owner
        is_local, heat = True, _COLD
        if type(root) is Imported:
            is_local = False
        elif type(root) is not Name:
            heat = self._visit(root, role if role is Role.WRAPS else Role.READS, use)
        elif (binding := self._file.binding(root)) is None:
            if root.name not in ("this", "super") or (node is root and call is None):
                return _COLD
            is_local, heat = False, Heat.FETCHED
        elif self._is_own(binding):
            heat = self._heats.get(binding, _COLD)
            if variable := self._variables.get(binding):
                self._flows.append((variable, use))
        else:
            is_local = False
            self._refuses |= root.name in REFUSALS
        if not is_local or call is not None or (type(node) is Member and role in (Role.PASSES, Role.WRAPS)):
            context = is_local, self._is_wiring, self._is_recovery
            reach = Heat.FORWARDED if call and self._forwards(call) else max(given, heat)
            self._found.append((Reference(node, role, use.fate, call, reach, *context), use))
        return heat

    def _forwards(self, call: Call) -> bool:
        return any(
            type(each) is Name and self._file.binding(each) is self._subject
            for each in call.arguments
            if self._subject
        )

    def _is_own(self, binding: Binding) -> bool:
        if binding in self._heats:
            return True
        declare = self._file.parent(binding)
        is_inside = self._root.start <= binding.start < self._root.end
        return is_inside and declare not in self._skipped and import_behind(declare) is None

    def _call(self, call: Call, role: Role, use: _Use) -> Heat:
        if use.fate is Fate.DROPPED and is_message(call):
            use = _Use(Fate.REPORTED)
        registers = is_registration(call)
        handed, given = use if use.fate is Fate.REPORTED else _Use(Fate.KEPT), _COLD
        for argument in call.arguments:
            # The schema in `validate(schema)` is as good as middleware, unlike the options in `cors({...})`.
            wraps = registers or (role is Role.WRAPS and type(argument) is not Object)
            given = max(given, self._visit(argument, Role.WRAPS if wraps else Role.PASSES, handed))
        is_waited_for = isinstance(self._file.parent(call), Unary | Return)
        self._acts |= given is Heat.GIVEN and is_waited_for and use.fate is not Fate.REPORTED
        self._sinks |= given is Heat.GIVEN and getattr(call.callee, "name", None) in SINK_CALLS
        wraps = role is Role.WRAPS or registers or takes_handler(call)
        return max(
            given, self._refer(bare(call.callee), Role.WRAPS if wraps else Role.CALLS, use, call, given)
        )

    def _index(self, index: Index, role: Role, use: _Use) -> Heat:
        return max(
            self._visit(index.owner, Role.READS, use), self._visit(index.key, Role.READS, _Use(Fate.KEPT))
        )

    def _literal(self, literal: Literal, role: Role, use: _Use) -> Heat:
        self._refuses |= literal.kind is not LiteralKind.REGEX and literal.text in REFUSALS
        return _COLD

    def _template(self, template: Template, role: Role, use: _Use) -> Heat:
        heat = self._all(template.parts, Role.READS, use)
        self._sinks |= heat is Heat.GIVEN and use.fate is not Fate.REPORTED
        return heat

    def _unary(self, unary: Unary, role: Role, use: _Use) -> Heat:
        if unary.operator != "await":
            return self._visit(unary.operand, role, use)
        if Fate.DROPPED <= use.fate < Fate.AWAITED:
            awaited = _Use(Fate.CHECKS if use.fate is Fate.DROPPED else Fate.AWAITED)
            self._flows.append((awaited, use))
            use = awaited
        heat = self._visit(unary.operand, role, use)
        return heat if heat is Heat.GIVEN and self._reads_parameter(unary.operand) else Heat.FETCHED

    def _reads_parameter(self, awaited: Node) -> bool:
        """`request.json()` and `parse(request)` give what was sent, and `find(id)` what is stored."""
        if not isinstance(awaited, Call):
            return True
        if isinstance(awaited.callee, Member) and awaited.callee.name in PAYLOAD_READERS:
            return True
        bindings = (self._file.binding(each) for each in awaited.arguments if isinstance(each, Name))
        return any(each in self._requests for each in bindings)

    def _collection(self, node: Object | Array, role: Role, use: _Use) -> Heat:
        """That a collection is tested says little of each thing in it."""
        is_list_of_calls = isinstance(node, Array) and role is Role.PASSES
        inner = use if use.fate is Fate.REPORTED or is_list_of_calls else _Use(Fate.KEPT)
        return self._all(children(node), role, inner)

    def _property(self, entry: Property, role: Role, use: _Use) -> Heat:
        self._all(entry.decorators, Role.WRAPS, use)
        self._all([entry.key], Role.READS, use)
        self._all([entry.type], Role.VALIDATES if entry.decorators else _typing(role), use)
        binding = self._file.binding(entry.value) if self._skipped and type(entry.value) is Name else None
        if binding and self._file.parent(binding) in self._skipped:
            return _COLD
        return self._all([entry.value], role, use)

    def _cast(self, cast: Cast, role: Role, use: _Use) -> Heat:
        self._visit(cast.type, Role.TYPES, use)
        return self._visit(cast.value, role, use)

    def _markup(self, markup: Markup, role: Role, use: _Use) -> Heat:
        self._renders = True
        self._all([markup.tag], Role.RENDERS, use)
        return self._all([*markup.attributes, *markup.children], Role.READS, _Use(Fate.DROPPED))

    def _parameter(self, parameter: Parameter, role: Role, use: _Use) -> Heat:
        self._heats.update(dict.fromkeys(parameter.bindings, Heat.GIVEN))
        declared = parameter.type.name if parameter.type else None
        if isinstance(declared, Name | Member) and declared.name.endswith(REQUEST_TYPES):
            self._requests.update(parameter.bindings)
        self._all(parameter.decorators, Role.WRAPS, use)
        is_checked = parameter.decorators and not parameter.is_field
        plain = Role.TYPES if parameter.is_field else Role.ACCEPTS
        self._all([parameter.type], Role.VALIDATES if is_checked else plain, use)
        self._all([*parameter.bindings, parameter.default], Role.READS, use)
        return _COLD

    def _function(self, function: Function, role: Role, use: _Use) -> Heat:
        self._has_function = True
        was_wiring, self._is_wiring = self._is_wiring, False
        if was_wiring or self._subject is None:
            first = function.parameters[0].bindings if function.parameters else []
            self._subject = first[0] if first and not first[0].path else None
        kept = _Use(Fate.KEPT)
        self._all(function.parameters, Role.READS, kept)
        self._all([function.returns], Role.TYPES, kept)
        self._all([function.body], Role.READS, kept)
        self._is_wiring = was_wiring
        return _COLD

    def _class(self, owner: Class, role: Role, use: _Use) -> Heat:
        self._all(owner.decorators, Role.WRAPS, use)
        self._all([owner.extends], Role.EXTENDS, use)
        self._all(owner.implements, Role.TYPES, use)
        self._all(owner.members, Role.READS, use)
        return _COLD

    def _type(self, node: Type, role: Role, use: _Use) -> Heat:
        if not isinstance(node.name, Function):
            self._all(children(node), _typing(role), use)
        return _COLD

    def _block(self, block: Block, role: Role, use: _Use) -> Heat:
        for statement in block.statements:
            self._visit(statement, Role.READS, _Use(Fate.DROPPED))
        return _COLD

    def _declare(self, declare: Declare, role: Role, use: _Use) -> Heat:
        # Other imports are followed from their uses, but a framework runs a handler that is only passed on.
        is_served = declare.exported_as in SERVER_EXPORTS or (
            declare.exported_as == "default" and is_route_file(self._file.path)
        )
        if is_served and declare.kind is DeclareKind.EXPORT:
            return self._all([declare.value], Role.WRAPS, _Use(Fate.KEPT))
        if declare.kind is DeclareKind.IMPORT or (import_behind(declare) and declare is not self._root):
            return _COLD
        kept = _Use(Fate.KEPT)
        self._all([declare.type], Role.TYPES, kept)
        heat = self._all([*declare.bindings, declare.value], Role.READS, kept)
        self._variables.update(dict.fromkeys(declare.bindings, kept))
        self._heats.update(dict.fromkeys(declare.bindings, heat))
        return _COLD

    def _assign(self, assign: Assign, role: Role, use: _Use) -> Heat:
        target = assign.target
        while isinstance(target, Member | Index):
            target = target.owner
        binding = self._file.binding(target) if isinstance(target, Name) else None
        variable = self._variables.get(binding) if binding else None
        heat = self._visit(assign.value, Role.READS, variable or _Use(Fate.KEPT))
        if binding and variable:
            self._heats[binding] = max(heat, self._heats[binding])
        elif binding:
            self._visit(target, Role.READS, _Use(Fate.KEPT))
        return heat

    def _if(self, branch: If, role: Role, use: _Use) -> Heat:
        is_negated = isinstance(branch.test, Unary) and branch.test.operator == "!"
        is_gate = is_negated or leaves(branch.then) or leaves(branch.otherwise)
        self._has_gate |= is_gate
        self._visit(branch.test, Role.READS, _Use(Fate.GATES if is_gate else Fate.SELECTS))
        self._all([branch.then, branch.otherwise], Role.READS, _Use(Fate.DROPPED))
        return _COLD

    def _conditional(self, choice: Conditional, role: Role, use: _Use) -> Heat:
        self._visit(choice.test, Role.READS, use if use.fate is Fate.REPORTED else _Use(Fate.SELECTS))
        return self._all([choice.then, choice.otherwise], role, use)

    def _switch(self, switch: Switch, role: Role, use: _Use) -> Heat:
        self._visit(switch.value, Role.READS, _Use(Fate.SELECTS))
        return self._all(switch.cases, Role.READS, _Use(Fate.KEPT))

    def _try(self, attempt: Try, role: Role, use: _Use) -> Heat:
        self._visit(attempt.body, role, use)
        was_recovery, self._is_recovery = self._is_recovery, True
        self._all([attempt.handler, attempt.finalizer], role, use)
        self._is_recovery = was_recovery
        return _COLD

    def _return(self, statement: Return, role: Role, use: _Use) -> Heat:
        return self._all([statement.value], Role.READS, _Use(Fate.RETURNED))

    def _throw(self, statement: Throw, role: Role, use: _Use) -> Heat:
        self._throws = True
        return self._visit(statement.value, Role.READS, _Use(Fate.REPORTED))


def _typing(role: Role) -> Role:
    return role if role in (Role.VALIDATES, Role.ACCEPTS) else Role.TYPES


_VISITS: dict[type[Node], Callable[[_Reader, Any, Role, _Use], Heat]] = {
    Name: _Reader._refer,
    Member: _Reader._refer,
    Imported: _Reader._refer,
    Call: _Reader._call,
    Index: _Reader._index,
    Literal: _Reader._literal,
    Template: _Reader._template,
    Unary: _Reader._unary,
    Object: _Reader._collection,
    Array: _Reader._collection,
    Property: _Reader._property,
    Cast: _Reader._cast,
    Markup: _Reader._markup,
    Parameter: _Reader._parameter,
    Function: _Reader._function,
    Class: _Reader._class,
    Type: _Reader._type,
    Block: _Reader._block,
    Declare: _Reader._declare,
    Assign: _Reader._assign,
    If: _Reader._if,
    Conditional: _Reader._conditional,
    Switch: _Reader._switch,
    Try: _Reader._try,
    Return: _Reader._return,
    Throw: _Reader._throw,
}
