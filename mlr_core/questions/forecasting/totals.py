"""The sum of a model's forecasts over some periods, and how far two such sums differ."""

from typing import NamedTuple

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.model.fitting import FitResult
from mlr_core.questions.forecasting.paths import Paths
from mlr_core.questions.prediction import in_own_units


class Gain(NamedTuple):
    """How much higher one total is than another, with the interval of that."""

    estimate: float
    low: float
    high: float


class Total(NamedTuple):
    """A sum of forecasts in the target's own units, and how it moves with each coefficient."""

    value: float
    gradient: Floats

    @classmethod
    def of(cls, fit: FitResult, paths: Paths) -> "Total":
        """The sum over every step of some paths that has a forecast."""
        known = np.isfinite(paths.fitted)
        return cls(float(in_own_units(fit, paths.fitted[known]).sum()), paths.gradients()[known].sum(axis=0))

    def over(self, other: "Total", fit: FitResult) -> Gain:
        """This total less another. The errors to come are the same in both, so only the coefficients are in doubt."""
        estimate = self.value - other.value
        contrast = fit.estimate((self.gradient - other.gradient)[None])
        margin = float(contrast.high[0] - contrast.estimate[0])
        return Gain(estimate, estimate - margin, estimate + margin)
