"""What tokens cost."""

import math
import re
from dataclasses import dataclass, replace

from crossguard.review.model.settings import ModelSettings, Price, Provider
from crossguard.review.report import Spending

_NAMES_BY_PRICE = {
    Price(0.10, 0.50, above=(100_000, Price(0.50, 2.50))): "haiku-5-5",
    Price(1, 5): "haiku-4-5",
    Price(2, 10): "sonnet-5 sonnet-5-5 sonnet-5-6",
    Price(3, 15): "sonnet-4-6",
    Price(3, 15, above=(200_000, Price(6, 22.50))): "sonnet-4-5",
    Price(4, 20): "opus-5-5 opus-5-6",
    Price(5, 25): "opus-4-5 opus-4-6 opus-4-7 opus-4-8 opus-5",
    Price(8, 40): "fable-5-2 mythos-5-2",
    Price(10, 50): "fable-5 fable-5-1 mythos-5 mythos-5-1",
    Price(15, 75): "opus-4-1",
}
PRICES = {f"claude-{name}": price for price, names in _NAMES_BY_PRICE.items() for name in names.split()}
"""The list prices of December 2026."""
DEAREST = max(PRICES.values(), key=lambda price: price.output)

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
        if price.above and self.prompt > price.above[0]:
            price = price.above[1]
        prompt = self.input + self.cache_written * _CACHE_WRITE + self.cache_read * _CACHE_READ
        return math.ceil(prompt * price.input + self.output * price.output)

    def as_request(self, price: Price | None) -> Spending:
        dollars = self.microdollars(price) / 1e6 if price else 0.0
        return Spending(requests=1, tokens=self.total, dollars=dollars)


def price_of(settings: ModelSettings) -> Price | None:
    """None for a model that costs nothing, and so is counted in tokens."""
    if settings.provider is Provider.EDITOR:
        return None
    if price := known_price(settings):
        return price if price.input or price.output else None
    # A Claude model at a local address is behind a gateway.
    return None if settings.is_on_this_machine and "claude" not in settings.model.lower() else DEAREST


def at_batch_price(settings: ModelSettings) -> ModelSettings:
    def halved(price: Price) -> Price:
        return Price(
            price.input / 2, price.output / 2, price.above and (price.above[0], halved(price.above[1]))
        )

    price = price_of(settings)
    return replace(settings, prices={settings.model: halved(price)}) if price else settings


def known_price(settings: ModelSettings) -> Price | None:
    """A dated snapshot, or a gateway's name for a model, costs what the model does."""
    prices = PRICES | dict(settings.prices)
    names = (settings.model, re.sub(r"-\d{8}$", "", settings.model), settings.plain_model)
    return next((prices[name] for name in names if name in prices), None)
