"""Servers that are forked from one process, which spares each test the seconds that imports take."""

import multiprocessing
import os
import socket

from crossguard.server.lsp.main import serve

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "pytest", "crossguard.review.model.endpoint"])


def fork_server(prepare=None):
    """The process, which calls `prepare` first, and the loopback address that stands for its streams."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = _FORKS.Process(target=_serve, args=(listener, dict(os.environ), prepare), daemon=True)
        process.start()
        return process, listener.getsockname()


def _serve(listener, environment, prepare):
    os.environ.clear()
    os.environ.update(environment)
    channel, _ = listener.accept()
    channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    for stream in (0, 1):
        os.dup2(channel.fileno(), stream)
    if prepare:
        prepare()
    serve()
