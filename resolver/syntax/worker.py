"""A worker process: takes jobs on standard input until it closes, and answers each in turn.

A parse holds the interpreter lock and cannot be interrupted, so past a limit the system ends the process.
"""

import faulthandler
import gc
import os
import signal
import sys
from contextlib import suppress

from msgspec import msgpack

from crossguard.resolver.disk import digest_of
from crossguard.resolver.jobs import Job, Outcome, read_frame, write_frame
from crossguard.resolver.limits import FACT_SECONDS, PARSE_SECONDS, WORKER_BYTES
from crossguard.resolver.paths import is_component
from crossguard.resolver.source import Obstacle, Source, Unreadable
from crossguard.resolver.syntax.components import Component
from crossguard.resolver.syntax.extraction import extract
from crossguard.resolver.syntax.lower_types import TooDeep
from crossguard.resolver.syntax.lowering import is_intact, lower
from crossguard.resolver.syntax.parsing import parse, parse_outline


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    # Whatever a library prints must not be taken for a reply.
    os.dup2(2, 1)
    _confine()
    gc.freeze()
    decoder = msgpack.Decoder(list[Job])
    while (request := read_frame(sys.stdin.buffer)) is not None:
        for job in decoder.decode(request):
            reply = _answer(job)
            _end_process_after(0)
            write_frame(replies, reply)


def _answer(job: Job) -> bytes:
    content, stamp = job.read()
    outcome = Outcome(stamp, digest_of(content))
    if isinstance(content, Unreadable):
        outcome.unreadable = content
    elif outcome.digest != job.known_digest:
        try:
            _fill(outcome, content, job)
            return msgpack.encode(outcome)
        except Exception as error:
            outcome.body, outcome.unreadable = None, _explain(job.path, error)
    return msgpack.encode(outcome)


def _fill(outcome: Outcome, source: Source, job: Job) -> None:
    _end_process_after(PARSE_SECONDS)
    path, data = source.path, source.data
    component = Component(path, data) if is_component(path) else None
    if component:
        path, data = path + (".tsx" if component.has_jsx else ".ts"), component.code()
    tree = None
    if job.wants_facts:
        # The index facts always come from the outline, so that they do not depend on who asked first.
        outline = parse_outline(path, data)
        whole = outline or (tree := parse(path, data))
        _end_process_after(FACT_SECONDS)
        outcome.facts = extract(whole.root_node, data)
    if job.wants_body or not job.wants_facts:
        _end_process_after(PARSE_SECONDS)
        root = (tree or parse(path, data)).root_node
        _end_process_after(FACT_SECONDS)
        if job.wants_body:
            body = lower(root, data)
            outcome.body = component.with_template(body) if component else body
        else:
            outcome.is_intact = not component and is_intact(root, data)


def _explain(path: str, error: Exception) -> Unreadable:
    if isinstance(error, TooDeep):
        return Unreadable(path, Obstacle.LIMIT, str(error))
    if isinstance(error, RecursionError):
        return Unreadable(path, Obstacle.LIMIT, "its code is nested too deeply")
    if isinstance(error, MemoryError):
        return Unreadable(path, Obstacle.LIMIT, "parsing it takes too much memory")
    return Unreadable(path, Obstacle.CRASH, f"reading its syntax failed ({type(error).__name__}: {error})")


def _confine() -> None:
    if sys.platform != "win32":
        import resource

        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        for kind, limit in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, WORKER_BYTES)):
            # A lower limit may be in force already, and macOS refuses this one.
            with suppress(ValueError, OSError):
                resource.setrlimit(kind, (limit, limit))


def _end_process_after(seconds: float) -> None:
    """Zero lifts the limit."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()
