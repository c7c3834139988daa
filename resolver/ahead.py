"""Reads bodies on a core that would be idle, before they are asked for.

The worker writes to a file in memory. So it never waits for a reader, no thread is needed, and a fork of this
process finds the replies too.
"""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from msgspec import msgpack

from crossguard.resolver.jobs import Job, Outcome, write_frame
from crossguard.resolver.workers import start_process

_NICENESS = 19
_OUTCOME = msgpack.Decoder(Outcome)


class ReadAhead:
    """Does nothing but on Linux. A job that is not done in time is simply done again by whoever needs it."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._positions = {job.path: position for position, job in enumerate(jobs)}
        self._ends = [0]
        self._replies: int | None = None
        self._resources = ExitStack()
        # A Python that was built against an old C library, as conda's is, has no files in memory.
        if sys.platform == "linux" and hasattr(os, "memfd_create") and len(os.sched_getaffinity(0)) > 1:
            with suppress(OSError), open(os.memfd_create("jobs"), "w+b") as request:
                write_frame(request, msgpack.encode(jobs))
                request.seek(0)
                self._resources.callback(os.close, replies := os.memfd_create("replies"))
                process = self._resources.enter_context(start_process(_NICENESS, request, replies))
                self._resources.callback(process.kill)
                self._replies = replies

    def outcome(self, path: str) -> Outcome | None:
        position, ends = self._positions.get(path), self._ends
        if position is None or self._replies is None or sys.platform != "linux":
            return None
        written = os.fstat(self._replies).st_size
        while len(ends) <= position + 1:
            end = ends[-1] + 4 + int.from_bytes(os.pread(self._replies, 4, ends[-1]))
            if end > written:
                return None
            ends.append(end)
        start = ends[position] + 4
        return _OUTCOME.decode(os.pread(self._replies, ends[position + 1] - start, start))

    def close(self) -> None:
        self._replies = None
        self._resources.close()
