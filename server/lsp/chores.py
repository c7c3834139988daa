"""Work on many files, which an analysis does a piece at a time while no open file needs it."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from crossguard.server.lsp.examiner import Examiner, Interrupted
from crossguard.server.lsp.snapshot import Options

_T = TypeVar("_T")


@dataclass(frozen=True)
class Means:
    """What a chore is given. Two are equal if nothing has changed between them."""

    examiner: Examiner
    revision: int
    options: Options
    gives_way: Callable[[], bool]


class Chores:
    """Any thread may add. A chore whose future is cancelled is dropped."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._waiting: deque[tuple[Callable[[Means], Any], Future[Any]]] = deque()
        self._watching: tuple[Means, Future[None]] | None = None

    @property
    def is_watching(self) -> bool:
        return self._watching is not None

    def add(self, chore: Callable[[Means], _T]) -> Future[_T]:
        """If the chore raises `Interrupted`, it is run again later."""
        result: Future[_T] = Future()
        self._waiting.append((chore, result))
        self._wake()
        return result

    def after_change(self, since: Means) -> Future[None]:
        """For one watcher at a time."""
        changed: Future[None] = Future()
        self._watching = since, changed
        self._wake()
        return changed

    def run_next(self, means: Means) -> bool:
        """On the analysis's thread. False if there was nothing to do."""
        if (watching := self._watching) and watching[0] != means:
            with suppress(InvalidStateError):
                watching[1].set_result(None)
        if not self._waiting:
            return False
        chore, result = self._waiting[0]
        # The future can be cancelled at any moment.
        with suppress(InvalidStateError):
            try:
                if not result.cancelled():
                    result.set_result(chore(means))
            except Interrupted:
                return True
            except Exception as error:
                result.set_exception(error)
        self._waiting.popleft()
        return True
