"""The ways in which a question to the model comes to nothing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Halt:
    """A fault that every request would meet: a bad key, an unknown model, a spent budget, a server down."""

    message: str
    remedy: str
    setting: str | None = None
    """The one that the remedy is about."""


class NoAnswer(Exception):
    """The message is a sentence for the user."""


class Halted(NoAnswer):
    """A halt that `lapses` may mend by itself. Any other lasts until the user asks again."""

    def __init__(self, halt: Halt, *, lapses: bool = False) -> None:
        super().__init__(f"{halt.message} {halt.remedy}")
        self.halt = halt
        self.lapses = lapses


class Cancelled(NoAnswer):
    def __init__(self) -> None:
        super().__init__("It was cancelled.")


class Deferred(NoAnswer):
    """The question will go into a batch. The review is run again once that has its answers."""
