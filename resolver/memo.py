"""Remembers answers along with what each one read, so that a change forgets only what it can affect."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, MutableSequence
from functools import wraps
from typing import Any, Protocol, TypeVar, TypeVarTuple

_SWEEP_MARGIN = 2_000


class Answer:
    """`question` is the name of a remembered method followed by its arguments."""

    __slots__ = ("question", "reads", "value")

    def __init__(self, question: tuple[Any, ...], value: Any, reads: "tuple[Answer | str, ...]") -> None:
        self.question = question
        self.value = value
        self.reads = reads


class Memo:
    """An input is a string that stands for something outside, such as the content of one file."""

    def __init__(self) -> None:
        self.answers: dict[tuple[Any, ...], Answer] = {}
        self.reading: MutableSequence[Answer | str] = deque(maxlen=0)
        """What the answer being worked out has read so far. Append an input to depend on it."""
        self._readers: dict[Answer | str, set[Answer]] = {}
        self._unlinked: list[Answer] = []
        self._sweep_at = _SWEEP_MARGIN

    def work_out(self, question: tuple[Any, ...], method: Callable[..., Any], owner: object) -> Answer:
        outer, self.reading = self.reading, []
        try:
            answer = Answer(question, method(owner, *question[1:]), tuple(self.reading))
        finally:
            self.reading = outer
        self.answers[question] = answer
        self._unlinked.append(answer)
        return answer

    def link(self) -> None:
        """Builds the reverse edges. They are put off because a run that changes nothing never needs them."""
        readers = self._readers
        for answer in self._unlinked:
            for read in answer.reads:
                if read in readers:
                    readers[read].add(answer)
                else:
                    readers[read] = {answer}
        self._unlinked.clear()

    def forget(self, inputs: Iterable[str]) -> list[tuple[Any, ...]]:
        """Drops every answer that rests on these inputs, and returns their questions."""
        self.link()
        pending = [reader for changed in inputs for reader in self._readers.get(changed, ())]
        dropped = []
        while pending:
            answer = pending.pop()
            if self.answers.get(answer.question) is answer:
                dropped.append(answer.question)
                pending += self._readers.get(answer, ())
                self._drop(answer)
        return dropped

    def sweep(self, kept: Collection[str]) -> None:
        """Once they pile up, drops the answers that nothing rests on, such as for half-typed imports."""
        if len(self.answers) < self._sweep_at:
            return
        self.link()
        # An answer is stored after all that it read, so one backward pass frees whole chains.
        for answer in reversed(list(self.answers.values())):
            if answer not in self._readers and answer.question[0] not in kept:
                self._drop(answer)
        self._sweep_at = 2 * len(self.answers) + _SWEEP_MARGIN

    def _drop(self, answer: Answer) -> None:
        del self.answers[answer.question]
        for read in answer.reads:
            if (readers := self._readers.get(read)) is not None:
                readers.discard(answer)
                if not readers:
                    del self._readers[read]


class _HasMemo(Protocol):
    memo: Memo


_Owner = TypeVar("_Owner", bound=_HasMemo)
_Arguments = TypeVarTuple("_Arguments")
_Value = TypeVar("_Value")


def remembered(method: Callable[[_Owner, *_Arguments], _Value]) -> Callable[[_Owner, *_Arguments], _Value]:
    """Keeps a method's answers in its owner's memo. It must not call itself with the same arguments."""
    name = method.__qualname__

    @wraps(method)
    def ask(owner: _Owner, /, *arguments: *_Arguments) -> _Value:
        memo = owner.memo
        question = (name, *arguments)
        answer = memo.answers.get(question) or memo.work_out(question, method, owner)
        memo.reading.append(answer)
        value: _Value = answer.value
        return value

    return ask
