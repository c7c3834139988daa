"""Follows a Prisma query to the models that decide what its rows hold."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from crossguard.resolver.body import Declare, DeclareKind, Member, Name, Node, Object, Property, bare
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.prisma import client_name, parse_prisma
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.scope import ranking
from crossguard.review.scope.frameworks import PRISMA_OPERATIONS
from crossguard.review.scope.leads import Lead
from crossguard.review.scope.references import Reference
from crossguard.review.scope.units import Unit, Units


class PrismaModels:
    """A query is known by its shape, `client.model.operation(...)`, since the client is generated code."""

    def __init__(self, workspace: Workspace, units: Units) -> None:
        self._workspace = workspace
        self._units = units

    def leads(self, file: ParsedFile, reference: Reference, weight: float) -> Sequence[Lead]:
        callee, call = reference.node, reference.call
        if call is None or not isinstance(callee, Member) or callee.name not in PRISMA_OPERATIONS:
            return ()
        table = callee.owner
        model = self._find(table.name, file.path) if isinstance(table, Member) else None
        if model is None:
            return ()
        site, why = Code(file, callee), f"queried in {file.symbol(callee)}"
        joined = self._joined(model, call.arguments[0]) if call.arguments else ()
        return [
            Lead(each, weight * ranking.PART, site, why, partial(self._enums, each))
            for each in dict.fromkeys([model, *joined])
        ]

    def _joined(self, model: Unit, options: Node) -> Iterator[Unit]:
        """The models whose rows come along through `include` and `select`."""
        for option in _entries(options):
            if option.name in ("include", "select") and option.value:
                for entry in _entries(option.value):
                    related = self._type_of(model, entry.name)
                    if related and not _is_enum(related):
                        yield related
                        yield from self._joined(related, entry.value) if entry.value else ()

    def _enums(self, model: Unit) -> Sequence[Lead]:
        return [
            Lead(
                kind,
                ranking.POSSIBLE_PART,
                Code(model.file, field),
                f"a field of {model.symbol}",
                is_wanted=False,
            )
            for field in _entries(model.value)
            if (kind := self._type_of(model, field.name)) and _is_enum(kind)
        ]

    def _type_of(self, model: Unit, field: str | None) -> Unit | None:
        declared = next((each.type for each in _entries(model.value) if each.name == field), None)
        return (
            self._find(declared.name.name, model.file.path)
            if declared and isinstance(declared.name, Name)
            else None
        )

    def _find(self, name: str, user: str) -> Unit | None:
        """Of several schemas that declare the name, the one nearest to its user."""
        candidates = self._models.get(client_name(name), ())
        return max(
            candidates, key=lambda each: len(posixpath.commonpath([each.file.path, user])), default=None
        )

    @cached_property
    def _models(self) -> dict[str, list[Unit]]:
        models = defaultdict(list)
        for path in self._workspace.other_paths(".prisma") if self._workspace.is_indexed else ():
            if isinstance(source := self._workspace.source(path), Source):
                file = parse_prisma(source)
                for declare in file.body.module.statements:
                    if isinstance(declare, Declare):
                        name = declare.bindings[0].name
                        models[client_name(name)].append(self._units.at(file, declare))
        return models


def _entries(node: Node) -> Sequence[Property]:
    value = bare(node)
    return value.properties if isinstance(value, Object) else ()


def _is_enum(unit: Unit) -> bool:
    return isinstance(unit.node, Declare) and unit.node.kind is DeclareKind.ENUM
