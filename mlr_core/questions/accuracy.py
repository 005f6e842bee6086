"""How predictions compare with what happened, in the target's own units."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mlr_core.preparing.summary import Summary


@dataclass(frozen=True)
class Tally:
    """Sums over the rows that have both an actual value and a prediction. Those of blocks add up."""

    actual: Summary = field(default_factory=Summary)
    squared_errors: float = 0.0
    absolute_errors: float = 0.0
    with_interval: int = 0
    covered: int = 0

    @classmethod
    def of(cls, predictions: pd.DataFrame) -> "Tally":
        numbers = predictions.reindex(columns=["actual", "predicted", "low", "high"]).to_numpy(dtype=float)
        actual, predicted, low, high = numbers[np.isfinite(numbers[:, :2]).all(axis=1)].T
        with np.errstate(over="ignore"):
            return cls(
                Summary.of_numbers(actual, moments=True),
                float(np.square(actual - predicted).sum()),
                float(np.abs(actual - predicted).sum()),
                int(np.isfinite(high - low).sum()),
                int(((low <= actual) & (actual <= high)).sum()),
            )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: mine + getattr(other, name) for name, mine in vars(self).items()})

    @property
    def scored(self) -> int:
        return self.actual.present

    @property
    def r2(self) -> float:
        return math.nan if self.actual.constant else 1 - _share(self.squared_errors, self.actual.squares)

    @property
    def rmse(self) -> float:
        return math.sqrt(_share(self.squared_errors, self.scored))

    @property
    def mae(self) -> float:
        return _share(self.absolute_errors, self.scored)

    @property
    def coverage(self) -> float:
        """The share of actual values inside their interval for one case."""
        return _share(self.covered, self.with_interval)


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


@dataclass(frozen=True, eq=False)
class Accuracy:
    """How predictions compare with what happened, in the target's own units."""

    predictions: pd.DataFrame
    """By row number: actual, then the five numbers of `predict`."""
    r2: float
    rmse: float
    mae: float
    scored: int
    """The rows that have both an actual value and a prediction; the figures are over those."""

    @classmethod
    def of(cls, predictions: pd.DataFrame) -> "Accuracy":
        tally = Tally.of(predictions)
        return cls(predictions, tally.r2, tally.rmse, tally.mae, tally.scored)
