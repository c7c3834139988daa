"""Finds the line of a change that brought a finding about. A pull request shows only its own lines."""

from collections.abc import Collection, Iterator

from crossguard.resolver.workspace import Workspace
from crossguard.review.change.change import Change
from crossguard.review.findings import Finding, Place

_FAR = 1_000_000
"""Lines, for an edit in a file that the finding does not pass."""


def blamed_place(finding: Finding, change: Change, workspace: Workspace, read: Collection[str]) -> Place:
    """The step of its way that was edited, else the nearest edit to that way, else its call.

    `read` are the edited files that the routes of its target read.
    """
    way = (finding.anchor, *finding.places, *filter(None, [finding.guard]))
    for place in way:
        if place.line in change.edit(place.path).added:
            return place
    passed = {place.path for place in way}
    for paths in (read, passed, set(_leading_on(workspace, passed))):
        edits = [
            (min((abs(place.line - line) for place in way if place.path == path), default=_FAR), path, line)
            for path in paths
            if change.after.get(path)
            for line in (*change.edit(path).added, *change.edit(path).seams)
        ]
        if edits:
            _, path, line = min(edits)
            return _whole_line(change, path, line)
    return finding.anchor


def _leading_on(workspace: Workspace, paths: Collection[str]) -> Iterator[str]:
    """The barrels and configs that decide where the imports of these files lead."""
    for path in paths:
        for imported in workspace.imports(path):
            yield from filter(None, (imported.resolution.path, imported.resolution.config))
            for lookup in imported.names.values():
                yield from (barrel for found in lookup.definitions for barrel in found.barrels)


def _whole_line(change: Change, path: str, line: int) -> Place:
    source = change.after[path]
    text = source.lines(line, line).rstrip() if source else ""
    return Place(path, line, len(text) - len(text.lstrip()) + 1, line, len(text) + 1)
