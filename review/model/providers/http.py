"""The HTTP client that every SDK is given, and what its failures mean."""

import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import cast

import httpx2

from crossguard.review.model.exchange import TEXT_LIMIT, Exchange, too_slow
from crossguard.review.model.faults import Cancelled, Halt, Halted, NoAnswer
from crossguard.review.model.prices import Usage
from crossguard.review.model.providers.credentials import authorizer
from crossguard.review.model.rejections import fault_of
from crossguard.review.model.settings import ModelSettings

REPLY_LIMIT = 16_000_000
"""Bytes on the wire, where a stream can take a hundred or more for each token."""
MALFORMED = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
"""The SDKs validate no reply, so one of the wrong shape fails wherever it is first used."""

_GATEWAY_TIMEOUTS = (504, 524)
_AWS_FRAMES = "application/vnd.amazon.eventstream"


def http_client(settings: ModelSettings, abort: threading.Event | None) -> httpx2.Client:
    """Raises `Halted` if there are no usable credentials.

    With `abort` the client is for one reply, whose size and time are bounded.
    """
    authorize = authorizer(settings)
    deadline = time.monotonic() + settings.timeout
    endpoint = httpx2.URL(settings.base_url)

    def prepare(request: httpx2.Request) -> None:
        """The headers are set anew, because the SDKs let the environment add any and replace the key."""
        if (request.url.scheme, request.url.netloc) != (endpoint.scheme, endpoint.netloc):
            raise NoAnswer(f"{settings.host} points to another host, for which there is no consent.")
        is_versioned = "anthropic-version" in request.headers
        request.headers = httpx2.Headers({"anthropic-version": "2023-06-01"} if is_versioned else {})
        request.headers.update(dict(settings.headers))
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "Accept": "application/json",
                # The limit on a reply's size counts the bytes on the wire.
                "Accept-Encoding": "identity",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.read())),
                "User-Agent": "Crossguard",
            }
        )
        for name, value in authorize(request).items():
            request.headers.setdefault(name, value)

    def bound(response: httpx2.Response) -> None:
        response.headers.pop("content-encoding", None)
        if abort:
            response.stream = _BoundedStream(response, deadline, abort)

    return httpx2.Client(
        timeout=timeout_of(settings),
        # Consent was given for this endpoint, not for where it points.
        follow_redirects=False,
        verify=_certificates(),
        trust_env=not settings.is_on_this_machine,
        event_hooks={"request": [prepare], "response": [bound]},
    )


def timeout_of(settings: ModelSettings) -> httpx2.Timeout:
    return httpx2.Timeout(settings.timeout, connect=min(settings.timeout, 10))


def explain_rejection(
    response: httpx2.Response, body: object, exchange: Exchange, settings: ModelSettings
) -> None:
    """For an error that the server sent, be it inside a stream."""
    status = response.status_code
    exchange.is_free = status >= 300 and status not in _GATEWAY_TIMEOUTS
    exchange.fault = fault_of(status, body, settings)
    if status == 200 and exchange.usage:
        # The server ended the stream itself, so what it reported and sent is all that it made.
        exchange.usage = replace(exchange.usage, output=max(exchange.usage.output, exchange.streamed))
        exchange.is_usage_final = True
    elif status == 200 and not exchange.streamed:
        exchange.usage, exchange.is_usage_final = Usage(), True
    if status == 200 or (isinstance(exchange.fault, Halted) and exchange.fault.lapses):
        exchange.may_retry, exchange.is_rate_limited = True, status == 429
        with suppress(ValueError):
            exchange.retry_after = max(0, float(response.headers.get("retry-after", "")))


def explain_silence(cause: BaseException | None, exchange: Exchange, settings: ModelSettings) -> None:
    """For a connection that failed. `cause` is what the SDK has wrapped."""
    if isinstance(cause, NoAnswer):
        exchange.fault = cause
    elif isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        exchange.is_free = True
        remedy = f"Check {settings.label('base_url')} and the network, and that the server is running."
        halt = Halt(f"The model endpoint {settings.host} cannot be reached.", remedy, "base_url")
        exchange.fault = Halted(halt, lapses=True)
    elif isinstance(cause, httpx2.TimeoutException):
        exchange.fault = too_slow(settings)
    else:
        exchange.fault = NoAnswer(f"The connection to {settings.host} broke off.")


def not_the_api(settings: ModelSettings, api: str) -> Halt:
    remedy = f"Check {settings.label('base_url')}, {settings.label('provider')}, and any proxy on the way."
    return Halt(f"{settings.host} did not answer as a {api} API does.", remedy, "base_url")


class _BoundedStream(httpx2.SyncByteStream):
    """An SDK's time-out is for each read, so a server that keeps talking would never be stopped."""

    def __init__(self, response: httpx2.Response, deadline: float, abort: threading.Event) -> None:
        self._stream = cast(httpx2.SyncByteStream, response.stream)
        self._is_framed = response.headers.get("content-type") == _AWS_FRAMES
        self._deadline = deadline
        self._abort = abort

    def __iter__(self) -> Iterator[bytes]:
        size = unbroken = 0
        for chunk in self._stream:
            size += len(chunk)
            # The SDKs take quadratic time over one endless event.
            has_break = self._is_framed or b"\n\n" in chunk or b"\n\r\n" in chunk
            unbroken = 0 if has_break else unbroken + len(chunk)
            if size > REPLY_LIMIT or unbroken > TEXT_LIMIT:
                raise NoAnswer("The reply is too large.")
            if self._abort.is_set():
                raise Cancelled
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("The reply is taking too long.")
            yield chunk

    def close(self) -> None:
        self._stream.close()


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them costs more than all the rest of a request."""
    return httpx2.create_ssl_context()
