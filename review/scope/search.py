"""Spends a budget on leads, the best first."""

import heapq
from collections.abc import Callable, Iterable
from itertools import count

from crossguard.resolver.linking.values import Gap
from crossguard.review.findings import Place
from crossguard.review.scope import ranking
from crossguard.review.scope.leads import Lead, Onward, Unread
from crossguard.review.scope.scope import UnseenReason
from crossguard.review.scope.selection import Candidate, Selection
from crossguard.review.scope.units import Unit


class Search:
    """Ties go to the lead that was met first, so no name, path or line number has a say."""

    def __init__(self, selection: Selection, is_excluded: Callable[[str], bool]) -> None:
        self._selection = selection
        self._is_excluded = is_excluded
        self._queue: list[tuple[float, int, bool, Candidate]] = []
        self._arrivals = count()
        self._followed: set[Onward] = set()
        self._bulk = 0
        self._bar = 0.0

    def run(self, downward: Iterable[Lead], upward: Iterable[Lead]) -> None:
        downward = list(downward)
        self._reserve_direct(downward)
        # What the target uses is all but certain to be shown, so it counts from the start.
        for unit in self._direct_units():
            self._grow(unit)
        self._offer(downward, 1.0, (), is_upward=False)
        self._offer(upward, 1.0, (), is_upward=True)
        while self._queue:
            priority, _, is_appraised, candidate = heapq.heappop(self._queue)
            self._consider(candidate, -priority, is_appraised)

    def _reserve_direct(self, leads: Iterable[Lead]) -> None:
        """Keeps room for the direct items, unless that would leave too little for what lies deeper."""
        selection = self._selection
        for lead in leads:
            if lead.is_use:
                selection.direct.setdefault(lead.to, lead)
        units = self._direct_units()
        if sum(unit.size for unit in units) <= ranking.RESERVABLE * selection.budget:
            selection.reserve(units)

    def _direct_units(self) -> list[Unit]:
        units = (each for each in self._selection.direct if isinstance(each, Unit))
        return [unit for unit in units if not self._selection.shows(unit) and not self._obstacle(unit)]

    def _obstacle(self, item: Unit | Gap | Unread) -> UnseenReason | None:
        """Why it cannot be shown, whatever its merit."""
        if isinstance(item, Unit):
            return UnseenReason.EXCLUDED if self._is_excluded(item.file.path) else None
        return UnseenReason(item.kind) if isinstance(item, Gap) else UnseenReason.OVER_BUDGET

    def _offer(
        self, leads: Iterable[Lead], relevance: float, via: tuple[Place, ...], *, is_upward: bool
    ) -> None:
        for lead in leads:
            self._selection.uses[lead.to].append(lead.site)
            candidate = Candidate(lead, relevance * lead.weight, via, is_upward)
            self._push(candidate, candidate.relevance, is_appraised=False)

    def _push(self, candidate: Candidate, priority: float, *, is_appraised: bool) -> None:
        if candidate.lead.to in self._selection.direct:
            priority = max(priority, ranking.DIRECT_FLOOR + priority / 100)
        heapq.heappush(self._queue, (-priority, next(self._arrivals), is_appraised, candidate))

    def _consider(self, candidate: Candidate, priority: float, is_appraised: bool) -> None:
        """Code is read, to appraise it, only once its lead is the best there is."""
        selection, unit = self._selection, candidate.lead.to
        if (obstacle := self._obstacle(unit)) or not isinstance(unit, Unit):
            selection.leave_out(candidate, obstacle or UnseenReason.OVER_BUDGET)
            return
        is_direct = unit in selection.direct
        is_worthy = is_direct or priority > self._bar or candidate.lead.is_header
        if selection.shows(unit):
            self._follow(candidate)
        elif is_worthy and not is_appraised and not candidate.lead.is_header:
            self._push(
                candidate,
                candidate.relevance * ranking.appeal_of(unit.reading, candidate.lead),
                is_appraised=True,
            )
        elif is_worthy and selection.show(unit, candidate):
            if not is_direct:
                self._grow(unit)
            if damage := _damage(unit):
                selection.leave_out(candidate, damage)
            self._follow(candidate)
        else:
            selection.leave_out(candidate, UnseenReason.OVER_BUDGET)

    def _follow(self, candidate: Candidate) -> None:
        lead = candidate.lead
        if lead.onward is not None and lead.onward not in self._followed:
            self._followed.add(lead.onward)
            via = (*candidate.via, lead.place)
            self._offer(lead.onward(), candidate.relevance, via, is_upward=candidate.is_upward)

    def _grow(self, unit: Unit) -> None:
        self._bulk += unit.reading.bulk
        self._bar = ranking.bar_at(self._bulk, self._selection.budget)


def _damage(unit: Unit) -> UnseenReason | None:
    return UnseenReason.UNPARSED if unit.is_broken else None
