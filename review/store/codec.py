"""A `Memory` as plain data, for the store and for the way back from a fork."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from crossguard.review.access.rows import Lapse, Ref, Row
from crossguard.review.store.memory import Memory, Result, Slot, Work, reached_from
from crossguard.review.store.questions import Implied, Question
from crossguard.review.store.units import Anchor

_Work = tuple[list[int], list[int]]
"""Positions in `Packed.questions` and in `Packed.works`."""


class _Slot(Struct, array_like=True):
    key: str
    site: Ref
    is_presumed: bool
    result: tuple[Row, tuple[Lapse, ...], _Work] | None


class Packed(Struct, array_like=True):
    digests: dict[str, str]
    questions: list[Question]
    answers: list[str]
    anchors: list[tuple[Ref, Anchor]]
    works: list[_Work]
    start_up: _Work | None
    surveyed: list[str] | None
    lapses: tuple[Lapse, ...]
    slots: list[_Slot]


def pack(memory: Memory, slots: Sequence[Slot], start_up: Work | None) -> Packed:
    """Only what these slots and `start_up` rest on."""
    roots = [slot.result.work for slot in slots if slot.result]
    works = {work: n for n, work in enumerate(reached_from([*roots, start_up] if start_up else roots))}
    questions: dict[Question, int] = {}

    def plain(work: Work) -> _Work:
        asked = [questions.setdefault(question, len(questions)) for question in work.questions]
        return asked, [works[used] for used in work.shared]

    shared, first = [*map(plain, works)], plain(start_up) if start_up else None
    packed = [
        _Slot(
            s.key,
            s.site,
            s.is_presumed,
            (s.result.row, s.result.lapses, plain(s.result.work)) if s.result else None,
        )
        for s in slots
    ]
    return Packed(
        memory.digests,
        list(questions),
        [memory.answers[question] for question in questions],
        [
            (ref, anchor)
            for ref, anchor in memory.anchors.items()
            if (Implied.UNIT, ref.path, anchor[0]) in questions
        ],
        shared,
        first,
        None if memory.surveyed is None else sorted(memory.surveyed),
        memory.lapses,
        packed,
    )


def unpack(packed: Packed) -> Memory:
    surveyed = None if packed.surveyed is None else set(packed.surveyed)
    memory = Memory(packed.digests, surveyed=surveyed, lapses=packed.lapses)
    memory.start_up, memory.slots = absorb(memory, packed)
    return memory


def absorb(memory: Memory, packed: Packed) -> tuple[Work | None, list[Slot]]:
    """Adds its shared work to a memory of the same revision, and returns its start-up and its slots."""

    def asked(positions: Iterable[int]) -> frozenset[Question]:
        return frozenset(map(packed.questions.__getitem__, positions))

    def own(work: _Work) -> Work:
        return Work(asked(work[0]), set(map(works.__getitem__, work[1])))

    memory.answers.update(zip(packed.questions, packed.answers, strict=True))
    memory.anchors.update(packed.anchors)
    works = [memory.shared(asked(questions)) for questions, _ in packed.works]
    for work, (_, used) in zip(works, packed.works, strict=True):
        work.shared.update(map(works.__getitem__, used))
    slots = [
        Slot(
            s.key,
            s.site,
            s.is_presumed,
            Result(s.result[0], s.result[1], own(s.result[2])) if s.result else None,
        )
        for s in packed.slots
    ]
    return own(packed.start_up) if packed.start_up else None, slots
