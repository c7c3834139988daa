"""The code chosen so far for one scope, and what was passed over."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from crossguard.resolver.linking.values import Code, Gap
from crossguard.resolver.parsed import ParsedFile
from crossguard.review.scope.blind_spots import UNPARSED_REMEDY, import_place
from crossguard.review.scope.leads import Lead, Link, place_of
from crossguard.review.scope.lines import Lines, merged, size_of_lines, without
from crossguard.review.scope.scope import Rank, Scope, Slice, Unseen, UnseenReason, distinct
from crossguard.review.scope.units import Unit

_REMEDIES = {
    UnseenReason.EXCLUDED: "Its file is ignored by git or excluded in .crossguard.toml, so it is never sent.",
    UnseenReason.UNPARSED: UNPARSED_REMEDY,
    UnseenReason.OVER_BUDGET: "Raise scope_budget, or review again with the unseen code.",
}


class Selection:
    """Adds to `base` at most `room` bytes."""

    def __init__(self, base: Scope, room: int) -> None:
        self.has_routes = bool(base.rows)
        self.direct: dict[Unit | Gap, Link] = {}
        """What the target itself uses."""
        self._base, self._room = base, room
        self._spent = self._weight = 0
        self._uses: defaultdict[Unit | Gap, dict[Code, None]] = defaultdict(dict)
        self._shown: dict[Unit, Lead] = {}
        self._ranges: defaultdict[str, dict[Lines, Unit]] = defaultdict(dict)
        self._left_out: dict[Unit | Gap, tuple[Lead, UnseenReason]] = {}
        self._given: defaultdict[str, list[Lines]] = defaultdict(list)
        self._given[base.target.path] += base.target_lines
        for piece in base.slices:
            self._given[piece.path].append((piece.start, piece.end))

    def is_in_target(self, code: Code) -> bool:
        return self._base.shows_code(code)

    def is_own(self, item: Unit | Gap) -> bool:
        """It stands in the lines of the target that are shown anyway."""
        is_of_target = isinstance(item, Unit) and item.file.path == self._base.target.path
        return is_of_target and not self._cost(item)  # type: ignore[arg-type]

    def is_outdated(self, unit: Unit) -> bool:
        """Its file was edited since `base` was built, so its lines would not fit those that are shown."""
        return self._base.files.get(unit.file.path, unit.file).source.digest != unit.file.source.digest

    def note_use(self, link: Link) -> None:
        self._uses[link.to][link.site] = None

    def show(self, unit: Unit, lead: Lead, share: float) -> bool:
        """False if it does not fit that share of the room. A unit absorbs those that lie inside it."""
        if not (cost := self._cost(unit)):
            return True
        is_past_share = share < 1 and self._weight + unit.weight > share * self._room
        if is_past_share or self._spent + cost > self._room:
            return False
        self._spent += cost
        self._weight += unit.weight
        self._shown[unit] = lead
        taken, given = self._ranges[unit.file.path], self._given[unit.file.path]
        for first, last in unit.ranges:
            for inner in [lines for lines in taken if first <= lines[0] and lines[1] <= last]:
                if inner != (first, last):
                    # It takes the place of the better of the two.
                    self._shown[unit] = min(self._shown[unit], self._shown[taken.pop(inner)], key=_order)
                    self._shown[unit] = replace(self._shown[unit], link=lead.link, via=lead.via)
            taken.update(dict.fromkeys(without((first, last), [*taken, *given]), unit))
        return True

    def leave_out(self, lead: Lead, reason: UnseenReason) -> None:
        if lead.rank is not Rank.ASIDE or lead.link.to in self.direct:
            self._left_out.setdefault(lead.link.to, (lead, reason))

    def scope(self) -> Scope:
        base, files = self._base, dict(self._base.files)
        ranges: dict[Unit, list[Lines]] = {unit: [] for unit in self._shown}
        for taken in self._ranges.values():
            for lines in sorted(taken):
                ranges[taken[lines]].append(lines)
        slices = [
            piece for unit, lines in ranges.items() for piece in self._slices(unit, lines, self._shown[unit])
        ]
        files |= {unit.file.path: unit.file for unit in self._shown if unit.file.path not in files}
        # A part may need code of the target that another part reviews.
        own = [(piece.start, piece.end) for piece in slices if piece.path == base.target.path]
        part = base.part and tuple(merged([*base.part, *own]))
        slices = sorted((piece for piece in slices if piece.path != base.target.path), key=Slice.order)
        scope = replace(base, slices=(*base.slices, *slices), part=part)
        unseen = [item for item in base.unseen if not scope.holds_all(item.withheld)]
        return replace(scope, unseen=distinct([*unseen, *self._unseen(files)], base.target), files=files)

    def _cost(self, unit: Unit) -> int:
        path = unit.file.path
        taken = [*self._ranges.get(path, ()), *self._given.get(path, ())]
        fresh = (part for lines in unit.ranges for part in without(lines, taken))
        return sum(size_of_lines(unit.file.source, *lines) for lines in fresh)

    def _slices(self, unit: Unit, ranges: Iterable[Lines], lead: Lead) -> Iterator[Slice]:
        for first, last in ranges:
            yield Slice(
                unit.file.path,
                first,
                last,
                unit.symbol,
                lead.link.why,
                size_of_lines(unit.file.source, first, last),
                lead.places,
                lead.is_upward,
                tuple(self._uses[unit]),
                lead.rank,
                lead.distance,
            )

    def _unseen(self, files: dict[str, ParsedFile]) -> Iterator[Unseen]:
        """Adds the files of withheld code to `files`."""
        target = self._base.target
        for missing, (lead, reason) in self._left_out.items():
            withheld: tuple[Slice, ...] = ()
            if isinstance(missing, Gap):
                is_import = reason is UnseenReason.UNRESOLVED and missing.specifier
                path = missing.specifier or "" if is_import else missing.path
                remedy = missing.remedy or missing.detail
            else:
                path, remedy = missing.file.path, _REMEDIES[reason]
                if reason is UnseenReason.OVER_BUDGET:
                    if not self._cost(missing):
                        continue
                    withheld = tuple(self._slices(missing, missing.ranges, lead))
                    files.setdefault(path, missing.file)
            use, symbol = self.direct.get(missing), missing.symbol
            if reason is UnseenReason.EXCLUDED and not (use or (lead.link.is_sure and not lead.is_upstream)):
                # No shown code spells this name, so it would give away a piece of the excluded file.
                symbol = "code that runs before the target" if lead.is_upward else "code that the target runs"
            first = use or (*lead.via, lead.link)[0]
            is_placed = first.site.file.path == target.path
            yield Unseen(
                symbol,
                path,
                reason,
                use is not None,
                remedy,
                (import_place(target, first.site.node) or place_of(first)) if is_placed else None,
                withheld,
                lead.is_upstream and lead.is_upward,
                tuple(self._uses[missing]),
                is_deciding=lead.rank is Rank.DECIDING,
            )


def _order(lead: Lead) -> tuple[Rank, int]:
    return lead.rank, lead.distance
