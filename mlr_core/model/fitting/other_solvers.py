"""A model's slopes as gradient descent and scikit-learn find them, to set beside the exact ones."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from mlr_core.base.notes import Note
from mlr_core.base.values import Floats
from mlr_core.model.fitting import covariance, gradient
from mlr_core.model.fitting.result import FitResult
from mlr_core.model.fitting.rows import FittedRows

_Fit = TypeVar("_Fit", bound=FitResult)


def descent_on(fit: FitResult, rate: float, steps: int, tolerance: float) -> gradient.Descent:
    """Plain gradient descent on the columns of a fit, starting with every slope at zero."""
    return gradient.descend(fit.solution, rate, steps, tolerance=tolerance)


def scikit_learn_slopes(rows: FittedRows) -> Floats:
    """The slopes that `LinearRegression` finds on the same columns, scaled as for gradient descent."""
    from sklearn.linear_model import LinearRegression

    solution = rows.solution
    first_slope = 1 if solution.intercept else 0
    scales = solution.column_lengths[first_slope:] / np.sqrt(solution.rows)
    features = rows.encoder.matrix(rows.at, solution.shift)[:, first_slope:] / scales
    weights = None if rows.root_weights is None else rows.root_weights**2
    fitted = LinearRegression(fit_intercept=solution.intercept)
    fitted.fit(features, rows.actual - solution.target_shift, sample_weight=weights)
    return np.append([fitted.intercept_] if solution.intercept else [], fitted.coef_ / scales)


def with_slopes(fit: _Fit, slopes: Floats) -> _Fit:
    """The same model with slopes that were found some other way, and classical errors."""
    solution = gradient.Reached.of(fit.solution, slopes)
    return replace(fit, solution=solution, covariance=covariance.classical(solution))


def solver_notes(fit: FitResult) -> list[Note]:
    """What a reader should know of how the estimates were found; nothing for the exact solver."""
    return gradient.solver_notes(fit.solution)
