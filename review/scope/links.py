"""Follows the references of a piece of code through the resolver, for code that the map says nothing of."""

from collections.abc import Iterator, Sequence

from crossguard.resolver.body import (
    Block,
    Call,
    CallKind,
    Class,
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
from crossguard.resolver.linking.values import Code, External, Gap, GapKind, Namespace, Value
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope.leads import Link
from crossguard.review.scope.namesakes import Namesakes
from crossguard.review.scope.references import Manner, Reference, import_behind, links_of, references
from crossguard.review.scope.tables import Tables
from crossguard.review.scope.units import Unit, Units, value_of

_MOST_ALTERNATIVES = 6
"""Of more implementations behind one call, the code uses none in particular."""
_SMALL_CLASS = 4
"""A guard or a validator has at most this many members. A class with more is a service."""


class Links:
    def __init__(self, linker: Linker, units: Units) -> None:
        self.namesakes = Namesakes(linker, units)
        self._linker = linker
        self._units = units
        self._tables = Tables(linker, units)
        self._known: dict[Unit, list[Link]] = {}

    def of(self, unit: Unit) -> Sequence[Link]:
        if unit not in self._known:
            found = references(unit.file, unit.node, frozenset(unit.left_out))
            self._known[unit] = [link for reference in found for link in self._follow(unit.file, reference)]
            # A factory lists its products, which does not run them.
            self._known[unit] = [link for link in self._known[unit] if not _lists_member(unit, link)]
            if unit.node is unit.file.body.module:
                self._known[unit] += self._keyed(unit.file)
            owner = unit.file.parent(unit.node)
            if isinstance(owner, Class) and isinstance(owner.extends, Call):
                self._known[unit] += self._strategies(unit.file, owner.extends)
        return self._known[unit]

    def named(self, file: ParsedFile, name: str) -> Iterator[Link]:
        """From each reference of the file whose chain holds this name, to the code of that name."""
        for reference in references(file, file.body.module) if name.encode() in file.source.data else ():
            if any(getattr(node, "name", "") == name for node in links_of(reference.node)):
                links = self._follow(file, reference)
                yield from (link for link in links if getattr(link.site.node, "name", "") == name)

    def _follow(self, file: ParsedFile, reference: Reference) -> list[Link]:
        site = Code(file, reference.node)
        try:
            return list(self._along_chain(site, reference))
        except RecursionError:
            return [Link(Gap.too_deep(*site), site, reference.manner, "")]

    def _along_chain(self, site: Code, reference: Reference) -> Iterator[Link]:
        """In `a.b.c`, the last link that has code is what is used, and those before it are its receivers."""
        file, manner, user = site.file, reference.manner, site.file.symbol(site.node)
        chain = list(links_of(reference.node))
        tables = list(self._tables.queried(file, reference))
        yield from (Link(table, site, Manner.READ, f"queried in {user}", is_sure=False) for table in tables)
        yield from self._strategies(file, reference.call) if reference.call else ()
        if self._is_of_package(file, chain[-1]):
            return
        is_receiver = bool(tables)
        for node in chain[: 1 if reference.is_local else None]:
            found, here = self._behind(file, node, reference), Code(file, node)
            if not found and not tables and node is reference.node:
                for unit in self._guessed(file, reference):
                    yield Link(unit, site, manner, f"may be the method called in {user}", is_sure=False)
            for code in found:
                if isinstance(code, Gap):
                    yield Link(code, here, manner, "", self._is_own_gap(code, here))
                elif not is_receiver:
                    is_sure = len(found) <= _MOST_ALTERNATIVES
                    yield Link(code, here, manner, f"{manner} in {user}", is_sure)
                    for part in self._parts(code, file, reference, ()):
                        yield Link(part, here, manner, f"part of {code.symbol}, {manner} in {user}", False)
                elif manner is not Manner.REPORTED and not isinstance(code.value, Class | Object):
                    yield Link(code, here, Manner.TYPE, f"the receiver of a member in {user}", is_sure=False)
            is_receiver |= any(isinstance(code, Unit) for code in found)

    def _keyed(self, file: ParsedFile) -> Iterator[Link]:
        for node in file.nodes:
            for unit in self.namesakes.registered(file, node):
                why = f"registered under a key in {file.symbol(node)}"
                yield Link(unit, Code(file, node), Manner.GIVEN, why, is_sure=False)

    def _strategies(self, file: ParsedFile, call: Call) -> Iterator[Link]:
        for unit in self.namesakes.strategies(call):
            yield Link(unit, Code(file, call.callee), Manner.NAMED, f"named in {file.symbol(call)}", False)

    def _behind(self, file: ParsedFile, node: Node, reference: Reference) -> list[Unit | Gap]:
        linker, is_last = self._linker, node is reference.node
        found: list[Value] = []
        if isinstance(node, Name | Member) and not reference.is_local:
            found += linker.declarations(file, node)
        if is_last and reference.call:
            found += filter(_can_run, callees(linker, file, reference.call))
            if not found and isinstance(node, Member):
                # `find: cached(query)`
                found += (code for code in linker.declarations(file, node) if _is_made(code))
        elif isinstance(node, Imported) or (is_last and reference.manner is Manner.PASSED):
            for value in linker.values(file, node):
                whole = linker.members([value], "default") if isinstance(value, Namespace) else None
                found += filter(_can_run, [value] if whole is None else linker.evaluate(whole))
        return list(dict.fromkeys(filter(None, map(self._unit_of, found))))

    def _unit_of(self, value: Value) -> Unit | Gap | None:
        if not isinstance(value, Code):
            return value if isinstance(value, Gap) else None
        file, node = value
        is_signature = isinstance(node, Property) and isinstance(file.parent(node), Type)
        return None if is_signature or import_behind(node) else self._units.declaring(file, node)

    def _parts(
        self, unit: Unit, user: ParsedFile, reference: Reference, heirs: tuple[Unit, ...]
    ) -> Iterator[Unit]:
        """The members that come into play when a class or an object is used as a whole."""
        call = reference.call
        is_new = call is not None and call.kind is CallKind.NEW
        is_passed = reference.manner in (Manner.APPLIED, Manner.PASSED) and call is None
        is_passed |= call is not None and is_new and isinstance(user.parent(call), Call)
        is_handed = is_passed and len(unit.members) <= _SMALL_CLASS
        for member in unit.members:
            if is_new if getattr(member, "name", "") == "constructor" else is_handed:
                yield self._units.at(unit.file, member)
        base = unit.value.extends if isinstance(unit.value, Class) and (is_new or is_handed) else None
        for name in (node for node in walk(base) if isinstance(node, Name)) if base else ():
            for parent in map(self._unit_of, self._linker.declarations(unit.file, name)):
                if isinstance(parent, Unit) and parent not in heirs:
                    yield from (parent, *self._parts(parent, user, reference, (*heirs, unit, parent)))

    def _guessed(self, file: ParsedFile, reference: Reference) -> Sequence[Unit]:
        """For `services.books.find(id)`, where little or nothing is known of the receiver."""
        node = reference.node
        if not isinstance(node, Member) or not (reference.call or _may_be_handler(file, node)):
            return ()
        owners = self._linker.values(file, node.owner)
        if any(isinstance(owner, External) and not self.namesakes.may_be_extended(owner) for owner in owners):
            return ()
        homes = [owner.path for owner in owners if isinstance(owner, Namespace)]
        if added := [unit for home in homes for unit in self.namesakes.added_to(home, node.name)]:
            return added
        return self.namesakes.likely(node.name) if reference.manner in (Manner.GIVEN, Manner.PASSED) else ()

    def _is_of_package(self, file: ParsedFile, root: Node) -> bool:
        binding = file.binding(root) if isinstance(root, Name) else None
        imported = file.import_of(binding) if binding else None
        if imported is None:
            return False
        return self._linker.workspace.resolve(file.path, imported.specifier).status is ImportStatus.EXTERNAL

    def _is_own_gap(self, gap: Gap, site: Code) -> bool:
        """The code names the missing thing itself, and does not merely touch a value that came from it."""
        file, node = site
        if isinstance(node, Imported) or (gap.kind is GapKind.UNRESOLVED and gap.path == file.path):
            return True
        if not isinstance(node, Name | Member) or gap not in self._linker.declarations(file, node):
            return False
        return isinstance(node, Name) or gap not in self._linker.values(file, node.owner)


def _may_be_handler(file: ParsedFile, node: Node) -> bool:
    """`app.use(hooks.check)` or `get(path, hooks.check, () => {})`, unlike `n = round(order.total)`."""
    if (call := file.enclosing(node, Call)) is None:
        return False
    is_registration = node in call.arguments and isinstance(file.parent(call), Block)
    return is_registration or any(isinstance(argument, Function) for argument in call.arguments)


def _lists_member(unit: Unit, link: Link) -> bool:
    return link.manner is Manner.READ and isinstance(link.to, Unit) and link.to.node in unit.members


def _can_run(value: Value) -> bool:
    if not isinstance(value, Code):
        return isinstance(value, Gap)
    return isinstance(value.node, Class) or (isinstance(value.node, Function) and value.node.body is not None)


def _is_made(value: Value) -> bool:
    return isinstance(value, Code) and isinstance(value_of(value.node), Call)
