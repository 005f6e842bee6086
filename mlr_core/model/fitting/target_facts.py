"""What the rows say of the target itself: whether it is ever negative, and how it falls about the predictions."""

import math
from typing import Literal, NamedTuple

import numpy as np

from mlr_core.model.fitting.rows import FittedRows

Sign = Literal["positive", "not_negative"]
"""What all the values of a target are, if none is below zero."""

_NEAR_HALF = 0.05
_NEAR_HALF_IN_BAND = 0.1
_BANDS = 5
_CHANCE_ERRORS = 3.0
"""A share that is within this many standard errors of a half may be a half by chance."""


def sign_of(lowest: float) -> Sign | None:
    """The sign of a target with this lowest value; None if that is negative."""
    if lowest < 0:
        return None
    return "positive" if lowest > 0 else "not_negative"


class Balance(NamedTuple):
    """How the rows fall on the two sides of their predictions."""

    share_above: float
    even: bool
    """Whether about half lie above, overall and in each fifth of the predictions."""

    @classmethod
    def of(cls, rows: FittedRows) -> "Balance":
        """Count the rows that lie above their fitted value."""
        is_above = rows.residuals > 0
        share = float(is_above.mean())
        cuts = np.quantile(rows.fitted, np.arange(1, _BANDS) / _BANDS)
        # Rows of one group differ in their last digits, which must not split them.
        bands = np.searchsorted(cuts + 1e-9 * np.ptp(rows.actual), rows.fitted)
        counts = zip(np.bincount(bands, is_above).tolist(), np.bincount(bands).tolist(), strict=True)
        bands_are_even = all(_may_be_half(above / n, n, _NEAR_HALF_IN_BAND) for above, n in counts if n)
        return cls(share, abs(share - 0.5) <= _NEAR_HALF and bands_are_even)

    def suits_median(self, rows: int) -> bool:
        """Whether a prediction may be called a median, given the number of rows that were counted."""
        return _may_be_half(self.share_above, rows, _NEAR_HALF)


def _may_be_half(share: float, rows: int, tolerance: float) -> bool:
    return abs(share - 0.5) <= max(tolerance, _CHANCE_ERRORS * 0.5 / math.sqrt(rows))
