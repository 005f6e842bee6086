"""Each row's error in the fit without it, or without its group, found without refitting.

With H the hat matrix, r the weighted residuals and g a group of rows, the group's errors are (I − H_gg)⁻¹ r_g, and
their variances are σ² times the diagonal of (I − H_gg)⁻¹. For one row that is r / (1 − h), with variance σ² / (1 − h).
"""

from dataclasses import dataclass

import numpy as np

from mlr_core.base.values import Floats, Positions
from mlr_core.data.splitting import Splitter
from mlr_core.model.fitting.rows import FULL_LEVERAGE, FittedRows


@dataclass(frozen=True, eq=False)
class LeftOutErrors:
    """Each row's prediction error when it is left out of the fit.

    Arrays have one entry per row in use, and are NaN for a row that the other rows cannot predict.
    """

    errors: Floats
    """The actual value less the left-out prediction, on the fitted scale."""
    precision: Floats
    """σ² over the variance of the weighted error: 1 − leverage for a row that is left out alone."""

    @classmethod
    def of(cls, rows: FittedRows, splitter: Splitter) -> "LeftOutErrors":
        """Leave the rows out in the groups that the splitter names."""
        in_use = np.arange(len(rows.block))[rows.at]
        if folds := splitter.left_out_by_model(rows.block, in_use).folds:
            return cls._by_group(rows, folds)
        precision = np.where(rows.leverage < 1, 1 - rows.leverage, np.nan)
        return cls(rows.residuals / precision, precision)

    @classmethod
    def _by_group(cls, rows: FittedRows, groups: list[Positions]) -> "LeftOutErrors":
        """Leave out each group in turn. Woodbury's identity gives (I − H_gg)⁻¹ = I + Q_g (I − Q_g'Q_g)⁻¹ Q_g'."""
        assert rows.design.absorbed is None, "Q does not span absorbed effects"
        errors = np.empty(len(rows.numbers))
        precision = np.empty(len(rows.numbers))
        for group in groups:
            q = np.vstack([piece.copy() for _, piece in rows.basis(group)])
            leverages, directions = np.linalg.eigh(q.T @ q)
            q = q @ directions
            # A direction that only this group spans, such as a level of its own, is unknown to the other rows.
            known = leverages < FULL_LEVERAGE
            unpredictable = np.square(q[:, ~known]).sum(axis=1) > 1 - FULL_LEVERAGE
            q = q[:, known]
            inflated = q / (1 - leverages[known])
            residuals = rows.weighted_residuals[group]
            errors[group] = np.where(unpredictable, np.nan, residuals + inflated @ (q.T @ residuals))
            precision[group] = np.where(unpredictable, np.nan, 1 / (1 + np.vecdot(inflated, q)))
        if rows.root_weights is not None:
            errors /= rows.root_weights
        return cls(errors, precision)
