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

import anthropic
import httpx2

from crossguard.review.model.faults import Cancelled, Halt, Halted, NoAnswer
from crossguard.review.model.prices import Usage
from crossguard.review.model.question import Question
from crossguard.review.model.rejections import fault_of, quotable
from crossguard.review.model.settings import ModelSettings

REPLY_LIMIT = 16_000_000
"""Bytes on the wire, where a stream can take a hundred or more for each token."""
TEXT_LIMIT = 500_000

_GATEWAY_TIMEOUTS = (504, 524)

# With ANTHROPIC_LOG set, the SDK would log each request, code and all.
logging.getLogger("anthropic").setLevel(logging.WARNING)


@dataclass
class Exchange:
    """What is known of one request. It is filled in as the reply arrives, so it survives a failure."""

    text: str = ""
    usage: Usage | None = None
    is_usage_final: bool = False
    stop_reason: str | None = None
    streamed: int = 0
    """The bytes of text and thinking that arrived. No token is shorter than one."""
    is_free: bool = False
    """The request never arrived, or was turned away."""
    fault: NoAnswer | None = None
    may_retry: bool = False
    is_rate_limited: bool = False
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
                if isinstance(error.body, dict) and "model" in str(error.body.get("error")).lower():
                    raise
                works = isinstance(client.models.list().data, list)
        return None if works else _not_the_api(settings)
    except NoAnswer as fault:
        exchange.fault = fault
    except anthropic.APIError as error:
        _explain(error, exchange, settings)
    except (ValueError, TypeError, AttributeError, RecursionError):
        return _not_the_api(settings)
    if isinstance(exchange.fault, Halted):
        return exchange.fault.halt
    return replace(_not_the_api(settings), message=str(exchange.fault))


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
        remedy = f"Put the key in {settings.label('api_key')} again."
        raise Halted(Halt("The API key holds characters that no key has.", remedy, "api_key"))
    deadline = time.monotonic() + settings.timeout

    def set_headers(request: httpx2.Request) -> None:
        """Anew, because the SDK lets ANTHROPIC_CUSTOM_HEADERS add any header and replace the key."""
        request.headers = httpx2.Headers(
            {"Authorization": f"Bearer {key}", "anthropic-version": "2023-06-01"}
        )
        request.headers.update(dict(settings.headers))
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "Accept": "application/json",
                # The limit on a reply's size counts the bytes on the wire.
                "Accept-Encoding": "identity",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.read())),
                "User-Agent": f"Crossguard Anthropic/Python {anthropic.__version__}",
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
    code = {"type": "text", "text": question.code, **(cached if question.is_repeated else {})}
    return {
        "model": settings.model,
        "max_tokens": question.max_tokens,
        "system": [{"type": "text", "text": question.system, **cached}],
        "messages": [{"role": "user", "content": [code, {"type": "text", "text": question.task}]}],
        "output_config": {
            **({"effort": settings.effort} if settings.sends_effort else {}),
            "format": {"type": "json_schema", "schema": question.schema},
        },
    }


def _read(events: Iterable[Any], exchange: Exchange, settings: ModelSettings) -> None:
    stop_details, has_started = None, False
    for event in events:
        if event.type == "message_start":
            has_started = True
            exchange.usage = _updated(exchange.usage, event.message.usage)
        elif event.type == "content_block_start" and event.content_block.type == "text":
            exchange.text += event.content_block.text or ""
        elif event.type == "content_block_delta" and event.delta.type == "text_delta":
            exchange.text += event.delta.text
            exchange.streamed += len(event.delta.text.encode("utf-8", "replace"))
        elif event.type == "content_block_delta" and event.delta.type == "thinking_delta":
            exchange.streamed += len((event.delta.thinking or "").encode("utf-8", "replace"))
        elif event.type == "message_delta":
            exchange.stop_reason = event.delta.stop_reason or exchange.stop_reason
            stop_details = getattr(event.delta, "stop_details", None) or stop_details
            exchange.usage = _updated(exchange.usage, event.usage)
            exchange.is_usage_final = bool(exchange.stop_reason) and _count(event.usage, "output_tokens") > 0
        if len(exchange.text) > TEXT_LIMIT:
            raise NoAnswer("The reply is too large.")
    if not has_started:
        raise Halted(_not_the_api(settings))
    if exchange.stop_reason == "refusal" and not exchange.streamed:
        exchange.usage, exchange.is_usage_final = exchange.usage or Usage(), True
    if exchange.stop_reason == "schema_enforcement_failed":
        exchange.may_retry, exchange.retry_after = True, 0
    if exchange.stop_reason != "end_turn":
        raise NoAnswer(_why_stopped(exchange.stop_reason, stop_details, settings))


def _why_stopped(reason: str | None, details: object, settings: ModelSettings) -> str:
    label = settings.label
    match reason:
        case None:
            return "The reply broke off before its end."
        case "max_tokens":
            remedy = f"Raise {label('max_output_tokens')}, or lower {label('effort')}."
            return f"The reply was cut at the limit on output. {remedy}"
        case "model_context_window_exceeded":
            return f"The model ran out of context. Set {label('context_tokens')} to its real size."
        case "refusal":
            words = (quotable(getattr(details, name, None), settings) for name in ("category", "explanation"))
            said = ": ".join(filter(None, words))
            return f"The model declined to answer{f' ({said})' if said else ''}."
    return f"The model stopped early ({reason!r:.40})."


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
    host = settings.host
    if isinstance(error, anthropic.APIStatusError):
        status = error.status_code
        exchange.is_free = status >= 300 and status not in _GATEWAY_TIMEOUTS
        exchange.fault = fault_of(status, error.body, settings)
        if status == 200:
            # The server ended the stream itself, so what it reported and sent is all that it made.
            usage = exchange.usage or Usage()
            exchange.usage = replace(usage, output=max(usage.output, exchange.streamed))
            exchange.is_usage_final = True
        if status == 200 or (isinstance(exchange.fault, Halted) and exchange.fault.lapses):
            exchange.may_retry, exchange.is_rate_limited = True, status == 429
            with suppress(ValueError):
                exchange.retry_after = max(0, float(error.response.headers.get("retry-after", "")))
    elif isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        exchange.is_free = True
        remedy = f"Check {settings.label('base_url')} and the network, and that the server is running."
        halt = Halt(f"The model endpoint {host} cannot be reached.", remedy, "base_url")
        exchange.fault = Halted(halt, lapses=True)
    elif isinstance(error, anthropic.APITimeoutError):
        remedy = f"Raise {settings.label('timeout')} if the model is that slow."
        exchange.fault = NoAnswer(f"No full reply came within {settings.timeout:g} seconds. {remedy}")
    else:
        exchange.fault = NoAnswer(f"The connection to {host} broke off.")


def _not_the_api(settings: ModelSettings) -> Halt:
    remedy = f"Check {settings.label('base_url')}, and any proxy on the way."
    return Halt(f"{settings.host} did not answer as a Messages API does.", remedy, "base_url")
