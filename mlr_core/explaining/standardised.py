"""The coefficients as they would be with every number, and the target, in standard deviations from its mean."""

import math
from functools import cache

import numpy as np
import pandas as pd

from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import DesignColumn
from mlr_core.model.fitting import FitResult

Powers = dict[tuple[Variable, str | None], int]


def standardised(model: FitResult) -> pd.DataFrame:
    """By name, without the intercept: estimate, low, high.

    Numbers are standardised before they are multiplied or raised to a power, so a part of an interaction is its slope
    at the other numbers' means. Dummies stay 0 or 1, and a spline's columns as they are.
    """
    moments_of = cache(model.moments)
    powers = [_powers(column) for column in model.columns]
    compound = [place for place, each in enumerate(powers) if sum(each.values()) > 1]
    weights = np.zeros((len(powers), len(powers)))
    for place, wanted in enumerate(powers):
        for source in {place, *compound}:
            if wanted.keys() <= powers[source].keys():
                # (mean + deviation × z)^power, expanded; a dummy only matches itself.
                weights[place, source] = math.prod(
                    _binomial(*moments_of(part[0]), power, wanted.get(part, 0))
                    if part[1] is None and not part[0].basis
                    else part in wanted
                    for part, power in powers[source].items()
                )
    found = model.estimate(weights[model.intercept :] / moments_of(model.target)[1])
    figures = {"estimate": found.estimate, "low": found.low, "high": found.high}
    return pd.DataFrame(figures, index=model.coefficients.index[model.intercept :])


def _powers(column: DesignColumn) -> Powers:
    powers: Powers = {}
    for variable, level in column.parts:
        part = (variable if variable.basis else variable.base, level)
        powers[part] = powers.get(part, 0) + variable.power
    return powers


def _binomial(mean: float, deviation: float, power: int, wanted: int) -> float:
    return math.comb(power, wanted) * mean ** (power - wanted) * deviation**wanted if wanted <= power else 0.0
