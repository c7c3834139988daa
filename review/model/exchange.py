"""What a provider is: a function that puts one question to a model, and tells what became of it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from crossguard.review.model.faults import NoAnswer
from crossguard.review.model.prices import Usage
from crossguard.review.model.question import Question
from crossguard.review.model.rejections import quotable
from crossguard.review.model.settings import ModelSettings

TEXT_LIMIT = 500_000


@dataclass
class Exchange:
    """What is known of one request. It is filled in as the reply arrives, so it survives a failure."""

    text: str = ""
    usage: Usage | None = None
    is_usage_final: bool = False
    stop_reason: str | None = None
    """In the words of the Messages API, whoever the provider is."""
    streamed: int = 0
    """The bytes of text and thinking that arrived. No token is shorter than one."""
    is_free: bool = False
    """The request never arrived, or was turned away."""
    fault: NoAnswer | None = None
    may_retry: bool = False
    is_rate_limited: bool = False
    retry_after: float | None = None
    """The seconds that the server asks for."""

    def add_text(self, text: str) -> None:
        self.text += text
        self.add_thinking(text)
        if len(self.text) > TEXT_LIMIT:
            raise NoAnswer("The reply is too large.")

    def add_thinking(self, text: str) -> None:
        self.streamed += len(text.encode("utf-8", "replace"))

    def require_whole(self, settings: ModelSettings, *reasons: object) -> None:
        """Raises `NoAnswer` unless the model ended its turn. `reasons` are its words on a refusal."""
        label = settings.label
        match self.stop_reason:
            case "end_turn":
                return
            case None:
                raise NoAnswer("The reply broke off before its end.")
            case "max_tokens":
                remedy = f"Raise {label('max_output_tokens')}, or lower {label('effort')}."
                raise NoAnswer(f"The reply was cut at the limit on output. {remedy}")
            case "model_context_window_exceeded":
                raise NoAnswer(
                    f"The model ran out of context. Set {label('context_tokens')} to its real size."
                )
            case "refusal":
                said = ": ".join(filter(None, (quotable(reason, settings) for reason in reasons)))
                raise NoAnswer(f"The model declined to answer{f' ({said})' if said else ''}.")
        raise NoAnswer(f"The model stopped early ({self.stop_reason!r:.40}).")

    def billable(self, worst: Usage) -> Usage:
        """What is not known is taken at its worst."""
        if self.is_free:
            return Usage()
        if self.usage is None:
            return worst
        return self.usage if self.is_usage_final else replace(self.usage, output=worst.output)


Send = Callable[[ModelSettings, Question, threading.Event], Exchange]
"""Never raises, and never retries. It gives up once the event is set."""


def token_count(usage: object, name: str) -> int:
    """0 for a count that a server left out, or that cannot be one."""
    count = getattr(usage, name, 0)
    return count if type(count) is int and 0 < count < 10**9 else 0


def too_slow(settings: ModelSettings) -> NoAnswer:
    remedy = f"Raise {settings.label('timeout')} if the model is that slow."
    return NoAnswer(f"No full reply came within {settings.timeout:g} seconds. {remedy}")
