"""The coefficients as they would be with every number, and the target, in standard deviations from its mean.

Nothing is refitted. Putting x = mean + deviation × z into each column, and expanding its powers and products, makes
every standardised coefficient a linear combination of the fitted ones.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from mlr_core.choices.recipe import Variable
from mlr_core.data import capabilities
from mlr_core.data.preparing import DesignColumn
from mlr_core.model.fitting import FitResult

Powers = dict[tuple[Variable, str | None], int]


def standardised(model: FitResult) -> pd.DataFrame:
    """The standardised coefficients by name, without the intercept, as the columns estimate, low and high.

    Numbers are standardised before they are multiplied or raised to a power, so a part of an interaction is its slope
    at the other numbers' means. Dummies stay 0 or 1, and a spline's columns as they are. Log-odds stay log-odds.
    """
    moments_of = cache(model.moments)
    powers = [_powers(column) for column in model.columns]
    compound = [place for place, exponents in enumerate(powers) if sum(exponents.values()) > 1]
    weights = np.zeros((len(powers), len(powers)))
    for place, wanted in enumerate(powers):
        for source in {place, *compound}:
            if wanted.keys() <= powers[source].keys():
                weights[place, source] = _weight_in_expansion(powers[source], wanted, moments_of)
    first_slope = 1 if model.intercept else 0
    target_deviation = moments_of(model.target)[1] if capabilities.supports("standardised_target", model) else 1.0
    scaled = model.estimate(weights[first_slope:] / target_deviation)
    figures = {"estimate": scaled.estimate, "low": scaled.low, "high": scaled.high}
    return pd.DataFrame(figures, index=model.coefficients.index[first_slope:])


def _weight_in_expansion(
    column: Powers, wanted: Powers, moments_of: Callable[[Variable], tuple[float, float]]
) -> float:
    """The coefficient of the `wanted` product of standardised parts, when a column is expanded in such products."""
    weight = 1.0
    for part, power in column.items():
        variable, level = part
        if level is None and not variable.basis:
            mean, deviation = moments_of(variable)
            weight *= _binomial(mean, deviation, power, wanted.get(part, 0))
        elif part not in wanted:  # a dummy, or a column of a spline, only matches itself
            return 0.0
    return weight


def _powers(column: DesignColumn) -> Powers:
    """The power to which a column raises each of its parts."""
    powers: Powers = {}
    for variable, level in column.parts:
        part = (variable if variable.basis else variable.base, level)
        powers[part] = powers.get(part, 0) + variable.power
    return powers


def _binomial(mean: float, deviation: float, power: int, wanted: int) -> float:
    """The coefficient of z^wanted in (mean + deviation × z)^power."""
    return math.comb(power, wanted) * mean ** (power - wanted) * deviation**wanted if wanted <= power else 0.0
