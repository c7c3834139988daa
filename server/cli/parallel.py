"""Shares a list of files between forked copies of this process, which inherit the index."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from crossguard.server.cli.failure import Failure, bug
from crossguard.server.cli.terminal import progress

_Result = TypeVar("_Result")
_Work = Callable[[Sequence[str]], list[_Result]]

BATCH = 32
FILES_PER_PROCESS = 100
"""Each process reads the code that all files share once more, which a small run does not repay."""
_MOST_PROCESSES = 4


def process_count(files: int) -> int:
    """Only Linux forks safely."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    return max(min(cores, files // FILES_PER_PROCESS, _MOST_PROCESSES), 1)


def in_batches(title: str, work: _Work[_Result], paths: Sequence[str]) -> list[_Result]:
    """All that `work` gives for the paths, in any order, with a progress bar."""
    results: list[_Result] = []
    with ExitStack() as stack:
        # The progress bar has a thread, and a process that has threads cannot fork safely.
        batches = _start(work, paths, stack)
        advance = stack.enter_context(progress(title))
        for done, batch in enumerate(batches, 1):
            results += batch
            advance(min(done * BATCH, len(paths)), len(paths))
    return results


def _start(work: _Work[_Result], paths: Sequence[str], stack: ExitStack) -> Iterator[list[_Result]]:
    """The processes start at once, and end with the `stack`."""
    batches = [paths[start : start + BATCH] for start in range(0, len(paths), BATCH)]
    if (count := process_count(len(paths))) == 1:
        return map(work, batches)
    # Neighbouring files use the same code, so each process gets one stretch of the list.
    queues: dict[Connection, deque[Sequence[str]]] = {}
    for number in range(count):
        stretch = batches[len(batches) * number // count : len(batches) * (number + 1) // count]
        queues[_fork(work, list(queues), stack)] = deque(stretch)
    return _collect(queues)


def _fork(work: _Work[_Result], earlier: list[Connection], stack: ExitStack) -> Connection:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(
        target=_serve, args=(work, theirs, [ours, *earlier])
    )
    process.start()
    theirs.close()
    for end in (ours.close, process.join, process.kill):
        stack.callback(end)
    return ours


def _serve(work: _Work[_Result], parent: Connection, inherited: list[Connection]) -> None:
    """Ends once the parent has gone, since it holds no copy of the parent's end of any pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for connection in inherited:
        connection.close()
    with suppress(EOFError, ConnectionError):
        while batch := parent.recv():
            try:
                parent.send(work(batch))
            except Exception as error:
                parent.send(bug(error).message)


def _collect(queues: dict[Connection, deque[Sequence[str]]]) -> Iterator[list[_Result]]:
    def hand_out(connection: Connection) -> bool:
        own, longest = queues[connection], max(queues.values(), key=len)
        if not longest:
            return False
        connection.send(own.popleft() if own else longest.pop())
        return True

    try:
        busy = set(filter(hand_out, queues))
        while busy:
            for connection in busy.intersection(wait(busy)):
                if isinstance(reply := connection.recv(), str):
                    raise Failure(reply)
                if not hand_out(connection):
                    busy.remove(connection)
                yield reply
    except (EOFError, ConnectionError):
        raise Failure("A process that ran the checks was killed, perhaps for want of memory.") from None
