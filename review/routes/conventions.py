"""Routes and middleware that a framework finds by the name of their file, and the names that it imports."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from crossguard.resolver.body import Declare, Node
from crossguard.resolver.paths import child, folder_of, is_outside, join, upward
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.libraries.catalogue import Catalogue
from crossguard.review.libraries.rows import Convention
from crossguard.review.routes.paths import constraints, ends_in_parameter, from_file, joined, matcher_covers
from crossguard.review.routes.route import ANY, Role, Route, Step, has_code
from crossguard.review.values import bounds
from crossguard.review.values.builtins import FILE_ENDINGS
from crossguard.review.values.evaluator import Evaluator
from crossguard.review.values.modules import Module
from crossguard.review.values.reads import Read
from crossguard.review.values.things import (
    HOLE,
    Opaque,
    Site,
    Value,
    flattened,
    objects,
    slot,
    strings,
)

_NAME = re.compile(rb'"([@\w./-]+)"\s*:')


class Packages:
    """What the nearest package.json names."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self._workspace = workspace
        self._catalogue = catalogue
        self._manifests = set(workspace.other_paths("package.json"))
        self._names = cache(self._read_names)
        self._supplied = cache(self._read_supplied)

    def home(self, path: str) -> str:
        return next((f for f in upward(folder_of(path)) if child(f, "package.json") in self._manifests), "")

    def depends(self, path: str, names: str) -> bool:
        return not self._names(self.home(path)).isdisjoint(names.split())

    def auto_import(self, path: str, name: str) -> tuple[str, str] | None:
        for row in self._catalogue.auto_imports:
            if self.depends(path, row.dependency):
                if origin := self._supplied(self.home(path), row.folders).get(name):
                    return origin, name
                if self._catalogue.row(self._catalogue.package(row.package), (name,)):
                    return row.package, name
        return None

    def _read_names(self, home: str) -> frozenset[str]:
        source = self._workspace.source(child(home, "package.json"))
        return frozenset(map(bytes.decode, _NAME.findall(source.data)) if isinstance(source, Source) else ())

    def _read_supplied(self, home: str, folders: tuple[str, ...]) -> dict[str, str]:
        below = re.compile(rf"{re.escape(child(home, ''))}/?(\w+/)?({'|'.join(folders)})/")
        paths = filter(below.match, self._workspace.paths())
        return {name: path for path in paths for name in self._workspace.exported_names(path)}


def matching(conventions: Sequence[Convention], source: Source, packages: Packages) -> Iterator[Convention]:
    for row in conventions:
        if (re.search(row.pattern, source.path) and _has_directive(row, source)) and (
            not row.dependency or packages.depends(source.path, row.dependency)
        ):
            yield row


def _has_directive(row: Convention, source: Source) -> bool:
    if row.directive == "use server":
        return re.match(rb"(\s|//[^\n]*\n|/\*(?s:.)*?\*/)*+['\"]use server", source.data) is not None
    return not row.directive or re.search(row.directive.encode(), source.data) is not None


def convention_routes(machine: Evaluator, files: Sequence[tuple[str, Convention]]) -> Iterator[Route]:
    routes: list[tuple[str, Convention, Route]] = []
    listed: set[str] = set()
    for path, row in sorted(files, key=lambda pair: not pair[1].is_table):
        if not (module := machine.modules.load(path)) or not (match := re.search(row.pattern, path)):
            continue
        groups = match.groupdict()
        if row.is_table:
            for file, route in _of_table(machine, module, row):
                listed.add(file)
                routes.append(("", row, route))
        elif not (row.is_flat and path in listed):
            own = from_file(groups["path"] or "", is_flat=row.is_flat) if "path" in groups else ""
            declared = _declared(machine, module, row, own, groups.get("method"))
            routes += [(groups.get("root") or "", row, route) for route in declared]
    before = [(root, row, route) for root, row, route in routes if row.is_middleware]
    for root, row, route in routes:
        if row.is_middleware:
            yield route
            continue
        for home, other, middleware in reversed(before):
            if other.family == row.family and root == home:
                route = _behind(middleware, route)
        yield route


def _behind(middleware: Route, route: Route) -> Route:
    """A caller gets around a matcher that asks about headers, or that leaves out the names of files."""
    matchers, firm = (strings(middleware.metadata.get(name, ())) for name in ("matcher", "firm"))
    if middleware.metadata.get("matcher") and not any(matcher_covers(m, route.pattern) for m in matchers):
        return route
    route.read.shared.add(middleware.read)
    endings = ("", *FILE_ENDINGS) if ends_in_parameter(route.pattern) else ("",)
    if matchers and not all(any(matcher_covers(m, route.pattern + end) for m in firm) for end in endings):
        return replace(route, unseen=(*route.unseen, "whether the middleware's matcher covers every request"))
    return replace(route, steps=(*middleware.steps, *route.steps))


def _of_table(machine: Evaluator, table: Module, row: Convention) -> Iterator[tuple[str, Route]]:
    """Each with its file, whose name says nothing of its path."""
    with machine.isolated(table.file, read := Read()):
        entries = machine.modules.exported(table.file.path, "default", table.file.body.module)
    for path, name in _entries(entries, "/", bounds.MOUNT_DEPTH):
        file = join(folder_of(table.file.path), name)
        if not is_outside(file) and (module := machine.modules.load(file)):
            for route in _declared(machine, module, row, path, None):
                route.read.shared.add(read)
                yield file, route


def _entries(value: Value, above: str, depth: int) -> Iterator[tuple[str, str]]:
    for entry in filter(objects, flattened([value])) if depth else ():
        own = slot(entry, "path")
        path = joined(above, next(iter(strings(own)), HOLE)) if own else above
        yield from ((path, name) for name in strings(slot(entry, "file")))
        yield from _entries(slot(entry, "children"), path, depth - 1)


def _declared(
    machine: Evaluator, module: Module, row: Convention, path: str, named_method: str | None
) -> Iterator[Route]:
    file, whole = module.file, module.file.body.module
    if row.kind == "component":
        yield Route(row.kind, ANY, "", Site(file, whole), (), module.read)
        return
    with machine.isolated(file, listing := Read()):
        names = machine.modules.exported_names(file.path)
    for spelled, method in (
        dict.fromkeys(names, row.exports["*"]) if "*" in row.exports else row.exports
    ).items():
        name, _, inner = spelled.partition(".")
        if name not in names:
            continue
        with machine.isolated(file, read := Read()):
            value = machine.modules.exported(file.path, name, whole)
            value = slot(value, inner) if inner else value
            config = machine.modules.exported(file.path, "config", whole) if "config" in names else ()
        read.shared.add(listing)
        site = Site(file, _export_node(module, name))
        method = (named_method or method).upper()
        if row.is_middleware:
            steps = tuple(Step(Role.MIDDLEWARE, part, site, row.handlers) for part in flattened([value]))
            yield Route("middleware", ANY, "/*", site, steps, read, metadata=_matchers(config))
            continue
        # h3 takes `{ onRequest, handler }` too.
        inner_handler = slot(value, "handler") if row.kind == "http" else ()
        hooks = flattened([slot(value, "onRequest")]) if inner_handler else ()
        before = [Step(Role.MIDDLEWARE, hook, site, row.handlers) for hook in hooks if hook]
        for suffix, handler in _handlers(inner_handler or value):
            steps = (*before, Step(Role.HANDLER, handler, site, row.handlers))
            pattern = path + suffix if path or row.kind != "action" else ""
            group = folder_of(file.path) if path else file.path
            yield Route(
                row.kind, method, pattern, site, steps, read, group=group, metadata=constraints(file.path)
            )


def _matchers(config: Value) -> dict[object, Value]:
    every = list(flattened([slot(config, "matcher")]))
    firm = [matcher for matcher in every if not (slot(matcher, "has") or slot(matcher, "missing"))]
    return {
        name: tuple(atom for matcher in found for atom in slot(matcher, "source") or matcher)
        for name, found in (("matcher", every), ("firm", firm))
    }


def _handlers(value: Value) -> Iterator[tuple[str, Value]]:
    """SvelteKit's `actions` is an object of them."""
    is_guarded = any(type(atom.thing) is Opaque and atom.thing.type == "Guard" for atom in value)
    if has_code(value) or is_guarded:
        yield "", value
    for owner in objects(value):
        yield from (
            ("" if n == "default" else f"?/{n}", held) for n, held in owner.slots.items() if has_code(held)
        )


def _export_node(module: Module, name: str) -> Node:
    statements = module.file.body.module.statements
    renamed = (node for node in statements if type(node) is Declare and node.exported_as == name)
    return module.declared.get(name) or next(
        renamed, statements[0] if statements else module.file.body.module
    )
