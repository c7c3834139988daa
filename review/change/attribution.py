"""Decides in code whether a change introduced a finding, and lists the dismissals that it added."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from crossguard.resolver.parsed import ParsedFile
from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.change.change import Change, squeezed
from crossguard.review.dismissals import KEYWORD, Dismissal, dismissals_in
from crossguard.review.findings import Finding, Level, Origin, Quote, finding_id

_Key = tuple[str, str]
"""A flow's target and its `flow`."""

MINIMUM_MATCH = 8
"""Characters other than white space. A line such as `});` is in every change."""


@dataclass(frozen=True)
class Losses:
    """The protection that routes had before a change, and lack now."""

    findings: Sequence[Finding]
    files: Mapping[str, ParsedFile]
    """Those that the findings point into."""


class Baseline:
    """What there was before a change."""

    def __init__(
        self,
        change: Change,
        earlier: Iterable[Finding],
        later: Iterable[Finding],
        others: Sequence["Baseline"] = (),
        losses: Losses | None = None,
        levels: Mapping[_Key, Level] | None = None,
    ) -> None:
        """`earlier` and `later` are the checks' flows on the two sides. `others` are for a merge.

        In their place, `levels` can be those of one that another process has made.
        """
        self.losses = losses or Losses((), {})
        self._change = change
        self._others = others
        moved_to = {old: new for new, old in change.renames.items()}
        old = {(moved_to.get(flow.target, flow.target), flow.flow): flow for flow in earlier}
        new = {(flow.target, flow.flow): flow for flow in later}
        self._levels = {key: flow.level for key, flow in old.items()} | dict(levels or {})
        # The flow of a renamed route or file has a new key, and takes over from its like that is gone.
        taken = self._follow_renames(old, new)
        gone: defaultdict[Hashable, list[Level]] = defaultdict(list)
        for key in sorted(old.keys() - new.keys() - taken):
            path = old[key].location.path
            source = change.before[path] if path in moved_to else None
            gone[key[0], _likeness(old[key], moved_to.get(path, path), source)].append(old[key].level)
        for key in sorted(new.keys() - self._levels.keys()):
            path = new[key].location.path
            source = change.after[path] if path in change.renames else None
            if alike := gone[key[0], _likeness(new[key], path, source)]:
                self._levels[key] = min(alike, key=lambda level: level is not new[key].level)
                alike.remove(self._levels[key])

    def _follow_renames(self, old: Mapping[_Key, Finding], new: Mapping[_Key, Finding]) -> set[_Key]:
        """A flow whose file alone was renamed comes first, or a new route could take its place.

        Gives the old flows that live on so.
        """
        gone: defaultdict[Hashable, list[_Key]] = defaultdict(list)
        for key in sorted(old.keys() - new.keys()):
            gone[key[0], old[key].location.path, old[key].likeness].append(key)
        taken = set()
        for key in sorted(new.keys() - old.keys()):
            if alike := gone[key[0], self._change.earlier_path(new[key].location.path), new[key].likeness]:
                taken.add(earlier := alike.pop())
                self._levels[key] = old[earlier].level
        return taken

    @property
    def levels(self) -> dict[_Key, Level]:
        """For each flow, the highest that any parent has."""
        pairs = (pair for parent in (self, *self._others) for pair in parent._levels.items())
        return dict(sorted(pairs, key=lambda pair: -pair[1].rank))

    def is_introduced(self, finding: Finding) -> bool:
        """A flow is, if the base lacks it or has it at a lower level. In a merge, if every parent does."""
        if not all(other.is_introduced(finding) for other in self._others):
            return False
        if finding.origin is Origin.MODEL:
            return any(_quotes_change(quote, self._change) for quote in finding.evidence)
        level = self._levels.get((finding.target, finding.flow))
        return level is None or finding.level.rank < level.rank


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


def _likeness(flow: Finding, path: str, moved: Source | None) -> Hashable:
    """The defect and the steps to it. An id holds its file's path, so that of a `moved` file is made anew."""
    steps = tuple(place.note for place in flow.trace)
    if moved is None:
        return flow.id, steps
    code = moved.lines(flow.location.line, flow.location.end_line)
    return finding_id(flow.defect_class, path, flow.symbol, code), steps


def _quotes_change(quote: Quote, change: Change) -> bool:
    place, text = quote.place, squeezed(quote.text)
    edit = change.edit(place.path)
    if quote.is_removed:
        return any(_overlap(text, line) for line in edit.removed.values())
    return any(_overlap(text, edit.added.get(number, "")) for number in range(place.line, place.end_line + 1))


def _overlap(quote: str, line: str) -> bool:
    return min(len(quote), len(line)) >= MINIMUM_MATCH and (quote in line or line in quote)
