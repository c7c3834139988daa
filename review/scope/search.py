"""Spends a budget on leads: rank by rank, and within a rank the nearest first."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count

from crossguard.resolver.linking.values import Code, Gap
from crossguard.review.scope.leads import Lead, Link
from crossguard.review.scope.links import Links
from crossguard.review.scope.mapped import Mapped
from crossguard.review.scope.references import Manner
from crossguard.review.scope.scope import Rank, UnseenReason
from crossguard.review.scope.selection import Selection
from crossguard.review.scope.units import Unit, Units
from crossguard.review.values.machine import Interest

_SHARES = {Rank.DECIDING: 1.0, Rank.DIRECT: 1.0, Rank.FED: 0.5, Rank.NEAR: 0.35, Rank.ASIDE: 0.2}
"""How full the budget may be with code of each rank. The reviewer can ask for the rest."""
_FARTHEST_DECIDING = 5
"""Further down, the way of request data runs through plumbing that every route shares."""
_SIZE_STEP = 4_000
_FARTHEST_UPWARD = 6
"""What a caller or a middleware does far from its guards is its own affair."""
_ASIDE = (Manner.TYPE, Manner.RENDERED, Manner.REPORTED)


class Search:
    """Ties go to the lead that was met first, so no name has a say."""

    def __init__(
        self,
        selection: Selection,
        units: Units,
        links: Links,
        mapped: Mapped,
        is_excluded: Callable[[str], bool],
    ) -> None:
        self._selection, self._units, self._links, self._mapped = selection, units, links, mapped
        self._is_excluded = is_excluded
        self._queue: list[tuple[tuple[Rank, int, int, int], Lead]] = []
        self._arrivals = count()
        self._followed: set[tuple[Unit, bool]] = set()

    def from_target(self, whole: Unit) -> Iterator[Lead]:
        """The leads of the target's shown lines."""
        selection = self._selection
        for link, interest in self._onward(whole):
            if not selection.is_in_target(link.site) or selection.is_own(link.to):
                continue
            is_type = link.manner is Manner.TYPE or (isinstance(link.to, Unit) and link.to.is_type)
            if link.is_sure and not is_type:
                selection.direct.setdefault(link.to, link)
            if link.manner in _ASIDE or is_type:
                yield Lead(link, Rank.DIRECT if link.to in selection.direct else Rank.ASIDE, 9)
            elif interest or (isinstance(link.to, Unit) and not link.to.is_code and selection.has_routes):
                yield Lead(link, Rank.DECIDING, 1)
            else:
                yield Lead(link, Rank.DIRECT, 1 if link.is_sure and link.manner is not Manner.PASSED else 2)

    def run(self, leads: Iterable[Lead], last_rank: Rank = Rank.ASIDE) -> None:
        """Code past `last_rank` is only listed."""
        self._offer(leads)
        while self._queue:
            _, lead = heapq.heappop(self._queue)
            selection, unit = self._selection, lead.link.to
            if isinstance(unit, Gap):
                selection.leave_out(lead, UnseenReason(unit.kind))
            elif self._is_excluded(unit.file.path):
                selection.leave_out(lead, UnseenReason.EXCLUDED)
            elif selection.is_outdated(unit):
                continue
            elif selection.show(unit, lead, _share(lead) if lead.rank <= last_rank else 0):
                self._follow(unit, lead)
            else:
                selection.leave_out(lead, UnseenReason.OVER_BUDGET)

    def _offer(self, leads: Iterable[Lead]) -> None:
        for lead in leads:
            self._selection.note_use(lead.link)
            if lead.is_upward and lead.rank is Rank.NEAR and lead.distance > _FARTHEST_UPWARD:
                continue
            if lead.rank is Rank.DECIDING and lead.distance > _FARTHEST_DECIDING:
                lead = replace(lead, rank=Rank.FED)
            size = lead.link.to.weight if isinstance(lead.link.to, Unit) else 0
            # Short code leads further for its bytes. Coarse steps keep small edits from changing the order.
            order = lead.rank, lead.distance, size // _SIZE_STEP, next(self._arrivals)
            heapq.heappush(self._queue, (order, lead))

    def _follow(self, unit: Unit, lead: Lead) -> None:
        if (unit, lead.is_upward) in self._followed or self._selection.is_own(unit):
            return
        self._followed.add((unit, lead.is_upward))
        if unit.is_broken:
            self._selection.leave_out(lead, UnseenReason.UNPARSED)
        if header := self._units.header_of(unit):
            link = Link(header, Code(unit.file, unit.node), Manner.TYPE, f"the class of {unit.symbol}", False)
            self._selection.show(header, lead.then(link, lead.rank, 0), _share(lead))
        if lead.link.manner not in (Manner.RENDERED, Manner.REPORTED):
            self._offer(self._leads_from(unit, lead))

    def _leads_from(self, unit: Unit, lead: Lead) -> Iterator[Lead]:
        has_run = self._mapped.has_run(unit)
        for link, interest in self._onward(unit):
            is_constant = isinstance(link.to, Unit) and not link.to.is_code and not link.to.is_type
            if link.manner in _ASIDE or lead.rank is Rank.ASIDE:
                if link.manner is not Manner.TYPE or unit.is_type:
                    yield lead.then(link, Rank.ASIDE, 1)
            elif link.manner is Manner.NAMED:
                yield lead.then(link, lead.rank, 1)
            elif is_constant:
                yield lead.then(link, _rank_of_constant(link, unit, lead), 1)
            elif lead.is_upward or lead.rank is Rank.NEAR:
                yield lead.then(link, Rank.NEAR, 1 if interest and lead.is_upstream else 2)
            elif interest is Interest.UNTRUSTED:
                yield lead.then(link, Rank.FED, 1)
            elif interest or link.manner in (Manner.GIVEN, Manner.APPLIED, Manner.PASSED):
                is_call = link.manner is Manner.GIVEN
                is_unmapped = not has_run or (is_call and not self._is_followed(link))
                yield lead.then(link, Rank.FED if is_unmapped else Rank.NEAR, 1 if is_call else 2)
            else:
                yield lead.then(link, Rank.NEAR, 2)

    def _is_followed(self, link: Link) -> bool:
        """If a route's run did not enter what a call may mean, the map cannot tell what it is given."""
        return isinstance(link.to, Unit) and self._mapped.has_run(link.to)

    def _onward(self, unit: Unit) -> Iterator[tuple[Link, Interest]]:
        links = self._links.of(unit)
        manners = {link.site.node: link.manner for link in links if link.manner is Manner.REPORTED}
        for link, interest in self._mapped.handed(unit):
            yield replace(link, manner=manners.get(link.site.node, link.manner)), interest
        yield from ((link, Interest.NONE) for link in links)


def _share(lead: Lead) -> float:
    """One call below what the target calls, code that is handed its data may fill the budget too."""
    is_next = (
        lead.rank is Rank.FED
        and lead.distance <= 2
        and not lead.is_upward
        and lead.link.manner is Manner.GIVEN
    )
    return 1.0 if is_next else _SHARES[lead.rank]


def _rank_of_constant(link: Link, reader: Unit, lead: Lead) -> Rank:
    """That of the code which reads it. A table, and the parts of a constant's parts, rank lower."""
    is_read = reader.is_code or lead.link.manner is Manner.VALIDATES or not lead.via
    if not is_read or (lead.is_upward and not link.is_sure):
        return max(lead.rank, Rank.NEAR)
    is_minor = not link.is_sure or (isinstance(link.to, Unit) and link.to.is_large and bool(lead.via))
    return max(lead.rank, Rank.FED) if is_minor or lead.rank is Rank.DIRECT else lead.rank
