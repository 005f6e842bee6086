"""Runs the six checks of a logistic model."""

from dataclasses import replace

import numpy as np

from mlr_core.model.checks import collinearity, independence
from mlr_core.model.checks.groups import groupings_in
from mlr_core.model.checks.logistic import calibration, events, influence, linearity
from mlr_core.model.checks.logistic.influence import LogisticInfluence
from mlr_core.model.checks.logistic.score_tests import CurveTests
from mlr_core.model.checks.outliers import Outliers
from mlr_core.model.checks.result import Check
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.logistic_rows import LogisticRows

_FEWEST_OUTCOMES = 5
"""With fewer of the rarer outcome, the tests on the residuals do not hold their level."""


def examine(fit: FitResult, rows: LogisticRows) -> tuple[list[Check], LogisticInfluence, Outliers]:
    """Return all the checks, with each row's influence and the rows to look at."""
    curves = CurveTests(rows)
    on_residuals = [linearity.check(rows, curves), calibration.check(rows, curves), _independence(fit, rows)]
    overlapping = rows.actual[~rows.separated]
    if min(overlapping.sum(), (1 - overlapping).sum()) < _FEWEST_OUTCOMES:
        too_few = f"Under {_FEWEST_OUTCOMES} rows have the rarer outcome, which is too few to judge this."
        on_residuals = [replace(check, verdict="unknown", message=too_few, terms=()) for check in on_residuals]
    each_row = LogisticInfluence(rows, rows.leverage)
    outlying = influence.examine(each_row)
    return [*on_residuals, events.check(fit), collinearity.check(fit), outlying.check], each_row, outlying


def _independence(fit: FitResult, rows: LogisticRows) -> Check:
    order = independence.order_in(rows, fit.choices.preparing.order)
    previous = independence.lagged(rows, order)
    weighted = (previous * rows.root_weights)[:, None]
    cross_products = np.sum([piece.cross(weighted[place])[:, 0] for place, piece in rows.pieces()], axis=0)
    projected = rows.column_space.coordinates(cross_products)
    return independence.check(fit, rows, order, previous, projected, list(groupings_in(fit, rows)))
