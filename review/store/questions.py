"""What the workspace answers now to each question that a result has asked. No answer holds a position."""

import re
from collections.abc import Callable
from enum import StrEnum
from functools import cached_property

from crossguard.resolver.body import Declare, DeclareKind, Function, Imported
from crossguard.resolver.imports import Definition, Resolution
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.roles import is_auxiliary, is_left_alone
from crossguard.review.routes.controllers import has_controllers
from crossguard.review.routes.conventions import Packages
from crossguard.review.routes.discovery import importers_of_servers, landmarks, survey
from crossguard.review.routes.presumed import may_hold_handlers, style_by_use
from crossguard.review.routes.route import UNREACHED
from crossguard.review.routes.tools import TOOL_SCHEMA, has_tools
from crossguard.review.routes.unreached import builds_command
from crossguard.review.store.units import MODULE, STATEMENTS, Outline, Unit, digest
from crossguard.review.values import bounds
from crossguard.review.values.instances import heirs_in
from crossguard.review.values.modules import is_assigned
from crossguard.review.values.namesakes import candidates, may_define, methods_in
from crossguard.review.values.reads import Asked
from crossguard.review.values.trees import Trees

Question = tuple[str, str, str]
"""An `Asked` or an `Implied`, with a path and a name."""


class Implied(StrEnum):
    """The questions that follow from what was run, without the evaluator asking them."""

    UNIT = "unit"
    DEEP = "deep"
    """A function with those inside it, since a request is charged for its whole size."""
    SIZE = "size"
    SPELLING = "spelling"
    """Of a node whose text names a guard."""
    CONTENT = "content"
    LANDMARKS = "landmarks"
    SIGNATURES = "signatures"
    SURVEY = "survey"
    PROJECT = "project"
    """All that the survey of a file depends on besides its text."""
    EFFECTS = "effects"
    """What start-up has done to a module, or with `MOUNTED` whether it is a router. Only start-up knows."""
    PLACE = "place"
    """Tells apart work that has asked nothing."""


MOUNTED = "mounted"
PROJECT: Question = (Implied.PROJECT.value, "", "")
OF_RESOLVER = frozenset[str](
    {
        Asked.IMPORT,
        Asked.EXPORT,
        Asked.EXPORTS,
        Asked.SUBTYPES,
        Asked.IMPORTERS,
        Asked.NAMESAKES,
        Asked.AUTO_IMPORT,
        Implied.PROJECT,
    }
)
"""The answers to the others change only with the content of their file."""
_WORD = re.compile(rb"[\w$\x80-\xff]*")
_LONGEST_NAME = 60


class Answers:
    """For one revision."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue, trees: Trees) -> None:
        self._workspace = workspace
        self._catalogue = catalogue
        self._trees = trees
        self._outlines: dict[str, Outline | None] = {}
        self._sources: dict[str, Source | None] = {}
        self._surveys: dict[str, str] = {}

    def answer(self, question: Question) -> str:
        kind, path, name = question
        if kind in OF_RESOLVER:
            return digest(self._resolved(kind, path, name))
        if kind == Implied.SURVEY:
            return self.survey(path)
        if kind == Implied.CONTENT:
            return self._workspace.digest(path)
        if kind == Asked.METHODS and not may_define(self._workspace, path, name):
            return ""
        if kind == Implied.PLACE or (outline := self.outline(path)) is None:
            return ""
        if kind in (Implied.UNIT, Implied.DEEP, Implied.SIZE) and name != MODULE[0]:
            return _OF_UNIT[kind](unit, outline.file) if (unit := outline.unit(name)) else ""
        return digest(self._outlined(kind, outline, name))

    def outline(self, path: str) -> Outline | None:
        if path not in self._outlines:
            file = self._trees.files.get(path)
            is_current = file is not None and file.source.digest == self._workspace.digest(path)
            current = file if is_current else self._workspace.parsed(path)
            self._outlines[path] = Outline(current) if isinstance(current, ParsedFile) else None
        return self._outlines[path]

    def release(self) -> None:
        """Frees what is of no use to the next revision."""
        self._outlines.clear()
        self._sources.clear()

    def survey(self, path: str) -> str:
        """Empty for a file in which start-up looks for nothing."""
        if path not in self._surveys:
            is_listed = path in self._paths and not is_left_alone(self._workspace, path)
            source = self._source(path) if is_listed else None
            found = survey(self._workspace, self._catalogue, self._packages, [source]) if source else None
            has_handlers = source is not None and may_hold_handlers(source)
            self._surveys[path] = survey_answer(vars(found) if found else {}, has_handlers=has_handlers)
        return self._surveys[path]

    @cached_property
    def _paths(self) -> frozenset[str]:
        return frozenset(self._workspace.paths())

    @cached_property
    def _packages(self) -> Packages:
        return Packages(self._workspace, self._catalogue)

    def _source(self, path: str) -> Source | None:
        if path not in self._sources:
            source = self._workspace.source(path)
            self._sources[path] = source if isinstance(source, Source) else None
        return self._sources[path]

    def _resolved(self, kind: str, path: str, name: str) -> object:
        workspace = self._workspace
        match kind:
            case Asked.IMPORT:
                return _target(workspace.resolve(path, name))
            case Asked.EXPORT:
                lookup = workspace.lookup(path, name)
                departures = [(way.specifier, way.name, _target(way.resolution)) for way in lookup.departures]
                is_read = workspace.obstacle(path) is None
                return (
                    workspace.is_commonjs(path),
                    is_read,
                    [*map(self._defined, lookup.definitions)],
                    departures,
                )
            case Asked.EXPORTS:
                return workspace.is_commonjs(path) if name else workspace.exported_names(path)
            case Asked.SUBTYPES:
                return list(workspace.subtypes(path, name))
            case Asked.IMPORTERS:
                return list(workspace.importers(path))
            case Asked.NAMESAKES:
                return candidates(workspace, *name.rsplit(" ", 1))
            case Asked.AUTO_IMPORT:
                return self._packages.auto_import(path, name)
        return (
            [(manifest, workspace.digest(manifest)) for manifest in workspace.other_paths("package.json")],
            sorted(importers_of_servers(workspace, self._catalogue)),
            [path for path in workspace.paths() if is_auxiliary(path) and not is_left_alone(workspace, path)],
        )

    def _defined(self, definition: Definition) -> object:
        """By the name that stands at its offset, which needs no parse."""
        source = None if definition.offset is None else self._source(definition.path)
        word = _WORD.match(source.data, definition.offset or 0) if source else None
        return definition.path, self._workspace.is_commonjs(definition.path), word and word[0]

    def _outlined(self, kind: str, outline: Outline, name: str) -> object:
        file = outline.file
        match kind:
            case Asked.NAME:
                return [(unit.digest, _is_variable(file, unit)) for unit in outline.by_name.get(name, ())]
            case Asked.STATEMENTS:
                is_commonjs = self._workspace.is_commonjs(file.path)
                default = outline.by_name.get("export default", ()) if is_commonjs else ()
                return outline.top[STATEMENTS].digest, is_commonjs, [unit.digest for unit in default]
            case Asked.HEIRS:
                return [outline.of_statement[node].id for node in heirs_in(file, name)]
            case Asked.METHODS:
                units = (outline.body_of(function) for function, _ in methods_in(file, name))
                return [(u.id, outline.top[u.id.partition("/")[0]].digest) for u in units if u]
            case Asked.DECLARATIONS:
                # Behind `export *`, a route is placed at the first statement.
                has_star = b"export*" in file.code(0, len(file.source.data))
                return [unit.digest for unit in outline.top.values() if has_star or _is_run(unit)]
            case Implied.LANDMARKS:
                offsets = landmarks(file, self._catalogue)
                return sorted(
                    {(u.id, u.digest) for at in offsets for u in outline.around(at, at + 1) if u.function}
                )
            case Implied.SIGNATURES:
                found = [signature for unit in outline.top.values() for signature in _signatures(file, unit)]
                return found, _declaring(outline)
            case Implied.SPELLING:
                id_, _, ordinal = name.rpartition(" ")
                text = (
                    " ".join(file.text(node).split()) if (node := outline.node((id_, int(ordinal)))) else ""
                )
                return text if len(text) <= _LONGEST_NAME else text.partition("(")[0][:_LONGEST_NAME]
        return [unit.digest for unit in outline.top.values()]


def survey_answer(lists: dict[str, list[object]], *, has_handlers: bool) -> str:
    """`lists` are the fields of a `Survey` of one file."""
    found = [(name, entries) for name, entries in lists.items() if entries]
    return digest(found, has_handlers) if found or has_handlers else ""


def _size(unit: Unit, file: ParsedFile) -> str:
    size = file.size(unit.function) if unit.function else 0
    return f"{size <= bounds.SMALL_BYTES:d}{size < bounds.REPEATED_BYTES:d}{size <= bounds.CHECK_BYTES:d}"


_OF_UNIT: dict[str, Callable[[Unit, ParsedFile], str]] = {
    Implied.UNIT: lambda unit, _: unit.digest,
    Implied.DEEP: lambda unit, _: unit.deep_digest,
    Implied.SIZE: _size,
}


def _target(resolution: Resolution) -> object:
    return resolution.status.value, resolution.path


def _is_variable(file: ParsedFile, unit: Unit) -> bool:
    node = unit.roots[0]
    return type(node) is Declare and node.kind is DeclareKind.VARIABLE and is_assigned(file, node)


def _is_run(unit: Unit) -> bool:
    node = unit.roots[0] if unit.roots else None
    if type(node) is not Declare:
        return True
    return node.kind is not DeclareKind.TYPE and not isinstance(node.value, Function | Imported)


def _declaring(outline: Outline) -> list[object]:
    """The units that may declare a controller or a tool."""
    data = outline.file.source.data
    offsets = [match.start() for match in TOOL_SCHEMA.finditer(data)] if has_tools(data) else []
    units = [unit for at in offsets for unit in outline.around(at, at + 1)]
    return [
        (unit.id, unit.digest) for unit in (*units, *(outline.top.values() if has_controllers(data) else ()))
    ]


def _signatures(file: ParsedFile, unit: Unit) -> list[object]:
    """Of the functions that may be presumed to be handlers, which `(item) => item.id` never is."""
    found: list[object] = []
    for inner in unit.inner.values():
        parameters = inner.function.parameters if inner.function else []
        style = style_by_use(file, inner.function) if inner.function and parameters else ""
        style = style or (UNREACHED if inner.function and builds_command(file, inner.function) else "")
        if parameters and (unit.function is None or parameters[1:] or parameters[0].type or style):
            spelled = [file.code(parameter.start, parameter.end) for parameter in parameters]
            found.append((inner.id, spelled, style))
        found += _signatures(file, inner)
    return found
