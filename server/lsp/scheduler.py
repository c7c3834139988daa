"""Decides when each model review starts. It runs nothing and reads no clock but the one it is given."""

import math
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

_Work = TypeVar("_Work")


@dataclass(frozen=True)
class Pace:
    debounce: float
    interval: float
    concurrency: int


@dataclass(frozen=True, eq=False)
class Job(Generic[_Work]):
    file: Hashable
    work: _Work
    is_automatic: bool
    asked_at: float
    cancelled: threading.Event = field(default_factory=threading.Event)


class Scheduler(Generic[_Work]):
    """A file has at most one job that waits, and at most one that runs and is not cancelled."""

    def __init__(self, clock: Callable[[], float], pace: Pace) -> None:
        self.pace = pace
        self.is_paused = False
        """Holds back the automatic jobs."""
        self.focused: Hashable = None
        self._clock = clock
        self._waiting: dict[Hashable, Job[_Work]] = {}
        self._started: list[Job[_Work]] = []
        self._last_automatic: dict[Hashable, float] = {}

    @property
    def waiting(self) -> list[Job[_Work]]:
        return list(self._waiting.values())

    @property
    def running(self) -> list[Job[_Work]]:
        return [job for job in self._started if not job.cancelled.is_set()]

    def waiting_for(self, file: Hashable) -> Job[_Work] | None:
        return self._waiting.get(file)

    def running_for(self, file: Hashable) -> Job[_Work] | None:
        return next((job for job in self.running if job.file == file), None)

    def after_save(self, file: Hashable, work: _Work) -> None:
        """Takes the place of older automatic work. What the user asked for goes on."""
        self.cancel(lambda job: job.file == file and job.is_automatic)
        self._waiting.setdefault(file, Job(file, work, is_automatic=True, asked_at=self._clock()))

    def on_demand(self, file: Hashable, work: _Work) -> None:
        self.cancel(lambda job: job.file == file)
        self._waiting[file] = Job(file, work, is_automatic=False, asked_at=self._clock())

    def cancel(self, chooses: Callable[[Job[_Work]], bool]) -> list[Job[_Work]]:
        """A job that has started keeps its slot until `finish`: its request may still be under way."""
        chosen = list(filter(chooses, (*self.waiting, *self.running)))
        for job in chosen:
            job.cancelled.set()
            if self._waiting.get(job.file) is job:
                del self._waiting[job.file]
        return chosen

    def start_due(self, is_ready: Callable[[Job[_Work]], bool]) -> list[Job[_Work]]:
        """The jobs to run now: the focused file, then what was asked for, then the oldest."""
        now = self._clock()
        self._last_automatic = {
            file: time for file, time in self._last_automatic.items() if time + self.pace.interval > now
        }
        due = [
            job
            for job in self._waiting.values()
            if self._due(job) <= now and not self.running_for(job.file) and is_ready(job)
        ]
        due.sort(key=lambda job: (job.file != self.focused, job.is_automatic, job.asked_at))
        starting = due[: max(0, self.pace.concurrency - len(self._started))]
        for job in starting:
            self._started.append(self._waiting.pop(job.file))
            if job.is_automatic:
                self._last_automatic[job.file] = now
        return starting

    def finish(self, job: Job[_Work]) -> None:
        self._started.remove(job)

    def waive_interval(self, file: Hashable) -> None:
        """Its last review came to nothing, for a cause that the next one need not meet."""
        self._last_automatic.pop(file, None)

    def delay(self) -> float | None:
        """Seconds until the next job falls due. None if the passing of time alone will start nothing."""
        now = self._clock()
        return min((due - now for due in map(self._due, self.waiting) if now < due < math.inf), default=None)

    def _due(self, job: Job[_Work]) -> float:
        if not job.is_automatic:
            return job.asked_at
        if self.is_paused:
            return math.inf
        earliest = self._last_automatic.get(job.file, -math.inf) + self.pace.interval
        return max(job.asked_at + self.pace.debounce, earliest)
