"""Decides in code whether a change introduced a finding, and lists the dismissals that it added."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.change.change import Change, squeezed
from crossguard.review.dismissals import KEYWORD, Dismissal, dismissals_in
from crossguard.review.findings import Finding, Origin, Quote, finding_id

MINIMUM_MATCH = 8
"""Characters other than white space. A line such as `});` is in every change."""


class Baseline:
    """What there was before a change."""

    def __init__(self, change: Change, findings: Iterable[Finding]) -> None:
        """`findings` are those of the checks at the base."""
        self._change = change
        moved_to = {old: new for new, old in change.renames.items()}
        self._rows = {
            (moved_to.get(each.target, each.target), self._earlier_identity(each, moved_to))
            for each in findings
        }

    def is_introduced(self, finding: Finding) -> bool:
        if finding.origin is Origin.MODEL:
            return any(_quotes_change(quote, self._change) for quote in finding.evidence)
        path = finding.location.path
        source = self._change.after[path] if path in self._change.renames else None
        return (finding.target, _id_in(path, finding, source) if source else finding.id) not in self._rows

    def _earlier_identity(self, finding: Finding, moved_to: Mapping[str, str]) -> str:
        path = finding.location.path
        source = self._change.before[path] if path in moved_to else None
        return _id_in(moved_to[path], finding, source) if source else finding.id


class Dismissals:
    """The dismissal comments of some files at one moment."""

    def __init__(self, workspace: Workspace, files: Mapping[str, Source | None]) -> None:
        """`files` are what the workspace holds now."""
        self._found: list[tuple[Dismissal, str]] = []
        for path, source in files.items():
            if (
                source
                and KEYWORD.encode() in source.data
                and isinstance(file := workspace.parsed(path), ParsedFile)
            ):
                self._found += [
                    (each, squeezed(source.lines(each.line, each.line))) for each in dismissals_in(file)
                ]

    def added_since(self, earlier: "Dismissals", change: Change) -> Iterator[Dismissal]:
        """A comment that now covers other code counts too."""
        known = Counter((each.place.path, each.name, each.reason, code) for each, code in earlier._found)
        for each, code in self._found:
            key = (change.earlier_path(each.place.path), each.name, each.reason, code)
            known[key] -= 1
            if known[key] < 0:
                yield each


def _id_in(path: str, finding: Finding, source: Source) -> str:
    """An id holds its file's path. This one is the same on both sides of a rename."""
    code = source.lines(finding.location.line, finding.location.end_line)
    return finding_id(finding.defect_class, path, finding.symbol, code)


def _quotes_change(quote: Quote, change: Change) -> bool:
    place, text = quote.place, squeezed(quote.text)
    edit = change.edit(place.path)
    if quote.is_removed:
        return any(_overlap(text, line) for line in edit.removed.values())
    return any(_overlap(text, edit.added.get(number, "")) for number in range(place.line, place.end_line + 1))


def _overlap(quote: str, line: str) -> bool:
    return min(len(quote), len(line)) >= MINIMUM_MATCH and (quote in line or line in quote)
