"""The rows of the map with all that they read, and which of them a change leaves standing."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field

from crossguard.review.access.rows import Lapse, Ref, Row
from crossguard.review.store.questions import Answers, Implied, Question
from crossguard.review.store.refs import moved
from crossguard.review.store.units import Anchor


@dataclass(eq=False, slots=True)
class Work:
    """What outlives a `Read`: its own questions, and the shared work that it used."""

    questions: frozenset[Question]
    shared: set[Work] = field(default_factory=set)

    def is_touched(self, changed: Set[Question], stale: Set[Work]) -> bool:
        return not (changed.isdisjoint(self.questions) and stale.isdisjoint(self.shared))


@dataclass(eq=False, slots=True)
class Result:
    row: Row
    lapses: tuple[Lapse, ...]
    """Of the start-up code that only requests need."""
    work: Work


@dataclass(eq=False, slots=True)
class Slot:
    """One route."""

    key: str
    """Equal for two runs of start-up if the route is declared alike."""
    site: Ref
    is_presumed: bool
    result: Result | None = None


@dataclass(eq=False)
class Memory:
    digests: dict[str, str] = field(default_factory=dict)
    """The content of each file that the rest holds for."""
    answers: dict[Question, str] = field(default_factory=dict)
    anchors: dict[Ref, Anchor] = field(default_factory=dict)
    works: dict[frozenset[Question], Work] = field(default_factory=dict)
    """Shared work is known by what it asked, so that forks and later runs add no copies."""
    start_up: Work | None = None
    """None if the routes may be others by now."""
    surveyed: set[str] | None = None
    """The files that start-up may find something in, if they are known."""
    lapses: tuple[Lapse, ...] = ()
    slots: list[Slot] = field(default_factory=list)

    def shared(self, questions: frozenset[Question]) -> Work:
        return self.works.get(questions) or self.works.setdefault(questions, Work(questions))

    def take_in(self, answers: Mapping[Question, str]) -> set[Work]:
        """Forgets all that was given another answer, and returns the shared work among it."""
        changed = {question for question, answer in answers.items() if self.answers[question] != answer}
        if not changed:
            return set()
        for question in changed:
            del self.answers[question]
        stale = self._with_users(
            {work for asked, work in self.works.items() if not changed.isdisjoint(asked)}
        )
        for work in stale:
            del self.works[work.questions]
        if self.start_up and self.start_up.is_touched(changed, stale):
            self.start_up = None
        for slot in self.slots:
            if slot.result and slot.result.work.is_touched(changed, stale):
                slot.result = None
        return stale

    def relocate(self, edited: Collection[str], answers: Answers) -> None:
        """After `take_in`, so that each place that is still in use lies in a unit that has not changed."""
        anchors = [(ref, self.anchors.pop(ref)) for ref in [r for r in self.anchors if r.path in edited]]
        moves = {}
        for ref, anchor in anchors:
            outline = answers.outline(ref.path)
            # In a unit that has changed, the ordinal may have come to mean another node.
            if (
                outline
                and (Implied.UNIT, ref.path, anchor[0]) in self.answers
                and (node := outline.node(anchor))
            ):
                self.anchors[new := Ref(ref.path, node.start, node.end)] = anchor
                moves.update({ref: new} if new != ref else {})
        if not moves:
            return
        paths = {ref.path for ref in moves}
        self.lapses = moved(self.lapses, moves)
        for slot in self.slots:
            slot.site = moves.get(slot.site, slot.site)
            if (result := slot.result) and any(path in paths for _, path, _ in result.work.questions):
                result.row, result.lapses = moved((result.row, result.lapses), moves)

    def _with_users(self, stale: set[Work]) -> set[Work]:
        users: dict[Work, list[Work]] = {}
        for work in self.works.values() if stale else ():
            for used in work.shared:
                users.setdefault(used, []).append(work)
        pending = list(stale)
        while pending:
            found = [user for user in users.get(pending.pop(), ()) if user not in stale]
            stale.update(found)
            pending += found
        return stale


def reached_from(roots: Iterable[Work]) -> Iterator[Work]:
    """The shared work that these have used, at any remove."""
    pending = list(seen := {used for root in roots for used in root.shared})
    while pending:
        yield (work := pending.pop())
        pending += (new := work.shared - seen)
        seen |= new
