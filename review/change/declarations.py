"""The constants, schemas and models that a change edits, and the routes that name them.

A row lists the functions that its route ran. These are what it read besides.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from crossguard.resolver.body import Declare, DeclareKind, Function, Node, children
from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.prisma import parse_prisma
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.access.rows import Row
from crossguard.review.change.change import squeezed

Declarations = Mapping[tuple[str, str], str]
"""By path and name: the text of each at the top level, without the functions in it."""

_WORD = re.compile(r"[\w$]+")


def declarations_in(workspace: Workspace, paths: Iterable[str]) -> Declarations:
    found: dict[tuple[str, str], str] = {}
    for file in filter(None, (_parsed(workspace, path) for path in paths)):
        for statement in file.body.module.statements:
            if type(statement) is Declare and statement.kind is not DeclareKind.IMPORT:
                text = _without_functions(file, statement)
                found |= {(file.path, binding.name): text for binding in statement.bindings}
    return found


class EditedDeclarations:
    """The workspace must hold the later side."""

    def __init__(self, workspace: Workspace, before: Declarations, after: Declarations) -> None:
        self._tables: dict[str, str] = {}
        self._mentions: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        for path, name in _edited(before, after):
            if path.endswith(".prisma"):
                self._tables[_plain(name)] = path
                continue
            word = re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(name.encode()))
            for user in (path, *workspace.users(path)):
                if isinstance(source := workspace.source(user), Source):
                    self._mentions[user] += [(match.start(), path) for match in word.finditer(source.data)]

    def read_by(self, row: Row) -> set[str]:
        """The files of those that the route names."""
        schemas = {self._tables[name] for data in row.data if (name := _plain(data.table)) in self._tables}
        return schemas | {
            home
            for ref in row.functions
            for offset, home in self._mentions.get(ref.path, ())
            if ref.start <= offset < ref.end
        }


def _edited(before: Declarations, after: Declarations) -> set[tuple[str, str]]:
    """With those of the same file that are built from them."""
    edited = {key for key, text in after.items() if squeezed(before.get(key, text)) != squeezed(text)}
    holders: defaultdict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for (path, name), text in after.items() if edited else ():
        for word in set(_WORD.findall(text)):
            holders[path, word].append((path, name))
    # Relations tie every model to every other, so only one step counts there.
    pending = [key for key in edited if not key[0].endswith(".prisma")]
    edited.update([holder for key in edited.difference(pending) for holder in holders[key]])
    while pending:
        following = set(holders[pending.pop()]) - edited
        edited |= following
        pending += following
    return edited


def _parsed(workspace: Workspace, path: str) -> ParsedFile | None:
    if path.endswith(".prisma"):
        return parse_prisma(source) if isinstance(source := workspace.source(path), Source) else None
    file = workspace.parsed(path) if workspace.is_source(path) else None
    return file if isinstance(file, ParsedFile) else None


def _without_functions(file: ParsedFile, statement: Declare) -> str:
    functions: list[tuple[int, int]] = []
    pending: list[Node] = [statement]
    while pending:
        if type(node := pending.pop()) is Function:
            functions.append((node.start, node.end))
        else:
            pending += children(node)
    pieces, start = [], statement.start
    for first, last in sorted(functions):
        pieces.append(file.source.text(start, max(start, first)))
        start = last
    return " ".join((*pieces, file.source.text(start, max(start, statement.end))))


def _plain(table: str) -> str:
    return table.lower().replace("_", "").removesuffix("s")
