"""Lets a review's thread have work done on the thread that owns the workspace."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import TypeVar

_T = TypeVar("_T")
_LIFE_SIGN_SECONDS = 1.0


@dataclass(frozen=True)
class Errands:
    """Unlike a chore, an errand waits for no index and no open file: a paid review stands still for it."""

    owner: threading.Thread
    post: Callable[[Callable[[], object]], None]

    def run(self, work: Callable[[], _T]) -> _T:
        """Waits for the result. Raises `TimeoutError` if the owner ends first."""
        answer: Future[_T] = Future()

        def do() -> None:
            try:
                answer.set_result(work())
            except Exception as error:
                answer.set_exception(error)

        self.post(do)
        while self.owner.is_alive() and not answer.done():
            wait([answer], _LIFE_SIGN_SECONDS)
        return answer.result(0)
