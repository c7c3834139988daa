"""The Messages API, at Anthropic or a cloud, through Anthropic's SDK. Importing this takes a second."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import anthropic

from crossguard.review.model.exchange import Exchange, token_count
from crossguard.review.model.faults import Halted, NoAnswer
from crossguard.review.model.prices import Usage
from crossguard.review.model.providers import http
from crossguard.review.model.question import Question
from crossguard.review.model.settings import ModelSettings, Provider

_API = "Messages"
_NO_KEY = "none"
"""The HTTP client sets the credentials. Without a key the SDK would look in the environment and on disk."""

# With ANTHROPIC_LOG set, the SDK would log each request, code and all.
logging.getLogger("anthropic").setLevel(logging.WARNING)


def send(settings: ModelSettings, question: Question, abort: threading.Event) -> Exchange:
    exchange = Exchange(is_free=True)
    with explaining(exchange, settings), _client(settings, abort) as client:
        exchange.is_free = False
        _read(client.messages.create(stream=True, **parameters(settings, question)), exchange, settings)
    return exchange


def count_tokens(settings: ModelSettings, question: Question) -> NoAnswer | None:
    """It is free, and tries the key, the model and its options. A server without it may still list models."""
    exchange, asked = Exchange(), parameters(settings, question)
    del asked["max_tokens"]
    settings = replace(settings, timeout=min(settings.timeout, 15))
    with explaining(exchange, settings), direct_client(settings, threading.Event()) as client:
        try:
            try:
                works = isinstance(client.messages.count_tokens(**asked).input_tokens, int)
            except anthropic.NotFoundError as error:
                if isinstance(error.body, dict) and "model" in str(error.body.get("error")).lower():
                    raise
                works = isinstance(client.models.list().data, list)
        except http.MALFORMED:
            works = False
        if not works:
            raise Halted(http.not_the_api(settings, _API))
    return exchange.fault


@contextmanager
def explaining(exchange: Exchange, settings: ModelSettings) -> Iterator[None]:
    """Turns whatever goes wrong inside into the exchange's fault."""
    try:
        yield
    except NoAnswer as fault:
        exchange.fault = fault
    except anthropic.APIStatusError as error:
        http.explain_rejection(error.response, error.body, exchange, settings)
    except anthropic.APIError as error:
        http.explain_silence(error.__cause__, exchange, settings)
    except _malformed(settings):
        exchange.fault = NoAnswer("The endpoint sent a malformed stream.")


def direct_client(settings: ModelSettings, abort: threading.Event | None) -> anthropic.Anthropic:
    return anthropic.Anthropic(api_key=_NO_KEY, base_url=settings.base_url, **_options(settings, abort))


def parameters(settings: ModelSettings, question: Question) -> dict[str, Any]:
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


def read_message(message: Any, exchange: Exchange, settings: ModelSettings) -> None:
    """A reply that came whole."""
    exchange.usage = _updated(None, message.usage)
    exchange.stop_reason, exchange.is_usage_final = message.stop_reason, True
    for block in message.content:
        exchange.add_text(block.text if block.type == "text" else "")
    _conclude(exchange, getattr(message, "stop_details", None), settings)


def _client(
    settings: ModelSettings, abort: threading.Event
) -> anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex:
    address, region = settings.base_url, settings.region
    match settings.provider:
        case Provider.BEDROCK:
            return anthropic.AnthropicBedrock(
                api_key=_NO_KEY, aws_region=region, base_url=address, **_options(settings, abort)
            )
        case Provider.VERTEX:
            return anthropic.AnthropicVertex(
                access_token=_NO_KEY,
                region=region,
                project_id=settings.cloud_project,
                base_url=f"{address}/v1",
                **_options(settings, abort),
            )
        case Provider.FOUNDRY:
            return anthropic.AnthropicFoundry(api_key=_NO_KEY, base_url=address, **_options(settings, abort))
    return direct_client(settings, abort)


def _options(settings: ModelSettings, abort: threading.Event | None) -> dict[str, Any]:
    return {
        "max_retries": 0,
        "timeout": http.timeout_of(settings),
        "open_telemetry": False,
        "http_client": http.http_client(settings, abort),
    }


def _malformed(settings: ModelSettings) -> tuple[type[Exception], ...]:
    if settings.provider is not Provider.BEDROCK:
        return http.MALFORMED
    from botocore.eventstream import ParserError

    return *http.MALFORMED, ParserError


def _read(events: Iterable[Any], exchange: Exchange, settings: ModelSettings) -> None:
    stop_details, has_started = None, False
    for event in events:
        if event.type == "message_start":
            has_started = True
            exchange.usage = _updated(exchange.usage, event.message.usage)
        elif event.type == "content_block_start" and event.content_block.type == "text":
            exchange.add_text(event.content_block.text or "")
        elif event.type == "content_block_delta" and event.delta.type == "text_delta":
            exchange.add_text(event.delta.text)
        elif event.type == "content_block_delta" and event.delta.type == "thinking_delta":
            exchange.add_thinking(event.delta.thinking or "")
        elif event.type == "message_delta":
            exchange.stop_reason = event.delta.stop_reason or exchange.stop_reason
            stop_details = getattr(event.delta, "stop_details", None) or stop_details
            exchange.usage = _updated(exchange.usage, event.usage)
            has_output = token_count(event.usage, "output_tokens") > 0
            exchange.is_usage_final = bool(exchange.stop_reason) and has_output
    if not has_started:
        raise Halted(http.not_the_api(settings, _API))
    _conclude(exchange, stop_details, settings)


def _conclude(exchange: Exchange, stop_details: object, settings: ModelSettings) -> None:
    if exchange.stop_reason == "refusal" and not exchange.streamed:
        exchange.usage, exchange.is_usage_final = exchange.usage or Usage(), True
    if exchange.stop_reason == "schema_enforcement_failed":
        exchange.may_retry, exchange.retry_after = True, 0
    reasons = (getattr(stop_details, name, None) for name in ("category", "explanation"))
    exchange.require_whole(settings, *reasons)


def _updated(known: Usage | None, reported: object) -> Usage | None:
    """Counts are running totals. A server that reports no input has reported nothing of use."""
    known = known or Usage()
    usage = Usage(
        token_count(reported, "input_tokens") or known.input,
        token_count(reported, "output_tokens") or known.output,
        token_count(reported, "cache_creation_input_tokens") or known.cache_written,
        token_count(reported, "cache_read_input_tokens") or known.cache_read,
    )
    return usage if usage.prompt else None
