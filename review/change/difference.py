"""Holds the maps of a change's two sides against each other."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from crossguard.resolver.source import Source
from crossguard.review.access.rows import Ref, Row
from crossguard.review.change.attribution import Dismissals
from crossguard.review.change.base_routes import BaseRoutes
from crossguard.review.change.change import Change, squeezed
from crossguard.review.change.declarations import EditedDeclarations, declarations_in
from crossguard.review.change.uncovered import uncovered
from crossguard.review.dismissals import Dismissal
from crossguard.review.findings import Finding
from crossguard.review.judged_map import files_of
from crossguard.review.pipeline import Inspector
from crossguard.review.rules.code import Code
from crossguard.review.rules.losses import Comparison, earlier_routes


@dataclass(frozen=True)
class Difference:
    earlier_flows: Sequence[Finding]
    later_flows: Sequence[Finding]
    causes: Mapping[str, set[str]]
    """For each file whose routes or findings differ: the edited files that those routes read."""
    new_dismissals: Sequence[Dismissal]
    comparison: Comparison
    """Of the routes that are not the same on both sides."""
    base_routes: BaseRoutes


def difference(inspector: Inspector, change: Change) -> Difference:
    """The workspace is left with the change applied."""
    workspace = inspector.workspace
    change.revert(workspace)
    workspace.index()
    old_rows, old_flows = inspector.routes(), inspector.flows()
    # Only the base's text can name what lies in an edited file. The other routes can wait.
    in_edits = [row for row in old_rows if _is_named_in(row, change)]
    named = {id(earlier.row): earlier for earlier in earlier_routes(Code(workspace), in_edits)}
    old_declarations = declarations_in(workspace, change.before)
    old_dismissals = Dismissals(workspace, change.before)

    change.apply(workspace)
    workspace.index()
    new_rows, new_flows, code = inspector.routes(), inspector.flows(), Code(workspace)
    gone, come = _unlike(old_rows, new_rows, change)
    before = [
        earlier
        for row in gone
        for earlier in ([named[id(row)]] if id(row) in named else earlier_routes(code, [row]))
    ]
    moved_to = {old: new for new, old in change.renames.items()}
    causes: dict[str, set[str]] = {}
    for row in (*gone, *come):
        path = moved_to.get(row.handler.path, row.handler.path)
        causes.setdefault(path, set()).update(files_of(row).intersection(change.after))
    edited = EditedDeclarations(workspace, old_declarations, declarations_in(workspace, change.after))
    for row in new_rows:
        if homes := edited.read_by(row):
            causes.setdefault(row.handler.path, set()).update(homes)
    for target, *_ in _verdicts(old_flows) ^ _verdicts(new_flows):
        causes.setdefault(moved_to.get(target, target), set())
    dismissals = list(Dismissals(workspace, change.after).added_since(old_dismissals, change))
    comparison = Comparison(code, before, come, moved_to)
    earlier_flows = [*old_flows, *uncovered(new_flows, comparison, old_rows, new_rows)]
    return Difference(
        earlier_flows, new_flows, causes, dismissals, comparison, BaseRoutes.of(before, moved_to)
    )


def _is_named_in(row: Row, change: Change) -> bool:
    return any(
        ref.path in change.before for ref in (row.handler, *(check.definition for check in row.checks))
    )


def _unlike(old: Sequence[Row], new: Sequence[Row], change: Change) -> tuple[list[Row], list[Row]]:
    """The rows of each side that the other lacks."""
    before, after = _outlines(old, change.before), _outlines(new, change.after)
    was, now = Counter(before), Counter(after)
    return (
        [row for row, outline in zip(old, before, strict=True) if was[outline] != now[outline]],
        [row for row, outline in zip(new, after, strict=True) if was[outline] != now[outline]],
    )


def _outlines(rows: Sequence[Row], edited: Mapping[str, Source | None]) -> list[Hashable]:
    """Two are equal if the route runs the same code to the same effect, in whatever place and layout."""
    texts: dict[Ref, str] = {}

    def code(ref: Ref) -> Hashable:
        if (source := edited.get(ref.path)) is None:
            return ref
        if ref not in texts:
            texts[ref] = squeezed(source.text(ref.start, ref.end))
        return texts[ref]

    return [
        (
            (row.kind, row.method, row.pattern, row.handler.path, row.access, row.unseen),
            frozenset(map(code, row.functions)),
            frozenset((guard.symbol, guard.requires, guard.detail, guard.is_partial) for guard in row.guards),
            frozenset((check.requires, check.detail) for check in row.checks),
            frozenset((data.table, data.operation, data.conditions, data.is_tied) for data in row.data),
            frozenset((data.table, data.written) for data in row.data),
            frozenset((sent.table, sent.column, sent.removed) for sent in row.exposures),
        )
        for row in rows
    ]


def _verdicts(flows: Sequence[Finding]) -> set[tuple[str, str, str, str]]:
    return {(flow.target, flow.flow, flow.level, flow.reliability) for flow in flows}
