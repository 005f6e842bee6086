"""The test that each term that is off would get, were it switched on."""

import math

import numpy as np
import pandas as pd

from mlr_core.errors import TooFewRowsError
from mlr_core.fitting.factor import triangularise
from mlr_core.fitting.inference import FTest
from mlr_core.fitting.result import tests_table
from mlr_core.model import Model
from mlr_core.preparing.values import Floats

# Nearer than this to a dependency or an exact fit, the shortcut leaves the decision to a real refit.
_CLOSE_CALL = 1e-6


def entering_tests(model: Model, terms: list[str] | None = None) -> pd.DataFrame:
    """By term: df, f, p, log_p, withheld. df is 0 where the term would add nothing or leave no rows to test with.

    With classical errors this comes from the factor; with robust errors each term costs a pass over the rows.
    """
    fitter, solution = model.fitter, model.solution
    names = [name for name in fitter.candidates if name not in solution.asked] if terms is None else terms
    simple = fitter.intercept and not (model.covariance.robust or solution.exact)
    leftover = _leftover(model) if simple and names else None
    tests, residual_dfs = {}, []
    for name in names:
        test = None
        if leftover is not None and fitter.candidates[name].needs.issubset(solution.asked):
            test = _from_leftover(model, name, leftover)
        tests[name], df_residual = (test, solution.df_residual - test.df) if test else _by_refit(model, name)
        residual_dfs.append(df_residual)
    return tests_table(tests, np.array(residual_dfs, dtype=float))


def _leftover(model: Model) -> Floats:
    """Every column of the factor, less what the model's columns explain of it."""
    design, r = model.design, model.factor.r
    place_of = {column.name: place for place, column in enumerate(design.columns[:-1])}
    q, _ = np.linalg.qr(r[:, [place_of[column.name] for column in model.columns]])
    return np.asarray(r - q @ (q.T @ r))


def _from_leftover(model: Model, name: str, leftover: Floats) -> FTest | None:
    places = list(model.candidates[name].places)
    df_residual = model.solution.df_residual - len(places)
    r = triangularise(leftover[:, [*places, -1]])
    lengths = np.linalg.norm(model.factor.r[:, [*places, -1]], axis=0)
    if df_residual < 1 or (np.abs(np.diag(r)) <= _CLOSE_CALL * lengths + model.fitter.floors[[*places, -1]]).any():
        return None
    return FTest(len(places), float(r[:-1, -1] @ r[:-1, -1] / len(places) / (r[-1, -1] ** 2 / df_residual)))


def _by_refit(model: Model, name: str) -> tuple[FTest, int]:
    try:
        larger = model.fitter.fit([*model.asked, name])
    except TooFewRowsError:
        return FTest(0, math.nan), 1
    if name not in larger.places or len(larger.columns) == len(model.columns):
        return FTest(0, math.nan), 1
    test = larger.term_test(name)
    completes_the_fit = larger.exact and not model.exact
    return test._replace(f=math.inf) if completes_the_fit else test, larger.covariance.df
