"""Shortcuts for validation, which fits the same columns again and again to other rows or another target."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlr_core.base.values import Positions
from mlr_core.model.fitting.factor import Factor
from mlr_core.model.fitting.pool import TermPool
from mlr_core.model.fitting.rows import FittedRows

_MIN_UNEXPLAINED_SHARE = 1e-4
"""With less of the target unexplained, a residual sum of squares found by subtraction would lose its digits."""


def target_varies(pool: TermPool) -> bool:
    """Whether the target differs among the pool's rows by more than rounding error."""
    spread_about_mean = np.linalg.norm(pool.factor.r[1:, -1])
    return bool(spread_about_mean > pool.fitter.floors[-1])


@dataclass(frozen=True, eq=False)
class ShuffledFactors:
    """Makes the factor of [X | y] for a shuffled y without factoring X again.

    With X = QR, only the factor's last column depends on y: it holds Q'y = R⁻ᵀX'y, and below that the root of the
    residual sum of squares, y'y − |Q'y|².
    """

    factor: Factor
    rows: FittedRows
    """The rows of the model with every candidate."""

    @classmethod
    def of(cls, pool: TermPool, frame: pd.DataFrame) -> "ShuffledFactors | None":
        """Set up the shortcut, or return None if there are weights or X'y would not keep enough digits."""
        prepared = pool.prepared
        if prepared is None or prepared.design.weights:
            return None
        solver = pool.fitter.with_intercept()
        solution = solver.solve(solver.candidates)
        has_every_column = solution.columns == tuple(prepared.design.columns[:-1])
        if not (has_every_column and solution.well_conditioned):
            return None
        return cls(pool.factor, FittedRows(prepared.design, prepared.rules, solution, frame))

    def with_targets_of(self, donors: Positions) -> Factor | None:
        """Return the factor in which each row has its donor's target, or None if that fit is too nearly exact."""
        solution = self.rows.solution
        y = self.rows.actual[donors] - solution.target_shift
        by_piece = [piece.cross(y[place, None])[:, 0] for place, piece in self.rows.pieces()]
        r = np.pad(solution.r, (0, 1))
        r[:-1, -1] = np.sum(by_piece, axis=0) @ solution.r_inverse
        total = y @ y
        unexplained = total - r[:, -1] @ r[:, -1]
        if not unexplained > _MIN_UNEXPLAINED_SHARE * total:
            return None
        r[-1, -1] = np.sqrt(unexplained)
        return replace(self.factor, r=r)
