"""The criteria that trade fit against size, as scores to minimise."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mlr_core.values import Floats

Penalised = Literal["aic", "bic", "adj-r2", "cp"]


@dataclass(frozen=True)
class Scorer:
    """A criterion as a function of the residual sum of squares and the number of coefficients."""

    criterion: Penalised
    rows: int
    variance: float = 1.0
    """The residual variance of the model with every term, which Cp measures against."""
    floor: float = 1e-300
    """A residual sum of squares below this is rounding. All exact fits then tie, and the smallest wins."""
    absorbed: int = 0
    """Coefficients that every subset has besides its own."""

    @property
    def _penalty(self) -> float:
        return float(np.log(self.rows)) if self.criterion == "bic" else 2.0

    def score(self, rss: ArrayLike, size: ArrayLike) -> Floats:
        """Lower is better. It ranks subsets as the criterion does, and leaves out what they share."""
        rss, size = np.maximum(rss, self.floor), np.add(size, self.absorbed)
        if self.criterion == "adj-r2":
            return np.asarray(self.rows * np.log(rss / (self.rows - size)))
        fit = rss / self.variance - self.rows if self.criterion == "cp" else self.rows * np.log(rss)
        return np.asarray(fit + self._penalty * size)

    def rss_at(self, score: float, size: ArrayLike) -> Floats:
        """The residual sum of squares with which a subset of each size would reach `score`."""
        size = np.add(size, self.absorbed)
        if self.criterion == "adj-r2":
            return np.asarray(np.exp(score / self.rows) * (self.rows - size))
        fit = score - self._penalty * size
        return np.asarray((fit + self.rows) * self.variance if self.criterion == "cp" else np.exp(fit / self.rows))
