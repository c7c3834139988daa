"""The command line waits out a rate limit, and says so."""

import math
import threading

from crossguard.review.model.channel import Patience
from crossguard.server.cli.terminal import warn
from crossguard.server.wording import counted

_WORTH_TELLING = 3.0


def _wait(cancelled: threading.Event, seconds: float) -> None:
    if seconds >= _WORTH_TELLING:
        warn(f"The model's endpoint is busy. Waiting {counted(math.ceil(seconds), 'second')} to try again.")
    cancelled.wait(seconds)


PATIENCE = Patience(longest_wait=600, attempts_when_rate_limited=8, wait=_wait)
