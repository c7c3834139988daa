"""Follows a piece of code to what it uses."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice

from crossguard.resolver.body import (
    Array,
    Call,
    CallKind,
    Cast,
    Class,
    Declare,
    DeclareKind,
    Function,
    Imported,
    Member,
    Name,
    Node,
    Object,
    Property,
    Type,
    walk,
)
from crossguard.resolver.imports import ImportStatus
from crossguard.resolver.linking.calls import callees
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code, Gap, GapKind, Namespace, Value
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope import ranking
from crossguard.review.scope.frameworks import CALLED_BY_FRAMEWORK
from crossguard.review.scope.leads import Lead, Onward, too_deep
from crossguard.review.scope.namesakes import Namesakes
from crossguard.review.scope.prisma_models import PrismaModels
from crossguard.review.scope.ranking import weight_of
from crossguard.review.scope.references import Fate, Heat, Reference, Role, import_behind, starts_at
from crossguard.review.scope.units import Unit, Units, value_of

_VERBS = {
    Role.WRAPS: "applied",
    Role.CALLS: "called",
    Role.PASSES: "passed on",
    Role.READS: "read",
    Role.EXTENDS: "extended",
    Role.RENDERS: "rendered",
    Role.VALIDATES: "checks a parameter",
    Role.ACCEPTS: "types a parameter",
    Role.TYPES: "used as a type",
}
_TYPINGS = (Role.ACCEPTS, Role.TYPES)


class Downward:
    """The leads of a unit are the same for every target, so they are worked out once."""

    def __init__(self, linker: Linker, units: Units, models: PrismaModels) -> None:
        self._linker = linker
        self._units = units
        self._models = models
        self._namesakes = Namesakes(linker)
        self._onwards: dict[tuple[Unit, bool], Onward] = {}

    def of_target(self, target: ParsedFile) -> list[Lead]:
        whole = self._units.at(target, target.body.module)
        leads = [
            lead for each in whole.reading.references for lead in self._follow(whole, each, weight_of(each))
        ]
        return [*_unread(whole), *leads]

    def follow_all(self, user: Unit, weights: Iterable[tuple[Reference, float]]) -> list[Lead]:
        if user.reading.is_too_deep:
            return [too_deep(Code(user.file, user.node))]
        groups = [
            (each, leads)
            for each, weight in weights
            if weight and (leads := self._follow(user, each, weight))
        ]
        strongest: dict[object, float] = {}
        for _, (first, *_rest) in groups:
            strongest[first.to] = max(first.weight, strongest.get(first.to, 0))
        total = sum(strongest.values())
        for reference, leads in groups:
            for lead in leads:
                lead.weight *= ranking.dilution(total, reference)
        return [lead for _, leads in groups for lead in leads]

    def onward(self, unit: Unit, *, is_decisive: bool = False) -> Onward:
        """`is_decisive` says that a branch turns on the unit's result."""
        key = unit, is_decisive
        if key not in self._onwards:
            self._onwards[key] = cache(partial(self._leads_of, *key))
        return self._onwards[key]

    def _leads_of(self, unit: Unit, is_decisive: bool) -> Sequence[Lead]:
        if _is_type(unit):
            return self._through_type(unit)
        references = [each.as_decisive() if is_decisive else each for each in unit.reading.references]
        # Beyond the target, plain types and what goes into a log are not worth the time to link them.
        weights = [
            (each, weight_of(each))
            for each in references
            if each.role is not Role.TYPES and each.fate is not Fate.REPORTED
        ]
        return [*self._header(unit), *self.follow_all(unit, weights)]

    def _header(self, unit: Unit) -> Iterator[Lead]:
        if (header := self._units.header_of(unit)) and header is not unit and _says_something(header):
            yield Lead(
                header,
                1.0,
                Code(unit.file, unit.node),
                f"the class of {unit.symbol}",
                is_wanted=False,
                is_header=True,
            )

    def _follow(self, user: Unit, reference: Reference, weight: float) -> list[Lead]:
        try:
            return list(self._along_chain(user, reference, weight))
        except RecursionError:
            return [too_deep(Code(user.file, reference.node), is_use=reference.role not in _TYPINGS)]

    def _along_chain(self, user: Unit, reference: Reference, weight: float) -> Iterator[Lead]:
        """In `a.b.c`, the last link that has code gets the weight, and its receivers a share."""
        file, node = user.file, reference.node
        if queries := self._models.leads(file, reference, weight):
            yield from queries
            while isinstance(node, Member):
                node = node.owner
            weight *= ranking.RECEIVER
        is_receiver = bool(queries)
        if named := self._namesakes.registered(reference):
            yield from self._by_name(named, user, reference, weight, "named")
        if self._is_of_package(file, starts_at(node)):
            return
        while True:
            found = self._link(file, node, reference)
            if not found and node is reference.node:
                guessed = self._namesakes.guessed(file, reference)
                yield from self._by_name(guessed, user, reference, weight, "may be the method called")
            yield from self._leads_to(user, found, Code(file, node), reference, weight, is_receiver)
            if found and not is_receiver and any(isinstance(each, Unit) for each in found):
                weight, is_receiver = weight * ranking.RECEIVER, True
            if reference.is_local or not isinstance(node, Member):
                return
            node = node.owner
            while isinstance(node, Cast):
                node = node.value

    def _parts(self, unit: Unit, role: Role, call: Call | None) -> Iterator[tuple[Unit, float]]:
        """The members that come into play when a class, object or factory is used as a whole."""
        if isinstance(unit.value, Class):
            yield from self._class_parts(Code(unit.file, unit.value), role, call, ())
        elif role in (Role.WRAPS, Role.PASSES):
            yield from ((self._units.at(unit.file, each), ranking.POSSIBLE_PART) for each in unit.members)
            if isinstance(unit.value, Call) and call is None:
                yield from self._products(unit.file, unit.value)

    def _is_of_package(self, file: ParsedFile, root: Node) -> bool:
        binding = file.binding(root) if isinstance(root, Name) else None
        imported = file.import_of(binding) if binding else None
        if imported is None:
            return False
        return self._linker.workspace.resolve(file.path, imported.specifier).status is ImportStatus.EXTERNAL

    def _by_name(
        self, found: Sequence[Code], user: Unit, reference: Reference, weight: float, verb: str
    ) -> Iterator[Lead]:
        site = Code(user.file, reference.node)
        for file, node in found:
            unit = (
                self._units.declaring(file, node) if isinstance(node, Class) else self._units.at(file, node)
            )
            parts = [part for part, _ in self._parts(unit, Role.WRAPS, None)] if unit else []
            for each in parts or filter(None, [unit]):
                why = f"{verb} in {_label(user, site)}"
                yield Lead(each, weight * ranking.NAMESAKE, site, why, self.onward(each))

    def _link(self, file: ParsedFile, node: Node, reference: Reference) -> list[Unit | Gap]:
        is_last = node is reference.node
        declared: Iterable[Value] = ()
        if isinstance(node, Name | Member) and not reference.is_local:
            declared = self._linker.declarations(file, node)
        values: Iterable[Value] = ()
        if is_last and reference.call is not None:
            values = callees(self._linker, file, reference.call)
        elif isinstance(node, Imported) or (is_last and reference.role in (Role.WRAPS, Role.PASSES)):
            values = self._as_required(self._linker.values(file, node))
        found = [self._unit_of(each) for each in declared]
        found += [self._unit_of(each) for each in values if isinstance(each, Gap) or _can_run(each)]
        if reference.is_local and isinstance(node, Member) and reference.call is not None and not any(found):
            found = [self._unit_of(each) for each in self._linker.declarations(file, node) if _is_made(each)]
        return [each for each in dict.fromkeys(found) if each is not None]

    def _as_required(self, values: Iterable[Value]) -> Iterator[Value]:
        for each in values:
            whole = self._linker.members([each], "default") if isinstance(each, Namespace) else None
            yield from (each,) if whole is None else self._linker.evaluate(whole)

    def _unit_of(self, value: Value) -> Unit | Gap | None:
        if not isinstance(value, Code):
            return value if isinstance(value, Gap) else None
        file, node = value
        is_signature = isinstance(node, Property) and isinstance(file.parent(node), Type)
        if is_signature or import_behind(node):
            return None
        return self._units.at(file, node) if isinstance(node, Property) else self._units.declaring(file, node)

    def _leads_to(
        self,
        user: Unit,
        found: list[Unit | Gap],
        site: Code,
        reference: Reference,
        weight: float,
        is_receiver: bool,
    ) -> Iterator[Lead]:
        if user.node is user.file.body.module:
            found = [each for each in found if isinstance(each, Gap) or each.file is not user.file]
        if not found:
            return
        why = "the receiver of a member" if is_receiver else _why(reference)
        why = f"{why} in {_label(user, site)}"
        is_typing, is_report = reference.role in _TYPINGS, reference.fate is Fate.REPORTED
        weight *= ranking.share_among(len(found))
        rivals = 1 if reference.fate is Fate.GATES else len(found)
        role = Role.PASSES if reference.role is Role.CALLS and _is_handed_on(site) else reference.role
        for each in found:
            if isinstance(each, Gap):
                is_use = not is_typing and self._is_own_gap(each, site)
                yield Lead(each, weight, site, why, is_use=is_use, is_wanted=not is_typing and not is_report)
                continue
            is_class, is_type = isinstance(each.value, Class), _is_type(each)
            is_run = not is_type and (not is_typing or (reference.role is Role.ACCEPTS and _is_dto(each)))
            strength = max(weight, ranking.POSSIBLE_PART) if is_typing and is_run else weight
            is_use = is_run and len(found) <= ranking.MOST_DIRECT_ALTERNATIVES
            if reference.role is Role.PASSES and isinstance(each.value, Function):
                strength = min(strength * ranking.CALLBACK, 1.0)
            if reference.call and reference.role is Role.CALLS and reference.fate is Fate.DROPPED:
                strength *= ranking.share_of_unchecked(each.reading)
            is_leaf = (
                is_report
                or (is_class and bool(each.members))
                or (is_receiver and isinstance(each.value, Object))
            )
            onward = None if is_leaf else self.onward(each, is_decisive=reference.fate is Fate.GATES)
            is_wanted = is_run and not is_report and not is_receiver
            shown = self._units.declaring(each.file, each.node) or each
            yield Lead(shown, strength, site, why, onward, is_wanted=is_wanted, is_use=is_use, rivals=rivals)
            if is_receiver or is_report:
                continue
            for part, share in self._parts(each, role, reference.call):
                is_sure = share == ranking.PART and is_use
                note = f"part of {each.symbol}, {why}"
                yield Lead(part, strength * share, site, note, self.onward(part), is_use, is_sure)

    def _is_own_gap(self, gap: Gap, site: Code) -> bool:
        """The code names the missing thing itself, and does not merely touch a value that came from it."""
        file, node = site
        if isinstance(node, Imported) or (gap.kind is GapKind.UNRESOLVED and gap.path == file.path):
            return True
        if not isinstance(node, Name | Member) or gap not in self._linker.declarations(file, node):
            return False
        return isinstance(node, Name) or gap not in self._linker.values(file, node.owner)

    def _through_type(self, alias: Unit) -> Sequence[Lead]:
        """`z.infer<typeof schema>` is as good as the schema."""
        return [
            lead
            for each in alias.reading.references
            for lead in self._follow(
                alias, each, weight_of(each) if alias.file.names_type(each.node) else 1.0
            )
        ]

    def _class_parts(
        self, owner: Code, role: Role, call: Call | None, heirs: tuple[Node, ...]
    ) -> Iterator[tuple[Unit, float]]:
        file, node = owner
        if not isinstance(node, Class) or node in heirs or role is Role.TYPES:
            return
        unit = self._units.declaring(file, node)
        if unit and heirs:
            yield unit, ranking.PART if role is Role.VALIDATES else ranking.POSSIBLE_PART
        for member in node.members if unit and unit.members else ():
            if share := _share_of_member(member, role, call):
                yield self._units.at(file, member), share
        for name in (each for each in walk(node.extends) if isinstance(each, Name)) if node.extends else ():
            for base in self._linker.values(file, name):
                if isinstance(base, Code):
                    yield from self._class_parts(base, role, call, (*heirs, node))

    def _products(self, file: ParsedFile, call: Call) -> Iterator[tuple[Unit, float]]:
        for made in self._linker.values(file, call):
            if isinstance(made, Code) and isinstance(made.node, Object):
                for entry in made.node.properties:
                    for method in filter(_can_run, self._linker.values(made.file, entry)):
                        if isinstance(unit := self._unit_of(method), Unit):
                            yield unit, ranking.POSSIBLE_PART


def _unread(target: Unit) -> list[Lead]:
    return [too_deep(Code(target.file, target.node), is_use=True)] if target.reading.is_too_deep else []


def _label(user: Unit, site: Code) -> str:
    return site.file.symbol(site.node) if user.node is user.file.body.module else user.symbol


def _why(reference: Reference) -> str:
    if reference.fate is Fate.REPORTED:
        return "goes into a log or an error"
    if reference.fate >= Fate.SELECTS and reference.role not in (Role.WRAPS, Role.VALIDATES, *_TYPINGS):
        return "decides a branch"
    if reference.call and reference.call.kind is CallKind.NEW:
        return "instantiated"
    return (
        "called with input"
        if reference.role is Role.CALLS and reference.heat >= Heat.GIVEN
        else _VERBS[reference.role]
    )


def _is_handed_on(callee: Code) -> bool:
    """The result of the call goes straight into another, which may run any of its methods."""
    for outer in islice(callee.file.ancestors(callee.node), 1, None):
        if not isinstance(outer, Property | Object | Array):
            return isinstance(outer, Call)
    return False


def _says_something(header: Unit) -> bool:
    return isinstance(header.value, Class) and bool(header.value.decorators or header.value.extends)


def _can_run(value: Value) -> bool:
    if not isinstance(value, Code):
        return False
    return isinstance(value.node, Class) or (isinstance(value.node, Function) and value.node.body is not None)


def _is_made(value: Value) -> bool:
    """A member whose function comes out of a call, such as `find: cached(query)`."""
    return isinstance(value, Code) and isinstance(value_of(value.node), Call)


def _is_type(unit: Unit) -> bool:
    return isinstance(unit.node, Declare) and unit.node.kind is DeclareKind.TYPE


def _is_dto(unit: Unit) -> bool:
    owner = unit.value
    return isinstance(owner, Class) and not unit.members and any(each.decorators for each in owner.members)


def _share_of_member(member: Property, role: Role, call: Call | None) -> float:
    is_method = isinstance(value_of(member), Function)
    if call is not None and call.kind is CallKind.NEW and member.name == "constructor":
        return ranking.POSSIBLE_PART
    if role is Role.VALIDATES:
        return 0 if is_method else ranking.PART
    if role in (Role.WRAPS, Role.PASSES) and is_method:
        is_run = member.name in CALLED_BY_FRAMEWORK and not member.is_static and not member.decorators
        return ranking.PART if is_run else 0
    return ranking.POSSIBLE_PART if role is Role.PASSES and member.decorators else 0
