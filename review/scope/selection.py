"""The code chosen so far for one scope, and what was passed over."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from crossguard.resolver.linking.values import Code, Gap
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.findings import Place
from crossguard.review.scope.blind_spots import UNPARSED_REMEDY, import_place
from crossguard.review.scope.leads import Lead, Unread
from crossguard.review.scope.lines import Lines, size_of_lines, without
from crossguard.review.scope.scope import Scope, Slice, Unseen, UnseenReason
from crossguard.review.scope.units import Unit

_REMEDIES = {
    UnseenReason.EXCLUDED: "Its file is ignored by git or excluded in .crossguard.toml, so it is never sent.",
    UnseenReason.UNPARSED: UNPARSED_REMEDY,
    UnseenReason.OVER_BUDGET: "Raise scope_budget, or review again with the unseen code.",
}


@dataclass(slots=True)
class Candidate:
    """A lead, as one scope comes to it."""

    lead: Lead
    relevance: float
    via: tuple[Place, ...]
    """Up to the lead's own site, which is not included."""
    is_upward: bool


@dataclass
class Selection:
    target: ParsedFile
    budget: int
    spent: int = 0
    direct: dict[Unit | Gap | Unread, Lead] = field(default_factory=dict)
    """What the target itself uses."""
    uses: dict[Unit | Gap | Unread, list[Code]] = field(default_factory=lambda: defaultdict(list))
    _reserved: dict[Unit, int] = field(default_factory=dict)
    _shown: dict[Unit, Candidate] = field(default_factory=dict)
    _ranges: dict[str, dict[Lines, Unit]] = field(default_factory=lambda: defaultdict(dict))
    _left_out: dict[Unit | Gap | Unread, tuple[Candidate, UnseenReason]] = field(default_factory=dict)

    def shows(self, unit: Unit) -> bool:
        return unit in self._shown or unit.file.path == self.target.path

    def reserve(self, units: Iterable[Unit]) -> None:
        self._reserved = {unit: unit.size for unit in units}
        self.spent += sum(self._reserved.values())

    def show(self, unit: Unit, candidate: Candidate) -> bool:
        """False if it does not fit. A unit absorbs those that lie inside it."""
        taken = self._ranges[unit.file.path]
        self.spent -= self._reserved.pop(unit, 0)
        cost = self._cost(unit)
        if self.spent + cost > self.budget:
            return False
        self.spent += cost
        self._shown[unit] = candidate
        for first, last in unit.ranges:
            for inner in [lines for lines in taken if first <= lines[0] and lines[1] <= last]:
                if inner != (first, last):
                    del taken[inner]
            taken.update(dict.fromkeys(without((first, last), taken), unit))
        return True

    def leave_out(self, candidate: Candidate, reason: UnseenReason) -> None:
        lead = candidate.lead
        if lead.is_wanted or lead.to in self.direct:
            self._left_out.setdefault(lead.to, (candidate, reason))

    def scope(self, blind_spots: Iterable[Unseen]) -> Scope:
        ranges: dict[Unit, list[Lines]] = {unit: [] for unit in self._shown}
        for taken in self._ranges.values():
            for lines in sorted(taken):
                ranges[taken[lines]].append(lines)
        slices = [
            each for unit, lines in ranges.items() for each in self._slices(unit, lines, self._shown[unit])
        ]
        files = {unit.file.path: unit.file for unit in self._shown}
        unseen: dict[tuple[str, str, UnseenReason, str], Unseen] = {}
        for item in (*blind_spots, *self._unseen(files)):
            key = item.symbol, item.path, item.reason, item.remedy if item.path == self.target.path else ""
            unseen[key] = _joined(unseen[key], item) if key in unseen else item
        ordered = sorted(unseen.values(), key=lambda item: not item.direct)
        return Scope(self.target, tuple(slices), tuple(ordered), {**files, self.target.path: self.target})

    def _cost(self, unit: Unit) -> int:
        taken = self._ranges.get(unit.file.path)
        if not taken:
            return unit.size
        fresh = (part for lines in unit.ranges for part in without(lines, taken))
        return sum(size_of_lines(unit.file.source, *lines) for lines in fresh)

    def _slices(self, unit: Unit, ranges: Iterable[Lines], candidate: Candidate) -> Iterator[Slice]:
        lead, path, uses = candidate.lead, unit.file.path, tuple(self.uses[unit])
        via = (*candidate.via, lead.place)
        for first, last in ranges:
            size = size_of_lines(unit.file.source, first, last)
            yield Slice(path, first, last, unit.symbol, lead.why, size, via, candidate.is_upward, uses)

    def _unseen(self, files: dict[str, ParsedFile]) -> Iterator[Unseen]:
        """Adds the files of withheld code to `files`."""
        for missing, (candidate, reason) in self._left_out.items():
            withheld: tuple[Slice, ...] = ()
            if isinstance(missing, Unit):
                path, remedy = missing.file.path, _REMEDIES[reason]
                if reason is UnseenReason.OVER_BUDGET:
                    if not self._cost(missing):
                        continue
                    withheld, files[path] = (
                        tuple(self._slices(missing, missing.ranges, candidate)),
                        missing.file,
                    )
            elif isinstance(missing, Gap):
                is_import = reason is UnseenReason.UNRESOLVED and missing.specifier
                path = missing.specifier or "" if is_import else missing.path
                remedy = missing.remedy or missing.detail
            else:
                path, remedy = (
                    missing.path,
                    "There are too many callers to show. Review that file to see its own.",
                )
            use, symbol = self.direct.get(missing), missing.symbol
            if reason is UnseenReason.EXCLUDED and candidate.lead.is_upward:
                # The target does not spell this name, so it would give away a piece of the excluded file.
                symbol = "code that runs before the target"
            place = (import_place(self.target, use.site.node) or use.place) if use else None
            is_upstream, uses = candidate.lead.is_upward, tuple(self.uses[missing])
            yield Unseen(symbol, path, reason, use is not None, remedy, place, withheld, is_upstream, uses)


def _joined(item: Unseen, namesake: Unseen) -> Unseen:
    return replace(
        item,
        direct=item.direct or namesake.direct,
        place=item.place or namesake.place,
        withheld=item.withheld + namesake.withheld,
        uses=tuple(dict.fromkeys(item.uses + namesake.uses)),
    )
