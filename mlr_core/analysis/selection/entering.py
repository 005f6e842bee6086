"""The test that each term that is off would get, were it switched on."""

import math
from itertools import compress

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.analysis.selection.moves import CurrentSubset
from mlr_core.analysis.selection.problem import SubsetProblem
from mlr_core.base.errors import TooFewRowsError
from mlr_core.data import capabilities
from mlr_core.data.preparing import Encoder
from mlr_core.model.fitting.covariance import LEVERAGE_POWERS
from mlr_core.model.fitting.inference import FTest, tests_table
from mlr_core.model.fitting.logistic import SeparationError

# The shortcuts lose digits near these limits, so a refit decides there.
_MIN_RSS = 1e-12
_MIN_NEW_LENGTH_SHARE = 1e-4
"""The share of a column's length that must lie outside the span of the model."""
_MIN_LEVERAGE_GAP = 1e-4
"""How far below 1 every row's leverage must stay."""

_EnteringTest = tuple[FTest, float]
"""A term's F test, with its denominator degrees of freedom."""


def entering_tests(model: Model, terms: list[str] | None = None) -> pd.DataFrame:
    """Return the F test that each term would get if it were added, as the columns df, f, p, log_p and withheld.

    `terms` defaults to all that are off. df is 0 where a term would add nothing, or leave no rows to test with.

    With classical errors the tests come from the factor. With robust errors the one-column terms share a pass over the
    rows where they can, and each other term costs a fit, as every term does in a logistic model.
    """
    if terms is None:
        terms = [name for name in model.candidates if name not in model.asked]
    has_shortcut = model.centred and not model.exact and capabilities.supports("sums_of_squares", model)
    shortcuts = _classical_tests(model) if terms and has_shortcut else {}
    if model.covariance.robust:
        one_column = [name for name in terms if name in shortcuts and shortcuts[name][0].df == 1]
        shortcuts = _white_tests(model, one_column)
    tests = {}
    residual_dfs = []
    for name in progress.each(terms, "Testing terms"):
        test, residual_df = shortcuts[name] if name in shortcuts else _test_by_refit(model, name)
        tests[name] = test
        residual_dfs.append(residual_df)
    return tests_table(tests, np.array(residual_dfs, dtype=float))


def _classical_tests(model: Model) -> dict[str, _EnteringTest]:
    """Return the classical tests of the terms that may be added, are not aliased and do not make the fit exact."""
    problem = SubsetProblem.of(model.pool)
    names = list(model.candidates)
    additions = CurrentSubset(problem, np.isin(names, model.asked)).additions()
    free_rows = model.pool.free_rows
    has_full_rank = additions.df == problem.widths[additions.terms]
    regular = additions.only(has_full_rank & (additions.rss_with > _MIN_RSS) & (additions.size_with < free_rows))
    f_values, dfs, residual_dfs = regular.f_tests(free_rows)
    rows = zip(regular.terms.tolist(), f_values.tolist(), dfs.tolist(), residual_dfs.tolist(), strict=True)
    return {names[term]: (FTest(df, f), residual_df) for term, f, df, residual_df in rows}


def _white_tests(model: Model, terms: list[str]) -> dict[str, _EnteringTest]:
    """Return the tests of one-column terms under White's robust errors, leaving out any that would be inaccurate.

    By the Frisch-Waugh-Lovell theorem, a column's residuals on the model, called its *added variable*, give its slope
    and the larger model's residuals and leverages.
    """
    kind = model.covariance.kind
    if not terms or kind not in LEVERAGE_POWERS or not capabilities.supports("added_variable_tests", model):
        return {}
    design = model.design
    rows = model.rows
    r = model.factor.r
    k = len(model.columns)
    model_places = [design.place_of[column.parts] for column in model.columns]
    new_places = [model.candidates[name].places[0] for name in terms]
    places = model_places + new_places

    # Regress each new column on the model's columns. The factor is enough for that.
    inverse = model.solution.r_inverse
    coefficients = inverse @ ((r[:, model_places] @ inverse).T @ r[:, new_places])
    added_in_factor = r[:, new_places] - r[:, model_places] @ coefficients
    lengths = np.linalg.norm(added_in_factor, axis=0)
    slopes = r[:, -1] @ added_in_factor / lengths  # of the added variables at length 1
    is_clearly_new = lengths > _MIN_NEW_LENGTH_SHARE * np.linalg.norm(r[:, new_places], axis=0)
    accurate = model.solution.well_conditioned & is_clearly_new

    variances = np.zeros(len(terms))
    encoder = Encoder(design, rows.block, [design.columns[place] for place in places])
    for span, piece in encoder.pieces(rows.at, model.factor.shift[places]):
        added = (piece[:, k:].T - coefficients.T @ piece[:, :k].T) / lengths[:, None]
        if rows.root_weights is not None:
            added *= rows.root_weights[span]
        # A row whose leverage is already 1 has no part in an added variable.
        leverage_gaps = np.where(rows.leverage[span] < 1, 1 - rows.leverage[span], 1) - added**2
        accurate &= leverage_gaps.min(axis=1) > _MIN_LEVERAGE_GAP
        new_residuals = rows.weighted_residuals[span] - slopes[:, None] * added
        scores = added * new_residuals
        variances += np.vecdot(scores, scores / leverage_gaps.clip(min=_MIN_LEVERAGE_GAP) ** LEVERAGE_POWERS[kind])
    accurate &= variances > 0

    residual_df = model.df_residual - 1
    f_values = slopes[accurate] ** 2 / variances[accurate]
    if kind == "hc1":
        f_values *= residual_df / model.n
    tested = zip(compress(terms, accurate), f_values.tolist(), strict=True)
    return {name: (FTest(1, f), residual_df) for name, f in tested}


def _test_by_refit(model: Model, name: str) -> _EnteringTest:
    no_test = FTest(0, math.nan), model.covariance.df
    try:
        larger = model.pool.result_with([*model.asked, name])
    except SeparationError:
        return FTest(0, math.nan, "with it the outcomes are separated fully"), model.covariance.df
    except TooFewRowsError:
        return no_test
    if name not in larger.places or len(larger.columns) == len(model.columns):
        return no_test
    test = larger.term_test(name)
    if larger.exact and not model.exact:
        test = test._replace(f=math.inf)
    return test, larger.covariance.df
