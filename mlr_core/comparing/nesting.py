"""Whether one model is nested in another, and the partial F test of what the larger one adds."""

import hashlib
import math

import numpy as np

from mlr_core.analysis.model import Model
from mlr_core.base.values import numbers_of
from mlr_core.data import capabilities
from mlr_core.model.fitting import comparable
from mlr_core.model.fitting.inference import FTest, why_withheld

_SPAN_TOLERANCE = 1e-10
"""A vector lies in a span if projecting it there loses less than this share of its squared length."""


def _has_rows(model: Model) -> bool:
    return capabilities.supports("residuals", model)


def data_of(model: Model) -> dict[str, object]:
    """Return digests of a model's rows, weights and target, which must be equal for two likelihoods to compare."""
    if not _has_rows(model):
        return {"data": id(model.factor)}
    rows = model.rows
    weights = numbers_of(rows.column(model.design.weights)) if model.design.weights else None
    arrays = {"rows": rows.numbers.to_numpy(np.int64), "weights": weights, "target values": rows.actual}
    digests = {
        what: None if array is None else hashlib.sha1(array.tobytes()).digest() for what, array in arrays.items()
    }
    return {"family": model.family.name, **digests}


def is_nested(smaller: Model, larger: Model) -> bool:
    """Whether the larger model can give every fit that the smaller can, whatever their terms are called."""
    if smaller.df_residual <= larger.df_residual:
        return False
    nested = comparable.nested_by_design(smaller, larger)
    if nested is not None:
        return nested
    if smaller.factor is larger.factor and set(smaller.columns) <= set(larger.columns):
        return True
    if not _has_rows(smaller):
        return False
    # One random fit of the smaller lies in the larger's span only if all do.
    inner, outer = (model.pool.least_squares_rows(model, model.rows.block) for model in (smaller, larger))
    direction = np.random.default_rng(0).normal(size=len(smaller.columns))
    random_fit = np.concatenate([basis @ direction for _, basis in inner.basis()])
    projection = np.sum([random_fit[place] @ basis for place, basis in outer.basis()], axis=0)
    return bool(projection @ projection >= (1 - _SPAN_TOLERANCE) * (random_fit @ random_fit))


def partial_f(smaller: Model, larger: Model) -> FTest:
    """The F test of what the larger model adds. With robust errors it is the Wald test of the extra coefficients.

    For logistic models it is the likelihood ratio's χ² over its degrees of freedom.
    """
    df = smaller.df_residual - larger.df_residual
    covariance = larger.covariance
    if larger.exact:
        return FTest(df, math.nan, "its fit is exact")
    if not covariance.robust:
        extra_mean_square = max(smaller.rss - larger.rss, 0) / df
        return FTest(df, extra_mean_square / larger.dispersion)
    if reason := comparable.why_no_wald_test(smaller, larger):
        return FTest(df, math.nan, reason)
    shared = comparable.products(smaller.columns)
    extra = [place for place, column in enumerate(larger.columns) if frozenset(column.parts) not in shared]
    if len(extra) != df:
        return FTest(df, math.nan, "a robust test needs the shared terms to be coded alike")
    if reason := why_withheld([larger.columns[place] for place in extra], df, covariance, larger.design):
        return FTest(df, math.nan, f"a robust test would reject too often, as {reason}")
    from_slopes, constants = larger.linear_predictor.coefficient_map()
    return larger.wald(from_slopes[extra], constants[extra])
