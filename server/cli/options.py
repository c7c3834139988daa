"""Options that several commands share."""

import math

import click

from crossguard.review.model.prices import price_of
from crossguard.review.model.settings import ModelSettings
from crossguard.server.cli.failure import Failure


def require_price(settings: ModelSettings, max_cost: float | None) -> None:
    """A cap that cannot be kept must not look as if it were."""
    if max_cost is not None and price_of(settings) is None:
        raise Failure(f"--max-cost needs a price for {settings.model}. Add one to 'prices' in your settings.")


def _finite(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    """No cost is ever greater than nan."""
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("it must be a number of dollars.")
    return value


max_cost_option = click.option(
    "--max-cost",
    type=click.FloatRange(min=0),
    callback=_finite,
    metavar="DOLLARS",
    help="Spend no more than this. The daily budget holds as well.",
)
