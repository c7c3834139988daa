"""Chat completions, at OpenAI or any server that speaks them, through OpenAI's SDK."""

import logging
import threading
from collections.abc import Iterable
from typing import Any

import openai

from crossguard.review.model.exchange import Exchange, token_count
from crossguard.review.model.faults import Halted, NoAnswer
from crossguard.review.model.prices import Usage
from crossguard.review.model.providers import http
from crossguard.review.model.question import Question
from crossguard.review.model.settings import ModelSettings

_STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}

# With OPENAI_LOG set, the SDK would log each request, code and all.
logging.getLogger("openai").setLevel(logging.WARNING)


def send(settings: ModelSettings, question: Question, abort: threading.Event) -> Exchange:
    exchange, response = Exchange(is_free=True), None
    try:
        with _client(settings, abort) as client:
            exchange.is_free = False
            chunks = client.chat.completions.create(stream=True, **_parameters(settings, question))
            response = chunks.response
            _read(chunks, exchange, settings)
    except NoAnswer as fault:
        exchange.fault = fault
    except openai.APIStatusError as error:
        http.explain_rejection(error.response, error.body, exchange, settings)
    except openai.APIError as error:
        if response is None or isinstance(error, openai.APIConnectionError):
            http.explain_silence(error.__cause__, exchange, settings)
        else:
            http.explain_rejection(response, error.body, exchange, settings)
    except http.MALFORMED:
        exchange.fault = NoAnswer("The endpoint sent a malformed stream.")
    return exchange


def _client(settings: ModelSettings, abort: threading.Event) -> openai.OpenAI:
    return openai.OpenAI(
        # The HTTP client sets the real one. With none at all the SDK would look in the environment.
        api_key="none",
        base_url=settings.base_url,
        max_retries=0,
        timeout=http.timeout_of(settings),
        http_client=http.http_client(settings, abort),
    )


def _parameters(settings: ModelSettings, question: Question) -> dict[str, Any]:
    return {
        "model": settings.model,
        "max_completion_tokens": question.max_tokens,
        "messages": [
            {"role": "system", "content": question.system},
            {"role": "user", "content": f"{question.code}\n{question.task}"},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": question.schema},
        },
        "stream_options": {"include_usage": True},
        **({"reasoning_effort": settings.effort} if settings.sends_effort else {}),
    }


def _read(chunks: Iterable[Any], exchange: Exchange, settings: ModelSettings) -> None:
    refusal, has_started = "", False
    for chunk in chunks:
        has_started = True
        for choice in (chunk.choices or ())[:1]:
            # Azure's content filter adds chunks that have no delta.
            exchange.add_text(getattr(choice.delta, "content", None) or "")
            refusal = (refusal + (getattr(choice.delta, "refusal", None) or ""))[:1_000]
            if reason := choice.finish_reason:
                exchange.stop_reason = _STOP_REASONS.get(reason, reason)
        if prompt := token_count(chunk.usage, "prompt_tokens"):
            # Gemini counts thinking only in the total. Discounts for a cached prompt vary, so none is taken.
            rest = token_count(chunk.usage, "total_tokens") - prompt
            exchange.usage = Usage(prompt, max(token_count(chunk.usage, "completion_tokens"), rest))
            exchange.is_usage_final = bool(exchange.stop_reason and exchange.usage.output)
    if not has_started:
        raise Halted(http.not_the_api(settings, "chat completions"))
    if refusal:
        exchange.stop_reason = "refusal"
    exchange.require_whole(settings, refusal)
