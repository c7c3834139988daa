"""Follows a query to the Prisma models or the Drizzle table that decide what its rows hold."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from crossguard.resolver.body import Declare, DeclareKind, Member, Name, Node, Object, Property, bare
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code, Namespace
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.prisma import client_name, parse_prisma
from crossguard.resolver.source import Source
from crossguard.review.scope.references import Reference
from crossguard.review.scope.units import Unit, Units

_OPERATIONS = ("findUnique", "findFirst", "findMany", "create", "update", "upsert", "delete", "count")
"""How the names of Prisma's operations start."""
_DRIZZLE_PACKAGES = ("drizzle-orm/pg-core", "drizzle-orm/mysql-core", "drizzle-orm/sqlite-core")


class Tables:
    """A query is known by its shape, `client.table.operation(...)`, since no import leads to the table."""

    def __init__(self, linker: Linker, units: Units) -> None:
        self._linker = linker
        self._workspace = linker.workspace
        self._units = units

    def queried(self, file: ParsedFile, reference: Reference) -> Iterator[Unit]:
        callee, call = reference.node, reference.call
        if call is None or not isinstance(callee, Member) or not callee.name.startswith(_OPERATIONS):
            return
        if not isinstance(table := callee.owner, Member) or not self._workspace.is_indexed:
            return
        if isinstance(table.owner, Member) and table.owner.name == "query":
            yield from self._drizzle_tables(table.name)
        elif model := self._find(table.name, file.path):
            yield model
            kinds = (self._type_of(model, field.name) for field in _entries(model.value))
            yield from (kind for kind in kinds if kind and _is_enum(kind))
            yield from self._joined(model, call.arguments[0]) if call.arguments else ()

    def _drizzle_tables(self, name: str) -> Iterator[Unit]:
        paths = {path for package in _DRIZZLE_PACKAGES for path in self._workspace.package_importers(package)}
        for path in sorted(paths):
            if any(found.path == path for found in self._workspace.lookup(path, name).definitions):
                for code in self._linker.members([Namespace(path)], name):
                    if isinstance(code, Code) and (declare := code.file.enclosing(code.node, Declare)):
                        yield self._units.at(code.file, declare)

    def _joined(self, model: Unit, options: Node) -> Iterator[Unit]:
        """The models whose rows come along through `include` and `select`."""
        for option in _entries(options):
            if option.name in ("include", "select") and option.value:
                for entry in _entries(option.value):
                    related = self._type_of(model, entry.name)
                    if related and not _is_enum(related):
                        yield related
                        yield from self._joined(related, entry.value) if entry.value else ()

    def _type_of(self, model: Unit, name: str | None) -> Unit | None:
        declared = next((field.type for field in _entries(model.value) if field.name == name), None)
        kind = declared.name if declared else None
        return self._find(kind.name, model.file.path) if isinstance(kind, Name) else None

    def _find(self, name: str, user: str) -> Unit | None:
        """Of several schemas that declare the name, the one nearest to its user."""
        models = self._models.get(client_name(name), ())
        return max(models, key=lambda model: len(posixpath.commonpath([model.file.path, user])), default=None)

    @cached_property
    def _models(self) -> dict[str, list[Unit]]:
        models = defaultdict(list)
        for path in self._workspace.other_paths(".prisma"):
            if isinstance(source := self._workspace.source(path), Source):
                file = parse_prisma(source)
                for declare in file.body.module.statements:
                    if isinstance(declare, Declare):
                        models[client_name(declare.bindings[0].name)].append(self._units.at(file, declare))
        return models


def _entries(node: Node) -> Sequence[Property]:
    value = bare(node)
    return value.properties if isinstance(value, Object) else ()


def _is_enum(unit: Unit) -> bool:
    return isinstance(unit.node, Declare) and unit.node.kind is DeclareKind.ENUM
