"""What is underlined in a file. Diagnostics, hovers and code actions all start from this."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from lsprotocol import types as lsp

from crossguard.review.findings import Finding, Place
from crossguard.review.scope.scope import Unseen, UnseenReason
from crossguard.server.lsp.folder import Folder
from crossguard.server.lsp.target import Target


@dataclass(frozen=True)
class Mark:
    range: lsp.Range
    finding: Finding
    target: Target
    is_at_defect: bool
    """False at the call that leads to it."""
    others: tuple["Mark", ...] = ()
    """The same defect as other targets reach it."""


@dataclass(frozen=True)
class Gap:
    """The unseen items that a target takes from one place."""

    range: lsp.Range
    items: tuple[Unseen, ...]


def marks_in(folder: Folder, path: str) -> list[Mark]:
    """The file's own calls that lead to a defect, and each defect in it once, at its highest level."""
    calls: list[Mark] = []
    defects: dict[tuple[str, int], list[Mark]] = {}
    for target in folder.reporting_on(path):
        for finding in target.findings:
            for own in at_each_place(finding) if finding.location.path == path else ():
                mark = Mark(folder.locate(own.location, target.sources).range, own, target, True)
                defects.setdefault((finding.id, mark.range.start.line), []).append(mark)
            if target.path == path and not _is_same_line(finding.anchor, finding.location):
                calls.append(
                    Mark(folder.locate(finding.anchor, target.sources).range, finding, target, False)
                )
    for rows in defects.values():
        rows.sort(key=lambda row: (row.finding.urgency[:2], row.finding.is_stale, row.target.path != path))
    marks = [*calls, *(replace(first, others=tuple(others)) for first, *others in defects.values())]
    return sorted(marks, key=lambda mark: (mark.range.start.line, mark.finding.level.rank))


def gaps_in(folder: Folder, target: Target) -> list[Gap]:
    buffer = folder.buffers.get(target.path)
    is_typing = buffer is not None and not buffer.is_saved
    groups: dict[tuple[Place, UnseenReason], list[Unseen]] = {}
    for item in target.report.unseen if target.report else ():
        is_half_typed = is_typing and item.reason is UnseenReason.UNPARSED and item.path == target.path
        if (item.degrades if target.review else item.direct) and not is_half_typed:
            groups.setdefault((item.place or Place.start_of(target.path), item.reason), []).append(item)
    return [
        Gap(folder.locate(place, target.sources).range, tuple(items)) for (place, _), items in groups.items()
    ]


def at_each_place(finding: Finding) -> Iterator[Finding]:
    """Each place that needs mending is underlined, and is dismissed by a comment of its own."""
    yield finding
    for place in finding.also_at:
        others = tuple(other for other in (finding.location, *finding.also_at) if other != place)
        anchor = place if finding.anchor.path == place.path else finding.anchor
        yield replace(finding, location=place, anchor=anchor, also_at=others, trace=())


def _is_same_line(first: Place, second: Place) -> bool:
    return (first.path, first.line) == (second.path, second.line)
