"""What tokens cost."""

import math
import re
from dataclasses import dataclass

from crossguard.review.model.settings import ModelSettings, Price
from crossguard.review.report import Spending

PRICES = {
    "claude-haiku-5-5": Price(0.10, 0.50),
    "claude-sonnet-5-6": Price(2, 10),
    "claude-opus-5-6": Price(4, 20),
}
"""The list prices of December 2026."""

_CACHE_WRITE = 1.25
_CACHE_READ = 0.1


@dataclass(frozen=True)
class Usage:
    """Tokens. `input` leaves out what the prompt cache wrote or read."""

    input: int = 0
    output: int = 0
    cache_written: int = 0
    cache_read: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_written + self.cache_read

    @property
    def total(self) -> int:
        return self.prompt + self.output

    def microdollars(self, price: Price) -> int:
        prompt = self.input + self.cache_written * _CACHE_WRITE + self.cache_read * _CACHE_READ
        return math.ceil(prompt * price.input + self.output * price.output)

    def as_request(self, price: Price | None) -> Spending:
        dollars = self.microdollars(price) / 1e6 if price else 0.0
        return Spending(requests=1, tokens=self.total, dollars=dollars)


def price_of(settings: ModelSettings) -> Price | None:
    """None for a model that is counted in tokens. A dated snapshot costs what its model does."""
    prices = PRICES | dict(settings.prices)
    return prices.get(settings.model) or prices.get(re.sub(r"-\d{8}$", "", settings.model))
