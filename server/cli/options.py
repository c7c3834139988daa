"""Options that several commands share."""

import math

import click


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
