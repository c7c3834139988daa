"""The server as a process: its streams, its event loop and its end."""

import asyncio
import gc
import logging
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import BinaryIO, NoReturn

from crossguard.server.lsp.connection import Connection
from crossguard.server.lsp.handlers import create_server

_THREADS = 64
"""Room for the highest `concurrency` setting. A thread starts only when all others are busy."""
COLLECTOR_THRESHOLDS = (10_000, 10, 5)
"""A full collection stops every thread. With Python's own thresholds each large scope would cause one."""


def serve() -> NoReturn:
    """Speaks LSP on stdin and stdout until the editor says `exit` or is gone."""
    incoming, outgoing = _claim_standard_streams()
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(name)s: %(message)s")
    # pygls logs whole messages, which can hold a key, and `Connection` reports its faults anyway.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # A request passes between threads several times, and each time waits this long for the analysis thread.
    sys.setswitchinterval(0.001)
    gc.freeze()
    gc.set_threshold(*COLLECTOR_THRESHOLDS)
    code = asyncio.new_event_loop().run_until_complete(_run(incoming, outgoing))
    # An orderly exit would wait for the threads that read stdin or a model's reply.
    os._exit(code)


async def _run(incoming: BinaryIO, outgoing: BinaryIO) -> int:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    server, session = create_server()
    connection = server.protocol
    assert isinstance(connection, Connection)
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        with suppress(AttributeError, NotImplementedError):
            loop.add_signal_handler(getattr(signal, name), connection.end)
    code = await connection.run(incoming, outgoing)
    session.close()
    return code


def _claim_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Afterwards a stray print goes to stderr, and no child process can read or write the protocol."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return incoming, outgoing
