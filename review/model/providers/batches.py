"""The calls of the Message Batches API, through Anthropic's SDK."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import anthropic
import httpx2

from crossguard.review.model.exchange import Exchange
from crossguard.review.model.faults import NoAnswer
from crossguard.review.model.providers.http import explain_silence
from crossguard.review.model.providers.messages import direct_client, explaining, parameters, read_message
from crossguard.review.model.question import Question
from crossguard.review.model.rejections import quotable
from crossguard.review.model.settings import ModelSettings

_PASSING_ERRORS = ("api_error", "overloaded_error", "rate_limit_error", "timeout_error")


class CallFailed(Exception):
    def __init__(self, exchange: Exchange, status: int | None) -> None:
        super().__init__(str(exchange.fault))
        self.was_turned_away = exchange.is_free
        self.is_not_found = status == 404
        self.may_pass = status is None or status in (408, 429) or status >= 500


def create(settings: ModelSettings, questions: Mapping[str, Question]) -> str:
    """The batch's id. Like each call here, it raises `CallFailed`."""
    requests: list[Any] = [
        {"custom_id": key, "params": parameters(settings, question)} for key, question in questions.items()
    ]
    with _calling(settings) as client:
        return client.messages.batches.create(requests=requests).id.strip()


def unfinished(settings: ModelSettings, batch: str) -> int | None:
    """How many of its requests are still to be answered. None once it has ended."""
    with _calling(settings) as client:
        state = client.messages.batches.retrieve(batch)
        return None if state.processing_status == "ended" else int(state.request_counts.processing)


def results(settings: ModelSettings, batch: str) -> dict[str, Exchange]:
    with _calling(settings) as client:
        return {
            item.custom_id: _exchange(item.result, settings)
            for item in client.messages.batches.results(batch)
        }


def created_since(settings: ModelSettings, moment: float, size: int) -> list[str]:
    """The account's batches of that many requests, the newest first."""
    found = []
    with _calling(settings) as client:
        for batch in client.messages.batches.list(limit=100):
            if batch.created_at.timestamp() < moment:
                break
            if sum(batch.request_counts.model_dump().values()) == size:
                found.append(batch.id)
    return found


@contextmanager
def _calling(settings: ModelSettings) -> Iterator[anthropic.Anthropic]:
    exchange, status = Exchange(is_free=True), None
    with explaining(exchange, settings), direct_client(settings, None) as client:
        exchange.is_free = False
        try:
            yield client
        except anthropic.APIStatusError as error:
            status = error.status_code
            raise
        except httpx2.HTTPError as error:
            # The SDK does not wrap what fails while it reads the results.
            explain_silence(error, exchange, settings)
    if exchange.fault:
        raise CallFailed(exchange, status)


def _exchange(result: Any, settings: ModelSettings) -> Exchange:
    """Only a request that succeeded is billed."""
    exchange = Exchange(is_free=result.type != "succeeded")
    with explaining(exchange, settings):
        if result.type == "succeeded":
            read_message(result.message, exchange, settings)
        elif result.type == "errored":
            error = result.error.error
            exchange.may_retry = error.type in _PASSING_ERRORS
            raise NoAnswer(f"Its request failed in the batch: {quotable(error.message, settings)}.")
        elif result.type == "expired":
            exchange.may_retry = True
            raise NoAnswer("Its batch expired before the request was answered.")
        else:
            raise NoAnswer("Its batch was cancelled.")
    return exchange
