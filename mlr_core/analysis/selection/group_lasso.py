"""The group lasso for many penalties at once, by the alternating direction method of multipliers (ADMM).

It minimises ½‖y − Xb‖² + λ Σ w_g ‖b_g‖ over b, where g runs over groups of columns. The symbols are those of Boyd et
al., "Distributed Optimization and Statistical Learning via the Alternating Direction Method of Multipliers" (2011):

    x     the coefficients after the least squares step, which is a ridge regression
    z     the coefficients after the soft-thresholding step, which has exact zeros
    u     the scaled dual variable, which drives x and z together
    rho   the step size

Each array has one column for each λ.
"""

from typing import NamedTuple

import numpy as np

from mlr_core import progress
from mlr_core.base.values import Floats, Positions

_MAX_ITERATIONS = 3000
_ITERATIONS_PER_CHECK = 10
_OVER_RELAXATION = 1.7
_TINY = 1e-300


class _AdmmState(NamedTuple):
    coefficients: Floats
    dual: Floats
    """The unscaled dual variable, u times rho, which stays valid when rho changes."""
    step_sizes: Floats


class GroupLasso:
    """Solves the group lasso at each of some penalties, which are positive and descending.

    Fit all the rows first: each later fit, such as a fold's, starts from that solution. `widths` counts each group's
    columns, and `weights` are the groups' weights in the penalty.
    """

    def __init__(self, widths: Positions, weights: Floats, penalties: Floats) -> None:
        self.widths = widths
        self.penalties = penalties
        self._group_starts = np.cumsum(widths) - widths
        self._thresholds = weights[:, None] * penalties
        self._warm_start: _AdmmState | None = None

    def group_norms(self, coefficients: Floats) -> Floats:
        """Return the norm of each group's coefficients, with shape (groups, penalties)."""
        if len(self.widths) == len(coefficients):  # every group is one column
            return np.abs(coefficients)
        return np.sqrt(np.add.reduceat(coefficients**2, self._group_starts))

    def _starting_state(self, columns: int) -> _AdmmState:
        if self._warm_start is not None:
            return _AdmmState._make(array.copy() for array in self._warm_start)
        shape = (columns, len(self.penalties))
        return _AdmmState(np.zeros(shape), np.zeros(shape), np.sqrt(self.penalties / self.penalties[0]))

    def fit(self, design: Floats, target: Floats, tolerance: float) -> Floats:
        """Return the coefficients, with shape (columns, penalties).

        `tolerance` is relative to each penalty. A penalty that has not converged after `_MAX_ITERATIONS` keeps its last
        iterate.
        """
        eigenvalues, eigenvectors = _gram_eigensystem(design)
        xty = (design.T @ target)[:, None]
        coefficients, dual, step_sizes = self._starting_state(len(xty))
        unconverged = np.arange(len(self.penalties))
        for _ in range(_MAX_ITERATIONS // _ITERATIONS_PER_CHECK):
            progress.pulse()
            rho = step_sizes[unconverged]
            z = coefficients[:, unconverged]
            u = dual[:, unconverged] / rho
            ridge_factors = eigenvalues[:, None] / (eigenvalues[:, None] + rho)
            thresholds = self._thresholds[:, unconverged] / rho
            for _ in range(_ITERATIONS_PER_CHECK):
                # Solve (X'X + rho I) x = X'y + rho (z - u), through the eigenvectors.
                x = xty / rho + z - u
                x -= eigenvectors @ (ridge_factors * (eigenvectors.T @ x))
                previous_z = z
                unshrunk = u + z + _OVER_RELAXATION * (x - z)
                shrinkage = np.maximum(1 - thresholds / np.maximum(self.group_norms(unshrunk), _TINY), 0)
                z = unshrunk * np.repeat(shrinkage, self.widths, axis=0)
                u = unshrunk - z
            coefficients[:, unconverged] = z
            dual[:, unconverged] = u * rho

            primal_residual = np.abs(x - z).max(axis=0)
            dual_residual = np.abs(z - previous_z).max(axis=0) * rho
            # rho is adapted to balance the residuals. Unlike the plain primal residual, the relaxed one is zero while
            # a solution drifts along dependent columns, so rho then falls and the drift speeds up.
            # The rule is a heuristic: it changes how fast the solver converges, not where.
            relaxed_residual = np.abs(previous_z + _OVER_RELAXATION * (x - previous_z) - z).max(axis=0)
            imbalance = (relaxed_residual * np.sqrt(rho) + _TINY) / (dual_residual + _TINY)
            step_sizes[unconverged] *= np.clip(np.sqrt(imbalance), 0.5, 2)

            residual = np.maximum(primal_residual, dual_residual)
            unconverged = unconverged[residual > tolerance * self.penalties[unconverged]]
            if not len(unconverged):
                break
        if self._warm_start is None:
            self._warm_start = _AdmmState(coefficients, dual, step_sizes)
        return coefficients


def _gram_eigensystem(design: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues and eigenvectors of X'X. A wide X gives only as many as it has rows."""
    if len(design) >= design.shape[1]:
        eigenvalues, eigenvectors = np.linalg.eigh(design.T @ design)
        return eigenvalues.clip(min=0), eigenvectors
    _, singular_values, right_vectors = np.linalg.svd(design, full_matrices=False)
    return singular_values**2, right_vectors.T
