"""Rows that a caller picks by id, where the code itself shows that they have an owner."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crossguard.resolver.body import (
    Call,
    Class,
    Declare,
    Function,
    Member,
    Name,
    Node,
    Property,
    walk,
)
from crossguard.resolver.linking.linker import Linker
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.entries import Entry
from crossguard.review.checks.flow.analysis import Analysis
from crossguard.review.checks.flow.events import Events, Selection
from crossguard.review.checks.queries import OTHER

_KEY = re.compile(r"_?id|uuid|slug", re.IGNORECASE)
_REFERENCE = re.compile(r".+(Id|_id|ID)")
_CALLER = re.compile(
    r"(current|acting)?_?(user|owner|tenant|account|org\w*|team|workspace|session|actor)(_?id)?", re.I
)
_PRIVILEGED = re.compile(r"admin|superuser|staff|cron|internal|webhook", re.IGNORECASE)


@dataclass(frozen=True)
class Unscoped:
    selection: Selection
    rule: Code
    """A sibling query that is scoped, or the parameter that holds the identity and is never used."""
    owner: str
    """The column or parameter that names the owner."""


def unscoped_selections(
    analysis: Analysis, file: ParsedFile, entry: Entry, events: Events
) -> Iterator[Unscoped]:
    """Where nobody signs in there are no owners, and where only administrators get in they do not matter."""
    if (entry.is_presumed and not events.uses_identity) or not (events.uses_identity or events.vouched):
        return
    upstream: str | None = None
    for selection in events.selections.values():
        (column, _), taint = selection.query.conditions[0], selection.taint
        if not _KEY.fullmatch(column) or _is_vouched(events, selection):
            continue
        found = _ignored_identity(selection) or _scoped_sibling(analysis, file, selection, column)
        if found is not None:
            upstream = _upstream_text(analysis.linker, file, entry) if upstream is None else upstream
            is_checked = (
                bool(taint.path)
                and len(taint.path[-1]) > 2
                and re.search(rf"\b{re.escape(taint.path[-1])}\b", upstream)
            )
            if not is_checked and not _PRIVILEGED.search(f"{file.path} {_heading(file, entry)}"):
                yield found


def _is_vouched(events: Events, selection: Selection) -> bool:
    origin, path = selection.taint.subject
    return any((origin, path[:length]) in events.vouched for length in range(len(path) + 1))


def _ignored_identity(selection: Selection) -> Unscoped | None:
    file, node = selection.query.code
    function = file.enclosing(node, Function)
    for parameter in function.parameters if function else ():
        for binding in parameter.bindings:
            if _CALLER.fullmatch(binding.name.lstrip("_")) and not file.uses(binding):
                return Unscoped(selection, Code(file, binding), binding.name)
    return None


def _scoped_sibling(
    analysis: Analysis, target: ParsedFile, selection: Selection, key: str
) -> Unscoped | None:
    """Another query of the table that asks for the same key and for an owner too."""
    query = selection.query
    for file in dict.fromkeys((query.code.file, target)):
        for node in file.nodes:
            sibling = analysis.query(file, node) if type(node) is Call else None
            if sibling is None or sibling.table != query.table:
                continue
            columns = [column for column, _ in sibling.conditions]
            owners = [
                column for column in columns if _REFERENCE.fullmatch(column) and column not in (key, OTHER)
            ]
            if key in columns and owners:
                return Unscoped(selection, sibling.code, owners[0])
    return None


def _wrappers(file: ParsedFile, entry: Entry) -> list[Node]:
    """What runs before the handler: a procedure's chain, a route's middleware, decorators or wrappers."""
    node = entry.node
    if isinstance(node, Property):
        owner = file.parent(node)
        return [*node.decorators, *(owner.decorators if isinstance(owner, Class) else ())]
    call = node.value if isinstance(node, Declare) else node
    if not isinstance(call, Call):
        return []
    return [call.callee, *(each for each in call.arguments[:-1] if not isinstance(each, Function))]


def _heading(file: ParsedFile, entry: Entry) -> str:
    names = (
        each.name for node in _wrappers(file, entry) for each in walk(node) if isinstance(each, Name | Member)
    )
    return " ".join(names)


def _upstream_text(linker: Linker, file: ParsedFile, entry: Entry) -> str:
    """The functions that those lead to. One that names the id is taken to check it."""
    seen: dict[Code, None] = {}
    frontier = [Code(file, node) for node in _wrappers(file, entry)]
    for _ in range(4):
        names = [Code(home, each) for home, node in frontier for each in walk(node) if isinstance(each, Name)]
        declared = [
            each for home, name in names if isinstance(name, Name) for each in linker.declarations(home, name)
        ]
        frontier = [each for each in dict.fromkeys(declared) if isinstance(each, Code) and each not in seen][
            :64
        ]
        seen.update(dict.fromkeys(frontier))
    return "\n".join(
        home.text(node) for home, node in seen if any(isinstance(each, Function) for each in walk(node))
    )
