"""Finds raw SQL and shell commands that are built from a parameter where no known entry point leads."""

import re
from collections.abc import Callable, Iterator, Sequence

from crossguard.resolver.body import (
    Assign,
    Class,
    Declare,
    Function,
    Member,
    Name,
    Node,
    Object,
    Parameter,
    Property,
)
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks import reporting
from crossguard.review.checks.catalogue.sources import INPUT
from crossguard.review.checks.entries import Argument, Entry
from crossguard.review.checks.flow.analysis import Analysis
from crossguard.review.checks.flow.handlers import run_entry
from crossguard.review.checks.marks import Hazard, Trait
from crossguard.review.report import Untraced
from crossguard.review.scope.users import Users

Entries = Callable[[ParsedFile], Sequence[Entry]]

_WORTH_RUNNING = re.compile(
    rb"(?i)\b(select\s[^;]{0,2000}?\sfrom|insert\s+into|update\s+\S+\s+set|delete\s+from|order\s+by|where\s)"
    rb"|(exec|spawn|raw|unsafe)\w*\s*[(<]|query\s*\("
)
"""Running every function as if it were a handler would double the time of the checks."""


def untraced_in(analysis: Analysis, users: Users, entries: Entries, target: ParsedFile) -> Iterator[Untraced]:
    data = target.source.data
    for function in target.nodes if _WORTH_RUNNING.search(data) else ():
        if type(function) is not Function or not function.parameters or not _holders(target, function):
            continue
        if _WORTH_RUNNING.search(data, function.start, function.end) and not _in_entry(
            entries, target, function
        ):
            found = list(_built_from_parameters(analysis, target, function))
            yield from found if found and not _is_reached(users, entries, Code(target, function)) else ()


def _built_from_parameters(analysis: Analysis, file: ParsedFile, function: Function) -> Iterator[Untraced]:
    arguments = tuple(
        Argument(INPUT, node=given) if _holds_text(given) else None for given in function.parameters
    )
    entry = Entry(function, (function,), arguments)
    reaches = [
        reach
        for reach in run_entry(analysis, file, entry).events.reaches.values()
        if reach.hazard in (Hazard.SQL, Hazard.SHELL) and Trait.COMPOSED in reach.taint.marks
    ]
    first, last = file.lines(function)
    for flow in reporting.flow_findings(file, entry, reaches):
        if flow.location.path == file.path and first <= flow.location.line <= last:
            yield Untraced(flow.defect_class, flow.symbol, flow.location)


def _holds_text(parameter: Parameter) -> bool:
    name = parameter.type.name if parameter.type else None
    return not (isinstance(name, Name) and name.name in ("number", "boolean", "bigint"))


def _is_reached(users: Users, entries: Entries, start: Code) -> bool:
    pending, seen = [start], set()
    while pending:
        file, node = pending.pop()
        if _in_entry(entries, file, node):
            return True
        is_member = False
        for holder in _holders(file, node):
            if (holder, is_member) not in seen:
                seen.add((holder, is_member))
                # `table.other()` does not run this member of `table`, but `table[name]()` may.
                sites = users.of(file, holder).sites
                pending += (site for site in sites if not (is_member and _is_owner(site)))
            is_member = isinstance(holder, Property) and isinstance(file.parent(holder), Object)
    return False


def _in_entry(entries: Entries, file: ParsedFile, node: Node) -> bool:
    return any(entry.node.start <= node.start and node.end <= entry.node.end for entry in entries(file))


def _holders(file: ParsedFile, node: Node) -> list[Node]:
    """The declarations around the node by which other code may run it, the nearest first."""
    holders: list[Node] = []
    for outer in file.ancestors(node):
        if isinstance(outer, Declare | Assign | Property) and (
            isinstance(outer.value, Function) or file.enclosing(outer, Function) is None
        ):
            holders.append(outer)
            is_method = isinstance(outer, Property) and isinstance(file.parent(outer), Class)
            if is_method and getattr(outer, "name", None) != "constructor":
                break
    return holders


def _is_owner(site: Code) -> bool:
    return isinstance(site.file.parent(site.node), Member)
