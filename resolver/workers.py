"""Runs parsing jobs in worker processes, which can be killed and which use every core."""

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import IO

from msgspec import DecodeError, msgpack

from crossguard.resolver.jobs import Job, Outcome, read_frame, write_frame
from crossguard.resolver.limits import PARSE_SECONDS
from crossguard.resolver.source import Obstacle, Unreadable

_MOST_WORKERS = 6
_SPARE_WORKERS = 2
_BATCH = 32
_BACKGROUND_NICENESS = 10
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; from crossguard.resolver.syntax.worker import serve; serve()"
)
_OUTCOME = msgpack.Decoder(Outcome)

Finished = tuple[Job, Outcome]


def run_now(jobs: Sequence[Job], jobs_per_worker: int = _BATCH) -> list[Finished]:
    """Uses workers apart from those of any `Backlog`, so it never waits behind one."""
    count = min(_core_count(), len(jobs) // jobs_per_worker)
    if count < 2:
        return _run_on_spare(jobs)
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(count) as threads:
        shares = threads.map(_run_on_spare, [jobs[start::count] for start in range(count)])
        return [finished for share in shares for finished in share]


class Backlog:
    """Jobs that are worked off while the caller does something else. Its threads end when it is empty."""

    def __init__(self) -> None:
        self.yields_to_others = False
        """Whether its workers run at a low priority."""
        self._waiting: dict[str, Job] = {}
        self._order: deque[str] = deque()
        self._finished: SimpleQueue[list[Finished]] = SimpleQueue()
        self._lock = threading.Lock()
        self._threads: set[threading.Thread] = set()
        self._own_workers: set[Worker] = set()

    def add(self, jobs: Sequence[Job]) -> None:
        with self._lock:
            self._waiting.update((job.path, job) for job in jobs)
            self._order.extend(job.path for job in jobs)
            wanted = min(_core_count(), -(-len(self._waiting) // _BATCH))
            while len(self._threads) < wanted:
                self._threads.add(thread := threading.Thread(target=self._work, daemon=True))
                thread.start()

    def withdraw(self, path: str) -> None:
        with self._lock:
            self._waiting.pop(path, None)

    def collect(self, seconds: float | None) -> list[Finished]:
        """One batch of finished jobs, or none if the time runs out."""
        try:
            return self._finished.get(timeout=seconds)
        except Empty:
            return []

    def close(self) -> None:
        with self._lock:
            self._waiting.clear()
            threads = list(self._threads)
            for worker in self._own_workers:
                worker.abandon()
        for thread in threads:
            thread.join()

    def _work(self) -> None:
        # A little work is not worth a new process, but a lowered priority cannot be raised again.
        worker = None
        while batch := self._take_batch():
            if worker is None and len(batch) == _BATCH:
                worker = Worker(_BACKGROUND_NICENESS if self.yields_to_others else 0)
                with self._lock:
                    self._own_workers.add(worker)
            self._finished.put(worker.run(batch) if worker else _run_on_spare(batch))
        if worker:
            worker.stop()
            with self._lock:
                self._own_workers.discard(worker)

    def _take_batch(self) -> list[Job]:
        batch: list[Job] = []
        with self._lock:
            while self._order and len(batch) < _BATCH:
                if job := self._waiting.pop(self._order.popleft(), None):
                    batch.append(job)
            if not batch:
                self._threads.discard(threading.current_thread())
        return batch


class Worker:
    """One process at a time, replaced when it dies. It ends by itself once its parent has gone."""

    def __init__(self, niceness: int = 0) -> None:
        self._niceness = niceness
        self._process: subprocess.Popen[bytes] | None = None
        self._is_abandoned = False

    def run(self, jobs: Sequence[Job]) -> list[Finished]:
        outcomes: list[Outcome] = []
        retried = -1
        while len(outcomes) < len(jobs) and not self._is_abandoned:
            detail = "the parser crashed on it"
            try:
                outcomes.extend(self._exchange(jobs[len(outcomes) :]))
            except (OSError, DecodeError, RecursionError) as error:
                detail = f"the parser could not be run ({error})"
            if len(outcomes) == len(jobs):
                break
            path = jobs[len(outcomes)].path
            if _ran_out_of_time(self.stop()):
                late = Unreadable(path, Obstacle.LIMIT, f"parsing it takes more than {PARSE_SECONDS} seconds")
                outcomes.append(Outcome(None, "", unreadable=late))
            elif retried == len(outcomes):
                outcomes.append(Outcome(None, "", unreadable=Unreadable(path, Obstacle.CRASH, detail)))
            else:
                # Someone else may have ended the process, through no fault of this file.
                retried = len(outcomes)
        return list(zip(jobs, outcomes, strict=False))

    def stop(self) -> int | None:
        """Ends the process and returns its exit status."""
        process, self._process = self._process, None
        if process is None:
            return None
        process.kill()
        with suppress(OSError), process:
            pass
        return process.wait()

    def abandon(self) -> None:
        """Makes `run` return at once. For use from another thread."""
        self._is_abandoned = True
        if process := self._process:
            process.kill()

    def _exchange(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        process = self._process = self._process or start_process(self._niceness)
        assert process.stdin
        assert process.stdout
        write_frame(process.stdin, msgpack.encode(jobs))
        for _ in jobs:
            if (reply := read_frame(process.stdout)) is None:
                return
            yield _OUTCOME.decode(reply)


_spares: list[Worker] = []
"""Shared by every workspace of the process."""


def _run_on_spare(jobs: Sequence[Job]) -> list[Finished]:
    with _borrowed_worker() as worker:
        return worker.run(jobs)


@contextmanager
def _borrowed_worker() -> Iterator[Worker]:
    try:
        worker = _spares.pop()
    except IndexError:
        worker = Worker()
    try:
        yield worker
    except BaseException:
        # Replies may be left in the pipe.
        worker.stop()
        raise
    if len(_spares) < _SPARE_WORKERS:
        _spares.append(worker)
    else:
        worker.stop()


@atexit.register
def stop_spare_workers() -> None:
    while _spares:
        _spares.pop().stop()


def start_process(
    niceness: int, jobs: IO[bytes] | int = subprocess.PIPE, replies: int = subprocess.PIPE
) -> subprocess.Popen[bytes]:
    """Isolated, and without the working folder on its path, so that it imports nothing from a repository."""
    search_path = [entry for entry in sys.path if os.path.isabs(entry) and not _is_working_folder(entry)]
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _START, *search_path],
        stdin=jobs,
        stdout=replies,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
    )
    if niceness and sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, niceness)
    return process


def _is_working_folder(entry: str) -> bool:
    try:
        return os.path.samefile(entry, os.curdir)
    except OSError:
        return False


def _ran_out_of_time(status: int | None) -> bool:
    return sys.platform != "win32" and status == -signal.SIGPROF


def _core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_spares.clear)
