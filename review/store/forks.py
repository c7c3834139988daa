"""Shares numbered jobs between forked copies of this process, which inherit all that start-up has built."""

import gc
import logging
import mmap
import os
import select
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn, TypeVar

from msgspec import DecodeError, msgpack

_log = logging.getLogger(__name__)
_Result = TypeVar("_Result")

JOBS_PER_PROCESS = 24
"""Each process reads the code that all routes share once more, which a small run does not repay."""
_MOST_PROCESSES = 4
_POLL_MILLISECONDS = 20
_PATIENCE_SECONDS = 60
"""A copy of a process with threads can inherit a lock that nobody will release."""


def process_count(jobs: int) -> int:
    """Only Linux forks safely."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    return max(min(cores, jobs // JOBS_PER_PROCESS, _MOST_PROCESSES), 1)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A collection would walk every tree in memory, and in a fork copy each page that it touches."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def share_out(
    jobs: int,
    work_here: Callable[[Iterator[int]], None],
    work_in_fork: Callable[[Iterator[int]], _Result],
    result_type: Any,
    checkpoint: Callable[[], None],
) -> list[_Result]:
    """The results of the forks. A job may be done twice, or not at all if its fork is lost."""
    if (count := process_count(jobs)) == 1:
        work_here(iter(range(jobs)))
        return []
    with ExitStack() as stack:
        taken = stack.enter_context(mmap.mmap(-1, jobs))
        pipes = []
        with suppress(OSError):
            for number in range(1, count):
                pipes.append(_fork(work_in_fork, _share(taken, number, count), stack))
        work_here(_share(taken, 0, count))
        replies = [_reply(pipe, checkpoint) for pipe in pipes]
    results = []
    for reply in replies:
        try:
            results.append(msgpack.decode(reply, type=result_type))
        except DecodeError as error:
            _log.warning("A process that ran the checks was lost: %s", error)
    return results


def _share(taken: mmap.mmap, number: int, count: int) -> Iterator[int]:
    """Neighbours use the same code, so a process takes one stretch, and then the ends of the others'."""
    jobs = len(taken)
    start, end = jobs * number // count, jobs * (number + 1) // count
    for job in (*range(start, end), *reversed(range(start)), *reversed(range(end, jobs))):
        if not taken[job]:
            taken[job] = 1
            yield job


def _fork(work: Callable[[Iterator[int]], object], jobs: Iterator[int], stack: ExitStack) -> int:
    ours, theirs = os.pipe()
    stack.callback(os.close, ours)
    parent = os.getpid()
    try:
        with warnings.catch_warnings():
            # It warns of other threads' locks, for which there is `_PATIENCE_SECONDS`.
            warnings.simplefilter("ignore", DeprecationWarning)
            child = os.fork()
        if not child:
            _serve(work, (job for job in jobs if os.getppid() == parent), ours, theirs)
    finally:
        os.close(theirs)
    stack.callback(_end, child)
    return ours


def _serve(work: Callable[[Iterator[int]], object], jobs: Iterator[int], unused: int, pipe: int) -> NoReturn:
    """Leaves without running the parent's exit handlers or flushing its buffers."""
    try:
        os.close(unused)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        with open(pipe, "wb") as stream:
            stream.write(msgpack.encode(work(jobs)))
    finally:
        os._exit(0)


def _reply(pipe: int, checkpoint: Callable[[], None]) -> bytes:
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    parts, deadline = [], time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        checkpoint()
        if poll.poll(_POLL_MILLISECONDS):
            if not (part := os.read(pipe, 1 << 20)):
                break
            parts.append(part)
    return b"".join(parts)


def _end(child: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
