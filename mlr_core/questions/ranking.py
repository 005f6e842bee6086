"""How well predicted probabilities rank the rows with the event above those without: the ROC curve and its area."""

import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import special

from mlr_core.base.values import Floats

_MOST_VALUES = 500_000
_COARSE_DECIMALS = 3
_TIE_DIGITS = 12


@dataclass(frozen=True, eq=False)
class Ranking:
    """The number of rows with and without the event at each distinct probability. Rankings of blocks add up.

    >>> Ranking.of(np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.4, 0.8])).auc
    0.875
    """

    probabilities: Floats = field(default_factory=partial(np.empty, 0))
    """In rising order."""
    events: Floats = field(default_factory=partial(np.empty, 0))
    others: Floats = field(default_factory=partial(np.empty, 0))

    @classmethod
    def of(cls, actual: Floats, predicted: Floats) -> "Ranking":
        """Count rows whose target is 1 or 0 by their probability. Probabilities that differ by rounding are tied."""
        return cls._counted(np.round(predicted, _TIE_DIGITS), actual, 1 - actual)

    @classmethod
    def _counted(cls, probabilities: Floats, events: Floats, others: Floats) -> "Ranking":
        distinct, places = np.unique(probabilities, return_inverse=True)
        return cls(distinct, np.bincount(places, events).astype(float), np.bincount(places, others).astype(float))

    def __add__(self, other: "Ranking") -> "Ranking":
        if not len(self.probabilities):
            return other
        probabilities, events, others = (np.append(mine, getattr(other, name)) for name, mine in vars(self).items())
        if len(probabilities) > _MOST_VALUES:  # so that a file of any length takes bounded memory
            probabilities = special.expit(np.round(special.logit(probabilities), _COARSE_DECIMALS))
        return self._counted(probabilities, events, others)

    @property
    def auc(self) -> float:
        """The chance that a row with the event ranks above one without, ties counting half; NaN without both."""
        pairs = self.events.sum() * self.others.sum()
        others_below = np.cumsum(self.others) - self.others / 2
        return float(self.events @ others_below / pairs) if pairs else math.nan
