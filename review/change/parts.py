"""Takes a file apart, so that its two versions can be compared declaration by declaration."""

from collections.abc import Hashable, Iterator

from crossguard.resolver.body import Declare, DeclareKind, Imported, Name, Node, walk
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.prisma import client_name, parse_prisma
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace

Parts = frozenset[Hashable]
"""What stands for each statement and export of one version of a file."""


def parts_of(workspace: Workspace, path: str) -> Parts:
    if path.endswith(".prisma"):
        return frozenset(part for part, _ in _blocks_of(workspace, path))
    file = workspace.parsed(path) if workspace.is_source(path) else None
    if not isinstance(file, ParsedFile):
        return frozenset()
    return frozenset(part for part, _ in (*statements_of(file), *exports_of(workspace, path)))


def statements_of(file: ParsedFile) -> Iterator[tuple[Hashable, Node]]:
    """A declaration may move. Any other statement is run, so its turn is a part of it."""
    turn = 0
    for statement in file.body.module.statements:
        if not isinstance(statement, Declare):
            yield (turn := turn + 1, file.text(statement)), statement
        elif statement.kind is DeclareKind.IMPORT and isinstance(imported := statement.value, Imported):
            yield (imported.specifier, imported.name, *(each.name for each in statement.bindings)), statement
        else:
            yield file.text(statement), statement


def exports_of(workspace: Workspace, path: str) -> Iterator[tuple[Hashable, str]]:
    """Each name with where it leads, since `export *` is no statement."""
    for name in workspace.exported_names(path):
        yield (name, frozenset(each.path for each in workspace.lookup(path, name).definitions)), name


def altered_models(workspace: Workspace, path: str, unchanged: Parts) -> set[str]:
    """As the client spells them: the altered models of a Prisma schema, and those with a field of one."""
    blocks = list(_blocks_of(workspace, path))
    altered = {block.bindings[0].name for part, block in blocks if part not in unchanged}
    holders = {
        block.bindings[0].name
        for _, block in blocks
        if any(isinstance(node, Name) and node.name in altered for node in walk(block))
    }
    return {client_name(name) for name in altered | holders}


def _blocks_of(workspace: Workspace, path: str) -> Iterator[tuple[Hashable, Declare]]:
    if isinstance(source := workspace.source(path), Source):
        statements = statements_of(parse_prisma(source))
        yield from ((part, block) for part, block in statements if isinstance(block, Declare))
