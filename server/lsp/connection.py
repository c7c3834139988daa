"""JSON-RPC on pygls, mended so that every request is answered and the end of the editor is noticed."""

import asyncio
import logging
import os
import threading
from contextlib import suppress
from typing import Any, BinaryIO

from lsprotocol import types as lsp
from pygls import io_
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol

_log = logging.getLogger(__name__)


class Connection(LanguageServerProtocol):
    """Reads on a thread of its own, and handles messages in order on the event loop."""

    async def run(self, incoming: BinaryIO, outgoing: BinaryIO) -> int:
        """Returns the exit code."""
        self._loop = asyncio.get_running_loop()
        self._ended = asyncio.Event()
        self.set_writer(io_.StdoutWriter(outgoing))
        threading.Thread(target=self._read, args=(incoming,), name="reader", daemon=True).start()
        await self._ended.wait()
        return 0 if self._shutdown else 1

    def end(self) -> None:
        self._ended.set()

    def end_with(self, process_id: int) -> None:
        """A child of the editor can keep our stdin open after the editor itself was killed."""
        with suppress(AttributeError, OSError):
            self._loop.add_reader(os.pidfd_open(process_id), self.end)

    def structure_message(self, data: dict[str, Any]) -> dict[str, Any]:
        """pygls calls this for each nested object, and drops a request that fails here. See `_receive`."""
        return data

    def handle_message(self, message: object) -> None:
        self._loop.call_soon_threadsafe(self._receive, message)

    def _read(self, incoming: BinaryIO) -> None:
        def refuse(_error: Exception, _source: object) -> None:
            self._loop.call_soon_threadsafe(
                self._refuse, None, lsp.ErrorCodes.ParseError, "This is not JSON."
            )

        try:
            io_.run(threading.Event(), incoming, self, error_handler=refuse)
        finally:
            self._loop.call_soon_threadsafe(self.end)

    def _receive(self, message: object) -> None:
        if not isinstance(message, dict):
            return self._refuse(None, lsp.ErrorCodes.InvalidRequest, "A message must be an object.")
        method = message.get("method")
        if method == lsp.EXIT:
            return self.end()
        refusal = self._refusal(message) or self._dispatch(message)
        if refusal is None:
            return None
        if "id" in message and "result" not in message and "error" not in message:
            return self._refuse(message["id"], *refusal)
        _log.warning("Dropped a message (%r): %s", method, refusal[1])
        if isinstance(identity := message.get("id"), str) and identity in self._request_futures:
            self._request_futures[identity].set_exception(JsonRpcException(refusal[1]))
        return None

    def _refusal(self, message: dict[str, Any]) -> tuple[int, str] | None:
        if message.get("jsonrpc") != self.VERSION or not isinstance(message.get("id"), int | str | None):
            return lsp.ErrorCodes.InvalidRequest, "This is not JSON-RPC 2.0."
        if "result" in message or "error" in message:
            return None
        if not isinstance(method := message.get("method"), str):
            return lsp.ErrorCodes.InvalidRequest, "A request must name a method."
        if self._shutdown:
            return lsp.ErrorCodes.InvalidRequest, "The server has shut down."
        if self._workspace is None and method != lsp.INITIALIZE:
            return lsp.ErrorCodes.ServerNotInitialized, "The first request must be initialize."
        if self._workspace is not None and method == lsp.INITIALIZE:
            return lsp.ErrorCodes.InvalidRequest, "The server is initialized already."
        return None

    def _dispatch(self, message: dict[str, Any]) -> tuple[int, str] | None:
        method = message.get("method")
        try:
            structured = super().structure_message({"params": None, **message} if method else message)
        except JsonRpcException:
            return lsp.ErrorCodes.InvalidParams, f"Invalid parameters for {method}."
        if method and ("id" in message) != hasattr(structured, "id"):
            return lsp.ErrorCodes.InvalidRequest, f"{method} was sent as the wrong kind of message."
        super().handle_message(structured)
        return None

    def _refuse(self, identity: object, code: int, reason: str) -> None:
        self._send_data({"jsonrpc": self.VERSION, "id": identity, "error": {"code": code, "message": reason}})

    def _execute_handler(self, msg_id: int | str, *args: Any, **kwargs: Any) -> None:
        """pygls keeps the future of a notification for ever: one for each keystroke."""
        super()._execute_handler(msg_id, *args, **kwargs)
        if (future := self._request_futures.get(msg_id)) is not None:
            future.add_done_callback(lambda _: self._request_futures.pop(msg_id, None))

    def _send_data(self, data: Any) -> None:
        try:
            super()._send_data(data)
        except BrokenPipeError:
            self.end()
