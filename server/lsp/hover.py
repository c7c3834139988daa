"""Hovers on findings, guards and imports. Elsewhere there is nothing to say."""

from collections.abc import Iterator
from textwrap import dedent

from lsprotocol import types as lsp

from crossguard.resolver.body import Declare, DeclareKind, Imported, walk
from crossguard.resolver.imports import Definition, Import, ImportStatus, Lookup, Resolution
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.findings import Origin, Place
from crossguard.review.scope.scope import Scope
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.marks import Mark, marks_in
from crossguard.server.lsp.positions import overlap
from crossguard.server.lsp.prose import Prose
from crossguard.server.lsp.routes import describe_guards
from crossguard.server.lsp.target import Target

_LISTED = 12
"""The most names, or paths that were tried, in one hover."""


def hover(folder: Folder, path: str, position: lsp.Position, *, is_markdown: bool) -> lsp.Hover | None:
    cursor, prose = lsp.Range(position, position), Prose(is_markdown=is_markdown)
    ranges = []
    for mark in marks_in(folder, path):
        if overlap(mark.range, cursor):
            _describe_finding(prose, folder, mark)
            ranges.append(mark.range)
    ranges += describe_guards(prose, folder, path, cursor)
    if (target := folder.targets.get(path)) and target.snapshot and target.report and target.report.scope:
        scope = target.report.scope
        for place, each, name in _import_places(scope.target, target.snapshot.imports):
            if overlap(found := folder.locate(place, target.sources).range, cursor):
                _describe_import(prose, target, scope, each, name)
                ranges.append(found)
                break
    if not str(prose):
        return None
    kind = lsp.MarkupKind.Markdown if is_markdown else lsp.MarkupKind.PlainText
    return lsp.Hover(lsp.MarkupContent(kind, str(prose)), ranges[0])


def _describe_finding(prose: Prose, folder: Folder, mark: Mark) -> None:
    finding, sources = mark.finding, mark.target.sources
    rolls = f", {finding.rolls} of {finding.of} rolls" if finding.of > 1 else ", one roll"
    origin = "built-in check" if finding.origin is Origin.CHECK else f"model{rolls}"
    cwe = [f"CWE-{finding.cwe}"] if finding.cwe else []
    prose.rule()
    prose.heading(finding.title)
    prose.paragraph(" · ".join([finding.defect_class, *cwe, f"{finding.severity} severity", origin]))
    if finding.is_stale:
        prose.paragraph("Stale: the code has changed since this was found.")
    prose.paragraph(finding.explanation)
    prose.paragraph(f"Reliability: {finding.reliability}. {finding.reliability_reason}")
    unseen = {item.symbol: item for item in reversed(mark.target.report.unseen if mark.target.report else ())}
    for symbol in finding.hinges_on:
        item = unseen.get(symbol)
        where = f" from `{item.path}` ({item.reason}). {item.remedy}" if item else ""
        prose.item(f"Not seen: `{symbol}`{where}")
    prose.paragraph(finding.remedy and f"Remedy: {finding.remedy}")
    for quote in finding.evidence:
        prose.paragraph(f"Evidence in `{folder.name(quote.place, sources)}`:")
        prose.code(dedent(quote.text))
    if not finding.evidence and (source := sources.get(finding.location.path)) and not mark.is_at_defect:
        place = finding.location
        prose.paragraph(f"The defect is in `{folder.name(place, sources)}`:")
        prose.code(dedent(source.lines(place.line, min(place.end_line, place.line + 5)))[:1_000])
    if finding.guard:
        prose.paragraph(f"Guard: `{folder.name(finding.guard, sources)}` {finding.guard.note}")


def _import_places(
    file: ParsedFile, imports: tuple[Import, ...]
) -> Iterator[tuple[Place, Import, str | None]]:
    """The specifiers, then the imported names, then the statements around them."""
    yield from ((Place.of(file.source, each.start, each.end), each, None) for each in imports)
    statements = {}
    for node in file.body.module.statements:
        if not isinstance(node, Declare) or node.kind is not DeclareKind.IMPORT:
            continue
        each = next((each for each in imports if node.start <= each.start < node.end), None)
        name = next((inner.name for inner in walk(node) if isinstance(inner, Imported)), None)
        if each:
            statements[node.start, node.end] = each
            yield from (
                (Place.of(file.source, bound.start, bound.end), each, name) for bound in node.bindings
            )
    yield from ((Place.of(file.source, *span), each, None) for span, each in statements.items())


def _describe_import(prose: Prose, target: Target, scope: Scope, each: Import, name: str | None) -> None:
    resolution = each.resolution
    prose.rule()
    if resolution.status is ImportStatus.UNRESOLVED:
        prose.heading(f"`{each.specifier}` is unresolved")
        _describe_unresolved(prose, resolution)
        for problem in target.snapshot.config_problems if target.snapshot else ():
            prose.paragraph(problem)
    elif resolution.status is ImportStatus.SOURCE:
        prose.paragraph(f"`{each.specifier}` leads to `{resolution.path}`.")
        names = [name] if name and name in each.names else list(each.names)
        for listed in names[:_LISTED]:
            for line in _chains(listed, each.names[listed], scope):
                prose.item(line)
        if len(names) > _LISTED:
            prose.item(f"and {len(names) - _LISTED} more")
    else:
        kind = "a package or built-in module" if resolution.status is ImportStatus.EXTERNAL else "an asset"
        prose.paragraph(f"`{each.specifier}` is {kind}. Crossguard does not read it.")


def _describe_unresolved(prose: Prose, resolution: Resolution) -> None:
    prose.paragraph(resolution.reason and _sentence(resolution.reason))
    prose.paragraph(resolution.remedy and _sentence(resolution.remedy))
    if resolution.tried:
        config = f", under `{resolution.config}`" if resolution.config else ""
        prose.paragraph(f"Tried with each source suffix and as a folder{config}:")
    for path in resolution.tried[:_LISTED]:
        prose.item(f"`{path}`")
    if len(resolution.tried) > _LISTED:
        prose.item(f"and {len(resolution.tried) - _LISTED} more")


def _chains(name: str, lookup: Lookup, scope: Scope) -> Iterator[str]:
    for found in lookup.definitions:
        barrels = (
            found.barrels if len(found.barrels) <= _LISTED else (found.barrels[0], "…", found.barrels[-1])
        )
        steps = " → ".join(f"`{step}`" for step in (*barrels, f"{found.path}:{found.line}"))
        yield f"`{name}`: {steps}, {_standing(name, found, scope)}"
    for way in lookup.departures[:_LISTED]:
        fate = f": {way.resolution.reason}" if way.resolution.status is ImportStatus.UNRESOLVED else ""
        yield f"`{name}`: `{way.path}` → `{way.specifier}`, {way.resolution.status}{fate}"
    if not lookup.definitions and not lookup.departures:
        yield f"`{name}`: no such export was found"


def _standing(name: str, found: Definition, scope: Scope) -> str:
    if scope.shows(found.path, found.line):
        return "in scope"
    if found.offset is None and any(piece.path == found.path for piece in scope.slices):
        return "in scope as far as it is used"
    for item in scope.unseen:
        is_withheld = any(piece.holds(found.path, found.line) for piece in item.withheld)
        if item.path == found.path and (is_withheld or item.symbol.partition(".")[0] == name):
            return f"unseen ({item.reason})"
    return "not in scope"


def _sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:].rstrip('.')}."
