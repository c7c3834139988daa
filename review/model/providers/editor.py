"""A model that the editor offers. The server hands it the request, and the editor the reply."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait

import msgspec

from crossguard.review.model.exchange import Exchange, too_slow
from crossguard.review.model.faults import Cancelled, Halt, Halted, NoAnswer
from crossguard.review.model.prices import Usage
from crossguard.review.model.question import BYTES_PER_TOKEN, Question
from crossguard.review.model.rejections import quotable
from crossguard.review.model.settings import ModelSettings

AskEditor = Callable[[str, str, int], Future[object]]
"""Takes the model, the prompt and the most characters of a reply. Cancelling the future ends the request."""

_POLL_SECONDS = 0.05
_CHOOSE = "Run Crossguard: Choose a Model."


class _Reply(msgspec.Struct):
    text: str = ""
    failure: str | None = None
    message: str = ""


def send(ask: AskEditor, settings: ModelSettings, question: Question, abort: threading.Event) -> Exchange:
    """An editor takes neither a system role nor a schema. The prompts describe the form of a reply."""
    exchange, limit = Exchange(), question.max_tokens * BYTES_PER_TOKEN
    try:
        reply = _await(ask(settings.model, question.text, limit), settings, abort)
        exchange.add_text(reply.text)
        if reply.failure is not None:
            exchange.is_free = not reply.text
            raise _fault(reply, settings)
        # An editor reports no usage, so the cap counts an estimate on the high side.
        prompt = max(question.likely_tokens, question.fewest_tokens)
        output = min(exchange.streamed // BYTES_PER_TOKEN + 1, question.max_tokens)
        exchange.usage, exchange.is_usage_final = Usage(prompt, output), True
        exchange.stop_reason = "max_tokens" if len(reply.text) > limit else "end_turn"
        exchange.require_whole(settings)
    except NoAnswer as fault:
        exchange.fault = fault
    return exchange


def _await(reply: Future[object], settings: ModelSettings, abort: threading.Event) -> _Reply:
    deadline = time.monotonic() + settings.timeout
    while not wait([reply], _POLL_SECONDS).done:
        if abort.is_set() or time.monotonic() > deadline:
            reply.cancel()
            raise Cancelled if abort.is_set() else too_slow(settings)
    try:
        return msgspec.convert(reply.result(), _Reply)
    except (msgspec.ValidationError, CancelledError):
        raise NoAnswer("The editor's reply is malformed.") from None


def _fault(reply: _Reply, settings: ModelSettings) -> NoAnswer:
    said = quotable(reply.message, settings) or "no reason was given"
    match reply.failure:
        case "NotFound":
            # The extension that offers the model may not have started yet.
            return Halted(
                Halt(f"The editor does not offer {settings.model}.", _CHOOSE, "provider"), lapses=True
            )
        case "NoPermissions":
            remedy = "Run Crossguard: Review This File, and allow it when the editor asks."
            return Halted(Halt(f"The editor does not let Crossguard use {settings.model} ({said}).", remedy))
        case "Blocked":
            remedy = "Wait until your quota renews, or choose another model."
            return Halted(Halt(f"The editor has blocked {settings.model} ({said}).", remedy), lapses=True)
    return NoAnswer(f"The reply ended in an error: {said}.")
