"""One request to a Messages API endpoint, through the SDK. Importing this takes a second or two."""

import logging
import ssl
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, cast
from urllib.parse import urlsplit

import anthropic
import httpx2

from crossguard.review.model.faults import Cancelled, Halt, Halted, NoAnswer
from crossguard.review.model.prices import Usage
from crossguard.review.model.question import Question
from crossguard.review.model.settings import ModelSettings

REPLY_LIMIT = 16_000_000
"""Bytes on the wire, where a stream can take a hundred or more for each token."""
TEXT_LIMIT = 500_000

_GATEWAY_TIMEOUTS = (504, 524)
_STOPS = {
    "max_tokens": "The reply was cut at the limit on output. Raise max_output_tokens, or lower effort.",
    "refusal": "The model declined to answer.",
    "model_context_window_exceeded": "The model ran out of context. Set context_tokens to its real size.",
}
_NOT_THE_API = "Check base_url, and any proxy on the way."

# With ANTHROPIC_LOG set, the SDK would log each request, code and all.
logging.getLogger("anthropic").setLevel(logging.WARNING)


@dataclass
class Exchange:
    """What is known of one request. It is filled in as the reply arrives, so it survives a failure."""

    text: str = ""
    usage: Usage | None = None
    is_usage_final: bool = False
    is_free: bool = False
    """The request never arrived, or was turned away."""
    fault: NoAnswer | None = None
    may_retry: bool = False
    retry_after: float | None = None
    """The seconds that the server asks for."""


def send(settings: ModelSettings, question: Question, abort: threading.Event) -> Exchange:
    exchange = Exchange(is_free=True)
    try:
        with _client(settings, abort) as client:
            exchange.is_free = False
            events = client.messages.create(stream=True, **_parameters(settings, question))
            _read(events, exchange, settings)
    except NoAnswer as fault:
        exchange.fault = fault
    except anthropic.APIError as error:
        _explain(error, exchange, settings)
    except (ValueError, TypeError, AttributeError, RecursionError):
        exchange.fault = NoAnswer("The endpoint sent a malformed stream.")
    return exchange


def probe(settings: ModelSettings) -> Halt | None:
    """Counting tokens is free, and tries the key and the model. A server without it may still list models."""
    exchange = Exchange()
    try:
        with _client(replace(settings, timeout=min(settings.timeout, 15)), threading.Event()) as client:
            try:
                count = client.messages.count_tokens(
                    model=settings.model, messages=[{"role": "user", "content": "."}]
                )
                works = isinstance(count.input_tokens, int)
            except anthropic.NotFoundError as error:
                if "model" in _detail(error, settings).lower():
                    raise
                works = isinstance(client.models.list().data, list)
        return None if works else _not_the_api(settings)
    except NoAnswer as fault:
        exchange.fault = fault
    except anthropic.APIError as error:
        _explain(error, exchange, settings)
    except (ValueError, TypeError, AttributeError, RecursionError):
        return _not_the_api(settings)
    return (
        exchange.fault.halt if isinstance(exchange.fault, Halted) else Halt(str(exchange.fault), _NOT_THE_API)
    )


class _BoundedStream(httpx2.SyncByteStream):
    """The SDK's time-out is for each read, so a server that keeps talking would never be stopped."""

    def __init__(self, response: httpx2.Response, deadline: float, abort: threading.Event) -> None:
        self._stream = cast(httpx2.SyncByteStream, response.stream)
        self._deadline = deadline
        self._abort = abort

    def __iter__(self) -> Iterator[bytes]:
        size = unbroken = 0
        for chunk in self._stream:
            size += len(chunk)
            # The SDK takes quadratic time over one endless event.
            unbroken = 0 if b"\n\n" in chunk or b"\n\r\n" in chunk else unbroken + len(chunk)
            if size > REPLY_LIMIT or unbroken > TEXT_LIMIT:
                raise NoAnswer("The reply is too large.")
            if self._abort.is_set():
                raise Cancelled
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("The reply is taking too long.")
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _client(settings: ModelSettings, abort: threading.Event) -> anthropic.Anthropic:
    # With no key at all the SDK would look for one in the environment and on disk.
    key = (settings.api_key or "").strip() or "none"
    if not (key.isascii() and key.isprintable()):
        # The HTTP library would quote the key in its complaint.
        raise Halted(Halt("The API key holds characters that no key has.", "Set api_key again."))
    deadline = time.monotonic() + settings.timeout

    def set_headers(request: httpx2.Request) -> None:
        """Anew, because the SDK lets ANTHROPIC_CUSTOM_HEADERS add any header and replace the key."""
        request.headers = httpx2.Headers(
            {
                "Host": request.url.netloc.decode(),
                "Authorization": f"Bearer {key}",
                "Accept": "application/json",
                # The limit on a reply's size counts the bytes on the wire.
                "Accept-Encoding": "identity",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.read())),
                "User-Agent": f"Crossguard Anthropic/Python {anthropic.__version__}",
                "anthropic-version": "2023-06-01",
            }
        )

    def bound(response: httpx2.Response) -> None:
        response.headers.pop("content-encoding", None)
        response.stream = _BoundedStream(response, deadline, abort)

    return anthropic.Anthropic(
        api_key=key,
        base_url=settings.base_url,
        max_retries=0,
        timeout=httpx2.Timeout(settings.timeout, connect=min(settings.timeout, 10)),
        open_telemetry=False,
        http_client=anthropic.DefaultHttpxClient(
            # Consent was given for this endpoint, not for where it points.
            follow_redirects=False,
            verify=_certificates(),
            trust_env=not settings.is_on_this_machine,
            event_hooks={"request": [set_headers], "response": [bound]},
        ),
    )


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them costs more than all the rest of a request."""
    return httpx2.create_ssl_context()


def _parameters(settings: ModelSettings, question: Question) -> dict[str, Any]:
    cached = {"cache_control": {"type": "ephemeral"}}
    material = {"type": "text", "text": question.code, **(cached if question.is_repeated else {})}
    return {
        "model": settings.model,
        "max_tokens": question.max_tokens,
        "system": [{"type": "text", "text": question.system, **cached}],
        "messages": [{"role": "user", "content": [material, {"type": "text", "text": question.task}]}],
        "output_config": {
            "effort": settings.effort,
            "format": {"type": "json_schema", "schema": question.schema},
        },
    }


def _read(events: Iterable[Any], exchange: Exchange, settings: ModelSettings) -> None:
    stop_reason, has_started = None, False
    for event in events:
        if event.type == "message_start":
            has_started = True
            exchange.usage = _updated(exchange.usage, event.message.usage)
        elif event.type == "content_block_start" and event.content_block.type == "text":
            exchange.text += event.content_block.text or ""
        elif event.type == "content_block_delta" and event.delta.type == "text_delta":
            exchange.text += event.delta.text
        elif event.type == "message_delta":
            stop_reason = event.delta.stop_reason or stop_reason
            exchange.usage = _updated(exchange.usage, event.usage)
            exchange.is_usage_final = bool(stop_reason) and _count(event.usage, "output_tokens") > 0
        if len(exchange.text) > TEXT_LIMIT:
            raise NoAnswer("The reply is too large.")
    if not has_started:
        raise Halted(_not_the_api(settings))
    if stop_reason is None:
        raise NoAnswer("The reply broke off before its end.")
    if stop_reason != "end_turn":
        raise NoAnswer(_STOPS.get(stop_reason, f"The model stopped early ({stop_reason!r:.40})."))


def _updated(known: Usage | None, reported: object) -> Usage | None:
    """Counts are running totals. A server that reports no input has reported nothing of use."""
    known = known or Usage()
    usage = Usage(
        _count(reported, "input_tokens") or known.input,
        _count(reported, "output_tokens") or known.output,
        _count(reported, "cache_creation_input_tokens") or known.cache_written,
        _count(reported, "cache_read_input_tokens") or known.cache_read,
    )
    return usage if usage.prompt else None


def _count(usage: object, name: str) -> int:
    count = getattr(usage, name, 0)
    return count if type(count) is int and 0 < count < 10**9 else 0


def _explain(error: anthropic.APIError, exchange: Exchange, settings: ModelSettings) -> None:
    host = _host(settings)
    if isinstance(error, anthropic.APIStatusError):
        status = error.status_code
        exchange.is_free = status >= 300 and status not in _GATEWAY_TIMEOUTS
        exchange.fault = _status_fault(status, _detail(error, settings), settings)
        if status in (200, 408, 429) or status >= 500:
            exchange.may_retry = True
            with suppress(ValueError):
                exchange.retry_after = max(0, float(error.response.headers.get("retry-after", "")))
    elif isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        exchange.is_free = True
        remedy = "Check base_url and the network, and that the server is running."
        exchange.fault = Halted(Halt(f"The model endpoint {host} cannot be reached.", remedy), lapses=True)
    elif isinstance(error, anthropic.APITimeoutError):
        exchange.fault = NoAnswer(f"No full reply came within {settings.timeout:g} seconds (see timeout).")
    else:
        exchange.fault = NoAnswer(f"The connection to {host} broke off.")


def _status_fault(status: int, detail: str, settings: ModelSettings) -> NoAnswer:
    host = _host(settings)
    said = f"HTTP {status}: {detail}" if detail else f"HTTP {status}"
    if status in (401, 403):
        halt = Halt(
            f"{host} rejected the API key ({said}).", "Set a valid key in ANTHROPIC_API_KEY or api_key."
        )
    elif status == 402 or (status == 400 and "credit balance" in detail):
        halt = Halt(f"The account at {host} has no credit ({said}).", "Add credit, or use another key.")
    elif status == 404:
        halt = Halt(f"{host} does not know the model {settings.model} ({said}).", "Check model and base_url.")
    elif 300 <= status < 400:
        halt = Halt(f"{host} redirects elsewhere (HTTP {status}).", "Set base_url to the final address.")
    elif status in (408, 429) or status >= 500:
        halt = Halt(f"{host} is busy or failing (HTTP {status}).", "Try again in a minute.")
        return Halted(halt, lapses=True)
    elif status == 200:
        return NoAnswer(f"The reply ended in an error: {detail or 'no reason was given'}.")
    else:
        is_too_long = status == 413 or "context" in detail or "too long" in detail
        hint = " Set context_tokens to the model's real context." if is_too_long else ""
        return NoAnswer(f"{host} turned the request down ({said}).{hint}")
    return Halted(halt)


def _detail(error: anthropic.APIStatusError, settings: ModelSettings) -> str:
    """The server's own words, which may echo the key."""
    inner = error.body.get("error") if isinstance(error.body, dict) else None
    message = inner.get("message") if isinstance(inner, dict) else inner
    if not isinstance(message, str):
        return ""
    if key := (settings.api_key or "").strip():
        message = message.replace(key, "<key>")
    return "".join(filter(str.isprintable, " ".join(message.split())))[:200].rstrip(".")


def _not_the_api(settings: ModelSettings) -> Halt:
    return Halt(f"{_host(settings)} did not answer as a Messages API does.", _NOT_THE_API)


def _host(settings: ModelSettings) -> str:
    return urlsplit(settings.base_url).netloc.rpartition("@")[2]
