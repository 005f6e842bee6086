"""The algebra that opening a model file needs: how far rounding may move a coefficient, and what format 1 left out."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.model.fitting.covariance import Covariance
from mlr_core.model.fitting.likelihood import Maximum
from mlr_core.model.fitting.logistic import LogisticSolution, remember
from mlr_core.model.fitting.pool import TermPool
from mlr_core.model.fitting.result import FitResult
from mlr_core.model.fitting.separation import Separation

# A file holds a root of the sandwich's meat, whose zeros are therefore only good to the root of the rounding.
_ZERO_VARIANCE = 1e-6


def restore_maximum(pool: TermPool, terms: Iterable[str], maximum: Maximum, separation: Separation | None) -> None:
    """Let a pool without rows know the logistic fit of these terms."""
    least_squares = pool.fitter.solve(terms)
    if len(least_squares.columns) != len(maximum.slopes):
        raise ValueError("its slopes are another model's")
    remember(LogisticSolution.of(least_squares, maximum, pool.factor, separation), pool.factor)


def rounding_scales(fit: FitResult) -> Floats:
    """For each coefficient, the size that its rounding errors are in proportion to, even if it is zero itself."""
    solution = fit.solution
    sensitivity = np.linalg.norm(fit.column_space.coefficient_directions(), axis=1)
    return np.asarray(sensitivity * math.sqrt(solution.rss + solution.explained))


def with_unsupported_directions(covariance: Covariance, fit: FitResult) -> Covariance:
    """A robust covariance with its `unsupported` directions worked out from the matrix alone.

    They are the directions with no variance, unless there are too few clusters to fill the others anyway.
    """
    solution = fit.solution
    if not covariance.robust or solution.exact or not solution.columns:
        return covariance
    directions, sizes, _ = np.linalg.svd(solution.r @ covariance.root)
    empty = sizes <= _ZERO_VARIANCE * np.sqrt(solution.rss / solution.rows)
    if not empty.any() or (covariance.kind == "cluster" and (~empty).sum() >= covariance.df):
        return covariance
    return replace(covariance, unsupported=solution.r_inverse @ directions[:, empty])
