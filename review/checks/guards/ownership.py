"""Rows that a caller picks by id, where the code itself shows that they have an owner."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from crossguard.resolver.body import Call, Function, Parameter
from crossguard.resolver.linking.values import Code
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.checks.entries import Entry
from crossguard.review.checks.flow.analysis import Analysis
from crossguard.review.checks.flow.data import Taint
from crossguard.review.checks.flow.events import Events, Selection
from crossguard.review.checks.guards.upstream import Upstream
from crossguard.review.checks.queries import Query

_KEY = re.compile(r"_?id|uuid|slug", re.IGNORECASE)
_REFERENCE = re.compile(r".+(Id|_id|ID)")
_CALLER = re.compile(
    r"(current|acting)?_?(user|owner|tenant|account|org\w*|team|workspace|session|actor)(_?id)?", re.I
)
_OF_CALLER = re.compile(r"\b(session|auth|user|viewer)[?!]?\.\w")
_PRIVILEGED = re.compile(r"admin|superuser|staff|cron|internal|webhook", re.IGNORECASE)
_OPEN = re.compile(r"public|anonymous|unauthenticated", re.IGNORECASE)


@dataclass(frozen=True)
class Unscoped:
    selection: Selection
    rule: Code
    """A query that is scoped, or the parameter that holds the identity and is never used."""
    owner: str
    """The column or parameter that names the owner."""


def unscoped_selections(
    analysis: Analysis, file: ParsedFile, runs: Sequence[tuple[Entry, Events]]
) -> Iterator[Unscoped]:
    identity = {_plain(name) for _, events in runs for name in events.identity}
    for entry, events in runs:
        if entry.is_presumed and not events.identity:
            continue  # It may be a helper, whose caller does the checking.
        signs_in = bool(identity or events.vouched)
        upstream = Upstream(analysis.linker, file, entry)
        for selection in (each for each in events.selections.values() if not _is_vouched(events, each)):
            siblings = _siblings(analysis, file, selection.query)
            found = _ignored_identity(selection) or _scoped_sibling(selection, siblings, identity, signs_in)
            if found and not _is_guarded(selection, file, upstream):
                yield found


def _is_vouched(events: Events, selection: Selection) -> bool:
    origin, path = selection.taint.subject
    return any((origin, path[:length]) in events.vouched for length in range(len(path) + 1))


def _is_guarded(selection: Selection, file: ParsedFile, upstream: Upstream) -> bool:
    """Owners do not matter where only administrators get in, or where everyone is meant to."""
    if any(_PRIVILEGED.search(name) for name in (file.path, *upstream.names)):
        return True
    # Middleware that names the id is taken to check it.
    return any(map(_OPEN.match, upstream.names)) or any(map(upstream.mentions, _names_of(selection.taint)))


def _names_of(taint: Taint) -> list[str]:
    """How middleware would spell this part of the request. A bare `id` would match too much."""
    source = taint.trace[0].node if taint.trace else None
    decorated = [f"params.{each.name}" for each in source.bindings] if isinstance(source, Parameter) else []
    if not taint.path:
        return decorated
    return [taint.path[-1] if len(taint.path[-1]) > 2 else ".".join(taint.path[-2:])]


def _ignored_identity(selection: Selection) -> Unscoped | None:
    (key, _), (file, node) = selection.query.conditions[0], selection.query.code
    function = file.enclosing(node, Function)
    for parameter in function.parameters if function and _KEY.fullmatch(key) else ():
        for binding in parameter.bindings:
            if _CALLER.fullmatch(binding.name.lstrip("_")) and not file.uses(binding):
                return Unscoped(selection, Code(file, binding), binding.name)
    return None


def _scoped_sibling(
    selection: Selection, siblings: Iterable[Query], identity: set[str], signs_in: bool
) -> Unscoped | None:
    """Where nothing asks who is calling, a second column is no sign of an owner."""
    (key, _), (file, node) = selection.query.conditions[0], selection.query.code
    function = file.enclosing(node, Function)
    for sibling in siblings:
        columns = dict(sibling.conditions)
        for owner in (column for column in columns if _REFERENCE.fullmatch(column) and column != key):
            is_caller = not identity.isdisjoint((_plain(owner), _plain(owner).removesuffix("id")))
            is_caller |= _OF_CALLER.search(sibling.code.file.text(columns[owner])) is not None
            is_shown = _KEY.fullmatch(key) and (is_caller or (key in columns and signs_in))
            if is_shown or (is_caller and function and _is_ignored(file, function, owner)):
                return Unscoped(selection, sibling.code, owner)
    return None


def _siblings(analysis: Analysis, target: ParsedFile, query: Query) -> Iterator[Query]:
    """The other queries of the table, those that ask for the same key first."""
    files = dict.fromkeys((query.code.file, target))
    found = (analysis.query(file, node) for file in files for node in file.nodes if type(node) is Call)
    siblings = [each for each in found if each and each is not query and each.table == query.table]
    yield from sorted(siblings, key=lambda each: query.conditions[0][0] not in dict(each.conditions))


def _is_ignored(file: ParsedFile, function: Function, name: str) -> bool:
    """Whether the parameters declare a name that the body never mentions."""
    is_declared = any(name in file.text(parameter) for parameter in function.parameters)
    return is_declared and function.body is not None and name not in file.text(function.body)


def _plain(name: str) -> str:
    """The same for a column and for the field that fills it."""
    return name.replace("_", "").lower()
