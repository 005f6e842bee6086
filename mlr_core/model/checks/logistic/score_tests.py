"""Score tests of whether a smooth curve, added to a logistic model, would explain its residuals. Nothing is refitted.

A curve in a value is a cubic in that value's rank, so that no far row can carry it. With Z its weighted columns less
what the model's own columns explain of them, and r the Pearson residuals, the statistic is rᵀZ(ZᵀZ)⁻¹Zᵀr.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from mlr_core.base.values import Floats, Positions
from mlr_core.model.checks.result import Sizes
from mlr_core.model.fitting.logistic_rows import LogisticRows

LOG_ODDS = Sizes(slight=0.1, plain=0.25, glaring=math.inf)
"""The sizes of a curve, as the root mean square of what it would add to the rows' log-odds."""
_MOST_ROWS = 200_000
_MOST_CELLS = 8_000_000
_MIN_NEW_SHARE = 1e-7
_QUANTILES = 64


class CurveTest(NamedTuple):
    """The score test of one curve. It has no degrees of freedom if the model can follow such a curve already."""

    df: int = 0
    statistic: float = math.nan
    p: float = math.nan
    size: float = 0.0
    """On the scale of `LOG_ODDS`, less what chance gives."""


class CurveTests:
    """Tests curves against one model's rows, or against a sample of very many."""

    def __init__(self, rows: LogisticRows) -> None:
        count = len(rows.numbers)
        most = min(_MOST_ROWS, _MOST_CELLS // max(len(rows.column_space.columns), 1))
        self.positions: Positions = np.arange(count)
        if count > most:
            self.positions = np.sort(np.random.default_rng(0).choice(count, most, replace=False))
        self._is_weighted = rows.design.weights is not None
        self._root_weights = rows.root_weights[self.positions]
        basis = np.vstack([piece.copy() for _, piece in rows.basis(self.positions)])
        sizes, directions = np.linalg.eigh(basis.T @ basis)  # in a sample, or under separation, not all ones
        kept = sizes > _MIN_NEW_SHARE
        self._basis = basis @ (directions[:, kept] / np.sqrt(sizes[kept]))
        residuals = rows.weighted_residuals[self.positions]
        self._residuals = residuals - self._basis @ (residuals @ self._basis)

    def along(self, values: Floats) -> CurveTest:
        """Test a curve in a value, which is given for the rows at `positions`."""
        columns = _rank_powers(values) * self._root_weights[:, None]
        gram = columns.T @ columns
        explained_parts = columns.T @ self._basis
        sizes, directions = np.linalg.eigh(gram - explained_parts @ explained_parts.T)
        is_new = sizes > _MIN_NEW_SHARE * np.trace(gram)
        df = int(is_new.sum())
        if not df:
            return CurveTest()
        whitener = directions[:, is_new] / np.sqrt(sizes[is_new])
        scores = self._residuals @ columns @ whitener
        statistic = explained = float(scores @ scores)
        if self._is_weighted:  # weights need not be counts, so the scores' variance comes from the rows
            added = (columns - self._basis @ explained_parts.T) @ whitener * self._residuals[:, None]
            statistic = min(statistic, float(scores @ np.linalg.lstsq(added.T @ added, scores)[0]))
        size = math.sqrt(max(explained - df, 0) / float(self._root_weights @ self._root_weights))
        return CurveTest(df, statistic, float(special.chdtrc(df, statistic)), size)


def _rank_powers(values: Floats) -> Floats:
    """The powers 0 to 3 of each value's rank, which runs from −1 to 1."""
    shares = np.linspace(-1, 1, _QUANTILES)
    some = values[:: max(len(values) // 5_000, 1)]
    knots, knot_of = np.unique(np.quantile(some, (shares + 1) / 2, method="nearest"), return_inverse=True)
    ranks = np.interp(values, knots, np.bincount(knot_of, shares) / np.bincount(knot_of))
    squares = ranks * ranks
    return np.column_stack([np.ones(len(ranks)), ranks, squares, squares * ranks])
