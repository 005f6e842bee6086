"""Whether one model is nested in another, and the partial F test of what the larger one adds."""

import hashlib
import math

import numpy as np

from mlr_core.analysis.model import Model
from mlr_core.data import capabilities
from mlr_core.model.fitting import comparable
from mlr_core.model.fitting.inference import FTest, why_withheld

_SPAN_TOLERANCE = 1e-10
"""A vector lies in a span if projecting it there loses less than this share of its squared length."""


def _has_rows(model: Model) -> bool:
    return capabilities.supports("residuals", model)


def data_of(model: Model) -> dict[str, object]:
    """What must be equal for two likelihoods to be compared."""
    if not _has_rows(model):
        return {"data": id(model.factor)}
    rows = model.rows
    arrays = {"rows": rows.numbers.to_numpy(np.int64), "weights": rows.root_weights, "target values": rows.actual}
    return {what: None if each is None else hashlib.sha1(each.tobytes()).digest() for what, each in arrays.items()}


def is_nested(smaller: Model, larger: Model) -> bool:
    """Whether the larger model can give every fit that the smaller can, whatever their terms are called."""
    if smaller.df_residual <= larger.df_residual:
        return False
    if (nested := comparable.nested_by_design(smaller, larger)) is not None:
        return nested
    if smaller.factor is larger.factor and set(smaller.columns) <= set(larger.columns):
        return True
    if not _has_rows(smaller):
        return False
    # One random fit of the smaller lies in the larger's span only if all do.
    direction = np.random.default_rng(0).normal(size=len(smaller.columns))
    probe = np.concatenate([basis @ direction for _, basis in smaller.rows.basis()])
    inside = np.sum([probe[place] @ basis for place, basis in larger.rows.basis()], axis=0)
    return bool(inside @ inside >= (1 - _SPAN_TOLERANCE) * (probe @ probe))


def partial_f(smaller: Model, larger: Model) -> FTest:
    """The F test of what the larger model adds. With robust errors it is the Wald test of the extra coefficients."""
    df = smaller.df_residual - larger.df_residual
    covariance = larger.covariance
    if larger.exact:
        return FTest(df, math.nan, "its fit is exact")
    if not covariance.robust:
        return FTest(df, max(smaller.rss - larger.rss, 0) / df / (larger.rss / larger.df_residual))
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
